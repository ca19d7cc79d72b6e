use std::os::unix::fs::PermissionsExt;

use bunraku_base::{CollectedLog, Set};
use bunraku_pki::{AltName, Identity, KeyKind, RequestDetails, Revocation, Trust};

use super::*;
use crate::test_settings::TestSettings;

pub(super) fn with_ca(settings: &str, test: impl FnOnce(&Authority<'_>, &TestSettings)) {
    let settings = TestSettings::new(settings);
    let log = CollectedLog::default();
    let authority = Authority::new(&settings, &log);
    authority.set_up(Some("root")).unwrap();
    test(&authority, &settings);
}

pub(super) fn request(details: RequestDetails) -> (String, PrivateKey) {
    let key = PrivateKey::from_pem(
        &PrivateKey::generate(KeyKind::Elliptic {
            curve: "prime256v1",
        })
        .unwrap(),
    )
    .unwrap();
    (Request::new(&details, &key).unwrap().to_pem(), key)
}

pub(super) fn named(name: &str) -> RequestDetails {
    RequestDetails {
        name: name.into(),
        ..RequestDetails::default()
    }
}

pub(super) fn enrol(authority: &Authority<'_>, name: &str) -> Identity {
    let (pem, key) = request(named(name));
    authority.submit(name, &pem).unwrap();
    authority.sign(name, None).unwrap();
    Identity {
        certificate: authority.certificate(name).unwrap().unwrap(),
        key,
    }
}

pub(super) fn verdict(authority: &Authority<'_>, identity: &Identity) -> String {
    let trust = Trust {
        authorities: authority.authorities().unwrap(),
        lists: authority.lists().unwrap(),
        revocation: Revocation::Chain,
    };
    trust
        .verify(identity)
        .map_or_else(|error| error.to_string(), |()| "good".into())
}

pub(super) fn reason<T>(outcome: Result<T, Refusal>) -> String {
    outcome.err().map_or("granted".into(), |refusal| {
        Diagnostic::from(refusal).to_string()
    })
}

#[test]
fn only_approved_names_and_extensions_are_issued() {
    let extension = |name: &str| RequestDetails {
        extensions: vec![(name.into(), "true".into())],
        ..named("n")
    };
    let alias = |name: &str| RequestDetails {
        alt_names: vec![AltName::parse(name).unwrap()],
        ..named("n")
    };
    let lenient = "allow_subject_alt_names=true allow_authorization_extensions=true";
    for (settings, details, expected) in [
        ("", alias("puppet"), "more names"),
        ("", alias("IP:192.0.2.1"), "more names"),
        ("", alias("n"), "granted"),
        ("", extension("pp_cli_auth"), "gives rights"),
        ("", extension("1.3.6.1.4.1.34380.1.3.99"), "gives rights"),
        ("", extension("pp_role"), "granted"),
        (lenient, alias("puppet"), "granted"),
        (lenient, extension("pp_cli_auth"), "granted"),
        (lenient, alias("*.example.test"), "wildcard"),
        (lenient, extension("2.5.29.19"), "none of Puppet's"),
    ] {
        with_ca(&format!("autosign=true {settings}"), |authority, _| {
            let said = reason(authority.submit("n", &request(details).0));
            assert!(said.contains(expected), "{said}");
            assert_eq!(
                authority.certificate("n").unwrap().is_some(),
                expected == "granted"
            );
            assert!(expected == "granted" || reason(authority.sign("n", None)).contains(expected));
        });
    }
}

#[test]
fn a_name_is_printable_and_is_the_one_inside() {
    with_ca("autosign=true", |authority, _| {
        for name in [
            "../n",
            "a/b",
            ".n",
            "-n",
            "N",
            "a b",
            "é",
            "a\x1b[2J",
            "a\nb",
            "*.test",
            "ca",
            &"n".repeat(251),
        ] {
            assert!(
                matches!(
                    authority.submit(name, &request(named(name)).0),
                    Err(Refusal::Conflict(_))
                ),
                "{name}"
            );
        }
        assert!(
            reason(authority.submit("n", &request(named("other\x1b")).0)).contains("other\\u{1b}")
        );
        assert!(authority.statuses().unwrap().is_empty());
    });
}

#[test]
fn a_request_must_be_signed_by_its_key() {
    with_ca("autosign=true", |authority, _| {
        let mut forged = Request::from_pem(&request(named("aaaa")).0).unwrap();
        let place = forged
            .der
            .windows(4)
            .position(|bytes| bytes == b"aaaa")
            .unwrap();
        forged.der[place] = b'b';
        assert!(
            reason(authority.submit("baaa", &forged.to_pem()))
                .contains("not signed by its own key")
        );
    });
}

#[test]
fn revoking_a_name_revokes_what_it_had_before_a_renewal() {
    with_ca("", |authority, _| {
        let old = enrol(authority, "n");
        let other = enrol(authority, "nn");
        let new = Identity {
            certificate: authority.renew(&old.certificate).unwrap(),
            key: old.key.clone(),
        };
        assert_eq!(
            [&old, &new].map(|each| verdict(authority, each)),
            ["good", "good"]
        );
        authority.revoke("n").unwrap();
        assert!(
            [&old, &new]
                .iter()
                .all(|each| verdict(authority, each).contains("revoked"))
        );
        assert_eq!(verdict(authority, &other), "good");
        assert!(reason(authority.renew(&new.certificate)).contains("no longer"));
    });
}

#[test]
fn a_former_holder_of_a_name_cannot_renew() {
    with_ca("", |authority, _| {
        let former = enrol(authority, "n");
        authority.delete("n").unwrap();
        enrol(authority, "n");
        assert!(reason(authority.renew(&former.certificate)).contains("no longer"));
    });
}

#[test]
fn revoking_the_intermediate_revokes_its_nodes() {
    with_ca("", |authority, settings| {
        let node = enrol(authority, "n");
        let lists = authority.lists().unwrap();
        let (_, root) = authority
            .signer(&settings.folder.path().join("ca/root_key.pem"))
            .unwrap();
        let later = root
            .list(Some(&lists[1]), &[2], Timestamp::now()..Timestamp::MAX)
            .unwrap();
        authority.update_lists(&later.to_pem()).unwrap();
        assert!(verdict(authority, &node).contains("revoked"));
        with_ca("", |stranger, _| {
            assert!(
                reason(authority.update_lists(&stranger.lists().unwrap()[1].to_pem()))
                    .contains("no authority")
            );
        });
    });
}

#[test]
fn lists_are_renewed_before_they_expire_and_keep_their_entries() {
    with_ca("", |authority, _| {
        let node = enrol(authority, "n");
        authority.revoke("n").unwrap();
        let before = authority.lists().unwrap();
        let renewed = |now| {
            authority.renew_lists(now).unwrap();
            authority
                .lists()
                .unwrap()
                .iter()
                .zip(&before)
                .filter(|(new, old)| new.der != old.der)
                .count()
        };
        assert_eq!(renewed(Timestamp::now()), 0);
        assert_eq!(
            renewed(before[0].expires.unwrap() - Duration::from_secs(30 * 86_400)),
            2
        );
        assert!(verdict(authority, &node).contains("revoked"));
    });
}

#[test]
fn signing_side_by_side_repeats_no_serial_number() {
    with_ca("", |authority, _| {
        std::thread::scope(|scope| {
            (0..16).for_each(|number| {
                drop(scope.spawn(move || enrol(authority, &format!("n{number}"))))
            })
        });
        let serials: Set<_> = authority
            .statuses()
            .unwrap()
            .into_iter()
            .map(|status| status.certificate.unwrap().serial)
            .collect();
        assert_eq!(serials.len(), 16);
    });
}

#[test]
fn a_signing_that_was_cut_short_is_not_done_twice() {
    with_ca("", |authority, settings| {
        enrol(authority, "n");
        settings.write("ca/requests/n.pem", &request(named("n")).0);
        let left_over =
            std::fs::File::open(settings.folder.path().join("ca/requests/n.pem")).unwrap();
        left_over.set_modified(std::time::UNIX_EPOCH).unwrap();
        settings.write("ca/inventory.txt", "0x0002 2020-01-01T00:00:00UTC 20");
        assert_eq!(authority.status("n").unwrap().unwrap().state, State::Signed);
        assert!(reason(authority.sign("n", None)).contains("no request that waits"));
        enrol(authority, "next");
        let inventory = authority.files.inventory().unwrap();
        assert_eq!(
            Vec::from_iter(inventory.iter().map(|issued| &issued.name)),
            ["next"]
        );
    });
}

#[test]
fn a_ca_is_never_replaced_and_its_keys_are_private() {
    with_ca("", |authority, settings| {
        assert!(
            authority
                .set_up(None)
                .unwrap_err()
                .to_string()
                .contains("ca_crt.pem exists")
        );
        for key in ["ca/ca_key.pem", "ca/root_key.pem"] {
            assert_eq!(
                settings
                    .folder
                    .path()
                    .join(key)
                    .metadata()
                    .unwrap()
                    .permissions()
                    .mode()
                    & 0o007,
                0
            );
        }
    });
}

#[test]
fn the_list_of_names_may_be_saved_in_any_way() {
    with_ca("", |authority, settings| {
        settings.write(
            "etc/autosign.conf",
            "\u{feff}One.test\r\n\r\n# café\r\n  *.lab.test \r\n",
        );
        for (name, is_signed) in [
            ("one.test", true),
            ("a.b.lab.test", true),
            ("lab.test", false),
            ("collab.test", false),
        ] {
            authority.submit(name, &request(named(name)).0).unwrap();
            assert_eq!(
                authority.certificate(name).unwrap().is_some(),
                is_signed,
                "{name}"
            );
        }
    });
}
