//! The options that every action of `eyaml` takes.

use bunraku_eyaml::Options;

#[derive(clap::Args)]
pub struct Common {
    /// For what is encrypted, and for values that name none: pkcs7, which is the default, or gpg
    #[arg(short = 'n', long, global = true, value_name = "METHOD")]
    encrypt_method: Option<String>,
    /// By default keys/private_key.pkcs7.pem
    #[arg(long, global = true, value_name = "FILE")]
    pkcs7_private_key: Option<String>,
    /// By default keys/public_key.pkcs7.pem
    #[arg(long, global = true, value_name = "FILE")]
    pkcs7_public_key: Option<String>,
    /// A variable that holds the private key
    #[arg(long, global = true, value_name = "NAME")]
    pkcs7_private_key_env_var: Option<String>,
    /// A variable that holds the public key
    #[arg(long, global = true, value_name = "NAME")]
    pkcs7_public_key_env_var: Option<String>,
    /// For new keys; 2048 by default
    #[arg(long, global = true, value_name = "BITS")]
    pkcs7_keysize: Option<String>,
    /// The keyring; ~/.gnupg by default
    #[arg(long, global = true, value_name = "DIR")]
    gpg_gnupghome: Option<String>,
    /// Who may decrypt
    #[arg(long, global = true, value_name = "NAME[,NAME]")]
    gpg_recipients: Option<String>,
    /// The same, one a line
    #[arg(long, global = true, value_name = "FILE")]
    gpg_recipients_file: Option<String>,
    /// Encrypt for keys that nobody has signed, too
    #[arg(long, global = true)]
    gpg_always_trust: bool,
    /// Name the configuration files that are read
    #[arg(short, long, global = true, short_alias = 't', alias = "trace")]
    verbose: bool,
    /// Show only errors
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Print the version of hiera-eyaml that this stands in for
    #[arg(long = "version", global = true, id = "eyaml_version")]
    pub version: bool,
}

impl Common {
    pub fn put_into(&self, options: &mut Options) {
        for (name, value) in [
            ("encrypt_method", &self.encrypt_method),
            ("pkcs7_private_key", &self.pkcs7_private_key),
            ("pkcs7_public_key", &self.pkcs7_public_key),
            ("pkcs7_private_key_env_var", &self.pkcs7_private_key_env_var),
            ("pkcs7_public_key_env_var", &self.pkcs7_public_key_env_var),
            ("pkcs7_keysize", &self.pkcs7_keysize),
            ("gpg_gnupghome", &self.gpg_gnupghome),
            ("gpg_recipients", &self.gpg_recipients),
            ("gpg_recipients_file", &self.gpg_recipients_file),
        ] {
            options.set_if_given(name, value.as_deref());
        }
        options.turn_on_if("gpg_always_trust", self.gpg_always_trust);
        options.turn_on_if("verbose", self.verbose);
        options.turn_on_if("quiet", self.quiet);
    }
}
