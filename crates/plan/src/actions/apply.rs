//! Compiles a catalog here, and applies it on the target.

use bunraku_base::{OrderedSet, Result};
use bunraku_catalog::Catalog;
use bunraku_compiler::Portable;
use bunraku_value::{Hash, Value, hash, json, yaml};

use super::{Job, text};
use crate::inventory::deep_merge;
use crate::transport::archive::Archive;
use crate::transport::{Output, quote};
use crate::{Failure, Fallible};

const APPLY_ERROR: &str = "bolt/apply-error";

/// Keeps a run away from the configuration and state of an agent on the target.
const FOLDERS: &str = r#"--modulepath "$work/files/modules" --confdir "$work/etc" --codedir "$work/etc" --vardir "$work/var" --publicdir "$work/var" --rundir "$work/var" --logdir "$work/var" --color false"#;

impl Job<'_> {
    pub(super) fn prepare(&self) -> Fallible<Hash> {
        let output = self.run_bunraku(
            "facts show --show-legacy --render-as json",
            "",
            self.modules(&OrderedSet::default())?,
        )?;
        let facts = json::parse(&text(&output.stdout), "the facts")
            .ok()
            .and_then(|facts| facts.as_hash().cloned());
        let mut facts = facts.ok_or_else(|| {
            Failure::new(
                APPLY_ERROR,
                format!("cannot gather facts: {}", text(&output.stderr).trim()),
            )
        })?;
        facts.insert("clientcert", &self.target.name);
        let own = &mut self.target.state().own;
        own.facts = deep_merge(&own.facts, &facts);
        own.features.push("puppet-agent".into());
        Ok(facts)
    }

    pub(super) fn apply(&self, code: &Portable) -> Fallible<Hash> {
        let catalog = self.compile(code).map_err(|error| {
            Failure::of(
                APPLY_ERROR,
                error.context(format_args!(
                    "the catalog for {} does not compile",
                    self.target
                )),
            )
        })?;
        let mut archive = self.modules(&module_files(&catalog))?;
        archive.bytes("catalog.json", catalog.to_json()?.as_bytes(), 0o600)?;
        let settings = ["apply-settings", "apply_settings"]
            .iter()
            .filter_map(|name| self.session.project.settings.get_str(name)?.as_hash());
        let flags =
            settings
                .flat_map(|settings| settings.iter())
                .map(|(name, value)| match value {
                    Value::Bool(on) => format!("--{}{name}", if *on { "" } else { "no-" }),
                    other => format!("--{name}={other}"),
                });
        let flags: String = flags
            .chain(self.options.noop.then(|| "--noop".into()))
            .map(|flag| quote(&flag) + " ")
            .collect();
        let command = format!(
            r#"apply --catalog "$work/files/catalog.json" --lastrunreport "$work/report.yaml" {flags}>&2"#
        );
        let output = self.run_bunraku(
            &command,
            r#"; cat "$work/report.yaml" 2>/dev/null"#,
            archive,
        )?;
        let report = yaml::parse_saved(&text(&output.stdout), "the report")
            .ok()
            .filter(|report| report.as_hash().is_some());
        report.map(summarized).ok_or_else(|| {
            Failure::new(
                APPLY_ERROR,
                format!(
                    "the catalog was not applied: {}",
                    text(&output.stderr).trim()
                ),
            )
        })
    }

    fn compile(&self, code: &Portable) -> Result<Catalog> {
        Ok(self
            .session
            .compiler_for(self.target, &code.variables)?
            .compile_portable(code)?
            .catalog)
    }

    fn run_bunraku(&self, arguments: &str, afterwards: &str, archive: Archive) -> Fallible<Output> {
        let command = format!(
            "{} {arguments} {FOLDERS} </dev/null{afterwards}",
            quote(&self.binary()?)
        );
        self.execute(&self.with_files().then(command), &archive.finish()?)
    }

    /// Every module's plugins, and these files of modules. On this machine, links do.
    fn modules(&self, files: &OrderedSet<String>) -> Fallible<Archive> {
        let mut archive = Archive::new();
        let modules = self.session.for_catalogs.modules();
        if self.connection.is_local()
            && self
                .connection
                .user(self.options.run_as.as_ref())
                .is_none_or(|user| user == "root")
        {
            modules
                .iter()
                .try_for_each(|(name, root)| archive.link(&format!("modules/{name}"), root))?;
            return Ok(archive);
        }
        let plugins = modules
            .iter()
            .flat_map(|(name, _)| ["lib", "facts.d"].map(|folder| format!("{name}/{folder}")));
        for name in plugins.chain(files.iter().cloned()) {
            let path = name
                .split_once('/')
                .and_then(|(module, inner)| Some(modules.root(module)?.join(inner)));
            path.filter(|path| path.exists()).map_or(Ok(()), |path| {
                archive.path(&format!("modules/{name}"), &path)
            })?;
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
        (!inner.split('/').any(|part| part == ".."))
            .then(|| format!("{module}/files/{}", inner.trim_matches('/')))
    });
    files.collect()
}

fn summarized(report: Value) -> Hash {
    let statuses = report
        .get("resource_statuses")
        .and_then(Value::as_hash)
        .cloned()
        .unwrap_or_default();
    let figures = report
        .get("metrics")
        .and_then(|metrics| metrics.get("resources")?.get("values"))
        .map_or(&[][..], Value::as_slice);
    let count = |name: &str| {
        figures
            .iter()
            .find_map(|figure| {
                figure
                    .as_slice()
                    .get(2)
                    .filter(|_| figure.as_slice()[0].as_str() == Some(name))?
                    .as_int()
            })
            .unwrap_or(0)
    };
    let changed = count("changed");
    let failed = count("failed");
    let skipped = count("skipped");
    let noop = (count("out_of_sync") - changed - failed).max(0);
    let unchanged = count("total") - changed - failed - skipped - noop;
    let summary = format!(
        "changed: {changed}, failed: {failed}, unchanged: {unchanged} skipped: {skipped}, noop: {noop}"
    );
    let mut value = hash! { "report" => report.clone(), "_output" => summary };
    if report.get("status").and_then(Value::as_str) == Some("failed") {
        let failures = statuses.iter().flat_map(|(name, status)| {
            let events = status.get("events").map_or(&[][..], Value::as_slice).iter();
            let failed = events
                .filter(|event| event.get("status").and_then(Value::as_str) == Some("failure"));
            failed.map(move |event| {
                format!(
                    "\n  {name}: {}",
                    event.get("message").cloned().unwrap_or_default()
                )
            })
        });
        value.insert(
            "_error",
            Failure::new(
                "bolt/resource-failure",
                format!("resources failed:{}", failures.collect::<String>()),
            )
            .to_data(),
        );
    }
    value
}
