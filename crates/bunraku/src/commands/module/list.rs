//! `module list`.

use std::path::{Path, PathBuf};

use bunraku_base::{Log, Result, Source, error};
use bunraku_compiler::Modules;
use bunraku_value::{Hash, SemVer, SemVerRange, Value, hash, json};
use clap::ArgMatches;

use crate::code;
use crate::commands::{Run, switch};
use crate::output::{self, Format};

pub fn define() -> clap::Command {
    let list =
        clap::Command::new("list").about("List the modules in each folder of the modulepath");
    list.arg(switch("tree", "Show what each module depends on"))
}

struct Module {
    /// The folder's name, by which code knows it.
    name: String,
    root: PathBuf,
    metadata: Value,
}

impl Module {
    fn read(name: &str, root: &Path, log: &dyn Log) -> Self {
        let path = root.join("metadata.json");
        let metadata = path
            .exists()
            .then(|| Source::read(&path).and_then(|file| json::parse(file.text(), file.name())));
        let metadata = metadata.and_then(|read| read.map_err(|error| log.warn(error)).ok());
        Self {
            name: name.into(),
            root: root.into(),
            metadata: metadata.into(),
        }
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)?.as_str()
    }

    fn full_name(&self) -> String {
        self.text("name").unwrap_or(&self.name).replace('/', "-")
    }

    fn label(&self) -> String {
        format!(
            "{} ({})",
            self.full_name(),
            self.text("version")
                .map_or("???".into(), |version| format!("v{version}"))
        )
    }

    /// Each one's full name and the versions that will do.
    fn dependencies(&self) -> impl Iterator<Item = (String, &str)> {
        self.metadata
            .get("dependencies")
            .into_iter()
            .flat_map(Value::as_slice)
            .filter_map(|dependency| {
                let versions = dependency
                    .get("version_requirement")
                    .and_then(Value::as_str)
                    .unwrap_or(">= 0.0.0");
                Some((
                    dependency.get("name")?.as_str()?.replace('/', "-"),
                    versions,
                ))
            })
    }

    fn satisfies(&self, versions: &str) -> bool {
        let version = self
            .text("version")
            .and_then(|version| SemVer::parse(version).ok());
        version
            .zip(SemVerRange::parse(versions).ok())
            .is_some_and(|(version, range)| range.includes(&version))
    }
}

pub fn run(matches: &ArgMatches, run: &Run) -> Result<u8> {
    let environment = code::environment(&run.settings, None)?;
    let in_folder = |folder| {
        Modules::find(None, [folder])
            .iter()
            .map(|(name, root)| Module::read(name, root, &*run.log))
            .collect()
    };
    let folders: Vec<(_, Vec<_>)> = environment
        .modulepath
        .iter()
        .map(|folder| (folder.display(), in_folder(folder)))
        .collect();
    let all = || folders.iter().flat_map(|(_, modules)| modules);
    let find =
        |full_name: &str| all().find(|module| Some(&*module.name) == full_name.rsplit('-').next());
    for module in all() {
        for (needed, versions) in module.dependencies() {
            let found = match find(&needed) {
                Some(other) if other.satisfies(versions) => continue,
                Some(other) => format!("but {} is installed", other.label()),
                None => "which is not installed".into(),
            };
            run.log.warn(error!(
                "{} needs {needed} ({versions}), {found}",
                module.label()
            ));
        }
    }
    if let Some(format @ (Format::Json | Format::Yaml)) = Format::chosen(matches) {
        let describe = |module: &Module| {
            let path = module.root.to_string_lossy().into_owned();
            hash! { "name" => &*module.name, "forge_name" => module.text("name"), "version" => module.text("version"), "path" => path }
        };
        let by_path: Hash = folders
            .iter()
            .map(|(folder, modules)| {
                (
                    folder.to_string(),
                    Value::from_iter(modules.iter().map(describe)),
                )
            })
            .collect();
        return format
            .print(
                &hash! { "environment" => environment.name(), "modules_by_path" => by_path }.into(),
            )
            .map(|()| 0);
    }
    let mut text = String::new();
    for (folder, modules) in &folders {
        text += &format!(
            "{folder}{}\n",
            if modules.is_empty() {
                " (no modules installed)"
            } else {
                ""
            }
        );
        for (index, module) in modules.iter().enumerate() {
            text += &format!("{} {}\n", branch(index, modules.len()), module.label());
            let needs: Vec<_> = module
                .dependencies()
                .filter(|_| matches.get_flag("tree"))
                .collect();
            let trunk = if index + 1 == modules.len() {
                ' '
            } else {
                '│'
            };
            for (index, (needed, versions)) in needs.iter().enumerate() {
                let label = find(needed).map_or_else(
                    || format!("UNMET DEPENDENCY {needed} ({versions})"),
                    Module::label,
                );
                text += &format!("{trunk}   {} {label}\n", branch(index, needs.len()));
            }
        }
    }
    output::print(&text).map(|()| 0)
}

fn branch(index: usize, count: usize) -> &'static str {
    if index + 1 == count {
        "└──"
    } else {
        "├──"
    }
}
