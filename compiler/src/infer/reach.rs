//! What the runtime can reach without a direct call: by name, or through an object's special methods.

use super::builtins::is_far_reaching;
use super::{Fact, Program, Reach};
use crate::ir::*;
use crate::syntax::{Bytes, ClassKind};
use crate::types::{Classes, Tags, Type};
use crate::world::{ClassId, Declared as When, FunctionId, Origin, folded};

/// The runtime makes these by name.
const ENGINE_CLASSES: [&str; 9] = [
    "stdClass",
    "Exception",
    "Error",
    "TypeError",
    "ValueError",
    "ArgumentCountError",
    "ArithmeticError",
    "DivisionByZeroError",
    "UnhandledMatchError",
];

/// The runtime calls the methods of these.
const ENGINE_INTERFACES: [&str; 6] =
    ["ArrayAccess", "Countable", "Iterator", "IteratorAggregate", "JsonSerializable", "Serializable"];

/// And these: PHP's magic methods, and the hooks of the prelude. Only `unserialize` calls those that wake an object.
const ENGINE_METHODS: [&str; 19] = [
    "__call",
    "__callstatic",
    "__clone",
    "__compare",
    "__debuginfo",
    "__destruct",
    "__foreach",
    "__get",
    "__invoke",
    "__isset",
    "__offsetref",
    "__serialize",
    "__set",
    "__sleep",
    "__tinestorage",
    "__tinetext",
    "__toarray",
    "__tostring",
    "__unset",
];

/// The starts of addresses, and the functions of the prelude that open them.
const LAYERED_STREAMS: [(&str, &str); 2] =
    [("php://filter", "__tine_open_filter"), ("compress.zlib", "__tine_open_zlib")];

/// The starts of the names of Reflection's methods that let a program make, call or write anything.
const FAR_REACHING_METHODS: [&str; 8] =
    ["getclosure", "getextension", "initialize", "invoke", "mark", "new", "reset", "set"];

fn is_far_reaching_method(name: &str) -> bool {
    FAR_REACHING_METHODS.iter().any(|start| name.starts_with(start))
}

