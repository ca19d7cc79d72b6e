//! The twin of inifile's `ini_setting`.

use std::ops::Range;
use std::path::Path;

use bunraku_base::{Regex, Result, Str};
use bunraku_system::{Access, checksum, edit_file, read_file};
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
    value: Option<Str>,
    separator: Str,
    brackets: [Str; 2],
    indent: (Str, Option<usize>),
    creates_section: bool,
    refresh_only: bool,
    /// `true`, `false` or `md5`.
    shows: &'static str,
    /// Without their line feeds.
    lines: Vec<Vec<u8>>,
    /// The lines of the section, after its heading.
    body: Option<Range<usize>>,
    assignments: Vec<Assignment>,
}

/// A line of the section that sets something, or would if it were not a comment.
struct Assignment {
    line: usize,
    is_comment: bool,
    is_own: bool,
    indentation: usize,
    /// All before the value.
    lead: String,
    value: String,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let text = |name: &str, default: &str| {
        declared
            .text(name)
            .map(|text| text.unwrap_or_else(|| default.into()))
    };
    let width = declared
        .integer("indent_width")?
        .map(|width| usize::try_from(width).ok().filter(|width| *width < 1000));
    let setting = IniSetting {
        name: declared.name("name")?,
        path: declared.absolute_path("path")?.unwrap_or_default(),
        is_wanted: declared.presence(&[])? != Some("absent"),
        section: text("section", "")?,
        setting: declared.text("setting")?.map(|name| strip(&name).into()),
        value: declared.text("value")?.map(|value| strip(&value).into()),
        separator: text("key_val_separator", " = ")?,
        brackets: [text("section_prefix", "[")?, text("section_suffix", "]")?],
        indent: (
            text("indent_char", " ")?,
            width
                .map(|width| width.ok_or_else(|| declared.invalid("indent_width", "from 0 to 999")))
                .transpose()?,
        ),
        creates_section: declared.flag("force_new_section_creation")?.unwrap_or(true),
        refresh_only: declared.is_set("refreshonly")?,
        shows: declared
            .choice("show_diff", &["true", "false", "md5"])?
            .unwrap_or("true"),
        lines: Vec::new(),
        body: None,
        assignments: Vec::new(),
    };
    if setting.path.is_empty() && declared.is_complete() && !declared.has("provider") {
        bunraku_base::bail!("an ini_setting needs a path");
    }
    provided::either(setting, declared, cx)
}

impl IniSetting {
    fn read(&mut self) -> Result<()> {
        let content = read_file(self.path.as_str())?.unwrap_or_default();
        self.lines = content
            .split_inclusive(|byte| *byte == b'\n')
            .map(|line| line.strip_suffix(b"\n").unwrap_or(line).into())
            .collect();
        let texts: Vec<_> = self
            .lines
            .iter()
            .map(|line| String::from_utf8_lossy(line))
            .collect();
        let heading = |at: usize| {
            strip(texts[at].trim_start_matches('\u{feff}'))
                .strip_prefix(self.brackets[0].as_str())?
                .strip_suffix(self.brackets[1].as_str())
        };
        let named = (0..texts.len())
            .rfind(|at| heading(*at) == Some(&self.section))
            .map(|at| at + 1);
        let start = named.or(self.section.is_empty().then_some(0));
        self.body = start.map(|start| {
            start
                ..(start..texts.len())
                    .find(|at| heading(*at).is_some())
                    .unwrap_or(texts.len())
        });
        // The separator counts as a pattern, as it does in the module.
        let sign = Some(strip(&self.separator))
            .filter(|sign| !sign.is_empty() || self.separator.is_empty())
            .unwrap_or(" ");
        let live = Regex::new(&format!(
            r"^(\s*)([^#;\s]|[^#;\s].*?[^\s{}])\s*{sign}[ \t]*(.*)",
            escape_regexp(sign)
        ))?;
        let commented = Regex::new(&format!(
            r"^(\s*)[#;]+\s*(.*?[^\s{}])\s*{sign}[ \t]*(.*)",
            escape_regexp(sign)
        ))?;
        self.assignments.clear();
        for line in self.body.clone().unwrap_or_default() {
            let text = texts[line].trim_end_matches('\r');
            let is_comment = text.trim_start().starts_with(['#', ';']);
            let Some(found) = (if is_comment { &commented } else { &live }).captures(text)? else {
                continue;
            };
            let (lead, value) =
                text.split_at(found.range(3).map_or(text.len(), |value| value.start));
            let is_own = found.get(text, 2) == self.setting.as_deref();
            let indentation = found.range(1).unwrap_or_default().len();
            self.assignments.push(Assignment {
                line,
                is_comment,
                is_own,
                indentation,
                lead: lead.into(),
                value: value.into(),
            });
        }
        Ok(())
    }

