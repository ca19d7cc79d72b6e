//! What the manifest asks of one package.

use bunraku_base::{Result, Str, bail};
use bunraku_types::builtin::package::{STATES, ensure, options};

use crate::Declaration;

#[derive(Clone, Debug, Default)]
pub(super) struct Wanted {
    pub name: Str,
    /// `present`, `absent`, `purged`, `disabled`, `latest`, a version or a range.
    pub ensure: Str,
    pub source: Option<Str>,
    pub responsefile: Option<Str>,
    pub install_options: Vec<Str>,
    pub uninstall_options: Vec<Str>,
    pub replaces_configuration: bool,
    pub allows_cdrom: bool,
    pub allows_virtual: bool,
    pub is_install_only: bool,
    pub is_enable_only: bool,
    pub flavor: Option<Str>,
    pub mark: Option<&'static str>,
}

impl Wanted {
    pub fn new(declared: &Declaration) -> Result<Self> {
        // Invalid options have been refused, unless the provider has no use for them.
        let options = |name| options(declared, name).unwrap_or_default();
        Ok(Self {
            name: declared.name("name")?,
            ensure: ensure(declared)?.into_iter().next().unwrap_or_default(),
            source: declared.text("source")?,
            responsefile: declared.text("responsefile")?,
            install_options: options("install_options"),
            uninstall_options: options("uninstall_options"),
            replaces_configuration: declared.word("configfiles")? == Some("replace"),
            allows_cdrom: declared.is_set("allowcdrom")?,
            allows_virtual: declared.is_set("allow_virtual")?,
            is_install_only: declared.is_set("install_only")?,
            is_enable_only: declared.is_set("enable_only")?,
            flavor: declared.text("flavor")?,
            mark: declared.word("mark")?,
        })
    }

    /// The version or range in `ensure`, unless that is a keyword.
    pub fn version(&self) -> Option<&str> {
        Some(self.ensure.as_str()).filter(|word| !STATES.contains(word))
    }

    pub fn is_removal(&self) -> bool {
        matches!(self.ensure.as_str(), "absent" | "purged")
    }

    /// The name and the source are handed to programs, which must not take them for options.
    pub fn check_operands(&self) -> Result<()> {
        if self.name.is_empty() {
            bail!("the name is empty");
        }
        let operands = std::iter::once(&self.name).chain(&self.source);
        for operand in operands {
            if operand.starts_with('-') {
                bail!("'{operand}' begins with a dash, so a program would take it for an option");
            }
        }
        Ok(())
    }
}
