//! How much of the cluster a job's queue lets it hold.

use super::{Resources, Unmodelled, Yarn};
use crate::conf::{Conf, Prop, Setting};
use crate::{Error, Result};

/// The properties that size a queue of CapacityScheduler.
const CAPACITY_PROPS: [Prop; 3] = [
    Prop::QueueCapacity,
    Prop::QueueMaxCapacity,
    Prop::QueueUserLimitFactor,
];
/// The other properties that describe or name queues.
const OTHER_PROPS: [Prop; 10] = [
    Prop::QueueName,
    Prop::TezQueueName,
    Prop::SparkQueueName,
    Prop::QueueChildren,
    Prop::QueueState,
    Prop::QueueLabel,
    Prop::QueueMaxAllocation,
    Prop::QueueMaxAllocationMemory,
    Prop::QueueMaxAllocationCores,
    Prop::QueueMaxResources,
];
/// A user limit factor beyond this is no limit on any cluster.
const LARGEST_FACTOR: f64 = 1e6;

/// The path of the job's queue below the root, such as `batch.etl`. The property `named_by` names it.
pub(crate) fn queue_name(conf: &Conf, named_by: Prop) -> Result<String> {
    let path = path_of_job(conf, named_by)?;
    let name = path.as_deref().unwrap_or(conf.text(named_by));
    Ok(match name.strip_prefix("root.").unwrap_or(name) {
        "" => "default".to_owned(),
        name => name.to_owned(),
    })
}

/// The most of `total` that one user's job can hold in its queue.
pub(crate) fn queue_limit(conf: &Conf, named_by: Prop, total: Resources) -> Result<Resources> {
    let yarn = Yarn::new(conf)?;
    let queues = Queues { conf, total };
    let Some(path) = path_of_job(conf, named_by)? else {
        return Ok(total);
    };
    let mut guaranteed = total;
    let mut most = total;
    if yarn.fair {
        for queue in ancestry(&path) {
            most = most.least(queues.amount(Prop::QueueMaxResources, queue, total)?);
        }
        return Ok(most);
    }
    for queue in ancestry(&path).skip(1) {
        guaranteed = queues.amount(Prop::QueueCapacity, queue, guaranteed)?;
        most = most.least(queues.amount(Prop::QueueMaxCapacity, queue, most)?);
    }
    let factor = match setting_of(conf, Prop::QueueUserLimitFactor, &path) {
        Some(setting) => setting
            .text
            .parse::<f64>()
            .map_err(|_| unreadable(setting))?,
        None => 1.0,
    };
    if factor >= 0.0 {
        let user = guaranteed.share(factor.min(LARGEST_FACTOR)).least(most);
        most = most.least(Resources {
            memory: user.memory.next_multiple_of(yarn.minimum.memory.max(1)),
            ..user
        });
    }
    Ok(most)
}

/// Refuses a job that its queue of CapacityScheduler would not take, being stopped or under a stopped one. Stops too
/// if the queue keeps its jobs to labelled nodes.
pub(crate) fn check_queue(conf: &Conf, named_by: Prop) -> Result<()> {
    let Some(path) = capacity_path(conf, named_by)? else {
        return Ok(());
    };
    for queue in ancestry(&path) {
        if let Some(state) = setting_of(conf, Prop::QueueState, queue)
            && !state.text.is_empty()
            && !state.text.eq_ignore_ascii_case("running")
        {
            let name = name_in(Prop::QueueState, queue);
            return Err(Error::refused(format!(
                "{name}={} makes the queue refuse the job",
                state.text
            ))
            .at(state.origin.place.clone())
            .remedy(format!(
                "set {} to another queue, or {name}=RUNNING",
                named_by.name()
            )));
        }
    }
    for queue in ancestry(&path).rev() {
        if let Some(label) = setting_of(conf, Prop::QueueLabel, queue) {
            return Unmodelled::NodeLabels.check_setting(&name_in(Prop::QueueLabel, queue), label);
        }
    }
    Ok(())
}

/// The largest container that the job's queue of CapacityScheduler grants. A queue with no limit has its parent's.
pub(crate) fn queue_maximum_allocation(conf: &Conf, named_by: Prop) -> Result<Resources> {
    let mut maximum = Resources::UNLIMITED;
    let Some(path) = capacity_path(conf, named_by)? else {
        return Ok(maximum);
    };
    for queue in ancestry(&path) {
        let given = |prop| setting_of(conf, prop, queue).filter(|setting| !setting.text.is_empty());
        let amount = |prop: Prop, inherited: u64| match given(prop) {
            None => Ok(inherited),
            Some(setting) => match prop.read(&setting.text) {
                Some(amount) => Ok(u64::try_from(amount).unwrap_or(inherited)),
                None => Err(unreadable(setting)),
            },
        };
        maximum = match given(Prop::QueueMaxAllocation) {
            Some(setting) => listed_amounts(setting, Resources::UNLIMITED)?,
            None => Resources {
                memory: amount(Prop::QueueMaxAllocationMemory, maximum.memory)?,
                cores: amount(Prop::QueueMaxAllocationCores, maximum.cores)?,
            },
        };
    }
    Ok(maximum)
}

