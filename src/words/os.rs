//! Every call that only Unix has. A port to another system replaces this file.
//!
//! Paths, temporary files and threads are handled here because `std` and `tempfile` allocate for them, and
//! abort when memory runs out. Nothing in this file allocates.

use std::ffi::{CStr, c_int, c_void};
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, fchown};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::time::SystemTime;
use std::{mem, process, ptr, thread};

use arrayvec::ArrayVec;
use memmap2::{Advice, MmapRaw};

const PATH_MAX: usize = libc::PATH_MAX as usize;
const MAX_SYMLINKS: usize = 40;

fn errno(number: c_int) -> io::Error {
    io::Error::from_raw_os_error(number)
}

/// Makes a system call, again if a signal interrupts it.
fn call(mut system_call: impl FnMut() -> c_int) -> io::Result<c_int> {
    loop {
        match system_call() {
            -1 if io::Error::last_os_error().kind() == ErrorKind::Interrupted => {}
            -1 => return Err(io::Error::last_os_error()),
            result => return Ok(result),
        }
    }
}

#[cfg(feature = "capi")]
pub fn set_errno(number: c_int) {
    // SAFETY: the location is this thread's own `errno`.
    unsafe { *libc::__errno_location() = number }
}

#[cfg(feature = "capi")]
pub fn path_from_c(path: &CStr) -> &Path {
    std::ffi::OsStr::from_bytes(path.to_bytes()).as_ref()
}

/// Differs each time that the machine starts.
pub fn boot_id() -> io::Result<[u8; 36]> {
    let mut id = [0; 36];
    File::open("/proc/sys/kernel/random/boot_id")?.read_exact(&mut id)?;
    Ok(id)
}

pub fn advise_huge_pages(pages: &MmapRaw, bytes: usize) {
    // Only a hint: a kernel without huge pages refuses it, and all else works.
    let _ = pages.advise_range(Advice::HugePage, 0, bytes);
}

/// A path on the stack, with its final NUL.
pub struct FilePath(ArrayVec<u8, PATH_MAX>);

impl FilePath {
    #[inline(never)]
    fn from_parts(parts: &[&[u8]]) -> io::Result<Self> {
        let mut path = ArrayVec::new();
        for part in parts.iter().chain([&&b"\0"[..]]) {
            path.try_extend_from_slice(part).map_err(|_| errno(libc::ENAMETOOLONG))?;
        }
        CStr::from_bytes_with_nul(&path).map_err(|_| errno(libc::EINVAL))?;
        Ok(Self(path))
    }

    pub fn new(path: &Path) -> io::Result<Self> {
        Self::from_parts(&[path.as_os_str().as_bytes()])
    }

    fn as_ptr(&self) -> *const libc::c_char {
        self.0.as_ptr().cast()
    }

    fn sibling(&self, name: &[u8]) -> io::Result<Self> {
        let directory = self.0.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
        Self::from_parts(&[if name.starts_with(b"/") { &[] } else { &self.0[..directory] }, name])
    }

    /// Where the symbolic link at this path leads, whether or not a file is there.
    pub fn resolved(mut self) -> io::Result<Self> {
        let mut target = [0u8; PATH_MAX];
        for _ in 0..MAX_SYMLINKS {
            // SAFETY: the path is a C string, and `target` has the length given.
            let len = unsafe { libc::readlink(self.as_ptr(), target.as_mut_ptr().cast(), PATH_MAX) };
            let Ok(len) = usize::try_from(len) else { return Ok(self) };
            self = self.sibling(&target[..len])?;
        }
        Err(errno(libc::ELOOP))
    }

    fn open_with(&self, flags: c_int, mode: libc::mode_t) -> io::Result<File> {
        // SAFETY: the path is a C string.
        let descriptor = call(|| unsafe { libc::open(self.as_ptr(), flags | libc::O_CLOEXEC, mode) })?;
        // SAFETY: the descriptor is new, so nothing else owns it.
        Ok(unsafe { File::from_raw_fd(descriptor) })
    }

