//! The `package` type.

mod providers;

use bunraku_base::{Result, Str, bail, str_format};
use bunraku_value::Value;

pub use self::providers::PROVIDERS;
use crate::description::{Description, namevar, parameter, property};
use crate::providers::names;
use crate::values::text_of;
use crate::{Accepts, Declaration, Feature};

/// The values of `ensure` that are no version.
pub const STATES: &[&str] = &["present", "absent", "purged", "disabled", "latest"];

/// The packages of Puppet and of OpenVox, for which Bunraku's package with links stands in.
pub const OF_PUPPET: &[&str] = &[
    "facter",
    "openfact",
    "openvox-agent",
    "openvox-server",
    "openvoxdb-termini",
    "puppet",
    "puppet-agent",
    "puppet-terminus-puppetdb",
    "puppetdb-termini",
    "puppetserver",
];

pub const DESCRIPTION: Description = Description {
    name: "package",
    summary: "A software package.",
    title_patterns: &[(r"(?m)(.*)", &["name"])],
    providers: &names::<{ PROVIDERS.len() }>(PROVIDERS),
    features: &[
        Feature::new("installable", &["install"]),
        Feature::new("uninstallable", &["uninstall"]),
        Feature::new("upgradeable", &["update", "latest"]),
        Feature::new("purgeable", &["purge"]),
        Feature::new("reinstallable", &["reinstall"]),
        Feature::new("holdable", &["hold", "unhold"]),
        Feature::new("disableable", &["disable"]),
        Feature::new(
            "package_settings",
            &["package_settings_insync?", "package_settings"],
        ),
        Feature::new("install_only", &[]),
        Feature::new("install_options", &[]),
        Feature::new("supports_flavors", &[]),
        Feature::new("targetable", &[]),
        Feature::new("uninstall_options", &[]),
        Feature::new("version_ranges", &[]),
        Feature::new("versionable", &[]),
        Feature::new("virtual_packages", &[]),
    ],
    attributes: &[
        namevar("name", "The name that the package manager knows.").accepts(Accepts::STRING),
        namevar("provider", "The package manager."),
        namevar("command", "The gem or pip program to use.").needs("targetable"),
        property(
            "ensure",
            "installed, absent, purged, latest, a version or a range of versions.",
        )
        .accepts(Accepts::WordsOrAnything(STATES))
        .aliases(&[("installed", "present")])
        .default("present"),
        property(
            "package_settings",
            "Settings that only some providers know.",
        )
        .needs("package_settings"),
        property(
            "flavor",
            "The variant of a package, for providers that have them.",
        )
        .needs("supports_flavors"),
        property("mark", "hold pins the installed version; none releases it.")
            .words(&["hold", "none"])
            .needs("holdable"),
        parameter("source", "The file or URL to install from."),
        parameter("instance", "Read-only, and unused on Linux."),
        parameter("status", "Read-only, and unused on Linux."),
        parameter("adminfile", "Solaris only."),
        parameter(
            "responsefile",
            "A file of answers to the package's questions (debconf).",
        ),
        parameter(
            "configfiles",
            "Whether an upgrade keeps or replaces edited configuration files.",
        )
        .words(&["keep", "replace"])
        .default("keep"),
        parameter("category", "Read-only, and unused on Linux."),
        parameter("platform", "Read-only, and unused on Linux."),
        parameter("root", "Read-only, and unused on Linux."),
        parameter("vendor", "Read-only, and unused on Linux."),
        parameter("description", "Read-only, and unused on Linux."),
        parameter("allowcdrom", "true lets apt use cdrom sources.").accepts(Accepts::TRUE_OR_FALSE),
        parameter("enable_only", "Enables a dnf module without installing it.")
            .accepts(Accepts::Boolean),
        parameter(
            "install_only",
            "true for packages, such as kernels, of which several versions are installed at once.",
        )
        .accepts(Accepts::Boolean)
        .needs("install_only"),
        parameter(
            "install_options",
            "More arguments for the install command: strings, or hashes that become key=value.",
        )
        .needs("install_options"),
        parameter(
            "uninstall_options",
            "More arguments for the removal command.",
        )
        .needs("uninstall_options"),
        parameter(
            "allow_virtual",
            "Whether a package that provides the name will do.",
        )
        .accepts(Accepts::Boolean)
        .default("true")
        .needs("virtual_packages"),
        parameter(
            "reinstall_on_refresh",
            "true installs the package again on a refresh, where the provider can.",
        )
        .accepts(Accepts::TRUE_OR_FALSE)
        .default("false"),
    ],
    rules,
    ..Description::PLAIN
};

fn rules(declared: &Declaration) -> Result<()> {
    let ensure = declared.texts("ensure")?;
    if ensure.iter().any(|value| value.is_empty()) {
        return Err(declared.invalid("ensure", "a state or a version"));
    }
    if declared.has("enable_only") && ensure.first().is_some_and(|state| state == "disabled") {
        bail!("a module that is to be disabled can't have enable_only");
    }
    Ok(())
}

