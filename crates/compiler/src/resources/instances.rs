//! Runs the body of a class, a node or one resource of a defined type.

use std::sync::Arc;

use bunraku_base::{Location, Result, Str, error, names};
use bunraku_syntax::ast::{self, DefinitionKind};
use bunraku_value::{Array, Type, Value};

use super::{Parameter, ResourceId, inherit};
use crate::eval::accepts_by_name;
use crate::function::Function;
use crate::load::{Code, CodeId};
use crate::profile::Work;
use crate::scope::{Scope, ScopeId};
use crate::{Compiler, Jump};

impl Compiler {
    /// Evaluates the resources that are waiting, but not those that they declare. Says whether there were any.
    pub(crate) fn evaluate_waiting(&mut self) -> Result<bool> {
        let mut waiting = std::mem::take(&mut self.pending.waiting);
        waiting.retain(|&id| !self.resources[id].evaluated);
        let ready: Vec<_>;
        (self.pending.waiting, ready) = waiting
            .into_iter()
            .partition(|&id| self.resources[id].is_virtual);
        ready
            .iter()
            .try_for_each(|&id| self.evaluate_instance(id, None))?;
        Ok(!ready.is_empty())
    }

    /// `captures` are those of a node's pattern.
    pub(super) fn evaluate_instance(
        &mut self,
        id: ResourceId,
        captures: Option<Array>,
    ) -> Result<()> {
        let resource = &mut self.resources[id];
        let code_id = resource
            .resource_type
            .code()
            .filter(|_| !std::mem::replace(&mut resource.evaluated, true));
        let Some((code_id, code)) =
            code_id.and_then(|code_id| Some((code_id, self.loaded.code(code_id)?.clone())))
        else {
            return Ok(());
        };
        self.inherit_tags(id);
        let work = if matches!(code.definition.kind, DefinitionKind::DefinedType) {
            Work::DefinedType
        } else {
            Work::Class
        };
        let name = if code.definition.name.is_empty() {
            "(node)"
        } else {
            &code.definition.name
        };
        let result = self.timed(work, name, |this| {
            this.deeper(|this| {
                let scope = this.open_scope(id, code_id, &code)?;
                this.within(scope, &code.definition.source, |this| {
                    this.run_body(id, &code, captures)
                })
            })
        });
        result.map_err(|error| error.at(self.resources[id].location.clone()))
    }

    /// Adds the tags that the declaring container has by now.
    pub(super) fn inherit_tags(&mut self, id: ResourceId) {
        let container = self.scopes[self.resources[id].scope].resource;
        if container != id {
            let mut tags = std::mem::take(&mut self.resources[id].tags);
            inherit(&mut tags, &self.resources[container].tags);
            self.resources[id].tags = tags;
        }
    }

    fn open_scope(&mut self, id: ResourceId, code_id: CodeId, code: &Code) -> Result<ScopeId> {
        let mut inherited = None;
        if let Some((name, parent)) = self.parent_class(code_id)? {
            let parent = self.ensure_class(&name, parent)?;
            self.evaluate_instance(parent, None)?;
            let scope = self
                .class_scopes
                .get(&name)
                .ok_or_else(|| error!("the parent class '{name}' is not evaluated yet"))?;
            inherited = Some(*scope);
        }
        let resource = &self.resources[id];
        let caller = inherited.unwrap_or(resource.scope);
        let caller_module = self
            .loaded
            .code(self.scopes[caller].code)
            .map(|code| code.module.clone())
            .unwrap_or_default();
        let title = if resource.is_class() {
            code.definition.name.clone()
        } else {
            resource.reference.title.clone()
        };
        let mut scope = Scope {
            inherited,
            ..Scope::new(Some(caller), self.scopes[caller].global, id, code_id)
        };
        scope
            .variables
            .reserve(6 + code.definition.parameters.len());
        let own = [
            ("module_name", code.module.clone()),
            ("caller_module_name", caller_module),
            ("title", title.clone()),
            ("name", title.clone()),
        ];
        scope
            .variables
            .extend(own.map(|(name, value)| (name.into(), value.into())));
        if let Some(title) = &resource.odd_title {
            scope
                .variables
                .extend(["title", "name"].map(|name| (name.into(), title.clone())));
        }
        let scope = self.scopes.add(scope);
        match code.definition.kind {
            DefinitionKind::DefinedType => return Ok(scope),
            DefinitionKind::Node { .. } => {
                (self.scopes[scope].global, self.scopes.node) = (scope, Some(scope))
            }
            _ => drop(self.class_scopes.insert(title.clone(), scope)),
        }
        self.resources.tags.extend(super::tags_of(&title));
        self.resources.classes.push(title);
        Ok(scope)
    }

    fn run_body(
        &mut self,
        id: ResourceId,
        code: &Arc<Code>,
        captures: Option<Array>,
    ) -> Result<()> {
        self.bind_attributes(id, code)?;
        if self.resources[id].is_class() {
            self.add_to_stage(id)?;
        }
        let result = self.with_own_matches(|this| {
            this.passing().matches = captures;
            this.block(&code.definition.body)
        });
        if matches!(code.definition.kind, DefinitionKind::Node { .. }) {
            return result.map(drop);
        }
        self.catch(result, Jump::ends_body).map(drop)
    }

