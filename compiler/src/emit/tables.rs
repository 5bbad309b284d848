//! The statics that describe the program's classes and functions to the runtime, and the entries that it calls.

use super::Symbols;
use super::symbols::Item;
use super::units::{Piece, Sharing};
use crate::infer::{Program, Reach};
use crate::ir::{BodyKey, ClassKey, ClosureId, Static};
use crate::lower::{Closure, is_enum_method};
use crate::select::{Held, Repr, Signatures};
use crate::syntax::{ClassKind, Hint, Kinds, Modifiers, Visibility, name_bytes};
use crate::types::Tags;
use crate::world::{ClassId, ConstantId, Declared, Origin, PropertyId};

pub(super) struct Tables<'a> {
    pub program: &'a Program<'a>,
    pub symbols: &'a Symbols<'a>,
    pub signatures: &'a Signatures,
}

/// `A::X | A::Y`, for the flags that are set.
fn flags(owner: &str, all: &[(bool, &str)]) -> String {
    let set: Vec<String> =
        all.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| format!("{owner}::{name}")).collect();
    if set.is_empty() { "0".to_owned() } else { set.join(" | ") }
}

fn member_flags(modifiers: Modifiers) -> Vec<(bool, &'static str)> {
    let Modifiers { visibility, is_final, .. } = modifiers;
    vec![
        (visibility == Visibility::Protected, "PROTECTED"),
        (visibility == Visibility::Private, "PRIVATE"),
        (is_final, "FINAL"),
    ]
}

