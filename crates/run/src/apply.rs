//! `apply`: a run without a server.

use std::sync::Arc;
use std::time::Instant;

use bunraku_apply::Transaction;
use bunraku_base::{Level, Result, Source, Str, error};
use bunraku_catalog::Catalog;
use bunraku_compiler::{Compiler, Environment, Manifest, Node};
use bunraku_ruby::RunProcess;
use bunraku_settings::{Settings, keys};
use bunraku_site::reports::Processing;
use bunraku_site::{environments, nodes};
use bunraku_system::random;
use bunraku_value::{Hash, Value};

use crate::configurer::Configurer;
use crate::local::Local;
use crate::transaction::DeferredCalls;
use crate::{Compilation, Context, Outcome, facts};

/// What is to be applied.
pub enum Input {
    Manifest {
        manifest: Manifest,
        /// Also include the classes that the agent last applied.
        loads_classes: bool,
    },
    /// A compiled catalog, in JSON.
    Catalog(Arc<Source>),
}

/// An error means that no transaction began, so there is no report either.
pub fn run(cx: &Context, input: Input) -> Result<Outcome> {
    let settings = &cx.settings;
    let start = Instant::now();
    let manifest = match &input {
        Input::Manifest { manifest, .. } => manifest.clone(),
        Input::Catalog(_) => Manifest::None,
    };
    let mut environment = environments::current(settings, Some(manifest))?;
    let ruby = RunProcess::default();
    let facts = facts::gather_for_run(settings, &environment, &ruby, &*cx.console)?;
    let name = node_name(settings, &facts)?;
    let node = || nodes::local(settings, &name, facts.clone());

    let (mut catalog, compiler) = match input {
        Input::Catalog(source) => (Catalog::from_json(source.text(), source.name())?, None),
        Input::Manifest { loads_classes, .. } => {
            let mut node = node()?;
            if loads_classes {
                add_last_classes(settings, &mut node)?;
            }
            let compilation = compile(cx, environment, node)?;
            // The classifier may have named another.
            environment = compilation.compiler.environment().clone();
            (compilation.compiled.catalog, Some(compilation.compiler))
        }
    };
    catalog.uuid.get_or_insert_with(random::uuid);

    let local = Local::new(cx, &environment, facts.clone())?;
    let mut configurer = Configurer::new(cx, name.clone(), environment.name().clone());
    configurer
        .report
        .add_time("config_retrieval", start.elapsed().as_secs_f64());
    configurer.describe(&catalog);
    let log = configurer.log.clone();
    let mut functions = DeferredCalls::new(compiler, || {
        Compiler::new(environment.clone(), node()?, cx.log())
    });
    let transaction = Transaction::new(
        catalog,
        &local.options,
        local.services(&*log),
        &mut functions,
    )?;
    // By default only the agent writes it, so that an `apply` does not overwrite the agent's.
    if settings.is_set(keys::WRITE_CATALOG_SUMMARY) && settings.get(keys::WRITE_CATALOG_SUMMARY) {
        configurer.write_catalog_summary(&transaction);
    }
    let applied = configurer.apply(transaction);
    configurer.tolerate(applied);
    let outcome = configurer.finish();
    configurer.save();
    if settings.get(keys::REPORT) {
        process_report(cx, &configurer, &environment, &local);
    }
    // The process is about to end, and freeing what the compiler holds takes time.
    std::mem::forget(functions);
    Ok(outcome)
}

fn node_name(settings: &Settings, facts: &Hash) -> Result<Str> {
    let Some(fact) = settings.get(keys::NODE_NAME_FACT) else {
        return Ok(settings.get(keys::NODE_NAME_VALUE));
    };
    let name = facts.get_str(&fact).and_then(Value::as_str);
    name.map(Str::from)
        .ok_or_else(|| error!("node_name_fact names the fact '{fact}', which this machine lacks"))
}

fn add_last_classes(settings: &Settings, node: &mut Node) -> Result<()> {
    let file = Source::read(&settings.get(keys::CLASSFILE))?;
    // Every catalog lists `settings`, which is no class of the code.
    let names = file
        .text()
        .split_whitespace()
        .filter(|name| *name != "settings");
    node.classification
        .classes
        .extend(names.map(|name| (name.into(), Hash::default())));
    Ok(())
}

fn compile(cx: &Context, environment: Arc<Environment>, node: Node) -> Result<Compilation> {
    let start = Instant::now();
    let name = node.name.clone();
    let compilation = Compilation::run(cx, environment, node)?;
    compilation.export()?;
    let environment = &compilation.compiled.catalog.environment;
    let seconds = start.elapsed().as_secs_f64();
    cx.console.say(
        Level::Notice,
        format_args!(
            "Compiled catalog for {name} in environment {environment} in {seconds:.2} seconds"
        ),
    );
    Ok(compilation)
}

fn process_report(
    cx: &Context,
    configurer: &Configurer<'_>,
    environment: &Environment,
    local: &Local<'_>,
) {
    let mut processors = cx.settings.get(keys::REPORTS);
    // Everything in the report has been logged here already.
    processors.retain(|name| name != "none" && name != "log");
    if processors.is_empty() {
        return;
    }
    let ruby_setup = || {
        let mut setup = environment.ruby_setup();
        // No other node waits for this one, so a slow processor may take its time.
        setup.timeout = None;
        Ok(setup)
    };
    let processing = Processing {
        settings: &cx.settings,
        log: &*cx.console,
        node: &configurer.report.host,
        report: &configurer.report.to_value(),
        ruby_setup: &ruby_setup,
        facts: &local.facts,
        search_path: &local.options.path,
    };
    for name in processors {
        if let Err(error) = processing.run(&name) {
            configurer.log_error(error.context(format_args!("the report processor {name}")));
        }
    }
}
