//! The `yumrepo` type.

use bunraku_value::Value;

use crate::description::{Description, namevar, parameter, property};
use crate::values::text_of;
use crate::{Accepts, AttributeDescription};

const URL: Accepts = Accepts::Tested {
    expectation: "a URL of file, http, https or ftp",
    test: |value| is_absent_or(value, is_url),
};
const URLS: Accepts = Accepts::Tested {
    expectation: "URLs of file, http, https or ftp, with spaces between them",
    test: |value| {
        is_absent_or(value, |text| {
            text.trim_end() == text.trim() && text.split_ascii_whitespace().all(is_url)
        })
    },
};
const PROXY: Accepts = Accepts::Tested {
    expectation: "a URL or _none_",
    test: |value| is_absent_or(value, |text| matches!(text, "" | "_none_") || is_url(text)),
};
const NUMBER: Accepts = Accepts::Tested {
    expectation: "a whole number",
    test: |value| is_absent_or(value, |text| is_amount(text, &[])),
};
const RANK: Accepts = Accepts::Tested {
    expectation: "a whole number",
    test: |value| {
        is_absent_or(value, |text| {
            is_amount(text.strip_prefix('-').unwrap_or(text), &[])
        })
    },
};
const DURATION: Accepts = Accepts::Tested {
    expectation: "never, or a whole number that may end in d, h or m",
    test: |value| {
        is_absent_or(value, |text| {
            text == "never" || is_amount(text, &['d', 'h', 'm'])
        })
    },
};
const SPEED: Accepts = Accepts::Tested {
    expectation: "a whole number that may end in k, M or G",
    test: |value| is_absent_or(value, |text| is_amount(text, &['k', 'M', 'G'])),
};
const THROTTLE: Accepts = Accepts::Tested {
    expectation: "a whole number that may end in k, M, G or %",
    test: |value| is_absent_or(value, |text| is_amount(text, &['k', 'M', 'G', '%'])),
};

/// The values of a setting that is on or off.
pub const SWITCH: &[&str] = &["true", "false", "yes", "no", "1", "0", "absent"];

const fn switch(name: &'static str, summary: &'static str) -> AttributeDescription {
    property(name, summary).words(SWITCH)
}

pub const DESCRIPTION: Description = Description {
    name: "yumrepo",
    summary: "A repository of yum or dnf. The value absent removes a setting.",
    providers: &["inifile"],
    attributes: &[
        namevar("name", "The repository's id, which names its section."),
        property("ensure", "present or absent.").words(&["present", "absent"]),
        property("descr", "A description: the setting called name."),
        property("mirrorlist", "The URL of a list of mirrors.").accepts(URL),
        property("baseurl", "The URL of the repository.").accepts(URLS),
        switch("enabled", "Whether the repository is used."),
        switch("gpgcheck", "Whether packages' signatures are checked."),
        switch(
            "payload_gpgcheck",
            "Whether the signatures of packages' payloads are checked.",
        ),
        switch(
            "repo_gpgcheck",
            "Whether the metadata's signature is checked.",
        ),
        property("gpgkey", "The URL of the signing key.").accepts(URLS),
        property(
            "mirrorlist_expire",
            "Seconds for which the list of mirrors is kept.",
        )
        .accepts(NUMBER),
        property("include", "The URL of more configuration.").accepts(URL),
        property("exclude", "Patterns of packages to hide."),
        property(
            "gpgcakey",
            "The URL of the key that signs the signing keys.",
        )
        .accepts(URL),
        property("includepkgs", "Patterns of the only packages to use."),
        switch("enablegroups", "Whether package groups are used."),
        switch("module_hotfixes", "Whether modules' filtering is bypassed."),
        property("failovermethod", "roundrobin or priority.").accepts(Accepts::Words(&[
            "roundrobin",
            "priority",
            "absent",
        ])),
        switch("keepalive", "Whether connections are reused."),
        property("retries", "How often a download is tried.").accepts(NUMBER),
        property(
            "http_caching",
            "What a proxy may cache: packages, all or none.",
        )
        .accepts(Accepts::Words(&["packages", "all", "none", "absent"])),
        property("timeout", "Seconds to wait for a connection.").accepts(NUMBER),
        property("metadata_expire", "How long metadata is kept.").accepts(DURATION),
        switch("protect", "Whether the protectbase plugin guards it."),
        property("priority", "Its rank. A lower number wins.").accepts(RANK),
        property(
            "minrate",
            "Bytes a second below which a download counts as stalled.",
        )
        .accepts(NUMBER),
        property(
            "throttle",
            "The limit of a download's speed, in bytes a second or as a percentage.",
        )
        .accepts(THROTTLE),
        property(
            "bandwidth",
            "The bandwidth of which throttle is a percentage.",
        )
        .accepts(SPEED),
        property("cost", "Its cost, compared with other repositories.").accepts(NUMBER),
        property("proxy", "The URL of a proxy, or _none_.").accepts(PROXY),
        property("proxy_username", "The user for the proxy."),
        property("proxy_password", "The password for the proxy."),
        switch("s3_enabled", "Whether it is reached through S3."),
        property("sslcacert", "The path of the authorities to trust."),
        switch("sslverify", "Whether the server's certificate is checked."),
        property("sslclientcert", "The path of the client's certificate."),
        property("sslclientkey", "The path of the client's key."),
        property("metalink", "The URL of a metalink file.").accepts(URL),
        switch(
            "skip_if_unavailable",
            "Whether work goes on when it can't be reached.",
        ),
        switch("assumeyes", "Whether questions are answered with yes."),
        property(
            "deltarpm_percentage",
            "The largest delta worth using, as a percentage of the package.",
        )
        .accepts(NUMBER),
        property(
            "deltarpm_metadata_percentage",
            "The largest delta metadata worth fetching, as a percentage.",
        )
        .accepts(NUMBER),
        property("username", "The user for the repository."),
        property("password", "The password for the repository."),
        parameter("target", "Its file, in a folder of repositories."),
        parameter("provider", "The implementation to use."),
    ],
    ..Description::PLAIN
};

