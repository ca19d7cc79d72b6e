//! Which environments there are, and dropping them from memory.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::{Result, Source, error};
use bunraku_compiler::{Environment, Manifest};
use bunraku_settings::keys;
use bunraku_site::environments;
use bunraku_value::{Hash, Value, hash, json};

use super::{Route, environment};
use crate::Server;
use crate::http::{Lane, Outcome, Request, Response};

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET", "/puppet/v3/environments", Lane::Files, list),
    Route::new(
        "GET",
        "/puppet/v3/environment_modules",
        Lane::Files,
        modules,
    ),
    Route::new(
        "DELETE",
        "/puppet-admin-api/v1/environment-cache",
        Lane::Files,
        flush,
    ),
    Route::new(
        "DELETE",
        "/puppet-admin-api/v1/jruby-pool",
        Lane::Files,
        flush,
    ),
];

/// One that cannot be read is left out, with a warning.
fn all(server: &Server) -> Vec<Arc<Environment>> {
    let mut all = Vec::new();
    for name in environments::all_names(&server.settings) {
        match environments::find(&server.settings, &name) {
            Ok(found) => all.extend(found),
            Err(fault) => server.log.warn(error!("leaving out {name}: {fault}")),
        }
    }
    all
}

fn list(server: &Server, _: &Request) -> Outcome {
    let mut described = Hash::default();
    for environment in all(server) {
        let settings = settings_of(&environment)?;
        described.insert(environment.name(), hash! { "settings" => settings });
    }
    let folders = server.settings.get(keys::ENVIRONMENTPATH);
    let search_paths = folders
        .iter()
        .map(|folder| format!("file://{}", folder.display()));
    Response::json(&Value::Hash(hash! {
        "search_paths" => search_paths.collect::<Value>(),
        "environments" => described,
    }))
}

fn settings_of(environment: &Environment) -> Result<Hash> {
    let manifest = match &environment.manifest {
        Manifest::Path(path) => path.display().to_string(),
        _ => "no_manifest".into(),
    };
    let timeout = match environment.timeout()? {
        Duration::MAX => Value::from("unlimited"),
        time => Value::from(time.as_secs() as i64),
    };
    let modulepath = environment
        .modulepath
        .iter()
        .map(|folder| folder.display().to_string());
    Ok(hash! {
        "modulepath" => modulepath.collect::<Value>(),
        "manifest" => manifest,
        "environment_timeout" => timeout,
        "config_version" => environment.config_version.clone().unwrap_or_default(),
    })
}

fn modules(server: &Server, request: &Request) -> Outcome {
    Response::json(&match request.parameter("environment") {
        Some(_) => modules_of(&*environment(server, request)?),
        None => all(server).iter().map(|each| modules_of(each)).collect(),
    })
}

fn modules_of(environment: &Environment) -> Value {
    let modules = environment
        .modules()
        .iter()
        .map(|(name, root)| hash! { "name" => name, "version" => version_of(root) });
    hash! { "modules" => modules.collect::<Value>(), "name" => environment.name() }.into()
}

fn version_of(module: &Path) -> Option<Value> {
    let metadata = Source::read_with(&module.join("metadata.json"), |text| json::parse(text, ""));
    metadata.ok()?.get("version").cloned()
}

fn flush(server: &Server, request: &Request) -> Outcome {
    server.environments.flush(request.parameter("environment"));
    Ok(Response::empty(204))
}
