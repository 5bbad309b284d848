//! Classes and their members as inference sees them: which ones an operation can mean, and what they hold.

use std::cell::RefCell;
use std::hash::Hash;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Fact, Program, Reach};
use crate::ir::{Body, BodyKey, ClassKey, Static};
use crate::syntax::{ClassKind, Modifiers, Name, Visibility};
use crate::types::{Classes, Tags, Type};
use crate::world::{ClassId, ConstantId, PropertyId, World};

/// The classes that have a member, by its name.
#[derive(Default)]
pub(super) struct Index {
    with_method: HashMap<Name, Classes>,
    with_property: HashMap<Name, Classes>,
    subclasses: RefCell<HashMap<ClassId, Classes>>,
    /// Only the concrete ones.
    descendants: RefCell<HashMap<ClassId, Classes>>,
    /// For each class, the set that was last searched for its instances, and those. Large sets come again and again.
    last_instances: RefCell<HashMap<ClassId, (Classes, Classes)>>,
    hooked: foldhash::HashSet<Name>,
    statics: foldhash::HashSet<Name>,
    pub closure: Option<ClassId>,
}

impl Index {
    pub fn new(world: &World) -> Index {
        let mut index = Index { closure: world.builtin_class("Closure"), ..Index::default() };
        let [mut with_method, mut with_property] = [(); 2].map(|()| HashMap::<Name, Vec<ClassKey>>::default());
        for (id, class) in world.classes().filter(|(_, class)| class.is_concrete()) {
            let key = ClassKey::Declared(id);
            class.methods.keys().for_each(|name| with_method.entry(name.clone()).or_default().push(key));
            class.properties.keys().for_each(|name| with_property.entry(name.clone()).or_default().push(key));
        }
        [index.with_method, index.with_property] = [with_method, with_property]
            .map(|lists| lists.into_iter().map(|(name, all)| (name, Classes::from_iter(all))).collect());
        let hooked = world.properties().filter(|(_, property)| property.get.or(property.set).is_some());
        index.hooked = hooked.map(|(_, property)| property.name.clone()).collect();
        let statics = world.properties().filter(|(_, property)| property.modifiers.is_static);
        index.statics = statics.map(|(_, property)| property.name.clone()).collect();
        index
    }
}

/// What a member name means for the classes that an operand can have.
pub struct Found<T> {
    /// The members that compiled code may use directly, each with the classes for which it is the one.
    pub direct: Vec<(T, Vec<ClassKey>)>,
    /// For some objects or classes the runtime has to decide.
    pub is_partial: bool,
}

impl<T: Eq + Hash> Found<T> {
    fn collect(classes: impl IntoIterator<Item = (ClassKey, Option<T>)>, mut is_partial: bool) -> Found<T> {
        let mut direct = IndexMap::<T, Vec<ClassKey>, foldhash::fast::RandomState>::default();
        for (class, member) in classes {
            match member {
                Some(member) => direct.entry(member).or_default().push(class),
                None => is_partial = true,
            }
        }
        Found { direct: direct.into_iter().collect(), is_partial }
    }
}

/// The classes of a type's objects or, if they are unknown, the candidates.
fn listed_classes(ty: &Type, candidates: Option<&Classes>) -> Classes {
    match ty.only(Tags::OBJECT).classes {
        Classes::Any => candidates.cloned().unwrap_or_default(),
        known => known,
    }
}

