//! Settings for tests, with their files in a temporary folder.

use tempfile::TempDir;

use crate::{Section, Settings, keys};

/// `ROOT` in a file stands for that folder.
pub fn server_with(files: &[(&str, &str)]) -> (TempDir, Settings) {
    let yard = TempDir::new().unwrap();
    for (name, text) in files {
        let path = yard.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text.replace("ROOT", yard.path().to_str().unwrap())).unwrap();
    }
    let mut settings = Settings::new("server", Section::Server);
    settings.set(keys::CONFDIR, &format!("{}/etc", yard.path().display()));
    settings.set(keys::CERTNAME, "a");
    settings.set(keys::SERVER_DATADIR, "$confdir/data");
    settings.set(keys::SSLDIR, "$confdir/ssl");
    settings.set(keys::CAKEY, "$confdir/ca/ca_key.pem");
    (yard, settings)
}
