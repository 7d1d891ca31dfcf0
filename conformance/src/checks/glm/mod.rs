//! Every GLM against its pointwise density.

mod model;

use ogive_core::{DType, Memory, catalogue};

use super::Axes;
use super::map::boundaries;
use crate::cases::{Call, Order, Random};
use crate::check::{Check, Context, Settings, is_representative};
use crate::{Record, Stop};
pub(super) use model::Model;

/// One GLM in one type, under way.
struct Trial<'a, M: Memory> {
    context: &'a Context<'a, M>,
    record: &'a mut Record,
    model: Model,
    dtype: DType,
    random: Random,
}

type Body<M> = fn(&mut Trial<'_, M>) -> Result<(), Stop>;

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let bodies: [(_, Body<M>); 5] = [
        ("rows", rows),
        ("columns", columns),
        ("mixes", mixes),
        ("options", options),
        ("responses", responses),
    ];
    let mut checks = Vec::new();
    for model in catalogue::ops().iter().filter_map(|op| Model::of(op)) {
        let mut add = |(name, body): (&'static str, Body<M>), dtype| {
            checks.push(Check::new(model.glm.name(), name, dtype, move |context, record| {
                body(&mut Trial { context, record, model, dtype, random: Random::new() })
            }));
        };
        for &body in &bodies[..if settings.varies(model.glm) { bodies.len() } else { 1 }] {
            settings.floats().iter().for_each(|&dtype| add(body, dtype));
        }
        if is_representative(model.glm) && !(settings.quick && settings.gpu) {
            [DType::F16, DType::BF16].into_iter().for_each(|dtype| add(("narrow", narrow), dtype));
        }
    }
    checks
}

impl<M: Memory> Trial<'_, M> {
    /// A total with the gradients that a fit needs. The `vectors` have a number for each row, and the others one.
    fn usual(&mut self, rows: usize, columns: usize, vectors: &[&str]) -> Result<Call, Stop> {
        let shape_of = |name: &str| if vectors.contains(&name) { vec![rows] } else { Vec::new() };
        let mut call =
            self.model.drawn(self.dtype, [&[rows, columns], &[columns]], shape_of, &mut self.random)?;
        call.options.wanted = call.real().iter().filter(|&index| !call.op.args()[index].is_data()).collect();
        Ok(call.summed(&[]))
    }

    /// Adds weights of this shape, with one for each row of `x`, and puts NaN in the rows that they mask.
    fn masked(&mut self, mut call: Call, shape: &[usize]) -> Call {
        let weights = self.random.factors(self.dtype, shape);
        let x = call.arg_mut("x");
        let columns = x.shape[x.shape.len() - 1];
        for (row, _) in weights.values.iter().enumerate().filter(|&(_, &weight)| weight == 0.0).step_by(2) {
            x.values[row * columns + row % columns] = f64::NAN;
        }
        call.with("weights", weights)
    }

    fn with_upstream(&mut self, call: Call) -> Result<Call, Stop> {
        Ok(Call { upstream: Some(self.random.factors(self.dtype, &call.plan()?.shape)), ..call })
    }

    fn judge(&mut self, call: &Call, region: &str) -> Result<(), Stop> {
        let Context { backend, budget, .. } = *self.context;
        call.judge(backend, &self.model.expectation(backend, call)?, budget, region, self.record)
    }
}

fn rows<M: Memory>(trial: &mut Trial<'_, M>) -> Result<(), Stop> {
    let settings = trial.context.settings;
    let all_orders = settings.varies(trial.model.glm);
    for (number, rows) in boundaries(settings).into_iter().enumerate() {
        // Rows and orders go in threes and twos, so each side of a boundary meets both orders.
        let order = if all_orders && number % 2 == 1 { Order::ColumnMajor } else { Order::RowMajor };
        let mut call = trial.usual(rows, 3, &["y", "n"])?;
        call.arg_mut("x").order = order;
        trial.judge(&call, "total")?;
    }
    Ok(())
}

fn columns<M: Memory>(trial: &mut Trial<'_, M>) -> Result<(), Stop> {
    let counts: &[usize] = match trial.context.settings {
        Settings { quick: true, .. } => &[0, 10, 70],
        Settings { gpu: true, .. } => &[0, 1, 10, 33, 300],
        _ => &[0, 1, 2, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 65, 300],
    };
    let orders = if trial.context.settings.gpu { &Order::ALL[..2] } else { &Order::ALL };
    for &columns in counts {
        for &order in orders {
            let mut call = trial.usual(if columns < 20 { 277 } else { 67 }, columns, &["y", "n"])?;
            ["x", "beta"].into_iter().for_each(|name| call.arg_mut(name).order = order);
            trial.judge(&call, "total")?;
        }
    }
    Ok(())
}

