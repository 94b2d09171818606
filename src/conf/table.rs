//! Every property that splitsim reads: its name, old names, syntax, default and who reads it.

use super::Format;
use super::syntax::Syntax;

// Who reads a property: a bit for each `Format`, in that enum's order.
const NOBODY: u8 = 0;
const KEY_VALUE: u8 = 1 << Format::KeyValue as u8;
const PLAIN: u8 = 1 << Format::Text as u8 | KEY_VALUE;
const NLINE: u8 = 1 << Format::NLine as u8;
const COMBINE: u8 = 1 << Format::Combine as u8;
const MAPRED: u8 = 1 << Format::MapredText as u8;
const HIVE: u8 = 1 << Format::Hive as u8;
const TEZ: u8 = 1 << Format::Tez as u8;
const SPARK: u8 = 1 << Format::Spark as u8;
const MR: u8 = PLAIN | NLINE | COMBINE | MAPRED | HIVE;
const ALL: u8 = MR | TEZ | SPARK;

pub(super) struct Definition {
    pub prop: Prop,
    pub name: &'static str,
    pub old_names: &'static [&'static str],
    pub syntax: Syntax,
    /// Empty where the property is unset by default.
    pub default: &'static str,
    pub readers: u8,
}

macro_rules! properties {
    ($($prop:ident = $name:literal $(| $old:literal)*, $syntax:ident, $default:literal, $readers:expr;)*) => {
        /// A property that splitsim reads.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Prop { $($prop),* }

        pub(super) const TABLE: &[Definition] = &[$(Definition {
            prop: Prop::$prop,
            name: $name,
            old_names: &[$($old),*],
            syntax: Syntax::$syntax,
            default: $default,
            readers: $readers,
        }),*];
    };
}

