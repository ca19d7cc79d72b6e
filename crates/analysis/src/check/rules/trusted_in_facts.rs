//! Finds `$facts['trusted']`, which any node can forge.

use bunraku_syntax::ast::Expr;

use super::{Context, Rule, WARNING};
use crate::expressions::fact_read;

pub(super) const RULE: Rule = Rule {
    code: "trusted-in-facts",
    explanation: "`$facts['trusted']` is read in the place of `$trusted`.

```puppet
if $facts['trusted']['certname'] == 'db1.example.test' { }
```

The server fills `$trusted` from the node's certificate. Facts are whatever the node sends, so \
this one is `undef`, or
else a claim that any node can make.",
    expression,
    ..WARNING
};

fn expression<'a>(context: &mut Context<'a>, expr: &'a Expr) {
    if fact_read(expr) == Some("trusted") {
        context
            .report(
                expr.span,
                "a fact named 'trusted' is only what the node claims".into(),
            )
            .suggest(Some("$trusted"));
    }
}
