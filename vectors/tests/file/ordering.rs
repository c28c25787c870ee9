//! Blocks are consumed in order, whatever the threads do.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use allbits_float::digest::hash;
use allbits_vectors::parallel::{Limits, in_order};

const SMALL: Limits = Limits { block_bytes: 1, granted_threads: 0 };

fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

fn dawdle(number: u64) {
    std::thread::sleep(Duration::from_micros(hash(number, 1) % 300));
}

#[test]
fn blocks_arrive_in_order_and_few_are_held() {
    for (threads, megabytes, most) in
        [(1, 1, 1), (2, 1, 8), (7, 1, 28), (100, 1, 48), (100, 40, 4), (100, 500, 1)]
    {
        let mut seen = Vec::new();
        let held = AtomicU64::new(0);
        let make = |number| {
            assert!(held.fetch_add(1, Ordering::SeqCst) < most);
            dawdle(number);
            Ok::<_, ()>(number)
        };
        let consume = |number| {
            seen.push(number);
            held.fetch_sub(1, Ordering::SeqCst);
            Ok(())
        };
        on_threads(threads, || {
            in_order(500, Limits { block_bytes: megabytes << 20, ..SMALL }, make, consume)
        })
        .unwrap();
        assert_eq!(seen, Vec::from_iter(0..500));
    }
}

#[test]
fn granted_threads_all_work_at_once_whatever_a_block_takes() {
    let limits = Limits { block_bytes: 40 << 20, granted_threads: 64 };
    let all = Barrier::new(64);
    assert_eq!(on_threads(64, || limits.threads()), 64);
    let make = |_| Ok::<_, ()>(all.wait());
    on_threads(64, || in_order(128, limits, make, |_| Ok(()))).unwrap();
}

#[test]
fn the_first_error_in_order_ends_an_endless_run() {
    let make = |number| {
        dawdle(number);
        if number >= 40 { Err(number) } else { Ok(number) }
    };
    assert_eq!(on_threads(8, || in_order(u64::MAX, SMALL, make, |_| Ok(()))), Err(40));
    assert_eq!(
        on_threads(8, || in_order(u64::MAX, SMALL, make, |number| if number >= 9 {
            Err(number)
        } else {
            Ok(())
        })),
        Err(9)
    );
}

#[test]
#[should_panic(expected = "a scoped thread panicked")]
fn a_panic_does_not_hang_the_other_threads() {
    let make = |number| if number == 5 { panic!("planted") } else { Ok::<_, ()>(()) };
    let _ = on_threads(4, || in_order(u64::MAX, SMALL, make, Ok));
}
