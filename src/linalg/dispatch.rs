//! The run-time choice of vector instructions.

use std::sync::LazyLock;

use pulp::Arch;

/// The widest set available, unless `SHRINKPATH_KERNELS` names a narrower one.
static ARCH: LazyLock<Arch> =
    LazyLock::new(|| match std::env::var("SHRINKPATH_KERNELS").as_deref() {
        Ok("baseline") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    });

#[inline(always)]
pub(super) fn arch() -> Arch {
    *ARCH
}

pub fn kernel_set() -> &'static str {
    match arch() {
        Arch::Scalar => "baseline",
        #[cfg(target_arch = "x86_64")]
        Arch::V3(_) => "avx2",
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => "avx512",
        _ => "neon",
    }
}

/// Compiles plain loops once for each instruction set. The closure must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(loops: impl FnOnce() -> T) -> T {
    arch().dispatch(loops)
}
