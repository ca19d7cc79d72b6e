//! Methods that match regular expressions.

use bunraku_base::{Captures, Regex, Str};
use bunraku_value::{Value, ruby, text};

use super::{Answer, Message};
use crate::interpreter::{Flow, Interpreter, LastMatch, text_of};
use crate::objects::{Match, Object};

pub(super) const NAMES: &str = "match match? scan sub gsub captures pre_match post_match source";

impl Interpreter<'_> {
    /// Matches, and sets `$1`.
    pub(super) fn search(&mut self, regex: &Regex, text: &Str) -> Flow<Option<Match>> {
        let found = regex.captures(text)?.map(|captures| Match {
            text: text.clone(),
            regex: regex.clone(),
            captures,
        });
        self.last_match = found.clone().map_or(LastMatch::None, LastMatch::Found);
        Ok(found)
    }

    /// The methods of a string that take a pattern.
    pub(super) fn pattern_method(&mut self, text: &Str, message: Message<'_>) -> Answer {
        let (regex, rest) = match (message.name, message.arguments) {
            (_, [Value::Regexp(regex), rest @ ..]) => (regex.clone(), rest),
            ("match" | "match?", [Value::Str(source)]) => (Regex::new(source)?, &[][..]),
            ("sub" | "gsub" | "scan", [Value::Str(plain), rest @ ..]) => {
                (Regex::new(&text::escape_regexp(plain))?, rest)
            }
            _ => return Ok(None),
        };
        let group = |found: Option<Match>, number| found.map(|found| found.group(number)).into();
        Ok(Some(match (message.name, rest, message.block) {
            ("=~", [], None) => self
                .search(&regex, text)?
                .map(|found| text[..found.captures.whole().start].chars().count())
                .into(),
            ("match", [], None) => self.search(&regex, text)?.map(Object::Match).into(),
            ("match?", [], None) => regex.is_match(text)?.into(),
            ("[]" | "slice", [], None) => group(self.search(&regex, text)?, 0),
            ("[]" | "slice", [Value::Int(number @ 0..)], None) => {
                group(self.search(&regex, text)?, *number as usize)
            }
            ("scan", [], None) => {
                self.last_match = LastMatch::Unknown;
                let result = |found: &Captures| match found.groups(text).len() {
                    1 => Value::from(found.get(text, 0)),
                    _ => found.groups(text).skip(1).collect(),
                };
                regex.all_captures(text)?.iter().map(result).collect()
            }
            ("sub" | "gsub", [Value::Str(_) | Value::Hash(_)], None)
            | ("sub" | "gsub", [], Some(_)) => {
                let replaced = ruby::substitute(text, &regex, message.name == "gsub", |found| {
                    self.replacement(text, &regex, found, message)
                });
                self.last_match = LastMatch::Unknown;
                replaced?.into()
            }
            _ => {
                self.last_match = LastMatch::Unknown;
                return Ok(None);
            }
        }))
    }

    /// What `sub` or `gsub` puts in the place of one match.
    fn replacement(
        &mut self,
        text: &Str,
        regex: &Regex,
        captures: &Captures,
        message: Message<'_>,
    ) -> Flow<String> {
        let matched = Value::from(captures.get(text, 0));
        let value = match (message.arguments.get(1), message.block) {
            (Some(Value::Str(template)), _) => {
                return Ok(ruby::expand(template, text, regex, captures)?);
            }
            (_, Some(block)) => {
                self.last_match = LastMatch::Found(Match {
                    text: text.clone(),
                    regex: regex.clone(),
                    captures: captures.clone(),
                });
                self.pass(block, &[matched])?
            }
            (table, _) => table
                .and_then(|table| table.as_hash()?.get(&matched))
                .cloned()
                .into(),
        };
        Ok(text_of(&value)?.into())
    }

    pub(super) fn regexp_method(&mut self, regex: &Regex, message: Message<'_>) -> Answer {
        match (message.name, message.arguments) {
            ("=~" | "match" | "match?", [Value::Str(text)]) => {
                let arguments = &[regex.clone().into()];
                self.pattern_method(
                    text,
                    Message {
                        arguments,
                        ..message
                    },
                )
            }
            ("source", []) if !regex.source().contains('/') => Ok(Some(regex.source().into())),
            _ => Ok(None),
        }
    }
}

pub(super) fn match_method(found: &Match, message: Message<'_>) -> Option<Value> {
    Some(match (message.name, message.arguments) {
        ("[]", [Value::Int(number @ 0..)]) => found.group(*number as usize),
        ("[]", [Value::Str(name) | Value::Symbol(name)]) => {
            let mut names = found.regex.group_names().into_iter();
            let (_, numbers) = names.find(|(known, _)| known == name)?;
            let [number] = numbers[..] else { return None };
            found.group(number)
        }
        ("captures", []) => found.captures.groups(&found.text).skip(1).collect(),
        ("to_a", []) => found.captures.groups(&found.text).collect(),
        ("pre_match", []) => found.text[..found.captures.whole().start].into(),
        ("post_match", []) => found.text[found.captures.whole().end..].into(),
        _ => return None,
    })
}
