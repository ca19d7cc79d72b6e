//! Puppet's cached catalog in noop, by both.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use bunraku_base::{Diagnostic, Result, Source, error};
use bunraku_catalog::Catalog;
use bunraku_settings::{Settings, keys};
use bunraku_system::private_temporary_folder;
use bunraku_value::{Value, json, yaml};

use crate::installed::Puppet;
use crate::verdict::some_of;
use crate::{Verdict, own_resources, unread_log};

/// `apply` reads another section than the agent, so it is told these.
const PASSED_ON: &str = "certname libdir server serverport ssldir vardir";
const KEEP_PUPPET: &str = "change the resource so that both agree, or keep this node on Puppet";

/// What a run would do to one resource.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Deed {
    Change { resource: String, property: String },
    Fail(String),
}

impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Change { resource, property } => write!(f, "change {property} of {resource}"),
            Self::Fail(resource) => write!(f, "fail {resource}"),
        }
    }
}

/// Each with the message of its event.
type Deeds = BTreeMap<Deed, String>;

pub(crate) fn check(settings: &Settings, puppet: &Puppet, verdict: &Verdict) {
    let check = verdict.check("catalog");
    let name = format!("catalog/{}.json", settings.get(keys::NODE_NAME_VALUE));
    let path = settings.get(keys::CLIENT_DATADIR).join(name);
    if !path.exists() {
        let message = format_args!(
            "Puppet has no cached catalog at {}, so none was tried",
            path.display()
        );
        return check.advise(
            message,
            "let Puppet's agent run once without --noop, and try again",
        );
    }
    if let Err(error) = compare(&path, settings, puppet, verdict) {
        check.failed(&error, KEEP_PUPPET);
    }
}

fn compare(path: &Path, settings: &Settings, puppet: &Puppet, verdict: &Verdict) -> Result<()> {
    let check = verdict.check("catalog");
    let source = Source::read(path)?;
    let data = without_noop(json::parse(source.text(), source.name())?);
    let catalog = Catalog::from_value(&data)?;
    own_resources::check(&catalog, verdict);
    let count = catalog.resources.len();
    let report = bunraku_run::agent::rehearse(catalog, settings, unread_log())
        .map_err(|error| error.context("Bunraku refuses the catalog"))?;
    let ours = deeds(&report.to_value());
    let theirs = deeds(&puppets_report(&data, settings, puppet)?);
    for (who, own, other, others) in [
        ("Bunraku", &ours, "Puppet", &theirs),
        ("Puppet", &theirs, "Bunraku", &ours),
    ] {
        for (deed, cause) in own.iter().filter(|(deed, _)| !others.contains_key(*deed)) {
            check.unsafe_since(
                format_args!("{who} would {deed}, and {other} would not: {cause}"),
                KEEP_PUPPET,
            );
        }
    }
    let mut failing = Vec::new();
    for deed in ours.keys() {
        if let Deed::Fail(resource) = deed
            && theirs.contains_key(deed)
        {
            failing.push(resource);
        }
    }
    if !failing.is_empty() {
        check.advise(
            format_args!(
                "what fails for both was not compared: {}",
                some_of(&failing)
            ),
            "mend what a run with --noop shows, and try again",
        );
    }
    check.covered(format_args!(
        "{count} resources of the cached one, in noop by both"
    ));
    Ok(())
}

/// A resource with `noop => false` would be applied for real.
fn without_noop(mut catalog: Value) -> Value {
    let cleaned = |resource: &Value| {
        let mut resource = resource.as_hash().cloned().unwrap_or_default();
        if let Some(Value::Hash(parameters)) =
            resource.make_mut().get_mut(&Value::from("parameters"))
        {
            parameters.make_mut().shift_remove(&Value::from("noop"));
        }
        resource
    };
    let resources = catalog.get("resources").map_or(&[][..], Value::as_slice);
    let resources: Value = resources.iter().map(cleaned).collect();
    if let Value::Hash(fields) = &mut catalog {
        fields.insert("resources", resources);
    }
    catalog
}

fn puppets_report(catalog: &Value, settings: &Settings, puppet: &Puppet) -> Result<Value> {
    let folder = private_temporary_folder("bunraku-doctor")
        .map_err(|cause| error!("cannot make a temporary folder: {cause}"))?;
    let scratch = folder.path();
    let [file, report, nothing] =
        ["catalog.json", "report.yaml", "none"].map(|name| scratch.join(name));
    std::fs::write(&file, json::to_string(catalog)?)
        .map_err(|cause| Diagnostic::io("write", &file, &cause))?;
    let mut command = puppet
        .command(&[
            "apply",
            "--noop",
            "--ignoreschedules",
            "--no-graph",
            "--no-storeconfigs",
        ])
        .args([
            "--report",
            "--reports",
            "none",
            "--default_file_terminus",
            "rest",
        ])
        .args(["--environment", "production"]);
    for name in ["prerun_command", "postrun_command", "tags", "skip_tags"] {
        command = command.arg(format!("--{name}")).arg("");
    }
    for name in PASSED_ON.split(' ') {
        command = command
            .arg(format!("--{name}"))
            .arg(settings.value(name).unwrap_or_default().to_string());
    }
    for (name, path) in [
        ("catalog", &*file),
        ("lastrunreport", &report),
        ("lastrunfile", &scratch.join("summary.yaml")),
        ("statefile", &scratch.join("state.yaml")),
        ("transactionstorefile", &scratch.join("transactions.yaml")),
        ("environmentpath", scratch),
        ("basemodulepath", &nothing),
        ("route_file", &nothing),
    ] {
        command = command.arg(format!("--{name}")).arg(path);
    }
    let output = command.execute()?;
    if !report.exists() {
        let error = error!(
            "Puppet could not apply its cached catalog: {}",
            output.error_text().trim()
        );
        return Err(error.hint("let Puppet's agent run once, and try again"));
    }
    let source = Source::read(&report)?;
    yaml::parse_saved(source.text(), "Puppet's report")
}

fn deeds(report: &Value) -> Deeds {
    let mut deeds = Deeds::new();
    let statuses = report.get("resource_statuses").and_then(Value::as_hash);
    for (resource, status) in statuses.into_iter().flat_map(|all| all.iter()) {
        for event in status.get("events").map_or(&[][..], Value::as_slice) {
            let text = |key| event.get(key).and_then(Value::as_str);
            let deed = match (text("status"), text("property")) {
                (Some("failure"), _) => Deed::Fail(resource.to_string()),
                (Some("noop"), Some(property)) => Deed::Change {
                    resource: resource.to_string(),
                    property: property.into(),
                },
                _ => continue,
            };
            deeds.insert(deed, text("message").unwrap_or_default().into());
        }
        if status.get("failed").is_some_and(Value::is_truthy) {
            deeds
                .entry(Deed::Fail(resource.to_string()))
                .or_insert("see a run with --noop".into());
        }
    }
    deeds
}
