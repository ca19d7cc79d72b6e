//! Puppet's words for the errors that modules' specs match on most, such as a wrong parameter.
//!
//! Each function adds them to an error that has its own message already.

use std::fmt::Display;

use bunraku_base::{Diagnostic, DiagnosticKind};
use bunraku_syntax::ast::{Expr, ExprKind, Parameter};
use bunraku_value::types::Size;
use bunraku_value::types::phrases::{self, BlockForm, CallForm};
use bunraku_value::{Type, TypeKind, Value};

use crate::eval::{Arity, accepts_by_name};
use crate::function::{Block, Signature};
use crate::resources::Resource;

pub(crate) const IN_DECLARATION: &str =
    "Evaluation Error: Error while evaluating a Resource Statement, ";

/// Says what kind of expression has failed, unless an inner one has been named.
#[cold]
pub(crate) fn in_expression(error: Diagnostic, expr: &Expr) -> Diagnostic {
    let words = match &expr.kind {
        _ if error.is_framed() => return error,
        ExprKind::Call(call) if call.has_receiver => {
            "Evaluation Error: Error while evaluating a Method call, "
        }
        ExprKind::Call(_) => "Evaluation Error: Error while evaluating a Function Call, ",
        ExprKind::Resource(_) => IN_DECLARATION,
        _ => "Evaluation Error: ",
    };
    error.framed(words)
}

fn size_of(arity: Arity) -> Size {
    Size {
        min: arity.fewest,
        max: Some(arity.most).filter(|&most| most != usize::MAX),
    }
}

fn form_of(signature: &Signature) -> CallForm {
    let any = || Type::new(TypeKind::Any);
    let mut parameters: Vec<_> = signature
        .parameters
        .iter()
        .map(|(name, wanted)| (name.clone(), wanted.clone().unwrap_or_else(any)))
        .collect();
    // One that is required and repeats stands twice in a signature.
    parameters.dedup();
    CallForm {
        parameters,
        count: size_of(signature.arity),
        block: signature.block.map(|rule| BlockForm {
            is_optional: rule.is_optional,
            count: size_of(rule.arity),
        }),
    }
}

/// For a call that none of the signatures fits. `label` is the function's name in quotes.
pub(crate) fn wrong_call(
    error: Diagnostic,
    label: &str,
    signatures: &[Signature],
    arguments: &[Value],
    block: Option<&Block>,
) -> Diagnostic {
    let forms: Vec<_> = signatures.iter().map(form_of).collect();
    let block = block.map(Block::parameter_count);
    error
        .of_kind(DiagnosticKind::WrongArguments)
        .phrased(phrases::of_call(label, &forms, arguments, block))
}

/// The same for a function or lambda in the language, if the fault is in the arguments.
pub(crate) fn wrong_arguments(
    error: Diagnostic,
    label: &str,
    parameters: &[Parameter],
    types: &[Option<Type>],
    arguments: &[Value],
) -> Diagnostic {
    let signatures = [Signature::of_parameters(parameters, types.to_vec())];
    if Signature::find(&signatures, arguments, None).is_some() {
        return error;
    }
    wrong_call(error, label, &signatures, arguments, None)
}

/// What is wrong with a parameter that is given by name. `value` is `None` if it has none.
pub(crate) fn of_parameter(
    name: &str,
    wanted: Option<&Type>,
    value: Option<&Value>,
) -> Vec<String> {
    match (wanted, value) {
        (_, None) => vec![format!("expects a value for parameter '{name}'")],
        (Some(wanted), Some(value)) if !accepts_by_name(wanted, value) => {
            let subject = format!("parameter '{name}'");
            phrases::of_type(&subject, wanted, &Type::detailed(value))
        }
        _ => Vec::new(),
    }
}

/// Puppet lists all the faults of a class, a defined type or a template at once.
pub(crate) fn wrong_parameters(
    error: Diagnostic,
    subject: impl Display,
    faults: &[String],
) -> Diagnostic {
    match faults {
        [] => error,
        [only] => error.phrased(format_args!("{subject}: {only}")),
        several => error.phrased(format_args!("{subject}:\n  {}", several.join("\n  "))),
    }
}

/// For two resources that answer to the same `key`.
pub(crate) fn of_clash(new: &Resource, earlier: &Resource, key: &[Value]) -> String {
    let own = &new.reference;
    if *own != earlier.reference {
        let parts: Vec<_> = key.iter().map(|part| format!("\"{part}\"")).collect();
        let key = parts.join(", ");
        let type_name = &own.type_name;
        return format!(
            "Cannot alias {own} to [{key}]; resource [\"{type_name}\", {key}] already declared"
        );
    }
    let place = match &earlier.location {
        Some(place) if let Some(file) = place.file() => {
            format!(" at (file: {file}, line: {})", place.line())
        }
        Some(place) => format!(" at (line: {})", place.line()),
        None => String::new(),
    };
    format!("Duplicate declaration: {own} is already declared{place}; cannot redeclare")
}
