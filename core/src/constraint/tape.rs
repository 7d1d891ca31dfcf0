//! The steps of a transform, kept so that its gradient can follow them backwards.
//!
//! Every array has a row for each value of the batch, or one row that all share.

use crate::map_step::{ADD, X, map};
use crate::op::arrays::convert;
use crate::real::select;
use crate::stats::Axis;
use crate::{Array, Backend, DType, Interner, Memory, Num, Program, Result, Typed, View, setup};

/// An array on a [`Tape`].
#[derive(Clone, Copy)]
pub(super) struct Node(usize);

pub(super) const INPUT: Node = Node(0);

pub(super) type Formula = fn(&[X]) -> X;

/// Where an array comes from.
enum Step {
    Input,
    /// It gets no gradient.
    Constant,
    Map(Formula, Vec<Node>),
    /// Running sums within stretches of so many elements.
    RunningSum {
        of: Node,
        stretch: usize,
        reverse: bool,
    },
    /// The place that each element has gone to, if any.
    Move(Node, Vec<Option<usize>>),
}

pub(super) struct Tape<'a, M: Memory> {
    backend: &'a dyn Backend<Memory = M>,
    pub dtype: DType,
    rows: usize,
    arrays: Vec<Array<M>>,
    steps: Vec<Step>,
}

impl<'a, M: Memory> Tape<'a, M> {
    /// So many leading `axes` of the `input` are its batch.
    pub fn new(backend: &'a dyn Backend<Memory = M>, input: &View<'_, M>, axes: usize) -> Result<Self> {
        let (dtype, (batch, own)) = (input.dtype().computed_in(), input.shape().split_at(axes));
        let shape = [batch, own].map(|axes| axes.iter().product());
        let input = convert(backend, input, dtype, input.shape())?.reshaped(&shape);
        Ok(Self { backend, dtype, rows: shape[0], arrays: vec![input], steps: vec![Step::Input] })
    }

    fn push(&mut self, array: Array<M>, step: Step) -> Node {
        self.arrays.push(array);
        self.steps.push(step);
        Node(self.arrays.len() - 1)
    }

    fn len(&self, node: Node) -> usize {
        self.arrays[node.0].shape()[1]
    }

    /// One row of numbers, which all share.
    pub fn constants(&mut self, values: impl IntoIterator<Item = f64>) -> Result<Node> {
        let values = setup::numbers(self.backend, self.dtype, values.into_iter())?;
        let shape = [1, values.len()];
        Ok(self.push(values.reshaped(&shape), Step::Constant))
    }

    /// A formula of each element, in rows as long as those of the first input.
    pub fn map(&mut self, inputs: &[Node], formula: Formula) -> Result<Node> {
        let value = self.run(formula, inputs, None, self.len(inputs[0]))?;
        Ok(self.push(value, Step::Map(formula, inputs.into())))
    }

    /// The same, summed along each row.
    pub fn sum(&mut self, inputs: &[Node], formula: Formula) -> Result<Node> {
        let value = self.run(formula, inputs, None, 1)?;
        Ok(self.push(value, Step::Map(formula, inputs.into())))
    }

    /// The free numbers `x`, with NaN for a whole row where one is not finite, or where the `rule` gives NaN and not 0.
    pub fn checked(&mut self, x: Node, inputs: &[Node], rule: Formula) -> Result<Node> {
        let of_rule = self.run(rule, inputs, None, 1)?;
        let of_numbers = self.run(|x| select(x[0].is_finite(), 0.0, f64::NAN), &[x], None, 1)?;
        let faults = [of_rule, of_numbers].map(|fault| self.push(fault, Step::Constant));
        // A factor reaches the gradient too.
        self.map(&[x, faults[0], faults[1]], |x| x[0] * (1.0 + x[1] + x[2]))
    }

    pub fn running_sum(&mut self, of: Node, stretch: usize, reverse: bool) -> Result<Node> {
        let sums = self.running_sum_of(&self.arrays[of.0], stretch, reverse)?;
        Ok(self.push(sums, Step::RunningSum { of, stretch, reverse }))
    }

    /// Rows of `len` zeros, in which each element has its own `place`. One past their end drops it.
    pub fn moved(&mut self, of: Node, len: usize, place: impl Fn(usize) -> usize) -> Result<Node> {
        let places: Vec<_> =
            (0..self.len(of)).map(|index| Some(place(index)).filter(|&at| at < len)).collect();
        let moved = self.scatter(&self.arrays[of.0], &places, len)?;
        Ok(self.push(moved, Step::Move(of, places)))
    }

    /// The elements at these `places`, which are distinct.
    pub fn picked(&mut self, of: Node, places: impl Iterator<Item = usize>) -> Result<Node> {
        let places: Vec<_> = places.map(Some).collect();
        let back = inverse(&places, self.len(of));
        self.moved(of, places.len(), |index| back[index].unwrap_or(usize::MAX))
    }

