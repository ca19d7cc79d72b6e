//! Functions that render templates.

use bunraku_base::Result;
use bunraku_compiler::Compiler;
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
        run: |call| {
            call.compiler
                .render_epp_text(call.str(0)?, &arguments(call))
        },
    },
    Builtin {
        name: "template",
        signatures: &["($template, *$more)"],
        doc: "Renders ERB files, and joins the results. `module/path` names one under that module's `templates`.",
        run: |call| {
            joined(call, |compiler, name| {
                compiler.render_erb_file(&compiler.existing_file("templates", name)?)
            })
        },
    },
    Builtin {
        name: "inline_template",
        signatures: &["($text, *$more)"],
        doc: "Renders ERB texts, and joins the results.",
        run: |call| joined(call, Compiler::render_erb_text),
    },
];

fn joined(call: &mut Call<'_>, render: fn(&mut Compiler, &str) -> Result<Value>) -> Result<Value> {
    if call.arguments.len() == 1 {
        return render(call.compiler, call.str(0)?);
    }
    let mut text = Vec::new();
    for index in 0..call.arguments.len() {
        text.extend_from_slice(
            render(call.compiler, call.str(index)?)?
                .as_bytes()
                .unwrap_or_default(),
        );
    }
    Ok(Value::from_bytes(text))
}

fn arguments(call: &Call<'_>) -> Hash {
    call.argument(1).as_hash().cloned().unwrap_or_default()
}

fn epp(call: &mut Call<'_>) -> Result<Value> {
    let name = call.str(0)?;
    let with_extension = (!name.ends_with(".epp"))
        .then(|| call.compiler.find_file("templates", &format!("{name}.epp")));
    let path = match call.compiler.existing_file("templates", name) {
        Ok(path) => path,
        Err(missing) => with_extension.transpose()?.flatten().ok_or(missing)?,
    };
    call.compiler.render_epp_file(&path, &arguments(call))
}
