//! What plans need of the evaluator: their own bodies, and code that runs in another compile or on another thread.

use std::fmt;
use std::sync::Arc;

use bunraku_base::{Result, Source, bail};
use bunraku_syntax::ast::{Apply, Definition, Lambda};
use bunraku_value::{Hash, Opaque, Value};

use crate::environment::Unit;
use crate::function::Block;
use crate::load::Code;
use crate::scope::ScopeId;
use crate::{Compiled, Compiler, Jump};

/// A piece of code with a copy of the local variables around it.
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

impl Compiler {
    /// Only `return` gives a plan a result.
    pub fn run_plan(&mut self, plan: &Definition, arguments: &Hash) -> Result<Value> {
        self.deeper(|this| {
            this.within(ScopeId::TOP, &plan.source, |this| {
                this.with_only_new_locals(|this| {
                    this.bind_by_name(
                        format_args!("the plan {}", plan.name),
                        &plan.parameters,
                        arguments,
                    )?;
                    let result = this.block(&plan.body).map(|_| Value::Undef);
                    this.catch(result, Jump::ends_body)
                })
            })
        })
    }

    /// The error that a plan's function raised, if that is what is on its way out.
    pub fn take_raised(&mut self) -> Option<Value> {
        match self.jump.take_if(|jump| matches!(jump, Jump::Raise(_))) {
            Some(Jump::Raise(error)) => Some(error),
            _ => None,
        }
    }

    fn capture(&self, body: Body, source: Arc<Source>) -> Portable {
        Portable {
            body,
            source,
            variables: self.scopes[self.scope]
                .passing
                .locals
                .iter()
                .cloned()
                .collect(),
        }
    }

    /// Nothing for a block that a plugin passed.
    pub fn portable(&self, block: &Block) -> Option<Portable> {
        block
            .lambda()
            .map(|(lambda, source)| self.capture(Body::Lambda(lambda.clone()), source.clone()))
    }

    /// Runs a lambda that another compiler made portable. `return` gives its value.
    pub fn call_portable(&mut self, code: &Portable, arguments: &[Value]) -> Result<Value> {
        let Body::Lambda(lambda) = &code.body else {
            bail!("an 'apply' block cannot be called")
        };
        self.within(ScopeId::TOP, &code.source, |this| {
            this.with_only_new_locals(|this| {
                this.passing().locals.extend(
                    code.variables
                        .iter()
                        .map(|(name, value)| (name.to_string().into(), value.clone())),
                );
                let result = this.call_block(&this.close_over(lambda), arguments);
                this.catch(result, Jump::ends_body)
            })
        })
    }

    /// `apply(…) { … }` is a call of the function `apply`, with the block first.
    pub(crate) fn apply_expression(&mut self, apply: &Arc<Apply>) -> Result<Value> {
        let mut arguments = self.unfold(&apply.arguments)?;
        arguments.insert(
            0,
            Value::Opaque(Arc::new(
                self.capture(Body::Apply(apply.clone()), self.source.clone()),
            )),
        );
        self.call("apply", &arguments, None)
    }

    /// Compiles with an `apply` block in place of the main manifest.
    pub fn compile_portable(&mut self, code: &Portable) -> Result<Compiled> {
        let Body::Apply(apply) = &code.body else {
            bail!("a lambda cannot be compiled")
        };
        let definitions = apply
            .definitions
            .iter()
            .map(|definition| Code::new(definition.clone(), "".into()))
            .collect();
        self.register(&Unit {
            source: code.source.clone(),
            body: Vec::new(),
            definitions,
        })?;
        self.within(ScopeId::TOP, &code.source, |this| this.block(&apply.body))?;
        self.compile()
    }
}
