//! The `resources` type, which removes what nothing manages.

use bunraku_base::names::canonical;
use bunraku_base::{Level, Result, Str, bail};
use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_system::{accounts, read_file};
use bunraku_types::builtin::user::number;
use bunraku_value::Value;

use crate::{Context, Declaration, Generating, Instance};

/// Users that are spared whatever their number.
const NEVER_PURGED: [&str; 6] = ["root", "nobody", "bin", "noaccess", "daemon", "sys"];

struct Resources {
    type_name: Str,
    purges: bool,
    /// Users up to this number are spared.
    highest_spared: Option<i64>,
    /// `unless_uid`.
    spared: Vec<i64>,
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
        Some(digits) => number(&digits.into()),
    };
    let spared = declared.get("unless_uid").map(Value::flattened);
    Ok(Box::new(Resources {
        type_name,
        purges,
        highest_spared,
        spared: spared.iter().flatten().filter_map(number).collect(),
    }))
}

/// Just below the `UID_MIN` of `/etc/login.defs`, or else the system's usual limit.
fn highest_system_uid(cx: &Context) -> Result<i64> {
    let definitions = read_file("/etc/login.defs")?.unwrap_or_default();
    let uid_min = |line: &str| {
        let rest = line.trim().strip_prefix("UID_MIN")?;
        rest.split([' ', '\t', '#'])
            .find_map(|word| word.parse::<u32>().ok())
    };
    let lowest = String::from_utf8_lossy(&definitions)
        .lines()
        .find_map(uid_min);
    // Recent SUSE keeps that file in /usr/etc.
    let usual = match cx.fact("os.family") {
        "Debian" | "Suse" => 999,
        _ => 499,
    };
    Ok(lowest.map_or(usual, |lowest| i64::from(lowest) - 1))
}

/// Makes `found` absent, with the metaparameters of the resource that purges it.
pub(super) fn removal(mut found: Declaration, cx: &Context) -> Declaration {
    for name in METAPARAMETERS.into_iter().filter(|name| *name != "alias") {
        if let Some(value) = cx.declaration().and_then(|purger| purger.get(name)) {
            found.parameters.insert(name.into(), value.clone());
        }
    }
    found.with("ensure", "absent")
}

impl Resources {
    fn spares(&self, name: &str) -> Result<bool> {
        if self.type_name != "user" {
            return Ok(false);
        }
        let Some(uid) = accounts::user_named(name)?.map(|user| i64::from(user.uid)) else {
            return Ok(true);
        };
        let is_system = self.highest_spared.is_some_and(|highest| uid <= highest);
        Ok(is_system || NEVER_PURGED.contains(&name) || self.spared.contains(&uid))
    }
}

impl Generating for Resources {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        // Puppet lists no files: a `file` resource purges its own folder.
        if !self.purges || self.type_name == "file" {
            return Ok(Vec::new());
        }
        let purged = cx.resource_type(&self.type_name)?;
        let ensure = purged.description().and_then(|own| own.attribute("ensure"));
        if ensure.is_some_and(|ensure| !ensure.allows(&"absent".into())) {
            let message = format_args!("nothing is purged, as the type has no ensure => absent");
            cx.say(Level::Error, message);
            return Ok(Vec::new());
        }
        let mut unmanaged = Vec::new();
        for found in purged.existing(cx)? {
            if cx.resources.find(&found.reference).is_none() && !self.spares(found.title())? {
                unmanaged.push(removal(found, cx));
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
