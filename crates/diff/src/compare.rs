//! The differences between a node's two catalogs.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use bunraku_base::{OrderedMap, Result, Str, str_format};
use bunraku_catalog::{Kind, Reference, Resource};
use bunraku_compiler::Compiled;
use bunraku_value::{Hash, Value, rich};

use crate::secrets::{REDACTED, Secrets, map_texts};
use crate::sources::{self, File};
use crate::{Change, ChangeKind, Side};

pub(crate) const RELATIONSHIPS: [&str; 4] = ["before", "notify", "require", "subscribe"];
/// Stands as the content of a file whose source is missing, so that this shows as a change.
const MISSING_SOURCE: &str = "(no file of this source exists)";

/// A class, node, stage or resource of a defined type, which acts only through what it holds.
pub(crate) fn is_container(resource: &Resource) -> bool {
    resource.kind != Kind::CompilableType || resource.reference.type_name == "Stage"
}

/// One thing to compare: a parameter's value, or a file that is read only if its digest differs.
enum Item {
    Value(Value),
    File(File),
}

/// One resource under one version of the code.
#[derive(Clone, Copy)]
struct Version<'a> {
    side: &'a Side,
    resource: &'a Resource,
    is_exported: bool,
}

impl Version<'_> {
    /// Its parameters that matter to the machine, and the contents behind its source.
    fn items(self) -> Result<BTreeMap<Str, Item>> {
        // A container's parameters show in the resources that it holds. But an exported one is
        // evaluated on other nodes, so its parameters are all that shows here.
        let is_inert = is_container(self.resource) && !self.is_exported;
        let mut items = BTreeMap::new();
        for (name, value) in &self.resource.parameters {
            if RELATIONSHIPS.contains(&name.as_str()) {
                // The order of relationships means nothing, and nor do repeats.
                let targets: BTreeSet<_> = value.flattened().iter().map(Value::to_string).collect();
                if !targets.is_empty() {
                    items.insert(name.clone(), Item::Value(targets.into_iter().collect()));
                }
            } else if !is_inert || (name == "stage" && self.resource.reference.type_name == "Class")
            {
                items.insert(name.clone(), Item::Value(value.clone()));
            }
        }
        if !is_inert {
            let Some(files) = self.side.files_of(self.resource)? else {
                items.insert("content".into(), Item::Value(MISSING_SOURCE.into()));
                return Ok(items);
            };
            for (path, file) in files {
                let name = if path.is_empty() {
                    "content".into()
                } else {
                    str_format!("content of {path}")
                };
                items.insert(name, Item::File(file));
            }
        }
        Ok(items)
    }

    /// An item as plain data, with the side's folder taken out of paths. Secrets are still in it.
    fn plain(self, item: Option<&Item>) -> Result<Value> {
        let value = match item {
            None => Value::Undef,
            Some(Item::File(file)) => file.content()?,
            Some(Item::Value(value)) => match value.as_bytes() {
                Some(bytes) => sources::content_of(bytes),
                None => rich::to_rich_data(value),
            },
        };
        Ok(map_texts(&value, &|text| self.side.without_folder(text)))
    }
}

struct Comparison<'a> {
    compiles: [&'a Compiled; 2],
    /// Gathered at first need: most nodes have no change.
    secrets: OnceCell<Secrets>,
    changes: Vec<Change>,
}