    pub fn into_value(mut self, node: Node) -> Array<M> {
        self.arrays.swap_remove(node.0)
    }

    /// The gradient in the input, from the `upstream` one in the `result`.
    pub fn gradient(&self, result: Node, upstream: Array<M>) -> Result<Array<M>> {
        let mut gradients: Vec<_> = self.arrays.iter().map(|_| None).collect();
        gradients[result.0] = Some(upstream.reshaped(self.arrays[result.0].shape()));
        for index in (1..=result.0).rev() {
            let Some(upstream) = gradients[index].take() else { continue };
            for (Node(source), part) in self.pull_back(index, &upstream)? {
                gradients[source] = Some(match gradients[source].take() {
                    Some(sum) => {
                        ADD.run(self.backend, &[sum.view(), part.view()], self.dtype, part.shape())?
                    }
                    None => part,
                });
            }
        }
        Ok(gradients.swap_remove(INPUT.0).expect("every result depends on the input"))
    }

    /// What the step at `index` adds to the gradient in each of its sources.
    fn pull_back(&self, index: usize, upstream: &Array<M>) -> Result<Vec<(Node, Array<M>)>> {
        Ok(match &self.steps[index] {
            Step::Input | Step::Constant => Vec::new(),
            Step::Map(formula, inputs) => {
                let moving = inputs
                    .iter()
                    .enumerate()
                    .filter(|(_, node)| !matches!(self.steps[node.0], Step::Constant));
                let part = |(input, &node)| {
                    Ok((node, self.run(*formula, inputs, Some((input, upstream)), self.len(node))?))
                };
                moving.map(part).collect::<Result<_>>()?
            }
            &Step::RunningSum { of, stretch, reverse } => {
                vec![(of, self.running_sum_of(upstream, stretch, !reverse)?)]
            }
            Step::Move(of, places) => {
                vec![(*of, self.scatter(upstream, &inverse(places, upstream.shape()[1]), places.len())?)]
            }
        })
    }

    /// A formula, or its slope in one input times an upstream gradient, summed down to rows of `len`.
    fn run(
        &self,
        formula: Formula,
        inputs: &[Node],
        slope: Option<(usize, &Array<M>)>,
        len: usize,
    ) -> Result<Array<M>> {
        static PROGRAMS: Interner<(Formula, usize, Option<usize>, DType), Program> = Interner::new();
        let (wanted, upstream) = slope.unzip();
        let views: Vec<_> =
            inputs.iter().map(|node| &self.arrays[node.0]).chain(upstream).map(Array::view).collect();
        let trace = |x: &[X]| {
            let Some(wanted) = wanted else { return vec![formula(x)] };
            let (mut args, upstream) = (x.to_vec(), x[inputs.len()]);
            args[wanted].0 = args[wanted].0.tracked(0);
            vec![select(upstream.eq(0.0), 0.0, upstream * Num(formula(&args).0.derivative(0)))]
        };
        let key = (formula, inputs.len(), wanted, self.dtype);
        let program = PROGRAMS.get(&key, || Program::trace("constraint", self.dtype, views.len(), trace));
        Ok(map(self.backend, program, &views, self.dtype, &[&[self.rows, len]])?.remove(0))
    }

    fn running_sum_of(&self, x: &Array<M>, stretch: usize, reverse: bool) -> Result<Array<M>> {
        if x.is_empty() {
            return setup::filled(self.backend, 0.0, self.dtype, x.shape());
        }
        let shape = [x.len() / stretch, stretch];
        let mut sums = self.backend.allocate(self.dtype, &shape)?;
        self.backend.cumsum(&x.view().with(|_| crate::Layout::contiguous(&shape)), 1, reverse, &mut sums)?;
        Ok(sums.reshaped(x.shape()))
    }

    fn scatter(&self, x: &Array<M>, places: &[Option<usize>], len: usize) -> Result<Array<M>> {
        let (axis, shape) = (Axis { backend: self.backend, index: 1 }, [self.rows, len]);
        if x.is_empty() || len == 0 {
            return setup::filled(self.backend, 0.0, self.dtype, &shape);
        }
        // Each dropped element gets a spare place of its own, so that all places are distinct.
        let mut spare = len..;
        let places: Vec<_> = places.iter().filter_map(|place| place.or_else(|| spare.next())).collect();
        let places = setup::numbers(
            self.backend,
            axis.position_type(spare.start)?,
            places.into_iter().map(|at| at as f64),
        )?;
        let all = axis.scatter(&x.view(), &places.view(), spare.start, true)?;
        if spare.start == len {
            return Ok(all);
        }
        convert(self.backend, &axis.stepped(&all.view(), 0, 1, len), self.dtype, &shape)
    }
}

/// For each of `len` places, the element that has gone to it.
fn inverse(places: &[Option<usize>], len: usize) -> Vec<Option<usize>> {
    let mut sources = vec![None; len];
    for (source, place) in places.iter().enumerate() {
        if let &Some(place) = place {
            sources[place] = Some(source);
        }
    }
    sources
}
