//! Both file systems against the traits' promises.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use tempfile::TempDir;

use super::*;

const MODES: [ReadMode; 3] = [ReadMode::Buffered, ReadMode::Direct, ReadMode::Mapped];

/// Longer than the buffer of direct reads, and ending inside a sector.
const LEN: usize = (3 << 20) + 777;

/// Beside the test program, since the usual temporary folder may be in memory.
fn folder_on_disk() -> TempDir {
    tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap()
}

fn write_synced(fs: &dyn FileSystem, path: &Path, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Rng::with_seed(len as u64).fill(&mut bytes);
    let file = fs.create(path).unwrap();
    for (at, piece) in (0..).step_by(300_001).zip(bytes.chunks(300_001)) {
        file.write_at(piece, at).unwrap();
        file.start_writeback(at, piece.len() as u64).unwrap();
    }
    file.sync().unwrap();
    file.forget_cached();
    bytes
}

fn on_both(test: impl Fn(&dyn FileSystem, &Path)) {
    test(&OsFs, folder_on_disk().path());
    test(&MemFs::new(), Path::new("/"));
}

fn read(file: &dyn File, offset: usize, len: usize) -> io::Result<Vec<u8>> {
    let mut buffer = vec![0; len];
    file.read_at(&mut buffer, offset as u64).map(|()| buffer)
}

fn read_together(fs: &dyn FileSystem, wanted: &[(&dyn File, usize, usize)]) -> io::Result<Vec<Vec<u8>>> {
    let mut buffers: Vec<_> = wanted.iter().map(|(_, _, len)| vec![0; *len]).collect();
    let mut reads: Vec<_> = (wanted.iter().zip(&mut buffers))
        .map(|(&(file, offset, _), buffer)| Read { file, offset: offset as u64, buffer })
        .collect();
    fs.read_together(&mut reads).map(|()| buffers)
}

/// Offsets and lengths: the edges, then many at random.
fn ranges() -> Vec<(usize, usize)> {
    let mut rng = Rng::with_seed(1);
    let edges =
        [(0, 1), (4095, 2), (4096, 4096), (5, 0), (LEN, 0), (LEN - 1, 1), (LEN - 5000, 5000), (1, LEN - 1)];
    let random =
        (0..150).map(|n| (rng.usize(..LEN - 50_000), rng.usize(..if n < 80 { 500 } else { 50_000 })));
    edges.into_iter().chain(random).collect()
}

#[test]
fn every_mode_reads_the_same_bytes() {
    on_both(|fs, dir| {
        let bytes = write_synced(fs, &dir.join("table"), LEN);
        for mode in MODES {
            let file = fs.open_table(&dir.join("table"), mode).unwrap();
            assert_eq!(file.size().unwrap(), LEN as u64);
            for (offset, len) in ranges() {
                assert!(
                    read(&*file, offset, len).unwrap() == bytes[offset..][..len],
                    "{mode:?} {offset} {len}"
                );
            }
        }
    });
}

#[test]
fn reads_together_get_their_own_bytes_in_any_mix_of_modes() {
    on_both(|fs, dir| {
        let path = dir.join("table");
        let bytes = write_synced(fs, &path, LEN);
        let mut files = MODES.map(|mode| fs.open_table(&path, mode).unwrap()).to_vec();
        files.push(fs.open(&path).unwrap());
        for files in files.chunks(1).chain([&files[..]]) {
            files[0].forget_cached();
            let wanted: Vec<_> = ranges()
                .into_iter()
                .zip(files.iter().cycle())
                .map(|((at, len), file)| (&**file, at, len))
                .collect();
            for _cold_then_warm in 0..2 {
                for (got, (_, offset, len)) in read_together(fs, &wanted).unwrap().iter().zip(&wanted) {
                    assert!(*got == bytes[*offset..][..*len], "{offset} {len}");
                }
            }
        }
    });
}

#[test]
fn a_table_refuses_writes_and_reads_past_its_end() {
    on_both(|fs, dir| {
        for (mode, size) in MODES.into_iter().flat_map(|mode| [0, 100, 8192].map(|size| (mode, size))) {
            write_synced(fs, &dir.join("table"), size);
            let file = &*fs.open_table(&dir.join("table"), mode).unwrap();
            for (offset, len) in [(0, size + 1), (size, 1), (size + 10_000, 1)] {
                assert_eq!(read(file, offset, len).unwrap_err().kind(), ErrorKind::UnexpectedEof);
                let together = read_together(fs, &[(file, 0, size), (file, offset, len)]);
                assert_eq!(together.unwrap_err().kind(), ErrorKind::UnexpectedEof);
            }
            assert!(file.write_at(b"x", 0).is_err() && file.truncate(0).is_err());
        }
    });
}

