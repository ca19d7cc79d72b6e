//! What each path below `/pdb/query/v4` asks for.

/// Those whose rows are of active nodes, unless the query says otherwise.
const OF_ACTIVE_NODES: [&str; 10] = [
    "nodes",
    "facts",
    "fact-contents",
    "factsets",
    "inventory",
    "resources",
    "edges",
    "package-inventory",
    "catalog-inputs",
    "catalog-input-contents",
];
const OF_ALL_NODES: [&str; 3] = ["catalogs", "reports", "events"];
const OF_NO_NODE: [&str; 5] = [
    "environments",
    "producers",
    "packages",
    "fact-names",
    "fact-paths",
];

pub(super) struct Endpoint<'p> {
    pub entity: &'p str,
    /// Fields, and the values that the path gives them.
    pub tests: Vec<(&'static str, &'p str)>,
    /// Inactive nodes count too.
    pub takes_any_state: bool,
    pub form: Form<'p>,
    /// The row that the path leads through, which must exist.
    pub parent: Option<Box<Endpoint<'p>>>,
}

/// What the answer is made of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form<'p> {
    Rows,
    /// The one row that the path names.
    Row,
    /// The `data` in this field of that row.
    Data(&'p str),
    EventCounts,
    AggregateEventCounts,
}

impl<'p> Endpoint<'p> {
    fn of(entity: &'p str, form: Form<'p>) -> Self {
        Self {
            entity,
            tests: Vec::new(),
            takes_any_state: OF_ALL_NODES.contains(&entity),
            form,
            parent: None,
        }
    }

    fn row(entity: &'p str, name: &'p str) -> Self {
        let key = match entity {
            "environments" | "producers" => "name",
            "reports" => "hash",
            _ => "certname",
        };
        Self {
            takes_any_state: key != "name",
            ..Self::of(entity, Form::Row).with(key, name)
        }
    }

    fn with(mut self, field: &'static str, value: &'p str) -> Self {
        self.tests.push((field, value));
        self
    }

    /// `None` if the path leads nowhere.
    pub fn at(steps: &[&'p str]) -> Option<Self> {
        let rows = |entity| Self::of(entity, Form::Rows);
        let is_entity = |name| {
            [&OF_ACTIVE_NODES[..], &OF_ALL_NODES, &OF_NO_NODE]
                .concat()
                .contains(&name)
        };
        let below = |field| {
            Some(Self {
                parent: Some(Self::row(steps[0], steps[1]).into()),
                ..Self::at(&steps[2..])?.with(field, steps[1])
            })
        };
        match *steps {
            ["event-counts"] => Some(Self::of("events", Form::EventCounts)),
            ["aggregate-event-counts"] => Some(Self::of("events", Form::AggregateEventCounts)),
            [entity] if is_entity(entity) => Some(rows(entity)),
            ["facts", name] => Some(rows("facts").with("name", name)),
            ["facts", name, value] => Some(rows("facts").with("name", name).with("value", value)),
            ["resources", kind] => Some(rows("resources").with("type", kind)),
            ["resources", kind, title] => {
                Some(rows("resources").with("type", kind).with("title", title))
            }
            ["package-inventory", node] => Some(Self {
                form: Form::Rows,
                ..Self::row(steps[0], node)
            }),
            [
                "nodes" | "catalogs" | "factsets" | "environments" | "producers",
                name,
            ] => Some(Self::row(steps[0], name)),
            ["reports", hash, field @ ("logs" | "metrics")] => Some(Self {
                form: Form::Data(field),
                ..Self::row("reports", hash)
            }),
            ["reports", _, "events"] => below("report"),
            ["factsets", node, "facts"] => Some(Self {
                form: Form::Rows,
                parent: Some(Self::row("factsets", node).into()),
                ..Self::row("factsets", node)
            }),
            ["nodes", _, "facts" | "resources", ..]
            | ["catalogs", _, "edges" | "resources", ..] => below("certname"),
            [
                "environments",
                _,
                "facts" | "resources" | "reports" | "events",
                ..,
            ] => below("environment"),
            ["producers", _, "factsets" | "catalogs" | "reports", ..] => below("producer"),
            _ => None,
        }
    }
}
