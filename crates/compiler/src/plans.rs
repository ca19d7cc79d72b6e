//! What plans need of the evaluator: their own bodies, and code that runs in another compile or on
//! another thread.

use std::fmt;
use std::sync::Arc;

use bunraku_base::{Result, Source, bail};
use bunraku_syntax::ast::{Apply, Definition, Lambda};
use bunraku_value::{Hash, Opaque, Value};

use crate::environment::Unit;
use crate::function::Block;
use crate::load::Code;
use crate::scope::{ScopeId, Scopes};
use crate::unwind::catch_return;
use crate::{Compiled, Compiler, Flow, Unwind};

/// A lambda or an `apply` block, with a copy of the local variables around it. Another compile can
/// run it, on any thread.
#[derive(Clone)]
pub struct Portable {
    body: Body,
    source: Arc<Source>,
    pub variables: Hash,
}

#[derive(Clone)]
enum Body {
    Lambda(Arc<Lambda>),
    Apply(Arc<Apply>),
}

impl Portable {
    /// A whole manifest, to be applied as a block is.
    pub fn manifest(source: &Arc<Source>) -> Result<Self> {
        let program =
            bunraku_syntax::parse_manifest(source, bunraku_syntax::Options::default())?.tree;
        let apply = Apply {
            arguments: Vec::new(),
            body: program.body,
            definitions: program.definitions,
        };
        Ok(Self {
            body: Body::Apply(Arc::new(apply)),
            source: source.clone(),
            variables: Hash::default(),
        })
    }

    fn capture(body: Body, source: &Arc<Source>, scopes: &Scopes) -> Self {
        let locals = scopes.current().ephemeral.locals.iter().cloned();
        Self {
            body,
            source: source.clone(),
            variables: locals.collect(),
        }
    }

    pub(crate) fn of_block(block: &Block, scopes: &Scopes) -> Option<Self> {
        let (lambda, source) = block.lambda()?;
        Some(Self::capture(Body::Lambda(lambda.clone()), source, scopes))
    }

    /// Runs a lambda in the top scope of `compiler`. `return` gives its value.
    pub fn call(&self, compiler: &mut Compiler, arguments: &[Value]) -> Flow<Value> {
        let Body::Lambda(lambda) = &self.body else {
            bail!("an 'apply' block cannot be called")
        };
        compiler.apart_within(ScopeId::TOP, &self.source, |compiler| {
            compiler.scopes.add_locals(&self.variables);
            let block = compiler.close_over(lambda);
            catch_return(compiler.call_block(&block, arguments))
        })
    }

    /// Compiles an `apply` block in place of the main manifest.
    pub fn compile(&self, compiler: &mut Compiler) -> Result<Compiled> {
        let Body::Apply(apply) = &self.body else {
            bail!("a lambda cannot be compiled")
        };
        let definitions = apply
            .definitions
            .iter()
            .map(|definition| Code::new(definition.clone(), "".into()));
        let unit = Unit {
            source: self.source.clone(),
            body: Arc::default(),
            definitions: definitions.collect(),
        };
        compiler.loaded.register(&unit)?;
        compiler
            .within(ScopeId::TOP, &self.source, |compiler| {
                compiler.block(&apply.body)
            })
            .map_err(Unwind::into_diagnostic)?;
        compiler.compile()
    }
}

impl fmt::Display for Portable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a block of code")
    }
}

impl Opaque for Portable {
    fn class_name(&self) -> &str {
        "Code"
    }
}

pub(crate) fn run(compiler: &mut Compiler, plan: &Definition, arguments: &Hash) -> Flow<Value> {
    let run_body = |compiler: &mut Compiler| {
        let subject = format_args!("the plan {}", plan.name);
        compiler.bind_by_name(subject, &plan.parameters, arguments)?;
        catch_return(compiler.block(&plan.body).map(|_last| Value::Undef))
    };
    compiler.deeper(|compiler| compiler.apart_within(ScopeId::TOP, &plan.source, run_body))
}

impl Compiler {
    /// `apply(…) { … }` is a call of the function `apply`, with the block first.
    pub(crate) fn apply_expression(&mut self, apply: &Arc<Apply>) -> Flow<Value> {
        let mut arguments = self.unfold(&apply.arguments)?;
        let code = Portable::capture(
            Body::Apply(apply.clone()),
            self.cursor.source(),
            &self.scopes,
        );
        arguments.insert(0, Value::Opaque(Arc::new(code)));
        self.call_function("apply", &arguments, None)
    }
}
