//! `--render-as`.

use bunraku_base::Result;
use bunraku_value::{Value, json, yaml};
use clap::{Arg, ArgMatches};

use crate::commands::{option, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Json,
    Yaml,
    /// Ruby's `to_s`.
    Text,
    /// Text as it is, and structures as indented JSON.
    Console,
}

const NAMES: [(&str, Format); 6] = [
    ("json", Format::Json),
    ("pson", Format::Json),
    ("rich_data_json", Format::Json),
    ("yaml", Format::Yaml),
    ("s", Format::Text),
    ("console", Format::Console),
];

impl Format {
    pub fn argument() -> Arg {
        option("render-as", "FORMAT", "The form of the output")
            .value_parser(NAMES.map(|(name, _)| name))
            .global(true)
    }

    pub fn chosen(matches: &ArgMatches) -> Option<Self> {
        let chosen = text(matches, "render-as")?;
        NAMES
            .into_iter()
            .find_map(|(name, format)| (name == chosen).then_some(format))
    }

    pub fn print(self, value: &Value) -> Result<()> {
        super::print_line(&match (self, value) {
            (Self::Json, _) => json::to_string(value)?,
            (Self::Yaml, _) => yaml::to_string(value)?,
            (Self::Console, Value::Array(_) | Value::Hash(_)) => json::to_pretty(value)?,
            (Self::Console | Self::Text, _) => value.to_s().to_string(),
        })
    }
}
