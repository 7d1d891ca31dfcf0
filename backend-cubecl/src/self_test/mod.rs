//! Finds a device's [`Quirks`] on its first use, or refuses it.

mod features;
mod probe;

use cubecl::ir::features::Plane;
use cubecl_common::device::ServiceId;
use ogive_core::{Backend, DType, Error, ErrorKind, Interner, Result};

use crate::code::{Arithmetic, Features, Guards, UNITS};
use crate::{Destination, Gpu, Quirks};
use probe::Findings;

/// The fewest arrays that the kernels can work with, which is what WebGPU's default limits leave them.
const LEAST_BUFFERS: usize = 6;

#[doc(hidden)]
impl Gpu {
    /// What the self-test found, or why the device is refused. The first call for a device waits for the test.
    pub fn quirks(&self) -> Result<Quirks> {
        static KNOWN: Interner<ServiceId, Result<Quirks>> = Interner::new();
        let client = match (&self.destination, self.assumed) {
            (_, Some(quirks)) => return Ok(quirks),
            (Destination::Offline(_), None) => {
                return Ok(Quirks { features: self.offered(), ..Quirks::none(self.bindings()) });
            }
            (Destination::Device(client), None) => client,
        };
        // A refusal is kept. A test that could not run is no verdict, and is tried again.
        let verdict = KNOWN.try_get(&client.service_id(), || -> Result<_> {
            // A shader compiler may pass a few probes by luck, so guards are left off only where IEEE 754 is promised.
            let first = if self.name() == "cuda" { Guards::None } else { Guards::Usual };
            Ok(self.self_test(first).map_err(|error| error.within("the self-test"))?.map_err(|fault| {
                let message = format!("the {} device {} is refused: {fault}", self.name(), self.device());
                Error::new(ErrorKind::Device, message)
            }))
        });
        verdict?.clone()
    }

    /// The same device, taken to have these quirks with no test. For the self-test, and Ogive's own tests.
    #[must_use]
    pub fn assuming(&self, quirks: Quirks) -> Self {
        Self { assumed: Some(quirks), ..self.clone() }
    }

    /// Queues each kernel of the self-test, whatever comes of it, so that an offline device logs them all.
    pub fn launch_probes(&self, guards: Guards) {
        let arithmetic = Arithmetic { guards, scales_division: true };
        let gpu = self.assuming(Quirks { arithmetic, ..Quirks::none(self.bindings()) });
        _ = ([DType::F32, DType::F64].map(|dtype| probe::arithmetic(&gpu, dtype)), probe::max_rounds(&gpu));
        gpu.with_features(self.offered());
    }

    /// The same device with these features, if they pass their probe. Tests turn on those that a driver does not offer.
    pub fn with_features(&self, features: Features) -> Option<Self> {
        let gpu = self.assuming(Quirks { features, ..self.quirks().ok()? });
        features::work(&gpu, features.subgroup).unwrap_or(false).then_some(gpu)
    }

    /// The features that the device says it has.
    fn offered(&self) -> Features {
        let properties = self.properties();
        if !properties.features.plane.contains(Plane::Ops) {
            return Features::default();
        }
        Features {
            subgroup: (properties.hardware.plane_size_min as usize).clamp(1, 32),
            ptx: self.name() == "cuda",
        }
    }

    fn bindings(&self) -> usize {
        (self.properties().hardware.max_bindings as usize).saturating_sub(1)
    }

    /// Tests the device with the guards from `first` on. It fails only if a probe cannot run.
    pub fn self_test(&self, first: Guards) -> Result<Verdict> {
        let (units, arrays) = (self.properties().hardware.max_units_per_cube as usize, self.bindings());
        if units < UNITS {
            return Ok(Err(format!("its workgroups have {units} threads, and the kernels need {UNITS}")));
        }
        if arrays < LEAST_BUFFERS {
            return Ok(Err(format!("it binds {arrays} arrays, and the kernels need {LEAST_BUFFERS}")));
        }
        let base = Quirks::none(arrays);
        let with = |arithmetic| self.assuming(Quirks { arithmetic, ..base });
        let has_f64 = self.assuming(base).supports(DType::F64);
        match choose(base, first, has_f64, |arithmetic, dtype| probe::arithmetic(&with(arithmetic), dtype))? {
            Ok(quirks) => {
                let quirks = Quirks { max_rounds: probe::max_rounds(&with(quirks.arithmetic))?, ..quirks };
                let works = |&features: &Features| {
                    features.subgroup > 1 && self.assuming(quirks).with_features(features).is_some()
                };
                Ok(Ok(Quirks { features: Some(self.offered()).filter(works).unwrap_or_default(), ..quirks }))
            }
            refusal => Ok(refusal),
        }
    }
}

