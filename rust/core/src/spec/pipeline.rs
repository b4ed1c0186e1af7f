//! Reading the components before the model.

use std::sync::Arc;

use base64::prelude::*;

use super::node::Node;
use crate::Result;
use crate::added::AddedToken;
use crate::encode::Marker;
use crate::normalize::{CharMap, Normalizer, Step};
use crate::segment::PrefixSpace;
use crate::split::{self, Behavior, Delimit, Grammar, Matcher, Pattern, Runs, Splitter};
use crate::unicode::{ACCENT, CJK, CONTROL, NONSPACING, PUNCTUATION};

pub fn added_token(node: &Node) -> Result<AddedToken> {
    let special = node.flag("special", false)?;
    Ok(AddedToken {
        text: node.get("content").text()?.into(),
        special,
        single_word: node.flag("single_word", false)?,
        lstrip: node.flag("lstrip", false)?,
        rstrip: node.flag("rstrip", false)?,
        normalized: node.flag("normalized", !special)?,
    })
}

/// The normaliser and the pre-tokenizer, with work moved from the first to the second where it can be.
pub fn front(
    normalizer: Node,
    pre_tokenizer: Node,
    added: &[AddedToken],
) -> Result<(Normalizer, PreTokenizer)> {
    let mut normalizer = self::normalizer(normalizer)?;
    let mut pre_tokenizer = PreTokenizer::read(pre_tokenizer)?;
    if added.iter().all(|token| !token.normalized) {
        pre_tokenizer.take_over_spacing(&mut normalizer);
    }
    Ok((normalizer, pre_tokenizer))
}

fn normalizer(node: Node) -> Result<Normalizer> {
    let mut steps = Vec::new();
    for node in node.members("normalizers")? {
        if node.kind() == "BertNormalizer" {
            let lowercase = node.flag("lowercase", true)?;
            let parts = [
                (node.flag("clean_text", true)?, vec![Step::Remove(CONTROL), Step::PlainSpaces]),
                (node.flag("handle_chinese_chars", true)?, vec![Step::PadCjk]),
                (node.flag("strip_accents", lowercase)?, vec![Step::Nfd, Step::Remove(NONSPACING)]),
                (lowercase, vec![Step::Lowercase]),
            ];
            steps.extend(
                parts.into_iter().filter(|(wanted, _)| *wanted).flat_map(|(_, steps)| steps),
            );
            continue;
        }
        steps.push(match node.kind() {
            "NFC" => Step::Nfc,
            "NFKC" => Step::Nfkc,
            "NFD" => Step::Nfd,
            "NFKD" => Step::Nfkd,
            "Lowercase" => Step::Lowercase,
            "StripAccents" => Step::Remove(ACCENT),
            "Strip" => Step::Strip {
                left: node.flag("strip_left", true)?,
                right: node.flag("strip_right", true)?,
            },
            "Prepend" => Step::Prepend(node.get("prepend").text()?.into()),
            "Replace" => replacement(&node)?,
            "Precompiled" => {
                let field = node.get("precompiled_charsmap");
                let map =
                    BASE64_STANDARD.decode(field.text()?).ok().and_then(|blob| CharMap::new(&blob));
                Step::CharMap(Arc::new(map.ok_or_else(|| {
                    field.error("expected a SentencePiece character map in base64")
                })?))
            }
            other => return Err(node.unsupported(other)),
        });
    }
    Ok(Normalizer { steps })
}

pub fn replacement(node: &Node) -> Result<Step> {
    Ok(Step::Replace(Arc::new(matcher(&node.get("pattern"))?), node.get("content").text()?.into()))
}

fn matcher(node: &Node) -> Result<Matcher> {
    match (node.value["String"].as_str(), node.value["Regex"].as_str()) {
        (Some(literal), _) if !literal.is_empty() => Ok(Matcher::Literal(literal.into())),
        (_, Some(regex)) => {
            Pattern::new(regex).map(Matcher::Pattern).map_err(|error| node.error(error))
        }
        _ => Err(node.error("expected a String that is not empty, or a Regex")),
    }
}

fn behavior(node: &Node) -> Result<Behavior> {
    let node = node.get("behavior");
    Ok(match node.text()? {
        "Isolated" => Behavior::Isolated,
        "Removed" => Behavior::Removed,
        "MergedWithPrevious" => Behavior::MergedWithPrevious,
        "MergedWithNext" => Behavior::MergedWithNext,
        "Contiguous" => Behavior::Contiguous,
        other => return Err(node.unsupported(other)),
    })
}

/// A pre-tokenizer, as what happens before splitting, the splitting, and how words are then spelled.
#[derive(Default)]
pub struct PreTokenizer {
    pub prefix: Option<PrefixSpace>,
    pub splitter: Splitter,
    pub marker: Option<Marker>,
    pub byte_level: bool,
}

