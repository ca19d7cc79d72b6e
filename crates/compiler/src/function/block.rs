//! The lambda of a call.

use std::rc::Rc;
use std::sync::Arc;

use bunraku_base::Source;
use bunraku_syntax::ast::Lambda;
use bunraku_value::Value;

use crate::eval::{Arity, check_result};
use crate::scope::ScopeId;
use crate::unwind::catch_next;
use crate::{Compiler, Flow, phrases};

/// Something that a function can call: a lambda with the scope around it, or a block of Ruby.
#[derive(Clone)]
pub struct Block(Body);

#[derive(Clone)]
enum Body {
    Lambda {
        lambda: Arc<Lambda>,
        scope: ScopeId,
        source: Arc<Source>,
    },
    Foreign {
        parameter_count: usize,
        run: Callback,
    },
}

/// A block that a plugin passes.
type Callback = Rc<dyn Fn(&mut Compiler, &[Value]) -> Flow<Value>>;

impl Block {
    pub(crate) fn foreign(parameter_count: usize, run: Callback) -> Self {
        Self(Body::Foreign {
            parameter_count,
            run,
        })
    }

    pub(crate) fn lambda(&self) -> Option<(&Arc<Lambda>, &Arc<Source>)> {
        if let Body::Lambda { lambda, source, .. } = &self.0 {
            Some((lambda, source))
        } else {
            None
        }
    }

    pub fn parameter_count(&self) -> usize {
        match &self.0 {
            Body::Lambda { lambda, .. } => lambda.parameters.len(),
            Body::Foreign {
                parameter_count, ..
            } => *parameter_count,
        }
    }

    pub(crate) fn parameter_names(&self) -> Vec<bunraku_base::Str> {
        match &self.0 {
            Body::Lambda { lambda, .. } => lambda
                .parameters
                .iter()
                .map(|parameter| parameter.name.clone())
                .collect(),
            Body::Foreign {
                parameter_count, ..
            } => vec!["value".into(); *parameter_count],
        }
    }

    /// A parameter with a default need not be given, and `*$rest` takes any number.
    pub fn arity(&self) -> Arity {
        match &self.0 {
            Body::Lambda { lambda, .. } => Arity::of(&lambda.parameters),
            Body::Foreign {
                parameter_count, ..
            } => Arity::exactly(*parameter_count),
        }
    }
}

impl Compiler {
    pub(crate) fn close_over(&self, lambda: &Arc<Lambda>) -> Block {
        Block(Body::Lambda {
            lambda: lambda.clone(),
            scope: self.scopes.current_id(),
            source: self.cursor.source().clone(),
        })
    }

    /// Arguments that a lambda has no parameters for are dropped.
    pub(crate) fn call_block(&mut self, block: &Block, arguments: &[Value]) -> Flow<Value> {
        self.guard.check_interruption()?;
        let (lambda, scope, source) = match &block.0 {
            Body::Lambda {
                lambda,
                scope,
                source,
            } => (lambda, *scope, source),
            Body::Foreign { run, .. } => return run(self, arguments),
        };
        let arguments = &arguments[..arguments.len().min(block.arity().most)];
        self.within(scope, source, |this| {
            this.with_locals(|this| {
                let types = this.parameter_types(&lambda.parameters)?;
                let parameters = &lambda.parameters;
                this.bind_by_position("the lambda", parameters, &types, arguments)
                    .map_err(|unwind| {
                        unwind.annotate(|error| {
                            phrases::wrong_arguments(error, "block", parameters, &types, arguments)
                        })
                    })?;
                let value = catch_next(this.block(&lambda.body))?;
                let returns = this.optional_type(lambda.returns.as_ref())?;
                Ok(check_result("the lambda", returns.as_ref(), value)?)
            })
        })
    }
}
