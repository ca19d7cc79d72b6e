//! The differences between old and new content, for `--show_diff`.

use bunraku_fileserving::unified_diff;

use crate::Context;

/// Larger content is not compared line by line.
pub const SIZE_LIMIT: u64 = 16 << 20;

pub fn show(path: &str, old: &[u8], new: &[u8], cx: &Context) {
    let diff = unified_diff([path, path], old, new);
    cx.say(
        cx.level(),
        format_args!("\n{}", diff.trim_end_matches('\n')),
    );
}
