//! `dig` and `get`.

use bunraku_base::{Result, bail, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Evaluating, Pure};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Object, Type, Value, hash};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "dig",
        signatures: &["(Optional[Collection] $data, *$keys)"],
        doc: "Follows keys and indexes into nested data. Gives `undef` as soon as one is missing.",
        run: Pure(|call| dig(call.argument(0), call.rest(1)).map_err(failure)),
    },
    Builtin {
        name: "get",
        signatures: &["($data, String $path, $default = undef, Optional[Callable[1, 1]] $block)"],
        doc: "As `dig`, with a dotted path such as `'users.0.\"e.mail\"'`, and a default for \
              what is missing. If the path runs into a value that has no such parts, the lambda \
              gets an `Error` and supplies the result.",
        run: Evaluating(get),
    },
];

/// The error for a fault that no lambda takes.
fn failure(fault: Object) -> bunraku_base::Diagnostic {
    error!("{}", fault.get("msg").unwrap_or(&Value::Undef))
}

/// Fails with an `Error` of the language, which `get` hands to its lambda.
fn dig(data: &Value, keys: &[Value]) -> Result<Value, Object> {
    let mut current = data.clone();
    for (depth, key) in keys.iter().enumerate() {
        let fault = |problem: String, code, detail, culprit: &Value| {
            let walked = Value::from(keys[..depth].to_vec());
            let message = format!(
                "the value at {} is {}, {problem}",
                walked.code(),
                current.described()
            );
            let walked = keys[..depth + usize::from(current.as_array().is_some())].to_vec();
            Object::error(
                &message,
                "SLICE_ERROR",
                hash! { "walked_path" => walked, detail => Type::detailed(culprit) },
                code,
            )
        };
        current = match (&current, key) {
            (Value::Undef, _) | (_, Value::Undef) => return Ok(Value::Undef),
            (Value::Hash(_), _) | (Value::Array(_), Value::Int(_)) => {
                bunraku_value::ops::access(&current, std::slice::from_ref(key)).unwrap_or_default()
            }
            (Value::Array(_), _) => {
                return Err(fault(
                    format!("whose index can't be {}", key.code()),
                    "EXPECTED_INTEGER_INDEX",
                    "index_type",
                    key,
                ));
            }
            _ => {
                return Err(fault(
                    format!("which has no part {}", key.code()),
                    "EXPECTED_COLLECTION",
                    "value_type",
                    &current,
                ));
            }
        };
    }
    Ok(current)
}

/// The steps of a dotted path. Bare digits are an integer, and quotes protect dots.
fn steps(path: &str) -> Option<Vec<Value>> {
    let mut steps = Vec::new();
    let mut rest = path;
    loop {
        let opened = rest.trim_start();
        let after = if let Some(quote) = opened
            .chars()
            .next()
            .filter(|first| matches!(first, '"' | '\''))
        {
            let (step, after) = opened[1..]
                .split_once(quote)
                .filter(|(step, _)| !step.is_empty())?;
            steps.push(step.into());
            after.trim_start()
        } else {
            let (step, after) = rest.split_at(rest.find(['.', '"', '\'']).unwrap_or(rest.len()));
            if step.is_empty() {
                return None;
            }
            let step = step.trim();
            steps.push(step.parse().map_or_else(|_| step.into(), Value::Int));
            after
        };
        if after.is_empty() {
            return Some(steps);
        }
        rest = after.strip_prefix('.')?;
    }
}

fn get(call: &mut Call<'_>) -> Flow<Value> {
    let data = call.argument(0);
    let path = call.str(1)?;
    if data.is_undef() {
        return Ok(call.argument(2).clone());
    }
    if path.is_empty() {
        return Ok(data.clone());
    }
    let steps = steps(path).ok_or_else(|| {
        error!("'{path}' is not a dotted path: a quote is open or a step is empty")
    })?;
    if !matches!(data, Value::Array(_) | Value::Hash(_)) {
        bail!("get() can't follow '{path}' into {}", data.described());
    }
    match dig(data, &steps) {
        Ok(Value::Undef) => Ok(call.argument(2).clone()),
        Ok(found) => Ok(found),
        Err(fault) if call.block.is_some() => call.run_block(&[fault.into()]),
        Err(fault) => Err(failure(fault).into()),
    }
}
