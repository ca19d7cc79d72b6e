//! From what was given, or the default, to a value. A setting may refer to others as `$name`.

use bunraku_base::{Result, Str, bail, error};
use bunraku_system::HostName;
use bunraku_value::Value;

use crate::kind::Syntax;
use crate::layout::{self, Layout};
use crate::{Setting, Settings, is_name_byte, keys, names};

/// How many settings may refer to each other in a row.
const REFERENCE_LIMIT: usize = 16;
const LENGTH_LIMIT: usize = 1 << 20;

impl Settings {
    pub(crate) fn resolve(&self, setting: &Setting) -> Result<Value> {
        self.resolve_at(setting, 0)
    }

    fn resolve_at(&self, setting: &Setting, depth: usize) -> Result<Value> {
        let text = match self.given(setting) {
            Some(given) => given.clone(),
            None => self.default_of(setting),
        };
        if setting.syntax == Syntax::Verbatim {
            return setting.parse(&text);
        }
        setting.parse(&self.expand(&text, setting.name, depth)?)
    }

    /// Some defaults depend on the machine or the command.
    pub(crate) fn default_of(&self, setting: &Setting) -> Str {
        let name = setting.name;
        if name == keys::NAME.name() {
            self.command.into()
        } else if name == keys::CERTNAME.name() {
            self.fqdn().into()
        } else if name == keys::SRV_DOMAIN.name() {
            self.fqdn()
                .split_once('.')
                .map_or("", |(_, domain)| domain)
                .into()
        } else if let Some(folder) = layout::FOLDERS.iter().find(|folder| folder.setting == name) {
            folder
                .in_layout(*self.layout.get_or_init(Layout::of_this_machine))
                .into()
        } else {
            setting.default.into()
        }
    }

    fn fqdn(&self) -> &str {
        self.fqdn.get_or_init(|| {
            HostName::find()
                .fqdn()
                .trim_end_matches('.')
                .to_lowercase()
                .into()
        })
    }

    /// Replaces `$name` and `${name}` in the text of the setting `owner`.
    fn expand(&self, text: &str, owner: &str, depth: usize) -> Result<String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            if depth > REFERENCE_LIMIT || expanded.len() > LENGTH_LIMIT {
                bail!("the setting '{owner}' refers to itself, or is past the limit of references");
            }
            let (name, after_name) = split_reference(after);
            rest = after_name;
            match name {
                "" => expanded.push('$'),
                "run_mode" => expanded.push_str(self.section.name()),
                // It stays for the loader of an environment, which may load another than this one.
                "environment" => expanded.push_str("$environment"),
                _ => {
                    let other = Setting::named(name).ok_or_else(|| {
                        error!("the setting '{owner}' refers to ${name}, which is no setting")
                            .suggest(name, names())
                    })?;
                    expanded.push_str(&self.resolve_at(other, depth + 1)?.to_string());
                }
            }
        }
        Ok(expanded + rest)
    }
}

/// Splits what follows a `$` into the name, with or without braces, and the rest.
fn split_reference(text: &str) -> (&str, &str) {
    if let Some(parts) = text
        .strip_prefix('{')
        .and_then(|braced| braced.split_once('}'))
    {
        return parts;
    }
    text.split_at(text.bytes().take_while(|&byte| is_name_byte(byte)).count())
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;
    use std::time::Duration;

    use super::*;
    use crate::Section;

    #[test]
    fn a_key_gives_its_own_type_with_references_followed() {
        let mut settings = Settings::new("agent", Section::Agent);
        settings.set(keys::RUNDIR, "/run/a/../b");
        settings.set(keys::RUNINTERVAL, "2m");
        settings.set(keys::TAGS, "web, db,");
        settings.set(keys::SERVERPORT, "70000");
        assert_eq!(
            settings.get(keys::PIDFILE),
            PathBuf::from("/run/b/agent.pid")
        );
        assert_eq!(settings.get(keys::SPLAYLIMIT), Duration::from_secs(120));
        assert_eq!(settings.get(keys::TAGS), ["web", "db"]);
        assert_eq!(settings.value("tags"), Some("web, db,".into()));
        assert_eq!(settings.get(keys::HTTP_PROXY_HOST), None);
        assert_eq!(settings.limit(keys::MAXWAITFORCERT), None);
        assert!(
            settings
                .port(keys::CA_PORT)
                .unwrap_err()
                .message()
                .contains("ca_port")
        );
    }

    #[test]
    fn a_setting_that_refers_to_itself_is_refused() {
        let mut settings = Settings::new("agent", Section::Agent);
        settings.set(keys::VARDIR, "$statedir");
        let error = settings.resolve(keys::VARDIR.setting).unwrap_err();
        assert!(error.message().contains("refers to itself"));
    }

    #[test]
    fn every_default_is_valid() {
        let settings = Settings::new("apply", Section::User);
        settings.fqdn.get_or_init(|| "node.example.test".into());
        for setting in Setting::all() {
            settings.resolve(setting).unwrap();
        }
    }
}
