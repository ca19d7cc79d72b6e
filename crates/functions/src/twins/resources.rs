//! stdlib's functions that declare resources, or ask about the compile.

use bunraku_base::{Result, bail, error};
use bunraku_catalog::Reference;
use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::{Compile, CompileCall, Twin};
use bunraku_compiler::{Flow, reference_in};
use bunraku_value::ops::ruby_equals;
use bunraku_value::{Hash, Value, hash, text};

use super::ANY;
use crate::legacy;

const PACKAGES: &[&str] = &[
    "(Variant[String[1], Array[String[1]]] $packages, Hash $defaults = {})",
    "(Hash[String[1], Hash] $packages, Hash $defaults = {})",
];

pub const TWINS: &[Twin] = &[
    Twin {
        name: "defined_with_params",
        signatures: ANY,
        run: Compiling(defined_with_params),
    },
    Twin {
        name: "ensure_resource",
        signatures: &[
            "(String[1] $type, Variant[String, Integer, Array] $titles, Hash $attributes = {})",
        ],
        run: Compiling(ensure_resource),
    },
    Twin {
        name: "ensure_resources",
        signatures: &[
            "(String[1] $type, Hash[String, Optional[Hash]] $resources, Hash $defaults = {})",
        ],
        run: Compiling(|call| {
            for (title, own) in call.hash(1)?.iter() {
                let attributes = overlaid(call.argument(2), own).into();
                call.compile.call(
                    "ensure_resource",
                    &[call.argument(0).clone(), title.clone(), attributes],
                    None,
                )?;
            }
            Ok(Some(Value::Undef))
        }),
    },
    Twin {
        name: "ensure_packages",
        signatures: PACKAGES,
        run: Compiling(ensure_packages),
    },
    Twin {
        name: "ensure_packages@8.0",
        signatures: &[
            "(Variant[String[1], Array[String[1]], Hash[String[1], Any]] $packages, \
             Hash $defaults = {})",
        ],
        run: Compiling(ensure_packages_as_installed),
    },
    Twin {
        name: "getparam",
        signatures: &["(Variant[String, Type[CatalogEntry]] $reference, String[1] $name)"],
        run: Compiling(getparam),
    },
    Twin {
        name: "assert_private",
        signatures: &["(String[1] $message = '')"],
        run: Compiling(assert_private),
    },
    Twin {
        name: "get_module_path",
        signatures: &["(String[1] $module)"],
        run: Compiling(|call| {
            let root = call.compile.environment().modules().root(call.str(0)?);
            let root = root.ok_or_else(|| {
                error!(
                    "there is no module '{}' on the modulepath",
                    call.argument(0)
                )
            })?;
            Ok(root.to_str().map(Value::from))
        }),
    },
    Twin {
        name: "has_function",
        signatures: &["(String[1] $name)"],
        run: Compiling(|call| Ok(Some(call.compile.has_function(call.str(0)?)?.into()))),
    },
];

/// The entries of both, where those of `own` win. What is no hash counts as empty.
fn overlaid(defaults: &Value, own: &Value) -> Hash {
    [defaults, own]
        .into_iter()
        .filter_map(Value::as_hash)
        .flat_map(|hash| hash.clone().into_map())
        .collect()
}

/// From a reference, or from text such as `File[/x]`.
fn reference(value: &Value) -> Option<Reference> {
    reference_in(value)
        .or_else(|| Reference::parse(value.as_str()?))
        .filter(|found| !found.title.is_empty())
}

/// The attributes of a declared resource, with its title among them.
fn attributes(compile: &Compile<'_>, reference: &Reference) -> Result<Option<Hash>> {
    let mut found = compile.declared_attributes(reference)?;
    if let Some(attributes) = &mut found {
        attributes.insert("title", &reference.title);
    }
    Ok(found)
}

