//! The settings of training, as the components of a tokenizer.json.
//!
//! Training reads these components as it would a file's, so it cuts text as the result will.

use serde::Deserialize;
use serde_json::{Value, json};

use super::node::Node;
use super::pipeline;
use crate::mecab::Mecab;
use crate::split::{Grammar, Step};
use crate::unicode::BERT_CJK;
use crate::{AddedToken, Error, Result, Segmenter};

/// BERT's punctuation, for a regular expression.
const PUNCTUATION: &str = r"\p{P}\x{21}-\x{2F}\x{3A}-\x{40}\x{5B}-\x{60}\x{7B}-\x{7E}";

/// BERT's limit, past which a word is unknown, and one for splits that leave whole clauses.
const LONGEST_WORD: usize = 100;
const LONGEST_CLAUSE: usize = 1000;

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
pub enum ModelKind {
    #[default]
    #[serde(rename = "bpe")]
    ByteBpe,
    #[serde(rename = "char-bpe")]
    CharBpe,
    #[serde(rename = "wordpiece")]
    WordPiece,
    #[serde(rename = "unigram")]
    Unigram,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum MecabUse {
    Always,
    Training,
}

/// Everything about a new tokenizer but its vocabulary. The names are those of `subword.train`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub model: ModelKind,
    pub split: Option<String>,
    pub pattern: Option<String>,
    pub normalize: Option<String>,
    pub lowercase: bool,
    pub mecab: Option<MecabUse>,
    pub dictionary: Value,
    pub special_tokens: Vec<String>,
    pub roles: Roles,
    pub byte_fallback: bool,
    pub ignore_merges: bool,
}

/// The special tokens that a model or its frame uses.
#[derive(Clone, Default, Deserialize)]
pub struct Roles {
    pub unk: Option<String>,
    pub cls: Option<String>,
    pub sep: Option<String>,
}

impl Recipe {
    /// What cuts the corpus.
    pub fn segmenter(&self) -> Result<Segmenter> {
        // A bad pattern is the caller's option, not a place in a file.
        self.pattern.as_deref().map(Step::isolating).transpose()?;
        let added: Vec<_> = self.special_tokens.iter().cloned().map(AddedToken::special).collect();
        let (normalizer, pre_tokenizer) = pipeline::front(
            Node::new("normalizer", &self.normalizer()),
            Node::new("pre_tokenizer", &self.pre_tokenizer()),
            &added,
        )?;
        if pre_tokenizer.splitter.steps.is_empty() {
            return Err(Error::Option("give a named split or a pattern".into()));
        }
        // A corpus must stream, and counts hardly depend on what lies across the end of a line.
        let mecab = self.mecab.map(|_| Mecab { by_line: true, ..self.mecab_settings() });
        Ok(Segmenter { mecab, ..Segmenter::new(added, normalizer, pre_tokenizer.splitter)? })
    }

    fn is_japanese_bert(&self) -> bool {
        self.model == ModelKind::WordPiece && self.mecab == Some(MecabUse::Always)
    }

    pub(super) fn mecab_settings(&self) -> Mecab {
        let usual = Mecab::beside_japanese(self.dictionary.clone());
        match self.is_japanese_bert() {
            true => Mecab { all_cuts: true, by_line: false, lowercase: self.lowercase, ..usual },
            false => usual,
        }
    }

    fn has_split(&self, name: &str) -> bool {
        self.split.as_deref() == Some(name)
    }

    pub(super) fn longest_word(&self) -> usize {
        let cuts_japanese =
            self.is_japanese_bert() || self.has_split("bert") && self.mecab.is_none();
        if cuts_japanese { LONGEST_WORD } else { LONGEST_CLAUSE }
    }

    pub(super) fn normalizer(&self) -> Value {
        let lowercase = self.lowercase && !self.is_japanese_bert();
        let form = self.normalize.as_ref().map(|form| json!({"type": form.to_uppercase()}));
        let rest = match self.model == ModelKind::WordPiece && self.has_split("bert") {
            true => Some(json!({
                "type": "BertNormalizer", "clean_text": true,
                "handle_chinese_chars": self.mecab.is_none(),
                "strip_accents": false, "lowercase": lowercase,
            })),
            false => lowercase.then(|| json!({"type": "Lowercase"})),
        };
        sequence("normalizers", form.into_iter().chain(rest).collect())
    }

    pub(super) fn pre_tokenizer(&self) -> Value {
        let named = Grammar::ALL.into_iter().find(|grammar| self.has_split(grammar.name()));
        let pattern = self.pattern.as_deref().or(named.map(Grammar::pattern));
        let is_wordpiece = self.model == ModelKind::WordPiece;
        let mut steps = match self.split.as_deref() {
            Some("bert") if is_wordpiece => return json!({"type": "BertPreTokenizer"}),
            Some("whitespace") if is_wordpiece => Vec::new(),
            // The other models keep the spaces that BERT's own splitter drops.
            Some("bert") => {
                let ideographs = if self.mecab.is_none() { BERT_CJK } else { "" };
                let alone = format!(" ?[{PUNCTUATION}{ideographs}]");
                vec![isolating(Grammar::Whitespace.pattern()), isolating(&alone)]
            }
            Some("sentence") => vec![json!({
                "type": "Split", "pattern": {"String": "\n"}, "behavior": "Contiguous", "invert": false,
            })],
            _ if self.model == ModelKind::ByteBpe && pattern == Some(Grammar::Gpt2.pattern()) => {
                return byte_level(true);
            }
            _ => pattern.map(isolating).into_iter().collect(),
        };
        match self.model {
            ModelKind::ByteBpe => steps.push(byte_level(false)),
            ModelKind::WordPiece => steps.push(json!({"type": "WhitespaceSplit"})),
            // A space stays a space. With ▁ in its place, a ▁ in the text would come back as one.
            ModelKind::CharBpe | ModelKind::Unigram => {}
        }
        sequence("pretokenizers", steps)
    }

    pub(super) fn post_processor(&self, special_ids: &[u32]) -> Value {
        let token = |role: &Option<String>| Some(json!([role, self.id_of(role, special_ids)?]));
        match (self.model, token(&self.roles.cls), token(&self.roles.sep)) {
            (ModelKind::WordPiece, Some(cls), Some(sep)) => {
                json!({"type": "BertProcessing", "sep": sep, "cls": cls})
            }
            _ => Value::Null,
        }
    }

    pub(super) fn decoder(&self) -> Value {
        match self.model {
            ModelKind::ByteBpe => byte_level(true),
            ModelKind::WordPiece => {
                json!({"type": "WordPiece", "prefix": "##", "cleanup": !self.is_japanese_bert()})
            }
            ModelKind::CharBpe | ModelKind::Unigram => {
                let steps =
                    self.byte_fallback.then_some("ByteFallback").into_iter().chain(["Fuse"]);
                sequence("decoders", steps.map(|kind| json!({"type": kind})).collect())
            }
        }
    }

    pub(super) fn id_of(&self, role: &Option<String>, special_ids: &[u32]) -> Option<u32> {
        let index = self.special_tokens.iter().position(|text| Some(text) == role.as_ref())?;
        Some(special_ids[index])
    }
}

fn sequence(key: &str, mut members: Vec<Value>) -> Value {
    match members.len() {
        0 | 1 => members.pop().into(),
        _ => json!({"type": "Sequence", key: members}),
    }
}

fn isolating(pattern: &str) -> Value {
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

fn byte_level(use_regex: bool) -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": use_regex})
}
