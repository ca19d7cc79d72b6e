//! Lists a page at a time.

use askama::Template;
use askama::filters::HtmlSafe;

use crate::address::Address;
use crate::show::number;

/// No list has more, and no offset overflows.
const LAST_PAGE: usize = 1_000_000;

/// The part of a list that an address asks for.
#[derive(Clone)]
pub(crate) struct Window {
    address: Address,
    /// From 1.
    page: usize,
    pub size: usize,
}

/// The line under a list, with links to the pages beside it.
#[derive(Template)]
#[template(path = "parts/pager.html")]
pub(crate) struct Pager {
    range: String,
    previous: Option<Address>,
    next: Option<Address>,
}

impl HtmlSafe for Pager {}

impl Window {
    pub fn of(address: &Address, size: usize) -> Self {
        let page: usize = address.get("page").parse().unwrap_or(1);
        Self {
            address: address.clone(),
            page: page.clamp(1, LAST_PAGE),
            size,
        }
    }

    /// A list may have shrunk since its address was shared. This gives its last page then.
    pub fn within(mut self, total: usize) -> Self {
        self.page = self.page.min(total.div_ceil(self.size).max(1));
        self
    }

    pub fn offset(&self) -> usize {
        (self.page - 1) * self.size
    }

    /// For a list whose length is known.
    pub fn pager(&self, total: usize) -> Pager {
        let shown = total.saturating_sub(self.offset()).min(self.size);
        let mut pager = self.open_pager(shown, self.offset() + shown < total);
        pager.range += &format!(" of {}", number(total));
        pager
    }

    /// Cuts rows that were asked for with a limit of one more than the size, which spares a count.
    pub fn trim<T>(&self, rows: &mut Vec<T>) -> Pager {
        let has_more = rows.len() > self.size;
        rows.truncate(self.size);
        self.open_pager(rows.len(), has_more)
    }

    /// This page of a list that is all in memory.
    pub fn cut<T>(self, all: Vec<T>) -> (Vec<T>, Pager) {
        let window = self.within(all.len());
        let pager = window.pager(all.len());
        let rows = all.into_iter().skip(window.offset()).take(window.size);
        (rows.collect(), pager)
    }

    fn open_pager(&self, shown: usize, has_more: bool) -> Pager {
        let range = match shown {
            0 => "Past the end".into(),
            _ => format!(
                "{}–{}",
                number(self.offset() + 1),
                number(self.offset() + shown)
            ),
        };
        Pager {
            range,
            previous: (self.page > 1).then(|| self.address.with("page", self.page - 1)),
            next: has_more.then(|| self.address.with("page", self.page + 1)),
        }
    }
}
