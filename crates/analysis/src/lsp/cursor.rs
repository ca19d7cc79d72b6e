//! What surrounds a place in a document. It goes by tokens, since code that is being typed does not
//! parse.

use std::ops::Range;

use crate::project::{File, Project, Role, Target};
use crate::tokens::{Kind, scan};

pub(super) struct Cursor<'p> {
    pub project: &'p Project,
    pub file: &'p File,
    pub offset: usize,
    /// Without the comments.
    tokens: Vec<(Kind, Range<usize>)>,
    /// The token that the cursor is in or right after, or else the next one.
    pub index: usize,
    /// Whether the cursor is in that token or right after it.
    pub is_on_token: bool,
    pub is_in_comment: bool,
}

/// The place of an attribute's name.
pub(super) struct Slot<'p> {
    pub target: Target<'p>,
    /// The other attributes of the same body.
    pub taken: Vec<&'p str>,
}

impl<'p> Cursor<'p> {
    pub fn new(project: &'p Project, file: &'p File, offset: usize) -> Self {
        let mut tokens = scan(file.source.text(), file.place.role == Role::Epp);
        let is_in_comment = tokens.iter().any(|(kind, range)| {
            *kind == Kind::Comment && range.start < offset && offset <= range.end
        });
        tokens.retain(|(kind, _)| *kind != Kind::Comment);
        let touches = |(kind, range): &(Kind, Range<usize>)| {
            *kind != Kind::Mark && (range.start..=range.end).contains(&offset)
        };
        let touched = tokens
            .iter()
            .position(|token| token.0 == Kind::Variable && touches(token))
            .or_else(|| tokens.iter().position(touches));
        let index =
            touched.unwrap_or_else(|| tokens.partition_point(|(_, range)| range.start < offset));
        Self {
            project,
            file,
            offset,
            tokens,
            index,
            is_on_token: touched.is_some(),
            is_in_comment,
        }
    }

    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index).map(|(kind, _)| *kind)
    }

    pub fn text(&self, index: usize) -> &'p str {
        self.tokens
            .get(index)
            .map_or("", |(_, range)| &self.file.source.text()[range.clone()])
    }

    /// Without quotes, `$` and a leading `::`.
    pub fn name(&self, index: usize) -> &'p str {
        self.text(index)
            .trim_matches(['\'', '"'])
            .trim_start_matches(['$', ':'])
    }

    /// The token so many places before the cursor's.
    pub fn before(&self, distance: usize) -> &'p str {
        self.text(self.index.wrapping_sub(distance))
    }

    /// The range of what has been typed of the cursor's token.
    pub fn typed(&self) -> Range<usize> {
        match self.tokens.get(self.index) {
            Some((_, range)) if self.is_on_token => range.start..self.offset,
            _ => self.offset..self.offset,
        }
    }

    /// The bracket that is open before the token at `index`.
    fn opener(&self, index: usize) -> Option<usize> {
        let mut depth = 0;
        (0..index).rev().find(|&at| {
            depth += nesting(self.text(at));
            depth > 0
        })
    }

    /// The name of the function whose arguments the cursor is in.
    pub fn function(&self) -> &'p str {
        let opener = self.opener(self.index).filter(|&at| self.text(at) == "(");
        opener.map_or(self.before(1), |at| self.text(at.wrapping_sub(1)))
    }

    /// The tokens directly inside the bracket at `open`: of nested brackets, only the opening one.
    fn inside(&self, open: usize) -> Vec<usize> {
        let mut level = Vec::new();
        let mut depth = 0;
        for at in open + 1..self.tokens.len() {
            let is_direct = depth == 0;
            depth += nesting(self.text(at));
            if depth < 0 {
                break;
            }
            if is_direct {
                level.push(at);
            }
        }
        level
    }

    /// `None` unless the cursor stands where an attribute's name can, in a known target.
    pub fn slot(&self) -> Option<Slot<'p>> {
        if !matches!(self.before(1), "{" | "," | ":") {
            return None;
        }
        self.body(self.opener(self.index)?)
    }

    /// The target and the attribute whose value stands at the cursor, alone or in an array.
    pub fn attribute(&self) -> Option<(Target<'p>, &'p str)> {
        let mut start = self.index;
        let mut open = self.opener(start)?;
        if self.text(open) == "[" && matches!(self.before(1), "[" | ",") {
            start = open;
            open = self.opener(start)?;
        }
        if self.text(start.checked_sub(1)?) != "=>" {
            return None;
        }
        Some((self.body(open)?.target, self.name(start.checked_sub(2)?)))
    }

    /// The body that the cursor is in, within the bracket at `open`.
    fn body(&self, open: usize) -> Option<Slot<'p>> {
        if self.text(open) != "{" {
            return None;
        }
        let level = self.inside(open);
        let body = level
            .split(|&at| self.text(at) == ";")
            .rfind(|body| body.first().is_some_and(|&at| at <= self.index))
            .unwrap_or_default();
        let target = self.target(open.checked_sub(1)?, body)?;
        let is_taken =
            |&&at: &&usize| self.text(at + 1) == "=>" && !(self.is_on_token && at == self.index);
        Some(Slot {
            target,
            taken: body
                .iter()
                .filter(is_taken)
                .map(|&at| self.name(at))
                .collect(),
        })
    }

    /// What takes the attributes in `body`, going by `head`, the token before its `{`.
    fn target(&self, head: usize, body: &[usize]) -> Option<Target<'p>> {
        let project = self.project;
        let has_title = body
            .iter()
            .any(|&at| at < self.index && self.text(at) == ":");
        match (self.kind(head)?, self.text(head)) {
            (_, "class") if has_title => project.class(self.name(*body.first()?)).map(Target::Code),
            (Kind::Word, name) if has_title => project.resource_type(name),
            // `File { … }`
            (Kind::TypeName, name) => project.resource_type(name),
            // `File['/x'] { … }`
            (_, "]") => project.resource_type(self.text(self.opener(head)?.checked_sub(1)?)),
            // `File <| … |> { … }`
            (_, ">") => {
                let starts_collector =
                    |&at: &usize| self.kind(at) == Some(Kind::TypeName) && self.text(at + 1) == "<";
                project.resource_type(self.text((0..head).rfind(starts_collector)?))
            }
            // `epp('name', { … })`
            (_, ",") if self.text(head.checked_sub(3)?) == "epp" => {
                project.template(self.name(head - 1))
            }
            _ => None,
        }
    }

    /// The variables that are named before the cursor.
    pub fn variables(&self) -> impl Iterator<Item = &'p str> {
        (0..self.index)
            .filter(|&at| self.kind(at) == Some(Kind::Variable))
            .map(|at| self.name(at))
    }
}

/// How a token changes the depth of brackets.
fn nesting(token: &str) -> i32 {
    match token {
        "{" | "[" | "(" => 1,
        "}" | "]" | ")" => -1,
        _ => 0,
    }
}
