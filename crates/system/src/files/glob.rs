//! The paths that Ruby's `Dir.glob` finds, in its order.
//!
//! The order decides which of Hiera's files wins. Each folder is read once, with its names sorted,
//! and is entered as soon as its name comes up. Braces are tried in the order in which they are
//! written, except after `**/`: there they are matched against each name in turn.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use bunraku_base::{Result, bail, with_stack};

use super::Patterns;

/// How many patterns the braces of one glob may stand for.
const ALTERNATIVE_LIMIT: usize = 100_000;

/// What a pattern has between two slashes.
enum Part {
    /// `**/`.
    AnyFolders,
    Name(String),
    Wildcards(Patterns),
    Braces {
        /// It holds a slash, so it can't be matched against one name.
        spans_folders: bool,
        alternatives: Patterns,
    },
    /// After the last part.
    End {
        wants_folder: bool,
    },
}

/// A part, with the pattern's text from there on.
struct Step<'p> {
    part: Part,
    rest: &'p str,
}

/// The files, folders and links that match.
pub fn glob(pattern: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let patterns = if pattern.starts_with('{') {
        alternatives(pattern)?
    } else {
        vec![pattern.into()]
    };
    for pattern in &patterns {
        let (start, relative) = pattern.split_at(usize::from(pattern.starts_with('/')));
        search(OsStr::new(start), relative, true, &mut found)?;
    }
    Ok(found)
}

fn search(path: &OsStr, pattern: &str, lists_dot: bool, found: &mut Vec<PathBuf>) -> Result<()> {
    let steps = steps(pattern)?;
    Walk { steps, found }.visit(path, &[0], lists_dot)
}

/// The characters that no backslash escapes, each with its place.
fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_escaped = false;
    text.char_indices().filter(move |&(_, letter)| {
        let was_escaped = is_escaped;
        is_escaped = letter == '\\' && !was_escaped;
        !was_escaped
    })
}

fn steps(pattern: &str) -> Result<Vec<Step<'_>>> {
    let mut steps = Vec::new();
    let mut rest = pattern;
    while !rest.is_empty() {
        let start = rest;
        let mut part = Part::AnyFolders;
        while let Some(after) = rest.strip_prefix("**/") {
            rest = after.trim_start_matches('/');
        }
        if rest.len() == start.len() {
            let (text, after) = split_first_part(rest);
            part = part_of(text)?;
            rest = after;
        }
        steps.push(Step { part, rest: start });
    }
    let wants_folder = pattern.ends_with('/');
    steps.push(Step {
        part: Part::End { wants_folder },
        rest,
    });
    Ok(steps)
}

/// Splits at the first slash that is not inside brackets or braces.
fn split_first_part(pattern: &str) -> (&str, &str) {
    let mut is_open = false;
    for (at, letter) in unescaped(pattern) {
        match letter {
            '[' | '{' => is_open = true,
            ']' | '}' => is_open = false,
            '/' if !is_open => return (&pattern[..at], &pattern[at + 1..]),
            _ => {}
        }
    }
    (pattern, "")
}

fn part_of(text: &str) -> Result<Part> {
    let has = |marks: &str| unescaped(text).any(|(_, letter)| marks.contains(letter));
    Ok(if has("{") {
        let alternatives: Vec<_> = alternatives(text)?.into_iter().map(Into::into).collect();
        Part::Braces {
            spans_folders: text.contains('/'),
            alternatives: Patterns::new(&alternatives),
        }
    } else if has("*?[") {
        Part::Wildcards(Patterns::new(&[text.into()]))
    } else {
        let mut name = String::new();
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            name.push(if letter == '\\' {
                letters.next().unwrap_or(letter)
            } else {
                letter
            });
        }
        Part::Name(name)
    })
}

/// The patterns without braces that one stands for, in order. None if a brace is not closed.
fn alternatives(pattern: &str) -> Result<Vec<String>> {
    let mut all = Vec::new();
    let mut pending = vec![pattern.to_owned()];
    for _ in 0..ALTERNATIVE_LIMIT {
        let Some(pattern) = pending.pop() else {
            return Ok(all);
        };
        match choices_of_first_braces(&pattern) {
            Some(choices) => pending.extend(choices.into_iter().rev()),
            None => all.push(pattern),
        }
    }
    bail!("the braces of a glob stand for more patterns than the limit of {ALTERNATIVE_LIMIT}")
}

/// `None` if there are no braces.
fn choices_of_first_braces(pattern: &str) -> Option<Vec<String>> {
    let mut letters = unescaped(pattern);
    let (open, _) = letters.find(|&(_, letter)| letter == '{')?;
    let mut depth = 0;
    let mut start = open + 1;
    let mut choices = Vec::new();
    for (at, letter) in letters {
        if depth == 0 && matches!(letter, ',' | '}') {
            choices.push(&pattern[start..at]);
            start = at + 1;
        }
        match letter {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            '}' => {
                let whole = |choice| [&pattern[..open], choice, &pattern[start..]].concat();
                return Some(choices.into_iter().map(whole).collect());
            }
            _ => {}
        }
    }
    Some(Vec::new())
}

