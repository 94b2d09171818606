//! The command line.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};

use crate::calibrate::Observed;
use crate::finding::Severity;
use crate::format::Choice;
use crate::scenario::Request;
use crate::study::Objective;
use crate::units::{Bytes, Span};

const STUDY: &str = "What to study";
const OUTPUT: &str = "Output";

#[derive(Parser)]
#[command(
    name = "splitsim",
    version,
    about,
    max_term_width = 110,
    after_help = "\
Examples:
  hdfs dfs -ls -R /logs | splitsim tune --files - --set cluster.nodes=40
  splitsim splits --sizes 300MiB,10MiB
  splitsim init job.toml && splitsim sweep job.toml --out report"
)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Which splits will I get, and which rule decided that?
    #[command(after_help = "\
Examples:
  splitsim splits --sizes 300MiB,10MiB
  splitsim splits --files listing.txt --format combine -D mapred.max.split.size=268435456
  splitsim splits --sizes 10GiB --want 200")]
    Splits {
        #[command(flatten)]
        study: Study,
        /// Find the setting that gives about this many maps
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=30_000_000))]
        want: Option<u32>,
    },
    /// Which keys and values will each map read from this file?
    #[command(after_help = "\
Examples:
  splitsim records --data words.txt -D mapred.max.split.size=16
  splitsim records --data pairs.txt --format key-value --csv -")]
    Records {
        #[command(flatten)]
        study: Study,
    },
    /// How long does this one setting take, and where does the time go?
    #[command(after_help = "\
Examples:
  splitsim simulate job.toml --out report
  splitsim simulate --sizes 1TiB --set cluster.nodes=40 --attempts attempts.csv")]
    Simulate {
        #[command(flatten)]
        study: Study,
        #[command(flatten)]
        vary: Vary,
        /// Write each attempt of the first run as CSV
        #[arg(long, value_name = "FILE", help_heading = OUTPUT, conflicts_with = "vary")]
        attempts: Option<PathBuf>,
    },
    /// How does job time change across these settings?
    #[command(after_help = "\
Examples:
  splitsim sweep --files listing.txt --set cluster.nodes=40
  splitsim sweep job.toml --vary maxsize=16MiB..4GiB --vary cluster.nodes=20,40 --out report")]
    Sweep {
        #[command(flatten)]
        study: Study,
        #[command(flatten)]
        vary: Vary,
    },
    /// Which of these workloads or strategies is faster, and is the difference real?
    #[command(after_help = "\
Examples:
  splitsim compare before.toml after.toml
  splitsim compare --files listing.txt      # leave, combine or compact?
  splitsim compare --files listing.txt --engines")]
    Compare {
        /// Scenario files. With one or none, compares leaving, combining and compacting the files
        scenarios: Vec<PathBuf>,
        #[command(flatten)]
        flags: Flags,
        /// Compare MapReduce, Hive, Tez and Spark on the same files, each tuned
        #[arg(long)]
        engines: bool,
    },
    /// What should I set?
    #[command(after_help = "\
Examples:
  hdfs dfs -ls -R /logs | splitsim tune --files - --set cluster.nodes=40
  splitsim tune job.toml --objective cost --max-tasks 5000 --out report")]
    Tune {
        #[command(flatten)]
        study: Study,
        /// What to make small
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        objective: Objective,
        /// The most map tasks that a setting may make
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        max_tasks: Option<u32>,
    },
    /// How small a cluster still meets my deadline?
    #[command(after_help = "\
Examples:
  splitsim plan job.toml --deadline 10min
  splitsim plan --files listing.txt --deadline 1h --growth 1.5 --price 0.80 --out report")]
    Plan {
        #[command(flatten)]
        study: Study,
        /// The time within which 19 runs in 20 must finish, planning included
        #[arg(long, value_name = "TIME", value_parser = deadline)]
        deadline: Span,
        /// The price of one node for an hour
        #[arg(long, value_parser = price)]
        price: Option<f64>,
        /// Plan for this many times today's data
        #[arg(long, value_name = "FACTOR")]
        growth: Option<f64>,
    },
    /// What are my job's costs, judging by runs I already have?
    #[command(after_help = "\
