//! The secrets that lookups give out, for a compile whose result is shown to people: what eyaml
//! decrypts, and what is `Sensitive` when it leaves Hiera.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::sync::LazyLock;

use bunraku_base::{Diagnostic, Regex, Result, Str, error, str_format, with_stack};
use bunraku_value::{Hash, Type, TypeKind, Value};

use crate::Hiera;
use crate::backend::eyaml;

/// Every stand-in is this and 16 hexadecimal digits, which most code takes for a password.
const STAND_IN_START: &str = "redacted00000000";
const STAND_IN_LENGTH: usize = 32;

/// What lookups do with secrets.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Secrecy {
    /// They are values like any other.
    #[default]
    Open,
    /// They are given out and noted. A stand-in takes the place of one that there is no key for.
    Watched,
    /// Only stand-ins are given out, and nothing is decrypted.
    Masked,
}

#[derive(Default)]
pub(crate) struct Secrets {
    secrecy: Cell<Secrecy>,
    revealed: RefCell<Vec<Value>>,
    lacked_key: Cell<bool>,
}

fn stand_in_for(digest: u64) -> Str {
    str_format!("{STAND_IN_START}{digest:016x}")
}

/// Has a key that only this process knows, so that a short secret can't be guessed from it.
fn private_digest(secret: &Value) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(secret)
}

/// A text that is the same for equal values within this process, and says nothing else of them.
pub fn stand_in(secret: &Value) -> Str {
    stand_in_for(private_digest(secret))
}

/// The stand-ins in a text.
pub fn stand_ins(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices(STAND_IN_START);
    starts.filter_map(|(start, _)| text.get(start..start + STAND_IN_LENGTH))
}

pub fn holds_stand_in(value: &Value) -> bool {
    value.any_part(&|part| {
        part.as_str()
            .is_some_and(|text| text.contains(STAND_IN_START))
    })
}

/// The value with a stand-in for each part of a `Sensitive`. Keys stay, since code finds its way by
/// them, and so do `undef`, Booleans and empty strings.
fn masked(value: &Value, is_secret: bool) -> Value {
    with_stack(|| match value {
        Value::Sensitive(hidden) => Value::sensitive(masked(hidden, true)),
        Value::Array(array) => array.iter().map(|part| masked(part, is_secret)).collect(),
        Value::Hash(hash) => {
            let entries = hash
                .iter()
                .map(|(key, part)| (key.clone(), masked(part, is_secret)));
            Value::Hash(entries.collect())
        }
        _ if !is_secret => value.clone(),
        Value::Undef | Value::Bool(_) => value.clone(),
        Value::Str(text) if text.is_empty() => value.clone(),
        Value::Int(_) | Value::BigInt(_) => Value::Int((private_digest(value) >> 33).cast_signed()),
        _ => stand_in(value).into(),
    })
}

/// Whether the value is of the type, if each string with a stand-in may be any string.
fn may_fit(wanted: &Type, value: &Value) -> bool {
    if wanted.is_instance(value) {
        return true;
    }
    with_stack(|| match (wanted.resolved().kind(), value) {
        (TypeKind::String(_) | TypeKind::Pattern(_) | TypeKind::Enum { .. }, Value::Str(_)) => {
            holds_stand_in(value)
        }
        (TypeKind::Optional(Some(inner)) | TypeKind::NotUndef(Some(inner)), _) => {
            !value.is_undef() && may_fit(inner, value)
        }
        (TypeKind::Variant(variants), _) => variants.iter().any(|each| may_fit(each, value)),
        (TypeKind::Sensitive(Some(inner)), Value::Sensitive(hidden)) => may_fit(inner, hidden),
        (TypeKind::Array { element, size }, Value::Array(array)) => {
            size.is_none_or(|size| size.includes(array.len()))
                && array.iter().all(|part| may_fit(element, part))
        }
        (TypeKind::Hash { key, value, size }, Value::Hash(hash)) => {
            size.is_none_or(|size| size.includes(hash.len()))
                && hash
                    .iter()
                    .all(|(name, part)| may_fit(key, name) && may_fit(value, part))
        }
        (TypeKind::Struct(members), Value::Hash(hash)) => {
            let is_member =
                |key: &Value| members.iter().any(|each| key.as_str() == Some(&each.name));
            hash.keys().all(is_member)
                && members
                    .iter()
                    .all(|member| match hash.get_str(&member.name) {
                        Some(part) => may_fit(&member.value, part),
                        None => member.optional,
                    })
        }
        _ => false,
    })
}

