//! Recognises the types that consumers give a representation of their own.

use crate::{Arg, Field, NatExpr, NatVar, ParamKind, Schema, Type, TypeExpr, TypeId, TypeKind};

pub(super) fn classify(schema: &mut Schema) {
    for index in 0..schema.types.len() {
        schema.types[index].kind = kind(schema, &schema.types[index]);
    }
    // A dictionary is told by the kinds of its parts.
    for index in 0..schema.types.len() {
        if let Some(entry) = dictionary_entry(schema, &schema.types[index]) {
            schema.types[index].kind = TypeKind::Dictionary { entry };
        }
    }
}

fn kind(schema: &Schema, ty: &Type) -> TypeKind {
    use ParamKind::{Nat, Type};
    if let TypeKind::Primitive(_) = ty.kind {
        return ty.kind;
    }
    let takes = |kinds: &[ParamKind]| ty.params.iter().map(|param| &param.kind).eq(kinds);
    let is_first_param = |ty: &TypeExpr| matches!(ty, TypeExpr::Param(0));
    let fields = |id: crate::CombinatorId| &schema[id].fields[..];
    match (ty.name.as_str(), &ty.constructors[..]) {
        ("True", &[only]) if takes(&[]) && fields(only).is_empty() => TypeKind::True,
        ("Vector", &[only]) if takes(&[Type]) && counted_element(fields(only)).is_some_and(is_first_param) => {
            TypeKind::Vector
        }
        ("Tuple", &[only])
            if takes(&[Type, Nat])
                && matches!(fields(only), [field] if element(field, NatVar::Param(1)).is_some_and(is_first_param)) =>
        {
            TypeKind::Tuple
        }
        ("Bool", &[first, second]) if takes(&[]) && fields(first).is_empty() && fields(second).is_empty() => {
            match (schema[first].name.as_str(), schema[second].name.as_str()) {
                ("boolFalse", "boolTrue") => TypeKind::Bool { false_constructor: first, true_constructor: second },
                ("boolTrue", "boolFalse") => TypeKind::Bool { false_constructor: second, true_constructor: first },
                _ => TypeKind::Union,
            }
        }
        ("Maybe", &[first, second])
            if takes(&[Type]) && !schema[first].is_default() && !schema[second].is_default() =>
        {
            let (none, some) = if fields(first).is_empty() { (first, second) } else { (second, first) };
            match (fields(none), fields(some)) {
                ([], [Field { mask: None, ty: TypeExpr::Param(0), .. }]) => TypeKind::Maybe { none, some },
                _ => TypeKind::Union,
            }
        }
        (_, [_]) => TypeKind::Struct,
        _ => TypeKind::Union,
    }
}

/// The `T` of an unmasked `count*[T]`.
fn element(field: &Field, count: NatVar) -> Option<&TypeExpr> {
    let Field { mask: None, ty: TypeExpr::Repeat { count: found, fields }, .. } = field else { return None };
    match &fields[..] {
        [Field { name: None, mask: None, ty, .. }] if *found == (NatExpr::Var { var: count, plus: 0 }) => Some(ty),
        _ => None,
    }
}

/// The `T` of `# [T]`.
fn counted_element(fields: &[Field]) -> Option<&TypeExpr> {
    match fields {
        [Field { mask: None, .. }, repetition] => element(repetition, NatVar::Field { depth: 0, index: 0 }),
        _ => None,
    }
}

fn dictionary_entry(schema: &Schema, ty: &Type) -> Option<TypeId> {
    if ty.kind != TypeKind::Struct || !matches!(ty.params.len(), 1 | 2) {
        return None;
    }
    let element = match &schema[ty.constructors[0]].fields[..] {
        [Field { mask: None, ty: TypeExpr::Apply { ty, bare: true, args }, .. }] => match &args[..] {
            [Arg::Type(element)] if schema[*ty].kind == TypeKind::Vector => element,
            _ => return None,
        },
        fields => counted_element(fields)?,
    };
    let TypeExpr::Apply { ty: entry_id, bare: true, args } = element else { return None };
    let entry = &schema[*entry_id];
    let is_passed_on = |(index, arg): (usize, &Arg)| matches!(arg, Arg::Type(TypeExpr::Param(at)) if *at == index);
    let is_entry = ty.name.to_ascii_lowercase().contains("dictionary")
        && entry.name.strip_suffix("Field") == Some(&ty.name)
        && args.len() == ty.params.len()
        && args.iter().enumerate().all(is_passed_on)
        && matches!(schema[entry.constructors[0]].fields[..], [Field { mask: None, .. }, Field { mask: None, .. }]);
    is_entry.then_some(*entry_id)
}
