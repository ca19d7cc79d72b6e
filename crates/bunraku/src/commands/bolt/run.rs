//! The commands that act in a session, each to its exit status.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use bunraku_base::{Log, Result, Source, error};
use bunraku_compiler::{Compiler, Portable};
use bunraku_plan::{
    Action, ActionOptions, Failure, Fallible, Outcome, ResultSet, Session, Target, TaskParameters,
};
use bunraku_value::{Value, hash};

use super::arguments::{
    Apply, CommandAction, FileAction, GroupAction, InventoryAction, Lookup, ModuleAction, Options,
    Parameters, PlanAction, PluginAction, PolicyAction, ScriptAction, SecretAction, SessionFamily,
    Show, TaskAction, Variables, switch,
};
use super::console::Console;
use super::modules;
use super::show::{self, Page, Runnable};
use super::values::{contents, pairs};
use crate::commands::Invocation;
use crate::input::absolute;
use crate::output;

pub(super) struct Runner<'a> {
    pub options: &'a Options,
    pub session: &'a Arc<Session>,
    pub console: &'a Console,
    pub cx: &'a Invocation,
}

/// The console shows the results of a step that stands alone, so the step itself says nothing.
fn quietly() -> ActionOptions {
    ActionOptions {
        is_quiet: true,
        ..ActionOptions::default()
    }
}

fn with_variables(variables: &Variables) -> Result<ActionOptions> {
    Ok(ActionOptions {
        variables: pairs(&variables.env_var)?,
        ..quietly()
    })
}