/// A device's quirks, or what is wrong with it.
type Verdict = std::result::Result<Quirks, String>;

/// The first guards with which every type passes; or else the last, if f32 passes with them.
fn choose(
    base: Quirks,
    first: Guards,
    has_f64: bool,
    probe: impl Fn(Arithmetic, DType) -> Result<Findings>,
) -> Result<Verdict> {
    let mut verdict = Ok(base);
    for guards in [Guards::None, Guards::Usual, Guards::Every].into_iter().filter(|&guards| guards >= first) {
        let arithmetic = Arithmetic { guards, scales_division: false };
        let single = probe(arithmetic, DType::F32)?;
        if let Some(fault) = single.fault {
            verdict = verdict.ok().filter(|earlier| earlier.faulty_f64).ok_or(fault);
            continue;
        }
        // A driver that cannot compile f64 is still of use in f32.
        let broken = |error: Error| Findings { fault: Some(error.to_string()), ..Findings::default() };
        let double =
            if has_f64 { probe(arithmetic, DType::F64).unwrap_or_else(broken) } else { Findings::default() };
        let scales_division = single.loses_large_divisors || double.loses_large_divisors;
        verdict = Ok(Quirks {
            arithmetic: Arithmetic { guards, scales_division },
            flushes_subnormals: single.flushes_subnormals,
            faulty_f64: double.fault.is_some(),
            ..base
        });
        if double.fault.is_none() {
            break;
        }
    }
    Ok(verdict)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a device whose f32 and f64 pass from these guards on.
    fn verdict(
        single: Option<Guards>,
        double: Option<Guards>,
    ) -> std::result::Result<(Guards, bool), String> {
        let probe = |arithmetic: Arithmetic, dtype| {
            let needed = if dtype == DType::F32 { single } else { double };
            let passes = needed.is_some_and(|needed| arithmetic.guards >= needed);
            Ok(Findings { fault: (!passes).then(|| format!("{dtype} is wrong")), ..Findings::default() })
        };
        let quirks = choose(Quirks::none(8), Guards::None, true, probe).unwrap()?;
        Ok((quirks.arithmetic.guards, quirks.faulty_f64))
    }

    #[test]
    fn a_device_gets_the_fewest_guards_that_it_passes_with() {
        use Guards::{Every, Usual};
        assert_eq!(verdict(Some(Guards::None), Some(Guards::None)), Ok((Guards::None, false)));
        assert_eq!(verdict(Some(Usual), Some(Guards::None)), Ok((Usual, false)));
        assert_eq!(verdict(Some(Usual), Some(Every)), Ok((Every, false)));
    }

    #[test]
    fn only_an_f32_probe_that_cannot_run_is_an_error() {
        let without = |broken| {
            let lost = Error::new(ErrorKind::Device, "it does not compile");
            let probe = |_, dtype| if dtype == broken { Err(lost.clone()) } else { Ok(Findings::default()) };
            choose(Quirks::none(8), Guards::Usual, true, probe)
        };
        assert!(without(DType::F64).unwrap().unwrap().faulty_f64 && without(DType::F32).is_err());
    }

    #[test]
    fn a_faulty_f64_is_turned_off_and_a_faulty_f32_is_refused() {
        assert_eq!(verdict(Some(Guards::Usual), None), Ok((Guards::Every, true)));
        assert_eq!(verdict(None, Some(Guards::Usual)), Err("f32 is wrong".into()));
    }
}
