//! dnf's modules. The version is the stream, and the flavor is the profile.

use bunraku_base::{Result, Str};
use bunraku_system::Command;

use super::{Installed, Manager, Wanted};
use crate::Context;
use crate::execute::Execute;

pub struct DnfModule;

/// The rows that are marked as enabled, `[e]`, or disabled, `[x]`. An installed profile has `[i]`.
pub(super) fn parse(table: &str) -> Vec<Installed> {
    let module = |line: &str| {
        let mut words = line.split_whitespace();
        let name = words.next()?;
        let stream = words.next()?;
        let marks = words.next()?;
        let state = if marks.contains("[x]") {
            "disabled"
        } else if marks.contains("[e]") || line.contains("[i]") {
            stream
        } else {
            return None;
        };
        let before = line
            .split_once("[i]")
            .map(|(before, _)| before.trim_end().trim_end_matches("[d]"));
        let flavor = before
            .and_then(|before| before.split_whitespace().next_back())
            .map(Str::from);
        Some(Installed {
            flavor,
            ..Installed::new(name, state)
        })
    };
    table
        .lines()
        .filter(|line| !line.starts_with("Hint:"))
        .filter_map(module)
        .collect()
}

fn module(verb: &str, operand: &str) -> Command {
    Command::of(["dnf", "-y", "module", verb, operand])
}

impl Manager for DnfModule {
    fn program(&self) -> &str {
        "dnf module"
    }

    fn list(&mut self, cx: &Context) -> Result<Vec<Installed>> {
        Ok(parse(
            &Command::of(["dnf", "-y", "-q", "module", "list"]).answer(cx)?,
        ))
    }

    fn latest(
        &mut self,
        _wanted: &Wanted,
        found: &Installed,
        _cx: &Context,
    ) -> Result<Option<Str>> {
        Ok(found.versions().next().map(Str::from))
    }

    fn install(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        if wanted.ensure == "disabled" {
            module("disable", &wanted.name).succeed(cx)?;
            return Ok(());
        }
        // A module must let go of one stream before it takes another.
        if !matches!(found.state.as_str(), Some("absent" | "purged")) {
            self.remove(wanted, found, cx)?;
        }
        let stream = wanted.version().map_or_else(
            || wanted.name.to_string(),
            |stream| format!("{}:{stream}", wanted.name),
        );
        if !wanted.is_enable_only {
            let operand = match &wanted.flavor {
                Some(profile) => format!("{stream}/{profile}"),
                None => stream.clone(),
            };
            let command = module("install", &operand);
            let output = command.run(cx)?;
            // A stream without a profile has nothing to install, and can only be enabled.
            let has_no_profile = wanted.flavor.is_none()
                && ["missing", "broken"].iter().any(|word| {
                    output
                        .text()
                        .contains(&format!("{word} groups or modules: {operand}"))
                });
            if output.is_success() || !has_no_profile {
                command.require_success(output)?;
                return Ok(());
            }
        }
        module("enable", &stream).succeed(cx)?;
        Ok(())
    }

    fn remove(&mut self, wanted: &Wanted, found: &Installed, cx: &Context) -> Result<()> {
        if found.is_present() {
            module("remove", &wanted.name).succeed(cx)?;
        }
        module("reset", &wanted.name).succeed(cx)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_tell_the_stream_and_the_profile() {
        let table = "Name  Stream  Profiles  Summary\nphp  7.4  common [d], devel  PHP\n\
                     php  8.1 [d][e]  common [d] [i], devel  PHP\n\
                     ruby  3.1 [x]  common  Ruby\n\n\
                     Hint: [d]efault, [e]nabled, [x]disabled, [i]nstalled\n";
        let php = Installed {
            flavor: Some("common".into()),
            ..Installed::new("php", "8.1")
        };
        assert_eq!(parse(table), [php, Installed::new("ruby", "disabled")]);
    }
}
