//! The GLM pattern. A cube copies a block of rows into shared memory, and both products by `x` read it there.

use ogive_core::real::select;
use ogive_core::{Array, Backend, GlmJob, Real, Result, Typed};

use crate::code::{
    Flag, Float, Int, Recorded, Slice, Strided, UNITS, Variable, barrier, cube, for_range, hoisting, unit,
    when, word, words,
};
use crate::formula::Formula;
use crate::kernel::{Arguments, Kernel};
use crate::sum::{Accumulator, Group, Partials, across_groups};
use crate::{Buffer, Gpu, map};

/// More would leave room for too few cubes at once to hide the wait for memory.
const SHARED_BYTES: usize = 32 << 10;

/// A unit keeps the sums of at most eight columns in its registers.
const MAX_COLUMNS: usize = 8 * UNITS;

/// The most units that share the product of one row by `beta`.
const MAX_SEGMENTS: usize = 32;

/// The loads that a unit has under way at once.
const UNROLL: usize = 8;

/// About as many cubes as a large GPU runs at once.
const CUBES: usize = 1024;

/// More than the rounds that a block takes in the kernel's own loops.
const BLOCK_ROUNDS: usize = 300;

pub(crate) fn run(
    gpu: &Gpu,
    job: &GlmJob<'_, Buffer>,
    outputs: &[Array<Buffer>],
    d_beta: Option<&Array<Buffer>>,
) -> Result<()> {
    let (formula, &[n, k]) = (Formula::Program(job.program), job.x.shape()) else {
        unreachable!("x is a matrix")
    };
    let capacity =
        gpu.properties().hardware.max_shared_memory_size.min(SHARED_BYTES) / formula.dtype().size() - UNITS;
    // An odd pitch spreads a column over the banks of shared memory.
    let pitch = k | 1;
    let stored: Vec<_> = outputs.iter().map(|output| output.len() > 1).collect();
    let buffers = job.inputs.len() + stored.iter().filter(|&&stored| stored).count() + 3;
    if k > MAX_COLUMNS || pitch > capacity || buffers > gpu.max_buffers() {
        return unfused(gpu, job, outputs, d_beta);
    }
    let (rows, profile) = ((capacity / pitch).min(UNITS), formula.profile());
    let most = (gpu.max_rounds() / (BLOCK_ROUNDS + profile.rounds)).max(1);
    let blocks = n.div_ceil(rows).div_ceil(CUBES).min(most);
    let cubes = n.div_ceil(rows * blocks);
    let [row_stride, column_stride] = [0, 1].map(|axis| job.x.layout().strides()[axis].unsigned_abs());
    let row_major = k > 1 && column_stride <= row_stride;

    let (mut arguments, mut partials) = (Arguments::default(), Partials::default());
    arguments.words([
        n,
        k,
        pitch,
        rows,
        rows * blocks,
        (UNITS / rows).min(MAX_SEGMENTS).min(k),
        row_major.into(),
    ]);
    [&job.x, &job.beta]
        .into_iter()
        .chain(&job.inputs)
        .for_each(|input| arguments.input(input, input.layout()));
    for (output, &stored) in outputs.iter().zip(&stored) {
        if stored { arguments.output(output) } else { arguments.words([partials.reserve(output, cubes)]) }
    }
    arguments.words(d_beta.map(|d_beta| partials.reserve(d_beta, cubes)));

    let hoists = profile.hoists && blocks >= map::HOISTING_STEPS;
    let fixed = job.inputs.iter().map(|input| hoists && input.layout().strides() == [0]).collect();
    let columns = d_beta.map_or(0, |_| k.div_ceil(UNITS).next_power_of_two());
    partials.gather(gpu, formula.dtype(), |scratch| {
        scratch.into_iter().for_each(|scratch| arguments.output(scratch));
        gpu.run(Glm { formula, capacity, fixed, stored, columns }, cubes, arguments)
    })
}

