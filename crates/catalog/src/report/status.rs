//! What happened to one resource.

use bunraku_base::Str;
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

use super::time_text;
use crate::Reference;

#[derive(Clone, Debug)]
pub struct ResourceStatus {
    pub reference: Reference,
    pub file: Option<Str>,
    pub line: Option<u32>,
    pub provider_used: Option<Str>,
    /// The containers around the resource from the stage inward, and then the resource itself.
    pub containment_path: Vec<Str>,
    /// In seconds.
    pub evaluation_time: Option<f64>,
    pub tags: Vec<Str>,
    pub time: Timestamp,
    pub failed: bool,
    pub failed_to_restart: bool,
    pub restarted: bool,
    pub skipped: bool,
    pub events: Vec<Event>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventStatus {
    Success,
    Failure,
    Noop,
    Audit,
}

/// One change to a resource: made, failed, left undone by noop, or noticed by an audit.
#[derive(Clone, Debug)]
pub struct Event {
    /// Such as `mode_changed` or `refresh`.
    pub name: Str,
    pub status: EventStatus,
    pub message: String,
    pub property: Option<Str>,
    pub previous_value: Value,
    pub desired_value: Value,
    /// For an audited property, the value at the run before.
    pub historical_value: Value,
    pub audited: bool,
    pub redacted: bool,
    /// Whether the change put right a machine that had drifted, with the catalog unchanged.
    pub corrective_change: bool,
    pub time: Timestamp,
}

impl EventStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Failure => "failure",
            Self::Noop => "noop",
            Self::Audit => "audit",
        }
    }
}

impl Event {
    /// An event that belongs to no property.
    pub fn new(name: impl Into<Str>, status: EventStatus, message: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status,
            message: message.into(),
            property: None,
            previous_value: Value::Undef,
            desired_value: Value::Undef,
            historical_value: Value::Undef,
            audited: false,
            redacted: false,
            corrective_change: false,
            time: Timestamp::now(),
        }
    }

    fn to_value(&self) -> Hash {
        // Puppet has null, not false, for a property that is no secret.
        let redacted = if self.redacted || self.property.is_none() {
            Value::Bool(self.redacted)
        } else {
            Value::Undef
        };
        hash! {
            "audited" => self.audited,
            "property" => self.property.as_ref(),
            "previous_value" => self.previous_value.clone(),
            "desired_value" => self.desired_value.clone(),
            "historical_value" => self.historical_value.clone(),
            "message" => self.message.as_str(),
            "name" => &self.name,
            "status" => self.status.name(),
            "time" => time_text(self.time),
            "redacted" => redacted,
            "corrective_change" => self.corrective_change,
        }
    }
}

impl ResourceStatus {
    pub fn change_count(&self) -> usize {
        self.events
            .iter()
            .filter(|event| event.status == EventStatus::Success)
            .count()
    }

    pub fn out_of_sync_count(&self) -> usize {
        self.events
            .iter()
            .filter(|event| event.status != EventStatus::Audit)
            .count()
    }

    pub fn is_corrective(&self) -> bool {
        self.events.iter().any(|event| event.corrective_change)
    }

    pub(super) fn to_value(&self) -> Hash {
        hash! {
            "title" => &self.reference.title,
            "file" => self.file.as_ref(),
            "line" => self.line,
            "resource" => self.reference.to_string(),
            "resource_type" => &self.reference.type_name,
            "provider_used" => self.provider_used.as_ref(),
            "containment_path" => self.containment_path.iter().collect::<Value>(),
            "evaluation_time" => self.evaluation_time,
            "tags" => self.tags.iter().collect::<Value>(),
            "time" => time_text(self.time),
            "failed" => self.failed,
            "failed_to_restart" => self.failed_to_restart,
            "changed" => self.change_count() > 0,
            "out_of_sync" => self.out_of_sync_count() > 0,
            "skipped" => self.skipped,
            "change_count" => self.change_count(),
            "out_of_sync_count" => self.out_of_sync_count(),
            "events" => self.events.iter().map(Event::to_value).collect::<Value>(),
            "corrective_change" => self.is_corrective(),
        }
    }
}
