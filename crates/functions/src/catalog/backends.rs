//! Hiera's own backends. A hierarchy runs them directly; these forms are for other backends to
//! call.

use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::{Builtin, CompileCall};
use bunraku_compiler::{Flow, Jump};
use bunraku_hiera::Format;
use bunraku_value::Value;

const DATA_HASH: &[&str] = &["(Hash $options, $context)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "yaml_data",
        signatures: DATA_HASH,
        doc: "The `data_hash` backend for YAML: all keys of the file `$options['path']`.",
        run: Compiling(|call| read(call, Format::Yaml)),
    },
    Builtin {
        name: "json_data",
        signatures: DATA_HASH,
        doc: "The `data_hash` backend for JSON.",
        run: Compiling(|call| read(call, Format::Json)),
    },
    Builtin {
        name: "hocon_data",
        signatures: DATA_HASH,
        doc: "The `data_hash` backend for HOCON.",
        run: Compiling(|call| read(call, Format::Hocon)),
    },
    Builtin {
        name: "eyaml_lookup_key",
        signatures: &["(String[1] $key, Hash $options, $context)"],
        doc: "The `lookup_key` backend for YAML with values encrypted by PKCS7 or GPG.",
        run: Compiling(|call| {
            let key = call.argument(0);
            let options = call.hash(1)?;
            let found = call
                .compile
                .with_hiera(|hiera, host| hiera.read_encrypted(host, key, options))?;
            found.ok_or_else(|| Jump::NotFound.into())
        }),
    },
];

fn read(call: &mut CompileCall<'_>, format: Format) -> Flow<Value> {
    let options = call.hash(0)?;
    call.compile
        .with_hiera(|hiera, host| hiera.read_data(host, format, options))
        .map(Value::Hash)
}
