//! Changing a file. New content is written beside the path and checked, and only then does it
//! take the place of what is there.

use std::path::Path;

use bunraku_base::{Result, bail, error};
use bunraku_system::{Access, Kind, Place, Replacement, Status, accounts, may_write};
use bunraku_types::builtin::file::{Ensure, Mode};

use super::File;
use super::ownership::Holder;
use crate::{Context, known_ids};

const SET_USER: u32 = 0o4000;
const SET_GROUP: u32 = 0o2000;
/// What a new file or folder would have, to which a symbolic mode is applied.
const FILE_MODE: u32 = 0o644;
const FOLDER_MODE: u32 = 0o755;

/// The owner and group that something new is to be given. `None` keeps the one that it has.
struct Handover {
    owner: Option<u32>,
    group: Option<u32>,
    /// An unknown account fails the resource, but only after the thing has been made.
    outcome: Result<()>,
}

impl File {
    /// Carries out `ensure`.
    pub(super) fn make(&mut self, cx: &Context) -> Result<()> {
        match self.wanted.ensure() {
            // With `present`, Puppet makes an empty file, and the next run makes that a link.
            Some(Ensure::Link) => self.link(cx),
            Some(Ensure::Absent) if self.is_kept_folder() => Ok(()),
            Some(Ensure::Absent) => self.remove(&self.own_place()?, cx),
            Some(Ensure::Directory) => self.make_directory(cx),
            _ => self.write(cx),
        }
    }

    /// The path itself, even with `links => follow`: it is the link that is replaced or removed.
    fn own_place(&self) -> Result<Place> {
        Place::open(self.wanted.path.as_str())
    }

    /// Fails if what is here must stay.
    fn check_replaceable(&self, place: &Place) -> Result<()> {
        match self.kind() {
            _ if self.is_kept_folder() => {
                bail!("a folder is in the way; force => true would remove it")
            }
            Some(Kind::Directory) if is_folder(place)? => place.check_removable(),
            Some(Kind::CharacterDevice | Kind::BlockDevice) => {
                bail!("a device is in the way, and is never removed")
            }
            _ => Ok(()),
        }
    }

    /// Backs up and removes a folder. Anything else can be replaced by a rename, without a moment
    /// in which the path is empty.
    fn remove_folder(&self, place: &Place, cx: &Context) -> Result<()> {
        if !is_folder(place)? {
            return Ok(());
        }
        self.back_up_folder(place, cx)?;
        // A backup beside it has moved it away.
        if is_folder(place)? {
            place.remove_tree()
        } else {
            Ok(())
        }
    }

    fn remove(&self, place: &Place, cx: &Context) -> Result<()> {
        if self.status.is_none() {
            return Ok(());
        }
        self.check_replaceable(place)?;
        self.back_up_file(place, cx)?;
        self.remove_folder(place, cx)?;
        match place.status()? {
            Some(_) => place.remove(),
            None => Ok(()),
        }
    }

    /// For something that has this owner and this group now.
    fn handover(&self, owner: u32, group: u32, cx: &Context) -> Handover {
        let mut handover = Handover {
            owner: None,
            group: None,
            outcome: Ok(()),
        };
        let mut decide = || {
            handover.owner = Holder::Owner.successor(&self.wanted, owner, cx)?;
            handover.group = Holder::Group.successor(&self.wanted, group, cx)?;
            Ok(())
        };
        let outcome = decide();
        Handover {
            outcome,
            ..handover
        }
    }

    /// The mode for something that has `current`.
    fn mode_from(&self, current: u32, is_directory: bool) -> u32 {
        let bits = |mode: &Mode| mode.apply(current, is_directory);
        match self.wanted.modes.first() {
            Some(first) if !self.wanted.modes.iter().any(|mode| bits(mode) == current) => {
                bits(first)
            }
            _ => current,
        }
    }

    fn make_directory(&self, cx: &Context) -> Result<()> {
        let place = self.own_place()?;
        self.remove(&place, cx)?;
        let mode = self.wanted.modes.first();
        // It stays private until it has its owner and its mode.
        place.make_directory(if mode.is_some() { 0o700 } else { 0o777 })?;
        let made = status_of(&place)?;
        let handover = self.handover(made.owner, made.group, cx);
        if handover.owner.or(handover.group).is_some() {
            place.set_owner(handover.owner, handover.group)?;
        }
        if let Some(mode) = mode {
            // As from `mkdir`, which takes set-group-id only from the folder above.
            let first = match mode {
                Mode::Octal(bits) => *bits,
                Mode::Symbolic(_) => mode.apply(FOLDER_MODE, true),
            };
            let first = first & !(SET_USER | SET_GROUP) | made.mode & SET_GROUP;
            let is_complete = handover.outcome.is_ok();
            place.set_mode(if is_complete {
                self.mode_from(first, true)
            } else {
                first
            })?;
        }
        self.label(&place, Kind::Directory)?;
        handover.outcome
    }

