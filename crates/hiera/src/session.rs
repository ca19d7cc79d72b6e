//! The state of one compile's lookups, and the entry to each of them.
//!
//! No `RefCell` stays borrowed while the host is called, since the host may start another lookup.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use bunraku_base::{Diagnostic, Location, Map, Result, Set, Str, bail, with_stack};
use bunraku_value::{Hash, Value};

use crate::config::Tier;
use crate::explain::Explainer;
use crate::hierarchy::{Layer, Resolving};
use crate::options::OptionTable;
use crate::secrets::Secrets;
use crate::store::File;
use crate::{Explanation, Host, Merge, Store};

/// How many lookups and interpolations may wait for each other.
const DEPTH_LIMIT: usize = 200;
/// How many interpolations one lookup may make.
const WORK_LIMIT: usize = 250_000;

/// The answer to a lookup.
#[derive(Clone, Debug)]
pub struct Found {
    pub value: Value,
    /// The key's line in the file of highest priority, unless a backend function gave the value.
    pub location: Option<Location>,
}

impl From<Value> for Found {
    fn from(value: Value) -> Self {
        Self {
            value,
            location: None,
        }
    }
}

/// How to look a key up. The default is automatic parameter lookup.
#[derive(Clone, Default)]
pub struct Request {
    /// Without one, `lookup_options` decides.
    pub merge: Option<Merge>,
    /// `lookup`'s option `override`: values that win over the data, in interpolation too.
    pub overrides: Option<Hash>,
    /// `lookup`'s option `default_values_hash`: values for what the data lacks, in interpolation
    /// too.
    pub defaults: Option<Hash>,
    /// Whether this is a call of `hiera`, `hiera_array`, `hiera_hash` or `hiera_include`.
    pub legacy: bool,
    /// The third argument of those functions: levels to put above a hierarchy of version 3.
    pub extra_levels: Vec<Str>,
}

/// What the lookups inside a lookup inherit from it.
#[derive(Clone, Default)]
pub(crate) struct Mode {
    pub overrides: Option<Hash>,
    pub defaults: Option<Hash>,
    pub legacy: bool,
    pub extra_levels: Vec<Str>,
    /// Whether the environment and module layers are left out.
    pub global_only: bool,
    /// Whether `calling_class`, `calling_class_path` and `calling_module` are variables.
    pub version_3: bool,
}

impl Mode {
    /// Whether it searches the layers and levels of an automatic lookup.
    pub fn is_plain(&self) -> bool {
        !(self.legacy || self.global_only || self.version_3) && self.extra_levels.is_empty()
    }
}

/// Looks up data for one compile.
pub struct Hiera {
    pub(crate) store: Arc<Store>,
    /// What the store has said of each path, which holds for the whole compile.
    files: RefCell<Map<Str, Option<Arc<File>>>>,
    globs: RefCell<Map<Str, Result<Arc<[Str]>>>>,
    pub(crate) in_plan: bool,
    /// The layers that were asked for so far. `None` for one that has no data.
    pub(crate) layers: RefCell<Map<Tier, Option<Rc<Layer>>>>,
    /// The `lookup_options` of the global and the environment layer.
    pub(crate) outer_options: RefCell<Option<Hash>>,
    /// All the `lookup_options` that apply, by the key's module.
    pub(crate) options: RefCell<Map<Option<Str>, Rc<OptionTable>>>,
    pub(crate) explainer: Explainer,
    pub(crate) secrets: Secrets,
    /// The mode of the lookup whose backend is running.
    pub(crate) backend_mode: RefCell<Mode>,
    /// The keys and variables whose values are being worked out, the outermost first.
    pending: RefCell<Vec<Str>>,
    /// What the outermost lookup has spent of [`WORK_LIMIT`].
    work: Cell<usize>,
    /// The warnings that were given, so that none is repeated.
    warned: RefCell<Set<Str>>,
}

impl Hiera {
    pub fn new(store: Arc<Store>) -> Self {
        Self {
            store,
            files: RefCell::default(),
            globs: RefCell::default(),
            in_plan: false,
            layers: RefCell::default(),
            outer_options: RefCell::default(),
            options: RefCell::default(),
            explainer: Explainer::default(),
            secrets: Secrets::default(),
            backend_mode: RefCell::default(),
            pending: RefCell::default(),
            work: Cell::default(),
            warned: RefCell::default(),
        }
    }

    /// `None` if there is no such file.
    pub(crate) fn file(&self, path: &Str) -> Option<Arc<File>> {
        let mut files = self.files.borrow_mut();
        let known = files.entry(path.clone());
        known.or_insert_with(|| self.store.file(path)).clone()
    }

    /// The files that match.
    pub(crate) fn glob(&self, pattern: &str) -> Result<Arc<[Str]>> {
        let mut globs = self.globs.borrow_mut();
        let known = globs.entry(pattern.into());
        known.or_insert_with(|| self.store.glob(pattern)).clone()
    }

