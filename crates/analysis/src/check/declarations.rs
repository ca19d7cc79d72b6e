//! The many ways to give arguments by name, in one form.

use bunraku_base::{Span, Str};
use bunraku_syntax::ast::{Attribute, Call, Expr, ExprKind, ResourceDeclaration};

use super::context::Context;
use crate::expressions::{flattened, text, type_named};
use crate::project::Target;

pub(super) struct Declaration<'a> {
    pub target: Target<'a>,
    pub manner: Manner,
    pub arguments: Arguments<'a>,
    pub span: Span,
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
        for Attribute {
            name,
            appends,
            value,
            span,
        } in attributes
        {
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
                    self.given.extend(text(key).map(|name| Argument {
                        name,
                        span: key.span,
                        value,
                        appends: false,
                    }));
                    self.is_open |= text(key).is_none();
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
    let declares = matches!(
        call.name.as_str(),
        "create_resources" | "ensure_resource" | "ensure_resources"
    );
    call.arguments.first().filter(|_| declares)
}

pub(super) fn declarations<'a>(context: &Context<'a>, expr: &'a Expr) -> Vec<Declaration<'a>> {
    let mut found = Vec::new();
    let mut add = |target: Option<Target<'a>>, manner, arguments, span| {
        found.extend(target.map(|target| Declaration {
            target,
            manner,
            arguments,
            span,
        }));
    };
    let project = context.project;
    let class = |title: &Expr| project.class(&context.text(title)?).map(Target::Code);
    let of_type = |name: Option<&Str>| project.resource_type(name?.trim_start_matches('@'));
    let none = Arguments::default;
    match &expr.kind {
        ExprKind::Resource(resource) => {
            let is_default = |title: &Expr| {
                flattened(title)
                    .iter()
                    .any(|part| matches!(part.kind, ExprKind::Default))
            };
            let shared = resource
                .bodies
                .iter()
                .find(|body| is_default(&body.title))
                .map_or(&[][..], |body| &body.attributes);
            for body in resource
                .bodies
                .iter()
                .filter(|body| !matches!(body.title.kind, ExprKind::Default))
            {
                let arguments = none()
                    .with_attributes(&body.attributes)
                    .with_attributes(shared);
                match declared_type(resource) {
                    Some(name) if name.eq_ignore_ascii_case("class") => {
                        for title in flattened(&body.title) {
                            add(
                                class(title),
                                Manner::Declared,
                                arguments.clone(),
                                title.span,
                            );
                        }
                    }
                    name => add(of_type(name), Manner::Declared, arguments, body.title.span),
                }
            }
        }
        ExprKind::Defaults(amendment) | ExprKind::Override(amendment) => {
            add(
                of_type(type_named(&amendment.target)),
                Manner::Amended,
                none().with_attributes(&amendment.attributes),
                expr.span,
            );
        }
        ExprKind::Collect(collect) => {
            add(
                of_type(Some(&collect.type_name)),
                Manner::Amended,
                none().with_attributes(&collect.attributes),
                expr.span,
            );
        }
        ExprKind::Call(call) if includes_classes(call) => {
            call.arguments
                .iter()
                .flat_map(flattened)
                .for_each(|name| add(class(name), Manner::Included, none(), name.span));
        }
        ExprKind::Call(call)
            if !call
                .arguments
                .iter()
                .any(|argument| matches!(argument.kind, ExprKind::Splat(_))) =>
        {
            let resource_type = || of_type(type_argument(call).and_then(text));
            match (call.name.as_str(), call.arguments.as_slice()) {
                ("epp", [name, rest @ ..]) => {
                    let template = context.text(name).and_then(|name| project.template(&name));
                    add(
                        template,
                        Manner::Declared,
                        none().with_hash(rest.first()),
                        name.span,
                    );
                }
                ("ensure_resource", [_, title, rest @ ..]) => {
                    add(
                        resource_type(),
                        Manner::Declared,
                        none().with_hash(rest.first()),
                        title.span,
                    );
                }
                ("create_resources" | "ensure_resources", [_, resources, rest @ ..]) => {
                    let shared = none().with_hash(rest.first());
                    let literal = if let ExprKind::Hash(entries) = &resources.kind {
                        &entries[..]
                    } else {
                        &[]
                    };
                    for (title, own) in literal
                        .iter()
                        .filter(|(title, _)| !matches!(title.kind, ExprKind::Default))
                    {
                        add(
                            resource_type(),
                            Manner::Declared,
                            shared.clone().with_hash(Some(own)),
                            title.span,
                        );
                    }
                    add(resource_type(), Manner::Amended, shared, expr.span);
                }
                _ => {}
            }
        }
        _ => {}
    }
    found
}