/// Three maps, for rows too long to keep or too many arrays to bind. They read `x` twice.
fn unfused(
    gpu: &Gpu,
    job: &GlmJob<'_, Buffer>,
    outputs: &[Array<Buffer>],
    d_beta: Option<&Array<Buffer>>,
) -> Result<()> {
    let (dtype, shape) = (job.program.dtype(), job.x.shape());
    let product = gpu.allocate(dtype, &[shape[0], 1])?;
    map::run(gpu, Formula::Product(dtype), &[job.x.clone(), job.beta.broadcast_to(shape)], &[&product])?;
    let slope = d_beta.map(|_| gpu.allocate(dtype, &shape[..1])).transpose()?;
    let product = product.view().with(|layout| layout.with_axes(&[0]));
    let inputs: Vec<_> = [product].into_iter().chain(job.inputs.iter().cloned()).collect();
    map::run(gpu, Formula::Program(job.program), &inputs, &outputs.iter().chain(&slope).collect::<Vec<_>>())?;
    let Some((d_beta, slope)) = d_beta.zip(slope) else { return Ok(()) };
    let slope = slope.view().with(|layout| layout.with_new_axis(1).broadcast_to(shape));
    map::run(gpu, Formula::MaskedProduct(dtype), &[job.x.clone(), slope], &[d_beta])
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Glm {
    formula: Formula,
    /// The elements of shared memory for a block. One more for each unit follows them.
    capacity: usize,
    /// For each input but `x` and `beta`, whether it is loaded once, ahead of the loop.
    fixed: Vec<bool>,
    /// For each output, whether it has an element for each row.
    stored: Vec<bool>,
    /// The columns of `d_beta` for each unit; 0 if it is not wanted.
    columns: usize,
}

impl Kernel for Glm {
    fn name(&self) -> String {
        format!("glm_{}", self.formula.name())
    }

    fn record(&self) {
        let dtype = self.formula.dtype();
        let [n, k, pitch, rows, rows_per_cube, segments, row_major] = words();
        let (x, beta) = (Strided::next(2), Strided::next(1));
        let inputs: Vec<_> = self.fixed.iter().map(|_| Strided::next(1)).collect();
        let (mut stored, mut summed) = (Vec::new(), Vec::new());
        for (index, &is_stored) in self.stored.iter().enumerate() {
            if is_stored {
                stored.push((index, Slice::next()));
            } else {
                summed.push((index, word(), Accumulator::new(dtype)));
            }
        }
        let d_beta: Vec<_> = (0..self.columns).map(|_| Accumulator::new(dtype)).collect();
        let shared = Slice::shared(dtype, self.capacity + UNITS);
        let block =
            Block { shared, spare: self.capacity, zero: Recorded::literal(dtype, -0.0), k, pitch, rows };
        let (column, band) = spread(k);

        let load_ahead =
            |(input, &fixed): (&Strided, &bool)| fixed.then(|| Recorded::fixed(input.load(&[], dtype)));
        let loaded: Vec<_> = inputs.iter().zip(&self.fixed).map(load_ahead).collect();
        let first = cube() * rows_per_cube;
        let walk = |start: Int| {
            let height = rows.min(n - start);
            block.load(&x, start, height, row_major.eq(1));
            barrier();
            block.multiply(&beta, height, segments);
            barrier();
            let compute = || {
                let row = start + unit();
                let load = |(input, loaded): (&Strided, &Option<_>)| {
                    loaded.unwrap_or_else(|| input.load(&[row], dtype))
                };
                let arguments =
                    [block.product(segments)].into_iter().chain(inputs.iter().zip(&loaded).map(load));
                let results = self.formula.evaluate(&arguments.collect::<Vec<_>>());
                stored.iter().for_each(|&(index, array)| array.store(row, results[index]));
                if let Some(&slope) = results.get(self.stored.len()) {
                    shared.store(unit() + block.spare, slope);
                }
                summed.iter().map(|sum| results[sum.0]).collect()
            };
            let terms = Recorded::branch(unit().lt(height), compute, || vec![block.zero; summed.len()]);
            summed.iter().zip(terms).for_each(|((_, _, sum), term)| sum.add(term));
            if self.columns > 0 {
                barrier();
                block.add_rows(&d_beta, column, band, height);
                barrier();
            }
        };
        hoisting(self.fixed.contains(&true), || for_range(first, n.min(first + rows_per_cube), rows, walk));

        barrier();
        let seated = band.place.lt(band.count);
        let totals = summed.iter().map(|(_, _, sum)| (sum.get(), Group::all()));
        let sums: Vec<_> = totals.chain(d_beta.iter().map(|sum| (sum.get(), band.only_if(seated)))).collect();
        let sums = across_groups(&sums, Int::index(UNITS / 2));
        for (&(_, first, _), sum) in summed.iter().zip(&sums) {
            when(unit().eq(0), || sum.store(Slice::last(), first + cube()));
        }
        let Some(first) = (self.columns > 0).then(word) else { return };
        for (index, sum) in sums[summed.len()..].iter().enumerate() {
            let column = column + index * UNITS;
            when(band.place.eq(0) & column.lt(k), || sum.store(Slice::last(), first + cube() * k + column));
        }
    }
}

/// Lays the cube over rows of length `len`: this unit's first column, and the units with the same one.
/// Where `place` is not below `count`, the unit is left over.
fn spread(len: Int) -> (Int, Group) {
    let width = len.min(UNITS);
    (unit() % width, Group { place: unit() / width, stride: width, count: Int::index(UNITS) / width })
}

/// Up to `rows` rows of `x` in shared memory.
struct Block {
    shared: Slice,
    /// Where each unit has one more element: for its segment's product, and then for its row's slope.
    spare: usize,
    zero: Float,
    k: Int,
    pitch: Int,
    rows: Int,
}

impl Block {
    fn get(&self, index: Int) -> Float {
        self.shared.load(index, self.zero.0.dtype())
    }

    /// Copies `height` rows from `start` on. Neighbouring units take the axis that is contiguous in `x`.
    fn load(&self, x: &Strided, start: Int, height: Int, row_major: Flag) {
        let order =
            |of_row, of_column| [row_major.select(of_row, of_column), row_major.select(of_column, of_row)];
        let [slow_len, fast_len] = order(height, self.k);
        let [slow_stride, fast_stride] = order(x.strides[0], x.strides[1]);
        let [slow_pitch, fast_pitch] = order(self.pitch, Int::index(1));
        let (lane, lines) = spread(row_major.select(self.k, self.rows));
        for_range(lane, lines.place.lt(lines.count).select(fast_len, 0), lines.stride, |fast| {
            let (from, to) = (x.position(&[start]) + fast * fast_stride, fast * fast_pitch);
            for_range(lines.place, slow_len, lines.count * UNROLL, |slow| {
                // Past the end, a unit copies its first element again.
                let places: [_; UNROLL] = std::array::from_fn(|index| {
                    let place = slow + lines.count * index;
                    place.lt(slow_len).select(place, slow)
                });
                let values = places.map(|slow| x.slice.load(from + slow * slow_stride, self.zero.0.dtype()));
                places
                    .into_iter()
                    .zip(values)
                    .for_each(|(slow, x)| self.shared.store(to + slow * slow_pitch, x));
            });
        });
    }

    /// Multiplies each row by `beta`, in interleaved segments.
    fn multiply(&self, beta: &Strided, height: Int, segments: Int) {
        let (row, segment) = (unit() % self.rows, unit() / self.rows);
        let sum = Variable::new(self.zero);
        for_range(segment, (row.lt(height) & segment.lt(segments)).select(self.k, 0), segments, |column| {
            let coefficient = beta.load(&[column], self.zero.0.dtype());
            sum.set(self.get(row * self.pitch + column).mul_add(coefficient, sum.get()));
        });
        self.shared.store(unit() + self.spare, sum.get());
    }

    /// The product of this unit's row by `beta`.
    fn product(&self, segments: Int) -> Float {
        let sum = Variable::new(self.zero);
        for_range(unit(), segments * self.rows, self.rows, |slot| {
            sum.set(sum.get() + self.get(slot + self.spare))
        });
        sum.get()
    }

    /// Adds slope times row, for the rows of this unit's band.
    fn add_rows(&self, d_beta: &[Accumulator], column: Int, band: Group, height: Int) {
        let sums: Vec<_> = d_beta.iter().map(|_| Variable::new(self.zero)).collect();
        for_range(band.place, band.place.lt(band.count).select(height, 0), band.count, |row| {
            let slope = self.get(row + self.spare);
            for (index, sum) in sums.iter().enumerate() {
                let x = self.get(row * self.pitch + (column + index * UNITS).min(self.k - 1));
                sum.set(select(slope.eq(0.0), 0.0, x).mul_add(slope, sum.get()));
            }
        });
        d_beta.iter().zip(sums).for_each(|(total, sum)| total.add(sum.get()));
    }
}
