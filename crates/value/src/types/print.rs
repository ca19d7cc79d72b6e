//! Types as text.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use bunraku_base::{Str, with_stack};

use super::{
    Attribute, AttributeKind, Bounds, Member, ObjectType, Size, Tuple, Type, TypeKind as Kind,
    deferred_type, error_type,
};
use crate::Value;
use crate::text::{float, quote, regexp_literal};

/// The definitions of the two object types that are built in.
const DEFERRED: &str = "Object[{name => 'Deferred', attributes => {\
    'name' => Pattern[/\\A[$]?[a-z][a-z0-9_]*(?:::[a-z][a-z0-9_]*)*\\z/], \
    'arguments' => {type => Optional[Array], value => undef}}}]";
const ERROR: &str = "Object[{name => 'Error', type_parameters => {\
    'kind' => Variant[String, Regexp, Type[Enum], Type[Pattern], Type[NotUndef], Type[Undef]], \
    'issue_code' => \
    Variant[String, Regexp, Type[Enum], Type[Pattern], Type[NotUndef], Type[Undef]]}, \
    attributes => {'msg' => String[1], \
    'kind' => {type => Optional[String[1]], value => undef}, \
    'details' => {type => Optional[Hash[String[1], Data]], value => undef}, \
    'issue_code' => {type => Optional[String[1]], value => undef}}, \
    functions => {'message' => Callable[[0, 0], String[1]]}}]";

/// An alias at the top shows its definition, as in `Port = Integer[1, 65535]`.
impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Kind::Object {
            definition: Some(definition),
            arguments,
        } = self.kind()
            && arguments.is_empty()
        {
            if Arc::ptr_eq(definition, deferred_type()) {
                return f.write_str(DEFERRED);
            } else if Arc::ptr_eq(definition, error_type()) {
                return f.write_str(ERROR);
            }
        }
        let expand = matches!(self.kind(), Kind::Alias(_) | Kind::Object { .. });
        f.write_str(&Printer::new(expand).print(self))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.brief())
    }
}

impl Type {
    /// With aliases by name alone: text that parses back to this type.
    pub fn brief(&self) -> String {
        Printer::new(false).print(self)
    }

    /// With the definition of every alias in it.
    pub(super) fn expanded(&self) -> String {
        Printer::new(true).print(self)
    }

    /// The name without parameters.
    pub fn name(&self) -> &str {
        match self.kind() {
            Kind::Any => "Any",
            Kind::Unit => "Unit",
            Kind::Undef => "Undef",
            Kind::Default => "Default",
            Kind::NotUndef(_) => "NotUndef",
            Kind::Optional(_) => "Optional",
            Kind::Variant(_) => "Variant",
            Kind::Scalar => "Scalar",
            Kind::ScalarData => "ScalarData",
            Kind::Data => "Data",
            Kind::RichData => "RichData",
            Kind::Boolean(_) => "Boolean",
            Kind::Numeric(_) => "Numeric",
            Kind::Integer(_) => "Integer",
            Kind::Float(_) => "Float",
            Kind::String(_) | Kind::Literal(_) => "String",
            Kind::Enum { .. } => "Enum",
            Kind::Pattern(_) => "Pattern",
            Kind::Regexp(_) => "Regexp",
            Kind::Binary => "Binary",
            Kind::Timestamp(_) => "Timestamp",
            Kind::Timespan(_) => "Timespan",
            Kind::SemVer(_) => "SemVer",
            Kind::SemVerRange => "SemVerRange",
            Kind::Uri(_) => "URI",
            Kind::Collection(_) => "Collection",
            Kind::Array { .. } => "Array",
            Kind::Hash { .. } => "Hash",
            Kind::Tuple(_) => "Tuple",
            Kind::Struct(_) => "Struct",
            Kind::Type(_) => "Type",
            Kind::Sensitive(_) => "Sensitive",
            Kind::Iterable(_) => "Iterable",
            Kind::Iterator(_) => "Iterator",
            Kind::Callable { .. } => "Callable",
            Kind::Runtime(_) => "Runtime",
            Kind::Init { .. } => "Init",
            Kind::CatalogEntry => "CatalogEntry",
            Kind::Resource { type_name, .. } => type_name.as_deref().unwrap_or("Resource"),
            Kind::Class(_) => "Class",
            Kind::Object { definition, .. } => {
                definition.as_ref().map_or("Object", |known| known.name())
            }
            Kind::TypeSet(set) => set.as_ref().map_or("TypeSet", |set| &set.name),
            Kind::Alias(alias) => alias.name(),
            Kind::Reference(_) => "TypeReference",
        }
    }
}

