//! The probe of subgroups, vector loads and CUDA's own instructions.

use ogive_core::{Backend, DType, Result, View};

use crate::Gpu;
use crate::code::{Element, Int, Slice, Strided, Team, UNITS, agreeing, unit, usual_first};
use crate::kernel::{Arguments, Kernel};

/// The words that each unit loads, and stores.
const WORDS: usize = 4;

/// Whether units that should be in one subgroup, of this size, see each other's words.
pub(super) fn work(gpu: &Gpu, subgroup: usize) -> Result<bool> {
    let words: Vec<_> =
        (1..=(UNITS * WORDS) as u32).map(|word| word.wrapping_mul(0x9e37_79b1) >> 12).collect();
    let (input, output) = (gpu.upload(&View::from(&words[..]))?, gpu.allocate(DType::U32, &[words.len()])?);
    let mut arguments = Arguments::default();
    arguments.input(&input.view(), input.view().layout());
    arguments.output(&output);
    gpu.run(Probe, 1, arguments)?;

    let word = |unit: usize, at: usize| words[unit * WORDS + at];
    let expected = (0..UNITS).flat_map(|unit| {
        let votes = (0..subgroup)
            .map(|lane| (!(word(unit / subgroup * subgroup + lane, 1) ^ word(unit, 1)) & 1) << lane)
            .sum();
        let logarithm = f64::from(word(unit, 3) + 1).ln_1p() as u32;
        [(0..unit).map(|earlier| word(earlier, 0)).sum(), votes, word(unit, 2), logarithm]
    });
    Ok(gpu.download(&output.view())?.values::<u32>().iter().copied().eq(expected))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Probe;

impl Kernel for Probe {
    fn name(&self) -> String {
        "probe_features".into()
    }

    fn record(&self) {
        let (input, output) = (Strided::next(1).slice, Slice::next());
        let words: Vec<_> =
            input.load_run(unit() * WORDS, WORDS, WORDS).into_iter().map(Element::bits).collect();
        let [before, _] = Team::all().scan(words[0], Int::index(0), |a, b| a + b);
        let logarithm = Element::from(usual_first(|| (words[3] + 1).to_float(DType::F32).ln_1p()));
        let results = [before.into(), agreeing(words[1] & 1).into(), words[2].into(), logarithm];
        output.store_run(unit() * WORDS, &results, WORDS);
    }
}
