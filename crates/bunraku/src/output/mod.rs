//! All that the program writes for people and for other programs to read.
//!
//! A result goes to stdout through [`print`]. The log goes to the [`Terminal`], which shares stderr
//! with a `progress` line, and to each `destination` of the setting `logdest`.

mod destination;
pub mod fleet;
mod format;
mod progress;
mod terminal;

use std::io::{ErrorKind, Write};

use bunraku_base::{Result, bail};

pub use format::{Format, RenderAs, TextOrJson};
pub use terminal::Terminal;

/// Writes a command's result to stdout. A reader that has left, such as `head`, is no fault.
pub fn print(text: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout
        .write_all(text.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            bail!("cannot write the output: {error}")
        }
        _ => Ok(()),
    }
}

/// Adds a line break unless the text ends with one.
pub fn print_line(text: &str) -> Result<()> {
    print(text)?;
    if text.ends_with('\n') {
        Ok(())
    } else {
        print("\n")
    }
}
