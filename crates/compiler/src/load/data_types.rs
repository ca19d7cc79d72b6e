//! What a capitalized name stands for: a data type, an alias or a resource type.

use std::sync::Arc;

use bunraku_base::{Result, Source, Str, bail, error, names};
use bunraku_syntax::ast::{DefinitionKind, Expr, ExprKind};
use bunraku_value::types::BUILTIN_NAMES;
use bunraku_value::{Type, TypeKind, Value};

use super::Code;
use crate::environment::CodeFolder;
use crate::scope::ScopeId;
use crate::{Compiler, Flow, Unwind};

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
    /// A data type hides a resource type of its name.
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
                    let error = error!("unknown type '{written}'")
                        .of_unknown_name(written)
                        .suggest(written, BUILTIN_NAMES)
                        .phrased(format_args!("Resource type not found: {written}"));
                    return Err(self.unknown_type(error, written));
                }
            },
        };
        self.loaded.types.insert(written.clone(), found.clone());
        Ok(found)
    }

    /// `name` is in lower case.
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
            None => self.lone_definition(CodeFolder::Types, name)?,
        };
        if let Some(code) = code {
            return self.resolve_alias(name, &code).map(Some);
        }
        match self.ruby_data_type(name)? {
            Some(found) => Ok(Some(found)),
            None => self.type_set_member(name),
        }
    }

    fn resolve_alias(&mut self, name: &Str, code: &Arc<Code>) -> Result<Type> {
        let definition = &code.definition;
        let DefinitionKind::TypeAlias { value } = &definition.kind else {
            bail!("'{name}' is not a type alias")
        };
        self.new_alias(name, &definition.name, |this| {
            this.within(ScopeId::TOP, &definition.source, |this| {
                // An alias means the same for every node, so it can use nothing that varies.
                let has_operator =
                    value.contains(&|inner| matches!(inner.kind, ExprKind::Binary(..)));
                if !is_constant(value) || has_operator {
                    let error = error!("a type alias cannot use variables, operators or functions");
                    return Err(error.at(this.cursor.at(value.span)));
                }
                match super::type_sets::type_set_entries(value) {
                    Some(entries) => this.type_set(&definition.name, entries),
                    None => this.data_type(value).map_err(Unwind::into_diagnostic),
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
            // Some of them may hold the alias, which will never get a target.
            self.loaded.types.clear();
        }
        let group = if is_outermost {
            std::mem::take(&mut self.loaded.new_aliases)
        } else {
            Vec::new()
        };
        resolved?;
        for (key, alias) in group {
            self.environment.types.keep(key, alias);
        }
        Ok(alias)
    }

    /// See [`Loaded::allows_unknown_types`](super::Loaded::allows_unknown_types).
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

    /// Evaluates an expression that must give a data type.
    pub(crate) fn data_type(&mut self, expr: &Expr) -> Flow<Type> {
        match self.evaluate(expr)? {
            Value::Type(data_type) => Ok(data_type),
            _ => Err(error!("this is not a data type")
                .at(self.cursor.at(expr.span))
                .into()),
        }
    }

    pub(crate) fn optional_type(&mut self, expr: Option<&Expr>) -> Flow<Option<Type>> {
        expr.map(|expr| self.data_type(expr)).transpose()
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
                    .map_err(Unwind::into_diagnostic)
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
    pub(crate) fn declared_types(&mut self, code: &Code) -> Flow<Arc<[Option<Type>]>> {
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
        let is_variable = |inner: &Expr| matches!(inner.kind, ExprKind::Variable(_));
        if let Some(varying) = written().flatten().find(|expr| expr.contains(&is_variable)) {
            let error = error!("the type of a parameter cannot use a variable");
            return Err(error.at(self.cursor.at(varying.span)).into());
        }
        let is_function = matches!(definition.kind, DefinitionKind::Function { .. });
        let types: Arc<[_]> = self.allowing_unknown_types(is_function, |this| {
            written()
                .map(|expr| this.optional_type(expr))
                .collect::<Flow<_>>()
        })?;
        if written().flatten().all(is_constant) {
            code.types.get_or_init(|| types.clone());
        }
        Ok(types)
    }
}

/// Whether it has the same value in every compile.
fn is_constant(expr: &Expr) -> bool {
    !expr.contains(&|inner| {
        matches!(
            inner.kind,
            ExprKind::Variable(_) | ExprKind::MatchVariable(_) | ExprKind::Call(_)
        )
    })
}
