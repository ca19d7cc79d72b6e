//! The `ssh_authorized_key` type. The file is written with no more rights than its user has.

use std::path::Path;

use bunraku_base::{Result, Str, bail, error, str_format};
use bunraku_system::{Access, Place, accounts, checksum, edit_file};
use bunraku_value::Value;

use super::provided;
use super::table::{Entry, Format, Record};
use crate::resource::autorequire;
use crate::{Autorelation, Change, Context, Declaration, Instance, Property};

pub(super) const FORMAT: Format = Format {
    parse,
    render,
    mode: 0o600,
};

/// Begins the made-up name of a key without a comment.
const UNNAMED: &str = "unnamed:";

/// Each type of key, with its short name if it has one.
const ALGORITHMS: [(&str, &str); 16] = [
    ("ssh-dss", "dsa"),
    ("ssh-rsa", "rsa"),
    ("ssh-ed25519", "ed25519"),
    ("ecdsa-sha2-nistp256", ""),
    ("ecdsa-sha2-nistp384", ""),
    ("ecdsa-sha2-nistp521", ""),
    ("sk-ecdsa-sha2-nistp256@openssh.com", "ecdsa-sk"),
    ("sk-ssh-ed25519@openssh.com", "ed25519-sk"),
    ("ssh-rsa-cert-v01@openssh.com", ""),
    ("ssh-dss-cert-v01@openssh.com", ""),
    ("ssh-ed25519-cert-v01@openssh.com", ""),
    ("ecdsa-sha2-nistp256-cert-v01@openssh.com", ""),
    ("ecdsa-sha2-nistp384-cert-v01@openssh.com", ""),
    ("ecdsa-sha2-nistp521-cert-v01@openssh.com", ""),
    ("sk-ecdsa-sha2-nistp256-cert-v01@openssh.com", ""),
    ("sk-ssh-ed25519-cert-v01@openssh.com", ""),
];

/// The full name of an algorithm, from that or its short one.
pub fn algorithm(name: &str) -> Result<&'static str> {
    let known = ALGORITHMS
        .into_iter()
        .find(|(full, short)| *full == name || !short.is_empty() && *short == name);
    known.map(|(full, _)| full).ok_or_else(|| {
        error!("'{name}' is not a type of key").suggest(name, ALGORITHMS.map(|(full, _)| full))
    })
}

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

fn made_up_name(key: &str) -> Str {
    let checksum = checksum::of_bytes("md5", key.as_bytes());
    let (_, digest) = checksum::split(&checksum);
    str_format!("{UNNAMED}{digest}")
}

/// Reads `[options] type key [comment]`. The comment is the name.
fn parse(line: &str) -> Option<Record> {
    let word = |text| split_unquoted(text, char::is_whitespace);
    let is_algorithm = |name: &str| ALGORITHMS.iter().any(|(full, _)| *full == name);
    let (mut listed, rest) = if is_algorithm(word(line).0) {
        ("", line)
    } else {
        word(line)
    };
    let (kind, rest) = word(rest);
    if !is_algorithm(kind) || rest.is_empty() {
        return None;
    }
    let (key, comment) = word(rest);
    let mut options = Vec::new();
    while !listed.is_empty() {
        let (option, others) = split_unquoted(listed, |letter| letter == ',');
        options.push(Value::from(option));
        listed = others;
    }
    let name = if comment.is_empty() {
        made_up_name(key)
    } else {
        comment.into()
    };
    Some(Record::new(
        &name,
        [
            ("type", kind.into()),
            ("key", key.into()),
            ("options", options.into()),
        ],
    ))
}

fn render(record: &Record) -> Result<String> {
    let options = record
        .text("options", ",")
        .filter(|options| !options.is_empty())
        .map(|options| options + " ");
    let comment = if record.name.starts_with(UNNAMED) {
        ""
    } else {
        &record.name
    };
    Ok(format!(
        "{}{} {} {comment}",
        options.unwrap_or_default(),
        record.required("type")?,
        record.required("key")?
    ))
}

