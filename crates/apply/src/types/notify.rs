//! The `notify` type, which logs a message on every run: its one property is never in sync.

use bunraku_base::{Diagnostic, Record, Result, Str};
use bunraku_value::Value;

use crate::{Announcement, Change, Claim, Context, Declaration, Instance, Property};

struct Notify {
    name: Str,
    message: Value,
    with_path: bool,
}

pub fn build(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    let name = declared.name("name")?;
    let message = match declared.get("message") {
        Some(_) if declared.is_sensitive("message") => "Sensitive [value redacted]".into(),
        Some(Value::Bool(false)) => Value::Undef,
        // Of an array, Puppet says only the first element.
        Some(message) => message.as_slice().first().cloned().unwrap_or_default(),
        None => Value::from(&name),
    };
    Ok(Box::new(Notify {
        name,
        message,
        with_path: declared.is_set("withpath")?,
    }))
}

impl Instance for Notify {
    fn claim(&self) -> Claim {
        Claim::Nothing
    }

    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(vec![Property::new("message", self.message.clone())])
    }

    fn in_sync(&mut self, _change: Change, _cx: &Context) -> Result<bool> {
        Ok(false)
    }

    fn announce(&mut self, _change: Change, _cx: &Context) -> Result<Announcement> {
        Ok(Announcement {
            recurs: true,
            message: Some("said its message".into()),
            ..Announcement::default()
        })
    }

    fn sync(&mut self, _change: Change, cx: &Context) -> Result<()> {
        let message = Diagnostic::new(self.message.to_s().to_string());
        if self.with_path {
            cx.report(cx.level(), message)
        } else {
            cx.services.log.write(Record::new(cx.level(), message))
        }
        Ok(())
    }
}
