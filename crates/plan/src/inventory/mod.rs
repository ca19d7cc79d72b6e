//! `inventory.yaml`, and the targets that names, groups and globs stand for.
//!
//! `group` holds the file's tree. A [`Target`] is made from it at first need, with the data of all
//! its groups merged, and only then are the `references` in that data resolved.

mod group;
mod references;
mod source;
mod target;
mod uri;

use std::sync::{Arc, Weak};

use bunraku_base::{OrderedMap, Result, Str, bail};
use bunraku_value::{Hash, Value, hash};

use group::Group;
pub(crate) use references::References;
pub(crate) use source::read_inventory;
pub use target::Target;
pub(crate) use target::{AGENT_RUBY, Agent, Data};

use crate::Session;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Membership {
    Join,
    Leave,
}

pub(crate) struct Inventory {
    root: Group,
    /// What the flags say of every target, and then the files of settings, each in the form of a
    /// group. The inventory's own data comes before them.
    defaults: [Hash; 2],
    /// One object for each name, so that what a plan sets on a target stays.
    targets: OrderedMap<Str, Arc<Target>>,
    references: References,
}

impl Inventory {
    /// It is empty until [`Self::load`], whose plugins need a whole session.
    pub fn new(defaults: [Hash; 2], session: Weak<Session>) -> Self {
        Self {
            root: Group::empty("all".into()),
            defaults,
            targets: OrderedMap::default(),
            references: References::new(session),
        }
    }

    pub fn load(&mut self, data: Hash) -> Result<()> {
        let [Value::Hash(data)] = &self.references.resolve_top(&data.into())?[..] else {
            bail!("the inventory must be one hash");
        };
        if let Some(version) = data.get_str("version")
            && version.as_int() != Some(2)
        {
            bail!("version {version} of inventories is not supported: only 2 is");
        }
        self.root = Group::read("all".into(), data, &mut self.references)?;
        self.root.check_names()
    }

    /// From a target, a name, an alias, a group, a glob, a URI, or any list of them.
    pub fn targets(&mut self, spec: &Value) -> Result<Vec<Arc<Target>>> {
        let mut found: OrderedMap<Str, Arc<Target>> = OrderedMap::default();
        for part in spec.flattened() {
            let targets = match (Target::of(&part), &part) {
                (Some(target), _) => vec![target],
                (None, Value::Str(words)) => self.named(words)?,
                (None, other) => bail!(
                    "a target is a Target or a String, not {}",
                    other.described()
                ),
            };
            found.extend(
                targets
                    .into_iter()
                    .map(|target| (target.name.clone(), target)),
            );
        }
        Ok(found.into_values().collect())
    }

    fn named(&mut self, words: &str) -> Result<Vec<Arc<Target>>> {
        let mut names = Vec::new();
        for word in split_names(words) {
            names.extend(self.expand(word)?);
        }
        names.iter().map(|name| self.target(name)).collect()
    }

    /// The names of the targets that one word stands for. A word that nothing knows is a URI.
    fn expand(&self, word: &str) -> Result<Vec<Str>> {
        if let Some(group) = self.root.find(word) {
            return Ok(group.members().into_iter().collect());
        }
        if let Some(name) = self.root.aliased(word) {
            return Ok(vec![name]);
        }
        let is_glob =
            word.contains(['*', '?', '[', '{']) && !word.contains("://") && !word.starts_with('[');
        if !is_glob || self.root.members().contains(word) {
            return Ok(vec![word.into()]);
        }
        let patterns: Vec<_> = alternatives(word)
            .iter()
            .filter_map(|pattern| glob::Pattern::new(pattern).ok())
            .collect();
        let options = glob::MatchOptions {
            case_sensitive: false,
            ..glob::MatchOptions::new()
        };
        let matches = |name: &str| {
            patterns
                .iter()
                .any(|pattern| pattern.matches_with(name, options))
        };
        let groups = self
            .root
            .all()
            .into_iter()
            .filter(|group| matches(&group.name))
            .flat_map(Group::members);
        let aliased = self
            .root
            .aliases()
            .into_iter()
            .filter(|(alias, _)| matches(alias))
            .map(|(_, name)| name);
        let names: Vec<_> = groups
            .chain(self.root.members().into_iter().filter(|name| matches(name)))
            .chain(aliased)
            .collect();
        if names.is_empty() {
            bail!("no target, group or alias matches '{word}'");
        }
        Ok(names)
    }

