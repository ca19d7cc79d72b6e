use rcgen::{
    BasicConstraints, CertificateParams, CertificateRevocationListParams, DnType, IsCa, Issuer,
    KeyPair,
};
use x509_parser::prelude::{FromDer, X509CertificationRequest};

use super::*;

type Signer = Issuer<'static, KeyPair>;

fn issue(name: &str, serial: u64, last_year: i32, parent: Option<&Signer>) -> (Identity, Signer) {
    let key = KeyPair::generate().unwrap();
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.serial_number = Some(serial.into());
    params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    params.is_ca = if name == "node" {
        IsCa::NoCa
    } else {
        IsCa::Ca(BasicConstraints::Unconstrained)
    };
    let made = parent
        .map_or_else(
            || params.self_signed(&key),
            |parent| params.signed_by(&key, parent),
        )
        .unwrap();
    let certificate = Certificate::from_pem(&made.pem()).unwrap();
    (
        Identity {
            certificate,
            key: PrivateKey::from_pem(&key.serialize_pem()).unwrap(),
        },
        Issuer::new(params, key),
    )
}

fn list(signer: &Signer, revoked: u64, last_year: i32) -> RevocationList {
    let start = rcgen::date_time_ymd(2000, 1, 1);
    let revoked = rcgen::RevokedCertParams {
        serial_number: revoked.into(),
        revocation_time: start,
        reason_code: None,
        invalidity_date: None,
    };
    let params = CertificateRevocationListParams {
        this_update: start,
        next_update: rcgen::date_time_ymd(last_year, 1, 1),
        crl_number: 1.into(),
        issuing_distribution_point: None,
        revoked_certs: vec![revoked],
        key_identifier_method: rcgen::KeyIdMethod::Sha256,
    };
    RevocationList::all_from_pem(&params.signed_by(signer).unwrap().pem().unwrap())
        .unwrap()
        .remove(0)
}

#[test]
fn revocation_and_expiry_hold_along_the_chain() {
    let (root, root_signer) = issue("root", 1, 2999, None);
    let (middle, signer) = issue("middle", 2, 2999, Some(&root_signer));
    let ((node, _), (old, _)) = (
        issue("node", 3, 2999, Some(&signer)),
        issue("node", 4, 2001, Some(&signer)),
    );
    let verdict = |identity, revocation, (by_root, by_middle), last_year| {
        let lists = vec![
            list(&root_signer, by_root, 2999),
            list(&signer, by_middle, last_year),
        ];
        let trust = Trust {
            authorities: vec![middle.certificate.clone(), root.certificate.clone()],
            lists,
            revocation,
        };
        trust
            .verify(identity)
            .map_or_else(|error| error.to_string(), |()| "fine".into())
    };
    let mismatched = Identity {
        key: old.key.clone(),
        ..node.clone()
    };
    for (verdict, expected) in [
        (verdict(&node, Revocation::Chain, (9, 9), 2999), "fine"),
        (verdict(&node, Revocation::Chain, (2, 9), 2999), "revoked"),
        (verdict(&node, Revocation::Leaf, (2, 9), 2999), "fine"),
        (verdict(&node, Revocation::Leaf, (9, 3), 2999), "revoked"),
        (verdict(&node, Revocation::Off, (2, 3), 2002), "fine"),
        (
            verdict(&node, Revocation::Chain, (9, 9), 2002),
            "list of 'CN=middle' expired on 2002-01-01",
        ),
        (
            verdict(&old, Revocation::Chain, (9, 9), 2999),
            "'node' expired on 2001-01-01",
        ),
        (
            verdict(&mismatched, Revocation::Off, (9, 9), 2999),
            "private key",
        ),
    ] {
        assert!(verdict.contains(expected), "{verdict} lacks {expected}");
    }
    assert!(list(&signer, 9, 2999).is_signed_by(&middle.certificate));
    assert!(!list(&signer, 9, 2999).is_signed_by(&root.certificate));
}

#[test]
fn requests_are_signed_and_carry_their_details() {
    let mut details = RequestDetails {
        name: "né".into(),
        alt_names: vec![
            AltName::parse("DNS:shop").unwrap(),
            AltName::parse("IP:::1").unwrap(),
        ],
        attributes: vec![("challengePassword".into(), "sesame".into())],
        extensions: vec![("pp_role".into(), "web".into())],
    };
    for kind in [
        KeyKind::Rsa { bits: 2048 },
        KeyKind::Elliptic {
            curve: "prime256v1",
        },
        KeyKind::Elliptic { curve: "secp384r1" },
    ] {
        let key = PrivateKey::from_pem(&PrivateKey::generate(kind).unwrap()).unwrap();
        let der = Request::from_pem(&Request::new(&details, &key).unwrap().to_pem())
            .unwrap()
            .der;
        let (_, request) = X509CertificationRequest::from_der(&der).unwrap();
        request.verify_signature().unwrap();
        let info = &request.certification_request_info;
        assert_eq!(
            (info.subject.to_string(), info.attributes().len()),
            ("CN=né".into(), 2)
        );
        assert_eq!(request.requested_extensions().unwrap().count(), 2);
    }
    let key = issue("node", 1, 2999, None).0.key;
    for name in ["subjectAltName", "pp_rol", "7.7"] {
        details.extensions = vec![(name.into(), "x".into())];
        assert!(Request::new(&details, &key).is_err(), "{name}");
    }
}
