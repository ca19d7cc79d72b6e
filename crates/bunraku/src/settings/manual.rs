//! The table as text, for `--help` and for the manual.

use super::TABLE;

pub fn help() -> String {
    let lines = TABLE
        .iter()
        .filter(|setting| setting.honoured)
        .map(|setting| {
            let default = if setting.default.is_empty() {
                String::new()
            } else {
                format!(" [default: {}]", setting.default)
            };
            format!("  --{:<33} {}{default}\n", setting.name, setting.help)
        });
    format!("Settings:\n{}", lines.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::super::layout::{FOLDERS, Layout};
    use super::super::{Section, Settings};
    use super::*;

    fn reference() -> String {
        let mut text = String::from(
            "## Default folders\n\n| setting | root | other users | root, Debian | other users, Debian |\n",
        );
        text += "|---|---|---|---|---|\n";
        for (name, row) in Layout::NAMES.iter().zip(FOLDERS) {
            text += &format!("| `{name}` | `{}` |\n", row.join("` | `"));
        }
        text += "\n## All settings\n\n| setting | default | meaning |\n|---|---|---|\n";
        for setting in TABLE.iter().filter(|setting| setting.honoured) {
            let default = if setting.default.is_empty() {
                String::new()
            } else {
                format!("`{}`", setting.default)
            };
            text += &format!("| `{}` | {default} | {} |\n", setting.name, setting.help);
        }
        text += "\n## Settings without effect\n\nGiving one of these a value other than its default brings a warning.\n\n";
        let ignored = TABLE
            .iter()
            .filter(|setting| !setting.honoured)
            .map(|setting| format!("- `{}`\n", setting.name));
        text + &ignored.collect::<String>()
    }

    /// `UPDATE_DOCS=1 cargo test` rewrites the page.
    #[test]
    fn the_manual_matches_the_table() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
        let page = std::fs::read_to_string(path).unwrap();
        let expected = format!(
            "{}{}",
            page.split("## Default folders").next().unwrap(),
            reference()
        );
        if std::env::var_os("UPDATE_DOCS").is_some() {
            return std::fs::write(path, expected).unwrap();
        }
        assert!(
            page == expected,
            "docs/settings.md is out of date: run the tests with UPDATE_DOCS=1"
        );
    }

    #[test]
    fn the_table_is_sorted_and_every_default_is_valid() {
        let settings = Settings::new(
            "apply",
            Section::User,
            [("certname", "a".into())].into_iter().collect(),
        );
        for pair in TABLE.windows(2) {
            assert!(
                pair[0].name < pair[1].name,
                "{} is out of order",
                pair[1].name
            );
        }
        for setting in TABLE.iter().filter(|setting| setting.name != "srv_domain") {
            settings.resolve(setting, 0).unwrap();
        }
    }
}
