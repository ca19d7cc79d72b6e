//! Keys that are made on the CA's own machine: those of a new CA, the server's, and those of
//! `ca generate`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bunraku_base::{Level, Result, Source, bail, error};
use bunraku_enrolment::generate_key;
use bunraku_pki::{AltName, Certificate, Claims, Issuer, PrivateKey, RevocationList, Role};
use bunraku_settings::keys;

use super::files::Writer;
use super::lists::next_list;
use super::{Authority, policy, validity};

/// How long a new CA lasts, and the server's certificate.
pub(super) const AUTHORITY_TTL: Duration = Duration::from_secs(15 * 365 * 86_400);

/// A root that signs by itself has the one before.
pub(super) const FIRST_SERIAL: u128 = 2;

/// A key and a certificate to make in the `ssldir`.
pub struct Generate<'a> {
    pub name: &'a str,
    pub alt_names: Vec<AltName>,
    /// Whether it may use the CA's status routes.
    pub is_administrator: bool,
    pub ttl: Duration,
}

/// Where they go.
pub struct IdentityFiles {
    pub private_key: PathBuf,
    pub public_key: PathBuf,
    pub certificate: PathBuf,
}

pub(super) fn claims(name: &str, key: &PrivateKey) -> Claims {
    Claims {
        name: name.into(),
        public_key: key.public_key(),
        ..Claims::default()
    }
}

impl Authority<'_> {
    /// The key in that file, made if there is none. A key is never replaced.
    fn key_at(&self, writer: &Writer<'_>, path: &Path) -> Result<PrivateKey> {
        if let Ok(false) = path.try_exists() {
            writer.write_key(path, &generate_key(self.settings)?)?;
        }
        Source::read_with(path, PrivateKey::from_pem)
    }

    /// Makes a new CA: a root that signs by itself, or with `root_name` an intermediate below such
    /// a root. Its certificate is written last, so a set-up that was cut short can be run again.
    pub fn set_up(&self, root_name: Option<&str>) -> Result<()> {
        let writer = self.files.writer()?;
        self.check_is_new()?;
        let name = self.settings.get(keys::CA_NAME);
        let key = self.key_at(&writer, &self.settings.get(keys::CAKEY))?;
        let (root_name, root_key) = match root_name {
            Some(root_name) => (root_name, self.key_at(&writer, &self.root_key_file())?),
            None => (name.as_str(), key.clone()),
        };
        let root = Issuer::root(root_name, root_key.clone())?;
        let certify = |claims, serial| {
            root.certify(&claims, Role::Authority, serial, validity(AUTHORITY_TTL))
        };
        // The one that signs comes first in both.
        let mut chain = vec![certify(claims(root_name, &root_key), 1)?];
        let mut lists = vec![next_list(&root, None, &[])?];
        if !chain[0].belongs_to(&key) {
            let intermediate = certify(claims(&name, &key), 2)?;
            lists.insert(
                0,
                next_list(&Issuer::new(&intermediate, key.clone())?, None, &[])?,
            );
            chain.insert(0, intermediate);
        }
        self.lay_out(&writer, &key, &chain, &lists, FIRST_SERIAL)?;
        let folder = self.settings.get(keys::CADIR);
        self.log.say(
            Level::Notice,
            format_args!("Made the CA '{name}' in {}", folder.display()),
        );
        Ok(())
    }

    /// Writes the files of a new CA whose key is in place.
    pub(super) fn lay_out(
        &self,
        writer: &Writer<'_>,
        key: &PrivateKey,
        chain: &[Certificate],
        lists: &[RevocationList],
        next_serial: u128,
    ) -> Result<()> {
        writer.make_folder(keys::CSRDIR)?;
        writer.make_folder(keys::SIGNEDDIR)?;
        writer.write(keys::CAPUB, &key.public_pem())?;
        writer.write(keys::SERIAL, &format!("{next_serial:04X}"))?;
        writer.write(keys::CERT_INVENTORY, "")?;
        self.save_lists(writer, lists)?;
        let bundle: String = chain.iter().map(Certificate::to_pem).collect();
        writer.write(keys::CACERT, &bundle)
    }

    /// Fails on any sign that nodes trust a CA already.
    pub(super) fn check_is_new(&self) -> Result<()> {
        for file in [keys::CACERT, keys::CERT_INVENTORY, keys::HOSTCERT] {
            let path = self.settings.get(file);
            if path.metadata().is_ok_and(|file| file.len() > 0) {
                let error = error!("a new CA is not made, since {} exists", path.display());
                return Err(error.hint(
                    "every node would have to enrol again; if that is wanted, move cadir and \
                     ssldir away",
                ));
            }
        }
        Ok(())
    }

    /// Gives the server what it lacks in its `ssldir`.
    pub fn equip_server(&self) -> Result<()> {
        let settings = self.settings;
        let writer = self.files.writer()?;
        if !settings.get(keys::LOCALCACERT).exists() {
            let bundle = Source::read(&settings.get(keys::CACERT))?;
            writer.write(keys::LOCALCACERT, bundle.text())?;
        }
        let files = IdentityFiles {
            private_key: settings.get(keys::HOSTPRIVKEY),
            public_key: settings.get(keys::HOSTPUBKEY),
            certificate: settings.get(keys::HOSTCERT),
        };
        if files.certificate.exists() {
            return Ok(());
        }
        let mut alt_names = self.wanted_alt_names()?;
        if alt_names.is_empty() {
            // The name that agents ask for by default.
            alt_names.push(AltName::Dns("puppet".into()));
        }
        let wanted = Generate {
            name: &settings.get(keys::CERTNAME),
            alt_names,
            is_administrator: true,
            ttl: AUTHORITY_TTL,
        };
        self.make(&writer, &wanted, &files)
    }

    pub fn generate(&self, wanted: &Generate<'_>) -> Result<IdentityFiles> {
        let writer = self.files.writer()?;
        // Puppet's way to give the server a certificate is to clean its name, remove its files, and
        // generate. Cleaning leaves that name taken here.
        if wanted.name != self.settings.get(keys::CERTNAME) || self.is_own_name(wanted.name) {
            self.check_is_free(wanted.name)?;
        }
        let file_name = format!("{}.pem", wanted.name);
        let files = IdentityFiles {
            private_key: self.settings.get(keys::PRIVATEKEYDIR).join(&file_name),
            public_key: self.settings.get(keys::PUBLICKEYDIR).join(&file_name),
            certificate: self.settings.get(keys::CERTDIR).join(&file_name),
        };
        if files.certificate.exists() {
            bail!("{} exists already", files.certificate.display());
        }
        self.make(&writer, wanted, &files)?;
        Ok(files)
    }

    fn make(
        &self,
        writer: &Writer<'_>,
        wanted: &Generate<'_>,
        files: &IdentityFiles,
    ) -> Result<()> {
        policy::check_name(wanted.name)?;
        let key = self.key_at(writer, &files.private_key)?;
        let mut claims = claims(wanted.name, &key);
        claims.alt_names.clone_from(&wanted.alt_names);
        if wanted.is_administrator {
            claims = claims.with_extension("pp_cli_auth", "true");
        }
        writer.write_public(&files.public_key, &key.public_pem())?;
        let certificate = self.issue(writer, &claims, wanted.ttl)?;
        writer.write_public(&files.certificate, &certificate.to_pem())
    }
}
