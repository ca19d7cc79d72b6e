//! What Ruby gives for a request, where that is more than a plain value.

use bunraku_base::Str;
use bunraku_catalog::schema::{Attribute, TitlePattern};
use bunraku_value::{Hash, Value};

use super::shape::{FromRuby, elements, field, truth};
use crate::wire::{self, Handles};

/// What a function of the modern interface declares.
pub struct FunctionDescription {
    pub dispatches: Vec<Dispatch>,
    /// Its `local_types`, each as a `type` statement.
    pub aliases: Vec<Str>,
    /// It overrides `call`, and so chooses a dispatch by itself.
    pub has_own_call: bool,
}

impl FromRuby for FunctionDescription {
    fn from_ruby(value: &Value) -> Option<Self> {
        Some(Self {
            dispatches: field(value, "dispatches")?,
            aliases: field(value, "aliases")?,
            has_own_call: field(value, "own_call")?,
        })
    }
}

pub struct Dispatch {
    /// The parameters, in the language's syntax.
    pub signature: Str,
    pub returns: Option<Str>,
    /// An `argument_mismatch`: its method only says what is wrong with the arguments.
    pub is_mismatch: bool,
    /// Its method, unless that also takes a scope or a cache.
    pub method: Option<Str>,
}

impl FromRuby for Dispatch {
    fn from_ruby(value: &Value) -> Option<Self> {
        Some(Self {
            signature: field(value, "signature")?,
            returns: field(value, "returns")?,
            is_mismatch: field(value, "mismatch")?,
            method: field(value, "method")?,
        })
    }
}

/// What a Hiera backend says of one key at the places of a level, in their order.
///
/// It stays one value, so that it can be kept for another compile.
pub struct BackendAnswers(Value);

impl BackendAnswers {
    /// `None` stands for a place that lacks the key.
    pub fn found(&self) -> Vec<Option<Value>> {
        let answers = self.0.as_slice().iter();
        answers
            .map(|answer| answer.as_array()?.first().cloned())
            .collect()
    }

    pub fn into_value(self) -> Value {
        self.0
    }
}

impl FromRuby for BackendAnswers {
    fn from_ruby(value: &Value) -> Option<Self> {
        let is_answer = |answer: &Value| answer.is_undef() || matches!(elements(answer), Some([_]));
        elements(value)?
            .iter()
            .all(is_answer)
            .then(|| Self(value.clone()))
    }
}

pub struct BackendReply {
    pub answers: BackendAnswers,
    /// Whether the backend put anything in the cache of a context.
    pub wrote_cache: bool,
}

impl FromRuby for BackendReply {
    fn from_ruby(value: &Value) -> Option<Self> {
        let [answers, wrote_cache] = elements(value)? else {
            return None;
        };
        Some(Self {
            answers: BackendAnswers::from_ruby(answers)?,
            wrote_cache: wrote_cache.as_bool()?,
        })
    }
}

/// What a backend has made of a file. Nothing if only Ruby can hold it.
pub struct FileData(pub Option<Value>);

impl FromRuby for FileData {
    /// It comes as bytes, so that a pattern which only Ruby takes is no fault of the message.
    fn from_ruby(value: &Value) -> Option<Self> {
        if value.is_undef() {
            return Some(Self(None));
        }
        Some(Self(
            wire::read(value.as_bytes()?, &Handles::default()).ok(),
        ))
    }
}

pub struct Rendered {
    pub result: Value,
    /// The variables whose strings the template changed in place.
    pub changed: Hash,
}

impl FromRuby for Rendered {
    fn from_ruby(value: &Value) -> Option<Self> {
        let (result, changed) = FromRuby::from_ruby(value)?;
        Some(Self { result, changed })
    }
}

pub struct SchemaReply {
    pub schema: Schema,
    /// The schema as it came, to be kept on disk.
    pub as_sent: Value,
    /// The Ruby files loaded since the last such reply. Nothing if loading touched anything else.
    pub files: Option<Vec<Value>>,
}

impl FromRuby for SchemaReply {
    fn from_ruby(value: &Value) -> Option<Self> {
        let (as_sent, files) = FromRuby::from_ruby(value)?;
        let schema = Schema::from_ruby(&as_sent)?;
        Some(Self {
            schema,
            as_sent,
            files,
        })
    }
}

/// What the compiler must know of a resource type.
pub struct Schema {
    pub attributes: Vec<Attribute>,
    pub isomorphic: bool,
    pub title_patterns: Vec<TitlePattern>,
}

impl FromRuby for Schema {
    fn from_ruby(value: &Value) -> Option<Self> {
        Some(Self {
            attributes: field(value, "attributes")?,
            isomorphic: truth(value, "isomorphic")?,
            title_patterns: field(value, "title_patterns")?,
        })
    }
}

impl FromRuby for Attribute {
    fn from_ruby(value: &Value) -> Option<Self> {
        let (name, is_property, is_namevar) = FromRuby::from_ruby(value)?;
        Some(Self {
            name,
            is_property,
            is_namevar,
        })
    }
}

