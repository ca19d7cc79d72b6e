//! Where evaluation is, and what keeps it from going on for ever.

use std::sync::Arc;

use bunraku_base::{Location, Result, Source, Span, error};

use crate::Interruption;

/// How deep calls, classes, templates and aliases may nest.
const DEPTH_LIMIT: usize = 2_000;

/// The file whose code is running. The tree holds only spans, and this makes places of them.
pub(crate) struct Cursor {
    source: Arc<Source>,
    /// The innermost function call in `source`. Empty if there is none.
    pub call_span: Span,
}

/// What [`Cursor::enter`] has put aside.
pub(crate) struct Outer {
    /// Nothing if it is the same file, which spares a count that all threads share.
    source: Option<Arc<Source>>,
    call_span: Span,
}

impl Default for Cursor {
    fn default() -> Self {
        Self {
            source: Source::inline("", ""),
            call_span: Span::default(),
        }
    }
}

impl Cursor {
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn at(&self, span: Span) -> Location {
        self.source.at(span)
    }

    /// The place of the function call that is running, if Puppet code made it.
    pub fn call_location(&self) -> Option<Location> {
        (self.call_span != Span::default()).then(|| self.at(self.call_span))
    }

    #[inline]
    pub fn enter(&mut self, source: &Arc<Source>) -> Outer {
        let mut outer = Outer {
            source: None,
            call_span: std::mem::take(&mut self.call_span),
        };
        if !Arc::ptr_eq(source, &self.source) {
            outer.source = Some(std::mem::replace(&mut self.source, source.clone()));
        }
        outer
    }

    #[inline]
    pub fn leave(&mut self, outer: Outer) {
        self.call_span = outer.call_span;
        if let Some(source) = outer.source {
            self.source = source;
        }
    }
}

/// Ends a compile that recurses without end, or that another thread has given up on.
pub(crate) struct Guard {
    depth: usize,
    pub interruption: Arc<Interruption>,
}

impl Guard {
    pub fn new(interruption: Arc<Interruption>) -> Self {
        Self {
            depth: 0,
            interruption,
        }
    }

    /// Every loop and every call passes here.
    #[inline]
    pub fn check_interruption(&self) -> Result<()> {
        match self.interruption.reason() {
            Some(reason) => Err(reason.clone()),
            None => Ok(()),
        }
    }

    /// If this succeeds, [`ascend`](Self::ascend) must follow.
    #[inline]
    pub fn descend(&mut self) -> Result<()> {
        if self.depth >= DEPTH_LIMIT {
            return Err(error!("calls nest deeper than the limit of {DEPTH_LIMIT}")
                .hint("does something call itself without end?"));
        }
        self.check_interruption()?;
        self.depth += 1;
        Ok(())
    }

    #[inline]
    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}
