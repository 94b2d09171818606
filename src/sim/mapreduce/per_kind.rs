//! A value for the maps and another for the reduces.

use std::ops::{Index, IndexMut};

use crate::attempt::TaskKind;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PerKind<T> {
    pub maps: T,
    pub reduces: T,
}

impl<T> Index<TaskKind> for PerKind<T> {
    type Output = T;

    fn index(&self, kind: TaskKind) -> &T {
        match kind {
            TaskKind::Map => &self.maps,
            TaskKind::Reduce => &self.reduces,
        }
    }
}

impl<T> IndexMut<TaskKind> for PerKind<T> {
    fn index_mut(&mut self, kind: TaskKind) -> &mut T {
        match kind {
            TaskKind::Map => &mut self.maps,
            TaskKind::Reduce => &mut self.reduces,
        }
    }
}
