//! One version of the code: a folder, or a revision written out as one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, Log, Record, Result, Str, error, str_format};
use bunraku_catalog::Resource;
use bunraku_compiler::{
    Compiled, Compiler, Environment, EnvironmentOptions, Manifest, Node, StoreReader,
};
use tempfile::TempDir;

use crate::git::Repository;
use crate::relocate::Relocation;
use crate::sources::{Files, Sources};

/// One version of the code, ready to compile.
pub struct Side {
    /// What the report calls it.
    pub label: Str,
    /// The store that queries ask, and whether collectors ask it too.
    pub store: Option<(Arc<dyn StoreReader>, bool)>,
    environment: Arc<Environment>,
    /// The environment's folder, with a slash at its end.
    prefix: String,
    sources: Sources,
    /// Holds a revision's files and the changed `hiera.yaml` for as long as the side lives.
    _scratch: TempDir,
}

/// Drops all messages, since a whole fleet's warnings would drown the changes.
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

/// What the user gave for one side.
enum Given<'a> {
    WorkingTree,
    Folder { name: &'a str, path: PathBuf },
    Revision(&'a str),
}

impl<'a> Given<'a> {
    fn new(name: &'a str, here: &Path) -> Self {
        let path = here.join(name);
        if !name.is_empty() && path.is_dir() {
            Self::Folder { name, path }
        } else {
            Self::Revision(name)
        }
    }

    fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder { path, .. } => Some(path),
            _ => None,
        }
    }
}

/// The environment that is being worked on, which a revision is an earlier state of.
struct Checkout {
    folder: PathBuf,
    /// The repository around it. Having none is an error only if a revision is asked for.
    repository: Result<Repository>,
}

impl Checkout {
    fn find(given: &[Given; 2], here: &Path) -> Self {
        // Beside a folder of a repository, a revision means that folder as it was.
        if let [Given::Folder { path, .. }, Given::Revision(_)]
        | [Given::Revision(_), Given::Folder { path, .. }] = given
            && let Ok(repository) = Repository::around(path)
            && let Ok(folder) = real_path(path)
        {
            return Self {
                folder,
                repository: Ok(repository),
            };
        }
        let repository = Repository::around(here);
        let top = repository
            .as_ref()
            .map_or(here, |repository| &repository.root);
        Self {
            folder: working_tree(here, top),
            repository,
        }
    }

    /// Writes out the revision `name` below `scratch`. Gives its label and its environment's
    /// folder.
    fn export(&self, name: &str, scratch: &Path, log: &dyn Log) -> Result<(Str, PathBuf)> {
        let neither = |cause: &Diagnostic| {
            error!("'{name}' is neither a folder nor a git revision").hint(cause.message())
        };
        let repository = self.repository.as_ref().map_err(neither)?;
        let commit = repository.resolve(name).map_err(|cause| neither(&cause))?;
        let copy = real_path(scratch)?.join("code");
        repository.export(&commit, &copy)?;
        repository.lend_ignored(&copy)?;

        let inside = self
            .folder
            .strip_prefix(&repository.root)
            .unwrap_or(Path::new(""));
        let folder: PathBuf = copy.join(inside).components().collect();
        let puppetfile = |folder: &Path| std::fs::read(folder.join("Puppetfile")).ok();
        if puppetfile(&folder) != puppetfile(&self.folder) {
            let warning = error!(
                "the Puppetfile of {name} differs from the working tree's, whose modules are used \
                 for it"
            );
            let hint = "to see what other modules change, install each side in a folder of its own";
            log.warn(warning.hint(hint));
        }
        let short = commit.get(..10).unwrap_or(&commit);
        let label = if commit.starts_with(name) {
            short.into()
        } else {
            str_format!("{name} ({short})")
        };
        Ok((label, folder))
    }
}

/// The folders by which settings may name the code.
fn homes(
    given: &[Given; 2],
    checkout: &Checkout,
    options: &EnvironmentOptions,
) -> Result<Vec<PathBuf>> {
    let installed = options.folder.parent().unwrap_or(&options.folder);
    let mut homes = vec![
        options.folder.clone(),
        installed.join("%{environment}"),
        installed.join("%{::environment}"),
    ];
    if given.iter().any(|side| side.folder().is_none()) {
        homes.push(checkout.folder.clone());
    }
    for folder in given.iter().filter_map(Given::folder) {
        homes.push(folder.components().collect());
        homes.push(real_path(folder)?);
    }
    Ok(homes)
}

/// Opens the two versions of the code.
///
/// `from` and `to` name folders or revisions, as seen from the folder `here`. Without `to`, the
/// second is the working tree.
pub fn open_sides(
    from: &str,
    to: Option<&str>,
    here: &Path,
    options: &EnvironmentOptions,
    log: &dyn Log,
) -> Result<[Side; 2]> {
    let given = [
        Given::new(from, here),
        to.map_or(Given::WorkingTree, |name| Given::new(name, here)),
    ];
    let checkout = Checkout::find(&given, &real_path(here)?);
    let homes = homes(&given, &checkout, options)?;
    let open = |given: &Given| {
        // Code may hold secrets.
        let scratch = bunraku_system::private_temporary_folder("bunraku-diff-")
            .map_err(|cause| error!("cannot make a temporary folder: {cause}"))?;
        let (label, folder) = match given {
            Given::WorkingTree => ("the working tree".into(), checkout.folder.clone()),
            Given::Folder { name, path } => (Str::from(*name), real_path(path)?),
            Given::Revision(name) => checkout.export(name, scratch.path(), log)?,
        };
        let mut options = EnvironmentOptions {
            plugin_cache: None,
            ..options.clone()
        };
        let relocation = Relocation {
            homes: &homes,
            folder: &folder,
        };
        relocation.apply(&mut options, &scratch.path().join("hiera.yaml"))?;
        Side::new(label, options, scratch)
    };
    let sides = [open(&given[0])?, open(&given[1])?];
    if let Some(results) = &options.call_results {
        results.share_between(sides.each_ref().map(|side| &*side.environment));
    }
    Ok(sides)
}

impl Side {
    fn new(label: Str, options: EnvironmentOptions, scratch: TempDir) -> Result<Self> {
        let prefix = format!("{}/", options.folder.display());
        let mut environment = Environment::new(options)?;
        // The version is not compared, and its script would look for a repository that a copy
        // lacks.
        if let Some(environment) = Arc::get_mut(&mut environment) {
            environment.config_version = None;
        }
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
        !matches!(&self.environment.manifest, Manifest::Path(path) if !path.exists())
    }

    pub(crate) fn compile(&self, node: &Node) -> Result<Compiled> {
        let start = || -> Result<Compiler> {
            let mut compiler =
                Compiler::new(self.environment.clone(), node.clone(), Arc::new(Quiet))?;
            if let Some((store, collects)) = &self.store {
                compiler.use_store(store.clone(), *collects);
            }
            Ok(compiler)
        };
        let mut compiler = start()?;
        match compiler.compile() {
            // A result that was shared from another compile may be the cause, so try without.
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

    /// The text with its paths made relative to the environment, which lies elsewhere on the other
    /// side.
    pub(crate) fn without_folder(&self, text: &str) -> Str {
        if text.len() >= self.prefix.len() && text.contains(&self.prefix) {
            text.replace(&self.prefix, "").into()
        } else {
            text.into()
        }
    }
}
