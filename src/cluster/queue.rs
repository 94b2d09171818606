//! How much of the cluster a job's queue lets it hold.

use super::{Resources, Yarn};
use crate::conf::{Conf, Engine, Prop, Setting};
use crate::{Error, Result};

const QUEUE_PROPS: [Prop; 5] = [
    Prop::QueueChildren,
    Prop::QueueCapacity,
    Prop::QueueMaxCapacity,
    Prop::QueueUserLimitFactor,
    Prop::QueueMaxResources,
];

/// The most of `total` that one user's job can hold in its queue.
pub(crate) fn queue_limit(conf: &Conf, engine: Engine, total: Resources) -> Result<Resources> {
    let yarn = Yarn::new(conf)?;
    let queues = Queues { conf, total };
    let Some(path) = queues.path_of_job(engine, yarn.fair)? else {
        return Ok(total);
    };
    let ancestry = path
        .match_indices('.')
        .map(|(end, _)| &path[..end])
        .chain([path.as_str()]);
    let (mut guaranteed, mut most) = (total, total);
    if yarn.fair {
        for queue in ancestry {
            most = most.least(queues.amount(Prop::QueueMaxResources, queue, total)?);
        }
        return Ok(most);
    }
    for queue in ancestry.skip(1) {
        guaranteed = queues.amount(Prop::QueueCapacity, queue, guaranteed)?;
        most = most.least(queues.amount(Prop::QueueMaxCapacity, queue, most)?);
    }
    let factor = match queues.setting(Prop::QueueUserLimitFactor, &path) {
        Some(setting) => setting
            .text
            .parse::<f64>()
            .map_err(|_| unreadable(setting))?,
        None => 1.0,
    };
    if factor >= 0.0 {
        let user = guaranteed.share(factor.min(1e6)).least(most);
        most = most.least(Resources {
            memory: user.memory.next_multiple_of(yarn.minimum.memory.max(1)),
            ..user
        });
    }
    Ok(most)
}

/// Replaces whatever `conf` says of queues with one that holds `limit` and no more.
pub(crate) fn limit_queue(conf: &mut Conf, limit: Option<Resources>) -> Result<()> {
    conf.retain(|prop| {
        !QUEUE_PROPS.contains(&prop)
            && ![Prop::QueueName, Prop::TezQueueName, Prop::SparkQueueName].contains(&prop)
    });
    if let Some(Resources { memory, cores }) = limit {
        let prop = if Yarn::new(conf)?.fair {
            Prop::QueueMaxResources
        } else {
            Prop::QueueMaxCapacity
        };
        conf.put_named(
            &prop.name().replace('*', "root.default"),
            format!("[memory={memory},vcores={cores}]"),
        );
    }
    Ok(())
}

struct Queues<'a> {
    conf: &'a Conf,
    total: Resources,
}

impl Queues<'_> {
    /// The full path of the job's queue, or `None` if nothing is known of it.
    fn path_of_job(&self, engine: Engine, fair: bool) -> Result<Option<String>> {
        let named_by = match engine {
            Engine::Spark => Prop::SparkQueueName,
            Engine::Tez if self.conf.setting(Prop::TezQueueName).is_some() => Prop::TezQueueName,
            _ => Prop::QueueName,
        };
        let name = self.conf.text(named_by);
        let props = if fair {
            &QUEUE_PROPS[4..]
        } else {
            &QUEUE_PROPS[1..4]
        };
        let mut known: Vec<_> = props
            .iter()
            .flat_map(|&prop| self.conf.of_queues(prop))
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
            None => Err(self
                .conf
                .refusal(named_by, "names no queue of this cluster")
                .remedy(format!(
                    "set {} to one of {}",
                    named_by.name(),
                    known.join(", ")
                ))),
        }
    }

    fn setting(&self, prop: Prop, queue: &str) -> Option<&Setting> {
        self.conf
            .of_queues(prop)
            .find(|(path, _)| *path == queue)
            .map(|(_, setting)| setting)
    }

    /// What `prop` gives `queue` out of `whole`: a percentage, a weight among its siblings, or amounts.
    fn amount(&self, prop: Prop, queue: &str, whole: Resources) -> Result<Resources> {
        let Some(setting) = self.setting(prop, queue) else {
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
                .of_queues(prop)
                .filter(|(path, _)| parent(path) == parent(queue));
            return Ok(whole.share(
                own / siblings
                    .filter_map(|(_, other)| weight(&other.text))
                    .sum::<f64>(),
            ));
        }
        // `[memory=10240,vcores=12]`, `10240 mb, 12 vcores` or `50% memory, 50% cpu`.
        let mut amount = self.total;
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
        Ok(queue_limit(&conf, Engine::MapReduce, TOTAL)?.memory)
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
}
