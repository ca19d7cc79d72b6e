//! `ca`: the certificate authority. It works on the CA's files, whether or not the server runs.

use std::time::Duration;

use bunraku_base::{Level, Log, Record, Result, error};
use bunraku_pki::{AltName, fingerprint};
use bunraku_server::ca::{Authority, Generate, Refusal, State, Status};
use bunraku_value::{Hash, Value, json};
use clap::{Arg, ArgGroup, ArgMatches};

use super::{Command, Run, option, switch, text};
use crate::settings::Section;
use crate::{output, store};

pub const COMMAND: Command = Command {
    name: "ca",
    about: "List, sign and revoke the certificates of nodes",
    section: Section::Server,
    prints_data: false,
    is_program: false,
    define,
    run,
};

/// As `puppetserver ca` has it: all was done that could be, but there was nothing to sign or to revoke.
const NOTHING_TO_DO: u8 = 24;

fn define(command: clap::Command) -> clap::Command {
    let action = |name, about| clap::Command::new(name).about(about);
    // Its own id, since the setting of this name is the server's name.
    let names = || {
        Arg::new("names")
            .long("certname")
            .value_name("NAME[,NAME]")
            .help("The nodes")
            .value_delimiter(',')
    };
    let ttl = || {
        option(
            "ttl",
            "TIME",
            "How long it lasts, such as 90d; by default the setting ca_ttl",
        )
    };
    let alt_names = || {
        option(
            "subject-alt-names",
            "NAME[,NAME]",
            "More names, each a host, DNS:host or IP:address",
        )
    };
    command.subcommand_required(true).subcommands([
        action(
            "setup",
            "Make a root CA, an intermediate one that signs, and the server's certificate",
        )
        .args([
            names()
                .value_name("NAME")
                .help("The server's name; by default the setting certname"),
            alt_names(),
            option("root-ca-name", "NAME", "The name of the root"),
        ]),
        action("list", "Show the requests that wait").args([
            switch("all", "Show signed and revoked certificates too").conflicts_with("names"),
            names(),
            option("format", "FORMAT", "The form of the output").value_parser(["text", "json"]),
        ]),
        action("sign", "Sign requests")
            .args([names(), switch("all", "Every request that waits"), ttl()])
            .group(ArgGroup::new("which").args(["names", "all"]).required(true)),
        action(
            "revoke",
            "Revoke certificates; the server refuses them at once",
        )
        .arg(names().required(true)),
        action(
            "clean",
            "Revoke and forget names, so that they can enrol again",
        )
        .arg(names().required(true)),
        action("generate", "Make keys and certificates in the ssldir").args([
            names().required(true),
            alt_names(),
            ttl(),
            switch("ca-client", "Give it the right to manage certificates"),
            switch("force", "Has no effect").hide(true),
        ]),
    ])
}

