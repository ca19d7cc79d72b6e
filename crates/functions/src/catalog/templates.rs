//! Functions that render templates.

use bunraku_base::Result;
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Hash, Value};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "epp",
        signatures: &["(String $template, Hash[Pattern[/^\\w+$/], Any] $arguments = {})"],
        doc: "Renders an EPP file. `module/path` names one under that module's `templates`; `.epp` may be left out. \
              The result is `Sensitive` if the template prints a `Sensitive` value.",
        run: epp,
    },
    Builtin {
        name: "inline_epp",
        signatures: &["(String $text, Hash[Pattern[/^\\w+$/], Any] $arguments = {})"],
        doc: "Renders EPP text, which sees the caller's variables too.",
        run: |call| call.compiler.render_epp_text(call.str(0)?, &arguments(call)),
    },
];

fn arguments(call: &Call<'_>) -> Hash {
    call.argument(1).as_hash().cloned().unwrap_or_default()
}

fn epp(call: &mut Call<'_>) -> Result<Value> {
    let name = call.str(0)?;
    let with_extension =
        (!name.ends_with(".epp")).then(|| call.compiler.find_file("templates", &format!("{name}.epp")));
    let path = match call.compiler.existing_file("templates", name) {
        Ok(path) => path,
        Err(missing) => with_extension.transpose()?.flatten().ok_or(missing)?,
    };
    call.compiler.render_epp_file(&path, &arguments(call))
}
