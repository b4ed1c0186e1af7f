// The bits of the two character tables. The build script includes this file too.

// Classes, for splitting.

/// `\p{L}`
pub const LETTER: u8 = 1;
/// `\p{M}`
pub const MARK: u8 = 1 << 1;
/// `\p{N}`
pub const NUMBER: u8 = 1 << 2;
/// `\s`
pub const SPACE: u8 = 1 << 3;
/// `\p{P}`, and all of ASCII's signs.
pub const PUNCTUATION: u8 = 1 << 4;
/// An ideograph that BERT makes a word of its own.
pub const CJK: u8 = 1 << 5;
/// `\w`
pub const WORD: u8 = 1 << 6;

// Actions, for normalising. Printable ASCII has none.

/// NFC may change, move or absorb the character. The next three say the same of the other forms.
pub const NFC_ACTS: u16 = 1;
pub const NFKC_ACTS: u16 = 1 << 1;
pub const NFD_ACTS: u16 = 1 << 2;
pub const NFKD_ACTS: u16 = 1 << 3;
/// Lowercasing changes the character, which is not ASCII.
pub const LOWERCASE_ACTS: u16 = 1 << 4;
/// Normalisation may join the character to, or swap it with, the one before.
pub const JOINS_PREVIOUS: u16 = 1 << 5;
/// BERT removes it as a control character.
pub const CONTROL: u16 = 1 << 6;
/// Whitespace other than U+0020.
pub const ODD_SPACE: u16 = 1 << 7;
/// BERT puts spaces around it.
pub const PADDED: u16 = 1 << 8;
/// BERT removes it as an accent.
pub const NONSPACING: u16 = 1 << 9;
/// `StripAccents` removes it.
pub const ACCENT: u16 = 1 << 10;
/// It may share a grapheme of under six bytes with a neighbour.
pub const JOINS_GRAPHEME: u16 = 1 << 11;
/// Kana or Han, with the long vowel mark.
pub const JAPANESE: u16 = 1 << 12;
/// It is Japanese, or NFKC makes something Japanese of it, as of ㈱.
pub const HOLDS_JAPANESE: u16 = 1 << 13;

/// BERT's own list of ideographs, which misses a few blocks.
pub const BERT_CJK: &str = r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}";
