//! Brings one resource in line, property by property, and records an event for each change.

use bunraku_base::{Diagnostic, Level, Result, Str, str_format};
use bunraku_catalog::report::{Event, EventStatus};
use bunraku_types::values::{plain, shown};
use bunraku_value::Value;

use crate::excerpt::excerpt;
use crate::state::{Memory, Promise};
use crate::{Announcement, Change, Context, Instance, Property};

const REDACTED: &str = "[redacted]";

/// Puppet's resource harness: the one path by which any resource is changed.
pub(super) struct Harness<'a> {
    pub instance: &'a mut dyn Instance,
    pub cx: Context<'a>,
    /// The resource's name in the state.
    pub key: &'a Str,
    pub memory: &'a Memory,
    pub promise: &'a mut Promise,
}

/// What came of one resource's turn.
#[derive(Default)]
pub(super) struct Outcome {
    pub events: Vec<Event>,
    pub failed: bool,
    pub restarted: bool,
    pub failed_to_restart: bool,
    pub cancels_refresh: bool,
    /// Whether `ensure` is to be `absent`.
    pub is_removal: bool,
}

impl Outcome {
    /// A failure that belongs to no property.
    pub fn fail(&mut self, event_name: &str, problem: Diagnostic, cx: &Context) {
        let message = excerpt(problem.to_string(), cx);
        self.events
            .push(Event::new(event_name, EventStatus::Failure, message));
        self.failed = true;
        cx.report(Level::Error, problem);
    }
}

/// A property with what was found.
struct Observed {
    property: Property,
    current: Value,
    is_audited: bool,
}

impl Observed {
    /// A value of this property for a message.
    fn show(&self, value: &Value) -> String {
        if self.property.is_sensitive {
            REDACTED.into()
        } else {
            shown(value)
        }
    }

    /// A value of this property for the report.
    fn reported(&self, value: &Value) -> Value {
        if self.property.is_sensitive {
            REDACTED.into()
        } else {
            plain(value)
        }
    }

    fn event(&self, name: Str, status: EventStatus, message: String) -> Event {
        Event {
            property: Some(self.property.name.clone()),
            previous_value: self.reported(&self.current),
            desired_value: self.reported(&self.property.desired),
            redacted: self.property.is_sensitive,
            ..Event::new(name, status, message)
        }
    }
}

