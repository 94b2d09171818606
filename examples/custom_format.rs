//! An input format of your own, which packs neighbouring files up to a size that a property gives, and its tuning.

use splitsim::{Bytes, Chunk, Error, Goal, Input, InputFormat, Result, Scenario, Splits};

const PACK_SIZE: &str = "example.pack.size";
const DEFAULT_PACK_SIZE: Bytes = Bytes::mib(4);

/// Takes whole files in listed order until a split is full, and asks for the hosts of its first.
struct Packing;

impl InputFormat for Packing {
    fn split(&self, input: Input<'_>) -> Result<Splits> {
        let pack_size = match input.property(PACK_SIZE) {
            Some(text) => text
                .parse()
                .map_err(|_| Error::refused(format!("{PACK_SIZE} must be a number of bytes")))?,
            None => DEFAULT_PACK_SIZE.0,
        };
        let mut splits = Splits::default();
        let mut pack = Vec::new();
        let mut packed = 0;
        let mut files = input.files().peekable();
        while let Some(file) = files.next() {
            let length = input.size(file);
            pack.push(Chunk {
                file,
                offset: 0,
                length,
            });
            packed += length;
            if packed >= pack_size || files.peek().is_none() {
                let hosts = input.hosts_at(pack[0].file, 0);
                splits.push(pack.drain(..), hosts.iter().copied());
                packed = 0;
            }
        }
        Ok(splits)
    }

    /// Naming the property is what lets splitsim tune it.
    fn size_property(&self) -> Option<&'static str> {
        Some(PACK_SIZE)
    }
}

fn main() -> Result<()> {
    let scenario: Scenario = "[[files]]\ncount = 3_000\nsize = '2MiB'".parse()?;
    let advice = splitsim::tune(&scenario.with_input_format(Packing), Goal::default())?;
    let today = advice.current?;
    let tuned = advice.estimate;
    println!("today: {} maps, {:.1} s", today.splits, today.job.mean);
    println!("tuned: {} maps, {:.1} s", tuned.splits, tuned.job.mean);
    for (name, value) in &advice.properties {
        println!("-D {name}={value}");
    }
    Ok(())
}
