//! Tasks: programs in a module's `tasks`, with their metadata.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, Source, Str, error, with_stack};
use bunraku_compiler::Compiler;
use bunraku_value::{Hash, Type, Value, hash, json};

use crate::{Failure, Fallible, Session};

const NOT_PROGRAMS: [&str; 3] = ["json", "md", "conf"];
const MOUNTS: [&str; 4] = ["files", "lib", "scripts", "tasks"];

#[derive(Clone)]
pub struct Task {
    pub name: Str,
    pub metadata: Hash,
    pub module: PathBuf,
    /// Each with the features that it needs.
    implementations: Vec<(Vec<Value>, Implementation)>,
}

#[derive(Clone)]
pub(crate) struct Implementation {
    /// `module/tasks/file`.
    pub name: String,
    pub path: PathBuf,
    pub input_method: Str,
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

/// The value with what each `Sensitive` in it hides.
pub(crate) fn unwrapped(value: &Value) -> Value {
    with_stack(|| match value {
        Value::Sensitive(inner) => unwrapped(inner),
        Value::Array(array) => array.iter().map(unwrapped).collect(),
        Value::Hash(hash) => hash
            .iter()
            .map(|(key, value)| (unwrapped(key), unwrapped(value)))
            .collect::<Hash>()
            .into(),
        other => crate::to_data(other),
    })
}

impl Session {
    pub fn task(&self, name: &str) -> Fallible<Task> {
        let (module, stem) = name.split_once("::").unwrap_or((name, "init"));
        let unknown = || {
            Failure::of(
                "bolt/unknown-task",
                error!("there is no task '{name}'")
                    .suggest(name, self.task_names())
                    .hint("'task show' lists them"),
            )
        };
        let root = self.for_plans.modules().root(module).ok_or_else(unknown)?;
        let own: Vec<_> = files_in(&root.join("tasks"))
            .into_iter()
            .filter(|path| path.file_stem().is_some_and(|own| own == stem))
            .collect();
        let has_extension = |path: &&PathBuf, extensions: &[&str]| {
            path.extension()
                .is_some_and(|own| extensions.iter().any(|each| own == *each))
        };
        let metadata = own
            .iter()
            .find(|path| has_extension(path, &["json"]))
            .map(|path| read_metadata(path))
            .transpose()?
            .unwrap_or_default();
        let programs = own
            .iter()
            .filter(|path| !has_extension(path, &NOT_PROGRAMS));
        let described: Vec<Value> = match metadata.get_str("implementations") {
            Some(listed) => listed.as_slice().to_vec(),
            None => programs
                .map(|path| hash! { "name" => path.file_name().unwrap_or_default().to_string_lossy().as_ref() }.into())
                .collect(),
        };
        match described.len() {
            0 => return Err(unknown()),
            2.. if metadata.get_str("implementations").is_none() => {
                return Err(error!(
                    "the task {name} has several programs, so its metadata must list 'implementations'"
                )
                .into());
            }
            _ => {}
        }
        let implementations = described
            .iter()
            .map(|each| self.implementation(module, root, each, &metadata))
            .collect::<Result<_>>();
        Ok(Task {
            name: name.into(),
            module: root.into(),
            implementations: implementations
                .map_err(|error| error.context(format_args!("the task {name}")))?,
            metadata,
        })
    }

    fn implementation(
        &self,
        module: &str,
        root: &Path,
        described: &Value,
        metadata: &Hash,
    ) -> Result<(Vec<Value>, Implementation)> {
        let file = described
            .get("name")
            .map(Value::to_string)
            .filter(|file| !file.contains('/'))
            .ok_or_else(|| {
                error!("an implementation needs the name of a file beside the metadata")
            })?;
        let extras = [metadata.get_str("files"), described.get("files")]
            .into_iter()
            .flatten()
            .flat_map(Value::as_slice);
        let files = extras.map(|extra| {
            let name = extra.to_string().trim_end_matches('/').to_owned();
            let found = name.split_once('/').filter(|(_, inner)| {
                MOUNTS.contains(&inner.split('/').next().unwrap_or_default())
                    && !inner.split('/').any(|part| part == "..")
            });
            let path = found
                .and_then(|(module, inner)| {
                    Some(self.for_plans.modules().root(module)?.join(inner))
                })
                .filter(|path| path.exists());
            path.map(|path| (name.clone(), path)).ok_or_else(|| {
                error!(
                    "cannot find '{name}' under a module's {}",
                    MOUNTS.join(", ")
                )
            })
        });
        let input_method = described
            .get("input_method")
            .or(metadata.get_str("input_method"))
            .map_or("both".into(), |method| method.to_string().into());
        let implementation = Implementation {
            name: format!("{module}/tasks/{file}"),
            path: root.join("tasks").join(file),
            input_method,
            files: files.collect::<Result<_>>()?,
        };
        Ok((
            described
                .get("requirements")
                .map(Value::flattened)
                .unwrap_or_default(),
            implementation,
        ))
    }

