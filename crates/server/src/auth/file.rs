//! Finding `auth.conf`.

use std::sync::Arc;

use bunraku_base::{Log, Result, Source, error};
use bunraku_settings::{Settings, keys};

/// The one that `rest_authconfig` names, or else Puppet Server's, or else the one in the `confdir`.
pub(super) fn find(settings: &Settings, log: &dyn Log) -> Result<Option<Arc<Source>>> {
    let own = settings.get(keys::REST_AUTHCONFIG);
    if settings.is_set(keys::REST_AUTHCONFIG) {
        return Source::read(&own).map(Some);
    }
    let of_puppetserver = settings
        .puppetserver_folder()
        .map(|folder| folder.join("auth.conf"));
    let mut candidates = of_puppetserver.into_iter().chain([own]);
    let Some(path) = candidates.find(|file| file.exists()) else {
        return Ok(None);
    };
    let source = Source::read(&path)?;
    let is_old_rule = |line: &str| line.starts_with("path /") || line.starts_with("path ~");
    if source.text().lines().any(is_old_rule) {
        log.warn(error!(
            "{} has the form of Puppet 5, and is ignored as Puppet Server ignores it",
            source.name()
        ));
        return Ok(None);
    }
    Ok(Some(source))
}