/// Replaces whatever `conf` says of queues with one that holds `limit` and no more.
pub(crate) fn limit_queue(conf: &mut Conf, limit: Option<Resources>) -> Result<()> {
    let fair = Yarn::new(conf)?.fair;
    if fair && conf.setting(Prop::Scheduler).is_none() {
        // The queues that are about to go are all that says which scheduler this is.
        conf.put(Prop::Scheduler, "FairScheduler");
    }
    conf.retain(|prop| !CAPACITY_PROPS.contains(&prop) && !OTHER_PROPS.contains(&prop));
    if let Some(Resources { memory, cores }) = limit {
        let prop = if fair {
            Prop::QueueMaxResources
        } else {
            Prop::QueueMaxCapacity
        };
        conf.put_named(
            &name_in(prop, "root.default"),
            format!("[memory={memory},vcores={cores}]"),
        );
    }
    Ok(())
}

/// The full path of the job's queue, or `None` if nothing is known of it.
fn path_of_job(conf: &Conf, named_by: Prop) -> Result<Option<String>> {
    let fair = Yarn::new(conf)?.fair;
    let name = conf.text(named_by);
    let props: &[Prop] = if fair {
        &[Prop::QueueMaxResources]
    } else {
        &CAPACITY_PROPS
    };
    let mut known: Vec<_> = props
        .iter()
        .flat_map(|&prop| conf.of_each(prop))
        .map(|(path, _)| path)
        .collect();
    known.sort_unstable();
    known.dedup();
    known.retain(|&path| path != "root");
    match known
        .iter()
        .find(|path| **path == name || path.ends_with(&format!(".{name}")))
    {
        Some(path) => Ok(Some((*path).to_owned())),
        // FairScheduler makes a queue when a job names it.
        None if fair => Ok(Some(format!("root.{}", name.trim_start_matches("root.")))),
        None if known.is_empty() => Ok(None),
        None => Err(conf
            .refusal(named_by, "names no queue of this cluster")
            .remedy(format!(
                "set {} to one of {}",
                named_by.name(),
                known.join(", ")
            ))),
    }
}

/// The full path of the job's queue, known or not, if the scheduler is CapacityScheduler.
fn capacity_path(conf: &Conf, named_by: Prop) -> Result<Option<String>> {
    if Yarn::new(conf)?.fair {
        return Ok(None);
    }
    Ok(Some(format!("root.{}", queue_name(conf, named_by)?)))
}

/// The name that `prop` has for `queue`.
fn name_in(prop: Prop, queue: &str) -> String {
    prop.name().replace('*', queue)
}

/// The paths of the root and of each queue down to that of `path`.
fn ancestry(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('.')
        .map(|(end, _)| &path[..end])
        .chain([path])
}

fn setting_of<'a>(conf: &'a Conf, prop: Prop, queue: &str) -> Option<&'a Setting> {
    conf.of_each(prop)
        .find(|(path, _)| *path == queue)
        .map(|(_, setting)| setting)
}

/// Reads the sizes of queues on a cluster of `total`.
struct Queues<'a> {
    conf: &'a Conf,
    total: Resources,
}

impl Queues<'_> {
    /// What `prop` gives `queue` out of `whole`: a percentage, a weight among its siblings, or amounts.
    fn amount(&self, prop: Prop, queue: &str, whole: Resources) -> Result<Resources> {
        let Some(setting) = setting_of(self.conf, prop, queue) else {
            return Ok(whole);
        };
        let weight = |text: &str| {
            text.strip_suffix('w')?
                .parse::<f64>()
                .ok()
                .filter(|weight| *weight >= 0.0)
        };
        if let Ok(percent) = setting.text.trim_end_matches('%').parse::<f64>() {
            return Ok(if percent < 0.0 {
                whole
            } else {
                whole.share(percent.min(100.0) / 100.0)
            });
        }
        if let Some(own) = weight(&setting.text) {
            let parent = |path: &'_ str| path.rsplit_once('.').map(|(parent, _)| parent.to_owned());
            let siblings = self
                .conf
                .of_each(prop)
                .filter(|(path, _)| parent(path) == parent(queue));
            return Ok(whole.share(
                own / siblings
                    .filter_map(|(_, other)| weight(&other.text))
                    .sum::<f64>(),
            ));
        }
        listed_amounts(setting, self.total)
    }
}

