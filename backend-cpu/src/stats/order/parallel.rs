//! Orders one long slice with several threads.

use std::ops::Range;

use super::{Sorter, Wanted};
use crate::{stats::key::Key, threads::Threads};

/// Parts shorter than this are not worth sharing.
const SMALLEST: usize = 1 << 14;

struct Part<'a, K> {
    base: usize,
    keys: &'a mut [K],
    /// Whether any key has yet to move.
    open: bool,
    split: Option<Range<usize>>,
}

impl Sorter {
    /// Like [`order`](Self::order), and passes each stretch of keys to `finish` while it is still in a cache.
    pub fn order_together<K: Key>(
        &self,
        threads: &Threads,
        keys: &mut [K],
        wanted: Wanted<'_>,
        finish: &(dyn Fn(&mut [K]) + Sync),
    ) {
        let longest = (keys.len() / (16 * threads.count())).max(SMALLEST);
        let mut parts = vec![Part { base: 0, keys, open: true, split: None }];
        // A part that bad pivots leave long is still finished, by one thread.
        for _ in 0..2 * (16 * threads.count()).ilog2() + 4 {
            let long: Vec<_> =
                parts.iter_mut().filter(|part| part.open && part.keys.len() > longest).collect();
            threads.for_each(long.into_iter(), || (), |(), part| part.split = Some(self.split(part.keys)));
            for Part { base, keys, open, split } in std::mem::take(&mut parts) {
                let Some(settled) = split else {
                    parts.push(Part { base, keys, open, split });
                    continue;
                };
                let (keys, greater) = keys.split_at_mut(settled.end);
                let (lesser, equal) = keys.split_at_mut(settled.start);
                for (start, keys, open) in
                    [(0, lesser, true), (settled.start, equal, false), (settled.end, greater, true)]
                {
                    let base = base + start;
                    let open = open && wanted.within(&(base..base + keys.len())).is_some();
                    parts.extend((!keys.is_empty()).then_some(Part { base, keys, open, split: None }));
                }
            }
        }
        threads.for_each(
            parts.into_iter(),
            || (),
            |(), part| {
                if part.open {
                    self.order_part(part.keys, part.base, wanted);
                }
                finish(part.keys);
            },
        );
    }
}
