//! `describe`: the manual of a resource type.

use std::fmt::Write;

use bunraku_base::names::canonical;
use bunraku_base::{Result, error};
use bunraku_catalog::schema::{self, Description, METAPARAMETERS};
use bunraku_compiler::{Compiler, Environment, Manifest, Node, PluginKind};
use bunraku_value::Hash;
use clap::{Arg, ArgMatches};

use super::resource::type_names;
use super::{Command, Run, switch, texts};
use crate::settings::Section;
use crate::{code, output};

pub const COMMAND: Command = Command {
    name: "describe",
    about: "Show the attributes of a resource type",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    command
        .arg(
            Arg::new("TYPE")
                .num_args(1..)
                .required_unless_present("list"),
        )
        .arg(switch("list", "List the types").short('l'))
        .arg(switch("short", "Only name the attributes").short('s'))
        .arg(switch("providers", "Accepted; the providers are always listed").short('p'))
        .arg(switch("meta", "Also name the attributes that every type has").short('m'))
}

fn native(name: &str, environment: &Environment) -> Option<&'static Description> {
    schema::describe(name).or_else(|| {
        let (_, root, _) = environment
            .modules()
            .plugin(&[PluginKind::ResourceType], name)?;
        schema::twin(name, &|path| {
            std::fs::read(root.join("lib").join(path)).ok()
        })
    })
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let environment = code::environment(&run.settings, Some(Manifest::None))?;
    let mut page = String::new();
    for name in type_names(&environment)
        .into_iter()
        .filter(|_| matches.get_flag("list"))
    {
        let _ = writeln!(
            page,
            "{name:20} {}",
            native(name, &environment)
                .map_or("A module's type.", |description| description.summary)
        );
    }
    for name in texts(matches, "TYPE").into_iter().map(canonical) {
        let mut compiler = Compiler::new(
            environment.clone(),
            Node::local("", Hash::default()),
            run.log.clone(),
        )?;
        let unknown = || {
            error!("there is no resource type '{name}'").suggest(&name, type_names(&environment))
        };
        let attributes = compiler
            .find_schema(&name)?
            .ok_or_else(unknown)?
            .attributes
            .clone();
        let description = native(&name, &environment);
        let _ = writeln!(
            page,
            "{name}\n{}\n{}\n",
            "=".repeat(name.len()),
            description.map_or("A module's type.", |known| known.summary)
        );
        let width = attributes
            .iter()
            .map(|attribute| attribute.name.len())
            .max()
            .unwrap_or_default();
        for attribute in attributes {
            let known = description.and_then(|known| {
                known
                    .attributes
                    .iter()
                    .find(|known| known.name == attribute.name)
            });
            let summary = known
                .filter(|_| !matches.get_flag("short"))
                .map_or("", |known| known.summary);
            let role = if attribute.is_namevar {
                "(namevar) "
            } else {
                ""
            };
            let _ = writeln!(
                page,
                "{}",
                format!("  {:width$}  {role}{summary}", attribute.name.as_str()).trim_end()
            );
        }
        if matches.get_flag("meta") {
            let _ = writeln!(page, "\nEvery type has: {}", METAPARAMETERS.join(", "));
        }
        if let Some(known) = description.filter(|known| !known.providers.is_empty()) {
            let _ = writeln!(page, "\nProviders: {}", known.providers.join(", "));
        }
    }
    output::print(&page).map(|()| 0)
}
