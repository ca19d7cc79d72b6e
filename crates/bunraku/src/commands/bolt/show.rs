//! `plan show`, `task show`, `inventory show`, `group show`, `policy show` and `plugin show`.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::Log;
use bunraku_plan::{Fallible, Session};
use bunraku_value::text::capitalize;
use bunraku_value::{Hash, Value, hash, yaml};

use crate::output::fleet::table;

/// The same for programs and for people.
pub(super) struct Page {
    pub data: Hash,
    pub prose: String,
}

/// `kind` is `plan` or `policy`.
pub(super) fn new_file(kind: &str, name: &str, file: &Path) -> Page {
    Page {
        data: hash! { "name" => name, "path" => path_value(file) },
        prose: format!("Made the {kind} {name} in {}", file.display()),
    }
}

fn modulepath(session: &Session) -> Value {
    session.modulepath().iter().map(path_value).collect()
}

pub(super) fn groups(session: &Session) -> Page {
    let names = session.group_names();
    Page {
        data: hash! { "groups" => names.iter().collect::<Value>(), "count" => names.len() },
        prose: format!("Groups\n  {}", names.join("\n  ")),
    }
}

pub(super) fn policies(session: &Session) -> Fallible<Page> {
    let names = session.project.policies()?;
    let modulepath = modulepath(session);
    Ok(Page {
        data: hash! { "policies" => names.iter().collect::<Value>(), "modulepath" => modulepath },
        prose: format!("Policies\n  {}", names.join("\n  ")),
    })
}

pub(super) fn inventory(session: &Session, wanted: &Value, in_detail: bool) -> Fallible<Page> {
    let targets = session.targets(wanted)?;
    let page = |shown: Value, prose| {
        let mut data = Hash::default();
        for (key, is_listed) in [("adhoc", false), ("inventory", true)] {
            let pairs = targets.iter().zip(shown.as_slice());
            let part = pairs.filter(|(target, _)| session.is_in_inventory(target) == is_listed);
            let part: Vec<_> = part.map(|(_, shown)| shown.clone()).collect();
            data.insert(key, hash! { "count" => part.len(), "targets" => part });
        }
        data.insert("targets", shown);
        data.insert("count", targets.len());
        Page { data, prose }
    };
    if in_detail {
        let details = targets
            .iter()
            .map(|target| session.describe(target))
            .collect();
        let details = bunraku_plan::to_data(&details);
        let prose = yaml::to_string(&details)?;
        return Ok(page(details, prose));
    }
    let names: Vec<_> = targets.iter().map(|target| target.safe_name()).collect();
    Ok(page(
        names.iter().collect(),
        format!("Targets\n  {}", names.join("\n  ")),
    ))
}

