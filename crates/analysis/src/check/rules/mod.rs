//! The rules of `check`, with a file for each. A rule's `explanation` is its manual.

mod ambiguous_yaml;
mod documented_parameter_missing;
mod hidden_metaparameter;
mod invalid_value;
mod legacy_fact;
mod missing_file;
mod missing_parameter;
mod sensitive_interpolation;
pub(super) mod syntax_error;
mod trusted_in_facts;
mod type_mismatch;
mod unknown_attribute;
mod unknown_class;
mod unknown_function;
mod unknown_hiera_key;
mod unknown_type;
mod unknown_variable;
mod wrong_arguments;

use bunraku_base::{Result, error};
use bunraku_syntax::ast::{Definition, Expr, Parameter};
use bunraku_value::{Document, Value};

use super::Severity;
use super::context::Context;
use super::declarations::Declaration;

pub const RULES: &[&Rule] = &[
    &syntax_error::RULE,
    &unknown_type::RULE,
    &unknown_class::RULE,
    &unknown_function::RULE,
    &unknown_variable::RULE,
    &unknown_attribute::RULE,
    &missing_parameter::RULE,
    &type_mismatch::RULE,
    &invalid_value::RULE,
    &wrong_arguments::RULE,
    &missing_file::RULE,
    &legacy_fact::RULE,
    &trusted_in_facts::RULE,
    &hidden_metaparameter::RULE,
    &sensitive_interpolation::RULE,
    &ambiguous_yaml::RULE,
    &unknown_hiera_key::RULE,
    &documented_parameter_missing::RULE,
];

/// One kind of mistake. The rule's functions are each called for one kind of part of the code.
pub struct Rule {
    pub code: &'static str,
    pub severity: Severity,
    /// Markdown. Its first line is its summary.
    pub explanation: &'static str,
    pub(super) file: fn(&mut Context<'_>),
    pub(super) definition: for<'a> fn(&mut Context<'a>, &'a Definition),
    pub(super) parameter: for<'a> fn(&mut Context<'a>, &'a Parameter),
    pub(super) expression: for<'a> fn(&mut Context<'a>, &'a Expr),
    pub(super) declaration: for<'a> fn(&mut Context<'a>, &Declaration<'a>),
    pub(super) data: fn(&mut Context<'_>, &Entry<'_>),
}

/// A key at the top of a data file.
#[derive(Clone, Copy)]
pub(super) struct Entry<'d> {
    pub key: &'d str,
    pub value: &'d Value,
    pub line: u32,
    pub document: &'d Document,
}

/// A rule that looks at nothing, for the others to fill in.
const ERROR: Rule = Rule {
    code: "",
    severity: Severity::Error,
    explanation: "",
    file: |_| {},
    definition: |_, _| {},
    parameter: |_, _| {},
    expression: |_, _| {},
    declaration: |_, _| {},
    data: |_, _| {},
};
const WARNING: Rule = Rule {
    severity: Severity::Warning,
    ..ERROR
};

impl Rule {
    pub fn named(code: &str) -> Result<&'static Self> {
        let spelt = code.trim().to_lowercase().replace('_', "-");
        if let Some(rule) = RULES.iter().find(|rule| rule.code == spelt) {
            return Ok(rule);
        }
        Err(error!("there is no rule '{code}'")
            .suggest(&spelt, RULES.iter().map(|rule| rule.code))
            .hint("'check --list' shows the rules"))
    }

    pub fn summary(&self) -> &'static str {
        self.explanation.lines().next().unwrap_or_default()
    }
}
