//! The plans of an environment's modules, by name. As in Puppet, those in subfolders are left out.

use std::collections::BTreeSet;
use std::path::Path;

use bunraku_base::error;
use bunraku_value::{Hash, hash};

use super::tasks::{files_in, listed, module_and_name, qualified, stem};
use super::{Route, environment};
use crate::Server;
use crate::http::{Failure, Lane, Outcome, Request, Response};

pub(super) const ROUTES: &[Route] = &[
    Route::new("GET", "/puppet/v3/plans", Lane::Files, list),
    Route::new("GET", "/puppet/v3/plans/", Lane::Files, describe),
];

/// The words and data types that may not name a plan.
const RESERVED: &str = "and any application array attr boolean callable case catalogentry class \
    collection consumes data default else elsif enum environment false float function hash if import \
    in inherits integer node numeric optional or pattern private produces resource runtime scalar \
    site string struct true tuple type undef unless variant";

fn plans_in(module: &Path) -> BTreeSet<String> {
    let files = files_in(&module.join("plans")).into_iter();
    files
        .filter(|file| file.ends_with(".pp") || file.ends_with(".yaml"))
        .map(|file| stem(&file).to_owned())
        .filter(|name| !RESERVED.split(' ').any(|word| word == name))
        .collect()
}

fn list(server: &Server, request: &Request) -> Outcome {
    let environment = environment(server, request)?;
    let mut all = Vec::new();
    for (module, root) in environment.modules().iter() {
        let plans = plans_in(root).into_iter();
        all.extend(plans.map(|plan| listed(&environment, &qualified(module, &plan))));
    }
    Response::json(&all.into_iter().collect())
}

fn describe(server: &Server, request: &Request) -> Outcome {
    let environment = environment(server, request)?;
    let (module, root, plan) = module_and_name(&environment, request)?;
    if !plans_in(root).contains(plan) {
        return Err(Failure::missing(error!(
            "the module '{module}' has no plan '{plan}'"
        )));
    }
    let described = hash! { "metadata" => Hash::default(), "name" => qualified(module, plan) };
    Response::json(&described.into())
}
