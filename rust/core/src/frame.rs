//! What a model expects around one text or a pair.

/// Part of a template, with its type id.
#[derive(Clone, PartialEq)]
pub enum Part {
    /// The first text (0) or the second (1).
    Text(usize, u32),
    Token(u32, u32),
}

#[derive(Clone)]
pub struct Frame {
    pub single: Vec<Part>,
    pub pair: Vec<Part>,
    /// The tokens of `single` on each side of the text.
    pub(crate) before: Vec<u32>,
    pub(crate) after: Vec<u32>,
}

impl Default for Frame {
    fn default() -> Self {
        Self::around(&[], &[])
    }
}

impl Frame {
    /// Nothing, unless each template has each of its texts exactly once.
    pub fn new(single: Vec<Part>, pair: Vec<Part>) -> Option<Self> {
        let texts = |parts: &[Part]| {
            let mut texts: Vec<_> = parts
                .iter()
                .filter_map(|part| if let Part::Text(text, _) = part { Some(*text) } else { None })
                .collect();
            texts.sort_unstable();
            texts
        };
        let ids = |parts: &[Part]| {
            parts
                .iter()
                .filter_map(|part| if let Part::Token(id, _) = part { Some(*id) } else { None })
                .collect()
        };
        let text = single.iter().position(|part| matches!(part, Part::Text(..)))?;
        let (before, after) = (ids(&single[..text]), ids(&single[text..]));
        (texts(&single) == [0] && texts(&pair) == [0, 1]).then_some(Self {
            single,
            pair,
            before,
            after,
        })
    }

    /// BERT's shape: `before` once, `after` after each text, and type 1 for the second.
    pub fn around(before: &[u32], after: &[u32]) -> Self {
        let tokens =
            |ids: &[u32], kind| ids.iter().map(|&id| Part::Token(id, kind)).collect::<Vec<_>>();
        let single = [tokens(before, 0), vec![Part::Text(0, 0)], tokens(after, 0)].concat();
        let pair = [single.clone(), vec![Part::Text(1, 1)], tokens(after, 1)].concat();
        Self { single, pair, before: before.into(), after: after.into() }
    }

    /// Whether the model tells the texts of a pair apart by type ids, as BERT does.
    pub fn uses_type_ids(&self) -> bool {
        self.pair.iter().any(|part| matches!(part, Part::Token(_, 1..)))
    }
}