pub(super) fn slice(items: impl IntoIterator<Item = String>) -> String {
    format!("&[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

pub(super) fn references(names: impl IntoIterator<Item = String>) -> String {
    slice(names.into_iter().map(|name| format!("&{name}")))
}

pub(super) fn option(value: Option<String>) -> String {
    value.map_or("None".to_owned(), |value| format!("Some({value})"))
}

impl Tables<'_> {
    /// Anything but a body, or the `Program`.
    pub fn piece(&self, item: Item) -> Piece {
        let (rust_type, value) = match item {
            Item::Class(ClassKey::Declared(id)) => ("Class", self.class(id)),
            Item::Class(ClassKey::Closure(id)) => ("Class", self.closure_class(id)),
            Item::Function(key) => ("Function", self.function(key)),
            Item::Property(id) => ("Property", self.property(id)),
            Item::Constant(id) => ("ClassConstant", self.constant(id)),
            Item::Entry(key) => return self.entry(key),
            Item::Literal(index) => return self.symbols.take_literal(index),
            Item::Body(_) | Item::Program => unreachable!("only what inference reached is named"),
        };
        self.definition(item, rust_type, &value)
    }

    pub fn definition(&self, item: Item, rust_type: &str, value: &str) -> Piece {
        let declaration = format!("static {}: {rust_type}", self.symbols.name(item));
        let code = format!("{declaration} = {value};\n");
        Piece { item, code, uses: self.symbols.take_uses(), sharing: Sharing::Declared(declaration) }
    }

    fn name(&self, name: &str) -> String {
        format!("{}.get()", self.symbols.string(&name_bytes(name)))
    }

    fn class_reference(&self, class: ClassId) -> String {
        format!("&{}", self.symbols.class(ClassKey::Declared(class)))
    }

    /// The entry of a body, if the body is compiled.
    pub fn compiled(&self, key: BodyKey) -> Option<String> {
        self.signatures.contains_key(&key).then(|| self.symbols.entry(key))
    }

    fn class(&self, id: ClassId) -> String {
        let (program, world, class) = (self.program, self.program.world, &self.program.world[id]);
        let holds_objects = |&property: &PropertyId| program.slot(property).may_hold(Tags::OBJECT | Tags::RESOURCE);
        let flags = flags(
            "Class",
            &[
                (class.method("__destruct").is_some(), "DESTRUCTOR"),
                (class.kind == ClassKind::Interface, "INTERFACE"),
                (class.kind == ClassKind::Trait, "TRAIT"),
                (class.kind == ClassKind::Enum, "ENUM"),
                (class.modifiers.is_abstract, "ABSTRACT"),
                (class.modifiers.is_final, "FINAL"),
                (class.modifiers.is_readonly, "READONLY"),
                (class.syntax.is_anonymous, "ANONYMOUS"),
                (program.is_prelude(id), "PRELUDE"),
                (class.allows_dynamic_properties, "DYNAMIC_PROPERTIES"),
                (!class.allows_dynamic_properties && !class.slots.iter().any(holds_objects), "ACYCLIC"),
                (class.declared != Declared::Always && !class.syntax.is_anonymous, "CONDITIONAL"),
            ],
        );
        let named = class.properties.values().copied();
        let is_virtual =
            |&property: &PropertyId| world[property].slot.is_none() && !world[property].modifiers.is_static;
        let mut properties = class.slots.clone();
        for added in named.clone().filter(is_virtual) {
            let (owner, span) = (world[added].class, world[added].syntax.span);
            // Those of traits come after the class's own.
            let rank = |of: crate::syntax::Span| {
                let class = world[owner].syntax.span;
                (of.file != class.file || !(class.start..class.end).contains(&of.start), of.file != span.file, of.start)
            };
            let is_later = |&other: &PropertyId| match &world[other] {
                other if other.overrides.is_some() => false,
                other if other.class == owner => rank(other.syntax.span) > rank(span),
                other => world.is_subclass(other.class, owner),
            };
            properties.insert(properties.iter().position(is_later).unwrap_or(properties.len()), added);
        }
        let statics = named.filter(|&property| world[property].modifiers.is_static);
        let all_methods = program.reaches(Reach::AnyMethodName) || program.reaches(Reach::MethodLists);
        let methods = class.methods.iter().filter_map(|(name, &method)| {
            let is_named = all_methods || &**name == "__call" || program.reaches(Reach::MethodName(name.clone()));
            Some(BodyKey::Function(method)).filter(|&method| is_named || program.reaches(Reach::Entry(method)))
        });
        let is_uncompiled = class.is_concrete() && !program.reaches(Reach::Instance(ClassKey::Declared(id)));
        let init =
            self.compiled(BodyKey::Defaults(id)).or_else(|| is_uncompiled.then(|| "uncompiled_class".to_owned()));
        let is_compiled =
            |&constant: &ConstantId| self.signatures.contains_key(&BodyKey::Initializer(Static::Constant(constant)));
        class
            .traits
            .iter()
            .filter(|_| class.declared != Declared::Always)
            .for_each(|&used| drop(self.class_reference(used)));
        let fields = [
            ("flags", flags),
            ("at", self.symbols.position(class.syntax.span)),
            ("parent", option(class.parent.map(|parent| self.class_reference(parent)))),
            ("interfaces", slice(class.interfaces.iter().map(|&interface| self.class_reference(interface)))),
            ("traits", slice(class.traits.iter().map(|&used| format!("{:?}", world[used].name)))),
            ("slot_count", class.slots.len().to_string()),
            ("properties", references(properties.into_iter().map(|property| self.symbols.property(property)))),
            ("static_properties", references(statics.map(|property| self.symbols.property(property)))),
            ("methods", references(methods.map(|method| self.symbols.descriptor(method)))),
            (
                "constants",
                references(class.constants.values().copied().filter(is_compiled).map(|it| self.symbols.constant(it))),
            ),
            ("init", option(init)),
            ("schema", self.schema(id)),
        ];
        let index = self.symbols.class_index(ClassKey::Declared(id));
        record("Class", &fields, format!("Class::named({}, {index})", self.name(&class.name)))
    }

    fn closure_class(&self, id: ClosureId) -> String {
        let closure = self.program.lowering.closure(id);
        let key = ClassKey::Closure(id);
        let statics = &closure.syntax.facts.static_variables;
        let names = closure.syntax.captures.iter().map(|capture| &capture.name).chain(statics);
        let fields = [
            ("flags", "Class::FINAL | Class::PRELUDE".to_owned()),
            ("parent", format!("Some({})", self.class_reference(self.program.declared(key)))),
            ("slot_count", (Closure::first_static_slot(closure) as usize + statics.len()).to_string()),
            ("closure", format!("Some(&{})", self.symbols.descriptor(BodyKey::Closure(id)))),
            ("captures", slice(names.map(|name| format!("{name:?}")))),
        ];
        record("Class", &fields, format!("Class::named({}, {})", self.name("Closure"), self.symbols.class_index(key)))
    }

    fn function(&self, key: BodyKey) -> String {
        let world = self.program.world;
        let syntax = self.program.lowering.syntax(key).expect("only functions and closures are described");
        let (name, class, modifiers, is_conditional) = match key {
            BodyKey::Function(id) => {
                (&world[id].name, world[id].class, world[id].modifiers, world[id].declared != Declared::Always)
            }
            BodyKey::Closure(id) => (&syntax.name, self.program.lowering.closure(id).scope, syntax.modifiers, false),
            _ => unreachable!("only functions and closures are described"),
        };
        let mut all = member_flags(modifiers);
        all.extend([
            (modifiers.is_static, "STATIC"),
            (syntax.body.is_none(), "ABSTRACT"),
            (
                world[syntax.id.file].origin == Origin::Prelude
                    || matches!(key, BodyKey::Function(id) if is_enum_method(world, id)),
                "PRELUDE",
            ),
            (matches!(key, BodyKey::Closure(_)), "CLOSURE"),
            (syntax.facts.is_generator, "GENERATOR"),
            (syntax.returns_reference, "RETURNS_REF"),
            (self.program.lowering.takes_all_arguments(&syntax), "USES_FUNC_ARGS"),
            (syntax.facts.uses_this, "USES_THIS"),
            (is_conditional, "CONDITIONAL"),
            (matches!(key, BodyKey::Function(id) if world[id].property.is_some_and(|it| world.facts.visited_properties.contains(&world[it].name))), "VISITS_OTHERS"),
        ]);
        let defaults = self.program.lowering.parameter_defaults(key);
        let parameters = syntax.parameters.iter().enumerate().map(|(position, parameter)| {
            let flags = flags(
                "Parameter",
                &[
                    (parameter.by_reference, "BY_REF"),
                    (parameter.variadic, "VARIADIC"),
                    (parameter.default.is_some(), "OPTIONAL"),
                    (parameter.promoted, "PROMOTED"),
                ],
            );
            let default =
                defaults.iter().find(|(known, _)| *known == position).and_then(|&(_, body)| self.compiled(body));
            record(
                "Parameter",
                // As an argument, a hint could not name a class of another unit.
                &[("hint", self.hint(parameter.hint.as_ref(), class)), ("default", option(default))],
                format!("Parameter::new({:?}, {flags}, Hint::NONE)", parameter.name),
            )
        });
        let fields = [
            ("class", option(class.map(|class| self.class_reference(class)))),
            ("flags", flags("Function", &all)),
            ("at", self.symbols.position(syntax.span)),
            ("parameters", slice(parameters)),
            ("returns", self.hint(syntax.return_hint.as_ref(), class)),
            ("entry", option(self.program.reaches(Reach::Entry(key)).then(|| self.symbols.entry(key)))),
        ];
        record("Function", &fields, format!("Function::named({name:?})"))
    }

    fn hint(&self, hint: Option<&Hint>, scope: Option<ClassId>) -> String {
        let Some(hint) = hint else { return "Hint::NONE".to_owned() };
        let kinds: Vec<(bool, &str)> =
            (hint.kinds - Kinds::KPHP_NULL).iter_names().map(|(name, _)| (true, name)).collect();
        let kinds = flags("Hint", &[&kinds[..], &[(hint.kinds.contains(Kinds::VOID), "NULL")]].concat());
        let class = |name| match *self.program.hinted_classes(name, scope) {
            [class] if self.program.world[class].error.is_none() => {
                format!("ClassRef::Known({})", self.class_reference(class))
            }
            _ => format!("ClassRef::Named({:?})", name.as_str()),
        };
        let single = hint.classes.iter().filter(|all| all.len() == 1).map(|all| class(&all[0]));
        let intersections = hint.classes.iter().filter(|all| all.len() > 1).map(|all| slice(all.iter().map(class)));
        let fields = [("classes", slice(single)), ("intersections", slice(intersections))];
        let resolved = |name| match (name, self.program.hinted_classes(name, scope).first()) {
            (&crate::syntax::ClassName::SelfClass | &crate::syntax::ClassName::Parent, Some(&class)) => {
                crate::syntax::ClassName::Named(crate::syntax::shown(&self.program.world[class].name).into())
            }
            _ => name.clone(),
        };
        let shown = Hint {
            kinds: hint.kinds,
            classes: hint.classes.iter().map(|all| all.iter().map(resolved).collect()).collect(),
        };
        record("Hint", &fields, format!("Hint::new({kinds}, {:?})", shown.to_string()))
    }

    fn property(&self, id: PropertyId) -> String {
        let property = &self.program.world[id];
        let modifiers = property.modifiers;
        let is_asymmetric = |visibility| modifiers.set_visibility == Some(visibility);
        let mut all = member_flags(modifiers);
        all.extend([
            (modifiers.is_static, "STATIC"),
            (modifiers.is_readonly, "READONLY"),
            (property.slot.is_none() && !modifiers.is_static, "VIRTUAL"),
            (is_asymmetric(Visibility::Protected), "PROTECTED_SET"),
            (is_asymmetric(Visibility::Private), "PRIVATE_SET"),
            (self.program.is_hidden(id), "HIDDEN"),
            (property.syntax.promoted, "PROMOTED"),
        ]);
        let hook =
            |hook: Option<_>| option(hook.map(|hook| format!("&{}", self.symbols.descriptor(BodyKey::Function(hook)))));
        let fields = [
            ("flags", flags("Property", &all)),
            ("hint", self.hint(property.syntax.hint.as_ref(), Some(property.class))),
            ("init", option(self.compiled(BodyKey::Initializer(Static::Property(id))))),
            ("get", hook(property.get)),
            ("set", hook(property.set)),
        ];
        let slot = if modifiers.is_static {
            self.symbols.static_slot(Static::Property(id))
        } else {
            property.slot.unwrap_or(0) as usize
        };
        record(
            "Property",
            &fields,
            format!("Property::new({}, {}, {slot})", self.name(&property.name), self.class_reference(property.class)),
        )
    }

    fn constant(&self, id: ConstantId) -> String {
        let constant = &self.program.world[id];
        let all = [member_flags(constant.syntax.modifiers), vec![(constant.syntax.is_case, "CASE")]].concat();
        format!(
            "ClassConstant {{ name: {:?}, class: {}, flags: {}, slot: {}, init: {} }}",
            constant.name,
            self.class_reference(constant.class),
            flags("ClassConstant", &all),
            self.symbols.static_slot(Static::Constant(id)),
            self.symbols.entry(BodyKey::Initializer(Static::Constant(id))),
        )
    }

    /// Takes dynamic values to the body's own forms, and its result back.
    fn entry(&self, key: BodyKey) -> Piece {
        let signature = &self.signatures[&key];
        let (parameters, result_form) = match key {
            BodyKey::File(_) => (", caller: At, receiver: &Value", Repr::Value),
            BodyKey::Defaults(_) => (", receiver: &Obj", Repr::Null),
            BodyKey::Initializer(_) => ("", Repr::Value),
            _ => (", caller: At, receiver: &Value, arguments: &mut [Value]", Repr::Value),
        };
        let first = usize::from(self.program.bodies[&key].body.receiver.is_some());
        let input = |(position, &(repr, is_owned)): (usize, &(Repr, bool))| match position.checked_sub(first) {
            None => Held::new("receiver", if matches!(key, BodyKey::Defaults(_)) { Repr::Obj } else { Repr::Value })
                .lent(repr),
            Some(index) if is_owned => Held::new(format!("arguments[{index}].take()"), Repr::Value).moved(repr),
            Some(index) => Held::new(format!("arguments[{index}]"), Repr::Value).lent(repr),
        };
        let inputs: String = signature.inputs.iter().enumerate().map(|it| format!(", {}", input(it))).collect();
        let (name, result) = (self.symbols.name(Item::Entry(key)), result_form.rust_type(true));
        let declaration = format!("fn {name}(cx: &Context{parameters}) -> Result<{result}>");
        let code = format!(
            "{declaration} {{ unsafe {{ let value = {}(cx, {}{inputs}){}; Ok({}) }} }}\n",
            self.symbols.function(key),
            if parameters.contains("caller") { "caller" } else { "At::INTERNAL" },
            if signature.effects.throws { "?" } else { "" },
            Held::new("value", signature.result).moved(result_form),
        );
        Piece { item: Item::Entry(key), code, uses: self.symbols.take_uses(), sharing: Sharing::Declared(declaration) }
    }
}

/// A struct literal that leaves out the fields that are as in `base`.
pub(super) fn record(name: &str, fields: &[(&str, String)], base: String) -> String {
    let given = fields
        .iter()
        .filter(|(_, value)| !["0", "None", "&[]", "Hint::NONE", "At::INTERNAL", "false"].contains(&value.as_str()));
    let given: String = given.map(|(field, value)| format!("{field}: {value}, ")).collect();
    if given.is_empty() { base } else { format!("{name} {{ {given}..{base} }}") }
}
