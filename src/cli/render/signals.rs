//! Handles SIGINT (Ctrl-C) and SIGTERM. SIGHUP is not handled, so that `nohup` works.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Once};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use tidelight::render::Cancel;

static CANCEL_FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// The last signal received, or zero.
static LAST_SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Returns the token that a signal cancels.
pub fn get_cancel_token() -> Cancel {
    CANCEL_FLAG.clone().into()
}

/// Makes SIGINT and SIGTERM cancel the render instead of terminating the process. Repeated signals do the same, because
/// `timeout` and Slurm send two.
pub fn install_handlers() -> io::Result<()> {
    static INSTALL_ONCE: Once = Once::new();
    let mut result = Ok(());
    INSTALL_ONCE.call_once(|| {
        result = [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
            flag::register_usize(signal, LAST_SIGNAL.clone(), signal as usize)?;
            flag::register(signal, CANCEL_FLAG.clone()).map(drop)
        });
    });
    result
}

/// Terminates the process with the signal that it received, if any, so that a calling script stops too.
pub fn reraise_signal() {
    if let signal @ 1.. = LAST_SIGNAL.load(SeqCst) {
        low_level::emulate_default_handler(signal as i32).ok();
    }
}
