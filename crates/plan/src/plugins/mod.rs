//! Plugins: they resolve references, keep secrets, and install agents.
//!
//! A [`Plugin`] is a `module` with a `bolt_plugin.json`, whose hooks are tasks that run on this
//! machine, or else one of ours: the small ones in `built_in`, `pkcs7` and `puppetdb`.

mod built_in;
mod cache;
mod module;
mod pkcs7;
mod puppetdb;

use std::sync::Arc;

use bunraku_base::{OrderedMap, Result, Str, bail, error};
use bunraku_value::{Hash, Value, hash};

pub(crate) use cache::Cache;

use crate::hashes::{shallow_merge, without_metaparameters};
use crate::inventory::{Data, References};
use crate::{Action, ActionOptions, Failure, Fallible, Session, Target, Task, TaskParameters};

pub(crate) const PLUGIN_ERROR: &str = "bolt/plugin-error";

/// A hook of one of our plugins.
struct Hook {
    plugin: &'static str,
    name: &'static str,
    description: &'static str,
    /// It takes the plugin's settings with the options of the call over them.
    run: fn(&Arc<Session>, &Hash) -> Result<Value>,
}

const BUILT_IN: &[Hook] = &[
    Hook {
        plugin: "env_var",
        name: RESOLVE,
        description: "Reads a variable of the environment.",
        run: built_in::env_var,
    },
    Hook {
        plugin: "pkcs7",
        name: RESOLVE,
        description: "Decrypts a value.",
        run: pkcs7::decrypt,
    },
    Hook {
        plugin: "pkcs7",
        name: "secret_createkeys",
        description: "Makes a pair of keys.",
        run: pkcs7::create_keys,
    },
    Hook {
        plugin: "pkcs7",
        name: "secret_decrypt",
        description: "Decrypts a value.",
        run: pkcs7::decrypt,
    },
    Hook {
        plugin: "pkcs7",
        name: "secret_encrypt",
        description: "Encrypts a value.",
        run: pkcs7::encrypt,
    },
    Hook {
        plugin: "prompt",
        name: RESOLVE,
        description: "Asks for a secret.",
        run: built_in::prompt,
    },
    Hook {
        plugin: "puppet_connect_data",
        name: RESOLVE,
        description: "Reads puppet_connect_data.yaml.",
        run: built_in::connect_data,
    },
    Hook {
        plugin: "puppetdb",
        name: RESOLVE,
        description: "Finds targets in PuppetDB.",
        run: puppetdb::targets,
    },
    Hook {
        plugin: "task",
        name: RESOLVE,
        description: "Runs a task on this machine.",
        run: built_in::task,
    },
    Hook {
        plugin: "yaml",
        name: RESOLVE,
        description: "Reads a YAML file.",
        run: built_in::yaml,
    },
];

const RESOLVE: &str = "resolve_reference";

/// Those of ours that are modules in Bolt, so that a project may have its own copy.
const REPLACEABLE: [&str; 2] = ["pkcs7", "yaml"];

pub(crate) struct Plugin {
    session: Arc<Session>,
    name: Str,
    settings: Hash,
    /// Absent for one of ours.
    module: Option<module::Module>,
}

/// The value of a key that a plugin can't do without.
fn needed(options: &Hash, key: &str) -> Result<String> {
    match options.get_str(key) {
        None | Some(Value::Undef) => bail!("it needs the key '{key}'"),
        Some(value) => Ok(value.unwrapped().to_string()),
    }
}

impl Plugin {
    pub fn find(session: Arc<Session>, name: &str, settings: Hash) -> Result<Self> {
        let is_ours = BUILT_IN.iter().any(|hook| hook.plugin == name);
        let module = if is_ours && !REPLACEABLE.contains(&name) {
            None
        } else {
            module::Module::find(&session, name)?
        };
        if !is_ours && module.is_none() {
            let error = error!("there is no plugin '{name}'").suggest(name, session.plugin_names());
            return Err(session.explain_absence(error, name));
        }
        Ok(Self {
            session,
            name: name.into(),
            settings,
            module,
        })
    }

    pub fn resolve_reference(&self, reference: &Hash) -> Result<Value> {
        self.call(RESOLVE, reference)
    }

    fn call(&self, hook: &str, options: &Hash) -> Result<Value> {
        let options = without_metaparameters(options);
        let answer = match &self.module {
            Some(module) => module.call(&self.session, hook, &self.settings, &options),
            None => self.call_built_in(hook, &options),
        };
        answer.map_err(|error| error.context(format_args!("the plugin '{}'", self.name)))
    }

    fn call_built_in(&self, name: &str, options: &Hash) -> Result<Value> {
        let is_wanted = |hook: &&Hook| self.name == hook.plugin && hook.name == name;
        let Some(hook) = BUILT_IN.iter().find(is_wanted) else {
            bail!("it has no hook '{name}'");
        };
        // The settings of `puppetdb` say where the server is, and are no options of a call.
        if self.name == "puppetdb" {
            return (hook.run)(&self.session, options);
        }
        (hook.run)(&self.session, &shallow_merge(&self.settings, options))
    }

