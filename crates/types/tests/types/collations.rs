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
    let table = include_bytes!("../../src/collation/utf8mb4_0900_ai_ci.bin");
    assert_eq!(xxhash_rust::xxh3::xxh3_64(table), 17300043953710306486);
    let every_character: String = (char::MIN..=char::MAX).collect();
    let text = [every_character.as_bytes(), b"\xFF\x80  \t "].concat();
    let hashes = Collation::ALL.map(|collation| xxhash_rust::xxh3::xxh3_64(&key(collation, &text)));
    assert_eq!(hashes, [891221587168558888, 452990870574442041, 13875533543758399025, 891221587168558888]);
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
