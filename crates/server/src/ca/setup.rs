//! Keys that are made on the CA's own machine: those of a new CA, the server's, and those of `ca generate`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bunraku_base::{Level, Result, Source, bail, error};
use bunraku_pki::{AltName, Certificate, Claims, Issuer, KeyKind, PrivateKey, Role};

use super::files::{PRIVATE, PUBLIC, Turn};
use super::lists::next_list;
use super::{Authority, policy, validity};

const AUTHORITY_TTL: Duration = Duration::from_secs(15 * 365 * 86_400);

/// A key and a certificate to make in the `ssldir`.
pub struct Generate<'a> {
    pub name: &'a str,
    pub alt_names: Vec<AltName>,
    /// Whether it may use the CA's status routes.
    pub is_administrator: bool,
    pub ttl: Duration,
}

fn claims(name: &str, key: &PrivateKey) -> Claims {
    Claims {
        name: name.into(),
        public_key: key.public_key(),
        ..Claims::default()
    }
}

impl Authority<'_> {
    /// A key that is there is never replaced.
    fn key_at(&self, turn: &Turn<'_>, path: &Path) -> Result<PrivateKey> {
        if !path.try_exists().unwrap_or(true) {
            let curve = self.settings.text("named_curve");
            let kind = KeyKind::named(
                &self.settings.text("key_type"),
                &self.settings.text("keylength"),
                &curve,
            );
            turn.write(path, &PrivateKey::generate(kind)?, PRIVATE)?;
        }
        Source::read_with(path, PrivateKey::from_pem)
    }

    /// Makes a new CA: a root that signs by itself, or with `root_name` an intermediate below such a root.
    /// Its certificate is written last, so a set-up that was cut short can be run again.
    pub fn set_up(&self, root_name: Option<&str>) -> Result<()> {
        let settings = self.settings;
        let turn = self.files.take_turn()?;
        let is_used = |setting| {
            settings
                .path(setting)
                .metadata()
                .is_ok_and(|file| file.len() > 0)
        };
        if let Some(setting) = ["cacert", "cert_inventory", "hostcert"]
            .into_iter()
            .find(|setting| is_used(setting))
        {
            let error = error!(
                "a new CA is not made, since {} exists",
                settings.text(setting)
            );
            return Err(
                error.hint("every node would have to enrol again; if that is wanted, move cadir and ssldir away")
            );
        }
        let name = settings.text("ca_name");
        let key = self.key_at(&turn, &settings.path("cakey"))?;
        let (root_name, root_key) = match root_name {
            Some(root_name) => (
                root_name,
                self.key_at(&turn, &settings.path("cadir").join("root_key.pem"))?,
            ),
            None => (name.as_str(), key.clone()),
        };
        let root = Issuer::root(root_name, root_key.clone())?;
        let mut chain = vec![root.certify(
            &claims(root_name, &root_key),
            Role::Authority,
            1,
            validity(AUTHORITY_TTL),
        )?];
        let mut lists = vec![next_list(&root, None, &[])?];
        if !chain[0].belongs_to(&key) {
            chain.insert(
                0,
                root.certify(
                    &claims(&name, &key),
                    Role::Authority,
                    2,
                    validity(AUTHORITY_TTL),
                )?,
            );
            lists.insert(
                0,
                next_list(&Issuer::new(&chain[0], key.clone())?, None, &[])?,
            );
        }
        ["csrdir", "signeddir"]
            .iter()
            .try_for_each(|folder| turn.make_folder(folder))?;
        turn.write_setting("capub", &key.public_pem(), PUBLIC)?;
        turn.write_setting("serial", "0002", PUBLIC)?;
        turn.write_setting("cert_inventory", "", PUBLIC)?;
        self.save_lists(&turn, &lists)?;
        turn.write_setting(
            "cacert",
            &chain.iter().map(Certificate::to_pem).collect::<String>(),
            PUBLIC,
        )?;
        self.log.say(
            Level::Notice,
            format_args!("Made the CA '{name}' in {}", settings.text("cadir")),
        );
        Ok(())
    }

    /// Gives the server what it lacks in its `ssldir`.
    pub fn equip_server(&self) -> Result<()> {
        let settings = self.settings;
        let turn = self.files.take_turn()?;
        if !settings.path("localcacert").exists() {
            turn.write_setting(
                "localcacert",
                Source::read(&settings.path("cacert"))?.text(),
                PUBLIC,
            )?;
        }
        if settings.path("hostcert").exists() {
            return Ok(());
        }
        let names = Some(settings.list("dns_alt_names"))
            .filter(|names| !names.is_empty())
            .unwrap_or_else(|| vec!["puppet".into()]);
        let alt_names = names
            .iter()
            .map(|name| AltName::parse(name))
            .collect::<Result<_>>()?;
        let wanted = Generate {
            name: &settings.text("certname"),
            alt_names,
            is_administrator: true,
            ttl: AUTHORITY_TTL,
        };
        self.make(
            &turn,
            &wanted,
            ["hostprivkey", "hostpubkey", "hostcert"].map(|setting| settings.path(setting)),
        )
    }

    /// Gives the paths of the key and of the certificate.
    pub fn generate(&self, wanted: &Generate<'_>) -> Result<[PathBuf; 2]> {
        let turn = self.files.take_turn()?;
        self.check_is_free(wanted.name)?;
        let paths = ["privatekeydir", "publickeydir", "certdir"].map(|folder| {
            self.settings
                .path(folder)
                .join(format!("{}.pem", wanted.name))
        });
        let [key, _, certificate] = paths.clone();
        if certificate.exists() {
            bail!("{} exists already", certificate.display());
        }
        self.make(&turn, wanted, paths).map(|()| [key, certificate])
    }

    fn make(
        &self,
        turn: &Turn<'_>,
        wanted: &Generate<'_>,
        [private, public, signed]: [PathBuf; 3],
    ) -> Result<()> {
        policy::check_name(
            wanted.name,
            &Claims {
                name: wanted.name.into(),
                ..Claims::default()
            },
        )?;
        let key = self.key_at(turn, &private)?;
        let plain = Claims {
            alt_names: wanted.alt_names.clone(),
            ..claims(wanted.name, &key)
        };
        let claims = if wanted.is_administrator {
            plain.with_extension("pp_cli_auth", "true")
        } else {
            plain
        };
        turn.write(&public, &key.public_pem(), PUBLIC)?;
        turn.write(
            &signed,
            &self.issue(turn, &claims, wanted.ttl)?.to_pem(),
            PUBLIC,
        )
    }
}
