//! The `file` type.
//!
//! `wanted` checks the attributes. This module reads what is at the path and compares it, and
//! `change` mends it, after `backup` has kept the old content. `recursion` turns the paths below a
//! folder into resources of their own.

mod backup;
mod change;
mod mode;
mod ownership;
mod recursion;
mod wanted;

use std::path::Path;

use bunraku_base::{Level, Result, Str, error, str_format};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_system::{Kind, Place, Status, accounts, checksum, selinux};
use bunraku_value::Value;

use self::mode::Mode;
use self::ownership::Holder;
pub(super) use self::wanted::clean_path;
use self::wanted::{Ensure, LABEL_PARTS, Recurse, Wanted};
use crate::resource::autorequire;
use crate::sources::Source;
use crate::{
    Announcement, Autorelation, Change, Claim, Context, Declaration, Generating, Instance,
    Property, diff,
};

struct File {
    wanted: Wanted,
    /// The first of the sources that exists, and what it says of the file.
    origin: Option<(Source, FileMetadata)>,
    /// What was at the path when its turn came.
    status: Option<Status>,
    /// The checksum that the content should have.
    checksum: Option<Str>,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let wanted = Wanted::new(declared, cx)?;
    // A static catalog, or the recursion of a folder above, has asked the source already.
    let known = declared
        .metadata
        .as_deref()
        .or_else(|| cx.resources.inlined.single.get(declared.title()));
    let mut origin = None;
    if let Some(metadata) = known {
        let source = match metadata.source.as_deref() {
            Some(text) => Some(Source::parse(text)?),
            None => wanted.sources.first().cloned(),
        };
        origin = source.map(|source| (source, metadata.clone()));
    }
    Ok(Box::new(File {
        wanted,
        origin,
        status: None,
        checksum: None,
    }))
}

impl File {
    /// The path, or with `links => follow` where it leads. `None` if the folder above is missing.
    fn find(&self) -> Result<Option<Place>> {
        match Place::find(self.wanted.path.as_str())? {
            Some(place) if self.wanted.query.follows_links => place.follow(),
            place => Ok(place),
        }
    }

    /// Like [`Self::find`], but a missing folder is an error.
    fn place(&self) -> Result<Place> {
        match self.find()? {
            Some(place) => Ok(place),
            None => Place::open(self.wanted.path.as_str()),
        }
    }

    fn read_status(&self) -> Result<Option<Status>> {
        if !self.wanted.query.follows_links {
            return Status::of(&self.wanted.path);
        }
        match self.find()? {
            Some(place) => place.status(),
            None => Ok(None),
        }
    }

    fn kind(&self) -> Option<Kind> {
        self.status.map(|status| status.kind)
    }

    fn should_be_file(&self) -> bool {
        match self.wanted.ensure {
            Some(Ensure::File) => true,
            Some(Ensure::Present) => self.kind().is_none_or(|kind| kind == Kind::File),
            _ => false,
        }
    }

    /// Finds the source. It decides what kind of thing the file is, and with `source_permissions`
    /// also the owner, group and mode that the manifest does not give.
    fn consult_source(&mut self, cx: &Context) -> Result<()> {
        if self.wanted.sources.is_empty() {
            return Ok(());
        }
        if self.origin.is_none() {
            self.origin = Some(Source::first(&self.wanted.sources, &self.wanted.query, cx)?);
        }
        let Some((_, metadata)) = &self.origin else {
            return Ok(());
        };
        let wanted = &mut self.wanted;
        let copies_permissions = match wanted.query.source_permissions.as_str() {
            "use" => true,
            "use_when_creating" => self.status.is_none(),
            _ => false,
        };
        if copies_permissions {
            wanted
                .mode
                .get_or_insert(Mode::Octal(metadata.mode & 0o7777));
            if wanted.owners.is_empty() && accounts::is_root() {
                wanted.owners.push(str_format!("{}", metadata.owner));
            }
            if wanted.groups.is_empty() && accounts::is_root() {
                wanted.groups.push(str_format!("{}", metadata.group));
            }
        }
        wanted.ensure = Some(match metadata.kind {
            _ if wanted.ensure == Some(Ensure::Absent) => Ensure::Absent,
            FileKind::File => Ensure::File,
            FileKind::Directory => Ensure::Directory,
            FileKind::Link if wanted.query.follows_links => Ensure::Present,
            FileKind::Link => {
                wanted.target.clone_from(&metadata.destination);
                Ensure::Link
            }
        });
        Ok(())
    }

