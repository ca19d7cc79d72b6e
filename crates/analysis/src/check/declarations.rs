//! The many ways to give arguments by name, in one form.

use bunraku_base::{Span, Str};
use bunraku_syntax::ast::{Attribute, Call, Expr, ExprKind, ResourceDeclaration};

use super::context::Context;
use crate::expressions::{flattened, has_splat, text, type_named};
use crate::project::Target;

/// Arguments that are given to a class, a resource type or a template.
pub(super) struct Declaration<'a> {
    pub target: Target<'a>,
    pub manner: Manner,
    pub arguments: Arguments<'a>,
    pub span: Span,
    /// Of a resource that is declared: one title, or an array of them.
    pub title: Option<&'a Expr>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    /// A resource, or the call of a template.
    Declared,
    /// `include`, `require` or `contain`.
    Included,
    /// A default, an override or a collector.
    Amended,
}

#[derive(Clone, Default)]
pub(super) struct Arguments<'a> {
    pub given: Vec<Argument<'a>>,
    /// There may be further ones, as with `* => $hash`.
    pub is_open: bool,
}

#[derive(Clone)]
pub(super) struct Argument<'a> {
    pub name: &'a Str,
    pub span: Span,
    pub value: &'a Expr,
    /// With `+>`, the value is only a part.
    pub appends: bool,
}

impl<'a> Arguments<'a> {
    pub fn get(&self, name: &str) -> Option<&'a Expr> {
        self.given
            .iter()
            .find(|argument| argument.name == name)
            .map(|argument| argument.value)
    }

    fn with_attributes(mut self, attributes: &'a [Attribute]) -> Self {
        for attribute in attributes {
            let Attribute {
                name,
                appends,
                value,
                span,
            } = attribute;
            match name {
                Some(name) => self.given.push(Argument {
                    name,
                    span: *span,
                    value,
                    appends: *appends,
                }),
                None => self = self.with_hash(Some(value)),
            }
        }
        self
    }

    fn with_hash(mut self, hash: Option<&'a Expr>) -> Self {
        match hash.map(|hash| &hash.kind) {
            None => {}
            Some(ExprKind::Hash(entries)) => {
                for (key, value) in entries {
                    match text(key) {
                        Some(name) => self.given.push(Argument {
                            name,
                            span: key.span,
                            value,
                            appends: false,
                        }),
                        None => self.is_open = true,
                    }
                }
            }
            Some(_) => self.is_open = true,
        }
        self
    }
}

pub(super) fn includes_classes(call: &Call) -> bool {
    matches!(call.name.as_str(), "include" | "require" | "contain")
}

/// The type that a declaration names literally. `class` is one.
pub(super) fn declared_type(resource: &ResourceDeclaration) -> Option<&Str> {
    text(&resource.resource_type).or_else(|| type_named(&resource.resource_type))
}

/// The first argument of a function that declares resources of that type.
pub(super) fn type_argument(call: &Call) -> Option<&Expr> {
    match call.name.as_str() {
        "create_resources" | "ensure_resource" | "ensure_resources" => call.arguments.first(),
        _ => None,
    }
}

/// The declarations that an expression makes, as far as their targets are known.
pub(super) fn declarations<'a>(context: &Context<'a>, expr: &'a Expr) -> Vec<Declaration<'a>> {
    let mut finder = Finder {
        context,
        found: Vec::new(),
    };
    match &expr.kind {
        ExprKind::Resource(resource) => finder.resource(resource),
        ExprKind::Defaults(amendment) | ExprKind::Override(amendment) => {
            finder.amendment(
                type_named(&amendment.target),
                &amendment.attributes,
                expr.span,
            );
        }
        ExprKind::Collect(collect) => {
            finder.amendment(Some(&collect.type_name), &collect.attributes, expr.span);
        }
        ExprKind::Call(call) if includes_classes(call) => {
            for name in call.arguments.iter().flat_map(flattened) {
                finder.add(
                    finder.class(name),
                    Manner::Included,
                    Arguments::default(),
                    name.span,
                );
            }
        }
        ExprKind::Call(call) if !has_splat(call) => finder.call(call, expr.span),
        _ => {}
    }
    finder.found
}

