//! Cuts a map into cubes, by its shape and strides alone.
//!
//! A cube's units form a tile over two axes, and the tile takes some steps *along* one of them. Every other
//! axis gets a cube for each index. Of all such tilings, the plan is the cheapest by a rough model, which wants
//! neighbouring units on neighbouring elements, few idle units, and sums that stay inside a unit.

use ogive_core::{Dims, Layout};

use crate::code::UNITS;

/// The cubes for each multiprocessor. The more there are, the less of the device idles while the last ones run. A flat
/// plan gets the second number, as its cubes start cheaply.
const CUBES: [usize; 2] = [30, 60];

/// The steps that repay what a unit does before and after its loop. It takes them if that leaves the cubes that fill a
/// multiprocessor.
const LEAST_STEPS: usize = 8;
const FULL: usize = 8;

/// What a plan must keep to.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The device's multiprocessors.
    pub processors: usize,
    /// The most steps of a unit's loop.
    pub steps: usize,
}

/// The elements that one access to memory fetches.
const SECTOR: usize = 8;

/// The most rounds that a step spends in trees over the cube.
pub(super) const TREE_ROUNDS: usize = 64;

/// One of the two axes of a tile.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    axis: usize,
    pub len: usize,
    /// The tile's units on this side.
    pub lanes: usize,
    /// How far apart those are in the cube.
    pub spacing: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub across: Side,
    pub along: Side,
    pub steps: usize,
    /// The neighbouring terms along the loop that a unit takes in each step.
    pub batch: usize,
}

/// Whether an output, broadcast to the shape of the terms, is summed over `axis`.
pub(super) fn is_summed(output: &Layout, axis: usize) -> bool {
    output.strides()[axis] == 0 && output.shape()[axis] > 1
}

impl Plan {
    /// Plans for the layouts of the inputs and then the outputs, and orders their axes as `[.., across, along]`.
    pub fn arrange(layouts: &mut [Layout], inputs: usize, limits: Limits) -> Self {
        Layout::coalesce(layouts);
        // Each rank is a kernel of its own, so only even ones are used.
        if layouts[0].shape().len() % 2 == 1 {
            layouts.iter_mut().for_each(|layout| *layout = layout.with_new_axis(0));
        }
        let shape = layouts[0].shape();
        let pairs =
            (0..shape.len()).rev().flat_map(|inner| (0..shape.len()).map(move |outer| (inner, outer)));
        let tiles = pairs.filter(|&(inner, outer)| inner != outer).flat_map(|(inner, outer)| {
            let widths = [UNITS, 64, 32].into_iter().filter(move |&width| width < shape[inner]);
            widths.chain(Some(shape[inner]).filter(|&width| width <= UNITS)).flat_map(move |width| {
                let columns = Side { axis: inner, len: shape[inner], lanes: width, spacing: 1 };
                let rows = Side {
                    axis: outer,
                    len: shape[outer],
                    lanes: shape[outer].min(UNITS / width),
                    spacing: width,
                };
                [(rows, columns), (columns, rows)].map(|(across, along)| (across, along, columns, rows))
            })
        });
        let costed = tiles.map(|(across, along, columns, rows)| {
            let plan = Self::stepping(shape, across, along, limits);
            let traffic = layouts.iter().map(|layout| waste(layout, columns, rows)).sum();
            (plan, plan.cost(&layouts[inputs..], traffic))
        });
        let (plan, _) = costed.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are two axes");

        let tiled = [plan.across.axis, plan.along.axis];
        let order: Dims = (0..shape.len()).filter(|axis| !tiled.contains(axis)).chain(tiled).collect();
        layouts.iter_mut().for_each(|layout| *layout = layout.with_axes(&order));
        let last = order.len() - 1;
        Self {
            across: Side { axis: last - 1, ..plan.across },
            along: Side { axis: last, ..plan.along },
            ..plan
        }
    }

    /// The tile with as many steps as leave enough cubes.
    fn stepping(shape: &[usize], across: Side, along: Side, limits: Limits) -> Self {
        let plan = Self { across, along, steps: 1, batch: 1 };
        let cubes = limits.processors * CUBES[usize::from(plan.is_flat(shape))];
        let tiles = plan.grid(shape);
        let count = tiles.iter().copied().fold(1, usize::saturating_mul);
        let least = (count / (FULL * limits.processors)).min(LEAST_STEPS);
        let wanted = count.div_ceil(cubes).max(least).min(limits.steps);
        Self { steps: tiles[along.axis].div_ceil(tiles[along.axis].div_ceil(wanted)), ..plan }
    }

