//! `ResourceInstance`: what a plan has noted of one resource on a target.

use std::fmt;
use std::sync::{Arc, Weak};

use bunraku_base::{Result, Str, bail};
use bunraku_value::text::capitalize;
use bunraku_value::{Hash, Opaque, Value, hash};
use parking_lot::Mutex;

use crate::Target;

/// The attributes, in the order in which `new` takes them.
pub(crate) const ATTRIBUTES: [&str; 6] = [
    "target",
    "type",
    "title",
    "state",
    "desired_state",
    "events",
];

pub(crate) struct ResourceInstance {
    /// Weak, since the target holds its resources.
    target: Weak<Target>,
    pub target_name: Str,
    type_name: String,
    title: Str,
    notes: Mutex<Notes>,
}

#[derive(Clone)]
struct Notes {
    state: Hash,
    desired_state: Hash,
    events: Vec<Value>,
}

/// As Bolt writes a type: only its first letter is a capital.
pub(crate) fn type_name(name: &str) -> String {
    capitalize(&name.to_lowercase())
}

/// `Type[title]`, from a type or its name.
pub(crate) fn reference(kind: &Value, title: &str) -> String {
    format!("{}[{title}]", type_name(&kind.to_string()))
}

impl ResourceInstance {
    pub fn new(attributes: &Hash) -> Result<Arc<Self>> {
        let given = |name| attributes.get_str(name).cloned().unwrap_or_default();
        let Some(target) = Target::of(&given("target")) else {
            bail!("a ResourceInstance needs a Target as its 'target'");
        };
        let (kind @ (Value::Str(_) | Value::Type(_)), Value::Str(title)) =
            (given("type"), given("title"))
        else {
            bail!("a ResourceInstance needs a 'type' and a 'title'");
        };
        let table = |name| -> Result<Hash> {
            match given(name) {
                Value::Undef => Ok(Hash::default()),
                Value::Hash(table) => Ok(table),
                other => bail!("'{name}' must be a Hash, not {}", other.described()),
            }
        };
        let notes = Notes {
            state: table("state")?,
            desired_state: table("desired_state")?,
            events: given("events")
                .as_array()
                .map_or(Vec::new(), |all| all.to_vec()),
        };
        Ok(Arc::new(Self {
            target: Arc::downgrade(&target),
            target_name: target.name.clone(),
            type_name: type_name(&kind.to_string()),
            title,
            notes: Mutex::new(notes),
        }))
    }

    /// Takes the states of a newer instance, and adds its events.
    pub fn update(&self, newer: &Self) {
        if std::ptr::eq(self, newer) {
            return;
        }
        let newer = newer.notes.lock().clone();
        let mut notes = self.notes.lock();
        notes.state = newer.state;
        notes.desired_state = newer.desired_state;
        notes.events.extend(newer.events);
    }

    pub fn to_hash(&self) -> Hash {
        let notes = self.notes.lock().clone();
        hash! {
            "target" => self.target.upgrade().map(|target| target.to_value()),
            "type" => self.type_name.as_str(),
            "title" => &self.title,
            "state" => notes.state,
            "desired_state" => notes.desired_state,
            "events" => notes.events,
        }
    }

    /// The members that change it. Each gives the new value of what it changed.
    fn change(&self, name: &str, given: &Hash) -> Option<Value> {
        let mut notes = self.notes.lock();
        let table = match name {
            "set_state" | "overwrite_state" => &mut notes.state,
            "set_desired_state" | "overwrite_desired_state" => &mut notes.desired_state,
            "add_event" => {
                notes.events.push(given.clone().into());
                return Some(notes.events.clone().into());
            }
            _ => return None,
        };
        if name.starts_with("overwrite") {
            *table = Hash::default();
        }
        for (key, value) in given.iter() {
            table.insert(key.clone(), value.clone());
        }
        Some(table.clone().into())
    }
}

impl fmt::Display for ResourceInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.type_name, self.title)
    }
}

impl Opaque for ResourceInstance {
    fn class_name(&self) -> &str {
        "ResourceInstance"
    }

    fn member(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        Some(Ok(match (name, arguments) {
            ("reference", []) => self.to_string().into(),
            ("[]", [key]) => self.notes.lock().state.get(key).cloned().into(),
            (_, []) => self.to_hash().get_str(name)?.clone(),
            (_, [Value::Hash(given)]) => self.change(name, given)?,
            _ => return None,
        }))
    }
}
