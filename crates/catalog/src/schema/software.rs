//! Types for packages, their sources and services.

use super::description::{Description, namevar, parameter, property};

pub const PACKAGE: Description = Description {
    name: "package",
    summary: "A software package.",
    isomorphic: true,
    title_patterns: &[(r"(?m)(.*)", &["name"])],
    providers: &[
        "apk",
        "apt",
        "dnf",
        "dnfmodule",
        "dpkg",
        "gem",
        "pacman",
        "pip",
        "pip3",
        "puppet_gem",
        "rpm",
        "yum",
        "zypper",
    ],
    attributes: &[
        namevar("name", "The name that the package manager knows."),
        namevar("provider", "The package manager."),
        namevar("command", "The gem or pip program to use."),
        property(
            "ensure",
            "installed, absent, purged, latest, a version or a range of versions.",
        ),
        property(
            "package_settings",
            "Settings that only some providers know.",
        ),
        property(
            "flavor",
            "The variant of a package, for providers that have them.",
        ),
        property("mark", "hold pins the installed version; none releases it."),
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
        ),
        parameter("category", "Read-only, and unused on Linux."),
        parameter("platform", "Read-only, and unused on Linux."),
        parameter("root", "Read-only, and unused on Linux."),
        parameter("vendor", "Read-only, and unused on Linux."),
        parameter("description", "Read-only, and unused on Linux."),
        parameter("allowcdrom", "true lets apt use cdrom sources."),
        parameter("enable_only", "Enables a dnf module without installing it."),
        parameter(
            "install_only",
            "true for packages, such as kernels, of which several versions are installed at once.",
        ),
        parameter(
            "install_options",
            "More arguments for the install command: strings, or hashes that become key=value.",
        ),
        parameter(
            "uninstall_options",
            "More arguments for the removal command.",
        ),
        parameter(
            "allow_virtual",
            "Whether a package that provides the name will do.",
        ),
        parameter(
            "reinstall_on_refresh",
            "true installs the package again on a refresh, where the provider can.",
        ),
    ],
};

pub const SERVICE: Description = Description {
    name: "service",
    summary: "A daemon: whether it runs, and whether it starts at boot.",
    isomorphic: true,
    title_patterns: &[],
    providers: &[
        "base", "debian", "init", "openrc", "redhat", "service", "systemd",
    ],
    attributes: &[
        namevar("name", "The name that the service manager knows."),
        property("ensure", "running or stopped."),
        property("enable", "true, false or mask."),
        property("logonaccount", "Windows only."),
        property("flags", "OpenBSD only."),
        parameter("logonpassword", "Windows only."),
        parameter(
            "binary",
            "The daemon's program, where there is no service manager.",
        ),
        parameter(
            "hasstatus",
            "false looks in the process table, instead of asking the init script.",
        ),
        parameter("path", "The folders that hold init scripts."),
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
        ),
        parameter("manifest", "Solaris only."),
        parameter("timeout", "Windows only."),
        parameter("provider", "The service manager."),
    ],
};

pub const YUMREPO: Description = Description {
    name: "yumrepo",
    summary: "A repository of yum or dnf. The value absent removes a setting.",
    isomorphic: true,
    title_patterns: &[],
    providers: &["inifile"],
    attributes: &[
        namevar("name", "The repository's id, which names its section."),
        property("ensure", "present or absent."),
        property("descr", "A description: the setting called name."),
        property("mirrorlist", "The URL of a list of mirrors."),
        property("baseurl", "The URL of the repository."),
        property("enabled", "Whether the repository is used."),
        property("gpgcheck", "Whether packages' signatures are checked."),
        property(
            "payload_gpgcheck",
            "Whether the signatures of packages' payloads are checked.",
        ),
        property(
            "repo_gpgcheck",
            "Whether the metadata's signature is checked.",
        ),
        property("gpgkey", "The URL of the signing key."),
        property(
            "mirrorlist_expire",
            "Seconds for which the list of mirrors is kept.",
        ),
        property("include", "The URL of more configuration."),
        property("exclude", "Patterns of packages to hide."),
        property(
            "gpgcakey",
            "The URL of the key that signs the signing keys.",
        ),
        property("includepkgs", "Patterns of the only packages to use."),
        property("enablegroups", "Whether package groups are used."),
        property("module_hotfixes", "Whether modules' filtering is bypassed."),
        property("failovermethod", "roundrobin or priority."),
        property("keepalive", "Whether connections are reused."),
        property("retries", "How often a download is tried."),
        property(
            "http_caching",
            "What a proxy may cache: packages, all or none.",
        ),
        property("timeout", "Seconds to wait for a connection."),
        property("metadata_expire", "How long metadata is kept."),
        property("protect", "Whether the protectbase plugin guards it."),
        property("priority", "Its rank. A lower number wins."),
        property(
            "minrate",
            "Bytes a second below which a download counts as stalled.",
        ),
        property(
            "throttle",
            "The limit of a download's speed, in bytes a second or as a percentage.",
        ),
        property(
            "bandwidth",
            "The bandwidth of which throttle is a percentage.",
        ),
        property("cost", "Its cost, compared with other repositories."),
        property("proxy", "The URL of a proxy, or _none_."),
        property("proxy_username", "The user for the proxy."),
        property("proxy_password", "The password for the proxy."),
        property("s3_enabled", "Whether it is reached through S3."),
        property("sslcacert", "The path of the authorities to trust."),
        property("sslverify", "Whether the server's certificate is checked."),
        property("sslclientcert", "The path of the client's certificate."),
        property("sslclientkey", "The path of the client's key."),
        property("metalink", "The URL of a metalink file."),
        property(
            "skip_if_unavailable",
            "Whether work goes on when it can't be reached.",
        ),
        property("assumeyes", "Whether questions are answered with yes."),
        property(
            "deltarpm_percentage",
            "The largest delta worth using, as a percentage of the package.",
        ),
        property(
            "deltarpm_metadata_percentage",
            "The largest delta metadata worth fetching, as a percentage.",
        ),
        property("username", "The user for the repository."),
        property("password", "The password for the repository."),
        parameter("target", "The file of a new repository."),
        parameter("provider", "The implementation to use."),
    ],
};
