//! Reductions that add: sum, mean, variance and logsumexp.

use cubecl::server::Handle;
use ogive_core::{Array, DType, Result, Typed, View};

use super::division::{Division, Member, Pace};
use super::summary::{FIELDS, Parts, Span, Terms};
use crate::code::{Element, Int, Slice, Variable, when, words};
use crate::kernel::{Access, Arguments, Kernel};
use crate::stats::rows::{RowAxes, RowLayout, Rows};
use crate::stats::scratch;
use crate::{Buffer, Gpu};

/// What is done to a sum at the end.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    pub divisor: usize,
    pub root: bool,
}

pub(super) fn reduce(
    gpu: &Gpu,
    terms: Terms,
    finish: Finish,
    x: &View<'_, Buffer>,
    rows: &RowLayout,
    output: &Array<Buffer>,
) -> Result<()> {
    let division = Division::new(gpu, rows, x.dtype().size());
    let sums = Sums::new(gpu, terms, x, rows, division, output.dtype())?;
    if division.spans() > 1 {
        sums.summarise()?;
    }
    sums.launch(division.spans() > 1, Some((output, finish)))
}

/// The type that sums of type `output` are made in. Integers are added unsigned, which is sure to wrap.
pub(super) fn accumulator(output: DType) -> DType {
    match output {
        DType::I64 | DType::U64 => DType::U64,
        _ if output.is_float() => output.computed_in(),
        _ => DType::U32,
    }
}

/// An element as a term of a sum of integers of type `output`, which extends its sign.
pub(super) fn integer_term(element: Element, output: DType) -> Int {
    element.cast(output).bits()
}

/// What the launches of one reduction share.
pub(super) struct Sums<'a> {
    gpu: &'a Gpu,
    terms: Terms,
    x: &'a View<'a, Buffer>,
    rows: &'a RowLayout,
    output: DType,
    division: Division,
    /// Of shape `[rows, spans, FIELDS]`, if there are several spans. A sum of integers has only its first field.
    summaries: Option<Handle>,
}

/// What a kernel's code needs to know of the elements that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Input {
    pub axes: RowAxes,
    /// The length of the aligned runs that the rows lie in.
    pub run: usize,
}

impl<'a> Sums<'a> {
    pub fn new(
        gpu: &'a Gpu,
        terms: Terms,
        x: &'a View<'a, Buffer>,
        rows: &'a RowLayout,
        division: Division,
        output: DType,
    ) -> Result<Self> {
        let summaries =
            (division.spans() > 1).then(|| scratch(gpu, accumulator(output), division.partials() * FIELDS));
        Ok(Self { gpu, terms, x, rows, output, division, summaries: summaries.transpose()? })
    }

    /// Makes the summaries.
    pub fn summarise(&self) -> Result<()> {
        self.launch(false, None)
    }

    /// Adds the buffer and the words of the elements.
    pub fn pass_elements(&self, arguments: &mut Arguments) -> Input {
        let (handle, dtype) = (self.x.data(), self.x.dtype());
        self.rows.bind(arguments, handle, dtype, 1, Access::Read);
        Input { axes: self.rows.pass(arguments), run: self.rows.run_length(self.gpu, handle, dtype) }
    }

    /// Adds the buffer of summaries, if there is one.
    pub fn pass_summaries(&self, arguments: &mut Arguments, access: Access) {
        if let Some(summaries) = &self.summaries {
            arguments.buffer(
                summaries,
                accumulator(self.output),
                self.division.partials() * FIELDS - 1,
                access,
            );
        }
    }

    /// Adds up elements or, when `merging`, summaries. With no output, it leaves summaries.
    fn launch(&self, merging: bool, output: Option<(&Array<Buffer>, Finish)>) -> Result<()> {
        let division = if merging { self.division.merging(self.gpu) } else { self.division };
        let mut arguments = Arguments::default();
        let pace = division.pass(&mut arguments);
        let input = (!merging).then(|| self.pass_elements(&mut arguments));
        if merging {
            arguments.words([self.rows.length(), self.division.span]);
        }
        self.pass_summaries(&mut arguments, if merging { Access::Read } else { Access::Write });
        if let Some((output, Finish { divisor, root })) = output {
            arguments.output(output);
            arguments.words([divisor, root.into()]);
        }
        let kernel =
            AddUp { terms: self.terms, output: self.output, pace, input, finishes: output.is_some() };
        self.gpu.run(kernel, division.cubes(), arguments)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct AddUp {
    terms: Terms,
    output: DType,
    pace: Pace,
    /// None if it merges summaries.
    input: Option<Input>,
    /// Whether it writes the output, or else summaries.
    finishes: bool,
}

impl Kernel for AddUp {
    fn name(&self) -> String {
        format!("reduce_{:?}", self.terms).to_lowercase()
    }

    fn record(&self) {
        let (member, dtype) = (Member::next(self.pace), accumulator(self.output));
        let load = self.input.map(|Input { axes, run }| {
            let (x, rows) = (Slice::next(), Rows::next(axes));
            let start = rows.start(member.row);
            move |position, count| rows.load(x, [start, position], count, run)
        });
        let parts = match &load {
            Some(load) => Parts::Elements(load),
            None => {
                let [length, each] = words();
                Parts::Summaries { summaries: Slice::next(), start: member.row * member.end, length, each }
            }
        };
        let (target, finish) = (Slice::next(), self.finishes.then(words));
        let index = member.row * member.spans + member.span;
        if !dtype.is_float() {
            let sum = integer_sum(&member, &parts, self.output);
            return when(member.leads(), || {
                target.store(if self.finishes { index } else { index * FIELDS }, sum)
            });
        }
        let summary = Span { member: &member, dtype, parts }.summarise(self.terms);
        when(member.leads(), || match finish {
            Some([divisor, root]) => target.store(index, summary.result(self.terms, divisor, root)),
            None => summary.store(target, index),
        });
    }
}

fn integer_sum(member: &Member, parts: &Parts<'_>, output: DType) -> Int {
    let load = |position: Int, count| match *parts {
        Parts::Elements(load) => load(position, count).into_iter().map(|x| integer_term(x, output)).collect(),
        Parts::Summaries { summaries, start, .. } => vec![summaries.get((start + position) * FIELDS).bits()],
    };
    let sum = Variable::new(Int::constant(accumulator(output), 0));
    member.sweep(load, |_, term| sum.update(|sum| sum + term));
    member.team.reduce(sum.get(), |a, b| a + b)
}
