//! Settings that Bunraku does not honour, or for which it finds another value than Puppet.

use bunraku_base::CollectedLog;
use bunraku_settings::{Section, Settings, keys};

use crate::Verdict;
use crate::installed::Puppet;

/// Without these, Puppet would only log otherwise or be slower.
const HARMLESS: &str = "always_retry_plugins autoflush disable_i18n filetimeout localedest \
    localesource max_deprecations max_errors max_warnings merge_dependency_warnings \
    module_working_dir node_cache_terminus preferred_serialization_format puppet_trace puppetdlog \
    settings_catalog trace";

/// Those whose defaults depend on the package or the release. A server's other folders are in its
/// `conf.d`, which `puppet config` does not read.
const OF_AN_AGENT: &str = "certname confdir environment include_legacy_facts preprocess_deferred \
    server serverport ssldir vardir";
const OF_A_SERVER: &str = "certname confdir ssldir strict strict_variables";

/// `None` unless this machine is a server.
pub(crate) fn of_server(agent: &Settings, verdict: &Verdict) -> Option<Settings> {
    let check = verdict.check("settings");
    let log = CollectedLog::default();
    let server = agent.of_server(&log);
    let has_ca = server
        .as_ref()
        .is_ok_and(|server| server.get(keys::CAKEY).exists());
    if !has_ca && agent.puppetserver_folder().is_none() {
        return None;
    }
    for record in log.take() {
        check.failed(
            &record.diagnostic,
            "take it out if you can do without it, or keep this server on Puppet",
        );
    }
    let cure = "change that, or keep this server on Puppet";
    let mut server = server.inspect_err(|error| check.failed(error, cure)).ok()?;
    if let Err(error) = bunraku_server::check_takeover(&server) {
        check.failed(&error, cure);
    }
    // Its compiles must come out as the server's would.
    server.hide_environment();
    Some(server)
}

pub(crate) fn check(settings: &Settings, puppet: Option<&Puppet>, verdict: &Verdict) {
    let check = verdict.check("settings");
    let unhonoured = match settings.unhonoured() {
        Ok(unhonoured) => unhonoured,
        Err(error) => return check.failed(&error, "mend that setting"),
    };
    for (name, place) in unhonoured {
        let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
        let message = format!("the setting {name} has no effect in Bunraku{place}");
        if HARMLESS.split(' ').any(|harmless| harmless == name) {
            check.advise(message, "take it out, to be rid of a warning");
        } else {
            check.unsafe_since(
                message,
                "take it out if you can do without it, or keep this machine on Puppet",
            );
        }
    }
    let section = settings.section.name();
    let theirs = match puppet.map(|puppet| puppet.settings(settings.section)) {
        None => return check.covered(format_args!("those of [{section}] are known")),
        Some(Err(error)) => return check.failed(&error, "mend Puppet first"),
        Some(Ok(theirs)) => theirs,
    };
    let names = match settings.section {
        Section::Server => OF_A_SERVER,
        _ => OF_AN_AGENT,
    };
    for name in names.split(' ') {
        let ours = settings.value(name).unwrap_or_default().to_string();
        if let Some(theirs) = theirs.get(name).map(ToString::to_string)
            && theirs != ours
        {
            check.unsafe_since(
                format_args!(
                    "in [{section}], {name} is {theirs} for Puppet and {ours} for Bunraku"
                ),
                format_args!("run: bunraku config set {name} {theirs} --section {section}"),
            );
        }
    }
    check.covered(format_args!("those of [{section}], beside Puppet's"));
}
