//! Bolt's command line.

use bunraku_base::Level;

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub struct Bolt {
    /// Print the version of Bolt that this follows
    #[arg(long)]
    pub(super) version: bool,
    #[command(flatten)]
    pub(super) options: Options,
    #[command(subcommand)]
    pub(super) family: Option<Family>,
}

/// Those that every action takes.
#[derive(clap::Args)]
pub(super) struct Options {
    /// Names, groups, globs or URIs; @FILE reads a file, and - standard input
    #[arg(short, long, global = true)]
    pub targets: Vec<String>,
    /// The nodes that this query finds in PuppetDB, as targets
    #[arg(short, long, global = true)]
    pub query: Option<String>,
    /// The targets of the last run, or those on which it failed or succeeded
    #[arg(long, global = true, value_parser = ["all", "failure", "success"])]
    pub rerun: Option<String>,
    /// Keep the targets' results for --rerun, which is the default
    #[arg(long, global = true, overrides_with = "no_save_rerun")]
    pub save_rerun: bool,
    /// Leave what --rerun knows as it is
    #[arg(long, global = true)]
    pub no_save_rerun: bool,
    /// The one of puppetdb-instances to ask
    #[arg(long, global = true, value_name = "INSTANCE")]
    pub puppetdb: Option<String>,
    /// Forget the values that plugins have given
    #[arg(long, global = true)]
    pub clear_cache: bool,
    /// Show what programs print while they run
    #[arg(long, global = true)]
    pub stream: bool,
    /// Run programs on a terminal
    #[arg(long, global = true, overrides_with = "no_tty")]
    pub tty: bool,
    /// Do not, which is the default
    #[arg(long, global = true)]
    pub no_tty: bool,
    /// Remove the temporary files on targets, which is the default
    #[arg(long, global = true, overrides_with = "no_cleanup")]
    pub cleanup: bool,
    /// Leave them
    #[arg(long, global = true)]
    pub no_cleanup: bool,
    /// The program to use in place of sudo
    #[arg(long, global = true, value_name = "PROGRAM")]
    pub sudo_executable: Option<String>,
    /// The command to use in place of ssh
    #[arg(long, global = true, value_name = "COMMAND")]
    pub ssh_command: Option<String>,
    #[command(flatten)]
    needless: Needless,
    /// The project; by default the nearest above the current folder
    #[arg(long, global = true, value_name = "FOLDER")]
    pub project: Option<String>,
    /// The inventory; by default the project's inventory.yaml
    #[arg(short, long, global = true, value_name = "FILE")]
    pub inventoryfile: Option<String>,
    /// Where modules are, with ':' between
    #[arg(short, long, global = true, value_name = "FOLDERS")]
    pub modulepath: Option<String>,
    /// Hiera's configuration; by default the project's hiera.yaml
    #[arg(long, global = true, value_name = "FILE")]
    pub hiera_config: Option<String>,
    /// How many targets at once; 100 by default
    #[arg(short, long, global = true, value_name = "COUNT")]
    pub concurrency: Option<usize>,
    /// The form of the output
    #[arg(long, global = true, value_parser = ["human", "json", "rainbow"])]
    pub format: Option<String>,
    /// ssh, local, docker, podman, lxd or remote, for targets that name none
    #[arg(long, global = true, value_name = "NAME")]
    pub transport: Option<String>,
    /// The user to log in as
    #[arg(short, long, global = true, value_name = "NAME")]
    pub user: Option<String>,
    /// The login's password; --password-prompt keeps it out of sight
    #[arg(short, long, global = true, value_name = "TEXT")]
    pub password: Option<String>,
    /// Ask for the login's password
    #[arg(long, global = true)]
    pub password_prompt: bool,
    /// The SSH key
    #[arg(long, global = true, value_name = "FILE")]
    pub private_key: Option<String>,
    /// Refuse a host whose key is not known, which is the default
    #[arg(long, global = true, overrides_with = "no_host_key_check")]
    pub host_key_check: bool,
    /// Accept any host key
    #[arg(long, global = true)]
    pub no_host_key_check: bool,
    /// How long to wait for a connection; 10 by default
    #[arg(long, global = true, value_name = "SECONDS")]
    pub connect_timeout: Option<String>,
    /// Become this user, through sudo
    #[arg(long, global = true, value_name = "USER")]
    pub run_as: Option<String>,
    /// The password for sudo
    #[arg(long, global = true, value_name = "TEXT")]
    pub sudo_password: Option<String>,
    /// Ask for the password for sudo
    #[arg(long, global = true)]
    pub sudo_password_prompt: bool,
    /// Where files are put on targets
    #[arg(long, global = true, value_name = "FOLDER")]
    pub tmpdir: Option<String>,
    /// The least that is logged
    #[arg(long, global = true, value_name = "LEVEL")]
    pub log_level: Option<LogLevel>,
    /// Show the result on each target in a plan too
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Do not, which is the default
    #[arg(long, global = true)]
    no_verbose: bool,
    /// Use colour on a terminal, which is the default
    #[arg(long, global = true)]
    pub color: bool,
    /// Use no colour
    #[arg(long, global = true)]
    pub no_color: bool,
}

