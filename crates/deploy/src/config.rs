//! `r10k.yaml`.

use std::path::{Path, PathBuf};

use bunraku_base::{Log, Result, Source as Text, Str, bail, error, with_stack};
use bunraku_system::Command;
use bunraku_value::{Hash, Value, json, yaml};
use serde::Deserialize;
use serde::de::IgnoredAny;

const USUAL_PLACES: [&str; 3] = [
    "r10k.yaml",
    "/etc/puppetlabs/r10k/r10k.yaml",
    "/etc/r10k.yaml",
];

/// The keys of a section that are not known.
type Others = std::collections::BTreeMap<String, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub cachedir: Option<PathBuf>,
    pub(crate) sources: serde_json::Map<String, serde_json::Value>,
    pub postrun: Vec<String>,
    pub proxy: Option<String>,
    pub git: Git,
    pub forge: Forge,
    pub deploy: Deploy,
    #[serde(flatten)]
    others: Others,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Git {
    pub default_ref: Option<String>,
    provider: Option<String>,
    repositories: Vec<Access>,
    #[serde(flatten)]
    pub access: Access,
}

/// How to reach all repositories, or the one at `remote`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Access {
    remote: Option<String>,
    pub private_key: Option<String>,
    proxy: Option<String>,
    oauth_token: Option<String>,
    github_app_id: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Forge {
    pub baseurl: Option<String>,
    pub authorization_token: Option<String>,
    pub proxy: Option<String>,
    pub allow_puppetfile_override: bool,
}

#[derive(Deserialize)]
#[serde(default)]
pub struct Deploy {
    pub write_lock: Option<String>,
    pub(crate) purge_levels: Vec<PurgeLevel>,
    #[serde(alias = "purge_whitelist")]
    pub(crate) purge_allowlist: Vec<String>,
    pub exclude_spec: bool,
    pub generate_types: bool,
    pub puppet_path: Option<PathBuf>,
    pub puppet_conf: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PurgeLevel {
    Deployment,
    Environment,
    Puppetfile,
}

impl Default for Deploy {
    fn default() -> Self {
        Self {
            write_lock: None,
            purge_levels: vec![PurgeLevel::Deployment, PurgeLevel::Puppetfile],
            purge_allowlist: Vec::new(),
            exclude_spec: true,
            generate_types: false,
            puppet_path: None,
            puppet_conf: None,
        }
    }
}

/// r10k takes keys and words as symbols too, and an empty value for none.
fn plain(value: &Value) -> Value {
    with_stack(|| match value {
        Value::Symbol(name) => name.into(),
        Value::Array(list) => list.iter().map(plain).collect(),
        Value::Hash(hash) => {
            let given = hash.iter().filter(|(_, value)| !value.is_undef());
            Hash::from_iter(given.map(|(key, value)| (Str::from(key.to_string()), plain(value))))
                .into()
        }
        other => other.clone(),
    })
}

impl Config {
    /// `None` if no file is named, and there is none in a usual place.
    pub fn find(named: Option<&Path>, log: &dyn Log) -> Result<Option<Self>> {
        let usual = || {
            USUAL_PLACES
                .map(Path::new)
                .into_iter()
                .find(|path| path.is_file())
        };
        let Some(path) = named.or_else(usual) else {
            return Ok(None);
        };
        let text = Text::read(path)?;
        let data = plain(&yaml::parse(text.text(), text.name())?);
        let config: Self = serde_json::from_str::<serde_json::Value>(&json::to_string(&data)?)
            .and_then(serde_json::from_value)
            .map_err(|cause| error!("{}: {cause}", path.display()))?;
        // These only say how r10k itself goes about it.
        let is_harmless = |name: &str| ["logging", "pool_size", "purgedirs"].contains(&name);
        for name in config.others.keys().filter(|name| !is_harmless(name)) {
            log.warn(error!("{}: there is no setting '{name}'", path.display()));
        }
        let has_token = |one: &Access| one.oauth_token.is_some() || one.github_app_id.is_some();
        let git = &config.git;
        if config.uses_rugged() && git.repositories.iter().chain([&git.access]).any(has_token) {
            let error = error!(
                "{}: oauth_token and github_app_id are not supported",
                path.display()
            );
            return Err(error.hint("give git a credential helper, or use private_key"));
        }
        Ok(Some(config))
    }

    /// Only that provider of r10k's takes keys and tokens from this file.
    fn uses_rugged(&self) -> bool {
        self.git.provider.as_deref() == Some("rugged")
    }

    pub fn use_private_key(&mut self, file: String) {
        self.git.provider = Some("rugged".into());
        self.git.access.private_key = Some(file);
    }

    fn access_to(&self, url: &str) -> Option<&Access> {
        self.git
            .repositories
            .iter()
            .find(|one| one.remote.as_deref() == Some(url))
    }

    pub(crate) fn git_settings(&self, url: &str) -> Vec<String> {
        let accesses = || self.access_to(url).into_iter().chain([&self.git.access]);
        let mut settings = Vec::new();
        if let Some(proxy) = accesses()
            .find_map(|one| one.proxy.as_ref())
            .or(self.proxy.as_ref())
        {
            settings.push(format!("http.proxy={proxy}"));
        }
        if let Some(key) = accesses()
            .find_map(|one| one.private_key.as_ref())
            .filter(|_| self.uses_rugged())
        {
            settings.push(format!(
                "core.sshCommand=ssh -o IdentitiesOnly=yes -i {}",
                Command::quote(key)
            ));
        }
        settings
    }

    pub(crate) fn cache_folder(&self) -> Result<PathBuf> {
        let Some(folder) = self
            .cachedir
            .clone()
            .or_else(|| Some(std::env::home_dir()?.join(".r10k/git")))
        else {
            bail!("there is no home folder, so r10k.yaml needs a cachedir");
        };
        std::path::absolute(&folder)
            .map_err(|cause| error!("the cachedir {}: {cause}", folder.display()))
    }

    pub(crate) fn purges(&self, level: PurgeLevel) -> bool {
        self.deploy.purge_levels.contains(&level)
    }
}
