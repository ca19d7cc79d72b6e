//! Functions that declare classes.

use bunraku_base::{Result, Str, bail};
use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::Builtin;
use bunraku_compiler::reference_in;
use bunraku_value::Value;

const NAMES: &[&str] = &["($name, *$more)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "include",
        signatures: NAMES,
        doc: "Declares classes, unless they are declared already, and gives their references. \
              Their parameters come from Hiera and their defaults.",
        run: Compiling(|call| Ok(call.compile.include(&class_names(call.arguments)?)?.into())),
    },
    Builtin {
        name: "contain",
        signatures: NAMES,
        doc: "As `include`, and puts the classes inside the calling one, so that its \
              relationships hold for them too.",
        run: Compiling(|call| Ok(call.compile.contain(&class_names(call.arguments)?)?.into())),
    },
    Builtin {
        name: "require",
        signatures: NAMES,
        doc: "As `include`, and applies the classes before the calling class or defined type.",
        run: Compiling(|call| Ok(call.compile.require(&class_names(call.arguments)?)?.into())),
    },
];

/// From names, references and arrays of both.
pub(super) fn class_names(arguments: &[Value]) -> Result<Vec<Str>> {
    let name = |value: Value| match (reference_in(&value), value) {
        (Some(reference), _) if reference.type_name == "Class" => Ok(reference.title),
        (_, Value::Str(name)) if !name.is_empty() => Ok(name),
        (_, other) => bail!("{} is not the name of a class", other.code()),
    };
    arguments
        .iter()
        .flat_map(Value::flattened)
        .map(name)
        .collect()
}
