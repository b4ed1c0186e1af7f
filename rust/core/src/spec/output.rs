//! Reading the components after the model: the post-processor and the decoder.

use serde_json::{Value, json};

use super::node::Node;
use super::pipeline::{metaspace, replacement};
use crate::Result;
use crate::decode::{Decoder, Step};
use crate::encode::Trim;
use crate::frame::{Frame, Part};

pub fn post_processor(node: Node, vocab_size: usize) -> Result<(Frame, Option<Trim>)> {
    let id = |node: Node| match node.id()? {
        id if id as usize >= vocab_size => Err(node.error("this id is not in the vocabulary")),
        id => Ok(id),
    };
    let (mut frame, mut trim) = (None, None);
    for node in node.members("processors")? {
        if matches!(node.kind(), "ByteLevel" | "RobertaProcessing")
            && node.flag("trim_offsets", true)?
        {
            trim = Some(Trim { keep_prefix_space: node.flag("add_prefix_space", true)? });
        }
        let ends = || Ok((id(node.get("cls").at(1))?, id(node.get("sep").at(1))?));
        let own = match node.kind() {
            "ByteLevel" => continue,
            "BertProcessing" => ends().map(|(cls, sep)| Some(Frame::around(&[cls], &[sep])))?,
            "RobertaProcessing" => ends().map(|(cls, sep)| {
                let single = vec![Part::Token(cls, 0), Part::Text(0, 0), Part::Token(sep, 0)];
                let second = [Part::Token(sep, 0), Part::Text(1, 0), Part::Token(sep, 0)];
                Frame::new(single.clone(), [&single[..], &second].concat())
            })?,
            "TemplateProcessing" => {
                Frame::new(template(&node, "single", id)?, template(&node, "pair", id)?)
            }
            other => return Err(node.unsupported(other)),
        };
        if frame
            .replace(
                own.ok_or_else(|| {
                    node.error("a template must have each of its texts exactly once")
                })?,
            )
            .is_some()
        {
            return Err(node.unsupported("a second frame"));
        }
    }
    Ok((frame.unwrap_or_default(), trim))
}

fn template(node: &Node, key: &str, id: impl Fn(Node) -> Result<u32>) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for item in node.get(key).items()? {
        let (text, token) = (item.get("Sequence"), item.get("SpecialToken"));
        if text.value.is_object() {
            parts.push(Part::Text(
                usize::from(text.get("id").text()? == "B"),
                text.get("type_id").id()?,
            ));
            continue;
        }
        let ids = node.get("special_tokens").get(token.get("id").text()?).get("ids");
        if ids.value.is_null() {
            return Err(ids.error("expected the ids of this token"));
        }
        for item in ids.items()? {
            parts.push(Part::Token(id(item)?, token.get("type_id").id()?));
        }
    }
    Ok(parts)
}

pub fn decoder(node: Node, byte_level: bool) -> Result<Decoder> {
    let mut decoder = Decoder::default();
    if node.value.is_null() {
        decoder.token_steps.push(Step::WordPiece { prefix: None, cleanup: false });
    }
    let mut joined = false;
    for node in node.members("decoders")? {
        let is_first = decoder.token_steps.is_empty() && decoder.byte_fallback.is_none();
        let step = match node.kind() {
            "ByteLevel" if byte_level && is_first && !joined => {
                (decoder.byte_level, joined) = (true, true);
                continue;
            }
            "ByteFallback" if decoder.byte_fallback.is_none() && !joined => {
                decoder.byte_fallback = Some(decoder.token_steps.len());
                continue;
            }
            "ByteLevel" | "ByteFallback" => {
                return Err(node.unsupported(format!("{} in this place", node.kind())));
            }
            "Fuse" => {
                joined = true;
                continue;
            }
            "WordPiece" => Step::WordPiece {
                prefix: Some(node.get("prefix").text()?.into()),
                cleanup: node.flag("cleanup", true)?,
            },
            "Metaspace" => metaspace(&node).map(|(marker, scheme)| Step::Metaspace {
                marker,
                drop_in_first: scheme != "never",
            })?,
            "Replace" => Step::replace(replacement(&node)?),
            "Strip" => {
                node.require("stop", &[json!(0), Value::Null])?;
                Step::Strip(node.get("content").char()?, node.get("start").id()? as usize)
            }
            other => return Err(node.unsupported(other)),
        };
        if joined { &mut decoder.text_steps } else { &mut decoder.token_steps }.push(step);
    }
    Ok(decoder)
}