#[test]
fn direct_reads_are_refused_by_name_where_there_are_none() {
    let error = OsFs.open_table(Path::new("/proc/self/status"), ReadMode::Direct).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("direct I/O"));
}

/// What this thread has had fetched from storage.
fn storage_bytes() -> usize {
    let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
    counts.lines().find_map(|line| line.strip_prefix("read_bytes: ")).unwrap().parse().unwrap()
}

#[test]
fn a_point_read_fetches_about_one_block() {
    const BLOCK: usize = 16 << 10;
    let dir = folder_on_disk();
    for mode in MODES {
        let path = dir.path().join(format!("{mode:?}"));
        write_synced(&OsFs, &path, LEN);
        let file = &*OsFs.open_table(&path, mode).unwrap();
        // Neighbours in order are what tempts the kernel to read ahead.
        let blocks: Vec<_> = (0..16).map(|n| (file, (n / 2) * 300_000 + (n % 2) * BLOCK, BLOCK)).collect();
        // One round may fetch more: the file's extents, or pages of this program.
        let fetched = blocks.chunks(4).map(|blocks| {
            let before = storage_bytes();
            blocks[..2].iter().for_each(|&(file, offset, len)| drop(read(file, offset, len).unwrap()));
            read_together(&OsFs, &blocks[2..]).unwrap();
            (storage_bytes() - before) / blocks.len()
        });
        let fetched: Vec<_> = fetched.collect();
        let near = fetched.iter().filter(|bytes| **bytes <= BLOCK + 2 * rustix::param::page_size()).count();
        assert!(near >= 3, "{mode:?} fetched {fetched:?} bytes a block");
    }
}

#[test]
fn a_link_outlives_the_first_name_and_replaces_nothing() {
    on_both(|fs, dir| {
        let [first, second, other] = ["first", "second", "other"].map(|name| dir.join(name));
        let bytes = write_synced(fs, &first, 100);
        write_synced(fs, &other, 10);
        fs.link(&first, &second).unwrap();
        assert_eq!(fs.link(&first, &other).unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs.link(&first, &dir.join("no/folder")).unwrap_err().kind(), ErrorKind::NotFound);
        fs.remove(&first).unwrap();
        assert_eq!(fs.link(&first, &dir.join("third")).unwrap_err().kind(), ErrorKind::NotFound);
        assert_eq!(read(&*fs.open(&second).unwrap(), 0, 100).unwrap(), bytes);
    });
}

#[test]
fn a_link_in_memory_needs_its_folder_synced_and_stays_one_file() {
    let fs = MemFs::new();
    let [root, first, second] = ["/", "/first", "/second"].map(PathBuf::from);
    write_synced(&fs, &first, 100);
    fs.sync_dir(&root).unwrap();
    fs.set_fault(Some(Fault::disk_full()));
    assert_eq!(fs.link(&first, &second).unwrap_err().kind(), ErrorKind::StorageFull);
    fs.set_fault(None);
    fs.link(&first, &second).unwrap();
    assert_eq!(fs.crash().list(&root).unwrap(), ["first"]);

    fs.sync_dir(&root).unwrap();
    for copy in [fs.crash(), fs.kill(), fs.crash_torn(1)] {
        assert_eq!(copy.open(&second).unwrap().size().unwrap(), 100);
        copy.create(&first).unwrap();
        assert_eq!(copy.open(&second).unwrap().size().unwrap(), 0);
    }
}

#[test]
fn writeback_in_memory_makes_nothing_durable() {
    let (fs, path) = (MemFs::new(), Path::new("/file"));
    let file = fs.create(path).unwrap();
    fs.sync_dir(Path::new("/")).unwrap();
    for offset in [0, 8192] {
        file.write_at(&[1; 8192], offset).unwrap();
        file.start_writeback(offset, 8192).unwrap();
    }
    assert_eq!(fs.crash().open(path).unwrap().size().unwrap(), 0);
}

#[test]
fn the_clock_in_memory_moves_only_when_told() {
    let fs = MemFs::new();
    let later = fs.now() + Duration::from_secs(60);
    assert_eq!(fs.now(), MemFs::new().now());
    fs.advance(Duration::from_secs(60));
    assert_eq!([fs.clone(), fs.crash(), fs.kill(), fs.crash_torn(1)].map(|fs| fs.now()), [later; 4]);
}
