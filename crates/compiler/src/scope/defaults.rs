//! Resource defaults, such as `File { mode => '0644' }`. Unlike variables, they pass from a scope
//! to those that it declares.

use bunraku_base::{Result, Str, error};

use super::{ScopeId, Scopes};
use crate::resources::Parameters;

/// Stands in the place of a type's name.
const EVERY_TYPE: &str = "*";

impl Scopes {
    /// Gives the current scope defaults for resources of every type, classes too, as the function
    /// `noop` does. They replace earlier ones, and win over the scope's others.
    pub fn set_defaults_of_every_type(&mut self, parameters: Parameters) {
        let all = &mut self.current_mut().defaults;
        all.retain(|(name, _)| name != EVERY_TYPE);
        all.insert(0, (EVERY_TYPE.into(), parameters));
    }

    /// Adds to the defaults of the current scope.
    pub fn set_defaults(&mut self, type_name: &Str, parameters: Parameters) -> Result<()> {
        let all = &mut self.current_mut().defaults;
        let Some((_, defaults)) = all.iter_mut().find(|(name, _)| name == type_name) else {
            all.push((type_name.clone(), parameters));
            return Ok(());
        };
        for parameter in parameters {
            let location = parameter.location.clone();
            if let Some(earlier) = defaults.set(parameter) {
                let name = earlier.name;
                return Err(
                    error!("this scope already has a default for '{name}' of {type_name}")
                        .at(location)
                        .related(earlier.location, "the first default"),
                );
            }
        }
        Ok(())
    }

    /// The defaults that each scope from `scope` outward has for a type.
    pub fn defaults_from<'a>(
        &'a self,
        scope: ScopeId,
        type_name: &'a str,
    ) -> impl Iterator<Item = &'a Parameters> {
        self.callers(scope)
            .flat_map(|scope| &scope.defaults)
            .filter(move |(name, _)| name == type_name || name == EVERY_TYPE)
            .map(|(_, defaults)| defaults)
    }

    /// Fills in the attributes that `parameters` lacks. An inner scope's default wins.
    pub fn with_defaults(
        &self,
        mut parameters: Parameters,
        type_name: &str,
        scope: ScopeId,
    ) -> Parameters {
        let merged = self
            .defaults_from(scope, type_name)
            .cloned()
            .reduce(|inner, outer| outer.overlaid(inner));
        for default in merged.into_iter().flatten() {
            if parameters.get(&default.name).is_none() {
                parameters.set(default);
            }
        }
        parameters
    }

    /// The same for a class, which has no defaults of its own type.
    pub fn with_defaults_of_every_type(
        &self,
        parameters: Parameters,
        scope: ScopeId,
    ) -> Parameters {
        self.with_defaults(parameters, EVERY_TYPE, scope)
    }
}
