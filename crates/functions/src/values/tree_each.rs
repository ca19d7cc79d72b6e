//! `tree_each`.

use std::collections::VecDeque;

use bunraku_base::{Result, bail};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::Evaluating;
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Sequence, Value};

pub const FUNCTIONS: &[Builtin] = &[Builtin {
    name: "tree_each",
    signatures: &["(Variant[Iterator, Array, Hash, Object] $tree, \
         Struct[{ container_type => Optional[Type], include_root => Optional[Boolean], \
         include_containers => Optional[Boolean], include_values => Optional[Boolean], \
         order => Optional[Enum[depth_first, breadth_first]], \
         include_refs => Optional[Boolean] }] $options = {}, Optional[Callable[1, 2]] $block)"],
    doc: "Visits everything in nested arrays, hashes and objects. The lambda gets the value, or \
          the path and the value. Without one, gives an iterator over `[path, value]`.",
    run: Evaluating(tree_each),
}];

/// Each part with its key or index. Nothing for a value that is no container.
fn children(value: &Value) -> Result<Option<Vec<(Value, Value)>>> {
    let indexed = |all: &[Value]| {
        all.iter()
            .enumerate()
            .map(|(index, one)| (index.into(), one.clone()))
            .collect()
    };
    Ok(Some(match value {
        Value::Array(array) => indexed(array),
        Value::Iterator(sequence) => indexed(&sequence.to_array()?),
        Value::Hash(hash) => hash.clone().into_map().into_iter().collect(),
        Value::Object(object) => {
            let names = object
                .definition()
                .attributes()
                .iter()
                .map(|attribute| Value::from(&attribute.name));
            names.zip(object.values().iter().cloned()).collect()
        }
        _ => return Ok(None),
    }))
}

fn tree_each(call: &mut Call<'_>) -> Flow<Value> {
    let options = call.argument(1);
    let is_on = |name: &str| options.get(name) != Some(&false.into());
    let containers = is_on("include_containers");
    let values = is_on("include_values");
    if !containers && !values {
        bail!(
            "tree_each() would visit nothing: 'include_containers' and 'include_values' are both \
             false"
        );
    }
    let container_type = options.get("container_type").and_then(Value::as_type);
    let breadth_first = options.get("order").and_then(Value::as_str) == Some("breadth_first");
    // The whole walk comes before the first call of the lambda.
    let mut visited = Vec::new();
    let mut pending = VecDeque::from([(Vec::new(), call.argument(0).clone())]);
    while let Some((path, value)) = pending.pop_front() {
        let opens =
            path.is_empty() || container_type.is_none_or(|wanted| wanted.is_instance(&value));
        let inside = children(&value)?;
        let inside = if opens { inside } else { None };
        let is_shown = if inside.is_some() {
            containers && (is_on("include_root") || !path.is_empty())
        } else {
            values
        };
        let inside = inside
            .into_iter()
            .flatten()
            .map(|(key, child)| ([&path[..], &[key]].concat(), child));
        if breadth_first {
            pending.extend(inside);
        } else {
            for child in inside.rev() {
                pending.push_front(child);
            }
        }
        if is_shown {
            visited.push([path.into(), value]);
        }
    }
    if call.block.is_none() {
        return Ok(Sequence::of(&visited.into_iter().map(Vec::from).collect()).into());
    }
    for entry in &visited {
        let arguments = if call.block_parameters() == 1 {
            &entry[1..]
        } else {
            entry
        };
        if call.step(arguments)?.is_none() {
            break;
        }
    }
    Ok(call.argument(0).clone())
}
