//! The built-in backends as functions, which a site's own backend can call.

use std::sync::Arc;

use bunraku_base::{Result, bail, error};
use bunraku_value::{Hash, Value};

use crate::backend::{Data, check_value};
use crate::{Format, Hiera, Host};

impl Hiera {
    /// `yaml_data`, `json_data` and `hocon_data`.
    pub fn read_data(&self, host: &mut dyn Host, format: Format, options: &Hash) -> Result<Hash> {
        let data = self.data_at(format, options)?;
        if data.is_not_a_hash {
            self.search(host).complain(error!(
                "{} does not hold a hash of keys and values",
                data.file
            ))?;
        }
        Ok(data.values.clone())
    }

    /// `eyaml_lookup_key`.
    pub fn read_encrypted(
        &self,
        host: &mut dyn Host,
        key: &Value,
        options: &Hash,
    ) -> Result<Option<Value>> {
        let data = self.data_at(Format::Yaml, options)?;
        let Some(sealed) = data.values.get(key) else {
            return Ok(None);
        };
        check_value(sealed)?;
        let plain = self.decrypted(sealed, options)?;
        self.interpolate(host, &plain).map(Some)
    }

    fn data_at(&self, format: Format, options: &Hash) -> Result<Arc<Data>> {
        let Some(Value::Str(path)) = options.get_str("path") else {
            bail!("the options need a 'path'");
        };
        let Some(file) = self.file(path) else {
            bail!("there is no file {path}");
        };
        file.data(path, format).cloned()
    }
}
