//! The part of Ruby in which a Puppetfile declares things: calls whose arguments are literals.
//! Only a file with more than that is run.

use std::path::Path;

use bunraku_base::{Diagnostic, Location, Log, Result, Source, Str, error};
use bunraku_ruby::{Host, Request, Setup};
use bunraku_value::{Hash, Value};

/// Such as `mod 'a', git: 'b'`.
pub(super) struct Statement {
    pub call: Str,
    pub arguments: Vec<Value>,
    pub options: Vec<(Str, Value)>,
    /// Without its text, where an address may hold a password.
    pub location: Location,
}

struct Reader<'a> {
    source: &'a Source,
    rest: &'a str,
}

pub(super) fn read(source: &Source) -> Result<Vec<Statement>> {
    let mut reader = Reader {
        source,
        rest: source.text(),
    };
    let mut statements = Vec::new();
    while reader.skip_lines() {
        if !reader.eat(";") {
            statements.push(reader.statement()?);
        }
    }
    Ok(statements)
}

/// The same, of a file that needs Ruby.
pub(super) fn run(source: &Source, ruby: Option<&Path>, log: &dyn Log) -> Result<Vec<Statement>> {
    let host = Host::start(
        Setup::bare(ruby.map(Path::to_owned)),
        "a Puppetfile with more than plain values",
        log,
    )?;
    let request = Request::RunPuppetfile {
        path: source.name(),
        text: source.text(),
    };
    let calls: Vec<((Str, u32), Vec<Value>, Hash)> = host.call_alone(request, log)?;
    let statement =
        |((call, line), arguments, options): ((Str, u32), Vec<Value>, Hash)| Statement {
            call,
            arguments,
            options: options
                .iter()
                .map(|(name, value)| (name.to_string().into(), value.clone()))
                .collect(),
            location: Location::Line {
                file: source.name().clone(),
                line,
            },
        };
    Ok(calls.into_iter().map(statement).collect())
}

impl<'a> Reader<'a> {
    fn location(&self) -> Location {
        let line = self
            .source
            .line((self.source.text().len() - self.rest.len()) as u32);
        Location::Line {
            file: self.source.name().clone(),
            line,
        }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        error!("expected {what}").at(self.location())
    }

    /// To the next token, or the end of the line.
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        while let Some(next_line) = ["\\\n", "\\\r\n"]
            .iter()
            .find_map(|end| self.rest.strip_prefix(end))
        {
            self.rest = next_line.trim_start_matches([' ', '\t']);
        }
        if self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|letter| letter != '\n');
        }
    }

    /// Answers whether anything is left.
    fn skip_lines(&mut self) -> bool {
        loop {
            if self.rest.starts_with("=begin") {
                self.rest = self
                    .rest
                    .split_once("\n=end")
                    .map_or("", |(_, after)| after);
            }
            if !self.eat("\n") {
                return !self.rest.is_empty();
            }
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks();
        let Some(rest) = self.rest.strip_prefix(token) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn word(&mut self) -> &'a str {
        let after = self
            .rest
            .trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
        let word = &self.rest[..self.rest.len() - after.len()];
        self.rest = after;
        word
    }

    fn string(&mut self, quote: char) -> Result<Value> {
        let mut text = String::new();
        let mut letters = self.rest.chars();
        while let Some(letter) = letters.next() {
            let rest = letters.as_str();
            match letter {
                '\\' if rest.starts_with(['\\', quote]) => text.extend(letters.next()),
                '\\' | '\n' => break,
                '#' if quote == '"' && rest.starts_with(['{', '$', '@']) => break,
                _ if letter == quote => {
                    self.rest = rest;
                    return Ok(text.into());
                }
                _ => text.push(letter),
            }
        }
        Err(self.expected("a string on one line, without escapes or interpolation"))
    }

    /// A literal, and whether it is the key of an option.
    fn value(&mut self) -> Result<(Value, bool)> {
        let value = if self.eat("'") {
            self.string('\'')?
        } else if self.eat("\"") {
            self.string('"')?
        } else if self.eat(":") {
            Value::Symbol(self.word().into())
        } else {
            match self.word() {
                key if !key.is_empty() && self.rest.starts_with(':') => key.into(),
                "true" => true.into(),
                "false" => false.into(),
                "nil" => Value::Undef,
                _ => return Err(self.expected("a string, a symbol, true or false")),
            }
        };
        Ok((value, self.eat("=>") || self.eat(":")))
    }

    fn statement(&mut self) -> Result<Statement> {
        let location = self.location();
        let call = self.word().into();
        let mut statement = Statement {
            call,
            arguments: Vec::new(),
            options: Vec::new(),
            location,
        };
        if !matches!(statement.call.as_str(), "forge" | "moduledir" | "mod") {
            return Err(
                self.expected("forge, moduledir or mod, or a comma at the end of the line before")
            );
        }
        let mut closers = Vec::new();
        if self.eat("(") {
            closers.push(")");
        }
        loop {
            self.skip_lines();
            if closers.last() != Some(&"}") && self.eat("{") {
                closers.push("}");
                continue;
            } else if closers
                .last()
                .is_some_and(|closer| self.rest.starts_with(closer))
            {
                break;
            }
            match self.value()? {
                (Value::Symbol(key) | Value::Str(key), true) => {
                    self.skip_lines();
                    statement.options.push((key, self.value()?.0));
                }
                (value, false) => statement.arguments.push(value),
                _ => return Err(self.expected("the name of an option")),
            }
            if !self.eat(",") {
                break;
            }
        }
        for closer in closers.into_iter().rev() {
            if !self.skip_lines() || !self.eat(closer) {
                return Err(self.expected(&format!("'{closer}'")));
            }
        }
        if self.eat("\n") || self.eat(";") || self.rest.is_empty() {
            Ok(statement)
        } else {
            Err(self.expected("a comma or the end of the line"))
        }
    }
}
