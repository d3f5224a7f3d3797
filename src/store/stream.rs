//! Stores to and from a stream of bytes: one section, a header and its words, for each store.

use std::io::{Read, Seek, SeekFrom, Write};

use super::{Store, check_opening};
use crate::error::{Cause, Result, require};
use crate::format::{HEADER_BYTES, Header, Kind, Seal};
use crate::options::{Options, Storage};

use crate::words::{Words, os};

/// Words pass through the checksum in pieces that stay in the second-level cache.
const PIECE_BYTES: usize = 256 << 10;

pub(crate) trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

pub(crate) trait Sink: Write + Seek {}
impl<T: Write + Seek> Sink for T {}

/// Takes the store of each section that is read, in turn.
pub(crate) type Collect<'a> = &'a mut dyn FnMut(Store) -> Result<()>;

fn piece_buffer(bytes: u64) -> Result<Vec<u8>> {
    let (mut buffer, len) = (Vec::new(), PIECE_BYTES.min(bytes as usize));
    buffer.try_reserve_exact(len)?;
    buffer.resize(len, 0);
    Ok(buffer)
}

/// The CRC-32 of `bytes` bytes, of which `fill` gives each piece, told where it starts.
fn checksum_pieces(bytes: u64, mut fill: impl FnMut(u64, &mut [u8]) -> Result<()>) -> Result<u32> {
    let (mut buffer, mut checksum) = (piece_buffer(bytes)?, crc32fast::Hasher::new());
    for first in (0..bytes).step_by(PIECE_BYTES) {
        let piece = &mut buffer[..PIECE_BYTES.min((bytes - first) as usize)];
        fill(first, piece)?;
        checksum.update(piece);
    }
    Ok(checksum.finalize())
}

/// The CRC-32 of the next `bytes` bytes.
pub(super) fn checksum(source: &mut dyn Source, bytes: u64) -> Result<u32> {
    checksum_pieces(bytes, |_, piece| Ok(source.read_exact(piece)?))
}

pub(crate) fn write(stores: &[&Store], sink: &mut dyn Sink) -> Result<()> {
    let (mut start, sections) = (0, stores.len());
    for (index, store) in stores.iter().enumerate() {
        // The watermark comes first: it must not speak for keys that arrive during the copy.
        let mut header = store.header((sections - 1 - index) as u32, Seal::Checksum(0));
        sink.seek(SeekFrom::Start(start + HEADER_BYTES as u64))?;
        // The copy gives the checksum and the sink the same bytes, even while other threads write.
        header.seal = Seal::Checksum(checksum_pieces(store.spec.bytes(), |first, piece| {
            store.export(first, piece);
            Ok(sink.write_all(piece)?)
        })?);
        write_header(sink, start, &header)?;
        start += store.spec.saved_bytes();
    }
    Ok(())
}

/// One write within one sector, so neither a kill nor a power cut leaves half a header.
pub(super) fn write_header(sink: &mut dyn Sink, start: u64, header: &Header) -> Result<()> {
    sink.seek(SeekFrom::Start(start))?;
    Ok(sink.write_all(&header.encode())?)
}

/// Reads the header at `start`, checks it against the length of `source`, and leaves that at the words.
pub(super) fn read_header(source: &mut dyn Source, start: u64, kind: Kind) -> Result<Header> {
    let available = source.seek(SeekFrom::End(0))?.saturating_sub(start);
    let bytes = &mut [0; HEADER_BYTES][..HEADER_BYTES.min(available as usize)];
    source.seek(SeekFrom::Start(start))?;
    source.read_exact(bytes)?;
    let header = Header::decode(bytes, kind)?;
    let needed = header.spec.saved_bytes();
    require(available >= needed, Cause::Truncated)?;
    require(available == needed || header.sections_after > 0, Cause::Corrupt)?;
    Ok(header)
}

/// The checksum that the words must have, if they were sealed. Fails if they are neither sealed nor trusted.
pub(super) fn expected_checksum(header: &Header, options: &Options) -> Result<Option<u32>> {
    check_opening(&header.spec, options)?;
    match header.seal {
        Seal::Checksum(checksum) => Ok(Some(checksum)),
        // Until the machine stops, the page cache has all that any writer wrote, dead or alive.
        Seal::Marked(boot) => {
            require(options.recover || boot == os::boot_id()?, Cause::NeedsRecovery).map(|()| None)
        }
    }
}

/// Collects the store that `open` makes of each section, given where its words start.
pub(super) fn read_sections(
    source: &mut dyn Source,
    kind: Kind,
    options: &Options,
    collect: Collect,
    open: impl Fn(&mut dyn Source, &Header, u64) -> Result<Store>,
) -> Result<()> {
    require(matches!(options.storage, Storage::Heap), Cause::Unsupported)?;
    let (mut start, mut promised) = (0, None);
    loop {
        let header = read_header(source, start, kind)?;
        require(promised.is_none_or(|promised| promised == header.sections_after), Cause::Corrupt)?;
        collect(open(source, &header, start + HEADER_BYTES as u64)?)?;
        if header.sections_after == 0 {
            return Ok(());
        }
        (start, promised) = (start + header.spec.saved_bytes(), Some(header.sections_after - 1));
    }
}

pub(crate) fn read(source: &mut dyn Source, kind: Kind, options: &Options, collect: Collect) -> Result<()> {
    require(!options.skip_checksum, Cause::Unsupported)?;
    read_sections(source, kind, options, collect, |source, header, _| {
        let expected = expected_checksum(header, options)?;
        let mut words = Words::zeroed(header.spec.words(), options.concurrent, options.level())?;
        let mut checksum = crc32fast::Hasher::new();
        for piece in words.bytes_mut().chunks_mut(PIECE_BYTES) {
            source.read_exact(piece)?;
            checksum.update(piece);
        }
        require(expected.is_none_or(|expected| expected == checksum.finalize()), Cause::Corrupt)?;
        Ok(Store::new(words, header, options))
    })
}
