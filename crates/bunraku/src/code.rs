//! From the settings to an environment and a catalog.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Level, Log, PUPPET_VERSION, Result, Source, bail, error, names};
use bunraku_compiler::{
    CallResults, Classification, Compiled, Compiler, Environment, EnvironmentOptions, Manifest,
    Node, Purity, Strictness,
};
use bunraku_server::programs;
use bunraku_value::{Hash, Value, hash, json, yaml};

use crate::commands::Run;
use crate::settings::{self, Section, Settings};

/// Set to anything but nothing, it turns off native twins and in-process ERB.
const NO_NATIVE_VARIABLE: &str = "BUNRAKU_NO_NATIVE";

pub fn native_is_on() -> bool {
    std::env::var_os(NO_NATIVE_VARIABLE).is_none_or(|value| value.is_empty())
}

impl bunraku_compiler::Settings for Settings {
    fn get(&self, name: &str) -> Option<Value> {
        self.value(name)
    }

    fn all(&self) -> Hash {
        settings::names()
            .filter_map(|name| Some((name, self.value(name)?)))
            .collect()
    }
}

pub fn strictness(settings: &Settings) -> Strictness {
    match settings.text("strict").as_str() {
        "off" => Strictness::Off,
        "warning" => Strictness::Warning,
        _ => Strictness::Error,
    }
}

/// The environment that the settings name. `manifest` replaces its main manifest.
pub fn environment(settings: &Settings, manifest: Option<Manifest>) -> Result<Arc<Environment>> {
    named_environment(settings, &settings.text("environment"), manifest)
}

pub fn named_environment(
    settings: &Settings,
    name: &str,
    manifest: Option<Manifest>,
) -> Result<Arc<Environment>> {
    Environment::new(environment_options(settings, name, manifest)?)
}

pub fn environment_options(
    settings: &Settings,
    name: &str,
    manifest: Option<Manifest>,
) -> Result<EnvironmentOptions> {
    let default_manifest = PathBuf::from(settings.text("default_manifest").as_str());
    let manifest = manifest
        .or_else(|| {
            settings
                .optional("code")
                .map(|code| Manifest::Text(Source::inline("code", code)))
        })
        .or_else(|| {
            settings
                .is_flag("manifest")
                .then(|| Manifest::Path(settings.path("manifest")))
        })
        .or_else(|| {
            settings
                .flag("disable_per_environment_manifest")
                .then(|| Manifest::Path(default_manifest.clone()))
        });
    let vendored = settings
        .optional("vendormoduledir")
        .map(|folder| PathBuf::from(folder.as_str()));
    Ok(EnvironmentOptions {
        project: None,
        tasks: false,
        name: name.into(),
        folder: environment_folder(settings, name)?,
        modulepath: settings
            .is_flag("modulepath")
            .then(|| settings.paths("modulepath")),
        basemodulepath: settings.paths("basemodulepath"),
        vendored_modules: vendored,
        manifest,
        default_manifest,
        hiera_config: settings
            .optional("data_binding_terminus")
            .map(|_| settings.path("hiera_config")),
        strict: strictness(settings),
        strict_variables: settings.flag("strict_variables"),
        native: native_is_on(),
        ruby: settings
            .optional("ruby_path")
            .map(|path| path.as_str().into()),
        plugin_timeout: Some(settings.duration("plugin_timeout"))
            .filter(|limit| !limit.is_zero() && *limit != Duration::MAX),
        libraries: if settings.section == Section::Agent {
            vec![settings.path("libdir")]
        } else {
            Vec::new()
        },
        plugin_cache: settings
            .optional("plugin_cache")
            .filter(|_| native_is_on())
            .map(|path| path.as_str().into()),
        call_results: Some(settings.list("pure_functions"))
            .filter(|names| !names.is_empty())
            .map(|names| Arc::new(CallResults::new(Purity::Named(names.into_iter().collect())))),
        library: bunraku_functions::LIBRARY,
        settings: Arc::new(settings.clone()),
    })
}

pub fn has_environment(settings: &Settings, name: &str) -> bool {
    environment_folder(settings, name).is_ok()
}

/// `production` need not exist.
fn environment_folder(settings: &Settings, name: &str) -> Result<PathBuf> {
    if !names::is_environment_name(name) {
        bail!("'{name}' is not a valid name for an environment: use letters, digits and '_'");
    }
    let candidates: Vec<_> = settings
        .paths("environmentpath")
        .iter()
        .map(|folder| folder.join(name))
        .collect();
    match candidates.iter().find(|folder| folder.is_dir()) {
        Some(folder) => Ok(folder.clone()),
        None if name == "production" => Ok(candidates
            .into_iter()
            .next()
            .unwrap_or_else(|| settings.path("codedir").join(name))),
        None => bail!(
            "there is no environment '{name}' in {}",
            settings.text("environmentpath")
        ),
    }
}