    /// Opens a regular file. A pipe or a device is refused, without waiting for it.
    pub fn open(&self, writable: bool) -> io::Result<File> {
        let access = if writable { libc::O_RDWR } else { libc::O_RDONLY };
        let file = self.open_with(access | libc::O_NONBLOCK | libc::O_NOCTTY, 0)?;
        match file.metadata()?.file_type() {
            kind if kind.is_file() => Ok(file),
            kind => Err(errno(if kind.is_dir() { libc::EISDIR } else { libc::EINVAL })),
        }
    }

    /// Whether this path still leads to `file`.
    pub fn leads_to(&self, file: &File) -> io::Result<bool> {
        let (here, there) = (self.open(false)?.metadata()?, file.metadata()?);
        Ok((here.dev(), here.ino()) == (there.dev(), there.ino()))
    }
}

/// A path that leads to `file`, whatever its name is now, and even if it has none.
fn path_to(file: &File) -> io::Result<FilePath> {
    let mut path = ArrayVec::<u8, 32>::new();
    write!(path, "/proc/self/fd/{}", file.as_raw_fd())?;
    FilePath::from_parts(&[&path])
}

/// Opens `file` again, with locks that are shared with nobody: not even by `fork`.
pub fn reopen(file: &File, writable: bool) -> io::Result<File> {
    path_to(file)?.open(writable)
}

/// Reserves disk space, so that a write to a mapping cannot fail for lack of it.
pub fn reserve(file: &File, bytes: u64) -> io::Result<()> {
    // SAFETY: takes no pointers.
    match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, bytes as libc::off_t) } {
        0 => Ok(()),
        libc::EINTR => reserve(file, bytes),
        number => Err(errno(number)),
    }
}

/// A file that will take its target's name, and vanishes if it does not.
pub struct Draft<'a> {
    pub file: File,
    /// None until it is installed, so that a kill leaves nothing behind.
    path: Option<FilePath>,
    target: &'a FilePath,
    directory: File,
}

/// Lets `create` make something beside `target`, under a name that is free.
fn under_free_name<T>(
    target: &FilePath,
    create: impl Fn(&FilePath) -> io::Result<T>,
) -> io::Result<(T, FilePath)> {
    loop {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let mut name = ArrayVec::<u8, 64>::new();
        write!(name, ".bitsift-{}-{now:x}.tmp", process::id())?;
        let path = target.sibling(&name)?;
        match create(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return Ok((made?, path)),
        }
    }
}

fn link(from: &FilePath, to: &FilePath) -> io::Result<c_int> {
    // SAFETY: both paths are C strings.
    call(|| unsafe {
        libc::linkat(libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), libc::AT_SYMLINK_FOLLOW)
    })
}

impl<'a> Draft<'a> {
    pub fn new(target: &'a FilePath, private: bool) -> io::Result<Self> {
        let (folder, mode) = (target.sibling(b".")?, if private { 0o600 } else { 0o666 });
        let directory = folder.open_with(libc::O_RDONLY | libc::O_DIRECTORY, 0)?;
        let (file, path) = match folder.open_with(libc::O_RDWR | libc::O_TMPFILE, mode) {
            // Some file systems have no nameless files.
            Err(error) if error.raw_os_error() == Some(libc::EOPNOTSUPP) => {
                let flags = libc::O_RDWR | libc::O_CREAT | libc::O_EXCL;
                under_free_name(target, |path| path.open_with(flags, mode))
                    .map(|(file, path)| (file, Some(path)))?
            }
            file => (file?, None),
        };
        Ok(Self { file, path, target, directory })
    }

    pub fn copy_access_from(&self, old: &Metadata) -> io::Result<()> {
        // Only root may give a file away, and only members may give it to a group.
        let _ = fchown(&self.file, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(&self.file, None, Some(old.gid())));
        self.file.set_permissions(old.permissions())
    }