pub(super) fn plugins(session: &Arc<Session>) -> Fallible<Page> {
    let mut hooks = session.describe_plugins()?;
    hooks
        .make_mut()
        .retain(|hook, _| hook.as_str() != Some("validate_resolve_reference"));
    let mut paragraphs = Vec::new();
    for (hook, plugins) in hooks.iter() {
        let rows = plugins.as_hash().into_iter().flat_map(|all| all.iter());
        let rows: Vec<_> = rows
            .map(|(name, about)| [name.to_string(), about.to_string()])
            .collect();
        paragraphs.push(format!("{hook}\n{}", table("  ", &rows)));
    }

    Ok(Page {
        data: hash! { "plugins" => hooks, "modulepath" => modulepath(session) },
        prose: paragraphs.join("\n").trim_end().to_owned(),
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runnable {
    Plan,
    Task,
}

struct Description {
    data: Hash,
    is_private: bool,
}

impl Description {
    /// A plan has these at the top, and a task in its metadata.
    fn field(&self, name: &str) -> Option<&Value> {
        let in_metadata = || self.data.get_str("metadata")?.get(name);
        self.data
            .get_str(name)
            .or_else(in_metadata)
            .filter(|value| !value.is_undef())
    }

    fn text(&self, name: &str) -> String {
        self.field(name).map(Value::to_string).unwrap_or_default()
    }
}

fn path_value(path: impl AsRef<Path>) -> Value {
    path.as_ref().to_string_lossy().as_ref().into()
}

impl Runnable {
    fn word(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Task => "task",
        }
    }

    fn load(self, name: &str, session: &Session) -> Fallible<Description> {
        if self == Self::Plan {
            let plan = session.plan(name)?;
            return Ok(Description {
                data: plan.describe(),
                is_private: plan.is_private(),
            });
        }
        let task = session.task(name)?;
        Ok(Description {
            data: task.describe(),
            is_private: task.is_set("private"),
        })
    }

    /// Those that are public. One that can't be loaded is warned of.
    pub fn list(self, session: &Session, filter: Option<&str>, log: &dyn Log) -> Page {
        let plural = format!("{}s", self.word());
        let mut names = match self {
            Self::Plan => session.plan_names(),
            Self::Task => session.task_names(),
        };
        names.retain(|name| session.project.lists(&plural, name));
        names.retain(|name| name.contains(filter.unwrap_or_default()));
        let mut rows = Vec::new();
        for name in names {
            match self.load(&name, session) {
                Ok(description) if description.is_private => {}
                Ok(description) => {
                    let about = description.field("description").cloned();
                    rows.push((name, about.unwrap_or_default()));
                }
                Err(failure) => log.warn(failure.diagnostic),
            }
        }
        let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let mut prose = format!("{}\n", capitalize(&plural));
        for (name, about) in &rows {
            let about = about.to_string();
            let first_line = about.lines().next().unwrap_or_default();
            prose += format!("  {name:width$}  {first_line}").trim_end();
            prose.push('\n');
        }
        let rows = rows
            .into_iter()
            .map(|(name, about)| vec![name.into(), about]);
        let data = hash! {
            plural => rows.collect::<Value>(),
            "modulepath" => modulepath(session),
        };
        Page { data, prose }
    }

    pub fn describe(self, name: &str, session: &Session) -> Fallible<Page> {
        let description = self.load(name, session)?;
        let name = description.text("name");
        let mut usage = format!("bolt {} run {name}", self.word());
        if self == Self::Task {
            usage += " --targets <targets>";
        }
        let mut details = String::new();
        let parameters = description.field("parameters").and_then(Value::as_hash);
        for (name, about) in parameters.into_iter().flat_map(|all| all.iter()) {
            let parameter = Parameter::read(about);
            usage += &if parameter.is_optional() {
                format!(" [{name}=<value>]")
            } else {
                format!(" {name}=<value>")
            };
            details += &format!("  {name}  {}\n{}", parameter.data_type, parameter.notes());
        }
        let about = description.text("description");
        let module = description.text("module_dir");
        let prose = format!(
            "{name}\n  {about}\n\nUsage\n  {usage}\n\nParameters\n{details}\nModule\n  {module}"
        );
        Ok(Page {
            data: description.data,
            prose,
        })
    }
}

struct Parameter {
    data_type: String,
    description: Option<String>,
    /// As code.
    default: Option<String>,
}

impl Parameter {
    fn read(about: &Value) -> Self {
        let text = |key| about.get(key).map(Value::to_string);
        // A plan has its default's source, and a task the value.
        let task_default = || Some(about.get("default")?.code().to_string());
        Self {
            data_type: text("type").unwrap_or("Any".into()),
            description: text("description"),
            default: text("default_value").or_else(task_default),
        }
    }

    fn is_optional(&self) -> bool {
        self.default.is_some() || self.data_type.starts_with("Optional")
    }

    fn notes(&self) -> String {
        let default = self
            .default
            .as_ref()
            .map(|default| format!("Default: {default}"));
        let notes = self.description.iter().chain(&default);
        notes
            .map(|note| format!("    {}\n", note.replace('\n', "\n    ")))
            .collect()
    }
}
