//! `SemVer.new` and `SemVerRange.new`.

use bunraku_base::Result;

use super::{by_name, unfit};
use crate::{SemVer, SemVerRange, Value};

pub(super) fn version(arguments: &[Value]) -> Result<SemVer> {
    let names = ["major", "minor", "patch", "prerelease", "build"];
    match by_name("SemVer", arguments, names)? {
        [Some(Value::Str(text)), None, None, None, None] => SemVer::parse(&text),
        [
            Some(Value::Int(major)),
            Some(Value::Int(minor)),
            Some(Value::Int(patch)),
            prerelease,
            build,
        ] => {
            let suffix = |mark, part: Option<Value>| {
                part.map(|part| format!("{mark}{part}")).unwrap_or_default()
            };
            SemVer::parse(&format!(
                "{major}.{minor}.{patch}{}{}",
                suffix('-', prerelease),
                suffix('+', build)
            ))
        }
        _ => Err(unfit("SemVer", arguments)),
    }
}

pub(super) fn range(arguments: &[Value]) -> Result<SemVerRange> {
    let limit = |limit: Option<Value>| match limit {
        None | Some(Value::Default) => Ok(None),
        Some(Value::SemVer(version)) => Ok(Some(version)),
        Some(_) => Err(unfit("SemVerRange", arguments)),
    };
    match by_name("SemVerRange", arguments, ["min", "max", "exclude_max"])? {
        [Some(Value::Str(text)), None, None] if !text.is_empty() => SemVerRange::parse(&text),
        [min @ Some(_), max, exclude] => {
            let excludes_max = exclude.is_some_and(|exclude| exclude.is_truthy());
            Ok(SemVerRange::between(limit(min)?, limit(max)?, excludes_max))
        }
        _ => Err(unfit("SemVerRange", arguments)),
    }
}
