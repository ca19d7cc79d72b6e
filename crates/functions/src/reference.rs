//! Writes `docs/functions.md` from the declarations, and keeps it current.

use std::fmt::Write;
use std::path::Path;

use crate::LIBRARY;

const HEAD: &str = "# Functions

These are built in. A parameter with a default can be left out, `*` takes any number of \
arguments, and `$block` is
the lambda. A signature's first argument can also stand before a dot: `$list.join(',')`.
";

const DIFFERENCES: &str = "
# Differences from Puppet

- `annotate` attaches only to instances of object types, and reads those that an object \
type declares. Other uses are errors.
- The iterator of `tree_each` works with every function that iterates. In Puppet some of \
them fail on it.
";

const TWINS: &str = "
# Module functions that need no Ruby

These functions of stdlib 8 and 9 and of some other modules have native twins. A twin \
runs only if the module's
Ruby file is byte for byte one of those in `crates/functions/src/twins/known_files.txt`, \
and hands unusual arguments
to the Ruby. Its warnings and errors are worded differently.

";

fn page() -> String {
    let mut builtins: Vec<_> = (LIBRARY.builtins)().collect();
    builtins.sort_by_key(|builtin| builtin.name);
    let mut page = String::from(HEAD);
    for builtin in builtins {
        let signatures: String = builtin
            .signatures
            .iter()
            .map(|text| format!("{}{text}\n", builtin.name))
            .collect();
        write!(
            page,
            "\n## {}\n\n```puppet\n{signatures}```\n\n{}\n",
            builtin.name, builtin.doc
        )
        .unwrap();
    }
    let mut twins: Vec<_> = crate::twins::known_files()
        .map(|[_, name, ..]| format!("`{name}`"))
        .collect();
    twins.dedup();
    let lines: Vec<_> = twins.chunks(5).map(|names| names.join(", ")).collect();
    page + DIFFERENCES + TWINS + &lines.join(",\n") + ".\n"
}

#[test]
fn the_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/functions.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, page()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page(),
        "run this test with UPDATE_DOCS=1"
    );
}
