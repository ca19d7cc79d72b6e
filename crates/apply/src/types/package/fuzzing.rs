//! Lets the fuzzer reach the readers of what package managers keep and print.

use super::{apk, apt_batch, dnf_batch, dnf_module, dpkg, gem, pip, rpm, versions, yum, zypper};

pub fn read_as_everything(bytes: &[u8]) {
    dpkg::parse(bytes, &mut Default::default());
    let text = &*String::from_utf8_lossy(bytes);
    let _ = [
        apk::parse(text),
        dnf_module::parse(text),
        gem::parse(text),
        rpm::parse(text),
    ];
    let _ = (
        yum::rows(text),
        pip::parse(text),
        zypper::updates(text),
        apt_batch::planned(text),
        dnf_batch::planned(text),
    );
    dnf_batch::choose(&["a".into(), "b".into()], text, &|_| false);
    apt_batch::choose(
        &["a".into(), "b".into()],
        text,
        &[("c".into(), Some("1".into()))].into_iter().collect(),
        &|_| true,
    );
    let (version, requirement) = text.split_once('\n').unwrap_or_default();
    let ranges = [
        versions::Range::parse(requirement),
        versions::Range::parse_for_gem(requirement),
    ];
    for compare in [
        versions::debian,
        versions::rpm,
        versions::rpm_strictly,
        versions::dotted,
    ] {
        let _ = compare(version, requirement);
        for range in ranges.iter().flatten() {
            range.includes(version, compare);
        }
    }
}
