//! What the kernel's agenda holds: the events whose time is fixed once they are planned.

use super::ids::{AppId, AttemptRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Event {
    /// The ResourceManager receives an application.
    Submitted(AppId),
    /// An application's master has started up.
    MasterReady(AppId),
    /// An attempt has come to the end of a wait, unless it was killed meanwhile.
    WaitEnded(AttemptRef),
    /// An application's master has committed its job, and gives up its container.
    MasterExited(AppId),
}
