//! Saving and loading by path, and the two advisory locks that keep processes from losing each other's keys.

use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::Path;

use super::Store;
use super::stream::{self, Collect};
use crate::error::{Cause, Result, require};
use crate::format::{Kind, Spec};
use crate::hash::HashFunction;
use crate::options::Options;

use crate::words::os::{self, Draft, FilePath, Lock};

/// Locked briefly: shared to read the header or check the words, exclusive to change the header or the name.
const GATE_BYTE: u8 = 0;
/// Every writable mapping has a shared lock on this byte for as long as it lives.
pub(super) const WRITERS_BYTE: u8 = 1;

/// A file, with the lock on [`GATE_BYTE`].
pub(super) struct Gate(pub File);

impl Gate {
    pub fn enter(file: File, exclusive: bool) -> io::Result<Self> {
        os::lock(&file, GATE_BYTE, if exclusive { Lock::Exclusive } else { Lock::Shared })?;
        Ok(Self(file))
    }

    pub fn open(path: &FilePath, exclusive: bool) -> io::Result<Self> {
        loop {
            // A save may replace the file while this waits. Writes to the old one would vanish.
            let gate = Self::enter(path.open(exclusive)?, exclusive)?;
            if !exclusive || path.leads_to(&gate.0)? {
                return Ok(gate);
            }
        }
    }

    pub fn open_if_present(path: &FilePath) -> io::Result<Option<Self>> {
        match Self::open(path, true) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            gate => gate.map(Some),
        }
    }

    pub fn has_writers(&self) -> io::Result<bool> {
        os::is_locked(&self.0, WRITERS_BYTE)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        // Closing is not enough: a mapping or a forked child may hold the same opening.
        let _ = os::lock(&self.0, GATE_BYTE, Lock::Released);
    }
}

pub(super) fn holds_secret(spec: &Spec) -> bool {
    matches!(spec.hasher.function(), HashFunction::Sip(_))
}

/// Gives `draft` its name, and lets nobody write to it until the name is durable.
pub(super) fn install(draft: &mut Draft, replace: bool) -> Result<bool> {
    let _gate = Gate::enter(draft.file.try_clone()?, true)?;
    Ok(draft.install(replace)?)
}

/// The file that a save to `path` would replace, if there is one and no writer has it.
fn replaceable(path: &FilePath) -> Result<Option<Gate>> {
    let old = Gate::open_if_present(path)?;
    if let Some(old) = &old {
        require(!old.has_writers()?, Cause::Busy)?;
    }
    Ok(old)
}

/// A file whose bytes set off for the disk while later ones are still being written.
struct Eager<'a> {
    file: &'a File,
    pending: usize,
}

impl Write for Eager<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STRIDE: usize = 16 << 20;
        if self.pending >= STRIDE {
            os::start_writing_back(self.file);
            self.pending = 0;
        }
        self.file.write(bytes).inspect(|written| self.pending += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Eager<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

pub(crate) fn save(stores: &[&Store], path: &Path) -> Result<()> {
    let path = FilePath::new(path)?.resolved()?;
    // The draft of a replacement stays private until it takes the old file's permissions.
    let private = replaceable(&path)?.is_some() || holds_secret(&stores[0].spec);
    let mut draft = Draft::new(&path, private)?;
    stream::write(stores, &mut Eager { file: &draft.file, pending: 0 })?;
    // The slow part, done before readers of the old file are made to wait.
    draft.file.sync_data()?;
    loop {
        let old = replaceable(&path)?;
        if let Some(old) = &old {
            draft.copy_access_from(&old.0.metadata()?)?;
        }
        if install(&mut draft, old.is_some())? {
            return Ok(());
        }
    }
}

pub(crate) fn load(path: &Path, kind: Kind, options: &Options, collect: Collect) -> Result<()> {
    let gate = Gate::open(&FilePath::new(path)?, false)?;
    stream::read(&mut &gate.0, kind, options, collect)
}
