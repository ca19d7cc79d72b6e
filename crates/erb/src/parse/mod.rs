//! A strict parser for a part of Ruby. What it does not understand, it refuses.
//!
//! It reads characters and has no lexer, since Ruby's tokens depend on the grammar. This file has
//! the cursor and the variables. The grammar goes from `statements` through `operators` and `calls`
//! down to `literals`. `function` and `legacy` have what only the file of a function may hold.

mod calls;
mod function;
mod legacy;
mod literals;
mod operators;
mod statements;

use bunraku_base::{OrderedSet, Str, with_stack};

use crate::Doubt;
use crate::ast::{Call, Method, Node, Program, Variable};
use crate::scan::Script;
pub(crate) use function::function;
pub(crate) use legacy::legacy_function;

type Parsed<T = Node> = Result<T, Doubt>;

/// How deep the tree may be.
const DEPTH_LIMIT: usize = 150;
const KEYWORDS: &str = "alias and begin break case class def defined? do else elsif end ensure \
                        false for if in module next nil not or redo rescue retry return self \
                        super then true undef unless until when while yield BEGIN END";

/// The local variables of the template or of one method.
#[derive(Default)]
struct Frame {
    /// The names that are in scope, each with its slot.
    visible: Vec<(Str, usize)>,
    slots: usize,
    /// The slots that the code has named so far.
    named: Vec<usize>,
    /// How many blocks the parser is inside, in which `next` and `break` are allowed.
    open_blocks: usize,
    is_method: bool,
}

struct Parser<'s> {
    script: &'s Script,
    rest: &'s str,
    line: usize,
    depth: usize,
    frame: Frame,
    instance_variables: OrderedSet<Str>,
    methods: Vec<Method>,
    /// Calls that only a method of the template's own can answer, with their lines.
    unknown_calls: Vec<(Str, usize)>,
    /// The latest place at which a command may start, as the length of `rest` there. A command is a
    /// call whose arguments have no parentheses, and Ruby allows one only at certain places.
    command_start: usize,
    /// Whether a `do` here belongs to something further out, as in `for x in list do`.
    leaves_do: bool,
    /// A function's unknown methods and constants count only when they are reached.
    is_function: bool,
}

