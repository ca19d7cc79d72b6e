//! Lists the places at which one type does not fit another, as Puppet picks them.

use bunraku_base::{Str, with_stack};

use super::normal::normal;
use crate::types::{Member, Size, Type, TypeKind as Kind};

/// One step on the way to a fault.
#[derive(Clone, PartialEq)]
pub(super) enum Step {
    /// Such as "index 0" or "parameter 'port'".
    Part(String),
    /// Which member of a variant, or which signature of a function, was tried.
    Alternative(usize),
}

#[derive(Clone, PartialEq)]
pub(super) enum Fault {
    Type {
        wanted: Type,
        actual: Type,
        /// A text was wanted, that an enumeration or a pattern allows.
        is_match: bool,
    },
    Size {
        wanted: Size,
        actual: usize,
        of_arguments: bool,
    },
    MissingKey(Str),
    UnknownKey(Str),
    UnknownType(Str),
    MissingBlock,
    UnwantedBlock,
}

#[derive(Clone)]
pub(super) struct Finding {
    pub path: Vec<Step>,
    pub fault: Fault,
}

impl Finding {
    /// A list of this one alone.
    pub fn only(path: &[Step], fault: Fault) -> Vec<Self> {
        let path = path.to_vec();
        vec![Self { path, fault }]
    }

    fn is_at_place_of(&self, other: &Self) -> bool {
        let is_part = |step: &&Step| matches!(step, Step::Part(_));
        let [own, others] = [self, other].map(|each| each.path.iter().filter(is_part));
        own.eq(others)
    }

    /// One that says what both say, if they are of a kind and at the same place.
    fn with(&self, other: &Self) -> Option<Self> {
        let mut fault = self.fault.clone();
        match (&mut fault, &other.fault) {
            _ if !self.is_at_place_of(other) => return None,
            (Fault::Type { wanted, .. }, Fault::Type { wanted: more, .. }) => {
                *wanted = normal(&Type::variant([wanted.clone(), more.clone()]));
            }
            (Fault::Size { wanted, .. }, Fault::Size { wanted: more, .. }) => {
                wanted.min = wanted.min.min(more.min);
                wanted.max = wanted.max.zip(more.max).map(|(own, more)| own.max(more));
            }
            (Fault::MissingBlock, Fault::MissingBlock)
            | (Fault::UnwantedBlock, Fault::UnwantedBlock) => {}
            _ => return None,
        }
        let path = self.path.clone();
        Some(Self { path, fault })
    }
}

pub(super) fn below(path: &[Step], step: Step) -> Vec<Step> {
    [path, &[step]].concat()
}

/// What the alternatives have against a value. A lone finding no longer names its alternative,
/// which is the step at `depth`.
pub(super) fn summary(of_each: &[Vec<Finding>], depth: usize) -> Vec<Finding> {
    let all = of_each.concat();
    let joined = all.split_first().filter(|_| all.len() == of_each.len());
    let joined = joined.and_then(|(first, rest)| {
        let mut rest = rest.iter();
        rest.try_fold(first.clone(), |so_far, next| so_far.with(next))
    });
    let mut distinct: Vec<Finding> = Vec::new();
    for finding in joined.map_or(all, |one| vec![one]) {
        let is_same = |old: &Finding| old.fault == finding.fault && old.is_at_place_of(&finding);
        if !distinct.iter().any(is_same) {
            distinct.push(finding);
        }
    }
    if let [only] = &mut distinct[..]
        && depth < only.path.len()
    {
        only.path.remove(depth);
    }
    distinct
}

/// Nothing if `actual` fits.
pub(super) fn find(wanted: &Type, actual: &Type, path: &[Step]) -> Vec<Finding> {
    if wanted.is_assignable(actual) {
        return Vec::new();
    }
    let comparison = Comparison {
        written: wanted,
        actual,
        path,
    };
    with_stack(|| comparison.against(&normal(wanted)))
}

#[derive(Clone, Copy)]
struct Comparison<'a> {
    /// The wanted type as a message names it.
    written: &'a Type,
    actual: &'a Type,
    path: &'a [Step],
}

