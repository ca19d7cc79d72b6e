//! Imports the archive that PuppetDB exports: a tar file with a command in each member.

use std::io::{BufRead, BufReader, Read};

use bunraku_base::{Result, bail, error};
use bunraku_value::{Value, json};
use flate2::bufread::MultiGzDecoder;

use super::Imported;
use crate::{Command, OwnStore};

/// A transaction takes members until they have this many bytes. Agents wait for each.
const BATCH_SIZE: usize = 8 << 20;
const MEMBER_LIMIT: u64 = 512 << 20;
const METADATA: &str = "export-metadata.json";

/// Each folder, and the command that its members are.
const FOLDERS: [(&str, &str); 5] = [
    ("facts", "replace_facts"),
    ("catalogs", "replace_catalog"),
    ("reports", "store_report"),
    ("configure_expiration", "configure_expiration"),
    ("catalog_inputs", "replace_catalog_inputs"),
];

/// The archive may be compressed with gzip.
pub fn from_archive(store: &dyn OwnStore, archive: impl Read) -> Result<Imported> {
    let unreadable = |cause: std::io::Error| error!("cannot read the archive: {cause}");
    let mut archive = BufReader::new(archive);
    let is_compressed = archive
        .fill_buf()
        .map_err(unreadable)?
        .starts_with(&[0x1f, 0x8b]);
    let mut archive = tar::Archive::<Box<dyn Read + '_>>::new(if is_compressed {
        Box::new(MultiGzDecoder::new(archive))
    } else {
        Box::new(archive)
    });
    let mut versions = None;
    let mut imported = Imported::default();
    let mut batch = Vec::new();
    let mut batch_size = 0;
    for member in archive.entries().map_err(unreadable)? {
        let member = member.map_err(unreadable)?;
        let path = String::from_utf8_lossy(&member.path_bytes()).into_owned();
        if !member.header().entry_type().is_file() {
            continue;
        }
        let mut text = String::new();
        let read = member.take(MEMBER_LIMIT).read_to_string(&mut text);
        batch_size += read.map_err(|cause| unreadable(cause).context(&path))?;
        let content = json::parse(&text, &path)?;
        if path.ends_with(METADATA) {
            versions = content.get("command_versions").cloned();
            continue;
        }
        let (folder, command) = command_in(&path, content, versions.as_ref())?;
        match folder {
            "facts" => imported.factsets += 1,
            "catalogs" => imported.catalogs += 1,
            "reports" => imported.reports += 1,
            _ => {}
        }
        batch.push(command.backdated());
        if batch_size >= BATCH_SIZE {
            store.submit(&std::mem::take(&mut batch))?;
            batch_size = 0;
        }
    }
    store.submit(&batch)?;
    // Only the end of a compressed stream shows that nothing was cut off.
    std::io::copy(&mut archive.into_inner(), &mut std::io::sink()).map_err(unreadable)?;
    if versions.is_none() {
        bail!("this is no archive of PuppetDB: it lacks {METADATA}");
    }
    Ok(imported)
}

/// The folder of a member, and its command.
fn command_in(
    path: &str,
    content: Value,
    versions: Option<&Value>,
) -> Result<(&'static str, Command)> {
    let folder = path.trim_start_matches("./").split('/').nth(1);
    let Some((folder, name)) = FOLDERS
        .into_iter()
        .find(|(known, _)| Some(*known) == folder)
    else {
        bail!("the archive has {path}, which is nothing that PuppetDB exports");
    };
    let version = versions.and_then(|versions| versions.get(name)?.as_int());
    let version = version.ok_or_else(|| error!("no {METADATA} before {path} gives its version"))?;
    let command = Command::parse(name, version, content).map_err(|error| error.context(path))?;
    Ok((folder, command))
}
