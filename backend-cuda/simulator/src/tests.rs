//! The simulator must compute what PTX says, and catch the faults that it is there for.

use crate::block::launch;
use crate::memory::Memory;
use crate::ptx::Kernel;

const THREADS: usize = 64;

/// What each thread of one block leaves in `%out`. It finds its index in `%thread`, and a shared word at `%own`.
fn run(body: &str) -> Vec<u32> {
    let kernel = Kernel::parse(&format!(
        ".extern .shared .align 16 .b8 board[];
        .entry test(
            .param .u64 results
        ) {{
            .reg .b64 %thread, %own, %other, %out, %start, %offset, %place, %sum, %left, %more, %first, %next;
            mov.u32 %thread, %tid.x; mad.lo.s32 %own, %thread, 4, board;
            {body}
            ld.param.u64 %start, [results]; mul.wide.u32 %offset, %thread, 4; add.s64 %place, %start, %offset;
            st.global.u32 [%place], %out;
            ret;
        }}"
    ));
    let mut results = vec![0_u32; THREADS];
    let (start, bytes) = (results.as_mut_ptr() as usize, 4 * THREADS);
    let global = std::iter::once(start..start + bytes).collect();
    // SAFETY: `results` outlives the launch, and is not used until it has ended.
    let mut memory = unsafe { Memory::new(global, bytes, start.to_le_bytes().into(), Vec::new()) };
    launch(&kernel, [1; 3], [THREADS, 1, 1], &mut memory);
    results
}

const STORE: &str = "st.shared.u32 [%own], %thread;";

fn load_from(gap: u32) -> String {
    format!("xor.b32 %other, %own, {}; ld.shared.u32 %out, [%other];", 4 * gap)
}

#[test]
fn lanes_meet_again_after_a_loop_and_exchange_their_results() {
    let body = "mov.u32 %sum, 0; mov.u32 %left, %thread;
        again:
        add.s32 %sum, %sum, %left; sub.s32 %left, %left, 1; setp.gt.s32 %more, %left, 0;
        @%more bra again;
        shfl.sync.bfly.b32 %out, %sum, 5, 31, -1;";
    assert_eq!(run(body), Vec::from_iter((0..64).map(|thread| (0..=thread ^ 5).sum::<u32>())));
}

#[test]
fn a_barrier_orders_the_threads_that_it_covers() {
    for (barrier, gap) in [("bar.sync 0;", 32), ("bar.warp.sync -1;", 1)] {
        let expected = Vec::from_iter((0..64).map(|thread| thread ^ gap));
        assert_eq!(run(&[STORE, barrier, &load_from(gap)].concat()), expected);
    }
}

#[test]
fn the_rough_reciprocal_is_as_wrong_as_it_may_be() {
    let reciprocal = |x: f32| run(&format!("rcp.approx.ftz.f32 %out, 0f{:08X};", x.to_bits()))[0];
    assert_eq!([3.0, 4.0, 3e38].map(reciprocal), [(1.0_f32 / 3.0).next_down(), 0.25, 0.0].map(f32::to_bits));
}

#[test]
fn faults_are_caught() {
    let early_exit = "setp.eq.u32 %first, %thread, 0; @%first ret;";
    let apart = "setp.eq.u32 %first, %thread, 0; @%first bra other; bar.sync 0; ret; other:\n bar.sync 0;";
    for (body, cause) in [
        ([STORE, &load_from(1)].concat(), "race"),
        ([&load_from(1), STORE].concat(), "race"),
        ([STORE, "bar.warp.sync -1;", &load_from(32)].concat(), "race"),
        ("st.shared.u32 [board], 0;".into(), "race"),
        ("ld.shared.v2.u32 {%out, %next}, [%own];".into(), "misaligned"),
        ("ld.shared.u32 %out, [%own+4];".into(), "outside shared"),
        ("ld.param.u64 %start, [results]; ld.global.u32 %out, [%start+256];".into(), "outside global"),
        ([early_exit, "shfl.sync.bfly.b32 %out, %thread, 1, 31, -1;"].concat(), "has ended"),
        (apart.into(), "different places"),
        ("mov.u32 %out, %laneid;".into(), "does not know"),
        ("@%first bar.sync 0;".into(), "does not know"),
        ("add.rz.f32 %out, %out, %out;".into(), "does not know"),
    ] {
        let panic = std::panic::catch_unwind(|| run(&body)).expect_err(&body);
        let message = panic
            .downcast_ref::<String>()
            .map_or_else(|| *panic.downcast_ref::<&str>().unwrap(), |text| text.as_str());
        assert!(message.contains(cause), "{body}: {message}");
    }
}
