//! The twin of stdlib's `file_line`, which keeps one line in a file, or out of it.

use bunraku_base::{Regex, Result, Str, bail, error};
use bunraku_system::{Access, edit_managed_file, read_file};
use bunraku_value::Value;

use super::provided;
use crate::resource::autorequire;
use crate::{Autorelation, Change, Claim, Context, Declaration, Instance, Property};

struct FileLine {
    name: Str,
    path: Str,
    is_wanted: bool,
    line: Option<Str>,
    /// `match`.
    pattern: Option<Str>,
    after: Option<Str>,
    /// `match_for_absence`.
    removes_matches: bool,
    /// `multiple`.
    allows_many: bool,
    replaces: bool,
    /// `replace_all_matches_not_matching_line`.
    replaces_all: bool,
    /// `append_on_no_match`.
    appends: bool,
    /// The file's lines, each with its line ending.
    lines: Vec<Vec<u8>>,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let file_line = FileLine {
        name: declared.name("name")?,
        path: declared.text("path")?.unwrap_or_default(),
        is_wanted: declared.word("ensure")? != Some("absent"),
        line: declared.text("line")?,
        pattern: pattern(declared, "match")?,
        after: pattern(declared, "after")?,
        removes_matches: declared.is_set("match_for_absence")?,
        allows_many: declared.is_set("multiple")?,
        replaces: declared.is_set("replace")?,
        replaces_all: declared.is_set("replace_all_matches_not_matching_line")?,
        appends: declared.is_set("append_on_no_match")?,
        lines: Vec::new(),
    };
    provided::either(file_line, declared, cx)
}

/// A string or a regular expression.
fn pattern(declared: &Declaration, name: &str) -> Result<Option<Str>> {
    match declared.get(name) {
        Some(Value::Regexp(regex)) => Ok(Some(regex.source().clone())),
        _ => declared.text(name),
    }
}

impl FileLine {
    fn is_the_line(&self, line: &[u8]) -> bool {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        self.line
            .as_ref()
            .is_some_and(|wanted| line.strip_suffix(b"\r").unwrap_or(line) == wanted.as_bytes())
    }

    /// Whether a `line` with line breaks in it is there, which no single line shows.
    fn has_all_lines(&self) -> bool {
        let Some(wanted) = self.line.as_ref().filter(|line| line.contains('\n')) else {
            return false;
        };
        let content = self.lines.concat();
        let block = ["\n", wanted.strip_suffix('\n').unwrap_or(wanted), "\n"].concat();
        memchr::memmem::find(&[b"\n", &content[..]].concat(), block.as_bytes()).is_some()
    }

    /// For each line, whether it has the pattern.
    fn hits(&self, pattern: Option<&Str>) -> Result<Vec<bool>> {
        let Some(pattern) = pattern else {
            return Ok(vec![false; self.lines.len()]);
        };
        let regex = Regex::new(pattern)?;
        self.lines
            .iter()
            .map(|line| regex.is_match(&String::from_utf8_lossy(line)))
            .collect()
    }

    /// How many lines are hits. With `replaces_all`, one that is right already does not count.
    fn count(&self, hits: &[bool]) -> usize {
        self.lines
            .iter()
            .zip(hits)
            .filter(|(line, hit)| **hit && !(self.replaces_all && self.is_the_line(line)))
            .count()
    }

    /// Whether `ensure` reads as `present`, which is not always whether the line is there.
    fn exists(&self) -> Result<bool> {
        let is_there = self.lines.iter().any(|line| self.is_the_line(line))
            || (self.is_wanted && self.has_all_lines());
        let matches = self.count(&self.hits(self.pattern.as_ref())?) > 0;
        if self.pattern.is_none() {
            return Ok(is_there);
        }
        if !self.is_wanted {
            return Ok(is_there || (matches && self.removes_matches));
        }
        if matches {
            Ok(!self.replaces_all && (is_there || !self.replaces))
        } else {
            Ok(is_there || !self.appends)
        }
    }

    /// Like [`Self::hits`], but more than one is an error unless `multiple` is set.
    fn few_hits(&self, pattern: Option<&Str>) -> Result<Vec<bool>> {
        let hits = self.hits(pattern)?;
        let count = self.count(&hits);
        if count > 1 && !self.allows_many {
            let pattern = pattern.cloned().unwrap_or_default();
            let problem = error!("{count} lines of {} match '{pattern}'", self.path);
            return Err(problem.hint("multiple => true allows that"));
        }
        Ok(hits)
    }

    /// The content with the line: in place of what matches, or else after `after`, or at the end.
    fn with_line(&self) -> Result<Vec<u8>> {
        // The module fails on this as well.
        if !self.replaces && self.pattern.is_none() && !self.lines.is_empty() {
            bail!("replace => false needs a match, to know which line to leave alone");
        }
        let wanted = self.line.as_deref().unwrap_or_default().as_bytes();
        let replaced = self.few_hits(self.pattern.as_ref())?;
        let anchors = if self.pattern.is_some() {
            self.hits(self.after.as_ref())?
        } else {
            self.few_hits(self.after.as_ref())?
        };
        let mut is_placed = self.count(&replaced) > 0;
        let mut lines = Vec::new();
        for ((line, is_replaced), is_anchor) in self.lines.iter().zip(replaced).zip(anchors) {
            lines.push(if is_replaced { wanted } else { line });
            if is_anchor && (!is_placed || self.pattern.is_none()) {
                lines.push(wanted);
                is_placed = true;
            }
        }
        if !is_placed {
            lines.push(wanted);
        }
        let mut content = Vec::new();
        for line in lines {
            content.extend_from_slice(line.strip_suffix(b"\n").unwrap_or(line));
            content.push(b'\n');
        }
        Ok(content)
    }

    fn without_line(&self) -> Result<Vec<u8>> {
        let doomed = match &self.pattern {
            Some(pattern) if self.removes_matches => self.few_hits(Some(pattern))?,
            _ => self
                .lines
                .iter()
                .map(|line| self.is_the_line(line))
                .collect(),
        };
        let mut content = Vec::new();
        for (line, is_doomed) in self.lines.iter().zip(doomed) {
            if !is_doomed {
                content.extend_from_slice(line);
            }
        }
        Ok(content)
    }
}

impl Instance for FileLine {
    fn claim(&self) -> Claim {
        Claim::file(self.path.as_str())
    }

    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("ruby")
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        Ok(vec![autorequire("File", &self.path)])
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(vec![Property::new(
            "ensure",
            if self.is_wanted { "present" } else { "absent" },
        )])
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        if property == "line" {
            return Ok(self.line.as_ref().into());
        }
        let content = match read_file(self.path.as_str())? {
            Some(content) => content,
            // In a real run, an earlier resource might have made it.
            None if cx.is_noop() => Vec::new(),
            None => bail!("{} does not exist", self.path),
        };
        self.lines = content
            .split_inclusive(|byte| *byte == b'\n')
            .map(Vec::from)
            .collect();
        Ok(if self.exists()? { "present" } else { "absent" }.into())
    }

    fn sync(&mut self, _change: Change, _cx: &Context) -> Result<()> {
        let content = if self.is_wanted {
            self.with_line()?
        } else {
            self.without_line()?
        };
        edit_managed_file(self.path.as_str(), &content, Access::mode(0o644))
    }
}
