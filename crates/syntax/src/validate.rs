//! Rules that the grammar can't state. They hold for code that never runs, too.

use std::sync::Arc;

use bunraku_base::{Diagnostic, Map, Result, Source, Span, error, with_stack};

use crate::ast::{
    Attribute, Definition, DefinitionKind, Expr, ExprKind, Operator, Parameter, Program, Template,
};
use crate::walk::in_parameters;
use crate::{Options, Strictness, check_embedded_text};

/// Names of data types that no class or defined type may take.
const RESERVED_NAMES: &str = "any array boolean collection enum float hash init integer numeric \
                              object optional pattern regexp runtime scalar semver semverrange \
                              sensitive string struct timespan timestamp tuple type typeset unit \
                              variant";

pub(crate) fn program(program: &Program, options: Options) -> Result<Vec<Diagnostic>> {
    let mut validator = Validator::new(&program.source, options);
    validator.block(&program.body)?;
    for statement in &program.body {
        validator.visit(statement, Place::Top)?;
    }
    Ok(validator.warnings)
}

pub(crate) fn template(template: &Template, options: Options) -> Result<Vec<Diagnostic>> {
    let mut validator = Validator::new(&template.source, options);
    let parameters = template.parameters.as_deref().unwrap_or_default();
    validator.parameters(parameters, Some("template"))?;
    validator.block(&template.body)?;
    for expr in in_parameters(parameters).chain(&template.body) {
        validator.visit(expr, Place::Inner)?;
    }
    Ok(validator.warnings)
}

/// Checks a file that was loaded for the name `namespace`: it may hold only definitions, and only
/// of that name or of names below it.
pub fn check_module_file(program: &Program, namespace: &str) -> Result<()> {
    for statement in &program.body {
        let place = program.source.at(statement.focus());
        match &statement.kind {
            ExprKind::Definition(definition)
                if !matches!(definition.kind, DefinitionKind::Node { .. }) =>
            {
                let name = definition.name.to_lowercase();
                let belongs = name
                    .strip_prefix(namespace)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"));
                if !belongs {
                    let error =
                        error!("'{}' cannot be defined in this file", definition.name).at(place);
                    return Err(error.hint(format!("by its path, the file is for '{namespace}'")));
                }
            }
            _ => {
                let error = error!("a module's file may hold only definitions").at(place);
                return Err(error.hint("move this code into a class"));
            }
        }
    }
    Ok(())
}

/// Where an expression stands, which decides what it may define.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    /// Directly in the body of a class, or of a plan's `apply`.
    InClass,
    /// Anywhere else.
    Inner,
}

struct Validator<'s> {
    source: &'s Arc<Source>,
    options: Options,
    warnings: Vec<Diagnostic>,
    in_apply: bool,
}

/// Whether there is nothing in the expression to check.
fn is_leaf(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(
        expr.kind,
        Str(_) | Word(_) | Variable(_) | TypeName(_) | Undef | Bool(_) | Int(_)
    )
}

