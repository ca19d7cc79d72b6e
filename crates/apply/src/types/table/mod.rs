//! The common part of the types that manage one line of a file, such as `host`.
//!
//! A type gives a [`Format`], which turns lines into [`Record`]s and back (`record`). `file` reads
//! and edits whole files, and an [`Entry`] is the resource for one record. A line that is not
//! understood is kept byte for byte.

mod file;
mod record;

use std::sync::Arc;

use bunraku_base::{Map, OrderedSet, Result, Str};
use bunraku_system::{Access, edit_managed_file};
use bunraku_value::Value;

pub use self::file::{back_up, lines, with_header};
pub use self::record::{Format, Record, is_blank, split_word};
use super::wanted;
use crate::{Change, Claim, Context, Declaration, Instance, Property};

/// A resource that is one record.
pub struct Entry {
    format: &'static Format,
    /// The record's name, and the fields that come from that.
    identity: Record,
    pub title: Option<Str>,
    /// `ensure` is the first.
    pub wanted: Vec<Property>,
    pub target: Str,
    /// All files that the catalog's resources of this type name. A record is moved from any of them.
    pub targets: Arc<Vec<Str>>,
    /// The file in which the record was found.
    found_in: Option<Str>,
    is_moving: bool,
    /// As it was found, then as it has been changed.
    pub record: Option<Record>,
}

/// The files that each type's resources name, by type and by user.
#[derive(Default)]
struct Targets(Map<Str, Map<Str, Arc<Vec<Str>>>>);

/// In the order of the catalog, after the type's default. One user's keys never move to another's
/// file, so each user has a list.
fn targets(declared: &Declaration, cx: &Context) -> Arc<Vec<Str>> {
    let text = |one: &Declaration, name| one.text(name).ok().flatten().unwrap_or_default();
    let gather = || {
        let default = declared.attribute("target").and_then(|own| own.default);
        let mut by_user = Map::<Str, Arc<Vec<Str>>>::default();
        let all = cx.resources.all().iter();
        for other in all.filter(|other| other.type_name == declared.type_name) {
            let files = by_user.entry(text(other, "user")).or_default();
            let files = Arc::make_mut(files);
            for file in default
                .map(Str::from)
                .into_iter()
                .chain([text(other, "target")])
            {
                if !files.contains(&file) {
                    files.push(file);
                }
            }
        }
        by_user
    };
    cx.with_cache(|targets: &mut Targets| {
        let by_user = targets.0.entry(declared.type_name.clone());
        let files = by_user.or_insert_with(gather).get(&text(declared, "user"));
        files.cloned().unwrap_or_default()
    })
}

/// A resource for each name in the file.
pub fn existing(
    type_name: &str,
    format: &'static Format,
    path: &str,
    cx: &Context,
) -> Result<Vec<Declaration>> {
    let table = format.read(path, cx)?;
    let names: OrderedSet<_> = table.records().map(|one| &one.name).collect();
    let resource = |name: &Str| Declaration::new(type_name, name);
    Ok(names.into_iter().map(resource).collect())
}

fn is_empty(value: &Value) -> bool {
    value.as_slice().is_empty() || value.as_str() == Some("")
}

impl Entry {
    pub fn new(
        format: &'static Format,
        identity: Record,
        declared: &Declaration,
        cx: &Context,
    ) -> Result<Self> {
        Ok(Self {
            format,
            identity,
            title: None,
            wanted: wanted::properties(declared)?,
            target: declared.text("target")?.unwrap_or_default(),
            targets: targets(declared, cx),
            found_in: None,
            is_moving: false,
            record: None,
        })
    }

    pub fn record_name(&self) -> &str {
        &self.identity.name
    }

    /// Looks in the resource's own file first.
    fn look_up(&self, cx: &Context) -> Result<Option<(Str, Record)>> {
        let name = self.record_name();
        let others = self.targets.iter().rev().filter(|other| {
            // Another file's fault is for the resources of that file to report.
            let has_name = || Some(self.format.last_read(other, cx).ok()?.find(name).is_some());
            **other != self.target && !other.is_empty() && has_name() == Some(true)
        });
        for path in std::iter::once(&self.target).chain(others) {
            if let Some(record) = self.format.read(path, cx)?.find(name) {
                return Ok(Some((path.clone(), record.clone())));
            }
        }
        Ok(None)
    }

