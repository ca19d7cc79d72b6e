//! The compile's side of Hiera: the variables and backends that a lookup asks for, and the context
//! that a backend gets.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Log, Result, Str, bail};
use bunraku_hiera::{Batch, Context, DataAtHand, Found, Hiera, Host, Query, Request, Setup, Store};
use bunraku_settings::keys;
use bunraku_system::Watch;
use bunraku_value::Value;

use crate::function::{Block, Function};
use crate::profile::Work;
use crate::unwind::Carrier;
use crate::{Compiler, EnvironmentOptions, Flow, Jump, Strictness};

/// The data of an environment, which its compiles share.
///
/// `data_provider` is that of its `environment.conf`.
pub(crate) fn store(
    options: &EnvironmentOptions,
    data_provider: Option<&str>,
    model: &Watch,
) -> Arc<Store> {
    let of_settings = || options.settings.get(keys::ENVIRONMENT_DATA_PROVIDER);
    Arc::new(Store::new(
        Setup {
            global_config: options.hiera_config.clone(),
            environment: Some(options.folder.clone()),
            codedir: options.settings.get(keys::CODEDIR),
            data_provider: data_provider.map(Str::from).or_else(of_settings),
        },
        model,
    ))
}

impl Compiler {
    /// Runs something of Hiera's, which may call back into the compile.
    pub(crate) fn with_hiera<T>(
        &mut self,
        ask: impl FnOnce(&Hiera, &mut dyn Host) -> Result<T>,
    ) -> Flow<T> {
        let hiera = self.hiera.clone();
        let mut host = HieraHost {
            compiler: self,
            carrier: Carrier::default(),
        };
        let result = ask(&hiera, &mut host);
        host.carrier.release(result)
    }

    /// The value of the first of `keys` that has one.
    pub(crate) fn look_up_keys(&mut self, keys: &[&str], request: &Request) -> Flow<Option<Found>> {
        let key = keys.first().unwrap_or(&"");
        let mut found = self.timed(Work::Lookup, key, |this| {
            this.with_hiera(|hiera, host| hiera.lookup_any(host, keys, request))
        })?;
        if let Some(found) = &mut found {
            // A backend's answer is kept, and in Puppet so is a change to it.
            self.ruby
                .changes
                .catch_up(0, [&mut found.value].into_iter());
            let stale = &self.scopes.stale;
            stale.note(format_args!("Hiera's '{key}'"), &found.value);
        }
        Ok(found)
    }

    /// All the data in which the parameters of this class are looked up, if it is at hand.
    pub(crate) fn data_at_hand(&mut self, class: &str) -> Flow<Option<DataAtHand>> {
        self.with_hiera(|hiera, host| Ok(hiera.data_at_hand(host, class)))
    }

    /// A method of the `Puppet::LookupContext` that a backend gets.
    pub(crate) fn call_lookup_context(
        &mut self,
        context: &Context,
        method: &str,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Flow<Value> {
        Ok(match (method, arguments, block) {
            ("not_found", [], None) => return Err(Jump::NotFound.into()),
            ("interpolate", [value], None) => {
                self.with_hiera(|hiera, host| hiera.interpolate(host, value))?
            }
            ("environment_name", [], None) => self.environment.name().into(),
            ("module_name", [], None) => context.module_name().into(),
            ("cache", [key, value], None) => {
                context.cache().insert(key.clone(), value.clone());
                value.clone()
            }
            ("cache_all", [Value::Hash(entries)], None) => {
                let mut cache = context.cache();
                for (key, value) in entries.iter() {
                    cache.insert(key.clone(), value.clone());
                }
                Value::Undef
            }
            ("cache_has_key", [key], None) => context.cache().contains_key(key).into(),
            ("cached_value", [key], None) => context.cache().get(key).cloned().into(),
            ("cached_entries", [], None) => context.cache().pairs().into(),
            ("cached_entries", [], Some(_)) => {
                let entries = context.cache().clone();
                self.call_function("each", &[entries.into()], block)?;
                Value::Undef
            }
            ("cached_file_data", [Value::Str(path)], _) => {
                let mut carrier = Carrier::default();
                let release = self.environment.release().clone();
                let data = context.cached_file_data(path, &release, |text| match block {
                    Some(block) => carrier.hold(self.call_block(block, &[text])),
                    None => Ok(text),
                });
                carrier.release(data)?
            }
            ("explain", [], Some(block)) => {
                if self.hiera.is_explaining() {
                    let text = self.call_block(block, &[])?;
                    self.hiera.explain(|| text.to_string());
                }
                Value::Undef
            }
            _ => bail!("a Puppet::LookupContext has no method '{method}' for these arguments"),
        })
    }

    /// An answer for each location of the batch, with `None` where the backend lacks the key.
    fn call_backend(&mut self, batch: &Batch<'_>) -> Flow<Vec<Option<Value>>> {
        if let Function::Ruby(function) = self.function(batch.function)?
            && !function.is_legacy()
            && !matches!(batch.query, Query::Plain)
        {
            return self.timed(Work::Function, batch.function, |this| {
                this.call_ruby_backend(&function, batch)
            });
        }
        let mut answers = Vec::with_capacity(batch.contexts.len());
        for context in batch.contexts {
            let arguments = batch
                .query
                .arguments(context, Value::Opaque(context.clone()));
            let answer = match self.call_function(batch.function, &arguments, None) {
                Err(unwind) if matches!(unwind.jump(), Some(Jump::NotFound)) => None,
                other => Some(other?),
            };
            let is_last = batch.stop_at_first && answer.is_some();
            answers.push(answer);
            if is_last {
                break;
            }
        }
        Ok(answers)
    }
}

/// What Hiera asks of the compile during one lookup.
struct HieraHost<'c> {
    compiler: &'c mut Compiler,
    carrier: Carrier,
}

impl Host for HieraHost<'_> {
    fn variable(&mut self, name: &str) -> Option<Value> {
        self.compiler.scopes.variable(name)
    }

    fn unknown_variable(&mut self, name: &str) -> Result<()> {
        self.compiler.unset_variable(name, None)?;
        Ok(())
    }

    fn calling_class(&mut self) -> Option<Str> {
        let Compiler {
            scopes,
            resources,
            loaded,
            ..
        } = &self.compiler;
        scopes
            .callers(scopes.current_id())
            .filter(|scope| resources[scope.resource].is_class())
            .find_map(|scope| Some(loaded.code(scope.code)?.definition.name.clone()))
    }

    fn module_root(&mut self, name: &str) -> Option<PathBuf> {
        self.compiler
            .environment
            .modules()
            .root(name)
            .map(PathBuf::from)
    }

    fn module_config(&mut self, name: &str) -> Option<PathBuf> {
        match self.compiler.example.module_configs.get(name) {
            Some(other) => other.clone(),
            None => Some(self.module_root(name)?.join("hiera.yaml")),
        }
    }

    fn convert(&mut self, data_type: &Value, value: Value, arguments: &[Value]) -> Result<Value> {
        let data_type = match data_type {
            Value::Str(text) => self.compiler.parse_type(text)?.into(),
            other => other.clone(),
        };
        let arguments = [&[data_type, value], arguments].concat();
        self.carrier
            .hold(self.compiler.call_function("new", &arguments, None))
    }

    fn call_backend(&mut self, batch: &Batch<'_>) -> Result<Vec<Option<Value>>> {
        self.carrier.hold(self.compiler.call_backend(batch))
    }

    fn is_strict(&self) -> bool {
        self.compiler.environment.options.strict == Strictness::Error
    }

    fn log(&self) -> &dyn Log {
        &*self.compiler.messages.log
    }
}
