//! The `file` type.

mod backup;
mod change;
mod mode;
mod recursion;
mod wanted;

use std::path::Path;

use bunraku_base::{Level, Result, Str, error, str_format};
use bunraku_catalog::{FileKind, FileMetadata};
use bunraku_system::{Kind, Place, Status, accounts, checksum, selinux};
use bunraku_value::Value;

use self::mode::Mode;
pub(super) use self::wanted::clean_path;
use self::wanted::{Ensure, LABEL_PARTS, Recurse, Wanted};
use crate::known_ids;
use crate::resource::autorequire;
use crate::sources::Source;
use crate::{
    Announcement, Autorelation, Change, Claim, Context, Declaration, Instance, Property, diff,
};

struct File {
    wanted: Wanted,
    /// The source that exists.
    origin: Option<(Source, FileMetadata)>,
    /// What was at the path when its turn came.
    status: Option<Status>,
    /// The checksum that the content should have.
    checksum: Option<Str>,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let wanted = Wanted::new(declared, cx)?;
    let known = declared
        .metadata
        .as_deref()
        .or_else(|| cx.resources.inlined.single.get(declared.title()));
    let chosen = known
        .and_then(|known| known.source.as_deref())
        .map(Source::parse)
        .transpose()?;
    let origin = chosen
        .or_else(|| wanted.sources.first().cloned())
        .zip(known.cloned());
    Ok(Box::new(File {
        wanted,
        origin,
        status: None,
        checksum: None,
    }))
}

impl File {
    /// `None` if the folder above is missing.
    fn find(&self) -> Result<Option<Place>> {
        let place = Place::find(self.wanted.path.as_str())?;
        if self.wanted.query.follows_links {
            Ok(place.map(Place::follow).transpose()?.flatten())
        } else {
            Ok(place)
        }
    }

