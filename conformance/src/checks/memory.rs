//! Copies to and from the device, and the limits of its memory.

use ogive_core::{Backend, DType, ErrorKind, Memory, Typed};

use super::probe;
use crate::Stop;
use crate::cases::{Numbers, Order, Random};
use crate::check::{Check, Settings, ensure};

pub(super) fn checks<M: Memory>(settings: Settings) -> Vec<Check<M>> {
    let copies = DType::ALL
        .iter()
        .map(|&dtype| Check::new("memory", "copies", dtype, move |c, _| copies(c.bare, dtype)));
    let inputs = settings
        .floats()
        .iter()
        .map(|&dtype| Check::new("memory", "inputs", dtype, move |c, _| inputs(c.bare, dtype)));
    copies.chain(inputs).collect()
}

fn copies<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Result<(), Stop> {
    let random = &mut Random::new();
    for shape in [&[][..], &[0, 3], &[1], &[3, 5, 7], &[1031]] {
        for order in Order::ALL {
            let numbers = random.numbers(dtype, shape, 0.0, 120.0).ordered(order);
            let (stored, layout) = numbers.stored()?;
            let gathered = backend.upload(&stored.view().with(|_| layout))?;
            for (way, view) in
                [("an upload", gathered.view()), ("a download", numbers.upload(backend)?.view())]
            {
                let copy = Numbers::download(backend, &view)?;
                ensure!(
                    copy.dtype == dtype && copy.first_difference(&numbers).is_none(),
                    "{way} changed {numbers}"
                );
            }
        }
        let array = backend.allocate(dtype, shape)?;
        ensure!(
            array.dtype() == dtype && array.shape() == shape,
            "allocating {shape:?} gave {:?}",
            array.shape()
        );
    }
    for order in Order::ALL {
        let numbers = random.numbers(dtype, &[77, 13], 0.0, 120.0).ordered(order);
        let resident = numbers.upload(backend)?;
        let part = Numbers::download(backend, &resident.view().with(|layout| layout.narrowed(0, 41..76)))?;
        ensure!(
            part.shape == [35, 13] && part.values == numbers.values[41 * 13..76 * 13],
            "a download changed some rows of {numbers}"
        );
    }
    for shape in [&[usize::MAX / 2 + 1][..], &[usize::MAX / 2, 4]] {
        let kind = backend.allocate(dtype, shape).err().map(|error| error.kind());
        ensure!(
            kind == Some(ErrorKind::TooLarge),
            "allocating {shape:?} gave {kind:?}, not a TooLarge error"
        );
    }
    Ok(())
}

/// A kernel leaves its inputs as they were.
fn inputs<M: Memory>(backend: &dyn Backend<Memory = M>, dtype: DType) -> Result<(), Stop> {
    let random = &mut Random::new();
    let args = [&[1031][..], &[1031], &[]].map(|shape| random.numbers(dtype, shape, 0.5, 2.0));
    let resident = args.iter().map(|arg| arg.upload(backend)).collect::<Result<Vec<_>, _>>()?;
    let views: Vec<_> = resident.iter().map(|arg| Some(arg.view())).collect();
    let call = probe::call().summed(&[]).wanting(&["a", "b"]);
    call.op.run(backend, &views, None, &call.options)?;
    backend.synchronize()?;
    for (before, after) in args.iter().zip(&resident) {
        ensure!(
            Numbers::download(backend, &after.view())?.first_difference(before).is_none(),
            "map changed an input"
        );
    }
    Ok(())
}
