//! The variables that are set at one point of a walk through the code, in any branch that leads
//! there.

use bunraku_base::Str;
use bunraku_syntax::ast::{Definition, Expr, Parameter};

/// Where a variable gets its value.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Parameter(&'a Parameter),
    /// An assignment. `None` if the expression is not known, as when it sets several variables.
    Value(Option<&'a Expr>),
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub definition: Option<&'a Definition>,
    /// A name is here once for each assignment.
    pub variables: Vec<(&'a Str, Origin<'a>)>,
    /// Any name may be set, as in a template without a parameter tag.
    pub is_open: bool,
}

impl<'a> Scope<'a> {
    pub fn bind(&mut self, parameters: &'a [Parameter]) {
        self.variables.extend(
            parameters
                .iter()
                .map(|parameter| (&parameter.name, Origin::Parameter(parameter))),
        );
    }

    pub fn origins(&self, name: &str) -> impl Iterator<Item = Origin<'a>> {
        self.variables
            .iter()
            .filter(move |(other, _)| *other == name)
            .map(|(_, origin)| *origin)
    }
}
