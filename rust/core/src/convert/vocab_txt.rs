//! BERT's vocab.txt, alone or for transformers' `BertJapaneseTokenizer`.

use crate::frame::Frame;
use crate::models::Model;
use crate::normalize::Step;
use crate::split::{self, Behavior, Delimit, Matcher, Runs};
use crate::unicode::{CJK, CONTROL, NONSPACING, PUNCTUATION};
use crate::vocab::Kind;
use crate::{Error, Result, Segmenter, Tokenizer};

/// What Python's `str.split` drops, and so `BertJapaneseTokenizer`.
pub const PYTHON_SPACES: &str = r"[\s\x{1C}-\x{1F}]+";

pub struct JapaneseBert {
    pub vocab_txt: String,
    pub nfkc: bool,
    pub lowercase: bool,
    /// The unknown token, and those before and after a text.
    pub roles: [String; 3],
}

impl Tokenizer {
    /// The file, and whether it needs lowercasing.
    pub fn to_vocab_txt(&self) -> Result<(String, bool)> {
        let refuse = refusal("a vocab.txt");
        let (file, roles) = self.bert_vocabulary().map_err(|reason| refuse(&reason))?;
        let Segmenter { normalizer, splitter, mecab, .. } = &*self.segmenter;
        if mecab.is_some() {
            return Err(refuse("it needs MeCab, which the format bert-japanese records"));
        } else if roles != ["[UNK]", "[CLS]", "[SEP]"] {
            return Err(refuse("its unknown token and frame are not [UNK], [CLS] and [SEP]"));
        }
        let is_berts = matches!(splitter.steps[..], [split::Step::Runs(runs)] if runs.isolated == PUNCTUATION | CJK);
        match normalizer.steps[..] {
            [Step::Remove(CONTROL)] if is_berts => Ok((file, false)),
            [Step::Remove(CONTROL), Step::Nfd, Step::Remove(NONSPACING), Step::Lowercase]
                if is_berts =>
            {
                Ok((file, true))
            }
            _ => Err(refuse("it does not normalise and split as BERT does")),
        }
    }

    pub fn to_bert_japanese(&self) -> Result<JapaneseBert> {
        let refuse = refusal("a BertJapaneseTokenizer");
        let (vocab_txt, roles) = self.bert_vocabulary().map_err(|reason| refuse(&reason))?;
        let Segmenter { normalizer, splitter, mecab, .. } = &*self.segmenter;
        let mecab = mecab.as_ref().filter(|mecab| mecab.all_cuts && !mecab.by_line);
        let mecab = mecab.ok_or_else(|| refuse("it was not trained with mecab=\"always\""))?;
        let splits_at_spaces = match &splitter.steps[..] {
            [split::Step::Runs(Runs { isolated: 0 })] => true,
            [
                split::Step::Delimit(Delimit {
                    matcher: Matcher::Pattern(pattern),
                    behavior: Behavior::Removed,
                    invert: false,
                }),
            ] => pattern.source() == PYTHON_SPACES,
            _ => false,
        };
        let nfkc = match normalizer.steps[..] {
            _ if !splits_at_spaces => return Err(refuse("it has a split besides MeCab's")),
            [] => false,
            [Step::Nfkc] => true,
            _ => return Err(refuse("that class normalises by NFKC or not at all")),
        };
        Ok(JapaneseBert { vocab_txt, nfkc, lowercase: mecab.lowercase, roles })
    }

    /// The file and the names of three roles, or the reason why the model is not BERT's.
    fn bert_vocabulary(&self) -> std::result::Result<(String, [String; 3]), String> {
        let Model::WordPiece(model) = &self.model else {
            return Err(format!("it is {}, not WordPiece", self.model.name()));
        };
        if self.has_ordinary_added_tokens() {
            return Err("it has added tokens that are not plain special ones".into());
        } else if model.prefix != "##" || model.max_chars != 100 || self.marker.is_some() {
            return Err("its prefix or its longest word is not BERT's".into());
        }
        let Frame { before, after, pair, .. } = &self.frame;
        let roles = match (&before[..], &after[..]) {
            (&[cls], &[sep]) if *pair == Frame::around(before, after).pair => {
                [model.unknown, cls, sep]
            }
            _ => return Err("it does not put [CLS] and [SEP] around texts as BERT does".into()),
        };
        let mut file = String::new();
        for id in 0..self.vocab.size() {
            let token = self.vocab.spelling(id as u32);
            if self.vocab.kind(id) != Kind::Text
                || token.contains('\n')
                || token.ends_with(['\r', ' ', '\t'])
            {
                return Err(format!("id {id} is not a token of the model that fits on a line"));
            }
            file.extend([&token, "\n"]);
        }
        Ok((file, roles.map(|id| self.vocab.spelling(id).into())))
    }
}

fn refusal(format: &str) -> impl Fn(&str) -> Error {
    move |reason| {
        Error::Option(format!(
            "as {format}, this tokenizer would give other ids: {reason}. Keep it as tokenizer.json"
        ))
    }
}