    /// For a plan outside its `apply` blocks, where `plan_hierarchy` counts.
    pub fn for_plan(store: Arc<Store>) -> Self {
        Self {
            in_plan: true,
            ..Self::new(store)
        }
    }

    pub fn lookup(
        &self,
        host: &mut dyn Host,
        key: &str,
        request: &Request,
    ) -> Result<Option<Found>> {
        self.lookup_any(host, &[key], request)
    }

    /// The value of the first of `keys` that has one. A null in the data is a value.
    pub fn lookup_any(
        &self,
        host: &mut dyn Host,
        keys: &[&str],
        request: &Request,
    ) -> Result<Option<Found>> {
        let mut search = self.search(host);
        search.mode.overrides = request.overrides.clone();
        search.mode.defaults = request.defaults.clone();
        if request.legacy {
            search.mode.legacy = true;
            search.mode.extra_levels = request.extra_levels.clone();
            search.mode.global_only = !search.has_modern_environment()?;
        }
        search.first_of(keys, request.merge.as_ref())
    }

    /// A backend's `context.interpolate`.
    pub fn interpolate(&self, host: &mut dyn Host, value: &Value) -> Result<Value> {
        self.search(host).interpolate(value)
    }

    /// A backend's `context.explain`. `text` runs only if someone listens.
    pub fn explain(&self, text: impl FnOnce() -> String) {
        self.explainer.note(text);
    }

    pub fn is_explaining(&self) -> bool {
        self.explainer.is_on()
    }

    /// Records every step from now on; with `options`, also the search for `lookup_options`.
    pub fn start_explaining(&self, options: bool) {
        self.options.take();
        self.outer_options.take();
        self.explainer.start(options);
    }

    /// Stops recording, and gives the steps since [`Self::start_explaining`].
    pub fn take_explanation(&self) -> Explanation {
        self.explainer.finish()
    }

    pub(crate) fn search<'a>(&'a self, host: &'a mut dyn Host) -> Search<'a> {
        if self.pending.borrow().is_empty() {
            self.work.set(0);
        }
        Search {
            hiera: self,
            host,
            mode: self.backend_mode.borrow().clone(),
            resolving: None,
        }
    }
}

/// One lookup on its way.
pub(crate) struct Search<'a> {
    pub hiera: &'a Hiera,
    pub host: &'a mut dyn Host,
    pub mode: Mode,
    /// Set while a hierarchy is resolved.
    pub resolving: Option<Resolving>,
}

impl Search<'_> {
    pub fn first_of(&mut self, keys: &[&str], merge: Option<&Merge>) -> Result<Option<Found>> {
        for key in keys {
            if let Some(overrides) = &self.mode.overrides
                && let Some(value) = overrides.get_str(key)
            {
                return Ok(Some(value.clone().into()));
            }
            if let Some(found) = self.find(key, merge)? {
                let value = self.hiera.released(found.value);
                return Ok(Some(Found { value, ..found }));
            }
        }
        let Some(defaults) = &self.mode.defaults else {
            return Ok(None);
        };
        let default = keys.iter().find_map(|key| defaults.get_str(key));
        Ok(default.cloned().map(Found::from))
    }

    /// Runs `work`, which works out the value of `name`. Fails if that value needs itself.
    pub fn guarded<T>(
        &mut self,
        name: Str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        {
            let mut pending = self.hiera.pending.borrow_mut();
            if let Some(start) = pending.iter().position(|other| *other == name) {
                bail!(
                    "Hiera data refers to itself: {} -> {name}",
                    pending[start..].join(" -> ")
                );
            }
            if pending.len() >= DEPTH_LIMIT {
                bail!(
                    "the lookup of '{name}' is past the limit of {DEPTH_LIMIT} lookups inside \
                     each other"
                );
            }
            pending.push(name);
        }
        let result = with_stack(|| work(self));
        self.hiera.pending.borrow_mut().pop();
        result
    }

    /// Counts work, so that data that doubles at each step comes to an end.
    pub fn spend(&self, steps: usize) -> Result<()> {
        let work = &self.hiera.work;
        work.set(work.get() + steps);
        if work.get() > WORK_LIMIT {
            bail!("interpolation makes this value grow past the limit of {WORK_LIMIT} steps");
        }
        Ok(())
    }

    pub fn warn_once(&self, warning: Diagnostic) {
        let is_new = self
            .hiera
            .warned
            .borrow_mut()
            .insert(warning.message().into());
        if is_new {
            self.host.log().warn(warning);
        }
    }

    /// A fault that is an error only when `strict` is.
    pub fn complain(&self, fault: Diagnostic) -> Result<()> {
        if self.host.is_strict() {
            return Err(fault);
        }
        self.warn_once(fault);
        Ok(())
    }
}
