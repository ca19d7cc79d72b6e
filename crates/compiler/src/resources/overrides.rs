//! Changes to the attributes of a resource after its declaration.

use bunraku_base::{Location, Result, error};
use bunraku_catalog::Reference;
use bunraku_value::Value;

use super::relationships::Additions;
use super::{Parameter, Parameters, ResourceId};
use crate::Compiler;
use crate::load::CodeId;

pub(super) struct Override {
    pub reference: Reference,
    pub parameters: Parameters,
    /// The code that it stands in.
    pub setter: CodeId,
    pub location: Location,
}

impl Compiler {
    /// `File['/x'] { … }`. If the resource is not declared yet, this waits for the end.
    pub(crate) fn amend(
        &mut self,
        reference: Reference,
        parameters: Parameters,
        location: Location,
    ) -> Result<()> {
        let change = Override {
            reference,
            parameters,
            setter: self.scopes.current().code,
            location,
        };
        match self.resources.find(&change.reference)? {
            Some(id) => self.apply_override(id, change)?,
            None => self.pending.overrides.push(change),
        }
        Ok(())
    }

    pub(super) fn apply_waiting_overrides(&mut self, additions: &Additions) -> Result<()> {
        for change in std::mem::take(&mut self.pending.overrides) {
            // Puppet keeps a waiting override under the title, so an alias does not count.
            let reference = &change.reference;
            let found = self.resources.named(reference);
            let Some(id) = found.filter(|&id| self.resources[id].reference == *reference) else {
                let error = error!("cannot override {reference}, which is never declared").phrased(
                    format_args!("Could not find resource(s) {reference} for overriding"),
                );
                return Err(error.at(change.location));
            };
            // `+>` makes a new array, which must hold what arrows have added to the old one.
            for new in change.parameters.iter().filter(|new| new.appends) {
                if let Some(current) = self.resources[id].parameters.get_mut(&new.name)
                    && let Value::Array(given) = &current.value
                    && let added @ [_, ..] = additions.to(given)
                {
                    current.value = [given, added].concat().into();
                }
            }
            self.apply_override(id, change)?;
        }
        Ok(())
    }

    /// Whether `code` may change what `other` has set.
    fn outranks(&self, code: CodeId, other: CodeId) -> bool {
        self.pending.privileged.contains(&code) || self.loaded.inherits(code, other)
    }

    pub(super) fn apply_override(&mut self, id: ResourceId, change: Override) -> Result<()> {
        let resource = &self.resources[id];
        let refuse = |reason: &str| {
            error!("cannot override {}: {reason}", resource.reference)
                .at(change.location.clone())
                .related(resource.location.clone(), "its declaration")
        };
        if change.setter != resource.declarer && !self.outranks(change.setter, resource.declarer) {
            return Err(refuse("another class declared it")
                .hint("only a class that inherits from that one, or a collector, can"));
        }
        if resource.evaluated {
            self.messages
                .doubt(refuse("its body has already run"), None)?;
        }
        for parameter in change.parameters {
            self.override_parameter(id, parameter)?;
        }
        Ok(())
    }

    fn override_parameter(&mut self, id: ResourceId, mut new: Parameter) -> Result<()> {
        let resource = &self.resources[id];
        if let Some(current) = resource.parameters.get(&new.name) {
            let is_default = |value: &Value| {
                let mut defaults = self
                    .scopes
                    .defaults_from(resource.scope, &resource.reference.type_name);
                defaults.any(|defaults| {
                    defaults
                        .get(&new.name)
                        .is_some_and(|default| default.value == *value)
                })
            };
            // Puppet drops an override whose value is that of a default.
            if is_default(&new.value) {
                return Ok(());
            }
            let replaces_own_default =
                || new.setter == current.setter && is_default(&current.value);
            if !self.outranks(new.setter, current.setter) && !replaces_own_default() {
                let error = error!("'{}' of {} is already set", new.name, resource.reference)
                    .at(new.location);
                return Err(error
                    .related(current.location.clone(), "it is set here")
                    .hint("only a subclass or a collector can change it"));
            }
            if new.appends {
                new.value = [current.value.flattened(), new.value.flattened()]
                    .concat()
                    .into();
            }
        }
        self.resources[id].set(new)
    }
}
