//! The differences between a node's two catalogs.

use std::collections::{BTreeMap, BTreeSet};

use bunraku_base::{OrderedMap, Result, Str, str_format};
use bunraku_catalog::{Kind, Reference, Resource};
use bunraku_compiler::Compiled;
use bunraku_value::{Hash, Value, rich};

use crate::secrets::{REDACTED, Secrets, map_texts};
use crate::sources::{self, File};
use crate::{Change, ChangeKind, Side};

pub(crate) const RELATIONSHIPS: [&str; 4] = ["before", "notify", "require", "subscribe"];
const MISSING_SOURCE: &str = "(no file of this source exists)";

/// A class, node, stage or resource of a defined type, which acts only through what it holds.
pub(crate) fn is_container(resource: &Resource) -> bool {
    resource.kind != Kind::CompilableType || resource.reference.type_name == "Stage"
}

/// A value, or a file that is read only if it differs.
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
        // An exported container is evaluated on other nodes, so its parameters are all that shows here.
        let is_inert = is_container(self.resource) && !self.is_exported;
        let mut items = BTreeMap::new();
        for (name, value) in &self.resource.parameters {
            if RELATIONSHIPS.contains(&name.as_str()) {
                let targets: BTreeSet<_> = value.flattened().iter().map(Value::to_string).collect();
                items.extend(
                    (!targets.is_empty())
                        .then(|| (name.clone(), Item::Value(targets.into_iter().collect()))),
                );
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

    /// As plain data that does not tell where the code lies. It shows secrets.
    fn plain(self, item: Option<&Item>) -> Result<Value> {
        let value = match item {
            None => Value::Undef,
            Some(Item::File(file)) => file.content()?,
            Some(Item::Value(value)) => value
                .as_bytes()
                .map_or_else(|| rich::to_rich_data(value), sources::content_of),
        };
        Ok(map_texts(&value, &|text| self.side.without_folder(text)))
    }
}

struct Comparison<'a> {
    compiles: [&'a Compiled; 2],
    /// Most nodes have no change, and never need them.
    secrets: std::cell::OnceCell<Secrets>,
    changes: Vec<Change>,
}

pub(crate) fn compare(sides: [&Side; 2], compiles: [&Compiled; 2]) -> Result<Vec<Change>> {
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
        secrets: Default::default(),
        changes: Vec::new(),
    };
    for ((is_exported, reference), pair) in &pairs {
        let name =
            std::fmt::from_fn(|f| write!(f, "{}{reference}", if *is_exported { "@@" } else { "" }));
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
        self.secrets().hides(
            version.resource,
            if name.starts_with("content of ") {
                "content"
            } else {
                name
            },
        )
    }

    fn scrubbed(&self, value: &Value) -> Value {
        map_texts(value, &|text| self.secrets().scrub(text))
    }

    fn whole(
        &mut self,
        resource: &dyn std::fmt::Display,
        version: Version<'_>,
        kind: ChangeKind,
    ) -> Result<()> {
        let items = version.items()?;
        if items.is_empty() && is_container(version.resource) && !version.is_exported {
            return Ok(());
        }
        let shown = |(name, item): (&Str, &Item)| match self.hides(version, name) {
            true => Ok((name.clone(), REDACTED.into())),
            false => Ok((name.clone(), self.scrubbed(&version.plain(Some(item))?))),
        };
        let parameters = Value::from(items.iter().map(shown).collect::<Result<Hash>>()?);
        let (from, to) = if kind == ChangeKind::Added {
            (Value::Undef, parameters)
        } else {
            (parameters, Value::Undef)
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

    fn both(
        &mut self,
        resource: &dyn std::fmt::Display,
        old: Version<'_>,
        new: Version<'_>,
    ) -> Result<()> {
        if old.resource.kind != new.resource.kind {
            return self
                .whole(resource, old, ChangeKind::Removed)
                .and_then(|()| self.whole(resource, new, ChangeKind::Added));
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
            let is_secret = self.hides(old, name) || self.hides(new, name) || shown[0] == shown[1];
            let hidden = |value: Value| Value::from((!value.is_undef()).then_some(REDACTED));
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
