//! A level chosen once, as a function pointer.

use super::{Level, Simd, Token};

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
