//! The table as text, for `--help` and for the manual.

use crate::{Settings, keys};

pub fn help() -> String {
    let mut text = String::from("Settings:\n");
    for setting in keys::TABLE {
        text += &format!("  --{:<33} {}", setting.name, setting.help());
        if !setting.default.is_empty() {
            text += &format!(" [default: {}]", setting.default);
        }
        text.push('\n');
    }
    text
}

impl Settings {
    /// A `puppet.conf` with all that is honoured. What has its default is a comment.
    pub fn as_config_file(&self) -> String {
        let mut text = format!("[{}]\n", self.section.name());
        let switches = [keys::GENCONFIG.name(), keys::NAME.name()];
        for setting in keys::TABLE
            .iter()
            .filter(|one| !switches.contains(&one.name))
        {
            let mark = if self.is_given(setting) { "" } else { "# " };
            let value = self
                .given(setting)
                .cloned()
                .unwrap_or_else(|| self.default_of(setting));
            let line = format!("{mark}{} = {value}", setting.name);
            text += &format!("\n# {}\n{}\n", setting.help(), line.trim_end());
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use crate::layout::FOLDERS;
    use crate::{ignored, keys};

    fn reference() -> String {
        let mut text = String::from("## Default folders\n\n");
        text += "| setting | root | other users | root, Debian | other users, Debian |\n";
        text += "|---|---|---|---|---|\n";
        for folder in FOLDERS {
            let row = [
                folder.setting,
                folder.upstream_root,
                folder.upstream_user,
                folder.debian_root,
                folder.debian_user,
            ];
            text += &format!("| `{}` |\n", row.join("` | `"));
        }
        text += "\n## All settings\n\n| setting | default | meaning |\n|---|---|---|\n";
        for setting in keys::TABLE {
            let default = match setting.default {
                "" => String::new(),
                default => format!("`{default}`"),
            };
            text += &format!("| `{}` | {default} | {} |\n", setting.name, setting.help());
        }
        text += "\n## Settings without effect\n\n";
        text += "Giving one of these a value other than its default brings a warning.\n\n";
        for setting in ignored::TABLE {
            text += &format!("- `{}`\n", setting.name);
        }
        text
    }

    /// `UPDATE_DOCS=1 cargo test` rewrites the page.
    #[test]
    fn the_manual_matches_the_table() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
        let page = std::fs::read_to_string(path).unwrap();
        let (introduction, _) = page.split_once("## Default folders").unwrap();
        let expected = format!("{introduction}{}", reference());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            return std::fs::write(path, expected).unwrap();
        }
        assert!(
            page == expected,
            "docs/settings.md is out of date: run the tests with UPDATE_DOCS=1"
        );
    }
}
