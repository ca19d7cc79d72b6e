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
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        }
    }

    pub fn sign(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::Changed => '~',
        }
    }
}

/// A resource that comes or goes, or a parameter that differs. It holds plain data, and no secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    /// `File[/etc/motd]`, after `@@` if the node exports it.
    pub resource: Str,
    pub kind: ChangeKind,
    /// `None` if the whole resource comes or goes. `from` or `to` is then the hash of its
    /// parameters.
    pub parameter: Option<Str>,
    pub from: Value,
    pub to: Value,
    /// Whether the values are withheld, so that only the fact of a change shows.
    pub is_secret: bool,
}
