//! Gives parameters their values, and checks them.

use std::fmt::Display;

use bunraku_base::{Result, bail, error};
use bunraku_syntax::ast::{Expr, ExprKind, Parameter};
use bunraku_value::types::phrases::of_value;
use bunraku_value::{Hash, Type, TypeKind, Value};

use crate::{Compiler, Flow, phrases};

/// How many arguments something takes.
#[derive(Clone, Copy)]
pub struct Arity {
    pub fewest: usize,
    /// `usize::MAX` if there is no limit.
    pub most: usize,
}

impl Arity {
    pub(crate) fn exactly(count: usize) -> Self {
        Self {
            fewest: count,
            most: count,
        }
    }

    pub(crate) fn of(parameters: &[Parameter]) -> Self {
        let is_required =
            |parameter: &Parameter| parameter.default.is_none() && !parameter.captures_rest;
        let has_rest = parameters.iter().any(|parameter| parameter.captures_rest);
        Self {
            fewest: parameters
                .iter()
                .rposition(is_required)
                .map_or(0, |last| last + 1),
            most: if has_rest {
                usize::MAX
            } else {
                parameters.len()
            },
        }
    }

    pub(crate) fn allows(self, count: usize) -> bool {
        (self.fewest..=self.most).contains(&count)
    }

    /// Such as "1 to 3 arguments".
    pub(crate) fn in_words(self, noun: &str) -> String {
        let Self { fewest, most } = self;
        let plural = |count| if count == 1 { "" } else { "s" };
        match most {
            usize::MAX => format!("at least {fewest} {noun}{}", plural(fewest)),
            _ if most == fewest => format!("{most} {noun}{}", plural(most)),
            _ => format!("{fewest} to {most} {noun}s"),
        }
    }
}

/// For a parameter that is given by name, Puppet lets a bare `Optional` take any value.
pub(crate) fn accepts_by_name(wanted: &Type, value: &Value) -> bool {
    matches!(wanted.resolved().kind(), TypeKind::Optional(None)) || wanted.is_instance(value)
}

pub(crate) fn check_names(parameters: &[Parameter]) -> Result<()> {
    for parameter in parameters {
        crate::scope::check_not_reserved(&parameter.name)?;
    }
    Ok(())
}

pub(crate) fn check_result(
    subject: impl Display,
    wanted: Option<&Type>,
    value: Value,
) -> Result<Value> {
    if let Some(wanted) = wanted {
        wanted
            .check(&value, format_args!("the result of {subject}"))
            .map_err(|error| {
                let name = subject.to_string().replace("()", "");
                let subject = format!("value returned from {name} has wrong type,");
                error.phrased(of_value(&subject, wanted, &value))
            })?;
    }
    Ok(value)
}

/// What is wrong with a call whatever the values of its arguments.
fn check_shape(subject: &impl Display, parameters: &[Parameter], count: usize) -> Result<()> {
    let arity = Arity::of(parameters);
    if !arity.allows(count) {
        bail!(
            "{subject} takes {}, but got {count}",
            arity.in_words("argument")
        );
    }
    check_names(parameters)?;
    let mut all_but_last = parameters.iter().rev().skip(1);
    if let Some(rest) = all_but_last.find(|parameter| parameter.captures_rest) {
        bail!("'*${}' must be the last parameter of {subject}", rest.name);
    }
    Ok(())
}

/// The type of `*$rest` is that of each element, unless it is an array type.
fn check_argument(parameter: &Parameter, wanted: &Type, value: &Value) -> Result<()> {
    let name = &parameter.name;
    if !parameter.captures_rest || matches!(wanted.kind(), TypeKind::Array { .. }) {
        return wanted.check(value, format_args!("${name}"));
    }
    for element in value.as_slice() {
        wanted.check(element, format_args!("${name}"))?;
    }
    Ok(())
}

impl Compiler {
    /// Empty if no parameter has a type.
    pub(crate) fn parameter_types(&mut self, parameters: &[Parameter]) -> Flow<Vec<Option<Type>>> {
        if parameters
            .iter()
            .all(|parameter| parameter.data_type.is_none())
        {
            return Ok(Vec::new());
        }
        parameters
            .iter()
            .map(|parameter| self.optional_type(parameter.data_type.as_ref()))
            .collect()
    }

