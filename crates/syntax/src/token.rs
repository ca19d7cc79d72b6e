//! The tokens that the lexer hands to the parser.

use bunraku_base::{Span, Str};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `apache::vhost`.
    Name,
    /// A bare word that is no name, such as `openssh-server`.
    Word,
    TypeName,
    Variable,
    Number,
    /// A whole string, or a piece of text between interpolations.
    String,
    Regex,
    /// An interpolated string is a run of tokens, from this one to `StringEnd`.
    StringStart,
    StringEnd,
    InterpolationStart,
    InterpolationEnd,
    /// Stands before the string that is the body. Its text is the syntax tag.
    Heredoc,
    TemplateText,
    /// `<%=`.
    RenderStart,
    RenderEnd,

    // Keywords. `is_name_like` needs them to stay together, from `And` to `Unless`.
    And,
    Apply,
    Attr,
    Case,
    Class,
    Default,
    Define,
    Else,
    Elsif,
    False,
    Function,
    If,
    In,
    Inherits,
    Node,
    Or,
    Plan,
    Private,
    True,
    Type,
    Undef,
    Unless,

    LeftBrace,
    RightBrace,
    LeftBracket,
    /// A `[` after white space, which starts an array and never an index.
    ListStart,
    RightBracket,
    LeftParen,
    /// A `(` that starts a line, which never makes a call.
    LineParen,
    RightParen,
    Comma,
    Colon,
    Semicolon,
    Dot,
    Pipe,
    Question,
    At,
    AtAt,
    Assign,
    PlusAssign,
    MinusAssign,
    FatArrow,
    PlusArrow,
    Equal,
    NotEqual,
    Match,
    NotMatch,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    Not,
    /// `->`.
    Before,
    /// `~>`.
    Notifies,
    /// `<-`.
    Requires,
    /// `<~`.
    Subscribes,
    /// `<|`.
    CollectStart,
    CollectEnd,
    /// `<<|`.
    ExportedStart,
    ExportedEnd,
    End,
}

impl Kind {
    pub fn keyword(word: &str, tasks: bool) -> Option<Self> {
        Some(match word {
            "and" => Self::And,
            "apply" if tasks => Self::Apply,
            "attr" => Self::Attr,
            "case" => Self::Case,
            "class" => Self::Class,
            "default" => Self::Default,
            "define" => Self::Define,
            "else" => Self::Else,
            "elsif" => Self::Elsif,
            "false" => Self::False,
            "function" => Self::Function,
            "if" => Self::If,
            "in" => Self::In,
            "inherits" => Self::Inherits,
            "node" => Self::Node,
            "or" => Self::Or,
            "plan" if tasks => Self::Plan,
            "private" => Self::Private,
            "true" => Self::True,
            "type" => Self::Type,
            "undef" => Self::Undef,
            "unless" => Self::Unless,
            _ => return None,
        })
    }

    /// A name, or a keyword that may stand for one as an attribute or in an interpolation.
    pub fn is_name_like(self) -> bool {
        let is_keyword = (Self::And as u8..=Self::Unless as u8).contains(&(self as u8));
        self == Self::Name || (is_keyword && !matches!(self, Self::True | Self::False))
    }

    /// Whether a `/` after this token divides, and so starts no regular expression.
    ///
    /// `}` is left out because a regular expression may be the next option of a `case`.
    pub fn ends_operand(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Name | Word
                | TypeName
                | Variable
                | Number
                | String
                | StringEnd
                | Regex
                | True
                | False
                | RightParen
                | RightBracket
                | CollectEnd
                | ExportedEnd
        )
    }
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// The content of a string or regular expression, with its escapes resolved. Empty for other
    /// tokens, whose text is read from the source.
    pub text: Str,
}
