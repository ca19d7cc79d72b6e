//! Native stand-ins for the Ruby functions of modules.
//!
//! `known_files.txt` says for which Ruby files each is exact. A twin declines whatever is unusual,
//! including most wrong arguments, so that the Ruby gives its own answer. Where the Ruby calls
//! another function, so does the twin.

/// A twin of a function of the older interface, which only computes. `$compute` gets the arguments
/// as that interface passes them, and gives nothing to decline them.
macro_rules! legacy_twin {
    ($name:literal, $compute:expr $(,)?) => {
        bunraku_compiler::function::Twin {
            name: $name,
            signatures: $crate::twins::ANY,
            run: bunraku_compiler::function::Body::Pure(|call| {
                let compute: fn(&[Value]) -> Option<Value> = $compute;
                Ok(compute(&$crate::legacy::arguments(call.arguments)))
            }),
        }
    };
}

mod arrays;
mod conversions;
mod databases;
mod facts;
mod forwarders;
mod hashes;
mod openstack;
mod random;
mod resources;
mod roles;
mod scram;
mod serialization;
mod servers;
mod strings;

use bunraku_compiler::function::{ReadHelper, Twin};
use bunraku_value::Value;
use sha2::{Digest, Sha256};

const TWINS: &[&[Twin]] = &[
    arrays::TWINS,
    conversions::TWINS,
    databases::TWINS,
    facts::TWINS,
    forwarders::TWINS,
    hashes::TWINS,
    openstack::TWINS,
    random::TWINS,
    resources::TWINS,
    serialization::TWINS,
    servers::TWINS,
    strings::TWINS,
];

const KNOWN_FILES: &str = include_str!("known_files.txt");
/// The functions that leave their work to another file, with its path and its SHA-256.
const HELPERS: [(&str, &str, &str); 1] = [(
    "icinga2::icinga2_ticket_id",
    "../../../puppet_x/icinga2/pbkdf2.rb",
    "af7502824d5578653e914d8c88708d5c08e33232a6b4437e89b89b27c2486ea4",
)];
const ANY: &[&str] = &["(*$arguments)"];

/// By the twin's own name. One for older releases of a function ends in `@` and a mark.
pub(crate) fn named(name: &str) -> Option<&'static Twin> {
    TWINS
        .iter()
        .copied()
        .flatten()
        .find(|twin| twin.name == name)
}

/// The twin for a function whose file has the bytes `ruby`.
pub(crate) fn find(function: &str, ruby: &[u8], read: ReadHelper<'_>) -> Option<&'static Twin> {
    let start = format!("{} {function} ", hex::encode(Sha256::digest(ruby)));
    let rest = KNOWN_FILES
        .lines()
        .find_map(|line| line.strip_prefix(&start))?;
    named(rest.split(' ').next()?).filter(|_| has_known_helpers(function, read))
}

fn has_known_helpers(function: &str, read: ReadHelper<'_>) -> bool {
    let mut helpers = HELPERS.iter().filter(|(user, ..)| *user == function);
    helpers.all(|(_, path, digest)| {
        read(path).is_some_and(|ruby| hex::encode(Sha256::digest(ruby)) == *digest)
    })
}

/// Each line's digest, function, twin and releases. A function's latest release comes last.
#[cfg(test)]
pub(crate) fn known_files() -> impl Iterator<Item = [&'static str; 4]> {
    KNOWN_FILES
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split(' ').collect::<Vec<_>>().try_into().unwrap())
}

/// Whether Ruby would print the value just as it is printed here.
fn is_plain(value: &Value) -> bool {
    use Value::{Array, Bool, Float, Hash, Int, Str, Undef};
    !value.any_part(&|part| {
        !matches!(
            part,
            Undef | Bool(_) | Int(_) | Float(_) | Str(_) | Array(_) | Hash(_)
        )
    })
}

/// Ruby's `to_s`, for a plain value.
fn to_s(value: &Value) -> Option<String> {
    is_plain(value).then(|| value.to_s().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_and_the_twins_name_each_other() {
        let listed: Vec<_> = known_files().map(|[_, _, twin, _]| twin).collect();
        for name in &listed {
            assert!(named(name).is_some(), "{name}");
        }
        for twin in TWINS
            .iter()
            .copied()
            .flatten()
            .filter(|twin| !twin.name.ends_with("@strict"))
        {
            assert!(listed.contains(&twin.name), "{}", twin.name);
        }
    }

    #[test]
    fn a_changed_file_has_no_twin() {
        let other = |_: &str| Some(b"class PBKDF2; end".to_vec());
        assert!(
            find(
                "pick",
                b"Puppet::Functions.create_function(:pick) {}",
                &other
            )
            .is_none()
        );
        assert!(has_known_helpers("pick", &other));
        assert!(!has_known_helpers("icinga2::icinga2_ticket_id", &other));
    }
}
