//! The larger fast paths as real functions. In a large program, all but short loops call these, which takes a
//! fraction of the time to compile.

use super::{Access, ArrayKey, Container, Given, Member, Path, Start, Target};
use crate::compiled as inline;
use crate::{At, Context, Lent, Part, Property, Result, Slot, Str, Take, Value};

macro_rules! apart {
    ($($name:ident [$($generics:tt)*] [$($given:tt)*] ($($parameter:ident: $kind:ty),*) -> $result:ty;)*) => {$(
        #[inline(never)]
        pub unsafe fn $name<$($generics)*>($($parameter: $kind),*) -> $result {
            inline::$name::<$($given)*>($($parameter),*)
        }
    )*};
}

apart! {
    element [const TAGS: u32, C: Container, K: ArrayKey] [TAGS, C, K]
        (cx: &Context, at: At, access: Access, container: C, key: K) -> Result<Lent<Value>>;
    element_or_null [const TAGS: u32, C: Container, K: ArrayKey] [TAGS, C, K] (container: C, key: K) -> Lent<Value>;
    owned_element [] [] (cx: &Context, at: At, access: Access, container: &Value, key: impl ArrayKey) -> Result<Value>;
    has_element [] [] (cx: &Context, at: At, container: impl Container, key: impl ArrayKey) -> Result<bool>;
    assign_element [T: Given, P: Path] [T, P] (cx: &Context, at: At, target: impl Target, path: P, value: Value) -> Result<T>;
    assign_operand [T: Given, P: Path] [T, P] (cx: &Context, at: At, target: impl Target, path: P, value: Value) -> Result<T>;
    take [P: Path] [P] (cx: &Context, at: At, target: impl Target, path: P, take: Take) -> Result<Value>;
    unset_element [] [] (cx: &Context, at: At, target: impl Target, key: impl ArrayKey) -> Result<()>;
    owned_property [] [] (cx: &Context, at: At, access: Access, slot: Option<&Slot>, member: Member) -> Result<Value>;
    assign_property [const TAGS: u32, const READONLY: bool, const WANTED: bool] [TAGS, READONLY, WANTED]
        (cx: &Context, at: At, slot: Option<&Slot>, fits: bool, member: Member, value: Value) -> Result<Value>;
    static_property [const TAGS: u32] [TAGS]
        (cx: &Context, at: At, access: Access, property: &'static Property) -> Result<Lent<Value>>;
    assign_static [const TAGS: u32, const WANTED: bool] [TAGS, WANTED]
        (cx: &Context, at: At, property: &'static Property, fits: bool, value: Value) -> Result<Value>;
    assign_variable [] [] (cx: &Context, at: At, variable: &mut Value, value: Value) -> Result<()>;
    identical [const TAGS: u32] [TAGS] (a: &Value, b: &Value) -> bool;
    append [] [] (start: impl Start, more: &Str) -> Str;
    append_all [] [] (start: impl Start, parts: &[Part<'_>]) -> Str;
    concat [] [] (parts: &[Part<'_>]) -> Str;
    byte [] [] (cx: &Context, at: At, string: &Str, offset: i64) -> Result<Lent<Str>>;
}

pub mod any {
    use super::{At, Context, Result, Value};
    use crate::compiled::any as inline;

    macro_rules! operators {
        ($($result:ty: $($name:ident)*;)*) => {$($(
            apart! { $name [] [] (cx: &Context, at: At, a: &Value, b: &Value) -> $result; }
        )*)*};
    }

    operators! {
        Result<Value>: add sub mul div pow bit_and bit_or bit_xor;
        Result<i64>: rem shift_left shift_right compare;
        Result<bool>: equal less less_or_equal;
    }
}
