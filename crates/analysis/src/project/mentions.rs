//! What one file says that bears on other files.

use bunraku_base::{Set, Str, names, with_stack};
use bunraku_syntax::ast::{Attribute, Expr, ExprKind};
use bunraku_value::Value;

use super::file::{Content, File};
use crate::expressions::{fact_read, flattened, text, type_named, walk};

#[derive(Default)]
pub(crate) struct Mentions {
    /// The type and attribute of each default, override and collector. No attribute stands for any.
    pub amended: Set<(Str, Option<Str>)>,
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
    /// Each template that is named, and whether as EPP.
    pub templates: Set<(Str, bool)>,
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
        defaults
            .chain(file.body())
            .for_each(|expr| walk(expr, &mut |expr| mentions.note(expr)));
        if let Content::Data(document) = &file.content {
            mentions.note_data(&document.value);
        }
        let source = file.source.text();
        if file.body().is_empty()
            && ["lookup", "hiera", "alias("]
                .iter()
                .any(|word| source.contains(word))
        {
            source
                .split(['"', '\''])
                .for_each(|quoted| mentions.note_text(quoted));
        }
        mentions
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

    fn note_text(&mut self, text: &str) {
        if text.contains("::") && !text.contains(char::is_whitespace) {
            match text.split_once("#{") {
                Some((start, _)) => {
                    self.note_pattern(start, text.rsplit('}').next().unwrap_or_default())
                }
                None => drop(
                    self.keys
                        .insert(text.split('.').next().unwrap_or(text).into()),
                ),
            }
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

    fn note_guard(&mut self, argument: &Expr) {
        let mut named = vec![text(argument), type_named(argument)];
        if let ExprKind::Access(access) = &argument.kind {
            with_stack(|| access.keys.iter().for_each(|key| self.note_guard(key)));
        } else if let ExprKind::Variable(name) = &argument.kind {
            named.push(Some(name));
        }
        self.guarded.extend(
            named
                .into_iter()
                .flatten()
                .map(|name| names::canonical(name.trim_start_matches('$'))),
        );
    }

    fn note(&mut self, expr: &Expr) {
        self.top_names.extend(fact_read(expr).map(Str::from));
        match &expr.kind {
            ExprKind::Str(text) | ExprKind::Word(text) => self.note_text(text),
            ExprKind::Interpolated(parts) => {
                let edge = |part: Option<&Expr>| part.and_then(text).cloned().unwrap_or_default();
                self.note_pattern(&edge(parts.first()), &edge(parts.last()));
            }
            ExprKind::Variable(name) => self
                .top_names
                .extend(name.strip_prefix("::").map(Str::from)),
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
                    call.arguments.iter().for_each(|each| self.note_guard(each))
                }
                "epp" | "template" => {
                    let named = call.arguments.iter().filter_map(text);
                    self.templates
                        .extend(named.map(|name| (name.clone(), call.name == "epp")));
                }
                _ => {}
            },
            _ => {}
        }
    }
}
