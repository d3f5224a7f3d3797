//! Visits memory for each item, and fetches it well ahead.

use std::convert::identity;

use arrayvec::ArrayVec;

use crate::simd::{inlined, prefetch, prefetch_to_write};
use crate::words::Word;

/// How many items are being fetched while one is visited.
const AHEAD: usize = 32;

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
    let (head, rest) = items.split_at(items.len().min(AHEAD));
    let mut ring = ArrayVec::<_, AHEAD>::new();
    for &item in head {
        ring.push(fetch(item));
    }
    let (early, late) = answers.split_at_mut(rest.len());
    for (items, answers) in rest.chunks(AHEAD).zip(early.chunks_mut(AHEAD)) {
        for ((place, &item), answer) in ring.iter_mut().zip(items).zip(answers) {
            *answer = visit(*place);
            *place = fetch(item);
        }
    }
    for (step, answer) in late.iter_mut().enumerate() {
        *answer = visit(ring[(rest.len() + step) % AHEAD]);
    }
}
