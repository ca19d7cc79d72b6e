//! `module list`. It reads metadata leniently, since it lists whatever is there.

use std::path::{Path, PathBuf};

use bunraku_base::{Log, Result, Source, error};
use bunraku_compiler::Modules;
use bunraku_site::environments;
use bunraku_value::{Hash, SemVer, SemVerRange, Value, hash, json};

use crate::commands::Invocation;
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct List {
    /// Show what each module depends on
    #[arg(long)]
    tree: bool,
}

impl List {
    pub fn print(&self, format: Option<Format>, cx: &Invocation) -> Result<()> {
        let environment = environments::current(&cx.settings, None)?;
        let modulepath = Modulepath::read(&environment.modulepath, cx.log());
        modulepath.warn_of_unmet_dependencies(cx.log());
        let Some(format) = format else {
            return output::print(&modulepath.to_text(self.tree));
        };
        format.print(&Value::Hash(hash! {
            "environment" => environment.name(),
            "modules_by_path" => modulepath.to_data(),
        }))
    }
}

/// Each folder with its modules.
struct Modulepath(Vec<(String, Vec<Listed>)>);

struct Listed {
    /// The folder's name, by which code knows it.
    name: String,
    root: PathBuf,
    metadata: Value,
}

struct Dependency<'a> {
    full_name: String,
    versions: &'a str,
}

impl Modulepath {
    fn read(folders: &[PathBuf], log: &dyn Log) -> Self {
        let read_folder = |folder: &PathBuf| {
            let modules = Modules::find(None, [folder], Default::default());
            let listed = modules
                .iter()
                .map(|(name, root)| Listed::read(name, root, log));
            (folder.display().to_string(), listed.collect())
        };
        Self(folders.iter().map(read_folder).collect())
    }

    fn modules(&self) -> impl Iterator<Item = &Listed> {
        self.0.iter().flat_map(|(_, modules)| modules)
    }

    fn find(&self, dependency: &Dependency<'_>) -> Option<&Listed> {
        let short_name = dependency.full_name.rsplit('-').next()?;
        self.modules().find(|module| module.name == short_name)
    }

    fn warn_of_unmet_dependencies(&self, log: &dyn Log) {
        for module in self.modules() {
            for dependency in module.dependencies() {
                let found = match self.find(&dependency) {
                    Some(other) if other.satisfies(dependency.versions) => continue,
                    Some(other) => format!("but {} is installed", other.label()),
                    None => "which is not installed".into(),
                };
                log.warn(error!("{} needs {dependency}, {found}", module.label()));
            }
        }
    }

    fn to_data(&self) -> Hash {
        let mut by_path = Hash::default();
        for (folder, modules) in &self.0 {
            by_path.insert(
                folder.as_str(),
                modules.iter().map(Listed::to_data).collect::<Value>(),
            );
        }
        by_path
    }

    fn to_text(&self, with_dependencies: bool) -> String {
        let mut text = String::new();
        for (folder, modules) in &self.0 {
            let note = if modules.is_empty() {
                " (no modules installed)"
            } else {
                ""
            };
            text += &format!("{folder}{note}\n");
            for (module, number) in modules.iter().zip(1..) {
                let is_last = number == modules.len();
                text += &format!("{} {}\n", branch(is_last), module.label());
                if with_dependencies {
                    text += &self.dependency_lines(module, if is_last { ' ' } else { '│' });
                }
            }
        }
        text
    }

    fn dependency_lines(&self, module: &Listed, trunk: char) -> String {
        let dependencies = module.dependencies();
        let mut lines = String::new();
        for (dependency, number) in dependencies.iter().zip(1..) {
            let label = match self.find(dependency) {
                Some(found) => found.label(),
                None => format!("UNMET DEPENDENCY {dependency}"),
            };
            lines += &format!(
                "{trunk}   {} {label}\n",
                branch(number == dependencies.len())
            );
        }
        lines
    }
}

fn branch(is_last: bool) -> &'static str {
    if is_last { "└──" } else { "├──" }
}

impl Listed {
    fn read(name: &str, root: &Path, log: &dyn Log) -> Self {
        let path = root.join("metadata.json");
        let mut metadata = Value::Undef;
        if path.exists() {
            match Source::read(&path).and_then(|file| json::parse(file.text(), file.name())) {
                Ok(read) => metadata = read,
                Err(error) => log.warn(error),
            }
        }
        Self {
            name: name.into(),
            root: root.into(),
            metadata,
        }
    }

    fn field(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)?.as_str()
    }

    fn label(&self) -> String {
        let full_name = self.field("name").unwrap_or(&self.name).replace('/', "-");
        match self.field("version") {
            Some(version) => format!("{full_name} (v{version})"),
            None => format!("{full_name} (???)"),
        }
    }

    fn dependencies(&self) -> Vec<Dependency<'_>> {
        let entries = self
            .metadata
            .get("dependencies")
            .map_or(&[][..], Value::as_slice);
        entries.iter().filter_map(Dependency::read).collect()
    }

    fn satisfies(&self, versions: &str) -> bool {
        match (
            self.field("version").map(SemVer::parse),
            SemVerRange::parse(versions),
        ) {
            (Some(Ok(version)), Ok(range)) => range.includes(&version),
            _ => false,
        }
    }

    fn to_data(&self) -> Hash {
        hash! {
            "name" => self.name.as_str(),
            "forge_name" => self.field("name"),
            "version" => self.field("version"),
            "path" => self.root.to_string_lossy().into_owned(),
        }
    }
}

impl<'a> Dependency<'a> {
    fn read(entry: &'a Value) -> Option<Self> {
        let versions = entry.get("version_requirement").and_then(Value::as_str);
        Some(Self {
            full_name: entry.get("name")?.as_str()?.replace('/', "-"),
            versions: versions.unwrap_or(">= 0.0.0"),
        })
    }
}

impl std::fmt::Display for Dependency<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.full_name, self.versions)
    }
}