/// Refuses what is invalid under one provider. Attributes that it lacks the feature for are ignored.
pub fn validate_for_provider(
    declared: &Declaration,
    provider: &str,
    has_feature: &dyn Fn(&str) -> bool,
) -> Result<()> {
    for value in declared.texts("ensure")? {
        let needed = match value.as_str() {
            "present" | "absent" => continue,
            "purged" => "purgeable",
            "latest" => "upgradeable",
            "disabled" => "disableable",
            _ => "versionable",
        };
        if !has_feature(needed) {
            bail!("the provider {provider} can't do ensure => '{value}'");
        }
    }
    let counts = |name| {
        let feature = declared.attribute(name).and_then(|known| known.feature);
        declared.has(name) && feature.is_none_or(has_feature)
    };
    let ensure = declared.text("ensure")?.unwrap_or_default();
    if counts("mark") && matches!(ensure.as_str(), "absent" | "purged") {
        bail!("a package that is to be {ensure} can't have a mark");
    }
    if counts("flavor") && (ensure == "disabled" || declared.is_set("enable_only")?) {
        bail!("a flavor is installed, so it goes with neither ensure => disabled nor enable_only");
    }
    for name in ["install_options", "uninstall_options"] {
        if counts(name) {
            options(declared, name)?;
        }
    }
    Ok(())
}

/// The values of `ensure` that are in sync. The first is what gets set.
pub fn ensure(declared: &Declaration) -> Result<Vec<Str>> {
    let Some(given) = declared.get("ensure") else {
        return Ok(Vec::from_iter(declared.text("ensure")?));
    };
    // Puppet's providers take either Boolean for "install any version".
    if matches!(given, Value::Bool(_)) {
        return Ok(vec!["present".into()]);
    }
    let mut values = declared.texts("ensure")?;
    // In Puppet, the first version has the last word.
    let is_version = |value: &Str| !STATES.contains(&value.as_str());
    if let Some(place) = values.iter().position(is_version) {
        values.truncate(place + 1);
    }
    Ok(values)
}

/// The words of `install_options` or `uninstall_options`. A hash gives `key=value` for each entry,
/// in the order of the keys.
pub fn options(declared: &Declaration, name: &str) -> Result<Vec<Str>> {
    // Puppet puts quotes around a word with a space, and they reach the program.
    let word = |value: &Value| match value.unwrapped().as_str() {
        Some(text) if text.contains(' ') => Ok(str_format!("\"{}\"", text.replace('"', "\\\""))),
        Some(text) => Ok(Str::from(text)),
        None => Err(declared.invalid(name, "an array of strings and of hashes of strings")),
    };
    let mut words = Vec::new();
    for option in declared.get(name).map(Value::as_slice).unwrap_or_default() {
        let Some(entries) = option.unwrapped().as_hash() else {
            words.push(word(option)?);
            continue;
        };
        let mut entries: Vec<_> = entries.iter().collect();
        entries.sort_by_key(|(key, _)| text_of(key));
        for (key, value) in entries {
            words.push(str_format!("{}={}", word(key)?, word(value)?));
        }
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use bunraku_value::hash;

    use super::*;
    use crate::Provider;

    fn package() -> Declaration {
        Declaration::new("package", "p")
    }

    #[test]
    fn what_is_refused_depends_on_the_provider() {
        let accepts = |name, declared: &Declaration| {
            let provider = Provider::named(PROVIDERS, name).unwrap();
            validate_for_provider(declared, name, &|feature| provider.has_feature(feature)).is_ok()
        };
        let table = [
            (
                package().with("ensure", "absent").with("mark", "hold"),
                "dnf",
                "apt",
            ),
            (package().with("ensure", "1.0"), "apt", "dpkg"),
            (package().with("ensure", "purged"), "yum", "zypper"),
            (package().with("uninstall_options", 1), "apt", "gem"),
        ];
        for (declared, accepting, refusing) in table {
            assert!(accepts(accepting, &declared), "{declared:?}");
            assert!(!accepts(refusing, &declared), "{declared:?}");
        }
    }

    #[test]
    fn ensure_ends_at_its_first_version() {
        let several: Value = ["installed", "1", "2"].into_iter().collect();
        assert_eq!(
            ensure(&package().with("ensure", several)).unwrap(),
            ["present", "1"]
        );
        assert_eq!(
            ensure(&package().with("ensure", true)).unwrap(),
            ["present"]
        );
    }

    #[test]
    fn options_are_sorted_and_quoted() {
        let given = vec![
            Value::from("-z"),
            hash! { "-b" => "x y", "-a" => "1" }.into(),
        ];
        let declared = package().with("install_options", given);
        assert_eq!(
            options(&declared, "install_options").unwrap(),
            ["-z", "-a=1", "-b=\"x y\""]
        );
    }
}
