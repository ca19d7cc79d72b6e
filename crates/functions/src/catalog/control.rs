//! Functions that steer evaluation, or reach a function or variable by its name.

use bunraku_base::{Result, bail, with_stack};
use bunraku_compiler::function::Body::{Compiling, Evaluating, Pure};
use bunraku_compiler::function::{Builtin, Compile, CompileCall};
use bunraku_compiler::{Compiler, Flow, Jump, Unwind};
use bunraku_value::{Hash, Value};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "return",
        signatures: &["($value = undef)"],
        doc: "Leaves the function, class or defined type, with a value.",
        run: Evaluating(|call| Err(Jump::Return(call.argument(0).clone()).into())),
    },
    Builtin {
        name: "next",
        signatures: &["($value = undef)"],
        doc: "Leaves the lambda, with a value. A loop goes on with its next element.",
        run: Evaluating(|call| Err(Jump::Next(call.argument(0).clone()).into())),
    },
    Builtin {
        name: "break",
        signatures: &["()"],
        doc: "Ends the innermost loop, as if it had no more elements.",
        run: Evaluating(|_| Err(Jump::Break.into())),
    },
    Builtin {
        name: "call",
        signatures: &[
            "(String $function, *$arguments, Optional[Callable] $block)",
            "(Deferred $deferred)",
        ],
        doc: "Calls the function of this name, or makes a deferred call now.",
        run: Compiling(|call| {
            if call.signature == 1 {
                let deferred = call.argument(0);
                return resolve(&mut call.compile, deferred);
            }
            let name = call.str(0)?.trim_start_matches("::");
            call.compile.call(name, call.rest(1), call.block)
        }),
    },
    Builtin {
        name: "getvar",
        signatures: &[
            "(Pattern[/\\A(?:::)?(?:[a-z]\\w*::)*[a-z_]\\w*(?:.|\\Z)/] $path, $default = undef, \
             Optional[Callable[1, 1]] $block)",
        ],
        doc: "The variable of this name, or the part of it that a dotted path names, as `get` \
              finds it. Gives the default if the variable is not set.",
        run: Compiling(getvar),
    },
    Builtin {
        name: "import",
        signatures: &["(*$files)"],
        doc: "Always fails. It is no longer part of the language.",
        run: Pure(|_| {
            bail!(
                "'import' is no longer part of the language: put the files in the folder of the \
                 main manifest"
            )
        }),
    },
];

/// The value with every `Deferred` in it replaced by the result of its call.
pub fn resolve_deferred(compiler: &mut Compiler, value: &Value) -> Result<Value> {
    resolve(&mut compiler.into(), value).map_err(Unwind::into_diagnostic)
}

fn resolve(compile: &mut Compile<'_>, value: &Value) -> Flow<Value> {
    if let Some((function, arguments)) = value.as_deferred() {
        return with_stack(|| call_deferred(compile, function, arguments));
    }
    with_stack(|| match value {
        _ if !value.any_part(&|part| part.as_deferred().is_some()) => Ok(value.clone()),
        Value::Array(array) => array
            .iter()
            .map(|element| resolve(compile, element))
            .collect(),
        Value::Hash(hash) => {
            let mut resolved = Hash::default();
            for (key, value) in hash.iter() {
                resolved.insert(resolve(compile, key)?, resolve(compile, value)?);
            }
            Ok(resolved.into())
        }
        Value::Sensitive(inner) => Ok(Value::sensitive(resolve(compile, inner)?)),
        _ => Ok(value.clone()),
    })
}

/// A name that starts with `$` is that of a variable, and the arguments dig into it.
fn call_deferred(compile: &mut Compile<'_>, function: &str, arguments: &[Value]) -> Flow<Value> {
    let mut arguments: Vec<_> = arguments
        .iter()
        .map(|argument| resolve(compile, argument))
        .collect::<Flow<_>>()?;
    let Some(name) = function.strip_prefix('$') else {
        return compile.call(function, &arguments, None);
    };
    let variable = compile.read_variable(name)?;
    if arguments.is_empty() {
        return Ok(variable);
    }
    arguments.insert(0, variable);
    compile.call("dig", &arguments, None)
}

fn getvar(call: &mut CompileCall<'_>) -> Flow<Value> {
    let text = call.str(0)?;
    let name_end =
        text.find(|letter: char| !letter.is_ascii_alphanumeric() && !"_:".contains(letter));
    let (name, rest) = text.split_at(name_end.unwrap_or(text.len()));
    let path = match rest.strip_prefix('.') {
        Some(path) => path,
        None if rest.is_empty() => "",
        None => bail!("in '{text}', a '.' must follow the variable's name"),
    };
    match call.compile.variable(name) {
        None => Ok(call.argument(1).clone()),
        Some(value) => call.compile.call(
            "get",
            &[value, path.into(), call.argument(1).clone()],
            call.block,
        ),
    }
}
