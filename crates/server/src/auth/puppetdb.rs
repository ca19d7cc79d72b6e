//! Who may use PuppetDB's API. It shows every node's facts and catalog, so an ordinary node may not.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Log, Result, Source};
use bunraku_settings::{Settings, keys};

use super::{Rule, Rules, Who, read};
use crate::routes::PUPPETDB_PUBLIC;

/// The setting of PuppetDB that names a file of certificate names, and its name before version 7.
const LIST_SETTINGS: [&str; 2] = ["certificate-allowlist", "certificate-whitelist"];

impl Rules {
    /// Administrators, this server, `puppetdb_allow`, and the list that a PuppetDB here had.
    pub fn of_puppetdb(settings: &Settings, log: &dyn Log) -> Result<Self> {
        let mut allowed = vec![
            Who::administrator(),
            Who::Name(settings.get(keys::CERTNAME)),
        ];
        for name in settings.get(keys::PUPPETDB_ALLOW) {
            allowed.push(read::name(&name)?);
        }
        if crate::serves_puppetdb_api(settings) {
            match inherited_names(settings) {
                Ok(names) => allowed.extend(names.into_iter().map(|name| Who::Name(name.into()))),
                Err(error) => {
                    let error = error.context("PuppetDB's allow-list is not taken over");
                    log.warn(
                        error.hint("let the server read it, or name its clients in puppetdb_allow"),
                    );
                }
            }
        }
        let status = Rule {
            is_public: true,
            ..Rule::new("status", super::Path::Prefix(PUPPETDB_PUBLIC.into()))
        };
        let name = "only an administrator, or a name in the setting puppetdb_allow";
        let rest = Rule {
            allowed,
            ..Rule::new(name, super::Path::Prefix("/".into()))
        };
        Ok(Self {
            all: vec![status, rest],
            trusts_headers: false,
        })
    }
}

fn inherited_names(settings: &Settings) -> Result<Vec<String>> {
    let folder = settings.puppetdb_folder();
    let entries = match folder.read_dir() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|cause| Diagnostic::io("read", &folder, &cause))?,
    };
    let is_read_by_puppetdb = |file: &PathBuf| {
        file.extension()
            .is_some_and(|end| end == "ini" || end == "conf")
    };
    let mut names = Vec::new();
    let mut fault = None;
    for file in entries
        .flatten()
        .map(|entry| entry.path())
        .filter(is_read_by_puppetdb)
    {
        // The file with the database's password is often closed, and has no list.
        match Source::read_lines(&file) {
            Ok(source) => {
                for list in source.text().lines().filter_map(list_named_in) {
                    let list = Source::read_lines(&folder.join(list))?;
                    names.extend(list.text().lines().map(|line| line.trim().to_owned()));
                }
            }
            Err(error) => fault = Some(error),
        }
    }
    names.retain(|name| !name.is_empty());
    match fault {
        Some(error) if names.is_empty() => Err(error),
        _ => Ok(names),
    }
}

/// The file that a line of INI or HOCON names as the list.
fn list_named_in(line: &str) -> Option<&Path> {
    let (name, value) = line.split_once(['=', ':'])?;
    let name = name.trim().trim_start_matches("puppetdb.");
    let file = value.trim().trim_end_matches(',').trim_matches('"');
    (LIST_SETTINGS.contains(&name) && !file.is_empty()).then(|| Path::new(file))
}
