//! The differences between old and new content, for `--show_diff`.

use std::time::Duration;

use crate::Context;

/// Larger content is not compared line by line.
pub const SIZE_LIMIT: u64 = 16 << 20;

/// Empty if the two are the same. `names` go in the heading.
pub fn unified_diff(names: [&str; 2], old: &[u8], new: &[u8]) -> String {
    let text = |bytes| {
        std::str::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
    };
    match text(old).zip(text(new)) {
        _ if old == new => String::new(),
        None => "the content differs, and is not text\n".into(),
        Some((old, new)) => {
            let differences = similar::TextDiff::configure()
                .timeout(Duration::from_secs(2))
                .diff_lines(old, new);
            differences
                .unified_diff()
                .header(names[0], names[1])
                .to_string()
        }
    }
}

pub fn show(path: &str, old: &[u8], new: &[u8], cx: &Context) {
    cx.say(
        cx.level(),
        format_args!(
            "\n{}",
            unified_diff([path, path], old, new).trim_end_matches('\n')
        ),
    );
}