struct Printer {
    /// Whether aliases and object types show their definitions.
    expand: bool,
    /// The aliases whose definitions are being printed.
    open: Vec<Str>,
}

impl Printer {
    fn new(expand: bool) -> Self {
        Self {
            expand,
            open: Vec::new(),
        }
    }

    fn print(&mut self, data_type: &Type) -> String {
        let name = data_type.name();
        if let Kind::Object {
            definition: Some(definition),
            arguments,
        } = data_type.resolved().kind()
            && arguments.is_empty()
            && (definition.is_nameless()
                || (self.expand
                    && definition.name() == name
                    && !definition.description().is_empty()))
        {
            return with_stack(|| object(definition));
        }
        if let Kind::Alias(alias) = data_type.kind()
            && let Some(target) = alias.target()
            && self.expand
            && target.name() != name
            && !self.open.contains(alias.name())
        {
            self.open.push(alias.name().clone());
            let definition = with_stack(|| self.print(target));
            self.open.pop();
            return format!("{name} = {definition}");
        }
        let parameters = with_stack(|| self.parameters(data_type.kind()));
        if parameters.is_empty() {
            name.into()
        } else {
            format!("{name}[{}]", parameters.join(", "))
        }
    }

    fn parameters(&mut self, kind: &Kind) -> Vec<String> {
        let code = |value: &Value| value.code().to_string();
        match kind {
            Kind::Optional(Some(inner)) | Kind::NotUndef(Some(inner))
                if let Kind::Literal(text) = inner.kind() =>
            {
                vec![quote(text)]
            }
            Kind::Optional(inner)
            | Kind::Type(inner)
            | Kind::Iterable(inner)
            | Kind::Iterator(inner) => inner.iter().map(|inner| self.print(inner)).collect(),
            Kind::NotUndef(inner) | Kind::Sensitive(inner) => inner
                .iter()
                .filter(|inner| *inner != Type::any())
                .map(|inner| self.print(inner))
                .collect(),
            Kind::Variant(members) => members.iter().map(|member| self.print(member)).collect(),
            Kind::Boolean(flag) => flag.iter().map(bool::to_string).collect(),
            Kind::Integer(bounds) => range(bounds, |limit| limit.to_string()),
            Kind::Float(bounds) | Kind::Numeric(bounds) => range(bounds, float),
            Kind::Timestamp(bounds) => range(bounds, |limit| format!("'{limit}'")),
            Kind::Timespan(bounds) => range(bounds, |limit| format!("'{limit}'")),
            Kind::String(size) | Kind::Collection(size) => sizes(*size),
            Kind::Enum {
                values,
                ignore_case,
            } => {
                let mut parameters: Vec<_> = values.iter().map(|value| quote(value)).collect();
                if *ignore_case {
                    parameters.push("true".into());
                }
                parameters
            }
            Kind::Pattern(patterns) => patterns.iter().map(regexp_literal).collect(),
            Kind::Regexp(regex) => regex.iter().map(regexp_literal).collect(),
            Kind::SemVer(ranges) => ranges
                .iter()
                .map(|range| quote(&range.to_string()))
                .collect(),
            Kind::Uri(parts) if !parts.is_empty() => {
                vec![braces(parts.iter().map(|(name, part)| {
                    format!("{} => {}", quote(name), self.pattern(part))
                }))]
            }
            Kind::Array {
                size: Some(size), ..
            }
            | Kind::Hash {
                size: Some(size), ..
            } if size.is_zero() => sizes(Some(*size)),
            Kind::Array {
                element,
                size: None,
            } if element == Type::any() => Vec::new(),
            Kind::Hash {
                key,
                value,
                size: None,
            } if key == Type::any() && value == Type::any() => Vec::new(),
            Kind::Array { element, size } => [vec![self.print(element)], sizes(*size)].concat(),
            Kind::Hash { key, value, size } => {
                [vec![self.print(key), self.print(value)], sizes(*size)].concat()
            }
            Kind::Tuple(tuple) if !tuple.types.is_empty() => self.tuple(tuple),
            Kind::Struct(members) if !members.is_empty() => {
                vec![braces(members.iter().map(|one| self.member(one)))]
            }
            Kind::Callable {
                parameters,
                block,
                returns,
            } => {
                let mut taken = parameters
                    .as_ref()
                    .map(|tuple| self.tuple(tuple))
                    .unwrap_or_default();
                taken.extend(block.iter().map(|block| self.print(block)));
                match returns {
                    Some(returns) => vec![format!("[{}]", taken.join(", ")), self.print(returns)],
                    None => taken,
                }
            }
            Kind::Runtime(names) => names
                .iter()
                .enumerate()
                .map(|(at, name)| if at == 0 { name.into() } else { quote(name) })
                .collect(),
            Kind::Init { target, arguments } => target
                .iter()
                .map(|target| self.print(target))
                .chain(arguments.iter().map(code))
                .collect(),
            Kind::Resource {
                title: Some(text), ..
            }
            | Kind::Reference(text) => vec![quote(text)],
            Kind::Class(name) => name.iter().map(Str::to_string).collect(),
            Kind::Object { arguments, .. } => arguments.iter().map(code).collect(),
            _ => Vec::new(),
        }
    }

