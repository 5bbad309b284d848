//! Writing to variables, elements and properties.

use super::repr::mask;
use super::selector::{Selector, Value, through_references};
use super::{Effects, Heap, Repr};
use crate::infer::{Found, Reach, State};
use crate::ir::*;
use crate::syntax::BinaryOp;
use crate::types::{Tags, Type};
use crate::world::PropertyId;

/// Deeper places are rare enough for the runtime's general walk.
const FAST_DEPTH: usize = 4;

/// The root of a place, ready to be written to.
struct Target {
    /// Something that implements the runtime's `Target`.
    code: String,
    /// What its slot holds.
    held: Type,
}

/// The values that a property of these classes takes as they are.
struct Limit {
    classes: Vec<ClassKey>,
    accepted: Type,
}

impl Selector<'_, '_> {
    /// Reads the variables among the operands when PHP would.
    pub fn fetch_and_write(&mut self, write: &Write, operands: Vec<Value>, state: &State) -> Value {
        let unset_name = |value: &Value| {
            let name = value.operand.var().and_then(|var| self.body.name_of(var));
            name.filter(|_| value.ty.may_be(Tags::UNDEF))
        };
        let names: Vec<_> = operands.iter().map(unset_name).collect();
        let is_walked = match write.action {
            Action::Assign | Action::Unset | Action::Reference => !write.keys.is_empty(),
            action => matches!(action, Action::Update(_)),
        };
        // An assignment is finished even if an error handler throws at its value.
        let is_finished = write.action == Action::Assign && self.program.reaches(Reach::ErrorHandler);
        if let (Root::Variable(var), Action::Unset, false) = (write.root, write.action, write.keys.is_empty())
            && state.get(var).may_be(Tags::UNDEF)
        {
            self.fetch(Value { operand: var.into(), ty: state.get(var) });
        }
        let (mut values, mut has_thrown) = (Vec::new(), None);
        for (position, (value, name)) in operands.into_iter().zip(names).enumerate() {
            let ty = self.program.read(&value.ty);
            values.push(match name.filter(|_| position >= write.root.operand_count()) {
                Some(name) if is_walked => {
                    let code = format!("operand({}, &{name:?})", self.read(&value, Repr::Value));
                    let lent = self.lend_from(code, Repr::Value, &value, through_references(&value.ty));
                    Value { ty: ty.join(&Type::UNDEF), ..lent }
                }
                Some(name) if is_finished && !self.may_overload(write, &values) => {
                    let held = self.read(&value, Repr::Value);
                    self.affects(Effects { throws: false, ..Effects::ALL });
                    has_thrown =
                        Some(self.give(format!("warning_throws(cx, {}, {held}, {name:?})", self.at), Repr::Bool));
                    Value { ty, ..self.probe(Probe::Quiet, value) }
                }
                _ => self.fetch(value),
            });
        }
        let result = self.write(write, &values, state);
        if let Some(has_thrown) = has_thrown {
            let code = format!("if {} {{ Err(Throw) }} else {{ Ok(()) }}", self.read(&has_thrown, Repr::Bool));
            self.may_throw();
            self.perform(code);
        }
        result
    }

    /// Whether assigning to the root may run a hook or `__set`.
    fn may_overload(&self, write: &Write, own: &[Value]) -> bool {
        write.root == Root::Property
            && self.is_overloaded(&own[0], &own[1], &self.find_properties(&own[0], &own[1], true), &["__set"])
    }

