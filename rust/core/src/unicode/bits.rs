// The bits of a character's properties. The build script includes this file too.

/// `\p{L}`
pub const LETTER: u8 = 1;
/// `\p{M}`
pub const MARK: u8 = 2;
/// `\p{N}`
pub const NUMBER: u8 = 4;
/// `\s`
pub const SPACE: u8 = 8;
/// NFC may change, move or absorb the character.
pub const NFC_ACTS: u8 = 16;
/// NFKC may change, move or absorb the character.
pub const NFKC_ACTS: u8 = 32;
/// Lowercasing changes the character.
pub const LOWERCASE_ACTS: u8 = 64;
/// Normalisation may join the character to, or swap it with, the one before.
pub const JOINS_PREVIOUS: u8 = 128;
