//! The `mount` type: a line of fstab, and whether its file system is mounted.

use std::path::Path;

use bunraku_base::{Result, Str, bail};
use bunraku_value::Value;

use super::provided;
use super::table::{Entry, Format, Record};
use crate::resource::autorequire;
use crate::{
    Announcement, Autorelation, Change, Context, Declaration, Instance, Property, Refreshes,
    Relation,
};

const DEFAULT_TARGET: &str = "/etc/fstab";
pub(super) const FORMAT: Format = Format {
    parse,
    render,
    mode: 0o644,
};

/// A mount point without trailing slashes.
fn trimmed(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" => "/",
        rest => rest,
    }
}

fn parse(line: &str) -> Option<Record> {
    let words: Vec<String> = line
        .split_whitespace()
        .map(|word| word.replace(r"\040", " "))
        .collect();
    // With more or fewer columns, or a comment among them, the line is left as it is.
    if !(3..=6).contains(&words.len()) || words.iter().any(|word| word.starts_with('#')) {
        return None;
    }
    let column = |index: usize| Value::from(words.get(index).map(String::as_str));
    let fields = [
        ("device", column(0)),
        ("fstype", column(2)),
        ("options", column(3)),
        ("dump", column(4)),
        ("pass", column(5)),
    ];
    Some(Record::new(trimmed(&words[1]), fields))
}

fn render(record: &Record) -> Result<String> {
    let dump = record.text("dump", "");
    let pass = record.text("pass", "");
    let options = record.text("options", "");
    let mut columns = vec![
        record.required("device")?,
        record.name.to_string(),
        record.required("fstype")?,
        options.unwrap_or_else(|| "defaults".into()),
    ];
    // The column for pass needs the one for dump before it.
    if dump.is_some() || pass.is_some() {
        columns.push(dump.unwrap_or_else(|| "0".into()));
    }
    columns.extend(pass);
    let escaped: Vec<_> = columns
        .iter()
        .map(|column| column.replace(' ', r"\040"))
        .collect();
    Ok(escaped.join("\t"))
}

struct Mount {
    entry: Entry,
    remounts: bool,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let ensure = declared.choice(
        "ensure",
        &["mounted", "unmounted", "defined", "present", "absent"],
    )?;
    let is_managed = ensure.is_some()
        || ["device", "fstype", "options"]
            .iter()
            .any(|name| declared.has(name));
    let mut fields = Vec::new();
    for name in ["device", "fstype", "options", "pass", "dump"] {
        let mut text = declared.text(name)?;
        let is_invalid =
            |text: &Str| text.is_empty() || name != "device" && text.contains(char::is_whitespace);
        if text.as_ref().is_some_and(is_invalid) {
            return Err(declared.invalid(name, "one word"));
        }
        if text.is_none() && is_managed && matches!(name, "pass" | "dump") {
            text = Some("0".into());
        }
        fields.push((name, text.map(Value::from)));
    }
    let target = declared
        .text("target")?
        .unwrap_or_else(|| DEFAULT_TARGET.into());
    let entry = Entry::new(
        &FORMAT,
        target,
        trimmed(&declared.operand("name")?).into(),
        fields,
    )?;
    let entry = Entry {
        ensure: ensure.map(|state| if state == "present" { "defined" } else { state }),
        ..entry
    };
    let mount = Mount {
        entry,
        remounts: declared.flag("remounts")?.unwrap_or(true),
    };
    provided::either(mount, declared, cx)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(FORMAT
        .records(&DEFAULT_TARGET.into(), cx)?
        .iter()
        .map(|record| Declaration::new("mount", &record.name))
        .collect())
}

impl Mount {
    fn point(&self) -> &str {
        &self.entry.wanted.name
    }

    fn is_mounted(&self) -> Result<bool> {
        let path = Path::new("/proc/self/mounts");
        let table = std::fs::read(path)
            .map_err(|cause| bunraku_base::Diagnostic::io("read", path, &cause))?;
        let escaped = self.point().replace(' ', r"\040");
        Ok(String::from_utf8_lossy(&table)
            .lines()
            .any(|line| line.split(' ').nth(1) == Some(&escaped)))
    }

    /// Runs a command with the mount point as its last argument.
    fn run(&self, words: &[&str], cx: &Context) -> Result<()> {
        cx.run(&[words, &[self.point()]].concat())?;
        Ok(())
    }
}

impl Instance for Mount {
    fn name(&self) -> Option<Str> {
        self.entry.name()
    }

    fn provider(&self) -> Option<&str> {
        self.entry.provider()
    }

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        let point = Path::new(self.point());
        let above = point
            .ancestors()
            .skip(1)
            .filter_map(Path::to_str)
            .map(|folder| autorequire("Mount", folder));
        let is_inside = |file: &&Declaration| {
            file.type_name == "file"
                && file.name("path").is_ok_and(|path| {
                    Path::new(path.as_str())
                        .parent()
                        .is_some_and(|up| up.starts_with(point))
                })
        };
        let mut relations: Vec<_> = above.collect();
        if self.point() != "/" {
            for file in cx.resources.all().iter().filter(is_inside) {
                relations.push((Relation::Before, file.reference.clone()));
            }
        }
        Ok(relations)
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.entry.properties(cx)
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        if property != "ensure" {
            return self.entry.retrieve(property, cx);
        }
        Ok(match (self.entry.record.is_some(), self.is_mounted()?) {
            (true, true) => "mounted",
            (true, false) => "unmounted",
            // Puppet's word for what is mounted but not in fstab.
            (false, true) => "ghost",
            (false, false) => "absent",
        }
        .into())
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        match (change.property, change.should()) {
            ("ensure", "defined") => Ok(matches!(change.is(), "mounted" | "unmounted")),
            ("ensure", _) => Ok(change.current == change.desired),
            _ => Ok(self.entry.record.is_none() || self.entry.in_sync(change, cx)?),
        }
    }

    fn announce(&mut self, change: Change, _cx: &Context) -> Result<Announcement> {
        let event = match (change.property, change.should()) {
            ("ensure", "mounted") => Some("mount_mounted"),
            ("ensure", "unmounted") => Some("mount_unmounted"),
            ("ensure", "absent") => Some("mount_deleted"),
            ("ensure", "defined") => Some("mount_created"),
            _ => None,
        };
        Ok(Announcement {
            event_name: event.map(Str::from),
            ..Announcement::default()
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        let is_mounted = matches!(change.is(), "mounted" | "ghost");
        match (change.property, change.should()) {
            ("ensure", "absent") if is_mounted && self.point() == "/" => {
                bail!("the root file system is never unmounted")
            }
            ("ensure", "absent") if is_mounted => self.run(&["umount"], cx)?,
            ("ensure", "mounted" | "unmounted") => {
                // mount reads fstab, so the line is written first.
                self.entry.fill();
                self.entry.flush(cx)?;
                if is_mounted != (change.should() == "mounted") {
                    self.run(&[if is_mounted { "umount" } else { "mount" }], cx)?;
                }
            }
            _ => {}
        }
        self.entry.sync(change, cx)
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.entry.flush(cx)
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::AlsoItself
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if !self.is_mounted()? || self.entry.wanted.text("fstype", "").as_deref() == Some("swap") {
            Ok(())
        } else if self.remounts {
            self.run(&["mount", "-o", "remount"], cx)
        } else {
            self.run(&["umount"], cx)?;
            self.run(&["mount"], cx)
        }
    }
}
