//! The short names of Puppet's certificate extensions.

const PUPPET: &str = "1.3.6.1.4.1.34380.1";
pub const AUTO_RENEW: &str = "1.3.6.1.4.1.34380.1.3.2";
pub const SUBJECT_ALT_NAME: &str = "2.5.29.17";
pub const EXTENSION_REQUEST: &str = "1.2.840.113549.1.9.14";

/// `PUPPET.1.1`, `PUPPET.1.2` and so on.
const REGISTERED: [&str; 26] = [
    "pp_uuid",
    "pp_instance_id",
    "pp_image_name",
    "pp_preshared_key",
    "pp_cost_center",
    "pp_product",
    "pp_project",
    "pp_application",
    "pp_service",
    "pp_employee",
    "pp_created_by",
    "pp_environment",
    "pp_role",
    "pp_software_version",
    "pp_department",
    "pp_cluster",
    "pp_provisioner",
    "pp_region",
    "pp_datacenter",
    "pp_zone",
    "pp_network",
    "pp_securitypolicy",
    "pp_cloudplatform",
    "pp_apptier",
    "pp_hostname",
    "pp_owner",
];
/// Each is `PUPPET.3.NUMBER`.
const AUTHORIZATION: [(u8, &str); 4] = [
    (1, "pp_authorization"),
    (2, "pp_auth_auto_renew"),
    (13, "pp_auth_role"),
    (39, "pp_cli_auth"),
];
const STANDARD: [(&str, &str); 3] = [
    ("1.2.840.113549.1.9.7", "challengePassword"),
    (SUBJECT_ALT_NAME, "subjectAltName"),
    (EXTENSION_REQUEST, "extReq"),
];

fn all() -> impl Iterator<Item = (String, &'static str)> {
    let registered = (1..)
        .zip(REGISTERED)
        .map(|(number, name)| (format!("{PUPPET}.1.{number}"), name));
    let authorization = AUTHORIZATION.map(|(number, name)| (format!("{PUPPET}.3.{number}"), name));
    registered
        .chain(authorization)
        .chain(STANDARD.map(|(oid, name)| (oid.into(), name)))
}

/// The dotted identifier for a short name; anything else as it is.
pub fn dotted(name: &str) -> String {
    all()
        .find(|(_, known)| *known == name)
        .map_or_else(|| name.into(), |(oid, _)| oid)
}

/// The short name of a dotted identifier, if it has one.
pub fn short(oid: &str) -> &str {
    all()
        .find(|(known, _)| known == oid)
        .map_or(oid, |(_, name)| name)
}

/// Such an extension gives rights on the server.
pub fn is_authorization(oid: &str) -> bool {
    oid.strip_prefix(PUPPET)
        .is_some_and(|rest| rest == ".3" || rest.starts_with(".3."))
}

pub fn is_puppets(oid: &str) -> bool {
    oid.strip_prefix(PUPPET)
        .is_some_and(|rest| rest.starts_with('.'))
}
