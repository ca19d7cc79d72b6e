//! One of yum's files. As in Puppet, comments are kept and settings are written as `key=value`.

#[derive(Clone)]
enum Entry {
    /// A comment, an empty line or a line that is not understood, without its line feed.
    Verbatim(Vec<u8>),
    /// A value's further lines keep their indentation.
    Setting { key: Vec<u8>, value: Vec<u8> },
}

#[derive(Clone)]
pub struct Section {
    name: Vec<u8>,
    entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Ini {
    /// What stands before the first section.
    preamble: Vec<u8>,
    sections: Vec<Section>,
    /// The last line is a comment without a line feed.
    ends_open: bool,
}

fn is_comment(line: &[u8]) -> bool {
    let mut words = line.trim_ascii_start().split(u8::is_ascii_whitespace);
    let first = words.next().unwrap_or_default();
    first.is_empty()
        || first.eq_ignore_ascii_case(b"rem")
        || matches!(line.first(), Some(b'#' | b';'))
}

/// The name in a line such as `[base]`.
fn heading(line: &[u8]) -> Option<&[u8]> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let (name, _) = split_once(line.strip_prefix(b"[")?, b']')?;
    Some(name)
}

fn split_once(line: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let place = memchr::memchr(separator, line)?;
    Some((&line[..place], &line[place + 1..]))
}

impl Section {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            entries: Vec::new(),
        }
    }

    fn value_mut(&mut self, wanted: &[u8]) -> Option<&mut Vec<u8>> {
        self.entries.iter_mut().find_map(|entry| match entry {
            Entry::Setting { key, value } if key == wanted => Some(value),
            _ => None,
        })
    }

    pub fn get(&self, wanted: &str) -> Option<String> {
        self.entries.iter().find_map(|entry| match entry {
            Entry::Setting { key, value } if key == wanted.as_bytes() => {
                Some(String::from_utf8_lossy(value).into_owned())
            }
            _ => None,
        })
    }

    /// Replaces a setting's value, or adds the setting at the end.
    pub fn set(&mut self, key: &[u8], value: &[u8]) {
        match self.value_mut(key) {
            Some(old) => *old = value.into(),
            None => self.entries.push(Entry::Setting {
                key: key.into(),
                value: value.into(),
            }),
        }
    }

    pub fn remove(&mut self, unwanted: &str) {
        self.entries.retain(
            |entry| !matches!(entry, Entry::Setting { key, .. } if key == unwanted.as_bytes()),
        );
    }
}

impl Ini {
    pub fn parse(content: &[u8]) -> Self {
        let mut ini = Self::default();
        // The setting that an indented line continues, even after a comment.
        let mut last_key = None;
        for whole in content.split_inclusive(|byte| *byte == b'\n') {
            let line = whole.strip_suffix(b"\n").unwrap_or(whole);
            if let Some(name) = heading(line) {
                ini.sections.push(Section {
                    name: name.into(),
                    entries: Vec::new(),
                });
                last_key = None;
                continue;
            }
            let Some(section) = ini.sections.last_mut() else {
                ini.preamble.extend(line.iter().chain(b"\n"));
                continue;
            };
            let is_indented = line.first().is_some_and(u8::is_ascii_whitespace);
            match (split_once(line, b'='), last_key) {
                (_, Some(key)) if is_indented && !is_comment(line) => {
                    if let Some(value) = section.value_mut(key) {
                        value.push(b'\n');
                        value.extend(line.strip_suffix(b"\r").unwrap_or(line));
                    }
                }
                (Some((key, value)), _) if !is_comment(line) => {
                    section.set(key.trim_ascii(), value.trim_ascii());
                    last_key = Some(key.trim_ascii());
                }
                _ => {
                    section.entries.push(Entry::Verbatim(line.into()));
                    ini.ends_open = line == whole;
                }
            }
        }
        ini
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut content = self.preamble.clone();
        for section in &self.sections {
            content.extend([b"[", &section.name[..], b"]\n"].concat());
            for entry in &section.entries {
                match entry {
                    Entry::Verbatim(line) => content.extend(line),
                    Entry::Setting { key, value } => {
                        content.extend([key, &b"="[..], value].concat())
                    }
                }
                content.push(b'\n');
            }
        }
        let last = self
            .sections
            .last()
            .and_then(|section| section.entries.last());
        if self.ends_open && matches!(last, Some(Entry::Verbatim(_))) {
            content.pop();
        }
        content
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        let names = self.sections.iter().map(|section| &section.name);
        names.map(|name| String::from_utf8_lossy(name).into_owned())
    }

    /// The last section of that name.
    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections
            .iter()
            .rfind(|section| section.name == name.as_bytes())
    }

    /// Takes the place of the last section of its name, or else goes to the end.
    pub fn put(&mut self, section: Section) {
        match self
            .sections
            .iter_mut()
            .rfind(|old| old.name == section.name)
        {
            Some(old) => *old = section,
            None => self.sections.push(section),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.sections
            .retain(|section| section.name != name.as_bytes());
    }

    /// Whether it has a password, as a setting or in a URL.
    pub fn holds_password(&self) -> bool {
        let has_login = |url: &str| url.split('/').next().is_some_and(|host| host.contains('@'));
        let mut entries = self.sections.iter().flat_map(|section| &section.entries);
        entries.any(|entry| match entry {
            Entry::Setting { key, value } => {
                let value = String::from_utf8_lossy(value);
                key.ends_with(b"password") || value.split("://").skip(1).any(has_login)
            }
            Entry::Verbatim(_) => false,
        })
    }
}

/// Indents a value's further lines, which would otherwise be no part of it.
pub fn indented(value: &str) -> String {
    let mut lines = value.split('\n');
    let mut whole = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        whole.push('\n');
        if line.starts_with(|first: char| !first.is_whitespace()) {
            whole.push(' ');
        }
        whole.push_str(line);
    }
    whole
}

/// What is read once `value` has been written.
pub fn as_read(value: &str) -> String {
    let ini = Ini::parse(format!("[s]\nkey={}", indented(value)).as_bytes());
    ini.section("s")
        .and_then(|section| section.get("key"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_written_plainly_and_all_else_stays() {
        let mut ini = Ini::parse(
            b"# caf\xe9\n[a] x\r\nurl = one\r\n# why\n  two\nold=1\n?\n\n[b]\nk = 1\nk=2\n# end",
        );
        let mut section = ini.section("a").unwrap().clone();
        assert_eq!(section.get("url").unwrap(), "one\n  two");
        section.remove("old");
        section.set(b"name", b"A");
        ini.put(section);
        assert_eq!(
            ini.to_bytes(),
            b"# caf\xe9\n[a]\nurl=one\n  two\n# why\n?\n\nname=A\n[b]\nk=2\n# end"
        );
    }

    #[test]
    fn a_value_on_several_lines_stays_one_value() {
        assert_eq!(as_read(" a \nb\n\n\tc\n"), "a\n b\n\tc");
    }

    #[test]
    fn passwords_are_noticed() {
        let holds = |line| Ini::parse(format!("[a]\n{line}").as_bytes()).holds_password();
        let lines = [
            "proxy_password=x",
            "baseurl=https://u:p@h/",
            "baseurl=https://h/a@b",
        ];
        assert_eq!(lines.map(holds), [true, true, false]);
    }
}
