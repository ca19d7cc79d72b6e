//! What the transaction asks of a resource type, native or not.
//!
//! For each resource it calls [`Instance::properties`], then [`Instance::retrieve`] for all of
//! them, and then, for each one that is not [`Instance::in_sync`], [`Instance::announce`] and
//! (unless in noop) [`Instance::sync`]. [`Instance::flush`] and [`Instance::refresh`] come last.

use std::collections::BTreeSet;

use bunraku_base::{Result, Str, bail};
use bunraku_catalog::Reference;
use bunraku_types::values::text_of;
use bunraku_types::{Description, Matching};
use bunraku_value::Value;

use crate::{Claim, Context, Declaration, Functions};

/// A type such as `file`. One value serves all resources of the type in a run.
pub trait ResourceType: Send + Sync {
    /// Only a native type has one.
    fn description(&self) -> Option<&'static Description> {
        None
    }

    /// Checks the attributes, and touches nothing on the machine.
    fn build(&self, declaration: &Declaration, cx: &Context) -> Result<Box<dyn Instance>>;

    /// The properties that `audit` and the `resource` command can read, `ensure` first.
    fn property_names(&self) -> Vec<Str>;

    /// The resources of this type that the machine has (Puppet's `instances`), each with the
    /// attributes that identify it.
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
    /// `undef` for a property that is read and never set. A type lists an unmanaged `ensure` this
    /// way, so that the other properties are left alone when the resource is absent.
    pub desired: Value,
    /// Further values that are in sync too. Only `desired` is ever set.
    pub alternatives: Vec<Value>,
    /// Secret whatever the manifest says.
    pub is_sensitive: bool,
}

impl Property {
    pub fn new(name: &str, desired: impl Into<Value>) -> Self {
        Self {
            name: name.into(),
            desired: desired.into(),
            alternatives: Vec::new(),
            is_sensitive: false,
        }
    }

