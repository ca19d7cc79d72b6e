//! What a run is told: Puppet's settings of the same names.

use std::path::PathBuf;
use std::time::Duration;

use bunraku_base::Str;

#[derive(Clone, Debug)]
pub struct Options {
    pub noop: bool,
    pub show_diff: bool,
    /// The program and its arguments, where it is not `diff -u`, which is done in process.
    pub diff_command: Option<Vec<Str>>,
    pub default_schedules: bool,
    /// In lower case.
    pub tags: Vec<Str>,
    pub skip_tags: Vec<Str>,
    pub ignore_schedules: bool,
    pub preprocess_deferred: bool,
    pub keep_pending_refresh: bool,
    pub exclude_unchanged_resources: bool,
    /// Logs each resource as it begins and ends.
    pub trace_evaluation: bool,
    /// Where graphs are written, if they are wanted.
    pub graph_directory: Option<PathBuf>,
    pub state_file: Option<PathBuf>,
    /// How long the state remembers a resource that left the catalog. Zero is for ever.
    pub state_ttl: Duration,
    /// Only the agent has one. It tells corrective changes from intended ones.
    pub transaction_store: Option<PathBuf>,
    pub client_bucket: PathBuf,
    pub digest_algorithm: Str,
    /// Where modules keep their Augeas lenses.
    pub lens_directories: Vec<PathBuf>,
    /// Where programs are looked for: folders, joined by colons.
    pub path: String,
    /// Off, modules' Ruby types run even where a native twin is known to be exact.
    pub use_twins: bool,
    /// How many resources may be applied at once.
    pub jobs: usize,
    /// Adjacent packages may be installed by one command.
    pub batch_packages: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            noop: false,
            show_diff: false,
            diff_command: None,
            default_schedules: true,
            tags: Vec::new(),
            skip_tags: Vec::new(),
            ignore_schedules: false,
            preprocess_deferred: false,
            keep_pending_refresh: true,
            exclude_unchanged_resources: true,
            trace_evaluation: false,
            graph_directory: None,
            state_file: None,
            state_ttl: Duration::from_secs(32 * 24 * 3600),
            transaction_store: None,
            client_bucket: PathBuf::new(),
            digest_algorithm: "sha256".into(),
            lens_directories: Vec::new(),
            path: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin".into(),
            use_twins: true,
            jobs: 1,
            batch_packages: true,
        }
    }
}
