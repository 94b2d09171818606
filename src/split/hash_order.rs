//! The order in which a Java `HashMap` gives back its string keys, which decides what `combine` puts together.

/// Sorts `keys`, given in the order that they were added, by bucket.
pub(super) fn sort_as_hash_map<'a, K: Copy>(keys: &mut [K], name: impl Fn(K) -> &'a str) {
    let capacity = (keys.len() * 4).div_ceil(3).next_power_of_two().max(16) as u32;
    keys.sort_by_cached_key(|&key| {
        let hash = name(key).encode_utf16().fold(0u32, |hash, unit| {
            hash.wrapping_mul(31).wrapping_add(unit.into())
        });
        (hash ^ (hash >> 16)) % capacity
    });
}
