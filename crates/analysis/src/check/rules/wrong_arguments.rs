//! Finds calls that no signature of a built-in function fits.

use bunraku_compiler::function::{self, Signature};
use bunraku_syntax::ast::{Call, Expr, ExprKind};
use bunraku_value::{Type, TypeKind, Value};

use super::unknown_function::may_be_member;
use super::{Context, ERROR, Rule};
use crate::check::declarations::includes_classes;
use crate::check::shape::Shape;
use crate::expressions::{constant, flattened, has_splat};
use crate::project::{Space, alternatives};

pub(super) const RULE: Rule = Rule {
    code: "wrong-arguments",
    explanation: "A built-in function is given arguments or a lambda that it does not take.

```puppet
$parts = split('a,b')
$ports.each |$a, $b, $c| { }
```

The number of arguments and the lambda are always checked, and the types of arguments as far as \
they are literals.
Of a string, array or hash with variables in it, only that it is one is known. A call with `*` is \
let pass.",
    expression,
    ..ERROR
};

/// What is known of an argument.
enum Argument {
    Literal(Value),
    Shape(Shape),
    Unknown,
}

impl function::Argument for Argument {
    fn fits(&self, wanted: &Type) -> bool {
        let is_no_data = |kind: &&TypeKind| matches!(kind, TypeKind::Regexp(_) | TypeKind::Type(_));
        match self {
            Self::Literal(value) => value.fits(wanted),
            Self::Shape(shape) => {
                shape.may_fit(wanted) && !alternatives(wanted).iter().all(is_no_data)
            }
            Self::Unknown => true,
        }
    }

    fn mismatch(&self, name: &str, wanted: &Type) -> String {
        match self {
            Self::Literal(value) => function::Argument::mismatch(value, name, wanted),
            Self::Shape(shape) => format!("${name} must be {wanted}, not {}", shape.described()),
            Self::Unknown => String::new(),
        }
    }
}

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    let ExprKind::Call(call) = &expr.kind else {
        return;
    };
    let project = context.project;
    let name = call.name.as_str();
    let Some(signatures) = project.builtin_signatures(name, context.file.is_plan()) else {
        return;
    };
    let may_be_another = project.definition(Space::Function, name).is_some()
        // PuppetDB's package brings this one, so a site may have its own.
        || name == "puppetdb_query";
    if may_be_another || has_splat(call) {
        return;
    }
    if includes_classes(call) {
        class_names(context, call);
    }
    let known = |argument: &Expr| {
        let literal = constant(argument, &mut |part| {
            project.data_type(part).map(Value::Type)
        });
        match (literal, Shape::of(argument)) {
            (Some(value), _) => Argument::Literal(value),
            (None, Some(shape)) => Argument::Shape(shape),
            (None, None) => Argument::Unknown,
        }
    };
    let arguments: Vec<_> = call.arguments.iter().map(known).collect();
    let lambda = call.lambda.as_ref().map(|lambda| &lambda.parameters[..]);
    let Err(error) = Signature::check(name, &signatures, &arguments, lambda) else {
        return;
    };
    if !matches!(arguments.first(), Some(Argument::Unknown)) || !may_be_member(context, call) {
        context
            .report(call.focus, error.message().to_owned())
            .hints_of(&error);
    }
}

/// The signature of `include` and its like takes any value, and only a name will do.
fn class_names(context: &mut Context<'_>, call: &Call) {
    for argument in call.arguments.iter().flat_map(flattened) {
        if let Some(value) = constant(argument, &mut |_| None)
            .filter(|value| !value.is_string() && value.as_array().is_none())
        {
            let message = format!(
                "{}() takes names of classes, not {}",
                call.name,
                value.described()
            );
            context.report(argument.span, message);
        }
    }
}
