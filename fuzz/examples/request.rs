//! A request's path, query and form, each on a line, then its body as a catalog.
//! No path may climb, and no form may change the environment.
#![no_main]

use bunraku_catalog::Catalog;
use bunraku_server::Target;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut parts = text.splitn(4, '\n');
    let mut next_part = || parts.next().unwrap_or_default();
    let path = next_part();
    let query = next_part();
    let form = next_part();
    let body = next_part();
    if let Ok(mut target) = Target::parse(path, query) {
        assert!(target.path.starts_with('/'));
        assert!(!target.path.contains('\0'));
        assert!(target.path.split('/').all(|name| name != ".."));
        let before = target.parameter("environment").map(String::from);
        let _ = target.add_form(form.as_bytes());
        assert!(before.is_none() || before.as_deref() == target.parameter("environment"));
    }
    let _ = Catalog::from_json(body, "fuzz");
});
