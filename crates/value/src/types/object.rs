//! The definitions of `Object` types.

use std::sync::{Arc, LazyLock, OnceLock};

use bunraku_base::{Regex, Result, Str, bail, error};

use super::parameterize::pattern_type;
use super::{Size, Type, TypeKind as Kind};
use crate::{Hash, Object, Value};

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

#[derive(Debug, Default)]
pub struct ObjectType {
    name: OnceLock<Str>,
    parent: Option<Arc<ObjectType>>,
    /// The inherited ones first.
    attributes: Vec<Attribute>,
    equality: Vec<Str>,
    /// The attributes that `Name[…]` can constrain.
    type_parameters: Vec<Str>,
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
    Given,
    Constant,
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
            key.as_str().is_some_and(|key| {
                ["type", "value", "kind", "override", "final", "annotations"].contains(&key)
            })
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

impl ObjectType {
    /// From the hash in `Object[{…}]`.
    pub fn new(description: &Hash) -> Result<Self> {
        if let Some(key) = description
            .keys()
            .map(Value::to_string)
            .find(|key| !KEYS.contains(&key.as_str()))
        {
            return Err(error!("'{key}' is not part of an object type").suggest(&key, KEYS));
        }
        let parent = match description
            .get_str("parent")
            .map(|parent| parent.as_type().map(|one| one.resolved().kind()))
        {
            None => None,
            Some(Some(Kind::Object { definition, .. })) => definition.clone(),
            Some(_) => bail!("the parent must be an object type"),
        };
        let entries = |section: &str| match description.get_str(section) {
            None => Ok(Hash::default()),
            Some(entries) => entries
                .as_hash()
                .cloned()
                .ok_or_else(|| error!("'{section}' must be a Hash")),
        };
        let mut own = Vec::new();
        for (name, attribute) in entries("attributes")?.iter() {
            own.push((
                Attribute::read(&name.to_string(), attribute)?,
                attribute.get("override").is_some_and(Value::is_truthy),
            ));
        }
        for (name, value) in entries("constants")?.iter() {
            let attribute = Attribute::given(
                &name.to_string(),
                Type::reduced(value).generalized(),
                Some(value.clone()),
            );
            own.push((
                Attribute {
                    kind: AttributeKind::Constant,
                    ..attribute
                },
                true,
            ));
        }
        let inherited = parent.as_deref();
        let mut attributes = inherited
            .map(|parent| parent.attributes.clone())
            .unwrap_or_default();
        let mut equality = inherited
            .map(|parent| parent.equality.clone())
            .unwrap_or_default();
        match description.get_str("equality") {
            Some(names) => equality.extend(
                names
                    .as_slice()
                    .iter()
                    .map(|name| Str::from(name.to_string())),
            ),
            None => equality.extend(own.iter().map(|(attribute, _)| attribute.name.clone())),
        }
        for (attribute, overrides) in own {
            match attributes
                .iter_mut()
                .find(|known| known.name == attribute.name)
            {
                Some(known) if overrides && known.data_type.is_assignable(&attribute.data_type) => {
                    *known = attribute
                }
                Some(_) => bail!(
                    "'{}' is inherited: it needs 'override => true' and a type that fits",
                    attribute.name
                ),
                None => attributes.push(attribute),
            }
        }
        if let Some(name) = equality
            .iter()
            .find(|name| !attributes.iter().any(|known| known.name == **name))
        {
            bail!("'equality' names '{name}', which is not an attribute");
        }
        let mut type_parameters = inherited
            .map(|parent| parent.type_parameters.clone())
            .unwrap_or_default();
        type_parameters.extend(
            entries("type_parameters")?
                .keys()
                .map(|name| Str::from(name.to_string())),
        );
        let name = description
            .get_str("name")
            .map_or_else(OnceLock::new, |name| Str::from(name.to_string()).into());
        Ok(Self {
            name,
            parent,
            attributes,
            equality,
            type_parameters,
            description: description.clone(),
        })
    }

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

    pub(super) fn christen(&self, name: &Str) {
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
        arguments
            .iter()
            .try_for_each(|argument| pattern_type(argument).map(drop))?;
        while arguments.pop_if(|last| *last == Value::Default).is_some() {}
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
