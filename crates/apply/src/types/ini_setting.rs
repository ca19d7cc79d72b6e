//! The twin of inifile's `ini_setting`, which sets one key in one section and leaves all other
//! lines as they are.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use bunraku_base::{Regex, Result, Str};
use bunraku_system::{Access, checksum, edit_managed_file, read_file};
use bunraku_types::twins::ini_setting::VALUE_LISTS;
use bunraku_value::Value;
use bunraku_value::text::{escape_regexp, strip};

use super::provided;
use crate::resource::autorequire;
use crate::{
    Announcement, Autorelation, Change, Claim, Context, Declaration, Instance, Property, Refreshes,
};

struct IniSetting {
    name: Str,
    path: Str,
    is_wanted: bool,
    section: Str,
    setting: Option<Str>,
    /// One at most, unless `has_lists`.
    values: Option<Vec<Str>>,
    has_lists: bool,
    separator: Str,
    section_prefix: Str,
    section_suffix: Str,
    indent_char: Str,
    indent_width: Option<usize>,
    creates_section: bool,
    refresh_only: bool,
    /// `show_diff`: `true`, `false` or `md5`.
    shows: &'static str,
    /// The file's lines, without their line feeds.
    lines: Vec<Vec<u8>>,
    /// The lines of the section, after its heading. `None` if the file has no such section.
    body: Option<Range<usize>>,
    assignments: Vec<Assignment>,
}

/// A line of the section that sets something, or would if it were not a comment.
struct Assignment {
    line: usize,
    is_comment: bool,
    /// Whether it is about this resource's setting.
    is_own: bool,
    indentation: usize,
    /// The text before the value.
    lead: String,
    value: String,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    provided::either(new(declared)?, declared, cx)
}

fn new(declared: &Declaration) -> Result<IniSetting> {
    let has_lists = declared.type_has(VALUE_LISTS);
    let values = match declared.get("value") {
        Some(_) if has_lists => Some(declared.texts("value")?),
        _ => declared.text("value")?.map(|value| vec![value]),
    };
    let text = |name: &str| declared.text(name).map(Option::unwrap_or_default);
    let width = declared.integer("indent_width")?;
    Ok(IniSetting {
        name: declared.name("name")?,
        path: text("path")?,
        is_wanted: declared.word("ensure")? != Some("absent"),
        section: text("section")?,
        setting: declared.text("setting")?.map(|name| strip(&name).into()),
        values: values.map(|all| all.iter().map(|value| strip(value).into()).collect()),
        has_lists,
        separator: text("key_val_separator")?,
        section_prefix: text("section_prefix")?,
        section_suffix: text("section_suffix")?,
        indent_char: text("indent_char")?,
        indent_width: width.and_then(|width| width.try_into().ok()),
        creates_section: declared.is_set("force_new_section_creation")?,
        refresh_only: declared.is_set("refreshonly")?,
        shows: declared.word("show_diff")?.unwrap_or_default(),
        lines: Vec::new(),
        body: None,
        assignments: Vec::new(),
    })
}

/// Reports show a list of one value as that value.
fn one_or_all(values: Vec<Value>) -> Value {
    match <[Value; 1]>::try_from(values) {
        Ok([one]) => one,
        Err(all) => all.into(),
    }
}

impl IniSetting {
    fn read(&mut self) -> Result<()> {
        let mut content = Vec::new();
        // A folder reads as empty, and fails only a change.
        if !Path::new(self.path.as_str()).is_dir() {
            content = read_file(self.path.as_str())?.unwrap_or_default();
        }
        self.parse(&content)
    }

    fn parse(&mut self, content: &[u8]) -> Result<()> {
        self.lines = content
            .split_inclusive(|byte| *byte == b'\n')
            .map(|line| line.strip_suffix(b"\n").unwrap_or(line).into())
            .collect();
        let texts: Vec<_> = self
            .lines
            .iter()
            .map(|line| String::from_utf8_lossy(line))
            .collect();
        self.body = self.find_body(&texts);
        self.assignments = self.find_assignments(&texts)?;
        Ok(())
    }

