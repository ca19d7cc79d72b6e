//! Changing a file. New content is written beside the path and checked, and only then does it
//! take the place of what is there.

use std::io::{Seek, Write};

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_system::{Access, Command, Kind, Place, Replacement, accounts, checksum, selinux};
use bunraku_value::Value;

use super::File;
use super::wanted::Ensure;
use crate::Context;
use crate::execute::Execute;
use crate::known_ids;

/// The set-user-id and set-group-id bits.
const SET_ID: u32 = 0o6000;

/// What takes the place of the thing at the path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Successor {
    Nothing,
    Directory,
    /// A file or a link, which a rename puts in place without a moment in which the path is empty.
    Renamed,
}

impl File {
    /// Carries out `ensure`.
    pub(super) fn make(&self, cx: &Context) -> Result<()> {
        match self.wanted.ensure {
            Some(Ensure::Absent) if self.kind() == Some(Kind::Directory) && !self.wanted.force => {
                return Ok(());
            }
            Some(Ensure::Absent) => return self.clear(&self.own_place()?, Successor::Nothing, cx),
            Some(Ensure::Directory) => self.make_directory(cx)?,
            Some(Ensure::Link) => self.link(cx)?,
            _ => self.write(cx)?,
        }
        // An unknown account, which `ownership` passed over, fails the resource here.
        self.owner(cx)?;
        self.group(cx)?;
        Ok(())
    }

    /// The path itself, even with `links => follow`: it is the link that is replaced or removed.
    fn own_place(&self) -> Result<Place> {
        Place::open(self.wanted.path.as_str())
    }

    /// Backs up what is here, and removes it unless a rename can replace it.
    fn clear(&self, place: &Place, successor: Successor, cx: &Context) -> Result<()> {
        let Some(status) = place.status()? else {
            return Ok(());
        };
        match status.kind {
            Kind::Directory if !self.wanted.force => {
                bail!("a folder is in the way; force => true would remove it")
            }
            Kind::Directory => place.check_removable()?,
            Kind::CharacterDevice | Kind::BlockDevice => {
                bail!("a device is in the way, and is never removed")
            }
            _ => {}
        }
        self.back_up(cx)?;
        match place.status()? {
            Some(status) if status.kind == Kind::Directory => place.remove_tree(),
            Some(_) if successor != Successor::Renamed => place.remove(),
            _ => Ok(()),
        }
    }

    /// The owner to set. Only root can set one.
    fn owner(&self, cx: &Context) -> Result<Option<u32>> {
        match self.wanted.owners.first() {
            Some(name) if accounts::is_root() => known_ids::user_id(name, cx).map(Some),
            _ => Ok(None),
        }
    }

    fn group(&self, cx: &Context) -> Result<Option<u32>> {
        self.wanted
            .groups
            .first()
            .map(|name| known_ids::group_id(name, cx))
            .transpose()
    }

    /// The owner and the group, without one that does not exist: the file is made all the same.
    fn ownership(&self, cx: &Context) -> (Option<u32>, Option<u32>) {
        (
            self.owner(cx).unwrap_or_default(),
            self.group(cx).unwrap_or_default(),
        )
    }

    fn make_directory(&self, cx: &Context) -> Result<()> {
        let place = self.own_place()?;
        let (owner, group) = self.ownership(cx);
        self.clear(&place, Successor::Directory, cx)?;
        // It stays private until it has its owner and its mode.
        let first_mode = if self.wanted.mode.is_some() {
            0o700
        } else {
            0o777
        };
        place.make_directory(first_mode)?;
        if owner.or(group).is_some() {
            place.set_owner(owner, group)?;
        }
        if let Some(mode) = &self.wanted.mode {
            place.set_mode(mode.apply(0o755, true))?;
        }
        self.label(&place, Kind::Directory)
    }

    pub(super) fn link(&self, cx: &Context) -> Result<()> {
        let target = self
            .wanted
            .target
            .as_ref()
            .ok_or_else(|| error!("a link needs a target"))?;
        let place = self.own_place()?;
        let (owner, group) = self.ownership(cx);
        self.clear(&place, Successor::Renamed, cx)?;
        place.replace_with_link(target.as_str().as_ref(), owner, group)?;
        self.label(&place, Kind::Link)
    }

    pub(super) fn write_content(&self, sink: &mut dyn Write, cx: &Context) -> Result<()> {
        if let Some((source, metadata)) = &self.origin {
            return source.copy_to(metadata.content_uri.as_deref(), sink, cx);
        }
        let bytes = self
            .wanted
            .content
            .as_ref()
            .and_then(Value::as_bytes)
            .unwrap_or_default();
        sink.write_all(bytes)
            .map_err(|cause| Diagnostic::io("write", self.wanted.path.as_str().as_ref(), &cause))
    }