    fn place(&self) -> Result<Place> {
        self.find()?
            .map_or_else(|| Place::open(self.wanted.path.as_str()), Ok)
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

    /// What the manifest leaves open, the source decides.
    fn consult_source(&mut self, cx: &Context) -> Result<()> {
        if self.wanted.sources.is_empty() {
            return Ok(());
        }
        if self.origin.is_none() {
            self.origin = Some(Source::first(&self.wanted.sources, &self.wanted.query, cx)?);
        }
        let (wanted, Some((_, metadata))) = (&mut self.wanted, &self.origin) else {
            return Ok(());
        };
        let permissions = wanted.query.source_permissions.as_str();
        if permissions == "use" || permissions == "use_when_creating" && self.status.is_none() {
            wanted
                .mode
                .get_or_insert(Mode::Octal(metadata.mode & 0o7777));
            for (names, id) in [
                (&mut wanted.owners, metadata.owner),
                (&mut wanted.groups, metadata.group),
            ] {
                names
                    .extend((names.is_empty() && accounts::is_root()).then(|| str_format!("{id}")));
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

    fn content_property(&mut self) -> Option<Property> {
        let kind = &self.wanted.query.checksum_type;
        let (name, checksum) = match (
            &self.origin,
            &self.wanted.checksum_value,
            &self.wanted.content,
        ) {
            (Some((_, metadata)), ..)
                if metadata.kind != FileKind::File && !metadata.follows_links =>
            {
                return None;
            }
            (Some(_), Some(value), _) => (
                "checksum_value",
                str_format!("{{{kind}}}{}", value.to_lowercase()),
            ),
            (Some((_, metadata)), ..) => ("content", metadata.checksum.clone()),
            (None, _, content) => (
                "content",
                checksum::of_bytes(kind, content.as_ref()?.as_bytes()?),
            ),
        };
        let desired = if name == "content" {
            &checksum
        } else {
            checksum::split(&checksum).1
        }
        .into();
        self.checksum = Some(checksum);
        Some(Property {
            name: name.into(),
            desired,
            is_sensitive: self.wanted.is_secret,
        })
    }

    fn current_checksum(&self, status: &Status) -> Result<Str> {
        let place = self.place()?;
        let kind = self
            .checksum
            .as_ref()
            .map_or(self.wanted.query.checksum_type.as_str(), |sum| {
                checksum::split(sum).0
            });
        checksum::of_file(kind, &place, status)
    }

    /// The numbers of the owners or groups that will do.
    fn ids(&self, property: &str, names: &[Value], cx: &Context) -> Result<Vec<u32>> {
        let look_up = if property == "owner" {
            known_ids::user_id
        } else {
            known_ids::group_id
        };
        names
            .iter()
            .map(|name| look_up(&name.to_string(), cx))
            .collect()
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

impl Instance for File {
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
        let folder = above.find(|folder| cx.resources.get("File", folder).is_some());
        let files = folder
            .into_iter()
            .chain(self.wanted.target.as_deref())
            .map(|path| autorequire("File", path));
        let accounts = [
            ("User", self.wanted.owners.first()),
            ("Group", self.wanted.groups.first()),
        ];
        let named = accounts.into_iter().filter_map(|(kind, name)| {
            Some(autorequire(
                kind,
                name.filter(|name| name.parse::<u32>().is_err())?,
            ))
        });
        Ok(files.chain(named).collect())
    }

    fn eval_generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        if self.wanted.recurse == Recurse::No {
            Ok(Vec::new())
        } else {
            self.children(cx)
        }
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.status = match self.wanted.query.follows_links {
            true => self
                .find()?
                .map(|place| place.status())
                .transpose()?
                .flatten(),
            false => Status::of(&self.wanted.path)?,
        };
        self.consult_source(cx)?;
        let ensure = Property {
            is_sensitive: self.wanted.is_secret,
            ..Property::new("ensure", self.wanted.ensure.map(Ensure::name))
        };
        let mut properties = vec![ensure];
        properties.extend(self.content_property());
        properties.extend(
            self.wanted
                .target
                .as_ref()
                .map(|target| Property::new("target", target)),
        );
        for (property, names) in [
            ("owner", &self.wanted.owners),
            ("group", &self.wanted.groups),
        ] {
            let Some(first) = names.first() else { continue };
            let id = self
                .ids(property, &[first.into()], cx)
                .ok()
                .and_then(|ids| ids.first().copied());
            properties.push(Property::new(
                property,
                id.map_or_else(|| first.into(), Value::from),
            ));
        }
        let is_directory = self.kind() == Some(Kind::Directory);
        properties.extend(
            self.wanted
                .mode
                .as_ref()
                .map(|mode| Property::new("mode", mode.text(is_directory))),
        );
        if selinux::is_enabled() {
            let label = LABEL_PARTS.into_iter().zip(self.wanted_label(self.kind()));
            properties.extend(label.filter_map(|(name, part)| Some(Property::new(name, part?))));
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
            "target" if status.kind == Kind::Link => self
                .place()?
                .link_target()?
                .to_string_lossy()
                .as_ref()
                .into(),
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
        let exists = self.status.is_some();
        Ok(match change.property {
            "ensure" => {
                exists && (!self.wanted.replace || change.should() == "present")
                    || change.current == change.desired
            }
            "content" | "checksum_value" if !self.should_be_file() => {
                if let (Some(Ensure::Present), Some(kind)) = (self.wanted.ensure, self.kind()) {
                    cx.say(
                        Level::Warning,
                        format_args!("this is a {}, so its content is not managed", kind.name()),
                    );
                }
                true
            }
            "content" | "checksum_value" => {
                !self.wanted.replace || checksum::satisfies(change.is(), change.should())
            }
            "target" => {
                let is_moot = !self.wanted.replace || self.wanted.recurse != Recurse::No;
                is_moot
                    || self.wanted.ensure != Some(Ensure::Link) && self.kind() != Some(Kind::Link)
                    || change.current == change.desired
            }
            "owner" | "group" if change.current == change.desired => true,
            property @ ("owner" | "group") => {
                let names = if property == "owner" {
                    &self.wanted.owners
                } else {
                    &self.wanted.groups
                };
                match self.ids(
                    property,
                    &names.iter().map(Value::from).collect::<Vec<_>>(),
                    cx,
                ) {
                    // An earlier resource would have made the account.
                    Err(_) if cx.is_noop() => false,
                    Ok(ids) if ids.iter().any(|id| Value::from(*id) == *change.current) => true,
                    Ok(_) if property == "owner" && !accounts::is_root() => {
                        cx.say(
                            Level::Warning,
                            format_args!("only root can change an owner"),
                        );
                        true
                    }
                    ids => ids.map(|_| false)?,
                }
            }
            "mode" => {
                let (status, mode) = self
                    .status
                    .zip(Mode::parse(change.should()))
                    .ok_or_else(|| error!("no mode to compare"))?;
                status.kind == Kind::Link
                    || mode.apply(status.mode, status.kind == Kind::Directory) == status.mode
            }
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
        let mut account = Announcement::default();
        match change.property {
            "ensure" => {
                let made = if change.should() == "present" {
                    "file"
                } else {
                    change.should()
                };
                account.event_name = Some(if made == "absent" {
                    "file_removed".into()
                } else {
                    str_format!("{made}_created")
                });
                let content = self
                    .checksum
                    .as_ref()
                    .filter(|_| made == "file" && self.status.is_none());
                account.message =
                    content.map(|checksum| format!("created, with the content '{checksum}'"));
            }
            "content" | "checksum_value" => self.show_diff(cx)?,
            property @ ("owner" | "group") => {
                let look_up = if property == "owner" {
                    accounts::user_name
                } else {
                    accounts::group_name
                };
                let name = |id: &Value| {
                    id.as_int()
                        .and_then(|id| look_up(id.try_into().ok()?))
                        .unwrap_or_else(|| id.to_string())
                };
                account.shown = Some((
                    format!("'{}'", name(change.current)),
                    format!("'{}'", name(change.desired)),
                ));
            }
            _ => {}
        }
        Ok(account)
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
