//! Reading the components around the model.

use serde_json::{Value, json};

use super::node::Node;
use crate::Result;
use crate::normalize::{Normalizer, Step};
use crate::split::{Grammar, Splitter};
use crate::tokenizer::Frame;

pub const STEP_NAMES: [(Step, &str); 3] =
    [(Step::Nfc, "NFC"), (Step::Nfkc, "NFKC"), (Step::Lowercase, "Lowercase")];

pub fn normalizer(node: Node) -> Result<Normalizer> {
    let step = |node: Node| {
        let known = STEP_NAMES.into_iter().find(|&(_, name)| name == node.kind());
        known.map(|(step, _)| step).ok_or_else(|| node.unsupported(node.kind()))
    };
    Ok(Normalizer {
        steps: node.members("normalizers")?.into_iter().map(step).collect::<Result<_>>()?,
    })
}

pub fn splitter(node: Node) -> Result<Splitter> {
    let other_shape = node.unsupported("anything but ByteLevel, alone or after one Split,");
    let members = node.members("pretokenizers")?;
    if let Some(unknown) =
        members.iter().find(|member| !matches!(member.kind(), "Split" | "ByteLevel"))
    {
        return Err(unknown.unsupported(unknown.kind()));
    }
    let Some((bytes, before)) = members.split_last().filter(|(last, _)| last.kind() == "ByteLevel")
    else {
        return Err(other_shape);
    };
    bytes.require("add_prefix_space", &[json!(false)])?;
    match before {
        [] => {
            bytes.require("use_regex", &[json!(true), Value::Null])?;
            Ok(Splitter::Named(Grammar::Gpt2))
        }
        [split] if split.kind() == "Split" => {
            bytes.require("use_regex", &[json!(false)])?;
            split.require("behavior", &[json!("Isolated")])?;
            split.require("invert", &[json!(false)])?;
            let pattern = split.get("pattern");
            let regex = pattern.value["Regex"]
                .as_str()
                .ok_or_else(|| pattern.unsupported(pattern.value))?;
            Splitter::from_pattern(regex).map_err(|error| pattern.error(error))
        }
        _ => Err(other_shape),
    }
}

pub fn check_decoder(node: Node) -> Result<()> {
    if node.kind() == "ByteLevel" { Ok(()) } else { Err(node.unsupported(node.kind())) }
}

pub fn frame(node: Node, vocab_size: usize) -> Result<Frame> {
    let mut frame = Frame { spec: node.value.clone(), ..Frame::default() };
    for member in node.members("processors")? {
        match member.kind() {
            "ByteLevel" => member.require("trim_offsets", &[json!(false)])?,
            "TemplateProcessing" => add_template(&member, vocab_size, &mut frame)?,
            other => return Err(member.unsupported(other)),
        }
    }
    Ok(frame)
}

fn add_template(template: &Node, vocab_size: usize, frame: &mut Frame) -> Result<()> {
    // The ids before, between and after the places where the text goes.
    let mut runs = vec![Vec::new()];
    for item in template.get("single").items()? {
        if item.value.get("Sequence").is_some() {
            runs.push(Vec::new());
            continue;
        }
        let name = item.get("SpecialToken").get("id").text()?;
        for id in template.get("special_tokens").get(name).get("ids").items()? {
            if id.id()? as usize >= vocab_size {
                return Err(id.error("this id is not in the vocabulary"));
            }
            runs.last_mut().expect("starts with one").push(id.id()?);
        }
    }
    let [before, after] = runs
        .try_into()
        .map_err(|_| template.get("single").error("expected the text exactly once"))?;
    frame.before.splice(..0, before);
    frame.after.extend(after);
    Ok(())
}
