//! The modules that Bolt bundles and we do not. A user of Bolt never had to install them, so an
//! error for something of theirs says how.

use bunraku_base::{Diagnostic, names};

use crate::Session;

const ON_THE_FORGE: [&str; 9] = [
    "aws_inventory",
    "azure_inventory",
    "gcloud_inventory",
    "http_request",
    "puppet_agent",
    "secure_env_vars",
    "stdlib",
    "terraform",
    "vault",
];

/// The functions and resource types of stdlib 9 whose names do not start with the module's.
const OF_STDLIB: &str = "anchor any2array any2bool assert_private base64 basename batch_escape \
    bool2num bool2str clamp concat convert_base count deep_merge deferrable_epp \
    defined_with_params delete delete_at delete_regex delete_undef_values delete_values \
    deprecation difference dirname dos2unix enclose_ipv6 ensure_packages ensure_resource \
    ensure_resources fact file_line fqdn_rand_string fqdn_rotate fqdn_uuid get_module_path \
    getparam glob grep has_interface_with has_ip_address has_ip_network intersection is_a \
    join_keys_to_values load_module_metadata loadjson loadyaml member merge nested_values \
    num2bool os_version_gte parsehocon parsejson parsepson parseyaml pick pick_default \
    powershell_escape prefix pry pw_hash range regexpescape reject reverse seeded_rand \
    seeded_rand_string shell_escape shell_join shell_split shuffle squeeze str2bool \
    str2saltedpbkdf2 str2saltedsha512 suffix swapcase time to_bytes to_json to_json_pretty \
    to_python to_ruby to_toml to_yaml type_of union unix2dos uriescape validate_augeas \
    validate_cmd validate_domain_name validate_email_address validate_legacy \
    validate_x509_rsa_key_pair values_at zip";

impl Session {
    /// Says how to get `module`, if it is one of these and is missing.
    pub(crate) fn explain_absence(&self, error: Diagnostic, module: &str) -> Diagnostic {
        if !ON_THE_FORGE.contains(&module) || self.for_plans.modules().root(module).is_some() {
            return error;
        }
        error.hint(format!(
            "Bolt bundles the module {module}: get it with 'bolt module add puppetlabs-{module}'"
        ))
    }

    /// The same, for an error in code that uses a function, type or class of such a module.
    pub fn explain_unknown_name(&self, error: Diagnostic) -> Diagnostic {
        let Some(name) = error.unknown_name().map(names::canonical) else {
            return error;
        };
        if OF_STDLIB.split(' ').any(|known| known == name) {
            return self.explain_absence(error, "stdlib");
        }
        self.explain_absence(error, name.split("::").next().unwrap_or_default())
    }
}
