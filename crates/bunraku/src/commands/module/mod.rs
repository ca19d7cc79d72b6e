//! `module install`, `upgrade`, `uninstall` and `list`.

mod list;

use std::path::{Path, PathBuf};

use bunraku_agent::WebClient;
use bunraku_base::{Result, Str, error};
use bunraku_forge::{Change, Forge, GitSource, Installer, Options, Wanted};
use bunraku_value::{Value, hash};
use clap::{Arg, ArgMatches};

use super::{Command, Run, option, switch, text};
use crate::code;
use crate::output::{self, Format};
use crate::settings::Section;

pub const COMMAND: Command = Command {
    name: "module",
    about: "Install, upgrade, uninstall and list modules",
    section: Section::User,
    prints_data: true,
    is_program: false,
    define,
    run,
};

fn define(command: clap::Command) -> clap::Command {
    let action = |name, about| {
        clap::Command::new(name).about(about).args([
            option(
                "version",
                "VERSIONS",
                "A version, or a range such as '>= 9.0.0 < 10.0.0'",
            )
            .short('v'),
            // In these commands, -v is the version.
            switch("verbose", "Also show information"),
            switch("force", "Go ahead whatever is installed, changed or needed").short('f'),
            switch("ignore-changes", "Give up local changes to a module").short('c'),
            switch("ignore-dependencies", "Leave out the modules that it needs"),
        ])
    };
    let name = Arg::new("MODULE")
        .required(true)
        .help("Its name, such as puppetlabs-stdlib");
    let install = action(
        "install",
        "Install a module with what it needs, or all the modules of a project",
    )
    .args([
        Arg::new("MODULE").help(
            "A name such as puppetlabs-stdlib, an archive's path or address, or a git repository; \
             by default, all of bolt-project.yaml or Puppetfile in the current folder",
        ),
        option(
            "target-dir",
            "FOLDER",
            "Where it goes; by default the first folder of the modulepath",
        )
        .short('i'),
        option(
            "ref",
            "REF",
            "The branch, tag or commit; with it, MODULE is a git repository",
        )
        .requires("MODULE"),
        option("sha256", "DIGEST", "What the archive's digest must be").requires("MODULE"),
        option("as", "NAME", "The name for a module from an archive or git").requires("MODULE"),
        option(
            "puppetfile",
            "FILE",
            "Install all that this Puppetfile declares",
        )
        .conflicts_with("MODULE"),
        option(
            "project",
            "FOLDER",
            "Install all that this project's bolt-project.yaml lists",
        )
        .conflicts_with_all(["MODULE", "puppetfile", "target-dir"]),
    ]);
    command
        .subcommand_required(true)
        .arg(Format::argument())
        .subcommands([
            install,
            action("upgrade", "Upgrade a module from the Forge").arg(name.clone()),
            action("uninstall", "Remove a module").arg(name),
            list::define(),
        ])
}

fn installer<'a>(web: &'a WebClient<'a>, options: Options, run: &'a Run) -> Installer<'a> {
    let url = run.settings.text("module_repository");
    let authorization = run.settings.optional("forge_authorization");
    let options = Options {
        keeps_forge: run.settings.is_flag("module_repository"),
        ..options
    };
    Installer {
        forge: Forge::new(web, &url, authorization.as_deref()),
        options,
        log: &*run.log,
    }
}

fn absolute(path: &str) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| error!("'{path}' is not a path: {cause}"))
}

fn wanted(module: &str, matches: &ArgMatches) -> Result<Wanted> {
    let [reference, sha256, versions] =
        ["ref", "sha256", "version"].map(|name| text(matches, name).map(Str::from));
    let is_archive = sha256.is_some()
        || [".tar.gz", ".tgz", ".tar"]
            .iter()
            .any(|end| module.ends_with(end));
    let wanted = if reference.is_some()
        || GitSource::is_address(module)
        || Path::new(module).join(".git").exists() && module.starts_with(['/', '.'])
    {
        Wanted::Git(GitSource {
            url: module.into(),
            references: reference.into_iter().collect(),
        })
    } else if is_archive {
        Wanted::Archive {
            location: module.into(),
            sha256,
        }
    } else if module.contains("://") {
        Wanted::Git(GitSource {
            url: module.into(),
            references: Vec::new(),
        })
    } else {
        return Ok(Wanted::Forge {
            name: module.into(),
            versions,
        });
    };
    match versions {
        Some(_) => Err(error!("--version is for a module from a Forge")
            .hint("--ref chooses a tag of a git repository")),
        None => Ok(wanted),
    }
}