/// Each argument as a scalar and as a vector, in every mix, and one row of `x` for all outcomes.
fn mixes<M: Memory>(trial: &mut Trial<'_, M>) -> Result<(), Stop> {
    let names = [&["alpha"], &trial.model.others()[..]].concat();
    let step = if trial.context.settings.quick && trial.context.settings.gpu { 3 } else { 1 };
    for mix in (0..1 << names.len()).rev().step_by(step) {
        let vectors: Vec<_> =
            names.iter().enumerate().filter(|(i, _)| mix >> i & 1 == 1).map(|(_, &name)| name).collect();
        let call = trial.usual(301, 3, &vectors)?;
        trial.judge(&call, "scalars and vectors")?;
    }
    for shape in [&[1, 3][..], &[3]] {
        let x = trial.random.eighths(trial.dtype, shape, 2.0);
        let call = trial.usual(301, 3, &names)?.with("x", x).wanting_all();
        trial.judge(&call, "one row")?;
    }
    Ok(())
}

/// Weights, offsets, pointwise values, upstream gradients, `propto`, and few or all gradients.
fn options<M: Memory>(trial: &mut Trial<'_, M>) -> Result<(), Stop> {
    let Settings { quick, gpu, .. } = trial.context.settings;
    for (rows, order) in [(if quick { 301 } else { 4500 }, Order::RowMajor), (259, Order::ColumnMajor)] {
        let offset = trial.random.eighths(trial.dtype, &[rows], 1.0);
        let call = trial.usual(rows, 3, &["y", "n"])?.with("offset", offset);
        let mut call = trial.masked(call, &[rows]);
        call.args.iter_mut().flatten().for_each(|arg| arg.order = order);
        trial.judge(&call, "weights and offset")?;

        let mut pointwise = call.clone().wanting_all();
        pointwise.options.sum = None;
        let pointwise = trial.with_upstream(pointwise)?;
        trial.judge(&pointwise, "pointwise")?;
        if gpu {
            break;
        }
        trial.judge(&call.clone().wanting(&[]), "value alone")?;
        let mut backward = trial.with_upstream(call.wanting(&["beta"]))?;
        backward.options.skip_value = true;
        trial.judge(&backward, "gradient alone")?;
        backward.options.propto = Some(backward.op.parameters());
        trial.judge(&backward, "propto")?;
    }
    Ok(())
}

/// Many responses on one design, with and without a batch axis.
fn responses<M: Memory>(trial: &mut Trial<'_, M>) -> Result<(), Stop> {
    let Settings { quick, gpu, .. } = trial.context.settings;
    let cases: [(&[usize], &[usize], Axes<'_>); 5] = [
        (&[37, 3], &[3, 5], Some(&[0])),
        (&[2, 19, 4], &[1, 4, 3], None),
        (&[70, 3], &[3, 1], Some(&[])),
        (&[9, 2], &[3, 2, 4], Some(&[-1])),
        (&[130, 9], &[9, 67], Some(&[])),
    ];
    let count = [[5, 3], [4, 1]][usize::from(quick)][usize::from(gpu)];
    for (number, (x, beta, sum)) in cases.into_iter().take(count).enumerate() {
        let (rows, responses) = (x[x.len() - 2], beta[beta.len() - 1]);
        let shape_of = |name: &str| vec![if name == "y" { rows } else { 1 }, responses];
        let offset =
            trial.random.eighths(trial.dtype, &[rows, if number % 2 == 0 { 1 } else { responses }], 1.0);
        let call =
            trial.model.drawn(trial.dtype, [x, beta], shape_of, &mut trial.random)?.with("offset", offset);
        let mut call = trial.masked(call, &[&x[..x.len() - 1], &[1]].concat()).wanting_all();
        call.options.sum = sum.map(Vec::from);
        call.args.iter_mut().flatten().for_each(|arg| arg.order = Order::ALL[number]);
        let call = trial.with_upstream(call)?;
        trial.judge(&call, "many responses")?;
    }
    Ok(())
}

fn narrow<M: Memory>(trial: &mut Trial<'_, M>) -> Result<(), Stop> {
    let call = trial.usual(301, 3, &["y", "n"])?;
    trial.judge(&call, "total")
}
