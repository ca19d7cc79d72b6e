//! Functions that look data up in Hiera.

use bunraku_base::{Diagnostic, bail, error};
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::{Builtin, CompileCall};
use bunraku_hiera::{Merge, Request};
use bunraku_value::{Hash, Value};

/// The four forms of `lookup`, from the types of the name and the merge, and the other options.
macro_rules! lookup_signatures {
    ($name:literal, $merge:literal, $options:literal) => {
        &[
            concat!(
                "(",
                $name,
                " $name, Type $type = Any, ",
                $merge,
                " $merge = first, Optional[Callable[1, 1]] $block)"
            ),
            concat!(
                "(",
                $name,
                " $name, Optional[Type] $type, Optional[",
                $merge,
                "] $merge, $default)"
            ),
            concat!(
                "(Struct[{name => ",
                $name,
                ", Optional[merge] => Optional[",
                $merge,
                "], ",
                $options,
                "}] $options, Optional[Callable[1, 1]] $block)"
            ),
            concat!(
                "(",
                $name,
                " $name, Struct[{Optional[merge] => Optional[",
                $merge,
                "], ",
                $options,
                "}] $options, Optional[Callable[1, 1]] $block)"
            ),
        ]
    };
}

const LEGACY: &[&str] = &[
    "(String $key, $default = undef, $extra_level = undef)",
    "(String $key, Callable[1, 1] $block)",
    "(String $key, $extra_level, Callable[1, 1] $block)",
    "(Tuple[String, Any, Any, 1, 3] $arguments)",
];

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "lookup",
        signatures: lookup_signatures!(
            "Variant[String, Array[String]]",
            "Variant[String[1], Hash[String, Scalar]]",
            "value_type => Optional[Type], default_value => Any, override => \
             Optional[Hash[String, Any]], default_values_hash => Optional[Hash[String, Any]]"
        ),
        doc: "The value that Hiera has for a key, or for the first of several. `merge` is \
              `first`, `unique`, `hash` or `deep`, or a hash of `strategy` and its options. \
              Without a value, it gives the default or the lambda's result, or fails.",
        run: Compiling(lookup),
    },
    Builtin {
        name: "hiera",
        signatures: LEGACY,
        doc: "The old form of `lookup($key)`.",
        run: Compiling(|call| legacy(call, "first".into())),
    },
    Builtin {
        name: "hiera_array",
        signatures: LEGACY,
        doc: "The old form of `lookup($key, undef, 'unique')`.",
        run: Compiling(|call| legacy(call, "unique".into())),
    },
    Builtin {
        name: "hiera_hash",
        signatures: LEGACY,
        doc: "The old form of `lookup($key, undef, 'hash')`.",
        run: Compiling(|call| legacy(call, "hash".into())),
    },
    Builtin {
        name: "hiera_include",
        signatures: LEGACY,
        doc: "The old form of `lookup($key, undef, 'unique').include`.",
        run: Compiling(|call| match legacy(call, "unique".into())? {
            Value::Undef => Err(not_found(&[call.argument(0).to_string().as_str()]).into()),
            names => Ok(call
                .compile
                .include(&super::classes::class_names(&[names])?)?
                .into()),
        }),
    },
];

fn lookup(call: &mut CompileCall<'_>) -> Flow<Value> {
    let options = match call.signature {
        2 => Some(call.argument(0)),
        3 => Some(call.argument(1)),
        _ => None,
    };
    // An option has a name in a hash of options, or else a place among the arguments.
    let arguments = call.arguments;
    let given = |name: &str, place: usize| {
        options.map_or(arguments.get(place), |options| options.get(name))
    };
    let table = |name: &str| -> Option<Hash> { options?.get(name)?.as_hash().cloned() };
    let names = call.argument(0).get("name").unwrap_or(call.argument(0));
    let keys: Vec<&str> = names.as_slice().iter().filter_map(Value::as_str).collect();
    let merge = given("merge", 2)
        .map(Merge::from_value)
        .transpose()?
        .flatten();
    let request = Request {
        merge,
        overrides: table("override"),
        defaults: table("default_values_hash"),
        ..Request::default()
    };
    let (value, origin, subject) = match call.compile.look_up(&keys, &request)? {
        Some(found) => (found.value, found.location, "the value of"),
        None => {
            let default = match given("default_value", 3) {
                _ if call.block.is_some() => call.run_block(std::slice::from_ref(names))?,
                Some(default) => default.clone(),
                None => return Err(not_found(&keys).into()),
            };
            (default, None, "the default for")
        }
    };
    if let Some(wanted) = given("value_type", 1).and_then(Value::as_type)
        && !call.compile.may_stand_for(wanted, &value)
    {
        let checked = wanted.check(&value, format_args!("{subject} {}", names.code()));
        checked.map_err(|error| error.related(origin, "the value comes from here"))?;
    }
    Ok(value)
}

/// The `hiera` functions. They take their arguments in one array too, as templates pass them.
fn legacy(call: &mut CompileCall<'_>, merge: Value) -> Flow<Value> {
    let arguments = if call.signature == 3 {
        call.argument(0).as_slice()
    } else {
        call.arguments
    };
    let Some((Value::Str(key), rest)) = arguments.split_first() else {
        bail!("the key must be a String")
    };
    let (default, extra_level) = if call.block.is_some() {
        (None, rest.first())
    } else {
        (rest.first(), rest.get(1))
    };
    let extra_levels = extra_level.map(Value::flattened).unwrap_or_default();
    let extra_levels = extra_levels
        .iter()
        .filter_map(|level| Some(level.as_str()?.into()))
        .collect();
    let request = Request {
        merge: Merge::from_value(&merge)?,
        legacy: true,
        extra_levels,
        ..Request::default()
    };
    call.compile.warn_once(
        "hiera",
        error!("the hiera functions are deprecated").hint("use lookup()"),
    );
    match call.compile.look_up(&[key], &request)? {
        Some(found) => Ok(found.value),
        None if call.block.is_some() => call.run_block(&[key.into()]),
        None => default.cloned().ok_or_else(|| not_found(&[key]).into()),
    }
}

fn not_found(keys: &[&str]) -> Diagnostic {
    let names = keys.join("' or '");
    error!("Hiera has no value for '{names}'")
        .phrased(format_args!(
            "Function lookup() did not find a value for the name '{names}'"
        ))
        .hint("add the key to the data, or give a default")
}
