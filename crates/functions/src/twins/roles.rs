//! Hashes the passwords of PostgreSQL's roles ahead of need.
//!
//! Each role asks for its own verifier, which is slow by design. Those of the roles that are still
//! waiting can be made meanwhile. A verifier is found by its password and salt alone, so a wrong guess
//! only costs time.

use std::fmt;
use std::sync::Arc;

use bunraku_base::{Regex, Result, Str};
use bunraku_compiler::function::Compile;
use bunraku_value::{Hash, Opaque, Value, hash};

use super::scram::{Batch, Login};

/// Bounds the work that wrong guesses waste.
const ROLES_AHEAD: usize = 128;

/// Where a verifier is being made.
struct Foreseen {
    batch: Arc<Batch>,
    place: usize,
}

impl Opaque for Foreseen {
    fn class_name(&self) -> &str {
        "Verifier"
    }
}

impl fmt::Display for Foreseen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a verifier")
    }
}

fn key_of(login: &Login) -> Value {
    hash! { "password" => &login.password, "salt" => &login.salt }.into()
}

pub(super) fn is_hashed(password: &str) -> Result<bool> {
    Regex::new(r"^(md5[0-9a-f]{32}$|SCRAM-SHA-256\$)")?.is_match(password)
}

pub(super) fn scram_verifier(compile: &mut Compile<'_>, login: Login) -> Option<String> {
    let wanted = key_of(&login);
    if !compile.foreseen().contains_key(&wanted) {
        let mut logins = vec![login];
        if compile.container().type_name == "Postgresql::Server::Role" {
            let roles = compile.waiting_siblings().take(ROLES_AHEAD);
            logins.extend(roles.filter_map(|(title, role)| expected_login(title, &role)));
        }
        let foreseen = compile.foreseen();
        logins.retain(|login| !foreseen.contains_key(&key_of(login)));
        let batch = Batch::start(&logins);
        for (place, login) in logins.iter().enumerate() {
            let batch = batch.clone();
            let value = Value::Opaque(Arc::new(Foreseen { batch, place }));
            foreseen.insert(key_of(login), value);
        }
    }
    let Foreseen { batch, place } = compile.foreseen().get(&wanted)?.as_opaque()?;
    batch.verifier(*place).map(String::from)
}

/// What the body of a `postgresql::server::role` with these attributes is likely to hash.
fn expected_login(title: &Str, role: &Hash) -> Option<Login> {
    let text = |name: &str| role.get_str(name)?.unwrapped().as_str();
    let password = text("password_hash")?;
    let is_spared = text("hash") == Some("md5")
        || text("ensure") == Some("absent")
        || role.get_str("update_password") == Some(&Value::Bool(false))
        || is_hashed(password).ok()?;
    let salt = text("salt").or(text("username")).unwrap_or(title);
    (!is_spared).then(|| Login {
        password: password.into(),
        salt: salt.into(),
    })
}
