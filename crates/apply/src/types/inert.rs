//! Types that change nothing themselves: others refer to them.

use bunraku_base::{Result, Str};

use crate::{Claim, Context, Declaration, Instance, Refreshes};

pub(super) struct Inert {
    pub name: Str,
    pub refreshes: Refreshes,
}

impl Instance for Inert {
    fn claim(&self) -> Claim {
        Claim::Nothing
    }

    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn refreshes(&self) -> Refreshes {
        self.refreshes
    }
}

/// For `filebucket`, `schedule` and `stage`.
pub fn build(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    Ok(Box::new(Inert {
        name: declared.name("name")?,
        refreshes: Refreshes::Never,
    }))
}

/// The twin of stdlib's `anchor`. It accepts a refresh so that it passes notifications on.
pub fn anchor(declared: &Declaration, _cx: &Context) -> Result<Box<dyn Instance>> {
    Ok(Box::new(Inert {
        name: declared.name("name")?,
        refreshes: Refreshes::WhenNotified,
    }))
}
