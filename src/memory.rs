//! Allocation that reports failure instead of aborting, and hints about memory soon to be used.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Zeroable;
use ndarray::Array2;

use crate::error::{Error, Result};

fn out_of_memory<T>(len: u128) -> Error {
    Error::OutOfMemory { bytes: len * size_of::<T>() as u128 }
}

pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let values =
        bytemuck::allocation::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len as u128))?;
    ask_for_huge_pages(values.as_ptr() as usize, len * size_of::<T>());
    Ok(values)
}

pub fn zero_matrix(rows: usize, columns: usize) -> Result<Array2<f64>> {
    let too_large = || out_of_memory::<f64>(rows as u128 * columns as u128);
    let values = zeros(rows.checked_mul(columns).ok_or_else(too_large)?)?;
    Array2::from_shape_vec((rows, columns), values).map_err(|_| too_large())
}

/// Zeros that start on a cache line, so that no vector of them straddles two.
#[derive(Default)]
pub struct Aligned(Vec<f64>);

impl Aligned {
    const PER_LINE: usize = 8;

    pub fn zeros(len: usize) -> Result<Self> {
        zeros(len + Self::PER_LINE).map(Self)
    }

    fn range(&self) -> Range<usize> {
        let start = self.0.as_ptr().addr().wrapping_neg() / size_of::<f64>() % Self::PER_LINE;
        self.0.len().checked_sub(Self::PER_LINE).map_or(0..0, |len| start..start + len)
    }
}

impl Deref for Aligned {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0[self.range()]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f64] {
        let range = self.range();
        &mut self.0[range]
    }
}

pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    let total = values.len() as u128 + more as u128;
    let capacity = values.capacity();
    values.try_reserve(more).map_err(|_| out_of_memory::<T>(total))?;
    if values.capacity() > capacity {
        ask_for_huge_pages(values.as_ptr() as usize, values.capacity() * size_of::<T>());
    }
    Ok(())
}

/// Starts loading the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 has this instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// Touching a large block page by page costs more than filling it. numpy asks for the same.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages(address: usize, bytes: usize) {
    const HUGE_PAGE: usize = 1 << 21;
    if bytes >= 2 * HUGE_PAGE {
        let start = address.next_multiple_of(HUGE_PAGE);
        let len = (address + bytes - start) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is within a live allocation, and the advice changes no contents.
        unsafe { libc::madvise(start as *mut libc::c_void, len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: usize, _: usize) {}
