//! The small numbers that name applications, tasks, attempts and containers.

/// An application's position in its workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AppId(pub u32);

impl AppId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A task's number within its job. The maps come first, and then the reduces.
pub(crate) type TaskId = u32;

slotmap::new_key_type! {
    /// Names a running attempt within its application.
    pub(crate) struct AttemptId;

    /// Names a live container within its application.
    pub(crate) struct ContainerId;
}

/// Names an attempt among those of all applications.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AttemptRef {
    pub app: AppId,
    pub attempt: AttemptId,
}