    fn write(&mut self, write: &Write, values: &[Value], state: &State) -> Value {
        let apart = self.apart;
        let (own, rest) = values.split_at(write.root.operand_count());
        let (keys, value) = rest.split_at(rest.len() - usize::from(write.action.has_value()));
        let direct = match (write.root, write.keys.is_empty(), write.action) {
            (Root::Variable(var), true, action) if !matches!(action, Action::Update(_)) => {
                return self.write_variable(
                    &Value { operand: var.into(), ty: state.get(var) },
                    write.action,
                    value.first(),
                );
            }
            (Root::Property, true, Action::Assign) => return self.assign_property(&own[0], &own[1], &value[0]),
            (Root::StaticProperty, true, Action::Assign) => self.assign_static(&own[0], &own[1], &value[0]),
            _ => None,
        };
        if let Some(stored) = direct {
            return stored;
        }
        let may_be_unset = value.first().is_some_and(|value| value.ty.may_be(Tags::UNDEF));
        let is_plain_result =
            write.action == Action::Assign && (!self.is_wanted || self.result_type != Type::MIXED && !may_be_unset);
        let stored = value.first().filter(|_| is_plain_result && self.is_wanted).map(|value| self.snapshot(value));
        let target = self.target(write, own, state);
        self.note_walk(&target.held, write.keys.len());
        if let Action::Update(Update::Binary(BinaryOp::Concat)) = write.action {
            let old = (0..write.keys.len()).fold(self.program.read(&target.held), |container, _| container.element());
            self.runs_php_if(old.may_be(Tags::OBJECT) || value[0].ty.may_be(Tags::OBJECT));
        }
        let (at, Target { code: target, held }) = (self.at.clone(), target);
        let is_fast = write.keys.len() <= FAST_DEPTH && write.keys.iter().rev().skip(1).all(|&has_key| has_key);
        if is_fast && let Action::Take(taken @ (Taken::String | Taken::Array)) = write.action {
            let path = self.path(&held, &write.keys, keys);
            return self.give(format!("{apart}take(cx, {at}, {target}, {path}, {})", what_to_take(taken)), Repr::Value);
        }
        if is_fast && write.action == Action::Assign {
            let (path, value) = (self.path(&held, &write.keys, keys), self.take(&value[0], Repr::Value));
            let function = if may_be_unset { "assign_operand" } else { "assign_element" };
            let given = if is_plain_result { "()" } else { "Value" };
            let code = format!("{apart}{function}::<{given}, _>(cx, {at}, {target}, {path}, {value})");
            let result = if is_plain_result { self.perform(code) } else { self.give(code, Repr::Value) };
            return stored.unwrap_or(result);
        }
        if let ([key], Action::Unset, [true]) = (keys, write.action, write.keys.as_slice()) {
            let key = self.key(key);
            return self.perform(format!("{apart}unset_element(cx, {at}, {target}, {key})"));
        }
        let mut keys = keys.iter();
        let mut key = |has_key: &bool| has_key.then(|| keys.next()).flatten();
        let keys: Vec<Option<&Value>> = write.keys.iter().map(&mut key).collect();
        let keys: Vec<String> = keys
            .iter()
            .map(|key| key.map_or("None".to_owned(), |key| format!("Some({})", self.read(key, Repr::Value))))
            .collect();
        let (method, repr) = match write.action {
            Action::Assign => (format!("assign(cx, {})", self.take(&value[0], Repr::Value)), Repr::Value),
            Action::Bind => (format!("bind(cx, {})", self.take(&value[0], Repr::Value)), Repr::Null),
            Action::Unset => ("unset(cx)".to_owned(), Repr::Null),
            Action::Reference => ("make_ref(cx).map(Value::from)".to_owned(), Repr::Value),
            Action::Take(taken) => (format!("take(cx, {})", what_to_take(taken)), Repr::Value),
            Action::Create(Creation::UpToFailure) => ("create_up_to_failure(cx)".to_owned(), Repr::Null),
            Action::Create(creation) => (format!("create(cx, {})", creation == Creation::Warned), Repr::Null),
            Action::Update(update) => {
                let update = match update {
                    Update::Binary(op) => format!("{op:?}"),
                    step => format!("{step:?}"),
                };
                (format!("update(cx, Update::{update}, {})", self.read(&value[0], Repr::Value)), Repr::Value)
            }
        };
        self.give(format!("with_place(cx, {at}, {target}, &[{}], |place| place.{method})", keys.join(", ")), repr)
    }

