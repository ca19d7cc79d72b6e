//! `check`: finds mistakes in every branch of the code, with no node.
//!
//! A `Context` walks each file once and shows its parts to all the `rules`, which report
//! [`Finding`]s. A false error is worse than a missed one, so a name that may belong to code that
//! is not here is let pass, and listed in the [`Report`].

mod config;
mod context;
mod declarations;
mod erb;
mod finding;
mod output;
mod rules;
mod scope;
mod shape;

use std::path::{Path, PathBuf};

use bunraku_base::text::counted;
use bunraku_base::{Diagnostic, OrderedMap, Result, Set, Str, bail};
use bunraku_system::normalized;
use rayon::prelude::*;

pub(crate) use config::Config;
pub use finding::{Finding, Severity};
pub use rules::{RULES, Rule};

use crate::Setup;
use crate::project::layout::{extension, files_under};
use crate::project::{File, Project, Root, installed_modules};
use context::Context;

#[derive(Default)]
pub struct Report {
    /// Sorted by file and place.
    pub findings: Vec<Finding>,
    pub file_count: usize,
    /// Names that were let pass because they may belong to code that is not here. Sorted.
    pub unchecked_names: Vec<Str>,
    /// What else could not be checked.
    pub notes: Vec<String>,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.rule.severity == severity)
            .count()
    }

    fn absorb(mut self, other: Self) -> Self {
        self.findings.extend(other.findings);
        self.file_count += other.file_count;
        self.unchecked_names.extend(other.unchecked_names);
        self.notes.extend(other.notes);
        self
    }
}

/// Checks modules, environments and files, without the rules in `disabled`.
pub fn paths(paths: &[PathBuf], setup: &Setup, disabled: &[&str]) -> Result<Report> {
    let disabled = disabled
        .iter()
        .map(|code| Rule::named(code))
        .collect::<Result<Vec<_>>>()?;
    let mut roots: OrderedMap<Root, Vec<PathBuf>> = OrderedMap::default();
    for path in paths {
        path.metadata()
            .map_err(|cause| Diagnostic::io("read", path, &cause))?;
        for (root, covered) in Root::all(&normalized(path)) {
            roots.entry(root).or_default().push(covered);
        }
    }
    let mut report = Report::default();
    for (root, covered) in &roots {
        let mut config = Config::find(covered.first().map_or(root.folder(), PathBuf::as_path))?;
        config
            .disabled
            .extend(disabled.iter().map(|rule| rule.code));
        report = report.absorb(check_root(root, covered, setup, &config)?);
    }
    if report.file_count == 0 {
        let given: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        bail!(
            "found no manifests, templates or data to check in {}",
            given.join(", ")
        );
    }
    report.findings.sort_by(|a, b| a.order().cmp(&b.order()));
    report.findings.dedup_by(|a, b| a.order() == b.order());
    report.unchecked_names.sort();
    report.unchecked_names.dedup();
    Ok(report)
}

/// Checks the files of one root that lie in `covered`, the paths that were asked for.
fn check_root(root: &Root, covered: &[PathBuf], setup: &Setup, config: &Config) -> Result<Report> {
    let (folders, named): (Vec<&Path>, Vec<&Path>) = covered
        .iter()
        .map(PathBuf::as_path)
        .partition(|path| path.is_dir());
    let mut project = Project::load(root, setup, &named)?;
    // Nothing loads the manifests in a folder such as `examples`, so they are read only if asked
    // for.
    let unloaded = folders
        .iter()
        .filter(|folder| !project.files.keys().any(|path| path.starts_with(folder)));
    let loose: Vec<_> = unloaded
        .flat_map(|folder| files_under(folder))
        .filter(|path| extension(path) == "pp")
        .collect();
    if !loose.is_empty() {
        let from_disk: Vec<_> = loose.iter().map(|path| (path.as_path(), None)).collect();
        project = project.with_files(&from_disk);
    }
    let covered: Set<&Path> = covered.iter().map(PathBuf::as_path).collect();
    let mut installed = installed_modules(root.folder());
    // They are reported on only if they are named, or a folder between the environment and them is.
    let is_named = |folder: &Path| {
        let mut inside = folder.ancestors().take_while(|path| *path != root.folder());
        inside.any(|path| covered.contains(path))
    };
    installed.retain(|folder| covered.contains(root.folder()) && !is_named(folder));
    // A module's test fixtures are others' code too.
    let is_of_others = |path: &Path| path.ends_with("spec/fixtures") || installed.contains(path);
    let is_chosen = |file: &&File| {
        let mut outward = file
            .place
            .path
            .ancestors()
            .take_while(|path| covered.contains(path) || !is_of_others(path));
        outward.any(|path| covered.contains(path)) && !config.excludes(&file.place.path)
    };
    let chosen: Vec<_> = project
        .files
        .values()
        .map(|file| &**file)
        .filter(is_chosen)
        .collect();
    let mut report = files(&project, &chosen, config);
    if !installed.is_empty() {
        report.notes.push(format!(
            "Not checked: {} that the Puppetfile installs. Name their folder to check them too.",
            counted(installed.len(), "module")
        ));
    }
    // Freeing thousands of trees takes as long as checking them, so nobody waits for it.
    rayon::spawn(move || drop(project));
    Ok(report)
}

pub(crate) fn files(project: &Project, files: &[&File], config: &Config) -> Report {
    let each = || {
        files
            .par_iter()
            .map(|file| Context::check(project, file, config))
            .reduce(Report::default, Report::absorb)
    };
    let (of_templates, report) = rayon::join(|| erb::check(project, files, config), each);
    report.absorb(of_templates)
}
