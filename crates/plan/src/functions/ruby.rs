//! What Bolt's Ruby interface, in `bundled/bolt-interface`, asks beyond the functions of plans.

use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use bunraku_value::{Value, hash};

use super::PlanFunction;
use super::Usable::Anywhere;
use super::targets::target;
use crate::actions::{command_error, task_value};
use crate::transport::Output;
use crate::{ContainerResult, Failure, Outcome};

pub(super) const FUNCTIONS: &[PlanFunction] = &[
    PlanFunction {
        name: "bunraku::member",
        signatures: &["(Runtime $object, String $name, Array $arguments)"],
        doc: "For Ruby: calls a method of a target, a result or a resource.",
        run: Anywhere(|call, _| {
            let name = call.str(1)?;
            let Value::Opaque(object) = call.argument(0) else {
                bail!("only a target, a result or a resource has '{name}'");
            };
            let Some(member) = object.member(name, call.argument(2).as_slice()) else {
                bail!("a {} has no such '{name}'", object.class_name());
            };
            Ok(member?)
        }),
    },
    PlanFunction {
        name: "bunraku::result",
        signatures: &["(Target $target, Hash $value, String $action, Optional[String] $object)"],
        doc: "For Ruby: makes a `Result`.",
        run: Anywhere(|call, _| {
            Ok(Value::Opaque(Arc::new(Outcome {
                target: target(call)?,
                value: call.hash(1)?.clone(),
                action: call.str(2)?.into(),
                object: call.argument(3).as_str().map(Into::into),
            })))
        }),
    },
    PlanFunction {
        name: "bunraku::command_error",
        signatures: &["(Integer $status)"],
        doc: "For Ruby: the `_error` of a command that ended so, or `undef`.",
        run: Anywhere(|call, _| Ok(command_error(exit_status(call.argument(0))?).into())),
    },
    PlanFunction {
        name: "bunraku::task_value",
        signatures: &["(String $stdout, String $stderr, Integer $status)"],
        doc: "For Ruby: the value of a task that ended so.",
        run: Anywhere(|call, _| {
            let bytes = |index| call.argument(index).as_bytes().unwrap_or_default().to_vec();
            let output = Output {
                stdout: bytes(0),
                stderr: bytes(1),
                merged: Vec::new(),
                status: exit_status(call.argument(2))?,
            };
            Ok(task_value(&output).into())
        }),
    },
    PlanFunction {
        name: "bunraku::container_result",
        signatures: &["(Hash $value, Optional[String] $image)"],
        doc: "For Ruby: makes a `ContainerResult`.",
        run: Anywhere(|call, _| {
            Ok(Value::Opaque(Arc::new(ContainerResult {
                value: call.hash(0)?.clone(),
                image: call.argument(1).as_str().map(Into::into),
            })))
        }),
    },
    PlanFunction {
        name: "bunraku::error",
        signatures: &["(Hash $attributes)"],
        doc: "For Ruby: makes an `Error`, whose details may hold results.",
        run: Anywhere(|call, _| Ok(Failure::from_data(call.hash(0)?).to_value()?)),
    },
    PlanFunction {
        name: "bunraku::attempt",
        signatures: &["(String $function, Array $arguments, Optional[Callable] $block)"],
        doc: "For Ruby: calls a function, and gives its `value` or its `failure`.",
        run: Anywhere(|call, _| {
            let name = call.str(0)?.trim_start_matches("::");
            let arguments = call.argument(1).as_slice();
            let answer = match call.compile.call(name, arguments, call.block) {
                Ok(value) => hash! { "value" => value },
                Err(unwind) => hash! { "failure" => Failure::caught(unwind)?.to_data() },
            };
            Ok(answer.into())
        }),
    },
    PlanFunction {
        name: "bunraku::task",
        signatures: &["(String $name)"],
        doc: "For Ruby: describes a task, or gives `undef`.",
        run: Anywhere(|call, context| match context.session.task(call.str(0)?) {
            Ok(task) => Ok(task.describe().into()),
            Err(failure) if failure.kind == "bolt/unknown-task" => Ok(Value::Undef),
            Err(failure) => Err(failure.into()),
        }),
    },
    PlanFunction {
        name: "bunraku::groups",
        signatures: &["(String $target = undef)"],
        doc: "For Ruby: the names of all groups, or of a target's.",
        run: Anywhere(|call, context| {
            let inventory = context.session.inventory();
            Ok(Value::from_iter(match call.argument(0).as_str() {
                Some(name) => inventory.groups_of(name),
                None => inventory.group_names(),
            }))
        }),
    },
    PlanFunction {
        name: "bunraku::context",
        signatures: &["()"],
        doc: "For Ruby: what is known of the run.",
        run: Anywhere(|_, context| {
            let project = &context.session.project;
            Ok(Value::Hash(hash! {
                "in_plan" => context.in_plan,
                "noop" => context.session.noop,
                "run_as" => context.run_as.as_ref(),
                "project" => project.folder.to_string_lossy().as_ref(),
                "name" => project.name(),
                "future" => project.settings.get_str("future").cloned(),
            }))
        }),
    },
];

fn exit_status(given: &Value) -> Result<i32> {
    let status = given.as_int().and_then(|status| status.try_into().ok());
    status.ok_or_else(|| error!("{given} is not an exit status"))
}