impl<'s> Validator<'s> {
    fn new(source: &'s Arc<Source>, options: Options) -> Self {
        Self {
            source,
            options,
            warnings: Vec::new(),
            in_apply: false,
        }
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.source.at(span))
    }

    /// Checks an expression and all that is inside it.
    fn visit(&mut self, expr: &Expr, place: Place) -> Result<()> {
        self.check(expr, place)?;
        let inner = match &expr.kind {
            ExprKind::Definition(class) if matches!(class.kind, DefinitionKind::Class { .. }) => {
                Place::InClass
            }
            ExprKind::Apply(_) => Place::InClass,
            _ => Place::Inner,
        };
        let was_in_apply = self.in_apply;
        self.in_apply |= matches!(expr.kind, ExprKind::Apply(_));
        let mut result = Ok(());
        with_stack(|| {
            expr.for_each_child(&mut |child| {
                if result.is_ok() && !is_leaf(child) {
                    result = self.visit(child, inner);
                }
            })
        });
        self.in_apply = was_in_apply;
        result
    }

    /// Checks an expression, but not its children.
    fn check(&mut self, expr: &Expr, place: Place) -> Result<()> {
        use ExprKind::*;
        let shapes_catalog = matches!(
            expr.kind,
            Resource(_) | Defaults(_) | Override(_) | Collect(_) | Relationship(..)
        );
        if shapes_catalog && self.options.tasks && !self.in_apply {
            return Err(self.error(
                expr.focus(),
                "a plan can manage resources only inside an 'apply' block",
            ));
        }
        match &expr.kind {
            Assign(pair) => {
                self.assignment_target(&pair.left)?;
                self.value(&pair.right)?;
            }
            Binary(_, pair) => {
                self.value(&pair.left)?;
                self.value(&pair.right)?;
            }
            Array(elements) => {
                for element in elements {
                    self.value(element)?;
                }
            }
            Hash(entries) => self.hash_keys(entries)?,
            Tagged(syntax, text) if let Str(plain) = &text.kind => {
                check_embedded_text(syntax, plain)
                    .map_err(|error| error.at(self.source.at(text.span)))?;
            }
            Call(call) if let Some(lambda) = &call.lambda => self.block(&lambda.body)?,
            If(branch) => {
                self.block(&branch.then)?;
                self.block(&branch.otherwise)?;
            }
            Case(case) => {
                self.one_default(case.options.iter().flat_map(|option| &option.values))?;
                for option in &case.options {
                    self.block(&option.body)?;
                }
            }
            Selector(selector) => {
                self.one_default(selector.options.iter().map(|(value, _)| value))?
            }
            Resource(declaration) => {
                for body in &declaration.bodies {
                    self.attributes(&body.attributes, Some(expr.span))?;
                }
            }
            Defaults(defaults) => self.attributes(&defaults.attributes, Some(expr.span))?,
            Override(amendment) => self.attributes(&amendment.attributes, None)?,
            Collect(collect) => {
                if let Some(query) = &collect.query {
                    self.query(query)?;
                }
                self.attributes(&collect.attributes, None)?;
            }
            Apply(apply) => self.block(&apply.body)?,
            Definition(definition) => self.definition(definition, place)?,
            _ => {}
        }
        Ok(())
    }

    /// The last statement of a block is its value, so only the others need an effect.
    fn block(&self, statements: &[Expr]) -> Result<()> {
        self.effects(statements.split_last().map_or(&[], |(_, before)| before))
    }

    /// Refuses a statement that does nothing.
    fn effects(&self, statements: &[Expr]) -> Result<()> {
        let Some(idle) = statements.iter().find(|statement| has_no_effect(statement)) else {
            return Ok(());
        };
        let error = self.error(idle.focus(), "this makes a value that nothing uses");
        Err(match &idle.kind {
            ExprKind::Word(word) => error
                .suggest(word, ["include", "require", "contain", "realize"])
                .hint(format!("to call a function, write {word}(…)")),
            _ => error,
        })
    }

    /// Refuses an expression that cannot stand where a value is needed.
    fn value(&self, expr: &Expr) -> Result<()> {
        match expr.kind {
            ExprKind::Collect(_) => Err(self.error(expr.span, "a collector has no value")),
            ExprKind::Definition(_) => Err(self.error(expr.span, "a definition has no value")),
            _ => Ok(()),
        }
    }

    fn assignment_target(&self, target: &Expr) -> Result<()> {
        let fault = match &target.kind {
            ExprKind::Variable(name) if !name.contains("::") => return Ok(()),
            ExprKind::Array(targets) => {
                for inner in targets {
                    self.assignment_target(inner)?;
                }
                return Ok(());
            }
            ExprKind::Variable(name) => {
                format!("cannot assign to '${name}', which belongs to another scope")
            }
            ExprKind::MatchVariable(group) => {
                format!("cannot assign to '${group}', which holds part of a match")
            }
            ExprKind::Access(_) => "cannot assign to an element: values never change".into(),
            _ => "only a variable, or an array of variables, can be assigned to".into(),
        };
        Err(self.error(target.focus(), fault))
    }

    fn hash_keys(&mut self, entries: &[(Expr, Expr)]) -> Result<()> {
        let mut seen = Map::default();
        for (key, _) in entries {
            // The string '1' and the number 1 are different keys.
            let (is_string, written) = match &key.kind {
                ExprKind::Str(text) | ExprKind::Word(text) => (true, text.as_str()),
                ExprKind::Int(_)
                | ExprKind::Float(_)
                | ExprKind::Bool(_)
                | ExprKind::Default
                | ExprKind::Undef => (false, &self.source.text()[key.span.range()]),
                _ => continue,
            };
            if let Some(first) = seen.insert((is_string, written), key.span) {
                let message = format!("the key '{written}' stands twice in this hash");
                let fault = self
                    .error(key.span, message)
                    .related(self.source.at(first), "the first one");
                match self.options.strict {
                    Strictness::Error => return Err(fault),
                    Strictness::Warning => self.warnings.push(fault),
                    Strictness::Off => {}
                }
            }
        }
        Ok(())
    }

    fn one_default<'e>(&self, values: impl Iterator<Item = &'e Expr>) -> Result<()> {
        let mut defaults = values.filter(|value| matches!(value.kind, ExprKind::Default));
        match defaults.nth(1) {
            Some(second) => Err(self.error(second.span, "there is already a 'default' option")),
            None => Ok(()),
        }
    }

    /// `declaration` is the span of the declaration or default that has these attributes. It is
    /// `None` in an override or a collector, which alone may repeat an attribute or use `+>`.
    fn attributes(&self, attributes: &[Attribute], declaration: Option<Span>) -> Result<()> {
        for (index, attribute) in attributes.iter().enumerate() {
            self.value(&attribute.value)?;
            let Some(declaration) = declaration else {
                continue;
            };
            if attribute.appends {
                return Err(self.error(attribute.span, "'+>' is only for overrides and collectors"));
            }
            if attributes[..index]
                .iter()
                .any(|earlier| earlier.name == attribute.name)
            {
                return Err(match &attribute.name {
                    None => self.error(attribute.span, "'* =>' may stand only once in a resource"),
                    Some(name) => self
                        .error(declaration, format!("the attribute '{name}' is set twice"))
                        .related(self.source.at(attribute.span), "the second time"),
                });
            }
        }
        Ok(())
    }

    fn query(&self, query: &Expr) -> Result<()> {
        match &query.kind {
            ExprKind::Parenthesized(inner) => with_stack(|| self.query(inner)),
            ExprKind::Binary(Operator::And | Operator::Or, pair) => with_stack(|| {
                self.query(&pair.left)?;
                self.query(&pair.right)
            }),
            ExprKind::Binary(Operator::Equal | Operator::NotEqual, _)
            | ExprKind::Word(_)
            | ExprKind::Str(_)
            | ExprKind::Variable(_)
            | ExprKind::Bool(_)
            | ExprKind::Int(_) => Ok(()),
            _ => Err(self.error(
                query.focus(),
                "a collector's query may use only '==', '!=', 'and' and 'or'",
            )),
        }
    }

    fn definition(&self, definition: &Definition, place: Place) -> Result<()> {
        let noun = definition.kind.noun();
        let is_resource = matches!(
            definition.kind,
            DefinitionKind::Class { .. } | DefinitionKind::DefinedType
        );
        let is_catalog_code = is_resource || matches!(definition.kind, DefinitionKind::Node { .. });
        if place == Place::Inner || (place == Place::InClass && !is_catalog_code) {
            let also = if is_catalog_code {
                ", or directly in a class"
            } else {
                ""
            };
            return Err(self.error(
                definition.span,
                format!("a {noun} can be defined only at the top of a file{also}"),
            ));
        }
        let mut reserved_names = RESERVED_NAMES.split_whitespace();
        if is_resource && reserved_names.any(|reserved| definition.name == reserved) {
            let message = format!(
                "'{}' is a data type, so no {noun} can have that name",
                definition.name
            );
            return Err(self.error(definition.span, message));
        }
        let is_built_in =
            |parameter: &&Parameter| parameter.name == "title" || parameter.name == "name";
        if is_resource && let Some(built_in) = definition.parameters.iter().find(is_built_in) {
            let message = format!(
                "every {noun} already has the parameter '${}'",
                built_in.name
            );
            return Err(self.error(built_in.span, message));
        }
        let by_name = match definition.kind {
            DefinitionKind::Function { .. } => None,
            _ => Some(noun),
        };
        self.parameters(&definition.parameters, by_name)?;
        if is_catalog_code {
            self.effects(&definition.body)
        } else {
            self.block(&definition.body)
        }
    }

    /// `by_name` is what messages call the parameters' owner, if it takes its arguments by name.
    fn parameters(&self, parameters: &[Parameter], by_name: Option<&str>) -> Result<()> {
        for (index, parameter) in parameters.iter().enumerate() {
            let name = &parameter.name;
            if parameters[..index]
                .iter()
                .any(|earlier| earlier.name == *name)
            {
                return Err(self.error(
                    parameter.span,
                    format!("the parameter '${name}' is listed twice"),
                ));
            }
            if parameter.captures_rest
                && let Some(owner) = by_name
            {
                let message =
                    format!("'*${name}' is not possible: a {owner} takes its arguments by name");
                return Err(self.error(parameter.span, message));
            }
            if parameter.default.as_ref().is_some_and(assigns) {
                return Err(self.error(
                    parameter.span,
                    format!("the default of '${name}' cannot assign to a variable"),
                ));
            }
        }
        Ok(())
    }
}

/// Whether the expression assigns outside of a lambda.
fn assigns(expr: &Expr) -> bool {
    with_stack(|| match &expr.kind {
        ExprKind::Assign(_) => true,
        ExprKind::Call(call) => call.arguments.iter().any(assigns),
        _ => {
            let mut found = false;
            expr.for_each_child(&mut |child| found = found || assigns(child));
            found
        }
    })
}

fn has_no_effect(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Binary(Operator::Match | Operator::NotMatch, _) => false,
        Assign(_) | Relationship(..) | Call(_) | Resource(_) | Defaults(_) | Override(_)
        | Collect(_) | Apply(_) | Definition(_) | Render(_) => false,
        Parenthesized(_) | If(_) | Case(_) => {
            let mut all = true;
            with_stack(|| expr.for_each_child(&mut |child| all = all && has_no_effect(child)));
            all
        }
        _ => true,
    }
}