Examples:
  splitsim calibrate small-splits.jhist large-splits.jhist --files listing.txt --out job
  splitsim calibrate --observed maps=1200,time=14min --files listing.txt --set cluster.nodes=40 --out job")]
    Calibrate {
        /// .jhist files, saved client logs, Spark event logs or directories of them, and perhaps a scenario to start from
        #[arg(value_name = "RUN", required_unless_present = "observed")]
        runs: Vec<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Gives a commented scenario to start from
    #[command(after_help = "Examples:\n  splitsim init > job.toml\n  splitsim init job.toml")]
    Init {
        /// A new file to write it to, instead of standard output
        file: Option<PathBuf>,
        /// Write it as DIR/scenario.toml
        #[arg(long, value_name = "DIR", conflicts_with = "file")]
        out: Option<PathBuf>,
    },
    /// Prints a script that completes splitsim's arguments in a shell
    #[command(
        after_help = "Examples:\n  source <(splitsim completions bash)\n  splitsim completions zsh > ~/.zfunc/_splitsim"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(super) struct Study {
    /// A scenario file, which each flag overrides
    pub scenario: Option<PathBuf>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Vary {
    /// A swept setting: a list, or 16MiB..4GiB (doubling), a..b*1.5 or a..b+10. Repeat it for a grid
    #[arg(long, value_name = "KEY=RANGE", value_parser = pair, help_heading = STUDY)]
    pub vary: Vec<(String, String)>,
}

#[derive(Args)]
pub(super) struct Flags {
    /// A listing of the input: hdfs dfs -ls -R, fsck, oiv, aws s3 ls, gsutil ls -l or a CSV; - is standard input
    #[arg(long, value_name = "FILE", help_heading = STUDY)]
    files: Option<PathBuf>,
    /// The input as bare file sizes, such as 300MiB,10MiB
    #[arg(long, value_parser = sizes, help_heading = STUDY)]
    sizes: Vec<Sizes>,
    /// The job's part of a larger listing; repeatable
    #[arg(long, value_name = "PATH_OR_GLOB", help_heading = STUDY)]
    input: Vec<String>,
    /// Real local files or directories, whose bytes nline and records need; repeatable
    #[arg(long, value_name = "PATH", help_heading = STUDY)]
    data: Vec<PathBuf>,
    /// A topology listing: dfsadmin -printTopology or -report, yarn node -list, or hosts and racks; repeatable
    #[arg(long, value_name = "FILE", help_heading = STUDY)]
    cluster: Vec<PathBuf>,
    /// Site files, a job's _conf.xml, spark-defaults.conf, Hive set lines or one KEY=VALUE; repeatable
    #[arg(long, value_name = "FILE_OR_DIR", help_heading = STUDY)]
    conf: Vec<PathBuf>,
    /// One property, by its Hadoop, Hive, Tez or Spark name; repeatable
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = pair, help_heading = STUDY)]
    define: Vec<(String, String)>,
    /// text, key-value, nline, combine, mapred-text, hive, tez or spark; or the Java class name
    #[arg(long, value_name = "NAME", help_heading = STUDY)]
    format: Option<Choice>,
    /// A pool for combine, in which * stops at / and ** does not; repeatable
    #[arg(long, value_name = "GLOB", help_heading = STUDY)]
    pool: Vec<String>,
    /// Any scenario key, such as cluster.nodes=80 or runs=100; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, help_heading = STUDY)]
    set: Vec<(String, String)>,
    /// Scale the costs to one run that you remember
    #[arg(long, value_name = "maps=N,time=T", help_heading = STUDY)]
    pub observed: Option<Observed>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub(super) struct Output {
    /// Write the results as CSV; - is standard output
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub csv: Option<PathBuf>,
    /// Write the results as JSON; - is standard output
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub json: Option<PathBuf>,
    /// Write the report, its charts, its CSV and a scenario that runs again from there
    #[arg(long, value_name = "DIR", help_heading = OUTPUT)]
    pub out: Option<PathBuf>,
    /// Exit with status 3 if there is a finding of this severity, or a worse one
    #[arg(long, value_name = "SEVERITY", help_heading = OUTPUT)]
    pub fail_on: Option<Severity>,
}

impl Flags {
    pub fn request(&self, scenario: Option<&PathBuf>) -> Request {
        let (settings, conf): (Vec<_>, Vec<_>) = self
            .conf
            .iter()
            .cloned()
            .partition(|conf| setting_in(conf).is_some());
        // Only by its text does a format keep the class that it was named by.
        let format = self
            .format
            .map(|choice| ("job.format".to_owned(), choice.into()));
        Request {
            scenario: scenario.cloned(),
            files: self.files.clone(),
            sizes: self.sizes.concat(),
            input: self.input.clone(),
            data: self.data.clone(),
            cluster: self.cluster.clone(),
            conf,
            format: None,
            pools: self.pool.clone(),
            set: format
                .into_iter()
                .chain(
                    self.set
                        .iter()
                        .map(|(key, value)| (key.clone(), value.trim().to_owned())),
                )
                .collect(),
            define: settings
                .iter()
                .filter_map(|conf| setting_in(conf))
                .chain(self.define.clone())
                .collect(),
            vary: Vec::new(),
        }
    }
}

/// The property in `--conf key=value`, which is how `spark-submit` takes one.
fn setting_in(conf: &Path) -> Option<(String, String)> {
    let (key, value) = pair(conf.to_str()?).ok()?;
    (key.contains('.') && !key.contains(['/', '\\']) && !conf.exists()).then_some((key, value))
}

/// Under another name, so that clap takes the list for one value.
type Sizes = Vec<Bytes>;

fn sizes(text: &str) -> crate::Result<Sizes> {
    let items: Vec<_> = text
        .trim_end_matches(',')
        .split(',')
        .map(str::trim)
        .collect();
    let is_one_number = |pair: &[&str]| {
        let could_lead = pair[0] != "0" && pair[0].len() <= 3 && pair[0].parse::<u16>().is_ok();
        could_lead
            && (pair[1].ends_with(char::is_alphabetic)
                || pair[1].len() == 3 && pair[1].starts_with('0'))
    };
    match items.windows(2).find(|pair| is_one_number(pair)) {
        Some(pair) => Err(crate::Error::input(format!(
            "`{}` could be one size or two",
            pair.join(",")
        ))
        .remedy("commas part the sizes: write 1.5GiB or 1500MiB, and 5B for five bytes")),
        None => items.into_iter().map(str::parse).collect(),
    }
}

/// A value keeps its spaces, since one may be a separator.
fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty())
        .ok_or("write it as key=value")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

fn deadline(text: &str) -> crate::Result<Span> {
    if text.contains(':') {
        return Err(
            crate::Error::input(format!("`{text}` could be a time of day")).remedy(
                "give the length of time that the job may take, such as 6h, 90min or 1h30min",
            ),
        );
    }
    text.parse()
}

fn price(text: &str) -> Result<f64, &'static str> {
    text.trim_matches(['$', '€', '£'])
        .parse()
        .ok()
        .filter(|price| (0.0..1e12).contains(price))
        .ok_or("write it as a number, such as 0.80")
}

impl Study {
    pub fn request(&self) -> Request {
        self.flags.request(self.scenario.as_ref())
    }
}