    /// Whom a new link belongs to at first. Puppet makes it as its owner, if that user may write
    /// to the folder, so it gets that user's primary group.
    fn link_maker(&self, folder: &Path, cx: &Context) -> Result<(u32, u32)> {
        let mut owner = accounts::effective_user();
        let mut group = accounts::effective_group();
        if let Some(name) = self.wanted.owners.first()
            && accounts::is_root()
            && let Some(user) = accounts::user_by_id(known_ids::user_id(name, cx)?)
            && accounts::as_user(&user, || Ok(may_write(folder)))?
        {
            owner = user.uid;
            group = user.gid;
        }
        match Status::of(folder.join("."))? {
            Some(above) if above.mode & SET_GROUP != 0 => Ok((owner, above.group)),
            _ => Ok((owner, group)),
        }
    }

    pub(super) fn link(&self, cx: &Context) -> Result<()> {
        let Some(target) = self.wanted.targets.first() else {
            bail!("a link needs a target");
        };
        let place = self.own_place()?;
        self.check_replaceable(&place)?;
        let (owner, group) = self.link_maker(place.path().parent().unwrap_or(place.path()), cx)?;
        self.back_up_file(&place, cx)?;
        self.remove_folder(&place, cx)?;
        if self.wanted.query.follows_links {
            place.replace_with_link(target.as_str().as_ref(), owner, group)?;
            self.label(&place, Kind::Link)?;
            // These are about what it leads to.
            for property in ["owner", "group", "mode"] {
                self.adjust(property, cx)?;
            }
            return Ok(());
        }
        let handover = self.handover(owner, group, cx);
        let owner = handover.owner.unwrap_or(owner);
        let group = handover.group.unwrap_or(group);
        place.replace_with_link(target.as_str().as_ref(), owner, group)?;
        self.label(&place, Kind::Link)?;
        handover.outcome
    }

    /// The owner, group and mode of a new file. What the manifest leaves open stays as it was.
    fn access(&self, made: &Status, cx: &Context) -> Result<(Access, Result<()>)> {
        let mut start = *made;
        start.mode = self
            .wanted
            .modes
            .first()
            .map_or(FILE_MODE, |mode| mode.apply(FILE_MODE, false));
        if let Some(former) = self.status.filter(|status| status.kind == Kind::File) {
            start.mode = former.mode;
            if accounts::is_root()
                && let Some(own) = self.own_status()?
            {
                start.owner = own.owner;
                start.group = own.group;
            }
        }
        let handover = self.handover(start.owner, start.group, cx);
        if handover.owner.or(handover.group).is_some() {
            start.mode = after_chown(start.mode);
        }
        let access = Access {
            owner: handover.owner.or(Some(start.owner)),
            group: handover.group.or(Some(start.group)),
            mode: self.mode_from(start.mode, false),
        };
        Ok((access, handover.outcome))
    }

    pub(super) fn write(&mut self, cx: &Context) -> Result<()> {
        // Without content, a broken link that is followed gets its file, as from `touch`.
        let place = if self.checksum.is_none() && self.status.is_none() {
            self.place()?
        } else {
            self.own_place()?
        };
        self.check_replaceable(&place)?;
        self.back_up_file(&place, cx)?;
        self.find_origin(cx)?;
        let mut replacement = Replacement::beside(&place)?;
        self.write_content(replacement.file(), cx)?;
        self.verify(&replacement)?;
        let (access, outcome) = self.access(&status_of(replacement.place())?, cx)?;
        replacement.set_access(&place, access)?;
        self.label(replacement.place(), Kind::File)?;
        self.validate(&mut replacement, access, cx)?;
        self.remove_folder(&place, cx)?;
        replacement.install(&place)?;
        outcome
    }

    /// Sets the owner, the group or the mode of what is there, unless an earlier change has.
    pub(super) fn adjust(&self, property: &str, cx: &Context) -> Result<()> {
        let Some(place) = self.find()? else {
            return Ok(());
        };
        let Some(before) = place.status()? else {
            return Ok(());
        };
        match property {
            "owner" => {
                if let Some(owner) = Holder::Owner.successor(&self.wanted, before.owner, cx)? {
                    place.set_owner(Some(owner), None)?;
                }
            }
            "group" => {
                if let Some(group) = Holder::Group.successor(&self.wanted, before.group, cx)? {
                    place.set_owner(None, Some(group))?;
                }
            }
            _ => {}
        }
        // A change of owner clears the set-id bits, and only those that `mode` asks for come back.
        let now = status_of(&place)?;
        if now.kind == Kind::Link || (property != "mode" && now.mode == before.mode) {
            return Ok(());
        }
        match self.mode_from(now.mode, now.kind == Kind::Directory) {
            mode if mode == now.mode => Ok(()),
            mode => place.set_mode(mode),
        }
    }

    /// Sets the SELinux label of what is there.
    pub(super) fn relabel(&self) -> Result<()> {
        let place = self.own_place()?;
        self.label(&place, status_of(&place)?.kind)
    }
}

fn status_of(place: &Place) -> Result<Status> {
    place
        .status()?
        .ok_or_else(|| error!("{} has gone", place.path().display()))
}

fn is_folder(place: &Place) -> Result<bool> {
    Ok(place
        .status()?
        .is_some_and(|status| status.kind == Kind::Directory))
}

/// What the kernel leaves of a file's mode when its owner or group changes.
fn after_chown(mode: u32) -> u32 {
    let group_may_run = mode & 0o010 != 0;
    if group_may_run {
        mode & !(SET_USER | SET_GROUP)
    } else {
        mode & !SET_USER
    }
}
