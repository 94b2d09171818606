//! Streams the elements of an XML document. No error quotes the document, which may hold passwords.

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::source::{Source, unreadable};
use crate::{Error, Place, Result};

/// Hadoop's own files nest 7 deep, and queues a few more.
pub(super) const MAX_DEPTH: usize = 64;

pub(super) enum Tag<'a> {
    Open(&'a BytesStart<'a>),
    /// A closing tag, with the text since the tag before it.
    Close {
        name: &'a str,
        text: &'a str,
    },
}

/// Hands over each tag with its element's depth (the root's is 1) and its line.
pub(super) fn each_tag(
    source: &mut Source,
    mut visit: impl FnMut(Tag, usize, u64) -> Result<()>,
) -> Result<()> {
    source.bound_by_tags();
    let name = source.name.clone();
    let mut reader = Reader::from_reader(source);
    reader.config_mut().expand_empty_elements = true;
    let mut bytes = Vec::new();
    let mut text = String::new();
    let mut depth = 0;
    loop {
        bytes.clear();
        let line = reader.get_ref().line();
        let here = |error: Error| error.at(Place::line(&name, line));
        match reader.read_event_into(&mut bytes) {
            Ok(Event::Start(_)) if depth == MAX_DEPTH => {
                return Err(here(Error::input(format!(
                    "elements nest past the limit of {MAX_DEPTH} levels"
                ))));
            }
            Ok(Event::Start(element)) => {
                depth += 1;
                text.clear();
                visit(Tag::Open(&element), depth, line).map_err(here)?;
            }
            Ok(Event::End(element)) => {
                let name = element.local_name().into_inner();
                visit(Tag::Close { name, text: &text }, depth, line).map_err(here)?;
                text.clear();
                depth -= 1;
            }
            Ok(Event::Text(piece)) => text.push_str(&piece),
            Ok(Event::CData(piece)) => text.push_str(&piece),
            Ok(Event::GeneralRef(entity)) => match entity.resolve_char_ref() {
                Ok(Some(letter)) => text.push(letter),
                _ => text.push_str(resolve_xml_entity(&entity).ok_or_else(|| here(malformed()))?),
            },
            Ok(Event::Eof) if depth == 0 => return Ok(()),
            Ok(Event::Eof) => {
                return Err(here(
                    Error::input("the XML is cut short").remedy("copy the whole file again"),
                ));
            }
            Ok(_) => {}
            Err(quick_xml::Error::Io(error)) => return Err(unreadable(&name, error)),
            Err(_) => return Err(here(malformed())),
        }
    }
}

pub(super) fn attribute(element: &BytesStart, name: &str) -> Result<Option<String>> {
    let Some(attribute) = element.try_get_attribute(name).map_err(|_| malformed())? else {
        return Ok(None);
    };
    let value = attribute
        .normalized_value(XmlVersion::Implicit1_0)
        .map_err(|_| malformed())?;
    Ok(Some(value.into_owned()))
}

fn malformed() -> Error {
    Error::input("the XML is malformed or cut short here")
        .remedy("close each tag, write & as &amp; and < as &lt;, and use no entities of your own")
}
