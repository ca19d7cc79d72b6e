//! One version of the code: a folder, or a revision written out as one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bunraku_base::{Diagnostic, Log, Map, Result, Str, error, str_format};
use bunraku_catalog::Resource;
use bunraku_compiler::{Environment, EnvironmentOptions, Manifest, Node};
use bunraku_settings::keys;
use bunraku_site::environments;
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::git::Repository;
use crate::relocate::Relocation;
use crate::sources::{Files, Sources};

/// One version of the code, ready to compile.
pub struct Side {
    /// What the report calls it.
    pub label: Str,
    code: Arc<Code>,
    /// The installed environments that the classifier has named, which may share files with `code`.
    others: Mutex<Map<Str, Arc<Code>>>,
    /// The folders by which settings may name the code.
    homes: Vec<PathBuf>,
    /// The environment's folder, with a slash at its end.
    pub(crate) prefix: String,
    /// Holds a revision's files and the changed `hiera.yaml` for as long as the side lives.
    scratch: TempDir,
}

/// An environment, and the files that it serves.
pub(crate) struct Code {
    pub environment: Arc<Environment>,
    /// The same code for masked compiles, with Ruby hosts that have never seen a secret.
    pub masked_environment: Arc<Environment>,
    /// Whether Hiera has given any compile a secret. A plugin may remember it for another node.
    pub has_revealed: AtomicBool,
    sources: Sources,
}

impl Code {
    fn new(options: &EnvironmentOptions) -> Result<Arc<Self>> {
        let open = || -> Result<_> {
            let mut environment = Environment::new(EnvironmentOptions {
                plugin_cache: None,
                ..options.clone()
            })?;
            // The version is not compared, and its script would look for a repository that a copy
            // lacks.
            if let Some(environment) = Arc::get_mut(&mut environment) {
                environment.config_version = None;
            }
            Ok(environment)
        };
        Ok(Arc::new(Self {
            environment: open()?,
            masked_environment: open()?,
            has_revealed: AtomicBool::new(false),
            sources: Sources::default(),
        }))
    }

    pub fn files_of(&self, resource: &Resource) -> Result<Option<Files>> {
        self.sources.files(resource, self.environment.modules())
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
    let mut homes = vec![options.folder.clone()];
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
/// second is the working tree. They stand for the environment of `options`, or else, if the user
/// has named none, for the installed one that `from` is a state of.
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
    let mut options = options.clone();
    let earlier = given[0].folder().unwrap_or(&checkout.folder);
    if !options.settings.is_flag(keys::ENVIRONMENT)
        && let Some(name) = environments::installed_in(&options.settings, earlier)
    {
        options = environments::options(&options.settings, &name, None)?;
    }
    let homes = homes(&given, &checkout, &options)?;
    let installed = options.folder.parent().unwrap_or(&options.folder);
    let mut own_homes = homes.clone();
    own_homes.extend(["%{environment}", "%{::environment}"].map(|name| installed.join(name)));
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
            folder: folder.clone(),
            ..options.clone()
        };
        let relocation = Relocation {
            homes: &own_homes,
            folder: &folder,
        };
        relocation.apply(&mut options, &scratch.path().join("hiera.yaml"))?;
        Ok::<_, Diagnostic>(Side {
            label,
            code: Code::new(&options)?,
            others: Mutex::default(),
            homes: homes.clone(),
            prefix: format!("{}/", folder.display()),
            scratch,
        })
    };
    Ok([open(&given[0])?, open(&given[1])?])
}

impl Side {
    /// Whether there is any code to compile.
    pub fn has_manifest(&self) -> bool {
        !matches!(&self.code.environment.manifest, Manifest::Path(path) if !path.exists())
    }

    /// The environment that this side stands for.
    pub(crate) fn environment_name(&self) -> &Str {
        self.code.environment.name()
    }

    /// The code that a server would compile the node with, were this side deployed.
    pub(crate) fn code_for(&self, node: &Node) -> Result<Arc<Code>> {
        let own = self.environment_name();
        let other = environments::assigned(&node.classification, own, |name| self.installed(name))
            .map_err(|error| {
                error
                    .hint("if the two versions are of that environment, name it with --environment")
            })?;
        Ok(other.unwrap_or_else(|| self.code.clone()))
    }

    fn installed(&self, name: &str) -> Result<Option<Arc<Code>>> {
        let own = &self.code.environment.options;
        let mut others = self.others.lock();
        if !others.contains_key(name) && environments::exists(&own.settings, name) {
            let mut options = environments::options(&own.settings, name, None)?;
            let relocation = Relocation {
                homes: &self.homes,
                folder: &own.folder,
            };
            relocation.apply(
                &mut options,
                &self.scratch.path().join(format!("hiera-{name}.yaml")),
            )?;
            others.insert(name.into(), Code::new(&options)?);
        }
        Ok(others.get(name).cloned())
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
