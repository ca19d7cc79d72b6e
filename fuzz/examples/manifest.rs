//! Manifests and plans, and the rendering of their errors.
#![no_main]

use bunraku_base::{Level, Source};
use bunraku_syntax::{Options, parse_manifest};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let options = Options {
        tasks: text.contains("plan"),
        ..Options::default()
    };
    if let Err(error) = parse_manifest(&Source::file("fuzz.pp", text), options) {
        error.render(Level::Error, false);
    }
});
