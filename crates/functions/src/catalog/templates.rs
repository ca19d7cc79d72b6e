//! Functions that render templates.

use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::Compiling;

use bunraku_compiler::function::{Builtin, Compile, CompileCall, PureCall};
use bunraku_value::{Hash, Value};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "epp",
        signatures: &["(String $template, Hash[Pattern[/^\\w+$/], Any] $arguments = {})"],
        doc: "Renders an EPP file. `module/path` names one under that module's `templates`; \
              `.epp` may be left out. The result is `Sensitive` if the template prints a \
              `Sensitive` value.",
        run: Compiling(epp),
    },
    Builtin {
        name: "inline_epp",
        signatures: &["(String $text, Hash[Pattern[/^\\w+$/], Any] $arguments = {})"],
        doc: "Renders EPP text, which sees the caller's variables too.",
        run: Compiling(|call| call.compile.render_epp_text(call.str(0)?, &arguments(call))),
    },
    Builtin {
        name: "template",
        signatures: &["($template, *$more)"],
        doc: "Renders ERB files, and joins the results. `module/path` names one under that \
              module's `templates`.",
        run: Compiling(|call| {
            joined(call, |compile, name| {
                let path = compile.template_path(name)?;
                compile.render_erb_file(&path)
            })
        }),
    },
    Builtin {
        name: "inline_template",
        signatures: &["($text, *$more)"],
        doc: "Renders ERB texts, and joins the results.",
        run: Compiling(|call| joined(call, |compile, text| compile.render_erb_text(text))),
    },
];

/// Renders each argument in turn.
fn joined(
    call: &mut CompileCall<'_>,
    render: fn(&mut Compile<'_>, &str) -> Flow<Value>,
) -> Flow<Value> {
    let mut text = Vec::new();
    for index in 0..call.arguments.len() {
        let template = call.str(index)?;
        let part = render(&mut call.compile, template)?;
        if call.arguments.len() == 1 {
            return Ok(part);
        }
        text.extend_from_slice(part.as_bytes().unwrap_or_default());
    }
    Ok(Value::from_bytes(text))
}

fn arguments(call: &PureCall<'_>) -> Hash {
    call.argument(1).as_hash().cloned().unwrap_or_default()
}

fn epp(call: &mut CompileCall<'_>) -> Flow<Value> {
    let name = call.str(0)?;
    let path = match call.compile.template_path(name) {
        Err(missing) if !name.ends_with(".epp") => {
            let with_ending = call.compile.template_path(&format!("{name}.epp"));
            with_ending.map_err(|_| missing)?
        }
        found => found?,
    };
    call.compile.render_epp_file(&path, &arguments(call))
}
