//! `facts show`, `find` and `upload`.

use std::path::PathBuf;

use bunraku_base::Result;
use bunraku_run::facts;
use bunraku_settings::Section;
use bunraku_site::environments;
use bunraku_value::{Value, hash};

use super::facter::Selection;
use super::{Invocation, Subcommand};
use crate::output::{Format, RenderAs};

#[derive(clap::Args)]
pub struct Facts {
    /// For a line that names no action.
    #[command(flatten)]
    show: Show,
    #[command(flatten)]
    render_as: RenderAs,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print facts; this is the default
    Show(Show),
    /// Print the facts as a server gets them
    Find { node: Option<String> },
    /// Send the facts to the server, without a run
    Upload,
}

#[derive(clap::Args)]
struct Show {
    #[command(flatten)]
    selection: Selection,
    /// Read this facter.conf
    #[arg(long, value_name = "FILE")]
    config_file: Option<PathBuf>,
    /// Print the value of one fact without its name
    #[arg(long)]
    value_only: bool,
}

impl Subcommand for Facts {
    const NAME: &str = "facts";
    const ABOUT: &str = "Print this machine's facts, with those of Puppet and its modules";
    const SECTION: Section = Section::Agent;

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let module_roots = match environments::current(&cx.settings, None) {
            Ok(environment) => facts::module_roots(&environment),
            // An agent may be set to an environment that only its server has.
            Err(_) => Vec::new(),
        };
        let result = match self.action.unwrap_or(Action::Show(self.show)) {
            Action::Show(show) => show.gather(&module_roots, cx)?,
            Action::Upload => {
                bunraku_run::agent::upload_facts(&cx.for_run())?;
                cx.notice(format_args!("Sent the facts of {}", cx.node_name(None)));
                return Ok(0);
            }
            Action::Find { node } => Value::Hash(hash! {
                "name" => cx.node_name(node.as_deref()),
                "values" => facts::gather(&cx.settings, &module_roots, cx.log())?,
                "timestamp" => format!("{:.9}", jiff::Timestamp::now()),
            }),
        };
        self.render_as.or(Format::Console).print(&result)?;
        Ok(0)
    }
}

impl Show {
    fn gather(&self, module_roots: &[PathBuf], cx: &Invocation) -> Result<Value> {
        let config = self
            .selection
            .config(self.config_file.as_deref(), cx.log())?;
        let options = facts::puppet_options(&cx.settings, module_roots, config);
        let facts = self.selection.gather(&options, cx.log());
        Ok(match facts.first() {
            Some((_, value)) if facts.len() == 1 && self.value_only => value.clone(),
            _ => facts.into(),
        })
    }
}
