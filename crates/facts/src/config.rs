//! `facter.conf`: which facts are blocked or cached, and where external and custom facts are.

use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, Source, error};
use bunraku_value::{Value, hocon};

use crate::cache::{self, Ttl};

/// Each usual place of the file, and where that build of Facter keeps its cache. The second is Debian's.
const DEFAULT_PATHS: [(&str, &str); 2] = [
    (
        "/etc/puppetlabs/facter/facter.conf",
        "/opt/puppetlabs/facter/cache/cached_facts",
    ),
    ("/etc/facter/facter.conf", "/var/cache/facter/facts"),
];

/// The groups that `blocklist` and `ttls` may name, with their structured facts. Legacy facts go with their
/// sources.
pub const GROUPS: &[(&str, &[&str])] = &[
    ("EC2", &["ec2_metadata", "ec2_userdata"]),
    ("GCE", &["gce"]),
    ("Xen", &["xen"]),
    ("ZFS", &["zfs_version", "zfs_featurenumbers"]),
    (
        "ZFS storage pool",
        &[
            "zpool_version",
            "zpool_featureflags",
            "zpool_featurenumbers",
        ],
    ),
    ("desktop management interface", &["dmi"]),
    ("file system", &["mountpoints", "filesystems", "partitions"]),
    ("fips", &["fips_enabled"]),
    ("id", &["identity"]),
    (
        "kernel",
        &[
            "kernel",
            "kernelversion",
            "kernelrelease",
            "kernelmajversion",
        ],
    ),
    ("legacy", &["legacy"]),
    ("load_average", &["load_averages"]),
    ("operating system", &["os"]),
    ("processor", &["processors"]),
    ("uptime", &["system_uptime"]),
    ("virtualization", &["virtual", "is_virtual", "cloud"]),
];

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Dotted names of facts, and names of external files.
    pub blocked: Vec<String>,
    /// If there are any, they replace the default folders.
    pub external_dirs: Vec<PathBuf>,
    pub custom_dirs: Vec<PathBuf>,
    pub no_external_facts: bool,
    pub no_custom_facts: bool,
    pub show_legacy: bool,
    pub ttls: Vec<Ttl>,
    pub cache_dir: PathBuf,
}

impl Config {
    /// Reads `path`, or the machine's own file if it has one.
    pub fn read(path: Option<&Path>, log: &dyn Log) -> Result<Self> {
        let mut defaults = DEFAULT_PATHS.iter().map(|(path, _)| Path::new(path));
        let Some(path) = path.or_else(|| defaults.find(|path| path.exists())) else {
            return Ok(Self::default());
        };
        let file = hocon::parse_document(&*Source::read(path)?)?.value;
        let get = |section: &str, key: &str| file.get(section).and_then(|section| section.get(key));
        let texts = |section, key| {
            get(section, key)
                .map_or(&[][..], Value::as_slice)
                .iter()
                .map(Value::to_string)
        };
        let is_on = |key| get("global", key).is_some_and(Value::is_truthy);
        if is_on("force-dot-resolution") {
            log.warn(without_effect("force-dot-resolution", path));
        }
        // An entry of `blocklist` or `ttls` is the file's own group, a built-in group, or one fact.
        let members = |name: String| -> Vec<String> {
            if let Some(own) = get("fact-groups", &name) {
                return own.as_slice().iter().map(Value::to_string).collect();
            }
            match GROUPS.iter().find(|(group, _)| *group == name) {
                Some((_, facts)) => facts.iter().map(|fact| fact.to_string()).collect(),
                None => vec![name],
            }
        };
        let mut ttls = Vec::new();
        let entries = get("facts", "ttls").map_or(&[][..], Value::as_slice);
        for (group, time) in entries
            .iter()
            .filter_map(Value::as_hash)
            .flat_map(|one| one.iter())
        {
            let group = group.to_string();
            // The name becomes that of a file.
            match cache::duration(&time.to_string()).filter(|_| !group.contains('/')) {
                Some(duration) => ttls.push(Ttl {
                    members: members(group.clone()),
                    group,
                    duration,
                }),
                None => {
                    let problem = error!("'{group}' in {} is not cached", path.display());
                    log.warn(
                        problem
                            .hint("give a fact's or a group's name, and a time such as '30 days'"),
                    );
                }
            }
        }
        let [(_, usual), (debian_file, debian)] = DEFAULT_PATHS;
        let cache_dir = if path == Path::new(debian_file) {
            debian
        } else {
            usual
        };
        Ok(Self {
            ttls,
            cache_dir: cache_dir.into(),
            blocked: texts("facts", "blocklist").flat_map(members).collect(),
            external_dirs: texts("global", "external-dir").map(PathBuf::from).collect(),
            custom_dirs: texts("global", "custom-dir").map(PathBuf::from).collect(),
            no_external_facts: is_on("no-external-facts"),
            no_custom_facts: is_on("no-custom-facts") || is_on("no-ruby"),
            show_legacy: is_on("show-legacy"),
        })
    }

    pub(crate) fn blocks(&self, name: &str) -> bool {
        self.blocked.iter().any(|blocked| blocked == name)
    }
}

fn without_effect(key: &str, path: &Path) -> Diagnostic {
    error!("'{key}' in {} has no effect in Bunraku", path.display())
}
