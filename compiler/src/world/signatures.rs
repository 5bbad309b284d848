//! Whether one method may stand in for another.

use super::*;
use crate::syntax::{self, ClassName, ClassRef, Expr, ExprKind, Hint, Kinds, Member, Parameter};

/// The class in which a type is written.
#[derive(Clone, Copy)]
pub(super) struct Side<'w> {
    pub world: &'w World,
    pub class: ClassId,
}

pub(super) fn is_compatible(child: &Function, child_side: Side, parent: &Function, parent_side: Side) -> bool {
    let (is, was) = (&*child.syntax, &*parent.syntax);
    let accepts = |position| match (parameter_at(is, position), parameter_at(was, position)) {
        (_, None) => true,
        (None, _) => false,
        (Some(own), Some(inherited)) => {
            let mixed = Hint::from(Kinds::MIXED);
            let [own_hint, inherited_hint] =
                [own, inherited].map(|parameter| parameter.hint.as_ref().unwrap_or(&mixed));
            own.by_reference == inherited.by_reference && parent_side.is_subtype(inherited_hint, child_side, own_hint)
        }
    };
    // Most return types of built-in methods are tentative: PHP lets a class differ from them.
    let is_tentative = parent_side.world[parent.file()].origin == Origin::Prelude;
    let returns = match (&is.return_hint, &was.return_hint) {
        (Some(own), Some(inherited)) => child_side.is_subtype(own, parent_side, inherited),
        (_, inherited) => inherited.is_none(),
    };
    is.required_parameters() <= was.required_parameters()
        && (is.returns_reference || !was.returns_reference)
        && (is.is_variadic() || !was.is_variadic())
        && (0..is.parameters.len().max(was.parameters.len())).all(accepts)
        && (returns || is_tentative)
}

fn parameter_at(function: &syntax::Function, position: usize) -> Option<&Parameter> {
    function.parameters.get(position).or(function.parameters.last().filter(|last| last.variadic))
}

impl<'w> Side<'w> {
    /// A class that is not in the world gets the benefit of the doubt.
    pub fn is_subtype(self, own: &Hint, other_side: Side, other: &Hint) -> bool {
        if own.kinds == Kinds::NEVER || other.kinds == Kinds::MIXED {
            return own.kinds != Kinds::VOID;
        }
        let traversable = [ClassName::Named("Traversable".into())];
        let spelled_out = |hint: &Hint| match hint.kinds.contains(Kinds::ITERABLE) {
            true => ((hint.written_kinds() - Kinds::ITERABLE) | Kinds::ARRAY, Some(&traversable[..])),
            false => (hint.written_kinds(), None),
        };
        let ((own_kinds, own_extra), (other_kinds, other_extra)) = (spelled_out(own), spelled_out(other));
        let is_covered = |classes: &[ClassName]| {
            let is_implied = |wanted: &ClassName| {
                classes.iter().any(|class| self.may_extend(self.name(class), other_side.name(wanted)))
            };
            other_kinds.contains(Kinds::OBJECT)
                || (other_kinds.contains(Kinds::CALLABLE)
                    && classes.iter().any(|class| class.as_str().eq_ignore_ascii_case("Closure")))
                || other
                    .classes
                    .iter()
                    .map(Vec::as_slice)
                    .chain(other_extra)
                    .any(|wanted| wanted.iter().all(is_implied))
        };
        let covers_static = other_kinds.contains(Kinds::STATIC) || is_covered(&[ClassName::SelfClass]);
        // In a final class `self` is `static`.
        let is_static = |classes: &[ClassName]| {
            other_kinds.contains(Kinds::STATIC)
                && self.world[self.class].modifiers.is_final
                && matches!(classes, [only] if self.name(only).eq_ignore_ascii_case(&self.world[self.class].name))
        };
        (other_kinds | other.kinds).contains(own_kinds - Kinds::STATIC)
            && (!own_kinds.contains(Kinds::STATIC) || covers_static)
            && own
                .classes
                .iter()
                .map(Vec::as_slice)
                .chain(own_extra)
                .all(|classes| is_covered(classes) || is_static(classes))
    }

    fn name<'n>(self, class: &'n ClassName) -> &'n str
    where
        'w: 'n,
    {
        let own = &self.world[self.class];
        match class {
            ClassName::Named(name) => name,
            ClassName::Parent => own.syntax.parent.as_ref().map_or("parent", |(name, _)| name),
            ClassName::SelfClass | ClassName::Static => &own.name,
        }
    }

    /// Goes by the names in declarations, since the classes may not be linked yet.
    fn may_extend(self, class: &str, ancestor: &str) -> bool {
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![class];
        while let Some(name) = pending.pop() {
            let is_own = name == &*self.world[self.class].name;
            let declarations = if is_own { &[self.class] } else { self.world.classes_named(name) };
            if name.eq_ignore_ascii_case(ancestor) || declarations.is_empty() {
                return true;
            }
            for declared in declarations.iter().filter(|&&id| seen.insert(id)).map(|&id| &self.world[id].syntax) {
                pending.extend(declared.parent.iter().chain(&declared.interfaces).map(|(name, _)| &**name));
                link::implicit_interfaces(declared).for_each(|name| pending.push(name));
                pending.extend((!declared.traits.is_empty()).then_some("Stringable"));
            }
        }
        self.world.classes_named(ancestor).is_empty()
    }
}

pub(super) fn describe_parameters(syntax: &syntax::Function) -> String {
    let parameter = |parameter: &Parameter| {
        let hint = parameter.hint.as_ref().map(|hint| format!("{hint} ")).unwrap_or_default();
        let default =
            parameter.default.as_ref().map(|value| format!(" = {}", describe_default(value))).unwrap_or_default();
        let (reference, dots) =
            (if parameter.by_reference { "&" } else { "" }, if parameter.variadic { "..." } else { "" });
        format!("{hint}{reference}{dots}${}{default}", parameter.name)
    };
    syntax.parameters.iter().map(parameter).collect::<Vec<_>>().join(", ")
}

/// The declaration as PHP's messages show it.
pub(super) fn describe(world: &World, function: FunctionId) -> String {
    let syntax = &world[function].syntax;
    let parameters = describe_parameters(syntax);
    let result = syntax.return_hint.as_ref().map(|hint| format!(": {hint}")).unwrap_or_default();
    format!(
        "{}{}({parameters}){result}",
        if syntax.returns_reference { "& " } else { "" },
        world.qualified_name(function)
    )
}

fn describe_default(value: &Expr) -> String {
    const SHOWN_BYTES: usize = 10;
    match &value.kind {
        ExprKind::Null => "null".into(),
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Int(value) => value.to_string(),
        ExprKind::Float(value) => value.to_string(),
        ExprKind::String(bytes) => {
            let (shown, rest) = bytes.split_at(bytes.len().min(SHOWN_BYTES));
            format!("'{}{}'", String::from_utf8_lossy(shown), if rest.is_empty() { "" } else { "..." })
        }
        ExprKind::Array(items) => if items.is_empty() { "[]" } else { "[...]" }.into(),
        ExprKind::Constant(name) => name.name.to_string(),
        ExprKind::ClassConstant { class: ClassRef::Name(class, _), name: Member::Name(name) } => {
            format!("{}::{name}", class.as_str())
        }
        _ => "<expression>".into(),
    }
}
