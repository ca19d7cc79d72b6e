//! Version 4, of environments and modules from Puppet 4.

use bunraku_base::Result;

use super::{Config, Entry, Locations, Section, v3, v5};

pub(super) fn read(top: &Section, config: &mut Config) -> Result<()> {
    top.allow_only(&["version", "datadir", "hierarchy"])?;
    config.version = 4;
    let datadir = top.text_if_given("datadir")?.unwrap_or("data".into());
    let Some(levels) = top.sections("hierarchy")? else {
        config.levels = v5::default_levels()
            .into_iter()
            .map(|entry| Entry {
                datadir: datadir.clone(),
                ..entry
            })
            .collect();
        return Ok(());
    };
    for level in levels {
        level.allow_only(&["name", "backend", "datadir", "path", "paths"])?;
        let name = level.required("name")?;
        let (backend, extension) = v3::backend(&level, "backend", &level.required("backend")?)?;
        let paths = level
            .texts("paths")?
            .or(level.texts("path")?)
            .unwrap_or_else(|| vec![name.clone()]);
        let datadir = level.text("datadir")?.unwrap_or_else(|| datadir.clone());
        config.levels.push(Entry {
            extension,
            ..Entry::new(name, backend, datadir, Locations::Paths(paths))
        });
    }
    Ok(())
}
