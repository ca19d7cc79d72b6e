//! The terminal's size and echo.

use std::io::{self, Write};

use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcgetwinsize, tcsetattr};

/// The width of the terminal on standard error. Zero if it is unknown.
pub fn columns() -> usize {
    tcgetwinsize(io::stderr()).map_or(0, |size| size.ws_col.into())
}

/// Shows `prompt`, and reads a line without its end from the terminal on standard input. `None` at
/// the end of the input. A secret is not shown as it is typed.
pub fn ask(prompt: &str, is_secret: bool) -> io::Result<Option<String>> {
    let stdin = io::stdin();
    let usual = tcgetattr(&stdin)?;
    let mut asking = usual.clone();
    asking.local_modes.set(LocalModes::ECHO, !is_secret);
    asking.local_modes.insert(LocalModes::ECHONL);
    tcsetattr(&stdin, OptionalActions::Now, &asking)?;

    let mut line = String::new();
    let length = write!(io::stderr(), "{prompt}").and_then(|()| stdin.read_line(&mut line));
    // The echo comes back even if the read failed.
    tcsetattr(&stdin, OptionalActions::Now, &usual)?;
    if length? == 0 {
        return Ok(None);
    }
    Ok(Some(line.trim_end_matches(['\r', '\n']).to_owned()))
}
