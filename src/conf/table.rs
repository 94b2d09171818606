//! Every property that splitsim reads, by topic: its name, old names, syntax and default.
//!
//! Each engine says which topics it reads, and each format which further properties.

use super::syntax::Syntax;

pub(super) struct Definition {
    pub prop: Prop,
    pub topic: Topic,
    pub name: &'static str,
    pub old_names: &'static [&'static str],
    pub syntax: Syntax,
    /// Empty where the property is unset by default.
    pub default: &'static str,
}

macro_rules! properties {
    ($(
        $(#[$doc:meta])*
        $topic:ident { $($prop:ident = $name:literal $(| $old:literal)*, $syntax:ident, $default:literal;)* }
    )*) => {
        /// A property that splitsim reads.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Prop { $($($prop,)*)* }

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Topic { $($(#[$doc])* $topic,)* }

        pub(super) const TABLE: &[Definition] = &[$($(Definition {
            prop: Prop::$prop,
            topic: Topic::$topic,
            name: $name,
            old_names: &[$($old),*],
            syntax: Syntax::$syntax,
            default: $default,
        },)*)*];
    };
}

properties! {
    /// What a file system reports, to any engine.
    Storage {
        BlockSize = "dfs.blocksize" | "dfs.block.size", HadoopBytes, "134217728";
        Replication = "dfs.replication", Int, "3";
        ListingLimit = "dfs.ls.limit", Int, "1000";
        LocalBlockSize = "fs.local.block.size", Long, "33554432";
        S3BlockSize = "fs.s3a.block.size", HadoopBytes, "33554432";
        S3BucketBlockSize = "fs.s3a.bucket.*.block.size", HadoopBytes, "";
        S3NativeBlockSize = "fs.s3n.block.size", Long, "67108864";
        GcsBlockSize = "fs.gs.block.size", HadoopBytes, "67108864";
        AzureBlockSize = "fs.azure.block.size", Long, "268435456";
        Codecs = "io.compression.codecs", Text, "";
    }

    /// How Hadoop's own classes list and read files.
    Listing {
        Recursive = "mapreduce.input.fileinputformat.input.dir.recursive"
            | "mapred.input.dir.recursive", Bool, "false";
        IgnoreSubdirectories = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
            Bool, "false";
        ListingThreads = "mapreduce.input.fileinputformat.list-status.num-threads", Int, "1";
        RecordDelimiter = "textinputformat.record.delimiter", Raw, "";
        ParquetSplitFiles = "parquet.split.files", Bool, "true";
        AvroOnlyItsSuffix = "avro.mapred.ignore.inputs.without.extension", Bool, "true";
        LzoOnlyItsSuffix = "lzo.text.input.format.ignore.nonlzo", Bool, "true";
        StreamingIgnoresKey = "stream.map.input.ignoreKey", Bool, "false";

        // What a past job's settings say of its input
        InputFormatClass = "mapreduce.job.inputformat.class"
            | "mapreduce.inputformat.class", Text, "";
        OldInputFormatClass = "mapred.input.format.class", Text, "";
        NewApiMapper = "mapred.mapper.new-api", Bool, "false";
        InputFileCount = "mapreduce.input.fileinputformat.numinputfiles"
            | "mapreduce.input.num.files", Long, "";
    }

    /// What only the formats that name it read.
    Format {
        MinSize = "mapreduce.input.fileinputformat.split.minsize"
            | "mapred.min.split.size", PlainBytes, "0";
        MaxSize = "mapreduce.input.fileinputformat.split.maxsize"
            | "mapred.max.split.size", PlainBytes, "";
        MinSizePerNode = "mapreduce.input.fileinputformat.split.minsize.per.node"
            | "mapred.min.split.size.per.node", PlainBytes, "";
        MinSizePerRack = "mapreduce.input.fileinputformat.split.minsize.per.rack"
            | "mapred.min.split.size.per.rack", PlainBytes, "";
        JobMaps = "mapreduce.job.maps" | "mapred.map.tasks", Int, "2";
        LinesPerMap = "mapreduce.input.lineinputformat.linespermap"
            | "mapred.line.input.format.linespermap", Int, "1";
        KeyValueSeparator = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
            | "key.value.separator.in.input.line", Raw, "\t";

        // Hive
        HiveEngine = "hive.execution.engine", Text, "";
        HiveInputFormat = "hive.input.format",
            Text, "org.apache.hadoop.hive.ql.io.CombineHiveInputFormat";
        HiveKeepPartitionsApart = "hive.mapper.cannot.span.multiple.partitions", Bool, "false";
        HiveUnionRemove = "hive.optimize.union.remove", Bool, "false";
        HiveTezInputFormat = "hive.tez.input.format",
            Text, "org.apache.hadoop.hive.ql.io.HiveInputFormat";

        // Tez's grouping
        TezWaves = "tez.grouping.split-waves", Float, "1.7";
        TezMinSize = "tez.grouping.min-size", PlainBytes, "52428800";
        TezMaxSize = "tez.grouping.max-size", PlainBytes, "1073741824";
        TezSplitCount = "tez.grouping.split-count", Int, "0";
        TezByLength = "tez.grouping.by-length", Bool, "true";
        TezByCount = "tez.grouping.by-count", Bool, "false";
        TezNodeLocalOnly = "tez.grouping.node.local.only", Bool, "false";
        TezRackReduction = "tez.grouping.rack-split-reduction", Float, "0.75";

        // Spark's scans. The last is an option of its reader, not a property.
        SparkMaxPartitionBytes = "spark.sql.files.maxPartitionBytes", SparkBytes, "134217728";
        SparkOpenCost = "spark.sql.files.openCostInBytes", SparkBytes, "4194304";
        SparkMinPartitions = "spark.sql.files.minPartitionNum", Int, "";
        SparkMaxPartitions = "spark.sql.files.maxPartitionNum", Int, "";
        SparkParallelism = "spark.default.parallelism", Int, "";
        SparkLeafParallelism = "spark.sql.leafNodeDefaultParallelism", Int, "";
        SparkIgnoreLocality = "spark.sql.sources.ignoreDataLocality", Bool, "false";
        SparkRecursion = "recursiveFileLookup", Bool, "false";
    }

    /// What changes the answer in a way that splitsim does not model, and so stops it.
    Unmodelled {
        // Splits
        PathFilter = "mapreduce.input.pathFilter.class" | "mapred.input.pathFilter.class", Text, "";
        MultipleInputs = "mapreduce.input.multipleinputs.dir.formats"
            | "mapred.input.dir.formats", Text, "";
        ParquetTaskSideMetadata = "parquet.task.side.metadata", Bool, "true";
        HiveSplitsInMaster = "hive.compute.splits.in.am", Bool, "true";
        SparkIgnoredNames = "spark.sql.files.ignoredPathSegmentRegex", Text, "^[._]";
        SparkInvalidPartitions = "spark.sql.files.ignoreInvalidPartitionPaths", Bool, "false";

        // Containers and locality. Most are text, so that an empty value clears them.
        JobLabel = "mapreduce.job.node-label-expression", Text, "";
        MasterLabel = "mapreduce.job.am.node-label-expression", Text, "";
        MapLabel = "mapreduce.map.node-label-expression", Text, "";
        ReduceLabel = "mapreduce.reduce.node-label-expression", Text, "";
        SparkMasterLabel = "spark.yarn.am.nodeLabelExpression", Text, "";
        SparkExecutorLabel = "spark.yarn.executor.nodeLabelExpression", Text, "";
        MasterGpus = "yarn.app.mapreduce.am.resource.yarn.io/gpu", Text, "";
        MasterFpgas = "yarn.app.mapreduce.am.resource.yarn.io/fpga", Text, "";
        MapGpus = "mapreduce.map.resource.yarn.io/gpu", Text, "";
        MapFpgas = "mapreduce.map.resource.yarn.io/fpga", Text, "";
        ReduceGpus = "mapreduce.reduce.resource.yarn.io/gpu", Text, "";
        ReduceFpgas = "mapreduce.reduce.resource.yarn.io/fpga", Text, "";
        SparkExecutorGpus = "spark.executor.resource.gpu.amount", Text, "";
        SparkExecutorFpgas = "spark.executor.resource.fpga.amount", Text, "";
        SparkTaskGpus = "spark.task.resource.gpu.amount", Text, "";
        SparkTaskFpgas = "spark.task.resource.fpga.amount", Text, "";
        OpportunisticMaps = "mapreduce.job.num-opportunistic-maps-percent", Text, "";
        Framework = "mapreduce.framework.name", Text, "";
        HiveExecutionMode = "hive.execution.mode", Text, "";
        OpportunisticContainers = "yarn.resourcemanager.opportunistic-container-allocation.enabled",
            Bool, "false";
        TezLocalMode = "tez.local.mode", Bool, "false";
    }

    /// What people still set, though nothing reads it.
    Obsolete {
        JvmReuse = "mapreduce.job.jvm.numtasks" | "mapred.job.reuse.jvm.num.tasks", Int, "1";
        TezIgnoredWaves = "tez.am.grouping.split-waves", Text, "";
        TezIgnoredMinSize = "tez.am.grouping.min-size", Text, "";
        TezIgnoredMaxSize = "tez.am.grouping.max-size", Text, "";
    }

    /// MapReduce's client, ApplicationMaster and tasks.
    MapReduce {
        // Submission
        MaxSplitLocations = "mapreduce.job.max.split.locations", Int, "15";
        MaxMaps = "mapreduce.job.max.map", Int, "-1";
        MaxMetainfoSize = "mapreduce.job.split.metainfo.maxsize"
            | "mapreduce.jobtracker.split.metainfo.maxsize", Long, "10000000";
        QueueName = "mapreduce.job.queuename" | "mapred.job.queue.name", Text, "default";
        Uber = "mapreduce.job.ubertask.enable", Bool, "false";
        UberMaxMaps = "mapreduce.job.ubertask.maxmaps", Int, "9";
        UberMaxReduces = "mapreduce.job.ubertask.maxreduces", Int, "1";
        UberMaxBytes = "mapreduce.job.ubertask.maxbytes", PlainBytes, "";
        CommitterVersion = "mapreduce.fileoutputcommitter.algorithm.version", Int, "2";

        // Containers
        MasterMemory = "yarn.app.mapreduce.am.resource.mb", Int, "1536";
        MasterResourceMemory = "yarn.app.mapreduce.am.resource.memory-mb"
            | "yarn.app.mapreduce.am.resource.memory", YarnMemory, "";
        MasterCores = "yarn.app.mapreduce.am.resource.cpu-vcores", Int, "1";
        MasterResourceCores = "yarn.app.mapreduce.am.resource.vcores", Int, "";
        MapMemory = "mapreduce.map.memory.mb" | "mapred.job.map.memory.mb", Int, "-1";
        MapResourceMemory = "mapreduce.map.resource.memory-mb"
            | "mapreduce.map.resource.memory", YarnMemory, "";
        MapCores = "mapreduce.map.cpu.vcores", Int, "1";
        MapResourceCores = "mapreduce.map.resource.vcores", Int, "";
        MapHeap = "mapreduce.map.java.opts" | "mapred.map.child.java.opts", Heap, "";
        ReduceMemory = "mapreduce.reduce.memory.mb" | "mapred.job.reduce.memory.mb", Int, "-1";
        ReduceResourceMemory = "mapreduce.reduce.resource.memory-mb"
            | "mapreduce.reduce.resource.memory", YarnMemory, "";
        ReduceCores = "mapreduce.reduce.cpu.vcores", Int, "1";
        ReduceResourceCores = "mapreduce.reduce.resource.vcores", Int, "";
        ReduceHeap = "mapreduce.reduce.java.opts" | "mapred.reduce.child.java.opts", Heap, "";
        ChildHeap = "mapred.child.java.opts", Heap, "";
        HeapRatio = "mapreduce.job.heap.memory-mb.ratio", Float, "0.8";

        // The ApplicationMaster
        MasterHeartbeat = "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", Int, "1000";
        RunningMapLimit = "mapreduce.job.running.map.limit", Int, "0";
        RunningReduceLimit = "mapreduce.job.running.reduce.limit", Int, "0";
        MapSpeculation = "mapreduce.map.speculative"
            | "mapred.map.tasks.speculative.execution", Bool, "true";
        ReduceSpeculation = "mapreduce.reduce.speculative"
            | "mapred.reduce.tasks.speculative.execution", Bool, "true";
        RetryAfterNoSpeculate = "mapreduce.job.speculative.retry-after-no-speculate", Long, "1000";
        RetryAfterSpeculate = "mapreduce.job.speculative.retry-after-speculate", Long, "15000";
        SpeculativeMinimum = "mapreduce.job.speculative.minimum-allowed-tasks", Int, "10";
        SpeculativeCapTotal = "mapreduce.job.speculative.speculative-cap-total-tasks",
            Float, "0.01";
        SpeculativeCapRunning = "mapreduce.job.speculative.speculative-cap-running-tasks"
            | "mapred.speculative.execution.speculativeCap", Float, "0.1";
        TaskTimeout = "mapreduce.task.timeout" | "mapred.task.timeout", Long, "600000";
        ProgressInterval = "mapreduce.task.progress-report.interval", Long, "";
        MapMaxAttempts = "mapreduce.map.maxattempts" | "mapred.map.max.attempts", Int, "4";
        MapFailuresPercent = "mapreduce.map.failures.maxpercent"
            | "mapred.max.map.failures.percent", Int, "0";
        FailuresPerNode = "mapreduce.job.maxtaskfailures.per.tracker"
            | "mapred.max.tracker.failures", Int, "3";
        Blacklisting = "yarn.app.mapreduce.am.job.node-blacklisting.enable", Bool, "true";
        BlacklistIgnorePercent = "yarn.app.mapreduce.am.job.node-blacklisting.ignore-threshold-node-percent",
            Int, "33";

        // Reduces, shuffle and sort. Hadoop's own default is one reduce; a job here has none
        // unless told.
        Reduces = "mapreduce.job.reduces" | "mapred.reduce.tasks", Int, "0";
        Slowstart = "mapreduce.job.reduce.slowstart.completedmaps"
            | "mapred.reduce.slowstart.completed.maps", Float, "0.05";
        RampUpLimit = "yarn.app.mapreduce.am.job.reduce.rampup.limit", Float, "0.5";
        PreemptionLimit = "yarn.app.mapreduce.am.job.reduce.preemption.limit", Float, "0.5";
        PreemptDelay = "mapreduce.job.reducer.preempt.delay.sec", Int, "0";
        UnconditionalPreemptDelay = "mapreduce.job.reducer.unconditional-preempt.delay.sec",
            Int, "300";
        ParallelCopies = "mapreduce.reduce.shuffle.parallelcopies"
            | "mapred.reduce.parallel.copies", Int, "5";
        ShuffleBuffer = "mapreduce.reduce.shuffle.input.buffer.percent"
            | "mapred.job.shuffle.input.buffer.percent", Float, "0.70";
        ShuffleMerge = "mapreduce.reduce.shuffle.merge.percent"
            | "mapred.job.shuffle.merge.percent", Float, "0.66";
        SortBuffer = "mapreduce.task.io.sort.mb" | "io.sort.mb", Int, "100";
        SortFactor = "mapreduce.task.io.sort.factor" | "io.sort.factor", Int, "10";
        SpillPercent = "mapreduce.map.sort.spill.percent" | "io.sort.spill.percent", Float, "0.80";
    }

    /// The ResourceManager.
    Yarn {
        Scheduler = "yarn.resourcemanager.scheduler.class", Text, "CapacityScheduler";
        NodeMemory = "yarn.nodemanager.resource.memory-mb", Int, "-1";
        NodeCores = "yarn.nodemanager.resource.cpu-vcores", Int, "-1";
        DetectHardware = "yarn.nodemanager.resource.detect-hardware-capabilities", Bool, "false";
        NodeHeartbeat = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", Long, "1000";
        MinAllocationMemory = "yarn.scheduler.minimum-allocation-mb", Int, "1024";
        MaxAllocationMemory = "yarn.scheduler.maximum-allocation-mb", Int, "8192";
        MinAllocationCores = "yarn.scheduler.minimum-allocation-vcores", Int, "1";
        MaxAllocationCores = "yarn.scheduler.maximum-allocation-vcores", Int, "4";
        IncrementMemory = "yarn.scheduler.increment-allocation-mb", Int, "1024";
        IncrementCores = "yarn.scheduler.increment-allocation-vcores", Int, "1";
        TypedIncrementMemory = "yarn.resource-types.memory-mb.increment-allocation", YarnMemory, "";
        TypedIncrementCores = "yarn.resource-types.vcores.increment-allocation", Int, "";
        ResourceCalculator = "yarn.scheduler.capacity.resource-calculator",
            Text, "DefaultResourceCalculator";
        NodeLocalityDelay = "yarn.scheduler.capacity.node-locality-delay", Int, "40";
        RackLocalityDelay = "yarn.scheduler.capacity.rack-locality-additional-delay", Int, "-1";
        RackLocalityFullReset = "yarn.scheduler.capacity.rack-locality-full-reset", Bool, "true";
        MultipleAssignments = "yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled",
            Bool, "true";
        MaxAssignments = "yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments",
            Int, "100";
        MaxOffSwitchAssignments = "yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments",
            Int, "1";
        ScheduleAsynchronously = "yarn.scheduler.capacity.schedule-asynchronously.enable",
            Bool, "true";
        SweepInterval = "yarn.scheduler.capacity.schedule-asynchronously.scheduling-interval-ms",
            Long, "5";
        FairNodeThreshold = "yarn.scheduler.fair.locality.threshold.node", Float, "-1";
        FairRackThreshold = "yarn.scheduler.fair.locality.threshold.rack", Float, "-1";
        FairAssignMultiple = "yarn.scheduler.fair.assignmultiple", Bool, "false";
        FairDynamicMaxAssign = "yarn.scheduler.fair.dynamic.max.assign", Bool, "true";
        FairMaxAssign = "yarn.scheduler.fair.max.assign", Int, "-1";
        FairContinuous = "yarn.scheduler.fair.continuous-scheduling-enabled", Bool, "false";
        FairContinuousInterval = "yarn.scheduler.fair.continuous-scheduling-sleep-ms", Int, "5";
        FairNodeDelay = "yarn.scheduler.fair.locality-delay-node-ms", Long, "-1";
        FairRackDelay = "yarn.scheduler.fair.locality-delay-rack-ms", Long, "-1";
    }

    /// The `*` stands for a queue's path. `maxResources` is our name for an element of `fair-
    /// scheduler.xml`.
    Queues {
        QueueChildren = "yarn.scheduler.capacity.*.queues", Text, "";
        QueueCapacity = "yarn.scheduler.capacity.*.capacity", Text, "";
        QueueMaxCapacity = "yarn.scheduler.capacity.*.maximum-capacity", Text, "100";
        QueueUserLimitFactor = "yarn.scheduler.capacity.*.user-limit-factor", Float, "1";
        QueueState = "yarn.scheduler.capacity.*.state", Text, "RUNNING";
        QueueMaxAllocation = "yarn.scheduler.capacity.*.maximum-allocation", Text, "";
        QueueMaxAllocationMemory = "yarn.scheduler.capacity.*.maximum-allocation-mb", Int, "-1";
        QueueMaxAllocationCores = "yarn.scheduler.capacity.*.maximum-allocation-vcores", Int, "-1";
        QueueLabel = "yarn.scheduler.capacity.*.default-node-label-expression", Text, "";
        QueueMaxResources = "yarn.scheduler.fair.*.maxResources", Text, "";
    }

    /// Tez's ApplicationMaster and containers.
    Tez {
        TezContainerMemory = "hive.tez.container.size", Int, "-1";
        TezContainerCores = "hive.tez.cpu.vcores", Int, "-1";
        TezQueueName = "tez.queue.name", Text, "";
        TezMasterMemory = "tez.am.resource.memory.mb", Int, "";
        TezMasterCores = "tez.am.resource.cpu.vcores", Int, "";
        TezMaxConcurrency = "tez.am.vertex.max-task-concurrency", Int, "-1";
        TezHeartbeat = "tez.am.am-rm.heartbeat.interval-ms.max", Int, "1000";
        TezReuse = "tez.am.container.reuse.enabled", Bool, "true";
        TezLocalityDelay = "tez.am.container.reuse.locality.delay-allocation-millis", Long, "250";
        TezRackFallback = "tez.am.container.reuse.rack-fallback.enabled", Bool, "true";
        TezAnyFallback = "tez.am.container.reuse.non-local-fallback.enabled", Bool, "false";
        TezIdleMin = "tez.am.container.idle.release-timeout-min.millis", Long, "5000";
        TezIdleMax = "tez.am.container.idle.release-timeout-max.millis", Long, "10000";
        TezPollInterval = "tez.task.get-task.sleep.interval-ms.max", Int, "200";
        TezMaxAttempts = "tez.am.task.max.failed.attempts", Int, "4";
    }

    /// Spark's executors and scheduler.
    Spark {
        SparkMaster = "spark.master", LocalMaster, "";
        SparkQueueName = "spark.yarn.queue", Text, "default";
        SparkExecutors = "spark.executor.instances", Int, "";
        SparkExecutorCores = "spark.executor.cores", Int, "1";
        SparkExecutorMemory = "spark.executor.memory", SparkMemory, "1g";
        SparkExecutorOverhead = "spark.executor.memoryOverhead"
            | "spark.yarn.executor.memoryOverhead", SparkMemory, "";
        SparkOverheadFactor = "spark.executor.memoryOverheadFactor", Float, "0.1";
        SparkMinOverhead = "spark.executor.minMemoryOverhead", SparkMemory, "384m";
        SparkPythonMemory = "spark.executor.pyspark.memory", SparkMemory, "";
        SparkOffHeap = "spark.memory.offHeap.enabled", Bool, "false";
        SparkOffHeapSize = "spark.memory.offHeap.size", SparkBytes, "0";
        SparkTaskCores = "spark.task.cpus", Int, "1";
        SparkDynamicAllocation = "spark.dynamicAllocation.enabled", Bool, "false";
        SparkMaxExecutors = "spark.dynamicAllocation.maxExecutors", Int, "";
        SparkLocalityWait = "spark.locality.wait", SparkTime, "3s";
        SparkReviveInterval = "spark.scheduler.revive.interval", SparkTime, "1s";
        SparkMaxAttempts = "spark.task.maxFailures", Int, "4";
        SparkSpeculation = "spark.speculation", Bool, "false";
        SparkSpeculationQuantile = "spark.speculation.quantile", Float, "0.9";
        SparkSpeculationMultiplier = "spark.speculation.multiplier", Float, "3";
    }
}