struct AuthorizedKey {
    entry: Entry,
    user: Option<Str>,
    drops_privileges: bool,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let user = declared.text("user")?;
    let target = declared.text("target")?;
    let key = declared.text("key")?;
    let options = declared.texts("options")?;
    let has_space = |key: &Str| key.contains(char::is_whitespace);
    let is_several = |option: &Str| {
        let (_, others) = split_unquoted(option, |letter| letter == ',' || letter == ' ');
        !others.is_empty()
    };
    if user.is_none() && target.is_none() && declared.is_complete() {
        bail!("a key needs a user or a target");
    } else if key.as_ref().is_some_and(has_space) {
        return Err(declared.invalid("key", "the key alone, without its type or comment"));
    } else if options.iter().any(is_several) {
        return Err(declared.invalid("options", "an array with one option in each element"));
    }
    let kind = declared.text("type")?;
    let kind = kind.as_deref().map(algorithm).transpose()?;
    let options: Value = if options.is_empty() || options == ["absent"] {
        "absent".into()
    } else {
        options.into_iter().collect()
    };
    let fields = vec![
        ("type", kind.map(Value::from)),
        ("key", key.map(Value::from)),
        ("options", Some(options)),
    ];
    let entry = Entry::new(
        &FORMAT,
        target.unwrap_or_default(),
        declared.name("name")?,
        fields,
    )?
    .ensured(declared)?;
    let key = AuthorizedKey {
        entry,
        user,
        drops_privileges: declared.flag("drop_privileges")?.unwrap_or(true),
    };
    provided::either(key, declared, cx)
}

/// A resource to remove each key in the file that the catalog does not declare.
pub fn unmanaged(path: &str, user: &str, cx: &Context) -> Result<Vec<Declaration>> {
    let records = FORMAT.records(&path.into(), cx)?;
    let strays = records.iter().filter(|record| {
        cx.resources
            .get("Ssh_authorized_key", &record.name)
            .is_none()
    });
    let removal = |record: &Record| {
        let mut key = Declaration::new("ssh_authorized_key", &record.name)
            .with("ensure", "absent")
            .with("user", user)
            .with("target", path);
        let noop = cx.declaration().and_then(|declared| declared.get("noop"));
        key.set("noop", noop.cloned().into());
        key
    };
    Ok(strays.map(removal).collect())
}

impl Instance for AuthorizedKey {
    fn name(&self) -> Option<Str> {
        self.entry.name()
    }

    fn provider(&self) -> Option<&str> {
        self.entry.provider()
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        Ok(self
            .user
            .iter()
            .map(|user| autorequire("User", user))
            .collect())
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        if self.entry.target.is_empty() {
            // The user may have been made only now. If there is none, there is no key.
            let user = self.user.as_deref().map(accounts::user).transpose()?;
            let Some(user) = user.flatten() else {
                return Ok(vec![Property::new("ensure", self.entry.ensure)]);
            };
            let file = user.home.join(".ssh/authorized_keys");
            self.entry.target = file.to_string_lossy().as_ref().into();
        }
        self.entry.properties(cx)
    }

    fn retrieve(&mut self, property: &str, cx: &Context) -> Result<Value> {
        if property == "user" {
            Ok(self.user.as_ref().into())
        } else {
            self.entry.retrieve(property, cx)
        }
    }

    fn in_sync(&mut self, change: Change, cx: &Context) -> Result<bool> {
        self.entry.in_sync(change, cx)
    }

    fn sync(&mut self, change: Change, cx: &Context) -> Result<()> {
        self.entry.sync(change, cx)
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        let name = self
            .user
            .as_ref()
            .ok_or_else(|| error!("a key can't be written without a user"))?;
        let user = accounts::user(name)?.ok_or_else(|| error!("there is no user '{name}'"))?;
        let content = self.entry.content(cx)?;
        let path = Path::new(self.entry.target.as_str());
        let folder_mode = if self.drops_privileges { 0o700 } else { 0o755 };
        let mode = if self.drops_privileges { 0o600 } else { 0o644 };
        let write = || {
            if Place::find(path)?.is_none()
                && let Some(folder) = path.parent()
            {
                Place::open(folder)?.make_directory(folder_mode)?;
            }
            edit_file(path, &content, Access::mode(mode))?;
            if let Some(file) = Place::open(path)?.follow()? {
                file.set_mode(mode)?;
            }
            Ok(())
        };
        if self.drops_privileges {
            accounts::as_user(&user, write)
        } else {
            write()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_options_and_comments_survive() {
        let line = r#"no-pty,command="echo \"a, b\" ssh-rsa x" ssh-ed25519 AAAA desk at work"#;
        let record = parse(line).unwrap();
        assert_eq!(
            (
                record.name.as_str(),
                record.fields["options"].as_slice().len()
            ),
            ("desk at work", 2)
        );
        assert_eq!(render(&record).unwrap(), line);
        assert_eq!(parse("future-type AAAA name"), None);
    }
}
