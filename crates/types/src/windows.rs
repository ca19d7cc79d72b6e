//! What an agent on Windows refuses. Bunraku does not run there, but compiles for it.
//!
//! The descriptions are those of Linux. So what is different on Windows is checked here, and then
//! replaced by something that Linux takes, before the description judges the rest.

use bunraku_base::{Result, Str, bail, error};

use crate::builtin::{exec, file, package, service};
use crate::{Declaration, Description, validate_for_provider};

/// Each type's default provider on Windows, and the features of that.
const PROVIDERS: [(&str, &str, &str); 4] = [
    ("group", "windows_adsi", "manages_members"),
    (
        "package",
        "windows",
        "install_options uninstall_options versionable",
    ),
    (
        "service",
        "windows",
        "configurable_timeout delayed_startable enableable manages_logon_credentials \
         manual_startable",
    ),
    (
        "user",
        "windows_adsi",
        "manages_homedir manages_passwords manages_roles",
    ),
];

/// The attributes of each type that take only absolute paths.
const PATHS: [(&str, &str); 6] = [
    ("exec", "creates"),
    ("exec", "cwd"),
    ("file", "staging_location"),
    ("file_line", "path"),
    ("filebucket", "path"),
    ("ini_setting", "path"),
];

/// It passes wherever Linux wants a path.
const ROOT: &str = "/";

#[derive(Clone, Copy)]
pub struct Agent {
    /// Whether the default providers are those of Windows. A spec's facts may not say enough.
    pub has_own_defaults: bool,
    /// rspec-puppet only pretends to be on Windows, and lets an `exec` have a `user`.
    pub is_pretended: bool,
}

/// `C:\a` or `\\host\share`, with either kind of slash.
fn is_absolute(path: &str) -> bool {
    let parts: Vec<_> = path.splitn(5, ['/', '\\']).collect();
    match parts.as_slice() {
        ["", "", host, share, ..] => !host.is_empty() && !share.is_empty(),
        [drive, _, ..] => {
            matches!(drive.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic())
        }
        _ => false,
    }
}

impl Agent {
    /// In place of [`Description::validate`] and [`validate_for_provider`].
    pub fn validate(self, description: &Description, declared: &Declaration) -> Result<()> {
        let mut portable = declared.clone();
        for (type_name, name) in PATHS {
            if declared.type_name == type_name {
                replace_paths(&mut portable, name)?;
            }
        }
        match declared.type_name.as_str() {
            "file" => replace_paths_of_file(&mut portable)?,
            // The module takes the paths of any system.
            "concat_file" if is_absolute(&declared.name("path")?) => {
                portable.set("path", ROOT.into());
            }
            "exec" => {
                self.check_exec(declared)?;
                portable
                    .parameters
                    .entry("path".into())
                    .or_insert(ROOT.into());
            }
            "user"
                if declared
                    .texts("purge_ssh_keys")?
                    .iter()
                    .any(|path| is_absolute(path)) =>
            {
                portable.set("purge_ssh_keys", ROOT.into());
            }
            _ => {}
        }
        let Some((provider, features)) = self.own_provider(declared)? else {
            description.validate(&portable)?;
            return match declared.text("provider")? {
                Some(name) if declared.is_complete() => validate_for_provider(declared, &name),
                _ => Ok(()),
            };
        };
        let has_feature = |feature: &str| features.split(' ').any(|own| own == feature);
        // Puppet passes over an attribute that the provider has no use for.
        portable.parameters.retain(|name, _| {
            let needed = description.attribute(name).and_then(|known| known.feature);
            needed.is_none_or(has_feature)
        });
        description.validate(&portable)?;
        match declared.type_name.as_str() {
            _ if !declared.is_complete() => Ok(()),
            "package" => {
                if declared
                    .text("source")?
                    .is_some_and(|source| source.is_empty())
                {
                    bail!("the provider {provider} takes no empty source");
                }
                package::validate_for_provider(declared, provider, &has_feature)
            }
            "service" => {
                check_service(declared)?;
                service::validate_for_provider(declared, provider, &has_feature)
            }
            _ => Ok(()),
        }
    }

    /// Its name and features, if the resource gets the provider that Puppet has for Windows.
    fn own_provider(self, declared: &Declaration) -> Result<Option<(&'static str, &'static str)>> {
        let found = PROVIDERS.iter().find(|row| declared.type_name == row.0);
        let Some(&(_, provider, features)) = found else {
            return Ok(None);
        };
        let is_chosen = match declared.text("provider")? {
            Some(name) => name == provider,
            None => self.has_own_defaults,
        };
        Ok(is_chosen.then_some((provider, features)))
    }

