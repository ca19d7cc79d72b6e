//! Facts, resources, packages and inputs. Each is stored once, however many nodes hold it.

use bunraku_base::{Map, Result, Str};
use bunraku_value::{Value, json};

use super::pool::{Cell, Connection};
use super::write::Node;
use super::{digest, index_key, number_list, placeholders};
use crate::report::list;

const DIGESTS_AT_ONCE: usize = 200;
/// How many bits of a slot come from a part's name.
const NAME_BITS: u32 = 20;

/// The numbers are stored. Those of one list that a node replaces as a whole are neighbours.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PartKind {
    Fact = 0,
    Resource = 1,
    Export = 2,
    Package = 3,
    Input = 4,
}

pub(super) const RESOURCES: &[PartKind] = &[PartKind::Resource, PartKind::Export];

impl PartKind {
    /// Where a node holds the parts of this name, so that an index finds them. Other names may
    /// share the slot.
    pub fn slot(self, name: &str) -> i64 {
        let mut sum = flate2::Crc::new();
        sum.update(name.as_bytes());
        ((self as i64) << NAME_BITS) + i64::from(sum.sum() >> (32 - NAME_BITS))
    }
}

/// The condition on the table `holdings`, as `h`, for all parts of these kinds.
pub(super) fn slots_of(kinds: &[PartKind]) -> String {
    let numbers = || kinds.iter().map(|kind| *kind as i64);
    let first = numbers().min().unwrap_or(0) << NAME_BITS;
    let end = (numbers().max().unwrap_or(0) + 1) << NAME_BITS;
    format!("h.slot >= {first} AND h.slot < {end}")
}

pub(super) struct Part {
    kind: PartKind,
    /// A fact's or a package's name, or a resource's or an input's type.
    name: Str,
    /// A resource's title, or a fact's value if that is text.
    title: Option<Str>,
    /// In JSON. For a fact it is a pair of the name and the value, and else the fields of its row.
    data: String,
    pub digest: Str,
    pub value: Value,
}

impl Part {
    pub fn new(kind: PartKind, name: &str, title: Option<&str>, value: Value) -> Result<Self> {
        let data = json::to_string(&value)?;
        Ok(Self {
            kind,
            name: name.into(),
            title: title.map(index_key),
            digest: digest(&data),
            data,
            value,
        })
    }

    pub fn fact(name: &str, value: &Value) -> Result<Self> {
        let pair = vec![name.into(), value.clone()];
        Self::new(PartKind::Fact, name, value.as_str(), pair.into())
    }
}

/// A digest of them all, whatever their order.
pub(super) fn digest_of_all(parts: &[Part], more: &str) -> Str {
    let mut digests: Vec<_> = parts.iter().map(|part| part.digest.as_str()).collect();
    digests.sort_unstable();
    digest(&(digests.concat() + more))
}

/// The data of all that a node holds of these kinds, each with its digest.
pub(super) fn held(
    connection: &mut dyn Connection,
    node: i64,
    kinds: &[PartKind],
) -> Result<Vec<(Str, Value)>> {
    let statement = format!(
        "SELECT p.digest, p.data FROM holdings h CROSS JOIN parts p \
         WHERE h.node = $1 AND {} AND p.id = h.part ORDER BY p.name, p.title",
        slots_of(kinds)
    );
    connection.all(&statement, &[Cell::Int(node)], |cells| {
        Ok((cells[0].text().into(), cells[1].decoded()?))
    })
}

/// The data of the parts that a node has gained and lost.
pub(super) struct Turnover {
    pub gained: Vec<Value>,
    pub lost: Vec<Value>,
}

/// Makes `parts` all that the node holds of these kinds. Only rows that differ are touched.
pub(super) fn replace(
    connection: &mut dyn Connection,
    node: &Node,
    kinds: &[PartKind],
    parts: &[Part],
) -> Result<Turnover> {
    let mut fresh: Map<_, _> = parts
        .iter()
        .map(|part| (part.digest.as_str(), part))
        .collect();
    let statement = format!(
        "SELECT p.id, p.digest FROM holdings h CROSS JOIN parts p \
         WHERE h.node = $1 AND {} AND p.id = h.part",
        slots_of(kinds)
    );
    let mut stale = Vec::new();
    connection.query(&statement, &[Cell::Int(node.id)], &mut |cells| {
        if fresh.remove(cells[1].text()).is_none() {
            stale.push(cells[0].int());
        }
        Ok(())
    })?;
    let mut fresh: Vec<_> = fresh.into_values().collect();
    fresh.sort_unstable_by_key(|part| (&part.name, &part.title, &part.digest));
    for parts in fresh.chunks(DIGESTS_AT_ONCE) {
        take_hold(connection, node, parts)?;
    }
    Ok(Turnover {
        gained: fresh.iter().map(|part| part.value.clone()).collect(),
        lost: let_go(connection, node.id, &stale)?,
    })
}

