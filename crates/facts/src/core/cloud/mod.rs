//! `cloud` and the facts of metadata services. A service is asked only where DMI shows its cloud.

pub(super) mod azure;
pub(super) mod ec2;
pub(super) mod gce;

use std::time::Duration;

use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::record;

const CONNECT_TIMEOUT: Duration = Duration::from_millis(600);
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
enum Cloud {
    Aws,
    Azure,
    Gce,
    /// It serves the same paths as AWS.
    OpenStack,
}

fn cloud(machine: &Machine) -> Option<Cloud> {
    let has = |name, mark| machine.dmi_has(name, mark);
    if has("sys_vendor", "Amazon EC2") || has("bios_version", "amazon") {
        Some(Cloud::Aws)
    } else if has("chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77") {
        Some(Cloud::Azure)
    } else if has("product_name", "Google Compute Engine") {
        Some(Cloud::Gce)
    } else {
        has("product_name", "OpenStack").then_some(Cloud::OpenStack)
    }
}

pub(super) fn resolve(machine: &Machine) -> Value {
    let provider = match cloud(machine) {
        Some(Cloud::Aws) => "aws",
        Some(Cloud::Azure) => "azure",
        Some(Cloud::Gce) => "gce",
        Some(Cloud::OpenStack) | None => return Value::Undef,
    };
    record! { "provider" => provider }
}

/// A cloud's metadata service.
struct Service {
    url: String,
    client: ureq::Agent,
    header: Option<(&'static str, String)>,
}

impl Service {
    /// `None` unless the machine is in one of `clouds`. `header` goes with every request.
    fn of(
        machine: &Machine,
        clouds: &[Cloud],
        header: Option<(&'static str, &str)>,
    ) -> Option<Self> {
        let url = machine.metadata_url.clone()?;
        if !clouds.contains(&cloud(machine)?) {
            return None;
        }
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