fn is_absent_or(value: &Value, test: fn(&str) -> bool) -> bool {
    text_of(value).is_some_and(|text| text == "absent" || test(&text))
}

/// Digits, and perhaps one of `units`.
fn is_amount(text: &str, units: &[char]) -> bool {
    let digits = text.strip_suffix(units).unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it has only what RFC 3986 allows in a path, and the signs in `more`.
fn is_escaped(text: &str, more: &str) -> bool {
    let is_allowed = |letter: char| {
        letter.is_ascii_alphanumeric()
            || "-._~!$&'()*+,;=:@/%".contains(letter)
            || more.contains(letter)
    };
    let starts_with_code = |rest: &str| rest.bytes().take_while(u8::is_ascii_hexdigit).count() >= 2;
    text.chars().all(is_allowed) && text.split('%').skip(1).all(starts_with_code)
}

/// As Ruby reads a URL: `$releasever` may stand in it, and `${releasever}` only in its query.
fn is_url(text: &str) -> bool {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    let (text, query) = text.split_once('?').unwrap_or((text, ""));
    let (scheme, rest) = text.split_once(':').unwrap_or_default();
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
        None => ("", rest),
    };
    let after_host = authority.rsplit(['@', ']']).next().unwrap_or_default();
    let (_, port) = after_host.split_once(':').unwrap_or_default();
    matches!(
        scheme.to_ascii_lowercase().as_str(),
        "file" | "http" | "https" | "ftp"
    ) && is_escaped(authority, "[]")
        && port.bytes().all(|byte| byte.is_ascii_digit())
        && is_escaped(path, "")
        && query.is_ascii()
        && is_escaped(fragment, "?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_setting_takes_its_own_kind_of_value() {
        let table = [
            ("enabled", "yes", "True"),
            (
                "baseurl",
                "https://u:p@a:8/$basearch\n file:///b",
                "a.example.test",
            ),
            ("baseurl", "", " http://a"),
            ("gpgkey", "absent", "http://a/${releasever}"),
            ("mirrorlist", "HTTP://[::1]/?a=${b}", "s3://a"),
            ("metalink", "http://a/%20", "http://a/100%"),
            ("proxy", "_none_", "http://a:port"),
            ("priority", "-1", "high"),
            ("metadata_expire", "6h", "6s"),
        ];
        for (name, good, bad) in table {
            let attribute = DESCRIPTION.attribute(name).unwrap();
            assert!(attribute.allows(&good.into()), "{good}");
            assert!(!attribute.allows(&bad.into()), "{bad}");
        }
    }
}
