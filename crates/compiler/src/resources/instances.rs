//! Runs the body of a class, a node or one resource of a defined type.

use std::sync::Arc;

use bunraku_base::{Location, Result, Str, bail, error, names};
use bunraku_hiera::Request;
use bunraku_syntax::ast::{self, DefinitionKind};
use bunraku_value::{Array, Type, Value};

use super::parameters::as_default;
use super::{Parameter, ResourceId};
use crate::eval::accepts_by_name;
use crate::function::Function;
use crate::load::{Code, CodeId};
use crate::profile::Work;
use crate::scope::{Scope, ScopeId};
use crate::unwind::catch_return;
use crate::{Compiler, Flow, phrases};

impl Compiler {
    /// Evaluates the resources that are waiting, but not those that they declare. Says whether
    /// there were any.
    pub(crate) fn evaluate_waiting(&mut self) -> Flow<bool> {
        let mut waiting = std::mem::take(&mut self.pending.waiting);
        waiting.retain(|&id| !self.resources[id].evaluated);
        let is_virtual = |&id: &ResourceId| self.resources[id].is_virtual;
        let (unrealized, ready): (Vec<_>, Vec<_>) = waiting.into_iter().partition(is_virtual);
        self.pending.waiting = unrealized;
        for &id in &ready {
            self.evaluate_instance(id, None)
                .map_err(|unwind| unwind.annotate(|error| error.framed(phrases::IN_DECLARATION)))?;
        }
        Ok(!ready.is_empty())
    }

