//! What a backup holds.

use std::path::PathBuf;

use bunraku_settings::{Key, Settings, keys, kind};

/// In the order of the archive.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    /// They say where the rest is.
    Settings,
    /// The CA and the `ssldir`, which change together under the CA's lock.
    Keys,
    Bucket,
}

/// A file or a folder, without the other parts inside it.
pub(crate) struct Part {
    /// Its folder in the archive.
    pub name: &'static str,
    pub subject: Subject,
    pub path: PathBuf,
    /// By default it lies in another part, and then it is saved with that.
    pub is_implied: bool,
}

type PathKey = Key<kind::File>;

const FOLDERS: [(PathKey, Subject); 4] = [
    (keys::CONFDIR, Subject::Settings),
    (keys::CADIR, Subject::Keys),
    (keys::SSLDIR, Subject::Keys),
    (keys::BUCKETDIR, Subject::Bucket),
];

const IN_CONFDIR: [PathKey; 6] = [
    keys::CSR_ATTRIBUTES,
    keys::FILESERVERCONFIG,
    keys::HIERA_CONFIG,
    keys::REST_AUTHCONFIG,
    keys::ROUTE_FILE,
    keys::TRUSTED_OID_MAPPING_FILE,
];

const IN_CADIR_OR_SSLDIR: [PathKey; 16] = [
    keys::CACERT,
    keys::CACRL,
    keys::CAKEY,
    keys::CAPUB,
    keys::CERT_INVENTORY,
    keys::CSRDIR,
    keys::SERIAL,
    keys::SIGNEDDIR,
    keys::CERTDIR,
    keys::HOSTCERT,
    keys::HOSTCRL,
    keys::HOSTPRIVKEY,
    keys::HOSTPUBKEY,
    keys::LOCALCACERT,
    keys::PRIVATEKEYDIR,
    keys::PUBLICKEYDIR,
];

/// `puppet.conf` comes first, since it may say where the next ones go.
pub(crate) fn all(settings: &Settings) -> Vec<Part> {
    let part = |key: PathKey, subject, is_implied| Part {
        name: key.name(),
        subject,
        path: settings.get(key),
        is_implied,
    };
    let of_settings = |name, path, is_implied| Part {
        name,
        subject: Subject::Settings,
        path,
        is_implied,
    };
    let mut parts = vec![of_settings(
        keys::CONFIG.name(),
        settings.config_path(),
        false,
    )];
    parts.extend(FOLDERS.map(|(key, subject)| part(key, subject, false)));
    parts.extend(IN_CONFDIR.map(|key| part(key, Subject::Settings, !settings.is_set(key))));
    parts.extend(IN_CADIR_OR_SSLDIR.map(|key| part(key, Subject::Keys, !settings.is_set(key))));

    let autosign = PathBuf::from(settings.get(keys::AUTOSIGN).as_str());
    if autosign.is_absolute() {
        let is_implied = !settings.is_set(keys::AUTOSIGN);
        parts.push(of_settings(keys::AUTOSIGN.name(), autosign, is_implied));
    }
    let confdir = settings.get(keys::CONFDIR);
    let beside = || confdir.with_file_name("puppetserver/conf.d");
    let conf_d = settings.puppetserver_folder().unwrap_or_else(beside);
    let is_implied = conf_d.starts_with(&confdir) && !settings.is_set(keys::SERVER_CONFDIR);
    parts.push(of_settings(keys::SERVER_CONFDIR.name(), conf_d, is_implied));
    parts
}

/// What may lie in a part and is none of it: code has its repository, and the rest comes again.
pub(crate) fn left_out(settings: &Settings) -> Vec<PathBuf> {
    let keys = [
        keys::CODEDIR,
        keys::LOGDIR,
        keys::REPORTDIR,
        keys::RUNDIR,
        keys::SERVER_DATADIR,
        keys::SSL_LOCKFILE,
        keys::VARDIR,
    ];
    let mut paths = keys.map(|key| settings.get(key)).to_vec();
    paths.extend(settings.get(keys::ENVIRONMENTPATH));
    paths.extend(bunraku_store::dump::sqlite_files(
        &settings.get(keys::STORE_FILE),
    ));
    paths
}