    /// Evaluates a default. It must not read the parameters that are `unset` yet.
    pub(crate) fn default_value<'p>(
        &mut self,
        default: &Expr,
        unset: impl Iterator<Item = &'p Parameter>,
    ) -> Flow<Value> {
        let reads_variables = !matches!(
            default.kind,
            ExprKind::Undef | ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Str(_)
        );
        if !reads_variables {
            return self.evaluate(default);
        }
        let unset = unset.map(|parameter| parameter.name.clone()).collect();
        let outer = std::mem::replace(&mut self.scopes.ephemeral().unset, unset);
        let value = self.with_own_matches(|this| this.evaluate(default));
        self.scopes.ephemeral().unset = outer;
        value
    }

    /// Makes the arguments of a function or lambda local variables.
    pub(crate) fn bind_by_position(
        &mut self,
        subject: impl Display,
        parameters: &[Parameter],
        types: &[Option<Type>],
        arguments: &[Value],
    ) -> Flow<()> {
        check_shape(&subject, parameters, arguments.len())?;
        for (index, parameter) in parameters.iter().enumerate() {
            let value = match (arguments.get(index), &parameter.default) {
                (None, Some(default)) => {
                    match self.default_value(default, parameters[index..].iter())? {
                        value if parameter.captures_rest => value.as_slice().to_vec().into(),
                        value => value,
                    }
                }
                _ if parameter.captures_rest => {
                    arguments.get(index..).unwrap_or_default().to_vec().into()
                }
                (given, _) => given.cloned().unwrap_or_default(),
            };
            if let Some(Some(wanted)) = types.get(index)
                && !self.hiera.may_stand_for(wanted, &value)
            {
                check_argument(parameter, wanted, &value)
                    .map_err(|error| error.context(&subject))?;
            }
            self.scopes
                .ephemeral()
                .locals
                .push((parameter.name.clone(), value));
        }
        Ok(())
    }

    /// Makes the arguments of a template local variables. `undef` asks for the default.
    pub(crate) fn bind_by_name(
        &mut self,
        subject: impl Display,
        parameters: &[Parameter],
        arguments: &Hash,
    ) -> Flow<()> {
        let names = || parameters.iter().map(|parameter| &parameter.name);
        let is_known = |key: &Value| names().any(|name| key.as_str() == Some(name));
        if let Some(extra) = arguments.keys().find(|key| !is_known(key)) {
            let error = error!("{subject} has no parameter '{extra}'")
                .phrased(format_args!("lambda: has no parameter named '{extra}'"));
            return Err(error.suggest(&extra.to_string(), names()).into());
        }
        let given = |parameter: &Parameter| {
            arguments
                .get_str(&parameter.name)
                .filter(|value| !value.is_undef() || parameter.default.is_none())
        };
        // All that are given come first, since a default may read a later one of them.
        let bound = parameters
            .iter()
            .filter_map(|parameter| Some((parameter.name.clone(), given(parameter)?.clone())));
        self.scopes.ephemeral().locals.extend(bound);
        for (index, parameter) in parameters.iter().enumerate() {
            let value = match (given(parameter), &parameter.default) {
                (Some(value), _) => value.clone(),
                (None, Some(default)) => {
                    let unset = parameters[index..]
                        .iter()
                        .filter(|later| given(later).is_none());
                    let value = self.default_value(default, unset)?;
                    self.scopes
                        .ephemeral()
                        .locals
                        .push((parameter.name.clone(), value.clone()));
                    value
                }
                (None, None) => {
                    let error = error!("{subject} needs a value for '${}'", parameter.name);
                    let faults = phrases::of_parameter(&parameter.name, None, None);
                    return Err(phrases::wrong_parameters(error, "lambda", &faults).into());
                }
            };
            if let Some(wanted) = self.optional_type(parameter.data_type.as_ref())?
                && !accepts_by_name(&wanted, &value)
                && !self.hiera.may_stand_for(&wanted, &value)
            {
                wanted
                    .check(&value, format_args!("${}", parameter.name))
                    .map_err(|error| {
                        let faults =
                            phrases::of_parameter(&parameter.name, Some(&wanted), Some(&value));
                        phrases::wrong_parameters(error.context(&subject), "lambda", &faults)
                    })?;
            }
        }
        Ok(())
    }
}
