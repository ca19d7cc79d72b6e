//! Seeded plain data for round-trip tests, rich in text that needs quoting.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::Value;

const PIECES: &[&str] = &[
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "\r",
    ":",
    ": ",
    " #",
    "-",
    "- ",
    "'",
    "\"",
    "\\",
    "<<",
    "~",
    "yes",
    "null",
    "0",
    "1",
    "8",
    ".",
    ",",
    "_",
    "0x",
    "e+1",
    "2020-01-02",
    "é",
    "😀",
    "\u{85}",
    "\u{2028}",
    "\0",
    "word",
    "---",
    "[",
    "*",
    "%",
    "several words that make a line long enough to fold ",
];

pub(crate) fn for_many_values(check: impl Fn(&Value)) {
    let text = || {
        prop::collection::vec(prop::sample::select(PIECES), 0..6).prop_map(|pieces| pieces.concat())
    };
    let scalar = prop_oneof![
        1 => any::<Option<bool>>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        9 => text().prop_map(Value::from),
    ];
    let values = scalar.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            inner
                .clone()
                .prop_map(|shared| vec![shared.clone(), shared].into()),
            prop::collection::vec((text(), inner), 0..4)
                .prop_map(|pairs| Value::Hash(pairs.into_iter().collect())),
        ]
    });
    let mut runner = TestRunner::deterministic();
    for _ in 0..1500 {
        check(&values.new_tree(&mut runner).unwrap().current());
    }
}
