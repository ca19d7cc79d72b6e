//! From the settings to an environment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_base::{Result, Source, bail, error, names};
use bunraku_compiler::{
    CallResults, Classification, Environment, EnvironmentOptions, Manifest, Strictness,
};
use bunraku_settings::{Section, Settings, keys};

/// The one environment that need not exist.
pub const PRODUCTION: &str = "production";

/// Set to anything but nothing, it turns off native twins and in-process ERB.
const NO_NATIVE_VARIABLE: &str = "BUNRAKU_NO_NATIVE";

pub fn native_is_on() -> bool {
    std::env::var_os(NO_NATIVE_VARIABLE).is_none_or(|value| value.is_empty())
}

pub fn strictness(settings: &Settings) -> Strictness {
    match settings.get(keys::STRICT).as_str() {
        "off" => Strictness::Off,
        "warning" => Strictness::Warning,
        _ => Strictness::Error,
    }
}

/// The environment that the settings name. `manifest` replaces its main manifest.
pub fn current(settings: &Settings, manifest: Option<Manifest>) -> Result<Arc<Environment>> {
    named(settings, &settings.get(keys::ENVIRONMENT), manifest)
}

pub fn named(
    settings: &Settings,
    name: &str,
    manifest: Option<Manifest>,
) -> Result<Arc<Environment>> {
    Environment::new(options(settings, name, manifest)?)
}

/// `None` if there is no such environment.
pub fn find(settings: &Settings, name: &str) -> Result<Option<Arc<Environment>>> {
    if !exists(settings, name) {
        return Ok(None);
    }
    named(settings, name, None).map(Some)
}

/// The environment that the classifier moves a node to from the one that it `asked` for, if any.
/// `find` gives an environment by its name.
pub fn assigned<T>(
    classification: &Classification,
    asked: &str,
    find: impl FnOnce(&str) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let Some(name) = classification
        .environment
        .as_ref()
        .filter(|name| *name != asked)
    else {
        return Ok(None);
    };
    let missing = || error!("the classifier names the environment '{name}', which does not exist");
    Ok(Some(find(name)?.ok_or_else(missing)?))
}

pub fn exists(settings: &Settings, name: &str) -> bool {
    folder(settings, name).is_ok()
}

/// The name of the environment that is installed in this folder, if there is one.
pub fn installed_in(settings: &Settings, place: &Path) -> Option<String> {
    let place = place.canonicalize().ok()?;
    let is_there = |name: &String| {
        folder(settings, name).is_ok_and(|own| own.canonicalize().is_ok_and(|own| own == place))
    };
    // Where one environment is a link to another, the usual one counts.
    let mut names = [PRODUCTION.into()].into_iter().chain(all_names(settings));
    names.find(is_there)
}

pub fn options(
    settings: &Settings,
    name: &str,
    manifest: Option<Manifest>,
) -> Result<EnvironmentOptions> {
    let (configured, folder) = (configured_folder(settings, name)?, folder(settings, name)?);
    let reports_link =
        configured != folder && settings.get(keys::REPORT_CONFIGURED_ENVIRONMENTPATH);
    let mut options = EnvironmentOptions {
        project: None,
        tasks: false,
        is_served: false,
        runs_specs: false,
        name: name.into(),
        folder,
        reported_folder: reports_link.then_some(configured),
        modulepath: None,
        basemodulepath: settings.get(keys::BASEMODULEPATH),
        vendored_modules: settings
            .get(keys::VENDORMODULEDIR)
            .map(|folder| folder.as_str().into()),
        manifest: manifest.or_else(|| forced_manifest(settings)),
        default_manifest: settings.get(keys::DEFAULT_MANIFEST).as_str().into(),
        hiera_config: None,
        strict: strictness(settings),
        strict_variables: settings.get(keys::STRICT_VARIABLES),
        native: native_is_on(),
        ruby: settings.get(keys::RUBY_PATH),
        plugin_timeout: settings.limit(keys::PLUGIN_TIMEOUT),
        libraries: Vec::new(),
        plugin_cache: None,
        call_results: None,
        library: bunraku_functions::LIBRARY,
        settings: Arc::new(settings.clone()),
    };
    if settings.is_flag(keys::MODULEPATH) {
        options.modulepath = Some(settings.get(keys::MODULEPATH));
    }
    if settings.get(keys::DATA_BINDING_TERMINUS) == "hiera" {
        options.hiera_config = Some(settings.get(keys::HIERA_CONFIG));
    }
    if settings.section == Section::Agent {
        options.libraries.push(settings.get(keys::LIBDIR));
    }
    if options.native {
        options.plugin_cache = settings.get(keys::PLUGIN_CACHE);
    }
    let pure_functions = settings.get(keys::PURE_FUNCTIONS);
    if !pure_functions.is_empty() {
        let results = CallResults::new(pure_functions.into_iter().collect());
        options.call_results = Some(Arc::new(results));
    }
    Ok(options)
}

/// The main manifest, if the settings put one in the place of each environment's own.
fn forced_manifest(settings: &Settings) -> Option<Manifest> {
    if let Some(code) = settings.get(keys::CODE) {
        Some(Manifest::Text(Source::inline("code", code)))
    } else if settings.is_flag(keys::MANIFEST) {
        Some(Manifest::Path(settings.get(keys::MANIFEST)))
    } else if settings.get(keys::DISABLE_PER_ENVIRONMENT_MANIFEST) {
        Some(Manifest::Path(
            settings.get(keys::DEFAULT_MANIFEST).as_str().into(),
        ))
    } else {
        None
    }
}

/// With `versioned_environment_dirs`, a link stands for its target.
pub fn folder(settings: &Settings, name: &str) -> Result<PathBuf> {
    let folder = configured_folder(settings, name)?;
    if settings.get(keys::VERSIONED_ENVIRONMENT_DIRS) && folder.is_symlink() {
        return Ok(folder.canonicalize().unwrap_or(folder));
    }
    Ok(folder)
}

fn configured_folder(settings: &Settings, name: &str) -> Result<PathBuf> {
    if !names::is_environment_name(name) {
        bail!("'{name}' is not a valid name for an environment: use letters, digits and '_'");
    }
    let search_path = settings.get(keys::ENVIRONMENTPATH);
    let mut candidates = search_path.iter().map(|folder| folder.join(name));
    if let Some(folder) = candidates.find(|folder| folder.is_dir()) {
        return Ok(folder);
    }
    if name != PRODUCTION {
        let searched: Vec<_> = search_path
            .iter()
            .map(|folder| folder.to_string_lossy())
            .collect();
        bail!("there is no environment '{name}' in {}", searched.join(":"));
    }
    let first = search_path.into_iter().next();
    Ok(first
        .unwrap_or_else(|| settings.get(keys::CODEDIR))
        .join(name))
}

/// The names in the `environmentpath` that an environment could have, sorted.
pub fn all_names(settings: &Settings) -> Vec<String> {
    let mut found = Vec::new();
    for folder in settings.get(keys::ENVIRONMENTPATH) {
        let Ok(entries) = folder.read_dir() else {
            continue;
        };
        found.extend(
            entries
                .flatten()
                .filter_map(|entry| entry.file_name().into_string().ok()),
        );
    }
    found.retain(|name| names::is_environment_name(name));
    found.sort();
    found.dedup();
    found
}
