//! The expressions that declare, amend, collect and chain resources.

use std::sync::Arc;

use bunraku_base::{Result, Set, Span, Str, bail, error, names, with_stack};
use bunraku_syntax::ast::{
    Amendment, Arrow, Attribute, Collect, Expr, ExprKind, Operands, Operator, ResourceDeclaration,
};
use bunraku_value::{Type, TypeKind, Value};

use crate::Compiler;
use crate::resources::{CollectorHandle, Parameters, Query, reference_in};

impl Compiler {
    pub(super) fn declaration(
        &mut self,
        declaration: &ResourceDeclaration,
        span: Span,
    ) -> Result<Value> {
        let type_name = self.type_name_of(&declaration.resource_type)?;
        let mut seen = Set::default();
        let mut bodies = Vec::with_capacity(declaration.bodies.len());
        let mut shared = Parameters::default();
        for body in &declaration.bodies {
            let titles = self.evaluate(&body.title)?;
            let titles =
                check_titles(&titles).map_err(|error| error.at(self.at(body.title.focus())))?;
            let may_repeat = titles.len() > 1 || declaration.bodies.len() > 1;
            if let Some(repeated) = titles
                .iter()
                .find(|&title| may_repeat && !seen.insert(title.clone()))
            {
                bail!(
                    "the title '{}' stands twice in this declaration",
                    repeated.as_deref().unwrap_or("default")
                );
            }
            let parameters = self.attributes(&body.attributes)?;
            if titles.contains(&None) {
                shared = parameters.clone();
            }
            bodies.push((titles, parameters));
        }
        let mut references = Vec::new();
        for (titles, parameters) in bodies {
            let titles: Vec<Value> = titles.into_iter().flatten().map(Value::Str).collect();
            let parameters = if shared.is_empty() {
                parameters
            } else {
                shared.clone().overlaid(parameters)
            };
            references.extend(self.declare_each(
                &type_name,
                declaration.form,
                &titles,
                parameters,
                Some(self.at(span)),
            )?);
        }
        Ok(references.into())
    }

    fn type_name_of(&mut self, expr: &Expr) -> Result<Str> {
        match self.evaluate(expr)? {
            Value::Str(name) if matches!(expr.kind, ExprKind::Word(_)) => Ok(name),
            other => match other.as_type().map(Type::kind) {
                Some(TypeKind::Resource {
                    type_name: Some(name),
                    title: None,
                }) => Ok(name.clone()),
                Some(TypeKind::Class(None)) => Ok("class".into()),
                _ => Err(error!("{} is not a resource type", other.code())
                    .at(self.at(expr.span))
                    .hint("for a name in a string, write Resource[$name]")),
            },
        }
    }

    fn attributes(&mut self, attributes: &[Attribute]) -> Result<Parameters> {
        let mut parameters = Parameters::with_capacity(attributes.len());
        for attribute in attributes {
            let value = self.evaluate(&attribute.value)?;
            let place = self.at(attribute.span);
            if let (None, Value::Hash(more)) = (&attribute.name, &value) {
                parameters.reserve(more.len());
            }
            let mut set = |name: &Str, value: &Value| {
                let parameter =
                    self.parameter(name.clone(), value, Some(place.clone()), attribute.appends);
                match parameters.set(parameter.map_err(|error| error.at(place.clone()))?) {
                    Some(_) => bail!("the attribute '{name}' is set twice"),
                    None => Ok(()),
                }
            };
            match (&attribute.name, &value) {
                (Some(name), _) => set(name, &value)?,
                (None, Value::Hash(hash)) => {
                    hash.iter().try_for_each(|(name, value)| match name {
                        Value::Str(name) => set(name, value),
                        other => Err(error!(
                            "the name of an attribute must be a String, not {}",
                            other.described()
                        )
                        .at(place.clone())),
                    })?
                }
                (None, _) => {
                    return Err(error!("'* =>' needs a Hash, not {}", value.described())
                        .at(self.at(attribute.value.span)));
                }
            }
        }
        Ok(parameters)
    }

