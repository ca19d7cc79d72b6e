//! YAML, read in each way. Then written.
#![no_main]

use bunraku_value::yaml;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = yaml::parse_document(text, "fuzz");
    let _ = yaml::parse_saved(text, "fuzz");
    if let Ok(value) = yaml::parse(text, "fuzz") {
        let _ = yaml::to_string(&value);
    }
    let written = yaml::to_string(&text.into()).unwrap();
    let _ = yaml::parse(&written, "written");
});
