//! `puppet.conf`. An edit keeps every other line as it is.

use std::path::{Path, PathBuf};

use bunraku_base::{Location, Result, Source, Str, error};
use bunraku_system::{Access, create_folders, edit_file};

use crate::ownership::Ownership;

/// A section of the file. A command reads its own, and `[main]` for what that lacks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Main,
    Agent,
    Server,
    User,
}

impl Section {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "main" => Ok(Self::Main),
            "agent" => Ok(Self::Agent),
            "server" | "master" => Ok(Self::Server),
            "user" => Ok(Self::User),
            _ => Err(error!("puppet.conf has no section '{name}'")
                .hint("its sections are main, agent, server and user")),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Agent => "agent",
            Self::Server => "server",
            Self::User => "user",
        }
    }
}

pub struct ConfigFile {
    path: PathBuf,
    /// With their line ends.
    lines: Vec<String>,
}

/// One `name = value` of the file.
#[derive(Clone)]
pub(crate) struct Entry {
    pub name: Str,
    pub value: Str,
    pub ownership: Option<Ownership>,
    pub location: Location,
}

enum Line<'a> {
    Blank,
    Header(&'a str),
    Setting(&'a str, &'a str),
    Unreadable,
}

fn classify(line: &str) -> Line<'_> {
    let line = line.trim();
    if line.is_empty() || line.starts_with(['#', ';']) {
        return Line::Blank;
    }
    if let Some(name) = line
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        return Line::Header(name.trim());
    }
    match line
        .split_once('=')
        .map(|(name, value)| (name.trim_end(), value.trim_start()))
    {
        Some((name, value)) if !name.is_empty() && name.bytes().all(crate::is_name_byte) => {
            Line::Setting(name, value)
        }
        _ => Line::Unreadable,
    }
}

impl ConfigFile {
    /// A file that does not exist is empty.
    pub fn read(path: &Path) -> Result<Self> {
        let mut lines = Vec::new();
        if path.exists() {
            let source = Source::read_lines(path)?;
            lines.extend(source.text().split_inclusive('\n').map(String::from));
        }
        Ok(Self {
            path: path.into(),
            lines,
        })
    }

    /// Each line with its index and its section's name.
    fn walk(&self) -> impl Iterator<Item = (usize, &str, Line<'_>)> {
        self.lines
            .iter()
            .enumerate()
            .scan("main", |section, (index, text)| {
                let line = classify(text);
                if let Line::Header(name) = line {
                    *section = name;
                }
                Some((index, *section, line))
            })
    }

    fn lines_of(&self, wanted: Section) -> impl Iterator<Item = (usize, Line<'_>)> {
        let is_wanted = move |name| Section::named(name).is_ok_and(|section| section == wanted);
        self.walk()
            .filter(move |(_, section, _)| is_wanted(section))
            .map(|(index, _, line)| (index, line))
    }

    /// Those of `[main]`, then those of `section`: a later one wins.
    pub(crate) fn entries(&self, section: Section) -> Result<Vec<Entry>> {
        let place = |index| Location::Line {
            file: self.path.to_string_lossy().as_ref().into(),
            line: index as u32 + 1,
        };
        for (index, name, line) in self.walk() {
            Section::named(name).map_err(|error| error.at(place(index)))?;
            if matches!(line, Line::Unreadable) {
                return Err(error!(
                    "this line is neither 'name = value', a [section] nor a comment"
                )
                .at(place(index)));
            }
        }
        let mut lines: Vec<_> = self.lines_of(Section::Main).collect();
        if section != Section::Main {
            lines.extend(self.lines_of(section));
        }
        let mut entries = Vec::new();
        for (index, line) in lines {
            if let Line::Setting(name, value) = line {
                let (value, ownership) =
                    Ownership::split_off(value).map_err(|error| error.at(place(index)))?;
                entries.push(Entry {
                    name: name.into(),
                    value: unquoted(value).into(),
                    ownership,
                    location: place(index),
                });
            }
        }
        Ok(entries)
    }

    /// The lines on which `section` sets `wanted`.
    fn indices(&self, section: Section, wanted: &str) -> Vec<usize> {
        let is_it = |line: &Line<'_>| matches!(line, Line::Setting(name, _) if *name == wanted);
        self.lines_of(section)
            .filter(|(_, line)| is_it(line))
            .map(|(index, _)| index)
            .collect()
    }

    pub fn set(&mut self, section: Section, name: &str, value: &str) {
        let end = if self
            .lines
            .first()
            .is_some_and(|line| line.ends_with("\r\n"))
        {
            "\r\n"
        } else {
            "\n"
        };
        if let Some(last) = self.lines.last_mut().filter(|last| !last.ends_with('\n')) {
            last.push_str(end);
        }
        let new = format!("{name} = {value}{end}");
        if let Some(&index) = self.indices(section, name).last() {
            let old = &mut self.lines[index];
            let indentation = old.len() - old.trim_start().len();
            old.replace_range(indentation.., &new);
            return;
        }
        match self
            .lines_of(section)
            .filter(|(_, line)| !matches!(line, Line::Blank))
            .last()
        {
            Some((index, _)) => self.lines.insert(index + 1, new),
            None => self
                .lines
                .extend([format!("[{}]{end}", section.name()), new]),
        }
    }

    /// Answers whether it was there.
    pub fn delete(&mut self, section: Section, name: &str) -> bool {
        let indices = self.indices(section, name);
        for &index in indices.iter().rev() {
            self.lines.remove(index);
        }
        !indices.is_empty()
    }

    /// Replaces the file whole, behind any link, with its owner and mode.
    pub fn save(&self) -> Result<()> {
        create_folders(self.path.parent().unwrap_or(&self.path), 0o777)?;
        edit_file(
            &self.path,
            self.lines.concat().as_bytes(),
            Access::mode(0o644),
        )
    }
}

fn unquoted(value: &str) -> &str {
    let value = value.strip_prefix(['"', '\'']).unwrap_or(value);
    value.strip_suffix(['"', '\'']).unwrap_or(value)
}
