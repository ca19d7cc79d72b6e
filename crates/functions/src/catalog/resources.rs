//! Functions that declare, realize, tag and ask about resources.

use bunraku_base::{Result, bail};
use bunraku_catalog::Reference;
use bunraku_compiler::function::Body::Compiling;
use bunraku_compiler::function::{Builtin, Compile, CompileCall};
use bunraku_compiler::{Flow, Form, reference_in};
use bunraku_value::{Hash, Type, TypeKind, Value};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "create_resources",
        signatures: &["($type, $resources, $defaults = {})"],
        doc: "Declares a resource for each entry of a hash from titles to attributes. `defaults` \
              fills in the attributes that an entry lacks. A type that starts with `@` or `@@` \
              makes them virtual or exported.",
        run: Compiling(create_resources),
    },
    Builtin {
        name: "realize",
        signatures: &["($reference, *$more)"],
        doc: "Makes virtual resources real. They may be declared later.",
        run: Compiling(realize),
    },
    Builtin {
        name: "defined",
        signatures: &[
            "(Variant[String, Type[CatalogEntry], Type[Type[CatalogEntry]]] $what, \
             Variant[String, Type[CatalogEntry], Type[Type[CatalogEntry]]] *$more)",
        ],
        doc: "Whether any of these is there at this point: a class or resource type by its name, \
              a variable as `'$name'`, or a declared resource or class by its reference.",
        run: Compiling(|call| {
            for what in call.arguments {
                if is_defined(&mut call.compile, what)? {
                    return Ok(true.into());
                }
            }
            Ok(false.into())
        }),
    },
    Builtin {
        name: "tag",
        signatures: &["(*$tags)"],
        doc: "Adds tags to the calling class, node or defined type, and so to what it contains.",
        run: Compiling(|call| {
            call.compile
                .tag_container(&call.arguments.to_vec().into())?;
            Ok(Value::Undef)
        }),
    },
    Builtin {
        name: "tagged",
        signatures: &["(*$tags)"],
        doc: "Whether the calling class, node or defined type, or the catalog so far, has each \
              of these tags.",
        run: Compiling(|call| {
            let has = |tags: &Value| call.compile.is_tagged(&tags.to_string());
            Ok(call.arguments.iter().all(has).into())
        }),
    },
];

fn create_resources(call: &mut CompileCall<'_>) -> Flow<Value> {
    let defaults = if call.arguments.len() > 2 {
        call.hash(2)?.clone()
    } else {
        Hash::default()
    };
    let type_name = call.str(0)?;
    let resources = call.hash(1)?;
    let (form, type_name) = match (type_name.strip_prefix("@@"), type_name.strip_prefix('@')) {
        (Some(name), _) => (Form::Exported, name),
        (None, Some(name)) => (Form::Virtual, name),
        (None, None) => (Form::Regular, type_name),
    };
    call.compile
        .declare(type_name, form, resources, &defaults)?;
    Ok(Value::Undef)
}

fn realize(call: &mut CompileCall<'_>) -> Flow<Value> {
    for value in call.arguments.iter().flat_map(Value::flattened) {
        let Some(reference) = reference_in(&value).or_else(|| Reference::parse(value.as_str()?))
        else {
            bail!("{} is not a reference such as User['name']", value.code());
        };
        call.compile.realize(reference);
    }
    Ok(Value::Undef)
}

/// `defined()` of one argument.
fn is_defined(compile: &mut Compile<'_>, what: &Value) -> Result<bool> {
    if let Some(reference) = reference_in(what) {
        // Puppet finds neither the main class, nor one whose reference came through an attribute.
        let is_attribute = what.as_type().is_some_and(Type::is_attribute);
        let is_missed =
            reference.type_name == "Class" && (reference.title == "main" || is_attribute);
        return Ok(!is_missed && compile.is_declared(&reference)?);
    }
    if let Some(name) = what.as_str() {
        return Ok(match name.strip_prefix('$') {
            Some(variable) => compile.is_set(variable),
            None if name.is_empty() => false,
            None => {
                matches!(name, "main" | "settings")
                    || compile.is_resource_type(name)?
                    || compile.is_class(name)?
            }
        });
    }
    // `Type[Class['x']]` asks whether the class exists, where `Class['x']` asks if it is declared.
    let (data_type, is_type_of) = match what.as_type().map(Type::kind) {
        Some(TypeKind::Type(Some(inner))) => (Some(inner.kind()), true),
        other => (other, false),
    };
    match data_type {
        Some(TypeKind::Resource {
            type_name: Some(name),
            ..
        }) => compile.is_resource_type(name),
        Some(TypeKind::Class(Some(name))) if is_type_of => compile.is_class(name),
        _ => bail!(
            "defined() cannot ask about {what}, which names no particular resource type or class"
        ),
    }
}