/// The changes from the first compile to the second, sorted by resource.
pub(crate) fn compare(sides: [&Side; 2], compiles: [&Compiled; 2]) -> Result<Vec<Change>> {
    // Each resource's two versions, by whether it is exported and its reference.
    let mut pairs: OrderedMap<(bool, Reference), [Option<Version<'_>>; 2]> = OrderedMap::default();
    for (index, (side, compiled)) in sides.into_iter().zip(compiles).enumerate() {
        for (is_exported, resources) in [
            (false, &compiled.catalog.resources),
            (true, &compiled.exported),
        ] {
            for resource in resources {
                let reference = Reference {
                    title: side.without_folder(&resource.reference.title),
                    ..resource.reference.clone()
                };
                pairs.entry((is_exported, reference)).or_default()[index] = Some(Version {
                    side,
                    resource,
                    is_exported,
                });
            }
        }
    }
    let mut comparison = Comparison {
        compiles,
        secrets: OnceCell::new(),
        changes: Vec::new(),
    };
    for ((is_exported, reference), pair) in &pairs {
        let mark = if *is_exported { "@@" } else { "" };
        let name = fmt::from_fn(|f| write!(f, "{mark}{reference}"));
        match *pair {
            [Some(old), Some(new)] => comparison.both(&name, old, new)?,
            [Some(old), None] => comparison.whole(&name, old, ChangeKind::Removed)?,
            [None, Some(new)] => comparison.whole(&name, new, ChangeKind::Added)?,
            [None, None] => {}
        }
    }
    comparison
        .changes
        .sort_by(|a, b| a.resource.cmp(&b.resource));
    Ok(comparison.changes)
}

impl Comparison<'_> {
    fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::of(self.compiles))
    }

    fn hides(&self, version: Version<'_>, name: &str) -> bool {
        let parameter = if name.starts_with("content of ") {
            "content"
        } else {
            name
        };
        self.secrets().hides(version.resource, parameter)
    }

    fn scrubbed(&self, value: &Value) -> Value {
        map_texts(value, &|text| self.secrets().scrub(text))
    }

    /// Records a resource that only one side has.
    fn whole(
        &mut self,
        resource: &dyn Display,
        version: Version<'_>,
        kind: ChangeKind,
    ) -> Result<()> {
        let items = version.items()?;
        if items.is_empty() && is_container(version.resource) && !version.is_exported {
            return Ok(());
        }
        let mut parameters = Hash::default();
        for (name, item) in &items {
            if self.hides(version, name) {
                parameters.insert(name, REDACTED);
            } else {
                parameters.insert(name, self.scrubbed(&version.plain(Some(item))?));
            }
        }
        let (from, to) = if kind == ChangeKind::Added {
            (Value::Undef, parameters.into())
        } else {
            (parameters.into(), Value::Undef)
        };
        let resource = self.secrets().scrub(&resource.to_string());
        self.changes.push(Change {
            resource,
            kind,
            parameter: None,
            from,
            to,
            is_secret: false,
        });
        Ok(())
    }

    /// Records each parameter that differs in a resource that both sides have.
    fn both(&mut self, resource: &dyn Display, old: Version<'_>, new: Version<'_>) -> Result<()> {
        if old.resource.kind != new.resource.kind {
            self.whole(resource, old, ChangeKind::Removed)?;
            return self.whole(resource, new, ChangeKind::Added);
        }
        if old.resource.parameters == new.resource.parameters
            && !new.resource.parameters.contains_key("source")
        {
            return Ok(());
        }
        let before = old.items()?;
        let after = new.items()?;
        for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let (from, to) = match (before.get(name), after.get(name)) {
                (Some(Item::Value(from)), Some(Item::Value(to))) if from == to => continue,
                (Some(Item::File(from)), Some(Item::File(to))) if from.digest == to.digest => {
                    continue;
                }
                (from, to) => (old.plain(from)?, new.plain(to)?),
            };
            if from == to {
                continue;
            }
            let shown = [&from, &to].map(|value| self.scrubbed(value));
            // If scrubbing makes the two alike, then a secret is what has changed.
            let is_secret = self.hides(old, name) || self.hides(new, name) || shown[0] == shown[1];
            let hidden = |value: Value| match value {
                Value::Undef => Value::Undef,
                _ => REDACTED.into(),
            };
            let [from, to] = if is_secret {
                [from, to].map(hidden)
            } else {
                shown
            };
            let resource = self.secrets().scrub(&resource.to_string());
            self.changes.push(Change {
                resource,
                kind: ChangeKind::Changed,
                parameter: Some(name.clone()),
                from,
                to,
                is_secret,
            });
        }
        Ok(())
    }
}