    fn target(&mut self, name: &Str) -> Result<Arc<Target>> {
        if let Some(known) = self.targets.get(name) {
            return Ok(known.clone());
        }
        let target = Arc::new(Target::new(name.clone(), self.data_of(name)?)?);
        target.state().aliases = self.aliases_of(name);
        self.references.session()?.note_local_agent(&target);
        self.targets.insert(name.clone(), target.clone());
        Ok(target)
    }

    fn data_of(&mut self, name: &Str) -> Result<Data> {
        let references = &mut self.references;
        let mut data = match self.root.data_of(name, references)? {
            Some(listed) => listed,
            None => Data {
                uri: Some(name.clone()),
                ..Data::read(&self.root.data, references)?
            },
        };
        for defaults in &self.defaults {
            data = data.over(&Data::read(defaults, references)?);
        }
        if name == "localhost" {
            let own = self.root.entry_data(name, references)?.unwrap_or_default();
            if own.config.get_str("transport").is_none() {
                data.config.insert("transport", "local");
            }
        }
        Ok(data)
    }

    /// `Target.new`: replaces any target of that name, and puts it in the group `all`.
    pub fn create(&mut self, description: &Value) -> Result<Arc<Target>> {
        let entry = description
            .as_hash()
            .cloned()
            .unwrap_or_else(|| hash! { "uri" => description.clone() });
        let name = self.root.replace_entry(&entry, &mut self.references)?;
        let former = self.targets.shift_remove(&name);
        let target = self.target(&name)?;
        // What holds the former one sees the new data, and is equal to the new one.
        let Some(former) = former else {
            return Ok(target);
        };
        std::mem::swap(&mut *former.state(), &mut *target.state());
        self.targets.insert(name, former.clone());
        Ok(former)
    }

    /// `get_target`: a name that is new joins the group `all`.
    pub fn remember(&mut self, target: &Arc<Target>) -> Result<()> {
        self.change_group("all", target, Membership::Join)
    }

    /// A target takes on the data of a group that it joins. What a plan has set on it stays.
    pub fn change_group(
        &mut self,
        group: &str,
        target: &Arc<Target>,
        change: Membership,
    ) -> Result<()> {
        if group == "all" && change == Membership::Leave {
            bail!("a target cannot leave the group 'all'");
        }
        if group == "all" && self.root.members().contains(&target.name) {
            return Ok(());
        }
        self.root
            .keep_entry(&target.name, target.data().uri, &mut self.references)?;
        self.root.set_membership(group, &target.name, change)?;
        target.set_inherited(self.data_of(&target.name)?)
    }

    /// Whether the inventory lists a target, which is otherwise known only by its URI.
    pub fn lists(&self, name: &str) -> bool {
        !self.root.holders(name).is_empty()
    }

    pub fn group_names(&self) -> Vec<Str> {
        self.root
            .all()
            .into_iter()
            .map(|group| group.name.clone())
            .collect()
    }

    /// Each group comes before the one around it.
    pub fn groups_of(&self, name: &str) -> Vec<Str> {
        self.root.holders(name)
    }

    pub fn aliases_of(&self, name: &str) -> Vec<Str> {
        self.root.aliases_of(name)
    }
}

/// At blanks and commas, but not at a comma inside braces.
fn split_names(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_separator = |letter: char| {
        match letter {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter.is_whitespace() || (letter == ',' && depth == 0)
    };
    text.split(is_separator)
        .filter(|name| !name.is_empty())
        .collect()
}

/// `web{1,2}` is `web1` and `web2`.
pub(crate) fn alternatives(pattern: &str) -> Vec<String> {
    const LIMIT: usize = 10_000;
    let mut done = vec![String::new()];
    let mut rest = pattern;
    while let Some((before, inner)) = rest.split_once('{')
        && let Some((choices, after)) = inner.split_once('}')
    {
        done = done
            .iter()
            .flat_map(|start| {
                choices
                    .split(',')
                    .map(move |choice| format!("{start}{before}{choice}"))
            })
            .take(LIMIT)
            .collect();
        rest = after;
    }
    done.into_iter().map(|start| start + rest).collect()
}
