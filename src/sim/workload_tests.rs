//! Several jobs on one cluster.

use super::kernel::{Entry, Kernel};
use super::work::Machines;
use super::{AttemptRecord, Job, Outcome, Submission, mapreduce, spark, tez};
use crate::random::Seed;
use crate::units::{Instant, Span};
use crate::{Result, Scenario};

/// Four nodes of 8 GiB and 8 cores, and 96 maps of 10 s in containers of 1 GiB. Each job reads files of its own.
const BASE: &str = r#"
    [cluster]
    nodes = 4
    disk = "1TB/s"
    [[files]]
    count = 96
    size = "100MB"
    [job]
    rate = "10MB/s"
    noise = 0.05
    [conf]
    "mapreduce.map.speculative" = false
"#;
const SLOTS_ON_A_NODE: usize = 8;

type Settings<'a> = &'a [(&'a str, &'a str)];

const SCHEDULERS: [Settings; 3] = [
    &[],
    &[(
        "yarn.scheduler.capacity.schedule-asynchronously.enable",
        "false",
    )],
    &[
        ("yarn.resourcemanager.scheduler.class", "FairScheduler"),
        ("yarn.scheduler.fair.assignmultiple", "true"),
    ],
];

/// A job of a workload, and its settings over [`BASE`].
#[derive(Clone, Copy)]
struct Planned {
    accept: fn(&Submission) -> Result<Box<dyn Job>>,
    settings: Settings<'static>,
    submitted_s: u64,
}

const MAPREDUCE: Planned = Planned {
    accept: mapreduce::job,
    settings: &[],
    submitted_s: 0,
};
const WITH_REDUCES: Planned = Planned {
    settings: &[("mapreduce.job.reduces", "6"), ("job.output", "0.2")],
    ..MAPREDUCE
};
const UBER: Planned = Planned {
    settings: &[
        ("files.count", "1"),
        ("mapreduce.job.ubertask.enable", "true"),
    ],
    ..MAPREDUCE
};
const TEZ: Planned = Planned {
    accept: tez::job,
    settings: &[("job.format", "tez"), ("tez.grouping.split-count", "96")],
    submitted_s: 0,
};
/// Executors of one core and 1 GiB, overhead included.
const SPARK: Planned = Planned {
    accept: spark::job,
    settings: &[("job.format", "spark"), ("spark.executor.memory", "640m")],
    submitted_s: 0,
};
/// One executor on each node, which takes all of it.
const SPARK_ON_WHOLE_NODES: Planned = Planned {
    settings: &[("job.format", "spark")],
    ..SPARK
};

impl Planned {
    fn at(self, submitted_s: u64) -> Self {
        Self {
            submitted_s,
            ..self
        }
    }

    fn scenario(&self, shared: Settings) -> Scenario {
        let settings = shared.iter().chain(self.settings);
        settings.fold(BASE.parse().unwrap(), |base: Scenario, (key, value)| {
            base.with(key, value).unwrap()
        })
    }
}

/// One run of `jobs`, which all have the settings `shared`.
fn run(shared: Settings, jobs: &[Planned]) -> Result<Vec<Outcome>> {
    let scenarios: Vec<_> = jobs.iter().map(|job| job.scenario(shared)).collect();
    let cluster = scenarios[0].case.cluster();
    let placements: Vec<_> = scenarios
        .iter()
        .map(|scenario| scenario.case.placement(scenario.case.dataset(), 0))
        .collect();
    let mut splits = Vec::new();
    let mut accepted = Vec::new();
    for (index, scenario) in scenarios.iter().enumerate() {
        splits.push(scenario.case.split(&placements[index])?);
        accepted.push((jobs[index].accept)(&Submission {
            conf: scenario.case.conf(),
            costs: scenario.case.costs(),
            cluster,
            splits: &splits[index],
            planning: Span::ZERO,
        })?);
    }
    let mut workload = Vec::new();
    for (index, job) in accepted.iter().enumerate() {
        let input = scenarios[index].case.input(&placements[index]);
        let mut entry = Entry::new(&**job, cluster, input, &splits[index], Seed(1));
        entry.run.submitted += Span::from_millis(1000 * jobs[index].submitted_s);
        entry.run.records_attempts = true;
        workload.push(entry);
    }
    let profile = accepted[0].profile();
    let machines = Machines::new(cluster, profile.costs.crowding);
    Kernel::new(&workload, cluster, &profile.site, machines, Seed(1)).run()
}

fn seconds_alone(shared: Settings, job: Planned) -> f64 {
    run(shared, &[job.at(0)]).unwrap()[0].job.secs()
}

