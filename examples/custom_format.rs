//! An input format of your own: one map for each directory, on the hosts of its largest file.

use std::collections::BTreeMap;

use splitsim::{Chunk, Input, InputFormat, Result, Scenario, Splits};

struct MapPerDirectory;

impl InputFormat for MapPerDirectory {
    fn split(&self, input: Input<'_>) -> Result<Splits> {
        let mut directories = BTreeMap::<&str, Vec<Chunk>>::new();
        for file in input.files() {
            let directory = input
                .path(file)
                .rsplit_once('/')
                .map_or("", |(directory, _)| directory);
            directories.entry(directory).or_default().push(Chunk {
                file,
                offset: 0,
                length: input.size(file),
            });
        }
        let mut splits = Splits::default();
        for chunks in directories.into_values() {
            let largest = chunks.iter().max_by_key(|chunk| chunk.length);
            let hosts = largest.map_or(&[][..], |chunk| input.hosts_at(chunk.file, 0));
            splits.push(chunks, hosts.iter().copied());
        }
        Ok(splits)
    }
}

fn main() -> Result<()> {
    let plain: Scenario = "[[files]]\ncount = 3_000\nsize = '2MiB'\npartitions = 60".parse()?;
    for (name, scenario) in [
        ("text", plain.clone()),
        (
            "a map a directory",
            plain.with_input_format(MapPerDirectory),
        ),
    ] {
        let estimate = splitsim::simulate(&scenario)?;
        println!(
            "{name}: {} maps, {:.1} s",
            estimate.splits, estimate.job.mean
        );
    }
    Ok(())
}
