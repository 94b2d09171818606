//! What simulated and recorded attempts have in common.

/// Which side of a job a task is on. A task of Tez or Spark that scans the input is a map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskKind {
    /// Reads a split.
    #[default]
    Map,
    /// Reads the maps' output.
    Reduce,
}

/// How an attempt or a job ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// It did its work.
    #[default]
    Succeeded,
    /// It ended with an error.
    Failed,
    /// It was stopped, or its record ends before it does.
    Killed,
}
