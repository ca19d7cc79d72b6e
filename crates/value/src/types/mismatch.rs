//! Says which part of a value does not fit a type, and why.

use std::fmt::Display;

use bunraku_base::{Diagnostic, Result, Str, error, names, with_stack};

use super::{Member, Size, Type, TypeKind as Kind};
use crate::{Hash, Value};

/// How many characters of a value or a type a message shows.
const SHOWN_LIMIT: usize = 200;

/// Why a value is not an instance of a type.
#[derive(Debug)]
pub struct Mismatch {
    /// The keys and indexes that lead to the wrong part.
    pub path: Vec<Value>,
    /// What follows the subject, such as "must be Integer, not the String '4'".
    problem: String,
    hint: Option<Hint>,
}

#[derive(Debug)]
enum Hint {
    Cure(&'static str),
    /// The word that was most likely meant.
    Near(Str),
}

impl Mismatch {
    /// "`subject`['a']['port'] must be …".
    pub fn about(self, subject: impl Display) -> Diagnostic {
        let path: String = self
            .path
            .iter()
            .map(|step| format!("[{}]", step.code()))
            .collect();
        let error = error!("{subject}{path} {}", self.problem);
        match self.hint {
            Some(Hint::Cure(cure)) => error.hint(cure),
            Some(Hint::Near(word)) => error.suggesting(&word),
            None => error,
        }
    }

    fn new(problem: String) -> Self {
        Self {
            path: Vec::new(),
            problem,
            hint: None,
        }
    }

