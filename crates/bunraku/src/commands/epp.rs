//! `epp render` and `epp validate`.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, Source, bail};
use bunraku_compiler::{Compiler, Manifest, Node};
use bunraku_syntax::{Options, parse_template};
use bunraku_value::{Hash, Value, yaml};
use clap::{Arg, ArgMatches};

use super::parser::{report, standard_input};
use super::{Command, Run, option, switch, text, texts};
use crate::settings::Section;
use crate::{code, output};

pub const COMMAND: Command = Command {
    name: "epp",
    about: "Render and check EPP templates",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let templates = Arg::new("TEMPLATE")
        .num_args(0..)
        .help("A file, or module/path; by default standard input");
    let render = clap::Command::new("render")
        .about("Print what templates give")
        .args([
            templates.clone(),
            option("e", "TEXT", "Render this text").short('e'),
            option(
                "values",
                "CODE",
                "The arguments, as a hash in the Puppet language",
            ),
            option(
                "values_file",
                "FILE",
                "The arguments, in a .pp or .yaml file; --values wins over it",
            ),
            option(
                "facts",
                "FILE",
                "Facts, as JSON or YAML, that lie over this machine's",
            ),
            option("node", "NAME", "The node's name"),
            switch("last", "Print only the last template's result"),
            switch("no-header", "Print no name above each of several templates"),
            switch(
                "header",
                "Print a name above each of several templates, which is the default",
            ),
        ]);
    let validate = clap::Command::new("validate")
        .about("Report the first mistake of each template")
        .args([
            templates,
            switch("continue_on_error", "Go on after a template with a mistake"),
        ]);
    command
        .subcommand_required(true)
        .subcommands([render, validate])
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((action, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    let environment = code::environment(&run.settings, Some(Manifest::None))?;
    if action == "validate" {
        return validate(
            matches,
            run,
            &Compiler::new(environment, Node::default(), run.log.clone())?,
        );
    }
    let mut facts = crate::facts::gather(run, &crate::facts::module_roots(&environment))?;
    if let Some(file) = text(matches, "facts") {
        facts
            .make_mut()
            .extend(code::read_facts(Path::new(file))?.into_map());
    }
    let node = code::local_node(
        &run.settings,
        &text(matches, "node").map_or_else(|| run.settings.text("certname"), Into::into),
        facts,
    )?;
    render(
        matches,
        &mut Compiler::new(environment, node, run.log.clone())?,
    )
    .map(|()| 0)
}

fn find(compiler: &Compiler, name: &str) -> Result<PathBuf> {
    if Path::new(name).is_file() {
        Ok(name.into())
    } else {
        compiler.environment().existing_file("templates", name)
    }
}

fn validate(matches: &ArgMatches, run: &Run, compiler: &Compiler) -> Result<u8> {
    let options = Options {
        strict: code::strictness(&run.settings),
        tasks: false,
    };
    let names = texts(matches, "TEMPLATE");
    let sources = names
        .iter()
        .map(|name| Source::read(&find(compiler, name)?))
        .chain(names.is_empty().then(standard_input));
    let mut status = 0;
    for source in sources {
        status |= report(
            run,
            [source.and_then(|source| Ok(parse_template(&source, options)?.warnings))],
        );
        if status != 0 && !matches.get_flag("continue_on_error") {
            break;
        }
    }
    Ok(status)
}

fn render(matches: &ArgMatches, compiler: &mut Compiler) -> Result<()> {
    let arguments = arguments(matches, compiler)?;
    let names = texts(matches, "TEMPLATE");
    let print = |result: Value| match result.as_bytes() {
        Some(bytes) if bytes.ends_with(b"\n") => output::print(bytes),
        _ => output::print_line(&result.to_string()),
    };
    if let Some(inline) = text(matches, "e") {
        return print(compiler.render_epp_text(inline, &arguments)?);
    }
    if names.is_empty() {
        return print(compiler.render_epp_text(standard_input()?.text(), &arguments)?);
    }
    let only_last = matches.get_flag("last");
    for (index, name) in names.iter().enumerate() {
        let result = compiler.render_epp_file(&find(compiler, name)?, &arguments)?;
        if names.len() > 1 && !only_last && !matches.get_flag("no-header") {
            output::print_line(&format!("--- {name}"))?;
        }
        if !only_last || index + 1 == names.len() {
            print(result)?;
        }
    }
    Ok(())
}

fn arguments(matches: &ArgMatches, compiler: &mut Compiler) -> Result<Hash> {
    let from_file = text(matches, "values_file").map(|file| {
        let source = Source::read(Path::new(file))?;
        if file.ends_with(".pp") {
            compiler.evaluate_source(&source)
        } else {
            yaml::parse(source.text(), file)
        }
    });
    let given = text(matches, "values")
        .map(|code| compiler.evaluate_source(&Source::inline("--values", code)));
    let mut arguments = Hash::default();
    for values in [from_file, given].into_iter().flatten() {
        match values? {
            Value::Hash(values) => arguments.make_mut().extend(values.into_map()),
            Value::Undef => {}
            other => bail!(
                "the values for a template must be a Hash, not {}",
                other.described()
            ),
        }
    }
    Ok(arguments)
}
