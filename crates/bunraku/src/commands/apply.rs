//! `apply`: compiles a manifest, or reads a catalog, and applies it to this machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use bunraku_apply::{Transaction, save_report};
use bunraku_base::{Level, Log, Result, Source, Str, bail, error};
use bunraku_catalog::{Catalog, Report};
use bunraku_compiler::{Compiler, Manifest};
use bunraku_value::{Hash, Value};
use clap::{Arg, ArgMatches};

use super::parser::standard_input;
use super::{Command, Run, option, switch, text, texts};
use crate::local::Local;
use crate::settings::{Section, Settings};
use crate::transaction::{DeferredCalls, Session};
use crate::{code, facts};

pub const COMMAND: Command = Command {
    name: "apply",
    about: "Apply a manifest to this machine",
    section: Section::User,
    prints_data: false,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    command
        .arg(
            Arg::new("MANIFEST")
                .num_args(0..)
                .help("A file, or a folder of them; by default standard input"),
        )
        .arg(option("execute", "CODE", "Apply this code").short('e'))
        .arg(option(
            "catalog",
            "FILE",
            "Apply a compiled catalog in JSON; - is standard input",
        ))
        .arg(switch(
            "detailed-exitcodes",
            "Exit with 2 after changes, 4 after failures and 6 after both",
        ))
        .arg(switch("test", "As --verbose --show_diff --detailed-exitcodes").short('t'))
        .arg(
            switch(
                "loadclasses",
                "Also include the classes that the agent last applied",
            )
            .short('L'),
        )
}

fn manifest(matches: &ArgMatches, run: &Run) -> Result<Manifest> {
    let files = texts(matches, "MANIFEST");
    if files.len() > 1 {
        run.log.warn(
            error!(
                "only one manifest is applied, so {} is left out",
                files[1..].join(", ")
            )
            .hint("name a folder to apply several"),
        );
    }
    Ok(
        match (
            text(matches, "catalog"),
            text(matches, "execute"),
            files.first(),
        ) {
            (Some(_), ..) => Manifest::None,
            (_, Some(code), _) => Manifest::Text(Source::inline("-e", code)),
            (_, _, Some(file)) if !Path::new(file).exists() => {
                bail!("the manifest {file} does not exist")
            }
            (_, _, Some(file)) => {
                Manifest::Path(std::path::absolute(file).unwrap_or_else(|_| PathBuf::from(file)))
            }
            _ => Manifest::Text(standard_input()?),
        },
    )
}

fn node_name(settings: &Settings, facts: &Hash) -> Result<Str> {
    let Some(fact) = settings.optional("node_name_fact") else {
        return Ok(settings.text("node_name_value"));
    };
    let name = facts.get_str(&fact).and_then(Value::as_str);
    name.map(Str::from)
        .ok_or_else(|| error!("node_name_fact names the fact '{fact}', which this machine lacks"))
}

fn read_catalog(file: &str) -> Result<Catalog> {
    let source = if file == "-" {
        standard_input()?
    } else {
        Source::read(Path::new(file))?
    };
    Catalog::from_json(source.text(), source.name())
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let is_test = matches.get_flag("test");
    if is_test {
        run.settings.set("show_diff", "true");
        run.log.show(Level::Info);
    }
    let run = &*run;
    let start = Instant::now();
    let environment = code::environment(&run.settings, Some(manifest(matches, run)?))?;
    let facts = facts::gather(run, &facts::module_roots(&environment))?;
    let name = node_name(&run.settings, &facts)?;
    let node = || code::local_node(&run.settings, &name, facts.clone());
    let (compiler, mut catalog) = match text(matches, "catalog") {
        Some(file) => (None, read_catalog(file)?),
        None => {
            let mut node = node()?;
            let start = Instant::now();
            if matches.get_flag("loadclasses") {
                let classes = Source::read(&run.settings.path("classfile"))?;
                let names = classes
                    .text()
                    .split_whitespace()
                    .filter(|name| *name != "settings");
                node.classification
                    .classes
                    .extend(names.map(|name| (name.into(), Hash::default())));
            }
            let (compiler, compiled) = code::compile(run, environment.clone(), node)?;
            crate::store::export(run, &compiled)?;
            let environment = &compiled.catalog.environment;
            let seconds = start.elapsed().as_secs_f64();
            run.log.say(
                Level::Notice,
                format_args!("Compiled catalog for {name} in environment {environment} in {seconds:.2} seconds"),
            );
            (Some(compiler), compiled.catalog)
        }
    };
    let environment = compiler
        .as_ref()
        .map_or(environment, |compiler| compiler.environment().clone());
    let local = Local::new(run, &environment, facts.clone())?;
    let mut session = Session::begin(
        &run.settings,
        run.log.clone(),
        name.clone(),
        environment.name().clone(),
    );
    session
        .report
        .add_time("config_retrieval", start.elapsed().as_secs_f64());
    catalog
        .uuid
        .get_or_insert_with(bunraku_system::random::uuid);
    session.describe(&catalog);
    let log = session.log.clone();
    let mut functions = DeferredCalls::new(compiler, || {
        Compiler::new(Arc::clone(&environment), node()?, run.log.clone())
    });
    let transaction = Transaction::new(
        catalog,
        &local.options,
        local.services(&*log),
        &mut functions,
    )?;
    if run.settings.is_set("write_catalog_summary") && run.settings.flag("write_catalog_summary") {
        session.write_catalog_summary(&run.settings, &transaction);
    }
    let has_ended = session.apply(&run.settings, transaction) & session.end(&run.settings);
    session.save(&run.settings);
    for processor in run
        .settings
        .list("reports")
        .iter()
        .filter(|_| run.settings.flag("report"))
    {
        process(processor, &session.report, &local, run).unwrap_or_else(|problem| {
            session.error(problem.context(format_args!("the report processor {processor}")))
        });
    }
    // The process is about to end, and freeing what the compiler holds takes time.
    std::mem::forget(functions);
    Ok(match has_ended {
        true if is_test || matches.get_flag("detailed-exitcodes") => session.report.exit_status(),
        has_ended => u8::from(!has_ended),
    })
}

fn process(processor: &str, report: &Report, local: &Local, run: &Run) -> Result<()> {
    match processor {
        // Here, everything in the report has already been logged.
        "none" | "log" => Ok(()),
        "store" if !bunraku_base::names::is_fit_for_a_file(&report.host) => {
            bail!("'{}' can't name a folder", report.host)
        }
        "store" => {
            let file = report.time.strftime("%Y%m%d%H%M.yaml").to_string();
            save_report(
                report,
                &run.settings
                    .path("reportdir")
                    .join(report.host.as_str())
                    .join(file),
            )
        }
        "http" => local.web.post(
            &run.settings.text("reporturl"),
            "application/x-yaml",
            report.to_yaml()?.as_bytes(),
        ),
        _ => local.plugins.process_report(
            processor,
            report,
            &local.facts,
            &local.options.path,
            &*run.log,
        ),
    }
}
