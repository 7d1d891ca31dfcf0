//! A process that loses the right to make memory executable. It has a test binary to itself, as that is for good.
#![cfg(target_os = "linux")]

use std::io::Write;

use ogive_core::density::{Gamma, Normal};
use ogive_core::op::{Density, Options};
use ogive_core::{Backend, Op};
use ogive_cpu::Cpu;

fn error<D: Density<3>>(cpu: &Cpu) -> f64 {
    let (y, first, second) = ([0.5, 1.5, 40.0], [2.0], [3.0]);
    let args = [Some(y[..].into()), Some(first[..].into()), Some(second[..].into())];
    let found = Op::density::<D, _>().run(cpu, &args, None, &Options::default()).unwrap().value.unwrap();
    let expected = y.map(|y| D::log_density([y, first[0], second[0]].map(ogive_core::Num)).0);
    found.values::<f64>().iter().zip(expected).map(|(found, expected)| (found / expected - 1.0).abs()).sum()
}

#[test]
fn later_programs_are_interpreted_and_the_device_says_so() {
    let cpu = Cpu::serial();
    assert!(error::<Normal>(&cpu) < 1e-14);
    let refuse = libc::c_ulong::from(libc::PR_MDWE_REFUSE_EXEC_GAIN);
    // SAFETY: this takes only numbers, and only restricts this process.
    let denied = unsafe { libc::prctl(libc::PR_SET_MDWE, refuse, 0_usize, 0_usize, 0_usize) } == 0;
    if !denied || !cpu.device().contains("(generated code)") {
        return writeln!(std::io::stderr(), "skipped: this needs generated code, on Linux 6.3 or later")
            .unwrap();
    }
    assert!(error::<Gamma>(&cpu) < 1e-14 && error::<Normal>(&cpu) < 1e-14);
    assert!(cpu.device().contains("(partly interpreted: "), "{}", cpu.device());
}
