//! Ids, labels and times in tables.

use hmm_io::{DateOrder, Options};

use crate::{assert_refused, assert_sketches, entries, names, read, read_with, sketch};

/// A table with the given dates, and an `x` that counts in tens.
fn dated(dates: &[&str]) -> String {
    let rows = dates.iter().zip(1..).map(|(date, row)| format!("{date},{}\n", 10 * row));
    "date,x\n".to_owned() + &rows.collect::<String>()
}

fn assert_dated(cases: &[(&[&str], &str)]) {
    let texts: Vec<_> = cases.iter().map(|(dates, x)| (dated(dates), format!("x: {x}"))).collect();
    let cases: Vec<_> = texts.iter().map(|(text, x)| (text.as_str(), x.as_str())).collect();
    assert_sketches("a.csv", &cases);
}

#[test]
fn rows_are_grouped_by_id_and_ordered_by_time_with_a_way_back() {
    let text = "x,time,Subject,seq_id,class\n1,2024-01-01 03:00,ann,b,up\n2,2024-01-01 01:00,bob,NA,down\n\
                3,2024-01-01 00:00,ann,b,up\n4,2024-01-01 00:00,bob,NA,down\n5,2024-01-01 01:00,ann,b,up\n";
    let data = read("a.csv", text);
    assert_eq!(sketch(&data), "x: 3 5 _ 1 | 4 2");
    assert_eq!(data.sequences[1].id.as_deref(), Some("NA"));
    assert_eq!(
        (data.labels(), data.groups()),
        (Some(vec!["up", "down"]), Some(vec!["ann", "bob"]))
    );
    assert_eq!(data.lines, [4, 6, 0, 2, 5, 3]);
    assert_eq!(data.file_order(), [3, 5, 0, 4, 1]);
    assert_eq!(data.dates.unwrap().text(3).unwrap(), "2024-01-01 03:00");
    assert!(data.notes.iter().any(|note| note.starts_with("added 1 absent step")));
    let as_they_stand = Options { keep_rows: true, ..Options::default() };
    assert_eq!(sketch(&read_with("a.csv", text, &as_they_stand)), "x: 1 3 5 | 2 4");
}

#[test]
fn roles_are_found_by_name_and_by_content() {
    assert_sketches(
        "a.csv",
        &[
            ("id,x\n1,5\n2,6\n3,7\n", "x: 5 6 7"),
            ("ID,step,angle\n1,0.5,3\n1,0.7,2\n2,0.9,1\n", "step: 0.5 0.7 | 0.9; angle: 3 2 | 1"),
            ("T,p\n20.5,1\n18.1,2\n23,3\n19,4\n", "T: 20.5 18.1 23 19; p: 1 2 3 4"),
            (
                "T,p\n2.5,1\n1.1,2\n,3\n2.9,4\n1.7,5\n2.2,6\n",
                "T: 2.5 1.1 _ 2.9 1.7 2.2; p: 1 2 3 4 5 6",
            ),
            ("subject,trial,x\na,1,5\na,1,6\na,2,7\na,2,7\nb,1,8\nb,1,9\n", "x: 5 6 | 7 7 | 8 9"),
            ("label,id,t,x\na,1,0,5\na,1,1,6\nb,1,0,8\nb,1,1,9\n", "x: 5 6 | 8 9"),
            (
                "day,firm,x\n2024-01-02,A,1\n2024-01-02,B,2\n2024-01-01,A,3\n2024-01-01,B,4\n",
                "x: 3 1 | 4 2",
            ),
            ("date,state\n2024-01-01,wet\n2024-01-02,dry\n", "state: wet dry"),
            ("user_id,item_id\n1,70\n1,90\n2,70\n2,80\n", "item_id: 70 90 | 70 80"),
            ("year,quarter,x\n1960,1,7\n1959,4,6\n1959,2,5\n", "x: 5 _ 6 7"),
            ("Year,Month,Day,Hour,x\n2024,1,31,23,5\n2024,2,1,0,6\n2024,2,1,2,7\n", "x: 5 6 _ 7"),
            ("Date,Time,x\n1/31/2024,11:00 PM,6\n1/31/2024,10:00 PM,5\n", "x: 5 6"),
            ("hour,x\n22,5\n23,6\n0,7\n1,8\n", "x: 5 6 7 8"),
            ("t,x\n2,7\n0,5\n3,8\n1,6\n", "x: 5 6 7 8"),
            ("time,x\n0.0,5\n0.1,6\n0.2,7\n0.4,8\n", "x: 5 6 7 _ 8"),
            ("2024-01-02,6\n2024-01-01,5\n", "2: 5 6"),
        ],
    );
    let years: String = (1900..1912).rev().map(|year| format!("{year},{}\n", year % 2)).collect();
    assert_eq!(sketch(&read("a.csv", years)), "2: 0 1 0 1 0 1 0 1 0 1 0 1");
    let data = read("a.csv", "id,vowel,x\n1,a,5\n1,a,6\n2,e,7\n2,e,8\n");
    assert_eq!((sketch(&data).as_str(), data.labels()), ("x: 5 6 | 7 8", Some(vec!["a", "e"])));
}

