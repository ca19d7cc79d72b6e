//! The definitions of `Object` types.

use std::sync::{Arc, LazyLock, OnceLock};

use bunraku_base::{Regex, Result, Str, bail, error};

use super::parameterize::pattern_type;
use super::{Size, Type, TypeKind as Kind};
use crate::{Hash, Object, Value};

/// The keys that the hash in `Object[{…}]` may have.
const KEYS: [&str; 10] = [
    "name",
    "parent",
    "type_parameters",
    "attributes",
    "constants",
    "functions",
    "equality",
    "equality_include_type",
    "checks",
    "annotations",
];

/// The keys that the hash for one attribute may have.
const ATTRIBUTE_KEYS: [&str; 6] = ["type", "value", "kind", "override", "final", "annotations"];

#[derive(Debug, Default)]
pub struct ObjectType {
    /// Unset until the type is given to an alias, unless the description has a name.
    name: OnceLock<Str>,
    parent: Option<Arc<ObjectType>>,
    /// The inherited ones first.
    attributes: Vec<Attribute>,
    /// The attributes that decide whether two instances are equal.
    equality: Vec<Str>,
    /// The attributes that `Name[…]` can constrain.
    type_parameters: Vec<Str>,
    /// The hash that the type was made from. Empty for a core type.
    description: Hash,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Str,
    pub data_type: Type,
    pub default: Option<Value>,
    pub kind: AttributeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// Set when the object is made.
    Given,
    /// The same in every instance.
    Constant,
    /// Computed by code, and so not stored.
    Derived,
}

impl Attribute {
    pub fn is_settable(&self) -> bool {
        self.kind == AttributeKind::Given
    }

    fn given(name: &str, data_type: Type, default: Option<Value>) -> Self {
        Self {
            name: name.into(),
            data_type,
            default,
            kind: AttributeKind::Given,
        }
    }

    fn read(name: &str, description: &Value) -> Result<Self> {
        let Some(data_type) = description
            .as_type()
            .or_else(|| description.get("type")?.as_type())
        else {
            bail!("the attribute '{name}' needs a type");
        };
        let known = |key: &Value| {
            key.as_str()
                .is_some_and(|key| ATTRIBUTE_KEYS.contains(&key))
        };
        if let Some(key) = description
            .as_hash()
            .and_then(|all| all.keys().find(|key| !known(key)))
        {
            bail!("the attribute '{name}' has the unknown key {}", key.code());
        }
        if !Regex::new(r"\A[a-z_]\w*\z")?.is_match(name)? {
            bail!("'{name}' can't be the name of an attribute");
        }
        let mut default = description.get("value").cloned();
        let kind = match description.get("kind").map(Value::to_string).as_deref() {
            None | Some("reference") => AttributeKind::Given,
            Some("given_or_derived") => {
                default = Some(Value::Undef);
                AttributeKind::Given
            }
            Some("constant") if default.is_none() => bail!("the constant '{name}' needs a value"),
            Some("constant") => AttributeKind::Constant,
            Some("derived") => AttributeKind::Derived,
            Some(other) => bail!("the attribute '{name}' has the unknown kind '{other}'"),
        };
        if let Some(value) = description
            .get("value")
            .filter(|value| **value != Value::Default)
        {
            data_type.check(value, format_args!("the value of the attribute '{name}'"))?;
        }
        if description.as_type().is_some() && matches!(data_type.kind(), Kind::Optional(_)) {
            default = Some(Value::Undef);
        }
        Ok(Self {
            kind,
            ..Self::given(name, data_type.clone(), default)
        })
    }
}

/// An attribute that a type declares itself.
struct OwnAttribute {
    attribute: Attribute,
    /// Whether it may replace an inherited one.
    overrides: bool,
}

/// One of the hashes in a type's description. It is empty if it is left out.
fn section(description: &Hash, name: &str) -> Result<Hash> {
    match description.get_str(name) {
        None => Ok(Hash::default()),
        Some(Value::Hash(entries)) => Ok(entries.clone()),
        Some(_) => bail!("'{name}' must be a Hash"),
    }
}

