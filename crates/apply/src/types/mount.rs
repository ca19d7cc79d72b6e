//! The `mount` type: a line of fstab, and whether its file system is mounted.

use std::path::Path;

use bunraku_base::{Diagnostic, Result, Str, bail};
use bunraku_types::builtin::mount::DEFAULT_TARGET;
use bunraku_value::Value;

use super::table::{self, Entry, Format, Record};
use super::{provided, wanted};
use crate::resource::autorequire;
use crate::{
    Announcement, Autorelation, Change, Context, Declaration, Instance, Property, Refreshes,
    Relation,
};

pub(super) static FORMAT: Format = Format {
    parse,
    render,
    mode: 0o600,
};

/// A mount point without trailing slashes.
fn trimmed(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" => "/",
        rest => rest,
    }
}

fn escaped(text: &str) -> String {
    text.replace(' ', r"\040").replace('\t', r"\011")
}

fn unescaped(text: &str) -> String {
    text.replace(r"\040", " ").replace(r"\011", "\t")
}

/// As in Puppet, whatever follows the last column, such as a comment, counts as a part of it.
fn parse(line: &str) -> Option<Record> {
    let words: Vec<_> = line.split_ascii_whitespace().collect();
    let [device, point, ..] = words[..] else {
        return None;
    };
    let column = |index: usize| Value::from(words.get(index).copied());
    let pass = words.get(5..).filter(|rest| !rest.is_empty());
    let fields = [
        ("device", unescaped(device).into()),
        ("fstype", column(2)),
        ("options", column(3)),
        ("dump", column(4)),
        ("pass", pass.map(|rest| rest.join("\t")).into()),
    ];
    Some(Record {
        keeps_line: !line.starts_with(device),
        ..Record::new(trimmed(&unescaped(point)), fields)
    })
}

fn render(record: &Record) -> Result<String> {
    let mut columns = [
        Some(escaped(&record.required("device")?)),
        Some(escaped(&record.name)),
        Some(record.required("fstype")?),
        record.text("options", ""),
        record.text("dump", ""),
        record.text("pass", ""),
    ];
    // A column can be left empty only if those after it are.
    for (index, default) in [(4, "0"), (3, "defaults")] {
        if columns[index + 1].is_some() {
            columns[index].get_or_insert_with(|| default.into());
        }
    }
    Ok(columns.map(Option::unwrap_or_default).join("\t"))
}

/// Where the kernel has something mounted.
fn mount_points() -> Result<Vec<String>> {
    let path = Path::new("/proc/self/mounts");
    let table = std::fs::read(path).map_err(|cause| Diagnostic::io("read", path, &cause))?;
    let table = String::from_utf8_lossy(&table);
    let points = table.lines().filter_map(|line| line.split(' ').nth(1));
    Ok(points
        .map(|point| unescaped(point).replace(r"\134", r"\"))
        .collect())
}

struct Mount {
    entry: Entry,
    remounts: bool,
    /// Whether a refresh has something to remount.
    is_mounted: bool,
    /// `mount` reads fstab, so it runs once the line is written.
    needs_mount: bool,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let point = unescaped(&declared.name("name")?);
    let mut completed = declared.clone();
    if !wanted::properties(declared)?[0].desired.is_undef() {
        for name in ["pass", "dump"] {
            if !declared.has(name) {
                completed.set(name, 0.into());
            }
        }
    }
    let identity = Record::new(trimmed(&point), []);
    let mut entry = Entry::new(&FORMAT, identity, &completed, cx)?;
    if !declared.has("ensure") {
        entry.wanted[0].desired = Value::Undef;
    }
    // Linux has no column for these.
    let has_column = |one: &Property| !matches!(one.name.as_str(), "atboot" | "blockdevice");
    entry.wanted.retain(has_column);
    let mount = Mount {
        entry,
        remounts: declared.is_set("remounts")?,
        is_mounted: false,
        needs_mount: false,
    };
    provided::either(mount, declared, cx)
}

/// The entries of fstab. A listing also has what is only mounted, such as `/proc`; a purge never
/// unmounts that.
pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    let mut mounts = table::existing("mount", &FORMAT, DEFAULT_TARGET, cx)?;
    let is_purge = cx.subject().is_some();
    if !is_purge {
        for point in mount_points()? {
            if !mounts.iter().any(|known| known.title() == point.as_str()) {
                mounts.push(Declaration::new("mount", &point));
            }
        }
    }
    Ok(mounts)
}

impl Mount {
    fn point(&self) -> &str {
        self.entry.record_name()
    }

    /// Runs a command with the mount point as its last argument.
    fn run(&self, words: &[&str], cx: &Context) -> Result<()> {
        cx.run(&[words, &[self.point()]].concat())?;
        Ok(())
    }

    fn unmount(&mut self, cx: &Context) -> Result<()> {
        if !self.is_mounted {
            return Ok(());
        }
        if self.point() == "/" {
            bail!("the root file system is never unmounted");
        }
        self.run(&["umount"], cx)?;
        self.is_mounted = false;
        Ok(())
    }

    fn ensure(&mut self, state: &str, cx: &Context) -> Result<()> {
        if state == "absent" {
            self.unmount(cx)?;
            self.entry.record = None;
            return Ok(());
        }
        let is_ghost = self.is_mounted && self.entry.record.is_none();
        self.entry.fill();
        match state {
            "mounted" => self.needs_mount = !self.is_mounted,
            "unmounted" if is_ghost => {
                self.entry.flush(cx)?;
                self.unmount(cx)?;
            }
            "unmounted" => self.unmount(cx)?,
            // A line that is only defined causes no remount.
            _ => self.is_mounted = false,
        }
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
        self.is_mounted = mount_points()?.iter().any(|point| point == self.point());
        self.entry.properties(cx)
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        if property == "target" && self.entry.record.is_none() {
            return Ok(Value::from(&self.entry.target));
        }
        if property != "ensure" {
            return self.entry.retrieve(property, cx);
        }
        Ok(match (self.entry.record.is_some(), self.is_mounted) {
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
            _ => self.entry.in_sync(change, cx),
        }
    }

    fn announce(&mut self, change: Change, _cx: &Context) -> Result<Announcement> {
        let event = match (change.property, change.should()) {
            ("ensure", "mounted") => Some("mount_mounted"),
            ("ensure", "absent") => Some("mount_deleted"),
            _ => None,
        };
        Ok(Announcement {
            event_name: event.map(Str::from),
            ..Announcement::default()
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        match change.property {
            "ensure" => self.ensure(change.should(), cx),
            _ => self.entry.sync(change, cx),
        }
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.entry.flush(cx)?;
        if std::mem::take(&mut self.needs_mount) {
            self.run(&["mount"], cx)?;
            self.is_mounted = true;
        }
        Ok(())
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::AlsoItself
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        let fstype = wanted::desired(&self.entry.wanted, "fstype");
        if !self.is_mounted || fstype.and_then(Value::as_str) == Some("swap") {
            Ok(())
        } else if self.remounts {
            self.run(&["mount", "-o", "remount"], cx)
        } else {
            self.unmount(cx)?;
            self.run(&["mount"], cx)
        }
    }
}
