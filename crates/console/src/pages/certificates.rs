//! Requests that wait, and certificates by their end.

use askama::Template;
use jiff::Timestamp;

use super::{Outcome, Visit};
use crate::paging::{Pager, Window};
use crate::parts::{self, Badge, Choice, Choices};
use crate::show::number;
use crate::{Certificates, Expiry, SigningRequest, address};

#[derive(Template)]
#[template(path = "certificates.html")]
struct CertificatesPage<'a> {
    all: &'a Certificates,
    tabs: Choices,
    shows_waiting: bool,
    waiting: &'a [SigningRequest],
    signed: &'a [Expiry],
    pager: Pager,
    now: Timestamp,
}

impl CertificatesPage<'_> {
    fn badge(&self, expiry: &Expiry) -> Badge {
        let (kind, label) = if expiry.end <= self.now {
            ("failed", "Expired")
        } else if expiry.notice <= self.now {
            ("cached", "Expires soon")
        } else {
            ("unchanged", "Valid")
        };
        Badge { kind, label }
    }
}

/// Anyone may send a request, so a name that a shell would read as more is not offered for pasting.
fn signing_command(name: &str) -> Option<String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let is_safe = name.chars().all(is_plain) && !name.starts_with('-');
    is_safe.then(|| format!("bunraku ca sign --certname {name}"))
}

/// How many have ended or will soon.
pub(super) fn expiring(visit: &Visit<'_>) -> usize {
    let is_due = |expiry: &Expiry| expiry.notice <= visit.now;
    let own = visit.certificates.own.iter().filter(|own| is_due(own));
    own.count() + visit.certificates.signed.partition_point(is_due)
}

fn part<'l, T>(list: &'l [T], window: &Window) -> &'l [T] {
    let rest = list.get(window.offset()..).unwrap_or_default();
    &rest[..rest.len().min(window.size)]
}

pub(super) fn list(visit: &Visit<'_>) -> Outcome {
    let all = visit.certificates;
    let shows_waiting = match visit.address.get("tab") {
        "" => !all.waiting.is_empty(),
        tab => tab == "waiting",
    };
    let choice = |tab, label, count: usize, is_current| Choice {
        label: format!("{label} ({})", number(count)),
        address: address::to("certificates").with("tab", tab),
        is_current,
    };
    let total = if shows_waiting {
        all.waiting.len()
    } else {
        all.signed.len()
    };
    let window = Window::of(&visit.address, 20).within(total);
    let page = CertificatesPage {
        all,
        tabs: Choices {
            label: "Kinds of certificate",
            look: "tabs",
            choices: vec![
                choice("waiting", "Waiting", all.waiting.len(), shows_waiting),
                choice(
                    "signed",
                    "Signed, by their end",
                    all.signed.len(),
                    !shows_waiting,
                ),
            ],
        },
        shows_waiting,
        waiting: part(&all.waiting, &window),
        signed: part(&all.signed, &window),
        pager: window.pager(total),
        now: visit.now,
    };
    Ok(visit.page("Certificates", &page))
}