    /// Whether there is only one axis, which the whole cube walks along.
    pub fn is_flat(&self, shape: &[usize]) -> bool {
        shape.len() == 2 && self.across.len == 1 && self.along.lanes == UNITS
    }

    /// The same plan in batches, if the tile has room for those and they leave enough cubes.
    pub fn batched(self, batch: usize, shape: &[usize], limits: Limits) -> Self {
        let plan = Self { steps: self.steps.div_ceil(batch), batch, ..self };
        let cubes = plan.grid(shape).iter().copied().fold(1, usize::saturating_mul);
        if self.along.len >= batch * self.along.lanes && cubes >= FULL / 2 * limits.processors {
            plan
        } else {
            self
        }
    }

    /// The cubes on each axis.
    pub fn grid(&self, shape: &[usize]) -> Dims {
        let mut grid = Dims::from(shape);
        grid[self.across.axis] = self.across.len.div_ceil(self.across.lanes);
        grid[self.along.axis] = self.along.len.div_ceil(self.along.lanes * self.steps * self.batch);
        grid
    }

    /// How many units share a sum over these sides of the tile.
    pub fn group(&self, across: bool, along: bool) -> usize {
        (if across { self.across.lanes } else { 1 }) * if along { self.along.lanes } else { 1 }
    }

    /// In accesses to memory by a whole cube, where each step makes `traffic` of them.
    fn cost(&self, outputs: &[Layout], traffic: f64) -> f64 {
        const FORMULA: f64 = 4.0;
        const START: f64 = 4.0;
        const TREE_LEVEL: f64 = 2.0;
        const PARTIAL: f64 = 8.0 / UNITS as f64;
        let shape = outputs[0].shape();
        let (grid, steps) = (self.grid(shape), self.steps as f64);
        let cubes: f64 = grid.iter().map(|&count| count as f64).product();
        let of_sum = |output: &Layout| {
            let summed = |axis| is_summed(output, axis);
            let along = summed(self.along.axis);
            let levels = (self.group(summed(self.across.axis), along) as f64).log2() + 1.0;
            let partials =
                (0..shape.len()).map(|axis| if summed(axis) { grid[axis] } else { shape[axis] } as f64);
            cubes * TREE_LEVEL * levels * if along { 1.0 } else { steps }
                + PARTIAL * partials.product::<f64>()
        };
        let sums = outputs.iter().filter(|output| (0..shape.len()).any(|axis| is_summed(output, axis)));
        cubes * (START + steps * (FORMULA + traffic)) + sums.map(of_sum).sum::<f64>()
    }
}

/// The elements fetched for each one used, when neighbouring units take neighbouring `columns`.
fn waste(layout: &Layout, columns: Side, rows: Side) -> f64 {
    let stride = |side: Side| layout.strides()[side.axis].unsigned_abs() as f64;
    let between_rows = if columns.lanes < SECTOR { stride(rows) / columns.lanes as f64 } else { 0.0 };
    stride(columns).max(between_rows).min(SECTOR as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plan for a row-major input, summed to `output`.
    fn plan(shape: &[usize], output: &[usize]) -> (Plan, Layout) {
        let mut layouts = [Layout::contiguous(shape), Layout::contiguous(output).broadcast_to(shape)];
        let plan = Plan::arrange(&mut layouts, 1, Limits { processors: 64, steps: 1000 });
        (plan, layouts[0].clone())
    }

    #[test]
    fn neighbouring_units_read_neighbouring_elements_and_sums_stay_in_units() {
        for output in [[1, 1], [1, 4000], [4000, 1]] {
            let (plan, input) = plan(&[4000, 4000], &output);
            let columns = if plan.along.spacing == 1 { plan.along } else { plan.across };
            assert!(input.strides()[columns.axis] == 1 && columns.lanes >= 32, "{output:?}: {plan:?}");
            assert!(plan.steps > 16, "{output:?}: {plan:?}");
        }
    }

    #[test]
    fn a_short_axis_leaves_few_units_idle() {
        for shape in [[1_000_000, 3], [3, 1_000_000]] {
            for output in [[1, shape[1]], [shape[0], 1]] {
                let (plan, _) = plan(&shape, &output);
                assert!(plan.group(true, true) >= UNITS * 3 / 4, "{shape:?} to {output:?}: {plan:?}");
            }
        }
    }
}
