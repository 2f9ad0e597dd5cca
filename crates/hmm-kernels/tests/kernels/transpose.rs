//! Rearranging matrices of every ragged size.

use hmm_kernels::transpose::transpose;

#[test]
fn every_entry_reaches_its_place() {
    for (rows, columns) in (1..20).flat_map(|rows| (1..20).map(move |columns| (rows, columns))) {
        let from: Vec<_> = (0..rows * columns).map(|index| index as f64).collect();
        for stride in [rows, usize::next_multiple_of(rows, 8)] {
            let mut to = vec![f64::NAN; columns * stride];
            transpose(&from, columns, (rows, columns), &mut to, stride);
            for (index, value) in from.iter().enumerate() {
                assert_eq!(to[index % columns * stride + index / columns], *value);
            }
        }
    }
}
