//! stdlib 9 keeps its old names as functions that warn and call the new one.

use bunraku_base::error;
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::{CompileCall, Twin};
use bunraku_value::Value;

use super::ANY;

/// Two twins for each name, since until 9.2 the warning followed the setting `strict`. Other twins
/// may follow the names.
macro_rules! forwarders {
    ($($name:literal)* ; $($other:expr,)*) => {
        &[$(
            Twin {
                name: concat!($name, "@forward"),
                signatures: ANY,
                run: Compiling(|call| forward(call, $name, false)),
            },
            Twin {
                name: concat!($name, "@strict"),
                signatures: ANY,
                run: Compiling(|call| forward(call, $name, true)),
            },
        )* $($other,)*]
    };
}

pub const TWINS: &[Twin] = forwarders!(
    "batch_escape" "ensure_packages" "fqdn_rand_string" "fqdn_rotate" "has_interface_with" "merge"
    "os_version_gte" "powershell_escape" "seeded_rand" "seeded_rand_string" "shell_escape" "to_json"
    "to_json_pretty" "to_python" "to_ruby" "to_yaml" "type_of";
    Twin {
        name: "merge@forward_block",
        signatures: &["(*$arguments, Optional[Callable[2, 3]] $block)"],
        run: Compiling(|call| forward(call, "merge", false)),
    },
    Twin {
        name: "deprecation",
        signatures: &["(String $key, String $message, Boolean $follows_strict = true)"],
        run: Compiling(deprecation),
    },
    Twin {
        name: "deprecation@8.0",
        signatures: &["(String $key, String $message)"],
        run: Compiling(deprecation),
    },
);

fn forward(call: &mut CompileCall<'_>, name: &str, follows_strict: bool) -> Flow<Option<Value>> {
    let message = format!("{name}() is deprecated: its name is now stdlib::{name}()");
    let mut warning = vec![name.into(), message.into()];
    if !follows_strict {
        warning.push(false.into());
    }
    call.compile.call("deprecation", &warning, None)?;
    call.compile
        .call(&format!("stdlib::{name}"), call.arguments, call.block)
        .map(Some)
}

fn deprecation(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let key = call.str(0)?;
    let message = call.str(1)?;
    if *call.argument(2) == false.into() {
        call.compile.warn_once(key, error!("{message}"));
    } else {
        call.compile
            .doubt(error!("deprecation of {key}: {message}"))?;
    }
    Ok(Some(Value::Undef))
}
