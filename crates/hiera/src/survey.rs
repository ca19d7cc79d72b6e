//! Where a layer keeps its data, for tools that have no node.

use std::path::{Path, PathBuf};

use bunraku_base::Result;

use crate::Setup;
use crate::backend::Backend;
use crate::config::{self, Tier};

pub struct DataFolder {
    /// The `datadir` of a level, up to its first part that depends on the node.
    pub path: PathBuf,
    /// Whether the files show all the level's keys. They may not if a module's function reads them.
    pub is_plain: bool,
}

/// Reads the `hiera.yaml` at `path`, which is a module's or an environment's.
pub fn data_folders(path: &Path, module: Option<&str>) -> Result<Vec<DataFolder>> {
    let tier = module.map_or(Tier::Environment, |name| Tier::Module(name.into()));
    let Some(config) = config::read(path, &tier, &Setup::default(), &Default::default())? else {
        return Ok(Vec::new());
    };
    let levels = config
        .levels
        .iter()
        .chain(&config.default_levels)
        .chain(config.plan_levels.iter().flatten());
    let folders = levels.map(|level| {
        let fixed = Path::new(level.datadir.as_str())
            .iter()
            .take_while(|part| !part.to_string_lossy().contains("%{"));
        let is_plain = matches!(level.backend, Backend::File(_) | Backend::Eyaml);
        DataFolder {
            path: config.root.join(fixed.collect::<PathBuf>()),
            is_plain,
        }
    });
    Ok(folders.collect())
}
