//! Copies files to and from a target.

use std::path::Path;

use bunraku_base::Str;
use bunraku_value::{Hash, hash};

use super::{Job, text};
use crate::transport::archive::Archive;
use crate::transport::download::Download;
use crate::transport::{Output, Script, quote};
use crate::{Failure, Fallible};

/// `action` says what the script was to do, for the failure.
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
    fn host_name(&self) -> Str {
        self.connection.option("host").unwrap_or_default()
    }

    pub(super) fn upload(&self, source: &Path, destination: &str) -> Fallible<Hash> {
        let name = source
            .file_name()
            .map_or("upload".into(), |name| name.to_string_lossy());
        let mut archive = Archive::new();
        archive.path(&name, source)?;
        self.deliver(archive, &name, destination)?;
        let message = format!(
            "Uploaded '{}' to '{}:{destination}'",
            source.display(),
            self.host_name()
        );
        Ok(hash! { "_output" => message })
    }

    pub(super) fn write(&self, content: &[u8], destination: &str) -> Fallible<Hash> {
        let mut archive = Archive::new();
        archive.bytes("content", content, 0o600)?;
        self.deliver(archive, "content", destination)?;
        Ok(hash! { "_output" => format!("Wrote '{}:{destination}'", self.target) })
    }

    /// Nothing arrives at the destination until all of it is on the target.
    fn deliver(&self, archive: Archive, name: &str, destination: &str) -> Fallible<()> {
        let script = Script::default().followed_by(format!(
            r#"mv -f -- "$work/files/"{} {}"#,
            quote(name),
            quote(destination)
        ));
        let output = self.execute_with_files(archive, &script, None)?;
        succeeded(output, format_args!("write {destination}"))?;
        Ok(())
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
        let download = Download::new();
        let script = download.script(&parent, &name.to_string_lossy());
        let output = succeeded(self.execute(&script, &[])?, format_args!("read {source}"))?;
        let folder = folder.join(folder_name(&self.target.safe_name()));
        download.save(&output.stdout, &folder)?;
        let copy = folder.join(name).to_string_lossy().into_owned();
        let message = format!(
            "Downloaded '{}:{source}' to '{}'",
            self.host_name(),
            folder.display()
        );
        Ok(hash! { "_output" => message, "path" => copy })
    }
}

const UNSAFE_IN_NAMES: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// A target's name as one part of a path, which is never `.` or `..`.
fn folder_name(target: &str) -> String {
    let name = percent_encoding::utf8_percent_encode(target, UNSAFE_IN_NAMES).to_string();
    if name.bytes().all(|byte| byte == b'.') {
        name.replace('.', "%2E")
    } else {
        name
    }
}