impl Runner<'_> {
    pub fn run(&self, family: &SessionFamily) -> Fallible<u8> {
        match family {
            SessionFamily::Plan(PlanAction::Run {
                name,
                noop,
                parameters,
            }) => self.plan(name, parameters, *noop),
            SessionFamily::Plan(PlanAction::New { name, pp, script }) => {
                self.new_plan(name, *pp, script.as_deref())
            }
            SessionFamily::Plan(PlanAction::Show(show)) => self.show_runnable(Runnable::Plan, show),
            SessionFamily::Plan(PlanAction::Convert { plan }) => {
                output::print(self.session.convert_plan(plan)?.as_bytes())?;
                Ok(0)
            }
            SessionFamily::Policy(action) => self.policy(action),
            SessionFamily::Task(TaskAction::Run {
                name,
                noop,
                parameters,
            }) => self.task(name, parameters, *noop),
            SessionFamily::Task(TaskAction::Show(show)) => self.show_runnable(Runnable::Task, show),
            SessionFamily::Command(CommandAction::Run { command, variables }) => {
                let options = with_variables(variables)?;
                self.act(&Action::Command(contents(command)?.into()), &options)
            }
            SessionFamily::Script(ScriptAction::Run {
                script,
                arguments,
                variables,
            }) => {
                let options = with_variables(variables)?;
                let action = Action::Script {
                    path: self.local_file(script)?,
                    arguments: arguments.iter().map(|word| word.as_str().into()).collect(),
                };
                self.act(&action, &options)
            }
            SessionFamily::File(copy) => self.act(&self.copy_action(copy)?, &quietly()),
            SessionFamily::Inventory(InventoryAction::Show { detail }) => {
                let names = self
                    .options
                    .named_targets(self.session)?
                    .unwrap_or_else(|| "all".into());
                self.show(show::inventory(self.session, &names, *detail)?)
            }
            SessionFamily::Group(GroupAction::Show) => self.show(show::groups(self.session)),
            SessionFamily::Module(ModuleAction::Show(show)) => {
                self.show(modules::show(self.session, show)?)
            }
            SessionFamily::Module(action) => {
                modules::install(action, &self.session.project, self.console, self.cx)?;
                Ok(0)
            }
            SessionFamily::Plugin(PluginAction::Show) => self.show(show::plugins(self.session)?),
            SessionFamily::Secret(action) => self.secret(action),
            SessionFamily::Apply(apply) => self.apply(apply),
            SessionFamily::Lookup(lookup) => self.look_up(lookup),
        }
    }

    fn targets(&self) -> Fallible<Vec<Arc<Target>>> {
        let names = self.options.named_targets(self.session)?.ok_or_else(|| {
            Failure::new(
                "bolt/cli-error",
                "name the targets with --targets, --query or --rerun",
            )
        })?;
        self.session.targets(&names)
    }

    /// On the command line, a path that exists comes before a module's file.
    fn local_file(&self, name: &str) -> Fallible<PathBuf> {
        if Path::new(name).exists() {
            return Ok(absolute(name)?);
        }
        self.session.existing_file(name)
    }

    fn copy_action(&self, copy: &FileAction) -> Fallible<Action> {
        Ok(match copy {
            FileAction::Upload {
                source,
                destination,
            } => Action::Upload {
                source: self.local_file(source)?,
                destination: destination.as_str().into(),
            },
            FileAction::Download {
                source,
                destination,
            } => Action::Download {
                source: source.as_str().into(),
                folder: absolute(destination)?,
            },
        })
    }

    fn act(&self, action: &Action, options: &ActionOptions) -> Fallible<u8> {
        let targets = self.targets()?;
        let start = Instant::now();
        let results = self.session.run(action, &targets, options);
        self.save_rerun(Some(&results));
        self.conclude(&results, start)
    }

    /// A failure of this is only warned of, since the work on the targets is done.
    fn save_rerun(&self, results: Option<&ResultSet>) {
        let project = &self.session.project;
        let wanted = switch(self.options.save_rerun, self.options.no_save_rerun);
        if wanted.or(project.switch("save-rerun")).unwrap_or(true)
            && let Err(error) = project.save_rerun(results)
        {
            self.console
                .logs
                .warn(error.hint("--rerun does not know of this run"));
        }
    }

    fn secret(&self, action: &SecretAction) -> Fallible<u8> {
        let (plugin, hook, options) = match action {
            SecretAction::Createkeys { force, plugin } => {
                (plugin, "secret_createkeys", hash! { "force" => *force })
            }
            SecretAction::Encrypt { plaintext, plugin } => (
                plugin,
                "secret_encrypt",
                hash! { "plaintext_value" => plaintext.as_str() },
            ),
            SecretAction::Decrypt { ciphertext, plugin } => (
                plugin,
                "secret_decrypt",
                hash! { "encrypted_value" => ciphertext.as_str() },
            ),
        };
        let value = self.session.call_plugin(&plugin.name, hook, &options)?;
        for part in value.as_slice() {
            match part.as_bytes() {
                Some(bytes) => output::print(&[bytes, b"\n"].concat())?,
                None => output::print_line(&part.to_string())?,
            }
        }
        Ok(0)
    }

    fn new_plan(&self, name: &str, in_puppet: bool, script: Option<&str>) -> Fallible<u8> {
        if let Some(script) = script {
            self.session.existing_file(script)?;
        }
        let file = self.session.project.create_plan(name, in_puppet, script)?;
        self.show(show::new_file("plan", name, &file))
    }

    fn conclude(&self, results: &ResultSet, start: Instant) -> Fallible<u8> {
        self.console.summary(results, start.elapsed())?;
        Ok(u8::from(!results.is_ok()))
    }

    fn plan(&self, name: &str, parameters: &Parameters, noop: bool) -> Fallible<u8> {
        let plan = self.session.plan(name)?;
        let mut compiler = self.session.compiler()?;
        let mut arguments = parameters.read(|name| plan.parameter_type(name, &mut compiler))?;
        if let Some(targets) = self.options.named_targets(self.session)? {
            let passed = plan.pass_targets(targets, &mut arguments);
            passed.map_err(|error| Failure::of("bolt/cli-error", error))?;
        }
        let result = self.session.run_plan(&plan, &mut compiler, &arguments);
        if noop {
            self.session.wait_for_background();
            self.console.left_out(&self.session.left_out_steps());
        } else {
            let results = match &result {
                Ok(value) => Some(value),
                Err(failure) => failure.details.get_str("result_set"),
            };
            self.save_rerun(results.and_then(Value::as_opaque));
        }
        self.console.plan_result(&result?)?;
        Ok(0)
    }

    fn task(&self, name: &str, parameters: &Parameters, noop: bool) -> Fallible<u8> {
        let task = self.session.task(name)?;
        let mut compiler = self.session.compiler()?;
        let given = parameters.read(|name| task.parameter_type(name, &mut compiler))?;
        // Bolt takes these for options of `run_task`, so `_noop=true` must not reach the task.
        let mut names = given.keys().filter_map(Value::as_str);
        if let Some(option) = names.find(|name| name.starts_with('_')) {
            let error = error!("'{option}' is not supported as a parameter");
            return Err(error.hint("use a flag, such as --noop or --run-as").into());
        }
        let parameters = TaskParameters::Shared(task.checked(&given, noop, &mut compiler)?);
        self.act(
            &Action::Task { parameters, task },
            &ActionOptions { noop, ..quietly() },
        )
    }

    fn apply(&self, apply: &Apply) -> Fallible<u8> {
        let source = match &apply.execute {
            Some(code) => Source::inline("-e", code.as_str()),
            None => Source::read(Path::new(apply.manifest.as_deref().unwrap_or_default()))?,
        };
        self.apply_code(Portable::manifest(&source)?, apply.noop)
    }

    fn policy(&self, action: &PolicyAction) -> Fallible<u8> {
        match action {
            PolicyAction::Apply { policies, noop } => {
                self.apply_code(self.session.policy_code(policies)?, *noop)
            }
            PolicyAction::Show => self.show(show::policies(self.session)?),
            PolicyAction::New { name } => {
                let file = self.session.project.create_policy(name)?;
                self.show(show::new_file("policy", name, &file))
            }
        }
    }

    fn apply_code(&self, code: Portable, noop: bool) -> Fallible<u8> {
        let action = Action::Apply(code);
        let options = ActionOptions { noop, ..quietly() };
        let targets = self.targets()?;
        let start = Instant::now();

        let (ready, mut results) = self.prepare(&targets, &options);
        results
            .0
            .extend(self.session.run(&action, &ready, &options).0);
        self.save_rerun(Some(&results));
        self.conclude_as_list(&results, start)
    }

    /// Bolt's JSON for `apply` and `lookup` is the bare list of results.
    fn conclude_as_list(&self, results: &ResultSet, start: Instant) -> Fallible<u8> {
        if !self.console.style.is_json {
            return self.conclude(results, start);
        }
        self.console.data(&results.to_data())?;
        Ok(u8::from(!results.is_ok()))
    }

    /// Gathers facts. Gives the targets that are ready, and the results of the others.
    fn prepare(
        &self,
        targets: &[Arc<Target>],
        options: &ActionOptions,
    ) -> (Vec<Arc<Target>>, ResultSet) {
        let prepared = self
            .console
            .without_targets(|| self.session.run(&Action::Prepare, targets, options));
        let failed = prepared.error_set();
        self.console.outcomes(&failed);
        let succeeded = prepared.ok_set().0;
        let ready = succeeded.iter().map(|outcome| outcome.target.clone());
        (ready.collect(), failed)
    }

    fn look_up(&self, lookup: &Lookup) -> Fallible<u8> {
        let variables = pairs(&lookup.variables)?;
        let key = lookup.key.as_str();
        let ask = |mut compiler: Compiler| compiler.call("lookup", &[key.into()], None);
        if lookup.plan_hierarchy {
            let mut compiler = self.session.compiler()?;
            for (name, value) in variables.iter() {
                compiler.assign(&name.to_string().into(), value.clone())?;
            }
            self.console.plan_result(&ask(compiler)?)?;
            return Ok(0);
        }
        let targets = self.targets()?;
        let start = Instant::now();
        // A hierarchy's paths hold facts.
        let (ready, mut failed) = self.prepare(&targets, &quietly());
        let mut results = ResultSet(Vec::new());
        for target in ready {
            let value = match self.session.compiler_for(&target, &variables).and_then(ask) {
                Ok(value) => hash! { "value" => value },
                Err(error) => hash! { "_error" => Failure::from(error).to_data() },
            };
            results.0.push(Arc::new(Outcome {
                target,
                action: "lookup".into(),
                object: Some(key.into()),
                value,
            }));
        }
        self.console.outcomes(&results);
        results.0.append(&mut failed.0);
        self.conclude_as_list(&results, start)
    }

    fn show_runnable(&self, kind: Runnable, show: &Show) -> Fallible<u8> {
        self.show(match &show.name {
            Some(name) => kind.describe(name, self.session)?,
            None => kind.list(self.session, show.filter.as_deref(), &*self.console.logs),
        })
    }

    fn show(&self, page: Page) -> Fallible<u8> {
        if self.console.style.is_json {
            self.console.data(&page.data.into())?;
        } else {
            output::print_line(&page.prose)?;
        }
        Ok(0)
    }
}