    /// The first value is desired, and the others are its alternatives. `None` if there is none.
    pub fn any_of(name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Option<Self> {
        let mut values = values.into_iter().map(Into::into);
        let first = Self::new(name, values.next()?);
        Some(Self {
            alternatives: values.collect(),
            ..first
        })
    }

    /// Each value that is in sync, `desired` first.
    pub fn accepted(&self) -> impl Iterator<Item = &Value> {
        std::iter::once(&self.desired).chain(&self.alternatives)
    }

    /// As the manifest has it, in text and without aliases. An array means what the attribute's
    /// description says. `None` if the property is not managed.
    pub fn declared(declared: &Declaration, name: &str) -> Result<Option<Self>> {
        if !declared.has(name) {
            return Ok(Self::any_of(name, declared.text(name)?));
        }
        let texts = declared.texts(name)?;
        Ok(match declared.attribute(name).map(|known| known.matching) {
            Some(Matching::Any) | None => Self::any_of(name, texts),
            Some(_) => Some(Self::new(name, texts.into_iter().collect::<Value>())),
        })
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
    /// The current value, or "" if it is no string.
    pub fn is(&self) -> &str {
        self.current.as_str().unwrap_or_default()
    }

    /// Whether both values are equal, in the way that the attribute's description asks for.
    pub fn agrees(&self, cx: &Context) -> bool {
        let is_set = || {
            let attribute = cx
                .declaration()
                .and_then(|own| own.attribute(self.property));
            attribute.is_some_and(|known| known.matching == Matching::Set)
        };
        let members = |list: &Value| list.as_slice().iter().map(text_of).collect::<BTreeSet<_>>();
        self.current == self.desired || is_set() && members(self.current) == members(self.desired)
    }

    /// The desired value, or "" if it is no string.
    pub fn should(&self) -> &str {
        self.desired.as_str().unwrap_or_default()
    }
}

/// How a change appears in the log and the report, and what it does to refreshes.
#[derive(Debug, Default)]
pub struct Announcement {
    /// By default such as `mode_changed`, or `user_created` for `ensure`.
    pub event_name: Option<Str>,
    /// What was done.
    pub message: Option<String>,
    /// The current and the desired value, for a person.
    pub shown: Option<(String, String)>,
    /// For the report, where a plugin may have worked it out only in comparing.
    pub desired: Option<Value>,
    /// A service that was just started needs no restart.
    pub cancels_refresh: bool,
    /// It happens on every run, so it is never a correction.
    pub recurs: bool,
}

/// When a resource's [`Instance::refresh`] is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refreshes {
    Never,
    WhenNotified,
    /// When notified, and after its own changes: Puppet's `self_refresh`.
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

/// An `autorequire`, `autosubscribe`, `autobefore` or `autonotify`: a relationship that holds only
/// if the other resource is in the catalog.
pub type Autorelation = (Relation, Reference);

pub fn autorequire(type_name: &str, title: &str) -> Autorelation {
    let reference = Reference {
        type_name: type_name.into(),
        title: title.into(),
    };
    (Relation::Require, reference)
}

/// Whether a resource can be part of a batch: one command that makes the changes of several
/// resources in a row, as `apt-get install a b c` does.
#[derive(Debug)]
pub enum Offer {
    /// It needs a command of its own, and ends a batch.
    Alone,
    /// It has nothing to do, so a batch can go on past it.
    Idle,
    /// It can share a command with others of the same `group`. `name` is its word in that command.
    Joins { group: Str, name: Str },
}

/// A resource whose change can be made along with those of others.
pub trait Batching {
    /// Asked before its turn, so it must change nothing.
    fn offer(&mut self, cx: &Context) -> Offer;

    /// Makes the changes of a batch, whose first name is its own, and returns the names whose
    /// changes it has begun. Each resource still gets its turn, and its own events.
    fn change_together(&mut self, names: &[Str], cx: &Context) -> Vec<Str>;
}

/// A resource that adds others to the run.
#[allow(unused_variables)]
pub trait Generating {
    /// More resources, made before anything is applied.
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        Ok(Vec::new())
    }

    /// Whether what [`Self::generate`] makes is applied before this resource, rather than after.
    fn is_depthfirst(&self) -> bool {
        false
    }

    /// Other resources whose attributes it reads, as `concat_file` reads its fragments. Their
    /// deferred values are resolved before it is applied.
    fn reads(&self, cx: &Context) -> Vec<usize> {
        Vec::new()
    }

    /// More resources, made when its turn has come. Whatever waits for it then waits for them.
    /// `functions` are for the deferred values of resources that [`Self::reads`] cannot foresee.
    fn eval_generate(
        &mut self,
        functions: &mut dyn Functions,
        cx: &Context,
    ) -> Result<Vec<Declaration>> {
        Ok(Vec::new())
    }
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

    /// The provider's name, for the report.
    fn provider(&self) -> Option<&str> {
        None
    }

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        Ok(Vec::new())
    }

    /// `None` if it makes no further resources.
    fn generating(&mut self) -> Option<&mut dyn Generating> {
        None
    }

    /// `None` if its changes always need a command of their own.
    fn batching(&mut self) -> Option<&mut dyn Batching> {
        None
    }

    /// `None` if its provider is suitable. An unsuitable resource waits until nothing else is
    /// ready, since another resource may install the missing program.
    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(None)
    }

    /// Why its provider could not read the state of its resources. It then fails without being looked at.
    fn prefetch_failure(&self) -> Option<&str> {
        None
    }

    /// What it touches, for `--jobs`. Whatever calls Ruby must claim everything, since one Ruby
    /// process serves the whole run.
    fn claim(&self) -> Claim {
        Claim::Everything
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
        Ok(change.agrees(cx))
    }

    /// Whether the property still is as the last run left it; `change.desired` is that old value.
    /// If not, the coming change is reported as corrective.
    fn is_undisturbed(&mut self, change: Change, cx: &Context) -> Result<bool> {
        self.in_sync(change, cx)
    }

    /// Called before a change, in noop too. The place to show a diff.
    fn announce(&mut self, change: Change, cx: &Context) -> Result<Announcement> {
        Ok(Announcement::default())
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
