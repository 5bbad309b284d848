//! The warnings, notices and deprecations that the source text alone decides.

use super::builder::Builder;
use crate::ir::*;
use crate::syntax::{self, Attribute, BinaryOp, ClassKind, ClassRef, FunctionKind, GlobalName, Level, Notice};
use crate::world::{ClassId, Constant, Origin, World};

/// The methods of `DateTimeImmutable` whose result PHP wants used.
const DATE_CHANGES: [&str; 9] =
    ["modify", "add", "sub", "setTimezone", "setTime", "setDate", "setISODate", "setTimestamp", "setMicrosecond"];

/// The built-in constants that are deprecated, and since when.
const OLD_CONSTANTS: [(&str, &str); 5] = [
    ("DATE_RFC7231", "8.5, as this format ignores the associated timezone and always uses GMT"),
    ("E_STRICT", "8.4, the error level was removed"),
    ("FILTER_SANITIZE_STRING", "8.1, use htmlspecialchars() instead"),
    ("FILTER_SANITIZE_STRIPPED", "8.1, use htmlspecialchars() instead"),
    ("MT_RAND_PHP", "8.3, as it uses a biased non-standard variant of Mt19937"),
];

pub(super) fn old_constant(name: &GlobalName) -> Option<&'static str> {
    OLD_CONSTANTS.iter().find(|(old, _)| *old == name.global()).map(|(_, since)| *since)
}

fn attribute<'a>(attributes: &'a [Attribute], class: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|it| it.class.eq_ignore_ascii_case(class))
}

pub(super) fn is_deprecated(attributes: &[Attribute]) -> bool {
    attribute(attributes, "Deprecated").is_some()
}

fn is_date_change(world: &World, class: Option<ClassId>, function: &syntax::Function) -> bool {
    world.facts.has_immutable_dates
        && class.is_some_and(|class| &*world[class].name == "DateTimeImmutable")
        && DATE_CHANGES.contains(&&*function.name)
}

/// Whether it has `#[\NoDiscard]`.
pub(super) fn wants_result_used(world: &World, class: Option<ClassId>, function: &syntax::Function) -> bool {
    attribute(&function.attributes, "NoDiscard").is_some() || is_date_change(world, class, function)
}

impl Builder<'_, '_> {
    /// PHP's own code gives none.
    fn report(&mut self, level: Level, message: &str) {
        if self.world[self.file()].origin == Origin::Program {
            self.perform(Routine::Report, vec![Operand::int(level as i64), Operand::name(message)]);
        }
    }

    pub fn notice(&mut self, message: &str) {
        self.report(Level::Notice, message);
    }

    pub fn deprecated(&mut self, message: &str) {
        self.report(Level::Deprecated, message);
    }

    pub fn report_all(&mut self, notices: &[Notice]) {
        notices.iter().for_each(|notice| self.at(notice.span, |it| it.report(notice.level, &notice.message)));
    }

    /// What PHP says as it links a class. An anonymous one is linked only the first time.
    pub fn report_linking(&mut self, id: ClassId) {
        let class = &self.world[id];
        let mut notices = Vec::new();
        for &used in &class.traits {
            notices.extend(self.deprecation(&self.world[used].syntax.attributes).map(|deprecation| {
                let message =
                    format!("Trait {} used by {} {deprecation}", self.world[used].name, syntax::shown(&class.name));
                Notice { level: Level::UserDeprecated, message, span: class.syntax.span }
            }));
        }
        notices.extend_from_slice(&class.notices);
        if class.syntax.is_anonymous && !notices.is_empty() {
            let is_first = self.call_builtin("__tine_is_first_use", vec![Operand::int(id.0.into())]);
            self.when(true, Op::Copy, vec![is_first], |builder| builder.report_all(&notices));
        } else {
            self.report_all(&notices);
        }
    }

