//! stdlib 9 keeps its old names as functions that warn and call the new one.

use bunraku_base::{Result, error};
use bunraku_compiler::function::{Call, Twin};
use bunraku_value::Value;

use super::ANY;

/// Until 9.2 the warning followed the setting `strict`.
macro_rules! forwarders {
    ($($name:literal)* ; $($other:expr,)*) => {
        &[$(
            Twin { name: concat!($name, "@forward"), signatures: ANY, run: |call| forward(call, $name, false) },
            Twin { name: concat!($name, "@strict"), signatures: ANY, run: |call| forward(call, $name, true) },
        )* $($other,)*]
    };
}

pub const TWINS: &[Twin] = forwarders!(
    "batch_escape" "ensure_packages" "fqdn_rand_string" "fqdn_rotate" "has_interface_with" "merge" "os_version_gte"
    "powershell_escape" "seeded_rand" "seeded_rand_string" "shell_escape" "to_json" "to_json_pretty" "to_python"
    "to_ruby" "to_yaml" "type_of";
    Twin {
        name: "merge@forward_block",
        signatures: &["(*$arguments, Optional[Callable[2, 3]] $block)"],
        run: |call| forward(call, "merge", false),
    },
    Twin {
        name: "deprecation",
        signatures: &["(String $key, String $message, Boolean $follows_strict = true)"],
        run: deprecation,
    },
    Twin { name: "deprecation@8.0", signatures: &["(String $key, String $message)"], run: deprecation },
);

fn forward(call: &mut Call<'_>, name: &str, follows_strict: bool) -> Result<Option<Value>> {
    let warning = [
        name.into(),
        format!("{name}() is deprecated: its name is now stdlib::{name}()").into(),
        false.into(),
    ];
    call.compiler.call(
        "deprecation",
        &warning[..if follows_strict { 2 } else { 3 }],
        None,
    )?;
    call.compiler
        .call(&format!("stdlib::{name}"), call.arguments, call.block)
        .map(Some)
}

fn deprecation(call: &mut Call<'_>) -> Result<Option<Value>> {
    let key = call.str(0)?;
    let message = call.str(1)?;
    if *call.argument(2) == false.into() {
        call.compiler.warn_once(key, error!("{message}"));
    } else {
        call.compiler
            .doubt(error!("deprecation of {key}: {message}"))?;
    }
    Ok(Some(Value::Undef))
}
