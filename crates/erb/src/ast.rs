//! The tree of a template. Variables are numbered slots, since Ruby fixes them when it parses.

use std::ops::Range;

use bunraku_base::{RegexFlags, Str};
use bunraku_value::Value;

#[derive(Debug)]
pub(crate) struct Program {
    /// The template's own code, as a method without a name.
    pub main: Method,
    /// The methods that the template defines with `def`.
    pub methods: Vec<Method>,
    /// The names of the `@variables`, by slot.
    pub instance_variables: Vec<Str>,
    /// The file says `frozen_string_literal`.
    pub freezes_strings: bool,
}

#[derive(Debug)]
pub(crate) struct Method {
    pub name: Str,
    /// The parameters take the first slots. Each may have a default.
    pub defaults: Vec<Option<Node>>,
    /// The next slot is that of a `*rest`.
    pub takes_rest: bool,
    /// How many local variables it has.
    pub slots: usize,
    pub body: Node,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Variable {
    Local(usize),
    Instance(usize),
}

#[derive(Debug)]
pub(crate) enum Node {
    Literal(Value),
    /// Text outside the tags.
    Text(Str),
    /// `<%= … %>`, with its line.
    Insert(Box<Node>, usize),
    Interpolated(Vec<Node>),
    /// A pattern with interpolation. One without is a literal.
    Regexp(Box<Node>, RegexFlags),
    Array(Vec<Node>),
    Splat(Box<Node>),
    /// `&:name` among arguments, until the call takes it as its block.
    BlockArgument(Box<Block>),
    /// Keys and values in turn.
    Hash(Vec<Node>),
    Range {
        ends: Box<[Node; 2]>,
        exclusive: bool,
    },
    Variable(Variable),
    /// `$1`.
    Group(usize),
    /// `defined?(@name)`.
    Defined(usize),
    Sequence(Vec<Node>),
    /// The test, then what to do if it holds, and if not.
    If(Box<[Node; 3]>),
    And(Box<[Node; 2]>),
    Or(Box<[Node; 2]>),
    Not(Box<Node>),
    Case {
        subject: Box<Node>,
        /// The options of each `when`, and its body.
        arms: Vec<(Vec<Node>, Node)>,
        otherwise: Box<Node>,
    },
    Assign(Target, Box<Node>),
    Call(Box<Call>),
    /// Makes one of the program's methods known.
    Define(usize),
    Jump(Jump, Box<Node>),
    /// In a function: code that only Ruby can run, as "the constant Gem".
    Unknown(String),
    /// In a function: code with a `rescue`. Any error is left to Ruby, so the handlers are dropped.
    Rescued(Box<Node>),
    /// In a function: the arguments of `Puppet.debug`.
    Debug(Vec<Node>),
}

impl Node {
    pub const NIL: Self = Self::Literal(Value::Undef);

    /// For code whose value a method returns.
    pub fn mark_last_calls(&mut self) {
        match self {
            Self::Sequence(all) => {
                if let Some(last) = all.last_mut() {
                    last.mark_last_calls();
                }
            }
            Self::If(parts) => parts[1..].iter_mut().for_each(Self::mark_last_calls),
            Self::Rescued(body) => body.mark_last_calls(),
            Self::Call(call) => {
                call.is_last = true;
                // A lookup context's `cache` gives the value back, and does not look at it.
                if let (Some(_), "cache", [_, value]) =
                    (&call.receiver, call.name.as_str(), &mut call.arguments[..])
                {
                    value.mark_last_calls();
                }
            }
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Jump {
    Next,
    Break,
    Return,
}

/// What an assignment or a block's parameter sets.
#[derive(Debug)]
pub(crate) enum Target {
    Variable(Variable),
    /// `a, (b, c)`.
    Several(Vec<Target>),
}

/// Operators and indexing are calls too.
#[derive(Debug)]
pub(crate) struct Call {
    pub receiver: Option<Node>,
    pub name: Str,
    pub arguments: Vec<Node>,
    pub block: Option<Block>,
    /// `&.`
    pub skips_nil: bool,
    /// Its method returns its value, and decides nothing more.
    pub is_last: bool,
    pub line: usize,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub parameters: Vec<Target>,
    /// Its own variables, which start as `nil` each time.
    pub slots: Range<usize>,
    /// The slots of the variables around it that it names.
    pub captures: Vec<usize>,
    /// It was written as `&:name`.
    pub is_method: bool,
    pub body: Node,
}
