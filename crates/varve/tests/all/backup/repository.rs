//! Damage, pruning, and the folders that a restore takes.

use std::os::unix::fs::FileExt;

use super::tap::Tap;
use super::*;

pub fn flip_bit(path: &Path, offset: u64) {
    let (file, mut byte) = (fs::File::options().read(true).write(true).open(path).unwrap(), [0]);
    file.read_exact_at(&mut byte, offset).unwrap();
    file.write_all_at(&[byte[0] ^ 1], offset).unwrap();
}

#[test]
fn each_missing_or_damaged_file_is_named() {
    let ((server, mut client), vault, mut restored) = (source(6), Vault::new(), Server::empty(FLAGS));
    let (name, data) = (vault.back_up(&server), restored.data());
    clear(&mut restored);
    let mut files: Vec<_> = vault.files().into_iter().collect();
    files.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
    let [flipped, missing, cut, swapped] = [0, 1, 2, 3].map(|at| &files[at].0);
    let sound = [missing, cut, swapped].map(|path| (path, fs::read(path).unwrap()));
    flip_bit(flipped, 5000);
    fs::rename(missing, swapped).unwrap();
    fs::write(cut, &sound[1].1[1..]).unwrap();
    let complaint = vault.tend("--verify").fails("4 of the backup's files");
    for (path, problem) in
        [(flipped, "checksum"), (missing, "missing"), (cut, "too short"), (swapped, "damaged")]
    {
        assert!(complaint.lines().any(|it| it.contains(path.to_str().unwrap()) && it.contains(problem)));
    }
    vault.restore_command(&data, "--verify").fails("4 of the backup's files");
    vault.restore_command(&data, "").fails(missing.to_str().unwrap());
    vault.tend("--prune --keep 1").fails("nothing was pruned");
    assert!(sizes(&data).is_empty());

    sound.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    vault.restore_command(&data, "").fails(flipped.to_str().unwrap());
    assert_not_served(&data);
    varve("check --data").arg(&data).fails("holds an unfinished restore");
    flip_bit(flipped, 5000);
    fs::remove_file(format!("{}/repository.json", vault.path)).unwrap();
    assert!(vault.restore_command(&data, "").succeeds().contains(" in 1 file\n"));
    assert_eq!(digest(&mut check_and_start(&mut restored)), digest(&mut client));

    let manifest = format!("{}/backups/{name}.json", vault.path);
    let text = fs::read_to_string(&manifest).unwrap();
    for (changed, problem) in [
        (text.replace("\"tables/", "\"../"), "is damaged"),
        (text[..text.len() / 2].into(), "is damaged"),
        (text.replace("\"version\": 1", "\"version\": 2"), "has format version 2"),
    ] {
        fs::write(&manifest, changed).unwrap();
        for flags in ["--verify", "--list", "--prune --keep 1"] {
            vault.tend(flags).fails(&format!("{manifest} {problem}"));
        }
        vault.restore_command(&data.with_file_name("new"), "").fails(&format!("{manifest} {problem}"));
    }
}

#[test]
fn nothing_is_written_among_other_files() {
    let ((mut server, mut client), vault, other) = (source(0), Vault::new(), Vault::new());
    vault.back_up(&server);
    vault.backup_command(server.address).arg("--verify").fails("cannot be used with");
    fs::create_dir_all(format!("{}/files", other.path)).unwrap();
    fs::write(format!("{}/files/letter", other.path), "mine").unwrap();
    other.backup_command(server.address).fails("is not empty");
    other.tend("--prune --keep 1").fails("is not empty");
    vault.restore_command(other.path.as_ref(), "").fails("is not empty");
    varve(&format!("serve --port 0 --clone-from {} --data {}", server.address, other.path))
        .fails("is not empty");
    assert_eq!((sizes(other.path.as_ref()).len(), other.files().into_values().collect()), (1, vec![4]));

    client.run("DELETE FROM accounts");
    vault.restore_command(&server.data(), "").fails("is not empty");
    server.stop(Signal::TERM);
    vault.restore_command(&server.data(), "").fails("is not empty");
    assert_eq!(check_and_start(&mut server).run("SELECT COUNT(*) FROM accounts"), "0");
}

