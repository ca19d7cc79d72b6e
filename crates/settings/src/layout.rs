//! Default folders: upstream's, or Debian's on a machine that uses those.

use std::path::Path;

use bunraku_system::process;

use crate::keys;

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    is_debian: bool,
    is_root: bool,
}

/// What shows that a layout is in use, the surest sign first. A stray folder alone counts least.
const UPSTREAM_SIGNS: [&str; 4] = [
    "etc/puppetlabs/puppet/ssl/certs",
    "etc/puppetlabs/puppet/puppet.conf",
    "opt/puppetlabs/puppet/lib/ruby/vendor_ruby/puppet.rb",
    "etc/puppetlabs/puppet",
];
const DEBIAN_SIGNS: [&str; 4] = [
    "var/lib/puppet/ssl/certs",
    "etc/puppet/puppet.conf",
    "usr/lib/ruby/vendor_ruby/puppet.rb",
    "etc/puppet",
];

impl Layout {
    pub fn of_this_machine() -> Self {
        Self {
            is_debian: has_debians_layout(Path::new("/")),
            is_root: process::was_started_by_root(),
        }
    }
}

fn has_debians_layout(root: &Path) -> bool {
    let [upstream, debian] =
        [UPSTREAM_SIGNS, DEBIAN_SIGNS].map(|signs| signs.map(|sign| root.join(sign).exists()));
    let [.., has_folder] = debian;
    has_folder && debian > upstream
}

/// The default of one setting in each layout, for root and for other users.
pub(crate) struct Folder {
    pub setting: &'static str,
    pub upstream_root: &'static str,
    pub upstream_user: &'static str,
    pub debian_root: &'static str,
    pub debian_user: &'static str,
}

impl Folder {
    pub fn in_layout(&self, layout: Layout) -> &'static str {
        match (layout.is_debian, layout.is_root) {
            (false, true) => self.upstream_root,
            (false, false) => self.upstream_user,
            (true, true) => self.debian_root,
            (true, false) => self.debian_user,
        }
    }
}

pub(crate) const FOLDERS: &[Folder] = &[
    Folder {
        setting: keys::CONFDIR.name(),
        upstream_root: "/etc/puppetlabs/puppet",
        upstream_user: "~/.puppetlabs/etc/puppet",
        debian_root: "/etc/puppet",
        debian_user: "~/.puppet/etc",
    },
    Folder {
        setting: keys::CODEDIR.name(),
        upstream_root: "/etc/puppetlabs/code",
        upstream_user: "~/.puppetlabs/etc/code",
        debian_root: "/etc/puppet/code",
        debian_user: "~/.puppet/code",
    },
    Folder {
        setting: keys::VARDIR.name(),
        upstream_root: "/opt/puppetlabs/puppet/cache",
        upstream_user: "~/.puppetlabs/opt/puppet/cache",
        debian_root: "/var/cache/puppet",
        debian_user: "~/.puppet/cache",
    },
    Folder {
        setting: keys::PUBLICDIR.name(),
        upstream_root: "/opt/puppetlabs/puppet/public",
        upstream_user: "~/.puppetlabs/opt/puppet/public",
        debian_root: "/var/cache/puppet/public",
        debian_user: "~/.puppet/cache/public",
    },
    Folder {
        setting: keys::RUNDIR.name(),
        upstream_root: "/var/run/puppetlabs",
        upstream_user: "~/.puppetlabs/var/run",
        debian_root: "/run/puppet",
        debian_user: "~/.puppet/var/run",
    },
    Folder {
        setting: keys::LOGDIR.name(),
        upstream_root: "/var/log/puppetlabs/puppet",
        upstream_user: "~/.puppetlabs/var/log",
        debian_root: "/var/log/puppet",
        debian_user: "~/.puppet/var/log",
    },
    Folder {
        setting: keys::SSLDIR.name(),
        upstream_root: "$confdir/ssl",
        upstream_user: "$confdir/ssl",
        debian_root: "/var/lib/puppet/ssl",
        debian_user: "$confdir/ssl",
    },
    Folder {
        setting: keys::CADIR.name(),
        upstream_root: "/etc/puppetlabs/puppetserver/ca",
        upstream_user: "~/.puppetlabs/etc/puppetserver/ca",
        debian_root: "/etc/puppet/puppetserver/ca",
        debian_user: "~/.puppet/etc/puppetserver/ca",
    },
    Folder {
        setting: keys::BASEMODULEPATH.name(),
        upstream_root: "$codedir/modules:/opt/puppetlabs/puppet/modules",
        upstream_user: "$codedir/modules:/opt/puppetlabs/puppet/modules",
        debian_root: "$codedir/modules:/usr/share/puppet/modules",
        debian_user: "$codedir/modules:/usr/share/puppet/modules",
    },
    Folder {
        setting: keys::VENDORMODULEDIR.name(),
        upstream_root: "/opt/puppetlabs/puppet/vendor_modules",
        upstream_user: "/opt/puppetlabs/puppet/vendor_modules",
        debian_root: "/usr/share/puppet/vendor_modules",
        debian_user: "/usr/share/puppet/vendor_modules",
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_that_is_in_use_wins_over_a_stray_folder() {
        let is_debian = |paths: &[&str]| {
            let root = tempfile::tempdir().unwrap();
            for path in paths {
                std::fs::create_dir_all(root.path().join(path)).unwrap();
            }
            has_debians_layout(root.path())
        };
        let [keys, conf, program, folder] = DEBIAN_SIGNS;
        assert!(!is_debian(&[]) && !is_debian(&[keys]) && is_debian(&[folder]));
        assert!(is_debian(&[conf, "etc/puppetlabs/puppet/eyaml"]));
        assert!(is_debian(&[program, folder, "etc/puppetlabs/puppet"]));
        assert!(is_debian(&[keys, folder, UPSTREAM_SIGNS[1]]));
        assert!(!is_debian(&[conf, program, UPSTREAM_SIGNS[0]]));
        assert!(!is_debian(&[folder, UPSTREAM_SIGNS[3]]));
    }
}
