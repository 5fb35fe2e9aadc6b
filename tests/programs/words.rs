// Generic, iterator-heavy code, so that the compiler inlines deeply.
use std::collections::{BTreeMap, HashMap};

fn count(text: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for word in text.split_whitespace().filter(|word| word.len() > 1) {
        *counts.entry(word).or_insert(0) += 1;
    }
    counts
}

fn main() {
    let text = std::env::args().collect::<Vec<_>>().join(" ");
    let mut words: Vec<_> = count(&text).into_iter().collect();
    words.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    let ranks: BTreeMap<_, _> = words.iter().enumerate().map(|(i, w)| (w.0, i)).collect();
    println!("{:?}", ranks);
}
