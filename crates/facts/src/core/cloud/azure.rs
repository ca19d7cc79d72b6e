//! `az_metadata`.

use bunraku_value::Value;

use super::{Service, virtualization};
use crate::machine::Machine;

pub(crate) fn metadata(machine: &Machine) -> Value {
    if virtualization::kind(machine) != "hyperv" {
        return Value::Undef;
    }
    let ask = || {
        let service = Service::of(machine, Some(("Metadata", "true")))?;
        service.get_json("/metadata/instance?api-version=2020-09-01")
    };
    machine.once("az_metadata", || ask().into())
}
