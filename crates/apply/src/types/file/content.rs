//! A file's content: where it comes from, how it is compared, and the checks that new content passes.

use std::io::{Seek, Write};
use std::sync::Arc;

use bunraku_base::{Diagnostic, Level, Map, Result, Str, bail, str_format};
use bunraku_catalog::FileKind;
use bunraku_system::checksum::{self, Digester};
use bunraku_system::{Access, Command, Kind, Place, Replacement, Status, accounts};
use bunraku_types::builtin::file::{CHECKSUMS, Ensure, Mode};
use bunraku_value::Value;

use super::File;
use crate::execute::Execute;
use crate::sources::{Source, gather};
use crate::{Change, Context, Property, diff};

/// Content that is too large to hold, and is made anew whenever it is needed.
pub trait Stream: Send + Sync {
    fn write_to(&self, sink: &mut dyn Write, cx: &Context) -> Result<()>;
}

/// The streams that other resources have for files, by path. One takes the place of `content`.
#[derive(Default)]
pub struct FileStreams(pub Map<Str, Arc<dyn Stream>>);

impl File {
    /// Asks the sources, unless that has been done.
    pub(super) fn find_origin(&mut self, cx: &Context) -> Result<()> {
        if self.origin.is_none()
            && let Some(sources) = &self.wanted.sources
        {
            let kind = self.wanted.query.checksum_type.as_str();
            if !CHECKSUMS.contains(&kind) {
                bail!(
                    "checksum must be one of {}, not '{kind}'",
                    CHECKSUMS.join(", ")
                );
            }
            self.origin = Some(Source::first(sources, &self.wanted.query, cx)?);
        }
        Ok(())
    }

    /// Finds the source. It decides what kind of thing the file is, and with `source_permissions`
    /// also the owner, group and mode that the manifest does not give.
    pub(super) fn consult_source(&mut self, cx: &Context) -> Result<()> {
        // With a `checksum_value`, the source is asked only once its content is needed.
        if self.wanted.checksum_value.is_some() {
            return Ok(());
        }
        self.find_origin(cx)?;
        let Some((_, metadata)) = &self.origin else {
            return Ok(());
        };
        let copies_permissions = match self.wanted.query.source_permissions.as_str() {
            "use" => true,
            "use_when_creating" => !self.leads_somewhere(),
            _ => false,
        };
        let wanted = &mut self.wanted;
        if copies_permissions {
            if wanted.modes.is_empty() {
                wanted.modes.push(Mode::Octal(metadata.mode & 0o7777));
            }
            if wanted.owners.is_empty() && accounts::is_root() {
                wanted.owners.push(str_format!("{}", metadata.owner));
            }
            if wanted.groups.is_empty() && accounts::is_root() {
                wanted.groups.push(str_format!("{}", metadata.group));
            }
        }
        let ensure = match metadata.kind {
            _ if wanted.ensure() == Some(Ensure::Absent) => Ensure::Absent,
            FileKind::File => Ensure::File,
            FileKind::Directory => Ensure::Directory,
            FileKind::Link if wanted.query.follows_links => Ensure::Present,
            FileKind::Link => {
                wanted.targets = Vec::from_iter(metadata.destination.clone());
                Ensure::Link
            }
        };
        wanted.ensures = vec![ensure];
        Ok(())
    }

    /// What the content must come to. `None` if it is not managed.
    fn wanted_checksum(&self, cx: &Context) -> Result<Option<Str>> {
        let kind = &self.wanted.query.checksum_type;
        if self.wanted.content.is_none() && self.wanted.sources.is_none() {
            return Ok(None);
        }
        if let Some(value) = &self.wanted.checksum_value {
            let value = match Digester::new(kind) {
                Some(_) => value.to_lowercase(),
                None => value.clone(),
            };
            return Ok(Some(str_format!("{{{kind}}}{value}")));
        }
        if let Some((_, metadata)) = &self.origin {
            let has_content = metadata.kind == FileKind::File || metadata.follows_links;
            return Ok(has_content.then(|| metadata.checksum.clone()));
        }
        // Such content is text, but never replaces the very content that it is the checksum of.
        if let Some(given) = self.wanted.content_checksum()
            && let Some(status) = self.status.filter(|status| status.kind == Kind::File)
            && checksum::of_file(checksum::split(given).0, &self.place()?, &status)? == given
        {
            return Ok(Some(given.into()));
        }
        let Some(mut digester) = Digester::new(kind) else {
            return Ok(None);
        };
        self.write_content(&mut digester, cx)?;
        Ok(Some(digester.finish()))
    }

