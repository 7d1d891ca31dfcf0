//! NumPy's .npz files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{AutoSerialize, Deserialize, NpyFile, Order, TypeChar, WriterBuilder};
use ogive_core::{Array, Backend, DType, Dims, Element, Typed, View};
use ogive_cpu::Cpu;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

/// Deflate cannot expand data by more than this.
const MAX_EXPANSION: u64 = 1032;
/// NumPy itself refuses far shorter headers.
const MAX_HEADER: u32 = 1 << 16;
/// The header of an array of numbers opens two brackets. Parsing takes time exponential in their depth.
const MAX_BRACKETS: usize = 6;
const RECORDS: &str = "it holds records, not numbers";

/// An array in the order that it was saved in.
pub struct Saved {
    array: Array,
    column_major: bool,
}

impl Saved {
    pub fn view(&self) -> View<'_> {
        let reversed: Dims = (0..self.array.shape().len()).rev().collect();
        self.array
            .view()
            .with(|layout| if self.column_major { layout.with_axes(&reversed) } else { layout.clone() })
    }
}

/// The arrays with the `wanted` names. Any other is reported, in case its name is misspelt, and not read.
pub fn read(path: &Path, wanted: &[&str]) -> Result<BTreeMap<String, Saved>> {
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    let limit = file.metadata()?.len().saturating_mul(MAX_EXPANSION);
    let mut archive = ZipArchive::new(BufReader::new(file))
        .with_context(|| format!("{} is truncated or is not an .npz file", path.display()))?;
    let mut arrays = BTreeMap::new();
    for entry in archive.file_names().map(str::to_owned).collect::<Vec<_>>() {
        let name = entry.strip_suffix(".npy").unwrap_or(&entry);
        if !wanted.contains(&name) {
            eprintln!("warning: ignoring the array {name:?}, as the arguments are {}", wanted.join(", "));
            continue;
        }
        let saved = archive.by_name(&entry).map_err(Into::into).and_then(|entry| {
            let size = entry.size().min(limit);
            read_array(BufReader::with_capacity(1 << 16, entry), size)
        });
        arrays.insert(
            name.to_owned(),
            saved.with_context(|| format!("cannot read the array {name} in {}", path.display()))?,
        );
    }
    Ok(arrays)
}

/// The bytes of an .npy file up to the end of its header, if that is safe to parse.
fn read_header(reader: &mut impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(12).read_to_end(&mut bytes)?;
    let (start, length) = match bytes[..] {
        [0x93, _, _, _, _, _, 1, _, a, b, _, _] => (10, u16::from_le_bytes([a, b]).into()),
        [0x93, _, _, _, _, _, 2 | 3, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d])),
        // The parser says what is wrong with any other start.
        _ => return Ok(bytes),
    };
    ensure!(length <= MAX_HEADER, "its header is too long");
    reader.take((start as u64 + u64::from(length)).saturating_sub(12)).read_to_end(&mut bytes)?;
    let brackets = bytes[start..].iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= MAX_BRACKETS, "{RECORDS}, or its header is damaged");
    Ok(bytes)
}

/// Reads an .npy file of at most `size` bytes, and allocates nothing on its header's word alone.
fn read_array(mut reader: impl BufRead, size: u64) -> Result<Saved> {
    let header = read_header(&mut reader)?;
    let file = NpyFile::new(header.as_slice().chain(&mut reader))?;
    let npyz::DType::Plain(kind) = file.dtype() else { bail!(RECORDS) };
    let mut shape: Dims = file.shape().iter().map(|&length| length.try_into()).collect::<Result<_, _>>()?;
    let bytes = file.shape().iter().fold(kind.size_field(), |bytes, &length| bytes.saturating_mul(length));
    ensure!(
        bytes <= size,
        "it is truncated: its header promises the shape {shape:?}, but it has only {size} bytes"
    );
    let column_major = file.order() == Order::Fortran;
    if column_major {
        shape.reverse();
    }
    let read = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 2) => values::<half::f16, half::f16, _>,
        (TypeChar::Float, 4) => values::<f32, f32, _>,
        (TypeChar::Float, 8) => values::<f64, f64, _>,
        (TypeChar::Int, 1) => values::<i8, i8, _>,
        (TypeChar::Int, 2) => values::<i16, i16, _>,
        (TypeChar::Int, 4) => values::<i32, i32, _>,
        (TypeChar::Int, 8) => values::<i64, i64, _>,
        (TypeChar::Uint, 1) => values::<u8, u8, _>,
        (TypeChar::Uint, 2) => values::<u16, u16, _>,
        (TypeChar::Uint, 4) => values::<u32, u32, _>,
        (TypeChar::Uint, 8) => values::<u64, u64, _>,
        (TypeChar::Bool, _) => values::<bool, i32, _>,
        _ => bail!("its type {kind} is not bool, an integer, float16, float32 or float64"),
    };
    let array = read(file, &shape)?;
    // The checksum is verified at the end of the entry.
    ensure!(reader.fill_buf()?.is_empty(), "it has more data than its header says");
    Ok(Saved { array, column_major })
}

fn values<S: Deserialize, T: Element + From<S>, R: Read>(file: NpyFile<R>, shape: &[usize]) -> Result<Array> {
    let mut array = Cpu::serial().allocate(T::DTYPE, shape)?;
    for (to, from) in array.values_mut::<T>().iter_mut().zip(file.data::<S>()?) {
        *to = from.context("it is truncated or damaged")?.into();
    }
    Ok(array)
}

/// Writes the arrays, and replaces any existing file only once that has succeeded.
pub fn write(path: &Path, arrays: &[(String, Array)]) -> Result<()> {
    let write = |file: &mut File| {
        let mut archive = ZipWriter::new(file);
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(true);
        for (name, array) in arrays {
            archive.start_file(format!("{name}.npy"), options)?;
            let write = match array.dtype() {
                DType::F16 => write_array::<half::f16>,
                DType::F32 => write_array::<f32>,
                DType::F64 => write_array::<f64>,
                DType::I8 => write_array::<i8>,
                DType::I16 => write_array::<i16>,
                DType::I32 => write_array::<i32>,
                DType::I64 => write_array::<i64>,
                DType::U8 => write_array::<u8>,
                DType::U16 => write_array::<u16>,
                DType::U32 => write_array::<u32>,
                DType::U64 => write_array::<u64>,
                other => bail!("NumPy has no {other}"),
            };
            write(&mut archive, array)?;
        }
        archive.finish()?;
        Ok(())
    };
    crate::output::replace(path, write).with_context(|| format!("cannot write {}", path.display()))
}

fn write_array<T: Element + AutoSerialize>(
    to: &mut dyn std::io::Write,
    array: &Array,
) -> std::io::Result<()> {
    let shape: Vec<_> = array.shape().iter().map(|&length| length as u64).collect();
    let buffer = BufWriter::with_capacity(1 << 16, to);
    let mut writer =
        npyz::WriteOptions::<T>::new().default_dtype().shape(&shape).writer(buffer).begin_nd()?;
    writer.extend(array.values::<T>().iter().copied())?;
    writer.finish()
}
