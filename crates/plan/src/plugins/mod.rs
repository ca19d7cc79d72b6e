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

use bunraku_base::{Result, Str, bail, error};
use bunraku_value::{Hash, Value, hash};

pub(crate) use cache::Cache;

use crate::inventory::{Data, References};
use crate::{Action, ActionOptions, Failure, Fallible, Session, Target, Task};

pub(crate) const PLUGIN_ERROR: &str = "bolt/plugin-error";

/// A hook of ours. It takes the plugin's settings with the options of the call over them.
type Hook = fn(&Arc<Session>, &Hash) -> Result<Value>;

/// The plugin, the hook, what it does, and its code.
const BUILT_IN: [(&str, &str, &str, Hook); 10] = [
    (
        "env_var",
        RESOLVE,
        "Reads a variable of the environment.",
        built_in::env_var,
    ),
    ("pkcs7", RESOLVE, "Decrypts a value.", pkcs7::decrypt),
    (
        "pkcs7",
        "secret_createkeys",
        "Makes a pair of keys.",
        pkcs7::create_keys,
    ),
    (
        "pkcs7",
        "secret_decrypt",
        "Decrypts a value.",
        pkcs7::decrypt,
    ),
    (
        "pkcs7",
        "secret_encrypt",
        "Encrypts a value.",
        pkcs7::encrypt,
    ),
    ("prompt", RESOLVE, "Asks for a secret.", built_in::prompt),
    (
        "puppet_connect_data",
        RESOLVE,
        "Reads puppet_connect_data.yaml.",
        built_in::connect_data,
    ),
    (
        "puppetdb",
        RESOLVE,
        "Finds targets in PuppetDB.",
        puppetdb::targets,
    ),
    (
        "task",
        RESOLVE,
        "Runs a task on this machine.",
        built_in::task,
    ),
    ("yaml", RESOLVE, "Reads a YAML file.", built_in::yaml),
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
        let is_ours = BUILT_IN.iter().any(|(plugin, ..)| *plugin == name);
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
        let mut options = options.clone();
        options
            .make_mut()
            .retain(|key, _| !key.to_string().starts_with('_'));
        let answer = match &self.module {
            Some(module) => module.call(&self.session, hook, &self.settings, &options),
            None => self.call_built_in(hook, &options),
        };
        answer.map_err(|error| error.context(format_args!("the plugin '{}'", self.name)))
    }

    fn call_built_in(&self, hook: &str, options: &Hash) -> Result<Value> {
        let mut hooks = BUILT_IN.iter();
        let Some((.., run)) = hooks.find(|(plugin, own, ..)| self.name == *plugin && *own == hook)
        else {
            bail!("it has no hook '{hook}'");
        };
        // Those of `puppetdb` say where the server is, and are no options of a call.
        let mut all = if self.name == "puppetdb" {
            Hash::default()
        } else {
            self.settings.clone()
        };
        for (key, value) in options.iter() {
            all.insert(key.clone(), value.clone());
        }
        run(&self.session, &all)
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
        let mut names: Vec<Str> = BUILT_IN.iter().map(|&(plugin, ..)| plugin.into()).collect();
        let modules = self.for_plans.modules().iter();
        let plugins = modules.filter(|(_, root)| root.join(module::FILE).is_file());
        names.extend(plugins.map(|(name, _)| name.clone()));
        names.sort();
        names.dedup();
        names
    }

    /// For each hook, the plugins that have it, each with its description.
    pub fn describe_plugins(self: &Arc<Self>) -> Result<Hash> {
        let mut rows = vec![("puppet_library", Str::from("task"), "Runs a task.".into())];
        for name in self.plugin_names() {
            match Plugin::find(self.clone(), &name, Hash::default())?.module {
                Some(module) => rows.extend(module.hooks().map(|(hook, task)| {
                    let about = task.metadata.get_str("description").cloned();
                    (hook, name.clone(), about.unwrap_or_default())
                })),
                None => {
                    let own = BUILT_IN.iter().filter(|(plugin, ..)| name == *plugin);
                    rows.extend(own.map(|&(_, hook, about, _)| (hook, name.clone(), about.into())));
                }
            }
        }
        let of_hook = |hook| {
            let plugins = rows.iter().filter(|(own, ..)| *own == hook);
            let plugins = plugins.map(|(_, name, about)| (name, about.clone()));
            (hook, plugins.collect::<Hash>())
        };
        Ok(module::HOOKS.into_iter().map(of_hook).collect())
    }

    /// The task that a `puppet_library` hook stands for, with its parameters. Nothing, after a
    /// warning, for the plugin of Bolt's that the project lacks.
    pub(crate) fn library_task(self: &Arc<Self>, hook: &Value) -> Fallible<Option<(Task, Hash)>> {
        let mut options = hook.as_hash().cloned().unwrap_or_default();
        let name = needed(&options, "plugin").map_err(|error| error.context("puppet_library"))?;
        if name == "task" {
            return Ok(Some(built_in::task_to_run(self, &options)?));
        }
        if name == "puppet_agent" && self.for_plans.modules().root(&name).is_none() {
            let warning = error!("the hook puppet_library installs no agent: Bunraku needs none");
            self.warn_once(self.explain_absence(warning, &name));
            return Ok(None);
        }
        let is_parameter = |key: &str| key != "plugin" && !key.starts_with('_');
        options
            .make_mut()
            .retain(|key, _| is_parameter(&key.to_string()));
        let plugin = self.references().plugin(&name)?;
        let Some(module) = &plugin.module else {
            bail!("the plugin '{name}' has no hook 'puppet_library'");
        };
        Ok(Some(module.task_to_run(
            self,
            "puppet_library",
            &plugin.settings,
            &options,
        )?))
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
        let parameters = hash! { Value::Undef => parameters };
        let value = self.run_on(&here, &Action::Task { task, parameters }, &options);
        let value = value.map_err(|failure| failure.diagnostic)?;
        match value.get_str("_error").and_then(Value::as_hash) {
            Some(error) => Err(Failure::from_data(error).diagnostic),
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
