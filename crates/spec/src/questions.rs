//! What RSpec's side asks, beyond what every plugin may. `ruby/bunraku/spec/` puts them.
//!
//! Ruby chooses the numbers under which facts and catalogs are kept, and so decides when one goes.

use bunraku_base::Str;
use bunraku_catalog::Reference;
use bunraku_ruby::protocol::FromRuby;
use bunraku_value::{Hash, Value};

use crate::relations::Automatic;

pub(crate) enum SuiteQuestion {
    /// Gives its `number`, `modules` and `load_path`.
    Environment(EnvironmentRequest),
    KeepFacts {
        number: usize,
        facts: Hash,
    },
    /// Gives the `log`, and the `failure` or else as `result` what counts for coverage.
    Compile {
        number: usize,
        example: Example,
        only_exported: bool,
        /// The module whose resources count for coverage, unless all do.
        module: Option<Str>,
    },
    /// Compiles, and keeps the compile open for calls of functions. Gives as `Compile` does.
    Open(Example),
    /// Gives its `kind`, and for one in Ruby its `file`. Nothing if there is no such function.
    Function(Str),
    /// Checks what a Ruby function has returned to a spec, as a compile would.
    Outcome {
        function: Str,
        /// The index of the one that was chosen.
        signature: usize,
        result: Value,
    },
    /// The messages since the last compile.
    Log,
    MachineFacts,
    /// Connects to this socket, and serves a fork of the Ruby there.
    Branch(Str),
    Catalog(usize, CatalogQuestion),
}

/// About one catalog. A `usize` is the index of a resource.
pub(crate) enum CatalogQuestion {
    Find(Reference),
    Resource(usize),
    /// The type and title of each resource.
    References,
    /// Its `classes`, `tags`, `edge_indexes` and `version`.
    Outline,
    /// Gives an agent's first refusal as `failure`, and as `in_ruby` what only Ruby can judge.
    Validate,
    /// Adds the relationships that Ruby types make by themselves.
    Relate(Vec<Automatic>),
    Cycles,
    Precedes(usize, usize),
    Notifies(usize, usize),
}

pub(crate) struct EnvironmentRequest {
    pub name: Str,
    pub modulepath: Option<Vec<Str>>,
    /// That of a control repository, for its `environment.conf` and `hiera.yaml`.
    pub folder: Option<Str>,
    pub hiera_config: Option<Str>,
    pub settings: Hash,
    /// Off while a spec has stubs, which twins would not see.
    pub native: bool,
}

/// All that decides a compile.
pub(crate) struct Example {
    pub environment: usize,
    pub facts: usize,
    pub node: Str,
    pub code: Str,
    /// The node's, as from a classifier.
    pub parameters: Hash,
    /// For `$trusted`, as is `external`.
    pub extensions: Hash,
    pub external: Hash,
    /// The legacy functions that the example has defined.
    pub stubs: Vec<Str>,
    /// For some modules, another `hiera.yaml` or none.
    pub module_configs: Hash,
}

fn read<T: FromRuby>(value: &Value) -> Option<T> {
    T::from_ruby(value)
}

pub(crate) fn field<T: FromRuby>(fields: &Value, name: &str) -> Option<T> {
    read(fields.get(name)?)
}

/// For a field that Ruby leaves out when it is empty.
fn optional_field<T: FromRuby + Default>(fields: &Value, name: &str) -> Option<T> {
    match fields.get(name) {
        Some(value) => read(value),
        None => Some(T::default()),
    }
}

impl FromRuby for EnvironmentRequest {
    fn from_ruby(fields: &Value) -> Option<Self> {
        Some(Self {
            name: field(fields, "name")?,
            modulepath: field(fields, "modulepath")?,
            folder: field(fields, "folder")?,
            hiera_config: field(fields, "hiera_config")?,
            settings: field(fields, "settings")?,
            native: field(fields, "native")?,
        })
    }
}

impl FromRuby for Example {
    fn from_ruby(fields: &Value) -> Option<Self> {
        Some(Self {
            environment: field(fields, "environment")?,
            facts: field(fields, "facts")?,
            node: field(fields, "node")?,
            code: field(fields, "code")?,
            parameters: optional_field(fields, "parameters")?,
            extensions: optional_field(fields, "extensions")?,
            external: optional_field(fields, "external")?,
            stubs: optional_field(fields, "stubs")?,
            module_configs: optional_field(fields, "module_configs")?,
        })
    }
}

impl SuiteQuestion {
    /// Nothing if it has another shape.
    pub fn read(name: &str, arguments: &[Value]) -> Option<Self> {
        Some(match (name.strip_prefix("suite.")?, arguments) {
            ("environment", [request]) => Self::Environment(read(request)?),
            ("facts", [number, facts]) => Self::KeepFacts {
                number: read(number)?,
                facts: read(facts)?,
            },
            ("compile", [number, example, only_exported, module]) => Self::Compile {
                number: read(number)?,
                example: read(example)?,
                only_exported: read(only_exported)?,
                module: read(module)?,
            },
            ("open", [example]) => Self::Open(read(example)?),
            ("function", [name]) => Self::Function(read(name)?),
            ("outcome", [function, signature, result]) => Self::Outcome {
                function: read(function)?,
                signature: read(signature)?,
                result: result.clone(),
            },
            ("log", []) => Self::Log,
            ("machine_facts", []) => Self::MachineFacts,
            ("branch", [path]) => Self::Branch(read(path)?),
            (name, [number, rest @ ..]) => {
                Self::Catalog(read(number)?, CatalogQuestion::read(name, rest)?)
            }
            _ => return None,
        })
    }
}

impl CatalogQuestion {
    fn read(name: &str, arguments: &[Value]) -> Option<Self> {
        Some(match (name, arguments) {
            ("find", [type_name, title]) => {
                Self::Find(Reference::new(type_name.as_str()?, &read::<Str>(title)?))
            }
            ("resource", [index]) => Self::Resource(read(index)?),
            ("references", []) => Self::References,
            ("outline", []) => Self::Outline,
            ("validate", []) => Self::Validate,
            ("relate", [relations]) => Self::Relate(read(relations)?),
            ("cycles", []) => Self::Cycles,
            ("precedes", [first, second]) => Self::Precedes(read(first)?, read(second)?),
            ("notifies", [first, second]) => Self::Notifies(read(first)?, read(second)?),
            _ => return None,
        })
    }
}
