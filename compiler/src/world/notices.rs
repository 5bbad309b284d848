//! The deprecations that PHP gives as it links a class.

use std::sync::LazyLock;

use super::link::Linker;
use super::*;
use crate::syntax::{ClassName, Hint, Kinds, Level, Notice, Span};

/// The return types of PHP 8.5's built-in methods from which a subclass may still differ, as Reflection gives them.
/// Each line has a class, a type, and the methods that have it.
const TENTATIVE_TYPES: &str = include_str!("tentative.txt");

pub fn tentative_type(class: &str, method: &str) -> Option<Hint> {
    static TYPES: LazyLock<HashMap<(&str, &str), &str>> = LazyLock::new(|| {
        let lines = TENTATIVE_TYPES.lines().map(|line| line.split(' ').collect::<Vec<_>>());
        lines.flat_map(|words| (2..words.len()).map(move |at| ((words[0], words[at]), words[1]))).collect()
    });
    let mut hint = Hint::default();
    for part in TYPES.get(&(class, method))?.replace('?', "null|").split('|') {
        match Kinds::from_name(&part.to_ascii_uppercase()) {
            Some(kinds) => hint.kinds |= kinds,
            None => hint.classes.push(vec![ClassName::Named(part.into())]),
        }
    }
    Some(hint)
}

impl Linker<'_> {
    fn deprecated(&mut self, message: String, span: Span) {
        let notice = Notice { level: Level::Deprecated, message, span };
        if self.world[span.file].origin == Origin::Program && !self.class().notices.contains(&notice) {
            self.class_mut().notices.push(notice);
        }
    }

    pub(super) fn check_tentative_type(&mut self, own: FunctionId, inherited: FunctionId) {
        let (world, child, parent) = (&*self.world, &self.world[own], &self.world[inherited]);
        let (Some(class), Some(owner)) = (child.class, parent.class) else { return };
        let is_excused = child.syntax.attributes.iter().any(|it| it.class.eq_ignore_ascii_case("ReturnTypeWillChange"));
        let was_checked = class != self.id && world.is_subclass(class, owner);
        if world[parent.file()].origin != Origin::Prelude || is_excused || was_checked {
            return;
        }
        let declared = |ancestor: ClassId| Some((ancestor, tentative_type(&world[ancestor].name, &parent.name)?));
        let Some((owner, hint)) = world.ancestry(owner).find_map(declared) else { return };
        if child
            .syntax
            .return_hint
            .as_ref()
            .is_some_and(|own| self.side(class).is_subtype(own, self.side(owner), &hint))
        {
            return;
        }
        let message = format!(
            "Return type of {} should either be compatible with {}::{}({}): {hint}, or the #[\\ReturnTypeWillChange] \
             attribute should be used to temporarily suppress the notice",
            signatures::describe(world, own),
            world[owner].name,
            parent.name,
            signatures::describe_parameters(&parent.syntax),
        );
        self.deprecated(message, child.syntax.span);
    }

    pub(super) fn check_serializable(&mut self) {
        let class = self.class();
        if class.is_concrete()
            && self.world.builtin_class("Serializable").is_some_and(|it| class.interfaces.contains(&it))
            && class.method("__serialize").and(class.method("__unserialize")).is_none()
        {
            let message = format!(
                "{} implements the Serializable interface, which is deprecated. Implement __serialize() and \
                 __unserialize() instead (or in addition, if support for old PHP versions is necessary)",
                self.name()
            );
            self.deprecated(message, self.syntax.span);
        }
    }
}
