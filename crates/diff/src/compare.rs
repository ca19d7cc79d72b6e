//! The differences between a node's two catalogs.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use bunraku_base::{OrderedMap, Result, Set, Str, str_format};
use bunraku_catalog::{Kind, Reference, Resource};
use bunraku_compiler::Compiled;
use bunraku_value::{Hash, Value, rich};

use crate::secrets::{REDACTED, Secrets, map_texts, with_new_secrets_marked};
use crate::sources::{self, File};
use crate::version::{self, Version, confirmed};
use crate::{Change, ChangeKind};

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

type Items = BTreeMap<Str, Item>;

/// An item as plain data. Secrets are still in it.
fn plain(item: Option<&Item>) -> Result<Value> {
    Ok(match item {
        None => Value::Undef,
        Some(Item::File(file)) => file.content()?,
        Some(Item::Value(value)) => match value.as_bytes() {
            Some(bytes) => sources::content_of(bytes),
            None => rich::to_rich_data(value),
        },
    })
}

/// One resource under one version of the code.
#[derive(Clone, Copy)]
struct Declared<'a> {
    version: &'a Version<'a>,
    resource: &'a Resource,
    is_exported: bool,
}

impl Declared<'_> {
    /// Its parameters that matter to the machine, and the contents behind its source.
    fn items(self) -> Result<Items> {
        // A container's parameters show in the resources that it holds. But an exported one is
        // evaluated on other nodes, so its parameters are all that shows here.
        let is_inert = is_container(self.resource) && !self.is_exported;
        let mut items = BTreeMap::new();
        for (name, value) in self.resource.parameters.iter() {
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
            let Some(files) = self.version.code.files_of(self.resource)? else {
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

    /// Its items as they may be shown. Nothing if none may be.
    fn shown_items(self) -> Result<Option<Items>> {
        let shown = self.version.shown(self.is_exported, self.resource);
        shown
            .map(|resource| Declared { resource, ..self }.items())
            .transpose()
    }

    /// The value with its paths made relative to the environment. If `other`, the value on the other
    /// side, names this side's folder too, then the code spells that out and it stays.
    fn relative(self, value: &Value, other: &Value) -> Value {
        let side = self.version.side;
        let names_folder = |part: &Value| {
            part.as_str()
                .is_some_and(|text| text.contains(&side.prefix))
        };
        if other.any_part(&names_folder) {
            return value.clone();
        }
        map_texts(value, &|text| side.without_folder(text))
    }
}

/// What may be shown of the item `name`, whose value is `real`.
fn shown_value(shown: Option<&Items>, name: &str, real: &Value) -> Result<Value> {
    match shown {
        _ if real.is_undef() => Ok(Value::Undef),
        Some(items) => Ok(confirmed(&plain(items.get(name))?, real)),
        None => Ok(REDACTED.into()),
    }
}

struct Comparison<'a> {
    secrets: &'a dyn Fn() -> &'a Secrets,
    changes: Vec<Change>,
}

/// The changes from the first version's catalog to the second's, sorted by resource.
pub(crate) fn compare<'a>(
    versions: &'a [Version<'a>; 2],
    compiles: [&'a Compiled; 2],
    secrets: &'a dyn Fn() -> &'a Secrets,
) -> Result<Vec<Change>> {
    // Each resource's two versions, by whether it is exported and its reference.
    let mut pairs: OrderedMap<(bool, Reference), [Option<Declared<'_>>; 2]> = OrderedMap::default();
    for (index, version) in versions.iter().enumerate() {
        let others = version::resources(compiles[1 - index]);
        let other_names =
            LazyCell::new(|| others.map(|(_, each)| &each.reference).collect::<Set<_>>());
        for (is_exported, resource) in version::resources(compiles[index]) {
            let mut reference = resource.reference.clone();
            // A title that both sides have is spelt out in the code, whatever folder it names.
            if reference.title.contains(&version.side.prefix) && !other_names.contains(&reference) {
                reference.title = version.side.without_folder(&reference.title);
            }
            pairs.entry((is_exported, reference)).or_default()[index] = Some(Declared {
                version,
                resource,
                is_exported,
            });
        }
    }
    let mut comparison = Comparison {
        secrets,
        changes: Vec::new(),
    };
    for ((_, reference), pair) in &pairs {
        match *pair {
            [Some(old), Some(new)] => comparison.both(reference, old, new)?,
            [Some(old), None] => comparison.whole(reference, old, ChangeKind::Removed)?,
            [None, Some(new)] => comparison.whole(reference, new, ChangeKind::Added)?,
            [None, None] => {}
        }
    }
    comparison
        .changes
        .sort_by(|a, b| a.resource.cmp(&b.resource));
    Ok(comparison.changes)
}

impl Comparison<'_> {
    fn hides(&self, declared: Declared<'_>, name: &str) -> bool {
        let parameter = if name.starts_with("content of ") {
            "content"
        } else {
            name
        };
        (self.secrets)().hides(declared.resource, parameter)
    }

    fn scrubbed(&self, value: &Value) -> Value {
        map_texts(value, &|text| (self.secrets)().scrub(text))
    }

    /// What the report calls a resource that is paired under the name `paired`.
    fn name(&self, paired: &Reference, declared: Declared<'_>) -> Str {
        let Declared {
            version,
            resource,
            is_exported,
        } = declared;
        let mut shown = version.shown_name((is_exported, &resource.reference));
        if *paired != resource.reference {
            shown.title = version.side.without_folder(&shown.title);
        }
        let mark = if is_exported { "@@" } else { "" };
        (self.secrets)().scrub(&format!("{mark}{shown}"))
    }

    /// Records a resource that only one side has.
    fn whole(
        &mut self,
        paired: &Reference,
        declared: Declared<'_>,
        kind: ChangeKind,
    ) -> Result<()> {
        let items = declared.items()?;
        if items.is_empty() && is_container(declared.resource) && !declared.is_exported {
            return Ok(());
        }
        let shown = declared.shown_items()?;
        let mut parameters = Hash::default();
        for (name, item) in &items {
            if self.hides(declared, name) {
                parameters.insert(name, REDACTED);
            } else {
                let value = shown_value(shown.as_ref(), name, &plain(Some(item))?)?;
                parameters.insert(
                    name,
                    self.scrubbed(&declared.relative(&value, &Value::Undef)),
                );
            }
        }
        let (from, to) = if kind == ChangeKind::Added {
            (Value::Undef, parameters.into())
        } else {
            (parameters.into(), Value::Undef)
        };
        self.changes.push(Change {
            resource: self.name(paired, declared),
            kind,
            parameter: None,
            from,
            to,
            is_secret: false,
        });
        Ok(())
    }

    /// Records each parameter that differs in a resource that both sides have.
    fn both(&mut self, paired: &Reference, old: Declared<'_>, new: Declared<'_>) -> Result<()> {
        if old.resource.kind != new.resource.kind {
            self.whole(paired, old, ChangeKind::Removed)?;
            return self.whole(paired, new, ChangeKind::Added);
        }
        if old.resource.parameters == new.resource.parameters
            && new.resource.parameters.get("source").is_none()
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
                (from, to) => (plain(from)?, plain(to)?),
            };
            if from != to && old.relative(&from, &to) != new.relative(&to, &from) {
                let change = self.changed(paired, name, [old, new], [from, to])?;
                self.changes.push(change);
            }
        }
        Ok(())
    }

    /// The change of the item `name`, whose real values are `from` and `to`.
    fn changed(
        &self,
        paired: &Reference,
        name: &Str,
        [old, new]: [Declared<'_>; 2],
        [from, to]: [Value; 2],
    ) -> Result<Change> {
        let before = old.shown_items()?;
        let after = new.shown_items()?;
        let earlier = old.relative(&shown_value(before.as_ref(), name, &from)?, &to);
        let later = new.relative(&shown_value(after.as_ref(), name, &to)?, &from);
        let is_secret = before.is_none()
            || after.is_none()
            || self.hides(old, name)
            || self.hides(new, name)
            // If the two look alike, then a secret is what has changed.
            || self.scrubbed(&earlier) == self.scrubbed(&later);
        let hidden = |value: Value| match value {
            Value::Undef => Value::Undef,
            _ => REDACTED.into(),
        };
        let [from, to] = if is_secret {
            [from, to].map(hidden)
        } else {
            [
                self.scrubbed(&earlier),
                self.scrubbed(&with_new_secrets_marked(&earlier, &later)),
            ]
        };
        // A title that is a secret on one side may be spelt out on the other.
        let named = if new.version.may_hold_secrets() {
            new
        } else {
            old
        };
        Ok(Change {
            resource: self.name(paired, named),
            kind: ChangeKind::Changed,
            parameter: Some(name.clone()),
            from,
            to,
            is_secret,
        })
    }
}
