//! Where Ruby and the engine may disagree on a letter that has a form of several, as `ß` has `ss`.
//!
//! With case ignored, both let `ss` match `ß`. But Ruby also lets `s{2}` match it, and only the
//! engine lets `s(?:s)`. A search that depends on such a seam is refused.

use super::folding::fold;

/// Follows a pattern's letters, and notes the pairs that meet other than side by side.
#[derive(Default)]
pub(super) struct Seams {
    pairs: Vec<[char; 2]>,
    /// The latest letter, if no other kind of piece has come since, and the one before it.
    latest: Option<char>,
    earlier: Option<char>,
    is_at_seam: bool,
    /// The first letter of the latest piece, and of each group that is open.
    first: Option<char>,
    groups: Vec<Option<char>>,
}

impl Seams {
    /// For a letter whose case is ignored.
    pub fn letter(&mut self, letter: char) {
        let folded = fold(letter);
        for letter in folded.chars() {
            // In `sss`, the engine tries only the first two for an `ß`.
            let overlaps = self.earlier == self.latest && matches!(self.latest, Some('s' | 'f'));
            if let Some(latest) = self.latest
                && (self.is_at_seam || overlaps)
            {
                self.pairs.push([latest, letter]);
            }
            self.earlier = self.latest.replace(letter);
            self.is_at_seam = false;
        }
        self.first = folded.chars().next();
        for first in self.groups.iter_mut().rev() {
            if first.is_some() {
                break;
            }
            *first = self.first;
        }
    }

    /// For a piece that is no such letter.
    pub fn other(&mut self) {
        self.latest = None;
        self.first = None;
    }

    pub fn open_group(&mut self) {
        self.groups.push(None);
        self.is_at_seam = true;
    }

    pub fn close_group(&mut self) {
        self.first = self.groups.pop().flatten();
        self.is_at_seam = true;
    }

    /// After `{2}` or the like, where the end of the latest piece meets its own start.
    pub fn interval(&mut self) {
        if let (Some(latest), Some(first)) = (self.latest, self.first) {
            self.pairs.push([latest, first]);
        }
        self.is_at_seam = true;
    }

    /// A letter of `text` that could lie across a seam.
    pub fn doubtful_letter(&self, text: &str) -> Option<char> {
        if self.pairs.is_empty() {
            return None;
        }
        let mut wide = text.chars().filter(|letter| !letter.is_ascii());
        wide.find(|letter| {
            let folded = Vec::from_iter(fold(*letter).chars());
            let mut pairs = folded.windows(2);
            pairs.any(|pair| self.pairs.iter().any(|seam| seam == pair))
        })
    }
}
