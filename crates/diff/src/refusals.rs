//! Why every agent would refuse a catalog before it applies anything.

use bunraku_base::{Diagnostic, Map, OrderedMap, Result, Set, Str, bail, error, names};
use bunraku_catalog::{Catalog, Reference};
use bunraku_compiler::{Compiler, Environment, Node};
use bunraku_hiera::holds_stand_in;
use bunraku_types::builtin::{file, schedule};
use bunraku_types::{Accepts, Declaration, Description, providers_in_puppet, windows};
use bunraku_value::{Hash, Value};

use crate::compare::is_container;

/// What is wrong with one resource.
pub struct Refusal {
    pub resource: Reference,
    pub error: Diagnostic,
}

impl Refusal {
    fn of(declared: &Declaration, problem: Diagnostic) -> Self {
        Self {
            resource: declared.reference.clone(),
            error: declared.locate(problem).context(&declared.reference),
        }
    }
}

/// The refusals of a catalog that `compiler` has just made.
pub(crate) fn find(
    compiler: &mut Compiler,
    node: &Node,
    catalog: &Catalog,
) -> Result<Vec<Refusal>> {
    let schedules = Some(schedule_names(catalog));
    let (mut refusals, left) = without_ruby(compiler, node, catalog, schedules);
    refusals.extend(unrealized(compiler, catalog));
    let mut in_ruby = OrderedMap::<Str, Vec<Declaration>>::default();
    for declared in left {
        let of_type = in_ruby.entry(declared.type_name.clone()).or_default();
        of_type.push(declared);
    }
    for (type_name, resources) in &in_ruby {
        let parameters: Vec<_> = resources.iter().map(plain_parameters).collect();
        let reasons = compiler.refusals_in_ruby(type_name, &parameters)?;
        for (declared, reason) in resources.iter().zip(reasons) {
            refusals.extend(reason.map(|reason| Refusal::of(declared, error!("{reason}"))));
        }
    }
    Ok(refusals)
}

/// The relationships that lead out of a catalog which `compiler` has just made.
pub fn unrealized(compiler: &Compiler, catalog: &Catalog) -> impl Iterator<Item = Refusal> + use<> {
    let faults = compiler.unrealized_relationships(catalog).into_iter();
    faults.map(|(resource, error)| Refusal { resource, error })
}

/// The refusals that need no Ruby, and the resources that only their Ruby type can judge. With
/// `schedules`, a resource may name only one of those.
pub fn without_ruby(
    compiler: &mut Compiler,
    node: &Node,
    catalog: &Catalog,
    schedules: Option<Set<Str>>,
) -> (Vec<Refusal>, Vec<Declaration>) {
    let environment = compiler.environment().clone();
    let mut agent = Agent {
        environment: &environment,
        facts: &node.facts,
        windows: windows_of(&node.facts, environment.options.runs_specs),
        schedules,
        paths: Map::default(),
    };
    let mut refusals = Vec::new();
    let mut in_ruby = Vec::new();
    for resource in &catalog.resources {
        let mut declared = Declaration::from(resource.clone());
        defer_stand_ins(&mut declared);
        if is_container(resource) {
            let problem = bunraku_types::validate_metaparameters(&declared).err();
            refusals.extend(problem.map(|problem| Refusal::of(&declared, problem)));
            continue;
        }
        declared.description = environment.description(&declared.type_name);
        if let Err(problem) = agent
            .validate(&declared)
            .and_then(|()| validate_purge(compiler, &declared))
        {
            refusals.push(Refusal::of(&declared, problem));
        } else if declared.description.is_none() {
            in_ruby.push(declared);
        }
    }
    (refusals, in_ruby)
}

/// The first of the facts that name the system decides, as in rspec-puppet, which does not look at
/// the kernel.
fn windows_of(facts: &Hash, is_spec: bool) -> Option<windows::Agent> {
    let os = |key| facts.get_str("os")?.get(key);
    let is_windows = |name: &Value| name.to_string().eq_ignore_ascii_case("windows");
    let names = [
        facts.get_str("operatingsystem"),
        facts.get_str("osfamily"),
        os("name"),
        os("family"),
        facts.get_str("kernel").filter(|_| !is_spec),
    ];
    let name = names.into_iter().flatten().next()?;
    is_windows(name).then(|| windows::Agent {
        has_own_defaults: !is_spec || os("name").is_some_and(is_windows),
        is_pretended: is_spec,
    })
}

/// A `resources` must name a type, and can purge only one that has `ensure`.
fn validate_purge(compiler: &mut Compiler, declared: &Declaration) -> Result<()> {
    if declared.type_name != "resources" || !declared.is_complete() {
        return Ok(());
    }
    let type_name = names::canonical(&declared.name("name")?);
    let Some(schema) = compiler.find_schema(&type_name)? else {
        bail!("there is no resource type '{type_name}'");
    };
    if declared.is_set("purge")?
        && schema
            .attributes
            .iter()
            .all(|attribute| attribute.name != "ensure")
    {
        bail!("resources of the type {type_name} have no ensure, so they can't be purged");
    }
    Ok(())
}

