//! Reading the machine as resources, for the `resource` command.

use bunraku_base::{Result, bail};
use bunraku_value::Value;

use super::Shared;
use crate::{Declaration, Options, Services};

/// The resource `one` as it is now; or, without one, every resource of the type that the machine has.
pub fn inspect(
    type_name: &str,
    one: Option<Declaration>,
    options: &Options,
    services: Services,
) -> Result<Vec<Declaration>> {
    let (resources, caches, memory) = Default::default();
    let shared = Shared {
        options,
        services,
        resources,
        caches,
        memory,
        held_log: None,
    };
    let cx = shared.context(None);
    let resource_type = cx.resource_type(type_name)?;
    let declarations = one.map_or_else(|| resource_type.existing(&cx), |one| Ok(vec![one]))?;
    let names = resource_type.property_names();
    let read = |declaration: &Declaration| {
        let mut instance = resource_type.build(declaration, &cx)?;
        if let Some(obstacle) = instance.obstacle(&cx)? {
            bail!(
                "no provider can do the work of {}: {obstacle}",
                declaration.reference
            );
        }
        instance.properties(&cx)?;
        let mut found = Declaration::new(type_name, declaration.title());
        for name in &names {
            let value = instance.retrieve(name, &cx)?;
            let is_absent = value.as_str() == Some("absent");
            if name == "ensure"
                || !is_absent && value != Value::from("") && value != Value::from(Vec::new())
            {
                found.set(name, crate::values::plain(&value));
            }
            if name == "ensure" && is_absent {
                break;
            }
        }
        Ok(found.with("provider", instance.provider()))
    };
    let mut found = declarations.iter().map(read).collect::<Result<Vec<_>>>()?;
    found.sort_by(|a, b| a.title().cmp(b.title()));
    Ok(found)
}
