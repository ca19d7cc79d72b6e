//! What the Ruby of all modules adds to the language.

use std::path::Path;

use bunraku_base::{Set, Str};
use bunraku_compiler::Environment;
use rayon::prelude::*;

use super::layout::{extension, files_under};
use crate::ruby::Outline;

#[derive(Default)]
pub(crate) struct Plugins {
    pub functions: Set<Str>,
    /// The functions that may set variables in the scope of their caller.
    pub setters: Set<Str>,
    pub facts: Set<Str>,
    /// Attributes that one file adds to a type of another, or to all types.
    pub added_attributes: Set<Str>,
    /// The text of Ruby data types, in which the members of their objects are named.
    pub data_types: String,
    /// Quoted names with `::`, any of which may be looked up.
    pub keys: Set<Str>,
}

impl Plugins {
    pub fn read(environment: &Environment) -> Self {
        let roots = environment
            .modules()
            .iter()
            .map(|(_, root)| root)
            .chain([environment.options.folder.as_path()]);
        let parts: Vec<_> = roots
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(Self::of_module)
            .collect();
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.functions.extend(part.functions);
            all.setters.extend(part.setters);
            all.facts.extend(part.facts);
            all.added_attributes.extend(part.added_attributes);
            all.data_types += &part.data_types;
            all.keys.extend(part.keys);
            all
        })
    }

    fn of_module(root: &Path) -> Self {
        let mut found = Self::default();
        let library = root.join("lib");
        for path in ["puppet", "facter", "puppet_x"]
            .iter()
            .flat_map(|folder| files_under(&library.join(folder)))
        {
            let inside = path
                .strip_prefix(&library)
                .ok()
                .and_then(|inside| inside.to_str()?.strip_suffix(".rb"));
            if let Some((inside, Ok(text))) =
                inside.map(|inside| (inside, std::fs::read_to_string(&path)))
            {
                found.note_ruby(inside, &text);
            }
        }
        for path in files_under(&root.join("facts.d")) {
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            let separator = if matches!(extension(&path), "yaml" | "json") {
                ':'
            } else {
                '='
            };
            let before = text
                .split_inclusive(separator)
                .filter_map(|part| part.strip_suffix(separator));
            let names = before.filter_map(|part| {
                part.trim_end_matches(['"', '\'', ' '])
                    .rsplit(|letter| !is_name(letter))
                    .next()
            });
            found
                .facts
                .extend(names.map(|name| name.to_lowercase().into()));
        }
        found
    }

    /// `name` is the file's path below `lib`, without its extension.
    fn note_ruby(&mut self, name: &str, text: &str) {
        if let Some(function) = name
            .strip_prefix("puppet/functions/")
            .or(name.strip_prefix("puppet/parser/functions/"))
        {
            let function = Str::from(function.replace('/', "::"));
            let assigns = |line: &str| {
                line.split_once("scope[")
                    .is_some_and(|(_, rest)| rest.contains("] = "))
            };
            if text.contains("setvar") || text.contains("set_variable") || text.lines().any(assigns)
            {
                self.setters.insert(function.clone());
            }
            self.functions.insert(function);
            let quoted = text
                .split(['"', '\''])
                .filter(|part| part.contains("::") && !part.contains(char::is_whitespace));
            self.keys.extend(quoted.map(Str::from));
        } else if name.starts_with("puppet/datatypes/") {
            self.data_types += text;
        } else if let Some(stem) = name.strip_prefix("facter/") {
            self.facts.insert(stem.into());
            let starts = ["Facter.add", "Facter.define_fact"]
                .iter()
                .flat_map(|call| text.split(call).skip(1));
            let names = starts.filter_map(|rest| {
                rest.trim_start_matches(['(', ' ', ':', '\'', '"'])
                    .split(|letter| !is_name(letter))
                    .next()
            });
            self.facts
                .extend(names.map(|name| name.to_lowercase().into()));
        } else if ["newmetaparam", ".newparam", ".newproperty", ".newcheck"]
            .iter()
            .any(|call| text.contains(call))
        {
            let outline = Outline::read(text);
            let calls = outline.all_calls(&outline.top);
            let adding = calls.iter().filter(|call| match call.name {
                "newparam" | "newproperty" | "newcheck" => !call.receiver.is_empty(),
                name => name == "newmetaparam",
            });
            self.added_attributes.extend(
                adding
                    .filter_map(|call| outline.subject(call))
                    .map(Str::from),
            );
        }
    }
}

fn is_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
