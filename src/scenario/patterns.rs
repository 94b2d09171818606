//! The patterns of `[[traits]]` and of pools that match no file.

use super::Scenario;
use crate::dataset::{Unmatched, unmatched};
use crate::error::Place;
use crate::{Error, Result};

impl Scenario {
    /// Refuses such a pattern where it is surely a slip. One in a file may be meant for other input too.
    pub(super) fn check_patterns(&self) -> Result<()> {
        for (place, unmatched) in self.unmatched_patterns()? {
            let remedy = match unmatched.wider {
                Some(wider) => format!(
                    "write `{wider}`: a pattern is of the whole path, and only ** crosses a /"
                ),
                None if place.is_line() => continue,
                None => format!(
                    "write it for whole paths, such as `{}`",
                    self.case.parts().source.inventory.path(0)
                ),
            };
            return Err(Error::input(format!(
                "the pattern `{}` matches no file",
                unmatched.pattern
            ))
            .at(place)
            .remedy(remedy));
        }
        Ok(())
    }

    /// Each comes with where it was written.
    pub(super) fn unmatched_patterns(&self) -> Result<Vec<(Place, Unmatched)>> {
        let spec = self.spec();
        let mut patterns = Vec::new();
        let mut places = Vec::new();
        for (index, traits) in spec.traits.iter().enumerate() {
            if let Some(pattern) = &traits.pattern {
                patterns.push(pattern.as_str());
                places.push(self.draft.place(&format!("traits.{index}.match")));
            }
        }
        for pool in &spec.job.pools.0 {
            patterns.push(pool);
            places.push(self.draft.place("job.pools"));
        }
        let unmatched = unmatched(&patterns, &self.case.parts().source.inventory)?;
        Ok(unmatched
            .into_iter()
            .map(|unmatched| (places[unmatched.index].clone(), unmatched))
            .collect())
    }
}
