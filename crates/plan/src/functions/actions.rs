//! Functions that do something on targets.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use bunraku_base::{Diagnostic, Map, Str, bail, error};
use bunraku_compiler::function::{CompileCall, PureCall};
use bunraku_compiler::{Flow, Portable};
use bunraku_value::{TypeKind, Value, hash};

use super::Usable::InPlan;
use super::{Context, PlanFunction, is_on, option, parameters, seconds};
use crate::transport::archive::file_error;
use crate::{Action, ActionOptions, Failure, Fallible, ResultSet, Session, Task, TaskParameters};

/// The signatures of a function that takes these parameters, then targets, perhaps a description,
/// and options.
macro_rules! on_targets {
    ($leading:literal $(, $block:literal)?) => {
        &[
            concat!(
                "(", $leading, "TargetSpec $targets, ",
                "Hash[String[1], Any] $options = {}", $($block,)? ")"
            ),
            concat!(
                "(", $leading, "TargetSpec $targets, Optional[String] $description, ",
                "Hash[String[1], Any] $options = {}", $($block,)? ")"
            ),
        ]
    };
}

pub(super) const FUNCTIONS: &[PlanFunction] = &[
    PlanFunction {
        name: "run_command",
        signatures: on_targets!("String[1] $command, "),
        doc: "Runs a command.",
        run: InPlan(|call, context| {
            let action = Action::Command(call.str(0)?.into());
            perform(call, context, 1, &action)
        }),
    },
    PlanFunction {
        name: "run_script",
        signatures: on_targets!("String[1] $script, "),
        doc: "Copies a script to the targets and runs it, with the option `arguments`.",
        run: InPlan(|call, context| {
            let arguments = option(call, "arguments")
                .map(Value::flattened)
                .unwrap_or_default();
            let arguments = arguments
                .iter()
                .map(|argument| argument.unwrapped().to_string().into())
                .collect();
            let path = context.session.existing_file(call.str(0)?)?;
            perform(call, context, 1, &Action::Script { path, arguments })
        }),
    },
    PlanFunction {
        name: "run_task",
        signatures: on_targets!("String[1] $task, "),
        doc: "Runs a task. The options that do not start with `_` are its parameters.",
        run: InPlan(run_task),
    },
    PlanFunction {
        name: "run_task_with",
        signatures: on_targets!("String[1] $task, ", ", Callable[1, 1] $block"),
        doc: "Runs a task, with the parameters that the lambda gives for each target.",
        run: InPlan(run_task),
    },
    PlanFunction {
        name: "upload_file",
        signatures: on_targets!("String[1] $source, String[1] $destination, "),
        doc: "Copies a file or folder to the targets.",
        run: InPlan(|call, context| {
            let action = Action::Upload {
                source: context.session.existing_file(call.str(0)?)?,
                destination: call.str(1)?.into(),
            };
            perform(call, context, 2, &action)
        }),
    },
    PlanFunction {
        name: "write_file",
        signatures: on_targets!("String $content, String[1] $destination, "),
        doc: "Writes text to a file on the targets.",
        run: InPlan(|call, context| {
            let content = call.argument(0).as_bytes().unwrap_or_default().to_vec();
            let destination = call.str(1)?.into();
            let action = Action::Write {
                content,
                destination,
            };
            perform(call, context, 2, &action)
        }),
    },
    PlanFunction {
        name: "download_file",
        signatures: on_targets!("String[1] $source, String[1] $destination, "),
        doc: "Copies a file or folder from each target into `downloads/DESTINATION/TARGET` of \
              the project.",
        run: InPlan(|call, context| {
            let folder = empty_download_folder(&context.session, call.str(1)?)?;
            let source = call.str(0)?.into();
            perform(call, context, 2, &Action::Download { source, folder })
        }),
    },
    PlanFunction {
        name: "bunraku::download",
        signatures: on_targets!("String[1] $source, String[1] $folder, "),
        doc: "For Ruby: as `download_file`, into any folder, which is not emptied first.",
        run: InPlan(|call, context| {
            let folder = PathBuf::from(call.str(1)?);
            if !context.session.noop {
                std::fs::create_dir_all(&folder).map_err(|cause| {
                    let error = Diagnostic::io("create", &folder, &cause);
                    Failure::of("bolt/file-exist-error", error)
                })?;
            }
            let source = call.str(0)?.into();
            perform(call, context, 2, &Action::Download { source, folder })
        }),
    },
    PlanFunction {
        name: "wait_until_available",
        signatures: on_targets!(""),
        doc: "Waits until the targets take connections, for `wait_time` seconds at most.",
        run: InPlan(|call, context| {
            let time = |name, default| match option(call, name) {
                Some(given) => seconds(given),
                None => Ok(Duration::from_secs(default)),
            };
            let limit = time("wait_time", 120)?;
            let interval = time("retry_interval", 1)?;
            perform(call, context, 0, &Action::Wait { limit, interval })
        }),
    },
    PlanFunction {
        name: "apply_prep",
        signatures: on_targets!(""),
        doc: "Makes sure that Bunraku runs on the targets, and gathers their facts.",
        run: InPlan(|call, context| perform(call, context, 0, &Action::Prepare)),
    },
    PlanFunction {
        name: "get_resources",
        signatures: &["(TargetSpec $targets, Variant[String, Type[Resource], \
             Array[Variant[String, Type[Resource]]]] $resources)"],
        doc: "Reads the state of each `Type[title]`, or of all resources of a type.",
        run: InPlan(|call, context| {
            let wanted = call.argument(1).as_slice().iter().map(resource_name);
            let action = Action::Resources(wanted.collect());
            let options = ActionOptions {
                run_as: context.run_as.clone(),
                is_quiet: context.is_quiet,
                ..ActionOptions::default()
            };
            perform_with(call.argument(0), context, &action, &options, false)
        }),
    },
    PlanFunction {
        name: "apply",
        signatures: &["(Runtime['ruby', 'Code'] $code, TargetSpec $targets, \
             Hash[String[1], Any] $options = {})"],
        doc: "Compiles the block for each target, and applies it there.",
        run: InPlan(|call, context| {
            let code = call
                .argument(0)
                .as_opaque::<Portable>()
                .cloned()
                .ok_or_else(|| error!("'apply' needs a block"))?;
            perform(call, context, 1, &Action::Apply(code))
        }),
    },
];

