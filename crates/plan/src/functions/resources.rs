//! Functions that note what is known of a target's resources.

use bunraku_base::{OrderedSet, Result, bail};
use bunraku_compiler::Flow;
use bunraku_compiler::function::CompileCall;
use bunraku_value::{Hash, Value};

use super::Usable::{Anywhere, InPlan};
use super::targets::target;
use super::{Context, PlanFunction};
use crate::resources::{ResourceInstance, reference};
use crate::results::shared;
use crate::{Failure, Target};

pub(super) const FUNCTIONS: &[PlanFunction] = &[
    PlanFunction {
        name: "set_resources",
        signatures: &["(Target $target, Variant[Hash, ResourceInstance, \
             Array[Variant[Hash, ResourceInstance]]] $resources)"],
        doc: "Notes resources on a target. One that is there takes the new states and events.",
        run: InPlan(set_resources),
    },
    PlanFunction {
        name: "resource",
        signatures: &[
            "(Target $target, Variant[Type[Resource], String[1]] $type, String[1] $title)",
        ],
        doc: "A resource that `set_resources` has noted, or `undef`.",
        run: Anywhere(|call, _| {
            let wanted = reference(call.argument(1), call.str(2)?);
            let found = target(call)?.state().resources.get(&wanted).cloned();
            Ok(found.map_or(Value::Undef, |resource| Value::Opaque(resource)))
        }),
    },
];

/// From a hash of a plan, of `get_resources` or of a report.
fn attributes(given: &Hash, own: &Value, context: &Context) -> Result<Hash> {
    let mut attributes = given.clone();
    for (name, other) in [("state", "parameters"), ("type", "resource_type")] {
        let value = given.get_str(name).or(given.get_str(other));
        attributes.insert(name, value.cloned());
    }
    let named = given.get_str("target").unwrap_or(own);
    let found = context
        .session
        .targets(named)
        .map_err(|failure| failure.diagnostic)?;
    let [only] = &found[..] else {
        bail!("the 'target' of a resource must be one target");
    };
    attributes.insert("target", Target::to_value(only));
    Ok(attributes)
}

fn set_resources(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    let target = target(call)?;
    let mut noted = Vec::new();
    let distinct: OrderedSet<_> = call.argument(1).as_slice().iter().collect();
    for given in distinct {
        let resource = match (shared(given), given) {
            (Some(resource), _) => resource,
            (None, Value::Hash(given)) => {
                ResourceInstance::new(&attributes(given, call.argument(0), context)?)?
            }
            _ => bail!("a resource is a Hash or a ResourceInstance"),
        };
        if resource.target_name != target.name {
            let message = format!("{resource} belongs to another target than {target}");
            return Err(Failure::new("bolt/validation-error", message).into());
        }
        let mut state = target.state();
        let kept = state
            .resources
            .entry(resource.to_string())
            .or_insert(resource.clone());
        kept.update(&resource);
        noted.push(Value::Opaque(kept.clone()));
    }
    Ok(noted.into())
}
