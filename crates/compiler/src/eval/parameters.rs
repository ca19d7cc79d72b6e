//! Gives parameters their values, and checks them.

use std::fmt::Display;

use bunraku_base::{Result, bail, error};
use bunraku_syntax::ast::{Expr, ExprKind, Parameter};
use bunraku_value::{Hash, Type, TypeKind, Value};

use crate::Compiler;

/// The fewest and the most arguments that these parameters take.
pub(crate) fn arity(parameters: &[Parameter]) -> (usize, usize) {
    let is_required =
        |parameter: &Parameter| parameter.default.is_none() && !parameter.captures_rest;
    let most = if parameters.iter().any(|parameter| parameter.captures_rest) {
        usize::MAX
    } else {
        parameters.len()
    };
    (
        parameters
            .iter()
            .rposition(is_required)
            .map_or(0, |last| last + 1),
        most,
    )
}

pub(crate) fn count_of((fewest, most): (usize, usize), noun: &str) -> String {
    let plural = |count| if count == 1 { "" } else { "s" };
    match most {
        usize::MAX => format!("at least {fewest} {noun}{}", plural(fewest)),
        _ if most == fewest => format!("{most} {noun}{}", plural(most)),
        _ => format!("{fewest} to {most} {noun}s"),
    }
}

pub(crate) fn describe_mismatch(name: &str, wanted: &Type, value: &Value) -> String {
    wanted
        .check(value, format_args!("${name}"))
        .err()
        .map(|error| error.message().to_owned())
        .unwrap_or_default()
}

/// For a parameter that is given by name, Puppet lets a bare `Optional` take any value.
pub(crate) fn accepts_by_name(wanted: &Type, value: &Value) -> bool {
    matches!(wanted.resolved().kind(), TypeKind::Optional(None)) || wanted.is_instance(value)
}

pub(crate) fn check_names(parameters: &[Parameter]) -> Result<()> {
    parameters
        .iter()
        .try_for_each(|parameter| crate::scope::check_not_reserved(&parameter.name))
}

pub(crate) fn check_result(
    subject: impl Display,
    wanted: Option<&Type>,
    value: Value,
) -> Result<Value> {
    wanted.map_or(Ok(()), |wanted| {
        wanted.check(&value, format_args!("the result of {subject}"))
    })?;
    Ok(value)
}

impl Compiler {
    /// Empty if no parameter has a type.
    pub(crate) fn parameter_types(
        &mut self,
        parameters: &[Parameter],
    ) -> Result<Vec<Option<Type>>> {
        if parameters
            .iter()
            .all(|parameter| parameter.data_type.is_none())
        {
            return Ok(Vec::new());
        }
        parameters
            .iter()
            .map(|parameter| {
                parameter
                    .data_type
                    .as_ref()
                    .map(|expr| self.data_type(expr))
                    .transpose()
            })
            .collect()
    }

    /// Evaluates a default. It must not read the parameters that are `unset` yet.
    pub(crate) fn default_value<'p>(
        &mut self,
        default: &Expr,
        unset: impl Iterator<Item = &'p Parameter>,
    ) -> Result<Value> {
        let reads_variables = !matches!(
            default.kind,
            ExprKind::Undef | ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Str(_)
        );
        if !reads_variables {
            return self.evaluate(default);
        }
        let outer = std::mem::replace(
            &mut self.passing().unset,
            unset.map(|parameter| parameter.name.clone()).collect(),
        );
        let value = self.with_own_matches(|this| this.evaluate(default));
        self.passing().unset = outer;
        value
    }

    /// Makes the arguments of a function or lambda local variables.
    pub(crate) fn bind_by_position(
        &mut self,
        subject: impl Display,
        parameters: &[Parameter],
        types: &[Option<Type>],
        arguments: &[Value],
    ) -> Result<()> {
        let (fewest, most) = arity(parameters);
        if !(fewest..=most).contains(&arguments.len()) {
            bail!(
                "{subject} takes {}, but got {}",
                count_of((fewest, most), "argument"),
                arguments.len()
            );
        }
        check_names(parameters)?;
        if let Some(rest) = parameters
            .iter()
            .rev()
            .skip(1)
            .find(|parameter| parameter.captures_rest)
        {
            bail!("'*${}' must be the last parameter of {subject}", rest.name);
        }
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
            if let Some(Some(wanted)) = types.get(index) {
                let is_of_whole =
                    !parameter.captures_rest || matches!(wanted.kind(), TypeKind::Array { .. });
                for part in if is_of_whole {
                    std::slice::from_ref(&value)
                } else {
                    value.as_slice()
                } {
                    wanted
                        .check(part, format_args!("${}", parameter.name))
                        .map_err(|error| error.context(&subject))?;
                }
            }
            self.passing().locals.push((parameter.name.clone(), value));
        }
        Ok(())
    }

    /// Makes the arguments of a template local variables. `undef` asks for the default.
    pub(crate) fn bind_by_name(
        &mut self,
        subject: impl Display,
        parameters: &[Parameter],
        arguments: &Hash,
    ) -> Result<()> {
        let names = || parameters.iter().map(|parameter| &parameter.name);
        if let Some(extra) = arguments
            .keys()
            .find(|key| !names().any(|name| key.as_str() == Some(name)))
        {
            return Err(
                error!("{subject} has no parameter '{extra}'").suggest(&extra.to_string(), names())
            );
        }
        let given = |parameter: &Parameter| {
            arguments
                .get_str(&parameter.name)
                .filter(|value| !value.is_undef() || parameter.default.is_none())
        };
        let bound = parameters
            .iter()
            .filter_map(|parameter| Some((parameter.name.clone(), given(parameter)?.clone())));
        self.passing().locals.extend(bound);
        for (index, parameter) in parameters.iter().enumerate() {
            let value = match (given(parameter), &parameter.default) {
                (Some(value), _) => value.clone(),
                (None, Some(default)) => {
                    let value = self.default_value(
                        default,
                        parameters[index..]
                            .iter()
                            .filter(|later| given(later).is_none()),
                    )?;
                    self.passing()
                        .locals
                        .push((parameter.name.clone(), value.clone()));
                    value
                }
                (None, None) => bail!("{subject} needs a value for '${}'", parameter.name),
            };
            let wanted = parameter
                .data_type
                .as_ref()
                .map(|wanted| self.data_type(wanted))
                .transpose()?;
            if let Some(wanted) = wanted.filter(|wanted| !accepts_by_name(wanted, &value)) {
                wanted
                    .check(&value, format_args!("${}", parameter.name))
                    .map_err(|error| error.context(&subject))?;
            }
        }
        Ok(())
    }
}
