//! Strategies shared by the property tests.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Text that is dense in whatever the scanners and normalisers treat specially.
pub fn awkward_text() -> impl Strategy<Value = String> {
    const PARTS: &[&str] = &[
        " ", " ", "\n", "\r", "\t", "\u{3000}", "\u{a0}", "\u{85}", "\u{2028}", "a", "Z", "é",
        "猫", "ん", "\u{3040}", "\u{3097}", "𠮷", "1", "٣", "Ⅷ", "𝟙", ".", "。", "😀", "\0", "'",
        "'s", "'S", "'ſ", "'re", "'lL", "'v", "\u{301}", "\u{323}", "\u{338}", "\u{3099}", "か",
        "ｶ", "ﾞ", "\u{1100}", "\u{1161}", "\u{11a8}", "㍿", "İ", "Σ", "´", "<", "，", "<s>", "s> <",
    ];
    let part = prop_oneof![
        20 => prop::sample::select(PARTS).prop_map(String::from),
        2 => (prop::sample::select(PARTS), 1..40usize).prop_map(|(part, n)| part.repeat(n)),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(part, 0..60).prop_map(|parts| parts.concat())
}
