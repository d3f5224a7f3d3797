//! From a key to a 64-bit digest, and from a digest to a position. All of it is part of the file format.

use std::fmt;

use rapidhash::v3::{DEFAULT_RAPID_SECRETS, RapidSecrets, rapidhash_v3_inline};
use siphasher::sip::SipHasher13;

use crate::error::{Cause, Result, require};
use crate::simd::{prefetch, quads};

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
const STIR: u64 = 0xd6e8_feb8_6659_fd93;

/// How keys become digests.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum HashFunction {
    /// Fast, but whoever knows the seed can craft keys that collide.
    #[default]
    Fast,
    /// SipHash-1-3 under a secret key, for keys that strangers choose.
    Sip([u8; 16]),
    /// None: the caller passes its own hashes, as [`KeyHash::caller`].
    Caller,
}

impl fmt::Debug for HashFunction {
    /// Leaves the secret out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fast => "Fast",
            Self::Sip(_) => "Sip(..)",
            Self::Caller => "Caller",
        })
    }
}

/// A key that is already hashed, and by what. Structures with another hash function or seed refuse it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyHash {
    /// The hash.
    pub value: u64,
    /// Identifies the hash function and seed. 0 is none.
    pub origin: u64,
}

impl KeyHash {
    pub(crate) const CALLER: u64 = 1;

    /// A hash that the caller computed. It is remixed, so a weak one works if it differs between keys.
    pub fn caller(value: u64) -> Self {
        Self { value, origin: Self::CALLER }
    }
}

/// What a key is, whatever type it came in.
#[derive(Clone, Copy, Debug)]
pub enum KeyValue<'a> {
    /// Any bytes; text is its UTF-8.
    Bytes(&'a [u8]),
    /// An integer, widened to 64 bits.
    Integer(u64),
    /// A key that is already hashed.
    Hash(KeyHash),
}

/// A hash function and its seed, ready to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hasher {
    function: HashFunction,
    seed: u64,
    salt: u64,
    origin: u64,
}

impl Hasher {
    pub(crate) fn new(function: HashFunction, seed: u64) -> Self {
        let salt = RapidSecrets::seed_cpp(seed).seed;
        // The top bit keeps these apart from "none" and "caller".
        let origin = match function {
            HashFunction::Fast => salt | 1 << 63,
            HashFunction::Sip(key) => (sip(&key, b"bitsift origin") ^ salt) | 1 << 63,
            HashFunction::Caller => KeyHash::CALLER,
        };
        Self { function, seed, salt, origin }
    }

    /// The hash function.
    #[inline(always)]
    pub fn function(&self) -> HashFunction {
        self.function
    }

    /// The seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Hashes a key once, for any structure with the same function and seed.
    #[inline(always)]
    pub fn hash(&self, key: KeyValue) -> Result<KeyHash> {
        Ok(KeyHash { value: self.digest(key)?, origin: self.origin })
    }

    /// What [`mix`] is seeded with for a key's `round`th position.
    pub(crate) fn salt(&self, round: u32) -> u64 {
        self.salt.wrapping_add(GOLDEN.wrapping_mul(round.into()))
    }

    #[inline(always)]
    pub(crate) fn accepts(&self, key: KeyValue) -> Result<()> {
        let accepted = match key {
            KeyValue::Hash(hash) => hash.origin == self.origin,
            _ => self.function != HashFunction::Caller,
        };
        require(accepted, Cause::HashMismatch)
    }

    /// The digest, if it takes only a few instructions and no call.
    #[inline(always)]
    pub(crate) fn quick_digest(&self, key: KeyValue) -> Option<u64> {
        match key {
            KeyValue::Hash(hash) => (hash.origin == self.origin).then_some(hash.value),
            _ if !matches!(self.function, HashFunction::Fast) => None,
            KeyValue::Bytes(bytes) => short(bytes, self.salt),
            KeyValue::Integer(integer) => Some(integer),
        }
    }

    #[inline(always)]
    pub(crate) fn digest(&self, key: KeyValue) -> Result<u64> {
        match self.quick_digest(key) {
            Some(digest) => Ok(digest),
            None => Ok(self.slow_digest(key).ok_or(Cause::HashMismatch)?),
        }
    }

