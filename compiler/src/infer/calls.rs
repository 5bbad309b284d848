//! Which bodies a call can reach, and how its arguments meet their parameters.

use indexmap::IndexMap;

use super::{Fact, Program, Reach};
use crate::ir::*;
use crate::lower::is_enum_method;
use crate::syntax::{self, ClassKind, Name};
use crate::types::{Cell, Classes, Tags, Type};
use crate::world::{ClassId, FunctionId, Origin, folded};

/// Past this many bodies, a call goes through the runtime's method table instead of a `match`.
const TARGET_LIMIT: usize = 16;

/// Past this many classes as well, the bodies are not even listed: any method of the name may be meant. Listing them
/// at each call would take time that grows with the square of the program's size.
const CLASS_LIMIT: usize = 500;

#[derive(Default)]
pub struct Dispatch {
    pub targets: Vec<Target>,
    /// The classes that have no constructor to call.
    pub idle: Vec<ClassKey>,
    /// What the runtime does for the values that no target covers.
    pub fallback: Fallback,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fallback {
    /// There are none.
    #[default]
    None,
    Throws,
    Calls,
}

pub struct Target {
    pub body: BodyKey,
    /// The classes of the first operand for which this is the body.
    pub classes: Vec<ClassKey>,
    /// One for each of the body's inputs.
    pub inputs: Vec<Source>,
}

/// Where an input comes from. The numbers are positions among the call's operands.
pub enum Source {
    Operand(usize),
    /// A value for a parameter by reference, which gets a reference that nothing else shares.
    Boxed(usize),
    Omitted,
    /// `None` is null.
    List(Vec<Option<usize>>),
}

/// A body that a callee means for one class, and the operand that is its receiver.
type Meaning = (BodyKey, Option<usize>);

/// What a callee means, before its arguments are looked at.
#[derive(Default)]
struct Meanings {
    direct: IndexMap<Meaning, Vec<ClassKey>, foldhash::fast::RandomState>,
    idle: Vec<ClassKey>,
    fallback: Fallback,
}

impl Meanings {
    fn add(&mut self, meaning: Meaning, class: ClassKey) {
        self.direct.entry(meaning).or_default().push(class);
    }

    fn fall_back(&mut self, fallback: Fallback) {
        self.fallback = self.fallback.max(fallback);
    }
}

fn single_name(ty: &Type) -> Option<&str> {
    match ty.texts()? {
        [text] => std::str::from_utf8(text).ok(),
        _ => None,
    }
}

impl Program<'_> {
    /// `types` are those of the call's operands. The callee is not a built-in.
    pub fn dispatch(&self, body: &Body, call: &Call, types: &[Type]) -> Dispatch {
        let Meanings { direct, idle, fallback } = self.meanings(body, &call.callee, types);
        let mut dispatch = Dispatch { targets: Vec::new(), idle, fallback };
        // Where there is no constructor, the runtime refuses a named argument.
        if !dispatch.idle.is_empty()
            && matches!(&call.arguments, Arguments::Listed(names) if names.iter().any(Option::is_some))
        {
            (dispatch.idle, dispatch.fallback) = (Vec::new(), Fallback::Calls);
        }
        let first = types.len() - call.arguments.operand_count();
        let is_small = direct.len() <= TARGET_LIMIT;
        for ((key, receiver), classes) in direct {
            let function = self.lowering.syntax(key).expect("only functions and closures are called");
            let bound = match &call.arguments {
                Arguments::Listed(names) if is_small && !self.refuses_more(key, &function, names.len()) => {
                    bind(&function, self.lowering.takes_all_arguments(&function), names, first, types)
                }
                _ => None,
            };
            match bound {
                Some(parameters) => {
                    let body = self.variant(key, &parameters, types);
                    let inputs = receiver.map(Source::Operand).into_iter().chain(parameters).collect();
                    dispatch.targets.push(Target { body, classes, inputs });
                }
                None => {
                    self.enter_dynamically(key);
                    dispatch.fallback = Fallback::Calls;
                }
            }
        }
        dispatch
    }

