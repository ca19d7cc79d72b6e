//! What one file says that bears on other files.

use bunraku_base::{Set, Str, names, with_stack};
use bunraku_syntax::ast::{Attribute, Expr, ExprKind};
use bunraku_value::Value;

use super::file::{Content, File};
use crate::expressions::{fact_read, flattened, text, type_named, walk};

/// The language that a template is rendered in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Syntax {
    Epp,
    Erb,
}

#[derive(Default)]
pub(crate) struct Mentions {
    /// The type and attribute of each default, override and collector. An empty type or no
    /// attribute is one that is computed, and so may be any.
    amended: Set<(Str, Option<Str>)>,
    /// Strings that could be the key of a lookup.
    pub keys: Set<Str>,
    /// How computed keys start and end.
    pub key_patterns: Set<(Str, Str)>,
    /// Names that are read as `$::name` or as a fact, so someone expects them in the top scope.
    pub top_names: Set<Str>,
    /// Classes that are declared like resources.
    pub declared_classes: Set<Str>,
    /// The keys that a data file sets.
    pub data_keys: Set<Str>,
    /// The keys and patterns that `lookup_options` are given for.
    pub keys_with_options: Set<Str>,
    /// Each template that is named, with what it is rendered as.
    pub templates: Set<(Str, Syntax)>,
    /// Names that the file asks `defined` about. They count only for this file.
    pub guarded: Set<Str>,
}

impl Mentions {
    pub fn of(file: &File) -> Self {
        let mut mentions = Self::default();
        let parameters = match &file.content {
            Content::Template(template) => template.parameters.as_deref().unwrap_or_default(),
            _ => &[],
        };
        let defaults = parameters
            .iter()
            .filter_map(|parameter| parameter.default.as_ref());
        for expr in defaults.chain(file.body()) {
            walk(expr, &mut |expr| mentions.note(expr));
        }
        if let Content::Data(document) = &file.content {
            mentions.note_data(&document.value);
        }
        let source = file.source.text();
        // ERB and data have no tree, so any quoted text in them may be the key of a lookup.
        let looks_up = || {
            ["lookup", "hiera", "alias("]
                .iter()
                .any(|word| source.contains(word))
        };
        if file.body().is_empty() && looks_up() {
            for quoted in source.split(['"', '\'']) {
                mentions.note_text(quoted);
            }
        }
        mentions
    }

    /// Whether some default, override or collector may set this attribute of this type.
    pub fn may_amend(&self, type_name: &Str, attribute: &Str) -> bool {
        let amends = |type_name: &Str| {
            self.amended
                .contains(&(type_name.clone(), Some(attribute.clone())))
                || self.amended.contains(&(type_name.clone(), None))
        };
        amends(type_name) || amends(&Str::new())
    }

    pub fn absorb(&mut self, other: &Self) {
        self.amended.extend(other.amended.iter().cloned());
        self.keys.extend(other.keys.iter().cloned());
        self.key_patterns.extend(other.key_patterns.iter().cloned());
        self.top_names.extend(other.top_names.iter().cloned());
        self.declared_classes
            .extend(other.declared_classes.iter().cloned());
        self.data_keys.extend(other.data_keys.iter().cloned());
        self.keys_with_options
            .extend(other.keys_with_options.iter().cloned());
        self.templates.extend(other.templates.iter().cloned());
    }

    fn note_data(&mut self, data: &Value) {
        let keys = |value: Option<&Value>| -> Vec<Str> {
            let keys = value
                .and_then(Value::as_hash)
                .into_iter()
                .flat_map(|hash| hash.keys());
            keys.filter_map(Value::as_str).map(Str::from).collect()
        };
        self.data_keys.extend(keys(Some(data)));
        self.keys_with_options
            .extend(keys(data.get("lookup_options")));
    }

    /// Notes text that may be a key, or that Ruby's `#{…}` makes one of.
    fn note_text(&mut self, text: &str) {
        if !text.contains("::") || text.contains(char::is_whitespace) {
            return;
        }
        if let Some((start, _)) = text.split_once("#{") {
            self.note_pattern(start, text.rsplit('}').next().unwrap_or_default());
        } else {
            let root = text.split('.').next().unwrap_or(text);
            self.keys.insert(root.into());
        }
    }

    fn note_pattern(&mut self, start: &str, end: &str) {
        if start.contains("::") || end.contains("::") {
            self.key_patterns
                .insert((start.into(), end.split('.').next().unwrap_or(end).into()));
        }
    }

    fn note_amendment(&mut self, type_name: Option<&Str>, attributes: &[Attribute]) {
        let name = names::canonical(type_name.map_or("", Str::as_str));
        self.amended.extend(
            attributes
                .iter()
                .map(|attribute| (name.clone(), attribute.name.clone())),
        );
    }

    /// Notes the names in an argument of `defined`.
    fn note_guard(&mut self, argument: &Expr) {
        if let ExprKind::Access(access) = &argument.kind {
            for key in &access.keys {
                with_stack(|| self.note_guard(key));
            }
        }
        let name = match &argument.kind {
            ExprKind::Variable(name) => Some(name),
            _ => text(argument).or_else(|| type_named(argument)),
        };
        if let Some(name) = name {
            self.guarded
                .insert(names::canonical(name.trim_start_matches('$')));
        }
    }

    fn note(&mut self, expr: &Expr) {
        if let Some(fact) = fact_read(expr) {
            self.top_names.insert(fact.into());
        }
        match &expr.kind {
            ExprKind::Str(text) | ExprKind::Word(text) => self.note_text(text),
            ExprKind::Interpolated(parts) => {
                let edge = |part: Option<&Expr>| part.and_then(text).cloned().unwrap_or_default();
                self.note_pattern(&edge(parts.first()), &edge(parts.last()));
            }
            ExprKind::Variable(name) if let Some(name) = name.strip_prefix("::") => {
                self.top_names.insert(name.into());
            }
            ExprKind::Defaults(amendment) | ExprKind::Override(amendment) => {
                self.note_amendment(type_named(&amendment.target), &amendment.attributes);
            }
            ExprKind::Collect(collect) => {
                self.note_amendment(Some(&collect.type_name), &collect.attributes)
            }
            ExprKind::Resource(resource)
                if text(&resource.resource_type).is_some_and(|name| name == "class") =>
            {
                let titles = resource
                    .bodies
                    .iter()
                    .flat_map(|body| flattened(&body.title))
                    .filter_map(text);
                self.declared_classes
                    .extend(titles.map(|title| names::canonical(title)));
            }
            ExprKind::Call(call) => match call.name.as_str() {
                "defined" | "is_function_available" => {
                    for argument in &call.arguments {
                        self.note_guard(argument);
                    }
                }
                "epp" | "template" => {
                    let syntax = if call.name == "epp" {
                        Syntax::Epp
                    } else {
                        Syntax::Erb
                    };
                    for name in call.arguments.iter().filter_map(text) {
                        self.templates.insert((name.clone(), syntax));
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }
}