    /// Fills the parameters from the attributes, Hiera and their defaults, in that order, and checks them.
    fn bind_attributes(&mut self, id: ResourceId, code: &Arc<Code>) -> Result<()> {
        let declared = &code.definition.parameters;
        crate::eval::check_names(declared)?;
        let from_data = if self.resources[id].is_class() {
            self.look_up_parameters(id, code)?
        } else {
            Vec::new()
        };
        let resource = &self.resources[id];
        // For each declared parameter, its place among the resource's attributes.
        let mut places = vec![None; declared.len()];
        for (place, parameter) in resource.parameters.iter().enumerate() {
            let own = code.place_of(&parameter.name);
            match own {
                Some(own) => places[own] = Some(place),
                None => self
                    .check_attribute_name(resource, &parameter.name)
                    .map_err(|error| error.related(parameter.location.clone(), "it is set here"))?,
            }
            if !parameter.value.is_undef() || own.is_some_and(|own| declared[own].default.is_none())
            {
                self.scopes[self.scope]
                    .variables
                    .insert(parameter.name.clone(), parameter.value.clone());
            }
        }
        let filled = self.fill_defaults(id, declared, &mut places);
        self.passing().unset = Vec::new();
        filled?;
        let types = self.declared_types(code)?;
        for ((parameter, wanted), place) in declared.iter().zip(types.iter()).zip(places) {
            self.check_parameter(id, parameter, place, wanted.as_ref())
                .map_err(|error| {
                    let origin = from_data
                        .iter()
                        .find(|(name, _)| *name == parameter.name)
                        .and_then(|(_, origin)| origin.clone());
                    error
                        .context(&self.resources[id].reference)
                        .related(origin, "the value comes from here")
                        .related(self.at(parameter.span), "the parameter")
                })?;
        }
        Ok(())
    }

    /// A default must not read the parameters whose own defaults are still to come.
    fn fill_defaults(
        &mut self,
        id: ResourceId,
        declared: &[ast::Parameter],
        places: &mut [Option<usize>],
    ) -> Result<()> {
        let attributes = &self.resources[id].parameters;
        let lacking = declared
            .iter()
            .zip(places)
            .filter_map(|(parameter, place)| {
                let default = parameter.default.as_ref()?;
                place
                    .is_none_or(|place| attributes[place].value.is_undef())
                    .then_some((&parameter.name, default, place))
            });
        let lacking: Vec<_> = lacking.collect();
        let mut count = attributes.len();
        self.resources[id].parameters.reserve(lacking.len());
        self.passing().unset = lacking
            .iter()
            .rev()
            .map(|(name, ..)| Str::clone(name))
            .collect();
        for (name, default, place) in lacking {
            let value = self.with_own_matches(|this| this.evaluate(default))?;
            self.passing().unset.pop();
            let resource = &mut self.resources[id];
            // Unless a default has overridden its own resource, a new name needs no search.
            if place.is_none() && resource.parameters.len() == count && name != "tag" {
                let name = name.clone();
                let value = value.clone();
                let setter = resource.declarer;
                resource.parameters.push_new(Parameter {
                    name,
                    value,
                    location: None,
                    setter,
                    appends: false,
                });
                *place = Some(count);
                count += 1;
            } else {
                count += usize::from(place.is_none());
                self.set_own_parameter(id, name, value.clone())?;
            }
            self.scopes[self.scope]
                .variables
                .insert(name.clone(), value);
        }
        Ok(())
    }

    fn set_own_parameter(&mut self, id: ResourceId, name: &Str, value: Value) -> Result<()> {
        let resource = &mut self.resources[id];
        resource.set(Parameter {
            name: name.clone(),
            value,
            location: None,
            setter: resource.declarer,
            appends: false,
        })
    }

    /// Gives the parameters that Hiera filled, each with the place of its value.
    fn look_up_parameters(
        &mut self,
        id: ResourceId,
        code: &Code,
    ) -> Result<Vec<(Str, Option<Location>)>> {
        let mut filled = Vec::new();
        let mut key = format!("{}::", code.definition.name);
        let prefix = key.len();
        for parameter in &code.definition.parameters {
            key.replace_range(prefix.., &parameter.name);
            if self.resources[id].value(&parameter.name).is_none()
                && let Some((value, origin)) = self.look_up_parameter(&key)?
                && (!value.is_undef() || parameter.default.is_none())
            {
                self.set_own_parameter(id, &parameter.name, value)?;
                filled.push((parameter.name.clone(), origin));
            }
        }
        Ok(filled)
    }

    fn check_parameter(
        &mut self,
        id: ResourceId,
        parameter: &ast::Parameter,
        place: Option<usize>,
        wanted: Option<&Type>,
    ) -> Result<()> {
        let resource = &self.resources[id];
        let name = &parameter.name;
        let attribute = place.map_or_else(
            || resource.parameters.get(name),
            |place| Some(&resource.parameters[place]),
        );
        let Some(Parameter { value, .. }) = attribute else {
            let error = error!("'${name}' needs a value");
            let key = names::lowercase(&resource.reference.title);
            return Err(if resource.is_class() {
                error.hint(format!("pass it, or set '{key}::{name}' in Hiera"))
            } else {
                error
            });
        };
        let Some(wanted) = wanted.filter(|wanted| !accepts_by_name(wanted, value)) else {
            return Ok(());
        };
        let Some(function) = value.as_deferred().map(|(function, _)| Str::from(function)) else {
            return wanted.check(value, format_args!("${name}"));
        };
        match self.result_type(&function)? {
            Some(result) if !wanted.is_assignable(&result) => Err(error!(
                "${name} must be {wanted}, but {function}() gives {result}"
            )),
            _ => Ok(()),
        }
    }

    /// What a deferred call will give, if its function says.
    fn result_type(&mut self, function: &str) -> Result<Option<Type>> {
        Ok(match self.find_function(function)? {
            Some(Function::Language(code)) => {
                let types = self.within(ScopeId::TOP, &code.definition.source, |this| {
                    this.declared_types(&code)
                })?;
                types.last().cloned().flatten()
            }
            Some(Function::Ruby(function)) => self.ruby_result_type(&function)?,
            _ => None,
        })
    }
}
