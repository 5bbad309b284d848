//! The forms of date and time that PHP's manual lists, each with how to read it.

use std::sync::LazyLock;

use super::pattern::Pattern;

#[rustfmt::skip]
const NAMED: &[(&str, &str)] = &[
    ("_", "([ \t]+|(\u{a0}|\u{202f})+)"), ("frac", r"\.[0-9]+"), ("half", "[AaPp]\\.?m\\.?[\0\t ]"),
    ("H", "[01]?[0-9]|2[0-4]"), ("HH", "[01][0-9]|2[0-4]"), ("h", "0?[1-9]|1[0-2]"),
    ("i", "[0-5]?[0-9]"), ("ii", "[0-5][0-9]"), ("s", "<i>|60"), ("ss", "<ii>|60"),
    ("m", "0?[0-9]|1[0-2]"), ("mm", "0[0-9]|1[0-2]"), ("y", "[0-9]{1,4}"), ("yy", "[0-9]{2,2}"), ("Y", "[0-9]{4,4}"),
    ("d", "([0-2]?[0-9]|3[01])([s][t]|[n][d]|[r][d]|[t][h])?"), ("dd", "[0-2][0-9]|3[01]"),
    ("week", "<Y>-?W(0[1-9]|[1-4][0-9]|5[0-3])"),
    ("zone", r"\(?[A-Za-z]{1,6}\)?|[A-Z][a-z]+([_/-][A-Za-z_]+)+"),
    ("offset", "(GMT)?[+-](<H>(:?<i>)?|<HH><ii><ss>|<HH>:<ii>:<ss>)"),
    ("Mon", "jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec"),
    ("Month", "<Mon>|january|february|march|april|june|july|august|september|october|november|december"),
    ("M", "<Month>|I{1,3}|IV|VI{0,3}|IX|XI{0,2}"), ("gap", "[ .\t-]*"),
    ("Day", "(sun|mon|tues|wednes|thurs|fri|satur)days?|sun|mon|tues?|wed(nes)?|thu(rs?)?|fri|sat"),
    ("day", "<Day>|weekdays?"), ("which", "next|last|previous|this"),
    ("nth", "<which>|first|second|third|fourth|fifth|sixth|seventh|eighth?|ninth|tenth|eleventh|twelfth"),
    ("unit", "ms|µs|([mMuU]sec|µsec|(milli|micro)second|sec(ond)?|min(ute)?|hour|day|forth?night|month|year)s?|weeks|<day>"),
    ("Md", "<M><gap><d>([,.stndrh\t ]+|\0)"),
    ("short12", "<h>[:.]<ii><_>?<half>"), ("long12", "<h>[:.]<i>[:.]<ss><_>?<half>"),
    ("short24", "t?<H>[:.]<i>"), ("long24", "<short24>[:.]<s>"),
];

