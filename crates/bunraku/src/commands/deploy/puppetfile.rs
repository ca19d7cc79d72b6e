//! `r10k puppetfile install`, `check` and `purge`, which work in the current folder.

use std::path::{Path, PathBuf};

use bunraku_base::{Level, Log, Regex, Result};
use bunraku_deploy::Config;
use bunraku_forge::{Puppetfile, Purge, Wanted};
use bunraku_http::WebClient;
use bunraku_settings::keys;

use super::installer;
use crate::commands::Invocation;
use crate::commands::module::as_sentence;
use crate::input::absolute;

#[derive(clap::Subcommand)]
pub enum PuppetfileAction {
    /// Install its modules, and remove all others beside them
    Install {
        #[command(flatten)]
        places: Places,
        /// Leave out the modules whose names match
        #[arg(long, value_name = "REGEX")]
        module_exclude_regex: Option<String>,
        /// Give up local changes
        #[arg(long)]
        force: bool,
    },
    /// Say whether it can be read
    Check(Places),
    /// Remove all modules that it does not list
    Purge(Places),
}

#[derive(clap::Args)]
pub struct Places {
    /// The file
    #[arg(long, value_name = "FILE", default_value = "Puppetfile")]
    puppetfile: PathBuf,
    /// Where modules go, unless the file says so
    #[arg(long, value_name = "FOLDER")]
    moduledir: Option<PathBuf>,
}

impl PuppetfileAction {
    pub fn run(self, config: &Config, cx: &Invocation) -> Result<()> {
        let (Self::Install { places, .. } | Self::Check(places) | Self::Purge(places)) = &self;
        let ruby = cx.settings.get(keys::RUBY_PATH);
        let moduledir = places
            .moduledir
            .as_deref()
            .map(|folder| folder.strip_prefix(".").unwrap_or(folder));
        let mut puppetfile =
            Puppetfile::load(&places.puppetfile, moduledir, ruby.as_deref(), cx.log())?;
        let base: &Path = &absolute(".")?;
        let web = WebClient::new(&cx.settings, cx.log());
        let mut changes = Vec::new();
        let installer = installer(
            &web,
            config,
            matches!(self, Self::Install { force: true, .. }),
            cx,
        );
        let default_ref = config.git.default_ref.as_deref();
        match &self {
            Self::Check(_) => {
                // Any name will do for the branch, which a deploy would know.
                let branch = "production".into();
                for module in &puppetfile.modules {
                    module.source_for_r10k(Some(&branch), None, default_ref)?;
                }
                cx.terminal.show(Level::Notice);
                cx.notice(format_args!("Syntax OK"));
                return Ok(());
            }
            Self::Install {
                module_exclude_regex,
                ..
            } => {
                if let Some(pattern) = module_exclude_regex {
                    let excluded = Regex::new(pattern)?;
                    for module in std::mem::take(&mut puppetfile.modules) {
                        if !excluded.is_match(&module.name)? {
                            puppetfile.modules.push(module);
                        }
                    }
                }
                for module in &mut puppetfile.modules {
                    module.excludes_spec.get_or_insert(true);
                    if let Some(source) = module.source_for_r10k(None, None, default_ref)? {
                        module.wanted = Wanted::Git(source);
                    }
                }
                changes = installer.install_puppetfile(&puppetfile, base)?;
            }
            Self::Purge(_) => {}
        }
        changes.extend(installer.purge(&puppetfile, base, Purge::Everything)?);
        for change in &changes {
            cx.terminal.say(
                Level::Info,
                format_args!("{}", as_sentence(change).trim_end()),
            );
        }
        Ok(())
    }
}
