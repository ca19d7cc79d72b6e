//! The compile's side of Hiera.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use bunraku_base::{Location, Log, Result, Str, bail};
use bunraku_hiera::{Batch, Context, Found, Hiera, Host, Query, Request, Setup, Store};
use bunraku_value::Value;

use crate::function::{Block, Function};
use crate::profile::Work;
use crate::{Compiler, EnvironmentOptions, Jump, Strictness};

pub(crate) fn store(options: &EnvironmentOptions) -> Arc<Store> {
    Arc::new(Store::new(Setup {
        global_config: options.hiera_config.clone(),
        environment: Some(options.folder.clone()),
        codedir: options
            .settings
            .get("codedir")
            .map(|folder| folder.to_string().into())
            .unwrap_or_default(),
    }))
}

impl Compiler {
    /// For explanations.
    pub fn hiera(&self) -> Rc<Hiera> {
        self.hiera.clone()
    }

    /// The value of the first of `keys` that has one.
    pub fn look_up(&mut self, keys: &[&str], request: &Request) -> Result<Option<Found>> {
        self.timed(Work::Lookup, keys.first().unwrap_or(&""), |this| {
            this.hiera().lookup_any(this, keys, request)
        })
    }

    pub(crate) fn look_up_parameter(
        &mut self,
        key: &str,
    ) -> Result<Option<(Value, Option<Location>)>> {
        Ok(self
            .look_up(&[key], &Request::default())?
            .map(|found| (found.value, found.location)))
    }

    /// A method of the `Puppet::LookupContext` that a backend gets.
    pub(crate) fn call_lookup_context(
        &mut self,
        context: &Context,
        method: &str,
        arguments: &[Value],
        block: Option<&Block>,
    ) -> Result<Value> {
        Ok(match (method, arguments, block) {
            ("not_found", [], None) => return Err(self.jump(Jump::NotFound)),
            ("interpolate", [value], None) => self.hiera().interpolate(self, value)?,
            ("environment_name", [], None) => self.environment.name().into(),
            ("module_name", [], None) => context.module_name().into(),
            ("cache", [key, value], None) => {
                context.cache().insert(key.clone(), value.clone());
                value.clone()
            }
            ("cache_all", [Value::Hash(entries)], None) => {
                context.cache().make_mut().extend(
                    entries
                        .iter()
                        .map(|(key, value)| (key.clone(), value.clone())),
                );
                Value::Undef
            }
            ("cache_has_key", [key], None) => context.cache().contains_key(key).into(),
            ("cached_value", [key], None) => context.cache().get(key).cloned().into(),
            ("cached_entries", [], _) => {
                let entries = context.cache().clone();
                match block {
                    Some(_) => self
                        .call("each", &[entries.into()], block)
                        .map(|_| Value::Undef)?,
                    None => entries
                        .iter()
                        .map(|(key, value)| vec![key.clone(), value.clone()])
                        .collect(),
                }
            }
            ("cached_file_data", [Value::Str(path)], _) => context
                .cached_file_data(path, |text| {
                    block.map_or(Ok(text.clone()), |block| self.call_block(block, &[text]))
                })?,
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

    fn ask_backend(&mut self, batch: &Batch<'_>, context: &Arc<Context>) -> Result<Option<Value>> {
        match self.call(
            batch.function,
            &batch
                .query
                .arguments(context, Value::Opaque(context.clone())),
            None,
        ) {
            Err(_)
                if self
                    .jump
                    .take_if(|jump| matches!(jump, Jump::NotFound))
                    .is_some() =>
            {
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl Host for Compiler {
    fn variable(&mut self, name: &str) -> Option<Value> {
        Compiler::variable(self, name)
    }

    fn unknown_variable(&mut self, name: &str) -> Result<()> {
        self.unset_variable(name, None).map(drop)
    }

    fn calling_class(&mut self) -> Option<Str> {
        let classes = self
            .scopes
            .callers(self.scope)
            .filter(|scope| self.resources[scope.resource].is_class());
        classes
            .into_iter()
            .find_map(|scope| Some(self.loaded.code(scope.code)?.definition.name.clone()))
    }

    fn module_root(&mut self, name: &str) -> Option<PathBuf> {
        self.environment.modules().root(name).map(PathBuf::from)
    }

    fn convert(&mut self, data_type: &Value, value: Value, arguments: &[Value]) -> Result<Value> {
        let data_type = match data_type {
            Value::Str(text) => self.parse_type(text)?.into(),
            other => other.clone(),
        };
        self.call("new", &[&[data_type, value], arguments].concat(), None)
    }

    fn call_backend(&mut self, batch: &Batch<'_>) -> Result<Vec<Option<Value>>> {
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
            answers.push(self.ask_backend(batch, context)?);
            if batch.stop_at_first && answers.last().is_some_and(Option::is_some) {
                break;
            }
        }
        Ok(answers)
    }

    fn is_strict(&self) -> bool {
        self.environment.options.strict == Strictness::Error
    }

    fn log(&self) -> &dyn Log {
        &*self.log
    }
}
