//! libpq's file of passwords, with lines of `host:port:database:user:password`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use bunraku_base::{Result, Source, error};
use bunraku_system::accounts;
use tokio_postgres::Config;
use tokio_postgres::config::Host;

use super::parameters::USUAL_PORT;

/// A backslash takes the meaning from the next character.
fn fields(line: &str) -> Vec<String> {
    let mut fields = Vec::new();
    let mut field = String::new();
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        match letter {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(letters.next().unwrap_or(letter)),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}

/// That of the first line that fits the first host.
pub(super) fn password(file: &Path, config: &Config) -> Result<Option<String>> {
    let source = Source::read(file)?;
    if file
        .metadata()
        .is_ok_and(|status| status.permissions().mode() & 0o077 != 0)
    {
        let file = file.display();
        return Err(error!("other users may read {file}").hint(format!("run: chmod 600 {file}")));
    }
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(name)) => name,
        _ => "localhost",
    };
    let port = config
        .get_ports()
        .first()
        .unwrap_or(&USUAL_PORT)
        .to_string();
    let own_name = accounts::user_by_id(accounts::effective_user()).map(|user| user.name);
    let user = config
        .get_user()
        .or(own_name.as_deref())
        .unwrap_or_default();
    let wanted = [host, &port, config.get_dbname().unwrap_or(user), user];
    let fits = |line: &Vec<String>| {
        let mut pairs = line.iter().zip(wanted);
        line.len() > wanted.len() && pairs.all(|(field, wanted)| field == "*" || field == wanted)
    };
    let found = source.text().lines().map(fields).find(fits);
    Ok(found.map(|mut line| line.swap_remove(wanted.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_fits_counts() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines = "# a note\r\ndb:1:*:me:port\r\ndb:5432:*:me:a\\:b\r\n*:*:*:*:any\r\n";
        std::fs::write(&file, lines).unwrap();
        let of = |url: &str| password(file.path(), &url.parse().unwrap());
        assert_eq!(of("postgres://me@db/a").unwrap().unwrap(), "a:b");
        assert_eq!(of("postgres://you@db/a").unwrap().unwrap(), "any");
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o644)).unwrap();
        assert!(of("postgres://me@db/a").is_err());
    }
}
