//! Writing a tokenizer.json, one token or merge to a line so that two files can be compared.

use serde_json::{Value, json};

use crate::Tokenizer;
use crate::models::Model;
use crate::normalize::Step;
use crate::split::Grammar;
use crate::vocab::Kind;

impl Tokenizer {
    /// The file that the tokenizer was read from, or else one for the shape of [`Tokenizer::of_bytes`].
    pub fn to_json(&self) -> String {
        if let Some(source) = &self.source {
            return source.clone();
        }
        let ignore_merges = matches!(&self.model, Model::Bpe(bpe) if bpe.whole_words.is_some());
        let added = self.special_tokens().map(|(text, id)| {
            json!({
                "id": id, "content": text, "single_word": false, "lstrip": false,
                "rstrip": false, "normalized": false, "special": true,
            })
        });
        let head = json!({
            "version": "1.0",
            "truncation": null,
            "padding": null,
            "added_tokens": Value::from_iter(added),
            "normalizer": self.normalizer_spec(),
            "pre_tokenizer": self.splitter_spec(),
            "post_processor": null,
            "decoder": byte_level(true),
            "model": {
                "type": "BPE", "dropout": null, "unk_token": null, "continuing_subword_prefix": null,
                "end_of_word_suffix": null, "fuse_unk": false, "byte_fallback": false, "ignore_merges": ignore_merges,
            },
        });
        let mut out = format!("{head:#}");
        // The two long fields go inside "model", which is last.
        out.truncate(out.len() - "\n  }\n}".len());

        let quote =
            |id| serde_json::to_string(&self.vocab.spelling(id)).expect("a string is valid JSON");
        let quoted: Vec<String> = (0..self.vocab_size() as u32).map(quote).collect();
        let separator = |index| if index == 0 { "\n      " } else { ",\n      " };
        out += ",\n    \"vocab\": {";
        let present = (0..quoted.len()).filter(|&id| self.vocab.kind(id) != Kind::Missing);
        for (index, id) in present.enumerate() {
            out.extend([separator(index), &quoted[id], ": ", itoa::Buffer::new().format(id)]);
        }
        out += "\n    },\n    \"merges\": [";
        for (rank, merge) in self.model.merges().iter().enumerate() {
            out.extend([
                separator(rank),
                "[",
                &quoted[merge.left as usize],
                ", ",
                &quoted[merge.right as usize],
                "]",
            ]);
        }
        out + "\n    ]\n  }\n}\n"
    }

    fn normalizer_spec(&self) -> Value {
        let spec = |step: &Step| match step {
            Step::Nfc => json!({"type": "NFC"}),
            Step::Nfkc => json!({"type": "NFKC"}),
            Step::Lowercase => json!({"type": "Lowercase"}),
            _ => unreachable!("other steps come only from a file"),
        };
        let mut specs: Vec<_> = self.segmenter.normalizer.steps.iter().map(spec).collect();
        match specs.len() {
            0 | 1 => specs.pop().into(),
            _ => json!({"type": "Sequence", "normalizers": specs}),
        }
    }

    fn splitter_spec(&self) -> Value {
        match self.segmenter.splitter.pattern().expect("other splitters come only from a file") {
            pattern if pattern == Grammar::Gpt2.pattern() => byte_level(true),
            pattern => json!({
                "type": "Sequence",
                "pretokenizers": [
                    {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false},
                    byte_level(false),
                ],
            }),
        }
    }
}

fn byte_level(use_regex: bool) -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": use_regex})
}
