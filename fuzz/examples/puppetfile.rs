//! Puppetfiles, with the names and ranges of versions in them.
#![no_main]

use bunraku_base::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = bunraku_forge::Puppetfile::parse(&Source::file("Puppetfile", text));
});
