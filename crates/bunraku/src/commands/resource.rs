//! `resource`: shows the machine as a manifest, and changes one resource.

use bunraku_apply::{Declaration, Transaction, inspect};
use bunraku_base::names::canonical;
use bunraku_base::{Result, Set, error};
use bunraku_catalog::{Catalog, Kind, Report, Resource, schema};
use bunraku_compiler::{Compiler, Environment, Manifest, PluginKind};
use bunraku_value::{Hash, Value, hash, text::quote, yaml};
use clap::{Arg, ArgMatches};

use super::{Command, Run, switch, text, texts};
use crate::local::Local;
use crate::settings::Section;
use crate::transaction::DeferredCalls;
use crate::{code, facts, output};

pub const COMMAND: Command = Command {
    name: "resource",
    about: "Show resources of this machine as a manifest, or change one",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    command
        .arg(Arg::new("TYPE").required_unless_present("types"))
        .arg(Arg::new("NAME").help("Without it, every resource of the type is shown"))
        .arg(
            Arg::new("ATTRIBUTE=VALUE")
                .num_args(0..)
                .help("What to set first"),
        )
        .arg(switch("to_yaml", "Print YAML, as create_resources takes it").short('y'))
        .arg(switch("types", "List the types").short('t'))
        .arg(switch("fail", "Exit with 1 if the change fails").short('f'))
}

/// The built-in types and those of the modules, sorted.
pub fn type_names(environment: &Environment) -> Vec<&str> {
    let builtin = schema::builtin_names().map(|name| -> &str { name });
    let names: Set<&str> = builtin
        .chain(environment.modules().plugin_names(PluginKind::ResourceType))
        .collect();
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort_unstable();
    names
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let environment = code::environment(&run.settings, Some(Manifest::None))?;
    if matches.get_flag("types") {
        return output::print_line(&type_names(&environment).join("\n")).map(|()| 0);
    }
    let type_name = canonical(text(matches, "TYPE").unwrap_or_default());
    let mut local = Local::new(
        run,
        &environment,
        facts::gather(run, &facts::module_roots(&environment))?,
    )?;
    local.options.state_file = None;
    let mut one = text(matches, "NAME").map(|name| Declaration::new(&type_name, name));
    let mut status = 0;
    let assignments = texts(matches, "ATTRIBUTE=VALUE");
    if let Some(one) = one.as_mut().filter(|_| !assignments.is_empty()) {
        for assignment in assignments {
            let (name, value) = assignment
                .split_once('=')
                .ok_or_else(|| error!("'{assignment}' is not of the form ATTRIBUTE=VALUE"))?;
            one.set(name, value.into());
        }
        let resource = Resource {
            reference: one.reference.clone(),
            kind: Kind::CompilableType,
            exported: false,
            location: None,
            tags: one.tags.clone(),
            parameters: one.parameters.clone(),
            sensitive_parameters: Vec::new(),
        };
        let name = run.settings.text("certname");
        let mut functions = DeferredCalls::new(None, || {
            Compiler::new(
                environment.clone(),
                code::local_node(&run.settings, &name, local.facts.clone())?,
                run.log.clone(),
            )
        });
        let catalog = Catalog {
            resources: vec![resource],
            environment: environment.name().clone(),
            ..Catalog::default()
        };
        let mut report = Report::new(
            name.clone(),
            environment.name().clone(),
            bunraku_system::random::uuid(),
        );
        Transaction::new(
            catalog,
            &local.options,
            local.services(&*run.log),
            &mut functions,
        )?
        .run(&mut report)?;
        status = u8::from(matches.get_flag("fail") && report.status() == "failed");
    }
    let found = inspect(&type_name, one, &local.options, local.services(&*run.log))?;
    if matches.get_flag("to_yaml") {
        let resources: Hash = found
            .iter()
            .map(|one| (one.title(), attributes(one).into_iter().collect::<Hash>()))
            .collect();
        output::print(&yaml::to_string(&hash! { type_name => resources }.into())?)?;
    } else {
        output::print(&found.iter().map(manifest).collect::<String>())?;
    }
    Ok(status)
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

fn manifest(resource: &Declaration) -> String {
    let width = resource
        .parameters
        .keys()
        .map(|name| name.len())
        .max()
        .unwrap_or_default();
    let lines: String = attributes(resource)
        .iter()
        .map(|(name, value)| format!("  {name:width$} => {},\n", value.code()))
        .collect();
    format!(
        "{} {{ {}:\n{lines}}}\n",
        resource.type_name,
        quote(resource.title())
    )
}
