//! The `ssh_authorized_key` type. The file is written with no more rights than its user has.

use std::path::Path;
use std::sync::Arc;

use bunraku_base::{Diagnostic, Result, Str, bail, error};
use bunraku_system::{Access, Place, Status, accounts, edit_managed_file};
use bunraku_types::builtin::ssh_authorized_key::KEY_TYPES;
use bunraku_value::Value;

use super::provided;
use super::resources::removal;
use super::table::{Entry, Format, Record, is_blank, split_word};
use crate::resource::autorequire;
use crate::{Autorelation, Change, Context, Declaration, Instance, Property};

pub(super) static FORMAT: Format = Format {
    parse,
    render,
    mode: 0o600,
};

/// Splits at the first separator that is not between double quotes.
fn split_unquoted(text: &str, is_separator: fn(char) -> bool) -> (&str, &str) {
    let mut is_quoted = false;
    let mut previous = ' ';
    for (at, letter) in text.char_indices() {
        is_quoted ^= letter == '"' && previous != '\\';
        previous = letter;
        if !is_quoted && is_separator(letter) {
            return (&text[..at], text[at + letter.len_utf8()..].trim_start());
        }
    }
    (text, "")
}

/// Reads `[options] type key [comment]`. The comment is the name.
fn parse(line: &str) -> Option<Record> {
    let mut options = Vec::new();
    let mut rest = line.trim_ascii_start();
    while !KEY_TYPES.contains(&split_word(rest).0) {
        if rest.is_empty() {
            return None;
        }
        let (option, others) = split_unquoted(rest, |letter| letter == ',' || is_blank(letter));
        if !option.is_empty() {
            options.push(Value::from(option));
        }
        rest = others;
    }
    let (key_type, rest) = split_word(rest);
    let (key, comment) = split_word(rest);
    if key.is_empty() {
        return None;
    }
    let fields = [
        ("options", options.into()),
        ("type", key_type.into()),
        ("key", key.into()),
        ("comment", comment.into()),
    ];
    Some(Record {
        keeps_line: rest[key.len()..].starts_with(['\t', '\r']),
        ..Record::new(comment.trim_ascii_end(), fields)
    })
}

fn render(record: &Record) -> Result<String> {
    let options = record.text("options", ",");
    let mut columns = Vec::from_iter(options.filter(|options| !options.is_empty()));
    columns.push(record.required("type")?);
    columns.push(record.required("key")?);
    columns.extend(record.text("comment", ""));
    Ok(columns.join(" "))
}

struct AuthorizedKey {
    entry: Entry,
    user: Option<Str>,
    drops_privileges: bool,
}

/// `None` for an empty array, which leaves the options as they are. No value removes them.
fn options(declared: &Declaration) -> Result<Option<Property>> {
    let options = declared.texts("options")?;
    if declared.has("options") && options.is_empty() {
        return Ok(None);
    }
    let options = options.iter().map(|option| option.trim_end());
    let options = options.filter(|option| *option != "absent");
    Ok(Some(Property::new("options", options.collect::<Value>())))
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let name = declared.name("name")?;
    let identity = Record::new(name.trim_ascii(), [("comment", Value::from(&name))]);
    let mut entry = Entry::new(&FORMAT, identity, declared, cx)?;
    // The user only says whose file it is.
    let is_field = |property: &Property| !matches!(property.name.as_str(), "user" | "options");
    entry.wanted.retain(is_field);
    entry.wanted.extend(options(declared)?);
    let key = AuthorizedKey {
        entry,
        user: declared.text("user")?,
        drops_privileges: declared.is_set("drop_privileges")?,
    };
    provided::either(key, declared, cx)
}

/// A resource to remove each key in the file that the catalog does not declare.
pub fn unmanaged(path: &str, user: &str, cx: &Context) -> Result<Vec<Declaration>> {
    let mut strays = Vec::new();
    for record in FORMAT.read(path, cx)?.records() {
        let key = Declaration::new("ssh_authorized_key", &record.name);
        if cx.resources.find(&key.reference).is_none() {
            strays.push(removal(key.with("user", user).with("target", path), cx));
        }
    }
    Ok(strays)
}

fn set_mode(path: &str) -> Result<()> {
    match Place::find_target(path)? {
        Some(file) => file.set_mode(FORMAT.mode),
        None => Ok(()),
    }
}

