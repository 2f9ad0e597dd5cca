//! Dividing labelled sequences into parts to hold out.

use super::labelled::numbered;

/// The fold of each sequence.
pub(super) struct Folds {
    of: Vec<usize>,
    pub count: usize,
    /// Whether they are whole groups.
    pub by_group: bool,
}

impl Folds {
    /// Whole groups if there are several, and else a share of every class.
    pub fn new(classes: &[usize], groups: Option<&[String]>, count: usize) -> Self {
        let by_group = groups.map(|groups| Self::by_group(groups, count));
        by_group.filter(|folds| folds.count > 1).unwrap_or_else(|| Self::stratified(classes, count))
    }

    /// Each class is cut into runs of neighbours. Files tend to keep a speaker or a session
    /// together, so these test more fairly than random shares would.
    pub fn stratified(classes: &[usize], count: usize) -> Self {
        let count = count.min(classes.len());
        let mut of = vec![0; classes.len()];
        let mut dealt = 0;
        for members in members(classes) {
            // Dealing in turn keeps the folds level, however small the classes.
            let mut folds: Vec<_> = (dealt..dealt + members.len()).map(|k| k % count).collect();
            folds.sort_unstable();
            dealt += members.len();
            members.into_iter().zip(folds).for_each(|(member, fold)| of[member] = fold);
        }
        Self { of, count, by_group: false }
    }

    /// The groups go, largest first, each to the fold that is then the smallest.
    fn by_group(groups: &[String], count: usize) -> Self {
        let mut members = members(&numbered(groups).1);
        members.sort_by_key(|members| std::cmp::Reverse(members.len()));
        let (mut of, mut sizes) = (vec![0; groups.len()], vec![0; count.min(members.len())]);
        for members in members {
            let fold = (0..sizes.len()).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
            sizes[fold] += members.len();
            members.into_iter().for_each(|member| of[member] = fold);
        }
        Self { of, count: sizes.len(), by_group: true }
    }

    /// The sequences outside a fold, and those in it.
    pub fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        (0..self.of.len()).partition(|&sequence| self.of[sequence] != fold)
    }
}

/// The entries that have each number.
pub(super) fn members(numbers: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); numbers.iter().max().map_or(0, |last| last + 1)];
    numbers.iter().enumerate().for_each(|(entry, &number)| members[number].push(entry));
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fold_gets_a_run_of_every_class() {
        let classes = [0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1];
        assert_eq!(Folds::new(&classes, None, 3).of, [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]);
        assert_eq!(Folds::new(&[0, 1, 2], None, 5).of, [0, 1, 2]);
    }

    #[test]
    fn groups_stay_whole() {
        let groups = ["a", "b", "a", "c", "a", "b"].map(String::from);
        assert_eq!(Folds::new(&[0; 6], Some(&groups), 2).of, [0, 1, 0, 1, 0, 1]);
        assert_eq!(Folds::new(&[0; 6], Some(&groups), 5).count, 3);
        assert_eq!(Folds::new(&[0; 6], Some(&vec![String::new(); 6]), 5).count, 5);
    }
}