fn own_attributes(description: &Hash) -> Result<Vec<OwnAttribute>> {
    let mut own = Vec::new();
    for (name, details) in section(description, "attributes")?.iter() {
        own.push(OwnAttribute {
            attribute: Attribute::read(&name.to_string(), details)?,
            overrides: details.get("override").is_some_and(Value::is_truthy),
        });
    }
    for (name, value) in section(description, "constants")?.iter() {
        let attribute = Attribute {
            name: name_of(name),
            data_type: Type::reduced(value).generalized(),
            default: Some(value.clone()),
            kind: AttributeKind::Constant,
        };
        own.push(OwnAttribute {
            attribute,
            overrides: true,
        });
    }
    Ok(own)
}

fn name_of(value: &Value) -> Str {
    value.to_string().into()
}

impl ObjectType {
    /// From the hash in `Object[{…}]`.
    pub fn new(description: &Hash) -> Result<Self> {
        let mut keys = description.keys().map(Value::to_string);
        if let Some(key) = keys.find(|key| !KEYS.contains(&key.as_str())) {
            return Err(error!("'{key}' is not part of an object type").suggest(&key, KEYS));
        }
        let mut this = Self {
            description: description.clone(),
            ..Self::default()
        };
        if let Some(parent) = description.get_str("parent") {
            this.inherit(parent)?;
        }
        let own = own_attributes(description)?;
        match description.get_str("equality") {
            Some(names) => this.equality.extend(names.as_slice().iter().map(name_of)),
            None => this
                .equality
                .extend(own.iter().map(|own| own.attribute.name.clone())),
        }
        for attribute in own {
            this.add_attribute(attribute)?;
        }
        for name in &this.equality {
            if !this.attributes.iter().any(|known| known.name == *name) {
                bail!("'equality' names '{name}', which is not an attribute");
            }
        }
        let type_parameters = section(description, "type_parameters")?;
        this.type_parameters
            .extend(type_parameters.keys().map(name_of));
        if let Some(name) = description.get_str("name") {
            this.name = name_of(name).into();
        }
        Ok(this)
    }

    fn inherit(&mut self, parent: &Value) -> Result<()> {
        let kind = parent.as_type().map(|parent| parent.resolved().kind());
        let Some(Kind::Object { definition, .. }) = kind else {
            bail!("the parent must be an object type");
        };
        if let Some(parent) = definition {
            self.attributes = parent.attributes.clone();
            self.equality = parent.equality.clone();
            self.type_parameters = parent.type_parameters.clone();
            self.parent = Some(parent.clone());
        }
        Ok(())
    }

    fn add_attribute(&mut self, own: OwnAttribute) -> Result<()> {
        let OwnAttribute {
            attribute,
            overrides,
        } = own;
        let name = &attribute.name;
        match self.attributes.iter_mut().find(|known| known.name == *name) {
            Some(known) if overrides && known.data_type.is_assignable(&attribute.data_type) => {
                *known = attribute;
            }
            Some(_) => {
                bail!("'{name}' is inherited: it needs 'override => true' and a type that fits")
            }
            None => self.attributes.push(attribute),
        }
        Ok(())
    }

    /// One of the object types that the language itself has.
    fn core(name: &str, attributes: Vec<Attribute>, type_parameters: &[&str]) -> Arc<Self> {
        let equality = attributes
            .iter()
            .map(|attribute| attribute.name.clone())
            .collect();
        let type_parameters = type_parameters.iter().copied().map(Str::from).collect();
        Arc::new(Self {
            name: Str::from(name).into(),
            attributes,
            equality,
            type_parameters,
            ..Self::default()
        })
    }

    pub fn name(&self) -> &str {
        self.name.get().map_or("Object", Str::as_str)
    }

    pub fn is_nameless(&self) -> bool {
        self.name.get().is_none()
    }

    pub(super) fn name_if_nameless(&self, name: &Str) {
        self.name.get_or_init(|| name.clone());
    }

    pub fn description(&self) -> &Hash {
        &self.description
    }

    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub fn equality(&self) -> &[Str] {
        &self.equality
    }

