//! The path and query of a request, decoded once. Authorization and routing see this, and nothing
//! else of them.

use bunraku_base::{Result, bail, error};
use percent_encoding::percent_decode_str;

const PATH_LIMIT: usize = 4096;
const PARAMETER_LIMIT: usize = 1000;

#[derive(Debug)]
pub struct Target {
    /// It starts with `/`, and has no empty name, no `.` or `..`, and no control character.
    pub path: String,
    /// The names in the path. Unlike there, one may hold a `/` that was encoded.
    pub steps: Vec<String>,
    parameters: Vec<(String, String)>,
}

impl Target {
    pub fn parse(path: &str, query: &str) -> Result<Self> {
        let decoded = percent_decode_str(path)
            .decode_utf8()
            .map_err(|_| error!("the path is not UTF-8"))?;
        if decoded.len() > PATH_LIMIT {
            bail!("the path is longer than the limit of {PATH_LIMIT} bytes");
        }
        let names: Vec<_> = decoded.split('/').filter(|name| !name.is_empty()).collect();
        if names
            .iter()
            .any(|name| matches!(*name, "." | "..") || name.contains(char::is_control))
        {
            bail!("a path may not hold '.', '..' or a control character");
        }
        let steps = path.split('/').filter(|step| !step.is_empty());
        let step = |step| percent_decode_str(step).decode_utf8_lossy().into_owned();
        let mut target = Self {
            steps: steps.map(step).collect(),
            path: format!("/{}", names.join("/")),
            parameters: Vec::new(),
        };
        target.add_form(query.as_bytes())?;
        Ok(target)
    }

    /// A form adds to the query, and changes nothing of it: a rule may have relied on that.
    pub fn add_form(&mut self, form: &[u8]) -> Result<()> {
        let before = self.parameters.len();
        for (index, (name, value)) in form_urlencoded::parse(form).enumerate() {
            if index >= PARAMETER_LIMIT {
                bail!("the request has more parameters than the limit of {PARAMETER_LIMIT}");
            }
            if !self.parameters[..before]
                .iter()
                .any(|(known, _)| *known == name)
            {
                self.parameters
                    .push((name.into_owned(), value.into_owned()));
            }
        }
        Ok(())
    }

    /// Each name with its value.
    pub fn all_parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.parameters.iter();
        all.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn parameters(&self, name: &str) -> impl Iterator<Item = &str> {
        self.parameters
            .iter()
            .filter(move |(known, _)| known == name)
            .map(|(_, value)| value.as_str())
    }

    /// The first that is not empty.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters(name).find(|value| !value.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_path_is_decoded_once() {
        assert_eq!(
            Target::parse("//a/%252e%252e//b+c%20d/", "").unwrap().path,
            "/a/%2e%2e/b+c d"
        );
        for path in [
            "/a/../b",
            "/a/%2e%2e/b",
            "/a%2f..%2fb",
            "/a/./b",
            "/a%00",
            "/a%0a/b",
            "/%ff",
        ] {
            assert!(Target::parse(path, "").is_err(), "{path}");
        }
    }

    #[test]
    fn a_form_cannot_change_the_query() {
        let mut target = Target::parse("/", "environment=a").unwrap();
        target.add_form(b"environment=b&ignore=x&ignore=y").unwrap();
        assert_eq!(
            target
                .parameters("environment")
                .chain(target.parameters("ignore"))
                .collect::<Vec<_>>(),
            ["a", "x", "y"]
        );
    }

    fn seeded() -> ProptestConfig {
        ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_path_climbs(path in "(/|\\.|%2e|%2E|%2f|%25|%00|a){0,12}") {
            if let Ok(target) = Target::parse(&path, "") {
                let mut parts = std::path::Path::new(&target.path).components();
                let climbs = parts.any(|part| part.as_os_str() == "..");
                prop_assert!(!climbs && !target.path.contains("//") && !target.path.contains('\0'));
            }
        }
    }
}
