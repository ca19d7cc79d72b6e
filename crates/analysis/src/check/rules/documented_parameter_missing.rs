//! Finds `@param` tags for parameters that do not exist.

use bunraku_base::names;
use bunraku_syntax::ast::{Definition, DefinitionKind};

use super::{Context, Rule, WARNING};
use crate::docstring::{Docstring, comment_above};

pub(super) const RULE: Rule = Rule {
    code: "documented-parameter-missing",
    explanation: "A `@param` tag describes a parameter that does not exist.

```puppet
# @param old_name No longer here.
class queue (Integer $port = 5672) { }
```

Remove the tag, or give it the parameter's present name. `name` and `title` may always be \
described.",
    definition,
    ..WARNING
};

fn definition<'a>(context: &mut Context<'a>, definition: &'a Definition) {
    let (comment, line_count) =
        comment_above(definition.source.text(), definition.span.start as usize);
    if !comment.contains("@param")
        || matches!(
            definition.kind,
            DefinitionKind::TypeAlias { .. } | DefinitionKind::Node { .. }
        )
    {
        return;
    }
    let docstring = Docstring::parse(&comment);
    let first_line = definition.location().line() as usize - line_count;
    let declared = || {
        definition
            .parameters
            .iter()
            .map(|parameter| parameter.name.as_str())
    };
    for tag in docstring.all("param") {
        let name = tag.name();
        if !declared()
            .chain(["name", "title", ""])
            .any(|known| known == name)
        {
            let undocumented = declared().filter(|name| docstring.parameter(name).is_none());
            let message = format!(
                "'{name}' is documented, but the {} '{}' has no such parameter",
                definition.kind.noun(),
                definition.name
            );
            context
                .report_in_line((first_line + tag.line) as u32, name, message)
                .suggest(names::nearest(name, undocumented));
        }
    }
}
