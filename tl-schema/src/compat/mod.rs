//! Backward compatibility: can the new schema read all that the old one writes, with the same meaning?

mod layout;
mod wording;

use tine_diagnostics::{Diagnostic, Report, SourceId, Span};

use crate::flow::{Carrier, Flow};
use crate::rules::{
    CHANGED_ANNOTATIONS, CHANGED_PARAMETERS, CHANGED_SHAPE, CHANGED_TAG, MOVED_CONSTRUCTOR, REMOVED_CONSTRUCTOR,
    REMOVED_FUNCTION, RENAMED,
};
use crate::{Combinator, CombinatorId, Schema, Type, TypeId, TypeKind};
use layout::Layouts;

/// Errors in the report are breaks on the wire; warnings are changes to generated code or JSON only.
pub fn compare(old: &Schema, new: &Schema) -> Report {
    let mut sources = new.sources.clone();
    let old_sources = sources.append(&old.sources);
    let (old_flow, new_flow, matching) = (Flow::of(old), Flow::of(new), Matching::of(old, new));
    let mut comparison =
        Comparison { old, new, old_flow: &old_flow, new_flow, matching: &matching, old_sources, found: Vec::new() };
    for (id, ty) in old.types().filter(|(_, ty)| !ty.built_in) {
        comparison.types(id, ty);
    }
    for (id, combinator) in old.combinators().filter(|(_, combinator)| !combinator.built_in) {
        match matching.combinators[id.index()] {
            Some(partner) => comparison.combinators(combinator, &new[partner]),
            None => comparison.removed(combinator),
        }
    }
    let mut diagnostics = comparison.found;
    for warning in diagnostics.iter_mut().filter(|diagnostic| !diagnostic.is_error()) {
        warning.notes.push("by itself this leaves the bytes as they were; generated code or JSON changes".into());
    }
    diagnostics.sort_by_key(Diagnostic::span);
    Report { sources, diagnostics }
}

/// What became of each old combinator and type, by its index.
struct Matching {
    combinators: Vec<Option<CombinatorId>>,
    types: Vec<Option<TypeId>>,
}

impl Matching {
    fn of(old: &Schema, new: &Schema) -> Self {
        let partner = |before: &Combinator| {
            let is_alike = |&id: &CombinatorId| {
                new[id].is_function() == before.is_function() && new[id].is_default() == before.is_default()
            };
            let by_name = new.combinator_named(&before.name).filter(is_alike);
            // A tag that passed to another old combinator was swapped or reused; that is no rename.
            let is_new_name =
                |&id: &CombinatorId| old.combinator_named(&new[id].name).is_none_or(|id| old[id].built_in);
            let by_tag = || new.combinator_tagged(before.tag).filter(is_alike).filter(is_new_name);
            by_name.filter(|&id| new[id].tag == before.tag).or_else(by_tag).or(by_name)
        };
        let combinators: Vec<_> = old.combinators.iter().map(partner).collect();
        let successor = |ty: &Type| {
            let by_name = new.type_named(&ty.name);
            // Nothing checks an undeclared base type against one that the new schema declares, so its uses must.
            if ty.built_in {
                return by_name.filter(|&id| new[id].built_in);
            }
            let mut homes = ty.constructors.iter().filter_map(|id| new[combinators[id.index()]?].constructs());
            homes.clone().find(|&home| Some(home) == by_name).or_else(|| homes.next()).or(by_name)
        };
        Self { types: old.types.iter().map(successor).collect(), combinators }
    }
}

struct Comparison<'a> {
    old: &'a Schema,
    new: &'a Schema,
    old_flow: &'a Flow,
    new_flow: Flow,
    matching: &'a Matching,
    old_sources: SourceId,
    found: Vec<Diagnostic>,
}

