//! Tasks: programs in a module's `tasks`, with their metadata.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bunraku_base::names::is_module_name;
use bunraku_base::{Diagnostic, Map, Result, Source, Str, bail, error};
use bunraku_compiler::function::Compile;
use bunraku_value::{Hash, Type, Value, hash, json};

use crate::module_files::has_extension;
use crate::results::unwrapped;
use crate::{Failure, Fallible, Session, Target};

/// The extensions of a task's other files.
const NOT_PROGRAMS: [&str; 3] = ["json", "md", "conf"];
/// The folders of a module from which a task may take further files.
const MOUNTS: [&str; 4] = ["files", "lib", "scripts", "tasks"];

#[derive(Clone)]
pub struct Task {
    pub name: Str,
    pub metadata: Hash,
    pub module: PathBuf,
    /// It comes with Bunraku.
    pub(crate) is_bundled: bool,
    implementations: Vec<Implementation>,
}

/// What a task is given, once [`Task::checked`] has accepted it.
pub enum TaskParameters {
    /// The same for every target.
    Shared(Hash),
    /// By the name of each target. Parameters that were refused fail only their own target.
    ByTarget(Map<Str, Fallible<Hash>>),
}

impl TaskParameters {
    pub(crate) fn of(&self, target: &Target) -> Fallible<Hash> {
        match self {
            Self::Shared(parameters) => Ok(parameters.clone()),
            Self::ByTarget(all) => match all.get(&target.name) {
                Some(own) => own.clone(),
                None => Ok(Hash::default()),
            },
        }
    }
}

/// One program of a task. A task may have several, for different targets.
#[derive(Clone)]
pub(crate) struct Implementation {
    /// `module/tasks/file`.
    pub name: String,
    pub path: PathBuf,
    /// `stdin`, `environment`, `both` or `powershell`.
    pub input_method: Str,
    /// The features that a target needs for it.
    requirements: Vec<Value>,
    /// It is for a target whose transport is `remote`.
    is_remote: bool,
    /// By their names under the installation folder.
    pub files: Vec<(String, PathBuf)>,
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect();
    files.sort();
    files
}

impl Session {
    /// A task is the files in a module's `tasks` that share a stem: its programs, and its metadata.
    pub fn task(&self, name: &str) -> Fallible<Task> {
        let (module, stem) = name.split_once("::").unwrap_or((name, "init"));
        let unknown = || {
            let error = error!("there is no task '{name}'")
                .suggest(name, self.task_names())
                .hint("'task show' lists them");
            Failure::of("bolt/unknown-task", self.explain_absence(error, module))
        };
        let root = self.for_plans.modules().root(module).ok_or_else(unknown)?;
        let own: Vec<_> = files_in(&root.join("tasks"))
            .into_iter()
            .filter(|path| path.file_stem().is_some_and(|own| own == stem))
            .collect();
        let metadata = own
            .iter()
            .find(|path| has_extension(path, &["json"]))
            .map(|path| read_metadata(path))
            .transpose()?
            .unwrap_or_default();
        let described: Vec<Value> = match metadata.get_str("implementations") {
            Some(listed) => listed.as_slice().to_vec(),
            None => {
                let programs = own
                    .iter()
                    .filter(|path| !has_extension(path, &NOT_PROGRAMS));
                let files: Vec<_> = programs.filter_map(|path| path.file_name()).collect();
                if files.len() > 1 {
                    bail!(
                        "the task {name} has several programs, so its metadata must list \
                         'implementations'"
                    );
                }
                let describe = |file: &OsStr| hash! { "name" => file.to_string_lossy().as_ref() };
                files
                    .into_iter()
                    .map(|file| describe(file).into())
                    .collect()
            }
        };
        if described.is_empty() {
            return Err(unknown());
        }
        let implementations = described
            .iter()
            .map(|each| self.implementation(module, root, each, &metadata))
            .collect::<Result<_>>();
        Ok(Task {
            name: name.into(),
            module: root.into(),
            is_bundled: root.starts_with(self.bundled.modules()),
            implementations: implementations
                .map_err(|error| error.context(format_args!("the task {name}")))?,
            metadata,
        })
    }

    /// `described` is an entry of `implementations` in the task's `metadata`.
    fn implementation(
        &self,
        module: &str,
        root: &Path,
        described: &Value,
        metadata: &Hash,
    ) -> Result<Implementation> {
        let file = described
            .get("name")
            .map(Value::to_string)
            .filter(|file| !file.contains('/'))
            .ok_or_else(|| {
                error!("an implementation needs the name of a file beside the metadata")
            })?;
        let requirements = described.get("requirements").map(Value::flattened);
        let requirements = requirements.unwrap_or_default();
        // No target here runs PowerShell, so its helpers need not be there.
        let mut files = Vec::new();
        if !requirements.contains(&"powershell".into()) {
            let lists = [metadata.get_str("files"), described.get("files")];
            for name in lists.into_iter().flatten().flat_map(Value::as_slice) {
                files.push(self.extra_file(name.to_string().trim_end_matches('/'))?);
            }
        }
        let input_method = described
            .get("input_method")
            .or(metadata.get_str("input_method"))
            .map_or("both".into(), |method| method.to_string().into());
        let remote = described.get("remote").or(metadata.get_str("remote"));
        Ok(Implementation {
            name: format!("{module}/tasks/{file}"),
            path: root.join("tasks").join(file),
            input_method,
            requirements,
            is_remote: remote.is_some_and(Value::is_truthy),
            files,
        })
    }

