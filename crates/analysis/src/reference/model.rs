//! What a reference holds.

use crate::docstring::Docstring;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    #[default]
    Class,
    DataType,
    Alias,
    DefinedType,
    ResourceType,
    Provider,
    Function,
    Task,
    Plan,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Class => "class",
            Self::DataType | Self::Alias => "data type",
            Self::DefinedType => "defined type",
            Self::ResourceType => "type",
            Self::Provider => "provider",
            Self::Function => "function",
            Self::Task => "task",
            Self::Plan => "plan",
        }
    }
}

/// The chapters of a reference.
pub(super) const GROUPS: [(&str, &[Kind]); 8] = [
    ("Classes", &[Kind::Class]),
    ("Defined types", &[Kind::DefinedType]),
    ("Resource types", &[Kind::ResourceType]),
    ("Providers", &[Kind::Provider]),
    ("Functions", &[Kind::Function]),
    ("Data types", &[Kind::DataType, Kind::Alias]),
    ("Tasks", &[Kind::Task]),
    ("Plans", &[Kind::Plan]),
];

/// Keys with their values, in the order in which they are written.
pub(crate) type Pairs = Vec<(String, String)>;

/// One documented thing. A field that does not apply to its kind is empty.
#[derive(Default)]
pub(crate) struct Item {
    pub kind: Kind,
    pub name: String,
    pub file: String,
    pub line: u32,
    pub doc: Docstring,
    pub source: String,
    /// Each parameter's default, as written.
    pub defaults: Pairs,
    /// A class's parent, an alias's meaning, or a provider's type.
    pub base: Option<String>,
    /// What a function is written in: `puppet`, `ruby4x` or `ruby3x`.
    pub language: &'static str,
    /// The signatures of a function, or of a data type's functions.
    pub signatures: Vec<Signature>,
    pub attributes: Vec<Attribute>,
    /// A type's features with their descriptions, or the names of those that a provider has.
    pub features: Pairs,
    pub confines: Pairs,
    pub commands: Pairs,
    /// Each set of facts for which a provider is the default.
    pub default_for: Vec<Pairs>,
    pub supports_noop: bool,
    pub input_method: Option<String>,
}

impl Item {
    pub fn is_private(&self) -> bool {
        self.doc.said("api") == Some("private")
    }

    /// [`Self::base`], if the item is of this kind.
    pub fn base_of(&self, kind: Kind) -> Option<&str> {
        if self.kind == kind {
            self.base.as_deref()
        } else {
            None
        }
    }

    /// The `@summary`, or else as much of the text as puppet-strings takes.
    pub fn summary(&self) -> String {
        match self.doc.said("summary") {
            Some(summary) => summary.into(),
            None => format!("{:.141}", self.doc.text).replace('\n', " "),
        }
    }

    pub fn language_name(&self) -> &'static str {
        match self.language {
            "ruby4x" => "Ruby 4.x API",
            "ruby3x" => "Ruby 3.x API",
            _ => "Puppet Language",
        }
    }

    /// In the order of their names.
    pub fn attributes_in<'i>(&'i self, roles: &'i [Role]) -> impl Iterator<Item = &'i Attribute> {
        self.attributes
            .iter()
            .filter(|attribute| roles.contains(&attribute.role))
    }
}

pub(crate) fn value_of<'p>(pairs: &'p Pairs, key: &str) -> Option<&'p str> {
    pairs
        .iter()
        .find(|(other, _)| other == key)
        .map(|(_, value)| value.as_str())
}

/// One parameter, as the code declares it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Declared<'a> {
    /// `*` for one that repeats, `&` for a lambda, and otherwise empty.
    pub mark: &'a str,
    pub name: &'a str,
    pub data_type: Option<&'a str>,
    pub is_optional: bool,
    pub default: Option<&'a str>,
}

/// One way to call a function.
#[derive(Clone, Default)]
pub(crate) struct Signature {
    pub name: String,
    pub doc: Docstring,
    /// Each parameter as it stands between the parentheses.
    parameters: Vec<String>,
    pub defaults: Pairs,
}

impl Signature {
    pub fn new(name: &str, doc: Docstring) -> Self {
        Self {
            name: name.into(),
            doc,
            ..Self::default()
        }
    }

    /// Adds a parameter, and completes its `@param` tag from the declaration.
    pub fn add(&mut self, parameter: Declared<'_>) {
        let Declared {
            mark,
            name,
            data_type,
            is_optional,
            default,
        } = parameter;
        let marked = format!("{mark}{name}");
        let documented = if self.doc.parameter(&marked).is_some() {
            &marked
        } else {
            name
        };
        let tag = self.doc.declare("param", Some(documented), data_type);
        tag.name = Some(marked.clone());
        if is_optional {
            tag.types = vec![format!("Optional[{}]", tag.data_type())];
        }
        let with_default = default
            .map(|default| format!(" = {default}"))
            .unwrap_or_default();
        self.parameters
            .push(format!("{} {mark}${name}{with_default}", tag.data_type()));
        if let Some(default) = default {
            self.defaults.push((marked, default.into()));
        }
    }

    pub fn text(&self) -> String {
        format!("{}({})", self.name, self.parameters.join(", "))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    Property,
    #[default]
    Parameter,
    /// A guard such as `exec`'s `unless`, declared with `newcheck`.
    Check,
}

/// An attribute of a resource type.
#[derive(Default)]
pub(crate) struct Attribute {
    pub role: Role,
    pub name: String,
    pub description: String,
    pub values: Vec<String>,
    pub aliases: Pairs,
    pub data_type: Option<String>,
    pub is_namevar: bool,
    pub default: Option<String>,
    pub required_features: Option<String>,
}
