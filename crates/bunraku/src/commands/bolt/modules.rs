//! `module install`, `module add` and `module show`.

use std::path::Path;

use bunraku_base::{Result, Source, Str, error};
use bunraku_compiler::Modules;
use bunraku_forge::Puppetfile;
use bunraku_http::WebClient;
use bunraku_plan::{Failure, Fallible, Project, Session};
use bunraku_settings::keys;
use bunraku_value::{Hash, Value, hash, json};

use super::arguments::{ModuleAction, Show};
use super::console::Console;
use super::show::Page;
use crate::commands::{Invocation, module};
use crate::output::Format;
use crate::output::fleet::table;

/// For `install` and `add`.
pub(super) fn install(
    action: &ModuleAction,
    project: &Project,
    console: &Console,
    cx: &Invocation,
) -> Result<()> {
    let folder = &project.folder;
    let web = WebClient::new(&cx.settings, cx.log());
    let forge_options = bunraku_forge::Options {
        force: matches!(action, ModuleAction::Install(install) if install.force),
        ..Default::default()
    };
    let installer = module::installer(&web, forge_options, cx);
    let changes = match action {
        ModuleAction::Add { name } => installer.add_to_project(folder, name)?,
        ModuleAction::Install(install) if install.no_resolve => {
            let ruby = cx.settings.get(keys::RUBY_PATH);
            let puppetfile =
                Puppetfile::load(&folder.join("Puppetfile"), None, ruby.as_deref(), cx.log())?;
            installer.install_unresolved(puppetfile, folder)?
        }
        _ => installer.install_project(folder)?,
    };
    module::print_changes(&changes, console.style.is_json.then_some(Format::Json))
}

/// A module is listed even if its metadata can't be read.
fn metadata(root: &Path) -> Value {
    let file = root.join("metadata.json");
    Source::read_with(&file, |text| json::parse(text, "metadata.json")).unwrap_or_default()
}

pub(super) fn show(session: &Session, show: &Show) -> Fallible<Page> {
    let mut folders = session.modulepath().to_vec();
    folders.push(session.bundled_modules());
    if let Some(name) = &show.name {
        let modules = Modules::find(None, &folders, Default::default());
        return describe(session, &modules, name);
    }
    let mut data = Hash::default();
    let mut paragraphs = Vec::new();
    for folder in &folders {
        let modules = Modules::find(None, [folder], Default::default());
        let mut listed = Vec::new();
        let mut rows = Vec::new();
        for (name, root) in modules.iter() {
            let about = metadata(root);
            let name = about.get("name").map_or(name.to_string(), |full| {
                full.to_string().replacen('-', "/", 1)
            });
            if name.contains(show.filter.as_deref().unwrap_or_default()) {
                let version = about.get("version").cloned().unwrap_or_default();
                rows.push([name.clone(), version.to_string()]);
                listed.push(Value::Hash(hash! { "name" => name, "version" => version }));
            }
        }
        paragraphs.push(format!("{}\n{}", folder.display(), table("  ", &rows)));
        data.insert(folder.to_string_lossy().as_ref(), listed);
    }
    let prose = paragraphs.join("\n").trim_end().to_owned();
    Ok(Page { data, prose })
}

/// `name` may start with the module's owner.
fn describe(session: &Session, modules: &Modules, name: &str) -> Fallible<Page> {
    let short = name.rsplit(['-', '/']).next().unwrap_or(name);
    let Some(root) = modules.root(short) else {
        let error = error!("there is no module '{name}'").hint("'module show' lists them");
        return Err(Failure::of("bolt/unknown-module", error));
    };
    let about = metadata(root);
    let text = |key| about.get(key).map(Value::to_string).unwrap_or_default();
    let mut prose = format!("{short} {}\n  {}\n", text("version"), text("summary"));
    let mut data = hash! { "metadata" => about.clone(), "name" => short };
    data.insert("path", root.to_string_lossy().as_ref());
    let own = |mut names: Vec<Str>| {
        names.retain(|each| each.split("::").next() == Some(short));
        names
    };
    for (key, title, names) in [
        ("plans", "Plans", own(session.plan_names())),
        ("tasks", "Tasks", own(session.task_names())),
    ] {
        if !names.is_empty() {
            prose += &format!("\n{title}\n  {}\n", names.join("\n  "));
        }
        data.insert(key, Value::from_iter(names));
    }
    prose += &format!("\nPath\n  {}", root.display());
    Ok(Page { data, prose })
}
