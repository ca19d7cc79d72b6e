//! A report as text, as JSON and as a page.

mod html;
mod json;
mod text;

pub(crate) use html::VisibleHtml;
pub use html::html;
pub use json::json;
pub use text::text;

use bunraku_base::text::counted;

use crate::Group;

/// Such as "2 changes on 14 nodes".
fn heading(group: &Group) -> String {
    let nodes = counted(group.nodes.len(), "node");
    match (&group.error, group.changes.len()) {
        (Some(_), _) => format!("Failure on {nodes}"),
        (None, 0) => format!("Note on {nodes}"),
        (None, changes) => format!("{} on {nodes}", counted(changes, "change")),
    }
}

/// The error and the note, line by line.
fn message_lines(group: &Group) -> impl Iterator<Item = String> {
    group
        .error
        .iter()
        .chain(&group.note)
        .flat_map(|message| message.split('\n'))
        .map(crate::lines::visible)
}
