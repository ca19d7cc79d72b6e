//! Functions that run other plans, fail, catch and wait.

use bunraku_base::error;
use bunraku_compiler::Flow;
use bunraku_compiler::function::CompileCall;
use bunraku_value::{Value, hash};

use super::Usable::{Anywhere, InPlan};
use super::{Context, PlanFunction, is_on, option, parameters, seconds};
use crate::Failure;

pub(super) const FUNCTIONS: &[PlanFunction] = &[
    PlanFunction {
        name: "run_plan",
        signatures: &[
            "(String $plan, Hash $arguments = {})",
            "(String $plan, TargetSpec $targets, Hash $arguments = {})",
        ],
        doc: "Runs another plan, and gives its result.",
        run: InPlan(run_plan),
    },
    PlanFunction {
        name: "fail_plan",
        signatures: &[
            "(String[1] $message, String[1] $kind = undef, Hash[String[1], Any] $details = {}, \
             String[1] $issue_code = undef)",
            "(Error $error)",
        ],
        doc: "Ends the plan with an error that its caller can catch.",
        run: InPlan(|call, _| {
            if let Some(error) = call.argument(0).as_object() {
                return Err(Failure::from_data(&error.init_hash()).into());
            }
            let kind = call.argument(1).as_str().unwrap_or("bolt/plan-failure");
            let data = hash! {
                "msg" => call.argument(0).clone(),
                "kind" => kind,
                "details" => call.argument(2).clone(),
                "issue_code" => call.argument(3).clone(),
            };
            Err(Failure::from_data(&data).into())
        }),
    },
    PlanFunction {
        name: "catch_errors",
        signatures: &["(Array[String[1]] $kinds = undef, Callable[0, 0] $block)"],
        doc: "Gives the lambda's result, or the `Error` that it raised, if that is of one of the \
              kinds.",
        run: Anywhere(catch_errors),
    },
    PlanFunction {
        name: "without_default_logging",
        signatures: &["(Callable[0, 0] $block)"],
        doc: "Runs the lambda without saying when its steps start and end.",
        run: Anywhere(|call, context| {
            let block = call.block.ok_or_else(|| error!("it needs a lambda"))?;
            let quiet = Context {
                is_quiet: true,
                ..context.clone()
            };
            quiet.during(&mut call.compile, |compile| compile.call_block(block, &[]))
        }),
    },
    PlanFunction {
        name: "ctrl::sleep",
        signatures: &["(Numeric $seconds)"],
        doc: "Waits.",
        run: InPlan(|call, context| {
            context.session.sleep(seconds(call.argument(0))?)?;
            Ok(Value::Undef)
        }),
    },
    PlanFunction {
        name: "ctrl::do_until",
        signatures: &["(Hash[String[1], Any] $options = {}, Callable[0, 0] $block)"],
        doc: "Runs the lambda until it gives a true value, `limit` times at most, with \
              `interval` seconds between.",
        run: Anywhere(do_until),
    },
];

fn run_plan(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    let plan = context.session.plan(call.str(0)?)?;
    let mut arguments = parameters(call, 1);
    if call.signature == 1 {
        plan.pass_targets(call.argument(1).clone(), &mut arguments)?;
    }
    let run_as = option(call, "_run_as")
        .map(|user| user.to_string().into())
        .or_else(|| context.run_as.clone());
    let inner = Context {
        run_as,
        ..context.clone()
    };
    let result = inner.during(&mut call.compile, |compile| {
        plan.run(compile, &inner, &arguments)
    });
    let failure = match result {
        Ok(value) => return Ok(value),
        Err(unwind) => Failure::caught(unwind)?,
    };
    if !is_on(call, "_catch_errors") {
        // Raising it again puts its place among its details.
        return Err(failure.into());
    }
    Ok(failure.to_caught_value()?)
}

fn catch_errors(call: &mut CompileCall<'_>, _: &Context) -> Flow<Value> {
    let failure = match call.run_block(&[]) {
        Ok(value) => return Ok(value),
        Err(unwind) => Failure::caught(unwind)?,
    };
    let kinds = call.argument(0).as_array();
    if kinds.is_some_and(|kinds| !kinds.contains(&(&failure.kind).into())) {
        return Err(failure.into());
    }
    Ok(failure.to_caught_value()?)
}

fn do_until(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    let limit = option(call, "limit")
        .and_then(Value::as_int)
        .filter(|&limit| limit > 0)
        .unwrap_or(i64::MAX);
    let interval = option(call, "interval")
        .map(seconds)
        .transpose()?
        .unwrap_or_default();
    for attempt in 1.. {
        let left_out = context.session.left_out.lock().len();
        let result = call.run_block(&[])?;
        // Under noop, a step that was left out would never give what is waited for.
        let is_in_vain = context.session.left_out.lock().len() > left_out;
        if result.is_truthy() || attempt >= limit || is_in_vain {
            return Ok(result);
        }
        context.session.sleep(interval)?;
    }
    Ok(Value::Undef)
}
