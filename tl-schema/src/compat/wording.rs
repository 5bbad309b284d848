//! Words the changes of a layout.

use super::Comparison;
use super::layout::{Change, Likeness, Nat, may_be_set};
use crate::flow::{Carrier, Use};
use crate::rules::{
    ADDED_FIELD, CHANGED_MASK, CHANGED_RESULT, CHANGED_SHAPE, CHANGED_TYPE, MOVED_FIELD, REMOVED_FIELD, RENAMED,
    TAKEN_BIT,
};
use crate::{Combinator, Field, NatVar, ParamKind, TypeExpr};

impl Comparison<'_> {
    pub(super) fn describe(&mut self, change: Change, old: &Combinator, new: &Combinator) {
        let name = &new.name;
        let field = |field: &Field| match &field.name {
            Some(field) => format!("field `{field}` of `{name}`"),
            None => format!("an unnamed field of `{name}`"),
        };
        let (diagnostic, before) = match change {
            Change::TakenBit { field: added, mask } => return self.taken_bit(&field(added), added, mask, new),
            Change::Removed(gone) => {
                let error = REMOVED_FIELD.at(new.span, format!("{} was removed", field(gone)));
                (error.help("keep it, under another name if it is no longer used"), gone.span)
            }
            Change::Added(added) => {
                let error = ADDED_FIELD.report(format!("{} is new and has no mask", field(added)));
                let error = error.label(added.span, "old values do not have it");
                (error.help(self.how_to_add(old, new)), old.span)
            }
            Change::Moved(was, now) => {
                (MOVED_FIELD.at(now.span, format!("{} changed its place", field(now))), was.span)
            }
            Change::Mask(was, now) => {
                let what = match (was.mask, now.mask) {
                    (None, _) => "gained a mask",
                    (_, None) => "lost its mask",
                    _ => "is under another mask or bit",
                };
                (CHANGED_MASK.at(now.span, format!("{} {what}", field(now))), was.span)
            }
            Change::Type(was, now, Likeness::Different) => {
                let mut error = CHANGED_TYPE.at(now.span, format!("{} has another layout", field(now)));
                if let (TypeExpr::Apply { ty, bare: was_bare, .. }, TypeExpr::Apply { ty: new_ty, bare, .. }) =
                    (&was.ty, &now.ty)
                    && was_bare != bare
                    && self.matching.types[ty.index()] == Some(*new_ty)
                {
                    let (was, now) = if *bare { ("boxed", "bare") } else { ("bare", "boxed") };
                    error = error.note(format!("it was {was} and is now {now}; only a boxed value starts with a tag"));
                }
                (error.help("keep the old field, and add a new one under a free bit"), was.span)
            }
            Change::Type(was, now, _) => {
                (CHANGED_SHAPE.at(now.span, format!("{} has another type with the same bytes", field(now))), was.span)
            }
            Change::Renamed(was, now) => {
                let new_name = now.name.as_ref().map_or("unnamed".to_owned(), |name| format!("`{name}`"));
                (RENAMED.at(now.span, format!("{} is now {new_name}", field(was))), was.span)
            }
            Change::Result(Likeness::Different) => {
                let error = CHANGED_RESULT.at(new.span, format!("the result of `{name}` has another layout"));
                (error.help("add a new function"), old.span)
            }
            Change::Result(_) => {
                let message = format!("the result of `{name}` has another type with the same bytes");
                (CHANGED_SHAPE.at(new.span, message), old.span)
            }
        };
        self.add(diagnostic, before);
    }

    fn how_to_add(&self, old: &Combinator, new: &Combinator) -> String {
        let free = named_nats(old).find_map(|(name, before)| {
            let (_, after) = named_nats(new).find(|&(other, _)| other == name)?;
            Some((name, self.free_bit(Some(after), self.old_flow.may_be_set(before))?))
        });
        match free {
            Some((mask, bit)) => format!("put it under a free bit, such as `{mask}.{bit}?`"),
            None if new.is_function() => "add a new function".to_owned(),
            None => "add a new constructor".to_owned(),
        }
    }

    fn taken_bit(&mut self, what: &str, field: &Field, old_mask: Nat, new: &Combinator) {
        let Some(mask) = field.mask else { return };
        let bit = mask.bit;
        let mut error = TAKEN_BIT
            .report(format!("{what} is new, but old values may have its bit {bit} set"))
            .label(field.span, "such values do not have this field");
        if let Nat::Var { carrier, .. } = old_mask
            && let Some((used, span)) = self.old_flow.user_of(carrier, bit)
        {
            let reason = match used {
                Use::Bit(_) => "the bit was already used here",
                Use::Size => "the nat is a size here, so any bit may be set",
                Use::Constant(_) => "a constant sets the bit here",
            };
            error = error.label(self.in_old(span), reason);
        }
        let carrier = Carrier::of(mask.nat, new, &[&new.fields]);
        let help = match self.free_bit(carrier, may_be_set(self.old_flow, old_mask)) {
            Some(free) => format!("bit {free} is free"),
            None if matches!(mask.nat, NatVar::Param(_)) => "no bit is free in all that pass this parameter".to_owned(),
            None => "no bit of this nat is free".to_owned(),
        };
        self.found.push(error.help(help));
    }
}

fn named_nats(combinator: &Combinator) -> impl Iterator<Item = (&str, Carrier)> {
    let fields = combinator.fields.iter().filter(|field| matches!(field.ty, TypeExpr::Nat));
    let params = combinator.params.iter().enumerate().filter(|(_, param)| param.kind == ParamKind::Nat);
    let params =
        params.filter_map(|(index, param)| Some((&*param.name, Carrier::Param(combinator.constructs()?, index))));
    fields.filter_map(|field| Some((field.name.as_deref()?, Carrier::Field(field.span)))).chain(params)
}