    /// Durably gives the draft its target's name. Unless `replace`, returns false if the name is taken.
    pub fn install(&mut self, replace: bool) -> io::Result<bool> {
        let path = match &mut self.path {
            Some(path) => path,
            none => none.insert(under_free_name(self.target, |path| link(&path_to(&self.file)?, path))?.1),
        };
        self.file.sync_all()?;
        let (here, flags) = (libc::AT_FDCWD, if replace { 0 } else { libc::RENAME_NOREPLACE });
        // SAFETY: both paths are C strings.
        let renamed =
            call(|| unsafe { libc::renameat2(here, path.as_ptr(), here, self.target.as_ptr(), flags) });
        let installed = match renamed {
            // NFS lacks the flag, and has links.
            Err(error) if error.kind() == ErrorKind::InvalidInput => link(path, self.target),
            other => other,
        };
        match installed {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => other.and_then(|_| self.directory.sync_all()).map(|()| true),
        }
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            // SAFETY: the path is a C string. After a rename it names nothing.
            unsafe { libc::unlink(path.as_ptr()) };
        }
    }
}

#[derive(Clone, Copy)]
pub enum Lock {
    Shared = libc::F_RDLCK as isize,
    Exclusive = libc::F_WRLCK as isize,
    Released = libc::F_UNLCK as isize,
}

fn lock_command(file: &File, command: c_int, byte: u8, lock: Lock) -> io::Result<libc::flock> {
    // SAFETY: the structure is plain integers.
    let mut range: libc::flock = unsafe { mem::zeroed() };
    (range.l_type, range.l_start, range.l_len) = (lock as libc::c_short, byte.into(), 1);
    // SAFETY: lock commands take a pointer to this structure.
    call(|| unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut range) })?;
    Ok(range)
}

/// Waits for an advisory lock on one byte. It lasts until this opening of the file is closed and unmapped in
/// every process that has it, however they end.
pub fn lock(file: &File, byte: u8, lock: Lock) -> io::Result<()> {
    lock_command(file, libc::F_OFD_SETLKW, byte, lock).map(drop)
}

/// Whether another opening of the file has a lock on `byte`.
pub fn is_locked(file: &File, byte: u8) -> io::Result<bool> {
    Ok(lock_command(file, libc::F_OFD_GETLK, byte, Lock::Exclusive)?.l_type
        != Lock::Released as libc::c_short)
}

/// Runs `there` on a new thread while `here` runs on this one, or after it if no thread is to be had.
pub fn join(there: impl FnOnce() + Send, here: impl FnOnce()) {
    type Task<'a> = &'a mut (dyn FnMut() + Send);
    extern "C" fn start(task: *mut c_void) -> *mut c_void {
        // SAFETY: `join` passes its `Task`, and leaves it alone until this thread ends.
        unsafe { (*task.cast::<Task>())() };
        ptr::null_mut()
    }

    let (mut there, mut outcome): (_, thread::Result<()>) = (Some(there), Ok(()));
    let mut task: Task =
        &mut || outcome = panic::catch_unwind(AssertUnwindSafe(|| there.take().map_or((), |work| work())));
    let mut thread = 0;
    // SAFETY: `task` is `Send`, and outlives the thread: nothing unwinds before it is joined below.
    let started =
        unsafe { libc::pthread_create(&mut thread, ptr::null(), start, (&raw mut task).cast()) } == 0;
    let own_outcome = panic::catch_unwind(AssertUnwindSafe(here));
    if started {
        // SAFETY: the thread was started above, and is joined once.
        unsafe { libc::pthread_join(thread, ptr::null_mut()) };
    } else {
        task();
    }
    if let Err(panic) = own_outcome.and(outcome) {
        panic::resume_unwind(panic);
    }
}

/// Starts to write the changed pages of `file` to disk. It waits for none, so a later sync still reports any failure.
pub fn start_writing_back(file: &File) {
    // SAFETY: takes no pointer. A length of zero means the whole file.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}
