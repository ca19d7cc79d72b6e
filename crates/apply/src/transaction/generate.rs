//! Resources that other resources make: with `generate` before the run, and with `eval_generate`
//! when the maker's turn has come.

use std::path::Path;

use bunraku_base::{Level, Map, Result, Str, bail};

use super::Transaction;
use super::graph::Child;
use super::relations::{Relations, Relationship};
use crate::Declaration;

/// Stops a type that generates itself for ever.
const GENERATION_LIMIT: usize = 100;

/// The number is part of a child's rank: those of `eval_generate` go before those of `generate`.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    EvalGenerate = 0,
    Generate = 1,
}

struct Generated {
    index: usize,
    /// If not, the run already had this resource, and that one stands in for the generated one.
    is_new: bool,
}

impl Transaction<'_> {
    /// Calls `generate` on every resource, the generated ones too.
    pub(super) fn generate(&mut self, relations: &mut Relations) {
        let mut parent = 0;
        while parent < self.entries.len() {
            for generated in self.children(parent, Phase::Generate) {
                let child = generated.index;
                if generated.is_new
                    && let Some(container) = self.shared.resources.containers[child]
                {
                    self.containment.push((container, child));
                }
                if child == parent {
                    continue;
                }
                let generating = self.entries[parent].generating();
                if generating.is_some_and(|one| one.is_depthfirst()) {
                    relations.implied.push(Relationship::order(child, parent));
                } else {
                    relations.implied.push(Relationship::order(parent, child));
                }
            }
            parent += 1;
        }
    }

    /// Calls `eval_generate` on one resource, and puts what it makes into the graph.
    pub(super) fn eval_generate(&mut self, vertex: usize) {
        let made = self.children(self.graph.vertices[vertex].resource, Phase::EvalGenerate);
        if made.is_empty() {
            return;
        }
        let files: Map<Str, usize> = made
            .iter()
            .filter_map(|child| Some((self.file_path(child.index)?, child.index)))
            .collect();
        // A file comes after the nearest folder above it that was made with it.
        let folder_of = |child: usize| {
            let path = self.file_path(child)?;
            let mut above = Path::new(path.as_str()).ancestors().skip(1);
            above.find_map(|folder| files.get(folder.to_str()?).copied())
        };
        let children: Vec<Child> = made
            .iter()
            .map(|child| Child {
                resource: child.index,
                after: folder_of(child.index),
            })
            .collect();
        self.graph.insert_children(vertex, &children, &self.entries);
    }

    /// `None` for a resource that is no file.
    fn file_path(&self, index: usize) -> Option<Str> {
        if self.shared.resources.all()[index].type_name != "file" {
            return None;
        }
        self.entries[index].instance.as_ref()?.name()
    }

    /// The resources that `parent` makes. A failure is logged, and the run goes on with those that
    /// were made before it.
    fn children(&mut self, parent: usize, phase: Phase) -> Vec<Generated> {
        let mut children = Vec::new();
        if let Err(problem) = self.add_children(parent, phase, &mut children) {
            self.failed_to_generate = true;
            let problem = problem.context("cannot generate its further resources");
            self.shared.context(parent).report(Level::Error, problem);
        }
        children
    }

    fn add_children(
        &mut self,
        parent: usize,
        phase: Phase,
        children: &mut Vec<Generated>,
    ) -> Result<()> {
        let Some(generating) = self.entries[parent].generating() else {
            return Ok(());
        };
        let cx = self.shared.context(parent);
        let declarations = match phase {
            Phase::Generate => generating.generate(&cx)?,
            Phase::EvalGenerate => generating.eval_generate(self.functions, &cx)?,
        };
        for (position, declaration) in declarations.into_iter().enumerate() {
            children.push(self.adopt(parent, declaration, [phase as usize, position])?);
        }
        // Other jobs may be running, and what they amend must wait for the end of their turn.
        if children.is_empty() && phase == Phase::EvalGenerate {
            return Ok(());
        }
        self.apply_amendments()
    }

    /// Adds one generated resource. It gets its parent's tags and container, and `rank` places it
    /// among its siblings.
    fn adopt(
        &mut self,
        parent: usize,
        mut declaration: Declaration,
        rank: [usize; 2],
    ) -> Result<Generated> {
        let known = |index: usize| Generated {
            index,
            is_new: false,
        };
        let resources = &self.shared.resources;
        if let Some(index) = resources.find(&declaration.reference) {
            return Ok(known(index));
        }
        declaration.description = self
            .shared
            .context(None)
            .description(&declaration.type_name)?;
        let instance = self.build(&declaration, None)?;
        if let Some(key) = instance.key()
            && let Some(index) = resources.find_key(&declaration.reference.type_name, key)
        {
            return Ok(known(index));
        }
        let inherited = resources.all()[parent].tags.iter().cloned();
        for tag in inherited.chain(declaration.texts("tag")?) {
            if !declaration.tags.contains(&tag) {
                declaration.tags.push(tag);
            }
        }
        let container = resources.containers[parent];
        // Each generation adds two numbers to the rank.
        let rank = [&self.entries[parent].rank[..], &rank].concat();
        if rank.len() > GENERATION_LIMIT * 2 {
            bail!("resources generate resources past the limit of {GENERATION_LIMIT} levels");
        }
        let index = self.declare(declaration, container, rank)?;
        self.entries[index].instance = Some(instance);
        self.name(index)?;
        Ok(Generated {
            index,
            is_new: true,
        })
    }
}
