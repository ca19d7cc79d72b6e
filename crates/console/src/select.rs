//! Queries as trees, in which what a user typed is never syntax, and the fields of their rows.

use bunraku_base::Result;
use bunraku_store::Store;
use bunraku_value::Value;
use jiff::Timestamp;

use crate::show::plain;

/// A node of a query's tree: an operator and its operands.
macro_rules! clause {
    ($($part:expr),+ $(,)?) => {
        bunraku_value::Value::from_iter([$(bunraku_value::Value::from($part)),+])
    };
}
pub(crate) use clause;

/// A query in the making.
#[derive(Clone)]
pub(crate) struct Select {
    entity: &'static str,
    conditions: Vec<Value>,
    order: Vec<Value>,
}

impl Select {
    pub fn from(entity: &'static str) -> Self {
        Self {
            entity,
            conditions: Vec::new(),
            order: Vec::new(),
        }
    }

    /// The rows of one node, whether it is active or not.
    pub fn of_node(entity: &'static str, name: &str) -> Self {
        Self::from(entity).equal("certname", name).inactive_too()
    }

    pub fn inactive_too(self) -> Self {
        self.equal("node_state", "any")
    }

    pub fn when(mut self, condition: Value) -> Self {
        self.conditions.push(condition);
        self
    }

    pub fn equal(self, field: &str, value: impl Into<Value>) -> Self {
        self.when(clause!["=", field, value.into()])
    }

    pub fn ascending(mut self, field: &str) -> Self {
        self.order.push(clause![field, "asc"]);
        self
    }

    pub fn descending(mut self, field: &str) -> Self {
        self.order.push(clause![field, "desc"]);
        self
    }

    fn extract(&self, fields: Value) -> Vec<Value> {
        let mut extract = vec!["extract".into(), fields];
        match self.conditions.as_slice() {
            [] => {}
            [only] => extract.push(only.clone()),
            all => extract.push(joined("and", all)),
        }
        vec![
            "from".into(),
            self.entity.into(),
            extract.into_iter().collect(),
        ]
    }

    /// The condition that a row's node has a row in this.
    pub fn has_node(&self) -> Value {
        let names = Value::from_iter(self.extract("certname".into()));
        clause!["in", "certname", names]
    }

    /// `fields` are separated by commas.
    pub fn rows(
        &self,
        store: &dyn Store,
        fields: &str,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<Value>> {
        let fields: Vec<_> = fields.split(',').map(str::trim).collect();
        self.rows_of(store, &fields, offset, limit)
    }

    pub fn rows_of(
        &self,
        store: &dyn Store,
        fields: &[&str],
        offset: usize,
        limit: usize,
    ) -> Result<Vec<Value>> {
        let mut tree = self.extract(fields.iter().copied().collect());
        if !self.order.is_empty() {
            tree.push(clause!["order_by", Value::from_iter(self.order.clone())]);
        }
        tree.push(clause!["limit", limit]);
        if offset > 0 {
            tree.push(clause!["offset", offset]);
        }
        Ok(store.query(&Value::from_iter(tree))?.as_slice().to_vec())
    }

    pub fn first(&self, store: &dyn Store, fields: &str) -> Result<Option<Value>> {
        Ok(self.rows(store, fields, 0, 1)?.pop())
    }

    pub fn count(&self, store: &dyn Store) -> Result<usize> {
        let tree = self.extract(clause![clause!["function", "count"]]);
        let rows = store.query(&Value::from_iter(tree))?;
        let count = rows
            .as_slice()
            .first()
            .and_then(|row| row.field("count").as_int());
        Ok(count.unwrap_or(0) as usize)
    }
}

pub(crate) fn joined(operator: &str, conditions: &[Value]) -> Value {
    std::iter::once(Value::from(operator))
        .chain(conditions.iter().cloned())
        .collect()
}

/// The condition that a field holds this text, in any case.
pub(crate) fn contains(field: &str, text: &str) -> Value {
    let mut pattern = String::from("(?i)");
    for letter in text.chars() {
        if r"\.+*?()|[]{}^$".contains(letter) {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    clause!["~", field, pattern]
}

/// The fields of a row. Nodes fill most of them, so any may be missing or of another type.
pub(crate) trait Row {
    fn field(&self, name: &str) -> &Value;

    fn text(&self, name: &str) -> String {
        plain(self.field(name))
    }

    fn is(&self, name: &str) -> bool {
        self.field(name).as_bool() == Some(true)
    }

    fn time(&self, name: &str) -> Option<Timestamp> {
        self.field(name).as_str()?.parse().ok()
    }

    /// A list that PuppetDB gives as `{data, href}`.
    fn list(&self, name: &str) -> &[Value] {
        let data = self.field(name).field("data").as_array();
        data.map_or(&[], |list| list)
    }
}

impl Row for Value {
    fn field(&self, name: &str) -> &Value {
        static UNDEF: Value = Value::Undef;
        self.get(name).unwrap_or(&UNDEF)
    }
}