    #[inline(always)]
    fn slow_digest(&self, key: KeyValue) -> Option<u64> {
        match key {
            KeyValue::Bytes(bytes) => self.long_digest(bytes),
            KeyValue::Integer(integer) => self.long_digest(&integer.to_le_bytes()),
            KeyValue::Hash(_) => None,
        }
    }

    #[inline(never)]
    fn long_digest(&self, bytes: &[u8]) -> Option<u64> {
        match &self.function {
            HashFunction::Fast => Some(rapid(bytes, &secrets(self.salt))),
            HashFunction::Sip(key) => Some(sip(key, bytes)),
            HashFunction::Caller => None,
        }
    }

    /// Fills `digests` for the keys `key(0)`, `key(1)` and so on, which must be acceptable.
    #[inline(always)]
    pub fn digest_each<'a>(&self, digests: &mut [u64], key: impl Fn(usize) -> KeyValue<'a> + Copy) {
        if self.function != HashFunction::Fast {
            for (index, digest) in digests.iter_mut().enumerate() {
                *digest = self.digest(key(index)).unwrap_or_default();
            }
            return;
        }
        // Short keys overlap their cache misses by themselves. Long ones fill the CPU's window too soon.
        const AHEAD: usize = 16;
        // The CPU's own prefetcher follows longer keys, and does worse with help.
        const LONGEST_FETCHED: usize = 256;
        let (secrets, count) = (secrets(self.salt), digests.len());
        let mut index = 0;
        while index < count {
            match key(index) {
                KeyValue::Bytes(bytes) if quads(bytes).is_none() => {
                    if let KeyValue::Bytes(coming @ [.., last]) = key((index + AHEAD).min(count - 1))
                        && coming.len() <= LONGEST_FETCHED
                    {
                        prefetch(coming.as_ptr());
                        prefetch(last);
                    }
                    digests[index] = rapid(bytes, &secrets);
                    index += 1;
                }
                _ => index = digest_short_keys(digests, index, self.salt, key),
            }
        }
    }
}

/// Goes from `first` up to a key that needs rapidhash, and returns where that is. Out of line and with no call
/// in it, this loop keeps all that it needs in registers.
#[inline(never)]
fn digest_short_keys<'a>(
    digests: &mut [u64],
    first: usize,
    salt: u64,
    key: impl Fn(usize) -> KeyValue<'a>,
) -> usize {
    for (index, digest) in (first..).zip(&mut digests[first..]) {
        *digest = match key(index) {
            KeyValue::Bytes(bytes) => match short(bytes, salt) {
                Some(digest) => digest,
                None => return index,
            },
            KeyValue::Integer(value) | KeyValue::Hash(KeyHash { value, .. }) => value,
        };
    }
    digests.len()
}

#[inline(never)]
fn sip(key: &[u8; 16], bytes: &[u8]) -> u64 {
    SipHasher13::new_with_key(key).hash(bytes)
}

#[inline(always)]
fn secrets(salt: u64) -> RapidSecrets {
    RapidSecrets { seed: salt, ..DEFAULT_RAPID_SECRETS }
}

#[inline(never)]
fn rapid(bytes: &[u8], secrets: &RapidSecrets) -> u64 {
    rapidhash_v3_inline::<true, false, false>(bytes, secrets)
}

/// For 4 to 16 bytes, the length of most words. rapidhash branches at 8 bytes, which real text mispredicts
/// for a third of its keys; four overlapping reads cover all these lengths with no branch.
#[inline(always)]
fn short(bytes: &[u8], salt: u64) -> Option<u64> {
    let [first, second, third, last] = quads(bytes)?.map(u64::from);
    let (front, back) = (first | second << 32, third | last << 32);
    let length = (bytes.len() as u64).wrapping_mul(GOLDEN);
    Some(fold(front ^ STIR, back ^ salt ^ length))
}

/// Both halves of a product, XORed, so that every bit of each factor reaches every bit of the result.
#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

/// Spreads a digest, however regular, over 64 bits. Products that keep only their low half are not enough:
/// they leave keys that differ only in their high bits on a lattice.
#[inline(always)]
pub(crate) fn mix(digest: u64, salt: u64) -> u64 {
    fold(digest ^ salt, STIR).wrapping_mul(STIR)
}

/// Scales a hash to `0..count`, by its high bits.
#[inline(always)]
pub(crate) fn reduce(hash: u64, count: u64) -> u64 {
    ((u128::from(hash) * u128::from(count)) >> 64) as u64
}
