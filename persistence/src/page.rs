//! Paging by cursor. A query asks for one row more than it returns, to learn whether more follow.

use plenum_protocol::resources::{Limit, Page};

#[derive(Clone, Copy)]
pub struct Paging(usize);

impl Paging {
    pub fn new(limit: Option<Limit>) -> Self {
        Self(Limit::or_default(limit))
    }

    pub fn rows(self) -> i64 {
        self.0 as i64 + 1
    }

    pub fn page<T, Cursor: ToString>(self, mut items: Vec<T>, cursor: fn(&T) -> Cursor) -> Page<T> {
        let more = items.len() > self.0;
        items.truncate(self.0);
        Page { next_cursor: items.last().filter(|_| more).map(|last| cursor(last).to_string()), items }
    }
}
