//! Single steps of a run, each of which is a command of its own.

use bunraku_agent::{Exchange, enrolled_servers};
use bunraku_base::Result;
use bunraku_catalog::Report;
use bunraku_ruby::RunProcess;
use bunraku_settings::keys;
use bunraku_system::random;

use super::synced_plugins_only;
use crate::{Context, facts};

pub fn upload_facts(cx: &Context) -> Result<()> {
    with_exchange(cx, |exchange| exchange.send_facts())
}

pub fn download_plugins(cx: &Context) -> Result<()> {
    with_exchange(cx, |exchange| exchange.download_plugins())
}

fn with_exchange(
    cx: &Context,
    errand: impl FnOnce(&mut Exchange<'_, '_>) -> Result<()>,
) -> Result<()> {
    let settings = &cx.settings;
    let log = &*cx.console;
    let servers = enrolled_servers(settings, log)?;
    let node = settings.get(keys::NODE_NAME_VALUE);
    let mut report = Report::new(node, settings.get(keys::ENVIRONMENT), random::uuid());
    let ruby = RunProcess::default();
    let gather = || facts::gather_for_run(settings, &*synced_plugins_only(settings)?, &ruby, log);
    errand(&mut Exchange::new(&servers, &mut report, &gather))
}
