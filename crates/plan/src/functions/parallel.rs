//! Plan code that runs side by side, each piece on a thread with a copy of the variables.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bunraku_base::{Log, Result, Str, bail, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::CompileCall;
use bunraku_value::{Opaque, Value, hash};

use super::Usable::InPlan;
use super::{Context, PlanFunction, is_on, seconds};
use crate::{Failure, Fallible};

const RUNNING_LIMIT: usize = 5_000;
/// How often `wait` looks whether the futures have ended.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(super) const FUNCTIONS: &[PlanFunction] = &[
    PlanFunction {
        name: "background",
        signatures: &["(String[1] $name = undef, Callable[0, 0] $block)"],
        doc: "Starts the lambda, and gives a `Future` at once.",
        run: InPlan(|call, context| {
            let future = start(call, context, call.argument(0).as_str(), Vec::new())?;
            Ok(Value::Opaque(future))
        }),
    },
    PlanFunction {
        name: "wait",
        signatures: &[
            "(Variant[Future, Array[Future]] $futures, Hash[String[1], Any] $options = {})",
            "(Variant[Future, Array[Future]] $futures, Numeric $seconds, \
             Hash[String[1], Any] $options = {})",
            "(Hash[String[1], Any] $options = {})",
            "(Numeric $seconds, Hash[String[1], Any] $options = {})",
        ],
        doc: "Waits for these futures, or for all that this code has started, and gives their \
              results.",
        run: InPlan(wait),
    },
    PlanFunction {
        name: "parallelize",
        signatures: &["(Array $elements, Callable[1, 1] $block)"],
        doc: "As `map`, with all elements at once.",
        run: InPlan(|call, context| {
            let futures = call
                .array(0)?
                .iter()
                .map(|element| start(call, context, None, vec![element.clone()]))
                .collect::<Fallible<Vec<_>>>()?;
            let futures: Vec<_> = futures.iter().map(Arc::as_ref).collect();
            gather(context, &futures, None, false)
        }),
    },
];

/// A lambda that runs in the background.
pub(crate) struct Future {
    name: Str,
    /// `wait` without futures is for those that its own thread has started.
    starter: std::thread::ThreadId,
    result: OnceLock<Fallible<Value>>,
    /// Some code has waited for it, and so has heard of any failure.
    is_awaited: AtomicBool,
}

impl Future {
    /// Waits until it has ended.
    pub fn join(&self) {
        self.result.wait();
    }

    pub fn warn_of_unheard_failure(&self, log: &dyn Log) {
        if let Some(Err(failure)) = self.result.get()
            && !self.is_awaited.load(Ordering::Relaxed)
        {
            let error = failure.diagnostic.clone();
            log.warn(error.context(format_args!("{self} failed")));
        }
    }

    fn state(&self) -> &'static str {
        match self.result.get() {
            None => "running",
            Some(Ok(_)) => "done",
            Some(Err(_)) => "error",
        }
    }
}

impl fmt::Display for Future {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Future '{}'", self.name)
    }
}

impl Opaque for Future {
    fn class_name(&self) -> &str {
        "Future"
    }

    fn member(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        match (name, arguments) {
            ("state", []) => Some(Ok(self.state().into())),
            _ => None,
        }
    }
}

/// Runs the call's lambda on a new thread, in a compiler of its own.
fn start(
    call: &CompileCall<'_>,
    context: &Context,
    name: Option<&str>,
    arguments: Vec<Value>,
) -> Fallible<Arc<Future>> {
    let code = call
        .block
        .and_then(|block| call.compile.portable(block))
        .ok_or_else(|| error!("it needs a lambda written in the language"))?;
    let mut futures = context.session.futures.lock();
    let running = futures
        .iter()
        .filter(|future| future.result.get().is_none());
    if running.count() >= RUNNING_LIMIT {
        bail!("more than the limit of {RUNNING_LIMIT} lambdas are running at once");
    }
    let name = name.map_or_else(|| (futures.len() + 1).to_string().into(), Str::from);
    let future = Arc::new(Future {
        name,
        starter: std::thread::current().id(),
        result: OnceLock::new(),
        is_awaited: false.into(),
    });
    let own = future.clone();
    let context = context.clone();
    let run = move || {
        let mut compiler = context.session.compiler()?;
        context.install(&mut compiler);
        Ok(code.call(&mut compiler, &arguments)?)
    };
    std::thread::Builder::new()
        .spawn(move || {
            own.result.get_or_init(run);
        })
        .map_err(|cause| error!("cannot start a thread: {cause}"))?;
    futures.push(future.clone());
    Ok(future)
}

fn wait(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    let own: Vec<_> = context
        .session
        .futures
        .lock()
        .iter()
        .filter(|future| future.starter == std::thread::current().id())
        .cloned()
        .collect();
    let futures: Vec<&Future> = match call.signature {
        0 | 1 => call
            .argument(0)
            .as_slice()
            .iter()
            .filter_map(Value::as_opaque)
            .collect(),
        _ => own.iter().map(Arc::as_ref).collect(),
    };
    let limit = call
        .arguments
        .iter()
        .find(|argument| argument.as_f64().is_some())
        .map(seconds)
        .transpose()?;
    gather(context, &futures, limit, is_on(call, "_catch_errors"))
}

/// Waits for the futures, and gives their results. With `catches`, a failure is a result too.
fn gather(
    context: &Context,
    futures: &[&Future],
    limit: Option<Duration>,
    catches: bool,
) -> Flow<Value> {
    let start = Instant::now();
    while futures.iter().any(|future| future.result.get().is_none())
        && limit.is_none_or(|limit| start.elapsed() < limit)
    {
        context.session.sleep(POLL_INTERVAL)?;
    }
    let mut results = Vec::new();
    let mut failed = Vec::new();
    for (index, future) in futures.iter().enumerate() {
        future.is_awaited.store(true, Ordering::Relaxed);
        let late = || {
            Err(Failure::new(
                "bolt/future-timeout-error",
                format!("{future} did not end in time"),
            ))
        };
        results.push(match future.result.get().cloned().unwrap_or_else(late) {
            Ok(value) => value,
            Err(failure) if failure.is_catchable() => {
                failed.push(Value::from(index));
                failure.to_caught_value()?
            }
            Err(mistake) => return Err(mistake.into()),
        });
    }
    if failed.is_empty() || catches {
        return Ok(results.into());
    }
    let message = format!(
        "{} of {} parallel lambdas failed",
        failed.len(),
        futures.len()
    );
    let details = hash! {
        "action" => "parallelize",
        "failed_indices" => failed,
        "results" => results,
    };
    Err(Failure::new("bolt/parallel-failure", message)
        .with_details(details)
        .into())
}