/// Flags of Bolt's that change nothing here: SSH is always the system's, files travel on its input,
/// catalogs compile on the targets' threads, and there is no WinRM.
#[derive(clap::Args)]
struct Needless {
    #[arg(long, global = true, hide = true, alias = "no-native-ssh")]
    native_ssh: bool,
    #[arg(long, global = true, hide = true)]
    copy_command: Option<String>,
    #[arg(long, global = true, hide = true)]
    compile_concurrency: Option<usize>,
    #[arg(long, global = true, hide = true, aliases = ["no-ssl", "ssl-verify", "no-ssl-verify"])]
    ssl: bool,
    #[arg(long, global = true, hide = true)]
    trace: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum LogLevel {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Fatal,
}

impl From<LogLevel> for Level {
    fn from(level: LogLevel) -> Self {
        match level {
            LogLevel::Trace | LogLevel::Debug => Self::Debug,
            LogLevel::Info => Self::Info,
            LogLevel::Warn => Self::Warning,
            LogLevel::Error | LogLevel::Fatal => Self::Error,
        }
    }
}

#[derive(clap::Subcommand)]
pub(super) enum Family {
    #[command(flatten)]
    InSession(SessionFamily),
    /// Make projects
    #[command(subcommand)]
    Project(ProjectAction),
}

/// The commands that need a project.
#[derive(clap::Subcommand)]
pub(super) enum SessionFamily {
    /// Run and show plans
    #[command(subcommand)]
    Plan(PlanAction),
    /// Run and show tasks
    #[command(subcommand)]
    Task(TaskAction),
    /// Apply, show and make policies, which are classes that the project lists
    #[command(subcommand)]
    Policy(PolicyAction),
    /// Run commands
    #[command(subcommand)]
    Command(CommandAction),
    /// Run scripts
    #[command(subcommand)]
    Script(ScriptAction),
    /// Copy files
    #[command(subcommand)]
    File(FileAction),
    /// Show targets
    #[command(subcommand)]
    Inventory(InventoryAction),
    /// Show groups
    #[command(subcommand)]
    Group(GroupAction),
    /// Get and show modules
    #[command(subcommand)]
    Module(ModuleAction),
    /// Show plugins
    #[command(subcommand)]
    Plugin(PluginAction),
    /// Encrypt and decrypt values for inventories and settings
    #[command(subcommand)]
    Secret(SecretAction),
    /// Apply a manifest on targets
    Apply(Apply),
    /// Look a key up in Hiera, for targets or for plans
    Lookup(Lookup),
}

#[derive(clap::Subcommand)]
pub(super) enum PlanAction {
    /// Run a plan
    Run {
        name: String,
        /// Run only what supports noop, change nothing, and list what was left out
        #[arg(long)]
        noop: bool,
        #[command(flatten)]
        parameters: Parameters,
    },
    /// List the plans, or describe one
    Show(Show),
    /// Write a new plan of the project
    New {
        name: String,
        /// In the Puppet language, not in YAML
        #[arg(long)]
        pp: bool,
        /// Let it run this script of a module
        #[arg(long)]
        script: Option<String>,
    },
    /// Print a YAML plan in the Puppet language
    Convert {
        /// Its name, or its file
        plan: String,
    },
}

#[derive(clap::Subcommand)]
pub(super) enum PolicyAction {
    /// Apply policies on targets
    Apply {
        /// With ',' between
        policies: String,
        /// Change nothing
        #[arg(long)]
        noop: bool,
    },
    /// List the project's policies
    #[command(alias = "list")]
    Show,
    /// Write a new class of the project, and list it
    New { name: String },
}

#[derive(clap::Subcommand)]
pub(super) enum TaskAction {
    /// Run a task on targets
    Run {
        name: String,
        /// Change nothing
        #[arg(long)]
        noop: bool,
        #[command(flatten)]
        parameters: Parameters,
    },
    /// List the tasks, or describe one
    Show(Show),
}

#[derive(clap::Args)]
pub(super) struct Show {
    pub name: Option<String>,
    /// List only the names that hold this text
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
}

#[derive(clap::Subcommand)]
pub(super) enum PluginAction {
    /// List the plugins of each hook
    Show,
}

#[derive(clap::Subcommand)]
pub(super) enum SecretAction {
    /// Make a pair of keys
    Createkeys {
        /// Replace the keys that are there
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        plugin: SecretPlugin,
    },
    /// Encrypt a value
    Encrypt {
        plaintext: String,
        #[command(flatten)]
        plugin: SecretPlugin,
    },
    /// Decrypt a value
    Decrypt {
        ciphertext: String,
        #[command(flatten)]
        plugin: SecretPlugin,
    },
}

#[derive(clap::Args)]
pub(super) struct SecretPlugin {
    /// The plugin that does it
    #[arg(
        id = "plugin",
        long = "plugin",
        value_name = "PLUGIN",
        default_value = "pkcs7"
    )]
    pub name: String,
}