fn tag_keys(data: &Value) -> impl Iterator<Item = Str> {
    list(data, "tags")
        .iter()
        .filter_map(Value::as_str)
        .map(index_key)
}

fn take_hold(connection: &mut dyn Connection, node: &Node, parts: &[&Part]) -> Result<()> {
    let holder = Cell::of(node.get("certname"));
    let mut cells = vec![holder];
    cells.extend(parts.iter().map(|part| Cell::Text(&part.digest)));
    let statement = format!(
        "UPDATE parts SET holders = holders + 1, \
         first_holder = CASE WHEN first_holder < $1 THEN first_holder ELSE $1 END \
         WHERE digest IN ({}) RETURNING digest, id",
        placeholders(1, parts.len())
    );
    let known = connection.all(&statement, &cells, |cells| {
        Ok((Str::from(cells[0].text()), cells[1].int()))
    })?;
    let known: Map<_, _> = known.into_iter().collect();
    let mut last_id = connection
        .number("SELECT MAX(id) FROM parts", &[])?
        .unwrap_or(0);
    let names: Vec<_> = parts.iter().map(|part| index_key(&part.name)).collect();
    let mut new_parts = Vec::new();
    let mut tags = Vec::new();
    let mut holdings = Vec::new();
    for (part, name) in parts.iter().zip(&names) {
        let id = known.get(&part.digest).copied().unwrap_or(last_id + 1);
        if id > last_id {
            last_id = id;
            new_parts.push([
                Cell::Int(id),
                Cell::Int(part.kind as i64),
                Cell::Int(1),
                Cell::Text(&part.digest),
                Cell::Text(name),
                part.title.as_deref().map_or(Cell::Null, Cell::Text),
                holder,
                Cell::Text(&part.data),
            ]);
            tags.extend(tag_keys(&part.value).map(|tag| (tag, id)));
        }
        holdings.push([node.id, part.kind.slot(&part.name), id].map(Cell::Int));
    }
    let tags: Vec<_> = tags
        .iter()
        .map(|(tag, id)| [Cell::Text(tag), Cell::Int(*id)])
        .collect();
    connection.insert("parts", &new_parts, "")?;
    connection.insert("tags", &tags, "ON CONFLICT DO NOTHING")?;
    connection.insert("holdings", &holdings, "")
}

/// Drops the parts that no other node holds. Gives the data of all.
fn let_go(connection: &mut dyn Connection, node: i64, ids: &[i64]) -> Result<Vec<Value>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let ids = number_list(ids.iter().copied());
    let statement = format!("DELETE FROM holdings WHERE node = {node} AND part IN ({ids})");
    connection.execute(&statement, &[])?;
    let statement = format!(
        "UPDATE parts SET holders = holders - 1 WHERE id IN ({ids}) RETURNING id, holders, data"
    );
    let released = connection.all(&statement, &[], |cells| {
        Ok((cells[0].int(), cells[1].int(), cells[2].decoded()?))
    })?;
    for (id, _, data) in released.iter().filter(|(_, holders, _)| *holders == 0) {
        let tags: Vec<_> = tag_keys(data).collect();
        for tags in tags.chunks(DIGESTS_AT_ONCE) {
            let list = placeholders(1, tags.len());
            let mut cells = vec![Cell::Int(*id)];
            cells.extend(tags.iter().map(|tag| Cell::Text(tag)));
            let statement = format!("DELETE FROM tags WHERE part = $1 AND tag IN ({list})");
            connection.execute(&statement, &cells)?;
        }
    }
    let statement = format!("DELETE FROM parts WHERE id IN ({ids}) AND holders = 0");
    connection.execute(&statement, &[])?;
    Ok(released.into_iter().map(|(.., data)| data).collect())
}

/// Under which the table `secrets` has those of an export.
pub(super) fn secret_key(type_name: &Value, title: &Value) -> Str {
    index_key(&format!("{type_name}[{title}]"))
}
