//! The lock that lets Python threads share a structure, and that costs nothing until one releases the GIL.

use std::cell::UnsafeCell;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use pyo3::prelude::*;

/// Whether a call is worth releasing the GIL for. Taking it back can cost a whole switch interval.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Brief,
    Long,
}

/// A structure, under the thread rules of the C library.
///
/// While no call is `away`, the GIL alone gives sole access. Otherwise calls take `lock`, and never wait for
/// it while they hold the GIL, nor for the GIL while they hold it. Work is `Send`, so it holds no Python token
/// and runs no Python code, which might switch threads or come back here.
pub struct Guarded<T> {
    structure: UnsafeCell<T>,
    /// The calls that have released the GIL, and hold `lock` or wait for it. Only used under the GIL.
    away: AtomicUsize,
    lock: RwLock<()>,
    /// Whether the words are atomic, so that writers may run beside readers and each other.
    atomic: bool,
}

// SAFETY: threads share the structure only to read it, or to write words that are atomic.
unsafe impl<T: Send> Sync for Guarded<T> {}

/// What a writer gets: more than it needs, unless the words are atomic.
pub enum Writer<'a, T> {
    Shared(&'a T),
    Sole(&'a mut T),
}

impl<T> Deref for Writer<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        match self {
            Self::Shared(structure) => structure,
            Self::Sole(structure) => structure,
        }
    }
}

/// A claim on one structure's lock.
#[derive(Clone, Copy)]
struct Claim<'a> {
    away: &'a AtomicUsize,
    lock: &'a RwLock<()>,
    sole: bool,
}

type Held<'a> = (Option<RwLockReadGuard<'a, ()>>, Option<RwLockWriteGuard<'a, ()>>);

impl<'a> Claim<'a> {
    fn wait(self) -> Held<'a> {
        if self.sole {
            (None, Some(self.lock.write().unwrap_or_else(PoisonError::into_inner)))
        } else {
            (Some(self.lock.read().unwrap_or_else(PoisonError::into_inner)), None)
        }
    }

    fn try_now(self) -> Option<Held<'a>> {
        Some(if self.sole {
            (None, Some(self.lock.try_write().ok()?))
        } else {
            (Some(self.lock.try_read().ok()?), None)
        })
    }

    #[inline(always)]
    fn run<R: Send>(self, py: Python, pace: Pace, work: impl FnOnce() -> R + Send) -> R {
        if pace == Pace::Brief {
            if self.away.load(Relaxed) == 0 {
                return work();
            }
            if let Some(_held) = self.try_now() {
                return work();
            }
        }
        run_away(py, [self], work)
    }
}

/// After a panic `away` stays raised, which only sends later calls to the lock.
#[inline(never)]
fn run_away<const N: usize, R: Send>(
    py: Python,
    mut claims: [Claim; N],
    work: impl FnOnce() -> R + Send,
) -> R {
    // One order for all, so that `a |= b` and `b |= a` cannot deadlock.
    claims.sort_by_key(|claim| ptr::from_ref(claim.lock));
    claims.iter().for_each(|claim| _ = claim.away.fetch_add(1, Relaxed));
    let result = py.detach(|| {
        let _held = claims.map(Claim::wait);
        work()
    });
    claims.iter().for_each(|claim| _ = claim.away.fetch_sub(1, Relaxed));
    result
}

impl<T: Send> Guarded<T> {
    /// `atomic` must be false unless `structure` is concurrent or mapped.
    pub fn new(structure: T, atomic: bool) -> Self {
        Self { structure: structure.into(), away: 0.into(), lock: RwLock::new(()), atomic }
    }

    #[inline(always)]
    fn claim(&self, sole: bool) -> Claim<'_> {
        Claim { away: &self.away, lock: &self.lock, sole }
    }

    #[inline(always)]
    fn pointer(&self) -> *mut T {
        self.structure.get()
    }

    /// Runs brief work, unless that would take the lock.
    #[inline(always)]
    pub fn if_idle<R>(&self, _py: Python, work: impl FnOnce(&mut T) -> Option<R> + Send) -> Option<R> {
        // SAFETY: any other call that is under way would hold the GIL, or be away.
        if self.away.load(Relaxed) == 0 { work(unsafe { &mut *self.pointer() }) } else { None }
    }

    /// `work` must not write.
    #[inline(always)]
    pub fn read<R: Send>(&self, py: Python, pace: Pace, work: impl FnOnce(&T) -> R + Send) -> R {
        // SAFETY: the claim keeps sole access out.
        self.claim(false).run(py, pace, || work(unsafe { &*self.pointer() }))
    }

    #[inline(always)]
    pub fn exclusive<R: Send>(&self, py: Python, pace: Pace, work: impl FnOnce(&mut T) -> R + Send) -> R {
        // SAFETY: the claim keeps all other access out.
        self.claim(true).run(py, pace, || work(unsafe { &mut *self.pointer() }))
    }

    #[inline(always)]
    pub fn write<R: Send>(&self, py: Python, pace: Pace, work: impl FnOnce(Writer<T>) -> R + Send) -> R {
        self.claim(!self.atomic).run(py, pace, || {
            // SAFETY: the claim keeps sole access out, and all other access unless the words are atomic.
            work(unsafe {
                if self.atomic {
                    Writer::Shared(&*self.pointer())
                } else {
                    Writer::Sole(&mut *self.pointer())
                }
            })
        })
    }

    /// Long work that reads `other`, which may be `self`, and writes `self` only if `writes`.
    pub fn pair<R: Send>(
        &self,
        py: Python,
        other: &Self,
        writes: bool,
        work: impl FnOnce(&T, &T) -> R + Send,
    ) -> R {
        let own = self.claim(writes && !self.atomic);
        // SAFETY: as in `read` and `write`.
        let work = || unsafe { work(&*self.pointer(), &*other.pointer()) };
        if ptr::eq(self, other) {
            run_away(py, [own], work)
        } else {
            run_away(py, [own, other.claim(false)], work)
        }
    }
}
