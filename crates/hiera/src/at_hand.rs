//! A quick "no" for the parameters of a class, of which most are in no data.

use std::rc::Rc;
use std::sync::Arc;

use bunraku_base::{Str, names};

use crate::backend::Data;
use crate::config::Tier;
use crate::options::OptionTable;
use crate::{Hiera, Host};

/// All the data in which an automatic lookup of one module's keys would search. It holds until
/// the next lookup, or until code runs.
pub struct DataAtHand {
    files: Vec<Arc<Data>>,
    options: Rc<OptionTable>,
}

impl DataAtHand {
    /// Whether the lookup of this key, which has no dot, would find nothing and say nothing.
    pub fn lacks(&self, key: &str) -> bool {
        let is_in = |data: &Arc<Data>| data.values.get_str(key).is_some();
        !self.files.iter().any(is_in) && self.options.has_none_for(key)
    }
}

impl Hiera {
    /// Nothing unless earlier lookups have loaded all of it, and no backend gives keys one by one.
    pub fn data_at_hand(&self, host: &mut dyn Host, class: &str) -> Option<DataAtHand> {
        if self.is_explaining() || !self.backend_mode.borrow().is_plain() {
            return None;
        }
        let module = Str::from(names::segments(class).next()?);
        let options = self.options.borrow().get(&Some(module.clone()))?.clone();
        let mut files = Vec::new();
        for tier in [Tier::Global, Tier::Environment, Tier::Module(module)] {
            let Some(layer) = self.layers.borrow().get(&tier)?.clone() else {
                continue;
            };
            let hierarchy = layer.last_hierarchy()?;
            if layer.config.version == 3 || !hierarchy.default_levels.is_empty() {
                return None;
            }
            let places = hierarchy.levels.iter().flat_map(|level| &level.places);
            for place in places.filter(|place| place.exists()) {
                files.push(place.data.get()?.clone());
            }
            if !hierarchy.fits(|name| host.variable(name)) {
                return None;
            }
        }
        Some(DataAtHand { files, options })
    }
}
