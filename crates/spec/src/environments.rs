//! The environment that a spec's settings describe. Nothing of `puppet.conf` counts in it.

use std::path::PathBuf;
use std::sync::Arc;

use bunraku_base::{Result, Source};
use bunraku_compiler::{Environment, EnvironmentOptions, Manifest};
use bunraku_ruby::RunProcess;
use bunraku_settings::{Section, Setting, Settings, keys};
use bunraku_site::environments::{self, PRODUCTION};
use bunraku_syntax::ast::DefinitionKind;

use crate::questions::EnvironmentRequest;

/// Where Puppet's own test helper points every folder.
const NOWHERE: &str = "/dev/null";

pub(crate) fn bare_settings() -> Settings {
    let mut settings = Settings::new("apply", Section::User);
    settings.set(keys::CONFDIR, NOWHERE);
    settings.set(keys::CODEDIR, NOWHERE);
    settings.set(keys::VARDIR, NOWHERE);
    settings
}

pub(crate) fn options(request: &EnvironmentRequest, bare: &Settings) -> Result<EnvironmentOptions> {
    let mut settings = bare.clone();
    settings.set(keys::ENVIRONMENT, &request.name);
    for (name, value) in request.settings.iter() {
        let name = name.to_string();
        let text = value.to_string();
        bunraku_settings::check(&name, &text)?;
        if let Some(setting) = Setting::named(&name) {
            settings.set_flag(setting, &text);
        }
    }
    let usual = environments::options(&settings, PRODUCTION, Some(Manifest::None))?;
    let path = |text: &bunraku_base::Str| PathBuf::from(text.as_str());
    let modulepath = request.modulepath.as_ref();
    Ok(EnvironmentOptions {
        name: request.name.clone(),
        folder: request.folder.as_ref().map_or(NOWHERE.into(), path),
        modulepath: modulepath.map(|folders| folders.iter().map(path).collect()),
        basemodulepath: Vec::new(),
        vendored_modules: None,
        hiera_config: request.hiera_config.as_ref().map(path),
        native: usual.native && request.native,
        // A spec may stop in a debugger.
        plugin_timeout: None,
        plugin_cache: None,
        // A spec may write them.
        runs_specs: true,
        ..usual
    })
}

pub(crate) fn open(options: EnvironmentOptions, process: &RunProcess) -> Result<Arc<Environment>> {
    let environment = Environment::new(options)?;
    environment.run_plugins_in(process);
    Ok(environment)
}

/// An environment keeps the aliases that it has met, so such code needs one of its own.
pub(crate) fn defines_alias(code: &Arc<Source>) -> bool {
    if !code.text().contains("type") {
        return false;
    }
    let options = bunraku_syntax::Options {
        strict: bunraku_syntax::Strictness::Off,
        tasks: false,
    };
    bunraku_syntax::parse_manifest(code, options).is_ok_and(|parsed| {
        let mut definitions = parsed.tree.definitions.iter();
        definitions.any(|each| matches!(each.kind, DefinitionKind::TypeAlias { .. }))
    })
}
