//! OpenSSL's way to choose ciphers, as in `ECDHE+AESGCM:!AES128`. As there, it leaves TLS 1.3 alone.

use rustls::{CipherSuite, SupportedCipherSuite};

/// Every suite of TLS 1.2 that we have answers to these.
const COMMON_WORDS: &str = "ALL DEFAULT HIGH ECDH ECDHE EECDH kECDHE kEECDH TLSv1.2";

/// Each with its name in OpenSSL, and the other words that it answers to.
const SUITES: [(CipherSuite, &str); 6] = [
    (
        CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
        "ECDHE-ECDSA-AES256-GCM-SHA384 ECDSA aECDSA AES AES256 AESGCM",
    ),
    (
        CipherSuite::TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
        "ECDHE-RSA-AES256-GCM-SHA384 aRSA AES AES256 AESGCM",
    ),
    (
        CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
        "ECDHE-ECDSA-CHACHA20-POLY1305 ECDSA aECDSA CHACHA20",
    ),
    (
        CipherSuite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
        "ECDHE-RSA-CHACHA20-POLY1305 aRSA CHACHA20",
    ),
    (
        CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
        "ECDHE-ECDSA-AES128-GCM-SHA256 ECDSA aECDSA AES AES128 AESGCM",
    ),
    (
        CipherSuite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
        "ECDHE-RSA-AES128-GCM-SHA256 aRSA AES AES128 AESGCM",
    ),
];

/// As IANA and Java write it.
pub(crate) fn standard_name(suite: CipherSuite) -> String {
    let name = suite.as_str().unwrap_or_default();
    name.replace("TLS13_", "TLS_")
}

/// Those that answer to every word of `a+b`, or the one with that standard name.
fn matching(words: &str) -> Vec<CipherSuite> {
    let answers = |own: &str| {
        let known = || own.split(' ').chain(COMMON_WORDS.split(' '));
        words.split('+').all(|word| known().any(|one| one == word))
    };
    let found = SUITES
        .iter()
        .filter(|(suite, own)| answers(own) || standard_name(*suite) == words);
    found.map(|(suite, _)| *suite).collect()
}

fn chosen(list: &str) -> Vec<CipherSuite> {
    let mut chosen = Vec::new();
    let mut banned = Vec::new();
    for rule in list.split([':', ',', ' ']) {
        let suites = matching(rule.trim_start_matches(['!', '-', '+']));
        let named: Vec<_> = chosen
            .iter()
            .copied()
            .filter(|one| suites.contains(one))
            .collect();
        if rule.starts_with(['!', '-', '+']) {
            chosen.retain(|one| !named.contains(one));
        }
        match rule.chars().next() {
            Some('!') => banned.extend(suites),
            Some('-') => {}
            Some('+') => chosen.extend(named),
            _ => chosen.extend(
                suites
                    .into_iter()
                    .filter(|one| !named.contains(one) && !banned.contains(one)),
            ),
        }
    }
    chosen
}

/// Keeps those that `list` chooses, in its order. An empty list keeps all.
pub(crate) fn restrict(suites: &mut Vec<SupportedCipherSuite>, list: &str) {
    if list.is_empty() {
        return;
    }
    let chosen = chosen(list);
    let rank = |suite: &SupportedCipherSuite| chosen.iter().position(|one| *one == suite.suite());
    suites.retain(|suite| suite.tls13().is_some() || rank(suite).is_some());
    suites.sort_by_key(rank);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_chooses_as_in_openssl() {
        let places = |list| -> Vec<_> {
            let place = |suite| SUITES.iter().position(|(one, _)| *one == suite).unwrap();
            chosen(list).into_iter().map(place).collect()
        };
        assert_eq!(places("ECDHE-RSA-AES128-GCM-SHA256:RC4-MD5"), [5]);
        assert_eq!(places("TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,TLS_A"), [1]);
        assert_eq!(places("ECDHE+AESGCM:!AES128:AES128"), [0, 1]);
        assert_eq!(places("HIGH:-ECDSA:+AES256, CHACHA20 !aNULL"), [3, 5, 1, 2]);
    }
}
