//! Brings one resource in line, property by property, and records an event for each change.

use bunraku_base::{Diagnostic, Level, Result, Str, str_format};
use bunraku_catalog::report::{Event, EventStatus};
use bunraku_value::Value;

use crate::state::Memory;
use crate::values::{plain, shown};
use crate::{Account, Change, Context, Instance, Property};

const REDACTED: &str = "[redacted]";

pub(super) struct Harness<'a> {
    pub instance: &'a mut dyn Instance,
    pub cx: Context<'a>,
    /// The resource's name in the state.
    pub key: &'a Str,
    pub memory: &'a Memory,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub events: Vec<Event>,
    pub failed: bool,
    pub restarted: bool,
    pub failed_to_restart: bool,
    pub cancels_refresh: bool,
    pub is_removal: bool,
}

impl Outcome {
    /// A failure that belongs to no property.
    pub fn fail(&mut self, event_name: &str, problem: Diagnostic, cx: &Context) {
        self.events.push(Event::new(
            event_name,
            EventStatus::Failure,
            redact(problem.to_string(), cx),
        ));
        self.failed = true;
        cx.report(Level::Error, problem);
    }
}

fn redact(text: String, cx: &Context) -> String {
    match cx.declaration() {
        Some(declaration) => declaration.redact(text),
        None => text,
    }
}

/// A property with what was found.
struct Observed {
    property: Property,
    current: Value,
    is_audited: bool,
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
        if outcome
            .events
            .iter()
            .any(|event| event.status == EventStatus::Success)
        {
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
            if !properties.iter().any(|property| property.name == *name) {
                properties.push(Property::new(name, Value::Undef));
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
            property.is_sensitive |= self
                .cx
                .declaration()
                .is_some_and(|declaration| declaration.is_sensitive(&property.name));
            observed.push(Observed {
                is_audited: audited.contains(&property.name),
                property,
                current,
            });
        }
        Ok(observed)
    }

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

    fn bring_in_line(&mut self, observed: &Observed, outcome: &mut Outcome) -> Option<Event> {
        let Observed {
            property, current, ..
        } = observed;
        let cx = Context {
            property: Some(&property.name),
            ..self.cx
        };
        let change = Change {
            property: &property.name,
            current,
            desired: &property.desired,
        };
        let announced = match self.instance.in_sync(change, &cx) {
            Ok(true) => return None,
            Ok(false) => self.instance.announce(change, &cx),
            Err(problem) => Err(problem),
        };
        let (account, problem) = announced.map_or_else(
            |problem| (Account::default(), Some(problem)),
            |account| (account, None),
        );
        let corrective_change =
            !account.recurs && !property.is_sensitive && self.has_drifted(change, &cx);
        let (is, should) = match account.shown {
            _ if property.is_sensitive => (REDACTED.into(), REDACTED.into()),
            Some(both) => both,
            None => (shown(current), shown(&property.desired)),
        };
        let done = match problem {
            None if cx.is_noop() => Ok((
                EventStatus::Noop,
                format!("is {is}, should be {should} (noop)"),
            )),
            None => self.instance.sync(change, &cx).map(|()| {
                let told = self
                    .instance
                    .outcome(change, &cx)
                    .or(account.message)
                    .filter(|_| !property.is_sensitive);
                (
                    EventStatus::Success,
                    told.unwrap_or_else(|| default_message(change, &is, &should)),
                )
            }),
            Some(problem) => Err(problem),
        };
        let (status, message) = done.unwrap_or_else(|problem| {
            (
                EventStatus::Failure,
                format!("cannot change {is} to {should}: {problem}"),
            )
        });
        let message = redact(
            if corrective_change {
                message + " (corrective)"
            } else {
                message
            },
            &cx,
        );
        cx.say(
            if status == EventStatus::Failure {
                Level::Error
            } else {
                cx.level()
            },
            format_args!("{message}"),
        );
        outcome.failed |= status == EventStatus::Failure;
        outcome.cancels_refresh |= account.cancels_refresh;
        let name = account
            .event_name
            .unwrap_or_else(|| default_event_name(change, &cx));
        Some(Event {
            corrective_change,
            ..property_event(observed, Event::new(name, status, message))
        })
    }

    /// Whether something other than a run changed the property since the last one.
    fn has_drifted(&mut self, change: Change, cx: &Context) -> bool {
        let left = self
            .memory
            .system_values()
            .and_then(|values| values.recall(self.key, change.property));
        left.is_some_and(|left| {
            matches!(
                self.instance.is_undisturbed(
                    Change {
                        desired: &left,
                        ..change
                    },
                    cx
                ),
                Ok(false)
            )
        })
    }

    /// Notes how this run leaves the property.
    fn remember(
        &mut self,
        Observed {
            property, current, ..
        }: &Observed,
        event: Option<&Event>,
    ) {
        let Some(mut values) = self
            .memory
            .system_values()
            .filter(|_| !property.is_sensitive)
        else {
            return;
        };
        let left = match event.map(|event| event.status) {
            Some(EventStatus::Failure) => {
                values.recall(self.key, &property.name).unwrap_or_default()
            }
            Some(EventStatus::Noop) => plain(current),
            _ => plain(&property.desired),
        };
        values.record(self.key, &property.name, left);
    }

    fn audit(&mut self, observed: &Observed, event: &mut Option<Event>) {
        let Observed {
            property, current, ..
        } = observed;
        let cx = Context {
            property: Some(&property.name),
            ..self.cx
        };
        // The state file holds no secret, only enough to see that it changed.
        let digest =
            || bunraku_system::checksum::of_bytes("sha256", shown(current).as_bytes()).into();
        let current: Value = if property.is_sensitive {
            digest()
        } else {
            plain(current)
        };
        let show = |value: &Value| {
            if property.is_sensitive {
                REDACTED.into()
            } else {
                shown(value)
            }
        };
        let former = self.memory.state().recall(self.key, &property.name);
        self.memory
            .state()
            .record(self.key, property.name.clone(), current.clone());
        let Some(former) = former else {
            return cx.say(
                Level::Notice,
                format_args!("audit: first recorded as {}", show(&current)),
            );
        };
        if event.is_none() && former != current {
            let message = format!(
                "audit: was {} when last seen, and is now {}",
                show(&former),
                show(&current)
            );
            cx.say(cx.level(), format_args!("{message}"));
            let name = str_format!("{}_changed", property.name);
            *event = Some(property_event(
                observed,
                Event::new(name, EventStatus::Audit, message),
            ));
        }
        if let Some(event) = event {
            event.audited = true;
            event.historical_value = if property.is_sensitive {
                REDACTED.into()
            } else {
                former
            };
        }
    }
}

fn property_event(
    Observed {
        property, current, ..
    }: &Observed,
    event: Event,
) -> Event {
    let reported = |value: &Value| {
        if property.is_sensitive {
            REDACTED.into()
        } else {
            plain(value)
        }
    };
    Event {
        property: Some(property.name.clone()),
        previous_value: reported(current),
        desired_value: reported(&property.desired),
        redacted: property.is_sensitive,
        ..event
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