    /// Content is compared by its checksum, which this works out and keeps.
    fn content_property(&mut self) -> Option<Property> {
        let kind = &self.wanted.query.checksum_type;
        let checksum = match &self.origin {
            Some((_, metadata)) if metadata.kind != FileKind::File && !metadata.follows_links => {
                return None;
            }
            Some((_, metadata)) => match &self.wanted.checksum_value {
                Some(value) => str_format!("{{{kind}}}{}", value.to_lowercase()),
                None => metadata.checksum.clone(),
            },
            None => checksum::of_bytes(kind, self.wanted.content.as_ref()?.as_bytes()?),
        };
        let property = if self.origin.is_some() && self.wanted.checksum_value.is_some() {
            Property::new("checksum_value", checksum::split(&checksum).1)
        } else {
            Property::new("content", &checksum)
        };
        self.checksum = Some(checksum);
        Some(Property {
            is_sensitive: self.wanted.is_secret,
            ..property
        })
    }

    fn current_checksum(&self, status: &Status) -> Result<Str> {
        let place = self.place()?;
        let kind = match &self.checksum {
            Some(wanted) => checksum::split(wanted).0,
            None => self.wanted.query.checksum_type.as_str(),
        };
        checksum::of_file(kind, &place, status)
    }

    fn is_ensure_in_sync(&self, change: Change) -> bool {
        let anything_will_do = !self.wanted.replace || change.should() == "present";
        (self.status.is_some() && anything_will_do) || change.current == change.desired
    }

    fn is_content_in_sync(&self, change: Change, cx: &Context) -> bool {
        if self.should_be_file() {
            return !self.wanted.replace || checksum::satisfies(change.is(), change.should());
        }
        if self.wanted.ensure == Some(Ensure::Present)
            && let Some(kind) = self.kind()
        {
            cx.say(
                Level::Warning,
                format_args!("this is a {}, so its content is not managed", kind.name()),
            );
        }
        true
    }

    fn is_target_in_sync(&self, change: Change) -> bool {
        // With `recurse`, the target is a folder to mirror and not where a link points.
        if !self.wanted.replace || self.wanted.recurse != Recurse::No {
            return true;
        }
        let is_link = self.wanted.ensure == Some(Ensure::Link) || self.kind() == Some(Kind::Link);
        !is_link || change.current == change.desired
    }

    fn is_mode_in_sync(&self, change: Change) -> Result<bool> {
        let (status, mode) = self
            .status
            .zip(Mode::parse(change.should()))
            .ok_or_else(|| error!("no mode to compare"))?;
        let wanted = mode.apply(status.mode, status.kind == Kind::Directory);
        // A link has no mode of its own.
        Ok(status.kind == Kind::Link || wanted == status.mode)
    }

    fn announce_ensure(&self, change: Change) -> Announcement {
        let made = match change.should() {
            "present" => "file",
            other => other,
        };
        let event_name = match made {
            "absent" => "file_removed".into(),
            _ => str_format!("{made}_created"),
        };
        let message = match &self.checksum {
            Some(checksum) if made == "file" && self.status.is_none() => {
                Some(format!("created, with the content '{checksum}'"))
            }
            _ => None,
        };
        Announcement {
            event_name: Some(event_name),
            message,
            ..Announcement::default()
        }
    }

    fn show_diff(&self, cx: &Context) -> Result<()> {
        let is_small = self
            .status
            .is_some_and(|status| status.size <= diff::SIZE_LIMIT);
        if cx.options.show_diff && self.wanted.show_diff && !self.wanted.is_secret && is_small {
            let mut new = Vec::new();
            self.write_content(&mut new, cx)?;
            let old = self.place()?.read()?;
            diff::show(&self.wanted.path, &old, &new, cx);
        }
        Ok(())
    }
}

impl Generating for File {
    fn eval_generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        if self.wanted.recurse == Recurse::No {
            Ok(Vec::new())
        } else {
            self.children(cx)
        }
    }
}

impl Instance for File {
    fn generating(&mut self) -> Option<&mut dyn Generating> {
        Some(self)
    }

    fn claim(&self) -> Claim {
        Claim::file(self.wanted.path.as_str())
    }