impl Hiera {
    pub fn set_secrecy(&self, secrecy: Secrecy) {
        self.secrets.secrecy.set(secrecy);
    }

    /// The secrets that were given out while they were [`Secrecy::Watched`].
    pub fn revealed_secrets(&self) -> Vec<Value> {
        self.secrets.revealed.borrow().clone()
    }

    /// Whether a stand-in was given out because there was no key.
    pub fn has_lacked_key(&self) -> bool {
        self.secrets.lacked_key.get()
    }

    /// Whether `value` holds a stand-in for a secret that may be of the type.
    pub fn may_stand_for(&self, wanted: &Type, value: &Value) -> bool {
        self.secrets.secrecy.get() != Secrecy::Open
            && holds_stand_in(value)
            && may_fit(wanted, value)
    }

    /// The answer to a lookup, as it may leave Hiera.
    pub(crate) fn released(&self, value: Value) -> Value {
        let secrecy = self.secrets.secrecy.get();
        if secrecy == Secrecy::Open || !value.any_part(&Value::is_sensitive) {
            return value;
        }
        if secrecy == Secrecy::Masked {
            return masked(&value, false);
        }
        self.secrets.revealed.borrow_mut().push(value.clone());
        value
    }

    /// The error of a lookup whose value was to become `Sensitive`. It may quote that value.
    pub(crate) fn without_secret(&self, cause: Diagnostic, key: &str) -> Diagnostic {
        if self.secrets.secrecy.get() == Secrecy::Open {
            return cause;
        }
        let place = cause.labels().first().map(|label| label.location.clone());
        error!(
            "the lookup of '{key}' failed, and the cause is not shown, since its value is Sensitive"
        )
        .related(place, "it is about this")
        .hint("'lookup' shows the cause")
    }

    /// A value of an eyaml file, with a secret or a stand-in in the place of each `ENC[…]`.
    pub(crate) fn decrypted(&self, raw: &Value, options: &Hash) -> Result<Value> {
        if self.secrets.secrecy.get() == Secrecy::Open {
            return eyaml::decrypt_all(raw, options, &self.store.keys);
        }
        let inner = |part| with_stack(|| self.decrypted(part, options));
        match raw {
            Value::Str(text) if text.contains("ENC[") => self.decrypted_text(text, options),
            Value::Array(array) => array.iter().map(inner).collect(),
            Value::Hash(hash) => {
                let entries = hash
                    .iter()
                    .map(|(key, part)| Ok((key.clone(), inner(part)?)));
                Ok(Value::Hash(entries.collect::<Result<_>>()?))
            }
            other => Ok(other.clone()),
        }
    }

    fn decrypted_text(&self, text: &str, options: &Hash) -> Result<Value> {
        let keys = &self.store.keys;
        let mut with_stand_ins = String::new();
        let mut has_stand_in = false;
        let mut done = 0;
        for found in Regex::new(eyaml::ENVELOPE)?.all_captures(text)? {
            let envelope = &text[found.whole()];
            with_stand_ins += &text[done..found.whole().start];
            done = found.whole().end;
            if self.secrets.secrecy.get() == Secrecy::Watched {
                match eyaml::decrypt_all(&envelope.into(), options, keys) {
                    Ok(secret) => {
                        self.secrets
                            .revealed
                            .borrow_mut()
                            .push(Value::sensitive(secret));
                        with_stand_ins += envelope;
                        continue;
                    }
                    Err(error) if keys.has_key_for(envelope, options) => return Err(error),
                    Err(_) => self.secrets.lacked_key.set(true),
                }
            }
            // Folding the ciphertext over lines in another way does not change it.
            let sealed: String = envelope.split_whitespace().collect();
            with_stand_ins +=
                &stand_in_for(BuildHasherDefault::<DefaultHasher>::new().hash_one(sealed));
            has_stand_in = true;
        }
        with_stand_ins += &text[done..];
        // A string loses one line break at its end, also if nothing in it is left to decrypt.
        if has_stand_in && !with_stand_ins.contains("ENC[") && with_stand_ins.ends_with('\n') {
            with_stand_ins.pop();
        }
        eyaml::decrypt_all(&with_stand_ins.into(), options, keys)
    }
}
