//! Vector levels. A kernel is written once, over [`Line`], and [`dispatch!`] stamps it for each level.
//!
//! Everything that a kernel calls must be `#[inline(always)]`, or an [`inlined!`] closure: only code that is
//! inlined into the stamp is compiled with the level's instructions.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) use fearless_simd::prelude::*;
use fearless_simd::u32x8;

/// One cache line: eight words.
pub(crate) type Line<S> = fearless_simd::u64x8<S>;
pub(crate) const LINE_WORDS: usize = 8;
pub(crate) const LINE_BITS: u64 = 512;

/// A set of vector instructions that this CPU has. Every level gives the same bits and answers.
#[derive(Clone, Copy, Debug)]
pub struct Level(pub(crate) Token);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Portable(fearless_simd::Sse2),
    #[cfg(target_arch = "aarch64")]
    Portable(fearless_simd::Neon),
}

impl Level {
    /// The levels that this CPU has, slowest first.
    pub fn available() -> impl Iterator<Item = Level> {
        let cpu = fearless_simd::Level::new();
        #[cfg(target_arch = "x86_64")]
        let tokens = [
            cpu.as_sse2().map(Token::Portable),
            cpu.as_avx2().map(Token::Avx2),
            cpu.as_avx512().map(Token::Avx512),
        ];
        #[cfg(target_arch = "aarch64")]
        let tokens = [cpu.as_neon().map(Token::Portable)];
        tokens.into_iter().flatten().map(Level)
    }

    /// The level that the environment variable `BITSIFT_SIMD` names, if this CPU has it, or else the fastest.
    #[inline]
    pub fn chosen() -> Level {
        static CHOSEN: OnceLock<Level> = OnceLock::new();
        *CHOSEN.get_or_init(|| {
            // SAFETY: the name is a C string. Unlike `std::env`, this cannot abort for lack of memory.
            let wanted = unsafe { libc::getenv(c"BITSIFT_SIMD".as_ptr()) };
            // SAFETY: `getenv` returns NULL or a C string.
            let wanted = (!wanted.is_null()).then(|| unsafe { CStr::from_ptr(wanted) });
            Self::available()
                .max_by_key(|level| wanted == Some(level.name()))
                .expect("the portable level is part of the target")
        })
    }

    /// `portable` (SSE2 or NEON), `avx2` or `avx512`.
    pub fn name(self) -> &'static CStr {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => c"avx2",
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => c"avx512",
            Token::Portable(_) => c"portable",
        }
    }
}

/// A closure that is always inlined.
macro_rules! inlined {
    ($($closure:tt)*) => {
        #[inline(always)]
        $($closure)*
    };
}
pub(crate) use inlined;

/// Evaluates `$kernel`, compiled for `$level`, with `$simd` bound to the level's token.
macro_rules! dispatch {
    (wide: $level:expr, |$simd:ident| $kernel:expr) => {
        match $level.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx512($simd) => $crate::simd::Simd::vectorize($simd, $crate::simd::inlined!(move || $kernel)),
            token => $crate::simd::dispatch!(narrow: $crate::simd::Level(token), |$simd| $kernel),
        }
    };
    // For kernels that would gain too little from AVX-512 to be worth a third copy.
    (narrow: $level:expr, |$simd:ident| $kernel:expr) => {
        match $level.0 {
            $crate::simd::Token::Portable($simd) => $crate::simd::outlined($crate::simd::inlined!(move || $kernel)),
            #[cfg(target_arch = "x86_64")]
            token => {
                let $simd = token.avx2();
                $crate::simd::Simd::vectorize($simd, $crate::simd::inlined!(move || $kernel))
            }
        }
    };
}
pub(crate) use dispatch;

#[cfg(target_arch = "x86_64")]
impl Token {
    #[inline(always)]
    pub(crate) fn avx2(self) -> fearless_simd::Avx2 {
        match self {
            Self::Avx2(simd) => simd,
            Self::Avx512(simd) => simd.level().as_avx2().expect("AVX-512 includes AVX2"),
            Self::Portable(_) => unreachable!("the portable level is dispatched first"),
        }
    }
}

/// Work on one item that is so short that choosing its level each time would be much of its cost.
pub(crate) trait Call<T, R> {
    fn run<S: Simd>(simd: S, target: &T, item: u64) -> R;
}

/// A [`Call`], compiled for one level. It cannot unwind, so a C export can jump to it with no frame of its own.
pub(crate) struct Stamp<T, R>(unsafe extern "C" fn(&T, u64) -> R);

#[allow(improper_ctypes_definitions, reason = "only Rust calls these")]
impl<T, R> Stamp<T, R> {
    pub fn new<C: Call<T, R>>(level: Level) -> Self {
        extern "C" fn portable<C: Call<T, R>, T, R>(target: &T, item: u64) -> R {
            #[cfg(target_arch = "x86_64")]
            let simd = fearless_simd::Level::baseline().as_sse2();
            #[cfg(target_arch = "aarch64")]
            let simd = fearless_simd::Level::baseline().as_neon();
            C::run(simd.expect("the portable level is part of the target"), target, item)
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave")]
        extern "C" fn avx2<C: Call<T, R>, T, R>(target: &T, item: u64) -> R {
            C::run(fearless_simd::Avx2::assume_supported(), target, item)
        }
        match level.0 {
            Token::Portable(_) => Self(portable::<C, T, R>),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) | Token::Avx512(_) => Self(avx2::<C, T, R>),
        }
    }

    #[inline(always)]
    pub fn call(&self, target: &T, item: u64) -> R {
        // SAFETY: `new` had a token which proves that the CPU can run it.
        unsafe { self.0(target, item) }
    }
}

/// Keeps `work`, and the registers that it saves, out of its caller.
#[inline(never)]
pub(crate) fn outlined<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Defines whether a kernel is being compiled for one of the x86 levels.
macro_rules! is_level {
    ($($name:ident: $level:ident),*) => {$(
        #[inline(always)]
        pub(crate) fn $name(simd: impl Simd) -> bool {
            match simd.level() {
                #[cfg(target_arch = "x86_64")]
                fearless_simd::Level::$level(_) => true,
                _ => false,
            }
        }
    )*};
}
is_level!(is_sse2: Sse2, is_avx2: Avx2, is_avx512: Avx512);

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
        std::arch::asm!("prefetchw [{0}]", "prefetcht0 [{0}]", in(reg) address, options(readonly, nostack, preserves_flags))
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
