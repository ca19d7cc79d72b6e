//! Which modules of an environment are other people's, going by its Puppetfile.

use std::path::{Path, PathBuf};

use bunraku_base::{Set, Source, Str};
use bunraku_forge::Puppetfile;
use bunraku_system::normalized;

use super::layout::{dependencies, short_name};

/// Each module that a line starts to declare, with the rest of that line. This also serves for a
/// file with more Ruby in it than [`Puppetfile`] reads.
pub(super) fn named_modules(text: &str) -> impl Iterator<Item = (Str, &str)> {
    text.lines().filter_map(|line| {
        let (name, rest) = quoted_after("mod", line)?;
        Some((short_name(name), rest))
    })
}

/// The first quoted text of a line that starts with the word, and what follows it.
fn quoted_after<'l>(word: &str, line: &'l str) -> Option<(&'l str, &'l str)> {
    let arguments = line
        .trim_start()
        .strip_prefix(word)?
        .trim_start_matches([' ', '\t', '(']);
    arguments.strip_prefix(['\'', '"'])?.split_once(['\'', '"'])
}

/// The folders of the modules that the Puppetfile in `root` has installed, with those that they
/// depend on and that lie beside them.
pub(crate) fn installed_modules(root: &Path) -> Set<PathBuf> {
    let Ok(source) = Source::read(&root.join("Puppetfile")) else {
        return Set::default();
    };
    let text = source.text();
    let declared: Vec<_> = if let Ok(puppetfile) = Puppetfile::parse(&source) {
        puppetfile.module_folders().collect()
    } else {
        let moduledir = text
            .lines()
            .find_map(|line| quoted_after("moduledir", line));
        let folder = Path::new(moduledir.map_or("modules", |(folder, _)| folder));
        let fetched = named_modules(text).filter(|(_, options)| !options.contains("local"));
        fetched
            .map(|(name, _)| folder.join(name.as_str()))
            .collect()
    };
    let named: Set<_> = named_modules(text).map(|(name, _)| name).collect();
    let mut pending: Vec<_> = declared
        .iter()
        .map(|folder| normalized(&root.join(folder)))
        .collect();
    let mut installed = Set::default();
    while let Some(folder) = pending.pop() {
        if folder.is_dir() && installed.insert(folder.clone()) {
            let needs = dependencies(&folder).unwrap_or_default();
            let unnamed = needs.iter().filter(|name| !named.contains(*name));
            pending.extend(unnamed.map(|name| folder.with_file_name(name.as_str())));
        }
    }
    installed
}
