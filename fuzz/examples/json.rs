//! JSON. What we write must read back as the same value.
#![no_main]

use bunraku_value::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = json::parse_document(text, "fuzz");
    if let Ok(value) = json::parse(text, "fuzz")
        && let Ok(written) = json::to_pretty(&value)
    {
        assert_eq!(json::parse(&written, "written").unwrap(), value);
    }
});
