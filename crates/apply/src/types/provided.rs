//! A native type whose work is done by a provider from a module, in Ruby.

use bunraku_base::{Result, Str, error, str_format};
use bunraku_value::Value;

use crate::{
    Announcement, Autorelation, Batching, Change, Claim, Context, Declaration, ForeignProvider,
    Generating, Instance, Property, Refreshes,
};

/// The module's provider that a resource names or defaults to. `None` if a native one is to do the
/// work.
pub fn foreign(declared: &Declaration, cx: &Context) -> Result<Option<Box<dyn ForeignProvider>>> {
    let native = declared
        .description
        .map_or(&[][..], |description| description.providers);
    let named = declared.text("provider")?;
    if named
        .as_ref()
        .is_some_and(|name| native.contains(&name.as_str()))
    {
        return Ok(None);
    }
    let provider = match cx.services.plugins {
        Some(plugins) => plugins.provider(declared, cx)?,
        None => None,
    };
    match (provider, named) {
        (None, Some(name)) => Err(error!(
            "there is no provider '{name}', neither built in nor in a module"
        )
        .hint(format!("built in are {}", native.join(", ")))),
        (provider, _) => Ok(provider),
    }
}

/// `native`, unless a module's provider does the work. That one then reads and sets each property
/// by its name.
pub fn either(
    native: impl Instance + 'static,
    declared: &Declaration,
    cx: &Context,
) -> Result<Box<dyn Instance>> {
    Ok(attach(native, foreign(declared, cx)?))
}

/// Like [`either`], for a type that has asked the [`foreign`] provider for its features.
pub fn attach(
    native: impl Instance + 'static,
    provider: Option<Box<dyn ForeignProvider>>,
) -> Box<dyn Instance> {
    match provider {
        Some(provider) => Box::new(Provided {
            native: Box::new(native),
            provider,
        }),
        None => Box::new(native),
    }
}

struct Provided {
    /// Knows the names, the relationships and what is wanted.
    native: Box<dyn Instance>,
    provider: Box<dyn ForeignProvider>,
}

// The lint makes each new method of the trait a decision here.
#[deny(clippy::missing_trait_methods)]
impl Instance for Provided {
    fn name(&self) -> Option<Str> {
        self.native.name()
    }

    fn title(&self) -> Option<Str> {
        self.native.title()
    }

    fn provider(&self) -> Option<&str> {
        Some(self.provider.name())
    }

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        self.native.autorelations(cx)
    }

    fn key(&self) -> Option<Str> {
        self.native.key()
    }

    fn generating(&mut self) -> Option<&mut dyn Generating> {
        self.native.generating()
    }

    fn batching(&mut self) -> Option<&mut dyn Batching> {
        None
    }

    fn claim(&self) -> Claim {
        Claim::Everything
    }

    fn prefetch_failure(&self) -> Option<&str> {
        None
    }

    fn is_undisturbed(&mut self, change: Change, cx: &Context) -> Result<bool> {
        self.native.is_undisturbed(change, cx)
    }

    fn announce(&mut self, change: Change, cx: &Context) -> Result<Announcement> {
        self.native.announce(change, cx)
    }

    fn outcome(&mut self, _change: Change, _cx: &Context) -> Option<String> {
        None
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::Never
    }

    fn refresh(&mut self, _cx: &Context) -> Result<()> {
        Ok(())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        self.provider.why_unsuitable(cx)
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.native.properties(cx)
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        if property == "ensure" && self.provider.has_method("exists?") {
            let exists = self.provider.call("exists?", &[], cx)?.is_truthy();
            return Ok(if exists { "present" } else { "absent" }.into());
        }
        self.provider.call(property, &[], cx)
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        let comparison = match change.property {
            "comment" => "comments_insync?",
            "groups" => "groups_insync?",
            "members" => "members_insync?",
            _ => return self.native.in_sync(change, cx),
        };
        if !self.provider.has_method(comparison) {
            return self.native.in_sync(change, cx);
        }
        Ok(self.provider.call(comparison, &[], cx)?.is_truthy())
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        match (change.property, change.should()) {
            ("ensure", "absent") => self.provider.call("destroy", &[], cx)?,
            ("ensure", "present") => self.provider.call("create", &[], cx)?,
            (property, _) => {
                let setter = str_format!("{property}=");
                self.provider
                    .call(&setter, std::slice::from_ref(change.desired), cx)?
            }
        };
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        if self.provider.has_method("flush") {
            self.provider.call("flush", &[], cx)?;
        }
        Ok(())
    }
}
