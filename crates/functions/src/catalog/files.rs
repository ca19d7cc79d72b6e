//! Functions that find and read the files of modules.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, error};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::Value;

const CANDIDATES: &[&str] = &["(String *$candidates)", "(Array[String] *$candidates)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "file",
        signatures: &["($candidate, *$more)"],
        doc: "The content of the first file that exists. `module/path` names a file under that module's `files`.",
        run: |call| {
            let missing = || {
                error!(
                    "cannot find any of the files {}",
                    Value::from(call.arguments.to_vec()).code()
                )
            };
            let path = match call.arguments {
                [_] => call.compiler.existing_file("files", call.str(0)?)?,
                _ => first_file(call, "files")?.ok_or_else(missing)?,
            };
            read(&path).map(Value::from_bytes)
        },
    },
    Builtin {
        name: "binary_file",
        signatures: &["(String $path)"],
        doc: "The content of a file, as `Binary`.",
        run: |call| {
            Ok(Value::Binary(
                read(&call.compiler.existing_file("files", call.str(0)?)?)?.into(),
            ))
        },
    },
    Builtin {
        name: "find_file",
        signatures: CANDIDATES,
        doc: "The absolute path of the first file that exists, or `undef`.",
        run: |call| Ok(first_file(call, "files")?.as_deref().map(path_value).into()),
    },
    Builtin {
        name: "find_template",
        signatures: CANDIDATES,
        doc: "As `find_file`, under the modules' `templates`.",
        run: |call| {
            Ok(first_file(call, "templates")?
                .as_deref()
                .map(path_value)
                .into())
        },
    },
    Builtin {
        name: "module_directory",
        signatures: CANDIDATES,
        doc: "The folder of the first of these modules that exists, or `undef`.",
        run: |call| {
            let modules = call.compiler.environment().modules();
            let mut names = call.arguments.iter().flat_map(Value::as_slice);
            Ok(names
                .find_map(|name| modules.root(name.as_str()?))
                .map(path_value)
                .into())
        },
    },
];

fn first_file(call: &Call<'_>, folder: &str) -> Result<Option<PathBuf>> {
    let mut names = call.arguments.iter().flat_map(Value::as_slice);
    names
        .find_map(|name| {
            call.compiler
                .find_file(folder, &name.to_string())
                .transpose()
        })
        .transpose()
}

fn read(path: &Path) -> Result<Vec<u8>> {
    bunraku_base::read_bounded(path)
}

fn path_value(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}
