//! The programs that run once environments have changed.

use std::path::Path;

use bunraku_base::Result;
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
    /// Only a Puppet Server needs them, so without a Puppet there is nothing to do.
    pub fn generate_types(&self, environment: &str) -> Result<()> {
        let usual = Some(Path::new(USUAL_PUPPET)).filter(|path| path.exists());
        let puppet = self.deploy.puppet_path.as_deref().or(usual);
        let Some(puppet) = puppet.filter(|_| self.deploy.generate_types) else {
            return Ok(());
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
                return run(command).map_err(|error| error.context("generate_types"));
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
