//! From PQL to the same query as nested arrays.

use bunraku_base::{Diagnostic, Result, Str, bail, error, with_stack};
use bunraku_value::{Value, json};

use super::deeper;

/// What may follow a backslash in JSON.
const JSON_ESCAPES: [char; 9] = ['"', '\\', '/', 'b', 'f', 'n', 'r', 't', 'u'];

/// A field as it is written, before its entity is known.
#[derive(Default)]
pub(super) struct WrittenField {
    label: Str,
    pub name: Str,
    /// Keys, indexes, and the patterns of `match()`.
    pub path: Vec<Value>,
    pub has_match: bool,
}

struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
    depth: usize,
}

macro_rules! list {
    ($($part:expr),*) => { Value::from(vec![$(Value::from($part)),*]) };
}

pub(super) fn parse(text: &str) -> Result<Value> {
    let mut parser = Parser::new(text);
    let query = parser.query()?;
    parser.end()?;
    Ok(query)
}

pub(super) fn parse_field(text: &str) -> Result<WrittenField> {
    let mut parser = Parser::new(text);
    let field = parser.field()?;
    parser.end()?;
    Ok(field)
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-' | '?')
}

fn is_key_letter(letter: char) -> bool {
    !letter.is_whitespace() && !".\",[]!<=>~(){}".contains(letter)
}

impl<'t> Parser<'t> {
    fn new(text: &'t str) -> Self {
        Self {
            text,
            rest: text,
            depth: 0,
        }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let column = self.text[..self.text.len() - self.rest.len()]
            .chars()
            .count()
            + 1;
        match self.rest.chars().take(20).collect::<String>().as_str() {
            "" => error!("the query ends where {what} should follow"),
            found => error!("the query needs {what} at character {column}, where it has '{found}'"),
        }
    }

    fn end(&mut self) -> Result<()> {
        if self.rest.trim().is_empty() {
            Ok(())
        } else {
            Err(self.expected("its end"))
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let Some(after) = self.rest.strip_prefix(token) else {
            return false;
        };
        if token.ends_with(is_word_letter) && after.starts_with(is_word_letter) {
            return false;
        }
        self.rest = after;
        true
    }

    /// Takes the first of `tokens` that comes next.
    fn take_any(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.take(token))
    }