    /// An argument of an attribute after `lead`, or nothing.
    fn attribute_text(&mut self, attribute: &Attribute, position: usize, name: &str, lead: &str) -> String {
        let is_it = |(index, it): &(usize, &syntax::Argument)| {
            it.name.as_deref().map_or(*index == position, |given| given == name)
        };
        match attribute.arguments.iter().enumerate().find(is_it).and_then(|(_, it)| self.fold(&it.value)) {
            Some(Literal::String(text)) if !text.is_empty() => format!("{lead}{}", String::from_utf8_lossy(&text)),
            _ => String::new(),
        }
    }

    /// What `#[\Deprecated]` says after the name, if it is among these.
    fn deprecation(&mut self, attributes: &[Attribute]) -> Option<String> {
        let attribute = attribute(attributes, "Deprecated")?;
        let since = self.attribute_text(attribute, 1, "since", " since ");
        Some(format!("is deprecated{since}{}", self.attribute_text(attribute, 0, "message", ", ")))
    }

    /// What the attributes of a function say to its caller.
    pub fn warn_caller(&mut self, function: &syntax::Function) {
        let (kind, name) = match (self.body.scope, function.kind) {
            (Some(class), FunctionKind::Method | FunctionKind::Hook(_)) => {
                ("Method", format!("{}::{}()", syntax::shown(&self.world[class].name), function.name))
            }
            _ => ("Function", format!("{}()", function.name)),
        };
        let report = |builder: &mut Self, level: Level, message: String| {
            builder.perform(Routine::ReportAtCall, vec![Operand::int(level as i64), Operand::name(&message)]);
        };
        if let Some(deprecation) = self.deprecation(&function.attributes) {
            let is_catch_all = ["__call", "__callStatic"].iter().any(|it| it.eq_ignore_ascii_case(&function.name));
            match name.rsplit_once("::").zip(self.body.parameters.first()).filter(|_| is_catch_all) {
                Some(((class, _), &called)) => {
                    let (lead, rest) = (format!("Method {class}::"), format!("() {deprecation}"));
                    let called = self.value(Op::Stringify, vec![called.into()]);
                    let message = self.value(Op::Concat, vec![Operand::name(&lead), called, Operand::name(&rest)]);
                    self.perform(Routine::ReportAtCall, vec![Operand::int(Level::UserDeprecated as i64), message]);
                }
                None => report(self, Level::UserDeprecated, format!("{kind} {name} {deprecation}")),
            }
        }
        if wants_result_used(self.world, self.body.scope, function) {
            let (level, reason) = match attribute(&function.attributes, "NoDiscard") {
                Some(attribute) => (Level::UserWarning, self.attribute_text(attribute, 0, "message", ", ")),
                None => (Level::Warning, format!(", as {name} does not modify the object itself")),
            };
            let message = format!(
                "The return value of {} {name} should either be used or intentionally ignored by casting it as (void){reason}",
                kind.to_ascii_lowercase()
            );
            let is_discarded = self.call_builtin("__tine_is_discarded", Vec::new());
            self.when(true, Op::Copy, vec![is_discarded], |builder| report(builder, level, message));
        }
    }

    /// Makes a call whose result is dropped. A callee that may mind is told.
    pub fn discarding(&mut self, callee: &Callee, own: &[Operand], call: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let world = self.world;
        let is_meant = |name: &str| own[1].as_name().is_none_or(|called| called.eq_ignore_ascii_case(name));
        let mut minding = self
            .lowering
            .no_discard
            .iter()
            .filter(|(class, function)| match callee {
                Callee::Function(called) => world[*called].syntax.id == function.id,
                Callee::Static if is_date_change(world, *class, function) => false,
                Callee::Method | Callee::Static => class.is_some() && is_meant(&function.name),
                Callee::Value => !is_date_change(world, *class, function),
                Callee::Builtin(_) | Callee::Constructor => false,
            })
            .map(|(class, _)| *class)
            .collect::<Vec<_>>();
        minding.dedup();
        if minding.is_empty() || world[self.file()].origin != Origin::Program {
            return call(self);
        }
        let tell = |builder: &mut Self, is_discarded: bool| {
            let tell = |it: &mut Self| drop(it.call_builtin("__tine_discard", vec![Operand::boolean(is_discarded)]));
            if !matches!(callee, Callee::Method) {
                return tell(builder);
            }
            for &class in minding.iter().flatten() {
                builder.when(true, Op::InstanceOf, vec![own[0].clone(), Operand::class(class)], tell);
            }
        };
        tell(self, true);
        let result = self.guarded(call, |builder| tell(builder, false));
        tell(self, false);
        result
    }

