//! Vector levels. A kernel is written once, over [`Line`], and [`dispatch!`] stamps it for each level.
//!
//! Everything that a kernel calls must be `#[inline(always)]`, or an [`inlined!`] closure: only code that is
//! inlined into the stamp is compiled with the level's instructions.
#![allow(unsafe_code)]

mod instructions;
mod stamp;

use std::ffi::CStr;
use std::sync::OnceLock;

pub(crate) use fearless_simd::prelude::*;
pub(crate) use instructions::{
    bools, covers, is_zero, load_shared, prefetch, prefetch_to_write, quads, shift_or_zero,
};
pub(crate) use stamp::{Call, Stamp};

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

    /// The token of AVX-512, if this is that level.
    #[inline(always)]
    pub(crate) fn avx512(self) -> Option<impl Simd> {
        #[cfg(target_arch = "x86_64")]
        return if let Token::Avx512(simd) = self.0 { Some(simd) } else { None };
        #[cfg(target_arch = "aarch64")]
        None::<fearless_simd::Neon>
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

/// A closure that is always inlined. Rust allows that only on an argument, so to name one, pass it to `identity`.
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
            $crate::simd::Token::Avx512($simd) => {
                $crate::simd::Simd::vectorize($simd, $crate::simd::inlined!(move || $kernel))
            }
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

/// Keeps `work`, and the registers that it saves, out of its caller.
#[inline(never)]
pub(crate) fn outlined<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Does `work` in line, unless the level is SSE2. Few CPUs stop there, and its long code would fill the library.
#[inline(always)]
pub(crate) fn shared_on_sse2<R>(simd: impl Simd, work: impl FnOnce() -> R) -> R {
    if is_sse2(simd) { outlined(work) } else { work() }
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
