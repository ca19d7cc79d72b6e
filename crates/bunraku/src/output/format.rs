//! The options that choose the form of a command's output.

use bunraku_base::Result;
use bunraku_value::{Value, json, yaml};

/// `--render-as`, as Puppet's commands have it.
#[derive(clap::Args)]
pub struct RenderAs {
    /// The form of the output
    #[arg(long, global = true, value_name = "FORMAT")]
    render_as: Option<Format>,
}

impl RenderAs {
    pub fn or(&self, default: Format) -> Format {
        self.render_as.unwrap_or(default)
    }

    /// For a command whose usual output is prose: JSON or YAML, if one of those was chosen.
    pub fn structured(&self) -> Option<Format> {
        self.render_as.filter(|format| format.is_structured())
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[value(aliases = ["pson", "rich_data_json"])]
    Json,
    Yaml,
    // Ruby's `to_s`.
    #[value(name = "s")]
    Text,
    // Text as it is, and structures as indented JSON.
    Console,
}

impl Format {
    pub fn is_structured(self) -> bool {
        matches!(self, Self::Json | Self::Yaml)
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

/// `--format`, as our own commands have it.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}
