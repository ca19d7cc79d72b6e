//! Reads or changes a resource of a built-in type for a Ruby plugin, which may be a fact or a
//! function and so have no run to ask. Its host starts this program, and the two exchange JSON.

use bunraku_apply::Declaration;
use bunraku_base::{Result, error};
use bunraku_value::{Hash, Value, hash, json};

use crate::Context;
use crate::resource::Machine;

/// `request` has a `type`, and may have a `title`, `parameters` and the names of the `sensitive`
/// ones. With `apply` the answer is a report, and without it the resources as they are.
pub fn answer(request: &str, cx: &Context) -> Result<String> {
    let request = json::parse(request, "the plugin's request")?;
    let text = |key| request.get(key).and_then(Value::as_str);
    let type_name = text("type").ok_or_else(|| error!("the plugin's request has no type"))?;
    let one = text("title").map(|title| declaration(type_name, title, &request));
    let machine = Machine::bare(cx)?;
    let answer = match one {
        Some(one) if request.get("apply").is_some() => machine.change(&one)?.to_value(),
        one => machine.inspect(type_name, one)?.iter().map(state).collect(),
    };
    json::to_string(&answer)
}

fn declaration(type_name: &str, title: &str, request: &Value) -> Declaration {
    let mut declared = Declaration::new(type_name, title);
    let parameters = request.get("parameters").and_then(Value::as_hash);
    for (name, value) in parameters.iter().flat_map(|all| all.iter()) {
        declared.set(&name.to_string(), value.clone());
    }
    let secrets = request
        .get("sensitive")
        .map(Value::as_slice)
        .unwrap_or_default();
    declared
        .sensitive
        .extend(secrets.iter().filter_map(Value::as_str).map(Into::into));
    declared
}

fn state(found: &Declaration) -> Value {
    let parameters: Hash = found
        .parameters
        .iter()
        .map(|(name, value)| (name, value.clone()))
        .collect();
    hash! { "title" => found.title(), "parameters" => parameters }.into()
}