    fn name(&self) -> Option<Str> {
        Some(self.wanted.path.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("posix")
    }

    fn autorelations(&mut self, cx: &Context) -> Result<Vec<Autorelation>> {
        let mut above = Path::new(self.wanted.path.as_str())
            .ancestors()
            .skip(1)
            .filter_map(Path::to_str);
        let mut relations = Vec::new();
        if let Some(folder) = above.find(|folder| cx.resources.get("File", folder).is_some()) {
            relations.push(autorequire("File", folder));
        }
        if let Some(target) = &self.wanted.target {
            relations.push(autorequire("File", target));
        }
        for holder in Holder::BOTH {
            if let Some(name) = holder.names(&self.wanted).first()
                && name.parse::<u32>().is_err()
            {
                relations.push(autorequire(holder.type_name(), name));
            }
        }
        Ok(relations)
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.status = self.read_status()?;
        self.consult_source(cx)?;
        let ensure = Property {
            is_sensitive: self.wanted.is_secret,
            ..Property::new("ensure", self.wanted.ensure.map(Ensure::name))
        };
        let mut properties = vec![ensure];
        properties.extend(self.content_property());
        if let Some(target) = &self.wanted.target {
            properties.push(Property::new("target", target));
        }
        for holder in Holder::BOTH {
            properties.extend(holder.property(&self.wanted, cx));
        }
        if let Some(mode) = &self.wanted.mode {
            let is_directory = self.kind() == Some(Kind::Directory);
            properties.push(Property::new("mode", mode.text(is_directory)));
        }
        if selinux::is_enabled() {
            for (name, part) in LABEL_PARTS.into_iter().zip(self.wanted_label(self.kind())) {
                if let Some(part) = part {
                    properties.push(Property::new(name, part));
                }
            }
        }
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        let Some(status) = self.status else {
            return Ok("absent".into());
        };
        Ok(match property {
            "ensure" | "type" => status.kind.name().into(),
            "content" if status.kind == Kind::File => self.current_checksum(&status)?.into(),
            "checksum_value"
                if status.kind == Kind::File && self.wanted.checksum_value.is_some() =>
            {
                checksum::split(&self.current_checksum(&status)?).1.into()
            }
            "target" if status.kind == Kind::Link => {
                let target = self.place()?.link_target()?;
                target.to_string_lossy().as_ref().into()
            }
            "target" if self.wanted.target.is_some() => "notlink".into(),
            "owner" => status.owner.into(),
            "group" => status.group.into(),
            "mode" => str_format!("{:04o}", status.mode).into(),
            "mtime" => checksum::time_text(status.modified.0).into(),
            "ctime" => checksum::time_text(status.changed.0).into(),
            _ => match LABEL_PARTS.iter().position(|part| *part == property) {
                Some(part) => selinux::label(&self.place()?)
                    .map(|label| label[part].clone())
                    .into(),
                None => Value::Undef,
            },
        })
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        Ok(match change.property {
            "ensure" => self.is_ensure_in_sync(change),
            "content" | "checksum_value" => self.is_content_in_sync(change, cx),
            "target" => self.is_target_in_sync(change),
            "owner" => Holder::Owner.is_in_sync(&self.wanted, change, cx)?,
            "group" => Holder::Group.is_in_sync(&self.wanted, change, cx)?,
            "mode" => self.is_mode_in_sync(change)?,
            _ => change.current.is_undef() || change.current == change.desired,
        })
    }

    fn is_undisturbed(&mut self, change: Change, cx: &Context) -> Result<bool> {
        if matches!(change.property, "owner" | "group") {
            Ok(change.current == change.desired)
        } else {
            self.in_sync(change, cx)
        }
    }

    fn announce(&mut self, change: Change, cx: &Context) -> Result<Announcement> {
        Ok(match change.property {
            "ensure" => self.announce_ensure(change),
            "owner" => Holder::Owner.announce(change),
            "group" => Holder::Group.announce(change),
            "content" | "checksum_value" => {
                self.show_diff(cx)?;
                Announcement::default()
            }
            _ => Announcement::default(),
        })
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        match change.property {
            "ensure" => self.make(cx),
            "content" | "checksum_value" => self.write(cx),
            "target" => self.link(cx),
            property => self.adjust(property, cx),
        }
    }

    fn outcome(&mut self, change: Change, _cx: &Context) -> Option<String> {
        let is_kept = change.property == "ensure"
            && self.kind() == Some(Kind::Directory)
            && !self.wanted.force;
        is_kept.then(|| "not removed, as removing a folder needs force => true".into())
    }
}
