//! Copies the members of traits into the class that uses them.

use std::rc::Rc;

use super::link::{Linked, Linker, conflict, refuse};
use super::*;
use crate::syntax::{Expr, ExprKind, Modifiers, TraitAction, TraitRule};

impl Linker<'_> {
    pub(super) fn use_traits(&mut self, written: &[(ClassId, Span)]) -> Linked {
        for &(used, span) in written {
            if self.world[used].kind != ClassKind::Trait {
                return refuse(span, format!("{} cannot use {} - it is not a trait", self.name(), self.name_of(used)));
            }
            if !self.class().traits.contains(&used) {
                self.class_mut().traits.push(used);
            }
        }
        let syntax = self.syntax.clone();
        let mut rules = Vec::new();
        for rule in &syntax.trait_rules {
            for subject in self.subjects(rule)? {
                self.check_exclusion(subject, rule, &rules)?;
                rules.push((subject, rule));
            }
        }
        for used in self.class().traits.clone() {
            for (name, method) in self.world[used].methods.clone() {
                let applicable =
                    rules.iter().filter(|(subject, rule)| *subject == used && rule.method.eq_ignore_ascii_case(&name));
                self.import_with_rules(method, applicable.map(|(_, rule)| &rule.action))?;
            }
            self.import_constants(used)?;
            self.import_properties(used)?;
        }
        Ok(())
    }

    fn check_exclusion(&self, subject: ClassId, rule: &TraitRule, earlier: &[(ClassId, &TraitRule)]) -> Linked {
        let (method, name) = (&rule.method, self.name_of(subject));
        let excludes = |rule: &TraitRule| {
            matches!(rule.action, TraitAction::InsteadOf(_)) && rule.method.eq_ignore_ascii_case(method)
        };
        let message = if !excludes(rule) {
            return Ok(());
        } else if earlier.iter().any(|(other, rule)| *other == subject && excludes(rule)) {
            format!(
                "Failed to evaluate a trait precedence ({method}). Method of trait {name} was defined to be excluded \
                 multiple times"
            )
        } else if rule.trait_name.as_ref().is_some_and(|chosen| chosen.eq_ignore_ascii_case(name)) {
            format!(
                "Inconsistent insteadof definition. The method {method} is to be used from {name}, but {name} is also on \
                 the exclude list"
            )
        } else {
            return Ok(());
        };
        refuse(rule.span, message)
    }

    fn used_trait(&self, name: &str, span: Span) -> Linked<ClassId> {
        match self.class().traits.iter().find(|&&used| self.world[used].name.eq_ignore_ascii_case(name)) {
            Some(&used) => Ok(used),
            None => refuse(span, format!("Required Trait {name} wasn't added to {}", self.name())),
        }
    }

    /// The traits whose method the rule renames or leaves out.
    fn subjects(&self, rule: &TraitRule) -> Linked<Vec<ClassId>> {
        let (method, span) = (&rule.method, rule.span);
        let mut owners = match &rule.trait_name {
            Some(name) => vec![self.used_trait(name, span)?],
            None => self.class().traits.clone(),
        };
        owners.retain(|&used| self.world[used].method(method).is_some());
        let message = match (&owners[..], &rule.action, &rule.trait_name) {
            ([_], TraitAction::Alias { .. }, _) => return Ok(owners),
            ([_], TraitAction::InsteadOf(others), _) => {
                return others.iter().map(|name| self.used_trait(name, span)).collect();
            }
            (&[first, second, ..], ..) => {
                let (first, second) = (self.name_of(first), self.name_of(second));
                format!(
                    "An alias was defined for method {method}(), which exists in both {first} and {second}. \
                     Use {first}::{method} or {second}::{method} to resolve the ambiguity"
                )
            }
            (_, TraitAction::InsteadOf(_), Some(owner)) => {
                format!("A precedence rule was defined for {owner}::{method} but this method does not exist")
            }
            (_, _, Some(owner)) => format!("An alias was defined for {owner}::{method} but this method does not exist"),
            (_, TraitAction::Alias { name: Some(alias), .. }, _) => {
                format!("An alias ({alias}) was defined for method {method}(), but this method does not exist")
            }
            _ => format!(
                "The modifiers of the trait method {method}() are changed, but this method does not exist. Error"
            ),
        };
        refuse(span, message)
    }

    fn import_with_rules<'r>(&mut self, method: FunctionId, actions: impl Iterator<Item = &'r TraitAction>) -> Linked {
        let original = self.world[method].modifiers;
        let (mut modifiers, mut is_left_out) = (original, false);
        for action in actions {
            let TraitAction::Alias { name, visibility, is_final } = action else {
                is_left_out = true;
                continue;
            };
            let visibility = visibility.unwrap_or(original.visibility);
            let changed = Modifiers { visibility, is_final: original.is_final || *is_final, ..original };
            match name {
                Some(alias) => self.import_method(method, alias.clone(), changed)?,
                None => modifiers = changed,
            }
        }
        if is_left_out { Ok(()) } else { self.import_method(method, self.world[method].name.clone(), modifiers) }
    }

    fn import_method(&mut self, method: FunctionId, name: Name, modifiers: Modifiers) -> Linked {
        let source = &self.world[method];
        let own = self.class().method(&name);
        let inherited = self.class().parent.and_then(|parent| self.world[parent].method(&name));
        if let Some(existing) = own.or(inherited).filter(|_| modifiers.is_abstract) {
            return self.check_signature(existing, method);
        }
        if let Some(own) = own.map(|own| &self.world[own]) {
            let Some(other) = own.from_trait.filter(|_| !Rc::ptr_eq(&own.syntax, &source.syntax)) else {
                return Ok(());
            };
            if !own.modifiers.is_abstract {
                let (imported, other) = (self.world.qualified_name(method), self.name_of(other));
                let (class, taken) = (self.name(), &own.name);
                let message = format!(
                    "Trait method {imported} has not been applied as {class}::{name}, because of collision with {other}::{taken}"
                );
                return conflict(self.syntax.span, source.syntax.span, message);
            }
        }
        let from_trait = source.from_trait.or(source.class);
        self.add_method(Function { name, modifiers, from_trait, ..Function::new(&source.syntax, Some(self.id)) });
        Ok(())
    }

    fn import_constants(&mut self, used: ClassId) -> Linked {
        for (name, constant) in self.world[used].constants.clone() {
            let theirs = self.world[constant].syntax.clone();
            match self.class().constant(&name).map(|own| &self.world[own].syntax) {
                None => self.add_constant(&theirs),
                Some(own)
                    if own.modifiers == theirs.modifiers
                        && own.hint == theirs.hint
                        && may_be_same(&own.value, &theirs.value) => {}
                Some(own) => return conflict(own.span, theirs.span, self.clash(used, &format!("constant ({name})"))),
            }
        }
        Ok(())
    }

    fn import_properties(&mut self, used: ClassId) -> Linked {
        for (name, property) in self.world[used].properties.clone() {
            let theirs = self.world[property].syntax.clone();
            if self.syntax.kind == ClassKind::Enum {
                return conflict(
                    self.syntax.span,
                    theirs.span,
                    format!("Enum {} cannot include properties", self.name()),
                );
            }
            if self.syntax.modifiers.is_readonly && !theirs.modifiers.is_readonly {
                let (class, used) = (self.name(), self.name_of(used));
                let message =
                    format!("Readonly class {class} cannot use trait with a non-readonly property {used}::${name}");
                return conflict(self.syntax.span, theirs.span, message);
            }
            match self.class().property(&name).map(|own| &self.world[own].syntax) {
                None => self.add_property(&theirs, Some(used)),
                Some(own)
                    if own.modifiers == theirs.modifiers
                        && own.hint.is_some() == theirs.hint.is_some()
                        && own.hint.as_ref().map(|hint| hint.kinds) == theirs.hint.as_ref().map(|hint| hint.kinds)
                        && may_be_same(&own.default, &theirs.default) => {}
                Some(own) => return conflict(own.span, theirs.span, self.clash(used, &format!("property (${name})"))),
            }
        }
        Ok(())
    }

    fn clash(&self, used: ClassId, member: &str) -> String {
        let (class, used) = (self.name(), self.name_of(used));
        format!(
            "{class} and {used} define the same {member} in the composition of {class}. However, the definition differs \
             and is considered incompatible. Class was composed"
        )
    }
}

/// False only for literals that differ.
fn may_be_same(first: &Option<Expr>, second: &Option<Expr>) -> bool {
    use ExprKind::{Bool, Float, Int, Null, String};
    let [first, second] = [first, second].map(|value| value.as_ref().map_or(&Null, |value| &value.kind));
    match (first, second) {
        (Null, Null) | (Int(_), Float(_)) | (Float(_), Int(_)) => true,
        (Bool(first), Bool(second)) => first == second,
        (Int(first), Int(second)) => first == second,
        (Float(first), Float(second)) => first == second,
        (String(first), String(second)) => first == second,
        _ => [first, second].iter().any(|kind| !matches!(kind, Null | Bool(_) | Int(_) | Float(_) | String(_))),
    }
}