impl Program<'_> {
    /// The class whose members an object has.
    pub fn declared(&self, class: ClassKey) -> ClassId {
        match class {
            ClassKey::Declared(id) => id,
            ClassKey::Closure(_) => self.index.closure.expect("the prelude declares Closure"),
        }
    }

    pub(super) fn subclasses(&self, class: ClassId) -> Classes {
        let all = || self.world.descendants(class).into_iter().map(ClassKey::Declared).collect();
        self.index.subclasses.borrow_mut().entry(class).or_insert_with(all).clone()
    }

    /// The objects of a type that are `instanceof` a class.
    pub fn instances(&self, ty: &Type, class: ClassId) -> Type {
        let objects = ty.only(Tags::OBJECT);
        let kept = match objects.classes.members() {
            Some(members) => {
                let mut known = self.index.last_instances.borrow_mut();
                let (searched, found) = known.entry(class).or_default();
                if *searched != objects.classes {
                    let all = members.iter().copied().filter(|&it| self.world.is_subclass(self.declared(it), class));
                    (*searched, *found) = (objects.classes.clone(), objects.classes.meet(&all.collect()));
                }
                found.clone()
            }
            // The classes of closures are not all known yet.
            None if Some(class) == self.index.closure => Classes::Any,
            None => {
                let all = || self.world.concrete_descendants(class).into_iter().map(ClassKey::Declared).collect();
                self.index.descendants.borrow_mut().entry(class).or_insert_with(all).clone()
            }
        };
        objects.with_classes(kept)
    }

    /// The values of a type that are not `instanceof` a class.
    pub fn non_instances(&self, ty: &Type, class: ClassId) -> Type {
        match ty.classes {
            Classes::Some(_) => ty.with_classes(ty.classes.without(&self.instances(ty, class).classes)),
            _ => ty.clone(),
        }
    }

    /// The classes of a type's objects that have instances; of unknown objects, those among `candidates`.
    fn living(&self, ty: &Type, candidates: Option<&Classes>) -> Vec<ClassKey> {
        self.living_among(&listed_classes(ty, candidates)).collect()
    }

    pub(super) fn living_among(&self, classes: &Classes) -> impl Iterator<Item = ClassKey> {
        classes.members().into_iter().flatten().copied().filter(|&class| self.reaches(Reach::Instance(class)))
    }

    /// The classes with instances among a type's objects, if they are known.
    pub fn known_living(&self, ty: &Type) -> Option<Vec<ClassKey>> {
        (ty.only(Tags::OBJECT).classes != Classes::Any).then(|| self.living(ty, None))
    }

    /// The classes of a type's objects; of unknown objects, only those that have this lower-case method.
    pub(super) fn classes_with_method(&self, ty: &Type, name: &str) -> Classes {
        listed_classes(ty, self.index.with_method.get(name))
    }

    /// The same, for a property.
    pub(super) fn classes_with_property(&self, ty: &Type, name: &str) -> Classes {
        listed_classes(ty, self.index.with_property.get(name))
    }

    /// Whether an object of this type may have a method with one of these lower-case names.
    pub fn may_have_method(&self, ty: &Type, names: &[&str]) -> bool {
        names.iter().any(|name| {
            let classes = self.classes_with_method(ty, name);
            self.living_among(&classes).any(|class| self.world[self.declared(class)].method(name).is_some())
        })
    }

    /// Those of a type's objects that are numbers, such as `GMP`. Arithmetic on them gives more, and they can be false.
    pub fn numeric_objects(&self, ty: &Type) -> Type {
        const MARK: &str = "__tine_operators";
        if !ty.may_be(Tags::OBJECT) {
            return Type::NEVER;
        }
        let classes = self.classes_with_method(ty, MARK);
        let marked =
            self.living_among(&classes).filter(|&class| self.world[self.declared(class)].method(MARK).is_some());
        let objects: Type = marked.map(Type::instance).collect();
        if ty.is(Tags::OBJECT | Tags::NULL) { objects } else { objects.rarely() }
    }

    /// What an operator gives, where it gives `ordinary` unless one of `operands` is among [`Self::numeric_objects`].
    pub(super) fn overloaded(&self, ordinary: Type, operands: &[&Type]) -> Type {
        operands.iter().fold(ordinary, |result, operand| result.join(&self.numeric_objects(operand)))
    }

    /// Whether a property with this name, or with any, has hooks or may be lazy.
    pub fn has_hooks(&self, name: Option<&str>) -> bool {
        name.map_or(!self.index.hooked.is_empty(), |name| self.index.hooked.contains(name))
            || self.reaches(Reach::LazyObjects)
    }

    /// Whether some class has a static property of this name.
    pub fn has_static(&self, name: &str) -> bool {
        self.index.statics.contains(name)
    }

    /// Whether a property has a value whenever code looks at it in an object of these classes, unless it is unset.
    pub fn is_initialized(&self, id: PropertyId, classes: &[ClassKey]) -> bool {
        let has = |class: ClassKey| self.initialized.get(&self.declared(class)).zip(self.world[id].slot);
        classes.iter().all(|&class| has(class).is_some_and(|(slots, slot)| slots.contains(&slot)))
    }

    pub fn can_see(&self, body: &Body, visibility: Visibility, owner: ClassId) -> bool {
        let scope = body.scope.filter(|_| !body.is_rebindable);
        match visibility {
            Visibility::Public => true,
            Visibility::Protected => {
                scope.is_some_and(|scope| self.world.is_subclass(scope, owner) || self.world.is_subclass(owner, scope))
            }
            Visibility::Private => scope == Some(owner),
        }
    }

    fn topmost(&self, property: PropertyId) -> PropertyId {
        let overridden = |&id: &PropertyId| self.world[id].overrides.filter(|&it| self.world[it].slot.is_some());
        let chain = std::iter::successors(Some(property), overridden);
        if self.world[property].modifiers.is_static { property } else { chain.last().unwrap_or(property) }
    }

    /// The plain slots that `$object->name` means. Hooks, magic and errors are left to the runtime.
    pub fn properties(&self, body: &Body, object: &Type, name: &str, is_write: bool) -> Found<PropertyId> {
        let world = self.world;
        let in_own_hook = !world.facts.visited_properties.contains(name)
            && matches!(body.key, BodyKey::Function(id) if world[id].property.is_some_and(|it| &*world[it].name == name));
        let find = |class: ClassKey| {
            let id =
                world.property_seen_from(self.declared(class), name, body.scope.filter(|_| !body.is_rebindable))?;
            let property = &world[id];
            let visibility = if is_write { property.set_visibility } else { property.modifiers.visibility };
            let is_plain = property.slot.is_some() && (in_own_hook || property.get.or(property.set).is_none());
            (is_plain && self.can_see(body, visibility, property.class)).then(|| self.topmost(id))
        };
        let classes = self.living(object, self.index.with_property.get(name));
        Found::collect(
            classes.into_iter().map(|class| (class, find(class))),
            object.only(Tags::OBJECT).classes == Classes::Any,
        )
    }

    /// Every property that a write to `$object->name` may change, in whatever scope; `None` if it may be any.
    pub(super) fn written_properties(&self, object: &Type, name: Option<&str>) -> Option<Vec<PropertyId>> {
        let classes = match name {
            Some(name) => self.living(object, self.index.with_property.get(name)),
            None => self.known_living(object)?,
        };
        let slots = classes.into_iter().flat_map(|class| &self.world[self.declared(class)].slots).copied();
        let mut found: Vec<PropertyId> = slots
            .filter(|&id| name.is_none_or(|name| &*self.world[id].name == name))
            .map(|id| self.topmost(id))
            .collect();
        found.sort();
        found.dedup();
        Some(found)
    }

    fn statics<T: Eq + Hash>(
        &self,
        class: &Type,
        name: Option<&str>,
        find: impl Fn(ClassId, &str) -> Option<T>,
    ) -> Found<T> {
        let found = match (class.classes.members(), name) {
            (Some(classes), Some(name)) => {
                Found::collect(classes.iter().map(|&it| (it, find(self.declared(it), name))), false)
            }
            _ => Found { direct: Vec::new(), is_partial: true },
        };
        if found.is_partial {
            self.reach(Reach::AnyStaticName);
            self.look_up_by_name(&class.classes);
        }
        found
    }

    /// The runtime will search these classes for members.
    pub(super) fn look_up_by_name(&self, classes: &Classes) {
        match classes.members() {
            Some(classes) => classes.iter().map(|&class| self.declared(class)).for_each(|class| {
                self.reach(Reach::ClassName(class));
                self.reach(Reach::Mention(class));
            }),
            None => _ = self.reach(Reach::AnyClassName),
        }
    }

    pub fn static_properties(
        &self,
        body: &Body,
        class: &Type,
        name: Option<&str>,
        is_write: bool,
    ) -> Found<PropertyId> {
        self.statics(class, name, |class, name| {
            self.world[class].property(name).filter(|&id| {
                let property = &self.world[id];
                let visibility = if is_write { property.set_visibility } else { property.modifiers.visibility };
                property.modifiers.is_static && self.can_see(body, visibility, property.class)
            })
        })
    }

    pub fn constants(&self, body: &Body, class: &Type, name: Option<&str>) -> Found<ConstantId> {
        self.statics(class, name, |class, name| {
            let constant = self.world[class].constant(name).filter(|_| self.world[class].kind != ClassKind::Trait);
            constant.filter(|&id| self.can_see(body, self.world[id].syntax.modifiers.visibility, self.world[id].class))
        })
    }

    pub fn static_value(&self, value: Static) -> Type {
        self.reach(Reach::Body(BodyKey::Initializer(value)));
        self.fact(Fact::Result(BodyKey::Initializer(value)))
    }

    /// What a property's slot holds once it is initialised. `UNDEF` means that it may have been unset.
    pub fn slot(&self, id: PropertyId) -> Type {
        let property = &self.world[id];
        let Modifiers { visibility, set_visibility, is_readonly, .. } = property.modifiers;
        let writers = set_visibility.unwrap_or(if is_readonly { Visibility::Protected } else { visibility });
        let family = (writers != Visibility::Public).then(|| self.family(property.class));
        let by_anyone = if self.is_hidden(id) { Type::NEVER } else { self.fact(Fact::AnySlot) };
        let mut unnamed = by_anyone.join(&self.fact(Fact::VisibleSlot(family)));
        if set_visibility.is_some() && !is_readonly && visibility == Visibility::Public {
            // `foreach` by reference gets past a limit on writing.
            unnamed = unnamed.join(&self.fact(Fact::VisibleSlot(None)).only(Tags::REF));
        }
        // Of all the properties that such a write may mean, it seldom means this one.
        let mut held = self.fact(Fact::Slot(self.topmost(id))).join(&self.stored(id, &unnamed).rarely());
        let is_left_alone = || property.syntax.attributes.iter().any(|attribute| &*attribute.class == "__TinePlain");
        if self.is_prelude(property.class) && !is_left_alone() {
            // Built-ins write these too, unless the attribute says that only PHP code does.
            held = held.join(&self.stored(id, &Type::MIXED));
        }
        let has_default = property.syntax.default.is_some() || property.syntax.hint.is_none();
        if property.modifiers.is_static && has_default {
            held = held.join(&self.static_value(Static::Property(id)));
        }
        held
    }

    /// Whether it is the state of a built-in class, which loops, Reflection and the like do not see.
    pub fn is_hidden(&self, id: PropertyId) -> bool {
        self.is_prelude(self.world[id].class) && self.world[id].name.starts_with("__")
    }

    /// What storing a value in a property leaves there.
    pub fn stored(&self, id: PropertyId, value: &Type) -> Type {
        let property = &self.world[id];
        let Some(hint) = &property.syntax.hint else { return value.clone() };
        let plain = self.coerce(&value.only(Tags::MIXED), hint, Some(property.class)).result;
        plain.join(&value.without(Tags::MIXED))
    }

    /// The topmost ancestor.
    fn family(&self, class: ClassId) -> ClassId {
        std::iter::successors(Some(class), |&it| self.world[it].parent).last().unwrap_or(class)
    }

    /// A value may be stored in any property that this body can see.
    pub(super) fn store_in_visible(&self, body: &Body, value: &Type) {
        if body.is_rebindable {
            return self.add(Fact::AnySlot, value);
        }
        if value.may_be(Tags::REF) {
            self.reach(Reach::TypedReferences);
        }
        self.add(Fact::VisibleSlot(None), value);
        body.scope.inspect(|&scope| self.add(Fact::VisibleSlot(Some(self.family(scope))), value));
    }

    /// What reading typed properties gives, if they may be references: those are bound by the types.
    pub fn guarded(&self, object: &Type, name: &str, found: &Found<PropertyId>) -> Option<Type> {
        let held: Type = found.direct.iter().map(|(id, _)| self.slot(*id)).collect();
        let has_magic = || self.may_have_method(object, &["__get", "__isset"]) || self.has_hooks(Some(name));
        if !held.may_be(Tags::REF) || found.is_partial || held.may_be(Tags::UNDEF) && has_magic() {
            return None;
        }
        let declared: Type = found.direct.iter().map(|(id, _)| self.stored(*id, &Type::MIXED)).collect();
        (!declared.tags.contains(Tags::MIXED)).then(|| held.read().only(declared.tags).with_classes(declared.classes))
    }

    /// A value may be stored in any property of these objects.
    pub(super) fn store_in_any(&self, object: &Type, value: &Type) {
        match self.written_properties(object, None) {
            Some(properties) => {
                properties.into_iter().filter(|&id| !self.is_hidden(id)).for_each(|id| self.store(id, value))
            }
            None => self.add(Fact::AnySlot, value),
        }
    }

    pub(super) fn store(&self, id: PropertyId, value: &Type) {
        if value.may_be(Tags::REF) && self.world[id].syntax.hint.is_some() {
            self.reach(Reach::TypedReferences);
            // The type binds the reference for as long as the object lives.
            self.reach(Reach::Lifetimes);
        }
        self.add(Fact::Slot(self.topmost(id)), &self.stored(id, value));
    }
}
