//! The environment variables of a server's Ruby. What a template reads may end up in any catalog,
//! and the server's own variables may hold its database's password.

use bunraku_base::Str;

use crate::{Settings, keys};

/// What Puppet Server passes on.
const AS_IN_PUPPET_SERVER: &str =
    "HOME PATH HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy";
/// What Ruby needs to find its libraries, and what JRuby would learn from Java.
const FOR_RUBY_ITSELF: &str = "BUNDLE_GEMFILE GEM_HOME GEM_PATH LD_LIBRARY_PATH RUBYLIB RUBYOPT \
    SSL_CERT_DIR SSL_CERT_FILE TZ";
/// A plugin may start this program again.
const OWN_PREFIX: &str = "BUNRAKU_";

impl Settings {
    /// From now on, Ruby starts as a server's does.
    pub fn hide_environment(&mut self) {
        self.hides_environment = true;
    }

    /// Whether Ruby must not get this variable of our own process.
    pub fn hides_from_plugins(&self, variable: &str) -> bool {
        if !self.hides_environment || variable.starts_with(OWN_PREFIX) {
            return false;
        }
        let mut usual = AS_IN_PUPPET_SERVER
            .split(' ')
            .chain(FOR_RUBY_ITSELF.split(' '));
        let chosen = self.get(keys::PLUGIN_ENVIRONMENT);
        !usual.any(|name| name == variable) && !chosen.iter().any(|name| name == variable)
    }

    /// Those of `jruby-puppet.environment-vars`, each with its value.
    pub fn variables_for_plugins(&self) -> &[(Str, Str)] {
        &self.legacy.variables
    }
}
