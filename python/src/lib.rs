//! `ogive._native`: conversions between Python's arrays and Ogive's, around calls that Python describes as plain data.

mod arrays;
mod call;
mod catalogue;
mod error;
mod fit;
mod kernel;
mod threads;
mod xla;

use ogive_core::{DType, Dims};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use call::Call;
use error::{guarded, refused};
use kernel::{Context, Kernel, Types};

/// The value of a kernel. A value outside its domain is an error.
#[pyfunction]
fn evaluate<'py>(kernel: &Bound<'py, PyAny>, args: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
    let (py, kernel) = (args.py(), pythonize::depythonize::<Kernel>(kernel).map_err(refused)?);
    let operands = arrays::operands(args)?;
    let views = operands.iter().map(arrays::Operand::view).collect::<PyResult<Vec<_>>>()?;
    let context = |cpu| Context { cpu, checked: true, types: Types::default() };
    let values = py.detach(|| guarded(|| kernel.value(&context(threads::cpu()?), &views)))?;
    let mut values = values.into_iter().map(|value| arrays::to_array_or_number(py, value));
    match values.len() {
        1 => values.next().expect("there is one"),
        _ => Ok(PyTuple::new(py, values.collect::<PyResult<Vec<_>>>()?)?.into_any()),
    }
}

/// The outputs of a call that is given as JSON. NumPy has no bfloat16, so its type `V2` stands for that, both ways.
#[pyfunction]
fn run<'py>(call: &str, inputs: &Bound<'py, PyTuple>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let py = inputs.py();
    let operands = inputs.iter().map(arrays::Operand::with_bfloat16).collect::<PyResult<Vec<_>>>()?;
    let views = operands.iter().map(arrays::Operand::view).collect::<PyResult<Vec<_>>>()?;
    let outputs = py.detach(|| guarded(|| Call::parse(call)?.run(threads::cpu()?, &views)))?;
    outputs.into_iter().map(|output| arrays::to_array(py, output)).collect()
}

/// The type and shape of each output of a call, from those of its inputs.
#[pyfunction]
fn plan(call: &str, inputs: Vec<(String, Vec<usize>)>) -> PyResult<Vec<(String, Vec<usize>)>> {
    let typed = |(name, shape): (String, Vec<usize>)| Ok((arrays::dtype_named(&name)?, shape.into()));
    let named = |(dtype, shape): (DType, Dims)| (arrays::name_of(dtype), shape.to_vec());
    let inputs = guarded(|| inputs.into_iter().map(typed).collect::<Result<Vec<_>, _>>())?;
    Ok(guarded(|| Call::parse(call)?.plan(&inputs))?.into_iter().map(named).collect())
}

/// Fails if a call asks for a derivative that its kernel lacks.
#[pyfunction]
fn require_derivative(call: &str) -> PyResult<()> {
    guarded(|| Call::parse(call)?.require_derivative())
}

/// Those of the first `count` arguments of a call's kernel in which it has derivatives, if they are floats.
#[pyfunction]
fn differentiable(call: &str, count: usize) -> PyResult<Vec<usize>> {
    guarded(|| Call::parse(call)?.kernel.differentiable(count))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::catalogue::{describe, op_names, statistic_names};
    #[pymodule_export]
    use super::fit::{
        Bar, Fits, explain_chunk, fit_in_chunks, fit_in_memory, matrix_shapes, merge_surveys, status_names,
        sum_chunk, survey_chunk, wald_interval,
    };
    #[pymodule_export]
    use super::threads::{forget_threads, get_num_threads, set_num_threads};
    #[pymodule_export]
    use super::xla::xla_handler;
    #[pymodule_export]
    use super::{differentiable, evaluate, plan, require_derivative, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
