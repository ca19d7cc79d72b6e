//! `module install`.

use std::path::Path;

use bunraku_base::{Result, Str, error};
use bunraku_forge::{Change, GitSource, Installer, Puppetfile, Purge, Wanted};
use bunraku_http::WebClient;
use bunraku_settings::keys;

use super::{Common, installer, modulepath};
use crate::commands::Invocation;
use crate::input::{absolute, absolute_if_given};

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    common: Common,
    /// A name such as puppetlabs-stdlib, an archive's path or address, or a git repository; by
    /// default, all of bolt-project.yaml or Puppetfile in the current folder
    module: Option<String>,
    /// Where it goes; by default the first folder of the modulepath
    #[arg(short = 'i', long, value_name = "FOLDER")]
    target_dir: Option<String>,
    /// The branch, tag or commit; with it, MODULE is a git repository
    #[arg(long = "ref", value_name = "REF", requires = "module")]
    reference: Option<String>,
    /// What the archive's digest must be
    #[arg(long, value_name = "DIGEST", requires = "module")]
    sha256: Option<String>,
    /// The name for a module from an archive or git
    #[arg(long = "as", value_name = "NAME", requires = "module")]
    new_name: Option<String>,
    /// Install all that this Puppetfile declares
    #[arg(long, value_name = "FILE", conflicts_with = "module")]
    puppetfile: Option<String>,
    /// Install all that this project's bolt-project.yaml lists
    #[arg(long, value_name = "FOLDER")]
    #[arg(conflicts_with_all = ["module", "puppetfile", "target_dir"])]
    project: Option<String>,
}

/// `target` replaces the Puppetfile's own folders of modules.
fn follow_puppetfile(
    path: &Path,
    target: Option<&Path>,
    installer: &Installer<'_>,
    cx: &Invocation,
) -> Result<Vec<Change>> {
    let ruby = cx.settings.get(keys::RUBY_PATH);
    let mut puppetfile = Puppetfile::load(path, None, ruby.as_deref(), cx.log())?;
    let base = path.parent().unwrap_or(path);
    let Some(target) = target else {
        let mut changes = installer.install_puppetfile(&puppetfile, base)?;
        changes.extend(installer.purge(&puppetfile, base, Purge::WhatWeInstalled)?);
        return Ok(changes);
    };
    // That folder may hold the modules of other Puppetfiles too.
    for module in &mut puppetfile.modules {
        module.folder = target.into();
    }
    installer.install_puppetfile(&puppetfile, base)
}

impl Install {
    pub fn run(&self, web: &WebClient<'_>, cx: &Invocation) -> Result<Vec<Change>> {
        let installer = installer(web, self.common.options(), cx);
        let target = absolute_if_given(self.target_dir.as_deref())?;
        if let Some(module) = &self.module {
            let mut folders = Vec::from_iter(target);
            folders.extend(modulepath(cx)?);
            return installer.install(&self.wanted(module)?, self.new_name.as_deref(), &folders);
        }
        if let Some(puppetfile) = &self.puppetfile {
            return follow_puppetfile(&absolute(puppetfile)?, target.as_deref(), &installer, cx);
        }
        if let Some(project) = &self.project {
            return installer.install_project(&absolute(project)?);
        }
        let here = absolute(".")?;
        let puppetfile = here.join("Puppetfile");
        if Installer::has_project(&here)? {
            installer.install_project(&here)
        } else if puppetfile.exists() {
            follow_puppetfile(&puppetfile, target.as_deref(), &installer, cx)
        } else {
            Err(
                error!("there is no Puppetfile here, and no bolt-project.yaml with modules")
                    .hint("name a module, as in 'module install puppetlabs-stdlib'"),
            )
        }
    }

    /// Tells a git repository, an archive and a Forge's module apart.
    fn wanted(&self, module: &str) -> Result<Wanted> {
        let versions = self.common.version.as_deref().map(Str::from);
        let is_checkout = module.starts_with(['/', '.']) && Path::new(module).join(".git").exists();
        let is_git = self.reference.is_some() || is_checkout || GitSource::is_address(module);
        let is_archive = self.sha256.is_some()
            || [".tar.gz", ".tgz", ".tar"]
                .iter()
                .any(|end| module.ends_with(end));
        if !is_git && !is_archive && !module.contains("://") {
            return Ok(Wanted::Forge {
                name: module.into(),
                versions,
            });
        }
        if versions.is_some() {
            return Err(error!("--version is for a module from a Forge")
                .hint("--ref chooses a tag of a git repository"));
        }
        if is_archive && !is_git {
            return Ok(Wanted::Archive {
                location: module.into(),
                sha256: self.sha256.as_deref().map(Str::from),
            });
        }
        Ok(Wanted::Git(GitSource {
            url: module.into(),
            references: Vec::from_iter(self.reference.as_deref().map(Str::from)),
        }))
    }
}