    /// `(key, (key, ()))`, which implements the runtime's `Path`.
    fn path(&mut self, root: &Type, has_keys: &[bool], keys: &[Value]) -> String {
        let (mut keys, mut container) = (keys.iter(), self.program.read(root));
        let mut step = |&has_key: &bool| {
            let key = has_key.then(|| keys.next()).flatten();
            let step = key.map_or("Next".to_owned(), |key| self.key_in(&container, key));
            container = container.element();
            step
        };
        let steps: Vec<String> = has_keys.iter().map(&mut step).collect();
        steps.iter().rev().fold("()".to_owned(), |rest, step| format!("({step}, {rest})"))
    }

    /// Records what going down `depth` keys from a slot, and writing there, can do.
    fn note_walk(&mut self, root: &Type, depth: usize) {
        self.may_warn();
        let mut slot = root.clone();
        for level in 0..=depth {
            if slot.may_be(Tags::REF) {
                self.writes(Heap::REFERENCES);
            }
            self.runs_php_if(level < depth && self.program.may_have_method(&self.program.read(&slot), &["offsetget"]));
            slot = self.program.read(&slot).element_slot();
        }
    }

    fn target(&mut self, write: &Write, own: &[Value], state: &State) -> Target {
        let anything = Type::of(Tags::MIXED | Tags::REF);
        let is_plain = |selector: &Self, found: &Found<PropertyId>| {
            found.direct.iter().all(|(id, _)| !selector.program.world[*id].modifiers.is_readonly)
        };
        match write.root {
            Root::Variable(var) => {
                let variable = Value { operand: var.into(), ty: state.get(var) };
                let stays_array = variable.repr() == Repr::Arr && !write.keys.is_empty();
                let repr = if stays_array { Repr::Arr } else { Repr::Value };
                Target { code: self.change(&variable, repr), held: variable.ty }
            }
            Root::Property => {
                let found = self.find_properties(&own[0], &own[1], true);
                self.note_property_write(&own[0], &own[1], &found);
                let slot = if is_plain(self, &found) { self.slot(&own[0], &found) } else { "None".to_owned() };
                let held = if found.is_partial { anything } else { self.slots_type(&found) };
                Target { code: format!("Field({slot}, {})", self.member(&own[0], &own[1])), held }
            }
            Root::StaticProperty => {
                let name = own[1].operand.as_name();
                let found = self.program.static_properties(self.body, &own[0].ty, name, true);
                self.writes(name.map_or(Heap::ALL, Heap::property));
                if found.is_partial {
                    self.runs_php();
                    let (class, name) = (self.read(&own[0], Repr::Class), self.read(&own[1], Repr::Str));
                    return Target { code: format!("NamedStatic({class}, {name}, {})", self.scope()), held: anything };
                }
                Target {
                    code: format!("StaticField(cx, {})", self.static_descriptor(&own[0], &found)),
                    held: self.slots_type(&found),
                }
            }
        }
    }

    fn note_property_write(&mut self, object: &Value, name: &Value, found: &Found<PropertyId>) {
        self.writes(name.operand.as_name().map_or(Heap::ALL, Heap::property));
        if found.is_partial || self.slots_type(found).may_be(Tags::REF) {
            self.writes(Heap::REFERENCES);
        }
        self.runs_php_if(self.is_overloaded(object, name, found, &["__get", "__set", "__unset"]));
    }

