//! The attributes that a Ruby file gives its resource type.

use bunraku_base::Str;

use super::{Call, Kind, Node, Outline};

/// The calls in the body of a type that are sure not to declare an attribute out of sight.
const HARMLESS: &str = "@doc desc doc feature validate require require_relative private public \
                        autorequire autobefore autonotify autosubscribe apply_to_all \
                        apply_to_device apply_to_host attr_accessor attr_reader attr_writer \
                        @isomorphic isomorphic ensurable newparam newproperty newcheck";

#[derive(Default)]
pub(crate) struct PluginType {
    /// Each with the place of its declaration.
    pub attributes: Vec<(Str, usize)>,
    /// It may have further attributes, which only running it would show.
    pub is_open: bool,
}

impl PluginType {
    pub fn read(text: &str) -> Self {
        let outline = Outline::read(text);
        let calls = outline.all_calls(&outline.top);
        let declared = calls.iter().find_map(|call| match call.name {
            "newtype" => Some(Self::classic(&outline, call, &calls)),
            "register_type" => Self::of_resource_api(&outline, call),
            _ => None,
        });
        let mut found = declared.unwrap_or(Self {
            is_open: true,
            ..Self::default()
        });
        found.is_open |= outline.unbalanced.is_some();
        found
    }

    fn classic(outline: &Outline<'_>, newtype: &Call<'_>, calls: &[Call<'_>]) -> Self {
        let is_harmless = |statement: &Vec<Node>| match outline.call(statement) {
            Some(call) => {
                let is_assignment = statement.get(1).is_some_and(|node| outline.is(node, "="));
                is_assignment || HARMLESS.split(' ').any(|name| name == call.name)
            }
            None => ["def", "class", "module"]
                .iter()
                .any(|opener| outline.source(statement).starts_with(opener)),
        };
        let is_open = newtype
            .block
            .is_none_or(|block| !block.statements.iter().all(is_harmless));
        let mut found = Self {
            attributes: vec![("provider".into(), newtype.range.start)],
            is_open,
        };
        let mut seen = 0;
        for call in calls {
            match (call.name, outline.subject(call)) {
                ("ensurable", _) => found.attributes.push(("ensure".into(), call.range.start)),
                ("newparam" | "newproperty" | "newcheck", Some(name)) => {
                    found.attributes.push((name.into(), call.range.start));
                    seen += 1;
                }
                _ => {}
            }
        }
        // A type that can say whether it exists is ensurable by itself.
        if let Some(at) = outline.text.find("def exists?") {
            found.attributes.push(("ensure".into(), at));
        }
        // If the words are there more often than the calls that were understood, some are hidden.
        let declares = |word: &str| matches!(word, "newparam" | "newproperty" | "newcheck");
        let tokens = super::tokens(outline.text);
        let written = tokens
            .iter()
            .filter(|token| token.kind != Kind::Comment && declares(outline.at(&token.content)));
        found.is_open |=
            written.count() != seen || outline.option(&newtype.arguments, "parent").is_some();
        found
    }

    fn of_resource_api(outline: &Outline<'_>, call: &Call<'_>) -> Option<Self> {
        let [hash] = outline.option(&call.arguments, "attributes")? else {
            return None;
        };
        let items = outline.items(outline.group(hash, "{")?);
        let pairs = outline.pairs(&items);
        let start = |value: &[Node]| value.first().map_or(0, |node| node.range().start);
        let mut attributes: Vec<_> = pairs
            .iter()
            .map(|&(name, value)| (name.into(), start(value)))
            .collect();
        attributes.push(("provider".into(), call.range.start));
        Some(Self {
            attributes,
            is_open: pairs.len() != items.len(),
        })
    }
}
