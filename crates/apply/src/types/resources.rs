//! The `resources` type, which removes what nothing manages.

use bunraku_base::names::canonical;
use bunraku_base::{Result, Str, bail};
use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_system::{accounts, read_file};

use crate::{Context, Declaration, Generating, Instance};

/// Users that are spared whatever their number.
const NEVER_PURGED: [&str; 6] = ["root", "nobody", "bin", "noaccess", "daemon", "sys"];

struct Resources {
    type_name: Str,
    purges: bool,
    /// Users up to this number are spared.
    highest_spared: Option<i64>,
    /// `unless_uid`.
    spared: Vec<Str>,
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    let type_name = canonical(&declared.name("name")?);
    let purges = declared.is_set("purge")?;
    let purged = cx.resource_type(&type_name)?;
    if purges && !purged.property_names().contains(&"ensure".into()) {
        bail!("resources of the type {type_name} have no ensure, so they can't be purged");
    }
    let highest_spared = match declared.text("unless_system_user")?.as_deref() {
        _ if type_name != "user" => None,
        Some("false") => None,
        None | Some("true") => Some(highest_system_uid(cx)?),
        Some(_) => declared.integer("unless_system_user")?,
    };
    Ok(Box::new(Resources {
        type_name,
        purges,
        highest_spared,
        spared: declared.texts("unless_uid")?,
    }))
}

/// Just below the `UID_MIN` of `/etc/login.defs`, or else the system's usual limit.
fn highest_system_uid(cx: &Context) -> Result<i64> {
    let definitions = read_file("/etc/login.defs")?.unwrap_or_default();
    let uid_min = |line: &str| {
        let rest = line.trim().strip_prefix("UID_MIN")?;
        rest.split_whitespace().next()?.parse::<u32>().ok()
    };
    let lowest = String::from_utf8_lossy(&definitions)
        .lines()
        .find_map(uid_min);
    let usual = if cx.fact("os.family") == "Debian" {
        999
    } else {
        499
    };
    Ok(lowest.map_or(usual, |lowest| i64::from(lowest) - 1))
}

impl Resources {
    fn spares(&self, name: &str) -> Result<bool> {
        if self.type_name != "user" {
            return Ok(false);
        }
        let Some(uid) = accounts::user(name)?.map(|user| i64::from(user.uid)) else {
            return Ok(true);
        };
        let is_system = self.highest_spared.is_some_and(|highest| uid <= highest);
        Ok(is_system
            || NEVER_PURGED.contains(&name)
            || self.spared.contains(&uid.to_string().into()))
    }
}

impl Generating for Resources {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        if !self.purges {
            return Ok(Vec::new());
        }
        let Some(declared) = cx.declaration() else {
            return Ok(Vec::new());
        };
        let mut unmanaged = Vec::new();
        for mut found in cx.resource_type(&self.type_name)?.existing(cx)? {
            if cx.resources.find(&found.reference).is_none() && !self.spares(found.title())? {
                for name in METAPARAMETERS.into_iter().filter(|name| *name != "alias") {
                    if let Some(value) = declared.get(name) {
                        found.parameters.insert(name.into(), value.clone());
                    }
                }
                unmanaged.push(found.with("ensure", "absent"));
            }
        }
        Ok(unmanaged)
    }
}

impl Instance for Resources {
    fn generating(&mut self) -> Option<&mut dyn Generating> {
        Some(self)
    }

    fn name(&self) -> Option<Str> {
        Some(self.type_name.clone())
    }
}
