//! One node under one version of the code: what is so, and what may be shown of it.
//!
//! Code can do anything with a secret, so no search of a catalog finds all its traces. Instead, a
//! node that may have got one is compiled again with stand-ins, and all text for the report is taken
//! from that masked compile. The real one only says where to look, and which lines are true.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bunraku_base::{
    Diagnostic, Level, Location, Log, Map, Record, Result, Set, Str, error, str_format, with_stack,
};
use bunraku_catalog::{Reference, Resource};
use bunraku_compiler::{Compiled, Compiler, Node};
use bunraku_hiera::{Secrecy, stand_in, stand_ins};
use bunraku_value::Value;

use crate::Side;
use crate::exports::{Imports, OtherNodes};
use crate::refusals::{self, Refusal};
use crate::secrets::REDACTED;
use crate::side::Code;

const WITHHELD: &str = "the cause is not shown, since it may hold a secret";

/// Drops all messages, since a whole fleet's warnings would drown the changes.
struct Quiet;

impl Log for Quiet {
    fn write(&self, _: Record) {}

    fn enabled(&self, _: Level) -> bool {
        false
    }
}

/// The result of one compile.
pub(crate) struct Compilation {
    pub compiled: Result<Compiled>,
    pub refusals: Vec<Refusal>,
    pub imports: Imports,
    /// The values with a `Sensitive` in them that Hiera gave out or decrypted.
    pub revealed: Vec<Value>,
    pub has_lacked_key: bool,
}

impl Compilation {
    /// With `collects`, collectors ask the `others`.
    pub fn run(
        code: &Code,
        node: &Node,
        others: OtherNodes,
        collects: bool,
        secrecy: Secrecy,
    ) -> Result<Self> {
        let others = Arc::new(others);
        let environment = match secrecy {
            Secrecy::Masked => &code.masked_environment,
            _ => &code.environment,
        };
        let mut compiler = Compiler::new(environment.clone(), node.clone(), Arc::new(Quiet))?;
        compiler.use_store(others.clone(), collects);
        let hiera = compiler.hiera();
        hiera.set_secrecy(secrecy);
        let mut refusals = Vec::new();
        let compiled = compiler.compile().and_then(|compiled| {
            refusals = refusals::find(&mut compiler, node, &compiled.catalog)?;
            Ok(compiled)
        });
        let revealed = hiera.revealed_secrets();
        // This comes before the compiler is dropped, which hands its Ruby host to the next compile.
        code.has_revealed
            .fetch_or(!revealed.is_empty(), Ordering::Relaxed);
        let imports = std::mem::take(&mut *others.imports.lock());
        Ok(Self {
            compiled,
            refusals,
            imports,
            revealed,
            has_lacked_key: hiera.has_lacked_key(),
        })
    }
}

/// A resource's name among those of the catalog and those that the node exports.
pub(crate) type Key<'a> = (bool, &'a Reference);

/// Each resource of a compile, with whether it is among the exports.
pub(crate) fn resources(compiled: &Compiled) -> impl Iterator<Item = (bool, &Resource)> {
    let own = compiled.catalog.resources.iter().map(|each| (false, each));
    own.chain(compiled.exported.iter().map(|each| (true, each)))
}

/// Compiles the node with stand-ins. Nothing if that can't be tried.
pub(crate) type Mask<'a> = Box<dyn Fn(&Imports) -> Option<Compilation> + 'a>;

struct Masked {
    compiled: Result<Compiled>,
    refusals: Vec<Refusal>,
    /// The place of each real resource's counterpart, among the exports or in the catalog.
    places: Map<(bool, Reference), usize>,
}

pub(crate) struct Version<'a> {
    pub side: &'a Side,
    pub code: Arc<Code>,
    pub real: Compilation,
    /// Nothing if the real compile can have got no secret, so that it may be shown itself.
    mask: Option<Mask<'a>>,
    /// Made at first need: most nodes have nothing to show.
    masked: OnceCell<Masked>,
}

impl<'a> Version<'a> {
    pub fn new(side: &'a Side, code: Arc<Code>, real: Compilation, mask: Option<Mask<'a>>) -> Self {
        Self {
            side,
            code,
            real,
            mask,
            masked: OnceCell::new(),
        }
    }

    pub fn may_hold_secrets(&self) -> bool {
        self.mask.is_some()
    }

    fn masked(&self) -> Option<&Masked> {
        let mask = self.mask.as_ref()?;
        Some(self.masked.get_or_init(|| {
            let (compiled, refusals) = match mask(&self.real.imports) {
                Some(masked) => (masked.compiled, masked.refusals),
                None => (Err(error!("{WITHHELD}")), Vec::new()),
            };
            let places = match (&self.real.compiled, &compiled) {
                (Ok(real), Ok(masked)) => counterparts(real, masked),
                _ => Map::default(),
            };
            Masked {
                compiled,
                refusals,
                places,
            }
        }))
    }

    /// The resource as it may be shown. Nothing if the masked compile has no such resource.
    pub fn shown<'r>(&'r self, is_exported: bool, real: &'r Resource) -> Option<&'r Resource> {
        match self.masked() {
            Some(masked) => masked.counterpart((is_exported, &real.reference)),
            None => Some(real),
        }
    }

