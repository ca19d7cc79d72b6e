//! The tasks of an environment's modules, with the files that an orchestrator must fetch for each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, OrderedSet, Source, error};
use bunraku_compiler::Environment;
use bunraku_fileserving::FileQuery;
use bunraku_system::{checksum, glob};
use bunraku_value::{Hash, Value, hash, json};

use super::{Route, environment};
use crate::Server;
use crate::http::{Failure, Lane, Outcome, Request, Response};

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET", "/puppet/v3/tasks", Lane::Files, list),
    Route::new("GET", "/puppet/v3/tasks/", Lane::Files, describe),
];

const INVALID_METADATA: &str = "invalid-metadata";

/// Why a task can't be run, with Puppet's name for that kind of fault.
struct Flaw(&'static str, Diagnostic);

struct Task {
    metadata: Value,
    files: Vec<TaskFile>,
}

struct TaskFile {
    /// As the task knows it.
    name: String,
    /// Its mount, and its path in that.
    address: String,
    path: PathBuf,
}

pub(super) fn stem(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

/// The files of `folder` whose names are fit for a task or a plan.
pub(super) fn files_in(folder: &Path) -> BTreeSet<String> {
    let is_fit = |file: &String| {
        let is_plain =
            |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_';
        file.starts_with(|first: char| first.is_ascii_lowercase())
            && stem(file).chars().all(is_plain)
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.path().is_file())
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(is_fit)
        .collect()
}

pub(super) fn qualified(module: &str, name: &str) -> String {
    match name {
        "init" => module.into(),
        _ => format!("{module}::{name}"),
    }
}

pub(super) fn listed(environment: &Environment, name: &str) -> Hash {
    let place = hash! { "name" => environment.name(), "code_id" => Value::Undef };
    hash! { "name" => name, "environment" => Value::from_iter([place]) }
}

/// The module that the path names, its folder, and the name after it.
pub(super) fn module_and_name<'a>(
    environment: &'a Environment,
    request: &'a Request,
) -> Result<(&'a str, &'a Path, &'a str), Failure> {
    let (module, name) = request.key.split_once('/').unwrap_or((&request.key, ""));
    let missing = || Failure::missing(error!("there is no module '{}'", module.escape_debug()));
    let root = environment.modules().root(module).ok_or_else(missing)?;
    Ok((module, root, name))
}

fn task_files(module: &Path) -> BTreeSet<String> {
    let mut files = files_in(&module.join("tasks"));
    files.retain(|file| !file.ends_with(".md") && !file.ends_with(".conf"));
    files
}

fn list(server: &Server, request: &Request) -> Outcome {
    let environment = environment(server, request)?;
    let mut all = Vec::new();
    for (module, root) in environment.modules().iter() {
        let files = task_files(root);
        for name in BTreeSet::from_iter(files.iter().map(|file| stem(file))) {
            let whole_name = qualified(module, name);
            match Task::read(&environment, module, root, name, &files) {
                Ok(Task { metadata, .. }) => {
                    let part = |key| metadata.get(key).cloned();
                    let mut entry = listed(&environment, &whole_name);
                    entry.insert("private", part("private").unwrap_or(false.into()));
                    entry.insert("description", part("description").unwrap_or("".into()));
                    all.push(entry);
                }
                Err(Flaw(_, reason)) => {
                    server
                        .log
                        .warn(reason.context(format_args!("leaving out the task {whole_name}")));
                }
            }
        }
    }
    Response::json(&all.into_iter().collect())
}

fn describe(server: &Server, request: &Request) -> Outcome {
    let environment = environment(server, request)?;
    let (module, root, name) = module_and_name(&environment, request)?;
    let files = task_files(root);
    if !files.iter().any(|file| stem(file) == name) {
        let name = name.escape_debug();
        return Err(Failure::missing(error!(
            "the module '{module}' has no task '{name}'"
        )));
    }
    let task = match Task::read(&environment, module, root, name, &files) {
        Ok(task) => task,
        Err(Flaw(kind, reason)) => {
            let kind = format!("puppet.tasks/{kind}");
            let message = reason.to_string();
            let flaw = hash! { "msg" => message, "kind" => kind, "details" => Hash::default() };
            let response = Response::json(&flaw.into())?;
            return Ok(Response {
                status: 500,
                ..response
            });
        }
    };
    let query = FileQuery {
        checksum_type: "sha256".into(),
        ..FileQuery::default()
    };
    let mut described = Vec::new();
    for TaskFile {
        name,
        address,
        path,
    } in task.files
    {
        let unreadable = |cause| Diagnostic::io("read", &path, &cause);
        let target = path.canonicalize().map_err(unreadable)?;
        let digest = server.digests.checksum(&target, &query)?;
        described.push(hash! {
            "filename" => name,
            "sha256" => checksum::split(&digest).1,
            "size_bytes" => target.metadata().map_err(unreadable)?.len() as i64,
            "uri" => hash! {
                "path" => format!("/puppet/v3/file_content/{address}"),
                "params" => hash! { "environment" => environment.name() },
            },
        });
    }
    Response::json(&Value::Hash(hash! {
        "metadata" => task.metadata,
        "name" => qualified(module, name),
        "files" => described.into_iter().collect::<Value>(),
    }))
}

/// The list under `key`, which is empty if there is no such key.
fn list_in<'v>(holder: &'v Value, key: &str) -> Result<&'v [Value], Flaw> {
    match holder.get(key) {
        None => Ok(&[]),
        Some(Value::Array(list)) => Ok(list),
        Some(_) => Err(Flaw(INVALID_METADATA, error!("'{key}' must be an array"))),
    }
}

