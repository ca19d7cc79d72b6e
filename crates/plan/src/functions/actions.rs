//! Functions that do something on targets.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use bunraku_base::{Result, Str, bail, error};
use bunraku_compiler::Portable;
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Hash, Value, hash};

use super::{Context, in_plan, option, seconds};
use crate::transport::archive::file_error;
use crate::{Action, ActionOptions, Failure, Fallible, Session};

/// The signatures of a function that takes these parameters, then targets, perhaps a description, and options.
macro_rules! on_targets {
    ($leading:literal $(, $block:literal)?) => {
        &[
            concat!("(", $leading, "TargetSpec $targets, Hash[String[1], Any] $options = {}", $($block,)? ")"),
            concat!("(", $leading, "TargetSpec $targets, Optional[String] $description, Hash[String[1], Any] $options = {}", $($block,)? ")"),
        ]
    };
}

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "run_command",
        signatures: on_targets!("String[1] $command, "),
        doc: "Runs a command.",
        run: |call| {
            in_plan(call, |call, context| {
                perform(call, context, 1, &Action::Command(call.str(0)?.into()))
            })
        },
    },
    Builtin {
        name: "run_script",
        signatures: on_targets!("String[1] $script, "),
        doc: "Copies a script to the targets and runs it, with the option `arguments`.",
        run: |call| {
            in_plan(call, |call, context| {
                let arguments = option(call, "arguments")
                    .map(Value::flattened)
                    .unwrap_or_default();
                let arguments = arguments
                    .iter()
                    .map(|argument| argument.unwrapped().to_string().into())
                    .collect();
                perform(
                    call,
                    context,
                    1,
                    &Action::Script {
                        path: context.session.existing_file(call.str(0)?)?,
                        arguments,
                    },
                )
            })
        },
    },
    Builtin {
        name: "run_task",
        signatures: on_targets!("String[1] $task, "),
        doc: "Runs a task. The options that do not start with `_` are its parameters.",
        run: |call| in_plan(call, run_task),
    },
    Builtin {
        name: "run_task_with",
        signatures: on_targets!("String[1] $task, ", ", Callable[1, 1] $block"),
        doc: "Runs a task, with the parameters that the lambda gives for each target.",
        run: |call| in_plan(call, run_task),
    },
    Builtin {
        name: "upload_file",
        signatures: on_targets!("String[1] $source, String[1] $destination, "),
        doc: "Copies a file or folder to the targets.",
        run: |call| {
            in_plan(call, |call, context| {
                perform(
                    call,
                    context,
                    2,
                    &Action::Upload {
                        source: context.session.existing_file(call.str(0)?)?,
                        destination: call.str(1)?.into(),
                    },
                )
            })
        },
    },
    Builtin {
        name: "write_file",
        signatures: on_targets!("String $content, String[1] $destination, "),
        doc: "Writes text to a file on the targets.",
        run: |call| {
            in_plan(call, |call, context| {
                let content = call.argument(0).as_bytes().unwrap_or_default().to_vec();
                perform(
                    call,
                    context,
                    2,
                    &Action::Write {
                        content,
                        destination: call.str(1)?.into(),
                    },
                )
            })
        },
    },
    Builtin {
        name: "download_file",
        signatures: on_targets!("String[1] $source, String[1] $destination, "),
        doc: "Copies a file or folder from each target into `downloads/DESTINATION/TARGET` of the project.",
        run: |call| {
            in_plan(call, |call, context| {
                let folder = empty_download_folder(&context.session, call.str(1)?)?;
                perform(
                    call,
                    context,
                    2,
                    &Action::Download {
                        source: call.str(0)?.into(),
                        folder,
                    },
                )
            })
        },
    },
    Builtin {
        name: "wait_until_available",
        signatures: on_targets!(""),
        doc: "Waits until the targets take connections, for `wait_time` seconds at most.",
        run: |call| {
            in_plan(call, |call, context| {
                let time = |name, default| {
                    option(call, name).map_or(Ok(Duration::from_secs(default)), seconds)
                };
                perform(
                    call,
                    context,
                    0,
                    &Action::Wait {
                        limit: time("wait_time", 120)?,
                        interval: time("retry_interval", 1)?,
                    },
                )
            })
        },
    },
    Builtin {
        name: "apply_prep",
        signatures: on_targets!(""),
        doc: "Makes sure that Bunraku runs on the targets, and gathers their facts.",
        run: |call| {
            in_plan(call, |call, context| {
                perform(call, context, 0, &Action::Prepare)
            })
        },
    },
    Builtin {
        name: "apply",
        signatures: &[
            "(Runtime['ruby', 'Code'] $code, TargetSpec $targets, Hash[String[1], Any] $options = {})",
        ],
        doc: "Compiles the block for each target, and applies it there.",
        run: |call| {
            in_plan(call, |call, context| {
                let code = call
                    .argument(0)
                    .as_opaque::<Portable>()
                    .cloned()
                    .ok_or_else(|| error!("'apply' needs a block"))?;
                perform(call, context, 1, &Action::Apply(code))
            })
        },
    },
];