impl Program<'_> {
    pub(super) fn add_roots(&self) {
        self.enter_dynamically(BodyKey::File(self.world.entry()));
        for export in &self.world.exports {
            self.reach(Reach::FunctionName(export.function));
            self.enter_dynamically(BodyKey::Function(export.function));
        }
        ENGINE_CLASSES.iter().for_each(|name| drop(self.instantiate_named(name)));
        self.world.builtin_class("Closure").inspect(|&closure| _ = self.reach(Reach::ClassName(closure)));
        if !self.is_inferring {
            self.reach(Reach::Lifetimes);
        }
    }

    /// The crates, besides the runtime, that the program links.
    pub fn extensions(&self) -> Vec<&'static str> {
        let reached = self.reached().into_iter();
        reached.filter_map(|reach| if let Reach::Extension(name) = reach { Some(name) } else { None }).collect()
    }

    pub fn is_prelude(&self, class: ClassId) -> bool {
        self.world[self.world[class].file()].origin == Origin::Prelude
    }

    pub(super) fn note_literals(&self, body: &Body) {
        let mut literals: Vec<(&Literal, bool)> = Vec::new();
        for Instruction { op, operands, .. } in body.blocks.iter().flat_map(|block| &block.instructions) {
            let is_joined = matches!(op, Op::Concat);
            literals.extend(operands.iter().filter_map(Operand::literal).map(|literal| (literal, is_joined)));
        }
        while let Some((literal, is_joined)) = literals.pop() {
            match literal {
                // The prelude's own tables only describe.
                Literal::Array(_) if self.world[body.span.file].origin == Origin::Prelude => {}
                Literal::Array(items) => {
                    literals.extend(items.iter().flat_map(|(key, it)| [(key, false), (it, false)]))
                }
                Literal::String(text) => {
                    self.classes_spelled(text).iter().for_each(|&class| _ = self.reach(Reach::Mention(class)));
                    let name = std::str::from_utf8(text).unwrap_or_default().trim_start_matches('\\');
                    if let Some((_, opener)) = LAYERED_STREAMS.iter().find(|(scheme, _)| name.starts_with(scheme)) {
                        self.name_functions(&Type::literal(&Literal::name(opener)));
                    }
                    if is_joined && self.world[body.span.file].origin == Origin::Program {
                        self.mention_pieces(name);
                    }
                    let may_name_helper = self.world[body.span.file].origin == Origin::Prelude;
                    if name.len() < 40 && (may_name_helper || is_far_reaching_method(&folded(name))) {
                        self.reach(Reach::Spelled(folded(name).into()));
                    }
                    let in_prelude =
                        |&function: &FunctionId| self.world[self.world[function].file()].origin == Origin::Prelude;
                    if is_far_reaching(name) || self.world.functions_named(name).iter().any(in_prelude) {
                        self.name_functions(&Type::literal(literal));
                    }
                }
                _ => {}
            }
        }
    }

    /// The start or the end of a name in the prelude, as in `'date_' . $verb`, `"Spl$kind"` or `$kind . 'Heap'`.
    fn mention_pieces(&self, piece: &str) {
        let world = self.world;
        let is_word =
            piece.len() >= 3 && piece.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_\\".contains(&byte));
        let has_piece = |name: &str| !name.starts_with("__") && (name.starts_with(piece) || name.ends_with(piece));
        if is_word && piece.starts_with(char::is_uppercase) {
            let classes = world.classes().filter(|(id, class)| has_piece(&class.name) && self.is_prelude(*id));
            classes.for_each(|(id, _)| _ = self.reach(Reach::Mention(id)));
        } else if is_word && piece.contains('_') {
            let built_in = world.functions().filter(|(_, it)| it.class.is_none() && has_piece(&it.name));
            for (id, _) in built_in.filter(|(_, it)| world[it.file()].origin == Origin::Prelude) {
                self.reach(Reach::FunctionPiece(id));
            }
        }
    }

    /// The built-in classes that the types of the program's parameters and properties name, which Reflection hands out.
    fn mention_declared_types(&self) {
        let world = self.world;
        let functions = world.functions().filter(|(_, it)| world[it.file()].origin == Origin::Program);
        let parameters = functions.flat_map(|(_, it)| &it.syntax.parameters).map(|it| &it.hint);
        let properties = world.properties().filter(|(_, it)| !self.is_prelude(it.class)).map(|(_, it)| &it.syntax.hint);
        for name in parameters.chain(properties).flatten().flat_map(|hint| &hint.classes).flatten() {
            world.builtin_class(name.as_str()).inspect(|&class| _ = self.reach(Reach::Mention(class)));
        }
    }

    pub(super) fn classes_spelled(&self, text: &[u8]) -> &[ClassId] {
        std::str::from_utf8(text).map_or(&[], |name| self.world.classes_named(name.trim_start_matches('\\')))
    }

    pub(super) fn instantiate_named(&self, name: &str) -> Type {
        let class = self.world.builtin_class(name);
        class.map_or(Type::NEVER, |class| {
            self.reach(Reach::ClassName(class));
            self.instantiate(class)
        })
    }

    pub(super) fn instantiate(&self, id: ClassId) -> Type {
        let (world, key) = (self.world, ClassKey::Declared(id));
        if self.reach(Reach::Instance(key)) {
            let class = &world[id];
            self.compile_defaults(id);
            let interfaces = ENGINE_INTERFACES.iter().filter_map(|name| world.builtin_class(name));
            let interfaces: Vec<ClassId> =
                interfaces.filter(|interface| class.interfaces.contains(interface)).collect();
            for (name, &method) in &class.methods {
                let is_magic = ENGINE_METHODS.contains(&&**name);
                if is_magic || interfaces.iter().any(|&interface| world[interface].methods.contains_key(name)) {
                    self.enter_dynamically(BodyKey::Function(method));
                }
            }
            let hooks = class.properties.values().flat_map(|&property| [world[property].get, world[property].set]);
            hooks.flatten().for_each(|hook| self.enter_dynamically(BodyKey::Function(hook)));
            if class.method("__destruct").is_some() {
                self.note_destructors();
            }
        }
        Type::instance(key)
    }

    fn compile_defaults(&self, id: ClassId) {
        if crate::lower::has_defaults(self.world, id) {
            self.add(Fact::Input(BodyKey::Defaults(id), 0), &Type::instance(ClassKey::Declared(id)));
            self.reach(Reach::Body(BodyKey::Defaults(id)));
        }
    }

    pub(super) fn note_destructors(&self) {
        self.reach(Reach::Destructors);
        self.reach(Reach::Lifetimes);
    }

    /// A generator that waits inside `try ... finally` runs code when it is released.
    pub(super) fn note_generator_cleanup(&self, body: &Body, block: &Block) {
        let handlers = std::iter::successors(block.handler, |handler| body.blocks[handler.index()].handler);
        let mut first = handlers.filter_map(|handler| body.blocks[handler.index()].instructions.first());
        if first.any(|instruction| matches!(instruction.op, Op::Runtime(Routine::Stash))) {
            self.note_destructors();
        }
    }

    /// Lets the runtime call a body with any arguments.
    pub(super) fn enter_dynamically(&self, key: BodyKey) {
        self.enter_with(key, |any| any);
    }

    /// The same, for a body that only a name which could be anything may mean.
    fn enter_perhaps(&self, key: BodyKey) {
        self.enter_with(key, Type::rarely);
    }

    fn enter_with(&self, key: BodyKey, weigh: fn(Type) -> Type) {
        let function = self.lowering.syntax(key);
        if function.as_ref().is_some_and(|function| function.body.is_none()) || !self.reach(Reach::Entry(key)) {
            return;
        }
        let mut inputs: Vec<Type> = match key {
            BodyKey::File(_) => vec![Type::MIXED],
            BodyKey::Closure(closure) => vec![Type::instance(ClassKey::Closure(closure))],
            BodyKey::Function(id) => self.any_receiver(id).into_iter().collect(),
            _ => Vec::new(),
        };
        for parameter in function.iter().flat_map(|function| &function.parameters) {
            let passed = if parameter.by_reference { Type::REF } else { Type::MIXED };
            inputs.push(weigh(match parameter {
                _ if parameter.variadic => Type::ARRAY,
                _ if parameter.default.is_some() => passed.join(&Type::UNDEF),
                _ => passed,
            }));
        }
        inputs.extend(function.filter(|function| self.lowering.takes_all_arguments(function)).map(|_| Type::ARRAY));
        (0..).zip(&inputs).for_each(|(position, input)| self.add(Fact::Input(key, position), input));
        self.reach(Reach::Body(key));
    }

    fn any_receiver(&self, method: FunctionId) -> Option<Type> {
        let class = self.world[method].class?;
        Some(if self.world[method].modifiers.is_static {
            Type::class(self.subclasses(class))
        } else {
            self.instances(&Type::OBJECT, class)
        })
    }

    /// Strings of this type may be looked up as classes. Gives the classes found.
    pub(super) fn name_classes(&self, names: &Type) -> Classes {
        let may_be_alias = |text: &Bytes| self.classes_spelled(text).is_empty() && self.reaches(Reach::ClassAliases);
        let Some(texts) = names.texts().filter(|texts| !texts.iter().any(may_be_alias)) else {
            self.reach(Reach::AnyClassName);
            return Classes::Any;
        };
        let found = texts.iter().flat_map(|text| self.classes_spelled(text)).copied();
        found.inspect(|&class| _ = self.reach(Reach::ClassName(class))).map(ClassKey::Declared).collect()
    }

    pub(super) fn name_methods(&self, names: &Type) {
        match names.texts() {
            Some(texts) => texts.iter().for_each(|text| {
                let text = String::from_utf8_lossy(text);
                let name = text.rsplit("::").next().unwrap_or_default();
                if name != text {
                    self.reach(Reach::OverriddenMethods);
                }
                self.reach(Reach::MethodName(folded(name).into()));
            }),
            None => _ = self.reach(Reach::AnyMethodName),
        }
    }

    pub(super) fn name_functions(&self, names: &Type) {
        let Some(texts) = names.texts() else {
            self.reach(Reach::AnyFunctionName);
            return;
        };
        for text in texts {
            let text = String::from_utf8_lossy(text);
            let name = text.trim_start_matches('\\');
            for &function in self.world.functions_named(name) {
                self.reach(Reach::FunctionName(function));
                self.enter_dynamically(BodyKey::Function(function));
            }
            if let Some(builtin) = tine_builtins::function(&folded(name))
                && self.reach(Reach::BuiltinName(builtin.name))
            {
                self.note_builtin(builtin, &vec![Type::MIXED; builtin.parameters.len()]);
            }
        }
    }

    /// Values of this type may be called by the runtime. Closures and `__invoke` always can be.
    pub(super) fn name_callables(&self, callables: &Type) {
        self.name_functions(callables);
        let qualified = |text: &Bytes| {
            let (class, _) = std::str::from_utf8(text).ok()?.split_once("::")?;
            Some([Literal::name(class), Literal::String(text.clone())].iter().map(Type::literal).collect::<Type>())
        };
        let spelled = callables.texts().map_or(Type::STRING, |texts| texts.iter().filter_map(qualified).collect());
        let parts = spelled.join(&callables.element().only(Tags::STRING));
        self.name_classes(&parts);
        self.name_methods(&parts);
    }

    /// Draws the conclusions from what is looked up by name. Returns whether that leaves anything to do.
    pub(super) fn follow_names(&mut self) -> bool {
        let world = self.world;
        let known = self.facts.get_mut().reached_count;
        let throwable = world.builtin_class("Throwable");
        if self.reaches(Reach::AnyFunctionName) {
            self.name_every_function();
        }
        if self.reaches(Reach::AnyInstance) && self.reaches(Reach::DeclaredTypes) {
            self.mention_declared_types();
        }
        for (id, class) in world.classes().filter(|(_, class)| class.error.is_none()) {
            // The prelude's classes are large, its exceptions aside, so one must be spelled somewhere to be found.
            let is_exception = throwable.is_some_and(|throwable| world.is_subclass(id, throwable));
            let is_meant = !self.is_prelude(id) || is_exception || self.reaches(Reach::Mention(id));
            if self.reaches(Reach::AnyClassName) {
                self.reach(Reach::ClassName(id));
            }
            if self.reaches(Reach::AnyInstance) && class.is_concrete() && is_meant {
                self.instantiate(id);
            }
            if self.reaches(Reach::AnyDefaults) && is_meant && self.reaches(Reach::ClassName(id)) {
                self.compile_defaults(id);
            }
            let is_instantiated = self.reaches(Reach::Instance(ClassKey::Declared(id))) || &*class.name == "Closure";
            if is_instantiated || self.reaches(Reach::ClassName(id)) && is_meant && class.kind != ClassKind::Trait {
                self.follow_member_names(id, is_instantiated);
            }
        }
        if self.reaches(Reach::AnyStaticName) {
            for (id, _) in world.global_constants().filter(|(_, constant)| constant.declared == When::Always) {
                self.reach(Reach::Body(BodyKey::Initializer(Static::Global(id))));
            }
        }
        if self.reaches(Reach::ParameterDefaults) {
            self.follow_parameter_defaults();
        }
        let facts = self.facts.get_mut();
        facts.schedule.has_work() || facts.reached_count > known
    }

    fn follow_parameter_defaults(&self) {
        let described = self.reached().into_iter().flat_map(|reach| match reach {
            Reach::Entry(key) => vec![key],
            Reach::ClassName(class) if !self.is_prelude(class) => {
                self.world[class].methods.values().copied().map(BodyKey::Function).collect()
            }
            _ => Vec::new(),
        });
        for (_, default) in described.flat_map(|key| self.lowering.parameter_defaults(key)) {
            self.reach(Reach::Body(default));
        }
    }

    fn name_every_function(&self) {
        for (id, function) in self.world.functions().filter(|(_, function)| function.class.is_none()) {
            // The prelude's functions are large, so one must be spelled somewhere to be found.
            if self.world[function.file()].origin != Origin::Prelude || self.reaches(Reach::FunctionPiece(id)) {
                self.reach(Reach::FunctionName(id));
                self.enter_perhaps(BodyKey::Function(id));
            }
        }
        // Any built-in may now be called, with anything.
        tine_builtins::FUNCTIONS
            .iter()
            .filter(|builtin| builtin.extension().is_none_or(|extension| self.reaches(Reach::Extension(extension))))
            .flat_map(|builtin| builtin.uses)
            .for_each(|name| drop(self.instantiate_named(name)));
        for reach in [Reach::AnyClassName, Reach::AnyMethodName, Reach::AnyStaticName, Reach::Lifetimes] {
            self.reach(reach);
        }
    }

    fn follow_member_names(&self, id: ClassId, is_instantiated: bool) {
        let (world, class) = (self.world, &self.world[id]);
        let any_method = self.reaches(Reach::AnyMethodName);
        for (name, &method) in &class.methods {
            // `Closure::fromCallable` reaches every function, so its class has to be spelled somewhere.
            let is_meant =
                !world[method].modifiers.is_static || &*class.name != "Closure" || self.reaches(Reach::Mention(id));
            let is_costly = || {
                let owner = world[method].class.filter(|&owner| self.is_prelude(owner));
                is_far_reaching_method(name) && owner.is_some_and(|owner| world[owner].name.starts_with("Reflection"))
            };
            // Only the prelude calls its private methods, and never by a computed name.
            let is_helper =
                world[method].modifiers.is_private() && world[method].class.is_some_and(|it| self.is_prelude(it));
            let is_unspelled = || (is_helper || is_costly()) && !self.reaches(Reach::Spelled(name.clone()));
            let is_named = &**name == "__callstatic" || self.reaches(Reach::MethodName(name.clone()));
            match is_instantiated || world[method].modifiers.is_static {
                true if is_named => self.enter_dynamically(BodyKey::Function(method)),
                true if any_method && is_meant && !is_unspelled() => self.enter_perhaps(BodyKey::Function(method)),
                _ => {}
            }
        }
        // A callback can name a method that this class has overridden.
        let named = world.ancestry(id).skip(1).filter(|_| is_instantiated && self.reaches(Reach::OverriddenMethods));
        for (name, &method) in named.flat_map(|above| &world[above].methods) {
            if class.methods.get(name) != Some(&method) && (any_method || self.reaches(Reach::MethodName(name.clone())))
            {
                self.enter_perhaps(BodyKey::Function(method));
            }
        }
        if self.reaches(Reach::AnyStaticName) {
            class.constants.values().for_each(|&constant| drop(self.static_value(Static::Constant(constant))));
            let statics = class.properties.values().filter(|&&property| world[property].modifiers.is_static);
            statics.for_each(|&property| drop(self.slot(property)));
        }
    }
}
