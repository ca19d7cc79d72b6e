//! Functions that call a lambda once at most.

use bunraku_compiler::function::Body::Evaluating;
use bunraku_compiler::function::Builtin;
use bunraku_value::Value;

pub const FUNCTIONS: &[Builtin] = &[
    Builtin {
        name: "with",
        signatures: &["(*$arguments, Callable $block)"],
        doc: "Calls the lambda with the arguments, which makes a scope for local variables.",
        run: Evaluating(|call| call.run_block(call.arguments)),
    },
    Builtin {
        name: "then",
        signatures: &["($value, Callable[1, 1] $block)"],
        doc: "Calls the lambda with the value, unless that is `undef`.",
        run: Evaluating(|call| {
            if call.argument(0).is_undef() {
                Ok(Value::Undef)
            } else {
                call.run_block(call.arguments)
            }
        }),
    },
    Builtin {
        name: "lest",
        signatures: &["($value, Callable[0, 0] $block)"],
        doc: "Gives the value, or what the lambda gives if the value is `undef`.",
        run: Evaluating(|call| {
            if call.argument(0).is_undef() {
                call.run_block(&[])
            } else {
                Ok(call.argument(0).clone())
            }
        }),
    },
    Builtin {
        name: "unwrap",
        signatures: &["($value, Optional[Callable] $block)"],
        doc: "Gives what a `Sensitive` hides, or hands it to the lambda. Any other value passes \
              unchanged.",
        run: Evaluating(|call| super::through_block(call, call.argument(0).unwrapped().clone())),
    },
];