impl Comparison<'_> {
    /// `wanted` is the written type, or what is left of it without an alias or an `Optional`.
    fn against(self, wanted: &Type) -> Vec<Finding> {
        let is_alias = matches!(self.written.kind(), Kind::Alias(_));
        match (wanted.kind(), self.actual.kind()) {
            (Kind::Alias(_), _) if !matches!(wanted.resolved().kind(), Kind::Alias(_)) => {
                let written = wanted;
                Comparison { written, ..self }.against(&normal(wanted.resolved()))
            }
            (Kind::Optional(Some(inner)), _) => {
                let written = if is_alias { self.written } else { wanted };
                Comparison { written, ..self }.against(inner)
            }
            (Kind::Variant(members), _) => match self.against_each(members) {
                findings if is_alias && findings.len() == 1 => self.whole(false),
                findings => findings,
            },
            (Kind::Enum { .. } | Kind::Pattern(_), _) => self.whole(true),
            (Kind::Reference(name), _) => {
                Finding::only(self.path, Fault::UnknownType(name.clone()))
            }
            (Kind::Array { element, size }, Kind::Tuple(given)) => {
                self.elements(&given.types, size.unwrap_or_default(), |_| element)
            }
            (Kind::Tuple(tuple), Kind::Tuple(given)) => {
                self.elements(&given.types, tuple.allowed_size(), |at| tuple.type_at(at))
            }
            (Kind::Hash { key, value, size }, Kind::Struct(given)) => self
                .wrong_size(size.unwrap_or_default(), given.len())
                .unwrap_or_else(|| self.entries(given, key, value)),
            (Kind::Struct(members), Kind::Struct(given)) => self.members(members, given),
            (_, Kind::Array { size, .. } | Kind::Hash { size, .. }) => {
                let count = size.unwrap_or_default().min;
                self.allowed_size(wanted)
                    .and_then(|allowed| self.wrong_size(allowed, count))
                    .unwrap_or_else(|| self.whole(false))
            }
            _ => self.whole(false),
        }
    }

    /// If `wanted` is the same sort of collection as the actual type.
    fn allowed_size(self, wanted: &Type) -> Option<Size> {
        match (wanted.kind(), self.actual.kind()) {
            (Kind::Array { size, .. }, Kind::Array { .. })
            | (Kind::Hash { size, .. }, Kind::Hash { .. }) => *size,
            (Kind::Tuple(tuple), Kind::Array { .. }) => Some(tuple.allowed_size()),
            (Kind::Struct(members), Kind::Hash { .. }) => Some(Size {
                min: members.iter().filter(|member| !member.optional).count(),
                max: Some(members.len()),
            }),
            _ => None,
        }
    }

    fn whole(self, is_match: bool) -> Vec<Finding> {
        let fault = Fault::Type {
            wanted: normal(self.written),
            actual: self.actual.clone(),
            is_match,
        };
        Finding::only(self.path, fault)
    }

    fn wrong_size(self, wanted: Size, actual: usize) -> Option<Vec<Finding>> {
        let fault = Fault::Size {
            wanted,
            actual,
            of_arguments: false,
        };
        (!wanted.includes(actual)).then(|| Finding::only(self.path, fault))
    }

    fn part(self, name: String, wanted: &Type, actual: &Type) -> Vec<Finding> {
        find(wanted, actual, &below(self.path, Step::Part(name)))
    }

    fn against_each(self, members: &[Type]) -> Vec<Finding> {
        let is_optional = matches!(self.written.kind(), Kind::Optional(_));
        let undef = is_optional.then(|| Type::new(Kind::Undef));
        let against = |(index, member)| {
            let path = below(self.path, Step::Alternative(index));
            find(member, self.actual, &path)
        };
        let of_each: Vec<_> = undef
            .iter()
            .chain(members)
            .enumerate()
            .map(against)
            .collect();
        summary(&of_each, self.path.len())
    }

    fn elements<'t>(
        self,
        given: &[Type],
        size: Size,
        type_at: impl Fn(usize) -> &'t Type,
    ) -> Vec<Finding> {
        if let Some(findings) = self.wrong_size(size, given.len()) {
            return findings;
        }
        let against = |(at, element)| self.part(format!("index {at}"), type_at(at), element);
        given.iter().enumerate().flat_map(against).collect()
    }

    fn entries(self, given: &[Member], key_type: &Type, value_type: &Type) -> Vec<Finding> {
        let mut findings = Vec::new();
        for Member { name, value, .. } in given {
            let key = Type::new(Kind::Literal(name.clone()));
            findings.extend(self.part(format!("key of entry '{name}'"), key_type, &key));
            findings.extend(self.part(format!("entry '{name}'"), value_type, value));
        }
        findings
    }

    fn members(self, wanted: &[Member], given: &[Member]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for member in wanted {
            let name = &member.name;
            findings.extend(match given.iter().find(|entry| entry.name == *name) {
                Some(entry) => self.part(format!("entry '{name}'"), &member.value, &entry.value),
                None if member.optional => continue,
                None => Finding::only(self.path, Fault::MissingKey(name.clone())),
            });
        }
        for Member { name, .. } in given {
            if wanted.iter().all(|member| member.name != *name) {
                findings.extend(Finding::only(self.path, Fault::UnknownKey(name.clone())));
            }
        }
        findings
    }
}