/// The most attempts that ran at once, among those that `counts` passes.
fn peak(outcomes: &[Outcome], counts: impl Fn(&AttemptRecord) -> bool) -> usize {
    let all = outcomes.iter().flat_map(|outcome| &outcome.attempts);
    let attempts: Vec<_> = all.filter(|attempt| counts(attempt)).collect();
    let running_at = |moment: Instant| {
        attempts
            .iter()
            .filter(|other| (other.start..other.end).contains(&moment))
            .count()
    };
    attempts
        .iter()
        .map(|attempt| running_at(attempt.start))
        .max()
        .unwrap_or(0)
}

#[test]
fn a_job_that_comes_after_another_has_finished_takes_as_long_as_alone() {
    for scheduler in SCHEDULERS {
        for first in [WITH_REDUCES, UBER, TEZ, SPARK] {
            for second in [MAPREDUCE, WITH_REDUCES, UBER, TEZ, SPARK_ON_WHOLE_NODES] {
                let outcomes = run(scheduler, &[first, second.at(1000)]).unwrap();
                assert_eq!(outcomes[0].job.secs(), seconds_alone(scheduler, first));
                let alone = seconds_alone(scheduler, second);
                let later = &outcomes[1];
                assert!(
                    (later.job.secs() / alone - 1.0).abs() < 0.1,
                    "{} against {alone}",
                    later.job
                );
                assert!(
                    later
                        .attempts
                        .iter()
                        .all(|attempt| attempt.start.secs() >= 1000.0)
                );
                let parts: f64 = later
                    .breakdown
                    .parts()
                    .iter()
                    .map(|(_, seconds)| seconds)
                    .sum();
                assert!((parts / later.job.secs() - 1.0).abs() < 0.02);
            }
        }
    }
}

#[test]
fn the_first_job_is_served_first_and_the_second_waits_for_containers() {
    for scheduler in SCHEDULERS {
        for first in [MAPREDUCE, TEZ, SPARK] {
            for second in [MAPREDUCE, TEZ, SPARK] {
                let outcomes = run(scheduler, &[first, second.at(10)]).unwrap();
                assert!(outcomes[0].job.secs() < 1.15 * seconds_alone(scheduler, first));
                assert!(outcomes[1].job.secs() > seconds_alone(scheduler, second) + 10.0);
            }
        }
    }
}

#[test]
fn no_node_is_overcommitted_and_every_task_of_every_job_runs() {
    for scheduler in SCHEDULERS {
        for jobs in [
            [WITH_REDUCES, TEZ, SPARK.at(12)],
            [SPARK, WITH_REDUCES.at(1), TEZ.at(1)],
            [TEZ, SPARK_ON_WHOLE_NODES.at(5), MAPREDUCE.at(6)],
        ] {
            let outcomes = run(scheduler, &jobs).unwrap();
            for node in 0..4 {
                assert!(peak(&outcomes, |attempt| attempt.node.index() == node) <= SLOTS_ON_A_NODE);
            }
            for (outcome, job) in outcomes.iter().zip(jobs) {
                let alone = run(scheduler, &[job]).unwrap();
                assert!(!outcome.failed && outcome.attempts.len() >= alone[0].attempts.len());
            }
        }
    }
}

#[test]
fn jobs_with_containers_to_spare_still_share_the_disks() {
    let one_slow_disk: Settings = &[
        ("cluster.nodes", "1"),
        ("cluster.memory", "16GiB"),
        ("cluster.disk", "10MB/s"),
        ("files.count", "4"),
    ];
    // Each job reads 400 MB, which is 40 s of the disk's time.
    let alone = seconds_alone(one_slow_disk, MAPREDUCE);
    for outcome in run(one_slow_disk, &[MAPREDUCE, MAPREDUCE]).unwrap() {
        assert!(
            (outcome.job.secs() - alone - 40.0).abs() < 2.0,
            "{} against {alone}",
            outcome.job
        );
        assert!(
            (outcome.breakdown.disks - 70.0).abs() < 2.0,
            "{:?}",
            outcome.breakdown
        );
    }
}

#[test]
fn jobs_in_one_queue_share_its_limit() {
    let half: Settings = &[("yarn.scheduler.capacity.root.default.capacity", "50")];
    let outcomes = run(half, &[MAPREDUCE, MAPREDUCE]).unwrap();
    // Of 16 GiB, the first job's tasks get what two masters leave, and the second's what one does.
    assert_eq!(peak(&outcomes[..1], |_| true), 12);
    assert_eq!(peak(&outcomes, |_| true), 14);
}

#[test]
fn masters_that_leave_no_room_for_any_task_are_refused() {
    let error = run(&[("cluster.nodes", "1")], &[MAPREDUCE; 4]).unwrap_err();
    assert!(error.message().contains("wait for ever"), "{error}");
}
