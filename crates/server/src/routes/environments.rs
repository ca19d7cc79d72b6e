//! Which environments there are, and dropping them from memory.

use std::path::Path;
use std::time::Duration;

use bunraku_base::{Result, Source, error, names};
use bunraku_compiler::{Environment, Manifest};
use bunraku_value::{Hash, Value, hash, json};

use super::{Route, environment};
use crate::http::{Lane, Outcome, Request, Response};
use crate::{Server, environments};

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

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// One that cannot be read is left out, with a warning.
fn all(server: &Server) -> Vec<std::sync::Arc<Environment>> {
    let settings = server.settings();
    let search_path = settings.text("environmentpath");
    let entries = search_path
        .split(':')
        .filter_map(|folder| Path::new(folder).read_dir().ok())
        .flatten()
        .flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| names::is_environment_name(name))
        .collect();
    names.sort();
    names.dedup();
    let read = |name: &String| {
        server
            .site
            .environment(name)
            .map_err(|fault| server.log.warn(error!("leaving out {name}: {fault}")))
            .ok()?
    };
    names.iter().filter_map(read).collect()
}

fn list(server: &Server, _: &Request) -> Outcome {
    let describe = |environment: &Environment| -> Result<Hash> {
        let timeout = environments::timeout(environment, &*server.site)?;
        let settings = hash! {
            "modulepath" => environment.modulepath.iter().map(|folder| text(folder)).collect::<Value>(),
            "manifest" => if let Manifest::Path(path) = &environment.manifest { text(path) } else { "no_manifest".into() },
            "environment_timeout" => if timeout == Duration::MAX { "unlimited".into() } else { Value::from(timeout.as_secs() as i64) },
            "config_version" => environment.config_version.clone().unwrap_or_default(),
        };
        Ok(hash! { "settings" => settings })
    };
    let environments = all(server)
        .iter()
        .map(|each| Ok((each.name().clone(), describe(each)?)))
        .collect::<Result<Hash>>()?;
    let search_paths: Value = server
        .settings()
        .text("environmentpath")
        .split(':')
        .map(|folder| format!("file://{folder}"))
        .collect();
    Response::json(&hash! { "search_paths" => search_paths, "environments" => environments }.into())
}

fn modules(server: &Server, request: &Request) -> Outcome {
    let version = |root: &Path| {
        Source::read_with(&root.join("metadata.json"), |text| json::parse(text, ""))
            .ok()?
            .get("version")
            .cloned()
    };
    let describe = |environment: &Environment| {
        let modules = environment
            .modules()
            .iter()
            .map(|(name, root)| hash! { "name" => name, "version" => version(root) });
        Value::from(hash! { "modules" => modules.collect::<Value>(), "name" => environment.name() })
    };
    Response::json(&match request.parameter("environment") {
        Some(_) => describe(&*environment(server, request)?),
        None => all(server).iter().map(|each| describe(each)).collect(),
    })
}

fn flush(server: &Server, request: &Request) -> Outcome {
    server.environments.flush(request.parameter("environment"));
    Ok(Response::empty(204))
}
