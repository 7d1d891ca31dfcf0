//! Bad input gives the same error, word for word, on every backend.

use ogive_core::{Backend, DType, ErrorKind, Memory, Op};

use super::glm::Model;
use super::{elementwise, everyday, named, sums};
use crate::Stop;
use crate::cases::{Call, Numbers, Random};
use crate::check::{Check, Settings, ensure};

const GLM: &str = "neg_binomial_2_log_glm_lpmf";

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let mut checks = Vec::new();
    for &dtype in settings.floats() {
        let len = if settings.quick { 1500 } else { 70_000 };
        checks.push(Check::new("beta_lpdf", "errors", dtype, move |c, _| density(c.backend, dtype, len)));
        checks.push(Check::new("gamma_lpdf", "errors", dtype, move |c, _| infinities(c.backend, dtype)));
        checks.push(Check::new(GLM, "errors", dtype, move |c, _| glm(c.backend, dtype)));
    }
    // The rules are the same in both types.
    for (op, dtype) in
        elementwise(settings, |op| op.kind().has_checks() && !settings.gpu && settings.varies(op))
    {
        if dtype == DType::F32 {
            checks.push(Check::new(op.name(), "domain", dtype, move |c, _| domain(c.backend, op, dtype)));
        }
    }
    checks
}

/// The message of the error that a checked call must give.
fn refusal<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    call: &Call,
    kind: ErrorKind,
) -> Result<String, Stop> {
    match (Call { options: call.options.clone().checked(), ..call.clone() }).run(backend) {
        Ok(_) => Err(Stop::Failed(format!("a bad argument was accepted, in {call}"))),
        Err(error) if error.kind() == kind => Ok(error.to_string()),
        Err(error) => Err(Stop::from(error).during(call)),
    }
}

fn refuses<M: Memory>(
    backend: &dyn Backend<Memory = M>,
    call: &Call,
    kind: ErrorKind,
    words: &str,
) -> Result<(), Stop> {
    let (found, expected) = (refusal(backend, call, kind)?, format!("{}: {words}", call.op.name()));
    ensure!(found == expected, "the error is \"{found}\", not \"{expected}\"");
    Ok(())
}

/// At 0, the gamma density's log is inf in the first column and -inf in the second.
fn infinities<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Result<(), Stop> {
    let mut call = Call::new(named("gamma_lpdf"))
        .with("y", Numbers::new(dtype, &[2, 2], |_| 0.0))
        .with("alpha", Numbers::vector(dtype, &[0.5, 2.0]))
        .with("beta", Numbers::scalar(dtype, 1.0));
    for axes in [&[][..], &[1]] {
        let words = "a total is NaN, as it has both inf and -inf among its terms";
        refuses(backend, &call.clone().summed(axes), ErrorKind::Domain, words)?;
    }
    call.options = call.options.checked();
    let columns = call.summed(&[0]).run(backend)?.remove(0).map(|sums| sums.values);
    ensure!(columns == Some(vec![f64::INFINITY, f64::NEG_INFINITY]), "the columns sum to {columns:?}");
    Ok(())
}

fn with_faults(call: &Call, name: &str, faults: &[(usize, f64)]) -> Call {
    let mut call = call.clone();
    faults.iter().for_each(|&(index, value)| call.arg_mut(name).values[index] = value);
    call
}

fn density<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType, len: usize) -> Result<(), Stop> {
    let mut good = sums::drawn("beta_lpdf", dtype, [&[len], &[len], &[]], &mut Random::new()).summed(&[]);
    good.options.checked = true;
    good.run(backend)?;
    let (last, domain) =
        (len - 1, |call: Call, words: &str| refuses(backend, &call, ErrorKind::Domain, words));
    let y = with_faults(&good, "y", &[(17, 1.5), (18, -1.0), (last, f64::NAN)]);
    domain(y, "y[17] is 1.5, but must be in [0, 1]")?;
    domain(
        with_faults(&good, "y", &[(last, f64::NAN)]),
        &format!("y[{last}] is NaN, but must be in [0, 1]"),
    )?;
    let alpha = with_faults(&good, "alpha", &[(1025, f64::INFINITY)]);
    domain(alpha, "alpha[1025] is inf, but must be positive and finite")?;
    domain(with_faults(&good, "beta", &[(0, 0.0)]), "beta is 0, but must be positive and finite")?;

    let short = good.clone().with("alpha", Numbers::vector(dtype, &[1.0, 2.0]));
    let clash = format!("alpha has shape [2], which does not broadcast with y's [{len}]");
    refuses(backend, &short, ErrorKind::Shape, &clash)?;
    refuses(backend, &good.summed(&[1]), ErrorKind::Shape, "axis 1 is out of range for rank 1")
}

fn glm<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Result<(), Stop> {
    let model = Model::of(named(GLM)).ok_or_else(|| Stop::Failed(format!("{GLM} has no density")))?;
    let shape_of = |name: &str| if name == "y" { vec![300] } else { Vec::new() };
    let good = model.drawn(dtype, [&[300, 3], &[3]], shape_of, &mut Random::new())?.summed(&[]);
    for (name, index, value, words) in [
        ("y", 299, -2.0, "y[299] is -2, but must be a whole number of at least 0"),
        ("x", 3 * 257 + 1, f64::NAN, "x[257, 1] is NaN, but must be finite"),
        ("beta", 2, f64::NEG_INFINITY, "beta[2] is -inf, but must be finite"),
        ("phi", 0, -0.5, "phi is -0.5, but must be positive"),
    ] {
        refuses(backend, &with_faults(&good, name, &[(index, value)]), ErrorKind::Domain, words)?;
    }
    let short = good.with("beta", Numbers::vector(dtype, &[1.0, 2.0]));
    refuses(backend, &short, ErrorKind::Shape, "x has 3 columns, but beta has length 2")
}

/// A NaN in any argument is refused by name and index.
fn domain<M: Memory>(backend: &dyn Backend<Memory = M>, op: &'static Op, dtype: DType) -> Result<(), Stop> {
    let good = everyday(op, dtype, 5, 0.0, &mut Random::new())?;
    for name in op.args().iter().filter(|arg| !arg.is_optional()).map(|arg| arg.name()) {
        let found = refusal(backend, &with_faults(&good, name, &[(3, f64::NAN)]), ErrorKind::Domain)?;
        let start = format!("{}: {name}[3] is NaN, but must be ", op.name());
        ensure!(found.starts_with(&start), "the error is \"{found}\", not \"{start}...\"");
    }
    Ok(())
}
