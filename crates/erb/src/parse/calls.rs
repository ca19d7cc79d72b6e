//! Names, calls and their arguments.

use bunraku_value::Value;

use super::{Parsed, Parser, is_keyword, is_word};
use crate::ast::{Block, Call, Node, Target, Variable};
use crate::{methods, objects};

impl Parser<'_> {
    /// A value, and the calls and indexes that follow it.
    pub(super) fn chain(&mut self, may_be_command: bool) -> Parsed {
        let mut node = self.primary(may_be_command)?;
        loop {
            self.skip_blanks();
            // A line that starts with a dot goes on with the chain.
            let next_line = self.rest.trim_start();
            if next_line.starts_with('.') && !next_line.starts_with("..") {
                self.skip_lines();
            }
            let skips_nil = self.eat("&.");
            if skips_nil || (!self.sees("..") && self.eat(".")) {
                self.skip_lines();
                let name = self.take_word();
                let stand_in = self.stand_in_for_method(name)?;
                let call = Call {
                    skips_nil,
                    ..self.send(node, name, Vec::new())
                };
                let call = self.finish_call(call, may_be_command)?;
                node = stand_in.unwrap_or(call.into());
            } else if self.eat("[") {
                let arguments = self.list("]")?;
                node = self.send(node, "[]", arguments).into();
            } else {
                return Ok(node);
            }
            self.deepen()?;
        }
    }

    fn primary(&mut self, may_be_command: bool) -> Parsed {
        let word = self.next_word();
        if word.is_empty() || word.starts_with(|first: char| first.is_ascii_digit()) {
            return self.literal();
        }
        let after = &self.rest[word.len()..];
        if is_keyword(word) {
            self.take_word();
            return self.leaving_do(false, |this| this.keyword(word));
        }
        if word.starts_with(|first: char| first.is_ascii_uppercase()) && !after.starts_with('(') {
            return self.constant(may_be_command);
        }
        let start = self.rest;
        self.take_word();
        if !after.starts_with('(')
            && let Some(variable) = self.local(word)
        {
            return Ok(Node::Variable(variable));
        }
        if self.assignment_operator().is_some() {
            self.rest = start;
            let name = self.local_name()?;
            return Ok(Node::Variable(self.declare(name)));
        }
        if !methods::is_global(word) {
            self.unknown_calls.push((word.into(), self.line));
        }
        let call = Call {
            receiver: None,
            ..self.send(Node::NIL, word, Vec::new())
        };
        self.finish_call(call, may_be_command).map(Node::from)
    }

    fn constant(&mut self, may_be_command: bool) -> Parsed {
        let mut name = self.take_while(is_word).to_string();
        while self.rest.starts_with("::") {
            name.extend([self.advance(2), self.take_while(is_word)]);
        }
        match objects::constant(&name) {
            Some(class) => Ok(Node::Literal(class)),
            None if self.is_function && name == "Puppet" && self.eat_method("debug") => {
                let call = self.send(Node::NIL, "debug", Vec::new());
                Ok(Node::Debug(
                    self.finish_call(call, may_be_command)?.arguments,
                ))
            }
            None => self.unknown(format!("the constant {name}")),
        }
    }

    /// Steps over `.name` if it comes next.
    fn eat_method(&mut self, name: &str) -> bool {
        let after = self.rest.strip_prefix('.');
        let after = after.and_then(|after| after.strip_prefix(name));
        let is_next = after.is_some_and(|after| after.starts_with(['(', ' ']));
        is_next && self.eat(".") && self.eat(name)
    }

    fn unknown(&self, what: String) -> Parsed {
        if self.is_function {
            Ok(Node::Unknown(what))
        } else {
            self.refuse(what)
        }
    }

    /// What takes the place of a call, if no receiver has this method.
    fn stand_in_for_method(&self, name: &str) -> Parsed<Option<Node>> {
        if methods::is_known(name) || (self.is_function && methods::is_known_in_functions(name)) {
            return Ok(None);
        }
        if !name.starts_with(char::is_alphabetic) {
            return self.refuse(format_args!("the method '{name}'"));
        }
        self.unknown(format!("the method '{name}'")).map(Some)
    }

    /// Reads the arguments and the block that follow a method's name.
    fn finish_call(&mut self, mut call: Call, may_be_command: bool) -> Parsed<Call> {
        if !self.follows_blank() && self.rest.starts_with('(') {
            self.advance(1);
            self.allow_command();
            call.arguments = self.list(")")?;
        } else if self.sees_argument() {
            if !may_be_command || self.rest.starts_with("()") {
                return self.unexpected();
            }
            call.arguments = self.leaving_do(true, |this| this.items(None))?;
            if self.sees("{") {
                return self.unexpected();
            }
        }
        let is_block = |last: &mut Node| matches!(last, Node::BlockArgument(_));
        call.block = match call.arguments.pop_if(is_block) {
            Some(Node::BlockArgument(block)) => Some(*block),
            _ => self.block()?,
        };
        Ok(call)
    }

    /// Whether Ruby would take what follows a method's name for an argument without parentheses.
    fn sees_argument(&mut self) -> bool {
        let word = self.next_word();
        // A `?` ends a name, so in `include?'a'` no blank is needed.
        let starts_value = self
            .rest
            .starts_with(|first| is_word(first) || "'\"@".contains(first));
        let follows_question = starts_value && self.behind().ends_with('?');
        if !self.follows_blank() && !follows_question {
            return false;
        }
        // `a -1` is a call with an argument, and `a - 1` a subtraction.
        let second = self.rest.chars().nth(1);
        let is_attached = second.is_some_and(|second| !second.is_whitespace());
        match self.rest.as_bytes() {
            _ if !word.is_empty() => {
                !is_keyword(word) || matches!(word, "nil" | "true" | "false" | "defined?")
            }
            [b'"' | b'\'' | b'@' | b'$' | b'[' | b'(', ..] => true,
            [b'&', b'&' | b'.', ..]
            | [b'!', b'=' | b'~', ..]
            | [b'+' | b'-' | b'*' | b'/', b'=', ..] => false,
            [b'<', b'<', third, ..] | [b'*', b'*', third, ..] => !third.is_ascii_whitespace(),
            [b':' | b'/' | b'%' | b'-' | b'+' | b'*' | b'&' | b'?', ..] => is_attached,
            [b'!', ..] => true,
            _ => false,
        }
    }

    /// The items after an opening bracket, and the closing one.
    pub(super) fn list(&mut self, close: &str) -> Parsed<Vec<Node>> {
        let items = self.leaving_do(false, |this| this.items(Some(close)))?;
        self.skip_lines();
        self.expect(close)?;
        Ok(items)
    }

    /// Arguments or elements. The `key => value` pairs at the end make one hash.
    fn items(&mut self, close: Option<&str>) -> Parsed<Vec<Node>> {
        let mut items = Vec::new();
        let mut pairs = Vec::new();
        loop {
            self.skip_lines();
            if close.is_some_and(|close| self.sees(close)) {
                break;
            }
            match (self.label(), pairs.is_empty()) {
                (Some(key), _) => pairs.extend([key, self.pair_value()?]),
                (None, true) if self.eat("*") => items.push(Node::Splat(self.expression()?.into())),
                (None, true) if close != Some("]") && self.eat("&:") => {
                    items.push(self.method_as_block()?)
                }
                (None, is_before_pairs) => match self.expression()? {
                    key if self.eat("=>") => pairs.extend([key, self.pair_value()?]),
                    item if is_before_pairs => items.push(item),
                    _ => return self.unexpected(),
                },
            }
            if !self.eat(",") {
                break;
            }
        }
        if !pairs.is_empty() {
            items.push(Node::Hash(pairs));
        }
        Ok(items)
    }

    /// Reads a hash, after its `{`.
    pub(super) fn hash(&mut self) -> Parsed {
        let mut pairs = Vec::new();
        self.skip_lines();
        while !self.sees("}") {
            let key = match self.label() {
                Some(key) => key,
                None => {
                    let key = self.expression()?;
                    self.expect("=>")?;
                    key
                }
            };
            pairs.extend([key, self.pair_value()?]);
            let goes_on = self.eat(",");
            self.skip_lines();
            if !goes_on {
                break;
            }
        }
        self.expect("}")?;
        Ok(Node::Hash(pairs))
    }

    fn pair_value(&mut self) -> Parsed {
        self.skip_lines();
        self.expression()
    }

    /// Takes a key that is written as `name: `.
    fn label(&mut self) -> Option<Node> {
        let word = self.next_word();
        if !word.starts_with(char::is_alphabetic) || !self.rest[word.len()..].starts_with(": ") {
            return None;
        }
        self.advance(word.len() + 1);
        Some(Node::Literal(Value::Symbol(word.into())))
    }

    /// Reads the name after `&:`, as the block `{ |element| element.name }`.
    fn method_as_block(&mut self) -> Parsed {
        let name = self.take_word();
        let stand_in = self.stand_in_for_method(name)?;
        let slot = self.frame.slots;
        let element = Variable::Local(slot);
        self.frame.slots += 1;
        let call = self.send(Node::Variable(element), name, Vec::new());
        let block = Block {
            parameters: vec![Target::Variable(element)],
            slots: slot..slot + 1,
            captures: Vec::new(),
            body: stand_in.unwrap_or(call.into()),
            is_method: true,
        };
        Ok(Node::BlockArgument(block.into()))
    }
}
