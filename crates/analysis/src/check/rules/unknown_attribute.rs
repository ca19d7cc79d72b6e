//! Finds attributes and parameters that their target does not have.

use bunraku_base::names;

use super::{Context, Declaration, ERROR, Rule};
use crate::project::Target;

pub(super) const RULE: Rule = Rule {
    code: "unknown-attribute",
    explanation: "A resource, class or EPP template is given an attribute that it does not have.

```puppet
file { '/etc/queue.conf': soruce => 'puppet:///modules/queue/queue.conf' }
```

This covers declarations, defaults, overrides, collectors, `epp`, `ensure_resource` and \
`create_resources`. The
attributes of a Ruby type are read from its text. If the type computes them, any attribute is let \
pass.",
    declaration,
    ..ERROR
};

fn declaration<'a>(context: &mut Context<'a>, declaration: &Declaration<'a>) {
    let target = &declaration.target;
    if let Target::Plugin { declared, .. } = target
        && declared.is_open
    {
        return;
    }
    let is_primitive = matches!(target, Target::Native(_) | Target::Plugin { .. });
    let known = target.names();
    let noun = if is_primitive {
        "attribute"
    } else {
        "parameter"
    };
    let added = &context.project.plugins.added_attributes;
    for argument in &declaration.arguments.given {
        let name = argument.name;
        if known.contains(&name.as_str()) || (is_primitive && added.contains(name)) {
            continue;
        }
        let message = format!("{} has no {noun} '{name}'", target.described());
        context
            .report(argument.span, message)
            .suggest(names::nearest(name, &known));
    }
}
