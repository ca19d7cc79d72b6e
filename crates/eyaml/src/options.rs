//! Options, under hiera-eyaml's names, from its configuration files and from the command line.

use std::path::PathBuf;

use bunraku_base::{Result, Source, bail};
use bunraku_value::{Hash, Value, yaml};

const DEFAULTS: [(&str, &str); 6] = [
    ("change_encryption", "pkcs7"),
    ("encrypt_method", "pkcs7"),
    ("output", "examples"),
    ("pkcs7_keysize", "2048"),
    ("pkcs7_private_key", "./keys/private_key.pkcs7.pem"),
    ("pkcs7_public_key", "./keys/public_key.pkcs7.pem"),
];

/// Each is text, and the last that was set counts.
pub struct Options {
    pub(crate) values: Hash,
    /// The configuration files that were read.
    pub sources: Vec<PathBuf>,
}

impl Default for Options {
    /// The defaults alone, whatever configuration files there are.
    fn default() -> Self {
        Self {
            values: DEFAULTS.into_iter().collect(),
            sources: Vec::new(),
        }
    }
}

impl Options {
    /// The defaults, then the files of the machine, the user, this folder and `EYAML_CONFIG`.
    pub fn configured() -> Result<Self> {
        let mut options = Self::default();
        let mut files = vec![PathBuf::from("/etc/eyaml/config.yaml")];
        if let Some(home) = std::env::var_os("HOME").map(PathBuf::from) {
            options.set("gpg_gnupghome", &home.join(".gnupg").to_string_lossy());
            files.push(home.join(".eyaml/config.yaml"));
        }
        files.push(".eyaml/config.yaml".into());
        files.extend(std::env::var_os("EYAML_CONFIG").map(PathBuf::from));
        for file in files.into_iter().filter(|file| file.is_file()) {
            options.read(file)?;
        }
        Ok(options)
    }

    fn read(&mut self, file: PathBuf) -> Result<()> {
        let content = yaml::parse(Source::read(&file)?.text(), &file.to_string_lossy())?;
        if let Some(entries) = content.as_hash() {
            for (name, value) in entries.iter().filter(|(_, value)| !value.is_undef()) {
                self.set(&name.to_string(), &value.to_string());
            }
        } else if content.is_truthy() {
            bail!("{} must hold a hash of options", file.display());
        }
        self.sources.push(file);
        Ok(())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(name, value);
    }

    pub fn set_if_given(&mut self, name: &str, value: Option<&str>) {
        if let Some(value) = value {
            self.set(name, value);
        }
    }

    /// A switch that is not given stays as the files have it.
    pub fn turn_on_if(&mut self, name: &str, is_given: bool) {
        if is_given {
            self.set(name, "true");
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get_str(name).and_then(Value::as_str)
    }

    /// Empty if it is not set.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }
}
