//! Memory: a run of 64-bit words, wherever it lives and however it is shared.
#![allow(unsafe_code)]

pub(crate) mod os;
mod threads;
mod word;

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::fs::File;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapOptions, MmapRaw};

use crate::error::{Cause, Result, require};
use crate::hash::reduce;
use crate::simd::{LINE_WORDS, Level, Line, Select, Simd, SimdBase, inlined};
pub use threads::Shared;
pub(crate) use threads::{Freeze, spread};
pub(crate) use word::Word;

/// The alignment of a structure's words: one cache line.
pub const ALIGNMENT: usize = 64;
const WORD_BYTES: usize = size_of::<u64>();
/// From this size up, words are whole pages, which the kernel zeroes only when they are first touched.
const HUGE_PAGE: usize = 2 << 20;

/// Memory that the caller owns, lent to a structure.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    start: NonNull<u8>,
    bytes: usize,
    writable: bool,
}

impl Memory {
    /// Lends `bytes` bytes at `start`.
    ///
    /// # Safety
    /// They must be readable, and writable if `writable`, as long as any structure made in them lives. Until
    /// then, other threads and processes may touch them only as the structure's own sharing rules allow.
    pub unsafe fn new(start: NonNull<u8>, bytes: usize, writable: bool) -> Self {
        Self { start, bytes, writable }
    }
}

enum Owner {
    Heap(Layout),
    Pages(MmapRaw),
    File(MmapRaw),
    Caller,
}

/// Writes go through `&self`, so this is `Send` but not `Sync`. Every write must follow [`Words::writable`].
pub(crate) struct Words {
    start: NonNull<u64>,
    len: usize,
    /// `len` if the words are plain and writable, or else 0: one bounds check then proves both.
    private_len: usize,
    atomic: bool,
    writable: bool,
    frozen: bool,
    owner: Owner,
    pub level: Level,
}

// SAFETY: the words are owned, or lent under the contract of `Memory::new`; no thread-local state is involved.
unsafe impl Send for Words {}

impl Words {
    fn new(start: NonNull<u8>, len: usize, owner: Owner, atomic: bool, writable: bool, level: Level) -> Self {
        let mut words =
            Self { start: start.cast(), len, private_len: 0, atomic, writable, frozen: false, owner, level };
        words.set_len(len);
        words
    }

    fn set_len(&mut self, len: usize) {
        self.len = len;
        self.private_len = if !self.atomic && self.writable().is_ok() { len } else { 0 };
    }

    pub fn zeroed(len: usize, atomic: bool, level: Level) -> Result<Self> {
        Self::allocate(len, atomic, level, alloc::alloc_zeroed)
    }

    /// Panics if the words are atomic.
    pub fn copy_plain(&self) -> Result<Self> {
        let (words, copy) = (self.plain(), Self::allocate(self.len, false, self.level, alloc::alloc)?);
        // SAFETY: the copy is new, and as long. This initialises it before anything reads it.
        unsafe { copy.start.as_ptr().copy_from_nonoverlapping(words.as_ptr().cast(), words.len()) };
        Ok(copy)
    }

    fn allocate(
        len: usize,
        atomic: bool,
        level: Level,
        on_heap: unsafe fn(Layout) -> *mut u8,
    ) -> Result<Self> {
        let bytes = len.max(1) * WORD_BYTES;
        let (start, owner) = if bytes < HUGE_PAGE {
            let layout = Layout::from_size_align(bytes, ALIGNMENT).map_err(|_| Cause::TooLarge)?;
            // SAFETY: the layout is not empty.
            (unsafe { on_heap(layout) }, Owner::Heap(layout))
        } else {
            // Linux aligns a mapping for huge pages if its length is a multiple of their size.
            let mapped = bytes.next_multiple_of(HUGE_PAGE);
            let pages =
                MmapRaw::from(MmapOptions::new().len(mapped).map_anon().map_err(|_| Cause::NoMemory)?);
            os::advise_huge_pages(&pages, bytes - bytes % HUGE_PAGE);
            (pages.as_mut_ptr(), Owner::Pages(pages))
        };
        Ok(Self::new(NonNull::new(start).ok_or(Cause::NoMemory)?, len, owner, atomic, true, level))
    }

