//! A Ruby type: the same traits as a native one, with each step done in the host.

use std::sync::Arc;

use bunraku_base::{Result, Str, error};
use bunraku_catalog::Reference;
use bunraku_value::Value;

use super::link::{Link, description, flag, from_ruby, text, texts};
use crate::values::holds_secret;
use crate::{
    Account, Automatic, Change, Context, Declaration, Instance, Property, Refreshes, Relation,
    ResourceType,
};

pub struct RubyType {
    link: Arc<Link>,
    name: Str,
    properties: Vec<Str>,
}

impl RubyType {
    pub fn load(link: Arc<Link>, name: &str, cx: &Context) -> Result<Self> {
        let properties = texts(Some(&link.call(
            "resources.property_names",
            &[name.into()],
            cx,
        )?));
        Ok(Self {
            link,
            name: name.into(),
            properties,
        })
    }
}

/// The resources that Ruby offers.
fn declarations(offers: &Value) -> Vec<Declaration> {
    let declare = |offer: &Value| {
        let mut declared = Declaration::new(
            &text(offer, "type").unwrap_or_default(),
            &text(offer, "title").unwrap_or_default(),
        );
        declared.sensitive = texts(offer.get("sensitive"));
        declared.handle = offer.get("handle").and_then(Value::as_int);
        for (name, value) in offer
            .get("parameters")
            .and_then(Value::as_hash)
            .into_iter()
            .flat_map(|values| values.iter())
        {
            declared.set(&name.to_string(), from_ruby(value));
        }
        declared
    };
    offers.as_slice().iter().map(declare).collect()
}

impl ResourceType for RubyType {
    fn build(&self, declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
        let index = cx.subject().filter(|_| {
            cx.declaration()
                .is_some_and(|subject| std::ptr::eq(subject, declared))
        });
        let summary = self
            .link
            .call("resources.build", &[description(declared, index)], cx)?;
        let handle = summary
            .get("handle")
            .and_then(Value::as_int)
            .ok_or_else(|| error!("Ruby did not build the resource"))?;
        Ok(Box::new(RubyResource {
            link: self.link.clone(),
            handle,
            provider: text(&summary, "provider"),
            summary,
            message: None,
            prefetch_failure: None,
        }))
    }

    fn property_names(&self) -> Vec<Str> {
        self.properties.clone()
    }

    fn existing(&self, cx: &Context) -> Result<Vec<Declaration>> {
        Ok(declarations(&self.link.call(
            "resources.existing",
            &[Value::from(&self.name)],
            cx,
        )?))
    }

    fn finish(&self, cx: &Context) -> Result<()> {
        self.link
            .call("resources.finish", &[Value::from(&self.name)], cx)
            .map(drop)
    }
}

struct RubyResource {
    link: Arc<Link>,
    handle: i64,
    /// What does not change: its names, and which steps it has.
    summary: Value,
    provider: Option<Str>,
    /// About the last change.
    message: Option<String>,
    prefetch_failure: Option<Str>,
}

impl RubyResource {
    fn step(&self, method: &str, arguments: &[Value], cx: &Context) -> Result<Value> {
        self.link.step(self.handle, method, arguments, cx)
    }

    fn offspring(&self, ability: &str, method: &str, cx: &Context) -> Result<Vec<Declaration>> {
        if !flag(&self.summary, ability) {
            return Ok(Vec::new());
        }
        Ok(declarations(&self.link.call(
            "resources.generate",
            &[self.handle.into(), method.into()],
            cx,
        )?))
    }
}

impl Instance for RubyResource {
    fn name(&self) -> Option<Str> {
        text(&self.summary, "name")
    }

    fn key(&self) -> Option<Str> {
        text(&self.summary, "key")
    }

    fn title(&self) -> Option<Str> {
        text(&self.summary, "title")
    }

    fn provider(&self) -> Option<&str> {
        self.provider.as_deref()
    }

    fn automatic(&mut self, cx: &Context) -> Result<Vec<Automatic>> {
        let relationship = |pair: &Value| {
            let [kind, other] = pair.as_slice() else {
                return None;
            };
            Some((
                Relation::ALL
                    .into_iter()
                    .find(|(name, _)| Some(*name) == kind.as_str())?
                    .1,
                Reference::parse(other.as_str()?)?,
            ))
        };
        Ok(self
            .step("automatic", &[], cx)?
            .as_slice()
            .iter()
            .filter_map(relationship)
            .collect())
    }

    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        self.offspring("generates", "generate", cx)
    }

    fn follows_generated(&self) -> bool {
        flag(&self.summary, "depthfirst")
    }

    fn expand(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        self.offspring("expands", "eval_generate", cx)
    }

    fn obstacle(&mut self, cx: &Context) -> Result<Option<String>> {
        let answer = self.step("obstacle", &[], cx)?;
        let part = |index: usize| answer.as_slice().get(index).and_then(Value::as_str);
        self.provider = part(1).map(Str::from).or(self.provider.take());
        self.prefetch_failure = part(2).map(Str::from);
        Ok(part(0).map(Into::into))
    }

    fn prefetch_failure(&self) -> Option<&str> {
        self.prefetch_failure.as_deref()
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let property = |row: &Value| {
            let [Value::Str(name), desired, is_sensitive] = row.as_slice() else {
                return None;
            };
            Some(Property {
                name: name.clone(),
                desired: desired.clone(),
                is_sensitive: is_sensitive.is_truthy() || holds_secret(desired),
            })
        };
        Ok(self
            .step("properties", &[], cx)?
            .as_slice()
            .iter()
            .filter_map(property)
            .collect())
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        self.step("retrieve", &[property.into()], cx)
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        Ok(self
            .step("in_sync", &[change.property.into()], cx)?
            .is_truthy())
    }

    fn is_undisturbed(&mut self, change: Change, cx: &Context) -> Result<bool> {
        Ok(change.current == change.desired
            || self
                .step(
                    "undisturbed",
                    &[change.property.into(), change.desired.clone()],
                    cx,
                )?
                .is_truthy())
    }

    fn announce(&mut self, change: Change, cx: &Context) -> Result<Account> {
        let account = self.step("announce", &[change.property.into()], cx)?;
        Ok(Account {
            event_name: text(&account, "event"),
            message: None,
            shown: <[Str; 2]>::try_from(texts(account.get("shown")))
                .ok()
                .map(|[is, should]| (is.into(), should.into())),
            cancels_refresh: flag(&account, "cancels_refresh"),
            recurs: flag(&account, "recurs"),
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        self.message = self
            .step("sync", &[change.property.into()], cx)?
            .as_str()
            .map(Into::into);
        Ok(())
    }

    fn outcome(&mut self, _change: Change, _cx: &Context) -> Option<String> {
        self.message.take()
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.step("flush", &[], cx).map(drop)
    }

    fn refreshes(&self) -> Refreshes {
        match (
            flag(&self.summary, "refreshes"),
            flag(&self.summary, "self_refresh"),
        ) {
            (false, _) => Refreshes::Never,
            (true, false) => Refreshes::WhenNotified,
            (true, true) => Refreshes::AlsoItself,
        }
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        self.step("refresh", &[], cx).map(drop)
    }
}
