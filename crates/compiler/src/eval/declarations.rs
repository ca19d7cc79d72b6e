//! The expressions that declare, override, collect and chain resources. They evaluate their parts
//! here, and `resources` does the rest.

use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Set, Span, Str, bail, error, names, with_stack};
use bunraku_syntax::ast::{
    Amendment, Arrow, Attribute, Collect, Expr, ExprKind, Operands, Operator, ResourceDeclaration,
};
use bunraku_value::{Type, TypeKind, Value};

use crate::resources::{CollectorHandle, Parameters, Query, reference_in};
use crate::{Compiler, Flow};

impl Compiler {
    /// All titles and attributes are evaluated before the first resource is declared.
    pub(super) fn declaration(
        &mut self,
        declaration: &ResourceDeclaration,
        span: Span,
    ) -> Flow<Value> {
        let type_name = self.type_name_of(&declaration.resource_type)?;
        let mut seen = Set::default();
        let mut bodies = Vec::with_capacity(declaration.bodies.len());
        // The attributes of the body whose title is `default`.
        let mut shared = Parameters::default();
        for body in &declaration.bodies {
            let titles = self.evaluate(&body.title)?;
            let titles = check_titles(&titles)
                .map_err(|error| error.at(self.cursor.at(body.title.focus())))?;
            let may_repeat = titles.len() > 1 || declaration.bodies.len() > 1;
            for title in &titles {
                if may_repeat && !seen.insert(title.clone()) {
                    let title = title.as_deref().unwrap_or("default");
                    bail!("the title '{title}' stands twice in this declaration");
                }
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
            let place = Some(self.cursor.at(span));
            let declared =
                self.declare_each(&type_name, declaration.form, &titles, parameters, place)?;
            references.extend(declared);
        }
        Ok(references.into())
    }

    /// The type before the braces: a bare word, or a type such as `Resource[$name]`.
    fn type_name_of(&mut self, expr: &Expr) -> Flow<Str> {
        match self.evaluate(expr)? {
            Value::Str(name) if matches!(expr.kind, ExprKind::Word(_)) => Ok(name),
            other => match other.as_type().map(Type::kind) {
                Some(TypeKind::Resource {
                    type_name: Some(name),
                    title: None,
                }) => Ok(name.clone()),
                Some(TypeKind::Class(None)) => Ok("class".into()),
                _ => Err(error!("{} is not a resource type", other.code())
                    .at(self.cursor.at(expr.span))
                    .hint("for a name in a string, write Resource[$name]")
                    .into()),
            },
        }
    }

    fn attributes(&mut self, attributes: &[Attribute]) -> Flow<Parameters> {
        let mut parameters = Parameters::with_capacity(attributes.len());
        for attribute in attributes {
            let value = self.evaluate(&attribute.value)?;
            let place = self.cursor.at(attribute.span);
            let set = |parameters: &mut Parameters, name: &Str, value: &Value| -> Result<()> {
                let mut parameter = self
                    .scopes
                    .parameter(name.clone(), value, Some(place.clone()))
                    .map_err(|error| error.at(place.clone()))?;
                parameter.appends = attribute.appends;
                if parameters.set(parameter).is_some() {
                    bail!("the attribute '{name}' is set twice");
                }
                Ok(())
            };
            if let Some(name) = &attribute.name {
                set(&mut parameters, name, &value)?;
                continue;
            }
            // `* => $hash`
            let Value::Hash(hash) = &value else {
                let error = error!("'* =>' needs a Hash, not {}", value.described());
                return Err(error.at(self.cursor.at(attribute.value.span)).into());
            };
            parameters.reserve(hash.len());
            for (name, value) in hash.iter() {
                let Value::Str(name) = name else {
                    let given = name.described();
                    let error = error!("the name of an attribute must be a String, not {given}");
                    return Err(error.at(place.clone()).into());
                };
                set(&mut parameters, name, value)?;
            }
        }
        Ok(parameters)
    }

    /// `File { … }`.
    pub(super) fn defaults(&mut self, defaults: &Amendment) -> Flow<Value> {
        let target = self.evaluate(&defaults.target)?;
        let Some(TypeKind::Resource {
            type_name: Some(type_name),
            title: None,
        }) = target.as_type().map(Type::kind)
        else {
            bail!("defaults can be set only for a resource type, not for {target}");
        };
        let parameters = self.attributes(&defaults.attributes)?;
        self.scopes.set_defaults(type_name, parameters)?;
        Ok(target)
    }

    /// `File['/x'] { … }`.
    pub(super) fn amendment(&mut self, amendment: &Amendment, span: Span) -> Flow<Value> {
        let targets = self.evaluate(&amendment.target)?;
        let parameters = self.attributes(&amendment.attributes)?;
        for target in targets.flattened() {
            let is_resource = matches!(
                target.as_type().map(Type::kind),
                Some(TypeKind::Resource { .. })
            );
            let reference = if is_resource {
                reference_in(&target)
            } else {
                None
            };
            let Some(reference) = reference else {
                bail!(
                    "only the attributes of a resource can be overridden, not those of {}",
                    target.code()
                );
            };
            self.amend(reference, parameters.clone(), self.cursor.at(span))?;
        }
        Ok(targets)
    }

    /// `File <| … |>`. Its query is evaluated now, and its search comes later.
    pub(super) fn collect(&mut self, collect: &Collect, span: Span) -> Flow<Value> {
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
            self.cursor.at(span),
        );
        Ok(Value::Opaque(Arc::new(CollectorHandle(id))))
    }