    fn constant_deprecation(&mut self, constant: &Constant) -> Option<String> {
        let kind = if constant.syntax.is_case { "Enum case" } else { "Constant" };
        let deprecation = self.deprecation(&constant.syntax.attributes)?;
        Some(format!("{kind} {}::{} {deprecation}", self.world[constant.class].name, constant.name))
    }

    /// Runs `then` if two names are the same.
    fn when_named(&mut self, name: &Operand, text: &str, then: impl FnOnce(&mut Self)) {
        match name.as_name() {
            Some(known) if known == text => then(self),
            Some(_) => {}
            None => self.when(true, Op::Binary(BinaryOp::Identical), vec![name.clone(), Operand::name(text)], then),
        }
    }

    pub fn warn_of_class_constant(&mut self, class: &Operand, name: &Operand) {
        let world = self.world;
        for (owner, id) in self.lowering.deprecated_constants.clone() {
            let is_other = class.literal().is_some_and(|known| *known != Literal::Class(owner));
            if self.internal_span.is_none()
                && !is_other
                && let Some(message) = self.constant_deprecation(&world[id])
            {
                self.when_named(name, &world[id].name, |builder| {
                    let class = builder.routine(Routine::ClassName, vec![class.clone()]);
                    builder.when_named(&class, &world[owner].name, |it| it.report(Level::UserDeprecated, &message));
                });
            }
        }
    }

    pub fn warn_of_global_constant(&mut self, name: &GlobalName) {
        let own = if self.world.global_constants_named(&name.name).is_empty() { name.global() } else { &name.name };
        if let Some(&constant) = self.world.global_constants_named(own).first()
            && let Some(deprecation) = self.deprecation(&self.world[constant].attributes)
        {
            self.report(Level::UserDeprecated, &format!("Constant {} {deprecation}", self.world[constant].name));
        } else if let Some(since) = old_constant(name).filter(|_| own == name.global()) {
            self.deprecated(&format!("Constant {own} is deprecated since {since}"));
        }
    }

    /// For the argument of `constant()`.
    pub fn warn_of_constant_named(&mut self, name: &Operand) {
        let world = self.world;
        for (owner, id) in self.lowering.deprecated_constants.clone() {
            let message = self.constant_deprecation(&world[id]).unwrap_or_default();
            let text = format!("{}::{}", world[owner].name, world[id].name);
            self.when_named(name, &text, |builder| builder.report(Level::UserDeprecated, &message));
        }
        for (_, constant) in world.global_constants().filter(|(_, constant)| is_deprecated(&constant.attributes)) {
            let global = GlobalName { name: constant.name.clone(), fallback: None };
            self.when_named(name, &constant.name, |builder| builder.warn_of_global_constant(&global));
        }
    }

    pub fn warn_of_trait_property(&mut self, class: &ClassRef, name: &Operand) {
        let (ClassRef::Name(class, _), Some(name)) = (class, name.as_name()) else { return };
        let Some(class) = self.known_class(class).map(|class| &self.world[class]) else { return };
        if class.kind == ClassKind::Trait && class.property(name).is_some() {
            self.deprecated(&format!(
                "Accessing static trait property {}::${name} is deprecated, it should only be accessed on a class using the trait",
                class.name
            ));
        }
    }
}
