//! The rules without an `auth.conf`. They are Puppet Server's, and an administrator may also read
//! metrics and flush caches.

use bunraku_base::{Regex, Result};

use super::{Path, Rule, Who};

enum Audience {
    Public,
    AnyNode,
    /// The node that the path names.
    Itself,
    Administrator,
}

use Audience::*;

/// A path that starts with `^` is a pattern.
#[rustfmt::skip]
const RULES: [(&str, &str, Audience); 24] = [
    ("/status/v1/simple", "get", Public),
    ("/status/v1/services", "get", Public),
    ("/puppet-ca/v1/certificate/", "get", Public),
    ("/puppet-ca/v1/certificate_revocation_list/ca", "get", Public),
    ("/puppet-ca/v1/certificate_request", "get put", Public),
    ("/puppet-ca/v1/certificate_renewal", "post", AnyNode),
    ("/puppet-ca/v1/expirations", "get", AnyNode),
    ("/puppet-ca/v1/certificate_status", "get put delete", Administrator),
    ("^/puppet-ca/v1/certificate_revocation_list$", "put", Administrator),
    ("/puppet-ca/v1/clean", "put", Administrator),
    ("/puppet-ca/v1/sign", "post", Administrator),
    ("^/puppet/v3/catalog/([^/]+)$", "get post", Itself),
    ("^/puppet/v3/node/([^/]+)$", "get", Itself),
    ("^/puppet/v3/report/([^/]+)$", "put", Itself),
    ("^/puppet/v3/facts/([^/]+)$", "put", Itself),
    ("/puppet/v3/environments", "get", AnyNode),
    ("/puppet/v3/file_bucket_file", "get head post put", AnyNode),
    ("/puppet/v3/file_content", "get post", AnyNode),
    ("/puppet/v3/file_metadata", "get post", AnyNode),
    ("/puppet/v3/static_file_content", "get", AnyNode),
    ("/puppet/v3/tasks", "", AnyNode),
    ("/puppet-admin-api/v1/environment-cache", "delete", Administrator),
    ("/puppet-admin-api/v1/jruby-pool", "delete", Administrator),
    ("/metrics", "get", Administrator),
];

pub(super) fn rules() -> Result<Vec<Rule>> {
    let rule = |(path, methods, audience): &(&str, &str, Audience)| {
        let (name, who) = match audience {
            Public | AnyNode => ("any node", Who::Anyone),
            Itself => ("only the node itself", Who::Name("$1".into())),
            Administrator => ("only an administrator", Who::administrator()),
        };
        let path = if path.starts_with('^') {
            Path::Pattern(Regex::new(path)?)
        } else {
            Path::Prefix((*path).into())
        };
        let methods = methods.split_whitespace().map(String::from).collect();
        Ok(Rule {
            methods,
            is_public: matches!(audience, Public),
            allowed: vec![who],
            ..Rule::new(name, path)
        })
    };
    RULES.iter().map(rule).collect()
}
