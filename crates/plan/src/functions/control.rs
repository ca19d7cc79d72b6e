//! Functions that run other plans, fail, catch and wait.

use bunraku_base::{Result, error};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Hash, Value, hash};

use super::{Context, in_plan, option, seconds};
use crate::{Failure, Fallible};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "run_plan",
        signatures: &[
            "(String $plan, Hash $arguments = {})",
            "(String $plan, TargetSpec $targets, Hash $arguments = {})",
        ],
        doc: "Runs another plan, and gives its result.",
        run: |call| in_plan(call, run_plan),
    },
    Builtin {
        name: "fail_plan",
        signatures: &[
            "(String[1] $message, String[1] $kind = undef, Hash[String[1], Any] $details = {}, String[1] $issue_code = undef)",
            "(Error $error)",
        ],
        doc: "Ends the plan with an error that its caller can catch.",
        run: |call| {
            in_plan(call, |call, _| {
                let kind = call
                    .arguments
                    .get(1)
                    .cloned()
                    .unwrap_or_else(|| "bolt/plan-failure".into());
                let given = hash! { "msg" => call.argument(0).clone(), "kind" => kind, "details" => call.argument(2).clone(), "issue_code" => call.argument(3).clone() };
                Err(Failure::from_data(
                    &call
                        .argument(0)
                        .as_object()
                        .map_or(given, |error| error.init_hash()),
                ))
            })
        },
    },
    Builtin {
        name: "catch_errors",
        signatures: &["(Array[String[1]] $kinds = undef, Callable[0, 0] $block)"],
        doc: "Gives the lambda's result, or the `Error` that it raised, if that is of one of the kinds.",
        run: catch_errors,
    },
    Builtin {
        name: "without_default_logging",
        signatures: &["(Callable[0, 0] $block)"],
        doc: "Runs the lambda without saying when its steps start and end.",
        run: |call| {
            let block = call.block.ok_or_else(|| error!("it needs a lambda"))?;
            Context {
                is_quiet: true,
                ..Context::of(call.compiler)?
            }
            .during(call.compiler, |compiler| compiler.call_block(block, &[]))
        },
    },
    Builtin {
        name: "ctrl::sleep",
        signatures: &["(Numeric $seconds)"],
        doc: "Waits.",
        run: |call| {
            in_plan(call, |call, context| {
                context
                    .session
                    .sleep(seconds(call.argument(0))?)
                    .map(|()| Value::Undef)
            })
        },
    },
    Builtin {
        name: "ctrl::do_until",
        signatures: &["(Hash[String[1], Any] $options = {}, Callable[0, 0] $block)"],
        doc: "Runs the lambda until it gives a true value, `limit` times at most, with `interval` seconds between.",
        run: do_until,
    },
];

fn run_plan(call: &mut Call<'_>, context: &Context) -> Fallible<Value> {
    let plan = context.session.plan(call.str(0)?)?;
    let given = call
        .rest(1)
        .last()
        .and_then(Value::as_hash)
        .into_iter()
        .flat_map(|given| given.iter());
    let mut arguments: Hash = given
        .filter(|(name, _)| !name.to_string().starts_with('_'))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    if call.signature == 1 {
        plan.pass_targets(call.argument(1).clone(), &mut arguments)?;
    }
    let run_as = option(call, "_run_as")
        .map(|user| user.to_string().into())
        .or_else(|| context.run_as.clone());
    match (Context {
        run_as,
        ..context.clone()
    })
    .during(call.compiler, |compiler| plan.run(compiler, &arguments))
    {
        Err(failure)
            if failure.is_catchable()
                && option(call, "_catch_errors").is_some_and(Value::is_truthy) =>
        {
            Ok(failure.to_caught_value()?)
        }
        other => other,
    }
}

impl crate::Plan {
    /// Gives targets to the parameter `targets`, or to `nodes`.
    pub fn pass_targets(&self, targets: Value, arguments: &mut Hash) -> Result<()> {
        let name = match (self.has_parameter("targets"), self.has_parameter("nodes")) {
            (true, false) => "targets",
            (false, true) => "nodes",
            _ => {
                return Err(error!(
                    "to be given targets, the plan {} must have one parameter named 'targets' or 'nodes'",
                    self.name()
                ));
            }
        };
        arguments.insert(name, targets).map_or(Ok(()), |_| {
            Err(error!(
                "'{name}' of the plan {} is given twice",
                self.name()
            ))
        })
    }
}

fn catch_errors(call: &mut Call<'_>) -> Result<Value> {
    call.run_block(&[]).or_else(|error| {
        let failure = Failure::caught(call.compiler, error);
        let is_wanted = call
            .argument(0)
            .as_array()
            .is_none_or(|kinds| kinds.contains(&(&failure.kind).into()));
        if failure.is_catchable() && is_wanted {
            failure.to_caught_value()
        } else {
            Err(failure.raise(call.compiler))
        }
    })
}

fn do_until(call: &mut Call<'_>) -> Result<Value> {
    let session = Context::of(call.compiler)?.session;
    let limit = option(call, "limit")
        .and_then(Value::as_int)
        .filter(|&limit| limit > 0)
        .unwrap_or(i64::MAX);
    let interval = option(call, "interval")
        .map(seconds)
        .transpose()?
        .unwrap_or_default();
    for attempt in 1.. {
        let result = call.run_block(&[])?;
        if result.is_truthy() || attempt >= limit {
            return Ok(result);
        }
        session
            .sleep(interval)
            .map_err(|failure| failure.diagnostic)?;
    }
    Ok(Value::Undef)
}
