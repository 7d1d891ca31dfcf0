//! Running sums, by reduce-then-scan: the spans are summed, and each then starts from those before it.

use ogive_core::{Array, DType, Layout, Memory, Result, Typed, View};

use super::division::{Division, Member, Pace};
use super::scale::bias;
use super::summary::{FIELDS, Summary, Terms};
use super::sums::{Input, Sums, accumulator, integer_term};
use crate::code::{Data, Element, Int, Recorded, Slice, Variable, either, for_range, when};
use crate::kernel::{Access, Arguments, Kernel};
use crate::stats::rows::{RowLayout, Rows};
use crate::sum::Sum;
use crate::{Buffer, Gpu};

/// The neighbouring elements that a lane takes at each step: a sector of f32.
const RUN: usize = 8;

pub(crate) fn cumsum(
    gpu: &Gpu,
    x: &View<'_, Buffer>,
    axis: usize,
    reverse: bool,
    output: &Array<Buffer>,
) -> Result<()> {
    let rows =
        |layout| RowLayout::new(layout, &[axis]).map(|rows| if reverse { rows.reversed() } else { rows });
    let (dense, handle, dtype) = (Layout::contiguous(output.shape()), output.memory().data(), output.dtype());
    let (from, to) = (rows(x.layout())?, rows(&dense)?);
    let division = Division::new(gpu, &from, x.dtype().size()).for_scan();
    let sums = Sums::new(gpu, Terms::Plain, x, &from, division, dtype)?;
    let has_spans = division.spans() > 1;
    if has_spans {
        sums.summarise()?;
    }
    let mut arguments = Arguments::default();
    let (pace, from) = (division.pass(&mut arguments), sums.pass_elements(&mut arguments));
    to.bind(&mut arguments, handle, dtype, 1, Access::Write);
    let to = Input { axes: to.pass(&mut arguments), run: to.run_length(gpu, handle, dtype) };
    sums.pass_summaries(&mut arguments, Access::Read);
    gpu.run(Scan { output: dtype, pace, from, to, has_spans }, division.cubes(), arguments)
}

/// A running sum of integers, or a compensated one of floats. `output` is the type of the results.
trait Running: Data + Copy {
    fn zero(output: DType) -> Self;
    fn of_span(summaries: Slice, index: Int, output: DType) -> Self;
    fn plus(self, element: Element, output: DType) -> Self;
    fn merged(self, other: Self) -> Self;
    fn value(self) -> Element;
}

impl Running for Int {
    fn zero(output: DType) -> Self {
        Self::constant(accumulator(output), 0)
    }

    fn of_span(summaries: Slice, index: Int, _: DType) -> Self {
        summaries.get(index * FIELDS).bits()
    }

    fn plus(self, element: Element, output: DType) -> Self {
        self + integer_term(element, output)
    }

    fn merged(self, other: Self) -> Self {
        self + other
    }

    fn value(self) -> Element {
        self.into()
    }
}

impl Running for Sum {
    fn zero(output: DType) -> Self {
        Self::of(Recorded::literal(accumulator(output), 0.0))
    }

    fn of_span(summaries: Slice, index: Int, output: DType) -> Self {
        let one = Int::index(bias(accumulator(output)));
        let Summary { centre, first, .. } = Summary::load(summaries, index, Self::zero(output).high, one);
        Self { high: centre, low: first }
    }

    fn plus(self, element: Element, output: DType) -> Self {
        self.plus(element.float(accumulator(output)))
    }

    fn merged(self, other: Self) -> Self {
        self.merged(other)
    }

    fn value(self) -> Element {
        self.total().into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Scan {
    output: DType,
    pace: Pace,
    from: Input,
    to: Input,
    has_spans: bool,
}

impl Kernel for Scan {
    fn name(&self) -> String {
        "cumsum".into()
    }

    fn record(&self) {
        if self.output.is_float() { self.scan::<Sum>() } else { self.scan::<Int>() }
    }
}

impl Scan {
    fn scan<T: Running>(&self) {
        let (member, zero) = (Member::next(self.pace), T::zero(self.output));
        let [(x, from), (output, to)] =
            [self.from, self.to].map(|side| (Slice::next(), Rows::next(side.axes)));
        let (team, start, target) = (member.team, from.start(member.row), to.start(member.row));
        let carried = Variable::new(zero);
        if self.has_spans {
            let summaries = Slice::next();
            for_range(team.lane(), member.span, team.lanes(), |span| {
                carried.update(|sum| {
                    sum.merged(T::of_span(summaries, member.row * member.spans + span, self.output))
                });
            });
            carried.update(|sum| team.reduce(sum, T::merged));
        }

        for_range(member.begin, member.end, team.lanes() * RUN, |step| {
            let begin = step + team.lane() * RUN;
            let is_whole = (begin + (RUN - 1)).lt(member.end);
            // What is added past the end reaches no result.
            let ragged =
                || (0..RUN).map(|at| x.get(from.at(start, (begin + at).min(member.end - 1)))).collect();
            let elements = either(is_whole, || from.load(x, [start, begin], RUN, self.from.run), ragged);
            let add = |sum: &mut T, &element: &Element| {
                *sum = sum.plus(element, self.output);
                Some(*sum)
            };
            let own = elements.iter().scan(zero, add).last().expect("a run is not empty");
            let [before, all] = team.scan(own, zero, T::merged);
            let results: Vec<_> =
                elements.iter().scan(carried.get().merged(before), add).map(T::value).collect();
            carried.update(|sum| sum.merged(all));

            let store = |at: usize| output.store(to.at(target, begin + at), results[at]);
            when(member.has_row & is_whole, || {
                if self.to.run > 1 {
                    output.store_run(target + begin, &results, self.to.run)
                } else {
                    (0..RUN).for_each(store)
                }
            });
            when(member.has_row & !is_whole, || {
                for_range(begin, member.end, 1, |position| {
                    let pick = |chosen, at: usize| position.eq(begin + at).choose(results[at], chosen);
                    output.store(to.at(target, position), (1..RUN - 1).fold(results[0], pick));
                });
            });
        });
    }
}
