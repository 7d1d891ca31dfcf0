//! The devices that `ogive conform` and `ogive bench` go through.

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::backends::{Name, Opened};

#[derive(clap::Args)]
pub struct Selection {
    /// The backends to use, each of which must be present [default: all that are, less a software adapter beside a GPU]
    #[arg(long, value_delimiter = ',')]
    backend: Vec<Name>,
    /// One device of the backend, as `ogive devices` numbers them [default: all]
    #[arg(long, visible_alias = "adapter", requires = "backend", value_name = "N")]
    device: Option<usize>,
}

pub struct Device {
    pub name: Name,
    pub number: usize,
    pub opened: Opened,
}

/// What a selection left out.
#[derive(Default)]
pub struct Absent {
    /// Why, for each backend or device.
    pub notes: Vec<String>,
    /// The devices that are there, but did not open.
    refused: Vec<String>,
}

impl Absent {
    /// For the end of a command, since one bad device must not keep the others from their turn.
    pub fn check(&self) -> Result<()> {
        ensure!(self.refused.is_empty(), "{} did not open", self.refused.join(" and "));
        Ok(())
    }
}

impl Selection {
    /// Whether no backend was named.
    pub fn is_all(&self) -> bool {
        self.backend.is_empty()
    }

    /// The devices, the CPU first, and notes on what was not `done`, such as "checked".
    pub fn open(&self, done: &str) -> Result<(Vec<Device>, Absent)> {
        let is_software = |name, number| name == Name::Wgpu && ogive_wgpu::is_software(number);
        let kinds = |name: Name| (0..name.devices().len()).map(|number| is_software(name, number)).collect();
        self.open_among(done, kinds, |name, number| name.open(Some(number)))
    }

    /// `is_software` has an entry for each device of a backend.
    fn open_among(
        &self,
        done: &str,
        is_software: impl Fn(Name) -> Vec<bool>,
        open: impl Fn(Name, usize) -> Result<Opened>,
    ) -> Result<(Vec<Device>, Absent)> {
        let names = Name::value_variants().iter().filter(|name| self.is_all() || self.backend.contains(name));
        let backends: Vec<_> = names.map(|&name| (name, is_software(name))).collect();
        let has_gpu = backends.iter().any(|(name, kinds)| *name != Name::Cpu && kinds.contains(&false));
        let (mut devices, mut absent) = (Vec::new(), Absent::default());
        for &(name, ref kinds) in &backends {
            let device = self.device.filter(|_| name != Name::Cpu || backends.len() == 1);
            // Opening device 0 of none says why there is none.
            for number in device.map_or(0..=kinds.len().max(1) - 1, |device| device..=device) {
                let label = name.label(number);
                if self.is_all() && has_gpu && kinds.get(number) == Some(&true) {
                    absent.notes.push(format!(
                        "{label} was not {done}: it is a software adapter, so name its backend"
                    ));
                    continue;
                }
                match open(name, number) {
                    Ok(opened) => devices.push(Device { name, number, opened }),
                    Err(error) if !self.is_all() && (device.is_some() || kinds.is_empty()) => {
                        return Err(error);
                    }
                    Err(error) if kinds.is_empty() => {
                        absent.notes.push(format!("{name} was not {done}: {error}"))
                    }
                    Err(error) => {
                        absent.notes.push(format!("{label} was not {done}: {error}"));
                        absent.refused.push(label);
                    }
                }
            }
        }
        ensure!(!devices.is_empty(), "{}", absent.notes.join("\n"));
        Ok((devices, absent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a machine with no CUDA, whose second adapter fails its self-test and whose third is software.
    fn open(backend: &[Name], device: Option<usize>) -> Result<(String, Absent)> {
        let kinds = |name| match name {
            Name::Cpu => vec![false],
            Name::Wgpu => vec![false, false, true],
            Name::Cuda => Vec::new(),
        };
        let open = |name, number| {
            ensure!(number < kinds(name).len(), "there is none");
            ensure!(number != 1, "it is wrong");
            Name::Cpu.open(None)
        };
        let (devices, absent) =
            Selection { backend: backend.into(), device }.open_among("timed", kinds, open)?;
        let labels: Vec<_> = devices.iter().map(|device| device.name.label(device.number)).collect();
        Ok((labels.join(", "), absent))
    }

    #[test]
    fn a_bad_device_fails_the_command_only_after_the_others() {
        let (labels, absent) = open(&[], None).unwrap();
        assert_eq!(labels, "cpu, wgpu 0");
        assert_eq!(absent.notes[0], "wgpu 1 was not timed: it is wrong");
        assert!(absent.notes[1].starts_with("wgpu 2 was not timed: it is a software adapter"));
        assert_eq!(absent.notes[2], "cuda was not timed: there is none");
        assert_eq!(absent.check().unwrap_err().to_string(), "wgpu 1 did not open");
    }

    #[test]
    fn what_is_named_must_open() {
        assert_eq!(open(&[Name::Wgpu], None).unwrap().0, "wgpu 0, wgpu 2");
        let (labels, absent) = open(&[Name::Cpu, Name::Wgpu], Some(2)).unwrap();
        assert!(labels == "cpu, wgpu 2" && absent.check().is_ok());
        assert!(open(&[Name::Wgpu], Some(1)).is_err() && open(&[Name::Cpu, Name::Cuda], None).is_err());
    }
}
