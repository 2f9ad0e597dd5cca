//! What a column's name says about it.

/// What a name suggests. The column's content has the last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Sequence,
    /// Something else that ends in `id`.
    Key,
    Group,
    Label,
    /// A name that labels and observations share, such as `activity`.
    PossibleLabel,
    Date,
    Time,
    /// A name that step numbers and observations share, such as `t` or `step`.
    Step,
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
    RowNumber,
    Remark,
}

const VOCABULARY: [(Meaning, &str); 17] = [
    (
        Meaning::Sequence,
        "id sequence seq series unique trial track trajectory utterance utt session recording \
         sentence episode run instance sample ticker chrom chromosome contig rep repetition take attempt",
    ),
    (
        Meaning::Group,
        "speaker spk subject subj participant patient user person writer signer individual \
         animal group",
    ),
    (Meaning::Label, "label labels class classlabel state truestate hiddenstate regime"),
    (
        Meaning::PossibleLabel,
        "activity gesture target category tag digit letter character action behaviour behavior",
    ),
    (Meaning::Date, "date dates datetime timestamp ds datum fecha yearmonth yyyymm 日付 日期"),
    (Meaning::Time, "time zeit uhrzeit heure hora"),
    (
        Meaning::Step,
        "t step timestep timepoint frame period epoch tick cycle ts ms millis micros elapsed \
         elapsedtime timeelapsed secondselapsed seconds uptime",
    ),
    (Meaning::Year, "year yr jahr année annee año ano anno"),
    (Meaning::Quarter, "quarter qtr quartal trimestre"),
    (Meaning::Month, "month mon monat mois mes"),
    (Meaning::Week, "week"),
    (Meaning::Day, "day jour día dia"),
    (Meaning::Hour, "hour stunde"),
    (Meaning::Minute, "minute"),
    (Meaning::Second, "second"),
    (Meaning::RowNumber, "index idx row rownames unnamed0 nr"),
    (Meaning::Remark, "note notes comment comments remark remarks description"),
];

/// Last words that change nothing: `subject_no`, `class name`, `time_ms`.
const SUFFIXES: [&str; 16] = [
    "id", "no", "nr", "num", "number", "name", "idx", "index", "code", "s", "sec", "seconds", "ms",
    "utc", "local", "stamp",
];

impl Meaning {
    pub fn of(name: &str) -> Option<Self> {
        let words = words(name);
        let Some((last, stem)) = words.split_last() else {
            return matches!(name, "" | "#").then_some(Self::RowNumber);
        };
        let known = |words: &[String]| {
            let name = words.concat();
            let entry =
                VOCABULARY.iter().find(|(_, names)| names.split(' ').any(|known| known == name));
            entry.map(|&(meaning, _)| meaning)
        };
        let by_stem = || known(stem).filter(|_| SUFFIXES.contains(&last.as_str()));
        known(&words).or_else(by_stem).or(match last.as_str() {
            "id" => Some(Self::Key),
            "date" | "datetime" | "timestamp" => Some(Self::Date),
            "label" => Some(Self::Label),
            _ => None,
        })
    }

    /// Whether it is a part of a date or of a time of day.
    pub fn is_part(self) -> bool {
        use Meaning::*;
        matches!(self, Year | Quarter | Month | Week | Day | Hour | Minute | Second)
    }
}

/// The words of `SubjectID`, `subject_id` or `Subject id (text)`, in lower case.
fn words(name: &str) -> Vec<String> {
    let name = name.split(['(', '[', '（']).next().unwrap_or(name);
    let mut spaced = String::new();
    let mut before = ' ';
    for character in name.chars() {
        if before.is_lowercase() && character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
        before = character;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
