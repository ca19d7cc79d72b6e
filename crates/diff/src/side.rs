//! One version of the code: a folder, or a revision written out as one.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, Log, Record, Result, Str, error, str_format};
use bunraku_catalog::Resource;
use bunraku_compiler::{Compiled, Compiler, Environment, EnvironmentOptions, Node, StoreReader};
use tempfile::TempDir;

use crate::git::Repository;
use crate::relocate::Move;
use crate::sources::{Files, Sources};

pub struct Side {
    /// As the user knows it.
    pub label: Str,
    /// What collectors and queries ask, and whether collectors do.
    pub store: Option<(Arc<dyn StoreReader>, bool)>,
    environment: Arc<Environment>,
    /// The environment's folder, with a slash at its end.
    prefix: String,
    sources: Sources,
    _scratch: TempDir,
}

/// A fleet's warnings would drown the changes.
struct Quiet;

impl Log for Quiet {
    fn write(&self, _: Record) {}

    fn enabled(&self, _: Level) -> bool {
        false
    }
}

fn real_path(path: &Path) -> Result<PathBuf> {
    path.canonicalize()
        .map_err(|cause| Diagnostic::io("open", path, &cause))
}

/// The environment that `start` lies in, or else `top`.
fn working_tree(start: &Path, top: &Path) -> PathBuf {
    let is_environment = |folder: &&Path| {
        ["environment.conf", "manifests/site.pp"]
            .iter()
            .any(|name| folder.join(name).is_file())
    };
    start
        .ancestors()
        .take_while(|folder| folder.starts_with(top))
        .find(is_environment)
        .unwrap_or(top)
        .to_owned()
}

/// `from` and `to` name folders or revisions, as seen from the folder `here`. Without `to`, it is the working tree.
pub fn open_sides(
    from: &str,
    to: Option<&str>,
    here: &Path,
    options: &EnvironmentOptions,
    log: &dyn Log,
) -> Result<[Side; 2]> {
    let names = [Some(from), to];
    let given = names.map(|name| {
        name.filter(|name| !name.is_empty())
            .map(|name| here.join(name))
            .filter(|path| path.is_dir())
    });
    let needs_repository = given.iter().any(Option::is_none);
    let here = real_path(here)?;
    // Beside a folder of a repository, a revision means that folder as it was.
    let beside = given
        .iter()
        .flatten()
        .next()
        .filter(|_| needs_repository && to.is_some());
    let beside =
        beside.and_then(|folder| Some((Repository::around(folder).ok()?, real_path(folder).ok()?)));
    let (repository, tree) = match beside {
        Some((repository, folder)) => (Ok(repository), folder),
        None => {
            let repository = Repository::around(&here);
            let tree = working_tree(
                &here,
                repository
                    .as_ref()
                    .map_or(&here, |repository| &repository.root),
            );
            (repository, tree)
        }
    };
    let installed = options.folder.parent().unwrap_or(&options.folder);
    let mut homes = vec![
        options.folder.clone(),
        installed.join("%{environment}"),
        installed.join("%{::environment}"),
    ];
    homes.extend(needs_repository.then(|| tree.clone()));
    for folder in given.iter().flatten() {
        homes.extend([folder.components().collect(), real_path(folder)?]);
    }
    let open = |index: usize| {
        let private = std::fs::Permissions::from_mode(0o700);
        let scratch = tempfile::Builder::new()
            .prefix("bunraku-diff-")
            .permissions(private)
            .tempdir();
        let scratch = scratch.map_err(|cause| error!("cannot make a temporary folder: {cause}"))?;
        let (label, folder) = match (names[index], &given[index]) {
            (None, _) => ("the working tree".into(), tree.clone()),
            (Some(name), Some(folder)) => (name.into(), real_path(folder)?),
            (Some(name), None) => {
                let neither = |cause: Diagnostic| {
                    error!("'{name}' is neither a folder nor a git revision").hint(cause.message())
                };
                let repository = repository
                    .as_ref()
                    .map_err(|cause| neither(cause.clone()))?;
                let commit = repository.resolve(name).map_err(neither)?;
                let copy = real_path(scratch.path())?.join("code");
                repository
                    .export(&commit, &copy)
                    .and_then(|()| repository.lend_ignored(&copy))?;
                let folder: PathBuf = copy
                    .join(tree.strip_prefix(&repository.root).unwrap_or(Path::new("")))
                    .components()
                    .collect();
                if std::fs::read(folder.join("Puppetfile")).ok()
                    != std::fs::read(tree.join("Puppetfile")).ok()
                {
                    let warning = error!(
                        "the Puppetfile of {name} differs from the working tree's, whose modules are used for it"
                    );
                    log.warn(
                        warning.hint("to see what other modules change, install each side in a folder of its own"),
                    );
                }
                let short = commit.get(..10).unwrap_or(&commit);
                (
                    if commit.starts_with(name) {
                        short.into()
                    } else {
                        str_format!("{name} ({short})")
                    },
                    folder,
                )
            }
        };
        let mut options = EnvironmentOptions {
            plugin_cache: None,
            ..options.clone()
        };
        Move {
            homes: &homes,
            folder: &folder,
        }
        .apply(&mut options, &scratch.path().join("hiera.yaml"))?;
        Side::new(label, options, scratch)
    };
    let sides = [open(0)?, open(1)?];
    options
        .call_results
        .iter()
        .for_each(|results| results.share_between(sides.each_ref().map(|side| &*side.environment)));
    Ok(sides)
}

impl Side {
    fn new(label: Str, options: EnvironmentOptions, scratch: TempDir) -> Result<Self> {
        let prefix = format!("{}/", options.folder.display());
        let mut environment = Environment::new(options)?;
        // The version is not compared, and its script would look for a repository that a copy lacks.
        Arc::get_mut(&mut environment)
            .into_iter()
            .for_each(|environment| environment.config_version = None);
        Ok(Self {
            label,
            store: None,
            environment,
            prefix,
            sources: Sources::default(),
            _scratch: scratch,
        })
    }

    /// Whether there is any code to compile.
    pub fn has_manifest(&self) -> bool {
        !matches!(&self.environment.manifest, bunraku_compiler::Manifest::Path(path) if !path.exists())
    }

    pub(crate) fn compile(&self, node: &Node) -> Result<Compiled> {
        let start = || -> Result<Compiler> {
            let mut compiler =
                Compiler::new(self.environment.clone(), node.clone(), Arc::new(Quiet))?;
            self.store
                .iter()
                .for_each(|(store, collects)| compiler.use_store(store.clone(), *collects));
            Ok(compiler)
        };
        let mut compiler = start()?;
        match compiler.compile() {
            // No node is blamed for what a shared result may have caused.
            Err(_) if compiler.has_reused_results() => {
                drop(compiler);
                let mut compiler = start()?;
                compiler.forgo_reuse();
                compiler.compile()
            }
            outcome => outcome,
        }
    }

    pub(crate) fn files_of(&self, resource: &Resource) -> Result<Option<Files>> {
        self.sources.files(resource, self.environment.modules())
    }

    /// With paths relative to the environment, which lies elsewhere on the other side.
    pub(crate) fn without_folder(&self, text: &str) -> Str {
        match text.len() >= self.prefix.len() && text.contains(&self.prefix) {
            true => text.replace(&self.prefix, "").into(),
            false => text.into(),
        }
    }
}
