//! `generate`.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use bunraku_base::{Diagnostic, Result, bail};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::Value;

use crate::legacy;

pub const FUNCTIONS: &[Builtin] = &[Builtin {
    name: "generate",
    signatures: &["(String $program, *$arguments)"],
    doc: "Runs a program on the compiling machine, without a shell, and gives all that it prints. Fails if the \
          program does.",
    run: |call| {
        call.compiler
            .reusing("generate", call.arguments, || generate(call))
    },
}];

fn generate(call: &Call<'_>) -> Result<Value> {
    let program = call.str(0)?;
    let is_plain = program
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "-/_.+".contains(letter));
    if !program.starts_with('/') || !is_plain || program.contains("..") {
        bail!(
            "generate() needs an absolute path of letters, digits and '-_.+/' without '..', not '{program}'"
        );
    }
    let path = Path::new(program);
    let arguments = Value::from_iter(call.rest(1).iter().map(legacy::argument)).flattened();
    let run = || {
        let (mut reader, writer) = std::io::pipe()?;
        let mut child = Command::new(path)
            .args(arguments.iter().map(|argument| argument.to_s().to_string()))
            .current_dir(path.parent().unwrap_or(path))
            .envs([("LANG", "C"), ("LC_ALL", "C")])
            .env_remove("HOME")
            .env_remove("USER")
            .env_remove("LOGNAME")
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let mut output = Vec::new();
        reader.read_to_end(&mut output)?;
        Ok((child.wait()?, Value::from_bytes(output)))
    };
    let (status, output) = run().map_err(|cause| Diagnostic::io("run", path, &cause))?;
    if !status.success() {
        bail!(
            "{program} failed ({status}): {}",
            output.to_string().trim_end()
        );
    }
    Ok(output)
}