    /// The owner, group and mode of a new file. What the manifest leaves open stays as it was.
    fn access(&self, cx: &Context) -> Access {
        let (mut owner, mut group) = self.ownership(cx);
        let former = self.status.filter(|status| status.kind == Kind::File);
        let mut mode = former.map_or(0o644, |status| status.mode);
        if let Some(wanted) = &self.wanted.mode {
            mode = wanted.apply(mode, false);
        }
        if let Some(former) = former
            && accounts::is_root()
        {
            owner.get_or_insert(former.owner);
            group.get_or_insert(former.group);
        }
        Access { owner, group, mode }
    }

    pub(super) fn write(&self, cx: &Context) -> Result<()> {
        let place = self.own_place()?;
        let access = self.access(cx);
        let mut replacement = Replacement::beside(&place)?;
        self.write_content(replacement.file(), cx)?;
        self.verify(&replacement)?;
        replacement.set_access(&place, access)?;
        self.label(replacement.place(), Kind::File)?;
        self.validate(&mut replacement, access, cx)?;
        self.clear(&place, Successor::Renamed, cx)?;
        replacement.install(&place)
    }

    /// Checks what a source sent against the checksum from its metadata or from `checksum_value`.
    fn verify(&self, replacement: &Replacement) -> Result<()> {
        let Some(((source, _), expected)) = self.origin.as_ref().zip(self.checksum.as_ref()) else {
            return Ok(());
        };
        let kind = checksum::split(expected).0;
        let place = replacement.place();
        let Some(status) = place.status()? else {
            return Ok(());
        };
        // A time, as with `checksum => mtime`, says nothing about the content.
        if checksum::Digester::new(kind).is_none() {
            return Ok(());
        }
        match checksum::of_file(kind, place, &status)? {
            found if found == *expected => Ok(()),
            _ if self.wanted.is_secret => {
                bail!("the source's content does not have the expected checksum")
            }
            found => bail!(
                "{} sent content with the checksum {found}, not {expected}",
                source.shown()
            ),
        }
    }

    /// Runs `validate_cmd` on the new content, or on a copy of it in `staging_location`.
    fn validate(&self, replacement: &mut Replacement, access: Access, cx: &Context) -> Result<()> {
        let Some(validation) = &self.wanted.validation else {
            return Ok(());
        };
        // Without content or a source there is nothing to validate.
        if self.checksum.is_none() {
            return Ok(());
        }
        let mut staged = None;
        if let Some(folder) = &self.wanted.staging_location {
            let place = Place::open(format!("{folder}/staged"))?;
            let copy = staged.insert(Replacement::beside(&place)?);
            let copied = replacement
                .file()
                .rewind()
                .and_then(|()| std::io::copy(replacement.file(), copy.file()));
            copied.map_err(|cause| Diagnostic::io("write", copy.place().path(), &cause))?;
            copy.set_access(&place, access)?;
        }
        let candidate = staged.as_mut().unwrap_or(replacement);
        candidate.close_for_writing()?;
        let path = Command::quote(&candidate.place().path().to_string_lossy());
        let line = validation
            .command
            .as_str()
            .replace(validation.placeholder.as_str(), &path);
        let command = Command::line(&line);
        let mut output = command.run(cx)?;
        if self.wanted.is_secret {
            // A validator quotes the lines that it dislikes.
            output.stdout = "[output redacted]".into();
        }
        command
            .require_success(output)
            .map_err(|problem| problem.context("validate_cmd refused the new content"))?;
        Ok(())
    }

    /// Sets the owner, the group, the mode or the label of what is there.
    pub(super) fn adjust(&self, property: &str, cx: &Context) -> Result<()> {
        let place = self.place()?;
        let Some(status) = place.status()? else {
            return Ok(());
        };
        match property {
            "owner" => place.set_owner(self.owner(cx)?, None)?,
            "group" => place.set_owner(None, self.group(cx)?)?,
            "mode" => {}
            _ => return self.label(&place, status.kind),
        }
        let Some(mode) = &self.wanted.mode else {
            return Ok(());
        };
        if status.kind == Kind::Link {
            return Ok(());
        }
        let bits = mode.apply(status.mode, status.kind == Kind::Directory);
        // A change of owner clears the set-id bits.
        if property == "mode" || bits & SET_ID != 0 {
            place.set_mode(bits)
        } else {
            Ok(())
        }
    }

    /// The SELinux label: the parts that the manifest names, and the policy's default for the rest.
    pub(super) fn wanted_label(&self, kind: Option<Kind>) -> [Option<String>; 4] {
        let path = self.wanted.path.as_str().as_ref();
        let default = if self.wanted.ignores_default_label {
            None
        } else {
            selinux::default_label(path, kind)
        };
        std::array::from_fn(|part| match &self.wanted.label[part] {
            Some(named) => Some(named.to_string()),
            None => default.as_ref().map(|label| label[part].clone()),
        })
    }

    fn label(&self, place: &Place, kind: Kind) -> Result<()> {
        let Some(current) = selinux::label(place) else {
            return Ok(());
        };
        let wanted = self.wanted_label(Some(kind));
        let label = std::array::from_fn(|part| {
            wanted[part]
                .clone()
                .unwrap_or_else(|| current[part].clone())
        });
        if label == current {
            Ok(())
        } else {
            selinux::set_label(place, &label)
        }
    }
}
