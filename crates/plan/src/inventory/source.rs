//! Where the inventory is read from: a variable of the environment, or a file.

use std::path::Path;

use bunraku_base::error;
use bunraku_value::{Hash, Value, yaml};

use crate::project::read_hash;
use crate::{Failure, Fallible, Project};

/// It holds a whole inventory, as YAML or JSON.
const INVENTORY_VARIABLE: &str = "BOLT_INVENTORY";

/// The inventory's data, and the name of where it is from. `given` is the file of the flag.
pub(crate) fn read_inventory(given: Option<&Path>, project: &Project) -> Fallible<(Hash, String)> {
    if let Some(text) = std::env::var_os(INVENTORY_VARIABLE) {
        if given.is_some() {
            let message = format!("give --inventoryfile or {INVENTORY_VARIABLE}, not both");
            return Err(Failure::new("bolt/cli-error", message));
        }
        let cause = match yaml::parse(&text.to_string_lossy(), INVENTORY_VARIABLE) {
            Ok(Value::Hash(data)) => return Ok((data, INVENTORY_VARIABLE.into())),
            Ok(_) => error!("{INVENTORY_VARIABLE} must hold an inventory, which is a hash")
                .hint("--inventoryfile takes the name of a file"),
            Err(error) => error,
        };
        return Err(Failure::of("bolt/parse-error", cause));
    }
    let default = project.path("inventoryfile", "inventory.yaml");
    let file = given.unwrap_or(&default);
    let is_named = given.is_some() || project.settings.get_str("inventoryfile").is_some();
    if is_named && !file.exists() {
        let message = format!("the inventory {} does not exist", file.display());
        return Err(Failure::new("bolt/file-error", message));
    }
    let data = read_hash(file).map_err(|error| Failure::of("bolt/file-error", error))?;
    Ok((data, file.display().to_string()))
}
