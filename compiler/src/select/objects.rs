//! Making objects, and reading their properties and their classes' members.

use super::repr::mask;
use super::selector::{Selector, Value, through_references};
use super::{Effects, Heap, Repr};
use crate::infer::Found;
use crate::ir::*;
use crate::types::{Tags, Type};
use crate::world::PropertyId;

/// A longer list of classes is tested by the runtime.
const PATTERN_LIMIT: usize = 64;

impl Selector<'_, '_> {
    /// The index of the class of an object, or of a class; one that no class has for any other value.
    pub fn class_index(&mut self, value: &Value) -> String {
        match value.repr() {
            Repr::Obj => format!("{}.class().index", self.read(value, Repr::Obj)),
            _ if value.ty.may_be(Tags::CLASS) => format!("{}.index", self.read(value, Repr::Class)),
            _ => format!("class_index({})", self.read(value, Repr::Value)),
        }
    }

    /// Chooses by the class of a value. Without `otherwise`, one of the arms is sure to apply.
    pub fn by_class(
        &mut self,
        value: &Value,
        mut arms: Vec<(&[ClassKey], String)>,
        otherwise: Option<String>,
    ) -> String {
        let Some(last) = otherwise.or_else(|| arms.pop().map(|(_, code)| code)) else { return "never()".to_owned() };
        if arms.is_empty() {
            return last;
        }
        let arms: String =
            arms.iter().map(|(classes, code)| format!("{} => {code}, ", self.class_pattern(classes))).collect();
        format!("(match {} {{ {arms}_ => {last} }})", self.class_index(value))
    }

    /// The object's slot for a property, as an `Option<&Slot>`.
    pub fn slot(&mut self, object: &Value, found: &Found<PropertyId>) -> String {
        let world = self.program.world;
        let mut arms: Vec<(Vec<ClassKey>, u32)> = Vec::new();
        for (id, classes) in &found.direct {
            let index = world[*id].slot.expect("a direct property has a slot");
            match arms.iter_mut().find(|(_, known)| *known == index) {
                Some((all, _)) => all.extend(classes),
                None => arms.push((classes.clone(), index)),
            }
        }
        if arms.is_empty() {
            return "None".to_owned();
        }
        let arms = arms.iter().map(|(classes, index)| (classes.as_slice(), format!("Some({index})"))).collect();
        let index = self.by_class(object, arms, found.is_partial.then(|| "None".to_owned()));
        match object.repr() {
            Repr::Obj => format!("slot({}, {index})", self.read(object, Repr::Obj)),
            _ => format!("slot_of_value({}, {index})", self.read(object, Repr::Value)),
        }
    }

    /// What the slots of these properties hold.
    pub fn slots_type(&self, found: &Found<PropertyId>) -> Type {
        found.direct.iter().map(|(id, _)| self.program.slot(*id)).collect()
    }

    /// Whether using `$object->name` may run a hook or one of these magic methods.
    pub fn is_overloaded(&self, object: &Value, name: &Value, found: &Found<PropertyId>, magic: &[&str]) -> bool {
        let may_miss = found.is_partial || self.slots_type(found).may_be(Tags::UNDEF);
        may_miss && (self.program.may_have_method(&object.ty, magic) || self.program.has_hooks(name.operand.as_name()))
    }

    pub fn find_properties(&self, object: &Value, name: &Value, is_write: bool) -> Found<PropertyId> {
        let unknown = Found { direct: Vec::new(), is_partial: true };
        name.operand.as_name().map_or(unknown, |name| self.program.properties(self.body, &object.ty, name, is_write))
    }

