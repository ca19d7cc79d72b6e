//! Seeded property tests of the type system.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::Type;
use crate::{Value, hash, rich};

fn of(name: &str, parameters: &[Value]) -> Type {
    let base = Type::builtin(name).unwrap();
    if parameters.is_empty() {
        base
    } else {
        base.parameterize(parameters).unwrap()
    }
}

fn tree() -> Type {
    let tree = Type::alias("Tree");
    tree.resolve(Type::array_of(Type::variant([
        of("Integer", &[]),
        tree.clone(),
    ])))
    .unwrap();
    tree
}

fn many_types(count: usize) -> Vec<Type> {
    let bare = "Any Undef NotUndef Scalar ScalarData Data RichData Numeric Integer Float String \
                Boolean Collection Type";
    let mut leaves: Vec<_> = bare.split(' ').map(|name| of(name, &[])).collect();
    leaves.extend([
        of("Integer", &[1.into(), 5.into()]),
        of("Integer", &[0.into()]),
        of("String", &[1.into()]),
        tree(),
    ]);
    leaves.extend([
        of("Enum", &["a".into()]),
        of("Enum", &["a".into(), "b".into()]),
        of("Pattern", &["a".into()]),
    ]);
    let types = prop::sample::select(leaves).prop_recursive(2, 6, 2, |inner| {
        (0..9, inner.clone(), inner).prop_map(|(shape, a, b)| {
            match (shape, Value::from(a), Value::from(b)) {
                (0, a, _) => of("Optional", &[a]),
                (1, a, _) => of("Array", &[a]),
                (2, a, _) => of("Array", &[a, 1.into(), 2.into()]),
                (3, a, _) => of("Type", &[a]),
                (4, a, b) => of("Hash", &[a, b]),
                (5, a, b) => of("Tuple", &[a, b]),
                (6, a, _) => of("Struct", &[hash! { "a" => a }.into()]),
                (_, a, b) => of("Variant", &[a, b]),
            }
        })
    });
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| types.new_tree(&mut runner).unwrap().current())
        .collect()
}

#[test]
fn assignability_is_reflexive_and_transitive() {
    let types = many_types(250);
    let copies = many_types(250);
    let accepts: Vec<Vec<bool>> = types
        .iter()
        .map(|a| copies.iter().map(|b| a.is_assignable(b)).collect())
        .collect();
    for (a, row) in accepts.iter().enumerate() {
        assert!(row[a], "{}", types[a]);
        for b in (0..types.len()).filter(|b| row[*b]) {
            for c in (0..types.len()).filter(|c| accepts[b][*c]) {
                assert!(row[c], "{} >= {} >= {}", types[a], types[b], types[c]);
            }
        }
    }
}

#[test]
fn a_value_is_an_instance_of_what_is_inferred_from_it() {
    crate::arbitrary::for_many_values(|value| {
        let reduced = (!value.any_part(&Value::is_undef)).then(|| Type::reduced(value));
        for inferred in reduced.into_iter().chain([Type::detailed(value)]) {
            assert!(inferred.is_instance(value), "{value:?} {inferred}");
        }
    });
}

#[test]
fn types_survive_as_rich_data() {
    for original in many_types(300)
        .into_iter()
        .filter(|one| !one.brief().contains("Data") && !one.brief().contains("Tree"))
    {
        let data = rich::to_rich_data(&original.clone().into());
        assert_eq!(
            rich::from_rich_data(&data, &mut |_| unreachable!()).unwrap(),
            original.into()
        );
    }
}

#[test]
fn an_alias_that_leads_only_to_itself_is_refused() {
    let a = Type::alias("A");
    let b = Type::alias("B");
    a.resolve(b.clone()).unwrap();
    assert!(b.resolve(a.clone()).is_err());
    b.resolve(Type::variant([a.clone(), of("Integer", &[])]))
        .unwrap();
    assert!(a.is_instance(&1.into()) && !a.is_instance(&"1".into()));
}

#[test]
fn a_mismatch_names_the_path_and_hides_secrets() {
    let host = of("Struct", &[hash! { "port" => of("Integer", &[]) }.into()]);
    let hosts = Type::optional(Type::hash_of(of("String", &[]), host));
    let message = |port: Value| {
        hosts
            .check(&hash! { "a" => hash! { "port" => port } }.into(), "$vhosts")
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        message("80".into()),
        "$vhosts['a']['port'] must be Integer, not the String '80'; write it without quotes"
    );
    assert_eq!(
        message(Value::sensitive("x".into())),
        "$vhosts['a']['port'] must be Integer, not a Sensitive value"
    );
}