    /// The name of each hook, with its description.
    fn describe_hooks(&self) -> Vec<(&'static str, Value)> {
        let Some(module) = &self.module else {
            let own = BUILT_IN.iter().filter(|hook| self.name == hook.plugin);
            return own
                .map(|hook| (hook.name, hook.description.into()))
                .collect();
        };
        let description = |task: &Task| task.metadata.get_str("description").cloned().into();
        module
            .hooks()
            .map(|(name, task)| (name, description(task)))
            .collect()
    }
}

impl Session {
    pub(crate) fn references(self: &Arc<Self>) -> References {
        References::new(Arc::downgrade(self))
    }

    /// Calls a hook, such as `secret_encrypt`, and gives its value.
    pub fn call_plugin(
        self: &Arc<Self>,
        name: &str,
        hook: &str,
        options: &Hash,
    ) -> Fallible<Value> {
        let plugin = self.references().plugin(name);
        let answer = plugin.and_then(|plugin| plugin.call(hook, options));
        answer.map_err(|error| Failure::of(PLUGIN_ERROR, error))
    }

    fn plugin_names(&self) -> Vec<Str> {
        let mut names: Vec<Str> = BUILT_IN.iter().map(|hook| hook.plugin.into()).collect();
        let modules = self.for_plans.modules().iter();
        let plugins = modules.filter(|(_, root)| root.join(module::FILE).is_file());
        names.extend(plugins.map(|(name, _)| name.clone()));
        names.sort();
        names.dedup();
        names
    }

    /// For each hook, the plugins that have it, each with its description.
    pub fn describe_plugins(self: &Arc<Self>) -> Result<Hash> {
        let mut by_hook = OrderedMap::from_iter(module::HOOKS.map(|hook| (hook, Hash::default())));
        by_hook.insert("puppet_library", hash! { "task" => "Runs a task." });
        for name in self.plugin_names() {
            let plugin = Plugin::find(self.clone(), &name, Hash::default())?;
            for (hook, description) in plugin.describe_hooks() {
                by_hook.entry(hook).or_default().insert(&name, description);
            }
        }
        Ok(by_hook.into_iter().collect())
    }

    /// The task that a `puppet_library` hook stands for, with its parameters. Nothing, after a
    /// warning, for the plugin of Bolt's that the project lacks.
    pub(crate) fn library_task(self: &Arc<Self>, hook: &Value) -> Fallible<Option<(Task, Hash)>> {
        let options = hook.as_hash().cloned().unwrap_or_default();
        let name = needed(&options, "plugin").map_err(|error| error.context("puppet_library"))?;
        if name == "task" {
            return Ok(Some(built_in::task_to_run(self, &options)?));
        }
        if name == "puppet_agent" && self.for_plans.modules().root(&name).is_none() {
            let warning = error!("the hook puppet_library installs no agent: Bunraku needs none");
            self.warn_once(self.explain_absence(warning, &name));
            return Ok(None);
        }
        let mut options = without_metaparameters(&options);
        options.make_mut().shift_remove(&Value::from("plugin"));
        let plugin = self.references().plugin(&name)?;
        let Some(module) = &plugin.module else {
            bail!("the plugin '{name}' has no hook 'puppet_library'");
        };
        let task = module.task_to_run(self, "puppet_library", &plugin.settings, &options)?;
        Ok(Some(task))
    }

    /// Runs a plugin's task on this machine, as this user, whatever the inventory says of it.
    fn run_here(self: &Arc<Self>, task: Task, parameters: Hash) -> Result<Hash> {
        let data = Data {
            config: hash! { "transport" => "local" },
            ..Data::default()
        };
        let here = Arc::new(Target::new("localhost".into(), data)?);
        self.note_local_agent(&here);
        let options = ActionOptions {
            is_private: true,
            ..ActionOptions::default()
        };
        let parameters = TaskParameters::Shared(parameters);
        let value = self.run_on(&here, &Action::Task { task, parameters }, &options);
        let value = value.map_err(|failure| failure.diagnostic)?;
        match Failure::in_result(&value) {
            Some(failure) => Err(failure.diagnostic),
            None => Ok(value),
        }
    }

    /// As [`Self::run_here`], for a task that must give a `value`.
    fn value_of_task(self: &Arc<Self>, task: Task, parameters: Hash) -> Result<Value> {
        let name = task.name.clone();
        let value = self.run_here(task, parameters)?.get_str("value").cloned();
        // What it gave instead may be a secret.
        value.ok_or_else(|| error!("the task {name} printed no JSON object with the key 'value'"))
    }

    /// The parameters with their defaults, if the task accepts them.
    fn checked_for(self: &Arc<Self>, task: &Task, given: &Hash) -> Result<Hash> {
        let checked = task.checked(given, false, &mut self.compiler()?);
        checked.map_err(|failure| failure.diagnostic)
    }
}
