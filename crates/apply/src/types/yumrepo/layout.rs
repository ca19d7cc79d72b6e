//! Where yum's files are.

use std::path::{Path, PathBuf};

use bunraku_base::Result;
use bunraku_system::read_file;

use super::ini::Ini;

pub struct Layout {
    main_file: PathBuf,
    /// The folders for `.repo` files that exist.
    folders: Vec<PathBuf>,
}

/// A missing file is an empty one.
pub fn read(path: &Path) -> Result<Ini> {
    Ok(Ini::parse(&read_file(path)?.unwrap_or_default()))
}

impl Layout {
    pub fn of_machine() -> Result<Self> {
        let main_file = Path::new("/etc/yum.conf");
        let settings = read(main_file)?;
        let configured = settings
            .section("main")
            .and_then(|main| main.get("reposdir"));
        let folders = configured
            .as_deref()
            .unwrap_or("/etc/yum.repos.d /etc/yum/repos.d")
            .split([' ', '\t', '\n', ','])
            .map(PathBuf::from);
        Ok(Self {
            main_file: main_file.into(),
            folders: folders.filter(|folder| folder.is_dir()).collect(),
        })
    }

    /// Every file that exists and may define a repository.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = vec![self.main_file.clone()];
        for folder in &self.folders {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
            names.retain(|name| {
                let name = name.as_encoded_bytes();
                name.ends_with(b".repo") && !name.starts_with(b".")
            });
            names.sort();
            files.extend(names.iter().map(|name| folder.join(name)));
        }
        files.retain(|path| path.is_file());
        files
    }

    /// The file for a `target`, or for a repository's name. It is always one that yum reads.
    pub fn file_for(&self, name: &str, target: Option<&str>) -> PathBuf {
        let Some(last_folder) = self.folders.last() else {
            return self.main_file.clone();
        };
        let Some(target) = target else {
            return last_folder.join(format!("{}.repo", name.replace('/', "_")));
        };
        let (parent, file) = target.rsplit_once('/').unwrap_or(("", target));
        let folder = self
            .folders
            .iter()
            .find(|known| *known == Path::new(parent));
        let stem = file.strip_suffix(".repo").unwrap_or(file);
        folder.unwrap_or(last_folder).join(format!("{stem}.repo"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_put_where_yum_looks() {
        let layout = Layout {
            main_file: "/yum.conf".into(),
            folders: vec!["/first".into(), "/last".into()],
        };
        let table = [
            (None, "/last/name.repo"),
            (Some("other"), "/last/other.repo"),
            (Some("/first/other"), "/first/other.repo"),
            (Some("/elsewhere/other.repo"), "/last/other.repo"),
        ];
        for (target, expected) in table {
            assert_eq!(layout.file_for("name", target), Path::new(expected));
        }
    }
}