    /// Content is compared by its checksum, which this works out and keeps.
    pub(super) fn content_property(&mut self, cx: &Context) -> Result<Option<Property>> {
        self.checksum = self.wanted_checksum(cx)?;
        let Some(checksum) = &self.checksum else {
            return Ok(None);
        };
        let property = if self.wanted.checksum_value.is_some() {
            Property::new("checksum_value", checksum::split(checksum).1)
        } else {
            Property::new("content", checksum)
        };
        Ok(Some(Property {
            is_sensitive: self.wanted.is_secret,
            ..property
        }))
    }

    pub(super) fn current_checksum(&self, status: &Status) -> Result<Str> {
        let kind = match &self.checksum {
            Some(wanted) => checksum::split(wanted).0,
            None => self.wanted.query.checksum_type.as_str(),
        };
        checksum::of_file(kind, &self.place()?, status)
    }

    pub(super) fn is_content_in_sync(&self, change: Change, cx: &Context) -> bool {
        let should_be_file = match self.wanted.ensure() {
            Some(Ensure::File) => true,
            Some(Ensure::Present) | None => self.kind() == Some(Kind::File),
            _ => false,
        };
        if should_be_file {
            let whole = |value: &str| match change.property {
                "checksum_value" => format!("{{{}}}{value}", self.wanted.query.checksum_type),
                _ => value.into(),
            };
            return !self.wanted.replace
                || checksum::satisfies(&whole(change.is()), &whole(change.should()));
        }
        if self.wanted.ensure() == Some(Ensure::Present)
            && let Some(kind) = self.kind()
        {
            cx.say(
                Level::Warning,
                format_args!("this is a {}, so its content is not managed", kind.name()),
            );
        }
        true
    }

    pub(super) fn write_content(&self, sink: &mut dyn Write, cx: &Context) -> Result<()> {
        if let Some((source, metadata)) = &self.origin {
            return source.copy_to(metadata.content_uri.as_deref(), sink, cx);
        }
        let path = &self.wanted.path;
        if let Some(stream) =
            cx.with_cache(|streams: &mut FileStreams| streams.0.get(path).cloned())
        {
            return stream.write_to(sink, cx);
        }
        let content = self.wanted.content.as_ref().and_then(Value::as_bytes);
        sink.write_all(content.unwrap_or_default())
            .map_err(|cause| Diagnostic::io("write", path.as_str().as_ref(), &cause))
    }

    pub(super) fn show_diff(&mut self, cx: &Context) -> Result<()> {
        let is_small =
            |status: Status| status.kind == Kind::File && status.size <= diff::SIZE_LIMIT;
        let is_shown = cx.options.show_diff && self.wanted.show_diff && !self.wanted.is_secret;
        if !is_shown || !self.status.is_some_and(is_small) {
            return Ok(());
        }
        self.find_origin(cx)?;
        if let Some(new) = gather(diff::SIZE_LIMIT as usize, |sink| {
            self.write_content(sink, cx)
        })? {
            diff::show(&self.wanted.path, &self.place()?.read()?, &new, cx);
        }
        Ok(())
    }

    /// Checks what was written against the checksum that was expected. A source may have changed.
    pub(super) fn verify(&self, replacement: &Replacement) -> Result<()> {
        let Some(expected) = &self.checksum else {
            return Ok(());
        };
        let kind = checksum::split(expected).0;
        // A time, as with `checksum => mtime`, says nothing about the content.
        if Digester::new(kind).is_none() {
            return Ok(());
        }
        let giver = match &self.origin {
            Some((source, _)) => source.shown(),
            None => "the catalog".into(),
        };
        match checksum::of_place(kind, replacement.place())?.unwrap_or_default() {
            found if found == *expected => Ok(()),
            _ if self.wanted.is_secret => bail!("the content does not have the expected checksum"),
            found => bail!("{giver} gave content with the checksum {found}, not {expected}"),
        }
    }

    /// Runs `validate_cmd` on the new content, or on a copy of it in `staging_location`.
    pub(super) fn validate(
        &self,
        replacement: &mut Replacement,
        access: Access,
        cx: &Context,
    ) -> Result<()> {
        // Without content or a source there is nothing to validate.
        if self.checksum.is_none() {
            return Ok(());
        }
        let staging = match &self.wanted.staging_location {
            Some(folder) => Some(Place::open(format!("{folder}/staged"))?),
            None => None,
        };
        let Some(validation) = &self.wanted.validation else {
            return Ok(());
        };
        let mut staged = None;
        if let Some(place) = staging {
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
        // The path is quoted already, so quotes around the placeholder would undo that.
        let placeholder = validation.placeholder.as_str();
        let line = validation
            .command
            .as_str()
            .replace(&format!("'{placeholder}'"), placeholder)
            .replace(&format!("\"{placeholder}\""), placeholder)
            .replace(placeholder, &path);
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
}
