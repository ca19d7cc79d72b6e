//! Tokens as statements, and statements as the insides of brackets and blocks.

use std::ops::Range;

use super::lexer::{Kind, Token, tokens};

const NESTING_LIMIT: usize = 200;
/// How the comments start that are not documentation.
const FOR_TOOLS: [&str; 5] = [
    "frozen_string_literal:",
    "rubocop:",
    "encoding:",
    "coding:",
    "SPDX-",
];

pub(crate) enum Node {
    Token(Token),
    Group(Group),
}

/// From `(`, `[`, `{`, `do`, `def`, `if` or the like to what closes it.
#[derive(Default)]
pub(crate) struct Group {
    pub opener: Range<usize>,
    /// No statement is empty.
    pub statements: Vec<Vec<Node>>,
    pub end: usize,
}

impl Node {
    pub fn range(&self) -> Range<usize> {
        match self {
            Self::Token(token) => token.range.clone(),
            Self::Group(group) => group.opener.start..group.end,
        }
    }
}

/// A Ruby file as nested groups of statements.
pub(crate) struct Outline<'t> {
    pub text: &'t str,
    pub top: Group,
    /// The first opener that is never closed, or closer that closes nothing.
    pub unbalanced: Option<Range<usize>>,
}

/// A group that is being read, with its unfinished statement.
#[derive(Default)]
struct Open {
    group: Group,
    statement: Vec<Node>,
}

impl Open {
    fn end_statement(&mut self) {
        if !self.statement.is_empty() {
            self.group
                .statements
                .push(std::mem::take(&mut self.statement));
        }
    }
}

impl<'t> Outline<'t> {
    pub fn read(text: &'t str) -> Self {
        let mut outline = Self {
            text,
            top: Group::default(),
            unbalanced: None,
        };
        let mut all = tokens(text);
        all.retain(|token| !matches!(token.kind, Kind::Comment | Kind::HeredocBody));
        let mut open = Open::default();
        let mut outer = Vec::<Open>::new();
        for (index, token) in all.iter().enumerate() {
            let word = outline.at(&token.range);
            let following = &all[index + 1..];
            let before = index.checked_sub(1).map(|before| &all[before]);
            let is_member = before
                .is_some_and(|before| matches!(outline.at(&before.range), "." | "&." | "def"));
            let is_syntax = token.kind == Kind::Mark || (token.kind == Kind::Word && !is_member);
            if token.kind == Kind::Break {
                if word == ";" || !outline.continues(before, following.first()) {
                    open.end_statement();
                }
            } else if is_syntax && outline.opens(token, following, &open) {
                if outer.len() == NESTING_LIMIT {
                    return outline;
                }
                let group = Group {
                    opener: token.range.clone(),
                    ..Group::default()
                };
                let inner = Open {
                    group,
                    statement: Vec::new(),
                };
                outer.push(std::mem::replace(&mut open, inner));
            } else if is_syntax && matches!(word, ")" | "]" | "}" | "end") {
                if closer(outline.at(&open.group.opener)) == word
                    && let Some(parent) = outer.pop()
                {
                    open = close(open, parent, token.range.end);
                } else {
                    let culprit = if outer.is_empty() {
                        &token.range
                    } else {
                        &open.group.opener
                    };
                    outline.unbalanced.get_or_insert(culprit.clone());
                }
            } else {
                open.statement.push(Node::Token(token.clone()));
            }
        }
        while let Some(parent) = outer.pop() {
            outline.unbalanced.get_or_insert(open.group.opener.clone());
            open = close(open, parent, text.len());
        }
        open.end_statement();
        Self {
            top: open.group,
            ..outline
        }
    }

    pub fn at(&self, range: &Range<usize>) -> &'t str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    /// Whether a statement goes on past the line break between these tokens.
    fn continues(&self, before: Option<&Token>, after: Option<&Token>) -> bool {
        let ends_open = |token: &Token| match token.kind {
            Kind::Mark => matches!(
                self.at(&token.range),
                "," | "." | "=" | "=>" | "+" | "&&" | "||" | "?" | ":"
            ),
            kind => kind == Kind::Label,
        };
        before.is_some_and(ends_open)
            || after.is_some_and(|token| matches!(self.at(&token.range), "." | "&."))
    }

    /// Whether the token opens a group.
    fn opens(&self, token: &Token, following: &[Token], open: &Open) -> bool {
        match self.at(&token.range) {
            "(" | "[" | "{" | "begin" | "case" | "class" | "module" | "for" => true,
            "if" | "unless" | "while" | "until" => token.starts_value,
            "do" => {
                // The first `do` of a loop belongs to the loop, and needs no `end` of its own.
                let is_loop = matches!(self.at(&open.group.opener), "while" | "until" | "for");
                !is_loop
                    || !open.group.statements.is_empty()
                    || open.statement.iter().any(|node| self.is(node, "do"))
            }
            "def" => !self.is_endless(following),
            _ => false,
        }
    }

    /// `def name = value` and `def name(a) = value` have no `end`.
    fn is_endless(&self, following: &[Token]) -> bool {
        let line = following
            .iter()
            .take_while(|token| token.kind != Kind::Break);
        // The name is one token, or three in `self.name`.
        let has_receiver = following
            .get(1)
            .is_some_and(|dot| self.at(&dot.range) == ".");
        let mut after_name = line.skip(if has_receiver { 3 } else { 1 });
        let mut depth = 0;
        let first_outside = after_name.find(|token| {
            let word = self.at(&token.range);
            depth += i32::from(word == "(") - i32::from(word == ")");
            depth == 0 && word != ")"
        });
        first_outside.is_some_and(|token| {
            self.at(&token.range) == "=" && self.text[..token.range.start].ends_with(' ')
        })
    }

    /// The comment above the line of `offset`, without its marks and without the lines that are
    /// for tools. One blank line may stand below it.
    pub fn comment_above(&self, offset: usize) -> String {
        let line_start = self.at(&(0..offset)).rfind('\n').unwrap_or(0);
        let from = if self.at(&(0..line_start)).ends_with('\n') {
            line_start
        } else {
            offset
        };
        let (comment, _) = crate::docstring::comment_above(self.text, from);
        let is_for_tools = |line: &&str| FOR_TOOLS.iter().any(|start| line.starts_with(start));
        comment
            .lines()
            .filter(|line| !is_for_tools(line))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

fn closer(opener: &str) -> &'static str {
    match opener {
        "(" => ")",
        "[" => "]",
        "{" => "}",
        _ => "end",
    }
}

fn close(mut inner: Open, mut parent: Open, end: usize) -> Open {
    inner.end_statement();
    parent
        .statement
        .push(Node::Group(Group { end, ..inner.group }));
    parent
}