    fn query(&mut self, expr: &Expr) -> Flow<Query> {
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
            ExprKind::Binary(operator, pair) => self.comparison(*operator, pair),
            _ => {
                let error = error!("a query compares an attribute with '==' or '!='");
                Err(error.at(self.cursor.at(expr.span)).into())
            }
        })
    }

    fn comparison(&mut self, operator: Operator, pair: &Operands) -> Flow<Query> {
        let attribute = self.text_of(&pair.left)?;
        if matches!(
            pair.right.kind,
            ExprKind::Array(_) | ExprKind::Hash(_) | ExprKind::Regex(_)
        ) {
            let error =
                error!("a query cannot compare with an array, a hash or a regular expression");
            return Err(error.at(self.cursor.at(pair.right.span)).into());
        }
        let mut value = self.evaluate(&pair.right)?;
        // A reference that is written out is compared with those in attributes.
        if let (ExprKind::Access(_), Value::Type(reference)) = (&pair.right.kind, &value)
            && reference_in(&value).is_some()
        {
            value = reference.as_attribute().into();
        }
        if operator != Operator::Equal {
            return Ok(Query::NotEqual(attribute, value));
        }
        if attribute == "tag" && value.as_f64().is_some() {
            let error = error!("a tag in a query must be a String");
            return Err(error.at(self.cursor.at(pair.right.span)).into());
        }
        Ok(match value {
            Value::Str(tag) if attribute == "tag" => {
                Query::Equal(attribute, names::lowercase(&tag).into())
            }
            _ => Query::Equal(attribute, value),
        })
    }

    /// `a -> b` and the other arrows.
    pub(super) fn relationship(&mut self, arrow: Arrow, operands: &Operands) -> Flow<Value> {
        let left = self.evaluate(&operands.left)?;
        let right = self.evaluate(&operands.right)?;
        let place = self.cursor.at(operands.operator);
        let at_arrow = |error: Diagnostic| error.at(place.clone());
        let left = self.chain_operands(&left).map_err(at_arrow)?;
        let right = self.chain_operands(&right).map_err(at_arrow)?;
        Ok(self.pending.chain(left, right, arrow, place).into())
    }
}

/// The titles in a value. `None` stands for `default`.
fn check_titles(titles: &Value) -> Result<Vec<Option<Str>>> {
    let check = |title: &Value| match title {
        Value::Str(text) if text.is_empty() => {
            let phrase = "Evaluation Error: Empty string title at 0. Title strings must have a \
                              length greater than zero.";
            Err(error!("a title cannot be empty").phrased_whole(phrase))
        }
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