    /// In the order of positional arguments: the required ones first.
    pub fn settable_attributes(&self) -> Vec<&Attribute> {
        let mut settable: Vec<_> = self
            .attributes
            .iter()
            .filter(|attribute| attribute.is_settable())
            .collect();
        settable.sort_by_key(|attribute| attribute.default.is_some());
        settable
    }

    /// The parameters of `Name[…]`, by position.
    pub(super) fn type_arguments(&self, given: &[Value]) -> Result<Vec<Value>> {
        let mut arguments = match given {
            [Value::Hash(named)] => self
                .type_parameters
                .iter()
                .map(|name| named.get_str(name).cloned().unwrap_or(Value::Default))
                .collect(),
            _ => given.to_vec(),
        };
        if self.type_parameters.is_empty() || arguments.len() > self.type_parameters.len() {
            bail!(
                "this type takes {} parameters, not {}",
                self.type_parameters.len(),
                given.len()
            );
        }
        for argument in &arguments {
            pattern_type(argument)?;
        }
        while arguments.last() == Some(&Value::Default) {
            arguments.pop();
        }
        Ok(arguments)
    }

    fn is_ancestor_of(&self, other: &Self) -> bool {
        std::iter::successors(Some(other), |one| one.parent.as_deref()).any(|one| one == self)
    }

    pub(super) fn has_instance(&self, object: &Object, arguments: &[Value]) -> bool {
        let fits = |(name, argument): (&Str, &Value)| {
            pattern_type(argument)
                .is_ok_and(|wanted| wanted.is_instance(object.get(name).unwrap_or(&Value::Undef)))
        };
        self.is_ancestor_of(object.definition())
            && self.type_parameters.iter().zip(arguments).all(fits)
    }

    /// Whether `Self[arguments]` includes `other[others]`.
    pub(super) fn has_subtype(&self, arguments: &[Value], other: &Self, others: &[Value]) -> bool {
        let fits = |(index, argument): (usize, &Value)| {
            let given = pattern_type(others.get(index).unwrap_or(&Value::Default));
            pattern_type(argument)
                .is_ok_and(|wanted| given.is_ok_and(|given| wanted.is_assignable(&given)))
        };
        self.is_ancestor_of(other) && arguments.iter().enumerate().all(fits)
    }
}

impl PartialEq for ObjectType {
    fn eq(&self, other: &Self) -> bool {
        self.name.get() == other.name.get()
            && (!self.is_nameless() || self.description == other.description)
    }
}

pub(crate) fn deferred_type() -> &'static Arc<ObjectType> {
    static TYPE: LazyLock<Arc<ObjectType>> = LazyLock::new(|| {
        let name = Kind::Pattern(
            Regex::new(r"\A[$]?[a-z][a-z0-9_]*(?:::[a-z][a-z0-9_]*)*\z")
                .into_iter()
                .collect(),
        );
        let arguments = Attribute::given(
            "arguments",
            Type::optional(Type::array_of(Type::any().clone())),
            Some(Value::Undef),
        );
        ObjectType::core(
            "Deferred",
            vec![Attribute::given("name", name.into(), None), arguments],
            &[],
        )
    });
    &TYPE
}

pub(super) fn annotation_type() -> Arc<ObjectType> {
    ObjectType::core("Annotation", Vec::new(), &[])
}

pub(crate) fn error_type() -> &'static Arc<ObjectType> {
    static TYPE: LazyLock<Arc<ObjectType>> = LazyLock::new(|| {
        let text = Type::new(Kind::String(Some(Size { min: 1, max: None })));
        let optional = |name, inner: &Type| {
            Attribute::given(name, Type::optional(inner.clone()), Some(Value::Undef))
        };
        let details = Type::hash_of(text.clone(), Kind::Data.into());
        let message = Attribute::given("msg", text.clone(), None);
        let attributes = vec![
            message,
            optional("kind", &text),
            optional("details", &details),
            optional("issue_code", &text),
        ];
        ObjectType::core("Error", attributes, &["kind", "issue_code"])
    });
    &TYPE
}
