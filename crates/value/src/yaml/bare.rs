//! The scalars of a document that have no quotes and yet are not text.

use bunraku_base::{Result, Str};

use super::events::{Kind, Parser, Quoting};
use super::scalar::{Meaning, meaning};
use crate::Value;

/// A scalar such as `no`, `0755` or `12:30`, which its author may have meant as text.
pub struct BareScalar {
    /// As written.
    pub text: Str,
    /// What it is read as. `None` for a date, or a number that can't be read.
    pub value: Option<Value>,
    pub line: u32,
    pub is_key: bool,
    /// The innermost key that it stands under, if there is one.
    pub under: Option<Str>,
}

/// A collection that has started and not ended.
#[derive(Default)]
struct Open {
    is_mapping: bool,
    /// The nodes in it so far. In a mapping, keys and values alternate.
    count: usize,
    /// The latest key, or the one that the collection stands under.
    key: Option<Str>,
}

/// The bare scalars of the first document, in order.
pub fn bare_scalars(text: &str, file: &str) -> Result<Vec<BareScalar>> {
    let mut parser = Parser::new(text, file);
    let mut found = Vec::new();
    let mut open = Vec::<Open>::new();
    loop {
        let event = parser.next()?;
        let is_key = open
            .last()
            .is_some_and(|last| last.is_mapping && last.count % 2 == 0);
        let under = match open.last() {
            Some(last) if !is_key => last.key.clone(),
            _ => None,
        };
        match event.kind {
            Kind::Start => continue,
            Kind::End if open.pop().is_none() => return Ok(found),
            Kind::End | Kind::Alias => {}
            Kind::Sequence | Kind::Mapping => {
                open.push(Open {
                    is_mapping: matches!(event.kind, Kind::Mapping),
                    count: 0,
                    key: under,
                });
                continue;
            }
            Kind::Scalar { text, quoting, .. } => {
                if is_key && let Some(last) = open.last_mut() {
                    last.key = Some(text.clone());
                }
                let is_bare = quoting == Quoting::Plain && event.tag.is_none();
                let meaning = if is_bare {
                    meaning(&text)
                } else {
                    Meaning::Text
                };
                if !matches!(meaning, Meaning::Text) {
                    let value = match meaning {
                        Meaning::Value(value) => Some(value),
                        _ => None,
                    };
                    found.push(BareScalar {
                        text,
                        value,
                        line: event.line,
                        is_key,
                        under,
                    });
                }
            }
        }
        if let Some(last) = open.last_mut() {
            last.count += 1;
        }
    }
}