/// Does the action, and fails the plan if that fails anywhere. `targets_at` is the index of the
/// argument that names the targets.
fn perform(
    call: &PureCall<'_>,
    context: &Context,
    targets_at: usize,
    action: &Action,
) -> Flow<Value> {
    let text = |name| option(call, name).map(|value| Str::from(value.to_string()));
    let given = call.argument(targets_at + 1).as_str().map(Str::from);
    let mut description = given.or_else(|| text("_description"));
    if matches!(action, Action::Wait { .. }) {
        description = description.or_else(|| text("description"));
    }
    let variables = option(call, "_env_vars").and_then(Value::as_hash);
    let required = option(call, "_required_modules").map_or(&[][..], Value::as_slice);
    let options = ActionOptions {
        description,
        run_as: text("_run_as").or_else(|| context.run_as.clone()),
        variables: variables.cloned().unwrap_or_default(),
        noop: is_on(call, "_noop"),
        is_quiet: context.is_quiet,
        is_private: false,
        required_modules: required
            .iter()
            .map(|name| name.to_string().into())
            .collect(),
    };
    let catches = is_on(call, "_catch_errors");
    perform_with(
        call.argument(targets_at),
        context,
        action,
        &options,
        catches,
    )
}

/// `Type`, or `Type[title]` without quotes.
fn resource_name(wanted: &Value) -> Str {
    if let Value::Type(data_type) = wanted
        && let TypeKind::Resource {
            type_name: Some(name),
            title: Some(title),
        } = data_type.kind()
    {
        return format!("{name}[{title}]").into();
    }
    wanted.to_string().into()
}

/// With `catches`, a failure is only in the results.
fn perform_with(
    targets: &Value,
    context: &Context,
    action: &Action,
    options: &ActionOptions,
    catches: bool,
) -> Flow<Value> {
    let targets = context.session.targets(targets)?;
    let results = context.session.run(action, &targets, options);
    context.session.check_not_stopped()?;
    if results.is_ok() || catches {
        return Ok(results.into_value());
    }
    Err(run_failure(action, results).into())
}

fn run_failure(action: &Action, results: ResultSet) -> Failure {
    let name = action.name();
    let object = action.object();
    let targets = results.error_set().names().join(", ");
    let message = match &object {
        Some(object) => format!("the {name} '{object}' failed on {targets}"),
        None => format!("the {name} failed on {targets}"),
    };
    let (kind, object) = match action {
        Action::Apply(_) => ("bolt/apply-failure", Some("catalog".into())),
        _ => ("bolt/run-failure", object),
    };
    let function = match name {
        "command" | "script" | "task" => format!("run_{name}"),
        "upload" | "download" => format!("{name}_file"),
        _ => name.into(),
    };
    Failure::new(kind, message).with_details(hash! {
        "action" => function,
        "object" => object,
        "result_set" => results.into_value(),
    })
}

/// `run_task` and `run_task_with`.
fn run_task(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    let task = context.session.task(call.str(0)?)?;
    let noop = is_on(call, "_noop");
    let parameters = if call.block.is_some() {
        parameters_from_lambda(call, context, &task, noop)?
    } else {
        let given = parameters(call, 2);
        TaskParameters::Shared(task.checked(&given, noop, &mut call.compile)?)
    };
    perform(call, context, 1, &Action::Task { task, parameters })
}

fn parameters_from_lambda(
    call: &mut CompileCall<'_>,
    context: &Context,
    task: &Task,
    noop: bool,
) -> Flow<TaskParameters> {
    let mut by_target = Map::default();
    for target in context.session.targets(call.argument(1))? {
        let given = match call.run_block(&[target.to_value()]) {
            Ok(Value::Hash(given)) => given,
            Ok(other) => bail!(
                "the lambda must give a Hash of parameters, not {}",
                other.described()
            ),
            // Raising it again puts its place among its details.
            Err(unwind) => return Err(Failure::caught(unwind)?.into()),
        };
        let checked = task
            .checked(&given, noop, &mut call.compile)
            .map_err(|failure| Failure::of("puppetlabs.tasks/exception-error", failure.diagnostic));
        by_target.insert(target.name.clone(), checked);
    }
    Ok(TaskParameters::ByTarget(by_target))
}

/// What an earlier download left there is removed, so the folder must lie inside `downloads`.
fn empty_download_folder(session: &Session, destination: &str) -> Fallible<PathBuf> {
    let is_inside = |path: &Path| {
        path.components()
            .all(|part| matches!(part, Component::Normal(_)))
    };
    if destination.trim().is_empty() || !is_inside(Path::new(destination)) {
        bail!("the destination '{destination}' must be a relative path without '.' or '..'");
    }
    let folder = session.project.folder.join("downloads").join(destination);
    if session.noop {
        return Ok(folder);
    }
    match std::fs::remove_dir_all(&folder) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(file_error("empty", &folder, &cause))
        }
        _ => Ok(folder),
    }
}