fn is_default(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Default)
}

struct Finder<'c, 'a> {
    context: &'c Context<'a>,
    found: Vec<Declaration<'a>>,
}

impl<'a> Finder<'_, 'a> {
    fn add(
        &mut self,
        target: Option<Target<'a>>,
        manner: Manner,
        arguments: Arguments<'a>,
        span: Span,
    ) {
        if let Some(target) = target {
            self.found.push(Declaration {
                target,
                manner,
                arguments,
                span,
                title: None,
            });
        }
    }

    fn add_resource(
        &mut self,
        target: Option<Target<'a>>,
        title: &'a Expr,
        arguments: Arguments<'a>,
    ) {
        if let Some(target) = target {
            self.found.push(Declaration {
                target,
                manner: Manner::Declared,
                arguments,
                span: title.span,
                title: Some(title),
            });
        }
    }

    fn class(&self, title: &Expr) -> Option<Target<'a>> {
        let name = self.context.text(title)?;
        self.context.project.class(&name).map(Target::Code)
    }

    fn resource_type(&self, name: Option<&Str>) -> Option<Target<'a>> {
        self.context
            .project
            .resource_type(name?.trim_start_matches('@'))
    }

    fn resource(&mut self, resource: &'a ResourceDeclaration) {
        // The attributes of the body with the title `default` go to all the others.
        let mut bodies = resource.bodies.iter();
        let defaults = bodies.find(|body| flattened(&body.title).into_iter().any(is_default));
        let shared = defaults.map_or(&[][..], |body| &body.attributes);
        let type_name = declared_type(resource);
        for body in resource
            .bodies
            .iter()
            .filter(|body| !is_default(&body.title))
        {
            let arguments = Arguments::default()
                .with_attributes(&body.attributes)
                .with_attributes(shared);
            if type_name.is_some_and(|name| name.eq_ignore_ascii_case("class")) {
                for title in flattened(&body.title) {
                    self.add(
                        self.class(title),
                        Manner::Declared,
                        arguments.clone(),
                        title.span,
                    );
                }
            } else {
                let target = self.resource_type(type_name);
                self.add_resource(target, &body.title, arguments);
            }
        }
    }

    fn amendment(&mut self, type_name: Option<&Str>, attributes: &'a [Attribute], span: Span) {
        let arguments = Arguments::default().with_attributes(attributes);
        self.add(
            self.resource_type(type_name),
            Manner::Amended,
            arguments,
            span,
        );
    }

    /// The functions that take arguments by name in a hash.
    fn call(&mut self, call: &'a Call, span: Span) {
        let type_name = type_argument(call).and_then(text);
        let optional_hash = |rest: &'a [Expr]| Arguments::default().with_hash(rest.first());
        match (call.name.as_str(), call.arguments.as_slice()) {
            ("epp", [name, rest @ ..]) => {
                let project = self.context.project;
                let template = self
                    .context
                    .text(name)
                    .and_then(|name| project.template(&name));
                self.add(template, Manner::Declared, optional_hash(rest), name.span);
            }
            ("ensure_resource", [_, title, rest @ ..]) => {
                let target = self.resource_type(type_name);
                self.add_resource(target, title, optional_hash(rest));
            }
            ("create_resources" | "ensure_resources", [_, resources, rest @ ..]) => {
                let target = self.resource_type(type_name);
                let shared = optional_hash(rest);
                if let ExprKind::Hash(entries) = &resources.kind {
                    for (title, own) in entries.iter().filter(|(title, _)| !is_default(title)) {
                        let arguments = shared.clone().with_hash(Some(own));
                        self.add_resource(target.clone(), title, arguments);
                    }
                }
                self.add(target, Manner::Amended, shared, span);
            }
            _ => {}
        }
    }
}