impl PreTokenizer {
    fn read(node: Node) -> Result<Self> {
        let mut this = Self::default();
        for node in node.members("pretokenizers")? {
            if this.marker.is_some() || this.byte_level {
                return Err(
                    node.unsupported(format!("{} after ByteLevel or Metaspace", node.kind()))
                );
            }
            let step = this.step(&node)?;
            this.splitter.steps.extend(step);
        }
        Ok(this)
    }

    fn step(&mut self, node: &Node) -> Result<Option<split::Step>> {
        let built_in = |pattern| Pattern::new(pattern).map_err(|error| node.error(error));
        Ok(Some(match node.kind() {
            "BertPreTokenizer" => split::Step::Runs(Runs { isolated: PUNCTUATION }),
            "WhitespaceSplit" => split::Step::Runs(Runs { isolated: 0 }),
            "Whitespace" => {
                // Spelled out, because this one component does not use Oniguruma's \w.
                let matcher =
                    Matcher::Pattern(built_in(r"[\w\p{Join_Control}]+|[^\w\p{Join_Control}\s]+")?);
                split::Step::Delimit(Delimit { matcher, behavior: Behavior::Removed, invert: true })
            }
            "Digits" => {
                let behavior = if node.flag("individual_digits", false)? {
                    Behavior::Isolated
                } else {
                    Behavior::Contiguous
                };
                split::Step::delimit(Matcher::Digits(built_in(r"\p{N}")?), behavior)
            }
            "Split" => {
                let (pattern, behavior) = (node.get("pattern"), behavior(node)?);
                match pattern.value["Regex"].as_str().filter(|_| behavior == Behavior::Isolated) {
                    Some(regex) => {
                        split::Step::isolating(regex).map_err(|error| pattern.error(error))?
                    }
                    None => split::Step::Delimit(Delimit {
                        matcher: matcher(&pattern)?,
                        behavior,
                        invert: node.flag("invert", false)?,
                    }),
                }
            }
            "ByteLevel" => {
                self.byte_level = true;
                if node.flag("add_prefix_space", true)? {
                    self.add_prefix(node, PrefixSpace { marker: ' ', after_tokens: true })?;
                }
                return Ok(node
                    .flag("use_regex", true)?
                    .then_some(split::Step::Named(Grammar::Gpt2)));
            }
            "Metaspace" => {
                let (marker, scheme) = metaspace(node)?;
                if scheme == "first" {
                    self.add_prefix(node, PrefixSpace { marker, after_tokens: false })?;
                }
                self.marker = Some(Marker { marker, prepend: scheme == "always" });
                let step = split::Step::delimit(Matcher::Marker(marker), Behavior::MergedWithNext);
                return Ok(node.flag("split", true)?.then_some(step));
            }
            other => return Err(node.unsupported(other)),
        }))
    }

    fn add_prefix(&mut self, node: &Node, prefix: PrefixSpace) -> Result<()> {
        if !self.splitter.steps.is_empty() {
            return Err(node.unsupported(format!(
                "{} with this prefix after another pre-tokenizer",
                node.kind()
            )));
        }
        self.prefix = Some(prefix);
        Ok(())
    }

    /// Leaves to BERT's splitter the spacing that the normaliser does only for it.
    /// That spares most text a copy. Nothing else may see the normalised text.
    fn take_over_spacing(&mut self, normalizer: &mut Normalizer) {
        let is_berts = |step: &Step| {
            matches!(
                step,
                Step::Remove(_) | Step::PlainSpaces | Step::PadCjk | Step::Nfd | Step::Lowercase
            )
        };
        let mut later =
            normalizer.steps.iter().skip_while(|step| matches!(step, Step::Nfc | Step::Nfkc));
        if let ([split::Step::Runs(runs), ..], true) =
            (&mut self.splitter.steps[..], later.all(is_berts))
        {
            if normalizer.steps.iter().any(|step| matches!(step, Step::PadCjk)) {
                runs.isolated |= CJK;
            }
            normalizer.steps.retain(|step| !matches!(step, Step::PlainSpaces | Step::PadCjk));
        }
    }
}

/// The marker of a Metaspace component, and when it is prepended. Older files have a flag for that.
pub fn metaspace<'a>(node: &Node<'a>) -> Result<(char, &'a str)> {
    let scheme = node.get("prepend_scheme");
    let by_flag = if node.flag("add_prefix_space", true)? { "always" } else { "never" };
    match if scheme.value.is_null() { by_flag } else { scheme.text()? } {
        known @ ("always" | "first" | "never") => Ok((node.get("replacement").char()?, known)),
        other => Err(scheme.unsupported(other)),
    }
}