    /// Whether it is one of PHP's own functions or methods, which take no more arguments than they declare.
    fn refuses_more(&self, key: BodyKey, function: &syntax::Function, count: usize) -> bool {
        let BodyKey::Function(id) = key else { return false };
        count > function.parameters.len()
            && !function.parameters.iter().any(|parameter| parameter.variadic)
            && (self.world[self.world[id].file()].origin == Origin::Prelude || is_enum_method(self.world, id))
    }

    fn meanings(&self, body: &Body, callee: &Callee, types: &[Type]) -> Meanings {
        let mut meanings = Meanings::default();
        match callee {
            Callee::Function(function) => {
                let receiver = self.world[*function].class.map(|_| 0);
                meanings.direct.insert((BodyKey::Function(*function), receiver), Vec::new());
            }
            Callee::Method => match single_name(&types[1]) {
                Some(name) => self.method_meanings(body, &types[0], &folded(name), &mut meanings),
                None => self.leave_to_runtime(&types[1], &mut meanings),
            },
            Callee::Constructor => self.method_meanings(body, &types[0], "__construct", &mut meanings),
            Callee::Static => self.static_meanings(body, types, &mut meanings),
            Callee::Value => {
                let callable = &types[0];
                self.name_callables(callable);
                for class in self.known_living(callable).unwrap_or_default() {
                    match class {
                        ClassKey::Closure(closure) => meanings.add((BodyKey::Closure(closure), Some(0)), class),
                        ClassKey::Declared(_) => meanings.fall_back(Fallback::Calls),
                    }
                }
                if callable.may_be(Tags::STRING | Tags::ARRAY) || callable.classes == Classes::Any {
                    meanings.fall_back(Fallback::Calls);
                } else if !callable.is(Tags::OBJECT) {
                    meanings.fall_back(Fallback::Throws);
                }
            }
            Callee::Builtin(_) => unreachable!("built-ins are not dispatched"),
        }
        meanings
    }

    /// The classes for which the method is sure to be found, unless it always is.
    pub fn sure_classes(&self, body: &Body, callee: &Callee, types: &[Type]) -> Option<Vec<ClassKey>> {
        let Meanings { direct, idle, fallback } = self.meanings(body, callee, types);
        (fallback != Fallback::None).then(|| direct.into_iter().flat_map(|(_, classes)| classes).chain(idle).collect())
    }

    fn leave_to_runtime(&self, name: &Type, meanings: &mut Meanings) {
        self.name_methods(name);
        meanings.fall_back(Fallback::Calls);
    }

    /// The method, if this body may call it.
    fn callable_method(&self, body: &Body, method: Option<FunctionId>) -> Option<FunctionId> {
        method.filter(|&id| {
            let method = &self.world[id];
            let is_private = method.modifiers.is_private();
            let owner =
                method.prototype.filter(|_| !is_private).map_or(method.class, |prototype| self.world[prototype].class);
            method.syntax.body.is_some()
                && owner.is_some_and(|owner| self.can_see(body, method.modifiers.visibility, owner))
        })
    }

    fn method_meanings(&self, body: &Body, object: &Type, name: &str, meanings: &mut Meanings) {
        let is_constructor = name == "__construct";
        let name_type = Type::literal(&Literal::name(name));
        if !object.is(Tags::OBJECT) {
            meanings.fall_back(Fallback::Throws);
        }
        if object.only(Tags::OBJECT).classes == Classes::Any {
            meanings.fall_back(Fallback::Throws);
            let closure_has_it = self.index.closure.is_some_and(|closure| self.world[closure].method(name).is_some());
            if is_constructor || closure_has_it || name == "__invoke" || self.may_have_method(object, &["__call"]) {
                self.leave_to_runtime(&name_type, meanings);
            }
        }
        let classes = self.classes_with_method(object, name);
        let is_vast = classes.members().is_some_and(|all| all.len() > CLASS_LIMIT) && !is_constructor;
        for class in self.living_among(&classes) {
            if is_vast && meanings.direct.len() > TARGET_LIMIT {
                meanings.direct.clear();
                return self.leave_to_runtime(&name_type, meanings);
            }
            let scope = body.scope.filter(|_| !body.is_rebindable && !is_constructor);
            let method = self.world.method_seen_from(self.declared(class), name, scope);
            match self.callable_method(body, method) {
                Some(method) if !self.world[method].modifiers.is_static => {
                    meanings.add((BodyKey::Function(method), Some(0)), class);
                }
                None if method.is_none() && is_constructor => meanings.idle.push(class),
                None if method.is_none()
                    && self.world[self.declared(class)].method("__call").is_none()
                    && name != "__invoke" =>
                {
                    meanings.fall_back(Fallback::Throws);
                }
                _ => self.leave_to_runtime(&name_type, meanings),
            }
        }
    }

