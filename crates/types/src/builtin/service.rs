//! The `service` type.

use bunraku_base::{Result, bail};

use crate::description::{Description, namevar, parameter, property};
use crate::providers::names;
use crate::{Accepts, Declaration, Feature, Platform, Provider};

const BASE: Provider = Provider {
    name: "base",
    is_fallback: true,
    ..Provider::PLAIN
};

/// In the order in which they are tried as the default.
pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "systemd",
        programs: &["systemctl"],
        confine: |platform| (!platform.runs_systemd()).then_some("systemd is not running"),
        default_for: |_| true,
        features: &["enableable", "maskable"],
        ..BASE
    },
    Provider {
        name: "debian",
        helpers: &["update-rc.d", "invoke-rc.d", "service"],
        confine: |platform| platform.runs_systemd().then_some("systemd is running"),
        features: &["enableable"],
        ..BASE
    },
    Provider {
        name: "redhat",
        helpers: &["chkconfig", "service"],
        features: &["enableable"],
        ..BASE
    },
    Provider {
        name: "openrc",
        helpers: &["rc-service", "rc-update"],
        default_for: |platform| platform.fact("os.family") == "Gentoo",
        features: &["enableable"],
        ..BASE
    },
    Provider {
        name: "init",
        confine: confine_init,
        ..BASE
    },
    BASE,
    Provider {
        name: "service",
        ..BASE
    },
];

pub const DESCRIPTION: Description = Description {
    name: "service",
    summary: "A daemon: whether it runs, and whether it starts at boot.",
    providers: &names::<{ PROVIDERS.len() }>(PROVIDERS),
    features: &[
        Feature::new("refreshable", &["restart"]),
        Feature::new("enableable", &["enable", "disable", "enabled?"]),
        Feature::new("maskable", &["mask"]),
        Feature::new("delayed_startable", &["delayed_start"]),
        Feature::new("manual_startable", &["manual_start"]),
        Feature::new("configurable_timeout", &[]),
        Feature::new("controllable", &[]),
        Feature::new("flaggable", &[]),
        Feature::new("manages_logon_credentials", &[]),
    ],
    attributes: &[
        namevar("name", "The name that the service manager knows."),
        property("ensure", "running or stopped.")
            .words(&["running", "stopped"])
            .aliases(&[("true", "running"), ("false", "stopped")]),
        property("enable", "true, false or mask.")
            .words(&["true", "false", "manual", "mask", "delayed"])
            .needs("enableable"),
        property("logonaccount", "Windows only.").needs("manages_logon_credentials"),
        property("flags", "OpenBSD only.").needs("flaggable"),
        parameter("logonpassword", "Windows only.").needs("manages_logon_credentials"),
        parameter(
            "binary",
            "The daemon's program, where there is no service manager.",
        ),
        parameter(
            "hasstatus",
            "false looks in the process table, instead of asking the init script.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("true"),
        parameter("path", "The folders that hold init scripts.").accepts(Accepts::STRING),
        parameter(
            "pattern",
            "The regular expression to look for in the process table.",
        ),
        parameter("restart", "The command that restarts it."),
        parameter("start", "The command that starts it."),
        parameter("status", "A command that succeeds if it runs."),
        parameter("stop", "The command that stops it."),
        parameter("control", "HP-UX only."),
        parameter(
            "hasrestart",
            "false stops and starts, instead of restarting.",
        )
        .accepts(Accepts::TRUE_OR_FALSE),
        parameter("manifest", "Solaris only."),
        parameter("timeout", "Windows only.").needs("configurable_timeout"),
        parameter("provider", "The service manager."),
    ],
    ..Description::PLAIN
};

fn confine_init(platform: &dyn Platform) -> Option<&'static str> {
    if matches!(platform.fact("os.name"), "Debian" | "Ubuntu") {
        return Some("init scripts need the provider debian on this system");
    }
    if platform.fact("os.family") == "RedHat" {
        return Some("init scripts need the provider redhat on this system");
    }
    None
}

/// Refuses a value of `enable` that the provider can't set. One that has no say in booting ignores
/// them all.
pub fn validate_for_provider(
    declared: &Declaration,
    provider: &str,
    has_feature: &dyn Fn(&str) -> bool,
) -> Result<()> {
    if !has_feature("enableable") {
        return Ok(());
    }
    for value in declared.texts("enable")? {
        let needed = match value.as_str() {
            "mask" => "maskable",
            "manual" => "manual_startable",
            "delayed" => "delayed_startable",
            _ => continue,
        };
        if !has_feature(needed) {
            bail!("the provider {provider} can't do enable => {value}");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_needs_a_provider_that_can_or_one_that_ignores_enable() {
        let declared = Declaration::new("service", "s").with("enable", "mask");
        let accepts = |name| {
            let provider = Provider::named(PROVIDERS, name).unwrap();
            validate_for_provider(&declared, name, &|feature| provider.has_feature(feature)).is_ok()
        };
        assert_eq!(
            ["systemd", "debian", "base"].map(accepts),
            [true, false, true]
        );
    }
}
