//! The `selboolean` and `selmodule` types.

use std::path::Path;

use bunraku_base::{Result, Str, error};
use bunraku_system::{Command, read_file};
use bunraku_value::Value;

use super::provided;
use crate::execute::Execute;
use crate::resource::autorequire;
use crate::{Autorelation, Change, Context, Declaration, Instance, Property};

struct Boolean {
    name: Str,
    value: Option<Property>,
    is_persistent: bool,
}

pub fn boolean(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let boolean = Boolean {
        name: declared.name("name")?,
        value: Property::declared(declared, "value")?,
        is_persistent: declared.is_set("persistent")?,
    };
    provided::either(boolean, declared, cx)
}

/// A resource for the first word of each line that a command prints.
fn listed(type_name: &str, words: &[&str], cx: &Context) -> Result<Vec<Declaration>> {
    let listing = Command::of(words).answer(cx)?;
    let names = listing
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    Ok(names
        .map(|name| Declaration::new(type_name, name))
        .collect())
}

pub fn booleans(cx: &Context) -> Result<Vec<Declaration>> {
    listed("selboolean", &["getsebool", "-a"], cx)
}

impl Instance for Boolean {
    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("getsetsebool")
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(cx.missing(&["getsebool", "setsebool"]))
    }

    fn properties(&mut self, _cx: &Context) -> Result<Vec<Property>> {
        Ok(Vec::from_iter(self.value.clone()))
    }

    fn retrieve(&mut self, _property: &str, cx: &Context) -> Result<Value> {
        // It prints `name --> on`.
        let answer = Command::of(["getsebool", &self.name]).answer(cx)?;
        match answer.split_whitespace().last() {
            Some(value @ ("on" | "off")) => Ok(value.into()),
            _ => Err(error!(
                "getsebool answered neither on nor off: {}",
                answer.trim()
            )),
        }
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        let mut command = Command::new("setsebool");
        if self.is_persistent {
            command = command.arg("-P");
        }
        command.args([&self.name, change.should()]).succeed(cx)?;
        Ok(())
    }
}

struct Module {
    name: Str,
    ensure: Option<&'static str>,
    path: Str,
    syncs_version: bool,
    /// The version, if the module is loaded. Newer releases of `semodule` print none, so it is "".
    loaded: Option<String>,
}

/// What `semodule --list` printed, which takes seconds. It is asked again after a change.
#[derive(Default)]
struct LoadedModules(Option<Str>);

pub fn module(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let name = declared.name("name")?;
    let folder = declared.text("selmoduledir")?.unwrap_or_default();
    let path = declared
        .text("selmodulepath")?
        .unwrap_or_else(|| format!("{folder}/{name}.pp").into());
    let ensure = declared.presence(&["syncversion"])?;
    let syncs_version = declared.is_set("syncversion")?;
    let module = Module {
        name,
        ensure,
        path,
        syncs_version,
        loaded: None,
    };
    provided::either(module, declared, cx)
}

pub fn modules(cx: &Context) -> Result<Vec<Declaration>> {
    listed("selmodule", &["semodule", "--list"], cx)
}

/// The version in a policy package. It follows the module's name, and each of the two comes after
/// its length in four bytes.
pub(super) fn packaged_version(package: &[u8], name: &str) -> Option<String> {
    let name_length = u32::try_from(name.len()).ok()?.to_le_bytes();
    let marker = [&name_length[..], name.as_bytes()].concat();
    let after_name = memchr::memmem::find(package, &marker)? + marker.len();
    let (length, rest) = package[after_name..].split_first_chunk()?;
    let version = rest.get(..u32::from_le_bytes(*length) as usize)?;
    String::from_utf8(version.into()).ok()
}

impl Module {
    fn loaded_version(&self, cx: &Context) -> Result<Option<String>> {
        let listing = match cx.with_cache(|known: &mut LoadedModules| known.0.clone()) {
            Some(listing) => listing,
            None => Command::of(["semodule", "--list"]).answer(cx)?.into(),
        };
        cx.with_cache(|known: &mut LoadedModules| known.0 = Some(listing.clone()));
        for line in listing.lines() {
            let mut words = line.split_whitespace();
            if words.next() == Some(self.name.as_str()) {
                return Ok(Some(words.next().unwrap_or_default().into()));
            }
        }
        Ok(None)
    }

    fn version_on_disk(&self) -> Result<String> {
        let package = read_file(Path::new(self.path.as_str()))?;
        let version = package.and_then(|package| packaged_version(&package, &self.name));
        version.ok_or_else(|| error!("{} is not a policy package for {}", self.path, self.name))
    }
}

impl Instance for Module {
    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("semodule")
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        Ok(vec![autorequire("File", &self.path)])
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(cx.missing(&["semodule"]))
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.loaded = self.loaded_version(cx)?;
        Ok(vec![
            Property::new("ensure", self.ensure),
            Property::new("syncversion", self.syncs_version.then_some("true")),
        ])
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        Ok(match (&self.loaded, property) {
            (None, _) => "absent".into(),
            (Some(_), "ensure") => "present".into(),
            (Some(loaded), _) if self.syncs_version => {
                let is_current = !loaded.is_empty() && self.version_on_disk()? == *loaded;
                is_current.to_string().into()
            }
            _ => Value::Undef,
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        let words = match change.should() {
            "absent" => ["semodule", "--remove", &self.name],
            "present" => ["semodule", "--install", &self.path],
            _ => ["semodule", "--upgrade", &self.path],
        };
        cx.with_cache(|known: &mut LoadedModules| known.0 = None);
        cx.run(&words)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_follows_the_name() {
        assert_eq!(
            super::packaged_version(b"..\x03\0\0\0app\x03\0\0\x001.2..", "app").as_deref(),
            Some("1.2")
        );
        assert_eq!(
            super::packaged_version(b"..\x03\0\0\0app\xff\0\0\0", "app"),
            None
        );
    }
}
