//! A machine that actions run on.

use std::fmt;
use std::sync::Arc;

use bunraku_base::{OrderedMap, Result, Str, error};
use bunraku_value::{Hash, Opaque, Value, hash};
use parking_lot::{Mutex, MutexGuard};

use super::References;
use super::uri::{parse_uri, without_password};
use crate::hashes::{deep_merge, shallow_merge};
use crate::resources::ResourceInstance;
use crate::results::shared;

/// Where an agent keeps the Ruby that tasks name in their first line.
pub(crate) const AGENT_RUBY: &str = "/opt/puppetlabs/puppet/bin/ruby";

/// What is known of a Puppet agent on a target, apart from the features that it is said to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Agent {
    Unknown,
    Installed,
    /// There is none, but Bolt would have one by now. Plans see the feature `puppet-agent`.
    Pretended,
}

/// What a group, an entry or a plan says of a target.
#[derive(Clone, Default)]
pub(crate) struct Data {
    pub uri: Option<Str>,
    pub config: Hash,
    pub vars: Hash,
    pub facts: Hash,
    pub features: Vec<Value>,
    pub plugin_hooks: Hash,
}

impl Data {
    /// From a group or a target as the inventory has it, with its references resolved.
    pub fn read(entry: &Hash, references: &mut References) -> Result<Self> {
        let mut given = |key| references.resolve(entry.get_str(key).unwrap_or(&Value::Undef));
        let mut features = given("features")?.flattened();
        features.retain(|feature| !feature.is_undef());
        let mut table = |key| match given(key)? {
            Value::Undef => Ok(Hash::default()),
            Value::Hash(table) => Ok(table),
            other => Err(error!("'{key}' must be a hash, not {}", other.described())),
        };
        Ok(Self {
            uri: None,
            config: table("config")?,
            vars: table("vars")?,
            facts: table("facts")?,
            plugin_hooks: table("plugin_hooks")?,
            features,
        })
    }

    /// As [`Self::read`] takes it.
    pub fn into_entry(self) -> Hash {
        hash! {
            "config" => self.config,
            "vars" => self.vars,
            "facts" => self.facts,
            "features" => self.features,
            "plugin_hooks" => self.plugin_hooks,
        }
    }

    /// Merges the two. Where both say something, this one wins.
    pub fn over(self, under: &Data) -> Data {
        let more_features = self
            .features
            .into_iter()
            .filter(|feature| !under.features.contains(feature));
        Data {
            uri: self.uri.or_else(|| under.uri.clone()),
            config: deep_merge(&under.config, &self.config),
            vars: shallow_merge(&under.vars, &self.vars),
            plugin_hooks: shallow_merge(&under.plugin_hooks, &self.plugin_hooks),
            facts: deep_merge(&under.facts, &self.facts),
            features: under
                .features
                .iter()
                .cloned()
                .chain(more_features)
                .collect(),
        }
    }
}

/// It is shared, so what a plan sets on it shows wherever it is held.
pub struct Target {
    pub name: Str,
    state: Mutex<State>,
}

pub(crate) struct State {
    inherited: Data,
    /// What a plan has set.
    pub own: Data,
    /// The features that a plan has taken away.
    pub lacks: Vec<Value>,
    pub agent: Agent,
    pub aliases: Vec<Str>,
    /// From `set_resources`, by their references.
    pub resources: OrderedMap<String, Arc<ResourceInstance>>,
}

impl Target {
    pub(crate) fn new(name: Str, inherited: Data) -> Result<Self> {
        let target = Self {
            name,
            state: Mutex::new(State {
                inherited: Data::default(),
                own: Data::default(),
                lacks: Vec::new(),
                agent: Agent::Unknown,
                aliases: Vec::new(),
                resources: OrderedMap::default(),
            }),
        };
        target.set_inherited(inherited)?;
        Ok(target)
    }

    pub(crate) fn set_inherited(&self, inherited: Data) -> Result<()> {
        // Refused here, so that later uses need not fail.
        if let Some(uri) = &inherited.uri {
            parse_uri(uri)?;
        }
        self.state().inherited = inherited;
        Ok(())
    }

    pub fn of(value: &Value) -> Option<Arc<Self>> {
        shared(value)
    }

