//! The commands that act in a session, each to its exit status.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use bunraku_base::{Result, Source};
use bunraku_compiler::{Compiler, Portable};
use bunraku_plan::{Action, ActionOptions, Failure, Fallible, Outcome, ResultSet, Session, Target};
use bunraku_value::{Value, hash};

use super::arguments::{
    Apply, CommandAction, FileAction, GroupAction, InventoryAction, Lookup, Options, Parameters,
    PlanAction, ScriptAction, SessionFamily, TaskAction, Variables,
};
use super::console::Console;
use super::show::{self, Page, Runnable};
use super::values::{contents, pairs};
use crate::input::absolute;
use crate::output;

pub(super) struct Runner<'a> {
    pub options: &'a Options,
    pub session: &'a Arc<Session>,
    pub console: &'a Console,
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
            SessionFamily::Plan(PlanAction::Run { name, parameters }) => {
                self.plan(name, parameters)
            }
            SessionFamily::Plan(PlanAction::Show { name }) => {
                self.show_runnable(Runnable::Plan, name.as_deref())
            }
            SessionFamily::Task(TaskAction::Run {
                name,
                noop,
                parameters,
            }) => self.task(name, parameters, *noop),
            SessionFamily::Task(TaskAction::Show { name }) => {
                self.show_runnable(Runnable::Task, name.as_deref())
            }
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
                    .named_targets()?
                    .unwrap_or_else(|| "all".into());
                self.show(show::inventory(self.session, &names, *detail)?)
            }
            SessionFamily::Group(GroupAction::Show) => self.show(show::groups(self.session)),
            SessionFamily::Apply(apply) => self.apply(apply),
            SessionFamily::Lookup(lookup) => self.look_up(lookup),
        }
    }

    fn targets(&self) -> Fallible<Vec<Arc<Target>>> {
        let names = self
            .options
            .named_targets()?
            .ok_or_else(|| Failure::new("bolt/cli-error", "name the targets with --targets"))?;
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
        self.conclude(&self.session.run(action, &targets, options), start)
    }

    fn conclude(&self, results: &ResultSet, start: Instant) -> Fallible<u8> {
        self.console.summary(results, start.elapsed())?;
        Ok(u8::from(!results.is_ok()))
    }

    fn plan(&self, name: &str, parameters: &Parameters) -> Fallible<u8> {
        let plan = self.session.plan(name)?;
        let mut compiler = self.session.compiler()?;
        let mut arguments = parameters.read(|name| plan.parameter_type(name, &mut compiler))?;
        if let Some(targets) = self.options.named_targets()? {
            plan.pass_targets(targets, &mut arguments)?;
        }
        self.console
            .plan_result(&self.session.run_plan(&plan, &mut compiler, &arguments)?)?;
        Ok(0)
    }

    fn task(&self, name: &str, parameters: &Parameters, noop: bool) -> Fallible<u8> {
        let task = self.session.task(name)?;
        let mut compiler = self.session.compiler()?;
        let given = parameters.read(|name| task.parameter_type(name, &mut compiler))?;
        // Under `undef` stand the parameters for every target.
        let parameters = hash! { Value::Undef => task.checked(&given, noop, &mut compiler)? };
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
        let action = Action::Apply(Portable::manifest(&source)?);
        let options = ActionOptions {
            noop: apply.noop,
            ..quietly()
        };
        let targets = self.targets()?;
        let start = Instant::now();

        let prepared = self
            .console
            .unseen(|| self.session.run(&Action::Prepare, &targets, &options));
        let mut results = prepared.part(false);
        self.console.outcomes(&results);
        let ready = prepared.part(true).0;
        let ready: Vec<_> = ready.iter().map(|outcome| outcome.target.clone()).collect();
        results
            .0
            .extend(self.session.run(&action, &ready, &options).0);
        self.conclude(&results, start)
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
        let mut results = ResultSet(Vec::new());
        for target in targets {
            let value = match self.session.compiler_for(&target, &variables).and_then(ask) {
                Ok(value) => hash! { "value" => value },
                Err(error) => hash! { "_error" => Failure::from(error).to_data() },
            };
            results.0.push(Arc::new(Outcome {
                target,
                action: "lookup",
                object: Some(key.into()),
                value,
            }));
        }
        self.console.outcomes(&results);
        self.conclude(&results, start)
    }

    fn show_runnable(&self, kind: Runnable, name: Option<&str>) -> Fallible<u8> {
        self.show(match name {
            Some(name) => kind.describe(name, self.session)?,
            None => kind.list(self.session, &*self.console.terminal),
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
