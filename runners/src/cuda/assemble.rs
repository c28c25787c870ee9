//! Assembles and loads PTX, which needs only the driver and no toolkit.

#![allow(unsafe_code, reason = "cudarc has no safe form of the driver's linker")]

use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUjitInputType::CU_JIT_INPUT_PTX};
use cudarc::driver::{CudaContext, CudaModule, DriverError};
use cudarc::nvrtc::Ptx;

/// Loads PTX by way of the driver's linker. The linker assembles on many threads at once, whereas
/// threads that load PTX directly take turns.
pub(super) fn load(context: &Arc<CudaContext>, ptx: &str) -> Result<Arc<CudaModule>, DriverError> {
    context.bind_to_thread()?;
    let mut text = [ptx.as_bytes(), &[0]].concat();
    let mut linker = null_mut();
    let mut image = null_mut();
    let mut size = 0;
    // SAFETY: The text outlives the linker, whose image is copied before it is destroyed.
    let binary = unsafe {
        sys::cuLinkCreate_v2(0, null_mut(), null_mut(), &mut linker).result()?;
        let data = text.as_mut_ptr().cast();
        let name = c"probe".as_ptr();
        let binary = sys::cuLinkAddData_v2(
            linker,
            CU_JIT_INPUT_PTX,
            data,
            text.len(),
            name,
            0,
            null_mut(),
            null_mut(),
        )
        .result()
        .and_then(|()| sys::cuLinkComplete(linker, &mut image, &mut size).result())
        .map(|()| std::slice::from_raw_parts(image.cast::<u8>(), size).to_vec());
        sys::cuLinkDestroy(linker).result()?;
        binary?
    };
    context.load_module(Ptx::from_binary(binary))
}
