//! Each way of reading and writing, against `View::get`. The release script runs these under a sanitizer.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ogive_core::{Array, DType, Element, Layout, Typed, View, with_element};

use super::*;
use crate::threads::Threads;

/// Small whole numbers, which every type holds, in memory with nothing to spare.
fn numbered(dtype: DType, len: usize) -> Array {
    let values = (0..len).map(|i| (i * 7 % 127) as f64);
    with_element!(dtype, T => Array::from_vec(values.map(<T as Element>::from_f64).collect(), &[len]).unwrap())
}

/// Dense, transposed, stepped, reversed and broadcast layouts with long and short runs, each from position 0 on.
fn layouts() -> Vec<Layout> {
    let dense = Layout::contiguous(&[3, 5, 70]);
    vec![
        dense.with_axes(&[2, 0, 1]),
        dense.transposed(),
        dense.narrowed(2, 0..33),
        dense.narrowed(2, 0..3),
        Layout::new(&[3, 5, 70], &[700, 140, 2], 0),
        Layout::new(&[3, 5, 70], &[-350, 70, -1], 769),
        Layout::new(&[3, 5, 70], &[-350, -70, -1], 1049),
        Layout::new(&[3, 5, 70], &[0, 0, 1], 0),
        Layout::new(&[3, 5, 70], &[5, 1, 0], 0),
        Layout::new(&[40, 1, 1], &[100, 9, -9], 0),
        dense,
    ]
}

fn each_input(check: impl Fn(&View<'_>)) {
    for layout in layouts() {
        let len = (0..layout.len()).map(|index| layout.position(index)).max().unwrap() + 1;
        for &dtype in DType::ALL {
            check(&numbered(dtype, len).view().with(|_| layout.clone()));
        }
    }
}

#[test]
fn any_stretch_loads_in_row_major_order() {
    each_input(|x| {
        let expected = x.to_f64();
        for len in [1, 15, 40, 257, expected.len()] {
            for (index, expected) in expected.chunks(len).enumerate() {
                let mut values = vec![f32::NAN; expected.len()];
                load(x, index * len, &mut values);
                assert!(values.iter().map(|&x| f64::from(x)).eq(expected.iter().copied()), "{x:?}");
            }
        }
    });
}

#[test]
fn only_consecutive_elements_of_the_same_type_are_lent() {
    let x = numbered(DType::F32, 12);
    let source = Source::flat(&x.view().with(|_| Layout::new(&[2, 4], &[6, 1], 1)));
    assert!(std::ptr::eq(source.lend::<f32>(0, 5..8).unwrap(), &x.values::<f32>()[8..11]));
    assert!(source.lend::<f32>(0, 3..5).is_none() && source.lend::<i32>(0, 0..1).is_none());
}

#[test]
fn threads_copy_any_layout_block_by_block() {
    let threads = Threads::own(3).unwrap();
    let cases: [(&[usize], _, _); 5] = [
        (&[2], false, DType::F64),
        (&[2], true, DType::F32),
        (&[0], true, DType::F64),
        (&[1], false, DType::F16),
        (&[2, 0], false, DType::BF16),
    ];
    each_input(|x| {
        for (axes, reversed, dtype) in cases {
            let mut copy = allocate(dtype, x.shape()).unwrap();
            let (mut source, mut output) = (Source::new(x, axes), Output::new(&mut copy, axes));
            if reversed {
                source.reverse();
                output.reverse();
            }
            let (tiling, mut target) = (Tiling::new(source.grid(), false), output.target());
            let tasks = (0..tiling.groups()).map(|group| (group, target.take_rows(tiling.rows(group).len())));
            threads.for_each(tasks, Buffers::default, |buffers, (group, mut target)| {
                for block in tiling.blocks(group, 0..tiling.spans()) {
                    let tile = source.tile::<f64>(DType::F64, &block, buffers);
                    let values: Vec<_> =
                        (0..tile.lines.len()).flat_map(|line| tile.line(line)).copied().collect();
                    target.write(DType::F64, block.across, &values, buffers);
                }
            });
            drop(target);
            drop(output);
            assert_eq!(copy.view().to_f64(), x.to_f64(), "{x:?} along {axes:?}");
        }
    });
}

#[test]
fn threads_copy_any_layout_box_by_box() {
    let threads = Threads::own(3).unwrap();
    each_input(|x| {
        for (extents, dtype) in [([2, 2, 32], DType::F64), ([3, 4, 2], DType::F16), ([1, 5, 70], DType::F32)]
        {
            let (boxes, mut copy) =
                (Boxes::new(x.shape(), extents[..].into()), allocate(dtype, x.shape()).unwrap());
            let output = BoxedOutput::new(&mut copy, &boxes);
            threads.for_each(0..boxes.len(), Buffers::default, |buffers, index| {
                let source = Source::flat(&x.with(|layout| boxes.region(index).of(layout)));
                let (mut target, mut values) = (output.target(index), [0.0_f32; 24]);
                for start in (0..target.width()).step_by(values.len()) {
                    let values = &mut values[..target.width().min(24)];
                    source.load(0, start, values, buffers);
                    target.append(values, buffers);
                }
            });
            drop(output);
            assert_eq!(copy.view().to_f64(), x.to_f64(), "{x:?} in boxes of {extents:?}");
        }
    });
}

#[test]
fn an_output_is_empty_unless_all_of_it_is_written() {
    for (written, panics, expected) in
        [(4, false, &[1.0, 1.0, 1.0, 1.0, 28.0][..]), (3, false, &[]), (3, true, &[])]
    {
        // The memory has one element more than the array, which must stay as it is.
        let mut array = Array::new(numbered(DType::F64, 5).into_memory(), DType::F64, &[4]);
        let write = || {
            Output::flat(&mut array).target().append(&[1.0; 4][..written], &mut Buffers::default());
            assert!(!panics);
        };
        assert_eq!(catch_unwind(AssertUnwindSafe(write)).is_err(), panics);
        assert_eq!(array.view().storage::<f64>(), expected);
    }
}

#[test]
fn a_call_that_would_break_an_invariant_panics() {
    let refuses = |misuse: fn(&mut Array)| {
        let mut array = allocate(DType::I32, &[2, 4]).unwrap();
        assert!(catch_unwind(AssertUnwindSafe(|| misuse(&mut array))).is_err());
        assert!(array.view().data().is_empty());
    };
    refuses(|unwritten| drop(Source::flat(&unwritten.view())));
    refuses(|array| drop(Output::new(array, &[1, 1])));
    refuses(|array| drop(Output::new(array, &[1]).target().take_rows(3)));
    refuses(|array| Output::flat(array).target().append(&[0; 9], &mut Buffers::default()));
    refuses(|array| _ = Output::flat(array).target().collect(DType::I32, 8, |all| all.push(&[0; 7])));
    refuses(|array| _ = Output::flat(array).target().collect(DType::I32, 8, |all| all.push(&[0; 9])));
    refuses(|array| {
        let boxes = Boxes::new(&[2, 4], [1, 4][..].into());
        let output = BoxedOutput::new(array, &boxes);
        drop([output.target(1), output.target(1)]);
    });
}
