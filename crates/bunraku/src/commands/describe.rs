//! `describe`: the manual of a resource type.

use bunraku_base::names::canonical;
use bunraku_base::{Result, error};
use bunraku_catalog::schema::{METAPARAMETERS, TypeSchema};
use bunraku_compiler::{Compiler, Manifest, Node};
use bunraku_site::environments;
use bunraku_types::Description;
use bunraku_value::Hash;

use super::resource::type_names;
use super::{Invocation, Subcommand};
use crate::output;

#[derive(clap::Args)]
pub struct Describe {
    #[arg(value_name = "TYPE", required_unless_present = "list")]
    types: Vec<String>,
    /// List the types
    #[arg(short, long)]
    list: bool,
    /// Only name the attributes
    #[arg(short, long)]
    short: bool,
    /// Accepted; the providers are always listed
    #[arg(short, long)]
    providers: bool,
    /// Also name the attributes that every type has
    #[arg(short, long)]
    meta: bool,
}

impl Subcommand for Describe {
    const NAME: &str = "describe";
    const ABOUT: &str = "Show the attributes of a resource type";

    fn run(self, cx: &mut Invocation) -> Result<u8> {
        let environment = environments::current(&cx.settings, Some(Manifest::None))?;
        let mut text = String::new();
        if self.list {
            for name in type_names(&environment) {
                text += &format!("{name:20} {}\n", summary(environment.description(name)));
            }
        }
        for name in &self.types {
            let name = canonical(name);
            let node = Node::local("", Hash::default());
            let mut compiler = Compiler::new(environment.clone(), node, cx.terminal.clone())?;
            let schema = compiler.find_schema(&name)?.ok_or_else(|| {
                error!("there is no resource type '{name}'")
                    .suggest(&name, type_names(&environment))
            })?;
            text += &self.page(&name, &schema, environment.description(&name));
        }
        output::print(&text)?;
        Ok(0)
    }
}

impl Describe {
    fn page(&self, name: &str, schema: &TypeSchema, description: Option<&Description>) -> String {
        let underline = "=".repeat(name.len());
        let mut page = format!("{name}\n{underline}\n{}\n\n", summary(description));
        let names = schema
            .attributes
            .iter()
            .map(|attribute| attribute.name.len());
        let width = names.max().unwrap_or_default();
        let described = description.map_or(&[][..], |description| description.attributes);
        for attribute in &schema.attributes {
            let role = if attribute.is_namevar {
                "(namevar) "
            } else {
                ""
            };
            let summary = match described.iter().find(|known| known.name == attribute.name) {
                Some(known) if !self.short => known.summary,
                _ => "",
            };
            page += format!("  {:width$}  {role}{summary}", attribute.name.as_str()).trim_end();
            page.push('\n');
        }
        if self.meta {
            page += &format!("\nEvery type has: {}\n", METAPARAMETERS.join(", "));
        }
        if let Some(description) = description
            && !description.providers.is_empty()
        {
            page += &format!("\nProviders: {}\n", description.providers.join(", "));
        }
        page
    }
}

fn summary(description: Option<&Description>) -> &'static str {
    description.map_or("A module's type.", |description| description.summary)
}
