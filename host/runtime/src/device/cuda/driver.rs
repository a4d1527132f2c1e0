//! The CUDA driver's functions, found at run time so that one binary starts with or without a driver.
//!
//! The build links an empty `libcuda.a`, so a function that is used but missing here is a link error.

#![allow(non_snake_case)]

use libloading::Library;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

pub const SUCCESS: c_int = 0;
pub const STUB_LIBRARY: c_int = 34;
pub const NO_DEVICE: c_int = 100;

// SAFETY: loading the driver runs only its own initialisers.
pub static LIBRARY: LazyLock<Result<Library, libloading::Error>> =
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") });

type Handle = *mut c_void;

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            type Function = unsafe extern "C" fn($($type),*) -> c_int;
            // SAFETY: the signature is the one in cuda.h, and the library is never unloaded.
            static FOUND: LazyLock<Option<Function>> = LazyLock::new(|| unsafe {
                LIBRARY.as_ref().ok()?.get(stringify!($name)).ok().map(|symbol| *symbol)
            });
            // SAFETY: the caller keeps the function's own contract.
            FOUND.map_or(NO_DEVICE, |function| unsafe { function($($argument),*) })
        }
    )*};
}

forward! {
    cuInit(flags: c_uint);
    cuGetErrorString(error: c_int, text: *mut *const c_char);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, length: c_int, device: c_int);
    cuDeviceGetUuid(uuid: *mut [u8; 16], device: c_int);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxSetCurrent(context: Handle);
    cuCtxSynchronize();
    cuModuleLoadDataEx(module: *mut Handle, image: Handle, count: c_uint, options: Handle, values: Handle);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleGetGlobal_v2(start: *mut u64, bytes: *mut usize, module: Handle, name: *const c_char);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(start: *mut u64, bytes: usize);
    cuMemFree_v2(start: u64);
    cuMemAllocHost_v2(start: *mut Handle, bytes: usize);
    cuMemFreeHost(start: Handle);
    cuMemsetD8Async(start: u64, value: u8, bytes: usize, stream: Handle);
    cuMemcpyAsync(to: u64, from: u64, bytes: usize, stream: Handle);
    cuStreamCreateWithPriority(stream: *mut Handle, flags: c_uint, priority: c_int);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    cuEventCreate(event: *mut Handle, flags: c_uint);
    cuEventDestroy_v2(event: Handle);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);
    cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, device: c_int);
    cuFuncSetAttribute(function: Handle, attribute: c_int, value: c_int);
    cuStreamBeginCapture_v2(stream: Handle, mode: c_int);
    cuStreamEndCapture(stream: Handle, graph: *mut Handle);
    cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64);
    cuGraphLaunch(executable: Handle, stream: Handle);
    cuGraphDestroy(graph: Handle);
    cuGraphExecDestroy(executable: Handle);
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Handle, parameters: Handle, extra: Handle
    );
}
