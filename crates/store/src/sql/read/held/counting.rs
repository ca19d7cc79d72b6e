//! Counts that follow from how many nodes hold each part.

use bunraku_base::{Map, Result};
use bunraku_value::Value;

use super::{PART_COLUMNS, Wanted, slots};
use crate::query::{Entity, Field, Filter, Query};
use crate::sql::pool::Cell;
use crate::sql::read::Reading;
use crate::sql::read::select::Select;
use crate::sql::tallies;

/// Whether the query counts, and asks of a node at most that it be active. `node_tests` are those
/// that the parts alone do not settle.
pub(super) fn needs_no_node(query: &Query, select: &Select<'_>, node_tests: &[&Filter]) -> bool {
    let is_of_part = |field: &Field| select.expression(field).is_none();
    query.shape.is_grouped()
        && query.shape.fields().all(is_of_part)
        && node_tests.iter().all(|test| wants_active(test))
}

fn wants_active(test: &Filter) -> bool {
    matches!(test, Filter::Equal(field, state)
        if field.name == "node_state" && state.as_str() == Some("active"))
}

impl Reading<'_> {
    pub(super) fn count_holders(
        &mut self,
        wanted: &Wanted<'_>,
        node_tests: &[&Filter],
    ) -> Result<()> {
        let left_out = match node_tests {
            [] => Map::default(),
            _ => self.inactive_holders(wanted)?,
        };
        let select = self.select_parts(wanted)?;
        let is_decoded = !self.name_says_all(wanted);
        let columns = if is_decoded {
            PART_COLUMNS
        } else {
            "p.id, p.holders"
        };
        let statement = select.statement(columns, "parts p", "");
        let mut total = 0;
        select.run(self.connection, &statement, |cells| {
            let holders = cells[1].int() - left_out.get(&cells[0].int()).unwrap_or(&0);
            total += holders as usize;
            if is_decoded && holders > 0 {
                for row in wanted.rows(cells)? {
                    self.gatherer.add_times(&row, holders as usize)?;
                }
            }
            Ok(())
        })?;
        if !is_decoded {
            self.gatherer.add_times(&wanted.entity.blank_row(), total)?;
        }
        Ok(())
    }

    /// Whether each part that SQL finds is one row, of which only the number matters.
    fn name_says_all(&self, wanted: &Wanted<'_>) -> bool {
        let is_name = |field: &Field| field.name == wanted.name_field && field.is_whole();
        let tests_name =
            |test: &&Filter| matches!(test, Filter::Equal(field, Value::Str(_)) if is_name(field));
        wanted.entity != Entity::FactContents
            && self.query.shape.fields().next().is_none()
            && wanted.tests.len() <= 1
            && wanted.tests.iter().all(tests_name)
    }

    /// How many inactive nodes hold each part, by its id.
    fn inactive_holders(&mut self, wanted: &Wanted<'_>) -> Result<Map<i64, i64>> {
        let is_active = |(group, _): &(Value, usize)| {
            tallies::NODES.value(group, "node_state") == Cell::Text("active")
        };
        if tallies::NODES.read(self.connection)?.iter().all(is_active) {
            return Ok(Map::default());
        }
        let statement = format!(
            "SELECT h.part, COUNT(*) FROM nodes n CROSS JOIN holdings h \
             WHERE n.node_state <> 'active' AND h.node = n.id AND {} GROUP BY h.part",
            slots(wanted.kinds, wanted.names.as_deref())
        );
        let count = |cells: &[Cell<'_>]| Ok((cells[0].int(), cells[1].int()));
        Ok(Map::from_iter(self.connection.all(
            &statement,
            &[],
            count,
        )?))
    }
}
