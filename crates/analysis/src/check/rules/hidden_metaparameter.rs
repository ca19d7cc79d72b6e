//! Finds parameters that have the name of a metaparameter.

use bunraku_catalog::schema::METAPARAMETERS;
use bunraku_syntax::ast::{Definition, DefinitionKind};

use super::{Context, Rule, WARNING};

pub(super) const RULE: Rule = Rule {
    code: "hidden-metaparameter",
    explanation: "A parameter of a class or defined type has the name of a metaparameter.

```puppet
define queue::job (String $schedule) { }
```

The value keeps its usual effect as well: here every resource inside would be bound to a \
`Schedule` of that name. Give
the parameter another name.",
    definition,
    ..WARNING
};

fn definition<'a>(context: &mut Context<'a>, definition: &'a Definition) {
    if !matches!(
        definition.kind,
        DefinitionKind::Class { .. } | DefinitionKind::DefinedType
    ) {
        return;
    }
    for parameter in &definition.parameters {
        if METAPARAMETERS.contains(&parameter.name.as_str()) {
            let message = format!("'${}' hides the metaparameter of that name", parameter.name);
            context
                .report(parameter.span, message)
                .hint("its value also acts as the metaparameter: use another name");
        }
    }
}
