//! Whose rules a distribution's facts follow.

use super::sources::OsRelease;
use crate::machine::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lineage {
    Debian,
    Ubuntu,
    Mint,
    Devuan,
    RedHat,
    Amazon,
    Oracle,
    /// One of Red Hat's kin whose version follows a mark in a file of its own.
    RedHatKin(VersionFile),
    Suse,
    Arch,
    /// Of no family, with its version in a file of its own.
    Apart(VersionFile),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct VersionFile {
    pub path: &'static str,
    /// What stands before the version. If empty, the file holds nothing else.
    pub mark: &'static str,
}

impl Lineage {
    pub fn of(machine: &Machine, file: &OsRelease) -> Self {
        if machine.exists("/etc/arch-release") {
            return Self::Arch;
        }
        if machine.exists("/etc/devuan_version") {
            return Self::Devuan;
        }
        let Some(id) = file.id() else {
            let has_banner = machine.exists("/etc/redhat-release");
            return if has_banner {
                Self::RedHat
            } else {
                Self::Unknown
            };
        };
        let kin = file.get("ID_LIKE").unwrap_or_default().split_whitespace();
        let mut ids = std::iter::once(id).chain(kin);
        ids.find_map(Self::named).unwrap_or(Self::Unknown)
    }

    fn named(id: &str) -> Option<Self> {
        let kin = |path, mark| Self::RedHatKin(VersionFile { path, mark });
        let apart = |path, mark| Self::Apart(VersionFile { path, mark });
        Some(match id.to_lowercase().as_str() {
            "debian" | "elementary" | "raspbian" => Self::Debian,
            "ubuntu" => Self::Ubuntu,
            "linuxmint" => Self::Mint,
            "devuan" => Self::Devuan,
            "rhel" | "fedora" | "centos" | "scientific" | "meego" => Self::RedHat,
            "amzn" => Self::Amazon,
            "ol" => Self::Oracle,
            "oel" => kin("/etc/enterprise-release", "release "),
            "ovs" => kin("/etc/ovs-release", "release "),
            "mariner" => kin("/etc/mariner-release", "CBL-Mariner "),
            "azurelinux" => kin("/etc/azurelinux-release", "AZURELINUX_BUILD_NUMBER="),
            "sles" | "sled" | "opensuse" => Self::Suse,
            "archlinux" => Self::Arch,
            "alpine" => apart("/etc/alpine-release", ""),
            "gentoo" => apart("/etc/gentoo-release", "release "),
            "mageia" => apart("/etc/mageia-release", "Mageia release "),
            "openwrt" => apart("/etc/openwrt_version", ""),
            "photon" => apart("/etc/lsb-release", "DISTRIB_RELEASE=\""),
            "slackware" => apart("/etc/slackware-version", "Slackware "),
            _ => return None,
        })
    }

    pub fn is_debian(self) -> bool {
        matches!(
            self,
            Self::Debian | Self::Ubuntu | Self::Mint | Self::Devuan
        )
    }

    pub fn is_red_hat(self) -> bool {
        matches!(
            self,
            Self::RedHat | Self::Amazon | Self::Oracle | Self::RedHatKin(_)
        )
    }
}
