//! Reading the machine as resources, for the `resource` command.

use bunraku_base::{Result, bail};
use bunraku_types::values::plain;
use bunraku_value::Value;

use super::Shared;
use crate::{Declaration, Options, Services};

/// The resource `one` as it is now; or, without one, every resource of the type that the machine
/// has.
pub fn inspect(
    type_name: &str,
    one: Option<Declaration>,
    options: &Options,
    services: Services,
) -> Result<Vec<Declaration>> {
    let shared = Shared::new(options, services);
    let cx = shared.context(None);
    let resource_type = cx.resource_type(type_name)?;
    let declarations = match one {
        Some(mut one) => {
            one.description = resource_type.description();
            vec![one]
        }
        None => resource_type.existing(&cx)?,
    };
    let names = resource_type.property_names();
    let read = |declaration: &Declaration| {
        let mut instance = resource_type.build(declaration, &cx)?;
        if let Some(reason) = instance.why_unsuitable(&cx)? {
            bail!(
                "no provider can do the work of {}: {reason}",
                declaration.reference
            );
        }
        // Some types read the machine only when they are asked for their properties.
        instance.properties(&cx)?;
        let mut found = Declaration::new(type_name, declaration.title());
        for name in &names {
            let value = instance.retrieve(name, &cx)?;
            let is_absent = value.as_str() == Some("absent");
            let is_empty = value == Value::from("") || value == Value::from(Vec::new());
            if name == "ensure" || !(is_absent || is_empty) {
                found.set(name, plain(&value));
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
