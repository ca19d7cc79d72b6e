use std::time::Duration;

use super::*;

/// Made with OpenSSL, and valid for the years 2020 to 2040.
fn certificate(name: &str) -> CertificateDer<'static> {
    let path = format!("{}/testdata/{name}.pem", env!("CARGO_MANIFEST_DIR"));
    Certificate::from_pem(&std::fs::read_to_string(path).unwrap())
        .unwrap()
        .der
}

fn verdict(chain: &[&str], trusted: &str, host: &str, year: u64) -> Result<(), CertificateError> {
    let chain: Vec<_> = chain.iter().map(|name| certificate(name)).collect();
    assert!(has_odd_form(&chain[0]));
    let judge = Judge {
        trusted: &[certificate(trusted)],
        algorithms: crate::tls::provider().signature_verification_algorithms,
        now: UnixTime::since_unix_epoch(Duration::from_secs((year - 1970) * 31_557_600)),
    };
    judge.verify(&chain[0], &chain[1..], &host.try_into().unwrap())
}

#[test]
fn a_trusted_certificate_of_an_odd_form_is_accepted() {
    assert_eq!(
        verdict(&["self-signed"], "self-signed", "a.office.test", 2030),
        Ok(())
    );
    assert_eq!(
        verdict(&["version-1"], "root-p521", "files.test", 2030),
        Ok(())
    );
    assert_eq!(
        verdict(
            &["under-intermediate", "intermediate"],
            "root-p521",
            "files.test",
            2030
        ),
        Ok(())
    );
}

#[test]
fn every_other_check_still_holds() {
    use CertificateError::{Expired, NotValidForName, UnknownIssuer};
    let own = |host, year| verdict(&["self-signed"], "self-signed", host, year);
    assert_eq!(own("a.b.office.test", 2030), Err(NotValidForName));
    assert_eq!(own("a.office.test", 2050), Err(Expired));
    for chain in [
        &["self-signed"][..],
        &["under-intermediate"],
        &["forged"],
        &["under-version-1", "version-1"],
    ] {
        assert_eq!(
            verdict(chain, "root-p521", "files.test", 2030),
            Err(UnknownIssuer),
            "{chain:?}"
        );
    }
}
