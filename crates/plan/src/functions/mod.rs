//! The functions of plans, each declared once.

mod actions;
mod control;
mod helpers;
mod parallel;
mod puppetdb;
mod targets;

use std::sync::Arc;

use bunraku_base::{Result, Str, error};
use bunraku_compiler::Compiler;
use bunraku_compiler::function::{Builtin, Call, Library};
use bunraku_value::Value;

pub(crate) use parallel::Future;

use crate::{Fallible, Session};

const FAMILIES: [&[Builtin]; 6] = [
    actions::FUNCTIONS,
    control::FUNCTIONS,
    helpers::FUNCTIONS,
    parallel::FUNCTIONS,
    puppetdb::FUNCTIONS,
    targets::FUNCTIONS,
];

const DATA_TYPES: &[(&str, &str)] = &[
    ("Target", "Runtime['ruby', 'Target']"),
    ("Result", "Variant[Runtime['ruby', 'Result'], ApplyResult]"),
    ("ApplyResult", "Runtime['ruby', 'ApplyResult']"),
    ("ResultSet", "Runtime['ruby', 'ResultSet']"),
    ("Future", "Runtime['ruby', 'Future']"),
    (
        "TargetSpec",
        "Variant[String[1], Target, Array[TargetSpec]]",
    ),
    ("Boltlib::TargetSpec", "TargetSpec"),
    (
        "PlanResult",
        "Variant[Boolean, Numeric, String, Undef, Error, Result, ResultSet, Target, Future, Array[PlanResult], Hash[String, PlanResult]]",
    ),
    ("Boltlib::PlanResult", "PlanResult"),
];

/// These come before Puppet's own, of which they replace `new`.
pub const LIBRARY: Library = Library {
    builtins: || {
        Box::new(
            FAMILIES
                .into_iter()
                .flatten()
                .chain((bunraku_functions::LIBRARY.builtins)()),
        )
    },
    data_types: DATA_TYPES,
    ..bunraku_functions::LIBRARY
};

/// What the functions know of the code that calls them.
#[derive(Clone)]
pub(crate) struct Context {
    pub session: Arc<Session>,
    /// False in an `apply` block.
    in_plan: bool,
    run_as: Option<Str>,
    pub is_quiet: bool,
}

impl Context {
    pub fn new(session: &Arc<Session>, in_plan: bool) -> Self {
        Self {
            session: session.clone(),
            in_plan,
            run_as: None,
            is_quiet: false,
        }
    }

    pub fn install(self, compiler: &mut Compiler) {
        compiler.extension = Some(Box::new(self));
    }

    pub fn of(compiler: &Compiler) -> Result<Self> {
        compiler
            .extension
            .as_ref()
            .and_then(|extension| extension.downcast_ref())
            .cloned()
            .ok_or_else(|| error!("this function is only for plans"))
    }

    /// Runs `work` under this context, and puts the former one back.
    fn during<T>(self, compiler: &mut Compiler, work: impl FnOnce(&mut Compiler) -> T) -> T {
        let outer = compiler.extension.replace(Box::new(self));
        let result = work(compiler);
        compiler.extension = outer;
        result
    }
}

/// Runs the body of a function that an `apply` block cannot use, and raises its failure so that plans can catch it.
fn in_plan(
    call: &mut Call<'_>,
    body: impl FnOnce(&mut Call<'_>, &Context) -> Fallible<Value>,
) -> Result<Value> {
    let context = Context::of(call.compiler)?;
    if !context.in_plan {
        return Err(
            error!("this function cannot be used inside an 'apply' block")
                .hint("call it before the block, and keep its result in a variable"),
        );
    }
    context
        .session
        .check_not_stopped()
        .and_then(|()| body(call, &context))
        .map_err(|failure| failure.raise(call.compiler))
}

/// An option such as `_catch_errors`, from the last argument if that is a hash.
fn option<'a>(call: &Call<'a>, name: &str) -> Option<&'a Value> {
    call.arguments
        .last()?
        .get(name)
        .filter(|value| !value.is_undef())
}

fn seconds(value: &Value) -> Result<std::time::Duration> {
    value
        .as_f64()
        .and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| error!("{} is not a number of seconds", value.code()))
}
