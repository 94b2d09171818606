//! The order in which a Java `HashMap` gives back its string keys, which decides what `combine` puts together.

const LEAST_CAPACITY: usize = 16;

/// Sorts `keys`, given in the order that they were added, by bucket.
pub(super) fn sort_as_hash_map<'a, K: Copy>(keys: &mut [K], name: impl Fn(K) -> &'a str) {
    // The table doubles whenever it is more than three quarters full.
    let needed = (keys.len() * 4).div_ceil(3);
    let capacity = needed.next_power_of_two().max(LEAST_CAPACITY) as u32;
    keys.sort_by_cached_key(|&key| {
        let hash = hash_code(name(key));
        (hash ^ (hash >> 16)) % capacity
    });
}

/// Java's `String.hashCode`.
fn hash_code(text: &str) -> u32 {
    text.encode_utf16().fold(0, |hash, unit| {
        hash.wrapping_mul(31).wrapping_add(unit.into())
    })
}
