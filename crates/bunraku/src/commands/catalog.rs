//! `catalog compile`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use bunraku_base::Result;
use bunraku_compiler::{Environment, Node};
use bunraku_run::{Compilation, facts};
use bunraku_settings::{Section, keys};
use bunraku_site::known_nodes::{last_sent, read_facts, without_trusted};
use bunraku_site::{environments, nodes};
use bunraku_value::{Hash, json};

use super::{Invocation, Subcommand};
use crate::output::{self, Format, RenderAs};

#[derive(clap::Args)]
pub struct Catalog {
    #[command(flatten)]
    render_as: RenderAs,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compile the main manifest of the environment for a node
    Compile {
        /// The node's name; by default the setting certname
        node: Option<String>,
        /// The node's facts, as JSON or YAML; by default those that the server last got from it, or
        /// else this machine's
        #[arg(long, value_name = "FILE")]
        facts: Option<PathBuf>,
        /// Then compile it this many times more, as a server would, and say what each takes
        #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
        repeat: Option<u32>,
    },
}

impl Subcommand for Catalog {
    const NAME: &str = "catalog";
    const ABOUT: &str = "Compile a node's catalog and print it";
    const SECTION: Section = Section::Server;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let Action::Compile {
            node,
            facts,
            repeat,
        } = self.action;
        let name = cx.node_name(node.as_deref());
        let known = match facts {
            Some(file) => Some(without_trusted(read_facts(&file)?)),
            None if name != cx.node_name(None) => {
                last_sent(&cx.settings, cx.terminal.clone(), &name)?
            }
            None => None,
        };

        let mut as_node = cx.settings.clone();
        as_node.set(keys::CERTNAME, &name);
        // Plugins see the node's name as `certname`, unless PuppetDB may need this machine's certificate.
        if !cx.settings.get(keys::STORECONFIGS) {
            cx.settings = as_node.clone();
        }
        let environment = environments::current(&cx.settings, None)?;
        let (facts, certified) = if let Some(known) = known {
            known
        } else {
            let modules = facts::module_roots(&environment);
            (
                facts::gather(&as_node, &modules, cx.log())?,
                Hash::default(),
            )
        };
        let server_facts = nodes::facts_of_server(&cx.settings);
        let node = nodes::served(&cx.settings, &server_facts, &name, facts, certified)?;
        let compilation = Compilation::run_only(&cx.for_run(), environment, node.clone())?;
        let text = compilation.compiled.catalog.to_json()?;
        match self.render_as.or(Format::Console) {
            Format::Json => output::print_line(&text)?,
            other => other.print(&json::parse(&text, "the catalog")?)?,
        }
        let Some(count) = repeat else {
            // The process is about to end, and freeing every value would take a tenth of the time.
            std::mem::forget(compilation);
            return Ok(0);
        };
        let environment = compilation.compiler.environment().clone();
        drop(compilation);
        time_warm_compiles(cx, &environment, &node, count)?;
        Ok(0)
    }
}

/// Each time covers the compile, its JSON, and freeing both.
fn time_warm_compiles(
    cx: &Invocation,
    environment: &Arc<Environment>,
    node: &Node,
    count: u32,
) -> Result<()> {
    let run = cx.for_run();
    let mut milliseconds = Vec::new();
    for _ in 0..count {
        let start = Instant::now();
        let compilation = Compilation::run_only(&run, environment.clone(), node.clone())?;
        compilation.compiled.catalog.to_json()?;
        drop(compilation);
        milliseconds.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    milliseconds.sort_by(f64::total_cmp);
    let best = milliseconds[0];
    let median = milliseconds[milliseconds.len() / 2];
    cx.notice(format_args!(
        "{count} warm compiles: best {best:.1} ms, median {median:.1} ms"
    ));
    Ok(())
}
