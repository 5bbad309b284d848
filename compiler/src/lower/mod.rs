//! From the tree to the IR, one body at a time, as inference reaches it.

mod annotations;
mod arguments;
mod bodies;
mod builder;
mod call;
mod classes;
mod condition;
mod defaults;
mod early;
mod exceptions;
mod expr;
mod fold;
mod interruptions;
mod intrinsics;
mod kphp;
mod loops;
mod notices;
mod place;
mod ranks;
mod stmt;
mod traces;
mod update;
mod variables;

use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};

pub use classes::is_enum_method;
pub use early::has_defaults;
pub use fold::builtin_literal;
pub use traces::{Detail, Traced};

use crate::ir::{Body, BodyKey, ClosureId, ForkId, Literal, Static};
use crate::syntax::{self, DeclarationId, Name};
use crate::world::{ClassId, ConstantId, Origin, World};

/// Lowers bodies, and numbers the closures and forks that it meets in them.
pub struct Lowering<'w> {
    world: &'w World,
    traced: Traced,
    closures: Vec<Closure>,
    closure_ids: HashMap<(DeclarationId, Option<ClassId>), ClosureId>,
    /// Made along with the body that holds the `fork`, and handed over when asked for.
    forks: Vec<Option<Body>>,
    folded_constants: HashMap<Static, Option<Literal>>,
    /// The lower-case names of the methods that take some parameter by reference.
    methods_with_references: foldhash::HashSet<Name>,
    /// Some included file uses the `$this` or the class of the code that includes it.
    files_see_includers: bool,
    /// The functions, methods and closures with `#[\NoDiscard]`.
    no_discard: Vec<(Option<ClassId>, Rc<syntax::Function>)>,
    /// Each class constant with `#[\Deprecated]`, with each class that has it.
    deprecated_constants: Vec<(ClassId, ConstantId)>,
    /// The positions at which something that the program may call by a computed name takes a reference.
    reference_positions: foldhash::HashSet<usize>,
    /// The calls of built-ins that PHP shows in no trace.
    pub frameless: foldhash::HashSet<(syntax::FileId, u32, u32)>,
}

#[derive(Clone)]
pub struct Closure {
    pub syntax: Rc<syntax::Function>,
    pub scope: Option<ClassId>,
    pub from_trait: Option<ClassId>,
    /// It was made where there is a `$this`, and is not static.
    pub has_this: bool,
    /// It was made where the scope is known only at run time, or `bind` may change it.
    pub is_rebindable: bool,
}

impl Closure {
    /// The slots before the captures: `$this`, the called class and the scope.
    pub const FIXED_SLOTS: u32 = 3;

    pub fn first_static_slot(&self) -> u32 {
        Closure::FIXED_SLOTS + self.syntax.captures.len() as u32
    }
}