    /// One of the `files` of the metadata, such as `module/lib/helper.rb`, with its path here.
    fn extra_file(&self, name: &str) -> Result<(String, PathBuf)> {
        if let Some((module, inner)) = name.split_once('/')
            && MOUNTS.contains(&inner.split('/').next().unwrap_or_default())
            && !inner.split('/').any(|part| part == "..")
            && let Some(root) = self.for_plans.modules().root(module)
            && root.join(inner).exists()
        {
            return Ok((name.into(), root.join(inner)));
        }
        bail!(
            "cannot find '{name}' under a module's {}",
            MOUNTS.join(", ")
        )
    }

    pub fn task_names(&self) -> Vec<Str> {
        self.names_in_modules(|root| {
            files_in(&root.join("tasks"))
                .iter()
                .filter(|path| !has_extension(path, &["md", "conf"]))
                .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()))
                .filter(|stem| is_module_name(stem))
                .collect()
        })
    }
}

fn read_metadata(path: &Path) -> Result<Hash> {
    let source = Source::read(path)?;
    if source.text().is_empty() {
        return Ok(Hash::default());
    }
    json::parse(source.text(), source.name())?
        .as_hash()
        .cloned()
        .ok_or_else(|| error!("{} must hold a JSON object", path.display()))
}

impl Implementation {
    /// On this machine there is a Ruby, which does for a program that loads nothing of Puppet's.
    fn needs_agent_on(&self, host: &Target) -> bool {
        if !self.requirements.contains(&"puppet-agent".into()) {
            return false;
        }
        if host.transport().as_str() != Some("local") || !has_extension(&self.path, &["rb"]) {
            return true;
        }
        let code = std::fs::read(&self.path).unwrap_or_default();
        let code = String::from_utf8_lossy(&code).replace('"', "'");
        code.contains("require 'puppet") || code.contains("require 'facter")
    }
}

impl Task {
    /// Whether the metadata has this flag, such as `supports_noop`.
    pub fn is_set(&self, flag: &str) -> bool {
        self.metadata.get_str(flag).is_some_and(Value::is_truthy)
    }

    /// Its name, metadata and programs.
    pub fn describe(&self) -> Hash {
        let text = |path: &OsStr| Value::from(path.to_string_lossy().as_ref());
        let file = |each: &Implementation| {
            hash! {
                "name" => each.path.file_name().map(text),
                "path" => text(each.path.as_os_str()),
            }
        };
        hash! {
            "name" => &self.name,
            "metadata" => self.metadata.clone(),
            "files" => self.implementations.iter().map(file).collect::<Value>(),
            "module_dir" => text(self.module.as_os_str()),
        }
    }

    /// The first whose requirements `host` has; every transport has a shell. Where an agent is only
    /// pretended, one that would miss it comes last.
    pub(crate) fn implementation(
        &self,
        host: &Target,
        is_remote: bool,
    ) -> Fallible<&Implementation> {
        let features = host.data().features;
        let has = |feature: &Value| feature.as_str() == Some("shell") || features.contains(feature);
        let fitting = self.implementations.iter().filter(|each| {
            each.requirements.iter().all(has)
                && each.input_method != "powershell"
                && each.is_remote == is_remote
        });
        let lacks_agent = host.pretends_agent() && !self.is_bundled;
        let found = fitting.min_by_key(|each| lacks_agent && each.needs_agent_on(host));
        found.ok_or_else(|| {
            let message = format!("no implementation of the task {} suits {host}", self.name);
            Failure::new("bolt/no-implementation", message)
        })
    }

    /// Nothing if the metadata gives the parameter no type.
    pub fn parameter_type<'c>(
        &self,
        name: &str,
        compile: impl Into<Compile<'c>>,
    ) -> Result<Option<Type>> {
        let text = self
            .metadata
            .get_str("parameters")
            .and_then(|declared| declared.get(name)?.get("type")?.as_str());
        text.map(|text| compile.into().parse_type(text)).transpose()
    }

    /// The parameters with their defaults, if the metadata accepts them.
    pub fn checked<'c>(
        &self,
        given: &Hash,
        noop: bool,
        compile: impl Into<Compile<'c>>,
    ) -> Fallible<Hash> {
        let mut compile = compile.into();
        let refuse = |error: Diagnostic| {
            Failure::from(error.context(format_args!("the task {}", self.name)))
        };
        if noop && !self.is_set("supports_noop") {
            return Err(refuse(error!("it does not support noop")));
        }
        let Some(declared) = self.metadata.get_str("parameters").and_then(Value::as_hash) else {
            return Ok(given.clone());
        };
        if let Some(extra) = given.keys().find(|name| !declared.contains_key(*name)) {
            return Err(refuse(error!("it has no parameter '{extra}'").suggest(
                &extra.to_string(),
                declared.keys().filter_map(Value::as_str),
            )));
        }
        let mut parameters = given.clone();
        for (name, description) in declared.iter() {
            if let Some(default) = description.get("default")
                && given.get(name).is_none_or(Value::is_undef)
            {
                parameters.insert(name.clone(), default.clone());
            }
            let value = parameters.get(name).map(unwrapped).unwrap_or_default();
            let is_secret = description.get("sensitive").is_some_and(Value::is_truthy)
                || given
                    .get(name)
                    .is_some_and(|value| value.any_part(&Value::is_sensitive));
            let Some(wanted) = self.parameter_type(&name.to_string(), &mut compile)? else {
                continue;
            };
            if wanted.is_instance(&value) {
                continue;
            }
            if value.is_undef() {
                return Err(refuse(error!("it needs a value for '{name}'")));
            }
            // The usual message would show the value.
            if is_secret {
                return Err(refuse(error!("'{name}' must be {wanted}")));
            }
            wanted
                .check(&value, format_args!("'{name}'"))
                .map_err(refuse)?;
        }
        Ok(parameters)
    }
}
