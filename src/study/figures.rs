//! A setting's figures as programs get them: the columns of every table, and the keys of every JSON answer.

use serde::{Serialize, Serializer};

use super::estimate::Estimate;
use crate::Result;

/// A number that is written with at most so many decimals, and with none if it is whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rounded<const DECIMALS: i32>(pub f64);

pub(crate) type Seconds = Rounded<3>;
pub(crate) type Share = Rounded<4>;

impl<const DECIMALS: i32> Serialize for Rounded<DECIMALS> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const LARGEST_EXACT: f64 = 1e15;
        let scale = 10f64.powi(DECIMALS);
        let rounded = (self.0 * scale).round() / scale;
        if rounded.fract() == 0.0 && rounded.abs() < LARGEST_EXACT {
            serializer.serialize_i64(rounded as i64)
        } else {
            serializer.serialize_f64(rounded)
        }
    }
}

/// A setting that is refused has only `refused`.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Figures {
    splits: Option<Rounded<2>>,
    job_s: Option<Seconds>,
    job_s_low: Option<Seconds>,
    job_s_high: Option<Seconds>,
    job_s_p95: Option<Seconds>,
    maps_done_s: Option<Seconds>,
    planning_s: Option<Seconds>,
    container_s: Option<Rounded<1>>,
    node_local: Option<Share>,
    rack_local: Option<Share>,
    off_rack: Option<Share>,
    local_bytes: Option<Share>,
    refused: Option<String>,
    map_s: Option<Rounded<1>>,
    lower_bound_s: Option<Seconds>,
    runs: Option<usize>,
    failed_runs: Option<usize>,
    total_s: Option<Seconds>,
    slots: Option<u64>,
}

impl From<&Estimate> for Figures {
    fn from(estimate: &Estimate) -> Self {
        let [node_local, rack_local, off_rack] =
            estimate.locality.map(|share| Some(Rounded(share)));
        Self {
            splits: Some(Rounded(estimate.splits)),
            job_s: Some(Rounded(estimate.job.mean)),
            job_s_low: estimate.has_interval().then_some(Rounded(estimate.job.low)),
            job_s_high: estimate
                .has_interval()
                .then_some(Rounded(estimate.job.high)),
            job_s_p95: Some(Rounded(estimate.job_p95)),
            maps_done_s: Some(Rounded(estimate.maps_done)),
            planning_s: Some(Rounded(estimate.planning)),
            container_s: Some(Rounded(estimate.container_seconds)),
            node_local,
            rack_local,
            off_rack,
            local_bytes: Some(Rounded(estimate.local_bytes)),
            refused: None,
            map_s: Some(Rounded(estimate.map_seconds)),
            lower_bound_s: Some(Rounded(estimate.lower_bound)),
            runs: Some(estimate.runs),
            failed_runs: Some(estimate.failed_runs),
            total_s: Some(Rounded(estimate.total())),
            slots: Some(estimate.slots),
        }
    }
}

impl From<&Result<Estimate>> for Figures {
    fn from(estimate: &Result<Estimate>) -> Self {
        match estimate {
            Ok(estimate) => estimate.into(),
            Err(refusal) => Self {
                refused: Some(refusal.message().to_owned()),
                ..Self::default()
            },
        }
    }
}

impl Serialize for Estimate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Figures::from(self).serialize(serializer)
    }
}

/// For a field that holds a setting's figures or its refusal.
pub(super) fn or_refusal<S: Serializer>(
    estimate: &Result<Estimate>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    Figures::from(estimate).serialize(serializer)
}

/// For a field that holds seconds.
pub(crate) fn seconds<S: Serializer>(seconds: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    Rounded::<3>(*seconds).serialize(serializer)
}
