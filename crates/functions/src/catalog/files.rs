//! Functions that find and read the files of modules.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, error};
use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::{Builtin, CompileCall};
use bunraku_value::Value;

const CANDIDATES: &[&str] = &["(String *$candidates)", "(Array[String] *$candidates)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "file",
        signatures: &["($candidate, *$more)"],
        doc: "The content of the first file that exists. `module/path` names a file under that \
              module's `files`.",
        run: Compiling(|call| {
            let missing = || {
                error!(
                    "cannot find any of the files {}",
                    Value::from(call.arguments.to_vec()).code()
                )
            };
            let path = match call.arguments {
                [_] => call
                    .compile
                    .environment()
                    .existing_file("files", call.str(0)?)?,
                _ => first_file(call, "files")?.ok_or_else(missing)?,
            };
            Ok(Value::from_bytes(read(call, &path)?))
        }),
    },
    Builtin {
        name: "binary_file",
        signatures: &["(String $path)"],
        doc: "The content of a file, as `Binary`.",
        run: Compiling(|call| {
            let path = call
                .compile
                .environment()
                .existing_file("files", call.str(0)?)?;
            Ok(Value::Binary(read(call, &path)?.into()))
        }),
    },
    Builtin {
        name: "find_file",
        signatures: CANDIDATES,
        doc: "The absolute path of the first file that exists, or `undef`.",
        run: Compiling(|call| Ok(first_file(call, "files")?.as_deref().map(path_value).into())),
    },
    Builtin {
        name: "find_template",
        signatures: CANDIDATES,
        doc: "As `find_file`, under the modules' `templates`.",
        run: Compiling(|call| {
            Ok(first_file(call, "templates")?
                .as_deref()
                .map(path_value)
                .into())
        }),
    },
    Builtin {
        name: "module_directory",
        signatures: CANDIDATES,
        doc: "The folder of the first of these modules that exists, or `undef`.",
        run: Compiling(|call| {
            let modules = call.compile.environment().modules();
            let mut names = call.arguments.iter().flat_map(Value::as_slice);
            Ok(names
                .find_map(|name| modules.root(name.as_str()?))
                .map(path_value)
                .into())
        }),
    },
];

/// The first of the arguments that names a file, under `folder` of its module.
fn first_file(call: &CompileCall<'_>, folder: &str) -> Result<Option<PathBuf>> {
    let environment = call.compile.environment();
    for name in call.arguments.iter().flat_map(Value::as_slice) {
        if let Some(path) = environment.find_file(folder, &name.to_string())? {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

fn read(call: &CompileCall<'_>, path: &Path) -> Result<Vec<u8>> {
    bunraku_base::read_bounded(&call.compile.environment().locate(path))
}

fn path_value(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}