/// Reads `[memory=10240,vcores=12]`, `10240 mb, 12 vcores` or `50% memory, 50% cpu`, up to `total`.
fn listed_amounts(setting: &Setting, total: Resources) -> Result<Resources> {
    let mut amount = total;
    for part in setting
        .text
        .to_ascii_lowercase()
        .replace("mb", "mb,")
        .split(',')
    {
        let digits = part.trim_matches(|c: char| !c.is_ascii_digit());
        let target = match part {
            _ if part.contains("core") || part.contains("cpu") => &mut amount.cores,
            _ if digits.is_empty() || part.contains('/') => continue,
            _ => &mut amount.memory,
        };
        let number: f64 = digits.parse().map_err(|_| unreadable(setting))?;
        let each = match part {
            _ if part.contains('%') => *target as f64 / 100.0,
            _ if part.contains("gi") || part.contains("gb") => 1024.0,
            _ if part.contains("ti") => 1024.0 * 1024.0,
            _ => 1.0,
        };
        *target = (*target).min((number * each) as u64);
    }
    if setting.text.contains(|c: char| c.is_ascii_digit()) {
        Ok(amount)
    } else {
        Err(unreadable(setting))
    }
}

fn unreadable(setting: &Setting) -> Error {
    Error::refused(format!(
        "`{}` is not a size that a queue can have",
        setting.text
    ))
    .at(setting.origin.place.clone())
    .remedy("write a number such as 25, or [memory=10240,vcores=12]")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOTAL: Resources = Resources {
        memory: 102_400,
        cores: 100,
    };

    fn memory(settings: &[(&str, &str)]) -> Result<u64> {
        let named: Vec<_> = settings
            .iter()
            .map(|(name, text)| (format!("yarn.scheduler.{name}"), *text))
            .collect();
        let mut conf = Conf::of(
            &named
                .iter()
                .map(|(name, text)| (name.as_str(), *text))
                .collect::<Vec<_>>(),
        );
        conf.put(Prop::QueueName, "etl");
        conf.put(Prop::Scheduler, settings[0].0.split('.').next().unwrap());
        Ok(queue_limit(&conf, Prop::QueueName, TOTAL)?.memory)
    }

    #[test]
    fn one_user_gets_capacity_times_the_factor_up_to_the_maximum() {
        let nested = [
            ("capacity.root.batch.capacity", "50"),
            ("capacity.root.batch.etl.capacity", "40"),
        ];
        assert_eq!(memory(&nested), Ok(20_480));
        let factor = ("capacity.root.batch.etl.user-limit-factor", "4");
        assert_eq!(memory(&[nested[0], nested[1], factor]), Ok(81_920));
        assert_eq!(
            memory(&[
                nested[0],
                nested[1],
                factor,
                ("capacity.root.batch.maximum-capacity", "60")
            ]),
            Ok(61_440)
        );
    }

    #[test]
    fn sizes_come_as_weights_and_amounts_too() {
        assert_eq!(
            memory(&[
                ("capacity.root.etl.capacity", "1w"),
                ("capacity.root.bi.capacity", "3w")
            ]),
            Ok(25_600)
        );
        assert_eq!(
            memory(&[("capacity.root.etl.capacity", "[memory=10Gi,vcores=12]")]),
            Ok(10_240)
        );
        for text in [
            "10240 mb, 12 vcores",
            "10240mb 12vcores",
            "vcores=12, memory-mb=10240",
            "10% memory, 50% cpu",
        ] {
            assert_eq!(
                memory(&[("fair.root.etl.maxResources", text)]),
                Ok(10_240),
                "{text}"
            );
        }
    }

    #[test]
    fn an_unknown_queue_is_refused_with_those_that_exist() {
        assert!(
            memory(&[("capacity.root.bi.capacity", "100")])
                .unwrap_err()
                .to_string()
                .contains("root.bi")
        );
    }

    #[test]
    fn a_queue_is_named_by_its_path_below_the_root() {
        let name = |settings| queue_name(&Conf::of(settings), Prop::QueueName).unwrap();
        assert_eq!(name(&[]), "default");
        assert_eq!(name(&[("mapreduce.job.queuename", "root.bi")]), "bi");
        assert_eq!(
            name(&[
                ("mapreduce.job.queuename", "etl"),
                ("yarn.scheduler.capacity.root.batch.etl.capacity", "100")
            ]),
            "batch.etl"
        );
    }

    #[test]
    fn replacing_the_queues_keeps_the_scheduler_that_they_implied() {
        let mut conf = Conf::of(&[("yarn.scheduler.fair.root.default.maxResources", "25%")]);
        limit_queue(&mut conf, None).unwrap();
        assert!(Yarn::new(&conf).unwrap().fair);
        assert_eq!(queue_limit(&conf, Prop::QueueName, TOTAL), Ok(TOTAL));
    }
}