    pub fn lent(memory: Memory, len: usize, alignment: usize, atomic: bool, level: Level) -> Result<Self> {
        require(memory.start.addr().get().is_multiple_of(alignment), Cause::Misaligned)?;
        require(memory.bytes / WORD_BYTES >= len, Cause::BufferTooSmall)?;
        Ok(Self::new(memory.start, len, Owner::Caller, atomic, memory.writable, level))
    }

    /// Always atomic, even when read-only: a writer may map the same file at any time.
    pub fn mapped(file: &File, offset: u64, len: usize, writable: bool, level: Level) -> Result<Self> {
        let mut options = MmapOptions::new();
        options.offset(offset).len(len * WORD_BYTES);
        let pages = if writable { options.map_raw(file) } else { options.map_raw_read_only(file) }?;
        let start = NonNull::new(pages.as_mut_ptr()).ok_or(Cause::NoMemory)?;
        Ok(Self::new(start, len, Owner::File(pages), true, writable, level))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_atomic(&self) -> bool {
        self.atomic
    }

    #[inline(always)]
    pub fn writable(&self) -> Result<()> {
        require(self.writable && !self.frozen, Cause::ReadOnly)
    }

    #[cfg(feature = "capi")]
    pub fn as_ptr(&self) -> *mut u64 {
        self.start.as_ptr()
    }

    /// The words if they are plain and writable, or else none of them.
    #[inline(always)]
    pub fn private(&self) -> &[Cell<u64>] {
        // SAFETY: `private_len` is at most `len`, and is 0 if another thread may be using the words.
        unsafe { slice::from_raw_parts(self.start.as_ptr().cast(), self.private_len) }
    }

    /// Panics if the words are atomic.
    #[inline(always)]
    pub fn plain(&self) -> &[Cell<u64>] {
        assert!(!self.atomic);
        // SAFETY: the words are valid, and nobody writes plain words while another thread uses them.
        unsafe { slice::from_raw_parts(self.start.as_ptr().cast(), self.len) }
    }

    /// Right for plain words too, so that a call on one operand of each kind needs no kernel of its own.
    #[inline(always)]
    pub fn atomic(&self) -> &[AtomicU64] {
        // SAFETY: the words are valid and aligned, and any write that may race with these is atomic.
        unsafe { slice::from_raw_parts(self.start.as_ptr().cast(), self.len) }
    }

    /// Panics unless the words are allocated here.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        assert!(self.capacity().is_some());
        // SAFETY: `self` owns the words, and is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr().cast(), self.len * WORD_BYTES) }
    }

    /// How many words there is room for, if the memory is its own.
    pub fn capacity(&self) -> Option<usize> {
        match &self.owner {
            Owner::Heap(layout) => Some(layout.size() / WORD_BYTES),
            Owner::Pages(pages) => Some(pages.len() / WORD_BYTES),
            Owner::File(_) | Owner::Caller => None,
        }
    }

    /// Changes the length, in amortised constant time per word. New words are zero.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        let (old_len, capacity) = (self.len, self.capacity().ok_or(Cause::Unsupported)?);
        if (capacity / 4..=capacity).contains(&len) {
            self.set_len(len);
            self.bytes_mut()[old_len.min(len) * WORD_BYTES..].fill(0);
            return Ok(());
        }
        let roomy = if len > capacity { len.max(2 * capacity) } else { len };
        let mut moved = Self::zeroed(roomy, self.atomic, self.level)
            .or_else(|_| Self::zeroed(len, self.atomic, self.level))?;
        let kept = old_len.min(len) * WORD_BYTES;
        moved.bytes_mut()[..kept].copy_from_slice(&self.bytes_mut()[..kept]);
        moved.set_len(len);
        *self = moved;
        Ok(())
    }

    /// Word `index`, without the cost of choosing a vector level.
    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        self.atomic()[index].get()
    }

    /// [`Word::change`] on word `index`, without the cost of choosing a vector level.
    #[inline(always)]
    pub fn change(&self, index: usize, change: impl Fn(u64) -> u64) -> Result<u64> {
        if let Some(word) = self.private().get(index) {
            return Ok(word.change(change));
        }
        self.writable()?;
        Ok(self.atomic().get(index).ok_or(Cause::OutOfRange)?.change(change))
    }

    /// Waits until the words of a mapped file are on disk.
    pub fn flush(&self) -> Result<()> {
        match &self.owner {
            Owner::File(pages) if self.writable => Ok(pages.flush()?),
            _ => Ok(()),
        }
    }
}

