//! YAML as Ruby's Psych reads and writes it.
//!
//! To read, libyaml turns the text into `events`, `read` builds values from them, and `scalar` says
//! what text without quotes means. `bare` lists such text for `check`.
//!
//! To write, `write` walks the value, `style` chooses each string's quotes, and `layout` puts the
//! pieces on lines.

mod bare;
mod events;
mod layout;
mod read;
mod scalar;
mod style;
mod write;

pub use bare::{BareScalar, bare_scalars};
pub use events::Quoting;
pub use read::{parse, parse_by_quoting, parse_document, parse_saved};
pub use write::{Options, Writer, to_string, to_string_with};

#[cfg(test)]
mod tests;
