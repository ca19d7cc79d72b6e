//! The scalars of a document that have no quotes and yet are not text.

use bunraku_base::{Result, Str};

use super::events::{Kind, Parser, Quoting};
use super::scalar::{Meaning, meaning};
use crate::Value;

pub struct BareScalar {
    /// As written.
    pub text: Str,
    /// Nothing for a date or an integer past 64 bits.
    pub value: Option<Value>,
    pub line: u32,
    pub is_key: bool,
    /// The innermost key that it stands under, if there is one.
    pub under: Option<Str>,
}

#[derive(Default)]
struct Open {
    is_mapping: bool,
    count: usize,
    key: Option<Str>,
}

/// Those of the first document, in order.
pub fn bare_scalars(text: &str, file: &str) -> Result<Vec<BareScalar>> {
    let mut parser = Parser::new(text, file);
    let mut found = Vec::new();
    let mut open = Vec::<Open>::new();
    loop {
        let event = parser.next()?;
        let is_key = open
            .last()
            .is_some_and(|last| last.is_mapping && last.count % 2 == 0);
        let under = open
            .last()
            .filter(|_| !is_key)
            .and_then(|last| last.key.clone());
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
                if let Some(last) = open.last_mut().filter(|_| is_key) {
                    last.key = Some(text.clone());
                }
                let value = match (quoting == Quoting::Plain && event.tag.is_none())
                    .then(|| meaning(&text))
                {
                    None | Some(Meaning::Text) => None,
                    Some(Meaning::Value(value)) => Some(Some(value)),
                    Some(Meaning::Date | Meaning::HugeInteger) => Some(None),
                };
                found.extend(value.map(|value| BareScalar {
                    text,
                    value,
                    line: event.line,
                    is_key,
                    under,
                }));
            }
        }
        if let Some(last) = open.last_mut() {
            last.count += 1;
        }
    }
}
