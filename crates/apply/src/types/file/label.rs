//! A file's SELinux label. It is always that of the path itself, even with `links => follow`.

use bunraku_base::Result;
use bunraku_system::{Kind, Place, selinux};
use bunraku_types::builtin::file::Ensure;

use super::File;
use super::wanted::LABEL_PARTS;
use crate::Property;

impl File {
    /// For each part, the values that will do: those that the manifest names, or else the policy's
    /// default for a thing of this kind.
    fn wanted_label(&self, kind: Option<Kind>) -> [Vec<String>; 4] {
        let default = if self.wanted.ignores_default_label {
            None
        } else {
            selinux::default_label(self.wanted.path.as_str().as_ref(), kind)
        };
        std::array::from_fn(|part| match &self.wanted.label[part][..] {
            [] => {
                let value = default.as_ref().map(|label| label[part].clone());
                // A policy without levels has no range.
                Vec::from_iter(value.filter(|value| !value.is_empty()))
            }
            named if LABEL_PARTS[part] == "selrange" => named
                .iter()
                .map(|range| selinux::raw_range(range))
                .collect(),
            named => named.iter().map(ToString::to_string).collect(),
        })
    }

    pub(super) fn label_properties(&self) -> Result<Vec<Property>> {
        if !selinux::is_enabled() || self.wanted.ensure() == Some(Ensure::Absent) {
            return Ok(Vec::new());
        }
        let kind = self.own_status()?.map(|status| status.kind);
        let parts = LABEL_PARTS.into_iter().zip(self.wanted_label(kind));
        Ok(parts
            .filter_map(|(name, values)| Property::any_of(name, values))
            .collect())
    }

    /// Sets the parts of the label at `place` that are not as they should be.
    pub(super) fn label(&self, place: &Place, kind: Kind) -> Result<()> {
        let Some(current) = selinux::label(place) else {
            return Ok(());
        };
        let mut label = current.clone();
        for (part, wanted) in label.iter_mut().zip(self.wanted_label(Some(kind))) {
            if let Some(first) = wanted.first()
                && !wanted.contains(part)
            {
                part.clone_from(first);
            }
        }
        if label == current {
            Ok(())
        } else {
            selinux::set_label(place, &label)
        }
    }
}
