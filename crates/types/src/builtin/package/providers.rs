//! The native providers of `package`.

use crate::{Platform, Provider};

const DPKG: Provider = Provider {
    name: "dpkg",
    programs: &["dpkg"],
    features: &["holdable", "purgeable", "upgradeable", "virtual_packages"],
    defaults: &[("allow_virtual", "false")],
    ..Provider::PLAIN
};

const DNF: Provider = Provider {
    name: "dnf",
    programs: &["dnf"],
    helpers: &["rpm"],
    default_for: |platform| platform.fact("os.family") == "RedHat" && !is_before_dnf(platform),
    is_fallback: true,
    features: &[
        "install_only",
        "install_options",
        "purgeable",
        "upgradeable",
        "versionable",
        "virtual_packages",
    ],
    ..Provider::PLAIN
};

const GEM: Provider = Provider {
    name: "gem",
    programs: &["gem"],
    features: &[
        "install_options",
        "targetable",
        "uninstall_options",
        "upgradeable",
        "versionable",
    ],
    ..Provider::PLAIN
};

const PIP: Provider = Provider {
    name: "pip",
    programs: &["pip", "pip-python", "pip2", "pip-2"],
    features: &[
        "install_options",
        "targetable",
        "upgradeable",
        "versionable",
    ],
    ..Provider::PLAIN
};

/// In the order in which they are tried as the default.
pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "apt",
        programs: &["apt-get"],
        default_for: |platform| platform.fact("os.family") == "Debian",
        is_fallback: true,
        features: &[
            "holdable",
            "install_options",
            "purgeable",
            "upgradeable",
            "versionable",
            "virtual_packages",
        ],
        ..DPKG
    },
    DNF,
    Provider {
        name: "yum",
        programs: &["yum"],
        default_for: |platform| platform.fact("os.family") == "RedHat",
        ..DNF
    },
    Provider {
        name: "zypper",
        programs: &["zypper"],
        confine: |platform| (platform.fact("os.family") != "Suse").then_some("this is not SUSE"),
        default_for: |_| true,
        features: &[
            "install_options",
            "upgradeable",
            "versionable",
            "virtual_packages",
        ],
        ..Provider::PLAIN
    },
    Provider {
        name: "pacman",
        programs: &["pacman"],
        confine: |platform| {
            (platform.fact("os.family") != "Archlinux").then_some("this is not Arch Linux")
        },
        default_for: |_| true,
        features: &[
            "install_options",
            "purgeable",
            "uninstall_options",
            "upgradeable",
            "virtual_packages",
        ],
        ..Provider::PLAIN
    },
    Provider {
        name: "apk",
        programs: &["apk"],
        default_for: |platform| platform.fact("os.family") == "Alpine",
        is_fallback: true,
        features: &[
            "install_options",
            "purgeable",
            "uninstall_options",
            "upgradeable",
            "versionable",
        ],
        ..Provider::PLAIN
    },
    Provider {
        name: "dnfmodule",
        programs: &["dnf"],
        features: &[
            "disableable",
            "purgeable",
            "supports_flavors",
            "upgradeable",
            "versionable",
        ],
        ..Provider::PLAIN
    },
    DPKG,
    Provider {
        name: "rpm",
        programs: &["rpm"],
        features: &[
            "install_only",
            "install_options",
            "uninstall_options",
            "upgradeable",
            "versionable",
            "virtual_packages",
        ],
        ..Provider::PLAIN
    },
    GEM,
    // The gems of the Ruby that runs plugins.
    Provider {
        name: "puppet_gem",
        programs: &["/opt/puppetlabs/puppet/bin/gem", "gem"],
        ..GEM
    },
    Provider {
        name: "puppetserver_gem",
        programs: &["/opt/puppetlabs/bin/puppetserver", "puppetserver"],
        ..GEM
    },
    PIP,
    Provider {
        name: "pip2",
        programs: &["pip2"],
        ..PIP
    },
    Provider {
        name: "pip3",
        programs: &["pip3"],
        ..PIP
    },
];

fn is_before_dnf(platform: &dyn Platform) -> bool {
    matches!(platform.fact("os.release.major"), "4" | "5" | "6" | "7")
}
