//! What a lookup needs from the compile that it serves.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Log, Result, Str};
use bunraku_value::Value;

use crate::Context;

/// The compile that a lookup serves. Any method may start another lookup on the same
/// [`Hiera`](crate::Hiera).
pub trait Host {
    /// A variable as the calling scope sees it: `x`, `::x` or `class::x`. None if it is not set.
    fn variable(&mut self, name: &str) -> Option<Value>;

    /// Is called when data interpolates a variable that is not set. It fails, warns or does
    /// nothing, as for such a variable in a manifest.
    fn unknown_variable(&mut self, name: &str) -> Result<()>;

    /// The class or defined type that asks, for `calling_class` in version 3.
    fn calling_class(&mut self) -> Option<Str>;

    fn module_root(&mut self, name: &str) -> Option<PathBuf>;

    /// Where a module's `hiera.yaml` would be. A spec may name another file, or none.
    fn module_config(&mut self, name: &str) -> Option<PathBuf> {
        self.module_root(name).map(|root| root.join("hiera.yaml"))
    }

    /// `new(data_type, value, arguments…)`, where `data_type` is a type or its text.
    fn convert(&mut self, data_type: &Value, value: Value, arguments: &[Value]) -> Result<Value>;

    /// Calls a backend function for each of the batch's contexts, in order.
    ///
    /// An answer is `None` for `not_found`. There are fewer answers than contexts if the batch
    /// stopped at a hit.
    fn call_backend(&mut self, batch: &Batch<'_>) -> Result<Vec<Option<Value>>>;

    /// Whether the setting `strict` is `error`.
    fn is_strict(&self) -> bool;

    fn log(&self) -> &dyn Log;
}

/// One question to a backend function, for several locations of a level.
pub struct Batch<'a> {
    pub function: &'a str,
    pub query: &'a Query,
    pub contexts: &'a [Arc<Context>],
    /// Whether the locations after the first hit may be left out.
    pub stop_at_first: bool,
}

/// How a backend function is called.
pub enum Query {
    /// `function(options, context)`
    DataHash,
    /// `function(key, options, context)`, where the key is a string for `lookup_key` and an array
    /// for `data_dig`.
    Key(Value),
    /// `function()`, for a module whose `data_provider` is `function`.
    Plain,
}

impl Query {
    /// The arguments of one call, given the context as a value of the language.
    pub fn arguments(&self, context: &Context, as_value: Value) -> Vec<Value> {
        match self {
            Self::DataHash => vec![context.options().clone().into(), as_value],
            Self::Key(key) => vec![key.clone(), context.options().clone().into(), as_value],
            Self::Plain => Vec::new(),
        }
    }
}
