//! The unit tests of the Ruby host, which are written in Ruby.

use std::process::Command;

#[test]
fn the_ruby_host_passes_its_unit_tests() {
    let all = concat!(env!("CARGO_MANIFEST_DIR"), "/../ruby/test/all.rb");
    let output = Command::new("ruby").arg(all).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stdout}{stderr}");
    assert!(!stdout.contains("\n0 runs"), "no test was found");
}
