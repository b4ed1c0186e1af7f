//! Writing a tokenizer.json, one token or merge to a line so that two files can be compared.

use serde_json::{Value, json};

use super::pipeline::STEP_NAMES;
use crate::Tokenizer;
use crate::split::{Grammar, Splitter};

impl Tokenizer {
    pub fn to_json(&self) -> String {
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
            "post_processor": self.frame.spec,
            "decoder": byte_level(true),
            "model": {
                "type": "BPE", "dropout": null, "unk_token": null, "continuing_subword_prefix": null,
                "end_of_word_suffix": null, "fuse_unk": false, "byte_fallback": false, "ignore_merges": false,
            },
        });
        let mut out = format!("{head:#}");
        // The two long fields go inside "model", which is last.
        out.truncate(out.len() - "\n  }\n}".len());

        let quote = |id| serde_json::to_string(&self.spelling(id)).expect("a string is valid JSON");
        let quoted: Vec<String> = (0..self.vocab_size() as u32).map(quote).collect();
        let separator = |index| if index == 0 { "\n      " } else { ",\n      " };
        out += ",\n    \"vocab\": {";
        for (id, token) in quoted.iter().enumerate() {
            out.extend([separator(id), token, ": ", itoa::Buffer::new().format(id)]);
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
        let steps = self.segmenter.normalizer.steps.iter();
        let names =
            steps.flat_map(|step| STEP_NAMES.iter().filter(move |(known, _)| known == step));
        let mut specs: Vec<_> = names.map(|(_, name)| json!({"type": name})).collect();
        match specs.len() {
            0 | 1 => specs.pop().into(),
            _ => json!({"type": "Sequence", "normalizers": specs}),
        }
    }

    fn splitter_spec(&self) -> Value {
        match &self.segmenter.splitter {
            Splitter::Named(Grammar::Gpt2) => byte_level(true),
            splitter => json!({
                "type": "Sequence",
                "pretokenizers": [
                    {"type": "Split", "pattern": {"Regex": splitter.pattern()}, "behavior": "Isolated", "invert": false},
                    byte_level(false),
                ],
            }),
        }
    }
}

fn byte_level(use_regex: bool) -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": use_regex})
}
