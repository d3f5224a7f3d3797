//! Files mapped into memory: marked by the first writer to come, and sealed again by the last to leave.

use std::fs::File;
use std::path::Path;

use super::file::{self, Gate, WRITERS_BYTE};
use super::{Store, stream};
use crate::error::{Cause, Result, require};
use crate::format::{HEADER_BYTES, Header, Kind, Seal, Spec};
use crate::options::Options;

use crate::words::Words;
use crate::words::os::{self, Draft, FilePath, Lock};

/// How to map a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapMode {
    /// For queries only. They see what writers add later.
    Read,
    /// For reading and writing, shared with any number of threads and processes.
    Write,
}

pub(super) struct MappedFile {
    /// Taken only when dropping.
    file: Option<File>,
    kind: Kind,
    writer: bool,
}

impl MappedFile {
    /// Each use opens the file anew, so that threads and forked children exclude each other too.
    fn gate(&self, exclusive: bool) -> Result<Gate> {
        Ok(Gate::enter(os::reopen(self.file.as_ref().ok_or(Cause::Internal)?, exclusive)?, exclusive)?)
    }

    #[inline(never)]
    pub fn watermark(&self) -> Result<u64> {
        Ok(stream::read_header(&mut &self.gate(false)?.0, 0, self.kind)?.watermark)
    }

    /// Durably changes the watermark. Before raising it, flush the words that it speaks for.
    #[inline(never)]
    pub fn change_watermark(&self, change: impl Fn(u64) -> u64) -> Result<()> {
        let gate = self.gate(true)?;
        let header = stream::read_header(&mut &gate.0, 0, self.kind)?;
        let watermark = change(header.watermark);
        if watermark == header.watermark {
            return Ok(());
        }
        rewrite_header(&gate, &Header { watermark, ..header })
    }

    fn seal_if_last(&mut self) -> Result<()> {
        let gate = self.gate(true)?;
        // A forked child shares this lock, and then keeps it. So it is let go by closing, not by unlocking.
        self.file = None;
        if gate.has_writers()? {
            return Ok(());
        }
        gate.0.sync_data()?;
        let header = stream::read_header(&mut &gate.0, 0, self.kind)?;
        let seal = Seal::Checksum(stream::checksum(&mut &gate.0, header.spec.bytes())?);
        rewrite_header(&gate, &Header { seal, ..header })
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        if self.writer {
            // On failure the file stays marked, as if this process had been killed, which loses nothing.
            let _ = self.seal_if_last();
        }
    }
}

fn rewrite_header(gate: &Gate, header: &Header) -> Result<()> {
    stream::write_header(&mut &gate.0, 0, header)?;
    Ok(gate.0.sync_data()?)
}

/// Maps the section whose `header` was just read through `gate`.
fn map_section(
    gate: &Gate,
    header: &Header,
    words_start: u64,
    writer: bool,
    options: &Options,
) -> Result<Store> {
    let bytes = header.spec.bytes();
    if let Some(expected) = stream::expected_checksum(header, options)?.filter(|_| !options.skip_checksum) {
        require(stream::checksum(&mut &gate.0, bytes)? == expected, Cause::Corrupt)?;
    }
    let file = gate.0.try_clone()?;
    let words = Words::mapped(&file, words_start, header.spec.words(), writer, options.level())?;
    if writer {
        os::reserve(&file, words_start + bytes)?;
        os::lock(&file, WRITERS_BYTE, Lock::Shared)?;
        rewrite_header(gate, &Header { seal: Seal::Marked(os::boot_id()?), ..*header })?;
    }
    // Nothing may fail from here until the gate is left: dropping a writer enters the gate again.
    let file = (words_start == HEADER_BYTES as u64).then(|| MappedFile {
        file: Some(file),
        kind: header.spec.kind,
        writer,
    });
    Ok(Store { file, ..Store::new(words, header, options) })
}

pub(crate) fn map(
    path: &Path,
    mode: MapMode,
    kind: Kind,
    options: &Options,
    collect: stream::Collect,
) -> Result<()> {
    let writer = mode == MapMode::Write;
    require(!writer || kind != Kind::Growing, Cause::Unsupported)?;
    let gate = Gate::open(&FilePath::new(path)?, writer)?;
    stream::read_sections(&mut &gate.0, kind, options, collect, |_, header, start| {
        map_section(&gate, header, start, writer, options)
    })
}

/// Maps the file at `path` for writing. Of the processes that race to create it, one wins and all use its file.
pub(super) fn open_or_create(path: &Path, spec: Spec, options: &Options) -> Result<Store> {
    let path = FilePath::new(path)?.resolved()?;
    loop {
        if let Some(gate) = Gate::open_if_present(&path)? {
            let header = stream::read_header(&mut &gate.0, 0, spec.kind)?;
            require(header.spec.same_request(&spec), Cause::FileMismatch)?;
            return map_section(&gate, &header, HEADER_BYTES as u64, true, options);
        }
        let mut draft = Draft::new(&path, file::holds_secret(&spec))?;
        os::reserve(&draft.file, spec.saved_bytes())?;
        stream::write_header(&mut &draft.file, 0, &Header::empty(spec, Seal::Marked(os::boot_id()?)))?;
        file::install(&mut draft, false)?;
    }
}