    /// The same mismatch, seen from the collection that holds the value at `step`.
    fn under(mut self, step: impl Into<Value>) -> Self {
        self.path.insert(0, step.into());
        self
    }
}

fn shortened(text: String) -> String {
    match text.char_indices().nth(SHOWN_LIMIT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl Value {
    /// For messages: "the String 'a'", "undef". Shows nothing of a `Sensitive`.
    pub fn described(&self) -> String {
        match self {
            Self::Undef | Self::Default => self.code().to_string(),
            Self::Sensitive(_) => "a Sensitive value".into(),
            Self::RawStr(_) => "a String that is not UTF-8".into(),
            Self::Binary(_) => "a Binary".into(),
            // A collection's contents are left out: passwords often travel unmarked inside them.
            Self::Array(array) if array.is_empty() => "an empty Array".into(),
            Self::Array(_) => "an Array".into(),
            Self::Hash(hash) if hash.is_empty() => "an empty Hash".into(),
            Self::Hash(_) => "a Hash".into(),
            Self::Object(_) => format!("an object of type {}", self.type_name()),
            _ => format!(
                "the {} {}",
                self.type_name(),
                shortened(self.code().to_string())
            ),
        }
    }
}

impl Type {
    /// An error about `subject`, such as `$port`, unless the value is an instance.
    #[inline]
    pub fn check(&self, value: &Value, subject: impl Display) -> Result<()> {
        match self.mismatch(value) {
            Some(mismatch) => Err(mismatch.about(subject)),
            None => Ok(()),
        }
    }

    #[inline]
    pub fn mismatch(&self, value: &Value) -> Option<Mismatch> {
        if self.is_instance(value) {
            return None;
        }
        let inner = with_stack(|| self.inner_mismatch(value));
        Some(inner.unwrap_or_else(|| self.whole(value)))
    }

    /// The mismatch of the value as a whole, with a hint for the usual mistakes.
    fn whole(&self, value: &Value) -> Mismatch {
        let wanted = match self.kind() {
            Kind::Alias(_) if self.resolved().name() != self.name() => {
                format!("{} ({})", self.name(), shortened(self.resolved().brief()))
            }
            _ => shortened(self.brief()),
        };
        let wants_secret = self.is_instance(&Value::sensitive(value.clone()));
        let given = if wants_secret {
            format!("a plain {}", value.type_name())
        } else {
            value.described()
        };
        let hint = match value {
            _ if wants_secret => Some(Hint::Cure("wrap it in Sensitive()")),
            Value::Sensitive(hidden) if self.is_instance(hidden) => {
                Some(Hint::Cure("open it with unwrap()"))
            }
            Value::Str(text) => self.hint_for_text(text),
            Value::Int(_) if self.is_instance(&value.to_string().into()) => {
                Some(Hint::Cure("put it in quotes"))
            }
            _ => None,
        };
        Mismatch {
            hint,
            ..Mismatch::new(format!("must be {wanted}, not {given}"))
        }
    }

    fn hint_for_text(&self, text: &str) -> Option<Hint> {
        let unquoted =
            crate::number::parse(text).or_else(|| text.parse::<bool>().ok().map(Value::from));
        if unquoted.is_some_and(|value| self.is_instance(&value)) {
            return Some(Hint::Cure("write it without quotes"));
        }
        let words = self
            .alternatives()
            .into_iter()
            .flat_map(|one| match one.kind() {
                Kind::Enum { values, .. } => &values[..],
                _ => &[],
            });
        names::nearest(text, words).cloned().map(Hint::Near)
    }

    /// The types that are left when aliases, variants and optionals are opened.
    fn alternatives(&self) -> Vec<&Type> {
        with_stack(|| match (self.definition(), self.kind()) {
            (Some(inner), _) | (_, Kind::Optional(Some(inner)) | Kind::NotUndef(Some(inner))) => {
                inner.alternatives()
            }
            (_, Kind::Variant(members)) => members.iter().flat_map(Type::alternatives).collect(),
            _ => vec![self],
        })
    }

    /// The fault inside a collection. Of several alternatives, the one that fits deepest is likely
    /// the one meant.
    fn inner_mismatch(&self, value: &Value) -> Option<Mismatch> {
        let alternatives = self.alternatives().into_iter().rev();
        alternatives
            .filter_map(|one| wrong_part(one.kind(), value))
            .max_by_key(|mismatch| mismatch.path.len())
    }
}

/// The part of a collection, or of a `Sensitive`, that does not fit a type of the same kind.
fn wrong_part(kind: &Kind, value: &Value) -> Option<Mismatch> {
    match (kind, value) {
        (Kind::Array { element, size }, Value::Array(array)) => {
            wrong_size(size.unwrap_or_default(), array.len())
                .or_else(|| wrong_element(array, |_| element))
        }
        (Kind::Tuple(tuple), Value::Array(array)) => wrong_size(tuple.allowed_size(), array.len())
            .or_else(|| wrong_element(array, |at| tuple.type_at(at))),
        (Kind::Hash { key, value, size }, Value::Hash(hash)) => {
            wrong_size(size.unwrap_or_default(), hash.len())
                .or_else(|| wrong_entry(hash, key, value))
        }
        (Kind::Struct(members), Value::Hash(hash)) => wrong_member(members, hash),
        (Kind::Sensitive(Some(inner)), Value::Sensitive(_)) => {
            let problem = format!("is Sensitive, but what it hides is not {}", inner.brief());
            Some(Mismatch::new(problem))
        }
        _ => None,
    }
}

fn wrong_size(size: Size, count: usize) -> Option<Mismatch> {
    let (words, limit) = match size.max {
        _ if size.includes(count) => return None,
        Some(max) if max == size.min => ("exactly", max),
        Some(max) if count > max => ("at most", max),
        _ => ("at least", size.min),
    };
    let noun = if limit == 1 { "element" } else { "elements" };
    Some(Mismatch::new(format!(
        "must have {words} {limit} {noun}, not {count}"
    )))
}

fn wrong_element<'t>(array: &[Value], type_at: impl Fn(usize) -> &'t Type) -> Option<Mismatch> {
    array
        .iter()
        .enumerate()
        .find_map(|(index, element)| Some(type_at(index).mismatch(element)?.under(index)))
}

fn wrong_entry(hash: &Hash, key_type: &Type, value_type: &Type) -> Option<Mismatch> {
    for (key, value) in hash.iter() {
        if !key_type.is_instance(key) {
            let mut mismatch = key_type.whole(key);
            mismatch.problem = format!("has a key that {}", mismatch.problem);
            return Some(mismatch);
        }
        if let Some(mismatch) = value_type.mismatch(value) {
            return Some(mismatch.under(key.clone()));
        }
    }
    None
}

fn wrong_member(members: &[Member], hash: &Hash) -> Option<Mismatch> {
    let is_known = |key: &Value| {
        members
            .iter()
            .any(|member| key.as_str() == Some(&member.name))
    };
    if let Some(key) = hash.keys().find(|key| !is_known(key)) {
        let near = names::nearest(&key.to_string(), members.iter().map(|member| &member.name));
        let hint = near.cloned().map(Hint::Near);
        return Some(Mismatch {
            hint,
            ..Mismatch::new(format!("has the unknown key {}", key.code()))
        });
    }
    members
        .iter()
        .find_map(|member| match hash.get_str(&member.name) {
            Some(value) => Some(member.value.mismatch(value)?.under(&member.name)),
            None if member.optional => None,
            None => Some(Mismatch::new(format!("lacks the key '{}'", member.name))),
        })
}
