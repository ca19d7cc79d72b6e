//! `generate`, which runs a program on the compiling machine.

use std::path::Path;
use std::time::Instant;

use bunraku_base::{Result, bail, error};
use bunraku_compiler::Interruption;
use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::{Builtin, PureCall};
use bunraku_system::Command;
use bunraku_value::Value;

use crate::legacy;

pub const FUNCTIONS: &[Builtin] = &[Builtin {
    name: "generate",
    signatures: &["(String $program, *$arguments)"],
    doc: "Runs a program on the compiling machine, without a shell, and gives all that it \
          prints. Fails if the program does.",
    run: Compiling(|call| {
        let given = **call;
        let interruption = call.compile.interruption();
        let run = || generate(&given, &interruption);
        let start = Instant::now();
        let printed = call.compile.reusing("generate", given.arguments, run);
        call.compile
            .note_program(given.arguments, &printed, start.elapsed());
        Ok(printed?)
    }),
}];

/// As in Puppet, the program runs in its own folder, and both of its streams make the result.
fn generate(call: &PureCall<'_>, interruption: &Interruption) -> Result<Value> {
    let program = call.str(0)?;
    let is_plain = program
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "-/_.+".contains(letter));
    if !program.starts_with('/') || !is_plain || program.contains("..") {
        bail!(
            "generate() needs an absolute path of letters, digits and '-_.+/' without '..', not \
             '{program}'"
        );
    }
    let path = Path::new(program);
    let arguments = Value::from_iter(call.rest(1).iter().map(legacy::argument)).flattened();
    let command = Command::new(path)
        .args(arguments.iter().map(|argument| argument.to_s().to_string()))
        .directory(path.parent().unwrap_or(path));
    let output = interruption
        .execute(command)
        .map_err(|cause| error!("cannot run {program}: {cause}"))?;
    if !output.is_success() {
        bail!(
            "{program} failed ({}): {}",
            output.exit,
            output.text().trim_end()
        );
    }
    Ok(Value::from_bytes(output.stdout))
}