pub(crate) fn program(script: &Script) -> Parsed<Program> {
    let mut parser = Parser::new(script);
    let body = parser.statements()?;
    if !parser.rest.is_empty() {
        return parser.unexpected();
    }
    for (name, line) in &parser.unknown_calls {
        if !parser.methods.iter().any(|own| own.name == *name) {
            return Err(Doubt {
                line: *line,
                reason: format!("it uses '{name}'"),
            });
        }
    }
    Ok(parser.into_program(body))
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

impl<'s> Parser<'s> {
    fn new(script: &'s Script) -> Self {
        Self {
            script,
            rest: &script.code,
            line: 1,
            depth: 0,
            frame: Frame::default(),
            instance_variables: OrderedSet::default(),
            methods: Vec::new(),
            unknown_calls: Vec::new(),
            command_start: 0,
            leaves_do: false,
            is_function: false,
        }
    }

    fn into_program(self, body: Node) -> Program {
        let main = Method {
            name: Str::new(),
            defaults: Vec::new(),
            takes_rest: false,
            slots: self.frame.slots,
            body,
        };
        Program {
            main,
            methods: self.methods,
            instance_variables: self.instance_variables.into_iter().collect(),
            freezes_strings: false,
        }
    }

    fn refuse<T>(&self, what: impl std::fmt::Display) -> Parsed<T> {
        Err(Doubt {
            line: self.line,
            reason: format!("it uses {what}"),
        })
    }

    fn unexpected<T>(&self) -> Parsed<T> {
        let next: String = self
            .rest
            .chars()
            .take_while(|letter| !letter.is_control() && *letter != ';')
            .take(20)
            .collect();
        self.refuse(format_args!(
            "Ruby that is not understood, at '{}'",
            next.trim()
        ))
    }

    fn advance(&mut self, length: usize) -> &'s str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'s str {
        let length = self.rest.find(|letter| !wanted(letter));
        self.advance(length.unwrap_or(self.rest.len()))
    }

    /// Skips blanks and a comment, but no line break.
    fn skip_blanks(&mut self) {
        self.take_while(|letter| matches!(letter, ' ' | '\t' | '\r'));
        if self.rest.starts_with('#') {
            self.take_while(|letter| letter != '\n');
        } else if self.rest.starts_with("\\\n") {
            self.advance(2);
            with_stack(|| self.skip_blanks());
        }
    }

    fn skip_lines(&mut self) {
        while self.eat("\n") {}
    }

    /// The code before the cursor.
    fn behind(&self) -> &'s str {
        &self.script.code[..self.script.code.len() - self.rest.len()]
    }

    fn follows_blank(&self) -> bool {
        self.behind().ends_with([' ', '\t', '\n', '\r'])
    }

    /// Skips blanks, and tells whether `mark` comes next.
    fn sees(&mut self, mark: &str) -> bool {
        self.skip_blanks();
        self.rest.starts_with(mark)
    }

    /// Steps over `mark` if it comes next.
    fn eat(&mut self, mark: &str) -> bool {
        let found = self.sees(mark);
        if found {
            self.advance(mark.len());
        }
        found
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            self.unexpected()
        }
    }

    /// The name that comes next, with its `?` or `!`; empty if there is none.
    fn next_word(&mut self) -> &'s str {
        self.skip_blanks();
        let length = self.rest.find(|letter| !is_word(letter));
        let (word, after) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        // In `a != b` the `!` is the operator's, but in `a?== b` the `?` is the name's.
        let is_marked = !word.is_empty()
            && after.starts_with(['?', '!'])
            && (!after[1..].starts_with('=') || after[1..].starts_with("=="));
        &self.rest[..word.len() + usize::from(is_marked)]
    }

    fn take_word(&mut self) -> &'s str {
        let length = self.next_word().len();
        self.advance(length)
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.next_word() == word && self.eat(word)
    }

    fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) {
            Ok(())
        } else {
            self.unexpected()
        }
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > DEPTH_LIMIT {
            self.refuse(format_args!("nesting past the limit of {DEPTH_LIMIT}"))
        } else {
            Ok(())
        }
    }

    /// One level of the grammar's recursion. Loops inside that make the tree deeper call `deepen`.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let result = with_stack(|| parse(self));
        self.depth = depth;
        result
    }

    fn leaving_do<T>(
        &mut self,
        leaves_do: bool,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.leaves_do, leaves_do);
        let result = parse(self);
        self.leaves_do = outer;
        result
    }

    /// Notes that a command may start here.
    fn allow_command(&mut self) {
        self.skip_blanks();
        self.command_start = self.rest.len();
    }

    fn local(&mut self, name: &str) -> Option<Variable> {
        let mut visible = self.frame.visible.iter();
        let (_, slot) = visible.rfind(|(known, _)| known == name)?;
        self.frame.named.push(*slot);
        Some(Variable::Local(*slot))
    }

    fn declare(&mut self, name: &str) -> Variable {
        self.frame.visible.push((name.into(), self.frame.slots));
        self.frame.slots += 1;
        Variable::Local(self.frame.slots - 1)
    }

    fn local_name(&mut self) -> Parsed<&'s str> {
        let name = self.next_word();
        let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase() || first == '_')
            && name.ends_with(is_word);
        if is_plain && !is_keyword(name) && name != "_erbout" {
            Ok(self.take_word())
        } else {
            self.unexpected()
        }
    }

    /// Reads the name after an `@`, and gives its slot.
    fn instance_variable(&mut self) -> Parsed<usize> {
        let name = self.take_while(is_word);
        if name.is_empty()
            || name.starts_with("__")
            || name.starts_with(|first: char| first.is_ascii_digit())
        {
            return self.unexpected();
        }
        let (slot, _) = self.instance_variables.insert_full(name.into());
        Ok(slot)
    }

    /// A call on the current line, without a block.
    fn send(&self, receiver: Node, name: &str, arguments: Vec<Node>) -> Call {
        Call {
            receiver: Some(receiver),
            name: name.into(),
            arguments,
            block: None,
            skips_nil: false,
            is_last: false,
            line: self.line,
        }
    }
}

impl From<Call> for Node {
    fn from(call: Call) -> Self {
        Self::Call(Box::new(call))
    }
}
