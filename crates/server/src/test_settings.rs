//! Settings for unit tests, with all files in a temporary folder.

use bunraku_settings::{Section, Setting, Settings, keys};
use tempfile::TempDir;

pub struct TestSettings {
    pub folder: TempDir,
    settings: Settings,
}

impl TestSettings {
    /// From `name=value` pairs.
    pub fn new(given: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().display();
        let mut settings = Settings::new("server", Section::Server);
        settings.set(keys::CONFDIR, &format!("{root}/etc"));
        settings.set(keys::CADIR, &format!("{root}/ca"));
        settings.set(keys::SSLDIR, &format!("{root}/ssl"));
        settings.set(keys::CERTNAME, "server.test");
        // Quicker to make than RSA's.
        settings.set(keys::KEY_TYPE, "ec");
        for pair in given.split_whitespace() {
            let (name, value) = pair.split_once('=').unwrap();
            settings.set_flag(Setting::named(name).unwrap(), value);
        }
        Self { folder, settings }
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
}

impl std::ops::Deref for TestSettings {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.settings
    }
}
