//! Readers of blocks and pages, against those who fill, evict and drop them.

use std::sync::Arc;

use varve_interleavings::{Plain, model, spawn, yield_now};

use crate::cache::{Cache, Page, Reservation, Slots, charge};
use crate::sync::epoch;
use crate::table::{Block, OwnedBlock};

/// It holds four blocks.
const BUDGET: usize = 400;

/// Of one entry, in a spare buffer if there is one.
fn block(cache: &Cache, value: u8) -> OwnedBlock {
    OwnedBlock::decode(&[1, 1, 1, 0, 1, 4, 0, 1, 1, 0, 1, b'k', value], 0, &cache.spares).unwrap()
}

/// Others run while it holds the block.
fn assert_stays(block: Block, value: u8) {
    yield_now();
    assert_eq!(block.entry(0).1, [value]);
}

fn read_while_the_buffer_is_reused(read: fn(&Slots)) {
    let cache = Arc::new(Cache::new(BUDGET));
    let slots = Arc::new(Slots::new(&cache, 2));
    let shared = slots.clone();
    let writer = spawn(move || {
        shared.insert(0, &block(&cache, 0));
        let squeeze = Reservation::new(&cache, BUDGET);
        cache.trim();
        drop(squeeze);
        shared.insert(1, &block(&cache, 1));
    });
    read(&slots);
    writer.join().unwrap();
    assert!(slots.get_owned(0, false).is_none());
}

#[test]
fn a_borrowed_block_is_whole_and_outlives_its_eviction() {
    model(|| {
        read_while_the_buffer_is_reused(|slots| {
            slots.get(0, &epoch::pin()).into_iter().for_each(|block| assert_stays(block, 0));
        })
    });
}

#[test]
fn an_owned_block_is_whole_and_outlives_its_eviction() {
    model(|| {
        read_while_the_buffer_is_reused(|slots| {
            slots.get_owned(0, true).into_iter().for_each(|block| assert_stays(block.get(), 0));
        })
    });
}

#[test]
fn each_block_is_charged_and_freed_once() {
    model(|| {
        let cache = Arc::new(Cache::new(BUDGET));
        let (old, new) = (Slots::new(&cache, 4), Arc::new(Slots::new(&cache, 1)));
        let (filler, wanted) = (block(&cache, 0), block(&cache, 1));
        (0..4).for_each(|index| old.insert(index, &filler));

        let shared = (new.clone(), wanted.clone());
        let rival = spawn(move || shared.0.insert(0, &shared.1));
        drop(old);
        new.insert(0, &wanted);
        rival.join().unwrap();

        let is_cached = new.get_owned(0, false).is_some();
        assert_eq!(cache.used_bytes(), if is_cached { charge(wanted.bytes()) } else { 0 });
        drop(new);
        assert_eq!([filler, wanted].map(|block| Arc::strong_count(block.bytes())), [1, 1]);
    });
}

#[derive(Default)]
struct Contents(Plain);

impl Drop for Contents {
    fn drop(&mut self) {
        self.0.write();
    }
}

#[test]
fn a_page_is_whole_and_outlives_its_eviction() {
    model(|| {
        let page = Arc::<Page<Contents>>::default();
        let shared = page.clone();
        let writer = spawn(move || {
            assert!(shared.fill(&Arc::<Contents>::default()));
            shared.evict(false);
        });
        page.get(&epoch::pin()).into_iter().for_each(|contents| contents.0.read());
        writer.join().unwrap();
    });
}

#[test]
fn of_two_who_fill_a_page_one_wins() {
    model(|| {
        let (page, contents) = (Arc::<Page<Contents>>::default(), Arc::<Contents>::default());
        let shared = (page.clone(), contents.clone());
        let rival = spawn(move || shared.0.fill(&shared.1));
        let has_won = page.fill(&contents);
        assert!(page.get_owned(&epoch::pin()).is_some());
        assert_ne!(has_won, rival.join().unwrap());
        drop(page);
        assert_eq!(Arc::strong_count(&contents), 1);
    });
}