#[derive(clap::Subcommand)]
pub(super) enum CommandAction {
    /// Run a command on targets; @FILE reads it from a file
    Run {
        command: String,
        #[command(flatten)]
        variables: Variables,
    },
}

#[derive(clap::Subcommand)]
pub(super) enum ScriptAction {
    /// Run a script of this machine on targets
    Run {
        script: String,
        #[arg(value_name = "ARGUMENT")]
        arguments: Vec<String>,
        #[command(flatten)]
        variables: Variables,
    },
}

#[derive(clap::Subcommand)]
pub(super) enum FileAction {
    /// Copy a file or folder to targets
    Upload { source: String, destination: String },
    /// Copy a file or folder from targets
    Download { source: String, destination: String },
}

#[derive(clap::Subcommand)]
pub(super) enum InventoryAction {
    /// List the targets
    Show {
        /// With their configuration, variables and facts
        #[arg(long)]
        detail: bool,
    },
}

#[derive(clap::Subcommand)]
pub(super) enum GroupAction {
    /// List the groups
    Show,
}

#[derive(clap::Subcommand)]
pub(super) enum ProjectAction {
    /// Make a project of the current folder
    Init { name: Option<String> },
}

#[derive(clap::Subcommand)]
pub(super) enum ModuleAction {
    /// Install the modules of bolt-project.yaml, with what they need
    Install(ModuleInstall),
    /// Add a module of the Forge to bolt-project.yaml, and install it
    Add {
        /// Such as puppetlabs-stdlib
        name: String,
    },
    /// List the modules, or describe one
    Show(Show),
}

#[derive(clap::Args)]
pub(super) struct ModuleInstall {
    /// Choose the versions anew, and give up local changes
    #[arg(long)]
    pub force: bool,
    /// Find the modules that they need, which is the default
    #[arg(long)]
    resolve: bool,
    /// Install what the project's Puppetfile lists instead
    #[arg(long)]
    pub no_resolve: bool,
}

#[derive(clap::Args)]
pub(super) struct Apply {
    #[arg(required_unless_present = "execute")]
    pub manifest: Option<String>,
    /// Apply this code
    #[arg(short, long, value_name = "CODE")]
    pub execute: Option<String>,
    /// Change nothing
    #[arg(long)]
    pub noop: bool,
}

#[derive(clap::Args)]
pub(super) struct Lookup {
    pub key: String,
    /// name=value, as variables
    #[arg(value_name = "PARAMETER")]
    pub variables: Vec<String>,
    /// Ask the plan_hierarchy
    #[arg(long)]
    pub plan_hierarchy: bool,
}

/// Of a task or a plan.
#[derive(clap::Args)]
pub(super) struct Parameters {
    /// name=value
    #[arg(value_name = "PARAMETER")]
    pub words: Vec<String>,
    /// All parameters; @FILE reads a file, and - standard input
    #[arg(long, value_name = "JSON")]
    pub params: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct Variables {
    /// An environment variable for it
    #[arg(long, value_name = "NAME=VALUE")]
    pub env_var: Vec<String>,
}

impl SessionFamily {
    /// Whether it needs the inventory, whose plugins may take long or ask questions.
    pub fn needs_targets(&self) -> bool {
        !matches!(
            self,
            Self::Module(_)
                | Self::Plugin(_)
                | Self::Secret(_)
                | Self::Plan(
                    PlanAction::Show(_) | PlanAction::New { .. } | PlanAction::Convert { .. }
                )
                | Self::Policy(PolicyAction::Show | PolicyAction::New { .. })
                | Self::Task(TaskAction::Show(_))
        )
    }
}

/// What a pair of flags such as `--tty` and `--no-tty` says. Nothing if neither is given.
pub(super) fn switch(on: bool, off: bool) -> Option<bool> {
    (on || off).then_some(on)
}
