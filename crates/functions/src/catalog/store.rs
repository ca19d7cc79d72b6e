//! Functions that ask about other nodes.

use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::Builtin;

pub const FUNCTIONS: &[Builtin] = &[Builtin {
    name: "puppetdb_query",
    signatures: &["(Variant[String, Array] $query)"],
    doc: "Gives the rows that the server's store has for a query, in PQL or as a tree.",
    run: Compiling(|call| Ok(call.compile.query_store(call.argument(0))?)),
}];
