//! Builds the tables behind `unicode::class` and `unicode::actions`.

use std::collections::HashMap;
use std::{env, fs, iter, path::Path};

use regex_syntax::hir::{Class, HirKind};
use unicode_categories::UnicodeCategories;
use unicode_normalization::char::{canonical_combining_class, decompose_compatible};
use unicode_normalization::{
    IsNormalized, is_nfc_quick, is_nfd_quick, is_nfkc_quick, is_nfkd_quick,
};

include!("src/unicode/bits.rs");

fn main() {
    println!("cargo::rerun-if-changed=src/unicode/bits.rs");

    let ideographs = format!("[{BERT_CJK}]");
    let mut classes = vec![0; char::MAX as usize + 1];
    for (set, bit) in [
        (r"\p{L}", LETTER),
        (r"\p{M}", MARK),
        (r"\p{N}", NUMBER),
        (r"\s", SPACE),
        (r"[\p{P}[:punct:]]", PUNCTUATION),
        (&ideographs, CJK),
        (r"\w", WORD),
    ] {
        members(set).for_each(|c| classes[c as usize] |= u16::from(bit));
    }

    let mut actions = vec![0; classes.len()];
    // Planes 4 to 13 are empty.
    members(r"[^\x{40000}-\x{DFFFF}]").for_each(|c| actions[c as usize] = actions_of(c));
    for (set, bit) in [
        (r"[\s--\x20]", ODD_SPACE),
        (&ideographs, PADDED),
        (r"[[\p{M}&&\p{Age=9.0}]\x{1CF2}\x{1CF3}]", ACCENT),
        // Unassigned characters may be marks in the segmenter's newer Unicode.
        (r"[\r\p{gcb=Extend}\p{gcb=SpacingMark}\p{gcb=ZWJ}\p{gcb=Prepend}\p{Cn}]", JOINS_GRAPHEME),
        (r"[\p{Hiragana}\p{Katakana}\p{Han}ーｰ]", JAPANESE),
    ] {
        members(set).for_each(|c| actions[c as usize] |= bit);
    }
    for c in '\0'..='\u{3FFFF}' {
        let mut all = actions[c as usize];
        decompose_compatible(c, |part| all |= actions[part as usize]);
        actions[c as usize] |= if all & JAPANESE == 0 { 0 } else { HOLDS_JAPANESE };
    }

    let mut by_lead = [0; 256];
    for c in '\0'..=char::MAX {
        by_lead[c.encode_utf8(&mut [0; 4]).as_bytes()[0] as usize] |= actions[c as usize];
    }

    let source = format!(
        "/// By first byte: the actions of all characters that start with it.\npub static ACTIONS_BY_LEAD: [u16; 256] = {by_lead:?};\n"
    ) + &table("CLASS", "u8", &classes)
        + &table("ACTION", "u16", &actions);
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("unicode.rs"), source).unwrap();
}

fn members(set: &str) -> impl Iterator<Item = char> {
    let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(set).unwrap().into_kind()
    else {
        unreachable!("{set} is a Unicode class")
    };
    let ranges = class.ranges().to_vec();
    ranges.into_iter().flat_map(|range| range.start()..=range.end())
}

fn actions_of(c: char) -> u16 {
    let settled = |c: char, quick_check: fn(iter::Once<char>) -> IsNormalized| {
        canonical_combining_class(c) == 0 && quick_check(iter::once(c)) == IsNormalized::Yes
    };
    let mut head = None;
    decompose_compatible(c, |part| _ = head.get_or_insert(part));
    [
        (!settled(c, is_nfc_quick), NFC_ACTS),
        (!settled(c, is_nfkc_quick), NFKC_ACTS),
        (!settled(c, is_nfd_quick), NFD_ACTS),
        (!settled(c, is_nfkd_quick), NFKD_ACTS),
        (!c.is_ascii() && !c.to_lowercase().eq([c]), LOWERCASE_ACTS),
        (!settled(head.unwrap_or(c), is_nfkc_quick), JOINS_PREVIOUS),
        (c == '\u{FFFD}' || c.is_other() && !matches!(c, '\t' | '\n' | '\r'), CONTROL),
        (c.is_mark_nonspacing(), NONSPACING),
    ]
    .into_iter()
    .map(|(holds, bit)| if holds { bit } else { 0 })
    .sum()
}

/// The source of a table in two stages: the distinct blocks of 64 values, and which one is where.
fn table(name: &str, kind: &str, values: &[u16]) -> String {
    let mut blocks = Vec::new();
    let mut known = HashMap::new();
    let mut block_number = |block| {
        *known.entry(block).or_insert_with(|| {
            blocks.push(block);
            blocks.len() - 1
        })
    };
    let index: Vec<usize> = values.chunks(64).map(&mut block_number).collect();
    format!(
        "static {name}_INDEX: [u16; {}] = {index:?};\nstatic {name}_BLOCKS: [[{kind}; 64]; {}] = {blocks:?};\n",
        index.len(),
        blocks.len(),
    )
}
