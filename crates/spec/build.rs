//! The Ruby side is embedded, so a new file in it must rebuild the crate.

fn main() {
    println!("cargo::rerun-if-changed=ruby");
}
