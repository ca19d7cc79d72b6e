//! Hiera's own backends. A hierarchy runs them directly; these forms are for other backends to call.

use bunraku_base::Result;
use bunraku_compiler::Jump;
use bunraku_compiler::function::{Builtin, Call};
use bunraku_hiera::Format;
use bunraku_value::Value;

const DATA_HASH: &[&str] = &["(Hash $options, $context)"];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "yaml_data",
        signatures: DATA_HASH,
        doc: "The `data_hash` backend for YAML: all keys of the file `$options['path']`.",
        run: |call| read(call, Format::Yaml),
    },
    Builtin {
        name: "json_data",
        signatures: DATA_HASH,
        doc: "The `data_hash` backend for JSON.",
        run: |call| read(call, Format::Json),
    },
    Builtin {
        name: "hocon_data",
        signatures: DATA_HASH,
        doc: "The `data_hash` backend for HOCON.",
        run: |call| read(call, Format::Hocon),
    },
    Builtin {
        name: "eyaml_lookup_key",
        signatures: &["(String[1] $key, Hash $options, $context)"],
        doc: "The `lookup_key` backend for YAML with values encrypted by PKCS7.",
        run: |call| {
            let key = call.argument(0);
            let options = call.hash(1)?;
            let found = call
                .compiler
                .hiera()
                .read_encrypted(call.compiler, key, options)?;
            found.ok_or_else(|| call.compiler.jump(Jump::NotFound))
        },
    },
];

fn read(call: &mut Call<'_>, format: Format) -> Result<Value> {
    let options = call.hash(0)?;
    call.compiler
        .hiera()
        .read_data(call.compiler, format, options)
        .map(Value::Hash)
}
