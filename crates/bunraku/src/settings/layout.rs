//! Default folders: upstream's, or Debian's on a machine that has only those.

use std::path::Path;

use bunraku_base::Str;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    is_debian: bool,
    is_root: bool,
}

/// Upstream's for root and for others, then Debian's for root and for others.
#[rustfmt::skip]
pub(super) const FOLDERS: [[&str; 4]; 10] = [
    ["/etc/puppetlabs/puppet", "~/.puppetlabs/etc/puppet", "/etc/puppet", "~/.puppet/etc"],
    ["/etc/puppetlabs/code", "~/.puppetlabs/etc/code", "/etc/puppet/code", "~/.puppet/code"],
    ["/opt/puppetlabs/puppet/cache", "~/.puppetlabs/opt/puppet/cache", "/var/cache/puppet", "~/.puppet/cache"],
    ["/opt/puppetlabs/puppet/public", "~/.puppetlabs/opt/puppet/public", "/var/cache/puppet/public", "~/.puppet/cache/public"],
    ["/var/run/puppetlabs", "~/.puppetlabs/var/run", "/run/puppet", "~/.puppet/var/run"],
    ["/var/log/puppetlabs/puppet", "~/.puppetlabs/var/log", "/var/log/puppet", "~/.puppet/var/log"],
    ["$confdir/ssl", "$confdir/ssl", "/var/lib/puppet/ssl", "$confdir/ssl"],
    ["/etc/puppetlabs/puppetserver/ca", "~/.puppetlabs/etc/puppetserver/ca", "/etc/puppet/puppetserver/ca", "~/.puppet/etc/puppetserver/ca"],
    ["$codedir/modules:/opt/puppetlabs/puppet/modules", "$codedir/modules:/opt/puppetlabs/puppet/modules",
        "$codedir/modules:/usr/share/puppet/modules", "$codedir/modules:/usr/share/puppet/modules"],
    ["/opt/puppetlabs/puppet/vendor_modules", "/opt/puppetlabs/puppet/vendor_modules",
        "/usr/share/puppet/vendor_modules", "/usr/share/puppet/vendor_modules"],
];

impl Layout {
    /// The setting of each row of [`FOLDERS`].
    #[rustfmt::skip]
    pub const NAMES: [&str; 10] = [
        "confdir", "codedir", "vardir", "publicdir", "rundir", "logdir", "ssldir", "cadir", "basemodulepath",
        "vendormoduledir",
    ];

    pub fn of_this_machine() -> Self {
        let is_debian =
            Path::new("/etc/puppet").is_dir() && !Path::new("/etc/puppetlabs/puppet").is_dir();
        Self {
            is_debian,
            is_root: rustix::process::geteuid().is_root(),
        }
    }

    pub fn get(&self, name: &str) -> Option<Str> {
        let row = Self::NAMES.iter().position(|known| *known == name)?;
        Some(FOLDERS[row][usize::from(self.is_debian) * 2 + usize::from(!self.is_root)].into())
    }
}
