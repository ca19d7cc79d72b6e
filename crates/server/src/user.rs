//! Giving up root, since the code that a server compiles may run any program.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bunraku_base::{Level, Log, Result, error};
use bunraku_settings::{Settings, keys};
use bunraku_system::accounts::{self, User};
use bunraku_system::{Place, create_folders, may_read, may_write};

/// Becomes the user that the settings name, or else the owner of the server's folders.
pub fn give_up_root(settings: &Settings, log: &dyn Log) -> Result<()> {
    if !accounts::is_root() {
        return Ok(());
    }
    let is_named = settings.is_set(keys::USER);
    let chosen = if is_named {
        Some(named_user(settings)?)
    } else {
        owner_of_folders(settings)
    };
    let Some(mut user) = chosen.filter(|user| user.uid != 0) else {
        return Ok(());
    };
    if settings.is_set(keys::GROUP) {
        user.gid = accounts::group_id(&settings.get(keys::GROUP))?;
    }
    let name = &user.name;
    if let Some(barred) = barred_path(settings, &user)? {
        let barred = barred.display();
        let cure = format!("give it to {name}, with all that is in it, and restart");
        if !is_named {
            log.warn(error!("The server stays root, since {name} may not use {barred}").hint(cure));
            return Ok(());
        }
        log.warn(error!("The user {name} may not use {barred}").hint(cure));
    }
    make_folders(settings, &user)?;
    accounts::become_user(&user, user.gid)?;
    log.say(Level::Notice, format_args!("Running as the user {name}"));
    Ok(())
}

fn named_user(settings: &Settings) -> Result<User> {
    let name = settings.get(keys::USER);
    accounts::user(&name)?
        .ok_or_else(|| error!("the setting user names '{name}', and there is no such user"))
}

fn owner_of_folders(settings: &Settings) -> Option<User> {
    let folders = [
        keys::CADIR,
        keys::SSLDIR,
        keys::SERVER_DATADIR,
        keys::VARDIR,
    ];
    let statuses = folders
        .into_iter()
        .filter_map(|key| settings.get(key).metadata().ok());
    let status = statuses.into_iter().find(|status| status.uid() != 0)?;
    // In a container, the owner often has no account.
    Some(accounts::user_by_id(status.uid()).unwrap_or_else(|| User {
        name: status.uid().to_string(),
        uid: status.uid(),
        gid: status.gid(),
        comment: String::new(),
        home: settings.get(keys::VARDIR),
        shell: PathBuf::new(),
    }))
}

/// Those that the server writes to.
fn own_folders(settings: &Settings) -> Vec<PathBuf> {
    let keys = [
        keys::CADIR,
        keys::SSLDIR,
        keys::SERVER_DATADIR,
        keys::BUCKETDIR,
    ];
    let mut folders = keys.map(|key| settings.get(key)).to_vec();
    if settings.get(keys::FACTS_CACHE) == "yaml" {
        folders.push(settings.get(keys::YAMLDIR));
    }
    if crate::reports::processors(settings).contains(&"store".into()) {
        folders.push(settings.get(keys::REPORTDIR));
    }
    folders
}

/// Something that the server needs and the user may not use, as a server that ran as root leaves.
fn barred_path(settings: &Settings, user: &User) -> Result<Option<PathBuf>> {
    let mut written = own_folders(settings);
    let inner = written
        .iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let inner: Vec<_> = inner
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect();
    written.extend(inner);
    let store = settings.get(keys::STORE_FILE);
    written.extend(store.parent().map(Path::to_owned));
    written.push(store);
    written.extend(settings.get(keys::ACCESS_LOG));
    written.retain(|path| path.exists());

    let mut read = [keys::CAKEY, keys::HOSTPRIVKEY, keys::CODEDIR]
        .map(|key| settings.get(key))
        .to_vec();
    read.extend(settings.get(keys::ENVIRONMENTPATH));
    read.retain(|path| path.exists());
    accounts::as_user(user, || {
        let unwritable = written.into_iter().find(|path| !may_write(path));
        Ok(unwritable.or_else(|| read.into_iter().find(|path| !may_read(path))))
    })
}

/// Makes those that are missing and that only root can make. Nothing that exists changes its owner.
fn make_folders(settings: &Settings, user: &User) -> Result<()> {
    let mut folders = own_folders(settings);
    folders.extend(settings.get(keys::STORE_FILE).parent().map(Path::to_owned));
    // One that holds another comes first.
    folders.sort();
    for folder in folders.iter().filter(|folder| !folder.exists()) {
        let holder = folder
            .ancestors()
            .find(|above| above.exists())
            .unwrap_or(folder);
        if accounts::as_user(user, || Ok(may_write(holder)))? {
            continue;
        }
        create_folders(folder.parent().unwrap_or(folder), 0o755)?;
        create_folders(folder, 0o750)?;
        Place::open(folder)?.set_owner(Some(user.uid), Some(user.gid))?;
    }
    Ok(())
}
