//! Policies: the classes that a project lists under `policies`, to be applied by name.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::names::is_module_name;
use bunraku_base::{OrderedSet, Source, Str, error};
use bunraku_compiler::{Compiler, Node, Portable};
use bunraku_system::{Access, Patterns, edit_file};
use bunraku_value::Value;

use crate::inventory::alternatives;
use crate::project::{FILE, create_file};
use crate::{Failure, Fallible, Project, Session};

const SETTING: &str = "policies";

impl Project {
    /// The names and globs, as they are written, each once.
    pub fn policies(&self) -> Fallible<Vec<Str>> {
        let Some(Value::Array(listed)) = self.settings.get_str(SETTING) else {
            let error = error!("{} lists no policies", self.folder.join(FILE).display())
                .hint("list classes under 'policies', or make one with 'bolt policy new NAME'");
            return Err(Failure::of("bolt/no-policies-error", error));
        };
        let names = listed.iter().map(|name| Str::from(name.to_string()));
        Ok(Vec::from_iter(names.collect::<OrderedSet<_>>()))
    }

    /// Writes an empty class, lists it, and gives its file. None is ever replaced.
    pub fn create_policy(&self, name: &str) -> Fallible<PathBuf> {
        let stem = self.stem_of("policy", "manifests", name);
        let stem = stem.map_err(|error| Failure::of("bolt/validation-error", error))?;
        let file = stem.with_extension("pp");
        if file.exists() {
            let message = format!("the policy {name} exists, in {}", file.display());
            return Err(Failure::new("bolt/existing-policy-error", message));
        }
        let write = || {
            // First, so that no class is left behind if it cannot be listed.
            let settings = bunraku_forge::project_with_entry(&self.folder, SETTING, name)?;
            create_file(&file, &format!("class {name} {{\n\n}}\n"))?;
            let project_file = self.folder.join(FILE);
            edit_file(&project_file, settings.as_bytes(), Access::mode(0o644))
        };
        write().map_err(|error| Failure::of("bolt/file-error", error))?;
        Ok(file)
    }
}

impl Session {
    /// The code that applies policies, whose names have commas between them.
    pub fn policy_code(self: &Arc<Self>, names: &str) -> Fallible<Portable> {
        let names: Vec<_> = names.split_terminator(',').collect();
        if names.is_empty() {
            return Err(Failure::new("bolt/cli-error", "name one policy or more"));
        }
        let mut listed = Vec::new();
        for pattern in self.project.policies().unwrap_or_default() {
            listed.extend(alternatives(&pattern).into_iter().map(Str::from));
        }
        let listed = Patterns::new(&listed);
        if let Some(name) = names.iter().find(|name| !listed.matches(name)) {
            let error = error!("the project has no policy '{name}'")
                .hint(format!("list it under '{SETTING}' in {FILE}"));
            return Err(Failure::of("bolt/unavailable-policy-error", error));
        }
        let environment = self.for_catalogs.clone();
        let mut compiler = Compiler::new(environment, Node::default(), self.log.clone())?;
        for name in &names {
            if !is_class(name, &mut compiler)? {
                let error = error!("the policy '{name}' is not a class")
                    .hint("define it in the folder 'manifests' of the project or of a module");
                return Err(Failure::of("bolt/unloadable-policy-error", error));
            }
        }
        let code = format!("include '{}'", names.join("', '"));
        Ok(Portable::manifest(&Source::inline("the policies", code))?)
    }
}

fn is_class(name: &str, compiler: &mut Compiler) -> Fallible<bool> {
    let canonical = bunraku_base::names::canonical(name);
    if !canonical.split("::").all(is_module_name) {
        return Ok(false);
    }
    let class = compiler.parse_type(&format!("Type[Class['{canonical}']]"))?;
    Ok(compiler.call("defined", &[class.into()], None)?.is_truthy())
}
