//! Changes to our own store.
//!
//! A [`Writer`] carries out commands in one transaction. It loads a `node`, lets `inventory` or
//! `reports` change it, and saves it. `removal` drops what is old or unwanted.

mod inventory;
mod node;
mod removal;
mod reports;

use std::time::Duration;

use bunraku_base::Result;
use bunraku_value::{Hash, Value, hash};
use jiff::Timestamp;

pub(super) use self::node::Node;
use super::pool::Connection;
use super::{Database, attendance, tallies};
use crate::command::Action;
use crate::fleet::Health;
use crate::record::{queried_value, whole_parameters};
use crate::report::AgentReport;
use crate::{CatalogRecord, Command, OwnStore, Retention, Store, wire};

pub(super) struct Writer<'c> {
    pub connection: &'c mut dyn Connection,
    tallies: tallies::Pending,
}

impl Writer<'_> {
    /// The connection must be in a transaction that writes.
    pub fn run<T>(
        connection: &mut dyn Connection,
        work: impl FnOnce(&mut Writer<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut writer = Writer {
            connection,
            tallies: tallies::Pending::default(),
        };
        let outcome = work(&mut writer)?;
        writer.tallies.write(writer.connection)?;
        Ok(outcome)
    }

    pub fn carry_out(&mut self, command: &Command) -> Result<()> {
        let mut node = self.node_or_new(&command.node, command.received)?;
        let is_sign_of_life = !matches!(
            command.action,
            Action::DeactivateNode | Action::ConfigureExpiration | Action::NoteDisabled
        );
        if is_sign_of_life {
            self.hear_from(&mut node, command)?;
        }
        match command.action {
            Action::ReplaceFacts => self.replace_facts(&mut node, command)?,
            Action::ReplaceCatalog => self.replace_catalog(&mut node, command)?,
            Action::ReplaceCatalogInputs => self.replace_inputs(&mut node, command)?,
            Action::StoreReport => self.store_report(&mut node, command)?,
            Action::DeactivateNode => {
                let times = ["facts_produced", "catalog_produced", "report_produced"];
                if times.iter().all(|time| node.is_older(time, command)) {
                    self.retire(&mut node, "deactivated", command.produced)?;
                }
            }
            Action::ConfigureExpiration => {
                if node.is_older("expires_facts_updated", command) {
                    node.set("expires_facts", command.get("expire").get("facts").cloned());
                    node.set_time("expires_facts_updated", command.produced);
                }
            }
            Action::NoteDisabled => {
                node.set("disabled_message", command.get("message"));
                node.set("health", Health::Disabled.name());
            }
        }
        self.save(node)
    }
}

impl Database {
    pub(super) fn change<T>(&self, work: impl FnOnce(&mut Writer<'_>) -> Result<T>) -> Result<T> {
        self.pool.write(|connection| Writer::run(connection, work))
    }

    fn own_command(&self, action: Action, node: &str, mut payload: Hash) -> Command {
        payload.insert("producer", &self.options.producer);
        Command::own(action, node, payload)
    }
}

impl Store for Database {
    fn save_facts(&self, node: &str, environment: &str, facts: &Hash) -> Result<()> {
        let payload = hash! { "environment" => environment, "values" => facts.clone() };
        self.submit(&[self.own_command(Action::ReplaceFacts, node, payload)])
    }

    fn save_catalog(&self, record: &CatalogRecord<'_>) -> Result<()> {
        let compiled = record.compiled;
        let payload = wire::catalog(record, queried_value, true);
        let mut command = self.own_command(Action::ReplaceCatalog, &compiled.catalog.name, payload);
        let secrets = compiled.exported.iter().filter_map(|resource| {
            let reference = &resource.reference;
            let whole = whole_parameters(resource)?;
            Some(vec![
                (&reference.type_name).into(),
                (&reference.title).into(),
                whole,
            ])
        });
        command.extras.insert("secrets", secrets.collect::<Value>());
        self.submit(&[command])
    }

    fn save_report(&self, node: &str, report: &Value) -> Result<()> {
        let mut command = self.own_command(Action::StoreReport, node, wire::report(report)?);
        let slowest = AgentReport::new(report)?.slowest_resources();
        command.extras.insert("slowest", slowest);
        self.submit(&[command])
    }

    fn deactivate(&self, name: &str) -> Result<bool> {
        self.change(|writer| {
            let Some(mut node) = writer.node(name)? else {
                return Ok(false);
            };
            writer.retire(&mut node, "deactivated", Timestamp::now())?;
            writer.save(node)?;
            Ok(true)
        })
    }

    fn forget(&self, name: &str) -> Result<bool> {
        self.change(|writer| {
            let Some(node) = writer.node(name)? else {
                return Ok(false);
            };
            writer.forget(node)?;
            Ok(true)
        })
    }

    fn own(&self) -> Result<&dyn OwnStore> {
        Ok(self)
    }

    fn tidy(&self, retention: &Retention, now: Timestamp) -> Result<()> {
        removal::tidy(self, retention, now)
    }

    fn attend(&self, now: Timestamp, pause: Duration) -> Result<()> {
        self.pool
            .write(|connection| attendance::attend(connection, now, pause))
    }

    /// It changes no row, and yet needs the right to write.
    fn check(&self) -> Result<()> {
        let statement = "UPDATE bunraku_schema SET version = version WHERE 1 = 0";
        self.pool
            .write(|connection| connection.execute(statement, &[]))
    }

    fn close(&self) -> Result<()> {
        self.pool.close()
    }
}
