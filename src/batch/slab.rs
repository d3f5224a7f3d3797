//! Scratch space for items, and picking some of them out into it.

/// Items are staged this many at a time, within the first-level cache.
pub(crate) const SLAB: usize = 1024;

/// Lends scratch space for at least `wanted` values, or for a [`SLAB`], and clears little for a small batch.
#[inline(always)]
pub(crate) fn with_slab<T: Copy + Default>(wanted: usize, work: impl FnOnce(&mut [T])) {
    let (mut tiny, mut small, mut large);
    let slab: &mut [T] = if wanted <= 16 {
        tiny = [T::default(); 16];
        &mut tiny
    } else if wanted <= SLAB / 8 {
        small = [T::default(); SLAB / 8];
        &mut small
    } else {
        large = [T::default(); SLAB];
        &mut large
    };
    work(slab);
}

/// Runs `work` on only the items that are `chosen`, given their index and present answer.
#[inline(never)]
pub(super) fn among<A: Copy + Default>(
    items: &[u64],
    answers: &mut [A],
    chosen: impl Fn(usize, A) -> bool,
    work: &mut dyn FnMut(&[u64], &mut [A]),
) {
    with_slab(items.len(), |picked: &mut [u64]| {
        with_slab(items.len(), |origins: &mut [u16]| {
            with_slab(items.len(), |replies: &mut [A]| {
                for (slab, (items, answers)) in items.chunks(SLAB).zip(answers.chunks_mut(SLAB)).enumerate() {
                    let mut count = 0;
                    for (index, (&item, &answer)) in items.iter().zip(&*answers).enumerate() {
                        (picked[count], origins[count]) = (item, index as u16);
                        count += usize::from(chosen(slab * SLAB + index, answer));
                    }
                    work(&picked[..count], &mut replies[..count]);
                    for (&origin, &reply) in origins[..count].iter().zip(&*replies) {
                        answers[usize::from(origin)] = reply;
                    }
                }
            })
        })
    });
}

/// Asks again about the items whose answer is `doubtful`.
pub(crate) fn ask_again(
    items: &[u64],
    answers: &mut [bool],
    doubtful: bool,
    ask: &mut dyn FnMut(&[u64], &mut [bool]),
) {
    among(items, answers, move |_, answer| answer == doubtful, ask);
}
