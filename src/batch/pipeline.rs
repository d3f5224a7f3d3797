//! Visits memory for each item, and fetches it well ahead.

use std::convert::identity;
use std::ptr;

use arrayvec::ArrayVec;

use crate::simd::{inlined, prefetch, prefetch_to_write};
use crate::words::Word;

const AHEAD: usize = 32;
const FAR_AHEAD: usize = 192;

/// Whether `words` are too many to stay in a cache.
#[inline(always)]
pub(super) fn are_far<W>(words: &[W]) -> bool {
    size_of_val(words) > 8 << 20
}

/// How many items are being fetched while one is visited.
#[inline(always)]
pub(crate) fn ahead<W>(words: &[W]) -> usize {
    if are_far(words) { FAR_AHEAD } else { AHEAD }
}

/// Whether a visit only reads its line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Intent {
    Read,
    Write,
}

impl Intent {
    /// Whether `words` are so near this core that `visits` to a `Piece` each do better with no prefetching. The CPU
    /// overlaps short visits, to one word, and few visits by itself, so for those they may be further away.
    #[inline(always)]
    pub fn is_direct<W: Word, Piece>(self, words: &[W], visits: usize) -> bool {
        let near = match visits {
            _ if size_of::<Piece>() == size_of::<W>() => 4 << 20,
            0..=AHEAD => 2 << 20,
            _ => 256 << 10,
        };
        size_of_val(words) <= near && !(W::ATOMIC && self == Self::Write)
    }

    /// Starts to fetch `target`. A line that other cores share is claimed now, not while a write waits for it.
    #[inline(always)]
    pub fn prefetch<W: Word>(self, target: *const impl Sized) {
        if W::ATOMIC && self == Self::Write { prefetch_to_write(target) } else { prefetch(target) }
    }
}

/// Answers each item with `visit(locate(item))`, in order. `locate` gives a piece of `words`, with whatever else
/// `visit` needs to know. It runs well ahead of `visit`, and the piece is prefetched meanwhile.
#[inline(always)]
pub(crate) fn pipeline<'a, W: Word, Piece: 'a, Detail: Copy, A>(
    (words, intent): (&[W], Intent),
    items: &[u64],
    answers: &mut [A],
    locate: impl Fn(u64) -> (&'a Piece, Detail),
    visit: impl Fn((&'a Piece, Detail)) -> A,
) {
    if intent.is_direct::<W, Piece>(words, items.len()) {
        for (&item, answer) in items.iter().zip(answers) {
            *answer = visit(locate(item));
        }
        return;
    }
    let fetch = identity(inlined!(|item| {
        let place = locate(item);
        intent.prefetch::<W>(place.0);
        place
    }));
    let (head, rest) = items.split_at(items.len().min(ahead(words)));
    let mut ring = ArrayVec::<_, FAR_AHEAD>::new();
    for &item in head {
        ring.push(fetch(item));
    }
    let (early, late) = answers.split_at_mut(rest.len());
    let mut oldest = 0;
    for (items, answers) in rest.chunks(ahead(words)).zip(early.chunks_mut(ahead(words))) {
        for ((place, &item), answer) in ring.iter_mut().zip(items).zip(answers) {
            *answer = visit(*place);
            *place = fetch(item);
        }
        oldest = items.len();
    }
    for answer in late {
        oldest = if oldest < ring.len() { oldest } else { 0 };
        *answer = visit(ring[oldest]);
        oldest += 1;
    }
}

/// [`pipeline`] for items that are located eight at a time, on vectors.
#[inline(always)]
pub(crate) fn pipeline_by_eights<'a, W: Word, Piece: 'a, Detail, A>(
    (words, intent): (&[W], Intent),
    items: &[[u64; 8]],
    answers: &mut [A],
    locate: impl Fn([u64; 8]) -> ([&'a Piece; 8], Detail),
    visit: impl Fn(&([&'a Piece; 8], Detail)) -> A,
) {
    // Each stage starts from what an earlier step left in the ring, so none waits for a long chain of products.
    const LAG: usize = 2;
    const RING: usize = (2 * LAG + FAR_AHEAD / 8 + 1).next_power_of_two();
    let is_direct = intent.is_direct::<W, Piece>(words, 8 * items.len());
    let (fetch_lag, visit_lag) = (LAG.min(items.len()), (2 * LAG + ahead(words) / 8).min(items.len()));
    let mut ring = ArrayVec::<_, RING>::new();
    for step in 0..items.len() + visit_lag {
        if let Some(eight) = items.get(step) {
            // Amid so many other misses, the CPU's own prefetcher falls behind.
            prefetch(ptr::from_ref(eight).wrapping_add(128));
            let place = locate(*eight);
            match ring.get_mut(step % RING) {
                Some(old) => *old = place,
                None => ring.push(place),
            }
        }
        let due = step.wrapping_sub(fetch_lag);
        if !is_direct && due < items.len() {
            ring[due % RING].0.iter().for_each(inlined!(|&piece| intent.prefetch::<W>(piece)));
        }
        let due = step.wrapping_sub(visit_lag);
        if let Some(answer) = answers.get_mut(due) {
            *answer = visit(&ring[due % RING]);
        }
    }
}
