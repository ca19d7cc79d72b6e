//! Code that manages Puppet's own packages and services, which would undo a switch.

use bunraku_catalog::{Catalog, Resource};
use bunraku_types::builtin::package::OF_PUPPET;
use bunraku_value::Value;

use crate::Verdict;

const SERVICES: [&str; 3] = ["puppet", "puppet-agent", "puppetserver"];
const CURE: &str =
    "switch with the package that 'build-deb.sh --links' or 'build-rpm.sh --links' makes";

fn text<'r>(resource: &'r Resource, name: &str) -> Option<&'r str> {
    resource.parameters.get(name).and_then(Value::as_str)
}

pub(crate) fn check(catalog: &Catalog, verdict: &Verdict) {
    let check = verdict.check("own resources");
    for resource in &catalog.resources {
        let reference = &resource.reference;
        let name = text(resource, "name").unwrap_or(&reference.title);
        let is_gem = text(resource, "provider").is_some_and(|provider| provider.contains("gem"));
        let effect = match reference.type_name.as_str() {
            "Package" if !is_gem && OF_PUPPET.contains(&name) => {
                "which Bunraku's package satisfies, whatever version or state it asks for"
            }
            "Service" if SERVICES.contains(&name.trim_end_matches(".service")) => {
                "which would start Puppet again unless that service is Bunraku's"
            }
            _ => continue,
        };
        let place = resource
            .location
            .as_ref()
            .and_then(|place| Some(format!(" ({}:{})", place.file()?, place.line())));
        check.advise(
            format_args!(
                "the code manages {reference}{}, {effect}",
                place.unwrap_or_default()
            ),
            CURE,
        );
    }
}
