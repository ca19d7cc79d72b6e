//! `ec2_metadata` and `ec2_userdata`.

use bunraku_value::{Hash, Value};

use super::{Service, virtualization};
use crate::machine::Machine;

const DEPTH_LIMIT: usize = 8;

/// With a session token where the service gives one.
fn service(machine: &Machine) -> Option<Service> {
    let kind = virtualization::kind(machine);
    // Many other clouds serve the same paths.
    if !["kvm", "xen", "aws"].iter().any(|mark| kind.contains(mark)) {
        return None;
    }
    let mut service = Service::of(machine, None)?;
    let request = service
        .client
        .put(format!("{}/latest/api/token", service.url));
    let token = request
        .header("X-aws-ec2-metadata-token-ttl-seconds", "100")
        .send_empty();
    // Most such machines are in no cloud, and should wait for that answer only once.
    if let Err(ureq::Error::Timeout(ureq::Timeout::Connect)) = token {
        return None;
    }
    let token = token.and_then(|mut response| response.body_mut().read_to_string());
    service.header = token.ok().map(|token| ("X-aws-ec2-metadata-token", token));
    Some(service)
}

pub(crate) fn metadata(machine: &Machine) -> Value {
    let ask = || folder(&service(machine)?, "/latest/meta-data/", 0);
    machine.once("ec2_metadata", || {
        ask().filter(|entries| !entries.is_empty()).into()
    })
}

pub(crate) fn user_data(machine: &Machine) -> Value {
    if metadata(machine).is_undef() {
        return Value::Undef;
    }
    service(machine)
        .and_then(|service| service.get("/latest/user-data/"))
        .map(|text| text.trim().to_owned())
        .filter(|text| !text.is_empty())
        .into()
}

/// The service lists a folder as lines, of which those that end in a slash are folders too.
fn folder(service: &Service, path: &str, depth: usize) -> Option<Hash> {
    if depth >= DEPTH_LIMIT {
        return None;
    }
    let mut entries = Hash::default();
    for line in service.get(path)?.lines() {
        // Credentials must not end up in facts, which are stored and shown.
        if line.is_empty() || line.contains("security-credentials") {
            continue;
        }
        // Public keys are listed as `0=name`, and are folders.
        let number = line
            .split_once('=')
            .map(|(number, _)| number)
            .filter(|number| number.parse::<u32>().is_ok());
        if let Some(name) = number.or(line.strip_suffix('/')) {
            if let Some(inner) = folder(service, &format!("{path}{name}/"), depth + 1) {
                entries.insert(name, inner);
            }
        } else if let Some(text) = service.get(&format!("{path}{line}")) {
            entries.insert(line, text.trim());
        }
    }
    Some(entries)
}
