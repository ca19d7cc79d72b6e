//! Functions of data types.

use bunraku_base::bail;
use bunraku_compiler::Flow;
use bunraku_compiler::function::Body::{Evaluating, Pure};
use bunraku_compiler::function::{Builtin, Call};
use bunraku_value::types::phrases;
use bunraku_value::{Type, TypeKind, Value};

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "new",
        signatures: &["(Type $type, *$arguments, Optional[Callable] $block)"],
        doc: "Makes a value of the type, as `Integer('0x10')` or `Integer.new('0x10')`, and \
              gives it or hands it to the lambda. [Data types](data-types.md) lists what each \
              type takes.",
        run: Evaluating(|call| create(call, call.data_type(0)?, call.rest(1))),
    },
    Builtin {
        name: "convert_to",
        signatures: &["($value, Type $type, *$arguments, Optional[Callable[1, 1]] $block)"],
        doc: "As `new`, with the value first, for chains of calls.",
        run: Evaluating(|call| {
            create(
                call,
                call.data_type(1)?,
                &[&call.arguments[..1], call.rest(2)].concat(),
            )
        }),
    },
    Builtin {
        name: "type",
        signatures: &["($value, Enum[detailed, reduced, generalized] $detail = 'detailed')"],
        doc: "The value's type. `reduced` gives a collection's elements one common type, and \
              `generalized` also drops ranges and sizes.",
        run: Pure(|call| {
            Ok(Value::from(match call.argument(1).as_str() {
                Some("reduced") => Type::reduced(call.argument(0)),
                Some("generalized") => Type::reduced(call.argument(0)).generalized(),
                _ => Type::detailed(call.argument(0)),
            }))
        }),
    },
    Builtin {
        name: "assert_type",
        signatures: &["(Variant[Type, String] $type, $value, Optional[Callable[2, 2]] $block)"],
        doc: "Gives the value if it is of the type, and otherwise fails. A lambda gets the \
              expected and the actual type instead, and supplies the result.",
        run: Evaluating(assert_type),
    },
    Builtin {
        name: "annotate",
        signatures: &[
            "(Type[Annotation] $type, $object, Optional[Callable[0, 0]] $block)",
            "(Type[Annotation] $type, $object, \
             Variant[Enum[clear], Hash[String[1], Any]] $attributes)",
        ],
        doc: "Gives an object's annotation of this type. The lambda supplies the attributes if \
              there is none yet; a hash replaces it, and `'clear'` removes it.",
        run: Evaluating(annotate),
    },
];

/// The new value, or what the lambda makes of it.
fn create(call: &mut Call<'_>, data_type: &Type, arguments: &[Value]) -> Flow<Value> {
    let value = data_type.create(arguments, &mut |text| call.parse_type(text))?;
    super::through_block(call, value)
}

fn assert_type(call: &mut Call<'_>) -> Flow<Value> {
    let wanted = match call.argument(0) {
        Value::Type(wanted) => wanted.clone(),
        _ => call.parse_type(call.str(0)?)?,
    };
    match wanted.mismatch(call.argument(1)) {
        None => Ok(call.argument(1).clone()),
        Some(_) if call.block.is_some() => {
            call.run_block(&[wanted.into(), Type::detailed(call.argument(1)).into()])
        }
        Some(mismatch) => {
            let phrase = phrases::of_value("assert_type():", &wanted, call.argument(1));
            let error = mismatch.about("the value").context("assert_type()");
            Err(error.phrased(phrase).into())
        }
    }
}

/// An instance keeps annotations that code attaches. A type has only those that it declares.
fn annotate(call: &mut Call<'_>) -> Flow<Value> {
    let kind = call.data_type(0)?;
    let create = |call: &mut Call<'_>, attributes: Value| {
        kind.create(&[attributes], &mut |text| call.parse_type(text))
    };
    let object = match (
        call.argument(1),
        call.argument(1).as_type().map(|one| one.resolved().kind()),
    ) {
        (Value::Object(object), _) => object,
        (
            _,
            Some(TypeKind::Object {
                definition: Some(definition),
                ..
            }),
        ) if call.signature == 0 && call.block.is_none() => {
            let declared = definition
                .description()
                .get_str("annotations")
                .and_then(|all| all.as_hash()?.get(call.argument(0)));
            let annotation = declared.map(|attributes| create(call, attributes.clone()));
            return Ok(annotation.transpose()?.into());
        }
        (other, _) => bail!(
            "only instances of object types can be annotated here, not {}",
            other.described()
        ),
    };
    let attributes = match (object.annotation(kind), call.argument(2)) {
        // The only string that the signature takes is `clear`.
        (old, Value::Str(_)) => {
            object.annotate(kind, Value::Undef);
            return Ok(old);
        }
        (_, Value::Hash(attributes)) => attributes.clone().into(),
        (Value::Undef, _) if call.block.is_some() => call.run_block(&[])?,
        (known, _) => return Ok(known),
    };
    let annotation = create(call, attributes)?;
    object.annotate(kind, annotation.clone());
    Ok(annotation)
}
