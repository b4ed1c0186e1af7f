//! Builds the table behind `unicode::properties`.

use std::collections::HashMap;
use std::{env, fs, iter, path::Path};

use regex_syntax::hir::{Class, HirKind};
use unicode_normalization::char::{canonical_combining_class, decompose_compatible};
use unicode_normalization::{IsNormalized, is_nfc_quick, is_nfkc_quick};

include!("src/unicode/bits.rs");

fn main() {
    println!("cargo::rerun-if-changed=src/unicode/bits.rs");

    let mut table: Vec<u8> = (0..=char::MAX as u32)
        .map(|code| char::from_u32(code).map_or(0, normalization_bits))
        .collect();
    for (class, bit) in [(r"\p{L}", LETTER), (r"\p{M}", MARK), (r"\p{N}", NUMBER), (r"\s", SPACE)] {
        let HirKind::Class(Class::Unicode(ranges)) =
            regex_syntax::parse(class).unwrap().into_kind()
        else {
            unreachable!("{class} is a Unicode class")
        };
        for member in ranges.iter().flat_map(|range| range.start()..=range.end()) {
            table[member as usize] |= bit;
        }
    }

    let mut blocks = Vec::new();
    let mut known = HashMap::new();
    let index: Vec<usize> = table
        .chunks(64)
        .map(|block| {
            *known.entry(block).or_insert_with(|| {
                blocks.push(block);
                blocks.len() - 1
            })
        })
        .collect();

    let source = format!(
        "static BLOCK_OF: [u16; {}] = {index:?};\nstatic BLOCKS: [[u8; 64]; {}] = {blocks:?};\n",
        index.len(),
        blocks.len(),
    );
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("unicode.rs"), source).unwrap();
}

fn normalization_bits(c: char) -> u8 {
    let settled = |c: char, quick_check: fn(iter::Once<char>) -> IsNormalized| {
        canonical_combining_class(c) == 0 && quick_check(iter::once(c)) == IsNormalized::Yes
    };
    let mut head = None;
    decompose_compatible(c, |part| _ = head.get_or_insert(part));
    [
        (!settled(c, is_nfc_quick), NFC_ACTS),
        (!settled(c, is_nfkc_quick), NFKC_ACTS),
        (!c.to_lowercase().eq([c]), LOWERCASE_ACTS),
        (!settled(head.unwrap_or(c), is_nfkc_quick), JOINS_PREVIOUS),
    ]
    .into_iter()
    .map(|(holds, bit)| if holds { bit } else { 0 })
    .sum()
}
