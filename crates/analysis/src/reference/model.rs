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
    /// In the order of the JSON document.
    pub const ALL: [Self; 9] = [
        Self::Class,
        Self::DataType,
        Self::Alias,
        Self::DefinedType,
        Self::ResourceType,
        Self::Provider,
        Self::Function,
        Self::Task,
        Self::Plan,
    ];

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

pub(crate) type Pairs = Vec<(String, String)>;

/// A field that does not apply to the kind is empty.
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
    /// A function's: `puppet`, `ruby4x` or `ruby3x`.
    pub language: &'static str,
    /// A function's, or those of a data type's functions.
    pub signatures: Vec<Signature>,
    pub attributes: Vec<Attribute>,
    /// With their descriptions, where a type declares them.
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

    /// The `@summary`, or else the start of the text.
    pub fn summary(&self) -> String {
        self.doc.said("summary").map_or_else(
            || {
                self.doc
                    .text
                    .chars()
                    .take(141)
                    .collect::<String>()
                    .replace('\n', " ")
            },
            Into::into,
        )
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

#[derive(Clone, Default)]
pub(crate) struct Signature {
    pub name: String,
    pub doc: Docstring,
    /// Each as it stands between the parentheses.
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

    /// `mark` is `*` for one that repeats, and `&` for a lambda.
    pub fn add(
        &mut self,
        mark: &str,
        name: &str,
        declared: Option<&str>,
        is_optional: bool,
        default: Option<&str>,
    ) {
        let marked = format!("{mark}{name}");
        let documented = if self.doc.parameter(&marked).is_some() {
            &marked
        } else {
            name
        };
        let tag = self.doc.declare("param", Some(documented), declared);
        tag.name = Some(marked.clone());
        if is_optional {
            tag.types = vec![format!("Optional[{}]", tag.data_type())];
        }
        let with_default = default
            .map(|default| format!(" = {default}"))
            .unwrap_or_default();
        self.parameters
            .push(format!("{} {mark}${name}{with_default}", tag.data_type()));
        self.defaults
            .extend(default.map(|default| (marked, default.into())));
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
    Check,
}

/// Of a resource type.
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
