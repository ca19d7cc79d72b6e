//! HOCON, with its substitutions.
#![no_main]

use bunraku_base::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = bunraku_value::hocon::parse_document(&Source::inline("fuzz", text));
});
