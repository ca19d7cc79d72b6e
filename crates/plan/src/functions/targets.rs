//! Functions that find and change targets, and sift results.

use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::{CompileCall, PureCall};
use bunraku_value::{Hash, Value};

use super::Usable::{Anywhere, InPlan};
use super::{Context, PlanFunction};
use crate::hashes::deep_merge;
use crate::inventory::Membership;
use crate::plugins::PLUGIN_ERROR;
use crate::resources::{self, ResourceInstance};
use crate::results::shared;
use crate::{ContainerResult, Failure, Outcome, ResultSet, Target};

pub(super) const FUNCTIONS: &[PlanFunction] = &[
    PlanFunction {
        name: "get_targets",
        signatures: &["(Variant[TargetSpec, String] $targets)"],
        doc: "The targets that names, aliases, groups, globs and URIs stand for.",
        run: Anywhere(|call, context| {
            Ok(targets(call, context)?
                .iter()
                .map(Target::to_value)
                .collect())
        }),
    },
    PlanFunction {
        name: "get_target",
        signatures: &["(TargetSpec $target)"],
        doc: "As `get_targets`, for exactly one. A new one joins the group `all`.",
        run: Anywhere(|call, context| match targets(call, context)?.as_slice() {
            [only] => {
                context.session.inventory().remember(only)?;
                Ok(only.to_value())
            }
            several => bail!(
                "{} stands for {} targets, not for one",
                call.argument(0).code(),
                several.len()
            ),
        }),
    },
    PlanFunction {
        name: "vars",
        signatures: &["(Target $target)"],
        doc: "A target's variables.",
        run: Anywhere(|call, _| Ok(target(call)?.data().vars.into())),
    },
    PlanFunction {
        name: "facts",
        signatures: &["(Target $target)"],
        doc: "A target's facts.",
        run: Anywhere(|call, _| Ok(target(call)?.data().facts.into())),
    },
    PlanFunction {
        name: "set_var",
        signatures: &["(Target $target, String $name, Data $value)"],
        doc: "Sets a variable of a target.",
        run: InPlan(|call, _| {
            let value = call.argument(2).clone();
            target(call)?.state().own.vars.insert(call.str(1)?, value);
            Ok(call.argument(0).clone())
        }),
    },
    PlanFunction {
        name: "add_facts",
        signatures: &["(Target $target, Hash $facts)"],
        doc: "Merges facts into a target's.",
        run: InPlan(|call, _| {
            let target = target(call)?;
            let own = &mut target.state().own;
            own.facts = deep_merge(&own.facts, call.hash(1)?);
            Ok(call.argument(0).clone())
        }),
    },
    PlanFunction {
        name: "set_feature",
        signatures: &["(Target $target, String $feature, Boolean $has = true)"],
        doc: "Gives a target a feature, or takes it away.",
        run: InPlan(set_feature),
    },
    PlanFunction {
        name: "set_config",
        signatures: &["(Target $target, Variant[String, Array[String, 1]] $path, Any $value)"],
        doc: "Sets an option of a target, such as `['ssh', 'user']`.",
        run: InPlan(set_config),
    },
    PlanFunction {
        name: "add_to_group",
        signatures: &["(TargetSpec $targets, String[1] $group)"],
        doc: "Puts targets into a group of the inventory.",
        run: InPlan(|call, context| change_group(call, context, Membership::Join)),
    },
    PlanFunction {
        name: "remove_from_group",
        signatures: &["(TargetSpec $targets, String[1] $group)"],
        doc: "Takes targets out of a group, and out of the groups inside it.",
        run: InPlan(|call, context| change_group(call, context, Membership::Leave)),
    },
    PlanFunction {
        name: "resolve_references",
        signatures: &["(Data $data)"],
        doc: "The data with each `_plugin` reference replaced.",
        run: InPlan(|call, context| {
            // The inventory's own would give old answers, and a plan may have changed them.
            let resolved = context.session.references().resolve(call.argument(0));
            resolved.map_err(|error| Failure::of(PLUGIN_ERROR, error).into())
        }),
    },
    PlanFunction {
        name: "filter_set",
        signatures: &["(ResultSet $results, Callable[1, 1] $block)"],
        doc: "As `filter`, but it gives a `ResultSet`.",
        run: Anywhere(|call, _| {
            let kept = call.compile.call("filter", call.arguments, call.block)?;
            Ok(result_set(&kept)?)
        }),
    },
    PlanFunction {
        name: "new",
        signatures: &["(Type $type, *$arguments, Optional[Callable] $block)"],
        doc: "Also makes a `Target` from a URI or a hash, a `Result` from a target and a hash, \
              a `ResultSet` from results, a `ContainerResult` and a `ResourceInstance`.",
        run: Anywhere(new),
    },
];