fn ttl(matches: &ArgMatches) -> Result<Option<Duration>> {
    let read = |text| {
        bunraku_base::duration(text)
            .ok_or_else(|| error!("--ttl takes a time such as 3600, 90d or 2y, not '{text}'"))
    };
    text(matches, "ttl").map(read).transpose()
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((action, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    store::inherit_settings(&mut run.settings, &*run.log)?;
    let names = super::texts(matches, "names");
    if action == "setup" {
        return set_up(matches, &names, run);
    }
    let settings = &run.settings;
    let log = &*run.log;
    let authority = Authority::new(settings, log).require()?;
    let each = |names: &[&str], act: &dyn Fn(&str) -> Result<u8>| {
        let statuses = names.iter().map(|name| {
            act(name).unwrap_or_else(|error| {
                log.write(Record::new(Level::Error, error));
                1
            })
        });
        Ok(statuses.filter(|status| *status != 0).min().unwrap_or(0))
    };
    match action {
        "list" => list(&authority, &names, matches),
        "sign" => {
            let all = if names.is_empty() {
                authority.statuses()?
            } else {
                Vec::new()
            };
            let ttl = ttl(matches)?;
            let waiting = all
                .iter()
                .filter(|status| status.state == State::Requested)
                .map(|status| status.name.as_str());
            let names: Vec<_> = names.into_iter().chain(waiting).collect();
            if names.is_empty() {
                log.warn(error!("no request waits to be signed"));
                return Ok(NOTHING_TO_DO);
            }
            each(&names, &|name| Ok(authority.sign(name, ttl).map(|()| 0)?))
        }
        "revoke" => each(&names, &|name| match authority.revoke(name) {
            Err(Refusal::Conflict(reason)) => {
                log.warn(reason);
                Ok(NOTHING_TO_DO)
            }
            other => Ok(other.map(|()| 0)?),
        }),
        "clean" => each(&names, &|name| {
            Ok(if authority.clean(name)? {
                0
            } else {
                NOTHING_TO_DO
            })
        }),
        _ => {
            let alt_names = text(matches, "subject-alt-names")
                .into_iter()
                .flat_map(|list| list.split(','));
            let alt_names = alt_names
                .map(|name| AltName::parse(name.trim()))
                .collect::<Result<Vec<_>>>()?;
            let ttl = ttl(matches)?.unwrap_or(settings.duration("ca_ttl"));
            let is_administrator = matches.get_flag("ca-client");
            each(&names, &|name| {
                let [key, certificate] = authority.generate(&Generate {
                    name,
                    alt_names: alt_names.clone(),
                    is_administrator,
                    ttl,
                })?;
                log.say(
                    Level::Notice,
                    format_args!("Wrote {} and {}", key.display(), certificate.display()),
                );
                Ok(0)
            })
        }
    }
}

fn set_up(matches: &ArgMatches, names: &[&str], run: &mut Run) -> Result<u8> {
    for (setting, given) in [
        ("certname", names.first().copied()),
        ("dns_alt_names", text(matches, "subject-alt-names")),
    ] {
        if let Some(given) = given {
            crate::settings::check(setting, given)?;
            run.settings.set(setting, given);
        }
    }
    let random = format!("Puppet Root CA: {}", &bunraku_system::random::uuid()[24..]);
    let authority = Authority::new(&run.settings, &*run.log);
    authority.set_up(Some(text(matches, "root-ca-name").unwrap_or(&random)))?;
    authority.equip_server().map(|()| 0)
}

fn list(authority: &Authority<'_>, names: &[&str], matches: &ArgMatches) -> Result<u8> {
    let mut found = Vec::new();
    let mut missing = Vec::new();
    for name in names {
        authority
            .status(name)?
            .map_or_else(|| missing.push(*name), |status| found.push(status));
    }
    let statuses = if names.is_empty() {
        authority.statuses()?
    } else {
        found
    };
    let states = if names.is_empty() && !matches.get_flag("all") {
        &State::ALL[..1]
    } else {
        &State::ALL[..]
    };
    let groups = states.iter().map(|&state| {
        (
            state,
            Vec::from_iter(statuses.iter().filter(|status| status.state == state)),
        )
    });
    if text(matches, "format") == Some("json") {
        let listed = groups.map(|(state, group)| {
            Ok((
                state.name(),
                group
                    .into_iter()
                    .map(Status::to_value)
                    .collect::<Result<Value>>()?,
            ))
        });
        let mut listed = listed.collect::<Result<Hash>>()?;
        if !missing.is_empty() {
            listed.insert("missing", missing.iter().copied().collect::<Value>());
        }
        output::print_line(&json::to_string(&listed.into())?)?;
    } else {
        let mut lines = String::new();
        for (state, group) in groups.filter(|(_, group)| !group.is_empty()) {
            let width = group
                .iter()
                .map(|status| status.name.len())
                .max()
                .unwrap_or(0);
            lines += &format!(
                "{} Certificates:\n",
                bunraku_base::names::capitalize_segments(state.name())
            );
            lines += &group
                .into_iter()
                .map(|status| describe(status, width))
                .collect::<Result<String>>()?;
        }
        if !missing.is_empty() {
            lines += &format!("Missing Certificates:\n    {}\n", missing.join("\n    "));
        }
        output::print_line(if lines.is_empty() {
            "No request waits. --all shows the certificates too."
        } else {
            &lines
        })?;
    }
    Ok(u8::from(!missing.is_empty()))
}

/// All of it comes from strangers, so it is escaped.
fn describe(status: &Status, width: usize) -> Result<String> {
    let alt_names: Vec<_> = status
        .alt_names
        .iter()
        .map(|name| format!("\"{name}\""))
        .collect();
    let rights: Vec<_> = status
        .rights
        .iter()
        .map(|(name, text)| format!("{name}: {}", text.escape_debug()))
        .collect();
    let notes = [
        ("alt names", alt_names),
        ("authorization extensions", rights),
    ];
    let notes: String = notes
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(what, list)| format!("\t{what}: [{}]", list.join(", ")))
        .collect();
    Ok(format!(
        "    {:width$}   (SHA256)  {}{notes}\n",
        status.name.escape_debug().to_string(),
        fingerprint("SHA256", &status.der)?
    ))
}