struct Walk<'p, 'f> {
    steps: Vec<Step<'p>>,
    found: &'f mut Vec<PathBuf>,
}

impl Walk<'_, '_> {
    /// The step that a name must match at this one, which for `**/` is the next.
    fn matching_step(&self, index: usize) -> usize {
        index + usize::from(matches!(self.steps[index].part, Part::AnyFolders))
    }

    /// `reached` are the steps at which the pattern may stand after `path`. `**/` makes them several.
    /// As in Ruby, only the first folder that is listed has the name `.` in it.
    fn visit(&mut self, path: &OsStr, reached: &[usize], lists_dot: bool) -> Result<()> {
        let mut is_recursive = false;
        let mut needs_listing = false;
        let mut is_match = false;
        for &index in reached {
            is_recursive |= self.matching_step(index) != index;
            match self.steps[self.matching_step(index)].part {
                Part::Braces { spans_folders, .. } if spans_folders || !is_recursive => {
                    // Ruby goes on from the first of the steps alone.
                    for pattern in alternatives(self.steps[reached[0]].rest)? {
                        with_stack(|| search(path, &pattern, lists_dot, self.found))?;
                    }
                    return Ok(());
                }
                Part::Wildcards(_) => needs_listing = true,
                Part::End { wants_folder: true } => is_match |= Path::new(path).is_dir(),
                Part::End { .. } => is_match |= Path::new(path).symlink_metadata().is_ok(),
                _ => {}
            }
        }
        if is_match {
            self.found.push(path.into());
        }
        if is_recursive || needs_listing {
            return self.visit_entries(path, reached, lists_dot && !is_recursive);
        }
        for &index in reached {
            if let Part::Name(name) = &self.steps[index].part {
                let child = joined(path, name.as_ref());
                with_stack(|| self.visit(&child, &[index + 1], lists_dot))?;
            }
        }
        Ok(())
    }

    fn visit_entries(&mut self, path: &OsStr, reached: &[usize], lists_dot: bool) -> Result<()> {
        let Ok(listing) = Path::new(".").join(path).read_dir() else {
            return Ok(());
        };
        // Each name, and whether `**/` enters it. It follows no link.
        let mut entries = Vec::new();
        for entry in listing.flatten() {
            let name = entry.file_name();
            let is_hidden = name.as_encoded_bytes().starts_with(b".");
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            entries.push((name, is_folder && !is_hidden));
        }
        if lists_dot {
            entries.push((".".into(), false));
        }
        entries.sort();
        for (name, is_entered) in entries {
            let mut next = Vec::new();
            for &index in reached {
                let step = self.matching_step(index);
                if step != index && is_entered && !next.contains(&index) {
                    next.push(index);
                }
                if self.steps[step].part.matches(&name) && !next.contains(&(step + 1)) {
                    next.push(step + 1);
                }
            }
            with_stack(|| self.visit(&joined(path, &name), &next, false))?;
        }
        Ok(())
    }
}

impl Part {
    fn matches(&self, name: &OsStr) -> bool {
        match self {
            Self::Name(wanted) => name == wanted.as_str(),
            Self::Wildcards(patterns)
            | Self::Braces {
                alternatives: patterns,
                ..
            } => patterns.matches(&name.to_string_lossy()),
            Self::AnyFolders | Self::End { .. } => false,
        }
    }
}

/// Unlike `Path::join`, it keeps a doubled slash.
fn joined(path: &OsStr, name: &OsStr) -> OsString {
    let mut joined = path.to_owned();
    if !path.is_empty() && path != "/" {
        joined.push("/");
    }
    joined.push(name);
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_come_in_rubys_order() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().display();
        for name in [
            "1.yml", "2.yaml", "a/3.yaml", "a.yaml", "b,c.yml", ".d/4.yml",
        ] {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let table = [
            ("*.{yaml,yml}", "2.yaml a.yaml 1.yml b,c.yml"),
            ("**/*.{yaml,yml}", "1.yml 2.yaml a/3.yaml a.yaml b,c.yml"),
            ("{a/,}[0-9].*", "a/3.yaml 1.yml 2.yaml"),
            (r"{b\,c,1}.yml", "b,c.yml 1.yml"),
            ("{1.yml", ""),
        ];
        for (pattern, expected) in table {
            let found = glob(&format!("{root}/{pattern}")).unwrap();
            let names = found
                .iter()
                .map(|path| path.strip_prefix(&folder).unwrap().to_str().unwrap());
            assert_eq!(names.collect::<Vec<_>>().join(" "), expected, "{pattern}");
        }
        assert!(glob(&"{a,b}".repeat(60)).is_err());
    }
}
