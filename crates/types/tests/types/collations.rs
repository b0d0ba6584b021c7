use std::cmp::Ordering;

use fastrand::Rng;
use varve_types::Collation;

use crate::generate;

fn key(collation: Collation, text: &[u8]) -> Vec<u8> {
    let mut key = Vec::new();
    collation.append_sort_key(text, &mut key);
    key
}

/// Indexes on disk hold these keys. If this fails, mend the code and not the numbers.
#[test]
fn sort_keys_never_change() {
    let every_character: String = (char::MIN..=char::MAX).collect();
    let text = [every_character.as_bytes(), b"\xFF\x80  \t "].concat();
    let hashes = Collation::ALL.map(|collation| xxhash_rust::xxh3::xxh3_64(&key(collation, &text)));
    assert_eq!(
        hashes,
        [
            891221587168558888,
            452990870574442041,
            13875533543758399025,
            891221587168558888,
            8117335794363969015,
            5682770651798592152,
            18240837761353437118,
            16464915719304944866,
            16874977591316515220,
            8552632791790292588,
            13875533543758399025,
            18240837761353437118,
            16464915719304944866,
            16874977591316515220,
            8552632791790292588,
            13875533543758399025,
            1154546349802518973,
            12068160013946880284,
            7997496386575061158,
            13875533543758399025,
            2427836670280831166
        ]
    );
}

/// Each line of the file is a collation, then hexadecimal strings as MySQL 8.4's ORDER BY and `=` rank them.
#[test]
fn strings_are_ordered_as_in_mysql() {
    let bytes = |hex: &str| {
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
    };
    let mut checked = Vec::new();
    for line in include_str!("collation_order.txt").lines() {
        let (name, ranks) = line.split_once(':').unwrap();
        let collation = Collation::from_name(name).unwrap();
        let ranks = ranks.split('<').enumerate();
        let strings: Vec<(usize, Vec<u8>)> = ranks
            .flat_map(|(rank, equals)| equals.split('=').map(move |hex| (rank, bytes(hex.trim()))))
            .collect();
        for (a_rank, a) in &strings {
            for (b_rank, b) in &strings {
                assert_eq!(collation.compare(a, b), a_rank.cmp(b_rank), "{name} {a:x?} {b:x?}");
            }
        }
        checked.push(collation);
    }
    assert_eq!(checked, Collation::ALL);
}

#[test]
fn sort_keys_agree_with_comparison_for_any_bytes() {
    let mut random = Rng::with_seed(1);
    let mut unlike_yet_equal = 0;
    for _ in 0..30_000 {
        let shared = generate::text(&mut random);
        let [a, b] = [(); 2].map(|()| [&shared[..], &generate::text(&mut random)].concat());
        for collation in Collation::ALL {
            let order = collation.compare(&a, &b);
            assert_eq!(key(collation, &a).cmp(&key(collation, &b)), order, "{collation:?} {a:x?} {b:x?}");
            unlike_yet_equal += usize::from(order == Ordering::Equal && a != b);
        }
    }
    assert!(unlike_yet_equal > 500, "only {unlike_yet_equal} ties");
}

#[test]
fn a_like_prefix_begins_the_key_of_whatever_it_matches() {
    let mut random = Rng::with_seed(2);
    for _ in 0..3000 {
        let [prefix, rest] = [(); 2].map(|()| generate::text(&mut random));
        for collation in Collation::ALL {
            let prefix = &prefix[..collation.charset().valid_len(&prefix)];
            let mut start = key(collation, prefix);
            start.truncate(start.len() - collation.unshared_key_bytes(prefix));
            let whole = key(collation, &[prefix, &rest].concat());
            assert!(whole.starts_with(&start), "{collation:?} {prefix:x?} {rest:x?}");
        }
    }
}
