//! Why no signature of a function fits a call.

use bunraku_base::Str;

use super::findings::{Fault, Finding, Step, below, find, summary};
use crate::Value;
use crate::types::{Size, Type, TypeKind as Kind};

/// One signature.
pub struct CallForm {
    /// The last stands for all further arguments.
    pub parameters: Vec<(Str, Type)>,
    pub count: Size,
    pub block: Option<BlockForm>,
}

/// What a signature asks of the lambda.
pub struct BlockForm {
    pub is_optional: bool,
    /// Of its parameters.
    pub count: Size,
}

fn wrong_count(path: &[Step], wanted: Size, actual: usize) -> Vec<Finding> {
    let fault = Fault::Size {
        wanted,
        actual,
        of_arguments: true,
    };
    Finding::only(path, fault)
}

impl CallForm {
    /// Only the first argument that is wrong counts.
    fn against_arguments(&self, arguments: &[Value], path: &[Step]) -> Vec<Finding> {
        if !self.count.includes(arguments.len()) {
            return wrong_count(path, self.count, arguments.len());
        }
        for (index, argument) in arguments.iter().enumerate() {
            if let Some((name, wanted)) = self.parameters.get(index).or(self.parameters.last())
                && !wanted.is_instance(argument)
            {
                let path = below(path, Step::Part(format!("parameter '{name}'")));
                return find(wanted, &Type::detailed(argument), &path);
            }
        }
        Vec::new()
    }

    fn against_block(&self, given: Option<usize>, path: &[Step]) -> Vec<Finding> {
        match (&self.block, given) {
            (None, Some(_)) => Finding::only(path, Fault::UnwantedBlock),
            (Some(block), None) if !block.is_optional => Finding::only(path, Fault::MissingBlock),
            (Some(block), Some(count)) if !block.count.includes(count) => {
                wrong_count(&below(path, Step::Part("block".into())), block.count, count)
            }
            _ => Vec::new(),
        }
    }

    /// Such as `(String name, Integer size?)`.
    fn spelt(&self) -> String {
        let mut parts = Vec::new();
        for (index, (name, wanted)) in self.parameters.iter().enumerate() {
            let is_required = index < self.count.min;
            let repeats = self.count.max.is_none() && index + 1 == self.parameters.len();
            parts.push(match wanted.kind() {
                _ if repeats && is_required => format!("{} {name}+", wanted.brief()),
                _ if repeats => format!("{} {name}*", wanted.brief()),
                _ if is_required => format!("{} {name}", wanted.brief()),
                Kind::Optional(Some(inner)) => format!("{} {name}?", inner.brief()),
                _ => format!("{} {name}?", wanted.brief()),
            });
        }
        if let Some(block) = &self.block {
            let mark = if block.is_optional { "?" } else { "" };
            parts.push(match block.count.max {
                Some(max) => format!("Callable[{}, {max}] block{mark}", block.count.min),
                None => format!("Callable block{mark}"),
            });
        }
        format!("({})", parts.join(", "))
    }
}

/// `label` is the function's name in quotes, and `block` the count of the lambda's parameters.
pub fn of_call(
    label: &str,
    forms: &[CallForm],
    arguments: &[Value],
    block: Option<usize>,
) -> String {
    let mut of_each = Vec::new();
    let mut of_blocks = Vec::new();
    for (index, form) in forms.iter().enumerate() {
        let path = [Step::Alternative(index)];
        of_each.push(form.against_arguments(arguments, &path));
        of_blocks.push(form.against_block(block, &path));
    }
    if of_each.iter().any(Vec::is_empty) {
        let none_takes_block = !of_blocks.iter().any(Vec::is_empty);
        for (findings, of_block) in of_each.iter_mut().zip(of_blocks) {
            if none_takes_block || findings.is_empty() {
                *findings = of_block;
            }
        }
    }
    if let [only] = &summary(&of_each, 0)[..] {
        return format!("{label}{only}");
    }
    let (mut text, before_form, indent) = match forms {
        [_] => (format!("{label} expects"), " ", "  "),
        _ => (
            format!(
                "The function {label} was called with arguments it does not accept. It expects \
                 one of:"
            ),
            "\n  ",
            "    ",
        ),
    };
    for (form, findings) in forms.iter().zip(of_each) {
        text += &format!("{before_form}{}", form.spelt());
        for mut finding in findings {
            finding.path.remove(0);
            text += &format!("\n{indent}rejected:{finding}");
        }
    }
    text
}
