//! Intel's Open Image Denoise (OIDN), whose library is loaded at run time.

use std::ffi::{CStr, OsString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;

use super::planes::Size;

const LIBRARY_VARIABLE: &str = "TIDELIGHT_OIDN";
const LIBRARY_NAME: &str = cfg_select! {
    windows => "OpenImageDenoise.dll",
    target_os = "macos" => "libOpenImageDenoise.2.dylib",
    _ => "libOpenImageDenoise.so.2",
};
const DEVICE_TYPE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;

/// Why Open Image Denoise could not run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OidnError {
    /// Its library could not be loaded.
    #[error(
        "cannot load Open Image Denoise 2: {0}; install it, for example with `conda install -c conda-forge \
         openimagedenoise`, and set {LIBRARY_VARIABLE} to the path of {LIBRARY_NAME}; the built-in denoiser needs no library"
    )]
    Unavailable(String),
    /// It reported an error.
    #[error("Open Image Denoise failed: {0}")]
    Failed(String),
}

type Handle = *mut c_void;

/// The functions of `oidn.h`.
struct Api {
    new_device: unsafe extern "C" fn(c_int) -> Handle,
    set_device_int: unsafe extern "C" fn(Handle, *const c_char, c_int),
    commit_device: unsafe extern "C" fn(Handle),
    get_device_error: unsafe extern "C" fn(Handle, *mut *const c_char) -> c_int,
    release_device: unsafe extern "C" fn(Handle),
    new_filter: unsafe extern "C" fn(Handle, *const c_char) -> Handle,
    set_image: unsafe extern "C" fn(Handle, *const c_char, *mut c_void, c_int, usize, usize, usize, usize, usize),
    set_filter_bool: unsafe extern "C" fn(Handle, *const c_char, bool),
    set_filter_int: unsafe extern "C" fn(Handle, *const c_char, c_int),
    commit_filter: unsafe extern "C" fn(Handle),
    execute_filter: unsafe extern "C" fn(Handle),
    release_filter: unsafe extern "C" fn(Handle),
    /// Keeps the functions loaded.
    _library: Library,
}

/// Returns the path in `LIBRARY_VARIABLE`, or else that in the active conda environment, or else a name for the system's
/// search path.
fn locate_library() -> OsString {
    let find_in_conda = || {
        let directory = if cfg!(windows) { "Library/bin" } else { "lib" };
        let path = PathBuf::from(std::env::var_os("CONDA_PREFIX")?).join(directory).join(LIBRARY_NAME);
        path.is_file().then(|| path.into())
    };
    std::env::var_os(LIBRARY_VARIABLE)
        .filter(|path| !path.is_empty())
        .or_else(find_in_conda)
        .unwrap_or_else(|| LIBRARY_NAME.into())
}

fn load_api() -> Result<Api, libloading::Error> {
    // SAFETY: the library is OIDN 2, and the types of `Api` are those of its header.
    unsafe {
        let library = Library::new(locate_library())?;
        Ok(Api {
            new_device: *library.get("oidnNewDevice")?,
            set_device_int: *library.get("oidnSetDeviceInt")?,
            commit_device: *library.get("oidnCommitDevice")?,
            get_device_error: *library.get("oidnGetDeviceError")?,
            release_device: *library.get("oidnReleaseDevice")?,
            new_filter: *library.get("oidnNewFilter")?,
            set_image: *library.get("oidnSetSharedFilterImage")?,
            set_filter_bool: *library.get("oidnSetFilterBool")?,
            set_filter_int: *library.get("oidnSetFilterInt")?,
            commit_filter: *library.get("oidnCommitFilter")?,
            execute_filter: *library.get("oidnExecuteFilter")?,
            release_filter: *library.get("oidnReleaseFilter")?,
            _library: library,
        })
    }
}

/// OIDN's CPU device.
pub(super) struct Device {
    api: &'static Api,
    handle: Handle,
}

impl Device {
    pub fn new() -> Result<Self, OidnError> {
        static API: OnceLock<Api> = OnceLock::new();
        let api = match API.get() {
            Some(api) => api,
            None => {
                let api = load_api().map_err(|error| {
                    OidnError::Unavailable(std::error::Error::source(&error).unwrap_or(&error).to_string())
                })?;
                API.get_or_init(|| api)
            }
        };
        // SAFETY: the device type is valid.
        let device = Self { api, handle: unsafe { (api.new_device)(DEVICE_TYPE_CPU) } };
        if !device.handle.is_null() {
            // SAFETY: the handle is a live device.
            unsafe {
                (api.set_device_int)(device.handle, c"numThreads".as_ptr(), rayon::current_num_threads() as c_int);
                (api.commit_device)(device.handle);
            }
        }
        device.take_error().map_or(Ok(device), |message| Err(OidnError::Unavailable(message)))
    }

    fn take_error(&self) -> Option<String> {
        let mut message = ptr::null();
        // SAFETY: a null handle selects the error of device creation. A message stays valid until the next call.
        unsafe {
            let code = (self.api.get_device_error)(self.handle, &raw mut message);
            (code != 0).then(|| match message.is_null() {
                true => format!("error code {code}"),
                false => CStr::from_ptr(message).to_string_lossy().into_owned(),
            })
        }
    }

    /// Runs the ray tracing filter on `color`, in place.
    pub fn filter_image(
        &self,
        size: Size,
        color: &mut [[f32; 3]],
        albedo: &[[f32; 3]],
        normals: &[[f32; 3]],
    ) -> Result<(), OidnError> {
        /// Above this, OIDN works in tiles.
        const MAX_MEGABYTES: c_int = 512;
        assert_eq!([color.len(), albedo.len(), normals.len()], [size.width * size.height; 3]);
        let api = self.api;
        let color = color.as_mut_ptr();
        let images = [
            (c"color", color),
            (c"albedo", albedo.as_ptr().cast_mut()),
            (c"normal", normals.as_ptr().cast_mut()),
            (c"output", color),
        ];
        // SAFETY: each buffer has the stated size and outlives the filter, which writes only to its output.
        unsafe {
            let filter = (api.new_filter)(self.handle, c"RT".as_ptr());
            if !filter.is_null() {
                for (name, pixels) in images {
                    (api.set_image)(
                        filter,
                        name.as_ptr(),
                        pixels.cast(),
                        FORMAT_FLOAT3,
                        size.width,
                        size.height,
                        0,
                        0,
                        0,
                    );
                }
                (api.set_filter_bool)(filter, c"hdr".as_ptr(), true);
                (api.set_filter_int)(filter, c"maxMemoryMB".as_ptr(), MAX_MEGABYTES);
                (api.commit_filter)(filter);
                (api.execute_filter)(filter);
                (api.release_filter)(filter);
            }
        }
        self.take_error().map_or(Ok(()), |message| Err(OidnError::Failed(message)))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the handle is a live device, and is not used again.
            unsafe { (self.api.release_device)(self.handle) }
        }
    }
}
