//! Work on only some of the items of a batch.

use fearless_simd::{mask16x8, mask64x8, u8x16, u16x8};

use crate::simd::{Level, Line, Simd, SimdBase, SimdMask, inlined};
use crate::slab::{SLAB, Slab};

/// Room for the chosen items of a slab, and for their indices in it.
type Room<'a> = (&'a mut [u64], &'a mut [u16]);

/// Runs `work` on only the items that are `chosen`, given their index, themselves and their present answer.
#[inline(always)]
pub(super) fn among<A: Copy + Default>(
    items: &[u64],
    answers: &mut [A],
    chosen: impl Fn(usize, u64, A) -> bool,
    work: impl FnMut(&[u64], &mut [A]),
) {
    among_picked(items, answers, |_, _, _| (0, 0), chosen, work);
}

/// [`among`], where `start` picks from the first items of each slab, and says how many it has seen and picked.
#[inline(always)]
fn among_picked<A: Copy + Default>(
    items: &[u64],
    answers: &mut [A],
    start: impl Fn(&[u64], &[A], Room) -> (usize, usize),
    chosen: impl Fn(usize, u64, A) -> bool,
    mut work: impl FnMut(&[u64], &mut [A]),
) {
    let (mut picked, mut origins, mut replies) = (Slab::default(), Slab::default(), Slab::default());
    for (first, (items, answers)) in (0..).step_by(SLAB).zip(items.chunks(SLAB).zip(answers.chunks_mut(SLAB)))
    {
        let (picked, origins) = (picked.take(items.len()), origins.take(items.len()));
        let (seen, mut count) = start(items, answers, (picked, origins));
        for (index, (&item, &answer)) in (seen..).zip(items[seen..].iter().zip(&answers[seen..])) {
            (picked[count], origins[count]) = (item, index as u16);
            count += usize::from(chosen(first + index, item, answer));
        }
        if count > 0 {
            let replies = &mut replies.take(items.len())[..count];
            work(&picked[..count], replies);
            origins.iter().zip(replies).for_each(|(&origin, reply)| answers[usize::from(origin)] = *reply);
        }
    }
}

/// Asks again about the items whose answer is `doubtful`.
#[inline(never)]
pub(crate) fn ask_again(
    level: Level,
    items: &[u64],
    answers: &mut [bool],
    doubtful: bool,
    ask: &mut dyn FnMut(&[u64], &mut [bool]),
) {
    let start = |items: &[u64], answers: &[bool], room: Room| match level.avx512() {
        Some(simd) => simd.vectorize(inlined!(move || pick_eights(simd, items, answers, doubtful, room))),
        None => (0, 0),
    };
    among_picked(items, answers, start, move |_, _, answer| answer == doubtful, ask);
}

#[inline(always)]
fn pick_eights(
    simd: impl Simd,
    items: &[u64],
    answers: &[bool],
    doubtful: bool,
    (picked, origins): Room,
) -> (usize, usize) {
    let (mut indices, mut count) = (u16x8::from_fn(simd, inlined!(|at| at as u16)), 0);
    for (&items, answers) in items.as_chunks().0.iter().zip(answers.as_chunks::<8>().0) {
        let answers = u8x16::load_array(simd, bytemuck::cast([answers.map(u8::from), [0; 8]]));
        let mask = answers.simd_eq(u8::from(doubtful)).to_bitmask() & 0xff;
        let items = Line::load_array(simd, items).compress(mask64x8::from_bitmask(simd, mask));
        items.store_slice(&mut picked[count..][..8]);
        indices.compress(mask16x8::from_bitmask(simd, mask)).store_slice(&mut origins[count..][..8]);
        (indices, count) = (indices + 8, count + mask.count_ones() as usize);
    }
    (items.len() / 8 * 8, count)
}