/// Facts from a JSON or YAML file: a hash of them, or Puppet's form with `name` and `values`.
pub fn read_facts(path: &Path) -> Result<Hash> {
    let source = Source::read(path)?;
    let is_json = path
        .extension()
        .is_some_and(|extension| extension == "json");
    let data = if is_json {
        json::parse(source.text(), source.name())?
    } else {
        yaml::parse_saved(source.text(), source.name())?
    };
    let facts = data
        .get("values")
        .filter(|_| data.get("name").is_some())
        .unwrap_or(&data);
    facts
        .as_hash()
        .cloned()
        .ok_or_else(|| error!("{} must hold a hash of facts", path.display()))
}

/// A node that this machine compiles, with what its classifier and the trusted command say.
pub fn local_node(settings: &Settings, name: &str, facts: Hash) -> Result<Node> {
    let mut node = Node::local(name, facts);
    node.server_facts = server_facts(node.facts.get_str("networking").unwrap_or(&Value::Undef));
    node.classification = classify(settings, name)?;
    node.trusted
        .insert("external", trusted_external(settings, name)?);
    Ok(node)
}

pub fn server_facts(networking: &Value) -> Hash {
    let known = [
        ("servername", "fqdn"),
        ("serverip", "ip"),
        ("serverip6", "ip6"),
    ];
    let mut facts = hash! { "serverversion" => PUPPET_VERSION };
    facts.make_mut().extend(
        known
            .into_iter()
            .filter_map(|(name, key)| Some((name.into(), networking.get(key)?.clone()))),
    );
    facts
}

pub fn classify(settings: &Settings, name: &str) -> Result<Classification> {
    match (
        settings.text("node_terminus").as_str(),
        settings.optional("external_nodes"),
    ) {
        ("plain", _) => Ok(Classification::default()),
        ("exec", Some(command)) => {
            let answer = ask(
                settings,
                &command.split_whitespace().collect::<Vec<_>>(),
                name,
            )
            .map_err(|error| error.context("external_nodes"))?;
            Classification::from_value(&yaml::parse(&answer, "the classifier's answer")?)
        }
        ("exec", None) => {
            bail!("node_terminus is 'exec', but the setting external_nodes names no command")
        }
        (other, _) => bail!("node_terminus '{other}' is not supported: use 'plain' or 'exec'"),
    }
}

/// `$trusted['external']`: the JSON of one command, or of each in a folder by its name.
pub fn trusted_external(settings: &Settings, name: &str) -> Result<Value> {
    let answer = |command: &Path| {
        let command = command.to_string_lossy();
        json::parse(
            &ask(settings, &[&command], name)
                .map_err(|error| error.context("trusted_external_command"))?,
            &command,
        )
    };
    let Some(path) = settings
        .optional("trusted_external_command")
        .map(|path| PathBuf::from(path.as_str()))
    else {
        return Ok(Hash::default().into());
    };
    let Ok(entries) = path.read_dir() else {
        return answer(&path);
    };
    let mut commands: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    commands.retain(|command| {
        command.is_file() && rustix::fs::access(command, rustix::fs::Access::EXEC_OK).is_ok()
    });
    commands.sort();
    let named = commands.iter().map(|command| {
        Ok((
            command
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            answer(command)?,
        ))
    });
    Ok(named.collect::<Result<Hash>>()?.into())
}

/// What a command prints when it is given a node's name.
fn ask(settings: &Settings, words: &[&str], node: &str) -> Result<String> {
    let Some(program) = words.first().filter(|program| program.starts_with('/')) else {
        bail!("the command must be an absolute path");
    };
    if node.starts_with('-') {
        bail!("the node's name '{node}' would be taken for an option");
    }
    let output = programs::output(&programs::command(
        &[words, &[node]].concat(),
        settings.duration("compile_timeout"),
    ))?;
    String::from_utf8(output).map_err(|_| error!("{program} printed text that is not UTF-8"))
}

/// Compiles in `environment`, or in the one that the node's classifier names. The compiler is given back for
/// deferred calls.
pub fn compile(
    run: &Run,
    mut environment: Arc<Environment>,
    node: Node,
) -> Result<(Compiler, Compiled)> {
    if let Some(assigned) = node
        .classification
        .environment
        .as_ref()
        .filter(|&name| name != environment.name())
    {
        environment = named_environment(
            &run.settings,
            assigned,
            environment.options.manifest.clone(),
        )?;
    }
    let mut compiler = Compiler::new(environment, node, run.log.clone())?;
    if run.settings.flag("storeconfigs") {
        compiler.use_store(crate::store::open_to_write(run)?, true);
    }
    if run.settings.flag("profile") {
        compiler.start_profile();
    }
    let compiled = compiler.compile();
    if let Some(profile) = compiler.profile() {
        run.log.say(
            Level::Notice,
            format_args!("Profile of the compile\n{profile}"),
        );
    }
    Ok((compiler, compiled?))
}
