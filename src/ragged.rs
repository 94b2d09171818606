//! Many short lists in two flat arrays, so that ten million of them cost two allocations.

/// Rows of unequal length. Items are pushed onto an open row, which [`Ragged::close_row`] ends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ragged<T> {
    items: Vec<T>,
    /// Where each row starts, and then where the open one does.
    starts: Vec<u32>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl<T> Ragged<T> {
    pub fn with_capacity(rows: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        Self {
            items: Vec::with_capacity(items),
            starts,
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn row(&self, row: usize) -> &[T] {
        &self.items[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> {
        (0..self.len()).map(|row| self.row(row))
    }

    pub fn open_row(&self) -> &[T] {
        &self.items[self.starts[self.len()] as usize..]
    }

    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn close_row(&mut self) {
        let end = u32::try_from(self.items.len())
            .expect("the input limits keep every count within 32 bits");
        self.starts.push(end);
    }

    pub fn push_row(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.close_row();
    }
}

impl<T: Copy + Default> Ragged<T> {
    /// Groups items into `rows` rows by a stable counting sort, for which `visit` must add the same items twice.
    pub fn grouped(rows: usize, visit: impl Fn(&mut Grouper<T>)) -> Self {
        let mut grouper = Grouper {
            items: None,
            next: vec![0; rows + 1],
        };
        visit(&mut grouper);
        let mut total = 0;
        for next in &mut grouper.next {
            let count = *next;
            *next = total;
            total += count;
        }
        let starts = grouper.next.clone();
        grouper.items = Some(vec![T::default(); total as usize]);
        visit(&mut grouper);
        Self {
            items: grouper.items.unwrap_or_default(),
            starts,
        }
    }
}

/// Counts the items of each row on the first pass, and files them on the second.
pub(crate) struct Grouper<T> {
    /// `None` during the first pass.
    items: Option<Vec<T>>,
    /// For each row, its count in the first pass and the place of its next item in the second.
    next: Vec<u32>,
}

impl<T> Grouper<T> {
    #[inline]
    pub fn add(&mut self, row: usize, item: T) {
        if let Some(items) = &mut self.items {
            items[self.next[row] as usize] = item;
        }
        self.next[row] += 1;
    }
}
