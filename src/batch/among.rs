//! Work on only some of the items of a batch.

use crate::slab::{SLAB, Slab};

/// Runs `work` on only the items that are `chosen`, given their index, themselves and their present answer.
#[inline(always)]
pub(super) fn among<A: Copy + Default>(
    items: &[u64],
    answers: &mut [A],
    chosen: impl Fn(usize, u64, A) -> bool,
    mut work: impl FnMut(&[u64], &mut [A]),
) {
    let (mut picked, mut origins, mut replies) = (Slab::default(), Slab::default(), Slab::default());
    for (first, (items, answers)) in (0..).step_by(SLAB).zip(items.chunks(SLAB).zip(answers.chunks_mut(SLAB)))
    {
        let (picked, origins, mut count) = (picked.take(items.len()), origins.take(items.len()), 0);
        for (index, (&item, &answer)) in items.iter().zip(&*answers).enumerate() {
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
    items: &[u64],
    answers: &mut [bool],
    doubtful: bool,
    ask: &mut dyn FnMut(&[u64], &mut [bool]),
) {
    among(items, answers, move |_, _, answer| answer == doubtful, ask);
}
