//! Phones in context. Contexts that give a phone the same densities share one unit.

use std::sync::Arc;

use hmm_core::DensityId;
use rustc_hash::FxHashMap;

use crate::{Context, PhoneId, Phones, Place};

hmm_core::id! {
    /// A phone with a density for each of its states.
    UnitId
}

hmm_core::id! {
    /// A set of phones that may come next.
    Followers
}

impl Followers {
    pub const ANY: Self = Self(0);
}

/// The units of a phone after another, each with the phones before which it is used.
pub(super) type Fan = Arc<[(UnitId, Followers)]>;

pub(crate) struct Units<'a> {
    phones: &'a Phones,
    depends_on_context: Vec<bool>,
    pub all: Vec<(PhoneId, Vec<DensityId>)>,
    ids: FxHashMap<(PhoneId, Vec<DensityId>), UnitId>,
    /// For each set, whether it holds each phone, and the edge.
    sets: Vec<Vec<bool>>,
    set_ids: FxHashMap<Vec<bool>, Followers>,
    fans: FxHashMap<(PhoneId, PhoneId, Place), Fan>,
}

impl<'a> Units<'a> {
    pub fn new(phones: &'a Phones) -> Self {
        let mut units = Self {
            phones,
            depends_on_context: phones
                .all()
                .iter()
                .map(|phone| phone.depends_on_context())
                .collect(),
            all: Vec::new(),
            ids: FxHashMap::default(),
            sets: Vec::new(),
            set_ids: FxHashMap::default(),
            fans: FxHashMap::default(),
        };
        units.set(|_| true);
        units
    }

    #[inline]
    pub fn allows(&self, followers: Followers, phone: PhoneId) -> bool {
        self.sets[followers.index()][phone.index()]
    }

    pub fn set(&mut self, holds: impl Fn(PhoneId) -> bool) -> Followers {
        let members = (0..=self.phones.all().len()).map(|phone| holds(PhoneId::new(phone)));
        *self.set_ids.entry(members.collect()).or_insert_with_key(|members| {
            self.sets.push(members.clone());
            Followers::new(self.sets.len() - 1)
        })
    }

    /// The left neighbour as far as it matters to a phone.
    #[inline]
    pub fn relevant(&self, left: PhoneId, phone: PhoneId) -> PhoneId {
        if self.depends_on_context[phone.index()] { left } else { self.phones.edge() }
    }

    pub(super) fn fan(&mut self, left: PhoneId, phone: PhoneId, place: Place) -> Fan {
        let key = (self.relevant(left, phone), phone, place);
        if let Some(fan) = self.fans.get(&key) {
            return fan.clone();
        }
        let rights =
            if self.depends_on_context[phone.index()] { self.phones.all().len() } else { 0 };
        let mut unit = (phone, Vec::new());
        let unit_before = |right| {
            let context = Context { left, right: PhoneId::new(right), place };
            unit.1.clear();
            unit.1.extend(self.phones[phone].trees.iter().map(|tree| tree.density(context)));
            self.id(&unit)
        };
        let by_right: Vec<_> = (0..=rights).map(unit_before).collect();
        let mut fan = Vec::new();
        for (right, &unit) in by_right.iter().enumerate() {
            if !by_right[..right].contains(&unit) {
                fan.push((unit, self.set(|right| by_right[right.index().min(rights)] == unit)));
            }
        }
        self.fans.entry(key).or_insert(fan.into()).clone()
    }

    fn id(&mut self, unit: &(PhoneId, Vec<DensityId>)) -> UnitId {
        self.ids.get(unit).copied().unwrap_or_else(|| {
            self.all.push(unit.clone());
            *self.ids.entry(unit.clone()).or_insert(UnitId::new(self.all.len() - 1))
        })
    }
}
