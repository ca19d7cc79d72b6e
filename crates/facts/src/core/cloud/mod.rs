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
    let has = |name, mark| machine.dmi(name).is_some_and(|text| text.contains(mark));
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

struct Service {
    url: String,
    client: ureq::Agent,
    header: Option<(&'static str, String)>,
}

impl Service {
    fn of(
        machine: &Machine,
        clouds: &[Cloud],
        header: Option<(&'static str, &str)>,
    ) -> Option<Self> {
        let url = machine
            .metadata_url
            .clone()
            .filter(|_| cloud(machine).is_some_and(|cloud| clouds.contains(&cloud)))?;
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
        let request = self.client.get(format!("{}{path}", self.url));
        let response = self
            .header
            .iter()
            .fold(request, |request, (name, value)| {
                request.header(*name, value)
            })
            .call();
        let bytes = response
            .ok()
            .filter(|response| response.status() == 200)?
            .body_mut()
            .read_to_vec()
            .ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn get_json(&self, path: &str) -> Option<Value> {
        bunraku_value::json::parse(&self.get(path)?, "").ok()
    }
}
