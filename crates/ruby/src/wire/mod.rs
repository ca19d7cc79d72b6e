//! Values as a subset of Ruby's Marshal format, which keeps identity, symbols, bytes and keys of
//! any kind.
//!
//! Reading builds only values: no class name on the wire chooses code.

mod read;
mod rich;
mod write;

pub(crate) use read::read;
pub(crate) use rich::Handles;
pub use rich::RubyObject;
pub(crate) use write::write;

const VERSION: [u8; 2] = [4, 8];
/// The Ruby class that stands for every value that Marshal has no form for.
const RICH_CLASS: &str = "Bunraku::Wire::Rich";
const NESTING_LIMIT: usize = 1_000;

/// The bits of a regular expression's options.
const IGNORE_CASE: u8 = 1;
const EXTENDED: u8 = 2;
const MULTILINE: u8 = 4;

/// Lets the fuzzer reach the wire: reads a message, and writes what it held.
#[cfg(feature = "fuzzing")]
pub fn relay(message: &[u8]) -> bunraku_base::Result<Vec<u8>> {
    let value = read(message, &Handles::default())?;
    let mut written = Vec::new();
    write(&mut written, &value, &mut Handles::default())?;
    Ok(written)
}
