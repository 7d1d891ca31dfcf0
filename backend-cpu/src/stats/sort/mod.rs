//! The sort pattern.

pub(super) mod long;
pub(super) mod packed;

use ogive_core::{Array, DType, Result, Typed, View, contract};

use super::access::{Block, Buffers, Source, Target};
use super::key::Key;
use super::order::Wanted;
use super::order::lanes::{Network, SHORT};
use super::room;
use super::rows::{LONG, Rows};
use crate::Cpu;
use packed::ArgSorter;

pub(crate) fn sort(
    cpu: &Cpu,
    x: &View<'_>,
    axis: usize,
    descending: bool,
    values: Option<&mut Array>,
    indices: Option<&mut Array>,
) -> Result<()> {
    let Some(count) = contract::sort(x, axis, values.as_deref(), indices.as_deref())? else {
        return Ok(());
    };
    // SAFETY: every row is written, or else there is an error and the outputs are emptied.
    let [values, indices] = [values, indices].map(|output| Some(unsafe { Target::new(output?, &[axis]) }));
    let (outputs, source) = (Outputs { values, indices, count }, Source::new(x, &[axis]));
    match x.dtype().size() {
        8 => run(&Rows::<i64>::new(cpu, source, descending), &outputs),
        _ => run(&Rows::<i32>::new(cpu, source, descending), &outputs),
    }
}

/// Where the first `count` elements of each row go.
pub(super) struct Outputs<'a> {
    pub values: Option<Target<'a>>,
    pub indices: Option<Target<'a>>,
    pub count: usize,
}

#[derive(Default)]
struct Worker<K> {
    buffers: Buffers,
    keys: Vec<K>,
    values: Vec<K>,
    indices: Vec<i64>,
    arg_sorter: ArgSorter<K>,
}

fn run<K: Key>(rows: &Rows<'_, K>, outputs: &Outputs<'_>) -> Result<()> {
    if rows.len > LONG {
        return (0..rows.count).try_for_each(|row| long::sort(rows, row, outputs, row));
    }
    let network = (rows.len <= SHORT).then(|| Network::new(rows.codec.set, rows.len));
    rows.threads.for_each(rows.blocks(), Worker::default, |worker, block| {
        let Worker { buffers, keys, values, indices, arg_sorter } = worker;
        let (mut keys, count) = (rows.read(&block, buffers, keys), outputs.count);
        let block = Block { columns: 0..count, ..block };
        if let Some(network) = &network {
            let mut columns = outputs.indices.is_some().then(|| room(values, keys.len()));
            network.sort(keys, columns.as_deref_mut());
            if let Some((target, columns)) = outputs.indices.as_ref().zip(columns) {
                // SAFETY: each block has rows of its own.
                unsafe { target.write(K::DTYPE, &block, &columns[..block.len()], buffers) };
            }
        } else if let Some(target) = &outputs.indices {
            indices.clear();
            values.clear();
            for keys in keys.chunks_exact(rows.len) {
                let first = arg_sorter.first(rows, keys, count);
                indices.extend_from_slice(first);
                if outputs.values.is_some() {
                    values.extend(first.iter().map(|&index| keys[index as usize]));
                }
            }
            // SAFETY: as above.
            unsafe { target.write(DType::I64, &block, indices, buffers) };
            keys = values;
        } else {
            for row in 0..block.rows.len() {
                rows.sorter.order(&mut keys[row * rows.len..][..rows.len], Wanted::first(count));
                if count < rows.len {
                    keys.copy_within(row * rows.len..row * rows.len + count, row * count);
                }
            }
        }
        if let Some(target) = &outputs.values {
            let keys = &mut keys[..block.len()];
            rows.codec.decode(keys);
            // SAFETY: as above.
            unsafe { target.write(rows.codec.work, &block, keys, buffers) };
        }
    });
    Ok(())
}
