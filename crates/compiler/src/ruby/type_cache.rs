//! What Ruby has said of resource types, kept on disk so that a later process need not start Ruby.
//!
//! A type is kept only if loading it touched nothing but Ruby files. All that is kept is dropped
//! when one of those files, the list of modules, Ruby or this program changes, or when another file
//! would now be found for a `require`.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bunraku_base::{Result, Str, error};
use bunraku_system::{Stamp, read_own_file};
use bunraku_value::{Hash, Value, hash, json, rich};
use sha2::{Digest, Sha256};

const VERSION: i64 = 1;

pub(crate) struct TypeCache {
    path: PathBuf,
    /// The folders of plugins, in the order in which they are searched.
    libraries: Vec<PathBuf>,
    key: String,
    opened: SystemTime,
    /// The stamp of each file that was loaded.
    files: Hash,
    /// By the type's file.
    schemas: Hash,
    /// The types that were asked for and known, so that no host has loaded them.
    pub spared: Vec<Str>,
    is_saved: bool,
    /// A host has loaded a file that can't be vouched for, and later types may lean on it.
    is_spoilt: bool,
}

/// What changes whenever a file does, as it is stored.
fn stored_stamp(path: &Path) -> Option<Value> {
    Some(Stamp::of(path).ok()?.to_string().into())
}

impl TypeCache {
    /// Nothing if a program is missing.
    pub fn open(folder: &Path, libraries: Vec<PathBuf>, programs: &[PathBuf]) -> Option<Self> {
        let programs = programs
            .iter()
            .map(|program| stored_stamp(program))
            .collect::<Option<Vec<_>>>()?;
        let place = Sha256::digest(format!("{libraries:?}"));
        let mut cache = Self {
            // One byte names the file, so that there are never more than 256.
            path: folder.join(format!("types-{}.json", hex::encode(&place[..1]))),
            key: format!("{} {programs:?}", hex::encode(place)),
            libraries,
            opened: SystemTime::now(),
            files: Hash::default(),
            schemas: Hash::default(),
            spared: Vec::new(),
            is_saved: true,
            is_spoilt: false,
        };
        if let Some((files, schemas)) = cache.read() {
            cache.files = files;
            cache.schemas = schemas;
        }
        Some(cache)
    }

    /// The stored files and schemas, if all of them still hold.
    fn read(&self) -> Option<(Hash, Hash)> {
        let text = String::from_utf8(read_own_file(&self.path)?).ok()?;
        let stored = json::parse(&text, "").ok()?;
        let files = stored.get("files")?.as_hash()?;
        let schemas = stored.get("schemas")?.as_hash()?;
        let is_current = |(path, known): (&Value, &Value)| {
            let path = Path::new(path.as_str().unwrap_or_default());
            stored_stamp(path).as_ref() == Some(known) && !self.is_hidden(path, schemas)
        };
        let is_valid = stored.get("version")?.as_int()? == VERSION
            && stored.get("key")?.as_str()? == self.key
            && files.iter().all(is_current);
        is_valid.then(|| (files.clone(), schemas.clone()))
    }

    /// Whether an earlier folder has a file of this name, which a `require` would find instead. A
    /// type's own file does not count, since that is looked for at each use.
    fn is_hidden(&self, path: &Path, schemas: &Hash) -> bool {
        if schemas.get_str(&path.to_string_lossy()).is_some() {
            return false;
        }
        for (place, library) in self.libraries.iter().enumerate() {
            if let Ok(name) = path.strip_prefix(library) {
                let earlier = &self.libraries[..place];
                return earlier.iter().any(|library| library.join(name).exists());
            }
        }
        false
    }

    /// The schema of the type in `file`, as Ruby sent it.
    pub fn get(&self, file: &Path) -> Option<Value> {
        let mut no_types = |name: &str| Err(error!("{name} is no part of a schema"));
        rich::from_rich_data(
            self.schemas.get_str(&file.to_string_lossy())?,
            &mut no_types,
        )
        .ok()
    }

    /// `loaded` are the files that the host has loaded since it last said so.
    pub fn add(&mut self, file: &Path, schema: &Value, loaded: &[Value]) {
        let file = Value::from(file.to_string_lossy().as_ref());
        for path in loaded.iter().chain([&file]) {
            let stamp = Stamp::of(Path::new(path.as_str().unwrap_or_default())).ok();
            match stamp.filter(|stamp| stamp.was_settled_at(self.opened)) {
                Some(stamp) => {
                    self.files.insert(path.clone(), stamp.to_string());
                }
                None => self.is_spoilt = true,
            }
        }
        if !self.is_spoilt {
            self.schemas.insert(file, rich::to_rich_data(schema));
            self.is_saved = false;
        }
    }

    /// A failure is not tried again until another type is added.
    pub fn save(&mut self) -> Result<()> {
        if self.is_saved {
            return Ok(());
        }
        self.is_saved = true;
        let stored = hash! {
            "version" => VERSION,
            "key" => self.key.as_str(),
            "files" => self.files.clone(),
            "schemas" => self.schemas.clone(),
        };
        let text = json::to_string(&stored.into())?;
        bunraku_system::write_private(&self.path, text.as_bytes(), 0o600)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;

    const TYPE: &str = "b/puppet/type/t.rb";
    const HELPER: &str = "b/puppet_x/helper.rb";

    fn write(root: &Path, name: &str, text: &str) {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }

    /// Whether a type is still known after `change`, if its files were `age` old when Ruby read
    /// them.
    fn survives(age: u64, change: impl FnOnce(&Path, &Path)) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        for name in [TYPE, HELPER, "ruby"] {
            write(root, name, "1");
        }
        let open = || {
            TypeCache::open(
                &root.join("cache"),
                vec![root.join("a"), root.join("b")],
                &[root.join("ruby")],
            )
        };
        let mut cache = open().unwrap();
        cache.opened += Duration::from_secs(age);
        cache.add(
            &root.join(TYPE),
            &"schema".into(),
            &[root.join(HELPER).to_str().into()],
        );
        cache.save().unwrap();
        change(root, &cache.path);
        open().and_then(|cache| cache.get(&root.join(TYPE))) == Some("schema".into())
    }

    #[test]
    fn a_type_is_kept_until_something_that_it_came_from_changes() {
        assert!(survives(60, |root, _| write(
            root,
            "a/puppet_x/other.rb",
            ""
        )));
        assert!(!survives(0, |_, _| ()));
        for name in [TYPE, HELPER, "ruby", "a/puppet_x/helper.rb"] {
            assert!(!survives(60, |root, _| write(root, name, "22")), "{name}");
        }
        assert!(!survives(60, |_, cache| fs::write(cache, "{\"version\":").unwrap()));
        assert!(!survives(60, |_, cache| fs::set_permissions(
            cache,
            fs::Permissions::from_mode(0o666)
        )
        .unwrap()));
    }
}
