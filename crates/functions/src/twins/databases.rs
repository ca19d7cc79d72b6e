//! Functions of the mysql and postgresql modules.

use bunraku_base::{Regex, Result, with_stack};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Compiling, Pure};
use bunraku_compiler::function::{CompileCall, PureCall, Twin};
use bunraku_value::ruby::{self, Separator};
use bunraku_value::{Hash, Value, hash};
use md5::Md5;
use sha1::{Digest, Sha1};

use super::roles::{is_hashed, scram_verifier};
use super::scram::Login;

const MYSQL_PASSWORD: &[&str] =
    &["(Variant[String, Sensitive[String]] $password, Boolean $sensitive = false)"];

pub const TWINS: &[Twin] = &[
    Twin {
        name: "mysql_password",
        signatures: MYSQL_PASSWORD,
        run: Pure(|call| mysql_password(call, r"^\*[A-F0-9]{40}$")),
    },
    Twin {
        name: "mysql_password@15",
        signatures: MYSQL_PASSWORD,
        run: Pure(|call| mysql_password(call, r"\*[A-F0-9]{40}$")),
    },
    Twin {
        name: "normalise_and_deepmerge",
        signatures: &[
            "(Variant[Hash, String[0, 0]] $first, Variant[Hash, String[0, 0]] $second, \
             Variant[Hash, String[0, 0]] *$more)",
        ],
        run: Pure(|call| {
            Ok(call
                .arguments
                .iter()
                .filter_map(Value::as_hash)
                .try_fold(Hash::default(), overlay)
                .map(Value::from))
        }),
    },
    Twin {
        name: "prepend_sql_password",
        signatures: &["(String $password)"],
        run: Pure(|call| {
            Ok(call
                .argument(0)
                .as_str()
                .map(|password| format!("ENCRYPTED PASSWORD '{password}'").into()))
        }),
    },
    Twin {
        name: "postgresql_password",
        signatures: &[
            "(String[1] $user, Variant[String[1], Sensitive[String]] $password, \
             Boolean $sensitive = false, Optional[Enum['md5', 'scram-sha-256']] $method = undef, \
             Optional[String[1]] $salt = undef)",
        ],
        run: Compiling(postgresql_password),
    },
    Twin {
        name: "postgresql_acls_to_resources_hash",
        signatures: &["(Array[String] $lines, String[1] $id, Integer[0, 1000000] $offset)"],
        run: Pure(|call| {
            let lines = call.array(0)?;
            let id = call.argument(1);
            let offset = call.int(2)? as usize;
            let rule = |line: &Value| {
                let index = lines.iter().position(|other| other == line)?;
                Some((
                    format!("postgresql class generated rule {id} {index}"),
                    access_rule(line.as_str()?, offset + index)?,
                ))
            };
            Ok(lines
                .iter()
                .map(rule)
                .collect::<Option<_>>()
                .map(Value::Hash))
        }),
    },
    Twin {
        name: "postgresql_escape",
        signatures: &["(String[1] $text)"],
        run: Pure(|call| {
            let text = call
                .argument(0)
                .as_str()
                .filter(|text| !text.contains("$$") && !text.ends_with('$'));
            Ok(text.map(|text| format!("$${text}$$").into()))
        }),
    },
];

/// A password that is empty or already hashed stays as it is.
fn mysql_password(call: &PureCall<'_>, hash_pattern: &str) -> Result<Option<Value>> {
    let Some(password) = call.argument(0).unwrapped().as_str() else {
        return Ok(None);
    };
    let is_hashed = password.is_empty() || Regex::new(hash_pattern)?.is_match(password)?;
    let hashed = if is_hashed {
        password.to_owned()
    } else {
        format!(
            "*{}",
            hex::encode_upper(Sha1::digest(Sha1::digest(password)))
        )
    };
    Ok(Some(secret(hashed, call.argument(1))))
}

fn secret(text: String, is_sensitive: &Value) -> Value {
    if is_sensitive.is_truthy() {
        Value::sensitive(text.into())
    } else {
        text.into()
    }
}

/// A deep merge in which `-` and `_` in keys are the same. Every hash of the result is a new one.
fn overlay(mut merged: Hash, more: &Hash) -> Option<Hash> {
    for (key, new) in more.iter() {
        let name = key.as_str()?;
        let respelt = if name.contains('-') {
            name.replace('-', "_")
        } else {
            name.replace('_', "-")
        };
        let old = merged
            .get(key)
            .cloned()
            .or_else(|| merged.make_mut().shift_remove(&Value::from(respelt)));
        let value = match (old, new) {
            (Some(Value::Hash(old)), Value::Hash(new)) => with_stack(|| overlay(old, new))?.into(),
            _ => copied(new),
        };
        merged.insert(key.clone(), value);
    }
    Some(merged)
}

/// With new hashes at every level.
fn copied(value: &Value) -> Value {
    let Value::Hash(hash) = value else {
        return value.clone();
    };
    let entries = hash.iter().map(|(key, value)| (key.clone(), copied(value)));
    with_stack(|| Value::Hash(entries.collect()))
}

/// A password that is already hashed stays as it is.
fn postgresql_password(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let Some((user, password)) = call
        .argument(0)
        .as_str()
        .zip(call.argument(1).unwrapped().as_str())
    else {
        return Ok(None);
    };
    let method = match call.argument(3) {
        Value::Undef => {
            call.compile
                .call("postgresql::default", &["password_encryption".into()], None)?
        }
        given => given.clone(),
    };
    let hashed = match method.as_str() {
        _ if is_hashed(password)? => Some(password.into()),
        Some("scram-sha-256") => {
            let login = Login {
                password: password.into(),
                salt: call.argument(4).as_str().unwrap_or(user).into(),
            };
            scram_verifier(&mut call.compile, login)
        }
        name if name == Some("md5") || method.is_undef() => {
            let digest = Md5::digest([password, user].concat());
            Some(format!("md5{}", hex::encode(digest)))
        }
        _ => None,
    };
    Ok(hashed.map(|hashed| secret(hashed, call.argument(2))))
}

/// From a line of `pg_hba.conf`.
fn access_rule(line: &str, order: usize) -> Option<Hash> {
    let words = ruby::split(line, Separator::Blanks, 0).ok()?;
    let [kind, database, user, rest @ ..] = &words[..] else {
        return None;
    };
    let mut rule = hash! {
        "type" => *kind,
        "database" => *database,
        "user" => *user,
        "order" => format!("{order:03}"),
    };
    let has_mask = rest
        .get(1)
        .is_some_and(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    let address_words = match *kind {
        "local" => 0,
        _ if has_mask => 2,
        _ => 1,
    };
    let (address, rest) = rest.split_at_checked(address_words)?;
    let (method, options) = rest.split_first()?;
    for (name, words) in [
        ("address", address),
        ("auth_method", &[*method]),
        ("auth_option", options),
    ] {
        if !words.is_empty() {
            rule.insert(name, words.join(" "));
        }
    }
    Some(rule)
}