    fn need(&mut self, token: &str) -> Result<()> {
        if self.take(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("'{token}'")))
        }
    }

    fn comes(&self, first: char) -> bool {
        self.rest.trim_start().starts_with(first)
    }

    fn run_of(&mut self, what: &str, admits: fn(char) -> bool) -> Result<&'t str> {
        self.rest = self.rest.trim_start();
        let (run, rest) = self.rest.split_at(
            self.rest
                .find(|letter| !admits(letter))
                .unwrap_or(self.rest.len()),
        );
        if run.is_empty() {
            return Err(self.expected(what));
        }
        self.rest = rest;
        Ok(run)
    }

    fn separated(
        &mut self,
        separator: &str,
        item: fn(&mut Self) -> Result<Value>,
    ) -> Result<Vec<Value>> {
        let mut items = vec![item(self)?];
        while self.take(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The opening bracket is taken already.
    fn bracketed(
        &mut self,
        closing: &str,
        item: fn(&mut Self) -> Result<Value>,
    ) -> Result<Vec<Value>> {
        if self.take(closing) {
            return Ok(Vec::new());
        }
        let items = self.separated(",", item)?;
        self.need(closing)?;
        Ok(items)
    }

    fn nested(&mut self, part: fn(&mut Self) -> Result<Value>) -> Result<Value> {
        self.depth = deeper(self.depth)?;
        let value = with_stack(|| part(self));
        self.depth -= 1;
        value
    }

    fn query(&mut self) -> Result<Value> {
        let mut parts = vec![
            "from".into(),
            self.run_of("a kind of row, such as nodes", is_word_letter)?
                .into(),
        ];
        if self.take("[") {
            parts.push(list!["extract", self.bracketed("]", Self::column)?]);
        }
        self.need("{")?;
        let mut has_filter = false;
        while !self.take("}") {
            parts.push(if self.take("group") {
                self.need("by")?;
                std::iter::once("group_by".into())
                    .chain(self.separated(",", Self::column)?)
                    .collect()
            } else if self.take("order") {
                self.need("by")?;
                list!["order_by", self.separated(",", Self::order_key)?]
            } else if let Some(paging) = self.take_any(&["limit", "offset"]) {
                list![paging, self.literal()?]
            } else if !has_filter {
                has_filter = true;
                self.alternatives()?
            } else {
                return Err(self.expected("'and', 'or' or '}'"));
            });
        }
        Ok(parts.into())
    }

    fn column(&mut self) -> Result<Value> {
        let label = self.label()?;
        if !self.take("(") {
            return Ok(label);
        }
        let argument = |this: &mut Self| {
            if this.comes('"') || this.comes('\'') {
                this.literal()
            } else {
                this.label()
            }
        };
        Ok(["function".into(), label]
            .into_iter()
            .chain(self.bracketed(")", argument)?)
            .collect())
    }

    fn order_key(&mut self) -> Result<Value> {
        let label = self.label()?;
        let direction = self.take_any(&["desc", "asc"]).unwrap_or("asc");
        Ok(list![label, direction])
    }

    fn joined(&mut self, operator: &str, part: fn(&mut Self) -> Result<Value>) -> Result<Value> {
        let mut parts = self.separated(operator, part)?;
        Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            std::iter::once(operator.into()).chain(parts).collect()
        })
    }

    fn alternatives(&mut self) -> Result<Value> {
        self.joined("or", |this| {
            this.joined("and", |this| this.nested(Self::test))
        })
    }

    fn test(&mut self) -> Result<Value> {
        if self.take("!") {
            return Ok(list!["not", self.nested(Self::test)?]);
        }
        if self.take("(") {
            let inner = self.alternatives()?;
            self.need(")")?;
            return Ok(inner);
        }
        let subject = if self.take("[") {
            self.bracketed("]", Self::label)?.into()
        } else {
            self.label()?
        };
        if self.take("{") {
            let test = if self.comes('}') {
                None
            } else {
                Some(self.alternatives()?)
            };
            self.need("}")?;
            return Ok(["subquery".into(), subject]
                .into_iter()
                .chain(test)
                .collect());
        }
        if self.take("in") {
            let source = if self.comes('[') {
                list!["array", self.literal()?]
            } else {
                self.query()?
            };
            return Ok(list!["in", subject, source]);
        }
        if self.take("is") {
            let is_null = !self.take("not");
            self.need("null")?;
            return Ok(list!["null?", subject, is_null]);
        }
        let operator = self.take_any(&["!=", "!~", "<=", ">=", "~>", "=", "<", ">", "~"]);
        let operator = operator.ok_or_else(|| self.expected("a comparison, such as '='"))?;
        if operator == "=" && self.comes('=') {
            bail!("a query compares with '=', not with '=='");
        }
        let test = list![operator.trim_start_matches('!'), subject, self.literal()?];
        Ok(if operator.starts_with('!') {
            list!["not", test]
        } else {
            test
        })
    }

    fn label(&mut self) -> Result<Value> {
        Ok(self.field()?.label.into())
    }

    fn field(&mut self) -> Result<WrittenField> {
        let start = self.rest.trim_start();
        let mut field = WrittenField {
            name: self.run_of("a field", is_word_letter)?.into(),
            ..WrittenField::default()
        };
        loop {
            if let Some(rest) = self.rest.strip_prefix(".match(") {
                self.rest = rest;
                field.path.push(self.quoted_pattern()?);
                field.has_match = true;
            } else if let Some(rest) = self.rest.strip_prefix('.') {
                self.rest = rest;
                let key = if self.comes('"') {
                    self.quoted()?
                } else {
                    self.run_of("a key", is_key_letter)?.into()
                };
                field.path.push(key);
            } else if self.rest.starts_with('[') && !field.path.is_empty() && self.take("[") {
                field.path.push(self.literal()?);
                self.need("]")?;
            } else {
                field.label = start[..start.len() - self.rest.len()].into();
                return Ok(field);
            }
        }
    }

    /// What follows `match(`.
    fn quoted_pattern(&mut self) -> Result<Value> {
        if !self.comes('"') && !self.comes('\'') {
            return Err(self.expected("a pattern in quotes"));
        }
        let pattern = self.quoted()?;
        self.need(")")?;
        Ok(pattern)
    }

    fn literal(&mut self) -> Result<Value> {
        if self.comes('"') {
            return self.escaped();
        }
        if self.comes('\'') {
            return self.quoted();
        }
        if self.take("[") {
            return self
                .bracketed("]", |this| this.nested(Self::literal))
                .map(Value::from);
        }
        if let Some(word) = self.take_any(&["true", "false"]) {
            return Ok((word == "true").into());
        }
        let wrong = self.expected("a text in quotes, a number, true or false");
        let digits = self
            .run_of("", |letter| {
                letter.is_ascii_digit() || "+-.eE".contains(letter)
            })
            .unwrap_or_default();
        if let Ok(whole) = digits.parse::<i64>() {
            return Ok(whole.into());
        }
        match digits.parse::<f64>() {
            Ok(fraction) if fraction.is_finite() => Ok(fraction.into()),
            _ => Err(wrong),
        }
    }

    /// In double quotes, escapes are those of JSON. Any other keeps its backslash.
    fn escaped(&mut self) -> Result<Value> {
        let mut letters = self.rest.trim_start().chars();
        let mut text = String::from_iter(letters.next());
        loop {
            match letters.next() {
                None => bail!("the query has a text whose quote is not closed"),
                Some('"') => break,
                Some('\\') if letters.as_str().starts_with(JSON_ESCAPES) => {
                    text.push('\\');
                    text.extend(letters.next());
                }
                Some(letter @ ('\\' | '\0'..' ')) => {
                    text += &format!("\\u{:04x}", u32::from(letter))
                }
                Some(letter) => text.push(letter),
            }
        }
        self.rest = letters.as_str();
        json::parse(&format!("{text}\""), "a text in the query")
    }

    /// Only the quote itself is escaped, so a pattern keeps its backslashes.
    fn quoted(&mut self) -> Result<Value> {
        let mut letters = self.rest.trim_start().chars();
        let quote = letters.next();
        let mut text = String::new();
        loop {
            match letters.next() {
                None => bail!("the query has a text whose quote is not closed"),
                letter if letter == quote => break,
                Some('\\') if letters.clone().next() == quote => text.extend(letters.next()),
                Some(letter) => text.push(letter),
            }
        }
        self.rest = letters.as_str();
        Ok(text.into())
    }
}