    /// The name of the section that a line opens.
    fn heading<'t>(&self, line: &'t str) -> Option<&'t str> {
        strip(line.trim_start_matches('\u{feff}'))
            .strip_prefix(self.section_prefix.as_str())?
            .strip_suffix(self.section_suffix.as_str())
    }

    /// Of two sections with one name, the last counts. The one without a name needs no heading.
    fn find_body(&self, texts: &[Cow<str>]) -> Option<Range<usize>> {
        let heading = texts
            .iter()
            .rposition(|text| self.heading(text) == Some(&self.section));
        let start = match heading {
            Some(at) => at + 1,
            None if self.section.is_empty() => 0,
            None => return None,
        };
        let next_heading = (start..texts.len()).find(|at| self.heading(&texts[*at]).is_some());
        Some(start..next_heading.unwrap_or(texts.len()))
    }

    fn find_assignments(&self, texts: &[Cow<str>]) -> Result<Vec<Assignment>> {
        // The separator counts as a pattern, as it does in the module.
        let sign = match strip(&self.separator) {
            "" if !self.separator.is_empty() => " ",
            sign => sign,
        };
        // The groups of both are the indentation, the name and the value.
        let live = Regex::new(&format!(
            r"^(\s*)([^#;\s]|[^#;\s].*?[^\s{}])\s*{sign}[ \t]*(.*)",
            escape_regexp(sign)
        ))?;
        let commented = Regex::new(&format!(
            r"^(\s*)[#;]+\s*(.*?[^\s{}])\s*{sign}[ \t]*(.*)",
            escape_regexp(sign)
        ))?;
        let mut assignments = Vec::new();
        for line in self.body.clone().unwrap_or_default() {
            // As in the module, a carriage return is a part of the value.
            let text = &*texts[line];
            let is_comment = text.trim_start().starts_with(['#', ';']);
            let pattern = if is_comment { &commented } else { &live };
            let Some(found) = pattern.captures(text)? else {
                continue;
            };
            let (lead, value) =
                text.split_at(found.range(3).map_or(text.len(), |value| value.start));
            let is_own = found.get(text, 2) == self.setting.as_deref();
            let indentation = found.range(1).unwrap_or_default().len();
            assignments.push(Assignment {
                line,
                is_comment,
                is_own,
                indentation,
                lead: lead.into(),
                value: value.into(),
            });
        }
        Ok(assignments)
    }

    /// The lines that set this setting.
    fn own(&self) -> impl DoubleEndedIterator<Item = &Assignment> {
        self.assignments
            .iter()
            .filter(|one| one.is_own && !one.is_comment)
    }

    /// A line that sets it, by default indented like the section's least indented setting. `None`
    /// for a resource that only asks for a section.
    fn new_line(&self, value: &str) -> Option<Vec<u8>> {
        let setting = self.setting.as_ref()?;
        let live = self.assignments.iter().filter(|one| !one.is_comment);
        let least = live.map(|one| one.indentation).min();
        let indent = self
            .indent_char
            .repeat(self.indent_width.or(least).unwrap_or(0));
        Some(format!("{indent}{setting}{}{value}", self.separator).into_bytes())
    }

    /// After a comment that sets the same, or else after the section's last line that is not blank.
    fn place_for_new_line(&self, body: &Range<usize>) -> usize {
        let mut assignments = self.assignments.iter();
        if let Some(comment) = assignments.find(|one| one.is_own && one.is_comment) {
            return comment.line + 1;
        }
        let last = body
            .clone()
            .rfind(|at| !self.lines[*at].trim_ascii().is_empty());
        last.map_or(body.start, |at| at + 1)
    }

    fn with_setting(&self) -> Vec<Vec<u8>> {
        let mut lines = self.lines.clone();
        let values = match &self.values {
            Some(values) => &values[..],
            None if self.has_lists => &[],
            None => &[Str::new()],
        };
        let new: Vec<_> = values
            .iter()
            .filter_map(|value| self.new_line(value))
            .collect();
        if self.own().next().is_some() {
            // With lists, the last line gives its place to all values, and the others go.
            for (count, one) in self.own().rev().enumerate() {
                let kept = if self.has_lists && count > 0 {
                    &[]
                } else {
                    values
                };
                let changed = kept
                    .iter()
                    .map(|value| format!("{}{value}", one.lead).into_bytes());
                lines.splice(one.line..=one.line, changed);
            }
        } else if let Some(body) = &self.body {
            let at = self.place_for_new_line(body);
            // A blank line parts a first setting outside all sections from the heading below.
            if *body == (0..0)
                && !self.lines.is_empty()
                && (self.setting.is_some() || self.has_lists)
            {
                lines.insert(at, Vec::new());
            }
            lines.splice(at..at, new);
        } else {
            if !lines.is_empty() {
                lines.push(Vec::new());
            }
            let heading = format!(
                "{}{}{}",
                self.section_prefix, self.section, self.section_suffix
            );
            lines.push(heading.into_bytes());
            lines.extend(new);
        }
        lines
    }

    /// In older releases, a section of which nothing is left loses its heading too.
    fn without_setting(&self) -> Vec<Vec<u8>> {
        let mut doomed: Vec<usize> = self.own().map(|one| one.line).collect();
        if let Some(body) = &self.body
            && !self.has_lists
            && !doomed.is_empty()
            && body.len() == doomed.len()
            && let Some(heading) = body.start.checked_sub(1)
        {
            doomed.push(heading);
        }
        let kept = self
            .lines
            .iter()
            .enumerate()
            .filter(|(at, _)| !doomed.contains(at));
        kept.map(|(_, line)| line.clone()).collect()
    }

    fn write(&mut self) -> Result<()> {
        self.read()?;
        let lines = if self.is_wanted {
            self.with_setting()
        } else {
            self.without_setting()
        };
        let content: Vec<u8> = lines
            .into_iter()
            .flat_map(|line| line.into_iter().chain([b'\n']))
            .collect();
        edit_managed_file(self.path.as_str(), &content, Access::mode(0o644))
    }
}