    /// Runs the resource's body, if it has one that has not started. `captures` are those of a
    /// node's pattern.
    pub(super) fn evaluate_instance(
        &mut self,
        id: ResourceId,
        captures: Option<Array>,
    ) -> Flow<()> {
        let resource = &mut self.resources[id];
        let Some(code_id) = resource.resource_type.code() else {
            return Ok(());
        };
        if resource.evaluated {
            return Ok(());
        }
        resource.evaluated = true;
        let Some(code) = self.loaded.code(code_id).cloned() else {
            return Ok(());
        };
        self.resources.inherit_tags(id);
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

    /// Makes the scope for a body, after the parent class has been evaluated.
    fn open_scope(&mut self, id: ResourceId, code_id: CodeId, code: &Code) -> Flow<ScopeId> {
        let mut inherited = None;
        if let Some((name, parent)) = self.parent_class(code_id)? {
            let parent = self.ensure_class(&name, parent)?;
            self.evaluate_instance(parent, None)?;
            let scope = self
                .scopes
                .of_classes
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
        let mut scope = Scope::new(Some(caller), self.scopes[caller].global, id, code_id);
        scope.inherited = inherited;
        // With room for the four below, and a few of the body's own.
        scope
            .variables
            .reserve(6 + code.definition.parameters.len());
        let title_value = resource
            .odd_title
            .clone()
            .unwrap_or_else(|| Value::from(&title));
        scope.variables.extend([
            ("module_name".into(), Value::from(&code.module)),
            ("caller_module_name".into(), caller_module.into()),
            ("title".into(), title_value.clone()),
            ("name".into(), title_value),
        ]);
        let scope = self.scopes.add(scope);
        match code.definition.kind {
            DefinitionKind::DefinedType => return Ok(scope),
            DefinitionKind::Node { .. } => {
                self.scopes[scope].global = scope;
                self.scopes.node = Some(scope);
            }
            _ => {
                self.scopes.of_classes.insert(title.clone(), scope);
            }
        }
        self.resources.tags.extend(super::tags_of(&title));
        self.resources.classes.push(title);
        Ok(scope)
    }

    fn run_body(&mut self, id: ResourceId, code: &Arc<Code>, captures: Option<Array>) -> Flow<()> {
        self.bind_attributes(id, code)?;
        if self.resources[id].is_class() {
            self.add_to_stage(id)?;
        }
        let result = self.with_own_matches(|this| {
            this.scopes.ephemeral().matches = captures;
            this.block(&code.definition.body)
        });
        match code.definition.kind {
            // `return` and `next` do not end a node.
            DefinitionKind::Node { .. } => result?,
            _ => catch_return(result)?,
        };
        Ok(())
    }

    /// Fills the parameters from the attributes, Hiera and their defaults, in that order, and
    /// checks them.
    fn bind_attributes(&mut self, id: ResourceId, code: &Arc<Code>) -> Flow<()> {
        let declared = &code.definition.parameters;
        crate::eval::check_names(declared)?;
        let from_data = if self.resources[id].is_class() {
            self.look_up_parameters(id, code)?
        } else {
            Vec::new()
        };
        let mut places = self.bind_given(id, code)?;
        let filled = self.fill_defaults(id, declared, &mut places);
        self.scopes.ephemeral().unset = Vec::new();
        filled?;
        let types = self.declared_types(code)?;
        for ((parameter, wanted), place) in declared.iter().zip(types.iter()).zip(places) {
            let Err(unwind) = self.check_parameter(id, parameter, place, wanted.as_ref()) else {
                continue;
            };
            let origin = from_data
                .into_iter()
                .find(|(name, _)| *name == parameter.name);
            let resource = &self.resources[id];
            let of_one = |(parameter, wanted): (&ast::Parameter, &Option<Type>)| {
                let given = resource.parameters.get(&parameter.name);
                let value = given.map(|given| &given.value);
                phrases::of_parameter(&parameter.name, wanted.as_ref(), value)
            };
            let faults: Vec<_> = declared.iter().zip(types.iter()).flat_map(of_one).collect();
            return Err(unwind.annotate(|error| {
                phrases::wrong_parameters(error, &resource.reference, &faults)
                    .context(&resource.reference)
                    .related(
                        origin.and_then(|(_, place)| place),
                        "the value comes from here",
                    )
                    .related(self.cursor.at(parameter.span), "the parameter")
            }));
        }
        Ok(())
    }

    /// Makes variables of the attributes that the resource has. Gives, for each declared parameter,
    /// its place among them, which spares a class with hundreds a search for each.
    fn bind_given(&mut self, id: ResourceId, code: &Code) -> Result<Vec<Option<usize>>> {
        let declared = &code.definition.parameters;
        let resource = &self.resources[id];
        let mut places = vec![None; declared.len()];
        for (place, parameter) in resource.parameters.iter().enumerate() {
            let own = code.place_of(&parameter.name);
            match own {
                Some(own) => places[own] = Some(place),
                None => self
                    .loaded
                    .check_attribute_name(resource, &parameter.name)
                    .map_err(|error| error.related(parameter.location.clone(), "it is set here"))?,
            }
            // `undef` asks for the default, and is a value only where there is none.
            let lacks_default = own.is_some_and(|own| declared[own].default.is_none());
            if !parameter.value.is_undef() || lacks_default {
                let variables = &mut self.scopes.current_mut().variables;
                variables.insert(parameter.name.clone(), parameter.value.clone());
            }
        }
        Ok(places)
    }

    /// A default must not read the parameters whose own defaults are still to come.
    fn fill_defaults(
        &mut self,
        id: ResourceId,
        declared: &[ast::Parameter],
        places: &mut [Option<usize>],
    ) -> Flow<()> {
        let attributes = &self.resources[id].parameters;
        let mut lacking = Vec::new();
        for (parameter, place) in declared.iter().zip(places) {
            if let Some(default) = &parameter.default
                && place.is_none_or(|place| attributes[place].value.is_undef())
            {
                lacking.push((&parameter.name, default, place));
            }
        }
        // How many attributes there should be, if nothing but this loop adds any.
        let mut count = attributes.len();
        self.resources[id].parameters.reserve(lacking.len());
        self.scopes.ephemeral().unset = lacking
            .iter()
            .rev()
            .map(|(name, ..)| Str::clone(name))
            .collect();
        for (name, default, place) in lacking {
            let value = self.with_own_matches(|this| this.evaluate(default))?;
            let value =
                as_default(value).map_err(|error| error.at(self.cursor.at(default.span)))?;
            self.scopes.ephemeral().unset.pop();
            let resource = &mut self.resources[id];
            // Unless a default has overridden its own resource, a new name needs no search.
            if place.is_none() && resource.parameters.len() == count && name != "tag" {
                let parameter = Parameter::new(name.clone(), value.clone(), resource.declarer);
                resource.parameters.push_new(parameter);
                *place = Some(count);
                count += 1;
            } else {
                count += usize::from(place.is_none());
                resource.set_own(name, value.clone())?;
            }
            self.scopes
                .current_mut()
                .variables
                .insert(name.clone(), value);
        }
        Ok(())
    }

    /// Gives the parameters that Hiera filled, each with the place of its value.
    fn look_up_parameters(
        &mut self,
        id: ResourceId,
        code: &Code,
    ) -> Flow<Vec<(Str, Option<Location>)>> {
        let mut filled = Vec::new();
        if code.definition.parameters.is_empty() {
            return Ok(filled);
        }
        let class = &code.definition.name;
        let mut key = [class, "::"].concat();
        let prefix = key.len();
        let mut at_hand = self.data_at_hand(class)?;
        for parameter in &code.definition.parameters {
            key.truncate(prefix);
            key.push_str(&parameter.name);
            if at_hand.as_ref().is_some_and(|data| data.lacks(&key))
                || self.resources[id].value(&parameter.name).is_some()
            {
                continue;
            }
            if let Some(found) = self.look_up_keys(&[&key], &Request::default())?
                && (!found.value.is_undef() || parameter.default.is_none())
            {
                self.resources[id].set_own(&parameter.name, found.value)?;
                filled.push((parameter.name.clone(), found.location));
            }
            // A lookup may load data, and may run code.
            at_hand = self.data_at_hand(class)?;
        }
        Ok(filled)
    }

    /// `place` is where it stands among the resource's attributes, if that is known.
    fn check_parameter(
        &mut self,
        id: ResourceId,
        parameter: &ast::Parameter,
        place: Option<usize>,
        wanted: Option<&Type>,
    ) -> Flow<()> {
        let resource = &self.resources[id];
        let name = &parameter.name;
        let attribute = match place {
            Some(place) => Some(&resource.parameters[place]),
            None => resource.parameters.get(name),
        };
        let Some(Parameter { value, .. }) = attribute else {
            let mut error = error!("'${name}' needs a value");
            if resource.is_class() {
                let key = names::lowercase(&resource.reference.title);
                error = error.hint(format!("pass it, or set '{key}::{name}' in Hiera"));
            }
            return Err(error.into());
        };
        let fits = |wanted: &Type| {
            accepts_by_name(wanted, value) || self.hiera.may_stand_for(wanted, value)
        };
        let Some(wanted) = wanted.filter(|wanted| !fits(wanted)) else {
            return Ok(());
        };
        // A deferred value is judged by what its function says that it will give.
        let Some(function) = value.as_deferred().map(|(function, _)| Str::from(function)) else {
            return Ok(wanted.check(value, format_args!("${name}"))?);
        };
        match self.result_type(&function)? {
            Some(result) if !wanted.is_assignable(&result) => {
                bail!("${name} must be {wanted}, but {function}() gives {result}")
            }
            _ => Ok(()),
        }
    }

    /// What a deferred call will give, if its function says.
    fn result_type(&mut self, function: &str) -> Flow<Option<Type>> {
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