impl Drop for Words {
    fn drop(&mut self) {
        if let Owner::Heap(layout) = self.owner {
            // SAFETY: `allocate` made `start` with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr().cast(), layout) }
        }
    }
}

/// The element of `all` that `hash` falls on, by [`reduce`], with no bounds check in a loop. Panics if there is none.
#[inline(always)]
pub(crate) fn pick<T>(all: &[T], hash: u64) -> &T {
    assert!(!all.is_empty());
    // SAFETY: `reduce` returns less than any count above zero.
    unsafe { all.get_unchecked(reduce(hash, all.len() as u64) as usize) }
}

/// Spares, to be picked in place of the elements that lie outside a range.
pub(crate) type StandIn<'a, T> = Option<(Range<usize>, &'a [T; LINE_WORDS])>;

/// [`pick`] for each of `hashes`. Panics if there are no elements, or 2^32 or more.
#[inline(always)]
pub(crate) fn pick_each<'a, T, S: Simd>(
    all: &'a [T],
    hashes: Line<S>,
    stand_in: StandIn<'a, T>,
) -> [&'a T; LINE_WORDS] {
    let address = |element: *const T| element.expose_provenance() as u64;
    let count =
        u32::try_from(all.len()).ok().filter(|&count| count > 0).expect("there are some, not too many");
    let indices = reduce(hashes, count.into());
    let mut addresses = indices * size_of::<T>() as u64 + address(all.as_ptr());
    if let Some((range, spares)) = stand_in {
        let spares = Line::from_fn(hashes.simd, inlined!(|lane| address(&spares[lane])));
        addresses = (indices - range.start as u64).simd_lt(range.len() as u64).select(addresses, spares);
    }
    // SAFETY: each is the address of a spare or, as in `pick`, of an element.
    addresses.to_array().map(inlined!(|address| unsafe { &*ptr::with_exposed_provenance(address as usize) }))
}

/// The eight words from `first` on, for the price of one comparison.
#[inline(always)]
pub(crate) fn line_from<W>(words: &[W], first: usize) -> Option<&[W; LINE_WORDS]> {
    // SAFETY: the condition leaves room for all eight.
    (first < words.len().saturating_sub(LINE_WORDS - 1))
        .then(|| unsafe { &*words.as_ptr().add(first).cast() })
}

/// Evaluates `$kernel` at the level of the first [`Words`], with each name bound to a slice of [`Word`]s.
/// Only a `wide` kernel, on plain words, has a copy for AVX-512; the others run their AVX2 copy there.
macro_rules! with_words {
    ($width:ident: $first:expr, |$simd:ident, $a:ident| $kernel:expr) => {
        $crate::words::with_words!(@each $width, $simd, $kernel, $a = $first)
    };
    ($width:ident: $first:expr, $second:expr, |$simd:ident, $a:ident, $b:ident| $kernel:expr) => {
        $crate::words::with_words!(@each $width, $simd, $kernel, $a = $first, $b = $second)
    };
    (@each $width:ident, $simd:ident, $kernel:expr, $($name:ident = $words:expr),+) => {{
        $(let $name: &$crate::words::Words = $words;)+
        let level = [$($name.level),+][0];
        if $($name.is_atomic())||+ {
            $(let $name = $name.atomic();)+
            $crate::simd::dispatch!(narrow: level, |$simd| $kernel)
        } else {
            $(let $name = $name.plain();)+
            $crate::simd::dispatch!($width: level, |$simd| $kernel)
        }
    }};
}
pub(crate) use with_words;

/// [`with_words!`] for a kernel that only reads, and is worth no copies for plain words. It is `narrow` unless marked.
macro_rules! read_words {
    ($width:ident: $words:expr, |$simd:ident, $name:ident| $kernel:expr) => {{
        let (level, $name) = ($words.level, $words.atomic());
        $crate::simd::dispatch!($width: level, |$simd| $kernel)
    }};
    ($words:expr, |$simd:ident, $name:ident| $kernel:expr) => {
        $crate::words::read_words!(narrow: $words, |$simd, $name| $kernel)
    };
}
pub(crate) use read_words;
