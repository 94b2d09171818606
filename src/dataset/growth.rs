//! The same input at another size: more files like these, or fewer.

use super::Inventory;
use crate::units::grouped;
use crate::{Error, Result};

pub(super) struct Grown {
    pub inventory: Inventory,
    /// For each file, the one that it is a copy of.
    pub originals: Vec<u32>,
}

/// Files within a factor of two of each other grow together, so that both the bytes and the files grow by the factor.
fn size_class(size: u64) -> usize {
    size.checked_ilog2().map_or(0, |power| power as usize + 1)
}

const SIZE_CLASSES: usize = 65;

/// `factor` times as many files. What is left over in each size class is one shorter file, and copies have no listed
/// replicas.
pub(super) fn grown(listed: &Inventory, factor: f64) -> Result<Grown> {
    let count = (listed.len() as f64 * factor) as u64;
    if count > Inventory::MAX_FILES as u64 {
        return Err(Error::refused(format!(
            "the input would grow to {} files, past the limit",
            grouped(count)
        ))
        .remedy("use a lower growth"));
    }
    let mut last_of_class = [0; SIZE_CLASSES];
    for file in 0..listed.len() {
        last_of_class[size_class(listed.size(file))] = file;
    }

    let mut grown = Grown {
        inventory: listed.picked([])?,
        originals: Vec::new(),
    };
    let mut owed_by_class = [0.0; SIZE_CLASSES];
    for file in 0..listed.len() {
        let size = listed.size(file);
        let class = size_class(size);
        let weight = size.max(1) as f64;
        let owed = &mut owed_by_class[class];
        *owed += weight * factor;
        // The nudge keeps a sum of tenths from falling just short of a whole file.
        let copies = (*owed / weight + 1e-6) as u64;
        *owed -= copies as f64 * weight;
        for copy in 0..copies {
            grown.push(listed, file, size)?;
            if copy == 0 {
                listed.blocks(file).try_for_each(|replicas| {
                    grown.inventory.push_block(replicas.iter().copied())
                })?;
            }
        }
        let rest = owed.round() as u64;
        let is_all_there_is = file + 1 == listed.len() && grown.originals.is_empty();
        if file == last_of_class[class] && (rest as f64 > weight * 1e-6 || is_all_there_is) {
            grown.push(listed, file, rest.min(size))?;
        }
    }
    Ok(grown)
}

impl Grown {
    fn push(&mut self, listed: &Inventory, original: usize, size: u64) -> Result<()> {
        self.originals.push(original as u32);
        self.inventory
            .push(listed.path(original), size, listed.layout(original))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Layout;

    fn sizes(listed: &[u64], factor: f64) -> Vec<u64> {
        let mut inventory = Inventory::default();
        listed
            .iter()
            .for_each(|&size| inventory.push("/f", size, Layout::default()).unwrap());
        let grown = grown(&inventory, factor).unwrap().inventory;
        (0..grown.len()).map(|file| grown.size(file)).collect()
    }

    #[test]
    fn growth_is_more_files_however_few_there_are() {
        for count in [1, 49, 50] {
            assert_eq!(sizes(&vec![1000; count], 10.0), vec![1000; 10 * count]);
        }
        assert_eq!(sizes(&[1000; 50], 1.2), [1000; 60]);
    }

    #[test]
    fn the_bytes_grow_by_the_factor_even_where_one_file_has_most() {
        assert_eq!(
            sizes(&[1_000_000, 10, 10], 1.5),
            [1_000_000, 500_000, 10, 10, 10]
        );
        assert_eq!(sizes(&[1000], 0.9), [900]);
    }
}
