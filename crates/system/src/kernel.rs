//! What `uname` says.

use rustix::system::uname;

pub fn name() -> String {
    uname().sysname().to_string_lossy().into_owned()
}

pub fn release() -> String {
    uname().release().to_string_lossy().into_owned()
}

pub fn hardware() -> String {
    uname().machine().to_string_lossy().into_owned()
}

/// The machine's name, with or without its domain.
pub(crate) fn node_name() -> String {
    uname().nodename().to_string_lossy().into_owned()
}
