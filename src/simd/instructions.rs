//! The few operations for which portable code falls short.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::{LINE_WORDS, Line, inlined};

/// The low and the high halves of each of `values` shifted left, as 64 bits, by up to 63. No value may have
/// more than its lowest bit set.
#[inline(always)]
pub(crate) fn shift_across<S: Simd>(values: u32x8<S>, shifts: u32x8<S>) -> (u32x8<S>, u32x8<S>) {
    #[cfg(target_arch = "x86_64")]
    if values.simd.level().as_avx2().is_some() {
        use std::arch::x86_64::__m256i;

        // This gives zero for a shift by 32 or more. Given the intrinsic, the compiler adds code to do the same.
        #[inline]
        #[target_feature(enable = "avx2")]
        fn shift_or_zero(values: __m256i, shifts: __m256i) -> __m256i {
            let shifted;
            // SAFETY: touches only these registers.
            unsafe {
                std::arch::asm!(
                    "vpsllvd {}, {}, {}",
                    lateout(ymm_reg) shifted, in(ymm_reg) values, in(ymm_reg) shifts,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            shifted
        }
        let shift = std::convert::identity(inlined!(|shifts: u32x8<S>| {
            // SAFETY: the token proves that the CPU has AVX2.
            let shifted = unsafe {
                shift_or_zero(bytemuck::cast(values.to_array()), bytemuck::cast(shifts.to_array()))
            };
            u32x8::load_array(values.simd, bytemuck::cast(shifted))
        }));
        return (shift(shifts), shift(shifts ^ 32));
    }
    let both = values << (shifts & 31);
    let low = both & ((shifts >> 5) - 1);
    (low, both ^ low)
}

/// Whether `present` has all the bits of `wanted`.
#[inline(always)]
pub(crate) fn covers<S: Simd>(present: u32x8<S>, wanted: u32x8<S>) -> bool {
    #[cfg(target_arch = "x86_64")]
    if present.simd.level().as_avx2().is_some() {
        let [present, wanted] = [present.to_array(), wanted.to_array()].map(bytemuck::cast);
        // SAFETY: the token proves that the CPU has AVX2.
        return unsafe { std::arch::x86_64::_mm256_testc_si256(present, wanted) } != 0;
    }
    (wanted & !present).simd_eq(0).all_true()
}

#[inline(always)]
pub(crate) fn is_zero<S: Simd>(line: Line<S>) -> bool {
    let (low, high) = line.split();
    (low | high).bitcast::<u32x8<S>>().simd_eq(0).all_true()
}

/// Starts to fetch the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 CPU has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast())
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags))
    };
}

/// [`prefetch`], and takes the line away from other cores.
#[inline(always)]
pub(crate) fn prefetch_to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and changes no register or memory. CPUs that lack the first ignore it.
    unsafe {
        std::arch::asm!(
            "prefetchw [{0}]",
            "prefetcht0 [{0}]",
            in(reg) address,
            options(readonly, nostack, preserves_flags),
        )
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags))
    };
}

/// Reads a line that other threads may be writing: each word is read whole, in no set order.
#[inline(always)]
pub(crate) fn load_shared<S: Simd>(simd: S, line: &[AtomicU64; LINE_WORDS]) -> Line<S> {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx2().is_some() {
        use std::arch::x86_64::__m256i;

        // In Rust a vector load must not race with a write. In assembly it acts as relaxed loads of its words.
        #[inline]
        #[target_feature(enable = "avx2")]
        fn load(line: &[AtomicU64; LINE_WORDS]) -> [__m256i; 2] {
            let (low, high);
            // SAFETY: reads only `line`. The words are aligned, so none is split between accesses.
            unsafe {
                std::arch::asm!(
                    "vmovdqu {low}, [{line}]",
                    "vmovdqu {high}, [{line} + 32]",
                    line = in(reg) line, low = out(ymm_reg) low, high = out(ymm_reg) high,
                    options(readonly, nostack, preserves_flags),
                );
            }
            [low, high]
        }
        // SAFETY: the token proves that the CPU has AVX2.
        return Line::load_array(simd, bytemuck::cast(unsafe { load(line) }));
    }
    Line::from_fn(simd, inlined!(|word| line[word].load(Relaxed)))
}

/// Four 32-bit reads that cover 4 to 16 bytes: the first four bytes and those just after, then those just before
/// the last four and the last four. The middle two slide inwards as far as they must to stay within the bytes.
#[inline(always)]
pub(crate) fn quads(bytes: &[u8]) -> Option<[u32; 4]> {
    let last = Some(bytes.len().wrapping_sub(4)).filter(|&last| last <= 12)?;
    let step = last.min(4);
    // SAFETY: no offset is above `last`. The compiler does not see that, and its checks cost as much as the hash.
    let read = |at: usize| unsafe { bytes.as_ptr().add(at).cast::<u32>().read_unaligned() };
    Some([read(0), read(step), read(last - step), read(last)])
}
