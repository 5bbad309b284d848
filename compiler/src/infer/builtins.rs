//! What the declarations of built-ins say of their results and of what they reach.

use tine_builtins::{Function as Builtin, Kind, Type as Declared};

use super::{Fact, Program, Reach};
use crate::ir::{BodyKey, ClassKey};
use crate::types::{Range, Tags, Type};
use crate::world::ClassId;

/// These read the defaults of the class that their first argument names.
const SAMPLERS: [&str; 2] = ["get_class_vars", "__tine_reflect_defaults"];

/// The built-in classes that serialised data may hold although the program never names them.
const STORED_CLASSES: [&str; 5] = ["ArrayObject", "DateInterval", "DateTime", "DateTimeImmutable", "DateTimeZone"];

/// Only `unserialize` calls these.
const WAKERS: [&str; 2] = ["__wakeup", "__unserialize"];

/// After these, a warning or an `echo` can run PHP code.
const HANDLER_SETTERS: [&str; 3] = ["set_error_handler", "ob_start", "header_register_callback"];

/// Whether calling a built-in changes what the rest of the program can do. Where any function may be called by name,
/// these count only if some string spells them.
pub(super) fn is_far_reaching(name: &str) -> bool {
    let is_costly = |builtin: &Builtin| {
        builtin.is(Builtin::WRITES_PROPERTIES | Builtin::SHARES_MEMBERS) || builtin.extension().is_some()
    };
    tine_builtins::function(name).is_some_and(is_costly)
        || name == "class_alias"
        || super::codecs::is_codec(name)
        || HANDLER_SETTERS.contains(&name)
        || SAMPLERS.contains(&name)
}

/// Whether an option of curl's may be one of those, numbered from 20,000, whose value is called.
fn may_take_callback(option: &Type) -> bool {
    !option.is(Tags::INT) || !option.range.meet(Range::new(20_000, 29_999)).is_empty()
}

/// The values that a built-in may call, if it does not take them as arguments of their own.
fn callbacks_among(builtin: &Builtin, types: &[Type]) -> Option<Type> {
    // `array_udiff` and its like end in one callback, or in two if the name has two `_u`.
    if builtin.parameters.last()?.variadic {
        return Some(types.iter().rev().take(builtin.name.matches("_u").count()).cloned().collect());
    }
    let holder = builtin.parameters.iter().position(|it| matches!(it.name, "pattern" | "options"))?;
    let elements = types.get(holder)?.element();
    Some(elements.join(&elements.element()))
}

/// The tags of the values that a hint takes without looking further.
pub fn accepted_tags(declared: &Declared) -> Tags {
    match declared {
        Declared::Mixed => Tags::MIXED,
        Declared::Null => Tags::NULL,
        Declared::Bool => Tags::BOOL,
        Declared::False => Tags::FALSE,
        Declared::True => Tags::TRUE,
        Declared::Int(..) => Tags::INT,
        Declared::Float => Tags::FLOAT,
        Declared::String => Tags::STRING,
        Declared::Object => Tags::OBJECT,
        Declared::Resource => Tags::RESOURCE,
        Declared::Array(..) => Tags::ARRAY,
        Declared::Union(members) => members.iter().fold(Tags::empty(), |tags, member| tags | accepted_tags(member)),
        _ => Tags::empty(),
    }
}

/// The cheapest form of a built-in for arguments of these types, and how many of them it takes.
pub fn builtin_for(
    builtin: &'static Builtin,
    types: &[Type],
    is_default: impl Fn(usize) -> bool,
) -> (&'static Builtin, usize) {
    let applies = |special: &&Builtin| {
        let count = special.parameters.len();
        count <= types.len()
            && !special.is(Builtin::DECLINES)
            && !special.parameters.iter().any(|parameter| parameter.variadic)
            && (count..types.len()).all(&is_default)
            && special.parameters.iter().zip(types).all(|(parameter, ty)| ty.is(accepted_tags(&parameter.accepts)))
    };
    builtin.specials.iter().find(applies).map_or((builtin, types.len()), |special| (special, special.parameters.len()))
}

