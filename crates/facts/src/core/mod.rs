//! Facter's core facts on Linux, a file for each.

mod augeas;
mod cloud;
mod disks;
mod dmi;
mod filesystems;
mod identity;
mod kernel;
mod load_averages;
mod memory;
mod mountpoints;
pub(crate) mod networking;
mod os;
mod partitions;
mod processors;
mod ruby;
mod selinux;
mod ssh;
mod system_uptime;
mod virtualization;
mod xen;
mod zfs;

use std::sync::mpsc;
use std::time::Instant;

use bunraku_base::{Log, error};
use bunraku_value::{Hash, Value};

pub(crate) use self::os::own_legacy_facts;
use crate::cache::Cache;
use crate::machine::Machine;
use crate::{Config, FACTER_VERSION};

/// Undef where the machine has no such fact.
type Resolver = fn(&Machine) -> Value;

/// Every core fact. A new one is a file in this folder, and a line here.
const ALL: &[(&str, Resolver)] = &[
    ("aio_agent_version", |machine| {
        machine.word("/opt/puppetlabs/puppet/VERSION").into()
    }),
    ("augeas", augeas::resolve),
    ("az_metadata", cloud::azure::metadata),
    ("cloud", cloud::resolve),
    ("disks", disks::resolve),
    ("dmi", dmi::resolve),
    ("ec2_metadata", cloud::ec2::metadata),
    ("ec2_userdata", cloud::ec2::user_data),
    ("facterversion", |_| FACTER_VERSION.into()),
    ("filesystems", filesystems::resolve),
    ("fips_enabled", |machine| {
        (machine.number("/proc/sys/crypto/fips_enabled") == Some(1)).into()
    }),
    ("gce", cloud::gce::metadata),
    ("hypervisors", virtualization::hypervisors),
    ("identity", identity::resolve),
    ("is_virtual", virtualization::is_virtual),
    ("kernel", |_| kernel::name().into()),
    ("kernelmajversion", |_| kernel::version(2).into()),
    ("kernelrelease", |_| kernel::release().into()),
    ("kernelversion", |_| kernel::version(3).into()),
    ("load_averages", load_averages::resolve),
    ("memory", memory::resolve),
    ("mountpoints", mountpoints::resolve),
    ("networking", networking::resolve),
    ("os", os::resolve),
    ("partitions", partitions::resolve),
    ("path", |_| bunraku_system::process::search_path().into()),
    ("processors", processors::resolve),
    ("ruby", ruby::resolve),
    ("ssh", ssh::resolve),
    ("system_uptime", system_uptime::resolve),
    ("timezone", |_| {
        jiff::ZonedDateTime::now().strftime("%Z").to_string().into()
    }),
    ("virtual", |machine| virtualization::kind(machine).into()),
    ("xen", xen::resolve),
    ("zfs_featurenumbers", |machine| {
        zfs::feature_numbers(machine, "zfs")
    }),
    ("zfs_version", |machine| zfs::version(machine, "zfs")),
    ("zpool_featureflags", zfs::feature_flags),
    ("zpool_featurenumbers", |machine| {
        zfs::feature_numbers(machine, "zpool")
    }),
    ("zpool_version", |machine| zfs::version(machine, "zpool")),
];

pub fn core_names() -> Vec<&'static str> {
    ALL.iter().map(|(name, _)| *name).collect()
}

pub(crate) fn resolve(machine: &Machine, config: &Config, cache: &Cache, log: &dyn Log) -> Hash {
    let mut kept = Hash::default();
    let mut wanted = Vec::new();
    for &(name, resolver) in ALL.iter().filter(|(name, _)| !config.blocks(name)) {
        match cache.recall(name) {
            Some(value) => {
                kept.insert(name, value);
            }
            None => wanted.push((name, resolver)),
        }
    }
    let mut facts = resolve_each(wanted, machine, log);
    facts.make_mut().extend(kept.into_map());
    facts
}

/// Resolves the facts on another thread. If a dead mount or name server holds one up past the
/// timeout, that thread is left behind, and a new one goes on with the next fact.
fn resolve_each(
    mut waiting: Vec<(&'static str, Resolver)>,
    machine: &Machine,
    log: &dyn Log,
) -> Hash {
    let mut facts = Hash::default();
    while !waiting.is_empty() {
        // Waking for each result would take longer than most facts do. So this thread sleeps on a
        // second channel, which closes when the worker ends, and then takes the results at once.
        let (sender, results) = mpsc::channel();
        let (is_working, end) = mpsc::channel::<()>();
        let work = waiting.clone();
        let subject = machine.clone();
        let _ = std::thread::Builder::new().spawn(move || {
            let _until_the_end = is_working;
            for (_, resolve) in work {
                if sender.send((resolve(&subject), Instant::now())).is_err() {
                    break;
                }
            }
        });
        let mut last = Instant::now();
        let mut has_ended = false;
        while !has_ended && last.elapsed() < machine.timeout {
            let left = machine.timeout.saturating_sub(last.elapsed());
            has_ended = end.recv_timeout(left) != Err(mpsc::RecvTimeoutError::Timeout);
            for (value, time) in results.try_iter() {
                facts.insert(waiting.remove(0).0, value);
                last = time;
            }
        }
        if !waiting.is_empty() {
            let name = waiting.remove(0).0;
            let limit = machine.timeout;
            log.warn(error!(
                "the fact {name} gave no value within the limit of {limit:?} (fact_timeout)"
            ));
        }
    }
    facts.make_mut().retain(|_, value| !value.is_undef());
    facts
}

#[cfg(test)]
mod tests;