impl Instance for IniSetting {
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
        let folder = Path::new(self.path.as_str())
            .parent()
            .and_then(Path::to_str);
        Ok(match folder {
            Some(folder) => vec![autorequire("File", folder)],
            None => Vec::new(),
        })
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(vec![
            Property::new("ensure", if self.is_wanted { "present" } else { "absent" }),
            Property::new(
                "value",
                self.values
                    .as_ref()
                    .map(|all| one_or_all(all.iter().map(Value::from).collect())),
            ),
        ])
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        if property == "value" && self.has_lists {
            return Ok(one_or_all(
                self.own().map(|one| one.value.as_str().into()).collect(),
            ));
        }
        if property == "value" {
            return Ok(self.own().next_back().map(|one| one.value.as_str()).into());
        }
        self.read()?;
        let exists = if self.setting.is_some() {
            self.own().next().is_some()
        } else {
            self.body.is_some()
        };
        Ok(if exists { "present" } else { "absent" }.into())
    }

    fn in_sync(&mut self, change: Change, _cx: &Context) -> Result<bool> {
        let lacks_section = self.body.is_none() && !self.creates_section && self.setting.is_some();
        Ok(self.refresh_only || lacks_section || change.current == change.desired)
    }

    fn announce(&mut self, change: Change, cx: &Context) -> Result<Announcement> {
        let show = |value: &str| match self.shows {
            "true" if cx.options.show_diff => format!("'{value}'"),
            "md5" if cx.options.show_diff => checksum::of_bytes("md5", value.as_bytes()).into(),
            _ => "[redacted]".into(),
        };
        let mut announcement = Announcement::default();
        if change.property == "value" {
            announcement.shown = Some((
                show(&change.current.to_string()),
                show(&change.desired.to_string()),
            ));
        }
        Ok(announcement)
    }

    fn sync(&mut self, _change: Change, _cx: &Context) -> Result<()> {
        self.write()
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, _cx: &Context) -> Result<()> {
        if !self.refresh_only {
            return Ok(());
        }
        self.read()?;
        if self.body.is_none() && !(self.is_wanted && self.creates_section) {
            return Ok(());
        }
        self.write()
    }
}

#[cfg(test)]
mod tests {
    use bunraku_types::twins::ini_setting::{DESCRIPTION, WITH_VALUE_LISTS};

    use super::*;

    #[test]
    fn only_newer_releases_write_a_line_for_each_value() {
        let table = [
            (&DESCRIPTION, "[s]|k=a|x=1|k = a", "[t]"),
            (&WITH_VALUE_LISTS, "[s]|x=1|k = a|k = b", "[s]|[t]"),
        ];
        for (description, changed, emptied) in table {
            let mut declared = Declaration::new("ini_setting", "t")
                .with("section", "s")
                .with("setting", "k")
                .with("value", Value::from_iter(["a", "b"]));
            declared.description = Some(description);
            let mut setting = new(&declared).unwrap();
            setting.parse(b"[s]\nk=1\nx=1\nk = 2\n").unwrap();
            assert_eq!(setting.with_setting().join(&b'|'), changed.as_bytes());
            setting.parse(b"[s]\nk=1\n[t]\n").unwrap();
            assert_eq!(setting.without_setting().join(&b'|'), emptied.as_bytes());
        }
    }
}
