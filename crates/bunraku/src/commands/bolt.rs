//! Bolt's commands: through a link named `bolt`, or as `bunraku plan …`, `bunraku task …` and so on.

use clap::{Arg, ArgAction};

use super::{Command, option, switch};
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "bolt",
    about: "Run plans, tasks, commands and scripts on targets; 'bolt' may be left out, as in 'plan run'",
    section: Section::User,
    prints_data: true,
    is_program: true,
    define,
    run: crate::bolt::run,
};

/// Whether a line that does not start with `bolt` is meant for it.
pub fn claims(words: &[&str]) -> bool {
    let names_targets = words
        .iter()
        .any(|word| word.starts_with("--targets") || *word == "--plan-hierarchy");
    match words.first().copied() {
        Some(
            "plan" | "task" | "command" | "script" | "file" | "inventory" | "group" | "project",
        ) => true,
        Some("apply" | "lookup") => names_targets,
        _ => false,
    }
}

fn define(command: clap::Command) -> clap::Command {
    let action = |name, about| clap::Command::new(name).about(about);
    let family = |name, about, actions: Vec<clap::Command>| {
        action(name, about)
            .subcommand_required(true)
            .subcommands(actions)
    };
    let needed = |name| Arg::new(name).required(true);
    let parameters = [
        Arg::new("PARAMETER").num_args(0..).help("name=value"),
        option(
            "params",
            "JSON",
            "All parameters; @FILE reads a file, and - standard input",
        ),
    ];
    let variables =
        option("env-var", "NAME=VALUE", "An environment variable for it").action(ArgAction::Append);
    let noop = switch("noop", "Change nothing");
    let copy = |name, about| action(name, about).args([needed("SOURCE"), needed("DESTINATION")]);
    command
        .subcommand_required(true)
        .args(shared_arguments().map(|argument| argument.global(true)))
        .subcommands([
            family(
                "plan",
                "Run and show plans",
                vec![
                    action("run", "Run a plan")
                        .arg(needed("NAME"))
                        .args(parameters.clone()),
                    action("show", "List the plans, or describe one").arg(Arg::new("NAME")),
                ],
            ),
            family(
                "task",
                "Run and show tasks",
                vec![
                    action("run", "Run a task on targets")
                        .args([needed("NAME"), noop.clone()])
                        .args(parameters),
                    action("show", "List the tasks, or describe one").arg(Arg::new("NAME")),
                ],
            ),
            family(
                "command",
                "Run commands",
                vec![
                    action(
                        "run",
                        "Run a command on targets; @FILE reads it from a file",
                    )
                    .args([needed("COMMAND"), variables.clone()]),
                ],
            ),
            family(
                "script",
                "Run scripts",
                vec![
                    action("run", "Run a script of this machine on targets").args([
                        needed("SCRIPT"),
                        Arg::new("ARGUMENT").num_args(0..),
                        variables,
                    ]),
                ],
            ),
            family(
                "file",
                "Copy files",
                vec![
                    copy("upload", "Copy a file or folder to targets"),
                    copy("download", "Copy a file or folder from targets"),
                ],
            ),
            family(
                "inventory",
                "Show targets",
                vec![action("show", "List the targets").arg(switch(
                    "detail",
                    "With their configuration, variables and facts",
                ))],
            ),
            family(
                "group",
                "Show groups",
                vec![action("show", "List the groups")],
            ),
            family(
                "project",
                "Make projects",
                vec![action("init", "Make a project of the current folder").arg(Arg::new("NAME"))],
            ),
            family(
                "module",
                "Get modules",
                vec![
                    action(
                        "install",
                        "Install the modules of bolt-project.yaml, with what they need",
                    )
                    .args([
                        switch(
                            "force",
                            "Choose the versions anew, and give up local changes",
                        ),
                        switch(
                            "resolve",
                            "Find the modules that they need, which is the default",
                        ),
                        switch(
                            "no-resolve",
                            "Install what the project's Puppetfile lists instead",
                        ),
                    ]),
                ],
            ),
            action("apply", "Apply a manifest on targets").args([
                Arg::new("MANIFEST").required_unless_present("execute"),
                option("execute", "CODE", "Apply this code").short('e'),
                noop,
            ]),
            action("lookup", "Look a key up in Hiera, for targets or for plans").args([
                needed("KEY"),
                Arg::new("PARAMETER")
                    .num_args(0..)
                    .help("name=value, as variables"),
                switch("plan-hierarchy", "Ask the plan_hierarchy"),
            ]),
        ])
}

fn shared_arguments() -> impl Iterator<Item = Arg> {
    [
        option(
            "targets",
            "TARGETS",
            "Names, groups, globs or URIs; @FILE reads a file, and - standard input",
        )
        .short('t')
        .action(ArgAction::Append),
        option(
            "project",
            "FOLDER",
            "The project; by default the nearest above the current folder",
        ),
        option(
            "inventoryfile",
            "FILE",
            "The inventory; by default the project's inventory.yaml",
        )
        .short('i'),
        option(
            "modulepath",
            "FOLDERS",
            "Where modules are, with ':' between",
        )
        .short('m'),
        option(
            "hiera-config",
            "FILE",
            "Hiera's configuration; by default the project's hiera.yaml",
        ),
        option(
            "concurrency",
            "COUNT",
            "How many targets at once; 100 by default",
        )
        .short('c')
        .value_parser(clap::value_parser!(usize)),
        option("format", "FORMAT", "The form of the output")
            .value_parser(["human", "json", "rainbow"]),
        option(
            "transport",
            "NAME",
            "ssh or local, for targets that name none",
        ),
        option("user", "NAME", "The user to log in as").short('u'),
        option(
            "password",
            "TEXT",
            "The login's password; --password-prompt keeps it out of sight",
        )
        .short('p'),
        switch("password-prompt", "Ask for the login's password"),
        option("private-key", "FILE", "The SSH key"),
        switch(
            "host-key-check",
            "Refuse a host whose key is not known, which is the default",
        ),
        switch("no-host-key-check", "Accept any host key"),
        option(
            "connect-timeout",
            "SECONDS",
            "How long to wait for a connection; 10 by default",
        ),
        option("run-as", "USER", "Become this user, through sudo"),
        option("sudo-password", "TEXT", "The password for sudo"),
        switch("sudo-password-prompt", "Ask for the password for sudo"),
        option("tmpdir", "FOLDER", "Where files are put on targets"),
        option("log-level", "LEVEL", "The least that is logged")
            .value_parser(["trace", "debug", "info", "warn", "error", "fatal"]),
        switch("verbose", "Show the result on each target in a plan too").short('v'),
        switch("no-verbose", "Do not, which is the default"),
        switch("color", "Use colour on a terminal, which is the default"),
        switch("no-color", "Use no colour"),
    ]
    .into_iter()
}