impl<'w> Lowering<'w> {
    pub fn new(world: &'w World, traced: Traced) -> Lowering<'w> {
        let methods_with_references = world
            .functions()
            .filter(|(_, function)| function.class.is_some())
            .filter(|(_, function)| function.syntax.parameters.iter().any(|parameter| parameter.by_reference))
            .map(|(_, function)| crate::world::folded(&function.name).into())
            .chain(["__invoke".into()])
            .collect();
        let written = written_functions(world);
        let builtins = world.facts.spelled_builtins.iter().filter_map(|name| tine_builtins::function(name));
        let reference_positions = (written.iter().filter(|(_, it)| world[it.id.file].origin == Origin::Program))
            .flat_map(|(_, function)| function.parameters.iter().map(|it| it.by_reference).enumerate())
            .chain(builtins.flat_map(|builtin| builtin.parameters.iter().map(|it| it.by_ref).enumerate()))
            .filter_map(|(position, by_reference)| by_reference.then_some(position))
            .collect();
        let deprecated_constants = (world.classes())
            .flat_map(|(id, class)| class.constants.values().map(move |&constant| (id, constant)))
            .filter(|&(_, constant)| notices::is_deprecated(&world[constant].syntax.attributes))
            .collect();
        Lowering {
            no_discard: written
                .into_iter()
                .filter(|(class, it)| notices::wants_result_used(world, *class, it))
                .collect(),
            traced,
            deprecated_constants,
            reference_positions,
            frameless: Default::default(),
            world,
            closures: Vec::new(),
            closure_ids: HashMap::new(),
            forks: Vec::new(),
            folded_constants: HashMap::new(),
            files_see_includers: world.files().any(|(file, _)| variables::sees_includer(world, file)),
            methods_with_references,
        }
    }

    /// Each body is asked for once.
    pub fn body(&mut self, key: BodyKey) -> Body {
        match key {
            BodyKey::File(file) => bodies::file(self, file),
            BodyKey::Function(function) => bodies::function(self, function),
            BodyKey::Variant(..) => Body { key, ..self.body(key.general()) },
            BodyKey::Closure(closure) => bodies::closure(self, closure),
            BodyKey::Fork(fork) => self.forks[fork.index()].take().expect("a fork's body is asked for once"),
            BodyKey::Defaults(class) => bodies::defaults(self, class),
            BodyKey::Initializer(value) => bodies::initializer(self, value),
        }
    }

    pub fn closure(&self, id: ClosureId) -> &Closure {
        &self.closures[id.index()]
    }

    pub fn closure_count(&self) -> usize {
        self.closures.len()
    }

    fn is_traced(&self, function: &syntax::Function) -> bool {
        self.traced.functions.contains(&function.id)
    }

    /// Whether its body takes one more input: an array of all that was passed.
    pub fn takes_all_arguments(&self, function: &syntax::Function) -> bool {
        function.facts.uses_func_args || self.is_traced(function)
    }

    /// The declaration of a function, method or closure.
    pub fn syntax(&self, key: BodyKey) -> Option<Rc<syntax::Function>> {
        match key {
            BodyKey::Function(function) | BodyKey::Variant(function, _) => Some(self.world[function].syntax.clone()),
            BodyKey::Closure(closure) => Some(self.closure(closure).syntax.clone()),
            _ => None,
        }
    }

    /// The defaults of a function's or closure's parameters, each with its position.
    pub fn parameter_defaults(&self, key: BodyKey) -> Vec<(usize, BodyKey)> {
        let default = |position: usize| match key {
            BodyKey::Function(id) => Some(Static::Parameter(id, position as u32)),
            BodyKey::Closure(id) => Some(Static::ClosureParameter(id, position as u32)),
            _ => None,
        };
        let function = self.syntax(key);
        let optional =
            function.iter().flat_map(|it| it.parameters.iter().enumerate()).filter(|(_, it)| it.default.is_some());
        optional.filter_map(|(position, _)| Some((position, BodyKey::Initializer(default(position)?)))).collect()
    }

    fn add_closure(&mut self, closure: Closure) -> ClosureId {
        *self.closure_ids.entry((closure.syntax.id, closure.scope)).or_insert_with(|| {
            self.closures.push(closure);
            ClosureId(self.closures.len() as u32 - 1)
        })
    }

    fn add_fork(&mut self, make: impl FnOnce(ForkId) -> Body) -> ForkId {
        let id = ForkId(self.forks.len() as u32);
        self.forks.push(Some(make(id)));
        id
    }
}

/// Every function, method and closure, with the class of a method.
fn written_functions(world: &World) -> Vec<(Option<ClassId>, Rc<syntax::Function>)> {
    let mut all: Vec<_> = world.functions().map(|(_, function)| (function.class, function.syntax.clone())).collect();
    for (_, file) in world.files().filter(|(_, file)| file.origin == Origin::Program) {
        syntax::walk_block(&file.statements, &mut |node| {
            if let syntax::Node::Expr(syntax::Expr { kind: syntax::ExprKind::Closure(closure), .. }) = node {
                all.push((None, closure.clone()));
            }
            true
        });
    }
    all
}