    fn tuple(&mut self, tuple: &Tuple) -> Vec<String> {
        let types = tuple
            .types
            .iter()
            .filter(|element| *element.kind() != Kind::Unit);
        types
            .map(|element| self.print(element))
            .chain(sizes(tuple.size))
            .collect()
    }

    fn member(&mut self, member: &Member) -> String {
        let key = quote(&member.name);
        let value = self.print(&member.value);
        match (member.optional, member.value.allows_undef()) {
            (true, false) => format!("Optional[{key}] => {value}"),
            (false, true) => format!("NotUndef[{key}] => {value}"),
            _ => format!("{key} => {value}"),
        }
    }

    /// A part of a `URI` type, as the string, pattern or number that it was given as.
    fn pattern(&mut self, part: &Type) -> String {
        match part.kind() {
            Kind::Literal(text) => quote(text),
            Kind::Pattern(patterns) if let [only] = &patterns[..] => regexp_literal(only),
            Kind::Integer(Bounds {
                min: Some(min),
                max: Some(max),
            }) if min == max => min.to_string(),
            _ => self.print(part),
        }
    }
}

/// The definition of an object type, without what it inherits.
fn object(definition: &ObjectType) -> String {
    let description = Value::from(definition.description().clone());
    let written = |name: &str| {
        ["attributes", "constants"]
            .into_iter()
            .find_map(|section| description.get(section)?.get(name))
    };
    let own = definition
        .attributes()
        .iter()
        .filter(|attribute| written(&attribute.name).is_some());
    let (constants, others): (Vec<_>, _) =
        own.partition(|attribute| attribute.kind == AttributeKind::Constant);
    let entry = |attribute: &&Attribute| {
        let kind = written(&attribute.name).and_then(|details| details.get("kind"));
        let details = match (attribute.data_type.brief(), kind, &attribute.default) {
            (_, _, Some(value)) if attribute.kind == AttributeKind::Constant => {
                value.code().to_string()
            }
            (data_type, Some(kind), _) => format!("{{type => {data_type}, kind => {kind}}}"),
            (data_type, _, Some(value)) => {
                format!("{{type => {data_type}, value => {}}}", value.code())
            }
            (data_type, ..) => data_type,
        };
        format!("{} => {details}", quote(&attribute.name))
    };
    let mut sections = Vec::new();
    if !definition.is_nameless() {
        sections.push(format!("name => {}", quote(definition.name())));
    }
    if let Some(Value::Type(parent)) = description.get("parent") {
        sections.push(format!("parent => {}", parent.brief()));
    }
    for (key, attributes) in [("attributes", others), ("constants", constants)] {
        if !attributes.is_empty() {
            sections.push(format!("{key} => {}", braces(attributes.iter().map(entry))));
        }
    }
    if let Some(names) = description.get("equality") {
        sections.push(format!(
            "equality => {}",
            Value::from(names.flattened()).code()
        ));
    }
    format!("Object[{}]", braces(sections.into_iter()))
}

fn braces(entries: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
}

fn range<T: Copy>(bounds: &Bounds<T>, show: impl Fn(T) -> String) -> Vec<String> {
    match (bounds.min, bounds.max) {
        (None, None) => Vec::new(),
        (Some(min), None) => vec![show(min)],
        (None, Some(max)) => vec!["default".into(), show(max)],
        (Some(min), Some(max)) => vec![show(min), show(max)],
    }
}

fn sizes(size: Option<Size>) -> Vec<String> {
    let Some(Size { min, max }) = size else {
        return Vec::new();
    };
    let bounds = Bounds {
        min: Some(min),
        max,
    };
    range(&bounds, |limit| limit.to_string())
}
