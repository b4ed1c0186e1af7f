//! GPT-2's spelling of bytes as printable characters, and its order of byte ids.

/// Bytes that are spelled as themselves. The other 68 are spelled from U+0100 up.
const fn is_printable(byte: u8) -> bool {
    matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..=0xFF)
}

const PRINTABLE: usize = 188;

/// The bytes in id order, which is the order of their spellings.
pub const BYTE_OF_ID: [u8; 256] = {
    let mut bytes = [0; 256];
    let mut next = [PRINTABLE, 0];
    let mut byte = 0;
    while byte < 256 {
        let group = is_printable(byte as u8) as usize;
        bytes[next[group]] = byte as u8;
        next[group] += 1;
        byte += 1;
    }
    bytes
};

pub const ID_OF_BYTE: [u8; 256] = {
    let mut ids = [0; 256];
    let mut id = 0;
    while id < 256 {
        ids[BYTE_OF_ID[id] as usize] = id as u8;
        id += 1;
    }
    ids
};

/// The characters that stand for `bytes` in a tokenizer.json.
pub fn spell(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes.iter().map(|&byte| {
        if is_printable(byte) {
            return char::from(byte);
        }
        let rank = u32::from(ID_OF_BYTE[byte as usize]) - PRINTABLE as u32;
        char::from_u32(0x100 + rank).expect("a Latin letter")
    })
}

/// The bytes that `spelling` stands for, unless it is not byte-level.
pub fn unspell(spelling: &str) -> Option<Vec<u8>> {
    spelling
        .chars()
        .map(|c| match u8::try_from(c) {
            Ok(byte) => is_printable(byte).then_some(byte),
            Err(_) => BYTE_OF_ID.get(c as usize - 0x100 + PRINTABLE).copied(),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_gpt2() {
        assert_eq!(spell(b"! \n\xAD").collect::<String>(), "!ĠĊŃ");
        assert_eq!(b"! \n".map(|byte| ID_OF_BYTE[byte as usize]), [0, 220, 198]);
    }

    #[test]
    fn every_byte_comes_back() {
        let bytes: Vec<u8> = (0..=255).collect();
        assert_eq!(unspell(&spell(&bytes).collect::<String>()), Some(bytes));
        assert_eq!(unspell(" "), None);
        assert_eq!(unspell("猫"), None);
    }
}
