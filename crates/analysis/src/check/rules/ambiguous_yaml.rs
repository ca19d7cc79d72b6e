//! Finds values in data that YAML reads as something their author did not mean.

use bunraku_value::yaml::{self, BareScalar};
use bunraku_value::{TypeKind, Value};

use super::{Context, Rule, WARNING};
use crate::project::layout::extension;
use crate::project::{Role, alternatives};

pub(super) const RULE: Rule = Rule {
    code: "ambiguous-yaml",
    explanation: "A value without quotes does not mean what it seems to.

```yaml
mode: 0640     # the Integer 416
version: 1.10  # the Float 1.1
country: no    # false
listen: ::1    # a Ruby symbol
ports: 22:22   # the Integer 80520
```

Put text in quotes, and write `true` or `false` for a Boolean. Dates count too, since Puppet \
refuses them. `yes` and `no`
are let pass for a class's parameter that takes only a Boolean. Messages leave out the value, \
which may be a secret.",
    file,
    ..WARNING
};

fn file(context: &mut Context<'_>) {
    let place = &context.file.place;
    let source = &context.file.source;
    if place.role != Role::Data || extension(&place.path) == "json" {
        return;
    }
    for scalar in yaml::bare_scalars(source.text(), source.name()).unwrap_or_default() {
        let Some((meaning, cure)) = surprise(&scalar) else {
            continue;
        };
        if is_wanted_boolean(context, &scalar) {
            continue;
        }
        let subject = match &scalar.under {
            _ if scalar.is_key => "this key".into(),
            Some(key) => format!("the value of '{key}'"),
            None => "this value".into(),
        };
        context
            .report_in_line(
                scalar.line,
                &scalar.text,
                format!("{subject} is read as {meaning}"),
            )
            .hint(cure);
    }
}

/// What the scalar is read as, and the cure, if that may come as a surprise.
fn surprise(scalar: &BareScalar) -> Option<(&'static str, &'static str)> {
    let text = scalar.text.trim_start_matches(['+', '-']);
    let quote = "put it in quotes";
    Some(match &scalar.value {
        None if text.contains('-') => ("a date, which Puppet refuses", quote),
        None => ("a number that can't be read", quote),
        Some(Value::BigInt(_)) => ("an Integer past 64 bits", quote),
        Some(Value::Int(_) | Value::Float(_)) if text.contains(':') => {
            ("a number in base 60", quote)
        }
        Some(Value::Int(_) | Value::Float(_)) if text.contains(',') => {
            ("one number, without its commas", quote)
        }
        Some(Value::Int(_)) if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) => {
            ("an octal number", quote)
        }
        Some(Value::Float(_))
            if text.ends_with('0') && !text.ends_with(".0") && !text.contains(['e', 'E']) =>
        {
            ("a Float, without its last zero", quote)
        }
        Some(Value::Bool(_)) if !["true", "false"].contains(&text.to_lowercase().as_str()) => (
            "a Boolean",
            "put it in quotes if it is text, or else write true or false",
        ),
        // Hiera turns keys such as `:name` into strings.
        Some(Value::Symbol(_)) if !scalar.is_key || text.starts_with("::") => {
            ("a Ruby symbol", quote)
        }
        _ => return None,
    })
}

/// Whether this is a Boolean for a class's parameter that takes nothing else.
fn is_wanted_boolean(context: &Context<'_>, scalar: &BareScalar) -> bool {
    let wanted = || {
        let parameter = context.project.parameter_of_key(scalar.under.as_ref()?)?;
        context.project.data_type(parameter.data_type.as_ref()?)
    };
    matches!(scalar.value, Some(Value::Bool(_)))
        && wanted().is_some_and(|wanted| {
            alternatives(&wanted)
                .iter()
                .all(|kind| matches!(kind, TypeKind::Boolean(_)))
        })
}
