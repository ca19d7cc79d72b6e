//! The `yumrepo` type: a section in one of yum's files.

mod ini;
mod layout;

use std::path::{Path, PathBuf};

use bunraku_base::{Level, Result, Str};
use bunraku_system::{Access, Place, edit_managed_file};
use bunraku_types::builtin::yumrepo::{DESCRIPTION, SWITCH};
use bunraku_types::{AttributeDescription, Role};
use bunraku_value::{Value, text};

use self::ini::{Ini, Section};
use self::layout::{Layout, read};
use super::provided;
use crate::{Change, Context, Declaration, Instance, Property};

const MODE: u32 = 0o644;

struct Repository {
    name: Str,
    ensure: Property,
    settings: Vec<Property>,
    target: Option<Str>,
    /// The file that has the section.
    found_in: Option<PathBuf>,
    /// The file that is to have it.
    destination: PathBuf,
    /// As it is, and after changes as it is to be.
    section: Option<Section>,
}

/// A property's name in the file.
fn key(property: &str) -> &str {
    if property == "descr" {
        "name"
    } else {
        property
    }
}

/// dnf, which came with release 8, takes an empty proxy for none.
fn has_dnf(release_fact: &str, cx: &Context) -> bool {
    let major = cx.fact(release_fact).split('.').next().unwrap_or_default();
    major.parse().is_ok_and(|major: u32| major >= 8)
}

/// A property, with its values as they are written.
fn setting(
    attribute: &AttributeDescription,
    declared: &Declaration,
    cx: &Context,
) -> Result<Option<Property>> {
    let name = attribute.name;
    let is_switch = attribute.accepts.words() == SWITCH;
    if !is_switch && !declared.get(name).is_some_and(Value::is_truthy) {
        return Ok(None);
    }
    let mut values = declared.texts(name)?;
    for value in &mut values {
        if is_switch && *value != "absent" {
            *value = text::capitalize(value).into();
        } else if name == "proxy" && value.is_empty() && !has_dnf("os.release.major", cx) {
            return Err(declared.invalid(name, "a URL or _none_ before release 8"));
        } else if name == "proxy" && *value == "_none_" && has_dnf("os.distro.release.major", cx) {
            *value = Str::default();
        }
    }
    Ok(Property::any_of(name, values).map(|property| Property {
        is_sensitive: name.ends_with("password"),
        ..property
    }))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let mut settings = Vec::new();
    for attribute in DESCRIPTION.attributes {
        if attribute.role == Role::Property && attribute.name != "ensure" {
            settings.extend(setting(attribute, declared, cx)?);
        }
    }
    let implied = (!settings.is_empty()).then_some("present");
    let repository = Repository {
        name: declared.name("name")?,
        ensure: Property::declared(declared, "ensure")?
            .unwrap_or_else(|| Property::new("ensure", implied)),
        settings,
        target: declared.text("target")?,
        found_in: None,
        destination: PathBuf::new(),
        section: None,
    };
    provided::either(repository, declared, cx)
}

pub fn existing(_cx: &Context) -> Result<Vec<Declaration>> {
    let mut found = Vec::new();
    for path in Layout::of_machine()?.files() {
        let ini = read(&path)?;
        let names = ini.names().filter(|name| name != "main");
        found.extend(names.map(|name| Declaration::new("yumrepo", &name)));
    }
    Ok(found)
}

/// A file goes with its last section.
fn write(path: &Path, ini: &Ini) -> Result<()> {
    if ini.names().next().is_none() {
        return Place::open(path)?.remove();
    }
    edit_managed_file(path, &ini.to_bytes(), Access::mode(MODE))
}

/// Like Puppet, gives all of yum's files one mode. Unlike it, opens none that holds a password.
fn set_modes(cx: &Context) -> Result<()> {
    for path in Layout::of_machine()?.files() {
        let Some(place) = Place::find_target(&path)? else {
            continue;
        };
        let mode = place.status()?.map_or(MODE, |status| status.mode & 0o777);
        let would_open = MODE & !mode != 0;
        if mode == MODE || would_open && read(&path)?.holds_password() {
            continue;
        }
        let shown = path.display();
        cx.say(
            Level::Info,
            format_args!("changing the mode of {shown} from {mode:o} to {MODE:o}"),
        );
        place.set_mode(MODE)?;
    }
    Ok(())
}

impl Instance for Repository {
    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("inifile")
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        let layout = Layout::of_machine()?;
        // The last file that has the section wins.
        for path in layout.files().into_iter().rev() {
            self.section = read(&path)?.section(&self.name).cloned();
            if self.section.is_some() {
                self.found_in = Some(path);
                break;
            }
        }
        self.destination = match (&self.found_in, self.target.as_deref()) {
            (Some(path), None) => path.clone(),
            (_, target) => layout.file_for(&self.name, target),
        };
        let properties = std::iter::once(&self.ensure).chain(&self.settings);
        Ok(properties.cloned().collect())
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        // A section in another file than its target is absent, and creating it moves it.
        let is_in_place = self.found_in.as_ref() == Some(&self.destination);
        let value = match &self.section {
            Some(_) if is_in_place && property == "ensure" => Some("present".into()),
            Some(section) if is_in_place => section.get(key(property)),
            _ => None,
        };
        Ok(value.as_deref().unwrap_or("absent").into())
    }

    fn in_sync(&mut self, change: Change, _cx: &Context) -> Result<bool> {
        Ok(change.current == change.desired || change.is() == ini::as_read(change.should()))
    }

    fn sync(&mut self, change: Change, _cx: &Context) -> Result<()> {
        if change.property == "ensure" && change.should() == "absent" {
            self.section = None;
            return Ok(());
        }
        let section = self.section.get_or_insert_with(|| Section::new(&self.name));
        for setting in &self.settings {
            if change.property != "ensure" && setting.name != change.property {
                continue;
            }
            let key = key(&setting.name);
            match setting.desired.as_str().unwrap_or_default() {
                "absent" => section.remove(key),
                value => section.set(key.as_bytes(), ini::indented(value).as_bytes()),
            }
        }
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        // The new place comes first, so that a failure loses nothing.
        if let Some(section) = &self.section {
            let mut ini = read(&self.destination)?;
            ini.put(section.clone());
            write(&self.destination, &ini)?;
        }
        if let Some(old_file) = &self.found_in
            && (self.section.is_none() || *old_file != self.destination)
        {
            let mut ini = read(old_file)?;
            ini.remove(&self.name);
            write(old_file, &ini)?;
        }
        set_modes(cx)
    }
}