    fn check_exec(self, declared: &Declaration) -> Result<()> {
        if declared.has("user") && !self.is_pretended {
            bail!("on Windows, a command can't run as another user");
        }
        match declared.text("provider")?.as_deref() {
            None | Some("posix" | "windows") => {
                exec::check_programs(declared, &exec::Scripts::new(declared)?, is_absolute)
            }
            Some(_) => Ok(()),
        }
    }
}

fn replace_paths(portable: &mut Declaration, name: &str) -> Result<()> {
    let Some(given) = portable.get(name) else {
        return Ok(());
    };
    let paths = given.as_slice();
    if paths
        .iter()
        .all(|path| path.unwrapped().as_str().is_some_and(is_absolute))
    {
        let replacement = match given.as_array() {
            Some(_) => vec![ROOT; paths.len()].into_iter().collect(),
            None => ROOT.into(),
        };
        portable.set(name, replacement);
    } else if given.as_bool().is_none() {
        return Err(portable.invalid(name, "an absolute path of Windows"));
    }
    Ok(())
}

fn replace_paths_of_file(portable: &mut Declaration) -> Result<()> {
    let path = portable.name("path")?;
    let is_deferred = portable.deferred.iter().any(|(name, _)| name == "path");
    if !is_absolute(&path) && !is_deferred {
        return Err(file::not_absolute(portable, &path));
    }
    portable.set("path", ROOT.into());
    let mut sources = portable.texts("source")?;
    for source in &mut sources {
        if is_absolute(source) {
            *source = Str::from(ROOT);
        } else if source.starts_with('/') {
            bail!("on Windows, a source that is a path must start with a drive or a share");
        }
    }
    if !sources.is_empty() {
        portable.set("source", sources.into_iter().collect());
    }
    Ok(())
}

fn check_service(declared: &Declaration) -> Result<()> {
    if let Some(password) = declared.text("logonpassword")? {
        if password.contains(':') {
            let error = error!("a logonpassword can't have a colon");
            return Err(error.phrased("Passwords cannot include ':'"));
        }
        if !declared.has("logonaccount") {
            bail!("a logonpassword needs a logonaccount");
        }
    }
    // Puppet reads the digits at its start.
    let is_positive = |text: Str| {
        let digits = text
            .trim_start()
            .trim_start_matches('+')
            .trim_start_matches('0');
        digits.starts_with(|letter: char| letter.is_ascii_digit())
    };
    if !declared.text("timeout")?.is_none_or(is_positive) {
        return Err(declared.invalid("timeout", "1 or more seconds"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `attributes` are `name=value` pairs.
    fn passes(type_name: &str, title: &str, attributes: &str) -> bool {
        let mut declared = Declaration::new(type_name, title);
        for (name, value) in attributes
            .split(' ')
            .filter_map(|pair| pair.split_once('='))
        {
            declared.set(name, value.into());
        }
        let agent = Agent {
            has_own_defaults: true,
            is_pretended: false,
        };
        agent
            .validate(declared.description.unwrap(), &declared)
            .is_ok()
    }

    #[test]
    fn windows_has_its_own_paths_and_providers() {
        let table = [
            ("file", r"c:\a", r"source=\\host\share\a mode=0644", true),
            ("file", "//host/share", "source=puppet:///modules/a/b", true),
            ("file", "relative", "", false),
            ("file", "/etc/a", "", false),
            ("file", "C:", "", false),
            ("file", "C:/a", "source=/b", false),
            ("file", "C:/a", "source=C:/b content=c", false),
            (
                "exec",
                r#""C:\a b\c.exe" /d"#,
                r"cwd=C:\ creates=D:/a",
                true,
            ),
            ("exec", "foo.exe", r"path=C:\bin", true),
            ("exec", "foo.exe", "provider=powershell", true),
            ("exec", "foo.exe", "", false),
            ("exec", "/bin/true", "", false),
            ("exec", "C:/a.exe", "unless=b.exe", false),
            ("exec", "C:/a.exe", "cwd=/tmp", false),
            ("exec", "C:/a.exe", "user=bob", false),
            ("exec", "C:/a.exe", "umask=zz", false),
            ("package", "a", "ensure=1.2", true),
            ("package", "a", "ensure=latest provider=chocolatey", true),
            ("package", "a", "ensure=latest provider=windows", false),
            ("package", "a", "ensure=purged", false),
            ("package", "a", "source=", false),
            ("service", "a", "enable=delayed timeout=10", true),
            ("service", "a", "enable=mask", false),
            ("service", "a", "logonpassword=b", false),
            ("service", "a", "timeout=0", false),
            ("user", r"HOME\bob", "expiry=unused", true),
            ("user", "bob", "groups=a,b", false),
        ];
        for (type_name, title, attributes, is_valid) in table {
            let passed = passes(type_name, title, attributes);
            assert_eq!(passed, is_valid, "{type_name} {title} {attributes}");
        }
    }
}
