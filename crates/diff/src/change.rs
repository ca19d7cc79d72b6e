//! One difference between two catalogs.

use bunraku_base::Str;
use bunraku_value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        ["added", "removed", "changed"][self as usize]
    }

    pub fn sign(self) -> char {
        ['+', '-', '~'][self as usize]
    }
}

/// It holds plain data, and no secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    /// `File[/etc/motd]`, after `@@` if the node exports it.
    pub resource: Str,
    pub kind: ChangeKind,
    /// Nothing if the whole resource comes or goes. `from` or `to` is then the hash of its parameters.
    pub parameter: Option<Str>,
    pub from: Value,
    pub to: Value,
    pub is_secret: bool,
}
