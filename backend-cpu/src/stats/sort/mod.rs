//! The sort pattern.

pub(super) mod long;
pub(super) mod packed;

use ogive_core::{Array, DType, Result, Typed, View, contract};

use super::key::Key;
use super::order::Wanted;
use super::order::lanes::{Network, SHORT};
use super::room;
use super::rows::{LONG, Rows};
use crate::Cpu;
use crate::access::{Buffers, Output, Source, Target};
use packed::ArgSorter;

pub(crate) fn sort(
    cpu: &Cpu,
    x: &View<'_>,
    axis: usize,
    descending: bool,
    values: Option<&mut Array>,
    indices: Option<&mut Array>,
) -> Result<()> {
    if contract::sort(x, axis, values.as_deref(), indices.as_deref())?.is_none() {
        return Ok(());
    }
    let mut outputs = [values, indices].map(|output| Some(Output::new(output?, &[axis])));
    let [values, indices] = outputs.each_mut().map(|output| output.as_mut().map(Output::target));
    let (targets, source) = (Targets { values, indices }, Source::new(x, &[axis]));
    match x.dtype().size() {
        8 => run(&Rows::<i64>::new(cpu, source, descending), targets),
        _ => run(&Rows::<i32>::new(cpu, source, descending), targets),
    }
}

/// Where the first elements of each sorted row go.
pub(super) struct Targets<'a> {
    pub values: Option<Target<'a>>,
    pub indices: Option<Target<'a>>,
}

impl<'a> Targets<'a> {
    /// How many elements of each row are wanted.
    fn width(&self) -> usize {
        self.values.as_ref().or(self.indices.as_ref()).map_or(0, Target::width)
    }

    fn take_rows(&mut self, count: usize) -> Self {
        self.split(|target| target.take_rows(count))
    }

    fn take_columns(&mut self, count: usize) -> Self {
        self.split(|target| target.take_columns(count))
    }

    fn split(&mut self, take: impl Fn(&mut Target<'a>) -> Target<'a>) -> Self {
        Self { values: self.values.as_mut().map(&take), indices: self.indices.as_mut().map(&take) }
    }
}

#[derive(Default)]
struct Worker<K> {
    buffers: Buffers,
    keys: Vec<K>,
    values: Vec<K>,
    indices: Vec<i64>,
    arg_sorter: ArgSorter<K>,
}

fn run<K: Key>(rows: &Rows<'_, K>, mut targets: Targets<'_>) -> Result<()> {
    if rows.len > LONG {
        return (0..rows.count).try_for_each(|row| long::sort(rows, row, targets.take_rows(1)));
    }
    let network = (rows.len <= SHORT).then(|| Network::new(rows.codec.set, rows.len));
    let tasks = rows.blocks().map(|block| (targets.take_rows(block.rows.len()), block));
    rows.threads.for_each(tasks, Worker::default, |worker, (mut targets, block)| {
        let Worker { buffers, keys, values, indices, arg_sorter } = worker;
        let (mut keys, count) = (rows.read(&block, buffers, keys), targets.width());
        let kept = block.rows.len() * count;
        if let Some(network) = &network {
            let mut columns = targets.indices.is_some().then(|| room(values, keys.len()));
            network.sort(keys, columns.as_deref_mut());
            if let Some((target, columns)) = targets.indices.as_mut().zip(columns) {
                target.write(K::DTYPE, block.across, &columns[..kept], buffers);
            }
        } else if let Some(target) = &mut targets.indices {
            indices.clear();
            values.clear();
            for keys in keys.chunks_exact(rows.len) {
                let first = arg_sorter.first(rows, keys, count);
                indices.extend_from_slice(first);
                if targets.values.is_some() {
                    values.extend(first.iter().map(|&index| keys[index as usize]));
                }
            }
            target.write(DType::I64, block.across, indices, buffers);
            keys = values;
        } else {
            for row in 0..block.rows.len() {
                rows.sorter.order(&mut keys[row * rows.len..][..rows.len], Wanted::first(count));
                if count < rows.len {
                    keys.copy_within(row * rows.len..row * rows.len + count, row * count);
                }
            }
        }
        if let Some(target) = &mut targets.values {
            let keys = &mut keys[..kept];
            rows.codec.decode(keys);
            target.write(rows.codec.work, block.across, keys, buffers);
        }
    });
    Ok(())
}