/// Makes `~/.ssh` if need be.
fn write_as_user(path: &str, content: &[u8], user: &accounts::User) -> Result<()> {
    accounts::as_user(user, || {
        if Place::find(path)?.is_none()
            && let Some(folder) = Path::new(path).parent()
        {
            Place::open(folder)?.make_directory(0o700)?;
        }
        edit_managed_file(path, content, Access::mode(FORMAT.mode))?;
        set_mode(path)
    })
}

/// For `drop_privileges => false`. The user gets the file, since sshd reads it as that user.
fn write_as_root(path: &str, content: &[u8], user: &accounts::User) -> Result<()> {
    let folder = Path::new(path).parent().unwrap_or(Path::new("/"));
    let real = folder.canonicalize();
    let real = real.map_err(|cause| Diagnostic::io("find", folder, &cause))?;
    // A folder at the top, such as /tmp, is taken on trust.
    let is_deep = |folder: &&Path| folder.components().count() > 2;
    for folder in real.ancestors().filter(is_deep) {
        let is_own =
            |status: Status| status.owner == accounts::effective_user() && status.mode & 0o022 == 0;
        if !Status::of(folder)?.is_some_and(is_own) {
            bail!(
                "drop_privileges => false is not safe, as others can write to {}",
                folder.display()
            );
        }
    }
    edit_managed_file(path, content, Access::mode(FORMAT.mode))?;
    let group = accounts::group(&user.name)?.map(|group| group.gid);
    if let Some(file) = Place::find_target(path)? {
        file.set_owner(Some(user.uid), group)?;
    }
    set_mode(path)
}

impl AuthorizedKey {
    /// The user may have been made only now, so this waits for the key's turn.
    fn default_target(&self) -> Result<Option<Str>> {
        let user = self.user.as_deref().map(accounts::user).transpose()?;
        let file = user
            .flatten()
            .map(|user| user.home.join(".ssh/authorized_keys"));
        Ok(file.map(|file| file.to_string_lossy().as_ref().into()))
    }
}

impl Instance for AuthorizedKey {
    fn name(&self) -> Option<Str> {
        self.entry.name()
    }

    fn provider(&self) -> Option<&str> {
        self.entry.provider()
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        let users = self.user.iter();
        Ok(users.map(|user| autorequire("User", user)).collect())
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        // An empty target stands for the default.
        let entry = &self.entry;
        let needs_default = entry.target.is_empty() || entry.targets.contains(&Str::new());
        if needs_default && let Some(default) = self.default_target()? {
            let targets = Arc::make_mut(&mut self.entry.targets).iter_mut();
            for target in targets.chain([&mut self.entry.target]) {
                if target.is_empty() {
                    target.clone_from(&default);
                }
            }
        }
        if self.entry.target.is_empty() {
            // Without the user, there is no key.
            return Ok(self.entry.wanted.clone());
        }
        let mut properties = self.entry.properties(cx)?;
        properties.sort_by_key(|property| property.name == "options");
        Ok(properties)
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        if property == "user" {
            return Ok(self.user.as_ref().into());
        }
        self.entry.retrieve(property, cx)
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        self.entry.in_sync(change, cx)
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        self.entry.sync(change, cx)
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        let Some(name) = &self.user else {
            bail!("a key can't be written without a user");
        };
        let user = accounts::user(name)?.ok_or_else(|| error!("there is no user '{name}'"))?;
        let write = if self.drops_privileges {
            write_as_user
        } else {
            write_as_root
        };
        self.entry
            .store(&|path, content| write(path, content, &user), cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_options_and_comments_survive() {
        let line = r#"no-pty,command="echo \"a, b\" ssh-rsa x" ssh-ed25519 AAAA my ssh-rsa key"#;
        let record = parse(line).unwrap();
        assert_eq!(record.name, "my ssh-rsa key");
        assert_eq!(record.fields["options"].as_slice().len(), 2);
        assert_eq!(render(&record).unwrap(), line);
        assert!(parse("future-type AAAA name").is_none());
    }

    #[test]
    fn white_space_does_not_hide_a_key() {
        for line in ["ssh-rsa AAAA left\r", " ssh-rsa\tAAAA\tleft "] {
            assert_eq!(parse(line).unwrap().name, "left");
        }
    }
}
