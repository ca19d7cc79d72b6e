//! Copies files to and from a target.

use std::path::Path;

use bunraku_value::{Hash, hash};

use super::{Job, text};
use crate::transport::archive::{self, Archive};
use crate::transport::{Output, Script, quote};
use crate::{Failure, Fallible};

fn succeeded(output: Output, action: std::fmt::Arguments<'_>) -> Fallible<Output> {
    match output.status {
        0 => Ok(output),
        _ => Err(Failure::new(
            "puppetlabs.tasks/task_file_error",
            format!("cannot {action}: {}", text(&output.stderr).trim()),
        )),
    }
}

impl Job<'_> {
    pub(super) fn upload(&self, source: &Path, destination: &str) -> Fallible<Hash> {
        let name = source
            .file_name()
            .map_or("upload".into(), |name| name.to_string_lossy());
        let mut archive = Archive::new();
        archive.path(&name, source)?;
        self.deliver(archive, &name, destination)?;
        Ok(
            hash! { "_output" => format!("Uploaded '{}' to '{}:{destination}'", source.display(), self.target) },
        )
    }

    pub(super) fn write(&self, content: &[u8], destination: &str) -> Fallible<Hash> {
        let mut archive = Archive::new();
        archive.bytes("content", content, 0o600)?;
        self.deliver(archive, "content", destination)?;
        Ok(hash! { "_output" => format!("Wrote '{}:{destination}'", self.target) })
    }

    /// Nothing arrives at the destination until all of it is on the target.
    fn deliver(&self, archive: Archive, name: &str, destination: &str) -> Fallible<()> {
        let script = self.with_files().then(format!(
            r#"mv -f -- "$work/files/"{} {}"#,
            quote(name),
            quote(destination)
        ));
        succeeded(
            self.execute(&script, &archive.finish()?)?,
            format_args!("write {destination}"),
        )
        .map(drop)
    }

    pub(super) fn download(&self, source: &str, folder: &Path) -> Fallible<Hash> {
        let path = Path::new(source);
        let name = path.file_name().ok_or_else(|| {
            Failure::new(
                "bolt/file-error",
                format!("'{source}' does not end in the name of a file or folder"),
            )
        })?;
        let parent = path
            .parent()
            .map(Path::to_string_lossy)
            .filter(|parent| !parent.is_empty())
            .unwrap_or(".".into());
        let script = Script::default().then(format!(
            "tar -chf - -C {} {}",
            quote(&parent),
            quote(&format!("./{}", name.display()))
        ));
        let output = succeeded(self.execute(&script, &[])?, format_args!("read {source}"))?;
        let safe_name = self.target.safe_name();
        let own = percent_encoding::utf8_percent_encode(&safe_name, UNSAFE_IN_NAMES).to_string();
        let folder = folder.join(if own.bytes().all(|byte| byte == b'.') {
            own.replace('.', "%2E")
        } else {
            own
        });
        archive::unpack(&output.stdout, &folder)?;
        let copy = folder.join(name).to_string_lossy().into_owned();
        Ok(
            hash! { "_output" => format!("Downloaded '{}:{source}' to '{}'", self.target, folder.display()), "path" => copy },
        )
    }
}

const UNSAFE_IN_NAMES: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');