    /// Whether the field would read as it does now, after `desired` had been written. So it is with
    /// two options in one string, which Puppet writes again in every run.
    fn reads_back(&self, change: Change) -> Option<bool> {
        let mut record = self.record.clone()?;
        let field = Str::from(change.property);
        record.fields.insert(field, change.desired.clone());
        let read = (self.format.parse)(&self.format.line(&record).ok()?)?;
        Some(read.value(change.property) == *change.current)
    }

    fn agrees(&self, change: Change) -> bool {
        change.current == change.desired
            || change.is() == "absent" && is_empty(change.desired)
            || !matches!(change.property, "ensure" | "target")
                && self.reads_back(change) == Some(true)
    }

    fn current(&self, property: &str) -> Value {
        match (&self.record, property) {
            (None, _) => "absent".into(),
            (Some(_), "ensure") => "present".into(),
            (Some(_), "target") => self.found_in.as_ref().into(),
            (Some(record), _) => record.value(property),
        }
    }

    fn set(&mut self, property: &str, desired: &Value) {
        let record = self.record.get_or_insert_with(|| self.identity.clone());
        if property == "target" {
            self.is_moving = true;
        } else {
            record.fields.insert(property.into(), desired.clone());
        }
    }

    /// Makes the record if there is none, and sets each property that is not in sync.
    pub fn fill(&mut self) {
        let is_new = self.record.is_none();
        self.record.get_or_insert_with(|| self.identity.clone());
        for property in self.wanted.clone().iter().skip(1) {
            let current = self.current(&property.name);
            let agrees = |desired| {
                self.agrees(Change {
                    property: &property.name,
                    current: &current,
                    desired,
                })
            };
            if is_new || !property.accepted().any(agrees) {
                self.set(&property.name, &property.desired);
            }
        }
    }

    /// Stores the changes with `write`. A record that moves is added before it is removed, so that
    /// a failure loses nothing.
    pub fn store(&mut self, write: &dyn Fn(&str, &[u8]) -> Result<()>, cx: &Context) -> Result<()> {
        let source = self.found_in.clone().unwrap_or_else(|| self.target.clone());
        let moves = self.is_moving && source != self.target;
        let destination = if moves { &self.target } else { &source }.clone();
        if let Some(record) = &self.record {
            // Puppet keeps the order in which it read all the files' lines.
            let rank = |path: &Str| self.targets.iter().position(|other| other == path);
            let put = |table: &mut file::Table| {
                if rank(&source) < rank(&destination) {
                    table.put_at_top(record)
                } else {
                    table.put(record)
                }
            };
            self.format.edit(&destination, put, write, cx)?;
        } else if source != self.target {
            // Puppet writes the target of every resource that changes.
            self.format.edit(&self.target, |_| Ok(()), write, cx)?;
        }
        if moves || self.record.is_none() {
            let remove = |table: &mut file::Table| {
                table.remove(self.record_name());
                Ok(())
            };
            self.format.edit(&source, remove, write, cx)?;
        }
        self.found_in = Some(destination);
        Ok(())
    }
}

impl Instance for Entry {
    fn claim(&self) -> Claim {
        if self.targets.iter().any(|other| *other != self.target) {
            return Claim::Everything;
        }
        Claim::file(self.target.as_str())
    }

    fn name(&self) -> Option<Str> {
        Some(self.identity.name.clone())
    }

    fn title(&self) -> Option<Str> {
        self.title.clone()
    }

    fn provider(&self) -> Option<&str> {
        Some("parsed")
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        (self.found_in, self.record) = self.look_up(cx)?.unzip();
        let is_astray = self.found_in.iter().any(|path| *path != self.target);
        if is_astray && wanted::desired(&self.wanted, "target").is_none() {
            self.wanted.push(Property::new("target", &self.target));
        }
        Ok(self.wanted.clone())
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        Ok(self.current(property))
    }

    fn in_sync(&mut self, change: Change, _cx: &Context) -> Result<bool> {
        Ok(self.agrees(change))
    }

    fn sync(&mut self, change: Change, _cx: &Context) -> Result<()> {
        match (change.property, change.should()) {
            ("ensure", "absent") => self.record = None,
            ("ensure", _) => self.fill(),
            (property, _) => self.set(property, change.desired),
        }
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        let access = Access::mode(self.format.mode);
        self.store(
            &|path, content| edit_managed_file(path, content, access),
            cx,
        )
    }
}
