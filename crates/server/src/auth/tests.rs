use bunraku_base::CollectedLog;
use bunraku_pki::{Claims, Issuer, KeyKind, PrivateKey, Role};
use bunraku_value::Value;
use jiff::Timestamp;

use super::*;
use crate::test_settings::TestSettings;

/// `name`, or `name/extension=value`. `-` has no certificate.
fn peer(who: &str) -> Option<Peer> {
    let key = PrivateKey::from_pem(
        &PrivateKey::generate(KeyKind::Elliptic {
            curve: "prime256v1",
        })
        .unwrap(),
    )
    .unwrap();
    let mut parts = who.split('/');
    let claims = Claims {
        name: parts.next().filter(|name| *name != "-")?.into(),
        public_key: key.public_key(),
        ..Claims::default()
    };
    let claims = parts
        .filter_map(|part| part.split_once('='))
        .fold(claims, |claims, (name, text)| {
            claims.with_extension(name, text)
        });
    let certificate = Issuer::root("ca", key).unwrap().certify(
        &claims,
        Role::Node,
        1,
        Timestamp::UNIX_EPOCH..Timestamp::MAX,
    );
    Some(Peer::new(certificate.unwrap(), &Value::Undef))
}

fn load(settings: &str, file: Option<&str>) -> Result<Rules> {
    let settings = TestSettings::new(settings);
    file.into_iter()
        .for_each(|text| settings.write("puppetserver/conf.d/auth.conf", text));
    Rules::load(&settings, &CollectedLog::default())
}

/// Each line is `yes` or `no`, who asks, the method and the address.
fn holds(rules: &Rules, table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let [expected, who, method, address] = line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            unreachable!("{line}")
        };
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let verdict = rules.check(
            method,
            &Target::parse(path, query).unwrap(),
            peer(who).as_ref(),
        );
        assert_eq!(verdict.is_ok(), expected == "yes", "{line}: {verdict:?}");
    }
}

#[test]
fn by_default_a_node_reaches_only_what_is_its_own() {
    let table = "
        yes web POST /puppet/v3/catalog/web
        yes web POST /puppet/v3/catalog/%77eb
        no web POST /puppet/v3/catalog/db
        no web POST /puppet/v3/catalog/*
        no web POST /puppet/v3/catalog/web/db
        no web POST /puppet/v3/catalog/db%2fweb
        no web PUT /puppet/v3/report/db
        no web PUT /puppet/v3/facts/db
        no web GET /puppet/v3/node/db
        no web POST /puppet/v4/catalog
        no web DELETE /puppet/v3/file_bucket_file/x
        no web GET /puppet-ca/v1/certificate_status/web
        no web GET /metrics
        no web GET /anything/else
        no - GET /metrics
        no - GET /puppet/v3/file_content/modules/a/b
        no - POST /puppet-ca/v1/certificate_renewal
        yes - PUT /puppet-ca/v1/certificate_request/web
        yes a/pp_cli_auth=true GET /metrics
        no a/pp_cli_auth=false GET /metrics
        no a/pp_cli_auth=true GET /puppet/v3/catalog/web";
    holds(&load("", None).unwrap(), table);
    holds(
        &load("metrics_allow=watcher", None).unwrap(),
        "yes watcher GET /metrics \n no web GET /metrics",
    );
}

#[test]
fn an_existing_file_replaces_the_defaults() {
    let file = r#"
        authorization: { version: 1, rules: [
          { match-request: { path: "/", type: path }, deny: "*", sort-order: 999, name: last }
          { match-request: { path: "^/own/(.+)$", type: regex, method: [get, put] }
            allow: ["$1.test", "*.$1.lab", "/^admin\\d$/"], deny: admin2, sort-order: 500, name: b }
          { match-request: { path: "/own/open", type: path }, allow-unauthenticated: true, sort-order: 500, name: a }
          { match-request: { path: "/role", type: path, query-params: { environment: [one, two] } }
            allow: [{ extensions: { pp_role: [x, y], "1.3.6.1.4.1.34380.1.2.1": z } }, { certname: boss }]
            sort-order: 1, name: c }
        ] }"#;
    let table = "
        yes web.test GET /own/web
        no web.test POST /own/web
        no web.test GET /own/db
        yes a.web.lab GET /own/web
        yes admin1 GET /own/web
        no admin2 GET /own/web
        yes - GET /own/open
        yes boss GET /role?environment=two
        no boss GET /role?environment=three
        no boss GET /role?environment=three&environment=two
        no boss GET /role
        yes n/pp_role=y/1.3.6.1.4.1.34380.1.2.1=z GET /role?environment=one
        no n/pp_role=y GET /role?environment=one
        no web GET /puppet/v3/node/web";
    holds(&load("", Some(file)).unwrap(), table);
    holds(
        &load("", Some(&format!("\u{feff}{}", file.replace('\n', "\r\n")))).unwrap(),
        table,
    );
    holds(
        &load("", Some("authorization.rules: []")).unwrap(),
        "no web GET /status/v1/simple",
    );
}

#[test]
fn what_is_not_understood_stops_the_server() {
    let rule = |extra: &str| {
        format!(
            "authorization.rules: [\n{{ name: a, sort-order: 1, match-request: {{ path: \"/\", type: path }}, {extra} }}]"
        )
    };
    for (file, expected) in [
        (
            rule("denny: web"),
            "auth.conf: rule 1, 'a': a rule cannot have 'denny'; did you mean 'deny'",
        ),
        (rule("allow: { extensions: {} }"), "not empty"),
        (rule("allow: { rbac: x }"), "'certname' or 'extensions'"),
        (
            rule("allow-unauthenticated: true, deny: web"),
            "allow-unauthenticated",
        ),
        ("other: 1".into(), "no list 'rules'"),
    ] {
        let error = load("", Some(&file)).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
