//! Files, their blocks and their replicas, generated or given.

mod inventory;

pub(crate) use inventory::{Inventory, Layout};
