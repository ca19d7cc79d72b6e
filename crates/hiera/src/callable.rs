//! The built-in backends, for backends of a site that call them as functions.

use std::sync::Arc;

use bunraku_base::{Result, error};
use bunraku_value::{Hash, Value};

use crate::backend::{Data, check_value, eyaml};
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
        self.interpolate(
            host,
            &eyaml::decrypt_all(sealed, options, &self.store.keys)?,
        )
        .map(Some)
    }

    fn data_at(&self, format: Format, options: &Hash) -> Result<Arc<Data>> {
        let path = options
            .get_str("path")
            .and_then(Value::as_str)
            .ok_or_else(|| error!("the options need a 'path'"))?;
        self.store
            .file(path)
            .ok_or_else(|| error!("there is no file {path}"))?
            .data(path, format)
            .cloned()
    }
}