    fn write_variable(&mut self, variable: &Value, action: Action, value: Option<&Value>) -> Value {
        let apart = self.apart;
        let var = variable.operand.var().expect("the root is a variable");
        let may_be_reference = variable.ty.may_be(Tags::REF);
        match (action, value) {
            (Action::Assign, Some(value)) if variable.ty.is(Tags::REF) && !self.program.may_convert(&variable.ty) => {
                let stored = self.is_wanted.then(|| self.snapshot(value));
                let tags = mask(self.program.plain(&variable.ty).tags);
                let (held, value) = (self.read(variable, Repr::Value), self.take(value, Repr::Value));
                self.writes(Heap::REFERENCES);
                let nothing = self.perform(format!("store_shared::<{tags}>({held}.reference_unchecked(), {value})"));
                stored.unwrap_or(nothing)
            }
            (Action::Assign, Some(value)) if may_be_reference => {
                let is_converted = self.is_wanted && self.program.may_convert(&variable.ty);
                let stored = (self.is_wanted && !is_converted).then(|| self.snapshot(value));
                let slot = match variable.ty.is(Tags::REF) {
                    true => format!(
                        "assign_reference(cx, {}, {}.reference_unchecked()",
                        self.at.clone(),
                        self.read(variable, Repr::Value)
                    ),
                    false => format!(
                        "{apart}assign_variable(cx, {}, {}",
                        self.at.clone(),
                        self.change(variable, Repr::Value)
                    ),
                };
                let code = format!("{slot}, {})", self.take(value, Repr::Value));
                self.may_warn();
                self.writes(Heap::REFERENCES);
                self.runs_php_if(self.program.may_convert(&variable.ty) && value.ty.may_be(Tags::OBJECT));
                let nothing = self.perform(code);
                if is_converted { self.probe(Probe::Quiet, variable.clone()) } else { stored.unwrap_or(nothing) }
            }
            (_, Some(value)) => {
                self.copy(var, value);
                if action == Action::Assign { variable.clone() } else { Value::literal(Literal::Null) }
            }
            // Only a table's cell can hold nothing, and that is never in a PHP variable.
            (Action::Reference, _) if variable.ty.is(Tags::REF) && self.body.is_local(var) => variable.clone(),
            (Action::Reference, _) => {
                let code = format!("share({})", self.change(variable, Repr::Value));
                self.give(code, Repr::Value)
            }
            (Action::Create(creation), _) if variable.ty.may_be(Tags::UNDEF) => {
                if creation == Creation::Warned {
                    self.fetch(variable.clone());
                }
                let code = format!("define({})", self.change(variable, Repr::Value));
                self.perform(code)
            }
            (Action::Take(Taken::Nothing), _) => self.probe(Probe::Quiet, variable.clone()),
            (Action::Take(taken), _) => {
                let wanted = if taken == Taken::String { Repr::Str } else { Repr::Arr };
                if variable.repr() == wanted {
                    let code = format!("std::mem::take({})", self.change(variable, wanted));
                    return self.give(code, wanted);
                }
                if taken == Taken::String && variable.ty.may_be(Tags::UNDEF) {
                    self.fetch(variable.clone());
                }
                if may_be_reference {
                    self.writes(Heap::REFERENCES);
                }
                let code = format!("take_variable({}, Take::{wanted:?})", self.change(variable, Repr::Value));
                self.give(code, Repr::Value)
            }
            _ => Value::literal(Literal::Null),
        }
    }

    /// The value as these properties would all store it, and what limits those that may not take it as it is.
    fn for_properties(&mut self, found: &Found<PropertyId>, value: &Value) -> (Value, Vec<Limit>) {
        let (program, world) = (self.program, self.program.world);
        let accepted = |ty: &Type, id: PropertyId| match &world[id].syntax.hint {
            Some(hint) => program.coerce(ty, hint, Some(world[id].class)).accepted,
            None => ty.clone(),
        };
        let widens =
            |id: PropertyId| program.stored(id, &value.ty).tags == Tags::FLOAT && !program.slot(id).may_be(Tags::UNDEF);
        let value = if value.ty.is(Tags::INT) && !found.is_partial && found.direct.iter().all(|(id, _)| widens(*id)) {
            let code = self.as_float(value);
            Value { ty: Type::FLOAT, ..self.give(code, Repr::Float) }
        } else {
            value.clone()
        };
        let mut limits: Vec<Limit> = Vec::new();
        for (id, classes) in &found.direct {
            let accepted = accepted(&value.ty, *id);
            match limits.iter_mut().find(|limit| limit.accepted == accepted) {
                _ if accepted.tags == value.ty.tags && accepted.classes == value.ty.classes => {}
                Some(limit) => limit.classes.extend(classes),
                None => limits.push(Limit { classes: classes.clone(), accepted }),
            }
        }
        (value, limits)
    }