    pub(super) fn defaults(&mut self, defaults: &Amendment) -> Result<Value> {
        let target = self.evaluate(&defaults.target)?;
        let Some(TypeKind::Resource {
            type_name: Some(type_name),
            title: None,
        }) = target.as_type().map(Type::kind)
        else {
            bail!("defaults can be set only for a resource type, not for {target}");
        };
        let parameters = self.attributes(&defaults.attributes)?;
        self.set_defaults(type_name, parameters)?;
        Ok(target)
    }

    pub(super) fn amendment(&mut self, amendment: &Amendment, span: Span) -> Result<Value> {
        let targets = self.evaluate(&amendment.target)?;
        let parameters = self.attributes(&amendment.attributes)?;
        for target in targets.flattened() {
            let is_resource = matches!(
                target.as_type().map(Type::kind),
                Some(TypeKind::Resource { .. })
            );
            let Some(reference) = reference_in(&target).filter(|_| is_resource) else {
                bail!(
                    "only the attributes of a resource can be overridden, not those of {}",
                    target.code()
                );
            };
            self.amend(reference, parameters.clone(), self.at(span))?;
        }
        Ok(targets)
    }

    pub(super) fn collect(&mut self, collect: &Collect, span: Span) -> Result<Value> {
        if collect.type_name.eq_ignore_ascii_case("class") {
            bail!("classes cannot be collected");
        }
        let resource_type = self.resource_type(&collect.type_name)?;
        let query = collect
            .query
            .as_ref()
            .map(|query| self.query(query))
            .transpose()?;
        let overrides = self.attributes(&collect.attributes)?;
        let id = self.add_collector(
            resource_type.name.clone(),
            collect.exported,
            query,
            overrides,
            self.at(span),
        );
        Ok(Value::Opaque(Arc::new(CollectorHandle(id))))
    }

    fn query(&mut self, expr: &Expr) -> Result<Query> {
        with_stack(|| match &expr.kind {
            ExprKind::Parenthesized(inner) => self.query(inner),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), pair) => {
                let both = Box::new([self.query(&pair.left)?, self.query(&pair.right)?]);
                Ok(if *operator == Operator::And {
                    Query::And(both)
                } else {
                    Query::Or(both)
                })
            }
            ExprKind::Binary(operator, pair) => {
                let attribute = self.text_of(&pair.left)?;
                if matches!(
                    pair.right.kind,
                    ExprKind::Array(_) | ExprKind::Hash(_) | ExprKind::Regex(_)
                ) {
                    return Err(error!(
                        "a query cannot compare with an array, a hash or a regular expression"
                    )
                    .at(self.at(pair.right.span)));
                }
                let value = self.evaluate(&pair.right)?;
                if attribute == "tag" && *operator == Operator::Equal && value.as_f64().is_some() {
                    return Err(
                        error!("a tag in a query must be a String").at(self.at(pair.right.span))
                    );
                }
                Ok(match value {
                    _ if *operator != Operator::Equal => Query::NotEqual(attribute, value),
                    Value::Str(tag) if attribute == "tag" => {
                        Query::Equal(attribute, names::lowercase(&tag).into())
                    }
                    _ => Query::Equal(attribute, value),
                })
            }
            _ => {
                Err(error!("a query compares an attribute with '==' or '!='")
                    .at(self.at(expr.span)))
            }
        })
    }

    pub(super) fn relationship(&mut self, arrow: Arrow, operands: &Operands) -> Result<Value> {
        let left = self.evaluate(&operands.left)?;
        let right = self.evaluate(&operands.right)?;
        let left = self
            .chain_operands(&left)
            .map_err(|error| error.at(self.at(operands.operator)))?;
        let right = self
            .chain_operands(&right)
            .map_err(|error| error.at(self.at(operands.operator)))?;
        Ok(self
            .chain(left, right, arrow, self.at(operands.operator))
            .into())
    }
}

/// The titles in a value. `None` stands for `default`.
fn check_titles(titles: &Value) -> Result<Vec<Option<Str>>> {
    let check = |title: &Value| match title {
        Value::Str(text) if text.is_empty() => bail!("a title cannot be empty"),
        Value::Str(text) => Ok(Some(text.clone())),
        Value::Default => Ok(None),
        other => bail!("a title must be a String, not {}", other.described()),
    };
    if titles.as_array().is_some() {
        titles.flattened().iter().map(check).collect()
    } else {
        Ok(vec![check(titles)?])
    }
}
