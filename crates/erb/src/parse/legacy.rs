//! The file of a function of the legacy interface: one `newfunction`, whose block acts as a method.

use bunraku_base::Str;
use bunraku_value::Value;

use super::function::plugin;
use super::{Frame, Parsed, Parser, is_word};
use crate::LegacyFunction;
use crate::ast::{Method, Node};

const MODULE: &str = "Puppet::Parser::Functions";
/// Stands for the heredoc of the option `doc`.
const DOC: &str = "HEREDOC";

struct Options {
    gives_value: bool,
    arity: i64,
    has_heredoc: bool,
}

pub(crate) fn legacy_function(text: &str, name: &str) -> Parsed<LegacyFunction> {
    let shortened = without_heredoc(text);
    let (program, options) = plugin(shortened.as_deref().unwrap_or(text), |parser| {
        let options = parser.newfunction(name)?;
        if options.has_heredoc == shortened.is_some() {
            Ok(options)
        } else {
            parser.refuse("a heredoc")
        }
    })?;
    Ok(LegacyFunction {
        program,
        gives_value: options.gives_value,
        arity: options.arity,
    })
}

/// The text with [`DOC`] and blank lines in place of the heredoc, if that runs no code.
fn without_heredoc(text: &str) -> Option<String> {
    let mut lines = Vec::from_iter(text.lines().map(String::from));
    let is_code = |line: &str| !line.trim_start().starts_with('#');
    let first = lines
        .iter()
        .position(|line| is_code(line) && line.contains("<<"))?;
    let (before, opening) = lines[first].split_once("<<")?;
    let marker = opening.strip_prefix(['-', '~'])?;
    let is_raw = marker.starts_with('\'');
    let marker = marker.strip_prefix('\'').unwrap_or(marker);
    let (word, after) = marker.split_at(
        marker
            .find(|letter| !is_word(letter))
            .unwrap_or(marker.len()),
    );
    let after = if is_raw {
        after.strip_prefix('\'')?
    } else {
        after
    };
    let length = lines[first + 1..]
        .iter()
        .position(|line| line.trim_start() == word)?;

    let body = first + 1..=first + 1 + length;
    let is_plain = |line: &String| {
        let marks = ["#{", "#@", "#$", "\\u", "\\x", "\\c", "\\C", "\\M"];
        !line.ends_with('\\') && !marks.iter().any(|mark| line.contains(mark))
    };
    let is_doc = ["doc =>", "doc:"]
        .iter()
        .any(|key| before.trim_end().ends_with(key));
    if word.is_empty() || !is_doc || !(is_raw || lines[body.clone()].iter().all(is_plain)) {
        return None;
    }
    lines[first] = [before, DOC, after].concat();
    lines[body].fill(String::new());
    Some(lines.join("\n"))
}

impl Parser<'_> {
    fn newfunction(&mut self, name: &str) -> Parsed<Options> {
        let is_in_module = self.eat_word("module");
        self.expect(MODULE)?;
        if is_in_module {
            self.skip_lines();
        } else if !self.eat("::") {
            self.expect(".")?;
        }
        self.expect("newfunction(")?;
        let arguments = self.list(")")?;
        let options = match &arguments[..] {
            [Node::Literal(Value::Symbol(own))] if own == name => self.options(&[])?,
            [Node::Literal(Value::Symbol(own)), Node::Hash(pairs)] if own == name => {
                self.options(pairs)?
            }
            _ => return self.refuse("another name, or unusual options"),
        };
        self.block_as_method()?;
        if is_in_module {
            self.skip_lines();
            self.expect_word("end")?;
        }
        Ok(options)
    }

    fn options(&self, pairs: &[Node]) -> Parsed<Options> {
        let mut options = Options {
            gives_value: false,
            arity: -1,
            has_heredoc: false,
        };
        for pair in pairs.chunks(2) {
            let [Node::Literal(Value::Symbol(key)), value] = pair else {
                return self.refuse("unusual options");
            };
            match (key.as_str(), value) {
                ("type", Node::Literal(Value::Symbol(kind)))
                    if kind == "rvalue" || kind == "statement" =>
                {
                    options.gives_value = kind == "rvalue";
                }
                ("arity", Node::Literal(Value::Int(arity))) => options.arity = *arity,
                ("doc", Node::Literal(_)) => {}
                ("doc", Node::Unknown(what)) if what.ends_with(DOC) => options.has_heredoc = true,
                _ => return self.refuse("unusual options"),
            }
        }
        Ok(options)
    }

    fn block_as_method(&mut self) -> Parsed<()> {
        self.frame = Frame {
            is_method: true,
            ..Frame::default()
        };
        self.expect_word("do")?;
        self.expect("|")?;
        let parameter = self.local_name()?;
        self.declare(parameter);
        self.expect("|")?;
        let body = self.statements_with_rescue()?;
        self.expect_word("end")?;
        self.methods.push(Method {
            name: Str::new(),
            defaults: vec![None],
            takes_rest: false,
            slots: std::mem::take(&mut self.frame).slots,
            body,
        });
        Ok(())
    }
}
