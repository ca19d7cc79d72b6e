//! What the transaction asks of a resource type, native or not.

use bunraku_base::{Result, Str, bail};
use bunraku_catalog::Reference;
use bunraku_value::Value;

use crate::{Claim, Context, Declaration};

pub trait ResourceType: Send + Sync {
    /// Checks the attributes, and touches nothing on the machine.
    fn build(&self, declaration: &Declaration, cx: &Context) -> Result<Box<dyn Instance>>;

    /// All that can be audited or shown, `ensure` first.
    fn property_names(&self) -> Vec<Str>;

    /// What the machine has of this type, each with the attributes that identify it.
    fn existing(&self, cx: &Context) -> Result<Vec<Declaration>>;

    /// Called once, after the last resource of the run.
    fn finish(&self, _cx: &Context) -> Result<()> {
        Ok(())
    }
}

/// Something about a resource that is read, compared and set.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: Str,
    /// `undef` if it is only read. That is how a type says that an unmanaged `ensure` decides about the rest.
    pub desired: Value,
    /// Secret whatever the manifest says.
    pub is_sensitive: bool,
}

impl Property {
    pub fn new(name: &str, desired: impl Into<Value>) -> Self {
        Self {
            name: name.into(),
            desired: desired.into(),
            is_sensitive: false,
        }
    }
}

/// One property: how it is, and how it should be.
#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    pub property: &'a str,
    pub current: &'a Value,
    pub desired: &'a Value,
}

impl Change<'_> {
    pub fn is(&self) -> &str {
        self.current.as_str().unwrap_or_default()
    }

    pub fn should(&self) -> &str {
        self.desired.as_str().unwrap_or_default()
    }
}

/// How a change appears in the log and the report, and what it does to refreshes.
#[derive(Debug, Default)]
pub struct Account {
    /// By default such as `mode_changed`, or `user_created` for `ensure`.
    pub event_name: Option<Str>,
    /// What was done.
    pub message: Option<String>,
    /// The current and the desired value, for a person.
    pub shown: Option<(String, String)>,
    /// A service that was just started needs no restart.
    pub cancels_refresh: bool,
    /// It happens on every run, so it is never a correction.
    pub recurs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refreshes {
    Never,
    WhenNotified,
    /// And after its own changes.
    AlsoItself,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Require,
    Subscribe,
    Before,
    Notify,
}

impl Relation {
    /// Each with its metaparameter.
    pub const ALL: [(&str, Self); 4] = [
        ("require", Self::Require),
        ("subscribe", Self::Subscribe),
        ("before", Self::Before),
        ("notify", Self::Notify),
    ];
}

/// A relationship that holds if the other resource is in the catalog.
pub type Automatic = (Relation, Reference);

pub fn requires(type_name: &str, title: &str) -> Automatic {
    (
        Relation::Require,
        Reference {
            type_name: type_name.into(),
            title: title.into(),
        },
    )
}

/// Whether a resource's change can be made along with those of its neighbours.
#[derive(Debug)]
pub enum Offer {
    Alone,
    /// It has nothing to do, so it parts no neighbours.
    Idle,
    /// With those of the same group.
    Joins {
        group: Str,
        name: Str,
    },
}

/// One resource, ready to be applied. The transaction owns order, noop, events and redaction.
#[allow(unused_variables)]
pub trait Instance: Send {
    /// A second name for references, such as a file's path.
    fn name(&self) -> Option<Str> {
        None
    }

    /// What no two resources of the type may share.
    fn key(&self) -> Option<Str> {
        self.name()
    }

    /// The title in logs and reports, if it is not the declared one.
    fn title(&self) -> Option<Str> {
        None
    }

    fn provider(&self) -> Option<&str> {
        None
    }

    fn automatic(&mut self, cx: &Context) -> Result<Vec<Automatic>> {
        Ok(Vec::new())
    }

    /// More resources, made before anything is applied.
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        Ok(Vec::new())
    }

    /// Whether what it generates comes before it.
    fn follows_generated(&self) -> bool {
        false
    }

    /// Other resources whose attributes it reads, so that their deferred values are due with its own.
    fn reads(&self, cx: &Context) -> Vec<usize> {
        Vec::new()
    }

    /// More resources, made when its turn has come. Whatever waits for it then waits for them.
    fn expand(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        Ok(Vec::new())
    }

    /// Why its provider can't work yet. Such a resource waits, as another may bring the missing program.
    fn obstacle(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(None)
    }

    /// Why its provider could not read the state of its resources. It then fails without being looked at.
    fn prefetch_failure(&self) -> Option<&str> {
        None
    }

    /// What it must have for itself when there are several jobs. Whatever calls Ruby claims everything.
    fn claim(&self) -> Claim {
        Claim::Everything
    }

    /// Asked before its turn, and changes nothing.
    fn offer(&mut self, cx: &Context) -> Offer {
        Offer::Alone
    }

    /// May make the changes of the resources that offered these names, and answers with those that it has begun.
    /// Each still has its turn, and its own events.
    fn change_together(&mut self, names: &[Str], cx: &Context) -> Vec<Str> {
        Vec::new()
    }

    /// In the order in which they are applied, `ensure` first.
    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        Ok(Vec::new())
    }

    /// `absent` for what is not there.
    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        Ok("absent".into())
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        Ok(change.current == change.desired)
    }

    /// Whether the property still is as the last run left it, which is `change.desired`.
    fn is_undisturbed(&mut self, change: Change, cx: &Context) -> Result<bool> {
        self.in_sync(change, cx)
    }

    /// Called before a change, in noop too. The place to show a diff.
    fn announce(&mut self, change: Change, cx: &Context) -> Result<Account> {
        Ok(Account::default())
    }

    /// Makes the change. A change of `ensure` sets every other property as well.
    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        bail!("{} can't be changed", change.property)
    }

    /// What `sync` did, where that is known only afterwards.
    fn outcome(&mut self, change: Change, cx: &Context) -> Option<String> {
        None
    }

    /// Called after the changes, if there were any.
    fn flush(&mut self, cx: &Context) -> Result<()> {
        Ok(())
    }

    fn refreshes(&self) -> Refreshes {
        Refreshes::Never
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        Ok(())
    }
}
