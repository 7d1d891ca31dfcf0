//! Runs a table's points, and measures the errors.

use ogive_core::op::{ArgSet, Options};
use ogive_core::{Array, Backend, DType, Memory, Op, Typed, View};

use super::{Expected, Kind, Region, TANGENT, Table};
use crate::error::{Truth, limits};
use crate::{Budget, Measure, Record, Stop};

impl Table {
    /// Runs the table once for the value alone and once with every gradient, or once for its second derivatives.
    pub fn judge<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        op: &'static Op,
        budget: Budget,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let is_real = |&index: &usize| !(op.args()[index].is_discrete() || op.args()[index].is_optional());
        let own = self.args.iter().filter(|name| !name.starts_with(TANGENT));
        let mut wanted = own.map(|name| op.position(name)).collect::<Result<Vec<_>, _>>()?;
        wanted.retain(|&index| !op.args()[index].is_discrete());
        let name = |index: usize| op.args()[index].name();
        let pairs = wanted.iter().enumerate().flat_map(|(at, &a)| wanted[at..].iter().map(move |&b| [a, b]));
        let outputs: Vec<_> = if self.is_product() {
            wanted.iter().map(|&a| format!("hv_{}", name(a))).collect()
        } else if self.is_hessian() {
            pairs.clone().map(|[a, b]| format!("d2_{}_{}", name(a), name(b))).collect()
        } else {
            ["value".into()].into_iter().chain(wanted.iter().map(|&a| format!("d_{}", name(a)))).collect()
        };
        if outputs != self.outputs || (0..op.args().len()).filter(is_real).any(|a| !wanted.contains(&a)) {
            return Err(Stop::Failed(format!(
                "the table's {:?} do not cover the op's arguments",
                self.outputs
            )));
        }
        let options = Options::default().wanted(wanted.iter().copied().collect::<ArgSet>());
        let run = |args: &[Option<View<'_, M>>]| -> Result<Vec<Option<Array<M>>>, Stop> {
            let (args, tangents) = args.split_at(op.args().len());
            if self.is_product() {
                let mut products = op.hessian_vector(backend, args, tangents, None, &options)?;
                return Ok(wanted.iter().map(|&index| products[index].take()).collect());
            }
            if self.is_hessian() {
                let mut outputs = op.run(backend, args, None, &options.clone().hessian().skip_value())?;
                return Ok(pairs.clone().map(|[a, b]| outputs.take_hessian(a, b)).collect());
            }
            let plain = op.run(backend, args, None, &Options::default())?;
            let mut full = op.run(backend, args, None, &options)?;
            let gradients = wanted.iter().map(|&index| full.gradients.get_mut(index).and_then(Option::take));
            Ok([plain.value, full.value].into_iter().chain(gradients).collect())
        };
        for regions in self.regions.chunk_by(|a, b| a.shapes == b.shapes) {
            // For each output its numbers, which the value has twice.
            let copies = |output: &String| vec![Vec::new(); if output == "value" { 2 } else { 1 }];
            let mut found: Vec<_> = self.outputs.iter().map(copies).collect();
            for args in self.calls(op, regions)? {
                let upload =
                    |arg: &Option<Array>| arg.as_ref().map(|arg| backend.upload(&arg.view())).transpose();
                let args = args.iter().map(upload).collect::<Result<Vec<_>, _>>()?;
                let views: Vec<_> = args.iter().map(|arg| arg.as_ref().map(Array::view)).collect();
                for (numbers, array) in found.iter_mut().flatten().zip(run(&views)?) {
                    if let Some(array) = array.filter(|array| array.dtype() == self.dtype) {
                        numbers.extend(backend.download(&array.view())?.view().to_f64());
                    }
                }
            }

            for (output, (name, results)) in self.outputs.iter().zip(&found).enumerate() {
                let len: usize = regions.iter().map(|region| region.expected[output].len()).sum();
                if results.iter().any(|result| result.len() != len) {
                    return Err(Stop::Failed(format!("{name} is not {len} numbers of type {}", self.dtype)));
                }
                let mut start = 0;
                for region in regions {
                    let results: Vec<_> = results.iter().map(|result| &result[start..]).collect();
                    record.push(self.measure(region, output, &results, budget));
                    start += region.expected[output].len();
                }
            }
        }
        Ok(())
    }

    /// The arguments of the calls that cover some regions with the same shapes, in the order of the op's, then their tangents.
    fn calls(&self, op: &Op, regions: &[Region]) -> Result<Vec<Vec<Option<Array>>>, Stop> {
        // A row op takes other ways where its rows share an argument, so each of its points is a call.
        let stacks = op.kind() != ogive_core::op::Kind::Rows;
        let call = |points: &[(&Region, usize)]| {
            let mut arrays: Vec<_> = (0..2 * op.args().len()).map(|_| None).collect();
            let stacked = stacks.then_some(points.len());
            for (index, name) in self.args.iter().enumerate() {
                let shape = [stacked.as_slice(), &regions[0].shapes[index]].concat();
                let numbers =
                    points.iter().flat_map(|(region, point)| region.point(*point).nth(index)).flatten();
                let position = match name.strip_prefix(TANGENT) {
                    Some(own) => op.args().len() + op.position(own)?,
                    None => op.position(name)?,
                };
                arrays[position] = Some(match self.dtype {
                    DType::F32 => Array::from_vec(numbers.map(|&x| x as f32).collect(), &shape)?,
                    _ => Array::from_vec(numbers.copied().collect(), &shape)?,
                });
            }
            Ok(arrays)
        };
        let points = regions.iter().flat_map(|region| (0..region.points).map(move |point| (region, point)));
        let points = Vec::from_iter(points);
        points.chunks(if stacks { points.len() } else { 1 }).map(call).collect()
    }

    pub fn measure(&self, region: &Region, output: usize, results: &[&[f64]], budget: Budget) -> Measure {
        let strict = self.outputs[output] == "value" && region.kind == Kind::Strict;
        let limit = |budget: Budget| match output {
            _ if self.is_hessian() => budget.hessian,
            0 if strict => budget.strict,
            0 => budget.value,
            _ => budget.gradient,
        };
        let mut measure = Measure::new(&region.name, &self.outputs[output], limit(budget));
        let ceiling = region.ceilings.get(&self.outputs[output]);
        measure.ceiling = ceiling.map(|on_cpu| on_cpu * limit(budget) / limit(Budget::CPU));
        measure.errors = vec![0.0; region.points];
        let numbers = self.args.iter().zip(&region.inputs).filter(|(_, x)| x.len() == region.points);
        measure.arguments = numbers.map(|(name, x)| (name.clone(), x.clone())).collect();

        let [_, min, _] = limits(self.dtype);
        let width = region.expected[output].len() / region.points;
        for (index, expected) in region.expected[output].iter().enumerate() {
            let point = index / width;
            let flushed = budget.flushes && region.point(point).flatten().any(|&x| x != 0.0 && x.abs() < min);
            let Some(Expected { truth, signed }) = expected.filter(|_| !flushed) else { continue };
            let truth = if strict { Truth { sensitivity: 0.0, ..truth } } else { truth };
            for actual in results.iter().map(|result| result[index]) {
                let exact = signed || region.kind == Kind::Edges && truth.value.is_infinite();
                let error = match exact {
                    true if actual.to_bits() == truth.value.to_bits() => 0.0,
                    true => f64::INFINITY,
                    false => truth.error(actual, self.dtype),
                };
                measure.errors[point] = measure.errors[point].max(error);
                measure.observe(error, truth.value, actual, || self.describe(region, point));
            }
        }
        measure
    }

    pub fn describe(&self, region: &Region, point: usize) -> String {
        let number =
            |&x: &f64| if self.dtype == DType::F32 { format!("{:?}", x as f32) } else { format!("{x:?}") };
        let argument = |(name, numbers): (&String, &[f64])| match numbers {
            [x] => format!("{name} = {}", number(x)),
            _ => format!("{name} = [{}]", numbers.iter().map(number).collect::<Vec<_>>().join(", ")),
        };
        self.args.iter().zip(region.point(point)).map(argument).collect::<Vec<_>>().join(", ")
    }
}

impl Region {
    /// The numbers of each argument at one point.
    pub fn point(&self, point: usize) -> impl Iterator<Item = &[f64]> {
        self.inputs.iter().map(move |numbers| {
            let width = numbers.len() / self.points;
            &numbers[point * width..][..width]
        })
    }
}