fn schedule_names(catalog: &Catalog) -> Set<Str> {
    let mut names: Set<Str> = schedule::PROVIDED.into_iter().map(Str::from).collect();
    for resource in catalog
        .resources
        .iter()
        .filter(|each| each.reference.type_name == "Schedule")
    {
        names.insert(resource.reference.title.clone());
        let others = ["name", "alias"]
            .into_iter()
            .filter_map(|name| resource.parameters.get(name));
        names.extend(
            others
                .flat_map(Value::flattened)
                .map(|name| name.to_string().into()),
        );
    }
    names
}

/// A value with a stand-in is as unknown as a deferred one.
fn defer_stand_ins(declared: &mut Declaration) {
    let Declaration {
        parameters,
        deferred,
        ..
    } = declared;
    parameters.retain(|name, value| {
        let is_unknown = holds_stand_in(value);
        if is_unknown {
            deferred.push((name.clone(), value.clone()));
        }
        !is_unknown
    });
}

/// The parameters that reach a Ruby type as they are here, and that a message may quote.
fn plain_parameters(declared: &Declaration) -> Hash {
    let is_rich = |part: &Value| {
        !matches!(
            part,
            Value::Undef
                | Value::Bool(_)
                | Value::Int(_)
                | Value::Float(_)
                | Value::Str(_)
                | Value::Array(_)
                | Value::Hash(_)
        )
    };
    declared
        .parameters
        .iter()
        .filter(|(name, value)| !declared.is_sensitive(name) && !value.any_part(&is_rich))
        .map(|(name, value)| (name, value.clone()))
        .collect()
}

/// What a node's agent knows as it goes through the catalog.
struct Agent<'a> {
    environment: &'a Environment,
    facts: &'a Hash,
    /// `None` on any other system.
    windows: Option<windows::Agent>,
    schedules: Option<Set<Str>>,
    /// The `file` that manages each clean path.
    paths: Map<Str, Reference>,
}

impl Agent<'_> {
    fn validate(&mut self, declared: &Declaration) -> Result<()> {
        bunraku_types::validate_metaparameters(declared)?;
        if let Some(name) = declared.text("schedule")?
            && self
                .schedules
                .as_ref()
                .is_some_and(|known| !known.contains(&name))
        {
            bail!("there is no Schedule[{name}]");
        }
        let Some(description) = declared.description else {
            return Ok(());
        };
        // A module's provider may add values to the type.
        if self.names_provider_of_module(declared)? && description.has_unknown_word(declared) {
            return Ok(());
        }
        if holds_stand_in(&declared.title().into()) {
            return validate_words(description, declared);
        }
        if let Some(agent) = self.windows {
            return agent.validate(description, declared);
        }
        description.validate(declared)?;
        if let Some(provider) = self.provider_of(declared)? {
            bunraku_types::validate_for_provider(declared, &provider)?;
        }
        if declared.type_name == "file" && declared.is_complete() {
            let path = file::path(declared)?;
            if let Some(other) = self.paths.insert(path, declared.reference.clone()) {
                bail!("it manages the same path as {other}");
            }
        }
        Ok(())
    }

    /// The one that it names, or else the node's default, which stdlib has facts for.
    fn provider_of(&self, declared: &Declaration) -> Result<Option<Str>> {
        if !declared.is_complete() {
            return Ok(None);
        }
        let default = || match declared.type_name.as_str() {
            "package" => self.facts.get_str("package_provider"),
            "service" => self.facts.get_str("service_provider"),
            _ => None,
        };
        Ok(declared
            .text("provider")?
            .or_else(|| default()?.as_str().map(Str::from)))
    }

    /// Fails if it names a provider that exists nowhere.
    fn names_provider_of_module(&self, declared: &Declaration) -> Result<bool> {
        let type_name = &declared.type_name;
        let builtin = || providers_in_puppet(type_name);
        let Some(name) = declared.text("provider")? else {
            return Ok(false);
        };
        if builtin().any(|known| known == name) {
            return Ok(false);
        }
        let folder = format!("puppet/provider/{type_name}");
        let is_in_module = self
            .environment
            .ruby_setup()
            .find_plugin(&folder, &name)
            .is_some();
        if !is_in_module && builtin().next().is_some() {
            let error = error!("there is no provider '{name}', neither in Puppet nor in a module");
            return Err(error.suggest(&name, builtin()));
        }
        Ok(is_in_module)
    }
}

/// The part of the validation that has nothing to do with paths or with the title.
fn validate_words(description: &Description, declared: &Declaration) -> Result<()> {
    for attribute in description.attributes {
        if matches!(attribute.accepts, Accepts::Words(_) | Accepts::Boolean) {
            description.validate_attribute(declared, attribute.name)?;
        }
    }
    Ok(())
}