    fn static_meanings(&self, body: &Body, types: &[Type], meanings: &mut Meanings) {
        let (classes, this) = (&types[0].classes, &types[2]);
        let is_instance = |class: ClassId| {
            !body.is_rebindable
                && !this.is(Tags::NULL)
                && body.scope.is_some_and(|scope| self.world.is_subclass(scope, class))
        };
        let mut is_partial = classes.members().is_none() || single_name(&types[1]).is_none();
        for (&key, name) in
            classes.members().unwrap_or_default().iter().filter_map(|key| Some((key, single_name(&types[1])?)))
        {
            let class = self.declared(key);
            match self
                .callable_method(body, self.world[class].method(name))
                .filter(|_| self.world[class].kind != ClassKind::Trait)
            {
                Some(method) if self.world[method].modifiers.is_static => {
                    meanings.add((BodyKey::Function(method), Some(3)), key)
                }
                Some(method) if self.world[method].class.is_some_and(is_instance) => {
                    meanings.add((BodyKey::Function(method), Some(2)), key);
                }
                _ => is_partial = true,
            }
        }
        if is_partial {
            self.look_up_by_name(classes);
            if this.may_be(Tags::OBJECT) {
                self.reach(Reach::OverriddenMethods);
            }
            self.leave_to_runtime(&types[1], meanings);
        }
    }

    pub(super) fn call(&self, body: &Body, call: &Call, types: &[Type]) -> Type {
        let dispatch = self.dispatch(body, call, types);
        if dispatch.fallback == Fallback::Calls {
            types.iter().for_each(|ty| drop(self.let_out(ty)));
        }
        let mut result = if dispatch.idle.is_empty() { Type::NEVER } else { Type::NULL };
        if dispatch.fallback == Fallback::Calls {
            result = result.join(&match call.callee {
                Callee::Function(function) => self.fact(Fact::Result(BodyKey::Function(function))),
                _ => Type::of(Tags::MIXED | if call.keeps_reference { Tags::REF } else { Tags::empty() }),
            });
        }
        for target in &dispatch.targets {
            for (position, source) in (0..).zip(&target.inputs) {
                let input = match source {
                    Source::Operand(0) if !target.classes.is_empty() => {
                        types[0].only(Tags::OBJECT).with_classes(target.classes.iter().copied().collect())
                    }
                    Source::Operand(3) if position == 0 && matches!(call.callee, Callee::Static) => {
                        self.called_classes(&types[3], target.body)
                    }
                    Source::Operand(2) if position == 0 && matches!(call.callee, Callee::Static) => {
                        types[2].only(Tags::OBJECT)
                    }
                    Source::Operand(operand) => types[*operand].clone(),
                    Source::Boxed(operand) => {
                        self.shared(&types[*operand], Cell::of((target.body, position, "parameter")))
                    }
                    Source::Omitted => Type::UNDEF,
                    Source::List(operands) => {
                        let element =
                            |operand: &Option<usize>| operand.map_or(Type::NULL, |it| self.let_out(&types[it]));
                        Type::list(operands.iter().map(element).collect())
                    }
                };
                self.add(Fact::Input(target.body, position), &input);
            }
            self.reach(Reach::Body(target.body));
            result = result.join(&self.fact(Fact::Result(target.body)));
        }
        if call.keeps_reference { result } else { result.read() }
    }

    /// The classes among `called` through which a static method can be reached.
    fn called_classes(&self, called: &Type, method: BodyKey) -> Type {
        let called = called.only(Tags::CLASS);
        match (method.general(), called.classes.members()) {
            (BodyKey::Function(id), Some(classes)) if let Some(owner) = self.world[id].class => Type::class(
                classes.iter().copied().filter(|&it| self.world.is_subclass(self.declared(it), owner)).collect(),
            ),
            _ => called,
        }
    }

