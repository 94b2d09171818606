//! The same input at another size: more files like these, or fewer.

use super::{File, Inventory};
use crate::units::grouped;
use crate::{Error, Result};

/// Files within a factor of two of each other grow together, so that both the bytes and the files grow by the factor.
fn size_class(size: u64) -> usize {
    size.checked_ilog2().map_or(0, |power| power as usize + 1)
}

const SIZE_CLASSES: usize = 65;

/// Keeps a sum of tenths from falling just short of a whole file.
const NUDGE: f64 = 1e-6;

/// `factor` times as many files. What is left over in each size class is one shorter file.
pub(super) fn grown(files: &[File], factor: f64) -> Result<Vec<File>> {
    let count = (files.len() as f64 * factor) as u64;
    if count > Inventory::MAX_FILES as u64 {
        return Err(Error::refused(format!(
            "the input would grow to {} files, past the limit",
            grouped(count)
        ))
        .remedy("use a lower growth"));
    }
    let mut last_of_class = [0; SIZE_CLASSES];
    for (index, file) in files.iter().enumerate() {
        last_of_class[size_class(file.size)] = index;
    }

    let mut grown = Vec::with_capacity(count as usize + SIZE_CLASSES);
    let mut owed_by_class = [0.0; SIZE_CLASSES];
    for (index, &file) in files.iter().enumerate() {
        let class = size_class(file.size);
        let weight = file.size.max(1) as f64;
        let owed = &mut owed_by_class[class];
        *owed += weight * factor;
        let copies = (*owed / weight + NUDGE) as u64;
        *owed -= copies as f64 * weight;
        grown.extend((0..copies).map(|copy| File {
            is_copy: file.is_copy || copy > 0,
            ..file
        }));

        let rest = owed.round() as u64;
        let is_all_there_is = index + 1 == files.len() && grown.is_empty();
        if index == last_of_class[class] && (rest as f64 > weight * NUDGE || is_all_there_is) {
            grown.push(File {
                size: rest.min(file.size),
                is_copy: true,
                ..file
            });
        }
    }
    Ok(grown)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(listed: &[u64], factor: f64) -> Vec<u64> {
        let file = |&size| File {
            size,
            entry: 0,
            kind: 0,
            first_block: 0,
            root: 0,
            is_copy: false,
        };
        let files: Vec<_> = listed.iter().map(file).collect();
        grown(&files, factor)
            .unwrap()
            .iter()
            .map(|file| file.size)
            .collect()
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