fn defined_with_params(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let Some(reference) = reference(call.argument(0)) else {
        return Ok(None);
    };
    let wanted = match legacy::argument(call.argument(1)) {
        Value::Hash(wanted) if wanted.keys().all(|key| key.as_str().is_some()) => wanted,
        Value::Str(blank) if blank.is_empty() => Hash::default(),
        _ => return Ok(None),
    };
    let found = attributes(&call.compile, &reference)?;
    // A defined resource that asks about itself does not count.
    if *call.compile.container() == reference {
        return Ok(Some(false.into()));
    }
    let has_all = |found: Hash| {
        wanted
            .iter()
            .all(|(key, value)| ruby_equals(found.get(key).unwrap_or(&Value::Undef), value))
    };
    Ok(Some(found.is_some_and(has_all).into()))
}

/// Declares each title, unless it is declared with these attributes. One with other attributes is
/// declared again, so that the conflict is an error.
fn ensure_resource(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let type_name = call.str(0)?;
    let titles = call.argument(1).flattened();
    if !titles
        .iter()
        .all(|title| matches!(title, Value::Str(_) | Value::Int(_)))
    {
        return Ok(None);
    }
    let attributes = call
        .arguments
        .get(2)
        .map_or_else(|| Hash::default().into(), legacy::argument);
    for title in titles {
        let question = [format!("{type_name}[{title}]").into(), attributes.clone()];
        let is_defined = call.compile.call("defined_with_params", &question, None)?;
        if !is_defined.is_truthy() {
            let resource = hash! { title => attributes.clone() };
            call.compile.call(
                "create_resources",
                &[text::capitalize(type_name).into(), resource.into()],
                None,
            )?;
        }
    }
    Ok(Some(Value::Undef))
}

/// The attributes of a package, with the default for `ensure`.
fn installed(given: &Value) -> Hash {
    overlaid(&hash! { "ensure" => "installed" }.into(), given)
}

/// `present` and `installed` mean the same, so the word of an earlier declaration is taken over.
fn ensure_packages(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let packages: Vec<(&Value, Value)> = match call.argument(0) {
        Value::Hash(packages) => packages
            .iter()
            .map(|(name, own)| (name, overlaid(call.argument(1), own).into()))
            .collect(),
        names => names
            .as_slice()
            .iter()
            .map(|name| (name, call.argument(1).clone()))
            .collect(),
    };
    for (name, given) in packages {
        let mut attributes = installed(&given);
        if matches!(
            attributes.get_str("ensure").and_then(Value::as_str),
            Some("present" | "installed")
        ) {
            let question = [
                format!("Package[{name}]").into(),
                hash! { "ensure" => "present" }.into(),
            ];
            let is_present = call
                .compile
                .call("defined_with_params", &question, None)?
                .is_truthy();
            attributes.insert("ensure", if is_present { "present" } else { "installed" });
        }
        call.compile.call(
            "ensure_resource",
            &["package".into(), name.clone(), attributes.into()],
            None,
        )?;
    }
    Ok(Some(Value::Undef))
}

/// Older releases always write `installed`.
fn ensure_packages_as_installed(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let mut attributes = installed(call.argument(1));
    if attributes.get_str("ensure").and_then(Value::as_str) == Some("present") {
        attributes.insert("ensure", "installed");
    }
    let function = if call.argument(0).as_hash().is_some() {
        "ensure_resources"
    } else {
        "ensure_resource"
    };
    for packages in call.argument(0).as_slice() {
        call.compile.call(
            function,
            &[
                "package".into(),
                packages.clone(),
                attributes.clone().into(),
            ],
            None,
        )?;
    }
    Ok(Some(Value::Undef))
}

/// Gives an empty string for what is not set, as the Ruby does.
fn getparam(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let Some(reference) = reference(call.argument(0)) else {
        return Ok(None);
    };
    let found =
        attributes(&call.compile, &reference)?.and_then(|all| all.get(call.argument(1)).cloned());
    Ok(Some(found.unwrap_or_else(|| "".into())))
}

/// Fails if code of another module has declared the calling class or defined type.
fn assert_private(call: &mut CompileCall<'_>) -> Flow<Option<Value>> {
    let [own, caller] = ["module_name", "caller_module_name"]
        .map(|name| call.compile.variable(name).unwrap_or_default());
    match call.arguments {
        _ if own == caller => Ok(Some(Value::Undef)),
        [message] => bail!("{message}"),
        _ => bail!(
            "{} is private: only the module '{own}' may use it",
            call.compile.container().to_string().to_lowercase()
        ),
    }
}
