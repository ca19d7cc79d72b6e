//! Chooses among the signatures of a function, and explains why none fits.

use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Source, Str, error};
use bunraku_syntax::ast::{Expr, ExprKind, Parameter};
use bunraku_value::{Type, Value};

use super::Block;
use crate::eval::Arity;
use crate::scope::ScopeId;
use crate::{Compiler, Unwind, phrases};

/// One list of parameters that a function takes.
#[derive(Clone)]
pub struct Signature {
    /// As the user would write it.
    pub(crate) text: Str,
    /// The last stands for all further arguments. No type means any value.
    pub(crate) parameters: Vec<(Str, Option<Type>)>,
    pub(crate) arity: Arity,
    pub(crate) block: Option<BlockRule>,
}

/// A value, or as much of one as is known without running the code.
pub trait Argument {
    fn fits(&self, wanted: &Type) -> bool;

    /// Why it does not fit the parameter `name`.
    fn mismatch(&self, name: &str, wanted: &Type) -> String;
}

impl Argument for Value {
    fn fits(&self, wanted: &Type) -> bool {
        wanted.is_instance(self)
    }

    fn mismatch(&self, name: &str, wanted: &Type) -> String {
        match wanted.check(self, format_args!("${name}")) {
            Ok(()) => String::new(),
            Err(mismatch) => mismatch.message().to_owned(),
        }
    }
}

/// What a signature asks of the lambda.
#[derive(Clone, Copy)]
pub(crate) struct BlockRule {
    pub is_optional: bool,
    pub arity: Arity,
}

impl BlockRule {
    /// The narrowest that allows what each of the two does.
    fn either(self, other: Self) -> Self {
        Self {
            is_optional: self.is_optional || other.is_optional,
            arity: Arity {
                fewest: self.arity.fewest.min(other.arity.fewest),
                most: self.arity.most.max(other.arity.most),
            },
        }
    }

    /// From a `Callable` type as written. Only the count of parameters is checked.
    pub fn from_type(written: Option<&Expr>) -> Self {
        let Some(ExprKind::Access(access)) = written.map(|expr| &expr.kind) else {
            return Self {
                is_optional: false,
                arity: Arity {
                    fewest: 0,
                    most: usize::MAX,
                },
            };
        };
        if matches!(&access.target.kind, ExprKind::TypeName(name) if name == "Optional") {
            return Self {
                is_optional: true,
                ..Self::from_type(access.keys.first())
            };
        }
        if matches!(&access.target.kind, ExprKind::TypeName(name) if name == "Variant") {
            let members = access
                .keys
                .iter()
                .map(|member| Self::from_type(Some(member)));
            return members
                .reduce(Self::either)
                .unwrap_or_else(|| Self::from_type(None));
        }
        let keys = match access.keys.first().map(|first| &first.kind) {
            Some(ExprKind::Array(parameters)) => parameters,
            _ => &access.keys,
        };
        let mut bounds = keys.iter().filter_map(|key| match key.kind {
            ExprKind::Int(count) => usize::try_from(count).ok(),
            ExprKind::Default => Some(usize::MAX),
            _ => None,
        });
        // Either `Callable[1, 2]`, or a type for each parameter.
        let arity = match bounds.next() {
            Some(fewest) => Arity {
                fewest,
                most: bounds.next().unwrap_or(usize::MAX),
            },
            None => Arity::exactly(keys.len()),
        };
        Self {
            is_optional: false,
            arity,
        }
    }
}

/// Why a signature does not fit.
enum Misfit {
    Count,
    Argument(usize),
    Block,
}

impl Signature {
    /// From its text. `types_of` gives the type of each of its parameters.
    pub fn parse(
        text: &str,
        types_of: impl FnOnce(&Arc<Source>, &[Parameter]) -> Result<Vec<Option<Type>>>,
    ) -> Result<Self> {
        let source = Source::inline("signature", text);
        let mut parameters = bunraku_syntax::parse_parameters(&source)?;
        let block = parameters
            .pop_if(|last| last.name == "block")
            .map(|last| BlockRule::from_type(last.data_type.as_ref()));
        let types = types_of(&source, &parameters)?;
        Ok(Self {
            text: text.into(),
            block,
            ..Self::of_parameters(&parameters, types)
        })
    }

