//! The two kernels for draws, against their contracts.

use ogive_core::sample::generator::philox_of_words;
use ogive_core::{Backend, DType, Memory};

use super::Verdict;
use crate::cases::{Numbers, Order};
use crate::check::ensure;

/// The counter, key and result of the test vectors that the authors of Philox4x32-10 give.
const KNOWN_ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
    ([!0; 4], [!0; 2], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
    (
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];

pub(super) fn random<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    let width = if dtype == DType::F64 { 32 } else { 24 };
    let shapes = [[1, 1], [3, 257], [2, 33_001]];
    for ((counter, key, answer), [streams, len]) in KNOWN_ANSWERS.into_iter().zip(shapes) {
        ensure!(
            philox_of_words(counter, key) == answer,
            "the suite's own generator is wrong for the key {key:x?}"
        );
        let expected = Numbers::new(dtype, &[streams, len], |index| {
            let (stream, place) = ((index / len) as u32, index % len);
            let words = philox_of_words([place as u32 / 2, 0, stream, 0], key);
            let [a, b] = [0, 1].map(|word| words[place % 2 * 2 + word] >> (32 - width));
            f64::from(a) / 2_f64.powi(width) - 0.5 + f64::from(b | 1) / 4_f64.powi(width)
        });
        // Only the whole part of a digit counts.
        let digit = |index: usize| f64::from(key[index / 2] >> (index % 2 * 16) & 0xFFFF) + 0.75;
        let digits = Numbers::new(DType::F32, &[4], digit).ordered(Order::Gapped).upload(backend)?;
        let mut uniforms = backend.allocate(dtype, &[streams, len])?;
        backend.random(&digits.view(), &mut uniforms)?;
        same(&Numbers::download(backend, &uniforms.view())?, &expected)?;
    }
    Ok(())
}

pub(super) fn join<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Verdict {
    const LEN: usize = 17_003;
    let types = [(DType::I32, 1 << 16), (DType::I64, 1_i64 << 38)];
    for (integer, step) in types.into_iter().filter(|&(integer, _)| backend.supports(integer)) {
        let high =
            Numbers::new(dtype, &[LEN], |index| (index as i64 * step - 1) as f64).ordered(Order::Shifted);
        let low = Numbers::new(dtype, &[LEN], |index| (index % 101) as f64 - 50.0);
        let mut counts = backend.allocate(integer, &[LEN])?;
        backend.join_counts(&high.upload(backend)?.view(), &low.upload(backend)?.view(), &mut counts)?;
        let expected = Numbers::new(integer, &[LEN], |index| high.values[index] + low.values[index]);
        same(&Numbers::download(backend, &counts.view())?, &expected)?;
    }
    Ok(())
}

pub(super) fn same(actual: &Numbers, expected: &Numbers) -> Verdict {
    ensure!(actual.shape == expected.shape, "the result is {actual}, not {expected}");
    let Some(index) = actual.first_difference(expected) else { return Ok(()) };
    let (found, wanted) = (actual.values[index], expected.values[index]);
    Err(crate::Stop::Failed(format!("element {index} of {actual} is {found:?}, not {wanted:?}")))
}
