//! One line of a table, and the format that reads and writes it.

use bunraku_base::{OrderedMap, Result, Str, bail};
use bunraku_value::Value;

/// One line, parsed. Most fields are named after the type's properties.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub name: Str,
    pub fields: OrderedMap<Str, Value>,
    /// Puppet writes each line that it understands anew, with its own spacing. Other lines stay
    /// as they are, until their record changes.
    pub keeps_line: bool,
}

/// How the lines of one kind of file are read and written.
pub struct Format {
    /// Reads a line, which is never blank or a comment. `None` if it is not understood.
    pub parse: fn(&str) -> Option<Record>,
    pub render: fn(&Record) -> Result<String>,
    /// The mode of a new file.
    pub mode: u32,
}

/// White space, as the programs that read these files see it.
pub fn is_blank(letter: char) -> bool {
    letter.is_ascii_whitespace()
}

/// The first word, and what follows the white space after it.
pub fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(is_blank).unwrap_or((text, ""));
    (word, rest.trim_ascii_start())
}

impl Record {
    /// Leaves out the fields that are `undef`.
    pub fn new<const N: usize>(name: &str, fields: [(&str, Value); N]) -> Self {
        let given = fields.into_iter().filter(|(_, value)| !value.is_undef());
        Self {
            name: name.into(),
            fields: given.map(|(field, value)| (field.into(), value)).collect(),
            keeps_line: false,
        }
    }

    /// A field as a property's value. Empty elements only stand for spacing.
    pub fn value(&self, field: &str) -> Value {
        match self.fields.get(field) {
            Some(list @ Value::Array(_)) => {
                let elements = list.as_slice().iter();
                let words = elements.filter(|element| element.as_str() != Some(""));
                words.cloned().collect()
            }
            Some(value) => value.clone(),
            None => "absent".into(),
        }
    }

    /// A field as text. The elements of an array are joined by `separator`.
    pub fn text(&self, field: &str, separator: &str) -> Option<String> {
        let elements = self.fields.get(field)?.as_slice();
        let parts: Vec<_> = elements.iter().map(Value::to_string).collect();
        Some(parts.join(separator))
    }

    pub fn required(&self, field: &str) -> Result<String> {
        match self.text(field, "") {
            Some(text) if !text.is_empty() => Ok(text),
            _ => bail!("an entry can't be written without its {field}"),
        }
    }
}

impl Format {
    /// The record's line. A line break at its end, as a value that was read from a file has, is
    /// dropped.
    pub fn line(&self, record: &Record) -> Result<String> {
        let text = (self.render)(record)?;
        let line = text.trim_end_matches('\n');
        if line.contains('\n') {
            bail!("an entry is one line, so none of its parts can hold a line break");
        }
        Ok(line.into())
    }
}
