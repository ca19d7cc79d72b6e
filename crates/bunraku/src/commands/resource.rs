//! `resource`: shows the machine as a manifest, and changes one resource.

use bunraku_apply::Declaration;
use bunraku_base::names::canonical;
use bunraku_base::{Result, error};
use bunraku_compiler::{Environment, Manifest, PluginKind};
use bunraku_run::resource::Machine;
use bunraku_site::environments;
use bunraku_value::text::quote;
use bunraku_value::{Hash, Value, hash, yaml};

use super::{Invocation, Subcommand};
use crate::output;

#[derive(clap::Args)]
pub struct Resource {
    #[arg(value_name = "TYPE", required_unless_present_any = ["types", "for_plugin"])]
    type_name: Option<String>,
    /// Without it, every resource of the type is shown
    name: Option<String>,
    /// What to set first
    #[arg(value_name = "ATTRIBUTE=VALUE")]
    assignments: Vec<String>,
    /// Print YAML, as create_resources takes it
    #[arg(short = 'y', long = "to_yaml")]
    to_yaml: bool,
    /// List the types
    #[arg(short, long)]
    types: bool,
    /// Exit with 1 if the change fails
    #[arg(short, long)]
    fail: bool,
    /// Answer the Ruby host, which writes its request to standard input
    #[arg(long, hide = true)]
    for_plugin: bool,
}

impl Subcommand for Resource {
    const NAME: &str = "resource";
    const ABOUT: &str = "Show resources of this machine as a manifest, or change one";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        if self.for_plugin {
            let request = std::io::read_to_string(std::io::stdin())
                .map_err(|cause| error!("cannot read the request: {cause}"))?;
            output::print(&bunraku_run::for_plugin::answer(&request, &cx.for_run())?)?;
            return Ok(0);
        }
        let environment = environments::current(&cx.settings, Some(Manifest::None))?;
        if self.types {
            output::print_line(&type_names(&environment).join("\n"))?;
            return Ok(0);
        }
        let type_name = canonical(self.type_name.as_deref().unwrap_or_default());
        let run = cx.for_run();
        let machine = Machine::new(&run, environment)?;
        let one = self.declaration(&type_name)?;
        let mut has_failed = false;
        if let Some(one) = &one
            && !self.assignments.is_empty()
        {
            has_failed = machine.change(one)?.status() == "failed";
        }
        let found = machine.inspect(&type_name, one)?;
        if self.to_yaml {
            output::print(&as_yaml(&type_name, &found)?)?;
        } else {
            output::print(&found.iter().map(as_manifest).collect::<String>())?;
        }
        Ok(u8::from(self.fail && has_failed))
    }
}

impl Resource {
    /// `None` if the line names no resource.
    fn declaration(&self, type_name: &str) -> Result<Option<Declaration>> {
        let Some(name) = &self.name else {
            return Ok(None);
        };
        let mut declaration = Declaration::new(type_name, name);
        for assignment in &self.assignments {
            let (attribute, value) = assignment
                .split_once('=')
                .ok_or_else(|| error!("'{assignment}' is not of the form ATTRIBUTE=VALUE"))?;
            declaration.set(attribute, value.into());
        }
        Ok(Some(declaration))
    }
}

/// The built-in types and those of the modules, sorted.
pub fn type_names(environment: &Environment) -> Vec<&str> {
    let mut names: Vec<&str> = bunraku_types::builtin_names().collect();
    names.extend(environment.modules().plugin_names(PluginKind::ResourceType));
    names.sort_unstable();
    names.dedup();
    names
}

/// `ensure`, then the rest by name.
fn attributes(resource: &Declaration) -> Vec<(&str, Value)> {
    let mut attributes: Vec<_> = resource
        .parameters
        .iter()
        .map(|(name, value)| (name.as_str(), value.clone()))
        .collect();
    attributes.sort_by_key(|(name, _)| (*name != "ensure", *name));
    attributes
}

fn as_yaml(type_name: &str, resources: &[Declaration]) -> Result<String> {
    let mut by_title = Hash::default();
    for resource in resources {
        by_title.insert(
            resource.title(),
            attributes(resource).into_iter().collect::<Hash>(),
        );
    }
    yaml::to_string(&hash! { type_name => by_title }.into())
}

fn as_manifest(resource: &Declaration) -> String {
    let width = resource
        .parameters
        .keys()
        .map(|name| name.len())
        .max()
        .unwrap_or_default();
    let mut text = format!("{} {{ {}:\n", resource.type_name, quote(resource.title()));
    for (name, value) in attributes(resource) {
        text += &format!("  {name:width$} => {},\n", value.code());
    }
    text + "}\n"
}
