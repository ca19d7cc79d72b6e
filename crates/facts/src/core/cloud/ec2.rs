//! `ec2_metadata` and `ec2_userdata`.

use bunraku_value::{Hash, Value};

use super::{Cloud, Service};
use crate::machine::Machine;

const DEPTH_LIMIT: usize = 8;

/// With a session token where the service gives one.
fn service(machine: &Machine) -> Option<Service> {
    let mut service = Service::of(machine, &[Cloud::Aws, Cloud::OpenStack], None)?;
    let request = service
        .client
        .put(format!("{}/latest/api/token", service.url));
    let token = request
        .header("X-aws-ec2-metadata-token-ttl-seconds", "100")
        .send_empty();
    let token = token.and_then(|mut response| response.body_mut().read_to_string());
    service.header = token.ok().map(|token| ("X-aws-ec2-metadata-token", token));
    Some(service)
}

pub(crate) fn metadata(machine: &Machine) -> Value {
    service(machine)
        .and_then(|service| folder(&service, "/latest/meta-data/", 0))
        .into()
}

pub(crate) fn user_data(machine: &Machine) -> Value {
    service(machine)
        .and_then(|service| service.get("/latest/user-data/"))
        .map(|text| text.trim().to_owned())
        .into()
}

fn folder(service: &Service, path: &str, depth: usize) -> Option<Hash> {
    let listing = (depth < DEPTH_LIMIT).then(|| service.get(path))??;
    let entry = |line: &str| {
        // Public keys are listed as `0=name`.
        let numbered = line
            .split_once('=')
            .map(|(number, _)| number)
            .filter(|number| number.parse::<u32>().is_ok());
        Some(match numbered.or(line.strip_suffix('/')) {
            Some(name) => (
                name.to_owned(),
                Value::from(folder(service, &format!("{path}{name}/"), depth + 1)?),
            ),
            None => (
                line.to_owned(),
                service.get(&format!("{path}{line}"))?.trim().into(),
            ),
        })
    };
    Some(
        listing
            .lines()
            .filter(|line| !line.is_empty() && !line.contains("security-credentials"))
            .filter_map(entry)
            .collect(),
    )
}
