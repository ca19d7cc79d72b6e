//! The `{owner = …, group = …, mode = …}` that may follow a path in `puppet.conf`.

use std::path::Path;

use bunraku_base::{Result, bail, error};
use bunraku_system::{Kind, Place, accounts};

use crate::{Setting, Settings, keys};

#[derive(Clone, Default)]
pub(crate) struct Ownership {
    owner: Option<Account>,
    group: Option<Account>,
    mode: Option<u32>,
}

#[derive(Clone, Copy)]
enum Account {
    Root,
    /// That of the settings `user` and `group`, if the machine has it.
    Service,
}

impl Ownership {
    /// Splits a value into the path and what follows it.
    pub fn split_off(value: &str) -> Result<(&str, Option<Self>)> {
        let is_ownership = |inside: &&str| {
            let first = inside.split_once('=').map(|(name, _)| name.trim());
            matches!(first, Some("owner" | "group" | "mode"))
        };
        let Some((path, rest)) = value.rsplit_once('{') else {
            return Ok((value, None));
        };
        let Some(inside) = rest.strip_suffix('}').filter(is_ownership) else {
            return Ok((value, None));
        };
        let mut ownership = Self::default();
        for part in inside.split(',') {
            let (name, text) = part.split_once('=').unwrap_or((part, ""));
            let text = text.trim();
            match name.trim() {
                "owner" => ownership.owner = Some(Account::named(text)?),
                "group" => ownership.group = Some(Account::named(text)?),
                "mode" => {
                    let mode = u32::from_str_radix(text, 8)
                        .ok()
                        .filter(|mode| *mode <= 0o7777);
                    ownership.mode = Some(mode.ok_or_else(|| error!("'{text}' is not a mode"))?);
                }
                other => bail!("a path may have an owner, a group and a mode, but no '{other}'"),
            }
        }
        Ok((path.trim_end(), Some(ownership)))
    }

    fn apply(&self, path: &Path, settings: &Settings) -> Result<()> {
        let Some(place) = Place::find_target(path)? else {
            return Ok(());
        };
        let Some(status) = place.status()? else {
            return Ok(());
        };
        if accounts::is_root() {
            let id = |account, service: Option<u32>| match account {
                Account::Root => 0,
                Account::Service => service.unwrap_or(0),
            };
            let user = accounts::user(&settings.get(keys::USER))?.map(|user| user.uid);
            let group = accounts::group(&settings.get(keys::GROUP))?.map(|group| group.gid);
            place.set_owner(
                self.owner.map(|account| id(account, user)),
                self.group.map(|account| id(account, group)),
            )?;
        }
        match self.mode {
            // Whoever may read a folder may enter it.
            Some(mode) if status.kind == Kind::Directory => {
                place.set_mode(mode | (mode & 0o444) >> 2)
            }
            Some(mode) => place.set_mode(mode),
            None => Ok(()),
        }
    }
}

impl Account {
    fn named(name: &str) -> Result<Self> {
        match name {
            "root" => Ok(Self::Root),
            "service" => Ok(Self::Service),
            _ => bail!("the owner and the group of a path are 'root' or 'service', not '{name}'"),
        }
    }
}

impl Settings {
    /// Gives each such path that exists its owner, its group and its mode.
    pub fn apply_ownership(&self) -> Result<()> {
        if !self.get(keys::MANAGE_INTERNAL_FILE_PERMISSIONS) {
            return Ok(());
        }
        for (name, given) in &self.configured {
            if let Some(ownership) = &given.ownership
                && let Some(setting) = Setting::named(name)
                && let Some(path) = self.resolve(setting)?.as_str()
            {
                ownership.apply(Path::new(path), self)?;
            }
        }
        Ok(())
    }
}
