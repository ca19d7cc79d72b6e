//! Functions that steer evaluation, or reach a function or variable by its name.

use bunraku_base::{Result, bail, with_stack};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_compiler::{Compiler, Jump};
use bunraku_value::{Hash, Value};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "return",
        signatures: &["($value = undef)"],
        doc: "Leaves the function, class or defined type, with a value.",
        run: |call| Err(call.compiler.jump(Jump::Return(call.argument(0).clone()))),
    },
    Builtin {
        name: "next",
        signatures: &["($value = undef)"],
        doc: "Leaves the lambda, with a value. A loop goes on with its next element.",
        run: |call| Err(call.compiler.jump(Jump::Next(call.argument(0).clone()))),
    },
    Builtin {
        name: "break",
        signatures: &["()"],
        doc: "Ends the innermost loop, as if it had no more elements.",
        run: |call| Err(call.compiler.jump(Jump::Break)),
    },
    Builtin {
        name: "call",
        signatures: &[
            "(String $function, *$arguments, Optional[Callable] $block)",
            "(Deferred $deferred)",
        ],
        doc: "Calls the function of this name, or makes a deferred call now.",
        run: |call| match call.signature {
            0 => call.compiler.call(
                call.str(0)?.trim_start_matches("::"),
                call.rest(1),
                call.block,
            ),
            _ => resolve_deferred(call.compiler, call.argument(0)),
        },
    },
    Builtin {
        name: "getvar",
        signatures: &[
            "(Pattern[/\\A(?:::)?(?:[a-z]\\w*::)*[a-z_]\\w*(?:.|\\Z)/] $path, $default = undef, Optional[Callable[1, 1]] $block)",
        ],
        doc: "The variable of this name, or the part of it that a dotted path names, as `get` finds it. Gives the \
              default if the variable is not set.",
        run: getvar,
    },
    Builtin {
        name: "import",
        signatures: &["(*$files)"],
        doc: "Always fails. It is no longer part of the language.",
        run: |_| {
            bail!(
                "'import' is no longer part of the language: put the files in the folder of the main manifest"
            )
        },
    },
];

/// The value with every `Deferred` in it replaced by the result of its call.
pub fn resolve_deferred(compiler: &mut Compiler, value: &Value) -> Result<Value> {
    with_stack(|| match (value, value.as_deferred()) {
        (_, Some((function, arguments))) => {
            let arguments = arguments
                .iter()
                .map(|argument| resolve_deferred(compiler, argument));
            let arguments = arguments.collect::<Result<Vec<_>>>()?;
            let Some(name) = function.strip_prefix('$') else {
                return compiler.call(function, &arguments, None);
            };
            let variable = compiler
                .variable(name)
                .map_or_else(|| compiler.unset_variable(name, None), Ok)?;
            if arguments.is_empty() {
                Ok(variable)
            } else {
                compiler.call("dig", &[vec![variable], arguments].concat(), None)
            }
        }
        _ if !value.any_part(&|part| part.as_deferred().is_some()) => Ok(value.clone()),
        (Value::Array(array), _) => array
            .iter()
            .map(|element| resolve_deferred(compiler, element))
            .collect(),
        (Value::Hash(hash), _) => {
            let entries = hash.iter().map(|(key, value)| {
                Ok((
                    resolve_deferred(compiler, key)?,
                    resolve_deferred(compiler, value)?,
                ))
            });
            Ok(entries.collect::<Result<Hash>>()?.into())
        }
        (Value::Sensitive(inner), _) => Ok(Value::sensitive(
            resolve_deferred(compiler, inner)?.unwrapped().clone(),
        )),
        _ => Ok(value.clone()),
    })
}

fn getvar(call: &mut Call<'_>) -> Result<Value> {
    let text = call.str(0)?;
    let name_end =
        text.find(|letter: char| !letter.is_ascii_alphanumeric() && !"_:".contains(letter));
    let (name, rest) = text.split_at(name_end.unwrap_or(text.len()));
    let Some(path) = rest.strip_prefix('.').or(rest.is_empty().then_some("")) else {
        bail!("in '{text}', a '.' must follow the variable's name");
    };
    match call.compiler.variable(name) {
        None => Ok(call.argument(1).clone()),
        Some(value) => call.compiler.call(
            "get",
            &[value, path.into(), call.argument(1).clone()],
            call.block,
        ),
    }
}