#[test]
fn options_overrule_names() {
    let options = Options {
        columns: names(&["id", "year"]),
        extras: names(&["when"]),
        sequence_column: Some("farm".into()),
        date_column: Some("when".into()),
        label_column: Some("crop".into()),
        ..Options::default()
    };
    let data = read_with("a.csv", "id,year,farm,when,crop\n1,7,a,2,rye\n2,5,a,1,oats\n", &options);
    assert_eq!(sketch(&data), "id: 2 1; year: 5 7");
    assert_eq!(entries(&data, &data.extras[0]), "1 2");
    assert_eq!(entries(&data, data.row_labels.as_ref().unwrap()), "oats rye");
}

#[test]
fn dates_order_the_rows() {
    assert_dated(&[
        (&["2 Feb 2024", "1 Feb 2024", "31 Jan 2024"], "30 20 10"),
        (&["01/02/2024", "31/01/2024", "02/02/2024"], "20 10 30"),
        (&["02/01/2024", "01/31/2024", "02/02/2024"], "20 10 30"),
        (&["01/01/1955", "01/10/1954", "01/07/1954"], "30 20 10"),
        (&["02.01.2024", "01.02.2024", "06.01.2024"], "10 30 20"),
        (&["12/31/68", "12/31/69", "12/31/70"], "10 20 30"),
        (&["Jan-00", "Dec-99", "Nov-99"], "30 20 10"),
        (&["20240201", "20240131", "20240130"], "30 20 10"),
        (&["45323", "45292", "45383"], "20 10 _ 30"),
        (&["2024-10-27T02:00+01:00", "2024-10-27T02:00+02:00"], "20 10"),
    ]);
    let unclear = dated(&["01/02/2024", "05/01/2024", "02/09/2024"]);
    assert_refused(
        "a.csv",
        &unclear,
        "line 2, column \"date\": \"01/02/2024\" may have the day or",
    );
    let options = Options { date_order: Some(DateOrder::MonthFirst), ..Options::default() };
    assert_eq!(sketch(&read_with("a.csv", unclear, &options)), "x: 10 30 20");
    assert_refused("a.csv", dated(&["2023-02-28", "2023-02-29", "2023-03-01"]), "line 3");
    assert_refused("a.csv", dated(&["2023-02-28", "", "2023-03-01"]), "line 3");
    assert_refused("a.csv", "time,x\n0.31,1\n9.2,2\n0.5,3\n4.4,4\n", "in no order");
}

#[test]
fn absent_steps_are_missing_but_closed_times_are_not() {
    assert_dated(&[
        (&["2024-01-01 22:00", "2024-01-01 23:00", "2024-01-02 02:00"], "10 20 _ _ 30"),
        (&["1704067200", "1704070800", "1704078001"], "10 20 _ 30"),
        (&["2024-01-31", "2024-02-29", "2024-04-30"], "10 20 _ 30"),
        (&["2024-01-05", "2024-01-06", "2024-01-07", "2024-01-09"], "10 20 30 _ 40"),
        // Thursday, Friday, a weekend and a holiday, Tuesday, Wednesday.
        (&["2024-01-11", "2024-01-12", "2024-01-16", "2024-01-17"], "10 20 30 40"),
        (
            &[
                "2024-01-08 09:00",
                "2024-01-08 10:00",
                "2024-01-08 11:00",
                "2024-01-09 09:00",
                "2024-01-09 11:00",
            ],
            "10 20 30 40 _ 50",
        ),
        (&["2024-01-01", "2024-01-08", "2024-01-11", "2024-02-20", "2024-03-09"], "10 20 30 40 50"),
    ]);
    assert_refused(
        "a.csv",
        "t,x\n1,5\n2,6\n3,7\n99999999,8\n",
        "line 5, column \"t\": 99999995 steps",
    );
}

#[test]
fn a_repeated_time_is_reported_and_many_are_refused() {
    let data = read("a.csv", dated(&["2024-01-03", "2024-01-02", "2024-01-02", "2024-01-01"]));
    assert_eq!(sketch(&data), "x: 40 30 20 10");
    assert!(data.notes.iter().any(|note| note.starts_with("line 3 has the time of line 4")));
    let panel = "year,shop,x\n2000,1,5\n2000,2,6\n2001,1,7\n2001,2,8\n";
    assert_refused("a.csv", panel, "--sequence-column");
    assert_refused("a.csv", "id,x\na,1\na,2\n,3\n", "line 4, column \"id\": the row has no id");
}
