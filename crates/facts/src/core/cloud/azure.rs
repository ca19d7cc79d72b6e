//! `az_metadata`.

use bunraku_value::Value;

use super::{Cloud, Service};
use crate::machine::Machine;

pub(crate) fn metadata(machine: &Machine) -> Value {
    let service = Service::of(machine, &[Cloud::Azure], Some(("Metadata", "true")));
    service
        .and_then(|service| service.get_json("/metadata/instance?api-version=2020-09-01"))
        .into()
}
