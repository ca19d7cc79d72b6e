//! HOCON's syntax.

use std::path::Path;

use bunraku_base::{Diagnostic, Location, Map, OrderedMap, Result, Source, Str, error, with_stack};

use super::{Node, assign};
use crate::document::too_deep;
use crate::{NESTING_LIMIT, Value, json};

/// Text without quotes cannot hold these.
const RESERVED: &str = "$\"{}[]:=,+#`^?!@*&\\";

pub(super) type Fields = OrderedMap<Str, Node>;

pub(super) struct Parser<'a> {
    source: &'a Source,
    pub rest: &'a str,
    /// The keys that lead to the field that is being read.
    pub path: Vec<Str>,
    pub depth: usize,
    /// The line of each top-level key.
    pub lines: Map<Str, u32>,
    /// Where `include "name"` looks.
    pub folder: Option<&'a Path>,
    /// How many keys of `path` lead to where this file is included.
    pub included_at: usize,
    pub include_depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, folder: Option<&'a Path>) -> Self {
        Self {
            source,
            rest: source.text(),
            path: Vec::new(),
            depth: 0,
            lines: Map::default(),
            folder,
            included_at: 0,
            include_depth: 0,
        }
    }

    /// The top-level fields.
    pub fn document(&mut self) -> Result<Fields> {
        self.skip_lines();
        let close = if self.eat("{") { "}" } else { "" };
        let fields = self.fields(close)?;
        self.skip_lines();
        if self.rest.is_empty() {
            Ok(fields)
        } else {
            Err(self.expected("the end of the file"))
        }
    }

    fn line(&self) -> u32 {
        self.source
            .line((self.source.text().len() - self.rest.len()) as u32)
    }

    pub fn here(&self, error: Diagnostic) -> Diagnostic {
        error.at(Location::Line {
            file: self.source.name().clone(),
            line: self.line(),
        })
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        self.here(error!("this is not valid HOCON: expected {what}"))
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(word) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(stop).unwrap_or(self.rest.len()))
    }

    fn blanks(&mut self) -> &'a str {
        self.take_until(|letter| letter == '\n' || !letter.is_whitespace())
    }

    /// Skips blanks, comments and line breaks, and tells whether a line ended.
    pub fn skip_lines(&mut self) -> bool {
        let mut ended = false;
        loop {
            self.blanks();
            if self.eat("#") || self.eat("//") {
                self.take_until(|letter| letter == '\n');
            }
            if !self.eat("\n") {
                return ended;
            }
            ended = true;
        }
    }

    fn eat_closing(&mut self, close: &str) -> bool {
        if close.is_empty() {
            self.rest.is_empty()
        } else {
            self.eat(close)
        }
    }

    /// Reads items up to `close`; the empty text closes at the end of the file.
    fn items(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.depth += 1;
        self.skip_lines();
        let mut separated = true;
        while !self.eat_closing(close) {
            if !separated {
                return Err(self.expected("a comma or a new line"));
            }
            with_stack(|| item(self))?;
            let line_ended = self.skip_lines();
            let has_comma = self.eat(",");
            separated = line_ended || has_comma;
            self.skip_lines();
        }
        self.depth -= 1;
        Ok(())
    }

    fn fields(&mut self, close: &str) -> Result<Fields> {
        let mut fields = Fields::default();
        self.items(close, |parser| parser.field(&mut fields))?;
        Ok(fields)
    }

    fn field(&mut self, fields: &mut Fields) -> Result<()> {
        let line = self.line();
        let is_argument_next =
            |rest: &str| rest.starts_with(|next: char| next.is_whitespace() || next == '"');
        if self
            .rest
            .strip_prefix("include")
            .is_some_and(is_argument_next)
        {
            self.eat("include");
            for (key, node) in self.include()? {
                if self.path.is_empty() {
                    self.lines.insert(key.clone(), line);
                }
                assign(fields, key, node);
            }
            return Ok(());
        }
        let keys = self.keys()?;
        let outer = self.path.len();
        self.path.extend(keys.iter().cloned());
        self.skip_lines();
        let appends = self.eat("+=");
        if !(appends || self.eat("=") || self.eat(":") || self.rest.starts_with('{')) {
            return Err(self.expected("'=', ':' or '{' after a key"));
        }
        self.skip_lines();
        let mut node = self.value()?;
        if appends {
            // `a += 1` is short for `a = ${?a} [1]`.
            let own = Node::Reference {
                path: self.path.clone(),
                optional: true,
                included_at: 0,
            };
            node = Node::Concatenation(vec![own, Node::List(vec![node])]);
        }
        self.path.truncate(outer);
        let Some((first, inner)) = keys.split_first() else {
            return Ok(());
        };
        if outer == 0 {
            self.lines.insert(first.clone(), line);
        }
        // `a.b.c = 1` is short for `a { b { c = 1 } }`.
        for key in inner.iter().rev() {
            node = Node::Object(Fields::from_iter([(key.clone(), node)]));
        }
        assign(fields, first.clone(), node);
        Ok(())
    }

    /// A dotted path.
    fn keys(&mut self) -> Result<Vec<Str>> {
        let mut keys = Vec::new();
        let mut key = None::<Str>;
        loop {
            let gap = self.blanks();
            let piece = if self.rest.starts_with('"') {
                Some(self.quoted()?)
            } else {
                self.unquoted(".").map(Str::from)
            };
            match (piece, &mut key) {
                (Some(piece), Some(key)) => key.push_str(&format!("{gap}{piece}")),
                (Some(piece), None) => key = Some(piece),
                (None, _) => {
                    keys.push(key.take().ok_or_else(|| self.expected("a key"))?);
                    if !self.eat(".") {
                        return Ok(keys);
                    }
                }
            }
        }
    }

    /// Text without quotes, which also ends at any character of `also`.
    fn unquoted(&mut self, also: &str) -> Option<&'a str> {
        let stops = |letter: char| {
            letter.is_whitespace() || RESERVED.contains(letter) || also.contains(letter)
        };
        let word = self.rest.split(stops).next()?.split("//").next()?;
        Some(self.take(word.len())).filter(|word| !word.is_empty())
    }

    pub fn quoted(&mut self) -> Result<Str> {
        if self.eat("\"\"\"") {
            let end = self
                .rest
                .find("\"\"\"")
                .ok_or_else(|| self.expected("three closing quotes"))?;
            let extra_quotes = self.rest[end + 3..]
                .bytes()
                .take_while(|&byte| byte == b'"')
                .count();
            let text = self.take(end + extra_quotes);
            self.take(3);
            return Ok(text.into());
        }
        // Starting as if escaped steps over the opening quote.
        let mut escaped = true;
        let end = self.rest.find(|letter| {
            let closes = letter == '"' && !escaped;
            escaped = letter == '\\' && !escaped;
            closes
        });
        match end.map(|end| json::parse(self.take(end + 1), "")) {
            Some(Ok(Value::Str(text))) => Ok(text),
            _ => Err(self.expected("a closing quote")),
        }
    }

    fn value(&mut self) -> Result<Node> {
        if self.depth + self.path.len() > NESTING_LIMIT {
            return Err(self.here(too_deep()));
        }
        let mut parts = Vec::new();
        let mut word = None;
        loop {
            let gap = self.blanks();
            let part = if self.eat("{") {
                Node::Object(self.fields("}")?)
            } else if self.eat("[") {
                let mut nodes = Vec::new();
                self.items("]", |parser| {
                    nodes.push(parser.value()?);
                    Ok(())
                })?;
                Node::List(nodes)
            } else if self.eat("${") {
                let optional = self.eat("?");
                let keys = self.keys()?;
                if !self.eat("}") {
                    return Err(self.expected("'}'"));
                }
                Node::Reference {
                    path: [&self.path[..self.included_at], &keys].concat(),
                    optional,
                    included_at: self.included_at,
                }
            } else if self.rest.starts_with('"') {
                Node::Scalar(self.quoted()?.into())
            } else if let Some(text) = self.unquoted("") {
                word = Some(text);
                Node::Scalar(text.into())
            } else {
                break;
            };
            if !gap.is_empty() && !parts.is_empty() {
                parts.push(Node::Gap(gap.into()));
            }
            parts.push(part);
        }
        match (parts.len(), word.and_then(literal)) {
            (0, _) => Err(self.expected("a value")),
            (1, Some(literal)) => Ok(Node::Scalar(literal)),
            (1, None) => Ok(parts.remove(0)),
            _ => Ok(Node::Concatenation(parts)),
        }
    }
}

/// The number, boolean or null that a lone word stands for.
///
/// Ruby's library reads a leading zero as octal, and makes an integer of a whole float.
fn literal(word: &str) -> Option<Value> {
    match json::parse(word, "") {
        Ok(Value::Float(number)) if number.fract() == 0.0 && number.abs() < 1e18 => {
            Some(Value::Int(number as i64))
        }
        Ok(value) => Some(value),
        Err(_) => i64::from_str_radix(word.strip_prefix('0')?, 8)
            .ok()
            .map(Value::Int),
    }
}
