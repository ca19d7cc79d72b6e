//! The tree of groups, and what a target inherits from it.

use bunraku_base::{OrderedMap, OrderedSet, Result, Str, bail, error, with_stack};
use bunraku_value::{Hash, Value};

use super::{Data, Membership, References};

const GROUP_KEYS: [&str; 9] = [
    "name",
    "groups",
    "targets",
    "config",
    "vars",
    "facts",
    "features",
    "plugin_hooks",
    "version",
];
const TARGET_KEYS: [&str; 9] = [
    "name",
    "uri",
    "alias",
    // The name of this attribute in `Target.new`.
    "target_alias",
    "config",
    "vars",
    "facts",
    "features",
    "plugin_hooks",
];

/// The root is the group `all`.
pub(super) struct Group {
    pub name: Str,
    /// As the inventory has it. Its references wait until a target needs them.
    pub data: Hash,
    entries: OrderedMap<Str, Entry>,
    groups: Vec<Group>,
}

/// A target as one group lists it.
#[derive(Default)]
struct Entry {
    uri: Option<Str>,
    /// As a group's.
    data: Hash,
    aliases: Vec<Str>,
    /// Written as a bare word, which may be the name or alias of a target that stands elsewhere.
    is_mention: bool,
}

/// Warns of each key that is not known. Those of an inventory of version 1 are an error.
fn check_keys(data: &Hash, known: &[&str], subject: &str, references: &References) -> Result<()> {
    for key in data.keys().map(Value::to_string) {
        if matches!(key.as_str(), "nodes" | "target-lookups") {
            return Err(error!("{subject} has the key '{key}'").hint("write 'targets' for it"));
        }
        if !known.contains(&key.as_str()) {
            let warning = error!("the key '{key}' of {subject} has no effect").suggest(&key, known);
            references.session()?.warn_once(warning);
        }
    }
    Ok(())
}

impl Group {
    pub fn read(name: Str, data: &Hash, references: &mut References) -> Result<Self> {
        let mut group = Self::read_tree(name, data, references)?;
        group.resolve_mentions(&group.aliases());
        Ok(group)
    }

    /// Has no targets.
    pub fn empty(name: Str) -> Self {
        Self {
            name,
            data: Hash::default(),
            entries: OrderedMap::default(),
            groups: Vec::new(),
        }
    }

    fn read_tree(name: Str, data: &Hash, references: &mut References) -> Result<Self> {
        check_keys(
            data,
            &GROUP_KEYS,
            &format!("the group '{name}'"),
            references,
        )?;
        let mut group = Self {
            data: data.clone(),
            ..Self::empty(name)
        };
        let mut list = |key| {
            data.get_str(key)
                .map_or(Ok(Vec::new()), |list| references.resolve_top(list))
        };
        let mut targets = list("targets")?;
        // As in Bolt, those that are only named come after those that are described.
        targets.sort_by_key(|target| target.as_hash().is_none());
        let groups = list("groups")?;
        for target in targets {
            match target {
                Value::Hash(entry) => {
                    group.replace_entry(&entry, references)?;
                }
                Value::Str(word) => {
                    group.entries.entry(word).or_insert(Entry {
                        is_mention: true,
                        ..Entry::default()
                    });
                }
                other => {
                    bail!(
                        "a target of the group '{}' must be a name or a hash, not {}",
                        group.name,
                        other.described()
                    )
                }
            }
        }
        for inner in groups {
            let name = references.resolve(inner.get("name").unwrap_or(&Value::Undef))?;
            let (Some(name), Some(inner)) = (name.as_str(), inner.as_hash()) else {
                bail!("each group in '{}' must be a hash with a name", group.name);
            };
            group.groups.push(with_stack(|| {
                Self::read_tree(name.into(), inner, references)
            })?);
        }
        Ok(group)
    }

    /// Files each bare word that is an alias under the name of its target.
    fn resolve_mentions(&mut self, aliases: &OrderedMap<Str, Str>) {
        for (word, entry) in std::mem::take(&mut self.entries) {
            let name = match aliases.get(&word) {
                Some(name) if entry.is_mention => name,
                _ => &word,
            };
            self.entries.entry(name.clone()).or_insert(entry);
        }
        for group in &mut self.groups {
            group.resolve_mentions(aliases);
        }
    }

    /// Gives the target's name.
    pub fn replace_entry(&mut self, entry: &Hash, references: &mut References) -> Result<Str> {
        check_keys(entry, &TARGET_KEYS, "a target", references)?;
        let mut text = |key| -> Result<Option<Str>> {
            let Some(value) = entry.get_str(key) else {
                return Ok(None);
            };
            Ok(Some(references.resolve(value)?.to_string().into()))
        };
        let name = text("name")?;
        let uri = text("uri")?;
        let name = name.or(uri.clone()).ok_or_else(|| {
            error!(
                "a target of the group '{}' has neither a name nor a uri",
                self.name
            )
        })?;
        let aliases = entry.get_str("alias").or(entry.get_str("target_alias"));
        let aliases = references.resolve_top(aliases.unwrap_or(&Value::Undef))?;
        let aliases = aliases
            .iter()
            .map(|alias| alias.to_string().into())
            .collect();
        self.entries.insert(
            name.clone(),
            Entry {
                uri,
                data: entry.clone(),
                aliases,
                is_mention: false,
            },
        );
        Ok(name)
    }

