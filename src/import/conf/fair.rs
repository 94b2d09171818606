//! `fair-scheduler.xml`, of which only each queue's ceiling matters here.

use super::definitions::Definitions;
use crate::conf::Prop;
use crate::import::source::Source;
use crate::import::xml::{Tag, attribute, each_tag};
use crate::{Place, Result};

pub(super) fn read(source: &mut Source, definitions: &mut Definitions) -> Result<()> {
    let file = source.name.clone();
    let mut queues: Vec<String> = Vec::new();
    let mut has_ceilings = false;
    each_tag(source, |tag, depth, line| {
        match tag {
            Tag::Open(element) if matches!(element.local_name().into_inner(), "queue" | "pool") => {
                let name = attribute(element, "name")?.unwrap_or_default();
                queues.push(name.trim().to_owned());
            }
            Tag::Close {
                name: "queue" | "pool",
                ..
            } => drop(queues.pop()),
            Tag::Close {
                name: "maxResources",
                text,
            } if !queues.is_empty() && depth == queues.len() + 2 => {
                // The root queue may be written or left implied.
                let root = if queues[0] == "root" { "" } else { "root." };
                let name = ceiling_of(&format!("{root}{}", queues.join(".")));
                definitions.load(&name, text, false, Place::line(&file, line));
                has_ceilings |= !text.is_empty();
            }
            _ => {}
        }
        Ok(())
    })?;
    // The root's own ceiling limits nothing, but shows that the site's queues are FairScheduler's.
    let root = ceiling_of("root");
    if !has_ceilings && definitions.get(&root).is_none() {
        definitions.load(&root, "100%", false, Place::new(file));
    }
    Ok(())
}

fn ceiling_of(queue: &str) -> String {
    Prop::QueueMaxResources.name().replace('*', queue)
}
