//! What RSpec's side asks, beyond what every plugin may. `ruby/bunraku/spec/` puts them.
//!
//! Ruby chooses the numbers under which facts and catalogs are kept, and so decides when one goes.

use bunraku_base::Str;
use bunraku_catalog::Reference;
use bunraku_ruby::protocol::FromRuby;
use bunraku_value::{Hash, Value};

use crate::relations::Automatic;

pub(crate) enum SuiteQuestion {
    /// Gives its number, its modules and its load path.
    Environment(EnvironmentRequest),
    KeepFacts(usize, Hash),
    /// Gives the failure or else what counts for coverage, and the log.
    Compile {
        number: usize,
        example: Example,
        only_exported: bool,
        /// The module whose resources count for coverage, unless all do.
        module: Option<Str>,
    },
    /// Compiles, and keeps the compile open for calls of functions. Gives as `Compile` does.
    Open(Example),
    /// Gives nothing, the kind of a function, or its Ruby file and whether that is a legacy one.
    Function(Str),
    /// What the result of the method of a Ruby function's signature stands for.
    Outcome(Str, usize, Value),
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
    /// Its classes, tags, edges and version.
    Outline,
    /// Gives an agent's first refusal, and the resources that only Ruby can judge.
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
    pub parameters: Hash,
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

impl FromRuby for EnvironmentRequest {
    fn from_ruby(fields: &Value) -> Option<Self> {
        Some(Self {
            name: read(fields.get("name")?)?,
            modulepath: read(fields.get("modulepath")?)?,
            folder: read(fields.get("folder")?)?,
            hiera_config: read(fields.get("hiera_config")?)?,
            settings: read(fields.get("settings")?)?,
            native: read(fields.get("native")?)?,
        })
    }
}

impl FromRuby for Example {
    fn from_ruby(fields: &Value) -> Option<Self> {
        let [environment, facts, node, code, rare @ ..] = &fields.as_array()?[..] else {
            return None;
        };
        // Most examples have none of these, and leave them out.
        let hash = |at: usize| rare.get(at).map_or(Some(Hash::default()), read);
        Some(Self {
            environment: read(environment)?,
            facts: read(facts)?,
            node: read(node)?,
            code: read(code)?,
            parameters: hash(0)?,
            extensions: hash(1)?,
            external: hash(2)?,
            module_configs: hash(3)?,
            stubs: rare.get(4).map_or(Some(Vec::new()), read)?,
        })
    }
}

impl SuiteQuestion {
    /// Nothing if it has another shape.
    pub fn read(name: &str, arguments: &[Value]) -> Option<Self> {
        Some(match (name.strip_prefix("suite.")?, arguments) {
            ("environment", [request]) => Self::Environment(read(request)?),
            ("facts", [number, facts]) => Self::KeepFacts(read(number)?, read(facts)?),
            ("compile", [number, example, only_exported, module]) => Self::Compile {
                number: read(number)?,
                example: read(example)?,
                only_exported: read(only_exported)?,
                module: read(module)?,
            },
            ("open", [example]) => Self::Open(read(example)?),
            ("function", [name]) => Self::Function(read(name)?),
            ("outcome", [name, chosen, result]) => {
                Self::Outcome(read(name)?, read(chosen)?, result.clone())
            }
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
