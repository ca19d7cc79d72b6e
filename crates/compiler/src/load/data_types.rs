//! What a capitalized name stands for: a data type, an alias or a resource type.

use std::sync::Arc;

use bunraku_base::{Result, Source, Str, bail, error, names};
use bunraku_syntax::ast::{DefinitionKind, Expr, ExprKind};
use bunraku_value::types::BUILTIN_NAMES;
use bunraku_value::{Type, TypeKind, Value};

use super::Code;
use crate::Compiler;
use crate::scope::ScopeId;

/// The types in the signatures of Hiera backends.
const LOOKUP_TYPES: [(&str, &str); 3] = [
    (
        "puppet::lookupcontext",
        "Runtime['ruby', 'Puppet::LookupContext']",
    ),
    ("puppet::lookupkey", "Variant[String, Numeric]"),
    ("puppet::lookupvalue", "RichData"),
];

impl Compiler {
    pub(crate) fn named_type(&mut self, written: &Str) -> Result<Type> {
        if let Some(known) = self.loaded.types.get(written) {
            return Ok(known.clone());
        }
        let name = names::canonical(written);
        let found = match self.find_data_type(&name)? {
            Some(found) => found,
            None => match self.find_resource_type(written)? {
                Some(found) => Type::new(TypeKind::Resource {
                    type_name: Some(found.name.clone()),
                    title: None,
                }),
                None if self.loaded.allows_unknown_types => {
                    return Ok(Type::new(TypeKind::Reference(written.clone())));
                }
                None => {
                    return Err(self.unknown_type(
                        error!("unknown type '{written}'").suggest(written, BUILTIN_NAMES),
                        written,
                    ));
                }
            },
        };
        self.loaded.types.insert(written.clone(), found.clone());
        Ok(found)
    }

    pub(super) fn find_data_type(&mut self, name: &Str) -> Result<Option<Type>> {
        let being_resolved = || {
            self.loaded
                .new_aliases
                .iter()
                .find(|(other, _)| other == name)
                .map(|(_, alias)| alias.clone())
        };
        if let Some(known) = Type::builtin(name)
            .or_else(being_resolved)
            .or_else(|| self.environment.types.get(name))
        {
            return Ok(Some(known));
        }
        if let Some((_, meaning)) = LOOKUP_TYPES.iter().find(|(known, _)| name == known) {
            return self.parse_type(meaning).map(Some);
        }
        let of_library = self
            .environment
            .options
            .library
            .data_types
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        if let Some((spelling, meaning)) = of_library {
            return self
                .new_alias(name, spelling, |this| this.parse_type(meaning))
                .map(Some);
        }
        let code = match self.loaded.site_aliases.get(name) {
            Some(code) => Some(code.clone()),
            None => self.lone_definition("types", name)?,
        };
        match code {
            Some(code) => self.resolve_alias(name, &code).map(Some),
            None => self
                .ruby_data_type(name)?
                .map_or_else(|| self.type_set_member(name), |found| Ok(Some(found))),
        }
    }

    fn resolve_alias(&mut self, name: &Str, code: &Arc<Code>) -> Result<Type> {
        let definition = &code.definition;
        let DefinitionKind::TypeAlias { value } = &definition.kind else {
            bail!("'{name}' is not a type alias")
        };
        self.new_alias(name, &definition.name, |this| {
            this.within(ScopeId::TOP, &definition.source, |this| {
                this.check_type_expression(value)?;
                match super::type_sets::type_set_entries(value) {
                    Some(entries) => this.type_set(&definition.name, entries),
                    None => this.data_type(value),
                }
            })
        })
    }

