//! `plan show`, `task show`, `inventory show` and `group show`.

use bunraku_base::{Log, Str};
use bunraku_plan::{Fallible, Session};
use bunraku_value::{Hash, Value, hash, yaml};
use clap::ArgMatches;

use super::console::Console;
use crate::commands::text;
use crate::output;

pub fn show(
    family: &str,
    matches: &ArgMatches,
    session: &Session,
    console: &Console,
) -> Fallible<()> {
    let (data, prose) = match family {
        "inventory" => inventory(matches, session)?,
        "group" => {
            let names = session.group_names();
            (
                hash! { "groups" => names.iter().collect::<Value>(), "count" => names.len() },
                format!("Groups\n  {}", names.join("\n  ")),
            )
        }
        _ => match text(matches, "NAME") {
            Some(name) => describe(family, name, session)
                .map(|(data, _)| (data.clone(), usage(family, &data)))?,
            None => list(family, session, &*console.terminal),
        },
    };
    Ok(if console.is_json {
        console.data(&data.into())
    } else {
        output::print_line(&prose)
    }?)
}

/// With whether it is private.
fn describe(family: &str, name: &str, session: &Session) -> Fallible<(Hash, bool)> {
    if family == "plan" {
        return session
            .plan(name)
            .map(|plan| (plan.describe(), plan.is_private()));
    }
    let task = session.task(name)?;
    let path = |path: &std::path::Path| Value::from(path.to_string_lossy().as_ref());
    let files: Value = task
        .files()
        .map(|file| hash! { "name" => file.file_name().map(|name| path(name.as_ref())), "path" => path(file) })
        .collect();
    Ok((
        hash! { "name" => name, "metadata" => task.metadata.clone(), "files" => files, "module_dir" => path(&task.module) },
        task.is_set("private"),
    ))
}

/// A plan has these at the top, and a task in its metadata.
fn field<'a>(data: &'a Hash, name: &str) -> Option<&'a Value> {
    data.get_str(name)
        .or_else(|| data.get_str("metadata")?.get(name))
        .filter(|value| !value.is_undef())
}

fn list(family: &str, session: &Session, log: &dyn Log) -> (Hash, String) {
    let plural = format!("{family}s");
    let names = if family == "plan" {
        session.plan_names()
    } else {
        session.task_names()
    };
    let public = names
        .into_iter()
        .filter(|name| session.project.lists(&plural, name))
        .filter_map(|name| match describe(family, &name, session) {
            Ok((data, is_private)) => (!is_private).then(|| {
                (
                    name,
                    field(&data, "description").cloned().unwrap_or_default(),
                )
            }),
            Err(failure) => {
                log.warn(failure.diagnostic);
                None
            }
        });
    let rows: Vec<(Str, Value)> = public.collect();
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let lines = rows.iter().map(|(name, about)| {
        format!(
            "  {name:width$}  {}",
            about.to_string().lines().next().unwrap_or_default()
        )
        .trim_end()
        .to_owned()
            + "\n"
    });
    let prose = format!(
        "{}\n{}",
        bunraku_value::text::capitalize(&plural),
        lines.collect::<String>()
    );
    let modulepath: Value = session
        .modulepath()
        .iter()
        .map(|folder| folder.to_string_lossy().into_owned())
        .collect();
    (
        hash! { plural => rows.into_iter().map(|(name, about)| vec![name.into(), about]).collect::<Value>(), "modulepath" => modulepath },
        prose,
    )
}

fn usage(family: &str, data: &Hash) -> String {
    let text = |name| field(data, name).map(Value::to_string).unwrap_or_default();
    let mut line = format!(
        "bolt {family} run {}{}",
        text("name"),
        if family == "task" {
            " --targets <targets>"
        } else {
            ""
        }
    );
    let mut details = String::new();
    for (name, about) in field(data, "parameters")
        .and_then(Value::as_hash)
        .into_iter()
        .flat_map(|all| all.iter())
    {
        let data_type = about.get("type").map_or("Any".into(), Value::to_string);
        let default = about.get("default_value").map(Value::to_string).or(about
            .get("default")
            .map(|default| default.code().to_string()));
        line += &if default.is_some() || data_type.starts_with("Optional") {
            format!(" [{name}=<value>]")
        } else {
            format!(" {name}=<value>")
        };
        details += &format!("  {name}  {data_type}\n");
        let notes = about
            .get("description")
            .map(Value::to_string)
            .into_iter()
            .chain(default.map(|default| format!("Default: {default}")));
        details.extend(notes.map(|note| format!("    {}\n", note.replace('\n', "\n    "))));
    }
    format!(
        "{}\n  {}\n\nUsage\n  {line}\n\nParameters\n{details}\nModule\n  {}",
        text("name"),
        text("description"),
        text("module_dir")
    )
}

fn inventory(matches: &ArgMatches, session: &Session) -> Fallible<(Hash, String)> {
    let targets =
        session.targets(&super::named_targets(matches)?.unwrap_or_else(|| "all".into()))?;
    let names: Vec<_> = targets.iter().map(|target| target.safe_name()).collect();
    let (listed, prose) = if matches.get_flag("detail") {
        let details = bunraku_plan::to_data(
            &targets
                .iter()
                .map(|target| session.describe(target))
                .collect(),
        );
        (details.clone(), yaml::to_string(&details)?)
    } else {
        (
            names.iter().collect(),
            format!("Targets\n  {}", names.join("\n  ")),
        )
    };
    Ok((hash! { "targets" => listed, "count" => names.len() }, prose))
}
