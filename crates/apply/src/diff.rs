//! The differences between old and new content, for `--show_diff`.

use std::io::Write;

use bunraku_base::{Level, Result, Str, error};
use bunraku_fileserving::unified_diff;
use bunraku_system::{Command, Streams};

use crate::Context;

/// Larger content is not compared line by line.
pub const SIZE_LIMIT: u64 = 16 << 20;

/// `old` is still at `path`.
pub fn show(path: &str, old: &[u8], new: &[u8], cx: &Context) {
    let diff = match cx.options.diff_command.as_deref() {
        None => Ok(unified_diff([path, path], old, new)),
        Some([]) => return,
        Some(words) => run_diff(words, path, new, cx),
    };
    match diff {
        Ok(diff) => cx.say(
            cx.level(),
            format_args!("\n{}", diff.trim_end_matches('\n')),
        ),
        Err(error) => cx.report(Level::Warning, error.context("cannot show the changes")),
    }
}

fn run_diff(words: &[Str], path: &str, new: &[u8], cx: &Context) -> Result<String> {
    let failed = |cause| error!("cannot write a temporary file: {cause}");
    let mut file = tempfile::NamedTempFile::new().map_err(failed)?;
    file.write_all(new).map_err(failed)?;
    let command = Command::of(words)
        .arg(path)
        .arg(file.path())
        .search_path(&cx.options.path)
        .streams(Streams::Separate);
    Ok(command.execute()?.text())
}
