//! From events to values: tags, aliases and merge keys.

use bunraku_base::{Diagnostic, Map, OrderedMap, Result, Str, error, with_stack};

use super::events::{Event, Kind, Parser, Quoting};
use super::scalar::{Meaning, meaning};
use crate::document::{NESTING_LIMIT, integer_too_large, place, too_deep};
use crate::{Base64, Document, Hash, Refused, Value};

/// How many values aliases may add to a document. Text counts once for each 64 bytes.
const ALIAS_LIMIT: usize = 5_000_000;
const STANDARD_TAG: &str = "tag:yaml.org,2002:";

/// The first document, as `safe_load` with symbols and aliases. Errors name `file`, which may be
/// empty, and the line.
pub fn parse(text: &str, file: &str) -> Result<Value> {
    read(text, file, Awkward::Fail).map(|document| document.value)
}

/// Like [`parse`], with lines, and with a [`Refused`] in the place of each date or Ruby object.
pub fn parse_document(text: &str, file: &str) -> Result<Document> {
    read(text, file, Awkward::Mark)
}

/// Reads a file that Puppet saved, such as facts or state: an object is the hash of its fields, and
/// a time is text.
pub fn parse_saved(text: &str, file: &str) -> Result<Value> {
    read(text, file, Awkward::Flatten).map(|document| document.value)
}

/// What becomes of a value that Puppet's data cannot hold.
#[derive(Clone, Copy, PartialEq)]
enum Awkward {
    /// It is an error.
    Fail,
    /// It becomes a [`Refused`].
    Mark,
    /// It becomes the text or the hash that it is written as.
    Flatten,
}

/// Makes the value of a string from how it is written.
type Strings = fn(Quoting, Str) -> Value;

/// As [`parse`], for formats in which quoting has a meaning.
pub fn parse_by_quoting(text: &str, file: &str, strings: Strings) -> Result<Value> {
    read_with(text, file, Awkward::Fail, strings).map(|document| document.value)
}

fn read(text: &str, file: &str, awkward: Awkward) -> Result<Document> {
    read_with(text, file, awkward, |_, text| Value::Str(text))
}

fn read_with(text: &str, file: &str, awkward: Awkward, strings: Strings) -> Result<Document> {
    let parser = Parser::new(text.strip_prefix('\u{feff}').unwrap_or(text), file);
    let mut reader = Reader {
        parser,
        file,
        awkward,
        strings,
        anchors: Map::default(),
        lines: Map::default(),
        growth: 0,
    };
    loop {
        let event = reader.parser.next()?;
        match event.kind {
            Kind::Start => {}
            Kind::End => return Ok(Document::default()),
            _ => {
                let value = reader.node(event, 0)?.value;
                reader.parser.next()?;
                return Ok(Document {
                    value,
                    lines: reader.lines,
                });
            }
        }
    }
}

/// A value with the size and height that it has when its aliases are written out.
#[derive(Clone, Default)]
struct Node {
    value: Value,
    size: usize,
    height: usize,
}

impl Node {
    /// Counts `child` as a part of this node, and gives its value.
    fn adopt(&mut self, child: Node) -> Value {
        self.size += child.size + 1;
        self.height = self.height.max(child.height + 1);
        child.value
    }
}

struct Reader<'a> {
    parser: Parser<'a>,
    file: &'a str,
    awkward: Awkward,
    strings: Strings,
    anchors: Map<Str, Node>,
    lines: Map<usize, Vec<u32>>,
    /// What aliases have added so far, counted against [`ALIAS_LIMIT`].
    growth: usize,
}

