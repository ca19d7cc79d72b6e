//! HOCON, as Ruby's `hocon` gem reads it for Hiera and for the server's configuration.
//!
//! `parse` turns the text into a tree that still holds `${substitutions}` and repeated assignments.
//! This file resolves those into values.

mod include;
mod parse;

use std::path::Path;

use bunraku_base::{Location, OrderedMap, Result, Source, Str, bail, with_stack};

use crate::{Document, Hash, NESTING_LIMIT, Value, json};

/// How many values substitutions may produce. Text counts once for each 64 bytes.
const WORK_LIMIT: usize = 2_000_000;

/// A value as it is written, before substitutions are resolved.
#[derive(Clone)]
enum Node {
    Scalar(Value),
    /// Blanks between the parts of a concatenation.
    Gap(Str),
    List(Vec<Node>),
    Object(OrderedMap<Str, Node>),
    Concatenation(Vec<Node>),
    /// `${path}`, or `${?path}` if it is optional.
    Reference {
        path: Vec<Str>,
        optional: bool,
        /// How many of the path's keys lead to where its file is included. The path is tried
        /// without them too.
        included_at: usize,
    },
    /// A field that was assigned twice, the later value first.
    Override(Box<Node>, Box<Node>),
}

impl Node {
    /// What a field holds when this is assigned to it and it held `earlier`. Objects are merged.
    fn over(self, earlier: Option<Node>) -> Node {
        match (self, earlier) {
            (Node::Object(later), Some(Node::Object(mut earlier))) => {
                let mut fields =
                    OrderedMap::with_capacity_and_hasher(later.len(), Default::default());
                for (key, node) in later {
                    let replaced = earlier.shift_remove(&key);
                    fields.insert(key, with_stack(|| node.over(replaced)));
                }
                fields.extend(earlier);
                Node::Object(fields)
            }
            (later @ Node::Scalar(_), _) | (later, None) => later,
            (later, Some(earlier)) => Node::Override(later.into(), earlier.into()),
        }
    }
}

fn assign(fields: &mut OrderedMap<Str, Node>, key: Str, node: Node) {
    // The old value is swapped out and not removed, so that the key keeps its position.
    let earlier = fields
        .get_mut(&key)
        .map(|slot| std::mem::replace(slot, Node::List(Vec::new())));
    fields.insert(key, with_stack(|| node.over(earlier)));
}

/// A file of configuration. The document knows the lines of its top-level keys.
pub fn parse_document(source: &Source) -> Result<Document> {
    read(source, Path::new(source.name().as_str()).parent())
}

/// A file of Hiera's data. Puppet reads only its text, so `include "name"` finds nothing beside it.
pub fn parse_data(source: &Source) -> Result<Document> {
    read(source, None)
}

fn read(source: &Source, folder: Option<&Path>) -> Result<Document> {
    source.check_line_ends()?;
    let mut parser = parse::Parser::new(source, folder);
    let root = parser.document()?;
    let key_lines = parser.lines;
    let mut resolver = Resolver {
        root: &root,
        path: Vec::new(),
        earlier: Vec::new(),
        depth: 0,
        work: 0,
    };
    let mut hash = Hash::default();
    let mut lines = Vec::new();
    for (key, node) in &root {
        let line = key_lines.get(key).copied().unwrap_or(1);
        resolver.path = vec![key.clone()];
        let place = Location::Line {
            file: source.name().clone(),
            line,
        };
        if let Some(value) = resolver.resolve(node).map_err(|error| error.at(place))? {
            hash.insert(key, value);
            lines.push(line);
        }
    }
    Ok(Document {
        lines: [(hash.identity(), lines)].into_iter().collect(),
        value: hash.into(),
    })
}

struct Resolver<'a> {
    root: &'a OrderedMap<Str, Node>,
    /// The field that is being resolved.
    path: Vec<Str>,
    /// What a field that refers to itself means: its value before this assignment.
    earlier: Vec<(Vec<Str>, Option<Value>)>,
    depth: usize,
    /// Counted against [`WORK_LIMIT`].
    work: usize,
}