    /// An alias whose target may refer to it. `key` is its name in lower case.
    pub(crate) fn new_alias(
        &mut self,
        key: &Str,
        name: &str,
        target: impl FnOnce(&mut Self) -> Result<Type>,
    ) -> Result<Type> {
        let alias = Type::alias(name);
        let is_outermost = self.loaded.new_aliases.is_empty();
        self.loaded.new_aliases.push((key.clone(), alias.clone()));
        let resolved = self
            .allowing_unknown_types(true, |this| this.deeper(target))
            .and_then(|target| alias.resolve(target));
        if resolved.is_err() {
            self.loaded.types.clear();
        }
        if is_outermost {
            for (key, alias) in std::mem::take(&mut self.loaded.new_aliases)
                .into_iter()
                .filter(|_| resolved.is_ok())
            {
                self.environment.types.keep(key, alias);
            }
        }
        resolved.map(|()| alias)
    }

    pub(crate) fn allowing_unknown_types<T>(
        &mut self,
        allows: bool,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.loaded.allows_unknown_types, allows);
        let result = run(self);
        self.loaded.allows_unknown_types = outer;
        result
    }

    /// An alias means the same for every node, so it can use nothing that varies.
    fn check_type_expression(&self, expr: &Expr) -> Result<()> {
        if is_constant(expr) && !expr.contains(&|inner| matches!(inner.kind, ExprKind::Binary(..)))
        {
            Ok(())
        } else {
            Err(
                error!("a type alias cannot use variables, operators or functions")
                    .at(self.at(expr.span)),
            )
        }
    }

    /// Evaluates an expression that must give a data type.
    pub(crate) fn data_type(&mut self, expr: &Expr) -> Result<Type> {
        match self.evaluate(expr)? {
            Value::Type(data_type) => Ok(data_type),
            _ => Err(error!("this is not a data type").at(self.at(expr.span))),
        }
    }

    /// The data type that `text` spells, such as `Array[Stdlib::Port]`.
    pub fn parse_type(&mut self, text: &str) -> Result<Type> {
        if let Some(known) = self.loaded.types.get(text) {
            return Ok(known.clone());
        }
        let source = Source::inline("type", text);
        let parsed = bunraku_syntax::parse_manifest(&source, self.environment.syntax())
            .map(|parsed| parsed.tree.body);
        let found = match parsed.as_deref() {
            Ok([expr])
                if is_constant(expr)
                    && matches!(expr.kind, ExprKind::TypeName(_) | ExprKind::Access(_)) =>
            {
                self.within(ScopeId::TOP, &source, |this| this.data_type(expr))
                    .map_err(|error| error!("'{text}': {}", error.message()))?
            }
            _ => bail!("'{text}' does not spell a data type"),
        };
        if !self.loaded.allows_unknown_types {
            self.loaded.types.insert(text.into(), found.clone());
        }
        Ok(found)
    }

    /// The types of a definition's parameters, then that of its result.
    pub(crate) fn declared_types(&mut self, code: &Code) -> Result<Arc<[Option<Type>]>> {
        if let Some(known) = code.types.get() {
            return Ok(known.clone());
        }
        let definition = &code.definition;
        let returns = if let DefinitionKind::Function { returns } = &definition.kind {
            returns.as_ref()
        } else {
            None
        };
        let written = || {
            definition
                .parameters
                .iter()
                .map(|parameter| parameter.data_type.as_ref())
                .chain([returns])
        };
        if let Some(varying) = written()
            .flatten()
            .find(|expr| expr.contains(&|inner| matches!(inner.kind, ExprKind::Variable(_))))
        {
            return Err(
                error!("the type of a parameter cannot use a variable").at(self.at(varying.span))
            );
        }
        let is_function = matches!(definition.kind, DefinitionKind::Function { .. });
        let types: Arc<[_]> = self.allowing_unknown_types(is_function, |this| {
            written()
                .map(|expr| expr.map(|expr| this.data_type(expr)).transpose())
                .collect::<Result<_>>()
        })?;
        if written().flatten().all(is_constant) {
            code.types.get_or_init(|| types.clone());
        }
        Ok(types)
    }
}

fn is_constant(expr: &Expr) -> bool {
    !expr.contains(&|inner| {
        matches!(
            inner.kind,
            ExprKind::Variable(_) | ExprKind::MatchVariable(_) | ExprKind::Call(_)
        )
    })
}