    /// Whether no method of these objects that may have this name takes anything by reference.
    fn takes_only_values(&self, object: &Type, name: &Type) -> bool {
        let is_meant = |method: &str| {
            name.texts().is_none_or(|texts| texts.iter().any(|it| it.eq_ignore_ascii_case(method.as_bytes())))
        };
        let is_plain = |class: ClassKey| match class {
            ClassKey::Closure(_) => false,
            ClassKey::Declared(id) => {
                let methods = self.world[id].methods.iter().filter(|(name, _)| is_meant(name));
                methods.flat_map(|(_, &method)| &self.world[method].syntax.parameters).all(|it| !it.by_reference)
            }
        };
        self.known_living(object).is_some_and(|classes| classes.into_iter().all(is_plain))
    }

    /// Whether a callee takes an argument by reference: true, false or either.
    pub(super) fn takes_reference(
        &self,
        body: &Body,
        callee: &Callee,
        position: usize,
        name: Option<&Name>,
        types: &[Type],
    ) -> Type {
        let meanings = self.meanings(body, callee, types);
        let answer = |&(key, _): &Meaning| {
            let function = self.lowering.syntax(key).expect("only functions and closures are called");
            let parameters = &function.parameters;
            let named = name.map_or(parameters.get(position), |name| parameters.iter().find(|it| it.name == *name));
            Type::boolean(Some(
                named.or(parameters.last().filter(|last| last.variadic)).is_some_and(|it| it.by_reference),
            ))
        };
        let mut answers: Type = meanings.direct.keys().map(answer).collect();
        if meanings.fallback == Fallback::Throws || !meanings.idle.is_empty() {
            answers = answers.join(&Type::boolean(Some(false)));
        }
        if meanings.fallback == Fallback::Calls
            && matches!(callee, Callee::Method)
            && self.takes_only_values(&types[0], &types[1])
        {
            return Type::boolean(Some(false));
        }
        if meanings.fallback == Fallback::Calls || answers.tags == Tags::BOOL {
            // The runtime will be asked, so it has to know these.
            meanings.direct.keys().for_each(|&(key, _)| self.enter_dynamically(key));
            return Type::BOOL;
        }
        answers
    }
}

/// The source of each parameter, unless the call is one for the runtime to bind, or to refuse.
fn bind(
    function: &syntax::Function,
    takes_all: bool,
    names: &[Option<Name>],
    first: usize,
    types: &[Type],
) -> Option<Vec<Source>> {
    let fixed = function.parameters.iter().take_while(|parameter| !parameter.variadic).count();
    let mut given: Vec<Option<usize>> = vec![None; fixed];
    let mut rest = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let position = match name {
            Some(_) if takes_all => return None,
            Some(name) => function.parameters[..fixed].iter().position(|parameter| parameter.name == *name)?,
            None => index,
        };
        match given.get_mut(position) {
            Some(Some(_)) => return None,
            Some(slot) => *slot = Some(first + index),
            None => rest.push(first + index),
        }
    }
    let is_reference = |operand: usize| types[operand].may_be(Tags::REF);
    let mut sources = Vec::new();
    for (index, parameter) in function.parameters.iter().enumerate() {
        sources.push(match given.get(index) {
            None if rest.iter().all(|&operand| is_reference(operand) == parameter.by_reference) => {
                Source::List(rest.iter().copied().map(Some).collect())
            }
            Some(None) if parameter.default.is_some() => Source::Omitted,
            Some(&Some(operand)) if parameter.by_reference && !types[operand].is(Tags::REF) => Source::Boxed(operand),
            Some(&Some(operand)) if parameter.by_reference || !is_reference(operand) => Source::Operand(operand),
            _ => return None,
        });
    }
    if takes_all {
        // The body reads the others from its parameters, and the list must not keep them alive.
        let extra = first + function.parameters.iter().filter(|parameter| !parameter.variadic).count();
        sources.push(Source::List((first..types.len()).map(|operand| (operand >= extra).then_some(operand)).collect()));
    }
    Some(sources)
}