impl Harness<'_> {
    pub fn evaluate(mut self) -> Outcome {
        let mut outcome = Outcome::default();
        if let Err(problem) = self.converge(&mut outcome) {
            outcome.fail("resource_error", problem, &self.cx);
        }
        outcome
    }

    fn converge(&mut self, outcome: &mut Outcome) -> Result<()> {
        let observed = self.observe()?;
        self.memory.state().mark_checked(self.key);
        // Once `ensure` has changed, or the resource is absent, no other property is set.
        let mut settles_the_rest = false;
        for one in &observed {
            let is_ensure = one.property.name == "ensure";
            let is_due = !one.property.desired.is_undef() && !settles_the_rest;
            let mut event = if is_due {
                self.bring_in_line(one, outcome)
            } else {
                None
            };
            if is_ensure {
                outcome.is_removal = one.property.desired.as_str() == Some("absent");
                settles_the_rest = event.is_some() || one.current.as_str() == Some("absent");
            }
            self.remember(one, event.as_ref());
            if one.is_audited {
                self.audit(one, &mut event);
            }
            outcome.events.extend(event);
        }
        let succeeded = |event: &Event| event.status == EventStatus::Success;
        if outcome.events.iter().any(succeeded) {
            self.memory.state().mark_synced(self.key);
            self.instance.flush(&self.cx)?;
        }
        Ok(())
    }

    /// Reads every property before any is changed. Of a resource that is absent, all are absent.
    fn observe(&mut self) -> Result<Vec<Observed>> {
        let mut properties = self.instance.properties(&self.cx)?;
        let audited = self.audited()?;
        for name in &audited {
            match properties
                .iter_mut()
                .find(|property| property.name == *name)
            {
                Some(property) if self.is_only_audited(name) => property.desired = Value::Undef,
                Some(_) => {}
                None => properties.push(Property::new(name, Value::Undef)),
            }
        }
        let mut observed = Vec::with_capacity(properties.len());
        let mut is_absent = false;
        for mut property in properties {
            let current = if is_absent {
                "absent".into()
            } else {
                self.instance.retrieve(&property.name, &self.cx)?
            };
            is_absent |= property.name == "ensure" && current.as_str() == Some("absent");
            if let Some(declaration) = self.cx.declaration() {
                property.is_sensitive |= declaration.is_sensitive(&property.name);
            }
            observed.push(Observed {
                is_audited: audited.contains(&property.name),
                property,
                current,
            });
        }
        Ok(observed)
    }

    /// An audited property gets no default, so `package { 'a': audit => ensure }` installs nothing.
    /// A file's properties have none: they follow from its other attributes.
    fn is_only_audited(&self, name: &str) -> bool {
        let declaration = self.cx.declaration();
        declaration
            .is_some_and(|own| own.type_name != "file" && own.handle.is_none() && !own.has(name))
    }

    /// The properties that the `audit` metaparameter names.
    fn audited(&self) -> Result<Vec<Str>> {
        let Some(declaration) = self
            .cx
            .declaration()
            .filter(|declaration| declaration.has("audit"))
        else {
            return Ok(Vec::new());
        };
        let wanted = declaration.texts("audit")?;
        let mut names = self
            .cx
            .resource_type(&declaration.type_name)?
            .property_names();
        names.retain(|name| {
            wanted
                .iter()
                .any(|wanted| wanted == name || wanted == "all")
        });
        Ok(names)
    }

    /// Changes one property, or in noop says that it would. `None` if it is in sync.
    fn bring_in_line(&mut self, observed: &Observed, outcome: &mut Outcome) -> Option<Event> {
        let property = &observed.property;
        let cx = Context {
            property: Some(&property.name),
            ..self.cx
        };
        let change = Change {
            property: &property.name,
            current: &observed.current,
            desired: &property.desired,
        };
        let announced = match self.is_in_sync(change, property, &cx) {
            Ok(true) => return None,
            Ok(false) => self.instance.announce(change, &cx),
            Err(problem) => Err(problem),
        };
        let (announcement, problem) = match announced {
            Ok(announcement) => (announcement, None),
            Err(problem) => (Announcement::default(), Some(problem)),
        };
        let is_corrective =
            !announcement.recurs && !property.is_sensitive && self.has_drifted(change, &cx);
        let (is, should) = match announcement.shown {
            Some(both) if !property.is_sensitive => both,
            _ => (observed.show(change.current), observed.show(change.desired)),
        };

        let failure = |problem: Diagnostic| {
            let message = format!("cannot change {is} to {should}: {problem}");
            (EventStatus::Failure, message)
        };
        let (status, mut message) = if let Some(problem) = problem {
            failure(problem)
        } else if cx.is_noop() {
            (
                EventStatus::Noop,
                format!("is {is}, should be {should} (noop)"),
            )
        } else if let Err(problem) = self.sync(change, &cx) {
            failure(problem)
        } else {
            // A type's own message may quote the value.
            let message = match self.instance.outcome(change, &cx).or(announcement.message) {
                Some(message) if !property.is_sensitive => message,
                _ => default_message(change, &is, &should),
            };
            (EventStatus::Success, message)
        };
        if is_corrective {
            message += " (corrective)";
        }
        let message = excerpt(message, &cx);

        let has_failed = status == EventStatus::Failure;
        let level = if has_failed { Level::Error } else { cx.level() };
        cx.say(level, format_args!("{message}"));
        outcome.failed |= has_failed;
        outcome.cancels_refresh |= announcement.cancels_refresh;
        let name = announcement
            .event_name
            .unwrap_or_else(|| default_event_name(change, &cx));
        let desired = announcement.desired.as_ref().unwrap_or(change.desired);
        Some(Event {
            corrective_change: is_corrective,
            desired_value: observed.reported(desired),
            ..observed.event(name, status, message)
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        self.promise.make(self.memory, cx);
        self.instance.sync(change, cx)
    }

    fn is_in_sync(&mut self, change: Change, property: &Property, cx: &Context) -> Result<bool> {
        for desired in property.accepted() {
            if self.instance.in_sync(Change { desired, ..change }, cx)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether something other than a run changed the property since the last one.
    fn has_drifted(&mut self, change: Change, cx: &Context) -> bool {
        let left = self
            .memory
            .system_values()
            .and_then(|values| values.recall(self.key, change.property));
        let Some(left) = left else { return false };
        let since_last_run = Change {
            desired: &left,
            ..change
        };
        matches!(self.instance.is_undisturbed(since_last_run, cx), Ok(false))
    }

    /// Notes how this run leaves the property, for the next run's [`Self::has_drifted`].
    fn remember(&mut self, observed: &Observed, event: Option<&Event>) {
        let property = &observed.property;
        if property.is_sensitive {
            return;
        }
        let Some(mut values) = self.memory.system_values() else {
            return;
        };
        let left = match event.map(|event| event.status) {
            Some(EventStatus::Failure) => {
                values.recall(self.key, &property.name).unwrap_or_default()
            }
            Some(EventStatus::Noop) => plain(&observed.current),
            _ => plain(&property.desired),
        };
        values.record(self.key, &property.name, left);
    }

    /// Records an audited value, and makes an event if it differs from the last run's.
    fn audit(&mut self, observed: &Observed, event: &mut Option<Event>) {
        let property = &observed.property;
        let cx = Context {
            property: Some(&property.name),
            ..self.cx
        };
        let current: Value = if property.is_sensitive {
            // The state file holds no secret, only enough to see that it changed.
            let text = shown(&observed.current);
            bunraku_system::checksum::of_bytes("sha256", text.as_bytes()).into()
        } else {
            plain(&observed.current)
        };
        let former = self.memory.state().recall(self.key, &property.name);
        self.memory
            .state()
            .record(self.key, property.name.clone(), current.clone());
        let now = observed.show(&current);
        let Some(former) = former else {
            cx.say(
                Level::Notice,
                format_args!("audit: first recorded as {now}"),
            );
            return;
        };
        if event.is_none() && former != current {
            let then = observed.show(&former);
            let message = format!("audit: was {then} when last seen, and is now {now}");
            cx.say(cx.level(), format_args!("{message}"));
            let name = str_format!("{}_changed", property.name);
            *event = Some(observed.event(name, EventStatus::Audit, message));
        }
        if let Some(event) = event {
            event.audited = true;
            event.historical_value = observed.reported(&former);
        }
    }
}

fn default_message(change: Change, is: &str, should: &str) -> String {
    match (change.property, change.is(), change.should()) {
        ("ensure", _, "absent") => "removed".into(),
        ("ensure", "absent", _) => "created".into(),
        (_, "absent", _) => format!("set to {should}"),
        _ => format!("changed {is} to {should}"),
    }
}

fn default_event_name(change: Change, cx: &Context) -> Str {
    let type_name = cx
        .declaration()
        .map(|declaration| declaration.type_name.as_str())
        .unwrap_or_default();
    match (change.property, change.should()) {
        ("ensure", "present") => str_format!("{type_name}_created"),
        ("ensure", "absent") => str_format!("{type_name}_removed"),
        ("ensure", _) => str_format!("{type_name}_changed"),
        (property, _) => str_format!("{property}_changed"),
    }
}
