//! A module as a plugin. Its hooks are its tasks of their names, or those that it lists.

use std::sync::Arc;

use bunraku_base::{Result, Source, bail};
use bunraku_value::{Hash, Value, json};

use crate::hashes::{refuse_unknown_keys, shallow_merge};
use crate::{Session, Task};

pub(super) const FILE: &str = "bolt_plugin.json";
const VALIDATE: &str = "validate_resolve_reference";

pub(super) const HOOKS: [&str; 6] = [
    "puppet_library",
    super::RESOLVE,
    "secret_encrypt",
    "secret_decrypt",
    "secret_createkeys",
    VALIDATE,
];

pub(super) struct Module {
    hooks: Vec<(&'static str, Task)>,
}

/// Nothing if the task takes any.
fn declared_parameters(task: &Task) -> Option<&Hash> {
    task.metadata.get_str("parameters")?.as_hash()
}

impl Module {
    /// Nothing if there is no such module, or it is no plugin.
    pub fn find(session: &Session, name: &str) -> Result<Option<Self>> {
        let file = session
            .for_plans
            .modules()
            .root(name)
            .map(|root| root.join(FILE));
        let Some(file) = file.filter(|file| file.is_file()) else {
            return Ok(None);
        };
        let source = Source::read(&file)?;
        let description = json::parse(source.text(), source.name())?;
        let mut hooks = Vec::new();
        for hook in HOOKS {
            let listed = description.get("hooks").and_then(|all| all.get(hook));
            let task_name = match listed.map(|listed| listed.get("task")) {
                None => format!("{name}::{hook}"),
                Some(Some(Value::Str(task))) => task.to_string(),
                Some(_) => bail!("the hook '{hook}' in {} must name a 'task'", file.display()),
            };
            match session.task(&task_name) {
                Ok(task) => hooks.push((hook, task)),
                Err(failure) if listed.is_none() && failure.kind == "bolt/unknown-task" => {}
                Err(failure) => return Err(failure.diagnostic.context(file.display())),
            }
        }
        Ok(Some(Self { hooks }))
    }

    pub fn hooks(&self) -> impl Iterator<Item = (&'static str, &Task)> {
        self.hooks.iter().map(|(hook, task)| (*hook, task))
    }

    fn task_of(&self, wanted: &str) -> Option<&Task> {
        self.hooks()
            .find(|(hook, _)| *hook == wanted)
            .map(|(_, task)| task)
    }

    /// Each setting must be a parameter of one of the hooks.
    fn check_settings(&self, settings: &Hash) -> Result<()> {
        let declared = self
            .hooks()
            .filter_map(|(_, task)| declared_parameters(task));
        let known: Vec<_> = declared
            .flat_map(|all| all.keys())
            .filter_map(Value::as_str)
            .collect();
        refuse_unknown_keys(settings, &known, "setting")
    }

    /// The hook's task, and its parameters: the options, over the settings that it takes.
    pub fn task_to_run(
        &self,
        session: &Arc<Session>,
        hook: &str,
        settings: &Hash,
        options: &Hash,
    ) -> Result<(Task, Hash)> {
        self.check_settings(settings)?;
        let Some(task) = self.task_of(hook) else {
            bail!("it has no hook '{hook}'");
        };
        let takes = |key: &Value| declared_parameters(task).is_none_or(|all| all.contains_key(key));
        let mut taken = settings.clone();
        taken.make_mut().retain(|key, _| takes(key));
        let given = shallow_merge(&taken, options);
        Ok((task.clone(), session.checked_for(task, &given)?))
    }

    pub fn call(
        &self,
        session: &Arc<Session>,
        hook: &str,
        settings: &Hash,
        options: &Hash,
    ) -> Result<Value> {
        let prepare = |hook| -> Result<_> {
            let (task, mut parameters) = self.task_to_run(session, hook, settings, options)?;
            parameters.insert(
                "_boltdir",
                session.project.folder.to_string_lossy().as_ref(),
            );
            Ok((task, parameters))
        };
        if hook == super::RESOLVE && self.task_of(VALIDATE).is_some() {
            let (task, parameters) = prepare(VALIDATE)?;
            session.run_here(task, parameters)?;
        }
        let (task, parameters) = prepare(hook)?;
        session.value_of_task(task, parameters)
    }
}
