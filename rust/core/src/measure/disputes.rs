//! The documents on which tokenizers disagree most.

use serde::Serialize;

const KEPT: usize = 5;

/// Only so much of a document is kept, for showing.
const KEPT_CHARS: usize = 2000;

/// Added to a count that a difference is divided by, so that very short documents do not win.
const DAMPING: usize = 20;

#[derive(Default, Serialize)]
pub struct Disputes {
    /// How many have gone by, empty ones included.
    documents: usize,
    /// The widest first, and then the earliest. No two have the same text.
    widest: Vec<Dispute>,
}

#[derive(Serialize)]
struct Dispute {
    /// Counting from one.
    line: usize,
    text: String,
    is_whole: bool,
    tokens: Vec<usize>,
    spread: f64,
}

impl Disputes {
    /// Moves on, and returns the new document's index.
    pub(super) fn next_document(&mut self) -> usize {
        self.documents += 1;
        self.documents - 1
    }

    /// `outcomes` has each tokenizer's count, and whether it lost text. Losing text makes
    /// a count small, so such counts are left out if two others remain.
    pub(super) fn offer(&mut self, text: &str, outcomes: &[(usize, bool)]) {
        let enough_are_whole = outcomes.iter().filter(|(_, lost)| !lost).count() >= 2;
        let fair = outcomes.iter().filter(|(_, lost)| !(*lost && enough_are_whole));
        let (least, most) = fair.fold((usize::MAX, 0), |(least, most), &(count, _)| {
            (least.min(count), most.max(count))
        });
        let spread = most.saturating_sub(least) as f64 / (most + DAMPING) as f64;
        if spread > self.widest.get(KEPT - 1).map_or(0.0, |last| last.spread) {
            let end = text.char_indices().nth(KEPT_CHARS).map_or(text.len(), |(at, _)| at);
            let tokens = outcomes.iter().map(|&(count, _)| count).collect();
            let (text, is_whole) = (text[..end].into(), end == text.len());
            self.insert(Dispute { line: self.documents, text, is_whole, tokens, spread });
        }
    }

    /// Adds those of the text that comes next.
    pub(super) fn append(&mut self, next: Self) {
        for dispute in next.widest {
            self.insert(Dispute { line: self.documents + dispute.line, ..dispute });
        }
        self.documents += next.documents;
    }

    fn insert(&mut self, new: Dispute) {
        let place = self.widest.partition_point(|old| old.spread >= new.spread);
        if self.widest[..place].iter().all(|old| old.text != new.text) {
            self.widest.retain(|old| old.text != new.text);
            self.widest.insert(place, new);
            self.widest.truncate(KEPT);
        }
    }
}
