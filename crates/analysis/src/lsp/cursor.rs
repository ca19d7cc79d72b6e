//! What surrounds a place in a document, by its tokens, since code that is being typed does not parse.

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
    /// Whether it is the former.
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

    /// What has been typed of the cursor's token, and where that is.
    pub fn typed(&self) -> Range<usize> {
        self.tokens
            .get(self.index)
            .filter(|_| self.is_on_token)
            .map_or(self.offset, |(_, range)| range.start)..self.offset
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

    pub fn slot(&self) -> Option<Slot<'p>> {
        let open = self
            .opener(self.index)
            .filter(|&at| self.text(at) == "{" && matches!(self.before(1), "{" | "," | ":"))?;
        let mut depth = 0;
        let level: Vec<_> = (open + 1..self.tokens.len())
            .map_while(|at| {
                let was = depth;
                depth += nesting(self.text(at));
                (depth >= 0).then_some((at, was))
            })
            .filter_map(|(at, depth)| (depth == 0).then_some(at))
            .collect();
        let mut bodies = level.split(|&at| self.text(at) == ";");
        let body = bodies
            .rfind(|body| body.first().is_some_and(|&at| at <= self.index))
            .unwrap_or_default();
        let has_title = body
            .iter()
            .any(|&at| at < self.index && self.text(at) == ":");
        let head = open.checked_sub(1)?;
        let target = match (self.kind(head)?, self.text(head)) {
            (_, "class") if has_title => self
                .project
                .class(self.name(*body.first()?))
                .map(Target::Code),
            (Kind::Word, name) if has_title => self.project.resource_type(name),
            (Kind::TypeName, name) => self.project.resource_type(name),
            (_, "]") => self
                .project
                .resource_type(self.text(self.opener(head)?.checked_sub(1)?)),
            (_, ">") => self.project.resource_type(self.text(
                (1..head).rfind(|&at| {
                    self.text(at) == "<" && self.kind(at - 1) == Some(Kind::TypeName)
                })? - 1,
            )),
            (_, ",") if self.text(head.checked_sub(3)?) == "epp" => {
                self.project.template(self.name(head - 1))
            }
            _ => None,
        }?;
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

    /// The variables that are named before the cursor.
    pub fn variables(&self) -> impl Iterator<Item = &'p str> {
        (0..self.index)
            .filter(|&at| self.kind(at) == Some(Kind::Variable))
            .map(|at| self.name(at))
    }
}

fn nesting(token: &str) -> i32 {
    i32::from(matches!(token, "{" | "[" | "(")) - i32::from(matches!(token, "}" | "]" | ")"))
}