#[test]
fn a_restore_that_is_killed_carries_on() {
    let ((server, mut client), vault, mut restored) = (source(8), Vault::new(), Server::empty(FLAGS));
    vault.back_up(&server);
    clear(&mut restored);
    let data = restored.data();
    kill_until_done(&mut vault.restore_command(&data, "--threads 1"), &data, || assert_not_served(&data));
    assert_eq!(digest(&mut check_and_start(&mut restored)), digest(&mut client));
}

#[test]
fn a_renamed_backup_stops_a_prune() {
    let ((server, mut client), vault) = (source(0), Vault::new());
    let manifest = format!("{}/backups/{}.json", vault.path, vault.back_up(&server));
    client.run("DELETE FROM accounts");
    vault.back_up(&server);
    let files = vault.files();
    for renamed in [format!("{}/backups/keep-me.json", vault.path), format!("{manifest}.keep")] {
        fs::rename(&manifest, &renamed).unwrap();
        vault.tend("--prune --keep 5").fails(&format!("nothing was pruned, since {renamed}"));
        fs::rename(&renamed, &manifest).unwrap();
    }
    fs::write(format!("{}/backups/.DS_Store", vault.path), "").unwrap();
    vault.tend("--prune --keep 5").succeeds();
    assert_eq!(vault.files(), files);
}

#[test]
fn pruning_keeps_the_newest_and_waits_for_a_backup() {
    let ((server, mut client), vault, mut restored) = (source(2), Vault::new(), Server::empty(FLAGS));
    let mut take = |change: &str| {
        client.run(&format!("{change}; OPTIMIZE TABLE blobs"));
        (vault.back_up(&server), digest(&mut client))
    };
    let taken = [1, 2, 3].map(|value| take(&format!("UPDATE blobs SET v = {value}")));
    let before: u64 = vault.files().values().sum();
    assert!(vault.tend("--prune --keep 2").succeeds().contains(&format!("removed backup {}", taken[0].0)));
    assert_eq!(vault.names(), [&*taken[1].0, &taken[2].0]);
    assert!(vault.files().values().sum::<u64>() < before - (1 << 20));
    assert_eq!(digest(&mut vault.restore(&mut restored, &format!("--backup {}", taken[1].0))), taken[1].1);

    // No manifest names the files of this backup until it ends.
    client.run(&[add_blobs(5000), "OPTIMIZE TABLE blobs".into()].join(";"));
    let tap = Tap::to(server.address, 4 << 20);
    let mut backup = vault.backup_command(tap.address).args(["--threads", "1"]).begin();
    tap.await_stall();
    let [mut prune, mut cancelled] = [(); 2].map(|()| vault.tend("--prune --keep 1").begin());
    wait_until("the prune catches SIGINT", || {
        let status = fs::read_to_string(format!("/proc/{}/status", cancelled.0.id())).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        // SIGTERM's handler comes last.
        u64::from_str_radix(caught.trim(), 16).unwrap() >> (Signal::TERM.as_raw() - 1) & 1 == 1
    });
    cancelled.interrupt();
    assert!(!prune.has_ended() && vault.names().len() == 2);
    tap.open();
    assert_eq!([backup.ends().0, prune.ends().0], [Some(0); 2]);
    assert_eq!(vault.names().len(), 1);
    assert_eq!(digest(&mut vault.restore(&mut restored, "")), digest(&mut client));

    // As if a prune had been killed between the manifests and the files.
    let old = vault.names().remove(0);
    client.run("DELETE FROM blobs; OPTIMIZE TABLE blobs");
    vault.back_up(&server);
    fs::remove_file(format!("{}/backups/{old}.json", vault.path)).unwrap();
    vault.backup_command(server.address).args(["--keep", "5"]).succeeds();
    assert!(vault.files().values().sum::<u64>() < 1 << 20);
    vault.tend("--verify").succeeds();
}
