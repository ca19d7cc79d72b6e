//! Compiles a catalog here, and applies it on the target.

use bunraku_base::{OrderedSet, Result};
use bunraku_catalog::Catalog;
use bunraku_compiler::Portable;
use bunraku_value::{Hash, Value, hash, json, yaml};

use super::report::summarized;
use super::{Action, ActionOptions, Job, text};
use crate::hashes::deep_merge;
use crate::inventory::{AGENT_RUBY, Agent};
use crate::transport::archive::Archive;
use crate::transport::{Script, quote};
use crate::{Event, Failure, Fallible, Stream, TaskParameters};

const APPLY_ERROR: &str = "bolt/apply-error";

/// Keeps a run away from the configuration and state of an agent on the target.
pub(super) const FOLDERS: &str = concat!(
    r#"--modulepath "$work/files/modules" --confdir "$work/etc" --codedir "$work/etc" "#,
    r#"--vardir "$work/var" --publicdir "$work/var" --rundir "$work/var" --logdir "$work/var" "#,
    "--color false",
);

impl Job<'_> {
    /// `apply_prep`: gathers the target's facts, and keeps them for later catalogs.
    pub(super) fn prepare(&self) -> Fallible<Hash> {
        self.run_library_hook()?;
        let script = self
            .bunraku("facts show --show-legacy --render-as json")?
            .followed_by(format!("[ -x {AGENT_RUBY} ]"));
        let output =
            self.execute_with_files(self.modules(&OrderedSet::default())?, &script, None)?;
        let facts = json::parse(&text(&output.stdout), "the facts")
            .ok()
            .and_then(|facts| facts.as_hash().cloned());
        let mut facts = facts.ok_or_else(|| {
            Failure::new(
                APPLY_ERROR,
                format!("cannot gather facts: {}", text(&output.stderr).trim()),
            )
        })?;
        let host = facts
            .get_str("networking")
            .and_then(|all| all.get("fqdn")?.as_str());
        let certname = host.map_or_else(|| self.target.name.to_string(), str::to_lowercase);
        facts.insert("clientcert", certname);
        let mut state = self.target.state();
        state.own.facts = deep_merge(&state.own.facts, &facts);
        state.agent = if output.status == 0 {
            Agent::Installed
        } else {
            Agent::Pretended
        };
        Ok(facts)
    }

    /// Installs an agent, if the hook `puppet_library` says how and the target has none.
    fn run_library_hook(&self) -> Fallible<()> {
        let data = self.target.data();
        let Some(hook) = data.plugin_hooks.get_str("puppet_library") else {
            return Ok(());
        };
        if data.features.contains(&"puppet-agent".into()) {
            return Ok(());
        }
        let Some((task, parameters)) = self.session.library_task(hook)? else {
            return Ok(());
        };
        if self.options.noop {
            let step = format!("task {} on {}", task.name, self.target);
            self.session.note_left_out(step);
            return Ok(());
        }
        let run_as = hook.get("_run_as").map(|user| user.to_string().into());
        let options = ActionOptions {
            run_as: self.options.run_as.clone().or(run_as),
            ..ActionOptions::default()
        };
        let parameters = TaskParameters::Shared(parameters);
        let action = Action::Task { task, parameters };
        let value = self.session.run_on(self.target, &action, &options)?;
        match Failure::in_result(&value) {
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    pub(super) fn apply(&self, code: &Portable) -> Fallible<Hash> {
        let mut catalog = self.compile(code).map_err(|error| {
            let error = self.session.explain_unknown_name(error);
            let subject = format!("the catalog for {} does not compile", self.target);
            Failure::of(APPLY_ERROR, error.context(subject))
        })?;
        if self.session.noop {
            // A resource's own `noop => false` would overrule that of the run.
            for resource in &mut catalog.resources {
                resource.parameters.retain(|name, _| name != "noop");
            }
        }
        let mut archive = self.modules(&module_files(&catalog))?;
        let as_json = catalog.to_json()?;
        archive.bytes("catalog.json", as_json.as_bytes(), 0o600)?;
        let files = r#"--catalog "$work/files/catalog.json" --lastrunreport "$work/report.yaml""#;
        let command = format!("apply {files} {} >&2", self.flags().join(" "));
        let script = self
            .bunraku(&command)?
            .followed_by(r#"cat "$work/report.yaml" 2>/dev/null"#);
        let tell = |stream, line: &str| {
            let is_news = stream == Stream::Stderr && !line.starts_with("Notice: Applied catalog");
            if is_news && !self.options.is_private {
                self.session.operator.tell(Event::Change(self.target, line));
            }
        };
        let output = self.execute_with_files(archive, &script, Some(&tell))?;
        let report = yaml::parse_saved(&text(&output.stdout), "the report")
            .ok()
            .and_then(|report| report.as_hash().cloned());
        let Some(report) = report else {
            let message = format!(
                "the catalog was not applied: {}",
                text(&output.stderr).trim()
            );
            return Err(Failure::new(APPLY_ERROR, message));
        };
        let mut value = summarized(report, &catalog);
        let secret = hash! { "catalog" => json::parse(&as_json, "the catalog")? };
        value.insert("_sensitive", Value::sensitive(secret.into()));
        Ok(value)
    }

    /// The project's `apply-settings`, and noop, as quoted words.
    fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for key in ["apply-settings", "apply_settings"] {
            let Some(Value::Hash(settings)) = self.session.project.settings.get_str(key) else {
                continue;
            };
            for (name, value) in settings.iter() {
                flags.push(quote(&match value {
                    Value::Bool(true) => format!("--{name}"),
                    Value::Bool(false) => format!("--no-{name}"),
                    other => format!("--{name}={other}"),
                }));
            }
        }
        if self.options.noop {
            flags.push(quote("--noop"));
        }
        flags
    }

    fn compile(&self, code: &Portable) -> Result<Catalog> {
        let mut compiler = self.session.compiler_for(self.target, &code.variables)?;
        Ok(code.compile(&mut compiler)?.catalog)
    }

    /// A script that runs Bunraku on the target.
    fn bunraku(&self, arguments: &str) -> Fallible<Script> {
        let program = quote(&self.binary()?);
        Ok(Script::default().followed_by(format!("{program} {arguments} {FOLDERS} </dev/null")))
    }

    /// Every module's plugins, and these files of modules. A job that sees our files gets only links.
    pub(super) fn modules(&self, files: &OrderedSet<String>) -> Fallible<Archive> {
        let mut archive = Archive::new();
        let modules = self.session.for_catalogs.modules();
        let required = &self.options.required_modules;
        if self.sees_our_files() && required.is_empty() {
            for (name, root) in modules.iter() {
                archive.link(&format!("modules/{name}"), root)?;
            }
            return Ok(archive);
        }
        let plugins = modules
            .iter()
            .filter(|(name, _)| required.is_empty() || required.contains(name))
            .flat_map(|(name, _)| ["lib", "facts.d"].map(|folder| format!("{name}/{folder}")));
        for name in plugins.chain(files.iter().cloned()) {
            let path = name
                .split_once('/')
                .and_then(|(module, inner)| Some(modules.root(module)?.join(inner)));
            if let Some(path) = path
                && path.exists()
            {
                archive.path(&format!("modules/{name}"), &path)?;
            }
        }
        Ok(archive)
    }
}

/// What the catalog's `puppet:///modules/` addresses name, as `module/files/path`.
fn module_files(catalog: &Catalog) -> OrderedSet<String> {
    let values = catalog
        .resources
        .iter()
        .flat_map(|resource| resource.parameters.values())
        .flat_map(Value::as_slice);
    let files = values.filter_map(|value| {
        let path = percent_encoding::percent_decode_str(
            value.as_str()?.strip_prefix("puppet:///modules/")?,
        )
        .decode_utf8_lossy();
        let (module, inner) = path.split_once('/').unwrap_or((&path, ""));
        if inner.split('/').any(|part| part == "..") {
            return None;
        }
        Some(format!("{module}/files/{}", inner.trim_matches('/')))
    });
    files.collect()
}
