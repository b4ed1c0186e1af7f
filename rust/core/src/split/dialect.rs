//! Reading a pattern as Oniguruma does.
//!
//! A pattern is saved in tokenizer.json, where `tokenizers` gives it to Oniguruma.
//! What the two engines cannot be made to agree on is refused, with what to write instead.

/// Respells the word classes, where Oniguruma leaves out the zero-width joiners
/// and, outside brackets, takes in Latin-1's superscripts and fractions.
pub fn translate(source: &str) -> Result<String, &'static str> {
    let word_set = |negated: bool, in_brackets: bool| {
        let (not, extra) =
            (if negated { "^" } else { "" }, if in_brackets { "" } else { "¹²³¼½¾" });
        format!(r"[{not}[\w--[\u200C\u200D]]{extra}]")
    };
    let word = word_set(false, false);
    let mut out = String::new();
    let (mut rest, mut depth) = (source, 0usize);
    while let Some(first) = rest.chars().next() {
        refuse_disagreement(rest, depth > 0)?;
        let escaped = rest[first.len_utf8()..].chars().next().filter(|_| first == '\\');
        let (token, after) = rest.split_at(first.len_utf8() + escaped.map_or(0, char::len_utf8));
        match token {
            r"\w" | r"\W" => out += &word_set(token == r"\W", depth > 0),
            r"\b" if depth == 0 => {
                out += &format!("(?:(?<!{word})(?={word})|(?<={word})(?!{word}))")
            }
            r"\B" if depth == 0 => {
                out += &format!("(?:(?<!{word})(?!{word})|(?<={word})(?={word}))")
            }
            // A bracket that comes first in a set is one of its members.
            "]" if out.ends_with('[') && !out.ends_with(r"\[") || out.ends_with("[^") => {
                out += r"\]"
            }
            _ => {
                depth =
                    (depth + usize::from(token == "[")).saturating_sub(usize::from(token == "]"));
                out += token;
            }
        }
        rest = after;
    }
    Ok(out)
}

/// Refuses syntax at the head of `rest` that `tokenizers` would reject or read another way.
fn refuse_disagreement(rest: &str, in_brackets: bool) -> Result<(), &'static str> {
    let starts = |heads: &[&str]| heads.iter().any(|head| rest.starts_with(head));
    let flags = rest.strip_prefix("(?").filter(|_| !in_brackets).unwrap_or_default();
    let flags = &flags[..flags.find(|c: char| !c.is_ascii_alphabetic() && c != '-').unwrap_or(0)];
    if flags.starts_with('P') {
        Err("tokenizers has no (?P...) groups. Write (?<name>...) or (?:...)")
    } else if flags.contains(|c| !"ix-".contains(c)) {
        Err(r"tokenizers agrees only on the flags i and x. For any character, write [\s\S]")
    } else if starts(&[r"\p", r"\P"]) && !rest[2..].starts_with('{') {
        Err(r"tokenizers needs braces around a property, as in \p{L}")
    } else if starts(&[r"\p{", r"\P{"]) && !is_shared_property(&rest[3..]) {
        Err(r"tokenizers agrees only on plain categories and scripts, as in \p{Lu} and \p{Han}")
    } else if flags.split('-').next().is_some_and(|on| on.contains('i'))
        && folds_differently(&rest[2 + flags.len()..])
    {
        Err(
            r"tokenizers ignores case differently for properties and for ss, st, ff, fi, fl and ß. List the cases, as in [Ss]",
        )
    } else if starts(&[r"\Z"]) {
        Err(r"tokenizers reads \Z differently. Write \z")
    } else if starts(&[r"\U", r"\u{"])
        || starts(&[r"\x"]) && rest[2..].starts_with(|c: char| c.to_digit(16) >= Some(8))
    {
        Err(r"tokenizers needs a code point written as \x{1F600}")
    } else if in_brackets && starts(&["[:"]) {
        Err(r"tokenizers reads classes such as [:alpha:] differently. Use a property, as in \p{L}")
    } else if in_brackets && starts(&["--", "~~"]) {
        Err("tokenizers has no -- or ~~ in a set. Escape the signs, or write [a&&[^b]]")
    } else {
        Ok(())
    }
}

/// Whether both engines mean the same by the property whose name `rest` starts with.
fn is_shared_property(rest: &str) -> bool {
    const POSIX: [&str; 8] =
        ["alnum", "blank", "cntrl", "graph", "print", "punct", "word", "xdigit"];
    let name = rest.split('}').next().unwrap_or_default().trim_start_matches('^').to_lowercase();
    !(name.contains(['=', ':']) || name.starts_with("is") || POSIX.contains(&name.as_str()))
}

/// Whether the group that `rest` is in goes on to something that Oniguruma folds its own way.
fn folds_differently(rest: &str) -> bool {
    // Bare flags, as in (?i), last to the end of the group around them.
    let mut depth = 1 + i32::from(rest.starts_with(')'));
    let mut escaped = false;
    let end = rest.find(|c| {
        if !std::mem::replace(&mut escaped, false) {
            escaped = c == '\\';
            depth += i32::from(c == '(') - i32::from(c == ')');
        }
        depth == 0
    });
    let scope = rest[..end.unwrap_or(rest.len())].to_lowercase();
    [r"\p", "ss", "st", "ff", "fi", "fl"].iter().any(|part| scope.contains(part))
        || scope.chars().any(|c| c.to_uppercase().len() > 1)
}
