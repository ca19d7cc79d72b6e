//! Messages from the Ruby host.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Every message starts with the version of Marshal, 4.8.
    let _ = bunraku_ruby::relay(&[&[4, 8], bytes].concat());
});
