//! When the compatibility check calls a random edit safe, old values must read the same under the new schema.

use fastrand::Rng;
use serde_json::Value;
use tine_tl_conformance::random::Generator;
use tine_tl_json::{JsonCodec, Target};
use tine_tl_layout::Layout;
use tine_tl_schema::{Dialect, Schema, compare};

const EDITED_SCHEMAS: u64 = 1500;

/// Each line is a head, fields and a result.
const BASE: &[(&str, &[&str], &str)] = &[
    ("point#00000001", &["x:int", "y:int"], "Point"),
    ("size", &["m:#", "width:m.0?int"], "Size"),
    ("stats#00000002 {m:#}", &["views:m.0?int", "sales:m.1?long"], "Stats m"),
    ("page#00000003 {t:Type}", &["total:int", "items:(vector t)"], "Page t"),
    ("circle#00000004", &["m:#", "centre:point", "name:m.2?string", "stats:(stats m)"], "Figure"),
    ("polygon#00000005", &["n:#", "corners:n*[Point]", "size:Size"], "Figure"),
    ("fixed#00000006", &["both:(stats 3)", "pair:(tuple long 2)", "figure:(Maybe Figure)"], "Fixed"),
    ("@read find#00000007", &["m:#", "text:m.3?string", "near:Point"], "Page (Stats m)"),
    ("@read draw#00000008", &["figures:(Vector Figure)"], "Fixed"),
];

const TYPES: &[&str] = &[
    "int",
    "Int",
    "long",
    "float",
    "double",
    "string",
    "#",
    "true",
    "Bool",
    "point",
    "Point",
    "%Point",
    "Size",
    "size",
    "Figure",
    "(stats m)",
    "(stats 1)",
    "(stats n)",
    "(vector int)",
    "(Vector Figure)",
    "(vector Figure)",
    "2*[long]",
    "n*[Point]",
    "n*[point]",
    "(tuple long 2)",
    "(tuple int 2)",
    "(Tuple Point n)",
    "(Maybe int)",
    "(page point)",
];

type Draft = Vec<(String, Vec<String>, String)>;

fn parse(draft: &Draft) -> Option<Schema> {
    let line = |(head, fields, result): &(String, Vec<String>, String)| {
        format!("{head} {} {} {result};\n", fields.join(" "), if head.starts_with('@') { "=>" } else { "=" })
    };
    Schema::parse("draft.tl", &draft.iter().map(line).collect::<String>(), Some(Dialect::Vk)).ok()
}

fn edit(draft: &mut Draft, rng: &mut Rng) {
    let (line, id) = (rng.usize(..draft.len()), rng.u16(..));
    let (ty, mask) =
        (rng.choice(TYPES).unwrap(), format!("{}.{}?", rng.choice(["m", "m", "m", "n"]).unwrap(), rng.u8(..6)));
    let (head, fields, result) = &mut draft[line];
    let (at, other) = (rng.usize(..fields.len().max(1)), rng.usize(..=fields.len()));
    let (name, old_type) = fields.get(at).and_then(|field| field.split_once(':')).unwrap_or(("none", "int"));
    let unmasked = old_type.rsplit('?').next().unwrap();
    match rng.u8(..14) {
        0..4 => fields.insert(other, format!("f{id}:{mask}{ty}")),
        4 => fields.insert(other, format!("f{id}:{ty}")),
        5 => *head = head.replace("#0", "#1"),
        6 => *head = head.replace('#', "New#").replace(":New#", ":#"),
        7 => {
            let sibling = (format!("extra{id}"), Vec::new(), result.clone());
            draft.push(sibling);
        }
        _ if fields.is_empty() => {}
        8 => _ = fields.remove(at),
        9 => fields[at] = format!("g{id}:{old_type}"),
        10 => fields[at] = format!("{name}:{mask}{unmasked}"),
        11 => {
            let other = other % fields.len();
            fields.swap(at, other);
        }
        _ => fields[at] = format!("{name}:{}{ty}", &old_type[..old_type.len() - unmasked.len()]),
    }
}

#[test]
fn safe_edits_keep_old_values() {
    let own = |&(head, fields, result): &(&str, &[&str], &str)| {
        (head.to_owned(), fields.iter().map(|&field| field.to_owned()).collect(), result.to_owned())
    };
    let base: Draft = BASE.iter().map(own).collect();
    let (mut old_draft, mut safe, mut breaking) = (base.clone(), 0, 0);
    for seed in 0..EDITED_SCHEMAS {
        let mut rng = Rng::with_seed(seed);
        if seed % 25 == 0 {
            old_draft.clone_from(&base);
        }
        let mut new_draft = old_draft.clone();
        edit(&mut new_draft, &mut rng);
        let Some(new) = parse(&new_draft).filter(|_| new_draft != old_draft) else { continue };
        let old = parse(&old_draft).unwrap();
        let report = compare(&old, &new);
        if report.has_errors() {
            breaking += 1;
        } else {
            safe += 1;
            assert_values_survive(
                &old,
                &new,
                report.diagnostics.is_empty(),
                seed,
                &format!("{old_draft:?}\n{new_draft:?}"),
            );
        }
        // Edits pile up, so that later ones start from schemas that nobody wrote.
        if rng.bool() {
            old_draft = new_draft;
        }
    }
    assert!(safe > 100 && breaking > 100, "{safe} safe and {breaking} breaking edits");
}

fn assert_values_survive(old: &Schema, new: &Schema, keeps_names: bool, seed: u64, drafts: &str) {
    let (layout, old_codec, new_codec) = (Layout::new(old), JsonCodec::new(old), JsonCodec::new(new));
    let mut generator = Generator::new(&layout, seed);
    generator.sets_unknown_bits = false;
    let check = |old_target: &Target, new_target: &Target, bytes: &[u8]| {
        let before = old_codec.decode(old_target, bytes).unwrap();
        let after = new_codec.decode(new_target, bytes).unwrap_or_else(|error| panic!("{error}: {before}\n{drafts}"));
        assert_eq!(new_codec.encode(new_target, &after).as_deref(), Ok(bytes), "{drafts}");
        assert!(
            if keeps_names { before == after } else { numbers(&before) == numbers(&after) },
            "{before}\n{after}\n{drafts}"
        );
    };
    for (id, combinator) in old.combinators().filter(|(_, own)| !own.built_in && own.params.is_empty()) {
        let successor =
            new.combinator_tagged(combinator.tag).unwrap_or_else(|| panic!("{}\n{drafts}", combinator.name));
        let targets = (old_codec.target(&combinator.name).unwrap(), new_codec.target(&new[successor].name).unwrap());
        for _ in 0..3 {
            let (bytes, result) = generator.boxed(id.into());
            check(&targets.0, &targets.1, &bytes);
            if let Some(result) = result {
                check(&old_codec.result_of(&bytes).unwrap(), &new_codec.result_of(&bytes).unwrap(), &result);
            }
        }
    }
}

/// What must stay when names change.
fn numbers(json: &str) -> Vec<String> {
    let (mut pending, mut numbers) = (vec![serde_json::from_str(json).unwrap()], Vec::new());
    while let Some(value) = pending.pop() {
        match value {
            Value::Number(number) => numbers.push(number.to_string()),
            Value::Array(elements) => pending.extend(elements),
            Value::Object(members) => pending.extend(members.into_iter().map(|(_, value)| value)),
            _ => {}
        }
    }
    numbers.sort();
    numbers
}
