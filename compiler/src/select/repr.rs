//! How values are held in the generated Rust, and the expressions that turn one form into another.

use crate::types::{Tags, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Repr {
    Undef,
    Null,
    Bool,
    Int,
    Float,
    Class,
    /// A tagged value that is never counted.
    Scalar,
    Str,
    Arr,
    Obj,
    Value,
}

impl Repr {
    pub fn of(ty: &Type) -> Repr {
        const NARROWEST_FIRST: [(Tags, Repr); 10] = [
            (Tags::NULL, Repr::Null),
            (Tags::UNDEF, Repr::Undef),
            (Tags::BOOL, Repr::Bool),
            (Tags::INT, Repr::Int),
            (Tags::FLOAT, Repr::Float),
            (Tags::CLASS, Repr::Class),
            (Tags::UNCOUNTED, Repr::Scalar),
            (Tags::STRING, Repr::Str),
            (Tags::ARRAY, Repr::Arr),
            (Tags::OBJECT, Repr::Obj),
        ];
        NARROWEST_FIRST.iter().find(|(tags, _)| ty.is(*tags)).map_or(Repr::Value, |(_, repr)| *repr)
    }

    pub fn is_counted(self) -> bool {
        self >= Repr::Str
    }

    /// Whether releasing such a value can release an object.
    pub fn may_hold_objects(self) -> bool {
        self >= Repr::Arr
    }

    fn is_tagged(self) -> bool {
        matches!(self, Repr::Scalar | Repr::Value)
    }

    /// The Rust type. What is counted but not owned is a `Lent`.
    pub fn rust_type(self, is_owned: bool) -> String {
        let name = match self {
            Repr::Undef | Repr::Null => "()",
            Repr::Bool => "bool",
            Repr::Int => "i64",
            Repr::Float => "f64",
            Repr::Class => "&'static Class",
            Repr::Scalar => "Lent<Value>",
            Repr::Str => "Str",
            Repr::Arr => "Arr",
            Repr::Obj => "Obj",
            Repr::Value => "Value",
        };
        if self.is_counted() && !is_owned { format!("Lent<{name}>") } else { name.to_owned() }
    }

    /// The word for it in the runtime's method names.
    pub fn word(self) -> &'static str {
        match self {
            Repr::Undef => "undef",
            Repr::Null => "null",
            Repr::Bool => "bool",
            Repr::Int => "int",
            Repr::Float => "float",
            Repr::Class => "class",
            Repr::Scalar => "scalar",
            Repr::Str => "str",
            Repr::Arr => "arr",
            Repr::Obj => "obj",
            Repr::Value => "value",
        }
    }
}

/// A Rust expression that is cheap and has no effect: a variable or a literal, owned or lent.
/// Conversions to a narrower form are unchecked: inference has shown that the value fits.
#[derive(Clone)]
pub struct Held {
    pub code: String,
    pub repr: Repr,
}

impl Held {
    pub fn new(code: impl Into<String>, repr: Repr) -> Held {
        Held { code: code.into(), repr }
    }

    /// A copy that is not counted.
    pub fn lent(&self, to: Repr) -> String {
        let Held { code, repr } = self;
        match (*repr, to) {
            (_, Repr::Undef | Repr::Null) => "()".to_owned(),
            (Repr::Scalar | Repr::Value, Repr::Scalar | Repr::Value) => format!("lend_value(&{code})"),
            (Repr::Scalar | Repr::Value, _) if to.is_counted() => format!("lend({code}.{}_unchecked())", to.word()),
            (Repr::Scalar | Repr::Value, Repr::Class) => format!("{code}.as_class().unwrap_unchecked()"),
            (Repr::Scalar | Repr::Value, _) => format!("{code}.{}_unchecked()", to.word()),
            (from, _) if from == to && to.is_counted() => format!("lend::<{}>(&{code})", to.rust_type(true)),
            (from, _) if from == to => code.clone(),
            (_, _) if !to.is_tagged() => Held::new(self.lent(Repr::Value), Repr::Value).lent(to),
            (Repr::Undef | Repr::Null, _) => format!("Lent::new({})", self.copied(Repr::Value)),
            (from, _) if from.is_counted() => format!("lend_{}(&{code})", from.word()),
            (_, _) => format!("Lent::new({})", self.copied(Repr::Value)),
        }
    }

    /// A machine value itself, or a reference to any other.
    pub fn read(&self, to: Repr) -> String {
        match self.repr {
            _ if to < Repr::Scalar => self.lent(to),
            // A copy keeps the variable's address from escaping, so that it can stay in registers.
            from if from == to && !to.is_tagged() => format!("(&{} as &{})", self.code, to.rust_type(true)),
            _ => format!("(&*{})", self.lent(to)),
        }
    }

    /// A new owner.
    pub fn copied(&self, to: Repr) -> String {
        let Held { code, repr } = self;
        match (*repr, to) {
            _ if !to.is_counted() => self.lent(to),
            (Repr::Undef, Repr::Value) => "Value::UNDEF".to_owned(),
            (Repr::Null, Repr::Value) => "Value::NULL".to_owned(),
            (Repr::Scalar, Repr::Value) => format!("Lent::into_inner(lend_value(&{code}))"),
            (from, Repr::Value) if !from.is_counted() => format!("Value::{}({code})", from.word()),
            (Repr::Value, Repr::Value) => format!("Value::clone(&{code})"),
            (from, Repr::Value) => format!("Value::from({})", self.copied(from)),
            _ => format!("{}::clone({})", to.rust_type(true), self.read(to)),
        }
    }

    /// Uses up an owner.
    pub fn moved(&self, to: Repr) -> String {
        let Held { code, repr } = self;
        match (*repr, to) {
            (from, _) if from == to => code.clone(),
            (from, _) if !from.is_counted() => self.copied(to),
            (Repr::Value, Repr::Scalar) => format!("Lent::new({code})"),
            (Repr::Value, Repr::Undef | Repr::Null) => format!("std::mem::forget({code})"),
            (Repr::Value, _) if to.is_counted() => format!("{code}.into_{}_unchecked()", to.word()),
            (Repr::Value, _) => Held::new(format!("Lent::new({code})"), Repr::Value).lent(to),
            _ => Held::new(format!("Value::from({code})"), Repr::Value).moved(to),
        }
    }
}

/// The runtime's mask for a set of tags.
pub fn mask(tags: Tags) -> String {
    const NAMES: [(Tags, &str); 13] = [
        (Tags::MIXED, "MIXED"),
        (Tags::UNDEF, "UNDEF"),
        (Tags::NULL, "NULL"),
        (Tags::FALSE, "FALSE"),
        (Tags::TRUE, "TRUE"),
        (Tags::INT, "INT"),
        (Tags::FLOAT, "FLOAT"),
        (Tags::STRING, "STRING"),
        (Tags::ARRAY, "ARRAY"),
        (Tags::OBJECT, "OBJECT"),
        (Tags::RESOURCE, "RESOURCE"),
        (Tags::REF, "REF"),
        (Tags::CLASS, "CLASS"),
    ];
    let mut left = tags;
    let mut take = |wanted: Tags| left.contains(wanted).then(|| left.remove(wanted)).is_some();
    let names: Vec<String> =
        NAMES.iter().filter(|(tags, _)| take(*tags)).map(|(_, name)| format!("tag::{name}")).collect();
    match names.as_slice() {
        [] => "0".to_owned(),
        [one] => format!("{{{one}}}"),
        _ => format!("{{{}}}", names.join(" | ")),
    }
}
