//! A scenario's `[sweep]` into the grid of cases that it stands for.

use super::Scenario;
use super::draft::{SPLIT_SIZE, key_of, property_of};
use super::range::{MAX_SETTINGS, Range, too_many};
use super::toml_text::flattened;
use crate::study::{Dimension, Grid, Level, Point, useful_sizes};
use crate::{ErrorKind, Result};

/// A point of the grid while its keys are being set.
struct Partial {
    /// Which level of each dimension it has.
    steps: Vec<usize>,
    scenario: Result<Scenario>,
}

impl Scenario {
    /// With nothing to sweep, the grid is of split sizes over a useful range.
    pub(crate) fn grid(&self) -> Result<Grid> {
        let dimensions = self.dimensions()?;
        // Which properties give a split size depends on every other key, so that is set last.
        let mut order: Vec<_> = (0..dimensions.len()).collect();
        order.sort_by_key(|&index| dimensions[index].key == SPLIT_SIZE);

        let mut points = vec![Partial {
            steps: vec![0; dimensions.len()],
            scenario: Ok(self.clone()),
        }];
        for index in order {
            let dimension = &dimensions[index];
            let mut finer = Vec::new();
            for point in &points {
                for (step, level) in dimension.levels.iter().enumerate() {
                    let scenario = point
                        .scenario
                        .as_ref()
                        .map_err(Clone::clone)
                        .and_then(|base| base.at(dimension, level));
                    if scenario
                        .as_ref()
                        .is_err_and(|error| error.kind() != ErrorKind::Refused)
                    {
                        return Err(scenario.expect_err("it is an error"));
                    }
                    let mut steps = point.steps.clone();
                    steps[index] = step;
                    finer.push(Partial { steps, scenario });
                }
            }
            points = finer;
        }
        points.sort_by(|one, other| one.steps.cmp(&other.steps));

        let point = |Partial { steps, scenario }| {
            let levels: Vec<_> = dimensions
                .iter()
                .zip(steps)
                .map(|(dimension, step)| dimension.levels[step].clone())
                .collect();
            Point {
                values: self.values_of(&dimensions, &levels),
                levels,
                case: scenario.map(|scenario| scenario.case),
            }
        };
        Ok(Grid {
            points: points.into_iter().map(point).collect(),
            dimensions,
        })
    }

    fn dimensions(&self) -> Result<Vec<Dimension>> {
        let unit = self.case.scan().size_unit();
        let mut dimensions = Vec::new();
        for (key, text) in flattened(&self.spec().sweep) {
            let range = Range::new(&key, unit);
            let levels = range
                .levels(&text)
                .map_err(|error| error.at(self.draft.place(&format!("sweep.{key}"))))?;
            dimensions.push(self.dimension(&range, levels));
        }
        if dimensions.is_empty() {
            let range = Range::new(SPLIT_SIZE, unit);
            let levels = useful_sizes(&self.case)?
                .into_iter()
                .map(|size| range.level(size as f64))
                .collect();
            dimensions.push(self.dimension(&range, levels));
        }
        let count = dimensions.iter().fold(1u64, |count, dimension| {
            count.saturating_mul(dimension.levels.len() as u64)
        });
        if count > MAX_SETTINGS as u64 {
            Err(too_many(count))
        } else {
            Ok(dimensions)
        }
    }

    fn dimension(&self, range: &Range, levels: Vec<Level>) -> Dimension {
        let key = range.key;
        let prop = property_of(key);
        let today = match prop {
            Some(prop) => range.number(self.case.conf().text(prop)).ok(),
            None if key == SPLIT_SIZE => self.case.scan().split_size().map(|size| size as f64),
            None if key == "cluster.nodes" => Some(self.case.cluster().workers() as f64),
            None => None,
        };
        let name = match prop {
            Some(prop) if !prop.name().contains('*') => key_of(prop.name()),
            None if key == SPLIT_SIZE => range.size_name(),
            _ => key,
        };
        Dimension {
            key: key.to_owned(),
            name: name.to_owned(),
            measure: range.measure,
            prop,
            is_split_size: key == SPLIT_SIZE,
            today,
            levels,
        }
    }

    /// The scenario at one level of a dimension.
    fn at(&self, dimension: &Dimension, level: &Level) -> Result<Self> {
        let key = &dimension.key;
        let text = format!("{}{}", level.plain, dimension.measure.base_unit());
        self.try_edited(|draft| draft.set(key, &text, self.draft.place(&format!("sweep.{key}"))))
    }

    /// The varied keys, and after the split size the properties that set it.
    fn values_of(&self, dimensions: &[Dimension], levels: &[Level]) -> Vec<(String, String)> {
        let mut values = Vec::new();
        for (dimension, level) in dimensions.iter().zip(levels) {
            values.push((dimension.key.clone(), level.plain.clone()));
            if let Some(size) = level.number.filter(|_| dimension.is_split_size) {
                for (name, value) in &self.case.scan().properties_for(size as u64) {
                    values.push((key_of(name).to_owned(), value.to_string()));
                }
            }
        }
        values
    }
}
