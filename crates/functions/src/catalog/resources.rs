//! Functions that declare, realize, tag and ask about resources.

use bunraku_base::{Result, bail, error};
use bunraku_catalog::Reference;
use bunraku_compiler::function::{Builtin, Call};
use bunraku_compiler::{Compiler, Form, reference_in};
use bunraku_value::{Hash, Type, TypeKind, Value};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "create_resources",
        signatures: &["($type, $resources, $defaults = {})"],
        doc: "Declares a resource for each entry of a hash from titles to attributes. `defaults` fills in the \
              attributes that an entry lacks. A type that starts with `@` or `@@` makes them virtual or exported.",
        run: |call| {
            let defaults = call.arguments.get(2).map(|_| call.hash(2)).transpose()?;
            create_resources(call.compiler, call.str(0)?, call.hash(1)?, defaults)
                .map(|_| Value::Undef)
        },
    },
    Builtin {
        name: "realize",
        signatures: &["($reference, *$more)"],
        doc: "Makes virtual resources real. They may be declared later.",
        run: realize,
    },
    Builtin {
        name: "defined",
        signatures: &[
            "(Variant[String, Type[CatalogEntry], Type[Type[CatalogEntry]]] $what, Variant[String, Type[CatalogEntry], Type[Type[CatalogEntry]]] *$more)",
        ],
        doc: "Whether any of these is there at this point: a class or resource type by its name, a variable as \
              `'$name'`, or a declared resource or class by its reference.",
        run: |call| {
            for what in call.arguments {
                if is_defined(call.compiler, what)? {
                    return Ok(true.into());
                }
            }
            Ok(false.into())
        },
    },
    Builtin {
        name: "tag",
        signatures: &["(*$tags)"],
        doc: "Adds tags to the calling class, node or defined type, and so to what it contains.",
        run: |call| {
            call.compiler
                .tag_container(&call.arguments.to_vec().into())
                .map(|()| Value::Undef)
        },
    },
    Builtin {
        name: "tagged",
        signatures: &["(*$tags)"],
        doc: "Whether the calling class, node or defined type, or the catalog so far, has each of these tags.",
        run: |call| {
            let has = |tags: &Value| call.compiler.is_tagged(&tags.to_string());
            Ok(call.arguments.iter().all(has).into())
        },
    },
];

/// Gives the references of what it declared.
pub fn create_resources(
    compiler: &mut Compiler,
    type_name: &str,
    resources: &Hash,
    defaults: Option<&Hash>,
) -> Result<Vec<Value>> {
    let (form, type_name) = match (type_name.strip_prefix("@@"), type_name.strip_prefix('@')) {
        (Some(name), _) => (Form::Exported, name),
        (None, Some(name)) => (Form::Virtual, name),
        (None, None) => (Form::Regular, type_name),
    };
    let mut references = Vec::new();
    for (titles, attributes) in resources.iter() {
        let Value::Hash(attributes) = attributes else {
            bail!(
                "the attributes of {type_name} '{titles}' must be a Hash, not {}",
                attributes.described()
            );
        };
        let mut merged = defaults.cloned().unwrap_or_default();
        merged.make_mut().extend(
            attributes
                .iter()
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        references.push(compiler.declare(type_name, form, &titles.flattened(), &merged)?);
    }
    Ok(references.concat())
}

fn realize(call: &mut Call<'_>) -> Result<Value> {
    for value in call.arguments.iter().flat_map(Value::flattened) {
        let reference = reference_in(&value).or_else(|| Reference::parse(value.as_str()?));
        call.compiler.realize(
            reference.ok_or_else(|| {
                error!("{} is not a reference such as User['name']", value.code())
            })?,
        );
    }
    Ok(Value::Undef)
}

pub fn is_defined(compiler: &mut Compiler, what: &Value) -> Result<bool> {
    if let Some(reference) = reference_in(what) {
        return Ok(reference.to_string() != "Class[main]" && compiler.is_declared(&reference)?);
    }
    if let Some(name) = what.as_str() {
        return Ok(match name.strip_prefix('$') {
            Some(variable) => compiler.is_set(variable),
            None if name.is_empty() => false,
            None => {
                matches!(name, "main" | "settings")
                    || compiler.is_resource_type(name)?
                    || compiler.is_class(name)?
            }
        });
    }
    let (data_type, is_type_of) = match what.as_type().map(Type::kind) {
        Some(TypeKind::Type(Some(inner))) => (Some(inner.kind()), true),
        other => (other, false),
    };
    match data_type {
        Some(TypeKind::Resource {
            type_name: Some(name),
            ..
        }) => compiler.is_resource_type(name),
        Some(TypeKind::Class(Some(name))) if is_type_of => compiler.is_class(name),
        _ => bail!(
            "defined() cannot ask about {what}, which names no particular resource type or class"
        ),
    }
}
