//! `cloud` and the facts of metadata services. As in Facter, the hypervisor decides which
//! service is asked.

pub(super) mod azure;
pub(super) mod ec2;
pub(super) mod gce;

use std::time::Duration;

use bunraku_value::Value;

use super::virtualization;
use crate::machine::Machine;
use crate::tree::record;

const CONNECT_TIMEOUT: Duration = Duration::from_millis(600);
const TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn resolve(machine: &Machine) -> Value {
    let (provider, metadata) = match virtualization::kind(machine).as_str() {
        "hyperv" => ("azure", azure::metadata(machine)),
        "kvm" | "xen" => ("aws", ec2::metadata(machine)),
        "gce" => ("gce", gce::metadata(machine)),
        _ => return Value::Undef,
    };
    if metadata.is_undef() {
        return Value::Undef;
    }
    record! { "provider" => provider }
}

/// A cloud's metadata service.
struct Service {
    url: String,
    client: ureq::Agent,
    header: Option<(&'static str, String)>,
}

impl Service {
    /// `None` if cloud facts are turned off. `header` goes with every request.
    fn of(machine: &Machine, header: Option<(&'static str, &str)>) -> Option<Self> {
        let url = machine.metadata_url.clone()?;
        // The service is local to the machine, so neither a proxy nor a redirect can be right.
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0);
        let client = config
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(TIMEOUT))
            .build()
            .into();
        Some(Self {
            url,
            client,
            header: header.map(|(name, value)| (name, value.into())),
        })
    }

    fn get(&self, path: &str) -> Option<String> {
        let mut request = self.client.get(format!("{}{path}", self.url));
        if let Some((name, value)) = &self.header {
            request = request.header(*name, value);
        }
        let mut response = request.call().ok()?;
        if response.status() != 200 {
            return None;
        }
        let bytes = response.body_mut().read_to_vec().ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn get_json(&self, path: &str) -> Option<Value> {
        bunraku_value::json::parse(&self.get(path)?, "").ok()
    }
}