fn read_metadata(file: &Path) -> Result<Value, Flaw> {
    if !file.is_file() {
        return Ok(Hash::default().into());
    }
    let source = Source::read(file).map_err(|error| Flaw("unreadable-metadata", error))?;
    if source.text().is_empty() {
        return Ok(Hash::default().into());
    }
    json::parse(source.text(), source.name()).map_err(|error| Flaw("unparseable-metadata", error))
}

/// The files in the module's `tasks` that run the task.
fn implementations(
    name: &str,
    metadata: &Value,
    files: &BTreeSet<String>,
) -> Result<Vec<String>, Flaw> {
    let programs = || files.iter().filter(|file| !file.ends_with(".json"));
    if metadata.get("implementations").is_none() {
        let own: Vec<_> = programs()
            .filter(|file| stem(file) == name)
            .cloned()
            .collect();
        return match own.len() {
            0 => Err(Flaw(
                "no-implementation",
                error!("it has metadata, and no program"),
            )),
            1 => Ok(own),
            _ => {
                let error =
                    error!("it has several programs, and no 'implementations' to choose by");
                Err(Flaw("multiple-implementations", error))
            }
        };
    }
    let find = |implementation: &Value| {
        list_in(implementation, "requirements")?;
        let wanted = implementation
            .get("name")
            .map(Value::to_string)
            .unwrap_or_default();
        let missing = || {
            Flaw(
                "missing-implementation",
                error!("there is no program '{wanted}'"),
            )
        };
        programs()
            .find(|file| **file == wanted)
            .cloned()
            .ok_or_else(missing)
    };
    list_in(metadata, "implementations")?
        .iter()
        .map(find)
        .collect()
}

/// What an entry of `files` stands for: `module/folder/file`, or all below one that ends in a slash.
fn extra_files(environment: &Environment, entry: &str) -> Result<Vec<TaskFile>, Flaw> {
    let invalid = |why| Flaw(INVALID_METADATA, error!("the file '{entry}' {why}"));
    let mut parts = entry.splitn(3, '/');
    let [module, folder, inner] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let root = environment
        .modules()
        .root(module)
        .ok_or_else(|| invalid("is in no module"))?;
    let mount = match folder {
        "files" => format!("modules/{module}"),
        "lib" => "plugins".into(),
        "scripts" | "tasks" => format!("{folder}/{module}"),
        _ => return Err(invalid("is not in files, lib, scripts or tasks")),
    };
    if inner.starts_with('/') || inner.split('/').any(|part| part == "." || part == "..") {
        return Err(invalid("has a relative path"));
    }
    let base = root.join(folder);
    let path = base.join(inner.trim_end_matches('/'));
    if !path.exists() {
        return Err(Flaw(
            "invalid-file",
            error!("there is no {}", path.display()),
        ));
    }
    if path.is_dir() != entry.ends_with('/') {
        return Err(invalid(
            "must end in a slash if it is a folder, and only then",
        ));
    }
    let paths = if path.is_dir() {
        glob(&path.join("**/*").to_string_lossy()).map_err(|error| Flaw(INVALID_METADATA, error))?
    } else {
        vec![path]
    };
    let describe = |path: PathBuf| {
        let inner = path.strip_prefix(&base).unwrap_or(&path).display();
        TaskFile {
            name: format!("{module}/{folder}/{inner}"),
            address: format!("{mount}/{inner}"),
            path,
        }
    };
    Ok(paths
        .into_iter()
        .filter(|path| path.is_file())
        .map(describe)
        .collect())
}

impl Task {
    /// `files` are all of the module's tasks.
    fn read(
        environment: &Environment,
        module: &str,
        root: &Path,
        name: &str,
        files: &BTreeSet<String>,
    ) -> Result<Self, Flaw> {
        let folder = root.join("tasks");
        let metadata = read_metadata(&folder.join(format!("{name}.json")))?;
        let program = |name: String| TaskFile {
            address: format!("tasks/{module}/{name}"),
            path: folder.join(&name),
            name,
        };
        let programs = implementations(name, &metadata, files)?;
        let mut files: Vec<_> = programs.into_iter().map(program).collect();
        let mut entries = OrderedSet::default();
        for holder in [&metadata]
            .into_iter()
            .chain(list_in(&metadata, "implementations")?)
        {
            entries.extend(list_in(holder, "files")?.iter().map(Value::to_string));
        }
        for entry in &entries {
            files.extend(extra_files(environment, entry)?);
        }
        Ok(Self { metadata, files })
    }
}
