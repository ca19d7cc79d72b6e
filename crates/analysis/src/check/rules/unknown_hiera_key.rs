//! Finds keys in Hiera's data that nothing reads.

use bunraku_base::{Str, names};

use super::{Context, Entry, Rule, WARNING};

pub(super) const RULE: Rule = Rule {
    code: "unknown-hiera-key",
    explanation: "\
A Hiera key has the form of a class's parameter, but no class has it and nothing looks it up.

```yaml
queue::prot: 5672
```

Such a value has no effect. A key counts as looked up if a manifest, template, Ruby function or \
other data names it, or
if a manifest builds a string that could be it. Keys without `::` are let pass.",
    data,
    ..WARNING
};

fn data(context: &mut Context<'_>, entry: &Entry<'_>) {
    let project = context.project;
    let key = entry.key;
    let Some((class_name, name)) = key.rsplit_once("::") else {
        return;
    };
    let fits =
        |(start, end): &(Str, Str)| key.starts_with(start.as_str()) && key.ends_with(end.as_str());
    if project.parameter_of_key(key).is_some()
        || project.mentions.keys.contains(key)
        || project.plugins.keys.contains(key)
        || project.mentions.key_patterns.iter().any(fits)
    {
        return;
    }
    let (message, near) = match project.class(class_name) {
        Some(class) => {
            let near = names::nearest(
                name,
                class.parameters.iter().map(|parameter| &parameter.name),
            );
            (
                format!("the class '{class_name}' has no parameter '{name}'"),
                near.map(|near| format!("{class_name}::{near}")),
            )
        }
        None => {
            let having = project.classes().filter(|class| {
                class
                    .parameters
                    .iter()
                    .any(|parameter| parameter.name == name)
            });
            let near = names::nearest(class_name, having.map(|class| class.name.as_str()));
            if context.excuses(class_name, true, near) {
                return;
            }
            (
                format!("there is no class '{class_name}'"),
                near.map(|near| format!("{near}::{name}")),
            )
        }
    };
    let near = near.or_else(|| {
        names::nearest(key, &project.mentions.keys)
            .filter(|near| project.class(near).is_none())
            .map(ToString::to_string)
    });
    context
        .report_in_line(entry.line, key, format!("nothing reads '{key}': {message}"))
        .suggest(near);
}