/// Of two matches that are equally long, the first wins. [`Scanner::act`](super::free_text) explains the letters.
#[rustfmt::skip]
const FORMS: &[(&str, &str)] = &[
    ("ago", "A"), ("yesterday", "0<"), ("now", ""), ("noon", "0T="), ("midnight|today", "0"), ("tomorrow", "0>"),
    (r"@-?[0-9]+(\.[0-9]{0,6})?", "@"), ("(first|last) day of", "E"), ("(back|front) of <H>(<_>?<half>)?", "0TB"),
    ("<nth><_><Day><_>of", "O"),
    ("<h><_>?<half>|<short12>|<long12>", "Tta"), ("<h>:<ii>:<ss>[:.][0-9]+<half>", "Tta"),
    ("t<H>|<short24>|<long24><frac>?", "Tt"), ("t?<HH><ii>", "4"), ("t?<HH><ii><ss>", "THis"),
    ("<m>/<d>(/<y>)?", "Dm/"), ("[+-]?<Y>-<mm>-<dd>|<Y>/<mm>/<dd>/?|<Y>/<m>/<d>", "DXmd"),
    ("<yy>-<mm>-<dd>", "Dymd"), ("[+-][0-9]{5,19}-<mm>-<dd>", "DXmd"), ("<Y>-<m>", "Dym1"), ("<y>-<m>-<d>", "Dymd"),
    ("<d><gap><M>[ .-]*<y>", "DdMy"), ("<d>[.\t-]<m>[.-]<Y>|<d>[.\t]<m>\\.<yy>", "Ddmy"),
    ("<M><gap><Y>", "DMy1"), ("<Y><gap><M>", "DyM1"), ("<M><gap><d>[,.stndrh\t ]+<y>|<Md>", "DMdy"),
    ("<d><gap><M>", "DdM"), ("<Y><mm><dd>", "DYmd"),
    ("<Y><mm><dd>(T<H>:<ii>:<ss>|t<H><ii><ss>)|<Y>-<m>-<d>T<H>:<i>:<s>|<Y>:<mm>:<dd> <HH>:<ii>:<ss>", "TDYmdHis"),
    ("<Y>-<mm>-<dd>T<HH>:<ii>:<ss><frac><offset>?", "TDYmdtz"),
    ("<Y>[.-]?(00[1-9]|0[1-9][0-9]|[12][0-9][0-9]|3[0-5][0-9]|36[0-6])", "Dyj"), ("<week>(-?[0-7])?", "DYW"),
    ("<Mon>-<dd>-<y>", "DMdy"), ("<y>-<Mon>-<dd>", "DyMd"), ("<d>/<Mon>/<Y>:<HH>:<ii>:<ss><_><offset>", "TDdMYHisz"),
    ("<Y>", "Y"), ("<day>", "w"), ("<which><_>week", "rk"), ("<nth><_><unit>", "r"), ("<Month>", "DM"),
    ("<offset>|<zone>", "Zz"), ("<Md>(<short12>|<long12>)", "DMdTta"),
    ("<Md>(<short24>|<long24>|<short24>[:.]<ss><_>?(<offset>|<zone>))", "DMdTtz"),
    ("[+-]*[ \t]*[0-9]{1,13}<_>?(<unit>|week)", "R"), ("[\0\n ,.\t]|\u{a0}|\u{202f}", ""),
];

struct Form {
    pattern: Pattern,
    actions: &'static str,
}

struct Forms {
    all: Vec<Form>,
    /// For each byte, the forms that may start with it, as bits.
    by_first: [u64; 256],
}

static COMPILED: LazyLock<Forms> = LazyLock::new(|| {
    crate::alloc::lasting(|| {
        let all: Vec<Form> =
            FORMS.iter().map(|&(text, actions)| Form { pattern: Pattern::new(text, NAMED), actions }).collect();
        let firsts: Vec<_> = all.iter().map(|form| form.pattern.first_bytes()).collect();
        let forms_of =
            |byte: usize| firsts.iter().zip(0..).map(|(first, bit)| u64::from(first.has(byte as u8)) << bit).sum();
        Forms { by_first: std::array::from_fn(forms_of), all }
    })
});

/// The length of the longest form that `text` starts with, and its actions.
pub(super) fn longest(text: &[u8]) -> Option<(usize, &'static str)> {
    standard_form(text).or_else(|| {
        let candidates = COMPILED.by_first[usize::from(*text.first()?)];
        let forms = COMPILED.all.iter().enumerate().rev().filter(|(index, _)| candidates >> index & 1 != 0);
        forms.map(|(_, form)| (form.pattern.longest(text), form.actions)).max_by_key(|it| it.0).filter(|it| it.0 > 0)
    })
}

/// ISO 8601's forms, where nothing can lengthen them, need no search.
fn standard_form(text: &[u8]) -> Option<(usize, &'static str)> {
    let fits = |at: usize, shape: &[u8]| {
        let is_alike = |(byte, model): (&u8, &u8)| {
            if model.is_ascii_digit() { (b'0'..=*model).contains(byte) } else { byte == model }
        };
        text.get(at..at + shape.len()).is_some_and(|part| part.iter().zip(shape).all(is_alike))
    };
    let is_date = || fits(0, b"9999-19-39") && text[5..7] <= b"12"[..] && text[8..10] <= b"31"[..];
    let is_time = |at: usize| {
        fits(at, b"29:59:59")
            && text[at..at + 2] <= b"24"[..]
            && matches!(text.get(at + 8), None | Some(b'+' | b'-' | b'Z'))
    };
    match text.get(10) {
        None | Some(b' ') if is_date() => Some((10, "DYmd")),
        Some(b'T') if is_date() && is_time(11) => Some((19, "TDYmdHis")),
        _ if is_time(0) => Some((8, "THis")),
        _ if text.starts_with(b" ") && is_time(1) => Some((1, "")),
        _ => None,
    }
}
