//! The differences between two contents.

use std::time::Duration;

/// After this long, the search settles for a longer diff than the shortest.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// Empty if the two are the same. `names` go in the heading.
pub fn unified_diff([old_name, new_name]: [&str; 2], old: &[u8], new: &[u8]) -> String {
    if old == new {
        return String::new();
    }
    let text = |bytes| {
        std::str::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
    };
    let Some((old, new)) = text(old).zip(text(new)) else {
        return "the content differs, and is not text\n".into();
    };
    let differences = similar::TextDiff::configure()
        .timeout(TIME_LIMIT)
        .diff_lines(old, new);
    differences
        .unified_diff()
        .header(old_name, new_name)
        .to_string()
}
