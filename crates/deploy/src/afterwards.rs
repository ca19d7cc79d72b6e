//! The programs that run once environments have changed.

use std::path::Path;

use bunraku_base::{Result, error};
use bunraku_system::{Command, Environment};

use crate::Config;

const USUAL_PUPPET: &str = "/opt/puppetlabs/bin/puppet";

fn run(command: Command) -> Result<()> {
    let command = command
        .environment(Environment::Inherited)
        .drop_excess_output();
    command.require_success(command.execute()?)?;
    Ok(())
}

impl Config {
    pub fn generate_types(&self, environment: &str) -> Result<()> {
        if !self.deploy.generate_types {
            return Ok(());
        }
        let puppet = match self.deploy.puppet_path.as_deref() {
            Some(named) => named,
            None if Path::new(USUAL_PUPPET).exists() => Path::new(USUAL_PUPPET),
            // A Puppet Server elsewhere would go on with the types of the old code.
            None => {
                return Err(error!("generate_types: {environment} has none, since {USUAL_PUPPET} is missing")
                    .hint("set deploy.puppet_path in r10k.yaml, or turn generate_types off if no Puppet Server reads this code"));
            }
        };
        for source in self.sources()? {
            if source.basedir.join(environment).exists() {
                let mut command = Command::new(puppet)
                    .args([
                        "generate",
                        "types",
                        "--environment",
                        environment,
                        "--environmentpath",
                    ])
                    .arg(&source.basedir);
                if let Some(file) = &self.deploy.puppet_conf {
                    command = command.arg("--config").arg(file);
                }
                run(command).map_err(|error| error.context("generate_types"))?;
            }
        }
        Ok(())
    }

    /// Runs `postrun`, if there is one, with `$modifiedenvs` standing for these.
    pub fn run_postrun(&self, environments: &[&str]) -> Result<()> {
        if self.postrun.is_empty() {
            return Ok(());
        }
        let names = environments.join(" ");
        let words = self
            .postrun
            .iter()
            .map(|word| word.replace("$modifiedenvs", &names));
        run(Command::of(words)).map_err(|error| error.context("postrun"))
    }
}