impl Program<'_> {
    /// The values of a type that a built-in's parameter takes as they are.
    pub fn accepted_by(&self, declared: &Declared, value: &Type) -> Type {
        match declared {
            Declared::Union(members) => members.iter().map(|member| self.accepted_by(member, value)).collect(),
            Declared::Class(name) if let Some(class) = self.world.builtin_class(name) => {
                let instances = self.instances(value, class);
                if instances.classes.members().is_some() { instances } else { Type::NEVER }
            }
            _ => value.only(accepted_tags(declared)),
        }
    }

    /// The arguments at a parameter, after coercion.
    fn argument(&self, builtin: &Builtin, index: usize, types: &[Type]) -> Type {
        let parameter = &builtin.parameters[index];
        let passed: Type = match (parameter.variadic, parameter.form.kind) {
            (true, Kind::Arr) => types[index].element(),
            (true, _) => types[index..].iter().cloned().collect(),
            (false, _) => types[index].read(),
        };
        let tags = accepted_tags(&parameter.accepts);
        if passed.is(tags) { passed } else { passed.join(&Type::of(tags & Tags::SCALAR)).only(tags | Tags::OBJECT) }
    }

    /// `is_element`: the values go into an array, where a reference stays one.
    pub(super) fn evaluate(&self, declared: &Declared, builtin: &Builtin, types: &[Type], is_element: bool) -> Type {
        let inner = |declared: &Declared| self.evaluate(declared, builtin, types, is_element);
        match *declared {
            Declared::Mixed if is_element => Type::of(Tags::MIXED | Tags::REF),
            Declared::Callable => Type::of(Tags::STRING | Tags::ARRAY | Tags::OBJECT),
            Declared::Object if let Some(decoded) = self.note_codec(builtin.name, types) => decoded,
            Declared::Int(low, high) => Type::int(Range::new(low, high)),
            Declared::Class(name) => {
                self.world.builtin_class(name).map_or(Type::OBJECT, |it| self.instances(&Type::OBJECT, it))
            }
            Declared::Array(&Declared::Int(0, high), value) => {
                Type::array(Type::index(Range::new(0, high)), self.evaluate(value, builtin, types, true))
            }
            Declared::Array(key, value) => Type::array(inner(key), self.evaluate(value, builtin, types, true)),
            Declared::Union(members) => members.iter().map(inner).collect(),
            Declared::Parameter(index) => self.argument(builtin, index, types),
            Declared::Key(array) => inner(array).key(),
            Declared::Element(&Declared::Parameter(index))
                if builtin.parameters[index].hint == "array|object" && types[index].read().may_be(Tags::OBJECT) =>
            {
                Type::MIXED
            }
            Declared::Element(array) if is_element => inner(array).element_slot(),
            Declared::Element(array) => inner(array).element(),
            Declared::Result(index) => self.callback_result(&types[index]),
            _ => Type::of(accepted_tags(declared)),
        }
    }

    fn callback_result(&self, callback: &Type) -> Type {
        let result = |class: ClassKey| match class {
            ClassKey::Closure(closure) => self.fact(Fact::Result(BodyKey::Closure(closure))).read(),
            ClassKey::Declared(_) => Type::MIXED,
        };
        match self.known_living(callback).filter(|_| !callback.may_be(Tags::STRING | Tags::ARRAY)) {
            Some(classes) => classes.into_iter().map(result).collect(),
            None => Type::MIXED,
        }
    }

    /// Objects of the classes with these names, made without their constructors.
    pub(super) fn made_by_reflection(&self, names: &Type) -> Type {
        let Some(classes) = self.name_classes(&names.read()).members().map(<[_]>::to_vec) else {
            self.reach(Reach::AnyInstance);
            self.world.classes().for_each(|(id, _)| self.note_unconstructed(id));
            return Type::OBJECT;
        };
        classes.into_iter().filter_map(|class| self.unconstructed(self.declared(class))).collect()
    }

    /// An object that is made without its constructor, if the class can have any.
    pub(super) fn unconstructed(&self, class: ClassId) -> Option<Type> {
        (self.world[class].error.is_none() && self.world[class].is_concrete()).then(|| {
            self.note_unconstructed(class);
            self.instantiate(class)
        })
    }

    fn note_unconstructed(&self, class: ClassId) {
        self.reach(Reach::Unconstructed(class));
        let untyped = self.world[class].slots.iter().filter(|&&id| self.world[id].syntax.hint.is_none());
        untyped.filter(|&&id| self.world[id].syntax.promoted).for_each(|&id| self.store(id, &Type::NULL.rarely()));
    }

    /// Records what a call with arguments of these types lets the runtime reach.
    pub(super) fn note_builtin(&self, builtin: &Builtin, types: &[Type]) {
        builtin.extension().inspect(|&extension| _ = self.reach(Reach::Extension(extension)));
        builtin.uses.iter().for_each(|class| drop(self.instantiate_named(class)));
        self.note_codec(builtin.name, types);
        let shows_objects = builtin.name == "var_dump" || builtin.name == "debug_zval_dump";
        if builtin.is(Builtin::SEES_LIFETIMES) && !(shows_objects && types.iter().all(|ty| !ty.may_hold(Tags::OBJECT)))
        {
            self.reach(Reach::Lifetimes);
            if shows_objects || builtin.name.starts_with("spl_object_") {
                self.reach(Reach::ObjectIds);
            }
        }
        if HANDLER_SETTERS.contains(&builtin.name) {
            self.reach(Reach::ErrorHandler);
        }
        match builtin.name {
            "__tine_relative_callback" => _ = self.reach(Reach::OverriddenMethods),
            "class_alias" => _ = self.reach(Reach::ClassAliases),
            "__tine_lazy_make" => {
                self.reach(Reach::LazyObjects);
                self.add(Fact::AnySlot, &Type::UNDEF);
            }
            "__tine_restore_properties" => self.store_in_any(&types[0], &Type::of(Tags::MIXED | Tags::REF).rarely()),
            "__tine_reflect_write" | "__tine_reflect_raw_write" => {
                self.store_in_any(&self.read(&types[2]), &Type::MIXED.rarely());
                if self.read(&types[2]).may_be(Tags::NULL) {
                    self.add(Fact::AnySlot, &Type::MIXED);
                    self.reach(Reach::AnyStaticName);
                }
            }
            "pcntl_signal" => self.name_callables(&types[1]),
            "ini_set"
                if types[0]
                    .texts()
                    .is_some_and(|names| names.iter().any(|it| **it == *b"unserialize_callback_func")) =>
            {
                self.name_callables(&types[1]);
            }
            "curl_setopt" if may_take_callback(&types[1]) => self.name_callables(&types[2]),
            _ if builtin.is(Builtin::SHARES_MEMBERS) => {
                self.change_cells(&types[0], |held| Type::of(held.tags & Tags::ARRAY).rarely());
                self.store_in_any(&self.read(&types[0]), &Type::of(Tags::MIXED | Tags::REF));
            }
            "curl_setopt_array" if may_take_callback(&types[1].key()) => self.name_callables(&types[1].element()),
            "__tine_reflect_function" | "__tine_reflect_class" => _ = self.reach(Reach::DeclaredTypes),
            "__tine_reflect_default" => _ = self.reach(Reach::ParameterDefaults),
            name if SAMPLERS.contains(&name) => {
                self.reach(Reach::AnyDefaults);
                self.reach(Reach::AnyStaticName);
            }
            _ => {}
        }
        if builtin.is(Builtin::ANY_CONSTANT) {
            self.reach(Reach::AnyStaticName);
        }
        if builtin.is(Builtin::WRITES_PROPERTIES) {
            self.add(Fact::AnySlot, &Type::of(Tags::MIXED | Tags::REF));
            WAKERS.iter().for_each(|&name| _ = self.reach(Reach::MethodName(name.into())));
        }
        let (mut names, any_name) = (Type::NEVER, Type::STRING);
        for (parameter, ty) in builtin.parameters.iter().zip(types) {
            if parameter.form.kind == Kind::Callable || parameter.hint.ends_with("callable") {
                self.name_callables(ty);
            } else {
                names = names.join(&ty.read().only(accepted_tags(&parameter.accepts) & (Tags::STRING | Tags::ARRAY)));
            }
        }
        // Where the arguments are not names, but data that holds them, any name may come up.
        if builtin.is(Builtin::WRITES_PROPERTIES) || builtin.parameters.is_empty() {
            names = Type::STRING;
        }
        if builtin.is(Builtin::ANY_FUNCTION) && builtin.is(Builtin::ANY_METHOD) {
            names = callbacks_among(builtin, types).unwrap_or(names);
            return self.name_callables(&names);
        }
        if builtin.is(Builtin::ANY_FUNCTION) {
            self.name_functions(&names);
        }
        if builtin.is(Builtin::ANY_METHOD) {
            self.name_methods(&any_name);
        }
        if builtin.name == "method_exists" && types[1].texts().is_some() {
            self.name_methods(&types[1]);
            names = types[0].only(Tags::STRING);
        } else if builtin.is(Builtin::LISTS_METHODS) {
            self.reach(Reach::MethodLists);
            names = names.join(&names.element().only(Tags::STRING));
        }
        if builtin.is(Builtin::ANY_CLASS) {
            self.name_classes(if builtin.is(Builtin::ANY_CONSTANT) { &any_name } else { &names });
            if builtin.is(Builtin::WRITES_PROPERTIES) {
                self.reach(Reach::AnyInstance);
                self.reach(Reach::AnyStaticName);
            }
            if builtin.name == "unserialize" {
                let stored = STORED_CLASSES.iter().filter_map(|name| self.world.builtin_class(name));
                stored.for_each(|class| _ = self.reach(Reach::Mention(class)));
            }
        }
    }
}