impl Reader<'_> {
    fn node(&mut self, event: Event, depth: usize) -> Result<Node> {
        let Event {
            kind,
            anchor,
            tag,
            line,
        } = event;
        let mut node = match kind {
            Kind::Alias => {
                return self
                    .alias(&anchor.unwrap_or_default(), depth)
                    .map_err(|error| error.at(place(self.file, line)));
            }
            Kind::Scalar {
                text,
                plain,
                quoting,
            } => {
                let size = text.len() / 64;
                let value = if plain {
                    self.scalar(text, tag.as_deref(), line)?
                } else {
                    text.into()
                };
                let value = if let Value::Str(text) = value {
                    (self.strings)(quoting, text)
                } else {
                    value
                };
                Node {
                    value,
                    size,
                    height: 0,
                }
            }
            _ if depth >= NESTING_LIMIT => return Err(too_deep().at(place(self.file, line))),
            Kind::Sequence => with_stack(|| self.sequence(depth + 1))?,
            _ => with_stack(|| self.mapping(depth + 1))?,
        };
        if let Some(tag) = tag.filter(|tag| names_a_class(tag)) {
            let reason = error!("the tag {tag} asks for a Ruby object, which data may not hold");
            node.value = self.refuse(reason, node.value, line)?;
        }
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, name: &str, depth: usize) -> Result<Node> {
        let node = self.anchors.get(name).ok_or_else(|| {
            error!("the alias *{name} names no anchor that is complete before it")
                .hint("text that starts with '*' needs quotes")
        })?;
        self.growth += node.size;
        if self.growth > ALIAS_LIMIT {
            return Err(error!(
                "aliases make this document grow past the limit of {ALIAS_LIMIT} values"
            ));
        }
        if depth + node.height > NESTING_LIMIT {
            Err(too_deep())
        } else {
            Ok(node.clone())
        }
    }

    fn refuse(&self, reason: Diagnostic, flattened: Value, line: u32) -> Result<Value> {
        let reason = reason.at(place(self.file, line));
        match self.awkward {
            Awkward::Fail => Err(reason),
            Awkward::Mark => Ok(Refused::value(reason)),
            Awkward::Flatten => Ok(flattened),
        }
    }

    fn scalar(&self, text: Str, tag: Option<&str>, line: u32) -> Result<Value> {
        let invalid =
            |what| error!("this value is not {what}, as its tag says").at(place(self.file, line));
        let tag = tag.map(|tag| {
            tag.strip_prefix(STANDARD_TAG)
                .or(tag.strip_prefix('!'))
                .unwrap_or(tag)
        });
        match (tag, meaning(&text)) {
            (Some("str" | "ruby/string"), _) => Ok(text.into()),
            (Some("ruby/sym" | "ruby/symbol"), _) => Ok(Value::Symbol(text)),
            (Some("binary"), _) => {
                let bytes = Base64::Lines
                    .decode(text.as_bytes())
                    .ok_or_else(|| invalid("Base64"))?;
                Ok(Value::RawStr(bytes.into()))
            }
            (Some("float"), Meaning::Value(value)) => value
                .as_f64()
                .map(Value::Float)
                .ok_or_else(|| invalid("a number")),
            (Some("float"), Meaning::Text) => crate::number::ruby_float(&text)
                .map(Value::Float)
                .ok_or_else(|| invalid("a number")),
            (_, Meaning::BrokenNumber) => {
                let reason = error!("YAML reads this value as a number, but it has no digits");
                self.refuse(
                    reason.hint("put it in quotes to make it a string"),
                    text.into(),
                    line,
                )
            }
            (_, Meaning::Text) => Ok(text.into()),
            (_, Meaning::Value(value)) => Ok(value),
            (_, Meaning::HugeInteger) => self.refuse(integer_too_large(), text.into(), line),
            (_, Meaning::Date | Meaning::NoSuchDate) => {
                let reason = error!("YAML reads this value as a date, which data may not hold");
                self.refuse(
                    reason.hint("put it in quotes to make it a string"),
                    text.into(),
                    line,
                )
            }
        }
    }

    /// The start of the collection's next node, or `None` at its end.
    fn child(&mut self) -> Result<Option<Event>> {
        let event = self.parser.next()?;
        Ok(match event.kind {
            Kind::End => None,
            _ => Some(event),
        })
    }

    fn sequence(&mut self, depth: usize) -> Result<Node> {
        let mut node = Node::default();
        let mut elements = Vec::new();
        while let Some(event) = self.child()? {
            elements.push(node.adopt(self.node(event, depth)?));
        }
        Ok(Node {
            value: elements.into(),
            ..node
        })
    }

    fn mapping(&mut self, depth: usize) -> Result<Node> {
        let mut node = Node::default();
        let mut entries = OrderedMap::default();
        let mut lines = Vec::new();
        while let Some(event) = self.child()? {
            let line = event.line;
            let is_text = event
                .tag
                .as_ref()
                .is_some_and(|tag| tag.strip_prefix(STANDARD_TAG) == Some("str"));
            let key = node.adopt(self.node(event, depth)?);
            let event = self.parser.next()?;
            let is_list = matches!(event.kind, Kind::Sequence);
            let value = node.adopt(self.node(event, depth)?);
            let mut insert = |key: Value, value| {
                // Psych fails on such a value even if a later entry replaces it.
                let is_refused = |part: &Value| part.as_opaque::<Refused>().is_some();
                if entries
                    .get(&key)
                    .is_some_and(|old: &Value| old.any_part(&is_refused))
                {
                    return;
                }
                let (index, _) = entries.insert_full(key, value);
                lines.resize(entries.len(), line);
                lines[index] = line;
            };
            let sources = if is_list {
                value.as_slice()
            } else {
                std::slice::from_ref(&value)
            };
            let is_merge = key.as_str() == Some("<<")
                && !is_text
                && sources.iter().all(|source| source.as_hash().is_some());
            if is_merge {
                // Of several hashes the first wins, so it goes in last.
                for source in sources.iter().rev().filter_map(Value::as_hash) {
                    for (key, value) in source.iter() {
                        insert(key.clone(), value.clone());
                    }
                }
            } else {
                insert(key, value);
            }
        }
        let hash = Hash::from(entries);
        if self.awkward == Awkward::Mark {
            self.lines.insert(hash.identity(), lines);
        }
        Ok(Node {
            value: hash.into(),
            ..node
        })
    }
}

/// Whether Psych would make a Ruby object of a node with this tag.
fn names_a_class(tag: &str) -> bool {
    match tag.strip_prefix("!ruby/") {
        Some(class) => !matches!(class, "sym" | "symbol" | "string"),
        None => matches!(
            tag.strip_prefix(STANDARD_TAG).or(tag.strip_prefix('!')),
            Some("set" | "omap")
        ),
    }
}