impl FromRuby for TitlePattern {
    fn from_ruby(value: &Value) -> Option<Self> {
        let (pattern, attributes) = FromRuby::from_ruby(value)?;
        Some(Self {
            pattern,
            attributes,
        })
    }
}

/// A resource that a plugin has made or found.
pub struct Offer {
    pub type_name: Str,
    pub title: Str,
    pub parameters: Hash,
    pub sensitive: Vec<Str>,
    /// Nothing for a built-in type, which Ruby does not apply.
    pub handle: Option<i64>,
}

impl FromRuby for Offer {
    fn from_ruby(value: &Value) -> Option<Self> {
        Some(Self {
            type_name: field(value, "type")?,
            title: field(value, "title")?,
            parameters: field(value, "parameters")?,
            sensitive: field(value, "sensitive")?,
            handle: field(value, "handle")?,
        })
    }
}

/// The names of a resource that Ruby has built, and which of the optional steps it has.
pub struct ResourceSummary {
    pub handle: i64,
    pub title: Str,
    /// Nothing unless its type is isomorphic.
    pub name: Option<Str>,
    /// The values of its namevars, as one text.
    pub key: Option<Str>,
    pub provider: Option<Str>,
    pub has_refresh: bool,
    pub self_refresh: bool,
    pub has_generate: bool,
    pub has_eval_generate: bool,
    /// What it generates is applied before it.
    pub depthfirst: bool,
    /// Its type has no providers.
    pub is_always_suitable: bool,
    /// Its type has no properties, as one that only holds data for another.
    pub is_stateless: bool,
}

impl FromRuby for ResourceSummary {
    fn from_ruby(value: &Value) -> Option<Self> {
        let [handle, title, name, key, provider, traits] = elements(value)? else {
            return None;
        };
        let traits = elements(traits)?;
        let has = |name: &str| traits.contains(&Value::Symbol(name.into()));
        Some(Self {
            handle: i64::from_ruby(handle)?,
            title: Str::from_ruby(title)?,
            name: FromRuby::from_ruby(name)?,
            key: FromRuby::from_ruby(key)?,
            provider: FromRuby::from_ruby(provider)?,
            has_refresh: has("refresh"),
            self_refresh: has("self_refresh"),
            has_generate: has("generate"),
            has_eval_generate: has("eval_generate"),
            depthfirst: has("depthfirst"),
            is_always_suitable: has("always_suitable"),
            is_stateless: has("stateless"),
        })
    }
}

/// A module's provider for one resource of a built-in type.
pub struct ProviderSummary {
    pub handle: i64,
    pub name: Str,
    pub features: Vec<Str>,
    pub methods: Vec<Str>,
}

impl FromRuby for ProviderSummary {
    fn from_ruby(value: &Value) -> Option<Self> {
        Some(Self {
            handle: field(value, "handle")?,
            name: field(value, "provider")?,
            features: field(value, "features")?,
            methods: field(value, "methods")?,
        })
    }
}

/// Whether a resource has a provider that works on this machine.
pub enum Suitability {
    /// With the reason.
    Unsuitable(Str),
    Suitable {
        /// Nothing for a type without providers.
        provider: Option<Str>,
        prefetch_failure: Option<Str>,
    },
}

impl FromRuby for Suitability {
    fn from_ruby(value: &Value) -> Option<Self> {
        match elements(value)? {
            [reason, Value::Undef] => Str::from_ruby(reason).map(Self::Unsuitable),
            [Value::Undef, provider, failure] => Some(Self::Suitable {
                provider: FromRuby::from_ruby(provider)?,
                prefetch_failure: FromRuby::from_ruby(failure)?,
            }),
            _ => None,
        }
    }
}

pub struct ManagedProperty {
    pub name: Str,
    pub desired: Value,
    pub is_sensitive: bool,
    /// What was found, if the type has read it.
    pub current: Option<Value>,
    /// Whether this and all the properties before it need no change.
    pub is_settled: bool,
}

impl FromRuby for ManagedProperty {
    fn from_ruby(value: &Value) -> Option<Self> {
        Some(Self {
            name: field(value, "name")?,
            desired: field(value, "desired")?,
            is_sensitive: truth(value, "sensitive")?,
            current: value.get("current").cloned(),
            is_settled: truth(value, "settled")?,
        })
    }
}

/// What is to be said of a change before it is made.
pub struct Announcement {
    pub event_name: Option<Str>,
    /// The present and the wanted value, as a message shows them.
    pub shown: (Str, Str),
    /// The wanted value as it is now. Nothing for a secret.
    pub desired: Option<Value>,
    /// Puppet's `invalidate_refreshes`.
    pub cancels_refresh: bool,
    /// The property is not idempotent, so it changes in every run.
    pub recurs: bool,
}

impl FromRuby for Announcement {
    fn from_ruby(value: &Value) -> Option<Self> {
        Some(Self {
            event_name: field(value, "event")?,
            shown: field(value, "shown")?,
            desired: value
                .get("desired")
                .filter(|desired| !desired.is_undef())
                .cloned(),
            cancels_refresh: field(value, "cancels_refresh")?,
            recurs: field(value, "recurs")?,
        })
    }
}