properties! {
    // Storage
    BlockSize = "dfs.blocksize" | "dfs.block.size", HadoopBytes, "134217728", ALL;
    Replication = "dfs.replication", Int, "3", ALL;
    ListingLimit = "dfs.ls.limit", Int, "1000", ALL;
    LocalBlockSize = "fs.local.block.size", Long, "33554432", ALL;
    S3BlockSize = "fs.s3a.block.size", HadoopBytes, "33554432", ALL;
    GcsBlockSize = "fs.gs.block.size", HadoopBytes, "67108864", ALL;
    AzureBlockSize = "fs.azure.block.size", Long, "268435456", ALL;
    Codecs = "io.compression.codecs", Text, "", ALL;

    // Splits and records
    MinSize = "mapreduce.input.fileinputformat.split.minsize" | "mapred.min.split.size",
        Long, "0", PLAIN | MAPRED | HIVE | TEZ;
    MaxSize = "mapreduce.input.fileinputformat.split.maxsize" | "mapred.max.split.size",
        Long, "", PLAIN | COMBINE | HIVE;
    MinSizePerNode = "mapreduce.input.fileinputformat.split.minsize.per.node" | "mapred.min.split.size.per.node",
        Long, "", COMBINE | HIVE;
    MinSizePerRack = "mapreduce.input.fileinputformat.split.minsize.per.rack" | "mapred.min.split.size.per.rack",
        Long, "", COMBINE | HIVE;
    JobMaps = "mapreduce.job.maps" | "mapred.map.tasks", Int, "2", MAPRED | HIVE;
    LinesPerMap = "mapreduce.input.lineinputformat.linespermap" | "mapred.line.input.format.linespermap",
        Int, "1", NLINE;
    RecordDelimiter = "textinputformat.record.delimiter", Raw, "", ALL;
    KeyValueSeparator = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
        | "key.value.separator.in.input.line", Raw, "\t", KEY_VALUE;
    Recursive = "mapreduce.input.fileinputformat.input.dir.recursive" | "mapred.input.dir.recursive",
        Bool, "false", ALL;
    ListingThreads = "mapreduce.input.fileinputformat.list-status.num-threads", Int, "1", MR | TEZ;

    // What a past job's settings say of its input
    InputFormatClass = "mapreduce.job.inputformat.class" | "mapreduce.inputformat.class", Text, "", MR;
    OldInputFormatClass = "mapred.input.format.class", Text, "", MR;
    NewApiMapper = "mapred.mapper.new-api", Bool, "false", MR;
    InputFileCount = "mapreduce.input.fileinputformat.numinputfiles" | "mapreduce.input.num.files", Long, "", MR;

    // Submission
    MaxSplitLocations = "mapreduce.job.max.split.locations", Int, "15", MR;
    MaxMaps = "mapreduce.job.max.map", Int, "-1", MR;
    MaxMetainfoSize = "mapreduce.job.split.metainfo.maxsize" | "mapreduce.jobtracker.split.metainfo.maxsize",
        Long, "10000000", MR;
    QueueName = "mapreduce.job.queuename" | "mapred.job.queue.name", Text, "default", MR | TEZ;
    Uber = "mapreduce.job.ubertask.enable", Bool, "false", MR;
    UberMaxMaps = "mapreduce.job.ubertask.maxmaps", Int, "9", MR;
    UberMaxReduces = "mapreduce.job.ubertask.maxreduces", Int, "1", MR;
    UberMaxBytes = "mapreduce.job.ubertask.maxbytes", Long, "", MR;
    CommitterVersion = "mapreduce.fileoutputcommitter.algorithm.version", Int, "2", MR;
    JvmReuse = "mapreduce.job.jvm.numtasks" | "mapred.job.reuse.jvm.num.tasks", Int, "1", NOBODY;

    // Containers
    MasterMemory = "yarn.app.mapreduce.am.resource.mb", Int, "1536", MR | TEZ;
    MasterResourceMemory = "yarn.app.mapreduce.am.resource.memory-mb" | "yarn.app.mapreduce.am.resource.memory",
        YarnMemory, "", MR;
    MasterCores = "yarn.app.mapreduce.am.resource.cpu-vcores", Int, "1", MR;
    MapMemory = "mapreduce.map.memory.mb" | "mapred.job.map.memory.mb", Int, "-1", MR | TEZ;
    MapResourceMemory = "mapreduce.map.resource.memory-mb" | "mapreduce.map.resource.memory", YarnMemory, "", MR;
    MapCores = "mapreduce.map.cpu.vcores", Int, "1", MR | TEZ;
    MapHeap = "mapreduce.map.java.opts" | "mapred.map.child.java.opts", Heap, "", MR;
    ReduceMemory = "mapreduce.reduce.memory.mb" | "mapred.job.reduce.memory.mb", Int, "-1", MR;
    ReduceResourceMemory = "mapreduce.reduce.resource.memory-mb" | "mapreduce.reduce.resource.memory",
        YarnMemory, "", MR;
    ReduceCores = "mapreduce.reduce.cpu.vcores", Int, "1", MR;
    ReduceHeap = "mapreduce.reduce.java.opts" | "mapred.reduce.child.java.opts", Heap, "", MR;
    ChildHeap = "mapred.child.java.opts", Heap, "", MR;
    HeapRatio = "mapreduce.job.heap.memory-mb.ratio", Float, "0.8", MR;

    // The ApplicationMaster
    MasterHeartbeat = "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", Int, "1000", MR;
    RunningMapLimit = "mapreduce.job.running.map.limit", Int, "0", MR;
    RunningReduceLimit = "mapreduce.job.running.reduce.limit", Int, "0", MR;
    MapSpeculation = "mapreduce.map.speculative" | "mapred.map.tasks.speculative.execution", Bool, "true", MR;
    ReduceSpeculation = "mapreduce.reduce.speculative" | "mapred.reduce.tasks.speculative.execution", Bool, "true", MR;
    RetryAfterNoSpeculate = "mapreduce.job.speculative.retry-after-no-speculate", Long, "1000", MR;
    RetryAfterSpeculate = "mapreduce.job.speculative.retry-after-speculate", Long, "15000", MR;
    SpeculativeMinimum = "mapreduce.job.speculative.minimum-allowed-tasks", Int, "10", MR;
    SpeculativeCapTotal = "mapreduce.job.speculative.speculative-cap-total-tasks", Float, "0.01", MR;
    SpeculativeCapRunning = "mapreduce.job.speculative.speculative-cap-running-tasks"
        | "mapred.speculative.execution.speculativeCap", Float, "0.1", MR;
    TaskTimeout = "mapreduce.task.timeout" | "mapred.task.timeout", Long, "600000", MR;
    ProgressInterval = "mapreduce.task.progress-report.interval", Long, "", MR;
    MapMaxAttempts = "mapreduce.map.maxattempts" | "mapred.map.max.attempts", Int, "4", MR;
    MapFailuresPercent = "mapreduce.map.failures.maxpercent" | "mapred.max.map.failures.percent", Int, "0", MR;
    FailuresPerNode = "mapreduce.job.maxtaskfailures.per.tracker" | "mapred.max.tracker.failures", Int, "3", MR;
    Blacklisting = "yarn.app.mapreduce.am.job.node-blacklisting.enable", Bool, "true", MR;
    BlacklistIgnorePercent = "yarn.app.mapreduce.am.job.node-blacklisting.ignore-threshold-node-percent", Int, "33", MR;

    // Reduces, shuffle and sort. Hadoop's own default is one reduce; a job here has none unless told.
    Reduces = "mapreduce.job.reduces" | "mapred.reduce.tasks", Int, "0", MR;
    Slowstart = "mapreduce.job.reduce.slowstart.completedmaps" | "mapred.reduce.slowstart.completed.maps",
        Float, "0.05", MR;
    RampUpLimit = "yarn.app.mapreduce.am.job.reduce.rampup.limit", Float, "0.5", MR;
    PreemptionLimit = "yarn.app.mapreduce.am.job.reduce.preemption.limit", Float, "0.5", MR;
    PreemptDelay = "mapreduce.job.reducer.preempt.delay.sec", Int, "0", MR;
    UnconditionalPreemptDelay = "mapreduce.job.reducer.unconditional-preempt.delay.sec", Int, "300", MR;
    ParallelCopies = "mapreduce.reduce.shuffle.parallelcopies" | "mapred.reduce.parallel.copies", Int, "5", MR;
    ShuffleBuffer = "mapreduce.reduce.shuffle.input.buffer.percent" | "mapred.job.shuffle.input.buffer.percent",
        Float, "0.70", MR;
    ShuffleMerge = "mapreduce.reduce.shuffle.merge.percent" | "mapred.job.shuffle.merge.percent", Float, "0.66", MR;
    SortBuffer = "mapreduce.task.io.sort.mb" | "io.sort.mb", Int, "100", MR;
    SortFactor = "mapreduce.task.io.sort.factor" | "io.sort.factor", Int, "10", MR;
    SpillPercent = "mapreduce.map.sort.spill.percent" | "io.sort.spill.percent", Float, "0.80", MR;

    // The ResourceManager
    Scheduler = "yarn.resourcemanager.scheduler.class", Text, "CapacityScheduler", ALL;
    NodeMemory = "yarn.nodemanager.resource.memory-mb", Int, "-1", ALL;
    NodeCores = "yarn.nodemanager.resource.cpu-vcores", Int, "-1", ALL;
    NodeHeartbeat = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", Long, "1000", ALL;
    MinAllocationMemory = "yarn.scheduler.minimum-allocation-mb", Int, "1024", ALL;
    MaxAllocationMemory = "yarn.scheduler.maximum-allocation-mb", Int, "8192", ALL;
    MinAllocationCores = "yarn.scheduler.minimum-allocation-vcores", Int, "1", ALL;
    MaxAllocationCores = "yarn.scheduler.maximum-allocation-vcores", Int, "4", ALL;
    IncrementMemory = "yarn.scheduler.increment-allocation-mb", Int, "1024", ALL;
    IncrementCores = "yarn.scheduler.increment-allocation-vcores", Int, "1", ALL;
    TypedIncrementMemory = "yarn.resource-types.memory-mb.increment-allocation", YarnMemory, "", ALL;
    TypedIncrementCores = "yarn.resource-types.vcores.increment-allocation", Int, "", ALL;
    ResourceCalculator = "yarn.scheduler.capacity.resource-calculator", Text, "DefaultResourceCalculator", ALL;
    NodeLocalityDelay = "yarn.scheduler.capacity.node-locality-delay", Int, "40", ALL;
    RackLocalityDelay = "yarn.scheduler.capacity.rack-locality-additional-delay", Int, "-1", ALL;
    RackLocalityFullReset = "yarn.scheduler.capacity.rack-locality-full-reset", Bool, "true", ALL;
    MultipleAssignments = "yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled", Bool, "true", ALL;
    MaxAssignments = "yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments", Int, "100", ALL;
    MaxOffSwitchAssignments = "yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments", Int, "1", ALL;
    ScheduleAsynchronously = "yarn.scheduler.capacity.schedule-asynchronously.enable", Bool, "true", ALL;
    SweepInterval = "yarn.scheduler.capacity.schedule-asynchronously.scheduling-interval-ms", Long, "5", ALL;
    FairNodeThreshold = "yarn.scheduler.fair.locality.threshold.node", Float, "-1", ALL;
    FairRackThreshold = "yarn.scheduler.fair.locality.threshold.rack", Float, "-1", ALL;
    FairAssignMultiple = "yarn.scheduler.fair.assignmultiple", Bool, "false", ALL;
    FairDynamicMaxAssign = "yarn.scheduler.fair.dynamic.max.assign", Bool, "true", ALL;
    FairMaxAssign = "yarn.scheduler.fair.max.assign", Int, "-1", ALL;
    FairContinuous = "yarn.scheduler.fair.continuous-scheduling-enabled", Bool, "false", ALL;
    FairContinuousInterval = "yarn.scheduler.fair.continuous-scheduling-sleep-ms", Int, "5", ALL;
    FairNodeDelay = "yarn.scheduler.fair.locality-delay-node-ms", Long, "-1", ALL;
    FairRackDelay = "yarn.scheduler.fair.locality-delay-rack-ms", Long, "-1", ALL;

    // Queues. The `*` stands for a queue's path. The last is our name for an element of `fair-scheduler.xml`.
    QueueChildren = "yarn.scheduler.capacity.*.queues", Text, "", ALL;
    QueueCapacity = "yarn.scheduler.capacity.*.capacity", Text, "", ALL;
    QueueMaxCapacity = "yarn.scheduler.capacity.*.maximum-capacity", Text, "100", ALL;
    QueueUserLimitFactor = "yarn.scheduler.capacity.*.user-limit-factor", Float, "1", ALL;
    QueueMaxResources = "yarn.scheduler.fair.*.maxResources", Text, "", ALL;

    // Hive
    HiveEngine = "hive.execution.engine", Text, "", HIVE | TEZ;
    HiveInputFormat = "hive.input.format", Text, "CombineHiveInputFormat", HIVE;
    HiveKeepPartitionsApart = "hive.mapper.cannot.span.multiple.partitions", Bool, "false", HIVE;
    TezContainerMemory = "hive.tez.container.size", Int, "-1", TEZ;
    TezContainerCores = "hive.tez.cpu.vcores", Int, "-1", TEZ;

    // Tez
    TezQueueName = "tez.queue.name", Text, "", TEZ;
    TezMasterMemory = "tez.am.resource.memory.mb", Int, "", TEZ;
    TezWaves = "tez.grouping.split-waves", Float, "1.7", TEZ;
    TezMinSize = "tez.grouping.min-size", Long, "52428800", TEZ;
    TezMaxSize = "tez.grouping.max-size", Long, "1073741824", TEZ;
    TezSplitCount = "tez.grouping.split-count", Int, "0", TEZ;
    TezByLength = "tez.grouping.by-length", Bool, "true", TEZ;
    TezByCount = "tez.grouping.by-count", Bool, "false", TEZ;
    TezNodeLocalOnly = "tez.grouping.node.local.only", Bool, "false", TEZ;
    TezRackReduction = "tez.grouping.rack-split-reduction", Float, "0.75", TEZ;
    TezIgnoredWaves = "tez.am.grouping.split-waves", Text, "", NOBODY;
    TezIgnoredMinSize = "tez.am.grouping.min-size", Text, "", NOBODY;
    TezIgnoredMaxSize = "tez.am.grouping.max-size", Text, "", NOBODY;
    TezHeartbeat = "tez.am.am-rm.heartbeat.interval-ms.max", Int, "1000", TEZ;
    TezReuse = "tez.am.container.reuse.enabled", Bool, "true", TEZ;
    TezLocalityDelay = "tez.am.container.reuse.locality.delay-allocation-millis", Long, "250", TEZ;
    TezRackFallback = "tez.am.container.reuse.rack-fallback.enabled", Bool, "true", TEZ;
    TezAnyFallback = "tez.am.container.reuse.non-local-fallback.enabled", Bool, "false", TEZ;
    TezIdleMin = "tez.am.container.idle.release-timeout-min.millis", Long, "5000", TEZ;
    TezIdleMax = "tez.am.container.idle.release-timeout-max.millis", Long, "10000", TEZ;
    TezPollInterval = "tez.task.get-task.sleep.interval-ms.max", Int, "200", TEZ;
    TezMaxAttempts = "tez.am.task.max.failed.attempts", Int, "4", TEZ;

    // Spark
    SparkMaxPartitionBytes = "spark.sql.files.maxPartitionBytes", SparkBytes, "134217728", SPARK;
    SparkOpenCost = "spark.sql.files.openCostInBytes", SparkBytes, "4194304", SPARK;
    SparkMinPartitions = "spark.sql.files.minPartitionNum", Int, "", SPARK;
    SparkMaxPartitions = "spark.sql.files.maxPartitionNum", Int, "", SPARK;
    SparkParallelism = "spark.default.parallelism", Int, "", SPARK;
    SparkMaster = "spark.master", LocalMaster, "", SPARK;
    SparkQueueName = "spark.yarn.queue", Text, "default", SPARK;
    SparkExecutors = "spark.executor.instances", Int, "", SPARK;
    SparkExecutorCores = "spark.executor.cores", Int, "1", SPARK;
    SparkExecutorMemory = "spark.executor.memory", SparkMemory, "1g", SPARK;
    SparkExecutorOverhead = "spark.executor.memoryOverhead" | "spark.yarn.executor.memoryOverhead",
        SparkMemory, "", SPARK;
    SparkTaskCores = "spark.task.cpus", Int, "1", SPARK;
    SparkDynamicAllocation = "spark.dynamicAllocation.enabled", Bool, "false", SPARK;
    SparkMaxExecutors = "spark.dynamicAllocation.maxExecutors", Int, "", SPARK;
    SparkLocalityWait = "spark.locality.wait", SparkTime, "3s", SPARK;
    SparkReviveInterval = "spark.scheduler.revive.interval", SparkTime, "1s", SPARK;
    SparkMaxAttempts = "spark.task.maxFailures", Int, "4", SPARK;
    SparkSpeculation = "spark.speculation", Bool, "false", SPARK;
    SparkSpeculationQuantile = "spark.speculation.quantile", Float, "0.9", SPARK;
    SparkSpeculationMultiplier = "spark.speculation.multiplier", Float, "3", SPARK;
}