    /// The name, if it is a plain word that means no declared property.
    pub fn undeclared<'v>(&self, name: &'v Value, found: &Found<PropertyId>) -> Option<&'v Literal> {
        let is_word = name.operand.as_name()?.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let is_static = self.program.has_static(name.operand.as_name()?);
        name.operand.literal().filter(|_| is_word && !is_static && found.direct.is_empty() && found.is_partial)
    }

    pub fn property(&mut self, access: Access, object: &Value, name: &Value) -> Value {
        let apart = self.apart;
        let found = self.find_properties(object, name, false);
        let held = self.slots_type(&found);
        let (slot, tags) = match self.undeclared(name, &found) {
            Some(_) => (
                format!("dynamic_slot({}, {})", self.read(object, Repr::Value), self.key(name)),
                mask(Tags::MIXED | Tags::REF),
            ),
            None => (self.slot(object, &found), mask(held.tags)),
        };
        let named = name.operand.as_name().map_or(Heap::ALL, Heap::property);
        let heap = named.and(if found.is_partial { Heap::REFERENCES } else { through_references(&held) });
        let guarded = name.operand.as_name().and_then(|name| self.program.guarded(&object.ty, name, &found));
        if let Some(declared) = guarded.filter(|_| access == Access::Read) {
            let (tags, member) = (mask(declared.tags), self.member(object, name));
            self.may_warn();
            let code = format!("guarded_property::<{tags}>(cx, {}, {slot}, {member})", self.at);
            return self.lend_from(code, Repr::Value, object, heap);
        }
        let is_initialized = found.direct.iter().all(|(id, classes)| self.program.is_initialized(*id, classes));
        let is_certain =
            object.repr() == Repr::Obj && !found.is_partial && !held.may_be(Tags::UNDEF) && !found.direct.is_empty();
        if is_certain && (access.is_quiet() || is_initialized) && !(access == Access::Plain && held.may_be(Tags::REF)) {
            let slot = format!("{slot}.unwrap_unchecked().peek()");
            return match access {
                Access::Isset => self.give(format!("{slot}.plain().is_set()"), Repr::Bool),
                _ if is_initialized => self.lend_from(format!("known::<{tags}>({slot})"), Repr::Value, object, heap),
                _ => self.lend_from(format!("or_null({slot}.plain())"), Repr::Value, object, heap),
            };
        }
        let is_overloaded = access != Access::Plain && self.is_overloaded(object, name, &found, &["__get", "__isset"]);
        let member = self.member(object, name);
        let at = self.at.clone();
        self.may_warn();
        self.runs_php_if(is_overloaded);
        match access {
            Access::Isset => self.give(format!("has_property(cx, {at}, {slot}, {member})"), Repr::Bool),
            Access::Plain => self.lend_from(
                format!("plain_property::<{tags}>(cx, {at}, {slot}, {member})"),
                Repr::Value,
                object,
                heap,
            ),
            _ if is_overloaded => {
                self.give(format!("{apart}owned_property(cx, {at}, {access}, {slot}, {member})"), Repr::Value)
            }
            _ => self.lend_from(
                format!("property::<{tags}>(cx, {at}, {access}, {slot}, {member})"),
                Repr::Value,
                object,
                heap,
            ),
        }
    }

    /// What the runtime needs to find a property by itself.
    pub fn member(&mut self, object: &Value, name: &Value) -> String {
        format!("Member({}, {}, {})", self.lend(object, Repr::Value), self.read(name, Repr::Str), self.scope())
    }

    /// The `&Property` of a static property that is found for every class.
    pub fn static_descriptor(&mut self, class: &Value, found: &Found<PropertyId>) -> String {
        for (id, _) in &found.direct {
            let initializer = BodyKey::Initializer(Static::Property(*id));
            if self.signatures.contains_key(&initializer) {
                self.calls(initializer);
            }
        }
        let arms = found
            .direct
            .iter()
            .map(|(id, classes)| (classes.as_slice(), format!("&{}", self.symbols.property(*id))))
            .collect();
        self.by_class(class, arms, None)
    }

    pub fn static_property(&mut self, access: Access, class: &Value, name: &Value) -> Value {
        let apart = self.apart;
        let found =
            self.program.static_properties(self.body, &class.ty, name.operand.as_name(), access == Access::Plain);
        let is_quiet = access.is_quiet();
        let value = if found.is_partial && access == Access::Plain {
            self.give("Value::NULL".to_owned(), Repr::Value)
        } else if found.is_partial {
            let function = if is_quiet { "read_static_property_quietly" } else { "read_static_property" };
            let (class, name) = (self.read(class, Repr::Class), self.read(name, Repr::Str));
            self.runs_php();
            self.give(format!("{function}({}, {class}, {name}, {})", self.cx(), self.scope()), Repr::Value)
        } else {
            let (held, property) = (self.slots_type(&found), self.static_descriptor(class, &found));
            self.may_throw();
            let (tags, access) = (mask(held.tags), if is_quiet { Access::Quiet } else { access });
            let code = format!("{apart}static_property::<{tags}>(cx, {}, {access}, {property})", self.at);
            let heap = name.operand.as_name().map_or(Heap::ALL, Heap::property);
            self.lend_static(code, Repr::Value, heap.and(through_references(&held)))
        };
        if access != Access::Isset {
            return value;
        }
        let code = format!("{}.is_set()", self.read(&value, Repr::Value));
        self.give(code, Repr::Bool)
    }

    /// The `Result<&Slot>` of a constant.
    pub fn constant_slot(&mut self, constant: Static) -> String {
        self.calls(BodyKey::Initializer(constant));
        format!(
            "cx.lazy_slot({}, {})",
            self.symbols.static_slot(constant),
            self.symbols.entry(BodyKey::Initializer(constant))
        )
    }

    pub fn constant(&mut self, slot: String) -> Value {
        self.may_throw();
        self.lend_static(format!("constant::<{}>({slot})", mask(self.result_type.tags)), Repr::Value, Heap::NONE)
    }

    pub fn class_constant(&mut self, class: &Value, name: &Value) -> Value {
        let found = self.program.constants(self.body, &class.ty, name.operand.as_name());
        if found.is_partial {
            let (class, name) = (self.read(class, Repr::Class), self.read(name, Repr::Str));
            self.runs_php();
            return self.give(format!("class_constant({}, {class}, {name}, {})", self.cx(), self.scope()), Repr::Value);
        }
        if let [(id, _)] = found.direct.as_slice()
            && let [Block { instructions, terminator: Terminator::Return(Operand::Literal(literal)), .. }, ..] =
                self.program.bodies[&BodyKey::Initializer(Static::Constant(*id))].body.blocks.as_slice()
            && instructions.is_empty()
        {
            return Value::literal(literal.clone());
        }
        let arms = found
            .direct
            .iter()
            .map(|(id, classes)| (classes.as_slice(), self.constant_slot(Static::Constant(*id))))
            .collect();
        let slot = self.by_class(class, arms, None);
        self.constant(slot)
    }

    /// A test for being one of these objects.
    pub fn is_among(&mut self, value: &Value, objects: &Type) -> Option<String> {
        match objects.classes.members().filter(|classes| classes.len() <= PATTERN_LIMIT)? {
            [] => Some("false".to_owned()),
            _ if value.ty.classes.is_subset(&objects.classes) => Some(self.has_tags(value, Tags::OBJECT)),
            classes => Some(format!("matches!({}, {})", self.class_index(value), self.class_pattern(classes))),
        }
    }

    pub fn instance_of(&mut self, value: &Value, class: &Value) -> Value {
        if let Some(&Literal::Class(id)) = class.operand.literal()
            && let Some(test) = self.is_among(value, &self.program.instances(&value.ty, id))
        {
            return self.give(test, Repr::Bool);
        }
        let held = self.read(value, Repr::Value);
        if class.repr() == Repr::Class {
            let code = format!("is_instance({held}, {})", self.read(class, Repr::Class));
            return self.give(code, Repr::Bool);
        }
        let code = format!("instance_of({}, {held}, {})", self.cx(), self.read(class, Repr::Value));
        self.may_throw();
        self.give(code, Repr::Bool)
    }

    pub fn allocate(&mut self, class: &Value) -> Value {
        let world = self.program.world;
        let Some(&Literal::Class(id)) = class.operand.literal() else {
            let code = format!("instantiate({}, {})", self.cx(), self.read(class, Repr::Class));
            self.runs_php();
            return self.give(code, Repr::Obj);
        };
        let (descriptor, count) = (self.symbols.class(ClassKey::Declared(id)), world[id].slots.len());
        let object =
            self.give(format!("Obj::with_slots(cx, &{descriptor}, [const {{ Value::UNDEF }}; {count}])"), Repr::Obj);
        if self.signatures.contains_key(&BodyKey::Defaults(id)) {
            let lent = self.lend(&object, self.signatures[&BodyKey::Defaults(id)].inputs[0].0);
            self.calls(BodyKey::Defaults(id));
            self.perform(format!("{}(cx, {}, {lent})", self.symbols.function(BodyKey::Defaults(id)), self.at));
        }
        if world.builtin_class("Throwable").is_some_and(|throwable| world.is_subclass(id, throwable)) {
            let code = format!("{}.init_throwable({})", self.cx(), self.read(&object, Repr::Obj));
            self.affects(Effects { sees_stack: true, ..Effects::NONE });
            self.perform(code);
        }
        object
    }

    pub fn initialize(&mut self, id: PropertyId, object: &Value, value: &Value) -> Value {
        let property = &self.program.world[id];
        let index = property.slot.expect("only slots have defaults");
        let slot = format!("{}.slot_unchecked({index})", self.read(object, Repr::Obj));
        let is_accepted = |hint| self.program.coerce(&value.ty, hint, Some(property.class)).doubtful.is_never();
        let is_accepted = property.syntax.hint.as_ref().is_none_or(is_accepted);
        let value = self.take(value, Repr::Value);
        if is_accepted {
            return self.perform(format!("store::<0>({slot}, {value})"));
        }
        self.may_warn();
        self.perform(format!("store_property({}, {slot}, &{}, {value})", self.cx(), self.symbols.property(id)))
    }

    pub fn closure(&mut self, id: ClosureId, captured: &[Value]) -> Value {
        let statics = self.program.lowering.closure(id).syntax.facts.static_variables.iter();
        let slots: Vec<Value> =
            captured.iter().cloned().chain(statics.map(|_| Value::literal(Literal::Null))).collect();
        let code = format!(
            "Obj::with_slots(cx, &{}, {})",
            self.symbols.class(ClassKey::Closure(id)),
            self.owned_values(&slots)
        );
        self.give(code, Repr::Obj)
    }

    pub fn captured(&mut self, closure: &Value, slot: u32) -> Value {
        let code = format!("lend_value({}.slot_unchecked({slot}).peek())", self.read(closure, Repr::Obj));
        self.lend_from(code, Repr::Value, closure, Heap::NONE)
    }

    pub fn static_variable(&mut self, index: u32, closure: Option<&Value>) -> Value {
        let slot = match (self.body.key, closure) {
            (BodyKey::Closure(id), Some(closure)) => {
                let slot = self.program.lowering.closure(id).first_static_slot() + index;
                format!("{}.slot_unchecked({slot})", self.read(closure, Repr::Obj))
            }
            (key, _) => format!("cx.static_slot({})", self.symbols.static_variable(key, index)),
        };
        self.give(format!("static_variable({slot})"), Repr::Value)
    }
}
