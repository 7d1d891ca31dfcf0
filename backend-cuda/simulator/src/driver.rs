//! The functions of NVIDIA's driver that CubeCL calls. All work is done at once, so streams and events have nothing to wait for.
//!
//! Each is unsafe as the driver's own is: its pointers must be valid for what the driver's manual says it does.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use std::{ptr, slice};

use crate::block::launch;
use crate::memory::{Memory, POISON};
use crate::ptx::Kernel;

const NAME: &CStr = c"PTX simulator";
const MEMORY_BYTES: usize = 8 << 30;
const SUCCESS: i32 = 0;
const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;

/// Whoever holds this lock has the device to itself.
fn allocations() -> MutexGuard<'static, Vec<Range<usize>>> {
    static ALLOCATIONS: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());
    ALLOCATIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// About those of an A100.
fn attribute(code: i32) -> i32 {
    match code {
        1..=3 => 1024,   // Threads in a block, and along its x and y
        4 => 64,         // Along its z
        5 => i32::MAX,   // Blocks along a grid's x
        6 | 7 => 65_535, // Along its y and z
        10 => 32,        // Lanes
        16 => 108,       // Multiprocessors
        75 => 8,         // The compute capability, major
        76 => 0,         // and minor
        97 => 48 << 10,  // Shared bytes
        _ => panic!("the simulator has no attribute {code}"),
    }
}

/// `CUDA_MEMCPY2D`
#[repr(C)]
struct Rows {
    source: Side,
    target: Side,
    width: usize,
    height: usize,
}

#[repr(C)]
struct Side {
    x: usize,
    y: usize,
    /// 1 for the host's memory.
    kind: u32,
    host: *mut u8,
    device: *mut u8,
    array: *mut c_void,
    pitch: usize,
}

impl Side {
    fn row(&self, row: usize) -> *mut u8 {
        (if self.kind == 1 { self.host } else { self.device })
            .wrapping_add((self.y + row) * self.pitch + self.x)
    }
}

/// Each body gives a status. A panic prints its cause, and fails the call.
macro_rules! functions {
    ($($($name:ident)|+: $arguments:tt $body:block)*) => {$($(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name $arguments -> i32 {
            // SAFETY: the caller keeps to the driver's manual.
            catch_unwind(AssertUnwindSafe(|| unsafe { $body })).unwrap_or(INVALID_VALUE)
        }
    )+)*};
}

/// Returns a value as the driver does.
unsafe fn give<T>(out: *mut T, value: T) -> i32 {
    // SAFETY: the caller passes a place for one.
    unsafe { out.write(value) };
    SUCCESS
}

functions! {
    cuInit | cuCtxSetCurrent | cuFuncSetAttribute | cuStreamSynchronize | cuStreamWaitEvent | cuEventSynchronize: () { SUCCESS }
    cuDeviceGetPCIBusId: () { INVALID_VALUE }
    cuDriverGetVersion: (out: *mut i32) { give(out, 13_990) }
    cuDeviceGetCount: (out: *mut i32) { give(out, 1) }
    cuDeviceGet: (out: *mut i32, index: i32) { give(out, index) }
    cuDeviceGetAttribute: (out: *mut i32, code: i32) { give(out, attribute(code)) }
    cuDeviceTotalMem_v2: (out: *mut usize) { give(out, MEMORY_BYTES) }
    cuDevicePrimaryCtxRetain | cuStreamCreate: (out: *mut *mut c_void) { give(out, ptr::dangling_mut()) }
    cuDeviceGetName: (out: *mut c_char, len: i32) {
        libc::strncpy(out, NAME.as_ptr(), len as usize);
        SUCCESS
    }
    cuGetErrorName | cuGetErrorString: (_code: i32, out: *mut *const c_char) { give(out, c"the simulator's error".as_ptr()) }

    cuEventCreate: (out: *mut *mut f64) { give(out, Box::into_raw(Box::new(0.0))) }
    cuEventRecord: (event: *mut f64) {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        give(event, START.elapsed().as_secs_f64())
    }
    cuEventElapsedTime_v2: (out: *mut f32, start: &f64, end: &f64) { give(out, 1e3 * (end - start) as f32) }
    cuEventDestroy_v2: (event: *mut f64) {
        drop(Box::from_raw(event));
        SUCCESS
    }

    cuMemAlloc_v2 | cuMemAllocAsync | cuMemAllocHost_v2: (out: *mut *mut c_void, len: usize) {
        let mut allocations = allocations();
        if len > MEMORY_BYTES - allocations.iter().map(Range::len).sum::<usize>() || libc::posix_memalign(out, 512, len) != 0 {
            return OUT_OF_MEMORY;
        }
        allocations.push(*out as usize..*out as usize + len);
        SUCCESS
    }
    cuMemFree_v2 | cuMemFreeAsync | cuMemFreeHost: (start: *mut c_void) {
        allocations().retain(|range| range.start != start as usize);
        libc::free(start);
        SUCCESS
    }
    cuMemcpyHtoDAsync_v2 | cuMemcpyDtoHAsync_v2 | cuMemcpyDtoDAsync_v2: (target: *mut u8, source: *const u8, len: usize) {
        ptr::copy(source, target, len);
        SUCCESS
    }
    cuMemcpy2DAsync_v2: (rows: &Rows) {
        (0..rows.height).for_each(|row| ptr::copy(rows.source.row(row), rows.target.row(row), rows.width));
        SUCCESS
    }

    cuModuleLoadData: (out: *mut *const Kernel, text: *const c_char) {
        give(out, Box::leak(Box::new(Kernel::parse(&CStr::from_ptr(text).to_string_lossy()))))
    }
    cuModuleGetFunction: (out: *mut *const Kernel, module: *const Kernel) { give(out, module) }
    cuLaunchKernel: (
        kernel: &Kernel, x: u32, y: u32, z: u32, i: u32, j: u32, k: u32, shared: u32, _stream: *mut c_void, arguments: *const *const u8,
    ) {
        let mut parameters = Vec::new();
        for (index, &(start, len)) in kernel.parameters.iter().enumerate() {
            parameters.resize(start, POISON);
            parameters.extend(slice::from_raw_parts(*arguments.add(index), len));
        }
        let (allocations, local) = (allocations(), vec![vec![POISON; kernel.local_bytes]; (i * j * k) as usize]);
        let mut memory = Memory::new(allocations.clone(), shared as usize, parameters, local);
        launch(kernel, [x, y, z].map(|len| len as usize), [i, j, k].map(|len| len as usize), &mut memory);
        SUCCESS
    }

    // This library also stands before NVRTC, to ask only for PTX. Machine code would take three times as long.
    nvrtcCompileProgram: (program: *mut c_void, count: i32, options: *const *const c_char) {
        let as_virtual = |&option| CString::new(CStr::from_ptr(option).to_string_lossy().replace("=sm_", "=compute_"));
        let options: Vec<_> = slice::from_raw_parts(options, count as usize).iter().flat_map(as_virtual).collect();
        let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let compile: Option<extern "C" fn(*mut c_void, i32, *const *const c_char) -> i32> =
            std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"nvrtcCompileProgram".as_ptr()));
        compile.expect("the simulator is linked to NVRTC")(program, count, pointers.as_ptr())
    }
}