    /// The resource's name as it may be shown.
    pub fn shown_name(&self, key: Key<'_>) -> Reference {
        let (_, real) = key;
        let title = match self.masked().map(|masked| masked.counterpart(key)) {
            None => real.title.clone(),
            Some(Some(masked)) => confirmed_text(&masked.reference.title, &real.title),
            Some(None) => self.withheld_title(key),
        };
        Reference {
            type_name: real.type_name.clone(),
            title,
        }
    }

    /// Says where the resource is declared, since nothing else of it may be shown.
    fn withheld_title(&self, key: Key<'_>) -> Str {
        let mut all = self.real.compiled.iter().flat_map(resources);
        let found = all.find(|(is_exported, resource)| (*is_exported, &resource.reference) == key);
        match found.and_then(|(_, resource)| place(resource.location.as_ref())) {
            Some((file, line)) => {
                str_format!("{REDACTED} at {}:{line}", self.side.without_folder(file))
            }
            None => REDACTED.into(),
        }
    }

    /// Why only the masked compile failed, if it was needed.
    pub fn masking_error(&self) -> Option<&Diagnostic> {
        let error = self.masked.get()?.compiled.as_ref().err()?;
        self.real.compiled.is_ok().then_some(error)
    }

    /// The compile's error as it may be shown.
    pub fn shown_error(&self, real: &Diagnostic) -> Diagnostic {
        match self.masked().map(|masked| &masked.compiled) {
            None => real.clone(),
            Some(Err(masked)) if place(masked.location()) == place(real.location()) => {
                masked.clone()
            }
            Some(_) => withheld(real),
        }
    }

    pub fn shown_refusal(&self, real: &Refusal) -> Diagnostic {
        let Some(masked) = self.masked() else {
            return real.error.clone();
        };
        let key = (false, &real.resource);
        let name = masked.counterpart(key).map(|resource| &resource.reference);
        match masked
            .refusals
            .iter()
            .find(|each| Some(&each.resource) == name)
        {
            Some(refusal) => refusal.error.clone(),
            None => withheld(&real.error).context(self.shown_name(key)),
        }
    }
}

impl Masked {
    fn counterpart(&self, (is_exported, real): Key<'_>) -> Option<&Resource> {
        let compiled = self.compiled.as_ref().ok()?;
        let place = *self.places.get(&(is_exported, real.clone()))?;
        if is_exported {
            compiled.exported.get(place)
        } else {
            compiled.catalog.resources.get(place)
        }
    }
}

fn place(location: Option<&Location>) -> Option<(&Str, u32)> {
    Some((location?.file()?, location?.line()))
}

/// Only the place of an error.
fn withheld(error: &Diagnostic) -> Diagnostic {
    let line = place(error.location()).map(|(file, line)| Location::Line {
        file: file.clone(),
        line,
    });
    error!("{WITHHELD}")
        .at(line)
        .hint("'catalog compile' shows all of a node's catalog or error, secrets included")
}

/// Pairs resources by their names. Those whose titles come from a secret are paired in their order,
/// among the ones that the same line declares.
fn counterparts(real: &Compiled, masked: &Compiled) -> Map<(bool, Reference), usize> {
    let mut places = Map::default();
    let lists = [
        (false, &real.catalog.resources, &masked.catalog.resources),
        (true, &real.exported, &masked.exported),
    ];
    for (is_exported, real, masked) in lists {
        let real_names: Set<_> = real.iter().map(|each| &each.reference).collect();
        let mut renamed = Map::<_, Vec<usize>>::default();
        for (index, resource) in masked.iter().enumerate().rev() {
            if real_names.contains(&resource.reference) {
                places.insert((is_exported, resource.reference.clone()), index);
            } else {
                renamed.entry(origin(resource)).or_default().push(index);
            }
        }
        for resource in real {
            let key = (is_exported, resource.reference.clone());
            if !places.contains_key(&key)
                && let Some(index) = renamed.get_mut(&origin(resource)).and_then(Vec::pop)
            {
                places.insert(key, index);
            }
        }
    }
    places
}

fn origin(resource: &Resource) -> (&Str, Option<(&Str, u32)>) {
    (
        &resource.reference.type_name,
        place(resource.location.as_ref()),
    )
}

/// A masked value without what the code has made of a stand-in, such as its digest: that is not
/// what the node gets. Each such line or part becomes a stand-in itself.
pub(crate) fn confirmed(masked: &Value, real: &Value) -> Value {
    with_stack(|| match (masked, real) {
        _ if masked == real => masked.clone(),
        (Value::Str(masked), Value::Str(real)) => confirmed_text(masked, real).into(),
        (Value::Array(masked), Value::Array(real)) if masked.len() == real.len() => {
            let pairs = masked.iter().zip(real.iter());
            pairs
                .map(|(masked, real)| confirmed(masked, real))
                .collect()
        }
        (Value::Hash(masked), Value::Hash(real)) if masked.len() == real.len() => {
            let pairs = masked.iter().zip(real.iter());
            let entries = pairs
                .map(|(masked, real)| (confirmed(masked.0, real.0), confirmed(masked.1, real.1)));
            Value::Hash(entries.collect())
        }
        _ => stand_in(masked).into(),
    })
}

fn confirmed_text(masked: &str, real: &str) -> Str {
    let real_lines: Set<_> = real.split('\n').collect();
    let line = |line: &str| {
        if real_lines.contains(line) || stand_ins(line).next().is_some() {
            line.into()
        } else {
            stand_in(&line.into())
        }
    };
    let lines: Vec<Str> = masked.split('\n').map(line).collect();
    lines.join("\n").into()
}
