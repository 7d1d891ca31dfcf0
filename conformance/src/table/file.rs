//! Reads the files that `generator/archive.py` writes and describes.

use std::collections::HashMap;
use std::error::Error;
use std::io::Cursor;

use ogive_core::DType;
use serde::Deserialize;

use super::{Expected, Kind, Region, Table};
use crate::error::{Truth, limits};

const UNCHECKED: i16 = i16::MIN;
const SIGNED: i16 = i16::MIN + 1;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Archive<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

#[derive(Deserialize)]
struct Index {
    args: Vec<String>,
    outputs: Vec<String>,
    regions: HashMap<String, Vec<Heading>>,
}

#[derive(Deserialize)]
struct Heading {
    name: String,
    kind: Kind,
    points: usize,
    shapes: Vec<Vec<usize>>,
    #[serde(default)]
    ceilings: HashMap<String, f64>,
}

fn array<T: npyz::Deserialize>(archive: &mut Archive<'_>, name: &str) -> Result<Vec<T>> {
    Ok(npyz::NpyFile::new(archive.by_name(&format!("{name}.npy"))?)?.into_vec()?)
}

fn take<T>(items: &mut impl Iterator<Item = T>, count: usize) -> Result<Vec<T>> {
    let taken: Vec<_> = items.take(count).collect();
    if taken.len() == count { Ok(taken) } else { Err("it is shorter than its index says".into()) }
}

pub(super) fn read(bytes: &[u8], dtype: DType) -> Result<Table> {
    let archive = &mut Archive::new(Cursor::new(bytes))?;
    let Index { args, outputs, mut regions } = serde_json::from_slice(&array::<u8>(archive, "index")?)?;
    let headings = regions.remove(&dtype.to_string()).ok_or(format!("it has no {dtype}"))?;
    let mut floats = |name| match dtype {
        DType::F32 => Ok(array::<f32>(archive, &format!("f32_{name}"))?.into_iter().map(f64::from).collect()),
        _ => array::<f64>(archive, &format!("f64_{name}")),
    };
    let (mut inputs, nearest) = (floats("inputs")?.into_iter(), floats("nearest")?);
    let remainders = array::<i8>(archive, &format!("{dtype}_remainder"))?;
    let codes = array::<i16>(archive, &format!("{dtype}_sensitivity"))?;
    let [epsilon, ..] = limits(dtype);
    let mut expected = nearest.into_iter().zip(remainders).zip(codes).map(|((value, remainder), code)| {
        let remainder =
            if remainder == 0 { 0.0 } else { f64::from(remainder) / 128.0 * epsilon * value.abs() };
        let truth = Truth { value, remainder, sensitivity: (f64::from(code) / 16.0).exp2() };
        (code != UNCHECKED).then_some(Expected { truth, signed: code == SIGNED })
    });

    let mut region = |Heading { name, kind, points, shapes, ceilings }| -> Result<Region> {
        let sizes: Vec<_> = shapes.iter().map(|shape| points * shape.iter().product::<usize>()).collect();
        let size_of = |output: &str| {
            let own = output.strip_prefix("d_").or(output.strip_prefix("hv_"));
            let arg = args.iter().zip(&sizes).find(|(arg, _)| own == Some(arg));
            arg.map_or(points, |(_, &size)| size)
        };
        let inputs = sizes.iter().map(|&size| take(&mut inputs, size)).collect::<Result<_>>()?;
        let expected =
            outputs.iter().map(|name| take(&mut expected, size_of(name))).collect::<Result<_>>()?;
        Ok(Region { name, kind, points, shapes, inputs, expected, ceilings })
    };
    let regions = headings.into_iter().map(&mut region).collect::<Result<_>>()?;
    Ok(Table { dtype, args, outputs, regions })
}
