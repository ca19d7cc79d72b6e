//! `module install`, `upgrade`, `uninstall` and `list`.

mod install;
mod list;

use std::path::PathBuf;

use bunraku_base::Result;
use bunraku_forge::{Change, Forge, Installer, Options};
use bunraku_http::WebClient;
use bunraku_settings::keys;
use bunraku_site::environments;
use bunraku_value::{Value, hash};

use super::{Invocation, Subcommand};
use crate::output::{self, Format, RenderAs};

#[derive(clap::Args)]
pub struct Module {
    #[command(flatten)]
    render_as: RenderAs,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install a module with what it needs, or all the modules of a project
    Install(install::Install),
    /// Upgrade a module from the Forge
    Upgrade(Named),
    /// Remove a module
    Uninstall(Named),
    /// List the modules in each folder of the modulepath
    List(list::List),
}

/// The options of every action that changes something.
#[derive(clap::Args)]
struct Common {
    /// A version, or a range such as '>= 9.0.0 < 10.0.0'
    #[arg(short, long, value_name = "VERSIONS")]
    version: Option<String>,
    // It hides the global switch of this name, since -v is the version here.
    /// Also show information
    #[arg(long)]
    verbose: bool,
    /// Go ahead whatever is installed, changed or needed
    #[arg(short, long)]
    force: bool,
    /// Give up local changes to a module
    #[arg(short = 'c', long)]
    ignore_changes: bool,
    /// Leave out the modules that it needs
    #[arg(long)]
    ignore_dependencies: bool,
}

impl Common {
    fn options(&self) -> Options {
        Options {
            force: self.force,
            ignore_changes: self.ignore_changes,
            ignore_dependencies: self.ignore_dependencies,
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
struct Named {
    #[command(flatten)]
    common: Common,
    /// Its name, such as puppetlabs-stdlib
    module: String,
}

impl Subcommand for Module {
    const NAME: &str = "module";
    const ABOUT: &str = "Install, upgrade, uninstall and list modules";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let format = self.render_as.structured();
        let web = WebClient::new(&cx.settings, cx.log());
        let changes = match self.action {
            Action::List(list) => {
                list.print(format, cx)?;
                return Ok(0);
            }
            Action::Install(install) => install.run(&web, cx)?,
            Action::Upgrade(Named { common, module }) => {
                let installer = installer(&web, common.options(), cx);
                installer.upgrade(&module, common.version.as_deref(), &modulepath(cx)?)?
            }
            Action::Uninstall(Named { common, module }) => {
                let installer = installer(&web, common.options(), cx);
                installer.uninstall(&module, common.version.as_deref(), &modulepath(cx)?)?
            }
        };
        print_changes(&changes, format)?;
        Ok(0)
    }
}

fn modulepath(cx: &Invocation) -> Result<Vec<PathBuf>> {
    Ok(environments::current(&cx.settings, None)?
        .modulepath
        .clone())
}

pub fn installer<'a>(
    web: &'a WebClient<'a>,
    mut options: Options,
    cx: &'a Invocation,
) -> Installer<'a> {
    let url = cx.settings.get(keys::MODULE_REPOSITORY);
    let authorization = cx.settings.get(keys::FORGE_AUTHORIZATION);
    options.keeps_forge = cx.settings.is_flag(keys::MODULE_REPOSITORY);
    let mut forge = Forge::new(web, &url, authorization.as_deref());
    forge.module_groups = cx.settings.get(keys::MODULE_GROUPS);
    Installer {
        forge,
        options,
        log: cx.log(),
    }
}

/// Without a `format`, as sentences.
pub fn print_changes(changes: &[Change], format: Option<Format>) -> Result<()> {
    match format {
        Some(format) => format.print(&changes.iter().map(as_data).collect()),
        None if changes.is_empty() => output::print("Already installed: nothing changed\n"),
        None => output::print(&changes.iter().map(as_sentence).collect::<String>()),
    }
}

fn as_data(change: &Change) -> Value {
    Value::Hash(hash! {
        "name" => change.name.as_str(),
        "path" => &*change.path.to_string_lossy(),
        "from" => change.from.as_deref(),
        "to" => change.to.as_deref(),
    })
}

pub fn as_sentence(change: &Change) -> String {
    let name = &change.name;
    let path = change.path.display();
    match (&change.from, &change.to) {
        (Some(from), Some(to)) => format!("Replaced {name} {from} with {to} in {path}\n"),
        (None, Some(to)) => format!("Installed {name} {to} in {path}\n"),
        (from, None) => {
            let from = from.as_deref().unwrap_or_default();
            format!("Removed {name} {from} from {path}\n")
        }
    }
}
