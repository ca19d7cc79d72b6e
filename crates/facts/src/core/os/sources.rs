//! What a distribution says about itself.

use crate::machine::{Machine, field};

/// `os-release`.
pub(super) struct OsRelease(String);

impl OsRelease {
    pub fn read(machine: &Machine) -> Self {
        let text = machine.word("/etc/os-release");
        Self(text.unwrap_or_else(|| machine.text("/usr/lib/os-release")))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        field(&self.0, key, '=')
    }

    pub fn id(&self) -> Option<&str> {
        Some(match self.get("ID")? {
            "sles_sap" => "sles",
            id if id.contains("opensuse") => "opensuse",
            id => id,
        })
    }

    /// `VERSION_ID`, to which Facter adds `.0` if it has no dot.
    pub fn version(&self) -> Option<String> {
        let version = self.get("VERSION_ID")?;
        let minor = if version.contains('.') { "" } else { ".0" };
        Some(format!("{version}{minor}"))
    }
}

/// A line such as `Rocky Linux release 9.4 (Blue Onyx)`.
pub(super) struct Banner(pub String);

impl Banner {
    /// Those before "release", without "Linux".
    pub fn vendor_words(&self) -> impl Iterator<Item = &str> {
        let vendor = self.0.split("release").next().unwrap_or_default();
        vendor
            .split_whitespace()
            .filter(|word| !word.eq_ignore_ascii_case("linux"))
    }

    pub fn version(&self) -> Option<&str> {
        self.0.split_once("release")?.1.split_whitespace().next()
    }

    pub fn codename(&self) -> Option<&str> {
        let (_, rest) = self.0.split_once("release")?;
        let (_, rest) = rest.rsplit_once('(')?;
        Some(rest.rsplit_once(')')?.0).filter(|name| !name.is_empty())
    }
}

/// What `lsb_release -a` prints. Empty where that is not installed.
pub(super) struct Lsb(String);

impl Lsb {
    pub fn ask(machine: &Machine, file: &OsRelease) -> Self {
        // Their program only repeats `os-release`, and takes longer than all other facts together.
        let is_echo = matches!(file.id(), Some("debian" | "ubuntu" | "raspbian"));
        if !is_echo {
            return Self(machine.ask("lsb_release", &["-a"]).unwrap_or_default());
        }
        if machine.which("lsb_release").is_none() {
            return Self(String::new());
        }
        let get = |key| file.get(key).unwrap_or("n/a");
        Self(format!(
            "Distributor ID: {}\nDescription: {}\nRelease: {}\nCodename: {}",
            super::capitalized(get("ID")),
            get("PRETTY_NAME"),
            get("VERSION_ID"),
            get("VERSION_CODENAME"),
        ))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        field(&self.0, key, ':')
    }
}
