//! The native resource types: Puppet's own, and the twins of types from popular modules.
//!
//! Each has a function that builds an [`Instance`] from a valid [`Declaration`]. To add one,
//! describe it in the `types` crate and list it in `NATIVE`.

mod augeas;
mod concat;
mod cron;
mod exec;
mod file;
mod file_line;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod group;
mod host;
mod inert;
mod ini_setting;
mod libuser;
mod mount;
mod notify;
mod package;
mod platform;
mod provided;
mod resources;
mod selinux;
mod service;
mod ssh_authorized_key;
mod sshkey;
pub(crate) mod table;
mod tidy;
mod user;
mod wanted;
mod yumrepo;

use std::sync::Arc;

use bunraku_base::{Result, Str, bail};
use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_types::{Description, Role};

use crate::{Context, Declaration, Instance, ResourceType};

type Build = fn(&Declaration, &Context) -> Result<Box<dyn Instance>>;
type List = fn(&Context) -> Result<Vec<Declaration>>;

/// Each type's name, its builder, and the function that lists what the machine has, if it can.
const NATIVE: &[(&str, Build, Option<List>)] = &[
    ("anchor", inert::anchor, None),
    ("augeas", augeas::build, None),
    ("concat_file", concat::build_file, None),
    ("concat_fragment", concat::build_fragment, None),
    ("cron", cron::build, Some(cron::existing)),
    ("exec", exec::build, None),
    ("file", file::build, None),
    ("file_line", file_line::build, None),
    ("filebucket", inert::build, None),
    ("group", group::build, Some(group::existing)),
    ("host", host::build, Some(host::existing)),
    ("ini_setting", ini_setting::build, None),
    ("mount", mount::build, Some(mount::existing)),
    ("notify", notify::build, None),
    ("package", package::build, Some(package::existing)),
    ("resources", resources::build, None),
    ("schedule", inert::build, None),
    ("selboolean", selinux::boolean, Some(selinux::booleans)),
    ("selmodule", selinux::module, Some(selinux::modules)),
    ("service", service::build, Some(service::existing)),
    (
        "ssh_authorized_key",
        ssh_authorized_key::build,
        Some(|_| Ok(Vec::new())),
    ),
    ("sshkey", sshkey::build, Some(sshkey::existing)),
    ("stage", inert::build, None),
    ("tidy", tidy::build, None),
    ("user", user::build, Some(user::existing)),
    ("yumrepo", yumrepo::build, Some(yumrepo::existing)),
];

pub(crate) fn native_names() -> impl Iterator<Item = &'static str> {
    NATIVE.iter().map(|(name, ..)| *name)
}

/// A built-in type, a twin that is exact for the module at hand, or else the module's own type.
pub(crate) fn find(name: &str, cx: &Context) -> Result<Option<Arc<dyn ResourceType>>> {
    let plugins = cx.services.plugins;
    if let Some(&(_, build, list)) = NATIVE.iter().find(|(native, ..)| *native == name) {
        let read = |path: &str| plugins?.library_file(path);
        let description = match bunraku_types::describe(name) {
            Some(_) if bunraku_types::is_replaced(name, &read) => None,
            None if cx.options.use_twins => bunraku_types::twin(name, &read),
            built_in => built_in,
        };
        if let Some(description) = description {
            return Ok(Some(Arc::new(Native {
                description,
                build,
                list,
            })));
        }
    }
    match plugins {
        Some(plugins) => plugins.resource_type(name, cx),
        None => Ok(None),
    }
}

struct Native {
    description: &'static Description,
    build: Build,
    list: Option<List>,
}

impl Native {
    /// Whether it has a value or an attribute that a module's provider may have added to the type.
    fn may_be_extended(&self, declared: &Declaration) -> bool {
        let is_unknown = |name: &str| {
            self.description.attribute(name).is_none()
                && name != "name"
                && !METAPARAMETERS.contains(&name)
        };
        let mut names = declared.parameters.iter().map(|(name, _)| name.as_str());
        // Ruby's side of `exec` has no guards, so it could not apply one.
        self.description.name != "exec"
            && (self.description.has_unknown_word(declared) || names.any(is_unknown))
    }
}

impl ResourceType for Native {
    fn description(&self) -> Option<&'static Description> {
        Some(self.description)
    }

    fn build(&self, declaration: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
        let Err(refusal) = self.description.validate(declaration) else {
            return (self.build)(declaration, cx);
        };
        if self.may_be_extended(declaration)
            && let Some(plugins) = cx.services.plugins
            && let Some(extended) = plugins.extended_type(declaration, cx)?
        {
            return extended.build(declaration, cx);
        }
        Err(refusal)
    }

    fn property_names(&self) -> Vec<Str> {
        let properties = self
            .description
            .attributes
            .iter()
            .filter(|attribute| attribute.role == Role::Property);
        properties.map(|attribute| attribute.name.into()).collect()
    }

    fn existing(&self, cx: &Context) -> Result<Vec<Declaration>> {
        match self.list {
            Some(list) => list(cx),
            None => bail!(
                "the resources of the type {} can't be listed; name one",
                self.description.name
            ),
        }
    }
}