/// Those of the first argument. A plan can't catch a failure to find them.
fn targets(call: &PureCall<'_>, context: &Context) -> Result<Vec<Arc<Target>>> {
    let found = context.session.targets(call.argument(0));
    found.map_err(|failure| failure.diagnostic)
}

pub(super) fn target(call: &PureCall<'_>) -> Result<Arc<Target>> {
    Target::of(call.argument(0)).ok_or_else(|| error!("the first argument must be a Target"))
}

/// A feature that is taken away is noted, since a group may still give it.
fn set_feature(call: &mut CompileCall<'_>, _: &Context) -> Flow<Value> {
    let target = target(call)?;
    let feature = call.argument(1);
    let mut state = target.state();
    state.lacks.retain(|other| other != feature);
    state.own.features.retain(|other| other != feature);
    if call.argument(2).as_bool() == Some(false) {
        state.lacks.push(feature.clone());
    } else {
        state.own.features.push(feature.clone());
    }
    Ok(call.argument(0).clone())
}

fn set_config(call: &mut CompileCall<'_>, _: &Context) -> Flow<Value> {
    let mut nested = Hash::default();
    let mut value = call.argument(2).clone();
    for key in call.argument(1).as_slice().iter().rev() {
        nested = Hash::from_iter([(key.clone(), value)]);
        value = nested.clone().into();
    }
    let target = target(call)?;
    let own = &mut target.state().own;
    own.config = deep_merge(&own.config, &nested);
    Ok(call.argument(0).clone())
}

fn change_group(call: &PureCall<'_>, context: &Context, change: Membership) -> Flow<Value> {
    let targets = targets(call, context)?;
    for target in &targets {
        context
            .session
            .inventory()
            .change_group(call.str(1)?, target, change)?;
    }
    Ok(targets.iter().map(Target::to_value).collect())
}

/// From an array of results.
fn result_set(results: &Value) -> Result<Value> {
    let results = results.get("results").unwrap_or(results);
    match results.as_slice().iter().map(shared).collect() {
        Some(outcomes) => Ok(ResultSet(outcomes).into_value()),
        None => bail!("a ResultSet is made from an Array of results"),
    }
}

/// Hides Puppet's own `new`, and passes all other types on to that.
fn new(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    match (call.data_type(0)?.name(), call.rest(1)) {
        ("Target", [description]) => {
            Ok(context.session.inventory().create(description)?.to_value())
        }
        ("ResultSet", [results]) => Ok(result_set(results)?),
        ("ContainerResult", [given @ Value::Hash(value)]) => {
            // A hash with only that key names the attribute.
            let named = given.get("value").filter(|_| value.len() == 1);
            let value = named.and_then(Value::as_hash).unwrap_or(value).clone();
            Ok(Value::Opaque(Arc::new(ContainerResult {
                image: None,
                value,
            })))
        }
        ("ResourceInstance", [Value::Hash(attributes)]) => {
            Ok(Value::Opaque(ResourceInstance::new(attributes)?))
        }
        ("ResourceInstance", values) => {
            let attributes = resources::ATTRIBUTES
                .into_iter()
                .zip(values.iter().cloned());
            Ok(Value::Opaque(ResourceInstance::new(&attributes.collect())?))
        }
        ("Result", [target, Value::Hash(value)]) if let Some(target) = Target::of(target) => {
            Ok(Value::Opaque(Arc::new(Outcome {
                target,
                action: "action".into(),
                object: None,
                value: value.clone(),
            })))
        }
        _ => {
            let mut builtins = (bunraku_functions::LIBRARY.builtins)();
            let Some(puppets_own) = builtins.find(|builtin| builtin.name == "new") else {
                bail!("unknown function 'new'");
            };
            puppets_own.run.run("new", call)
        }
    }
}
