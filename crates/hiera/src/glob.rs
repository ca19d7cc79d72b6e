//! The files that Ruby's `Dir.glob` finds, in its order.

use std::path::{Path, PathBuf};

use bunraku_base::Str;
use glob::{MatchOptions, Pattern};

const HIDING_DOT_FILES: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// The files that match. Each alternative in braces is searched in turn, and sorted on its own.
pub(crate) fn files(pattern: &str) -> Vec<Str> {
    let mut all = Vec::new();
    let mut pending = vec![pattern.to_owned()];
    while let Some(pattern) = pending.pop() {
        if let Some(choices) = alternatives(&pattern) {
            pending.extend(choices.into_iter().rev());
            continue;
        }
        let mut found = Vec::new();
        let parts: Vec<_> = pattern.split('/').filter(|part| !part.is_empty()).collect();
        let start = if pattern.starts_with('/') { "/" } else { "." };
        walk(Path::new(start), &parts, &mut found);
        found.sort();
        for path in found {
            all.push(path.to_string_lossy().as_ref().into());
        }
    }
    all
}

/// The patterns that the first `{a,b}` stands for.
fn alternatives(pattern: &str) -> Option<Vec<String>> {
    let (before, rest) = pattern.split_once('{')?;
    let mut depth = 0;
    let mut start = 0;
    let mut choices = Vec::new();
    for (at, letter) in rest.char_indices() {
        if depth == 0 && matches!(letter, ',' | '}') {
            choices.push(&rest[start..at]);
            start = at + 1;
        }
        match letter {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            '}' => {
                let after = &rest[start..];
                let whole = |choice| format!("{before}{choice}{after}");
                return Some(choices.into_iter().map(whole).collect());
            }
            _ => {}
        }
    }
    None
}

/// Adds the files below `path` that match `parts`, which are the rest of the pattern.
fn walk(path: &Path, parts: &[&str], found: &mut Vec<PathBuf>) {
    let entries = || path.read_dir().into_iter().flatten().flatten();
    match parts {
        [] => {
            if path.metadata().is_ok_and(|file| !file.is_dir()) {
                found.push(path.to_owned());
            }
        }
        ["**", rest @ ..] if !rest.is_empty() => {
            walk(path, rest, found);
            for entry in entries() {
                let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                if !is_hidden && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    walk(&entry.path(), parts, found);
                }
            }
        }
        [part, rest @ ..] if !part.contains(['*', '?', '[']) => walk(&path.join(part), rest, found),
        [part, rest @ ..] => {
            let Ok(pattern) = Pattern::new(&part.replace("**", "*").replace("[^", "[!")) else {
                return;
            };
            for entry in entries() {
                if pattern.matches_with(&entry.file_name().to_string_lossy(), HIDING_DOT_FILES) {
                    walk(&entry.path(), rest, found);
                }
            }
        }
    }
}
