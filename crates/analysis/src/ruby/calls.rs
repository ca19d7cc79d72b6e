//! Statements as calls, and their arguments as literals.

use std::ops::Range;

use super::{Group, Kind, Node, Outline};

/// `receiver.name(arguments) do block end`.
pub(crate) struct Call<'o> {
    pub receiver: &'o [Node],
    pub name: &'o str,
    pub arguments: Vec<&'o [Node]>,
    pub block: Option<&'o Group>,
    pub range: Range<usize>,
}

fn range_of(nodes: &[Node]) -> Range<usize> {
    nodes
        .first()
        .zip(nodes.last())
        .map_or(0..0, |(first, last)| first.range().start..last.range().end)
}

impl<'t> Outline<'t> {
    /// The nodes as they are written.
    pub fn source(&self, nodes: &[Node]) -> &'t str {
        self.at(&range_of(nodes))
    }

    pub fn is(&self, node: &Node, word: &str) -> bool {
        matches!(node, Node::Token(token) if self.at(&token.range) == word)
    }

    /// The node as a group, if it is one that opens with `opener`.
    pub fn group<'o>(&self, node: &'o Node, opener: &str) -> Option<&'o Group> {
        match node {
            Node::Group(group) if self.at(&group.opener) == opener => Some(group),
            _ => None,
        }
    }

    /// What commas divide inside a group.
    pub fn items<'o>(&self, group: &'o Group) -> Vec<&'o [Node]> {
        group
            .statements
            .iter()
            .flat_map(|statement| self.divided(statement))
            .collect()
    }

    pub fn divided<'o>(&self, nodes: &'o [Node]) -> Vec<&'o [Node]> {
        nodes
            .split(|node| self.is(node, ","))
            .filter(|item| !item.is_empty())
            .collect()
    }

    /// The last call of the chain that a statement starts with. An assignment counts as a call with
    /// the name of its target.
    pub fn call<'o>(&self, statement: &'o [Node]) -> Option<Call<'o>>
    where
        't: 'o,
    {
        let is_word = |at: usize| match statement.get(at) {
            Some(Node::Token(token)) => token.kind == Kind::Word,
            _ => false,
        };
        let mut name_at = usize::from(self.is(statement.first()?, "::"));
        let parentheses = loop {
            if !is_word(name_at) {
                return None;
            }
            let parentheses = statement
                .get(name_at + 1)
                .and_then(|node| self.group(node, "("));
            let next = name_at + 1 + usize::from(parentheses.is_some());
            match statement.get(next) {
                Some(node) if (self.is(node, ".") || self.is(node, "::")) && is_word(next + 1) => {
                    name_at = next + 1
                }
                _ => break parentheses,
            }
        };
        let mut rest = &statement[name_at + 1 + usize::from(parentheses.is_some())..];
        let braces = rest.first().and_then(|node| self.group(node, "{"));
        let block = braces.or_else(|| rest.last().and_then(|node| self.group(node, "do")));
        if rest.first().is_some_and(|node| self.is(node, "=")) {
            rest = &rest[1..];
        }
        let is_end = |node: &Node| {
            self.is(node, "if") || self.is(node, "unless") || self.group(node, "do").is_some()
        };
        // The arguments, if they have no parentheses.
        let bare = if braces.is_some() {
            &[]
        } else {
            rest.split(is_end).next().unwrap_or_default()
        };
        Some(Call {
            receiver: &statement[..name_at.saturating_sub(1)],
            name: self.at(&statement[name_at].range()),
            arguments: parentheses.map_or_else(|| self.divided(bare), |group| self.items(group)),
            block,
            range: range_of(statement),
        })
    }

    /// The statements of a block that are calls.
    pub fn calls<'o>(&self, block: Option<&'o Group>) -> Vec<Call<'o>>
    where
        't: 'o,
    {
        block
            .into_iter()
            .flat_map(|block| &block.statements)
            .filter_map(|statement| self.call(statement))
            .collect()
    }

    /// The calls at any depth, outer ones first. The outline's depth is limited.
    pub fn all_calls<'o>(&self, group: &'o Group) -> Vec<Call<'o>>
    where
        't: 'o,
    {
        let mut calls = Vec::new();
        for statement in &group.statements {
            calls.extend(self.call(statement));
            for node in statement {
                if let Node::Group(inner) = node {
                    calls.extend(self.all_calls(inner));
                }
            }
        }
        calls
    }

    /// The content of a lone string or symbol, with its escapes as written.
    pub fn name(&self, nodes: &[Node]) -> Option<&'t str> {
        let [Node::Token(token)] = nodes else {
            return None;
        };
        match token.kind {
            Kind::Symbol | Kind::Text | Kind::Label | Kind::Heredoc => {
                Some(self.at(&token.content))
            }
            _ => None,
        }
    }

    pub fn name_or_source(&self, nodes: &[Node]) -> &'t str {
        self.name(nodes)
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| self.source(nodes))
    }

    /// The text of strings that are joined or have methods called on them, such as `<<~END.strip`.
    pub fn prose(&self, nodes: &[Node]) -> Option<String> {
        let parts: Vec<_> = nodes.chunks(1).filter_map(|node| self.name(node)).collect();
        (!parts.is_empty()).then(|| parts.concat().replace("\r\n", "\n"))
    }

    /// The items that are `key => value` or `key: value`, and those of a hash among them.
    pub fn pairs<'o>(&self, items: &[&'o [Node]]) -> Vec<(&'t str, &'o [Node])> {
        let mut pairs = Vec::new();
        for &item in items {
            match (item, item.iter().position(|node| self.is(node, "=>"))) {
                ([Node::Token(label), value @ ..], _) if label.kind == Kind::Label => {
                    pairs.push((self.at(&label.content), value));
                }
                (_, Some(arrow)) => {
                    pairs.push((self.name_or_source(&item[..arrow]), &item[arrow + 1..]))
                }
                ([first, ..], None) if let Some(hash) = self.group(first, "{") => {
                    pairs.extend(self.pairs(&self.items(hash)));
                }
                _ => {}
            }
        }
        pairs
    }

    /// The value of one of the [`Self::pairs`].
    pub fn option<'o>(&self, items: &[&'o [Node]], key: &str) -> Option<&'o [Node]> {
        self.pairs(items)
            .into_iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| value)
    }

    /// The literal first argument of a call.
    pub fn subject(&self, call: &Call<'_>) -> Option<&'t str> {
        self.name(call.arguments.first()?)
            .filter(|name| !name.contains("#{"))
    }

    /// The `x` of a call on `Puppet::Type.type(:x)`.
    pub fn extended_type(&self, call: &Call<'_>) -> Option<&'t str> {
        let receiver = self.call(call.receiver)?;
        if receiver.name != "type" {
            return None;
        }
        self.subject(&receiver)
    }
}