    /// Whether the property that is meant for the class of `owner` takes the value as it is.
    fn fits(&mut self, owner: &Value, found: &Found<PropertyId>, value: &Value, limits: &[Limit]) -> Value {
        let count = |lists: &mut dyn Iterator<Item = &Vec<ClassKey>>| lists.map(Vec::len).sum::<usize>();
        let all_are_limited =
            count(&mut limits.iter().map(|it| &it.classes)) == count(&mut found.direct.iter().map(|it| &it.1));
        let arms = limits.iter().map(|limit| (&limit.classes[..], self.is_within(value, &limit.accepted))).collect();
        let code = self.by_class(owner, arms, (!all_are_limited || limits.is_empty()).then(|| "true".to_owned()));
        Value { ty: Type::BOOL, ..self.give(code, Repr::Bool) }
    }

    fn assign_property(&mut self, object: &Value, name: &Value, value: &Value) -> Value {
        let apart = self.apart;
        let found = self.find_properties(object, name, true);
        if let Some(word) = self.undeclared(name, &found)
            && !self.is_wanted
            && !self.is_overloaded(object, name, &found, &["__set"])
        {
            let (member, site) = (self.member(object, name), self.symbols.site(self.body.key, word));
            let code = format!(
                "assign_dynamic(cx, {}, {member}, &{site}, {})",
                self.at.clone(),
                self.take(value, Repr::Value)
            );
            self.may_warn();
            self.note_property_write(object, name, &found);
            return self.perform(code);
        }
        let (value, limits) = self.for_properties(&found, value);
        let held = self.slots_type(&found);
        let is_readonly = found.direct.iter().any(|(id, _)| self.program.world[*id].modifiers.is_readonly);
        let is_certain = object.repr() == Repr::Obj
            && !found.direct.is_empty()
            && !(found.is_partial || is_readonly || held.may_be(Tags::REF | Tags::UNDEF));
        if is_certain && limits.is_empty() {
            let stored = self.is_wanted.then(|| self.snapshot(&value));
            let code = format!(
                "store::<{}>({}.unwrap_unchecked(), {})",
                mask(held.tags),
                self.slot(object, &found),
                self.take(&value, Repr::Value)
            );
            self.note_property_write(object, name, &found);
            let nothing = self.perform(code);
            return stored.unwrap_or(nothing);
        }
        let fits = self.fits(object, &found, &value, &limits);
        let (slot, fits, member) = (self.slot(object, &found), self.read(&fits, Repr::Bool), self.member(object, name));
        let mode = format!("{}, {is_readonly}, {}", mask(held.tags), self.is_wanted);
        let code = format!(
            "{apart}assign_property::<{mode}>(cx, {}, {slot}, {fits}, {member}, {})",
            self.at.clone(),
            self.take(&value, Repr::Value)
        );
        self.may_warn();
        self.runs_php_if(!limits.is_empty() && value.ty.may_be(Tags::OBJECT) && held.may_be(Tags::STRING));
        self.note_property_write(object, name, &found);
        self.give(code, Repr::Value)
    }

    fn assign_static(&mut self, class: &Value, name: &Value, value: &Value) -> Option<Value> {
        let apart = self.apart;
        let name = name.operand.as_name()?;
        let found = self.program.static_properties(self.body, &class.ty, Some(name), true);
        if found.is_partial {
            return None;
        }
        let (value, limits) = self.for_properties(&found, value);
        let fits = self.fits(class, &found, &value, &limits);
        let held = self.slots_type(&found);
        let (property, fits) = (self.static_descriptor(class, &found), self.read(&fits, Repr::Bool));
        let mode = format!("{}, {}", mask(held.tags), self.is_wanted);
        let code = format!(
            "{apart}assign_static::<{mode}>(cx, {}, {property}, {fits}, {})",
            self.at.clone(),
            self.take(&value, Repr::Value)
        );
        self.may_warn();
        self.runs_php_if(!limits.is_empty() && value.ty.may_be(Tags::OBJECT) && held.may_be(Tags::STRING));
        self.writes(Heap::property(name).and(through_references(&held)));
        Some(self.give(code, Repr::Value))
    }
}

fn what_to_take(taken: Taken) -> &'static str {
    match taken {
        Taken::String => "Take::Str",
        Taken::Array => "Take::Arr",
        Taken::Nothing => "Take::Nothing",
    }
}