fn install(installer: &Installer, matches: &ArgMatches, run: &Run) -> Result<Vec<Change>> {
    let path = |name| text(matches, name).map(absolute).transpose();
    let target = path("target-dir")?;
    let here = absolute(".")?;
    match (
        text(matches, "MODULE"),
        path("puppetfile")?,
        path("project")?,
    ) {
        (Some(module), ..) => {
            let modulepath = code::environment(&run.settings, None)?.modulepath.clone();
            installer.install(
                &wanted(module, matches)?,
                text(matches, "as"),
                &[Vec::from_iter(target), modulepath].concat(),
            )
        }
        (_, Some(puppetfile), _) => installer.install_puppetfile(&puppetfile, target.as_deref()),
        (_, _, Some(project)) => installer.install_project(&project),
        _ if Installer::has_project(&here)? => installer.install_project(&here),
        _ if here.join("Puppetfile").exists() => {
            installer.install_puppetfile(&here.join("Puppetfile"), target.as_deref())
        }
        _ => Err(
            error!("there is no Puppetfile here, and no bolt-project.yaml with modules")
                .hint("name a module, as in 'module install puppetlabs-stdlib'"),
        ),
    }
}

fn run(matches: &ArgMatches, run: &mut Run) -> Result<u8> {
    let Some((action, matches)) = matches.subcommand() else {
        return Ok(1);
    };
    if action == "list" {
        return list::run(matches, run);
    }
    let [force, ignore_dependencies, ignore_changes] =
        ["force", "ignore-dependencies", "ignore-changes"].map(|name| matches.get_flag(name));
    let web = WebClient::new(&run.settings, &*run.log);
    let installer = installer(
        &web,
        Options {
            force,
            ignore_dependencies,
            ignore_changes,
            ..Options::default()
        },
        run,
    );
    let name = text(matches, "MODULE").unwrap_or_default();
    let versions = text(matches, "version");
    let changes = match action {
        "install" => install(&installer, matches, run),
        "upgrade" => installer.upgrade(
            name,
            versions,
            &code::environment(&run.settings, None)?.modulepath,
        ),
        _ => installer.uninstall(
            name,
            versions,
            &code::environment(&run.settings, None)?.modulepath,
        ),
    };
    print(&changes?, Format::chosen(matches)).map(|()| 0)
}

/// `bolt module install`.
pub fn install_for_bolt(matches: &ArgMatches, project: &Path, run: &Run) -> Result<()> {
    let web = WebClient::new(&run.settings, &*run.log);
    let installer = installer(
        &web,
        Options {
            force: matches.get_flag("force"),
            ..Options::default()
        },
        run,
    );
    let changes = match matches.get_flag("no-resolve") {
        true => installer
            .install_puppetfile(&project.join("Puppetfile"), Some(&project.join(".modules"))),
        false => installer.install_project(project),
    };
    print(
        &changes?,
        (text(matches, "format") == Some("json")).then_some(Format::Json),
    )
}

fn print(changes: &[Change], format: Option<Format>) -> Result<()> {
    if let Some(format @ (Format::Json | Format::Yaml)) = format {
        let describe = |Change {
                            name,
                            path,
                            from,
                            to,
                        }: &Change| {
            hash! { "name" => name.as_str(), "path" => &*path.to_string_lossy(), "from" => from.as_deref(), "to" => to.as_deref() }
        };
        return format.print(&changes.iter().map(describe).collect::<Value>());
    }
    let line = |Change {
                    name,
                    path,
                    from,
                    to,
                }: &Change| match (from, to, path.display()) {
        (Some(from), Some(to), path) => format!("Replaced {name} {from} with {to} in {path}\n"),
        (None, Some(to), path) => format!("Installed {name} {to} in {path}\n"),
        (from, None, path) => format!(
            "Removed {name} {} from {path}\n",
            from.as_deref().unwrap_or_default()
        ),
    };
    output::print(&if changes.is_empty() {
        "Already installed: nothing changed\n".into()
    } else {
        changes.iter().map(line).collect::<String>()
    })
}
