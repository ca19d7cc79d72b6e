//! Keys that Bunraku can't use, and certificates and lists that are near their end.

use bunraku_enrolment::SslDir;
use bunraku_settings::Settings;
use jiff::{SignedDuration, Timestamp};

use crate::Verdict;

const NOTICE_DAYS: i64 = 30;
/// Every node has to fetch a renewed CA in time.
const AUTHORITY_NOTICE_DAYS: i64 = 180;

pub(crate) fn check(settings: &Settings, verdict: &Verdict) {
    let check = verdict.check("certificates");
    let ssl = SslDir(settings);
    if let Ok(None) = ssl.certificate() {
        return check.covered("this machine has none yet");
    }
    let (trust, identity) = match ssl.credentials() {
        Ok(credentials) => credentials,
        Err(error) => {
            return check.failed(
                &error,
                "enrol this machine again: 'ssl clean', then 'ssl bootstrap'",
            );
        }
    };
    let warn = |what: String, end: Timestamp, days: i64, cure: &str| {
        if end.duration_since(Timestamp::now()) < SignedDuration::from_hours(24 * days) {
            check.advise(format_args!("{what} ends on {}", end.strftime("%F")), cure);
        }
    };
    let own = &identity.certificate;
    let cure = "let the CA renew it, with allow_auto_renewal, or enrol this machine again";
    warn(
        format!("the certificate of {}", own.name),
        own.not_after,
        NOTICE_DAYS,
        cure,
    );
    for authority in &trust.authorities {
        let what = format!("the certificate of the CA '{}'", authority.name);
        warn(
            what,
            authority.not_after,
            AUTHORITY_NOTICE_DAYS,
            "on the CA, run: bunraku ca renew",
        );
    }
    for list in &trust.lists {
        let what = format!("the revocation list of {}", list.issuer);
        let cure = "Bunraku's server renews its own lists; get a newer one of any other authority";
        warn(
            what,
            list.expires.unwrap_or(Timestamp::MAX),
            NOTICE_DAYS,
            cure,
        );
    }
    check.covered(format_args!(
        "the key and the chain of {} can be used",
        own.name
    ));
}
