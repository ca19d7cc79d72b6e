//! The `yumrepo` type.

use crate::description::{Description, namevar, parameter, property};

pub const DESCRIPTION: Description = Description {
    name: "yumrepo",
    summary: "A repository of yum or dnf. The value absent removes a setting.",
    providers: &["inifile"],
    attributes: &[
        namevar("name", "The repository's id, which names its section."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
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
    ..Description::PLAIN
};
