//! The resources of a run, and the names by which they are found.

use bunraku_base::{Map, Result, Str, error, str_format};
use bunraku_catalog::{InlinedFiles, Reference};

use crate::Declaration;

/// Everywhere in this crate, a resource is known by its index in [`Self::all`].
#[derive(Clone, Default)]
pub struct Resources {
    /// Generated resources follow the catalog's own.
    pub(crate) declarations: Vec<Declaration>,
    /// For each resource, the first container that holds it.
    pub(crate) containers: Vec<Option<usize>>,
    /// The metadata of file sources that a static catalog carries.
    pub inlined: InlinedFiles,
    pub environment: Str,
    /// Titles, aliases and namevars.
    names: Map<Reference, usize>,
    /// What each resource manages; see [`crate::Instance::key`].
    keys: Map<Reference, usize>,
}

impl Resources {
    pub fn all(&self) -> &[Declaration] {
        &self.declarations
    }

    pub fn get(&self, type_name: &str, title: &str) -> Option<&Declaration> {
        self.find(&Reference {
            type_name: type_name.into(),
            title: title.into(),
        })
        .map(|index| &self.declarations[index])
    }

    /// By title, alias or name.
    pub fn find(&self, reference: &Reference) -> Option<usize> {
        if let Some(index) = self.names.get(reference) {
            return Some(*index);
        }
        // `File['/etc/']` means `File['/etc']`.
        let bare = reference.title.trim_end_matches('/');
        if reference.type_name != "File" || bare.len() == reference.title.len() {
            return None;
        }
        let bare = Reference {
            title: bare.into(),
            ..reference.clone()
        };
        self.names.get(&bare).copied()
    }

    /// The resource that manages the thing with this key, whatever its title.
    pub(crate) fn find_key(&self, type_name: &Str, key: Str) -> Option<usize> {
        self.keys
            .get(&Reference {
                type_name: type_name.clone(),
                title: key,
            })
            .copied()
    }

    pub(crate) fn add(
        &mut self,
        declaration: Declaration,
        container: Option<usize>,
    ) -> Result<usize> {
        let index = self.declarations.len();
        let former = self.names.insert(declaration.reference.clone(), index);
        self.declarations.push(declaration);
        self.containers.push(container);
        match former {
            Some(former) => Err(self.duplicate(index, former)),
            None => Ok(index),
        }
    }

    /// Gives a resource another name, unless that is taken. Returns the name's owner.
    pub(crate) fn alias(&mut self, index: usize, title: Str) -> usize {
        let type_name = self.declarations[index].reference.type_name.clone();
        *self
            .names
            .entry(Reference { type_name, title })
            .or_insert(index)
    }

    /// Records what a resource manages, and refuses a second resource for the same thing.
    pub(crate) fn add_key(&mut self, index: usize, key: Str) -> Result<()> {
        let type_name = self.declarations[index].reference.type_name.clone();
        let key = Reference {
            type_name,
            title: key,
        };
        let owner = *self.keys.entry(key).or_insert(index);
        if owner != index {
            return Err(self.duplicate(index, owner));
        }
        Ok(())
    }

    pub(crate) fn duplicate(&self, index: usize, former: usize) -> bunraku_base::Diagnostic {
        let this = &self.declarations[index];
        let that = &self.declarations[former];
        error!(
            "{} and {} manage the same thing",
            this.reference, that.reference
        )
        .at(this.location())
        .related(that.location(), "the other is declared here")
    }

    /// From the stage down: `Stage[main]`, `Apache`, `File[/x]`.
    pub fn containment_path(&self, index: usize) -> Vec<Str> {
        // The limit ends the walk if a bad catalog has containers that hold each other.
        let chain = std::iter::successors(Some(index), |inner| self.containers[*inner])
            .take(self.declarations.len());
        let mut path: Vec<Str> = chain
            .map(|index| match &self.declarations[index].reference {
                Reference { type_name, title } if type_name == "Class" && title == "main" => {
                    "Main".into()
                }
                Reference { type_name, title } if type_name == "Class" => title.clone(),
                reference => str_format!("{reference}"),
            })
            .collect();
        path.reverse();
        path
    }
}