    pub fn task_names(&self) -> Vec<Str> {
        let in_module = |(module, root): (&Str, &Path)| {
            let files = files_in(&root.join("tasks"));
            let stems = files
                .iter()
                .filter(|path| {
                    path.extension()
                        .is_none_or(|own| own != "md" && own != "conf")
                })
                .filter_map(|path| path.file_stem()?.to_str());
            stems
                .map(|stem| {
                    if stem == "init" {
                        module.clone()
                    } else {
                        format!("{module}::{stem}").into()
                    }
                })
                .collect::<Vec<_>>()
        };
        let mut names: Vec<_> = self
            .for_plans
            .modules()
            .iter()
            .flat_map(in_module)
            .collect();
        names.sort();
        names.dedup();
        names
    }
}

fn read_metadata(path: &Path) -> Result<Hash> {
    let source = Source::read(path)?;
    json::parse(source.text(), source.name())?
        .as_hash()
        .cloned()
        .ok_or_else(|| error!("{} must hold a JSON object", path.display()))
}

impl Task {
    pub fn is_set(&self, flag: &str) -> bool {
        self.metadata.get_str(flag).is_some_and(Value::is_truthy)
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.implementations
            .iter()
            .map(|(_, implementation)| implementation.path.as_path())
    }

    /// The first whose requirements the target has. Both transports have a shell.
    pub(crate) fn implementation(&self, features: &[Value]) -> Fallible<&Implementation> {
        let has = |feature: &Value| feature.as_str() == Some("shell") || features.contains(feature);
        let fits = |(needs, each): &&(Vec<Value>, Implementation)| {
            needs.iter().all(has) && each.input_method != "powershell" && !self.is_set("remote")
        };
        let found = self
            .implementations
            .iter()
            .find(fits)
            .map(|(_, implementation)| implementation);
        found.ok_or_else(|| {
            Failure::new(
                "bolt/no-implementation",
                format!(
                    "no implementation of the task {} suits this target",
                    self.name
                ),
            )
        })
    }

    /// Nothing if the metadata gives the parameter no type.
    pub fn parameter_type(&self, name: &str, compiler: &mut Compiler) -> Result<Option<Type>> {
        let text = self
            .metadata
            .get_str("parameters")
            .and_then(|declared| declared.get(name)?.get("type")?.as_str());
        text.map(|text| compiler.parse_type(text)).transpose()
    }

    /// The parameters with their defaults, if the metadata accepts them.
    pub fn checked(&self, given: &Hash, noop: bool, compiler: &mut Compiler) -> Fallible<Hash> {
        let refuse = |error: bunraku_base::Diagnostic| {
            Failure::of(
                "bolt/pal-error",
                error.context(format_args!("the task {}", self.name)),
            )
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
            if let Some(default) = description
                .get("default")
                .filter(|_| given.get(name).is_none_or(Value::is_undef))
            {
                parameters.insert(name.clone(), default.clone());
            }
            let value = parameters.get(name).map(unwrapped).unwrap_or_default();
            let is_secret = description.get("sensitive").is_some_and(Value::is_truthy)
                || given
                    .get(name)
                    .is_some_and(|value| value.any_part(&Value::is_sensitive));
            match self
                .parameter_type(&name.to_string(), compiler)?
                .filter(|wanted| !wanted.is_instance(&value))
            {
                Some(_) if value.is_undef() => {
                    return Err(refuse(error!("it needs a value for '{name}'")));
                }
                Some(wanted) if is_secret => {
                    return Err(refuse(error!("'{name}' must be {wanted}")));
                }
                Some(wanted) => wanted
                    .check(&value, format_args!("'{name}'"))
                    .map_err(refuse)?,
                None => {}
            }
        }
        Ok(parameters)
    }
}
