//! Our own Ruby sources as one Ruby has compiled them, kept on disk since loading is three times
//! quicker than compiling.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use bunraku_base::Str;
use bunraku_system::{Stamp, read_own_file, write_private};
use bunraku_value::{Hash, Value};

use crate::wire::{self, Handles};

pub(crate) struct Bytecode {
    path: PathBuf,
    /// Which Ruby made it, and from the sources of which program.
    maker: String,
    /// By the name that `require` is given.
    features: Hash,
    is_saved: bool,
}

impl Bytecode {
    /// `ruby` is that Ruby's description of itself.
    pub fn open(folder: &Path, ruby: &str) -> Option<Self> {
        let program = Stamp::of(&std::env::current_exe().ok()?).ok()?;
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(ruby);
        let mut bytecode = Self {
            // One byte names the file, so that there are never more than 256.
            path: folder.join(format!("bytecode-{:02x}", digest as u8)),
            maker: format!("{ruby} {program}"),
            features: Hash::default(),
            is_saved: true,
        };
        bytecode.features = bytecode.read().unwrap_or_default();
        Some(bytecode)
    }

    fn read(&self) -> Option<Hash> {
        let stored = wire::read(&read_own_file(&self.path)?, &Handles::default()).ok()?;
        stored.get(&self.maker)?.as_hash().cloned()
    }

    pub fn features(&self) -> Hash {
        self.features.clone()
    }

    pub fn add(&mut self, feature: Str, binary: Value) {
        self.features.insert(feature, binary);
        self.is_saved = false;
    }

    /// A failure only costs the next process some time.
    pub fn save(&mut self) {
        if std::mem::replace(&mut self.is_saved, true) {
            return;
        }
        let stored = Hash::from_iter([(self.maker.clone(), self.features())]);
        let mut bytes = Vec::new();
        if wire::write(&mut bytes, &stored.into(), &mut Handles::default()).is_ok() {
            let _ = write_private(&self.path, &bytes, 0o600);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn it_is_kept_for_the_same_ruby_unless_others_may_write_it() {
        let folder = tempfile::tempdir().unwrap();
        let open = |ruby| Bytecode::open(folder.path(), ruby).unwrap();
        let binary = Value::from_bytes(b"YARB\xff\0".to_vec());
        let mut first = open("ruby 3.3");
        first.add("puppet".into(), binary.clone());
        first.save();
        assert_eq!(open("ruby 3.3").features().get_str("puppet"), Some(&binary));
        assert!(open("ruby 3.4").features().is_empty());
        std::fs::set_permissions(open("ruby 3.3").path, PermissionsExt::from_mode(0o666)).unwrap();
        assert!(open("ruby 3.3").features().is_empty());
    }
}
