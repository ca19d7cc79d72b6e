//! A field of a row, or a part of one.

use bunraku_base::{Regex, Result, Str, with_stack};
use bunraku_value::Value;

use super::{Kind, time_format};

/// Between the steps of a path, for `match()`. PuppetDB's patterns see it too.
pub(super) const STEP_SEPARATOR: &str = "#~";

#[derive(Clone)]
pub(crate) struct Field {
    /// As the query wrote it, which is its key in the result.
    pub label: Str,
    pub name: &'static str,
    /// Where a row has it.
    pub place: usize,
    pub kind: Kind,
    /// Keys and indexes: `facts.disks[0]`.
    pub path: Vec<Value>,
    /// With `match()`: it stands for every leaf whose path fits this, and `path` is empty.
    pub pattern: Option<Regex>,
    /// With `to_string()`: the form in which its time is shown.
    pub format: Option<Str>,
}

impl Field {
    pub fn whole(name: &'static str, place: usize, kind: Kind) -> Self {
        Self {
            label: name.into(),
            name,
            place,
            kind,
            path: Vec::new(),
            pattern: None,
            format: None,
        }
    }

    /// Whether it is a field as rows have it, and no part or form of one.
    pub fn is_whole(&self) -> bool {
        self.path.is_empty() && self.pattern.is_none() && self.format.is_none()
    }

    /// `None` if its path leads nowhere.
    pub fn read<'r>(&self, row: &'r [Value]) -> Option<&'r Value> {
        let into = |outer: &'r Value, step: &Value| match (outer, step) {
            (Value::Array(list), Value::Int(index)) => list.get(usize::try_from(*index).ok()?),
            (Value::Array(list), Value::Str(index)) => list.get(index.parse::<usize>().ok()?),
            _ => outer.get(step.as_str()?),
        };
        self.path.iter().try_fold(row.get(self.place)?, into)
    }

    /// As a result shows it.
    pub fn shown(&self, row: &[Value]) -> Value {
        match (self.read(row), &self.format) {
            (Some(Value::Str(time)), Some(format)) => {
                let moment = time.parse().ok();
                let text = moment.and_then(|moment| time_format::format(moment, format).ok());
                text.into()
            }
            (value, _) => value.cloned().unwrap_or_default(),
        }
    }

    /// The leaves that `pattern` stands for.
    pub fn matching_leaves(&self, pattern: &Regex, row: &[Value]) -> Result<Vec<Value>> {
        let mut path = Vec::new();
        if self.name == "trusted" {
            path.push(self.name.into());
        }
        let mut found = Vec::new();
        each_leaf(&mut path, &row[self.place], &mut |path, leaf| {
            let steps: Vec<_> = path.iter().map(Value::to_string).collect();
            if pattern.is_match(&steps.join(STEP_SEPARATOR))? {
                found.push(leaf.clone());
            }
            Ok(())
        })?;
        Ok(found)
    }
}

/// Visits each value inside `value` that is no array or hash, with `path` and the way to it.
pub(crate) fn each_leaf(
    path: &mut Vec<Value>,
    value: &Value,
    visit: &mut dyn FnMut(&[Value], &Value) -> Result<()>,
) -> Result<()> {
    let parts: Vec<(Value, &Value)> = match value {
        Value::Array(list) => (0usize..).map(Value::from).zip(list.iter()).collect(),
        Value::Hash(hash) => hash.iter().map(|(key, part)| (key.clone(), part)).collect(),
        leaf => return visit(path, leaf),
    };
    for (step, part) in parts {
        path.push(step);
        with_stack(|| each_leaf(path, part, visit))?;
        path.pop();
    }
    Ok(())
}
