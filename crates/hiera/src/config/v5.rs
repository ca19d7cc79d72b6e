//! Version 5: levels that each name a backend and locations, with `defaults` for what they omit.

use bunraku_base::{Result, Str};

use super::{Config, Entry, Locations, Section, Tier, options_of, v3};
use crate::backend::{Backend, Format};

const BACKENDS: [&str; 4] = ["data_hash", "lookup_key", "data_dig", "hiera3_backend"];
const LOCATIONS: [&str; 7] = [
    "path",
    "paths",
    "glob",
    "globs",
    "uri",
    "uris",
    "mapped_paths",
];

/// The hierarchy of a layer that configures none: `data/common.yaml`.
pub(super) fn default_levels() -> Vec<Entry> {
    vec![Entry::new(
        "Common".into(),
        Backend::File(Format::Yaml),
        "data".into(),
        common(),
    )]
}

fn common() -> Locations {
    Locations::Paths(vec!["common.yaml".into()])
}

pub(super) fn read(top: &Section, tier: &Tier, config: &mut Config) -> Result<()> {
    top.allow_only(&[
        "version",
        "defaults",
        "hierarchy",
        "default_hierarchy",
        "plan_hierarchy",
    ])?;
    if top.get("default_hierarchy").is_some() && !matches!(tier, Tier::Module(_)) {
        return Err(top.fault(
            "default_hierarchy",
            "only a module may have a default_hierarchy",
        ));
    }
    let defaults = top.section("defaults")?;
    defaults.allow_only(&[&BACKENDS[..], &["datadir", "options"]].concat())?;
    check_options(&defaults)?;
    let backend = match top.given("defaults") {
        Some(_) => backend(&defaults, "'defaults'", tier)?,
        None => Some((Backend::File(Format::Yaml), Str::new())),
    };
    let reader = Reader {
        datadir: defaults.text("datadir")?.unwrap_or("data".into()),
        backend,
        defaults,
        tier,
    };
    config.levels = match reader.levels(top, "hierarchy")? {
        Some(levels) => levels,
        None => vec![reader.entry(&reader.defaults, "Common".into(), common())?],
    };
    config.default_levels = reader.levels(top, "default_hierarchy")?.unwrap_or_default();
    config.plan_levels = reader.levels(top, "plan_hierarchy")?;
    Ok(())
}

/// Reads levels, filling in from `defaults`.
struct Reader<'a> {
    defaults: Section<'a>,
    datadir: Str,
    backend: Option<(Backend, Str)>,
    tier: &'a Tier,
}

impl Reader<'_> {
    fn levels(&self, top: &Section, key: &str) -> Result<Option<Vec<Entry>>> {
        let Some(sections) = top.sections(key)? else {
            return Ok(None);
        };
        let mut entries: Vec<Entry> = Vec::new();
        for level in sections {
            level.allow_only(
                &[&BACKENDS[..], &LOCATIONS, &["name", "datadir", "options"]].concat(),
            )?;
            check_options(&level)?;
            let name = level.required("name")?;
            if entries.iter().any(|entry| entry.name == name) {
                return Err(level.fault("name", format!("two levels have the name '{name}'")));
            }
            let locations = locations(&level, &name)?;
            entries.push(self.entry(&level, name, locations)?);
        }
        Ok(Some(entries))
    }

    fn entry(&self, level: &Section, name: Str, locations: Locations) -> Result<Entry> {
        let owner = format!("the level '{name}'");
        let own = backend(level, &owner, self.tier)?;
        let Some((backend, extension)) = own.or_else(|| self.backend.clone()) else {
            let fault = level.fault("name", format!("{owner} has no backend"));
            return Err(fault.hint("add 'data_hash: yaml_data' to it or to 'defaults'"));
        };
        let datadir = level
            .text("datadir")?
            .unwrap_or_else(|| self.datadir.clone());
        let options = options_of(level.get("options").or(self.defaults.get("options")));
        Ok(Entry {
            name,
            backend,
            datadir,
            locations,
            extension,
            options,
        })
    }
}

/// The backend that a section names, if any, with the extension that its paths get.
fn backend(section: &Section, owner: &str, tier: &Tier) -> Result<Option<(Backend, Str)>> {
    let Some(kind) = section.one_of(&BACKENDS, owner)? else {
        return Ok(None);
    };
    let function = section.required(kind)?;
    let backend = match (kind, function.as_str()) {
        ("data_hash", "yaml_data") => Backend::File(Format::Yaml),
        ("data_hash", "json_data") => Backend::File(Format::Json),
        ("data_hash", "hocon_data") => Backend::File(Format::Hocon),
        ("data_hash", _) => Backend::DataHash(function),
        ("lookup_key", "eyaml_lookup_key") => Backend::Eyaml,
        ("lookup_key", _) => Backend::LookupKey(function),
        ("data_dig", _) => Backend::DataDig(function),
        _ if *tier == Tier::Global => return v3::backend(section, kind, &function).map(Some),
        _ => return Err(section.fault(kind, "only the global layer may have a hiera3_backend")),
    };
    Ok(Some((backend, Str::new())))
}

fn locations(level: &Section, name: &str) -> Result<Locations> {
    let Some(kind) = level.one_of(&LOCATIONS, &format!("the level '{name}'"))? else {
        return Ok(Locations::None);
    };
    let is_list = level
        .get(kind)
        .and_then(|value| value.as_array())
        .is_some_and(|list| !list.is_empty());
    if kind.ends_with('s') != is_list {
        let wanted = if is_list {
            "one text"
        } else {
            "a list that is not empty"
        };
        return Err(level.fault(kind, format!("'{kind}' takes {wanted}")));
    }
    let Some(texts) = level.texts(kind)? else {
        return Err(level.fault(kind, format!("'{kind}' takes text that is not empty")));
    };
    Ok(match kind {
        "path" | "paths" => Locations::Paths(texts),
        "glob" | "globs" => Locations::Globs(texts),
        "uri" | "uris" => Locations::Uris(texts),
        _ => match <[Str; 3]>::try_from(texts) {
            Ok([collection, variable, pattern]) => Locations::Mapped {
                collection,
                variable,
                pattern,
            },
            Err(_) => {
                return Err(level.fault(
                    kind,
                    "mapped_paths takes a collection, a variable's name and a path",
                ));
            }
        },
    })
}

fn check_options(section: &Section) -> Result<()> {
    let options = section.section("options")?;
    for key in ["path", "uri"] {
        if options.get(key).is_some() {
            return Err(options.fault(key, format!("Hiera sets the option '{key}' itself")));
        }
    }
    Ok(())
}