    fn own(&self, is_comment: bool) -> impl DoubleEndedIterator<Item = &Assignment> {
        self.assignments
            .iter()
            .filter(move |one| one.is_own && one.is_comment == is_comment)
    }

    fn with_setting(&self) -> Vec<Vec<u8>> {
        let mut lines = self.lines.clone();
        let value = self.value.as_deref().unwrap_or_default();
        let least = self
            .assignments
            .iter()
            .filter(|one| !one.is_comment)
            .map(|one| one.indentation)
            .min();
        let indent = self.indent.0.repeat(self.indent.1.or(least).unwrap_or(0));
        let new = self
            .setting
            .as_ref()
            .map(|setting| format!("{indent}{setting}{}{value}", self.separator).into_bytes());
        if self.own(false).next().is_some() {
            self.own(false)
                .for_each(|one| lines[one.line] = format!("{}{value}", one.lead).into_bytes());
        } else if let Some(body) = self.body.clone() {
            let last = body
                .clone()
                .rfind(|at| !lines[*at].trim_ascii().is_empty())
                .map_or(body.start, |at| at + 1);
            let at = self
                .own(true)
                .next()
                .map_or(last, |comment| comment.line + 1);
            let gap = (body == (0..0) && !lines.is_empty() && new.is_some()).then(Vec::new);
            lines.splice(at..at, new.into_iter().chain(gap));
        } else {
            let heading =
                format!("{}{}{}", self.brackets[0], self.section, self.brackets[1]).into_bytes();
            lines.extend(
                [(!self.lines.is_empty()).then(Vec::new), Some(heading), new]
                    .into_iter()
                    .flatten(),
            );
        }
        lines
    }

    /// A section of which nothing is left goes too.
    fn without_setting(&self) -> Vec<Vec<u8>> {
        let mut doomed: Vec<usize> = self.own(false).map(|one| one.line).collect();
        let emptied = self
            .body
            .as_ref()
            .filter(|body| !doomed.is_empty() && body.len() == doomed.len());
        doomed.extend(emptied.and_then(|body| body.start.checked_sub(1)));
        self.lines
            .iter()
            .enumerate()
            .filter(|(at, _)| !doomed.contains(at))
            .map(|(_, line)| line.clone())
            .collect()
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
        edit_file(self.path.as_str(), &content, Access::mode(0o644))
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
        Ok(Path::new(self.path.as_str())
            .parent()
            .and_then(Path::to_str)
            .map(|folder| autorequire("File", folder))
            .into_iter()
            .collect())
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(vec![
            Property::new("ensure", if self.is_wanted { "present" } else { "absent" }),
            Property::new("value", self.value.as_ref()),
        ])
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        if property == "value" {
            return Ok(self
                .own(false)
                .next_back()
                .map(|one| one.value.as_str())
                .into());
        }
        self.read()?;
        let exists = if self.setting.is_some() {
            self.own(false).next().is_some()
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
        Ok(Announcement {
            shown: (change.property == "value").then(|| (show(change.is()), show(change.should()))),
            ..Announcement::default()
        })
    }

    fn sync(&mut self, _change: Change, _cx: &Context) -> Result<()> {
        self.write()
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::WhenNotified
    }

    fn refresh(&mut self, _cx: &Context) -> Result<()> {
        if self.refresh_only {
            self.write()
        } else {
            Ok(())
        }
    }
}
