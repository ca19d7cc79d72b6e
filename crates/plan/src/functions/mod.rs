//! The functions of plans, each declared once.
//!
//! They need the session, which a built-in function knows nothing of. So the compiler is given only
//! their names and signatures, and hands each call to the [`Context`] that is its extension.

mod actions;
mod containers;
mod control;
mod helpers;
mod parallel;
mod puppetdb;
mod resources;
mod ruby;
mod targets;

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use bunraku_base::{Map, Result, Str, bail, error};
use bunraku_compiler::function::{
    Body, Builtin, Compile, CompileCall, Extension, Library, PureCall,
};
use bunraku_compiler::{Compiler, Flow};
use bunraku_value::{Hash, Value};

pub(crate) use parallel::Future;

use crate::Session;
use crate::hashes::without_metaparameters;

/// As a [`Builtin`], but its code also gets the [`Context`].
struct PlanFunction {
    name: &'static str,
    signatures: &'static [&'static str],
    doc: &'static str,
    run: Usable,
}

/// Where a function may be called, with its code.
enum Usable {
    /// Not in an `apply` block, nor once the run has been interrupted.
    InPlan(Code),
    Anywhere(Code),
}

type Code = fn(&mut CompileCall<'_>, &Context) -> Flow<Value>;

const FAMILIES: [&[PlanFunction]; 9] = [
    actions::FUNCTIONS,
    containers::FUNCTIONS,
    control::FUNCTIONS,
    helpers::FUNCTIONS,
    parallel::FUNCTIONS,
    puppetdb::FUNCTIONS,
    resources::FUNCTIONS,
    ruby::FUNCTIONS,
    targets::FUNCTIONS,
];

static BY_NAME: LazyLock<Map<&str, &PlanFunction>> = LazyLock::new(|| {
    let all = FAMILIES.into_iter().flatten();
    all.map(|function| (function.name, function)).collect()
});

/// What the compiler knows of them.
static BUILTINS: LazyLock<Vec<Builtin>> = LazyLock::new(|| {
    let declare = |function: &PlanFunction| Builtin {
        name: function.name,
        signatures: function.signatures,
        doc: function.doc,
        run: Body::Extension,
    };
    FAMILIES.into_iter().flatten().map(declare).collect()
});

const DATA_TYPES: &[(&str, &str)] = &[
    ("Target", "Runtime['ruby', 'Target']"),
    ("Result", "Variant[Runtime['ruby', 'Result'], ApplyResult]"),
    ("ApplyResult", "Runtime['ruby', 'ApplyResult']"),
    ("ResultSet", "Runtime['ruby', 'ResultSet']"),
    ("ResourceInstance", "Runtime['ruby', 'ResourceInstance']"),
    ("ContainerResult", "Runtime['ruby', 'ContainerResult']"),
    ("Future", "Runtime['ruby', 'Future']"),
    (
        "TargetSpec",
        "Variant[String[1], Target, Array[TargetSpec]]",
    ),
    ("Boltlib::TargetSpec", "TargetSpec"),
    (
        "PlanResult",
        "Variant[Boolean, Numeric, String, Undef, Error, Result, ResultSet, Target, Future, \
         ResourceInstance, ContainerResult, Array[PlanResult], Hash[String, PlanResult]]",
    ),
    ("Boltlib::PlanResult", "PlanResult"),
];

/// These come before Puppet's own, of which they replace `new`.
pub const LIBRARY: Library = Library {
    builtins: || {
        Box::new(
            BUILTINS
                .iter()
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
    /// From `_run_as` of the `run_plan` around it.
    run_as: Option<Str>,
    /// Inside `without_default_logging`.
    pub is_quiet: bool,
}

impl Context {
    pub fn for_plan(session: &Arc<Session>) -> Self {
        Self {
            session: session.clone(),
            in_plan: true,
            run_as: None,
            is_quiet: false,
        }
    }

    pub fn for_catalog(session: &Arc<Session>) -> Self {
        Self {
            in_plan: false,
            ..Self::for_plan(session)
        }
    }

    pub fn install(self, compiler: &mut Compiler) {
        compiler.use_extension(Rc::new(self));
    }

    /// Runs `work` under this context, and puts the former one back.
    fn during<T>(&self, compile: &mut Compile<'_>, work: impl FnOnce(&mut Compile<'_>) -> T) -> T {
        compile.with_extension(Rc::new(self.clone()), work)
    }
}

impl Extension for Context {
    fn call(&self, name: &str, call: &mut CompileCall<'_>) -> Flow<Value> {
        let Some(function) = BY_NAME.get(name) else {
            bail!("unknown function '{name}'");
        };
        match function.run {
            Usable::Anywhere(run) => run(call, self),
            Usable::InPlan(run) if self.in_plan => {
                self.session.check_not_stopped()?;
                run(call, self)
            }
            Usable::InPlan(_) => Err(error!(
                "this function cannot be used inside an 'apply' block"
            )
            .hint("call it before the block, and keep its result in a variable")
            .into()),
        }
    }
}

/// An option such as `_catch_errors`, from the last argument if that is a hash.
fn option<'a>(call: &PureCall<'a>, name: &str) -> Option<&'a Value> {
    call.arguments
        .last()?
        .get(name)
        .filter(|value| !value.is_undef())
}

fn is_on(call: &PureCall<'_>, name: &str) -> bool {
    option(call, name).is_some_and(Value::is_truthy)
}

/// The parameters for a task or plan: those options, from argument `first` on, without a `_`.
fn parameters(call: &PureCall<'_>, first: usize) -> Hash {
    let last = call.rest(first).last();
    let given = last.and_then(Value::as_hash);
    given.map(without_metaparameters).unwrap_or_default()
}

pub(crate) fn seconds(value: &Value) -> Result<std::time::Duration> {
    value
        .as_f64()
        .and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| error!("{} is not a number of seconds", value.code()))
}