/// `targets` is the place of that argument.
fn perform(call: &Call<'_>, context: &Context, targets: usize, action: &Action) -> Fallible<Value> {
    let text = |name| option(call, name).map(|value| Str::from(value.to_string()));
    let described = call.argument(targets + 1).as_str().map(Str::from);
    let options = ActionOptions {
        description: described
            .or_else(|| text("_description"))
            .or_else(|| text("description").filter(|_| matches!(action, Action::Wait { .. }))),
        run_as: text("_run_as").or_else(|| context.run_as.clone()),
        variables: option(call, "_env_vars")
            .and_then(Value::as_hash)
            .cloned()
            .unwrap_or_default(),
        noop: option(call, "_noop").is_some_and(Value::is_truthy),
        is_quiet: context.is_quiet,
    };
    let results = context.session.run(
        action,
        &context.session.targets(call.argument(targets))?,
        &options,
    );
    context.session.check_not_stopped()?;
    if results.is_ok() || option(call, "_catch_errors").is_some_and(Value::is_truthy) {
        return Ok(results.into_value());
    }
    let failed = results.part(false);
    let object = action.object();
    let subject = [
        Some(Str::from(action.name())),
        object.as_ref().map(|object| format!("'{object}'").into()),
    ]
    .into_iter()
    .flatten()
    .collect::<Vec<_>>()
    .join(" ");
    let kind = if matches!(action, Action::Apply(_)) {
        "bolt/apply-failure"
    } else {
        "bolt/run-failure"
    };
    let details = hash! { "action" => action.name(), "object" => object, "result_set" => results.into_value() };
    Err(Failure::new(
        kind,
        format!("the {subject} failed on {}", failed.names().join(", ")),
    )
    .with_details(details))
}

fn run_task(call: &mut Call<'_>, context: &Context) -> Fallible<Value> {
    let task = context.session.task(call.str(0)?)?;
    let noop = option(call, "_noop").is_some_and(Value::is_truthy);
    let mut parameters = Hash::default();
    if call.block.is_none() {
        let given = call
            .rest(2)
            .last()
            .and_then(Value::as_hash)
            .into_iter()
            .flat_map(|given| given.iter());
        let own: Hash = given
            .filter(|(name, _)| !name.to_string().starts_with('_'))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        parameters.insert(Value::Undef, task.checked(&own, noop, call.compiler)?);
    }
    for target in context
        .session
        .targets(call.argument(1))?
        .iter()
        .filter(|_| call.block.is_some())
        .collect::<Vec<_>>()
    {
        let own = call
            .run_block(&[target.to_value()])
            .map_err(|error| Failure::caught(call.compiler, error))?;
        let own = own.as_hash().ok_or_else(|| {
            error!(
                "the lambda must give a Hash of parameters, not {}",
                own.described()
            )
        })?;
        parameters.insert(&target.name, task.checked(own, noop, call.compiler)?);
    }
    perform(call, context, 1, &Action::Task { task, parameters })
}

/// What an earlier download left there is removed, so the folder must lie inside `downloads`.
fn empty_download_folder(session: &Session, destination: &str) -> Fallible<PathBuf> {
    let is_inside = |path: &Path| {
        path.components()
            .all(|part| matches!(part, Component::Normal(_)))
    };
    if destination.trim().is_empty() || !is_inside(Path::new(destination)) {
        return Err(error!(
            "the destination '{destination}' must be a relative path without '.' or '..'"
        )
        .into());
    }
    let folder = session.project.folder.join("downloads").join(destination);
    match std::fs::remove_dir_all(&folder) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(file_error("empty", &folder, &cause))
        }
        _ => Ok(folder),
    }
}

impl Session {
    /// An absolute path, `module/path` under the module's `files`, or `module/files/path` or `module/scripts/path`.
    pub fn find_file(&self, name: &str) -> Result<Option<PathBuf>> {
        let modules = self.for_plans.modules();
        if name.split('/').any(|part| part == "..") && !name.starts_with('/') {
            bail!("'{name}' would leave its module");
        }
        let from_root = name
            .split_once('/')
            .and_then(|(module, inner)| Some(modules.root(module)?.join(inner)));
        Ok([modules.file("files", name)?, from_root]
            .into_iter()
            .flatten()
            .find(|path| path.exists()))
    }

    pub fn existing_file(&self, name: &str) -> Fallible<PathBuf> {
        self.find_file(name)?.ok_or_else(|| {
            Failure::new(
                "bolt/file-error",
                format!("cannot find '{name}': give module/path, or an absolute path"),
            )
        })
    }
}
