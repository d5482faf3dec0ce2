//! A set of clocks, kept as ranges that neither touch nor overlap.

use std::{collections::BTreeMap, ops::Range};

#[derive(Debug, Default)]
pub struct Ranges(BTreeMap<u32, u32>);

impl Ranges {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<u32>> + '_ {
        self.0.iter().map(|(start, end)| *start..*end)
    }

    pub fn covers(&self, range: &Range<u32>) -> bool {
        self.0.range(..=range.start).next_back().is_some_and(|(_, end)| *end >= range.end)
    }

    /// Returns whether that added anything.
    pub fn insert(&mut self, mut range: Range<u32>) -> bool {
        if range.is_empty() || self.covers(&range) {
            return false;
        }
        while let Some((&start, &end)) = self.0.range(..=range.end).next_back().filter(|(_, end)| **end >= range.start)
        {
            self.0.remove(&start);
            range = start.min(range.start)..end.max(range.end);
        }
        self.0.insert(range.start, range.end);
        true
    }
}