    /// Without a text, and without a lambda.
    pub(crate) fn of_parameters(parameters: &[Parameter], types: Vec<Option<Type>>) -> Self {
        let names = parameters.iter().map(|parameter| parameter.name.clone());
        Self {
            text: Str::new(),
            parameters: names
                .zip(types.into_iter().chain(std::iter::repeat(None)))
                .collect(),
            arity: Arity::of(parameters),
            block: None,
        }
    }

    /// Refuses a call that none of the signatures fits. `lambda` are the parameters of its lambda.
    pub fn check(
        name: &str,
        signatures: &[Self],
        arguments: &[impl Argument],
        lambda: Option<&[Parameter]>,
    ) -> Result<()> {
        let block = lambda.map(Arity::of);
        if signatures
            .iter()
            .all(|each| each.misfit(arguments, block).is_some())
        {
            return Err(Self::refuse(name, signatures, arguments, block));
        }
        Ok(())
    }

    /// The place of the first that fits.
    pub fn find(signatures: &[Self], arguments: &[Value], block: Option<&Block>) -> Option<usize> {
        signatures.iter().position(|signature| {
            signature
                .misfit(arguments, block.map(Block::arity))
                .is_none()
        })
    }

    /// As `find`, with an error that says of each why it does not fit.
    pub fn choose(
        name: &str,
        signatures: &[Self],
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Result<usize> {
        Self::find(signatures, arguments, block).ok_or_else(|| {
            let error = Self::refuse(name, signatures, arguments, block.map(Block::arity));
            let label = format!("'{name}'");
            phrases::wrong_call(error, &label, signatures, arguments, block)
        })
    }

    fn parameter(&self, index: usize) -> Option<&(Str, Option<Type>)> {
        self.parameters.get(index).or(self.parameters.last())
    }

    fn misfit(&self, arguments: &[impl Argument], block: Option<Arity>) -> Option<Misfit> {
        if !self.arity.allows(arguments.len()) {
            return Some(Misfit::Count);
        }
        for (index, argument) in arguments.iter().enumerate() {
            if let Some((_, Some(wanted))) = self.parameter(index)
                && !argument.fits(wanted)
            {
                return Some(Misfit::Argument(index));
            }
        }
        let fits = match (self.block, block) {
            (Some(rule), Some(given)) => {
                given.fewest <= rule.arity.most && given.most >= rule.arity.fewest
            }
            (Some(rule), None) => rule.is_optional,
            (None, given) => given.is_none(),
        };
        if fits { None } else { Some(Misfit::Block) }
    }

    fn explain(&self, arguments: &[impl Argument], block: Option<Arity>) -> String {
        match (self.misfit(arguments, block), self.block) {
            (Some(Misfit::Argument(index)), _) => match self.parameter(index) {
                Some((name, Some(wanted))) => arguments[index].mismatch(name, wanted),
                _ => String::new(),
            },
            (Some(Misfit::Block), None) => "it takes no lambda".into(),
            (Some(Misfit::Block), Some(_)) if block.is_none() => "it needs a lambda".into(),
            (Some(Misfit::Block), Some(rule)) => {
                format!("its lambda must have {}", rule.arity.in_words("parameter"))
            }
            _ => format!(
                "it takes {}, but got {}",
                self.arity.in_words("argument"),
                arguments.len()
            ),
        }
    }

    fn refuse(
        name: &str,
        signatures: &[Self],
        arguments: &[impl Argument],
        block: Option<Arity>,
    ) -> Diagnostic {
        if let [only] = signatures {
            return error!("{name}(): {}", only.explain(arguments, block))
                .hint(format!("it is {name}{}", only.text));
        }
        let mut error = error!("{name}() does not take these arguments");
        for signature in signatures {
            let why = signature.explain(arguments, block);
            error = error.hint(format!("{name}{}: {why}", signature.text));
        }
        error
    }
}

impl Compiler {
    pub(crate) fn parse_signatures(&mut self, texts: &[&str]) -> Result<Vec<Signature>> {
        texts
            .iter()
            .map(|text| self.parse_signature(text))
            .collect()
    }

    pub(crate) fn parse_signature(&mut self, text: &str) -> Result<Signature> {
        Signature::parse(text, |source, parameters| {
            self.within(ScopeId::TOP, source, |this| {
                this.parameter_types(parameters)
            })
            .map_err(Unwind::into_diagnostic)
        })
    }
}
