//! The `file` type.
//!
//! `wanted` holds the attributes. This module reads what is at the path and compares it, with
//! `content`, `ownership` and `label` for those properties. `change` mends it, after `backup` has
//! kept the old content. `recursion` turns the paths below a folder into resources of their own.

mod backup;
mod change;
mod content;
mod label;
mod ownership;
mod recursion;
mod wanted;

use std::path::Path;

use bunraku_base::{Result, Str, str_format};
use bunraku_catalog::FileMetadata;
use bunraku_system::{Kind, Place, Status, checksum, selinux};
use bunraku_types::builtin::file::{Ensure, Mode};
use bunraku_value::Value;

pub(super) use self::content::{FileStreams, Stream};
use self::ownership::Holder;
use self::wanted::{LABEL_PARTS, Recurse, Wanted};
use crate::resource::autorequire;
use crate::sources::Source;
use crate::{
    Announcement, Autorelation, Change, Claim, Context, Declaration, Functions, Generating,
    Instance, Property,
};

struct File {
    wanted: Wanted,
    /// The first of the sources that exists, and what it says of the file.
    origin: Option<(Source, FileMetadata)>,
    /// What was at the path when its turn came.
    status: Option<Status>,
    /// What has the owner and the mode. That is another thing only for a wanted link that is followed.
    referent: Option<Status>,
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
            None => wanted.sources.iter().flatten().next().cloned(),
        };
        origin = source.map(|source| (source, metadata.clone()));
    }
    Ok(Box::new(File {
        wanted,
        origin,
        status: None,
        referent: None,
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

    /// Of the path itself, even if it is a link.
    fn own_status(&self) -> Result<Option<Status>> {
        Status::of(&self.wanted.path)
    }

    fn read_status(&mut self) -> Result<()> {
        if !self.wanted.query.follows_links {
            self.status = self.own_status()?;
            self.referent = self.status;
            return Ok(());
        }
        self.referent = match self.find()? {
            Some(place) => place.status()?,
            None => None,
        };
        self.status = if self.wanted.is_link() {
            self.own_status()?
        } else {
            self.referent
        };
        Ok(())
    }

    fn kind(&self) -> Option<Kind> {
        self.status.map(|status| status.kind)
    }

    /// Whether something other than a broken link is at the path.
    fn leads_somewhere(&self) -> bool {
        Path::new(self.wanted.path.as_str()).exists()
    }

    /// Whether a folder is here that may not be removed.
    fn is_kept_folder(&self) -> bool {
        self.kind() == Some(Kind::Directory) && !self.wanted.force
    }

    fn is_ensure_in_sync(&self, change: Change) -> bool {
        let anything_will_do = !self.wanted.replace || change.should() == "present";
        (self.status.is_some() && anything_will_do) || change.current == change.desired
    }

    fn is_target_in_sync(&self, change: Change) -> bool {
        // With `recurse`, the target is a folder to mirror and not where a link points.
        // A link that is to be absent gets here only if `replace` keeps it.
        let may_be_link = self.wanted.is_link() || self.wanted.ensure() == Some(Ensure::Absent);
        if self.wanted.recurse != Recurse::No || !may_be_link {
            return true;
        }
        change.current == change.desired || (!self.wanted.replace && self.leads_somewhere())
    }

    fn is_mode_in_sync(&self, change: Change) -> bool {
        let Some((status, mode)) = self.referent.zip(Mode::parse(change.should())) else {
            return true;
        };
        // A link has no mode of its own.
        status.kind == Kind::Link
            || mode.apply(status.mode, status.kind == Kind::Directory) == status.mode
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
}

impl Generating for File {
    fn eval_generate(&mut self, _: &mut dyn Functions, cx: &Context) -> Result<Vec<Declaration>> {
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
        if let Some(target) = self.wanted.targets.first() {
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
        self.read_status()?;
        self.consult_source(cx)?;
        let ensures = self.wanted.ensures.iter().map(|ensure| ensure.name());
        let ensure = Property::any_of("ensure", ensures);
        let mut properties = vec![Property {
            is_sensitive: self.wanted.is_secret,
            ..ensure.unwrap_or_else(|| Property::new("ensure", Value::Undef))
        }];
        properties.extend(self.content_property(cx)?);
        properties.extend(Property::any_of("target", &self.wanted.targets));
        for holder in Holder::BOTH {
            properties.extend(holder.property(&self.wanted, cx));
        }
        let is_directory = self
            .referent
            .is_some_and(|status| status.kind == Kind::Directory);
        let modes = self.wanted.modes.iter().map(|mode| mode.text(is_directory));
        properties.extend(Property::any_of("mode", modes));
        properties.extend(self.label_properties()?);
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        let Some(status) = self.status else {
            return Ok("absent".into());
        };
        let referent = self.referent.unwrap_or(status);
        Ok(match property {
            "ensure" | "type" => status.kind.name().into(),
            "content" if status.kind == Kind::File => self.current_checksum(&status)?.into(),
            "checksum_value"
                if status.kind == Kind::File && self.wanted.checksum_value.is_some() =>
            {
                checksum::split(&self.current_checksum(&status)?).1.into()
            }
            "target" if status.kind == Kind::Link => {
                let target = Place::open(self.wanted.path.as_str())?.link_target()?;
                target.to_string_lossy().as_ref().into()
            }
            "target" if !self.wanted.targets.is_empty() => "notlink".into(),
            "owner" => referent.owner.into(),
            "group" => referent.group.into(),
            "mode" => str_format!("{:04o}", referent.mode).into(),
            "mtime" => checksum::time_text(status.modified.0).into(),
            "ctime" => checksum::time_text(status.changed.0).into(),
            _ => match LABEL_PARTS.iter().position(|part| *part == property) {
                Some(part) => selinux::label(&Place::open(self.wanted.path.as_str())?)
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
            // A broken link that is followed has nothing to own.
            "owner" | "group" if self.referent.is_none() => true,
            "owner" => Holder::Owner.is_in_sync(&self.wanted, change, cx)?,
            "group" => Holder::Group.is_in_sync(&self.wanted, change, cx)?,
            "mode" => self.is_mode_in_sync(change),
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
            "target" => {
                self.link(cx)?;
                // The mode of what was here is no longer to be changed.
                if !self.wanted.query.follows_links {
                    self.referent = self.own_status()?;
                }
                Ok(())
            }
            "owner" | "group" | "mode" => self.adjust(change.property, cx),
            _ => self.relabel(),
        }
    }

    fn outcome(&mut self, change: Change, _cx: &Context) -> Option<String> {
        let is_kept = change.property == "ensure" && self.is_kept_folder();
        is_kept.then(|| "not removed, as removing a folder needs force => true".into())
    }
}
