//! Tokens as statements, and statements as the insides of brackets and blocks.

use std::ops::Range;

use super::lexer::{Kind, Token, tokens};

const NESTING_LIMIT: usize = 200;

pub(crate) enum Node {
    Token(Token),
    Group(Group),
}

/// From `(`, `[`, `{`, `do`, `def`, `if` or the like to what closes it.
#[derive(Default)]
pub(crate) struct Group {
    pub opener: Range<usize>,
    /// None is empty.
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

pub(crate) struct Outline<'t> {
    pub text: &'t str,
    pub top: Group,
    /// The first opener that is never closed, or closer that closes nothing.
    pub unbalanced: Option<Range<usize>>,
}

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
                outer.push(std::mem::replace(
                    &mut open,
                    Open {
                        group,
                        statement: Vec::new(),
                    },
                ));
            } else if is_syntax && matches!(word, ")" | "]" | "}" | "end") {
                match outer.pop_if(|_| closer(outline.at(&open.group.opener)) == word) {
                    Some(parent) => open = close(open, parent, token.range.end),
                    None if outer.is_empty() => {
                        drop(outline.unbalanced.get_or_insert(token.range.clone()))
                    }
                    None => drop(outline.unbalanced.get_or_insert(open.group.opener.clone())),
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

    fn opens(&self, token: &Token, following: &[Token], open: &Open) -> bool {
        match self.at(&token.range) {
            "(" | "[" | "{" | "begin" | "case" | "class" | "module" | "for" => true,
            "if" | "unless" | "while" | "until" => token.starts_value,
            "do" => {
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
        let mut line = following
            .iter()
            .take_while(|token| token.kind != Kind::Break);
        let mut depth = 0;
        let mut after_name = line.by_ref().skip(
            if following
                .get(1)
                .is_some_and(|dot| self.at(&dot.range) == ".")
            {
                3
            } else {
                1
            },
        );
        let first_outside = after_name.find(|token| {
            let word = self.at(&token.range);
            depth += i32::from(word == "(") - i32::from(word == ")");
            depth == 0 && word != ")"
        });
        first_outside.is_some_and(|token| {
            self.at(&token.range) == "=" && self.text[..token.range.start].ends_with(' ')
        })
    }

    /// The comment above the line of `offset`, without its marks. One blank line may stand between them.
    pub fn comment_above(&self, offset: usize) -> String {
        let line_start = self.at(&(0..offset)).rfind('\n').unwrap_or(0);
        let from = if self.at(&(0..line_start)).ends_with('\n') {
            line_start
        } else {
            offset
        };
        let (comment, _) = crate::docstring::comment_above(self.text, from);
        let is_for_tools = |line: &&str| {
            [
                "frozen_string_literal:",
                "rubocop:",
                "encoding:",
                "coding:",
                "SPDX-",
            ]
            .iter()
            .any(|start| line.starts_with(start))
        };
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
