//! Random streams. Each comes from the root seed and an identity, so one entity's draws never move another's.

use rand::SeedableRng;

/// Named, because rand's own small generator may change between releases.
pub(crate) type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// The root of a family of random streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seed(pub u64);

impl Seed {
    /// The seed of one purpose, such as `"placement"`.
    pub fn named(self, purpose: &str) -> Self {
        purpose
            .bytes()
            .fold(self, |seed, byte| seed.nth(byte.into()))
    }

    /// The seed of one numbered entity, by SplitMix64's mixing step.
    pub fn nth(self, index: u64) -> Self {
        let mut mixed = self
            .0
            .wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(mixed ^ (mixed >> 31))
    }

    pub fn stream(self) -> Stream {
        Stream::seed_from_u64(self.0)
    }
}
