//! Functions that find and change targets, and sift results.

use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::{Hash, Value};

use super::{Context, in_plan};
use crate::inventory::deep_merge;
use crate::{Outcome, ResultSet, Target};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "get_targets",
        signatures: &["(Variant[TargetSpec, String] $targets)"],
        doc: "The targets that names, aliases, groups, globs and URIs stand for.",
        run: |call| Ok(targets(call)?.iter().map(Target::to_value).collect()),
    },
    Builtin {
        name: "get_target",
        signatures: &["(TargetSpec $target)"],
        doc: "As `get_targets`, for exactly one. A new one joins the group `all`.",
        run: |call| match targets(call)?.as_slice() {
            [only] => Context::of(call.compiler)?
                .session
                .inventory()
                .remember(only)
                .map(|()| only.to_value()),
            several => bail!(
                "{} stands for {} targets, not for one",
                call.argument(0).code(),
                several.len()
            ),
        },
    },
    Builtin {
        name: "vars",
        signatures: &["(Target $target)"],
        doc: "A target's variables.",
        run: |call| Ok(target(call)?.data().vars.into()),
    },
    Builtin {
        name: "facts",
        signatures: &["(Target $target)"],
        doc: "A target's facts.",
        run: |call| Ok(target(call)?.data().facts.into()),
    },
    Builtin {
        name: "set_var",
        signatures: &["(Target $target, String $name, Data $value)"],
        doc: "Sets a variable of a target.",
        run: |call| {
            change(call, |call, target| {
                target
                    .state()
                    .own
                    .vars
                    .insert(call.str(1)?, call.argument(2).clone());
                Ok(())
            })
        },
    },
    Builtin {
        name: "add_facts",
        signatures: &["(Target $target, Hash $facts)"],
        doc: "Merges facts into a target's.",
        run: |call| {
            change(call, |call, target| {
                let own = &mut target.state().own;
                own.facts = deep_merge(&own.facts, call.hash(1)?);
                Ok(())
            })
        },
    },
    Builtin {
        name: "set_feature",
        signatures: &["(Target $target, String $feature, Boolean $has = true)"],
        doc: "Gives a target a feature, or takes it away.",
        run: |call| {
            change(call, |call, target| {
                let state = &mut *target.state();
                let feature = call.argument(1);
                [&mut state.lacks, &mut state.own.features]
                    .into_iter()
                    .for_each(|list| list.retain(|other| other != feature));
                if call.argument(2).as_bool() == Some(false) {
                    &mut state.lacks
                } else {
                    &mut state.own.features
                }
                .push(feature.clone());
                Ok(())
            })
        },
    },
    Builtin {
        name: "set_config",
        signatures: &["(Target $target, Variant[String, Array[String, 1]] $path, Any $value)"],
        doc: "Sets an option of a target, such as `['ssh', 'user']`.",
        run: |call| {
            change(call, |call, target| {
                let nested = call
                    .argument(1)
                    .as_slice()
                    .iter()
                    .rev()
                    .fold(call.argument(2).clone(), |inner, key| {
                        Hash::from_iter([(key.clone(), inner)]).into()
                    });
                let own = &mut target.state().own;
                own.config =
                    deep_merge(&own.config, &nested.as_hash().cloned().unwrap_or_default());
                Ok(())
            })
        },
    },
    Builtin {
        name: "add_to_group",
        signatures: &["(TargetSpec $targets, String[1] $group)"],
        doc: "Puts targets into a group of the inventory.",
        run: |call| change_group(call, true),
    },
    Builtin {
        name: "remove_from_group",
        signatures: &["(TargetSpec $targets, String[1] $group)"],
        doc: "Takes targets out of a group, and out of the groups inside it.",
        run: |call| change_group(call, false),
    },
    Builtin {
        name: "resolve_references",
        signatures: &["(Data $data)"],
        doc: "The data with each `_plugin` reference replaced.",
        run: |call| {
            in_plan(call, |call, context| {
                Ok(context
                    .session
                    .inventory()
                    .references
                    .resolve(call.argument(0))?)
            })
        },
    },
    Builtin {
        name: "filter_set",
        signatures: &["(ResultSet $results, Callable[1, 1] $block)"],
        doc: "As `filter`, but it gives a `ResultSet`.",
        run: |call| {
            Ok(result_set(&call.compiler.call(
                "filter",
                call.arguments,
                call.block,
            )?))
        },
    },
    Builtin {
        name: "new",
        signatures: &["(Type $type, *$arguments, Optional[Callable] $block)"],
        doc: "Also makes a `Target` from a URI or a hash, a `Result` from a target and a hash, and a `ResultSet` from results.",
        run: new,
    },
];

fn targets(call: &Call<'_>) -> Result<Vec<Arc<Target>>> {
    Context::of(call.compiler)?
        .session
        .targets(call.argument(0))
        .map_err(|failure| failure.diagnostic)
}

fn target(call: &Call<'_>) -> Result<Arc<Target>> {
    Target::of(call.argument(0)).ok_or_else(|| error!("the first argument must be a Target"))
}

/// Gives the target.
fn change(call: &mut Call<'_>, edit: fn(&Call<'_>, &Target) -> Result<()>) -> Result<Value> {
    in_plan(call, |call, _| {
        Ok(edit(call, &*target(call)?).map(|()| call.argument(0).clone())?)
    })
}

fn change_group(call: &mut Call<'_>, joins: bool) -> Result<Value> {
    in_plan(call, |call, context| {
        let targets = targets(call)?;
        targets.iter().try_for_each(|target| {
            context
                .session
                .inventory()
                .change_group(call.str(1)?, target, joins)
        })?;
        Ok(targets.iter().map(Target::to_value).collect())
    })
}

fn result_set(results: &Value) -> Value {
    let outcome = |result: &Value| match result {
        Value::Opaque(opaque) => (opaque.clone() as Arc<dyn std::any::Any + Send + Sync>)
            .downcast()
            .ok(),
        _ => None,
    };
    ResultSet(results.as_slice().iter().filter_map(outcome).collect()).into_value()
}

fn new(call: &mut Call<'_>) -> Result<Value> {
    match (call.data_type(0)?.name(), call.rest(1)) {
        ("Target", [description]) => Ok(Context::of(call.compiler)?
            .session
            .inventory()
            .create(description)?
            .to_value()),
        ("ResultSet", [results]) => Ok(result_set(results)),
        ("Result", [target, Value::Hash(value)]) if let Some(target) = Target::of(target) => {
            Ok(Value::Opaque(Arc::new(Outcome {
                target,
                action: "action",
                object: None,
                value: value.clone(),
            })))
        }
        _ => {
            let puppets =
                (bunraku_functions::LIBRARY.builtins)().find(|builtin| builtin.name == "new");
            (puppets.ok_or_else(|| error!("unknown function 'new'"))?.run)(call)
        }
    }
}