impl Resolver<'_> {
    /// None for an optional substitution that has no value.
    fn resolve(&mut self, node: &Node) -> Result<Option<Value>> {
        self.work += 1;
        if self.depth > NESTING_LIMIT || self.work > WORK_LIMIT {
            bail!("substitutions refer to each other, or grow past the limit");
        }
        self.depth += 1;
        let value = with_stack(|| self.evaluate(node));
        self.depth -= 1;
        value
    }

    fn evaluate(&mut self, node: &Node) -> Result<Option<Value>> {
        Ok(Some(match node {
            Node::Scalar(value) => value.clone(),
            Node::Gap(text) => text.into(),
            Node::List(nodes) => nodes
                .iter()
                .filter_map(|node| self.resolve(node).transpose())
                .collect::<Result<_>>()?,
            Node::Object(fields) => {
                let mut hash = Hash::default();
                for (key, node) in fields {
                    self.path.push(key.clone());
                    let value = self.resolve(node)?;
                    self.path.pop();
                    if let Some(value) = value {
                        hash.insert(key, value);
                    }
                }
                hash.into()
            }
            Node::Concatenation(parts) => return self.concatenate(parts),
            Node::Reference {
                path,
                optional,
                included_at,
            } => {
                let mut value = self.follow(path)?;
                let written = &path[*included_at..];
                if value.is_none() && *included_at > 0 {
                    value = self.follow(written)?;
                }
                if value.is_none() && !optional {
                    bail!("the substitution ${{{}}} has no value", written.join("."));
                }
                return Ok(value);
            }
            Node::Override(later, earlier) => {
                let earlier = self.resolve(earlier)?;
                self.earlier.push((self.path.clone(), earlier.clone()));
                let later = self.resolve(later)?;
                self.earlier.pop();
                return Ok(match (later, earlier) {
                    (Some(later), Some(earlier)) => Some(merge(earlier, later)),
                    (later, earlier) => later.or(earlier),
                });
            }
        }))
    }

    /// The value at `path`, or else the environment variable of that name.
    fn follow(&mut self, path: &[Str]) -> Result<Option<Value>> {
        let dig = |value: Option<Value>, rest: &[Str]| {
            rest.iter()
                .try_fold(value?, |value, key| value.get(key).cloned())
        };
        let mut innermost_first = self.earlier.iter().rev();
        if let Some((own, value)) = innermost_first.find(|(own, _)| path.starts_with(own)) {
            return Ok(dig(value.clone(), &path[own.len()..]));
        }
        let mut fields = self.root;
        for (index, key) in path.iter().enumerate() {
            match fields.get(key) {
                // A field cannot be its own value.
                _ if self.path == path => break,
                Some(Node::Object(inner)) if index + 1 < path.len() => fields = inner,
                Some(node) => {
                    let outer = std::mem::replace(&mut self.path, path[..=index].to_vec());
                    let value = self.resolve(node)?;
                    self.path = outer;
                    return Ok(dig(value, &path[index + 1..]));
                }
                None => break,
            }
        }
        Ok(std::env::var(path.join(".")).ok().map(Value::from))
    }

    fn concatenate(&mut self, parts: &[Node]) -> Result<Option<Value>> {
        let mut whole: Option<Value> = None;
        for part in parts {
            if matches!(part, Node::Gap(_)) && whole.as_ref().and_then(text_of).is_none() {
                continue;
            }
            let Some(next) = self.resolve(part)? else {
                continue;
            };
            let joined: Value = match (whole, next) {
                (None, next) => next,
                (Some(Value::Array(first)), Value::Array(second)) => {
                    [&first[..], &second[..]].concat().into()
                }
                (Some(first @ Value::Hash(_)), second @ Value::Hash(_)) => merge(first, second),
                (Some(first), second) => match (text_of(&first), text_of(&second)) {
                    (Some(first), Some(second)) => (first + &second).into(),
                    _ => bail!("text, lists and objects cannot be joined with each other"),
                },
            };
            self.work += joined
                .as_str()
                .map_or(joined.as_slice().len(), |text| text.len() / 64);
            whole = Some(joined);
        }
        Ok(whole)
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Array(_) | Value::Hash(_) => None,
        Value::Str(text) => Some(text.to_string()),
        scalar => json::to_string(scalar).ok(),
    }
}

/// The later object's keys come first, as in Ruby's library.
fn merge(earlier: Value, later: Value) -> Value {
    let (Value::Hash(fields), Value::Hash(mut merged)) = (earlier, later.clone()) else {
        return later;
    };
    for (key, value) in fields.into_map() {
        let value = match merged.get(&key).cloned() {
            Some(winner) => with_stack(|| merge(value, winner)),
            None => value,
        };
        merged.insert(key, value);
    }
    merged.into()
}
