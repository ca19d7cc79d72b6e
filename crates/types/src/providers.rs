//! The native providers of a type that has several, and the choice of the default one.

use bunraku_base::Result;

use crate::Declaration;
use crate::builtin::{package, service};

/// What is asked of a machine to choose a provider for it.
pub trait Platform {
    /// A fact that is a string, by a dotted name. Empty if there is none.
    fn fact(&self, name: &str) -> &str;

    fn has_program(&self, program: &str) -> bool;

    /// Whether systemd is process 1.
    fn runs_systemd(&self) -> bool;
}

#[derive(Debug)]
pub struct Provider {
    pub name: &'static str,
    /// The names under which its program may be installed. Empty if it needs none.
    pub programs: &'static [&'static str],
    /// Further programs, all of which it needs.
    pub helpers: &'static [&'static str],
    /// Why it can't work on a system, whatever is installed there.
    pub confine: fn(&dyn Platform) -> Option<&'static str>,
    pub default_for: fn(&dyn Platform) -> bool,
    /// Whether it can be the default on a system that has none of its own.
    pub is_fallback: bool,
    pub features: &'static [&'static str],
    /// The attributes whose defaults it changes, each with its own.
    pub defaults: &'static [(&'static str, &'static str)],
}

impl Provider {
    /// What a provider says unless it says otherwise.
    pub(crate) const PLAIN: Self = Self {
        name: "",
        programs: &[],
        helpers: &[],
        confine: |_| None,
        default_for: |_| false,
        is_fallback: false,
        features: &[],
        defaults: &[],
    };

    pub fn named(providers: &'static [Self], name: &str) -> Option<&'static Self> {
        providers.iter().find(|provider| provider.name == name)
    }

    /// The first suitable one that is meant for this system, or else the first suitable fallback.
    pub fn default_of(
        providers: &'static [Self],
        platform: &dyn Platform,
    ) -> Option<&'static Self> {
        let meant = providers.iter().filter(|one| (one.default_for)(platform));
        let fallbacks = providers.iter().filter(|one| one.is_fallback);
        let mut candidates = meant.chain(fallbacks);
        candidates.find(|one| one.why_unsuitable(platform).is_none())
    }

    /// The first of its programs that is installed.
    pub fn program(&self, platform: &dyn Platform) -> Option<&'static str> {
        let mut programs = self.programs.iter().copied();
        programs.find(|program| platform.has_program(program))
    }

    pub fn why_unsuitable(&self, platform: &dyn Platform) -> Option<String> {
        if let Some(reason) = (self.confine)(platform) {
            return Some(reason.into());
        }
        let missing = match self.program(platform) {
            None if !self.programs.is_empty() => self.programs.first(),
            _ => self.helpers.iter().find(|one| !platform.has_program(one)),
        };
        missing.map(|program| format!("{program} is not installed"))
    }

    pub fn has_feature(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }

    /// The default of an attribute, if this provider has one of its own.
    pub fn default(&self, attribute: &str) -> Option<&'static str> {
        let found = self.defaults.iter().find(|(name, _)| *name == attribute);
        found.map(|(_, value)| *value)
    }
}

/// Empty for a type that has no choice among providers.
pub fn providers_of(type_name: &str) -> &'static [Provider] {
    match type_name {
        "package" => package::PROVIDERS,
        "service" => service::PROVIDERS,
        _ => &[],
    }
}

/// Refuses what the provider of this name can't do, if it is a native one.
pub fn validate_for_provider(declared: &Declaration, name: &str) -> Result<()> {
    let Some(provider) = Provider::named(providers_of(&declared.type_name), name) else {
        return Ok(());
    };
    let has_feature = |feature: &str| provider.has_feature(feature);
    match declared.type_name.as_str() {
        "package" => package::validate_for_provider(declared, name, &has_feature),
        _ => service::validate_for_provider(declared, name, &has_feature),
    }
}

/// The providers that come with Puppet, for any system. Empty for a type that a module brings.
pub fn providers_in_puppet(type_name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let names = match type_name {
        "exec" => "posix shell windows",
        "file" => "posix windows",
        "group" => "aix directoryservice groupadd ldap pw windows_adsi",
        "package" => {
            "aix appdmg apple apt aptitude aptrpm blastwave dnf dnfmodule dpkg fink freebsd gem \
             hpux macports nim openbsd opkg pacman pip pip2 pip3 pkg pkgdmg pkgin pkgng pkgutil \
             portage ports portupgrade puppet_gem puppetserver_gem rpm rug sun sunfreeware tdnf \
             up2date urpmi windows xbps yum zypper"
        }
        "service" => {
            "base bsd daemontools debian freebsd gentoo init launchd openbsd openrc openwrt rcng \
             redhat runit service smf src systemd upstart windows"
        }
        "user" => "aix directoryservice hpux ldap openbsd pw user_role_add useradd windows_adsi",
        _ => "",
    };
    names.split_whitespace()
}

/// For a description's `providers`. `N` is their number.
pub(crate) const fn names<const N: usize>(providers: &[Provider]) -> [&'static str; N] {
    let mut names = [""; N];
    let mut index = 0;
    while index < N {
        names[index] = providers[index].name;
        index += 1;
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The family, the major release, and the programs. `systemd` among these is process 1.
    struct Machine(&'static str, &'static str, &'static str);

    impl Platform for Machine {
        fn fact(&self, name: &str) -> &str {
            match name {
                "os.release.major" => self.1,
                _ => self.0,
            }
        }

        fn has_program(&self, program: &str) -> bool {
            self.2.split(' ').any(|installed| installed == program)
        }

        fn runs_systemd(&self) -> bool {
            self.has_program("systemd")
        }
    }

    #[test]
    fn the_system_decides_before_what_is_installed() {
        let all = "apt-get dnf yum rpm zypper gem";
        let scripts = "systemctl update-rc.d invoke-rc.d service";
        let table = [
            ("package", Machine("Debian", "13", all), Some("apt")),
            ("package", Machine("RedHat", "9", all), Some("dnf")),
            ("package", Machine("RedHat", "7", all), Some("yum")),
            ("package", Machine("RedHat", "2", "yum rpm"), Some("yum")),
            ("package", Machine("Suse", "15", all), Some("zypper")),
            ("package", Machine("Other", "1", "gem zypper"), None),
            ("service", Machine("Debian", "13", scripts), Some("debian")),
            (
                "service",
                Machine("Suse", "15", "systemd systemctl"),
                Some("systemd"),
            ),
            ("service", Machine("Suse", "15", "systemctl"), Some("init")),
            ("service", Machine("RedHat", "9", "systemctl"), Some("base")),
        ];
        for (type_name, machine, expected) in table {
            let chosen = Provider::default_of(providers_of(type_name), &machine);
            assert_eq!(chosen.map(|provider| provider.name), expected);
        }
    }
}
