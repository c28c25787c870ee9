//! A map that threads share, so that nothing is compiled twice.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

/// A cache that computes each key's value once, even if several threads ask at the same time.
pub(super) struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// The value for a key. Values for different keys can be made at the same time.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let cell = self.0.lock().expect("no holder panics").entry(key).or_default().clone();
        cell.get_or_init(make).clone()
    }
}
