//! The ranks that a job picks from a row, which depend on its number of NaNs.

use ogive_core::{Host, stats::kernel::SelectJob};

#[derive(Default)]
pub(super) struct Ranks {
    /// The number of elements that are not NaN.
    count: Option<usize>,
    /// The ranks in rising order, each once.
    pub distinct: Vec<usize>,
    /// For each pick, where its rank is in `distinct`.
    pub slots: Vec<usize>,
    pub weights: Vec<f64>,
}

impl Ranks {
    pub fn new(job: &SelectJob<'_, Host>, len: usize, count: usize) -> Self {
        let gives_nan = count == 0 || (count < len && !job.skip_nan);
        let (mut picks, mut far, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for &q in job.q {
            let rank = (!gives_nan).then(|| job.rule.rank(q, count));
            picks.push(rank.map_or(count, |rank| rank.near));
            far.push(rank.map_or(count, |rank| rank.far));
            weights.push(rank.map_or(0.0, |rank| rank.weight));
        }
        if job.rule.interpolates() {
            picks.append(&mut far);
        }
        let mut distinct = picks.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let slots = picks.iter().map(|&pick| distinct.partition_point(|&rank| rank < pick)).collect();
        Self { count: Some(count), distinct, slots, weights }
    }
}

/// Keeps the ranks for recent counts, as the rule costs more than selecting from a short row.
#[derive(Default)]
pub(super) struct Cache(Vec<Ranks>);

impl Cache {
    #[inline]
    pub fn get(&mut self, job: &SelectJob<'_, Host>, len: usize, count: usize) -> &Ranks {
        let slot = (len - count) % 64;
        if self.0.len() <= slot {
            self.0.resize_with(slot + 1, Ranks::default);
        }
        if self.0[slot].count != Some(count) {
            self.0[slot] = Ranks::new(job, len, count);
        }
        &self.0[slot]
    }
}