    pub fn to_value(self: &Arc<Self>) -> Value {
        Value::Opaque(self.clone())
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub(crate) fn data(&self) -> Data {
        let state = self.state();
        let mut data = state.own.clone().over(&state.inherited);
        let agent = Value::from("puppet-agent");
        if state.agent != Agent::Unknown && !data.features.contains(&agent) {
            data.features.push(agent);
        }
        data.features
            .retain(|feature| !state.lacks.contains(feature));
        data
    }

    /// Whether it has the feature `puppet-agent` only because plans expect that.
    pub(crate) fn pretends_agent(&self) -> bool {
        let state = self.state();
        let mut declared = state.own.features.iter().chain(&state.inherited.features);
        state.agent == Agent::Pretended
            && !declared.any(|each| each.as_str() == Some("puppet-agent"))
    }

    pub(crate) fn transport(&self) -> Value {
        self.options().get_str("transport").cloned().into()
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.transport().as_str() == Some("remote")
    }

    /// The transport, or for a remote target the scheme of its URI.
    fn protocol(&self) -> Value {
        let uri = self.data().uri.unwrap_or_default();
        match uri.split_once("://") {
            Some((scheme, _)) => scheme.into(),
            None => self.transport(),
        }
    }

    /// The options of its transport as plans see them: with the defaults, and without the URI's.
    fn transport_config(&self) -> Hash {
        let transport = self.transport();
        let defaults = match transport.as_str().unwrap_or_default() {
            "ssh" => hash! {
                "batch-mode" => true,
                "cleanup" => true,
                "connect-timeout" => 10,
                "disconnect-timeout" => 5,
                "load-config" => true,
                "login-shell" => "bash",
                "tty" => false,
            },
            "local" => hash! { "bundled-ruby" => true, "cleanup" => true },
            "lxd" => hash! { "cleanup" => true, "remote" => "local" },
            "remote" => hash! { "run-on" => "localhost" },
            _ => hash! { "cleanup" => true },
        };
        match self.data().config.get(&transport) {
            Some(Value::Hash(configured)) => shallow_merge(&defaults, configured),
            _ => defaults,
        }
    }

    /// What a remote task gets as `_target`.
    pub(crate) fn connection_details(&self) -> Hash {
        let mut details = shallow_merge(&self.transport_config(), &self.options());
        details.insert("transport", Value::Undef);
        details.insert("name", &self.name);
        details.insert("uri", self.data().uri);
        details.insert("protocol", self.protocol());
        details.make_mut().retain(|_, value| !value.is_undef());
        details
    }

    /// The options of its transport, with `transport` itself. Those in its URI come first.
    pub(crate) fn options(&self) -> Hash {
        let Data { uri, config, .. } = self.data();
        let from_uri = uri.and_then(|uri| parse_uri(&uri).ok()).unwrap_or_default();
        let configured = config.get_str("transport");
        // The URI of a remote target has the scheme of a device or an API.
        let transport = configured
            .filter(|name| name.as_str() == Some("remote"))
            .or(from_uri.get_str("transport"))
            .or(configured)
            .cloned()
            .unwrap_or_else(|| "ssh".into());
        let in_config = config.get(&transport).and_then(Value::as_hash).cloned();
        let mut options = deep_merge(&in_config.unwrap_or_default(), &from_uri);
        options.insert("transport", transport);
        options
    }

    /// The name, without the password if it is a URI that has one.
    pub fn safe_name(&self) -> Str {
        without_password(&self.name)
    }

    /// What `inventory show --detail` prints. Secrets are left out.
    pub fn describe(&self) -> Hash {
        let data = self.data();
        let mut options = self.options();
        let transport = options
            .make_mut()
            .shift_remove(&Value::from("transport"))
            .unwrap_or_default();
        for (name, value) in options.make_mut() {
            let is_secret = |word| name.to_string().contains(word);
            if ["password", "token", "secret"].into_iter().any(is_secret)
                || value.get("key-data").is_some()
            {
                *value = Value::sensitive(Value::Undef);
            }
        }

        hash! {
            "name" => self.safe_name(),
            "uri" => data.uri.as_deref().map(without_password),
            "config" => hash! { "transport" => transport.clone(), transport => options },
            "vars" => data.vars,
            "features" => data.features,
            "facts" => data.facts,
            "plugin_hooks" => data.plugin_hooks,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.safe_name())
    }
}

impl Opaque for Target {
    fn class_name(&self) -> &str {
        "Target"
    }

    fn member(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        Some(Ok(match name {
            _ if !arguments.is_empty() => return None,
            "name" => (&self.name).into(),
            "safe_name" => self.safe_name().into(),
            "uri" => self.data().uri.into(),
            "host" | "port" | "user" | "password" | "transport" => {
                self.options().get_str(name).cloned().into()
            }
            "protocol" => self.protocol(),
            "target_alias" => self.state().aliases.iter().collect(),
            "plugin_hooks" => self.data().plugin_hooks.into(),
            "to_h" => self.connection_details().into(),
            "resources" => {
                let resources = self.state().resources.clone().into_iter();
                let entries = resources.map(|(name, resource)| (name, Value::Opaque(resource)));
                entries.collect::<Hash>().into()
            }
            "options" => self.options().into(),
            "transport_config" => self.transport_config().into(),
            "config" => self.data().config.into(),
            "vars" => self.data().vars.into(),
            "facts" => self.data().facts.into(),
            "features" => self.data().features.into(),
            _ => return None,
        }))
    }
}
