//! Queries to the store, in PQL and as trees in JSON.
#![no_main]

use bunraku_store::query::Query;
use bunraku_value::hash;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Query::parse(&text.into(), &|_| {
        Ok(vec![hash! { "certname" => "a", "count" => 1 }.into()])
    });
});
