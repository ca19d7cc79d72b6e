//! Revisions of a repository, written out as folders. The repository itself is only read.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Diagnostic, Result, bail, error};
use bunraku_system::{Command, Environment, Isolation, Streams};

const SUBMODULE_LIMIT: usize = 20;

pub(crate) struct Repository {
    pub root: PathBuf,
}

fn git(folder: &Path) -> Command {
    Command::new("git")
        .directory(folder)
        .environment(Environment::Inherited)
        .isolation(Isolation::None)
        .streams(Streams::Separate)
        // A listing has a line for each file, however many the repository has.
        .output_limit(usize::MAX)
        // In a hook these are set, and would lead every command to the hook's repository.
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
}

fn output(command: Command) -> Result<Vec<u8>> {
    let output = command
        .try_execute()
        .map_err(|cause| error!("cannot run git: {cause}"))?;
    if !output.is_success() {
        bail!("git says: {}", output.error_text().trim());
    }
    Ok(output.stdout)
}

/// The entries of a listing that git made with `-z`.
fn entries(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing
        .split(|&byte| byte == 0)
        .filter(|entry| !entry.is_empty())
}

impl Repository {
    /// The one whose working tree holds `folder`.
    pub fn around(folder: &Path) -> Result<Self> {
        let root = output(git(folder).args(["rev-parse", "--show-toplevel"]))?;
        Ok(Self {
            root: OsStr::from_bytes(root.strip_suffix(b"\n").unwrap_or(&root)).into(),
        })
    }

    /// The full name of the commit.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        let wanted = format!("{revision}^{{commit}}");
        let name =
            output(git(&self.root).args(["rev-parse", "--verify", "--end-of-options", &wanted]))?;
        Ok(String::from_utf8_lossy(&name).trim().to_owned())
    }

    /// Writes a commit and its submodules to `target`, which must be a new folder inside a private
    /// one: a temporary index is put beside it.
    pub fn export(&self, commit: &str, target: &Path) -> Result<()> {
        export(
            &self.root,
            commit,
            target,
            &target.with_extension("index"),
            SUBMODULE_LIMIT,
        )
    }

    /// Links into `target` what git ignores, such as the modules of a Puppetfile: no revision has
    /// those.
    pub fn lend_ignored(&self, target: &Path) -> Result<()> {
        let arguments = [
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ];
        for entry in entries(&output(git(&self.root).args(arguments))?) {
            let name: PathBuf = Path::new(OsStr::from_bytes(entry)).components().collect();
            lend(&self.root.join(&name), target, &name)
                .map_err(|cause| Diagnostic::io("link", &name, &cause))?;
        }
        Ok(())
    }
}

/// Links `original` as `name` below `target`, unless the revision has something of that name.
fn lend(original: &Path, target: &Path, name: &Path) -> std::io::Result<()> {
    // A link of the revision may lead out of the folder, and nothing must be written there.
    let is_in_the_way = |part: &Path| {
        target
            .join(part)
            .symlink_metadata()
            .is_ok_and(|entry| !entry.is_dir())
    };
    if name.ancestors().any(is_in_the_way) {
        return Ok(());
    }
    let link = target.join(name);
    if !link.exists() {
        std::fs::create_dir_all(link.parent().unwrap_or(target))?;
        return bunraku_system::create_link(original, &link);
    }
    // The revision has a folder of this name, and what it lacks is lent.
    for entry in original.read_dir().into_iter().flatten() {
        let entry = entry?;
        lend(&entry.path(), target, &name.join(entry.file_name()))?;
    }
    Ok(())
}

/// `levels` is how much deeper submodules may nest.
fn export(root: &Path, commit: &str, target: &Path, index: &Path, levels: usize) -> Result<()> {
    std::fs::create_dir_all(target).map_err(|cause| Diagnostic::io("create", target, &cause))?;
    // Not `git archive`, which leaves out and rewrites files as `.gitattributes` says.
    let run = |arguments: &[&str]| {
        output(
            git(root)
                .env("GIT_INDEX_FILE", index)
                .args(["-c", "core.splitIndex=false"])
                .args(arguments),
        )
    };
    run(&["read-tree", commit])?;
    run(&[
        "checkout-index",
        "--all",
        &format!("--prefix={}/", target.display()),
    ])?;
    for entry in entries(&run(&["ls-files", "-z", "--stage"])?) {
        let entry = String::from_utf8_lossy(entry);
        let Some((commit, name)) = submodule(&entry) else {
            continue;
        };
        let Some(levels) = levels.checked_sub(1) else {
            bail!("submodules nest past the limit of {SUBMODULE_LIMIT}")
        };
        // A submodule that is not checked out is an empty folder on every side.
        if root.join(name).join(".git").exists() {
            let explain = |error: Diagnostic| {
                error
                    .context(format_args!("the submodule {name}"))
                    .hint(format!("fetch {commit} in it"))
            };
            export(&root.join(name), commit, &target.join(name), index, levels).map_err(explain)?;
        }
    }
    Ok(())
}

/// The commit and the path in an entry of `ls-files --stage`, if it is that of a submodule.
fn submodule(entry: &str) -> Option<(&str, &str)> {
    let (fields, path) = entry.strip_prefix("160000 ")?.split_once('\t')?;
    let (commit, _stage) = fields.split_once(' ')?;
    Some((commit, path))
}
