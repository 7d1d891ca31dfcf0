//! The kernels for draws: uniform numbers, and counts from their two parts.

use ogive_core::sample::generator::{KEY_DIGIT, philox, uniform};
use ogive_core::{Array, DType, Layout, Result, Typed, View};

use crate::code::{Int, Recorded, Slice, Strided, UNITS, cube, unit, when, words};
use crate::kernel::{Arguments, Kernel};
use crate::{Buffer, Gpu};

pub(crate) fn random(gpu: &Gpu, key: &View<'_, Buffer>, uniforms: &Array<Buffer>) -> Result<()> {
    let (streams, len) = (uniforms.shape()[0], uniforms.shape()[1]);
    let pairs = len.div_ceil(2);
    let mut arguments = Arguments::default();
    arguments.words([uniforms.len(), len, pairs]);
    arguments.input(key, key.layout());
    arguments.output(uniforms);
    gpu.run(Random { dtype: uniforms.dtype() }, (streams * pairs).div_ceil(UNITS), arguments)
}

/// A unit makes the two numbers of one counter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Random {
    dtype: DType,
}

impl Kernel for Random {
    fn name(&self) -> String {
        "random".into()
    }

    fn record(&self) {
        let ([total, len, pairs], place) = (words(), cube() * UNITS + unit());
        let (digits, uniforms) = (Strided::next(1), Slice::next());
        let (stream, pair, base) = (place / pairs, place % pairs, Int::index(KEY_DIGIT as usize));
        when(stream.lt(total / len), || {
            let digit =
                |index| digits.slice.load_index(digits.position(&[Int::index(index)]), DType::F32, base);
            let (key, zero) = ([0, 2].map(|low| digit(low + 1) * base + digit(low)), Int::index(0));
            let bits = philox([pair, zero, stream, zero], key, |word, step| word + step as usize, multiply);
            for (half, &words) in bits.as_chunks().0.iter().enumerate() {
                let like = Recorded::literal(self.dtype, 0.0);
                let number = uniform(words, Int::index(1), like, |word| word.to_float(self.dtype));
                let index = pair * 2 + half;
                when(index.lt(len), || uniforms.store(stream * len + index, number));
            }
        });
    }
}

/// The high and the low word of a product, from halves of words, as WebGPU has no wider integers.
fn multiply(word: Int, factor: u32) -> [Int; 2] {
    const HALF: usize = 0xFFFF;
    let factor = factor as usize;
    let ([a_high, a_low], [b_high, b_low]) = ([word >> 16, word & HALF], [factor >> 16, factor & HALF]);
    let first = a_high * b_low + ((a_low * b_low) >> 16);
    let second = a_low * b_high + (first & HALF);
    [a_high * b_high + (first >> 16) + (second >> 16), word * factor]
}

pub(crate) fn join_counts(gpu: &Gpu, parts: [&View<'_, Buffer>; 2], counts: &Array<Buffer>) -> Result<()> {
    let mut arguments = Arguments::default();
    arguments.words([counts.len()]);
    for part in parts {
        arguments.input(part, &Layout::new(&[counts.len()], &[1], part.layout().offset()));
    }
    arguments.output(counts);
    gpu.run(JoinCounts { dtype: parts[0].dtype() }, counts.len().div_ceil(UNITS), arguments)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct JoinCounts {
    dtype: DType,
}

impl Kernel for JoinCounts {
    fn name(&self) -> String {
        "join_counts".into()
    }

    fn record(&self) {
        let ([len], place) = (words(), cube() * UNITS + unit());
        let (parts, counts) = ([(); 2].map(|()| Strided::next(1)), Slice::next());
        when(place.lt(len), || {
            counts.store_sum(place, parts.each_ref().map(|part| part.load(&[place], self.dtype)))
        });
    }
}
