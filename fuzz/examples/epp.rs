//! EPP templates, and the rendering of their errors.
#![no_main]

use bunraku_base::{Level, Source};
use bunraku_syntax::{Options, parse_template};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = parse_template(&Source::file("fuzz.epp", text), Options::default()) {
        error.render(Level::Error, false);
    }
});