impl Comparison<'_> {
    fn in_old(&self, span: Span) -> Span {
        span.moved_by(self.old_sources)
    }

    fn add(&mut self, diagnostic: Diagnostic, before: Span) {
        self.found.push(diagnostic.label(self.in_old(before), "before"));
    }

    fn removed(&mut self, old: &Combinator) {
        let (rule, what, consequence) = match old.is_function() {
            true => (REMOVED_FUNCTION, "function", "old clients still call it"),
            false => (REMOVED_CONSTRUCTOR, "constructor", "old values that use it no longer decode"),
        };
        let help = format!("keep it; if it was renamed, pin its tag on the new name: `#{:08x}`", old.tag);
        let error = rule.report(format!("{what} `{}` was removed", old.name));
        self.found.push(error.label(self.in_old(old.span), consequence).help(help));
    }

    fn types(&mut self, id: TypeId, old: &Type) {
        let Some(new) = self.matching.types[id.index()].map(|id| &self.new[id]) else { return };
        let name = &old.name;
        if *name != new.name {
            self.add(RENAMED.at(new.span, format!("type `{name}` is now `{}`", new.name)), old.span);
        }
        if !keeps_params(old, new) {
            let error = CHANGED_PARAMETERS.at(new.span, format!("the parameters of `{name}` changed"));
            self.add(error.help("keep the old ones, in order, and add new ones after them"), old.span);
        } else if old.params.len() < new.params.len() {
            self.add(CHANGED_SHAPE.at(new.span, format!("`{name}` has more parameters")), old.span);
        }
        if old.kind != TypeKind::Union && new.kind == TypeKind::Union {
            self.add(CHANGED_SHAPE.at(new.span, format!("`{name}` became a union")), old.span);
        }
    }

    fn combinators(&mut self, old: &Combinator, new: &Combinator) {
        let name = &old.name;
        if *name != new.name {
            self.add(RENAMED.at(new.span, format!("`{name}` is now `{}`", new.name)), old.span);
        }
        if old.tag != new.tag && !old.is_default() {
            let message = format!("the tag of `{name}` changed from #{:08x} to #{:08x}", old.tag, new.tag);
            let mut error =
                CHANGED_TAG.at(new.span, message).help(format!("pin the old tag: `{name}#{:08x}`", old.tag));
            if !new.tag_is_explicit {
                error = error.note("a tag that is not written is computed from the text, so any edit changes it");
            }
            self.add(error, old.span);
        }
        // `@any` promises nothing, and without `@internal` there is only more to call.
        let mut promises = old.annotations.iter().filter(|&annotation| annotation != "any" && annotation != "internal");
        let lost = promises.any(|annotation| !new.has_annotation(annotation));
        if old.is_function() && (lost || new.has_annotation("internal") && !old.has_annotation("internal")) {
            self.add(CHANGED_ANNOTATIONS.at(new.span, format!("the annotations of `{name}` changed")), old.span);
        }
        if let (Some(old_type), Some(new_type)) = (old.constructs(), new.constructs()) {
            let (from, to) = (&self.old[old_type], &self.new[new_type]);
            if self.matching.types[old_type.index()] != Some(new_type) {
                let message = format!("`{name}` moved from `{}` to `{}`", from.name, to.name);
                return self.add(MOVED_CONSTRUCTOR.at(new.span, message), old.span);
            }
            if !keeps_params(from, to) {
                return;
            }
        }
        let mut layouts = Layouts::new(self.old, self.new, self.old_flow, self.matching);
        for change in layouts.combinators(old, new) {
            self.describe(change, old, new);
        }
    }

    /// A bit of the mask of a new field that neither schema uses.
    fn free_bit(&self, mask: Option<Carrier>, taken_before: u32) -> Option<u32> {
        let taken = taken_before | mask.map_or(0, |mask| self.new_flow.may_be_set(mask));
        Some(taken.trailing_ones()).filter(|&bit| bit < 32)
    }
}

fn keeps_params(old: &Type, new: &Type) -> bool {
    old.params.len() <= new.params.len() && old.params.iter().zip(&new.params).all(|(old, new)| old.kind == new.kind)
}
