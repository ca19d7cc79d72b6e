//! A Ruby type: the same traits as a native one, with each step done in the host.

use std::sync::Arc;

use bunraku_base::{Result, Str};
use bunraku_catalog::Reference;
use bunraku_ruby::Request;
use bunraku_ruby::protocol::{
    self, FromRuby, Generation, ManagedProperty, Offer, ResourceSummary, Step, Suitability,
};
use bunraku_types::values::holds_secret;
use bunraku_value::Value;

use super::link::{Link, as_in_catalog};
use crate::{
    Announcement, Autorelation, Change, Context, Declaration, Functions, Generating, Instance,
    Property, Refreshes, Relation, ResourceType,
};

pub struct RubyType {
    link: Arc<Link>,
    name: Str,
    properties: Vec<Str>,
}

impl RubyType {
    pub fn load(link: Arc<Link>, name: &str, cx: &Context) -> Result<Self> {
        let properties = link.call(Request::PropertyNames(name), cx)?;
        Ok(Self {
            link,
            name: name.into(),
            properties,
        })
    }
}

/// The resources that Ruby offers.
fn declarations(offers: Vec<Offer>) -> Vec<Declaration> {
    let declare = |offer: Offer| {
        let mut declared = Declaration::new(&offer.type_name, &offer.title);
        declared.sensitive = offer.sensitive;
        declared.handle = offer.handle;
        for (name, value) in offer.parameters.iter() {
            declared.set(&name.to_string(), as_in_catalog(value));
        }
        declared
    };
    offers.into_iter().map(declare).collect()
}

impl ResourceType for RubyType {
    fn build(&self, declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
        // Another resource may build one of this type for its own use, and that is not in the run.
        let is_subject = cx
            .declaration()
            .is_some_and(|subject| std::ptr::eq(subject, declared));
        let index = if is_subject { cx.subject() } else { None };
        let summary = self.link.build(declared, index, cx)?;
        Ok(Box::new(RubyResource {
            link: self.link.clone(),
            summary,
            message: None,
            prefetch_failure: None,
            managed: Vec::new(),
        }))
    }

    fn property_names(&self) -> Vec<Str> {
        self.properties.clone()
    }

    fn existing(&self, cx: &Context) -> Result<Vec<Declaration>> {
        self.link
            .call(Request::Instances(&self.name), cx)
            .map(declarations)
    }

    fn finish(&self, cx: &Context) -> Result<()> {
        self.link.call(Request::FinishType(&self.name), cx)
    }
}

struct RubyResource {
    link: Arc<Link>,
    summary: ResourceSummary,
    /// About the last change.
    message: Option<String>,
    prefetch_failure: Option<Str>,
    /// As they were at the start of its turn.
    managed: Vec<ManagedProperty>,
}

impl RubyResource {
    fn step<R: FromRuby>(&self, step: Step<'_>, cx: &Context) -> Result<R> {
        self.link.step(self.summary.handle, step, cx)
    }

    fn managed(&self, name: &str) -> Option<&ManagedProperty> {
        self.managed.iter().find(|property| property.name == name)
    }
}

impl Generating for RubyResource {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        if !self.summary.has_generate {
            return Ok(Vec::new());
        }
        let request = Request::Generate {
            handle: self.summary.handle,
            when: Generation::Generate,
        };
        self.link.call(request, cx).map(declarations)
    }

    fn is_depthfirst(&self) -> bool {
        self.summary.depthfirst
    }

    fn eval_generate(
        &mut self,
        functions: &mut dyn Functions,
        cx: &Context,
    ) -> Result<Vec<Declaration>> {
        if !self.summary.has_eval_generate {
            return Ok(Vec::new());
        }
        let request = Request::Generate {
            handle: self.summary.handle,
            when: Generation::EvalGenerate,
        };
        self.link
            .call_resolving(request, functions, cx)
            .map(declarations)
    }
}

impl Instance for RubyResource {
    fn generating(&mut self) -> Option<&mut dyn Generating> {
        Some(self)
    }

    fn name(&self) -> Option<Str> {
        self.summary.name.clone()
    }

    fn key(&self) -> Option<Str> {
        self.summary.key.clone()
    }

    fn title(&self) -> Option<Str> {
        Some(self.summary.title.clone())
    }

    fn provider(&self) -> Option<&str> {
        self.summary.provider.as_deref()
    }

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        let relationship = |(metaparameter, other): &(Str, Str)| {
            let (_, relation) = Relation::ALL
                .into_iter()
                .find(|(name, _)| metaparameter == name)?;
            Some((relation, Reference::parse(other)?))
        };
        let pairs = self.link.autorelations(self.summary.handle, cx)?;
        Ok(pairs.iter().filter_map(relationship).collect())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        if self.summary.is_always_suitable {
            return Ok(None);
        }
        match self.step(Step::Suitability, cx)? {
            Suitability::Unsuitable(reason) => {
                self.prefetch_failure = None;
                Ok(Some(reason.into()))
            }
            Suitability::Suitable {
                provider,
                prefetch_failure,
            } => {
                if provider.is_some() {
                    self.summary.provider = provider;
                }
                self.prefetch_failure = prefetch_failure;
                Ok(None)
            }
        }
    }

    fn prefetch_failure(&self) -> Option<&str> {
        self.prefetch_failure.as_deref()
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let property = |managed: &ManagedProperty| {
            let desired = as_in_catalog(&managed.desired);
            Property {
                alternatives: Vec::new(),
                name: managed.name.clone(),
                is_sensitive: managed.is_sensitive || holds_secret(&desired),
                desired,
            }
        };
        if !self.summary.is_stateless {
            self.managed = self.step(Step::Properties, cx)?;
        }
        Ok(self.managed.iter().map(property).collect())
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        if let Some(current) = self.managed(property).and_then(|one| one.current.as_ref()) {
            return Ok(as_in_catalog(current));
        }
        Ok(as_in_catalog(&self.step(Step::Retrieve(property), cx)?))
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        if self
            .managed(change.property)
            .is_some_and(|one| one.is_settled)
        {
            return Ok(true);
        }
        self.step(Step::InSync(change.property), cx)
    }

    fn is_undisturbed(&mut self, change: Change, cx: &Context) -> Result<bool> {
        if change.current == change.desired {
            return Ok(true);
        }
        let step = Step::Undisturbed {
            property: change.property,
            left: change.desired,
        };
        self.step(step, cx)
    }

    fn announce(&mut self, change: Change, cx: &Context) -> Result<Announcement> {
        let announcement: protocol::Announcement =
            self.step(Step::Announce(change.property), cx)?;
        let (is, should) = announcement.shown;
        Ok(Announcement {
            event_name: announcement.event_name,
            message: None,
            shown: Some((is.into(), should.into())),
            desired: announcement.desired.as_ref().map(as_in_catalog),
            cancels_refresh: announcement.cancels_refresh,
            recurs: announcement.recurs,
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        let message: Option<Str> = self.step(Step::Sync(change.property), cx)?;
        self.message = message.map(String::from);
        Ok(())
    }

    fn outcome(&mut self, _change: Change, _cx: &Context) -> Option<String> {
        self.message.take()
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        self.step(Step::Flush, cx)
    }

    fn refreshes(&self) -> Refreshes {
        match (self.summary.has_refresh, self.summary.self_refresh) {
            (false, _) => Refreshes::Never,
            (true, false) => Refreshes::WhenNotified,
            (true, true) => Refreshes::AlsoItself,
        }
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        self.step(Step::Refresh, cx)
    }
}
