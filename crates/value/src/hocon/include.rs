//! `include`, which brings in the fields of another file.

use std::path::{Path, PathBuf};

use bunraku_base::{Result, Source, bail, error};

use super::Node;
use super::parse::{Fields, Parser};

/// How deep files may include each other.
const INCLUDE_LIMIT: usize = 50;

impl Parser<'_> {
    /// Reads what follows the word `include`, and gives the fields that it brings in.
    pub(super) fn include(&mut self) -> Result<Fields> {
        self.skip_lines();
        let is_required = self.eat("required(");
        self.skip_lines();
        if self.eat("url(") || self.eat("classpath(") {
            let error = error!("an include of a URL or from the class path is not supported");
            return Err(self.here(error.hint("write include file(\"/path\")")));
        }
        let is_file = self.eat("file(");
        self.skip_lines();
        if !self.rest.starts_with('"') {
            return Err(self.expected("a name in double quotes after 'include'"));
        }
        let name = self.quoted()?;
        for _ in 0..usize::from(is_required) + usize::from(is_file) {
            self.skip_lines();
            if !self.eat(")") {
                return Err(self.expected("')'"));
            }
        }
        let path = match &self.folder {
            _ if is_file => Some(PathBuf::from(name.as_str())),
            Some(folder) => Some(folder.join(name.as_str())),
            None => None,
        };
        let files = path.as_deref().map_or_else(Vec::new, files_named);
        if files.is_empty() && is_required {
            return Err(self.here(error!("there is no file '{name}' to include")));
        }
        let mut merged = None;
        for file in files {
            let fields = self.fields_of(&file).map_err(|error| self.here(error))?;
            merged = Some(Node::Object(fields).over(merged));
        }
        Ok(match merged {
            Some(Node::Object(fields)) => fields,
            _ => Fields::default(),
        })
    }

    fn fields_of(&self, file: &Path) -> Result<Fields> {
        if self.include_depth >= INCLUDE_LIMIT {
            bail!("files include each other deeper than the limit of {INCLUDE_LIMIT}");
        }
        let source = Source::read(file)?;
        let mut parser = Parser::new(&source, file.parent());
        parser.path.clone_from(&self.path);
        parser.included_at = self.path.len();
        parser.depth = self.depth;
        parser.include_depth = self.include_depth + 1;
        parser.document()
    }
}

/// Those that exist, the one that wins last. A name without an extension stands for two files.
fn files_named(path: &Path) -> Vec<PathBuf> {
    let has_extension = path
        .extension()
        .is_some_and(|end| end == "conf" || end == "json");
    let mut files = if has_extension {
        vec![path.to_owned()]
    } else {
        vec![
            path.with_added_extension("json"),
            path.with_added_extension("conf"),
        ]
    };
    // One that may not be looked at must not pass for one that is missing.
    files.retain(|file| file.try_exists().unwrap_or(true));
    files
}

#[cfg(test)]
mod tests {
    use bunraku_base::Source;

    use crate::hocon::{parse_data, parse_document};

    #[test]
    fn files_are_included_as_rubys_library_does() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().display();
        let files = [
            ("a.conf", "x = 1, y = ${x}, z = ${top}, include \"b\""),
            ("b.json", r#"{"j": 1}"#),
            ("again.conf", "include \"again.conf\""),
        ];
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let source = |text: &str| Source::inline(format!("{root}/main.conf"), text);
        let data = |text: &str| parse_data(&source(text)).map(|read| read.value.to_string());
        assert_eq!(
            data(&format!(
                "top = 3, n {{ include file(\"{root}/a\"), x = 2 }}"
            ))
            .unwrap(),
            "{top => 3, n => {x => 2, y => 2, z => 3, j => 1}}"
        );
        assert_eq!(
            data("include \"b.json\", include file(\"/none\")").unwrap(),
            "{}"
        );
        let beside = parse_document(&source("include \"b.json\"")).unwrap();
        assert_eq!(beside.value.to_string(), "{j => 1}");
        let endless = parse_document(&source("include \"again\"")).unwrap_err();
        assert!(endless.message().contains("limit"));
    }
}
