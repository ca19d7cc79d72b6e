//! The tree that the parser builds and the compiler walks.

use std::sync::Arc;

use bunraku_base::{Location, Regex, Source, Span, Str};

/// A manifest.
#[derive(Debug)]
pub struct Program {
    pub source: Arc<Source>,
    pub body: Vec<Expr>,
    /// Every definition of the file, nested ones too.
    pub definitions: Vec<Arc<Definition>>,
    pub comments: Vec<Span>,
}

/// An EPP template.
#[derive(Debug)]
pub struct Template {
    pub source: Arc<Source>,
    /// Absent when the template has no parameter tag, and so takes any arguments.
    pub parameters: Option<Vec<Parameter>>,
    pub body: Vec<Expr>,
}

/// A class, defined type, node, function, plan or type alias.
#[derive(Debug)]
pub struct Definition {
    pub kind: DefinitionKind,
    /// The full name, which includes those of the classes around it. Empty for a node.
    pub name: Str,
    pub parameters: Vec<Parameter>,
    pub body: Vec<Expr>,
    pub source: Arc<Source>,
    /// From the keyword to the closing brace.
    pub span: Span,
}

impl Definition {
    pub fn location(&self) -> Location {
        self.source.at(self.span)
    }
}

#[derive(Debug)]
pub enum DefinitionKind {
    Class { parent: Option<Str> },
    DefinedType,
    Node { names: Vec<NodeName> },
    Function { returns: Option<Expr> },
    Plan,
    TypeAlias { value: Expr },
}

impl DefinitionKind {
    /// What messages call this kind of definition.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Class { .. } => "class",
            Self::DefinedType => "defined type",
            Self::Node { .. } => "node",
            Self::Function { .. } => "function",
            Self::Plan => "plan",
            Self::TypeAlias { .. } => "type alias",
        }
    }
}

#[derive(Debug)]
pub enum NodeName {
    /// In lower case. `default` is one of these.
    Exact(Str),
    Pattern(Regex),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Str,
    pub data_type: Option<Expr>,
    pub default: Option<Expr>,
    /// `*$rest`.
    pub captures_rest: bool,
    pub span: Span,
}

/// An expression. The language has no separate statements.
#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    /// The part that an error about this expression points at: its operator, if it has one.
    pub fn focus(&self) -> Span {
        match &self.kind {
            ExprKind::Binary(_, pair)
            | ExprKind::Assign(pair)
            | ExprKind::Relationship(_, pair) => pair.operator,
            ExprKind::Call(call) => call.focus,
            _ => self.span,
        }
    }
}

#[derive(Debug)]
pub enum ExprKind {
    Undef,
    Default,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Str),
    /// An unquoted string.
    Word(Str),
    Regex(Regex),
    /// As written, such as `::Apache::Vhost`.
    TypeName(Str),
    /// Without the `$`.
    Variable(Str),
    /// `$0`, `$1`, …
    MatchVariable(usize),
    /// The parts of a string such as `"a ${b}"`.
    Interpolated(Vec<Expr>),
    /// A heredoc with a syntax tag. One without is just its text.
    Tagged(Str, Box<Expr>),
    Array(Vec<Expr>),
    Hash(Vec<(Expr, Expr)>),
    Parenthesized(Box<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Splat(Box<Expr>),
    Binary(Operator, Box<Operands>),
    Assign(Box<Operands>),
    Relationship(Arrow, Box<Operands>),
    Access(Box<Access>),
    Call(Box<Call>),
    If(Box<If>),
    Case(Box<Case>),
    Selector(Box<Selector>),
    Resource(Box<ResourceDeclaration>),
    /// `File { … }`.
    Defaults(Box<Amendment>),
    /// `File['/x'] { … }`.
    Override(Box<Amendment>),
    Collect(Box<Collect>),
    /// A plan's `apply(targets) { … }`.
    Apply(Arc<Apply>),
    Definition(Arc<Definition>),
    /// Template text, or `<%= … %>`.
    Render(Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Match,
    NotMatch,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    ShiftLeft,
    ShiftRight,
}

/// One of `->`, `~>`, `<-` and `<~`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrow {
    pub points_left: bool,
    pub refreshes: bool,
}

/// The two sides of a binary operator, and where the operator stands.
#[derive(Debug)]
pub struct Operands {
    pub left: Expr,
    pub right: Expr,
    pub operator: Span,
}

/// `target[keys]`.
#[derive(Debug)]
pub struct Access {
    pub target: Expr,
    pub keys: Vec<Expr>,
}

/// `$a.f($b)` is `f($a, $b)`, and `Integer($a)` is `new(Integer, $a)`.
#[derive(Debug)]
pub struct Call {
    /// Without a leading `::`.
    pub name: Str,
    pub arguments: Vec<Expr>,
    /// Whether the first argument stood before a dot.
    pub has_receiver: bool,
    pub lambda: Option<Arc<Lambda>>,
    /// It is certain that no code gets the call's value.
    pub is_value_unused: bool,
    /// The function's name, which errors about the call point at.
    pub focus: Span,
}

#[derive(Debug)]
pub struct Lambda {
    pub parameters: Vec<Parameter>,
    pub returns: Option<Expr>,
    pub body: Vec<Expr>,
    pub span: Span,
}

/// `if` and `unless`. An `elsif` is an `if` alone in `otherwise`.
#[derive(Debug)]
pub struct If {
    pub test: Expr,
    pub is_unless: bool,
    pub then: Vec<Expr>,
    pub otherwise: Vec<Expr>,
}

#[derive(Debug)]
pub struct Case {
    pub test: Expr,
    pub options: Vec<CaseOption>,
}

#[derive(Debug)]
pub struct CaseOption {
    pub values: Vec<Expr>,
    pub body: Vec<Expr>,
}

/// `test ? { value => result }`.
#[derive(Debug)]
pub struct Selector {
    pub test: Expr,
    pub options: Vec<(Expr, Expr)>,
}

/// Whether a declaration has `@` (virtual) or `@@` (exported) before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Regular,
    Virtual,
    Exported,
}

#[derive(Debug)]
pub struct ResourceDeclaration {
    pub form: Form,
    pub resource_type: Expr,
    pub bodies: Vec<ResourceBody>,
}

#[derive(Debug)]
pub struct ResourceBody {
    pub title: Expr,
    pub attributes: Vec<Attribute>,
}

#[derive(Debug)]
pub struct Attribute {
    /// Absent for `* => $hash`.
    pub name: Option<Str>,
    /// `+>`.
    pub appends: bool,
    pub value: Expr,
    pub span: Span,
}

/// Attributes for resources that are declared elsewhere: a default or an override.
#[derive(Debug)]
pub struct Amendment {
    pub target: Expr,
    pub attributes: Vec<Attribute>,
}

/// A collector: `File <| query |>`, or `File <<| query |>>` for exported resources.
#[derive(Debug)]
pub struct Collect {
    pub type_name: Str,
    pub exported: bool,
    pub query: Option<Expr>,
    pub attributes: Vec<Attribute>,
}

#[derive(Debug)]
pub struct Apply {
    pub arguments: Vec<Expr>,
    pub body: Vec<Expr>,
    /// The classes and defined types of the block, which only its own compile knows.
    pub definitions: Vec<Arc<Definition>>,
}
