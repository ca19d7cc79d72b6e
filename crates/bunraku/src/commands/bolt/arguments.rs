//! Bolt's command line.

use bunraku_base::Level;

#[derive(clap::Args)]
pub struct Bolt {
    #[command(flatten)]
    pub(super) options: Options,
    #[command(subcommand)]
    pub(super) family: Family,
}

/// Those that every action takes.
#[derive(clap::Args)]
pub(super) struct Options {
    /// Names, groups, globs or URIs; @FILE reads a file, and - standard input
    #[arg(short, long, global = true)]
    pub targets: Vec<String>,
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
    /// ssh or local, for targets that name none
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
    #[arg(long, global = true)]
    host_key_check: bool,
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
    log_level: Option<LogLevel>,
    /// Show the result on each target in a plan too
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Do not, which is the default
    #[arg(long, global = true)]
    no_verbose: bool,
    /// Use colour on a terminal, which is the default
    #[arg(long, global = true)]
    color: bool,
    /// Use no colour
    #[arg(long, global = true)]
    pub no_color: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogLevel {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Fatal,
}

impl Options {
    pub fn level(&self) -> Level {
        match self.log_level {
            Some(LogLevel::Trace | LogLevel::Debug) => Level::Debug,
            Some(LogLevel::Info) => Level::Info,
            Some(LogLevel::Warn) | None => Level::Warning,
            Some(LogLevel::Error | LogLevel::Fatal) => Level::Error,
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
    /// Get modules
    #[command(subcommand)]
    Module(ModuleAction),
}

/// The commands that need a project's inventory and modules.
#[derive(clap::Subcommand)]
pub(super) enum SessionFamily {
    /// Run and show plans
    #[command(subcommand)]
    Plan(PlanAction),
    /// Run and show tasks
    #[command(subcommand)]
    Task(TaskAction),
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
        #[command(flatten)]
        parameters: Parameters,
    },
    /// List the plans, or describe one
    Show { name: Option<String> },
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
    Show { name: Option<String> },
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
