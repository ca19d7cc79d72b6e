//! Functions that log or fail.

use bunraku_base::{Diagnostic, Level, Result};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Compiling, Pure};
use bunraku_compiler::function::{Builtin, CompileCall};
use bunraku_value::{Value, size};

/// A function that logs at one level.
macro_rules! logger {
    ($name:literal, $level:ident) => {
        Builtin {
            name: $name,
            signatures: &["(*$values)"],
            doc: concat!(
                "Logs the values, joined by spaces, at the level `",
                $name,
                "`. The compile goes on."
            ),
            run: Compiling(|call| log(call, Level::$level)),
        }
    };
}

pub const FUNCTIONS: &[Builtin] = &[
    logger!("debug", Debug),
    logger!("info", Info),
    logger!("notice", Notice),
    logger!("warning", Warning),
    logger!("err", Error),
    logger!("alert", Alert),
    logger!("emerg", Emergency),
    logger!("crit", Critical),
    Builtin {
        name: "fail",
        signatures: &["(*$values)"],
        doc: "Ends the compile with an error made of the values, joined by spaces.",
        run: Pure(|call| Err(Diagnostic::new(joined(call.arguments)?))),
    },
];

fn joined(values: &[Value]) -> Result<String> {
    size::check_as_text(values, 1)?;
    Ok(values
        .iter()
        .map(Value::to_string)
        .collect::<Vec<_>>()
        .join(" "))
}

fn log(call: &mut CompileCall<'_>, level: Level) -> Flow<Value> {
    call.compile.say(level, joined(call.arguments)?);
    Ok(Value::Undef)
}
