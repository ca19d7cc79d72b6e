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
        let mut all = Self::default();
        for part in parts {
            all.functions.extend(part.functions);
            all.setters.extend(part.setters);
            all.facts.extend(part.facts);
            all.added_attributes.extend(part.added_attributes);
            all.data_types += &part.data_types;
            all.keys.extend(part.keys);
        }
        all
    }

    fn of_module(root: &Path) -> Self {
        let mut found = Self::default();
        let library = root.join("lib");
        let folders = ["puppet", "facter", "puppet_x"].map(|folder| library.join(folder));
        for path in folders.iter().flat_map(|folder| files_under(folder)) {
            if let Ok(inside) = path.strip_prefix(&library)
                && let Some(name) = inside
                    .to_str()
                    .and_then(|inside| inside.strip_suffix(".rb"))
                && let Ok(text) = std::fs::read_to_string(&path)
            {
                found.note_ruby(name, &text);
            }
        }
        for path in files_under(&root.join("facts.d")) {
            found.note_external_facts(&path);
        }
        found
    }

    /// Takes each word before a `=`, or before a `:` in data, for a fact. Too many do no harm.
    fn note_external_facts(&mut self, path: &Path) {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let separator = if matches!(extension(path), "yaml" | "json") {
            ':'
        } else {
            '='
        };
        for part in text.split_inclusive(separator) {
            if let Some(before) = part.strip_suffix(separator) {
                let before = before.trim_end_matches(['"', '\'', ' ']);
                let name = before
                    .rsplit(|letter| !is_name(letter))
                    .next()
                    .unwrap_or_default();
                self.facts.insert(name.to_lowercase().into());
            }
        }
    }

    /// `name` is the file's path below `lib`, without its extension.
    fn note_ruby(&mut self, name: &str, text: &str) {
        let function = name
            .strip_prefix("puppet/functions/")
            .or(name.strip_prefix("puppet/parser/functions/"));
        if let Some(function) = function {
            self.note_function(function.replace('/', "::").into(), text);
        } else if name.starts_with("puppet/datatypes/") {
            self.data_types += text;
        } else if let Some(stem) = name.strip_prefix("facter/") {
            self.note_facts(stem, text);
        } else {
            self.note_added_attributes(text);
        }
    }

    fn note_function(&mut self, function: Str, text: &str) {
        let assigns = |line: &str| {
            line.split_once("scope[")
                .is_some_and(|(_, rest)| rest.contains("] = "))
        };
        if text.contains("setvar") || text.contains("set_variable") || text.lines().any(assigns) {
            self.setters.insert(function.clone());
        }
        self.functions.insert(function);
        let quoted = text
            .split(['"', '\''])
            .filter(|part| part.contains("::") && !part.contains(char::is_whitespace));
        self.keys.extend(quoted.map(Str::from));
    }

    /// A fact is usually named like its file, and a file may add others.
    fn note_facts(&mut self, stem: &str, text: &str) {
        self.facts.insert(stem.into());
        for call in ["Facter.add", "Facter.define_fact"] {
            for rest in text.split(call).skip(1) {
                let rest = rest.trim_start_matches(['(', ' ', ':', '\'', '"']);
                let name = rest
                    .split(|letter| !is_name(letter))
                    .next()
                    .unwrap_or_default();
                self.facts.insert(name.to_lowercase().into());
            }
        }
    }

    fn note_added_attributes(&mut self, text: &str) {
        let signs = ["newmetaparam", ".newparam", ".newproperty", ".newcheck"];
        if !signs.iter().any(|call| text.contains(call)) {
            return;
        }
        let outline = Outline::read(text);
        for call in outline.all_calls(&outline.top) {
            let adds = match call.name {
                "newparam" | "newproperty" | "newcheck" => !call.receiver.is_empty(),
                name => name == "newmetaparam",
            };
            if adds && let Some(name) = outline.subject(&call) {
                self.added_attributes.insert(name.into());
            }
        }
    }
}

fn is_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