    /// Keeps a target in this group, whatever other groups it leaves.
    pub fn keep_entry(
        &mut self,
        name: &Str,
        uri: Option<Str>,
        references: &mut References,
    ) -> Result<()> {
        let data = self.entry_data(name, references)?.unwrap_or_default();
        let aliases = self.aliases_of(name);
        self.entries.insert(
            name.clone(),
            Entry {
                uri,
                data: data.into_entry(),
                aliases,
                is_mention: false,
            },
        );
        Ok(())
    }

    /// A target that leaves a group also leaves those inside it.
    pub fn set_membership(&mut self, group: &str, name: &Str, change: Membership) -> Result<()> {
        let Some(group) = self.find_mut(group) else {
            bail!("there is no group '{group}' in the inventory");
        };
        match change {
            Membership::Join => {
                group.entries.entry(name.clone()).or_default();
            }
            Membership::Leave => group.remove_everywhere(name),
        }
        Ok(())
    }

    fn remove_everywhere(&mut self, target: &str) {
        self.entries.shift_remove(target);
        for group in &mut self.groups {
            group.remove_everywhere(target);
        }
    }

    fn find_mut(&mut self, name: &str) -> Option<&mut Group> {
        if self.name == name {
            return Some(self);
        }
        self.groups
            .iter_mut()
            .find_map(|group| group.find_mut(name))
    }

    /// This group and those inside it, depth first.
    pub fn all(&self) -> Vec<&Group> {
        std::iter::once(self)
            .chain(self.groups.iter().flat_map(Group::all))
            .collect()
    }

    /// The names of the groups that hold a target, each before the one around it.
    pub fn holders(&self, target: &str) -> Vec<Str> {
        let mut names: Vec<_> = self
            .groups
            .iter()
            .flat_map(|group| group.holders(target))
            .collect();
        if !names.is_empty() || self.entries.contains_key(target) {
            names.push(self.name.clone());
        }
        names
    }

    pub fn find(&self, name: &str) -> Option<&Group> {
        self.all().into_iter().find(|group| group.name == name)
    }

    /// The targets of this group and of those inside it.
    pub fn members(&self) -> OrderedSet<Str> {
        self.all()
            .into_iter()
            .flat_map(|group| group.entries.keys().cloned())
            .collect()
    }

    /// Each alias, with the name of its target.
    pub fn aliases(&self) -> OrderedMap<Str, Str> {
        let entries = self.all().into_iter().flat_map(|group| &group.entries);
        entries
            .flat_map(|(name, entry)| {
                entry
                    .aliases
                    .iter()
                    .map(move |alias| (alias.clone(), name.clone()))
            })
            .collect()
    }

    pub fn aliases_of(&self, name: &str) -> Vec<Str> {
        let mut aliases = self.aliases();
        aliases.retain(|_, target| target == name);
        aliases.into_keys().collect()
    }

    pub fn aliased(&self, alias: &str) -> Option<Str> {
        self.aliases().swap_remove(alias)
    }

    /// Groups, targets and aliases share one set of names.
    pub fn check_names(&self) -> Result<()> {
        let mut seen = self.members();
        let others = self
            .all()
            .into_iter()
            .map(|group| group.name.clone())
            .chain(self.aliases().into_keys());
        for name in others {
            if !seen.insert(name.clone()) {
                bail!("'{name}' names two things in the inventory");
            }
        }
        Ok(())
    }

    /// A target's own data comes before its groups'. An inner group comes before an outer, and an
    /// earlier before a later.
    pub fn data_of(&self, name: &Str, references: &mut References) -> Result<Option<Data>> {
        let Some(own) = self.entry_data(name, references)? else {
            return Ok(None);
        };
        let mut data = own.over(&self.group_data(name, references)?.unwrap_or_default());
        let is_only_mentioned = self
            .all()
            .iter()
            .filter_map(|group| group.entries.get(name))
            .all(|entry| entry.is_mention);
        if is_only_mentioned && data.uri.is_none() {
            data.uri = Some(name.clone());
        }
        Ok(Some(data))
    }

    /// What the target's own entries say, in whichever groups list it.
    pub fn entry_data(&self, name: &str, references: &mut References) -> Result<Option<Data>> {
        let mut layers = Vec::new();
        for group in &self.groups {
            layers.extend(group.entry_data(name, references)?);
        }
        if let Some(entry) = self.entries.get(name) {
            layers.push(Data {
                uri: entry.uri.clone(),
                ..Data::read(&entry.data, references)?
            });
        }
        Ok(layers.into_iter().reduce(|first, later| first.over(&later)))
    }

    /// What the groups that hold the target say. Nothing if none does.
    fn group_data(&self, name: &str, references: &mut References) -> Result<Option<Data>> {
        let mut layers = Vec::new();
        for group in &self.groups {
            layers.extend(group.group_data(name, references)?);
        }
        if !layers.is_empty() || self.entries.contains_key(name) {
            let data = Data::read(&self.data, references);
            layers.push(
                data.map_err(|error| error.context(format_args!("the group '{}'", self.name)))?,
            );
        }
        Ok(layers.into_iter().reduce(|first, later| first.over(&later)))
    }
}
