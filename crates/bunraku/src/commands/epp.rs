//! `epp render` and `epp validate`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Result, Source, bail};
use bunraku_compiler::{Compiler, Environment, Manifest, Node};
use bunraku_run::facts;
use bunraku_site::known_nodes::read_facts;
use bunraku_site::{environments, nodes};
use bunraku_syntax::{Options, parse_template};
use bunraku_value::{Hash, Value, yaml};

use super::parser::log_outcome;
use super::{Invocation, Subcommand};
use crate::input::standard_input;
use crate::output;

#[derive(clap::Args)]
pub struct Epp {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print what templates give
    Render(Render),
    /// Report the first mistake of each template
    Validate(Validate),
}

#[derive(clap::Args)]
struct Render {
    /// A file, or module/path; by default standard input
    #[arg(value_name = "TEMPLATE")]
    templates: Vec<String>,
    /// Render this text
    #[arg(short = 'e', long = "e")]
    text: Option<String>,
    /// The arguments, as a hash in the Puppet language
    #[arg(long, value_name = "CODE")]
    values: Option<String>,
    /// The arguments, in a .pp or .yaml file; --values wins over it
    #[arg(long = "values_file", value_name = "FILE")]
    values_file: Option<String>,
    /// Facts, as JSON or YAML, that lie over this machine's
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    /// The node's name
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// Print only the last template's result
    #[arg(long)]
    last: bool,
    /// Print no name above each of several templates
    #[arg(long)]
    no_header: bool,
    /// Print a name above each of several templates, which is the default
    #[arg(long)]
    header: bool,
}

#[derive(clap::Args)]
struct Validate {
    /// A file, or module/path; by default standard input
    #[arg(value_name = "TEMPLATE")]
    templates: Vec<String>,
    /// Go on after a template with a mistake
    #[arg(long = "continue_on_error")]
    continue_on_error: bool,
    /// Stop at the first, which is the default
    #[arg(long = "no-continue_on_error", overrides_with = "continue_on_error")]
    no_continue_on_error: bool,
}

impl Subcommand for Epp {
    const NAME: &str = "epp";
    const ABOUT: &str = "Render and check EPP templates";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let environment = environments::current(&cx.settings, Some(Manifest::None))?;
        match self.action {
            Action::Validate(validate) => validate.run(environment, cx),
            Action::Render(render) => {
                let node = render.node(&environment, cx)?;
                render.print(&mut Compiler::new(environment, node, cx.terminal.clone())?)?;
                Ok(0)
            }
        }
    }
}

/// A path that exists comes before a module's template.
fn find(compiler: &Compiler, name: &str) -> Result<PathBuf> {
    if Path::new(name).is_file() {
        Ok(name.into())
    } else {
        compiler.environment().existing_file("templates", name)
    }
}

impl Validate {
    fn run(self, environment: Arc<Environment>, cx: &Invocation) -> Result<u8> {
        let compiler = Compiler::new(environment, Node::default(), cx.terminal.clone())?;
        let options = Options {
            strict: environments::strictness(&cx.settings),
            tasks: false,
        };
        let validate = |source: Result<Arc<Source>>| {
            let parsed = source.and_then(|source| parse_template(&source, options));
            log_outcome(cx, parsed.map(|parsed| parsed.warnings))
        };
        if self.templates.is_empty() {
            return Ok(validate(standard_input()));
        }
        let mut status = 0;
        for name in &self.templates {
            let source = find(&compiler, name).and_then(|path| Source::read(&path));
            status = status.max(validate(source));
            if status != 0 && !self.continue_on_error {
                break;
            }
        }
        Ok(status)
    }
}

impl Render {
    fn node(&self, environment: &Environment, cx: &Invocation) -> Result<Node> {
        let mut facts = facts::gather(&cx.settings, &facts::module_roots(environment), cx.log())?;
        if let Some(file) = &self.facts {
            facts.make_mut().extend(read_facts(file)?.into_map());
        }
        nodes::local(&cx.settings, &cx.node_name(self.node.as_deref()), facts)
    }

    fn print(&self, compiler: &mut Compiler) -> Result<()> {
        let arguments = self.arguments(compiler)?;
        if let Some(text) = &self.text {
            return print_result(&compiler.render_epp_text(text, &arguments)?);
        }
        if self.templates.is_empty() {
            return print_result(&compiler.render_epp_text(standard_input()?.text(), &arguments)?);
        }
        let count = self.templates.len();
        for (name, number) in self.templates.iter().zip(1..) {
            let result = compiler.render_epp_file(&find(compiler, name)?, &arguments)?;
            if count > 1 && !self.last && !self.no_header {
                output::print_line(&format!("--- {name}"))?;
            }
            if !self.last || number == count {
                print_result(&result)?;
            }
        }
        Ok(())
    }

    fn arguments(&self, compiler: &mut Compiler) -> Result<Hash> {
        let mut arguments = Hash::default();
        if let Some(file) = &self.values_file {
            let source = Source::read(Path::new(file))?;
            let values = if file.ends_with(".pp") {
                compiler.evaluate_source(&source)?
            } else {
                yaml::parse(source.text(), file)?
            };
            add_values(&mut arguments, values)?;
        }
        if let Some(code) = &self.values {
            let values = compiler.evaluate_source(&Source::inline("--values", code.as_str()))?;
            add_values(&mut arguments, values)?;
        }
        Ok(arguments)
    }
}

fn add_values(arguments: &mut Hash, values: Value) -> Result<()> {
    match values {
        Value::Hash(values) => arguments.make_mut().extend(values.into_map()),
        Value::Undef => {}
        other => bail!(
            "the values for a template must be a Hash, not {}",
            other.described()
        ),
    }
    Ok(())
}

fn print_result(result: &Value) -> Result<()> {
    match result.as_bytes() {
        Some(bytes) if bytes.ends_with(b"\n") => output::print(bytes),
        _ => output::print_line(&result.to_string()),
    }
}
