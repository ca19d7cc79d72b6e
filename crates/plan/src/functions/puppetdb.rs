//! Functions that ask PuppetDB.

use bunraku_base::{Result, bail};
use bunraku_compiler::Flow;
use bunraku_compiler::function::CompileCall;
use bunraku_value::{Hash, Value, json};

use super::Usable::{Anywhere, InPlan};
use super::{Context, PlanFunction};
use crate::Failure;
use crate::puppetdb::{PUPPETDB_ERROR, Server};

pub(super) const FUNCTIONS: &[PlanFunction] = &[
    PlanFunction {
        name: "puppetdb_query",
        signatures: &["(Variant[String, Array[Data]] $query, Optional[String] $instance = undef)"],
        doc: "Gives the rows that PuppetDB has for a query.",
        run: Anywhere(|call, context| {
            ask(context, call.argument(1), |server| {
                server.client.query(call.argument(0))
            })
        }),
    },
    PlanFunction {
        name: "puppetdb_fact",
        signatures: &["(Array[String] $certnames, Optional[String] $instance = undef)"],
        doc: "Gives the facts that PuppetDB has of each node, by its name.",
        run: Anywhere(|call, context| {
            let names = call.argument(0).as_slice();
            if names.is_empty() {
                return Ok(Hash::default().into());
            }
            ask(context, call.argument(1), |server| {
                Ok(server.facts_of(names)?.into())
            })
        }),
    },
    PlanFunction {
        name: "puppetdb_command",
        signatures: &[
            "(String[1] $command, Integer $version, Hash[Data, Data] $payload, \
             Optional[String] $instance = undef)",
        ],
        doc: "Sends PuppetDB a command, and gives its UUID.",
        run: InPlan(command),
    },
];

fn ask(
    context: &Context,
    instance: &Value,
    question: impl FnOnce(Server) -> Result<Value>,
) -> Flow<Value> {
    let answer = context.session.puppetdb(Some(instance)).and_then(question);
    answer.map_err(|error| Failure::of(PUPPETDB_ERROR, error).into())
}

fn command(call: &mut CompileCall<'_>, context: &Context) -> Flow<Value> {
    let name = call.str(0)?;
    let Ok(version) = u8::try_from(call.int(1)?) else {
        bail!("no command has the version {}", call.argument(1));
    };
    let payload = call.argument(2);
    let Some(node) = payload.get("certname").and_then(Value::as_str) else {
        return Err(Failure::new("bolt/pdb-command", "the payload needs a 'certname'").into());
    };
    if context.session.noop {
        context
            .session
            .note_left_out(format!("PuppetDB's command '{name}' for {node}"));
        return Ok("".into());
    }
    ask(context, call.argument(3), |Server { client }| {
        let payload = json::to_string(payload)?;
        let answer = client.submit(&client.server_urls, name, version, node, &payload)?;
        Ok(answer.get("uuid").cloned().into())
    })
}
