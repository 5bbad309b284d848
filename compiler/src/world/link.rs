//! Links each class to what it inherits from, with PHP's checks.

use std::rc::Rc;

use tine_diagnostics::Diagnostic;

use super::*;
use crate::syntax::{self, Visibility, shown};

/// The longest chain of parents, interfaces and traits.
const MAX_INHERITANCE_DEPTH: usize = 1000;

/// The most ways in which one declaration is linked.
const MAX_TWINS: usize = 16;

pub(super) type Linked<T = ()> = Result<T, Box<LinkError>>;

pub(super) fn refuse<T>(span: Span, message: impl Into<String>) -> Linked<T> {
    Err(Box::new(LinkError { diagnostic: Diagnostic::error("inheritance", message).at(span.into()), missing: None }))
}

/// As [`refuse`], also showing the inherited declaration.
pub(super) fn conflict<T>(span: Span, inherited: Span, message: String) -> Linked<T> {
    let diagnostic = Diagnostic::error("inheritance", message).at(span.into()).label(inherited.into(), "declared here");
    Err(Box::new(LinkError { diagnostic, missing: None }))
}

impl Class {
    pub(super) fn unlinked(syntax: &Rc<syntax::Class>, declared: Declared) -> Self {
        Self {
            name: syntax.name.clone(),
            kind: syntax.kind,
            modifiers: syntax.modifiers,
            declared,
            error: None,
            twins: Vec::new(),
            parent: None,
            interfaces: Vec::new(),
            traits: Vec::new(),
            children: Vec::new(),
            slots: Vec::new(),
            properties: Table::default(),
            constants: Table::default(),
            methods: Table::default(),
            allows_dynamic_properties: syntax
                .attributes
                .iter()
                .any(|it| it.class.eq_ignore_ascii_case("AllowDynamicProperties")),
            notices: Vec::new(),
            syntax: syntax.clone(),
        }
    }
}

impl Function {
    pub(super) fn new(syntax: &Rc<syntax::Function>, class: Option<ClassId>) -> Self {
        Self {
            name: syntax.name.clone(),
            class,
            from_trait: None,
            property: None,
            modifiers: syntax.modifiers,
            prototype: None,
            declared: Declared::Always,
            syntax: syntax.clone(),
        }
    }
}

impl World {
    fn keep_twin(&mut self, class: ClassId, twin: ClassId) {
        self.classes[class.0 as usize].twins.push(twin);
        if let Some(named) = self.classes_by_name.get_mut(&*folded(&self[class].name.clone())) {
            named.push(twin);
        }
    }

    pub(super) fn push_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }
}

pub(super) fn implicit_interfaces(class: &syntax::Class) -> impl Iterator<Item = &'static str> {
    let is_stringable = class.kind != ClassKind::Trait
        && !class.name.eq_ignore_ascii_case("Stringable")
        && class.methods.iter().any(|method| method.name.eq_ignore_ascii_case("__toString"));
    [
        (is_stringable, "Stringable"),
        (class.kind == ClassKind::Enum, "UnitEnum"),
        (class.backing.is_some(), "BackedEnum"),
    ]
    .into_iter()
    .filter_map(|(applies, name)| applies.then_some(name))
}

pub(super) fn link_all(world: &mut World) {
    let depths = world.classes.iter().map(|class| class.error.is_some().then_some(0)).collect();
    let mut order = Order { depths, active: Vec::new() };
    for class in (0..world.classes.len() as u32).map(ClassId) {
        order.link(world, class);
    }
}

/// Links what a class inherits from before the class.
struct Order {
    /// For each class that is finished, the longest chain above it.
    depths: Vec<Option<usize>>,
    active: Vec<ClassId>,
}

impl Order {
    fn link(&mut self, world: &mut World, class: ClassId) {
        let index = class.0 as usize;
        if self.depths[index].is_some() {
            return;
        }
        let syntax = world[class].syntax.clone();
        self.active.push(class);
        let mut outcome = Ok(());
        match self.dependencies(world, &syntax) {
            Ok(choices) => {
                for dependencies in choices {
                    let is_first = self.depths[index].is_none();
                    let id = if is_first { class } else { self.add_twin(world, class) };
                    match self.link_against(world, id, dependencies) {
                        Ok(()) if is_first => outcome = Ok(()),
                        Ok(()) => world.keep_twin(class, id),
                        Err(error) if is_first => outcome = outcome.and(Err(error)),
                        Err(_) => _ = (world.classes.pop(), self.depths.pop()),
                    }
                }
            }
            Err(error) => outcome = Err(error),
        }
        if let Err(error) = outcome {
            world.classes[index] = Class { error: Some(*error), ..Class::unlinked(&syntax, Declared::ByStatement) };
            self.depths[index] = Some(0);
        }
        self.active.pop();
    }

    fn add_twin(&mut self, world: &mut World, class: ClassId) -> ClassId {
        world.classes.push(Class::unlinked(&world[class].syntax, Declared::ByStatement));
        self.depths.push(None);
        ClassId(world.classes.len() as u32 - 1)
    }

    /// If this fails, the class is as it was.
    fn link_against(&mut self, world: &mut World, id: ClassId, dependencies: Dependencies) -> Linked {
        let (syntax, declared) = (world[id].syntax.clone(), world[id].declared);
        let all = dependencies.parent.iter().chain(&dependencies.traits).chain(&dependencies.interfaces);
        let depth = all.filter_map(|(above, _)| Some(self.depths[above.0 as usize]? + 1)).max().unwrap_or(0);
        check_depth(depth, &syntax)?;
        let counts = (world.functions.len(), world.properties.len(), world.constants.len());
        Linker { world, id, syntax: syntax.clone() }.link(dependencies).inspect_err(|_| {
            world.functions.truncate(counts.0);
            world.properties.truncate(counts.1);
            world.constants.truncate(counts.2);
            world.classes[id.0 as usize] = Class::unlinked(&syntax, declared);
        })?;
        self.depths[id.0 as usize] = Some(depth);
        Ok(())
    }

    /// Each choice among the declarations of what the class names.
    fn dependencies(&mut self, world: &mut World, class: &syntax::Class) -> Linked<Vec<Dependencies>> {
        // Where children come first, the chain is as long as the recursion.
        check_depth(self.active.len() - 1, class)?;
        type Add = fn(&mut Dependencies, (ClassId, Span));
        let kinds: [(&str, &[_], Add); 3] = [
            ("Class", class.parent.as_slice(), |all, it| all.parent = Some(it)),
            ("Trait", &class.traits, |all, it| all.traits.push(it)),
            ("Interface", &class.interfaces, |all, it| all.interfaces.push(it)),
        ];
        let mut choices = vec![Dependencies::default()];
        for (kind, names, add) in kinds {
            for (name, span) in names {
                let found = self.declarations(world, kind, name, *span)?;
                let with = |mut choice: Dependencies, id: ClassId| {
                    add(&mut choice, (id, *span));
                    choice
                };
                let longer = choices.iter().flat_map(|choice| found.iter().map(|&id| with(choice.clone(), id)));
                choices = longer.take(MAX_TWINS).collect();
            }
        }
        for name in ["Stringable"].into_iter().chain(implicit_interfaces(class)) {
            if let Some(interface) = world.builtin_class(name).filter(|interface| !self.active.contains(interface)) {
                self.link(world, interface);
            }
        }
        Ok(choices)
    }

    /// Those that can be linked, of which there is at least one. If the same file has any, they are all that count.
    fn declarations(&mut self, world: &mut World, kind: &str, name: &Name, span: Span) -> Linked<Vec<ClassId>> {
        let aliased = world.class_aliases.get(&*folded(name)).map_or(&[][..], |original| world.classes_named(original));
        let mut found: Vec<ClassId> = world.classes_named(name).iter().chain(aliased).copied().collect();
        found.retain(|class| !self.active.contains(class));
        if found.iter().any(|&class| world[class].file() == span.file) {
            found.retain(|&class| world[class].file() == span.file);
        }
        let Some(&first) = found.first() else {
            let diagnostic = match crate::kphp::out_of_scope(name) {
                Some((message, help)) => Diagnostic::error(crate::kphp::OUT_OF_SCOPE, message).help(help),
                None => Diagnostic::error("unknown-class", format!("{kind} \"{name}\" not found")),
            };
            let diagnostic = diagnostic.at(span.into());
            return Err(Box::new(LinkError { diagnostic, missing: Some(name.clone()) }));
        };
        found.iter().for_each(|&class| self.link(world, class));
        let twins = found.iter().flat_map(|&class| &world[class].twins).filter(|twin| !found.contains(twin));
        let linked: Vec<ClassId> = found.iter().chain(twins).copied().filter(|&it| world[it].error.is_none()).collect();
        world[first].error.clone().filter(|_| linked.is_empty()).map_or(Ok(linked), |error| Err(Box::new(error)))
    }
}

fn check_depth(depth: usize, class: &syntax::Class) -> Linked {
    if depth > MAX_INHERITANCE_DEPTH {
        return refuse(class.span, format!("inheritance is more than {MAX_INHERITANCE_DEPTH} deep"));
    }
    Ok(())
}

#[derive(Clone, Default)]
struct Dependencies {
    parent: Option<(ClassId, Span)>,
    traits: Vec<(ClassId, Span)>,
    interfaces: Vec<(ClassId, Span)>,
}

/// Fills in one class.
pub(super) struct Linker<'w> {
    pub world: &'w mut World,
    pub id: ClassId,
    pub syntax: Rc<syntax::Class>,
}

impl Linker<'_> {
    pub fn class(&self) -> &Class {
        &self.world[self.id]
    }

    pub fn class_mut(&mut self) -> &mut Class {
        &mut self.world.classes[self.id.0 as usize]
    }

    pub fn name(&self) -> &str {
        shown(&self.syntax.name)
    }

    pub fn name_of(&self, class: ClassId) -> &str {
        shown(&self.world[class].name)
    }

    fn link(&mut self, dependencies: Dependencies) -> Linked {
        if let Some((parent, span)) = dependencies.parent {
            self.set_parent(parent, span)?;
        }
        self.add_own_members()?;
        self.use_traits(&dependencies.traits)?;
        let direct = self.add_interfaces(&dependencies.interfaces)?;
        let ancestors: Vec<ClassId> = self.class().parent.into_iter().chain(direct).collect();
        for &ancestor in &ancestors {
            self.inherit_from(ancestor)?;
        }
        self.check_special_interfaces()?;
        self.check_nothing_is_abstract()?;
        self.check_serializable();
        for ancestor in ancestors {
            self.world.classes[ancestor.0 as usize].children.push(self.id);
        }
        Ok(())
    }

    fn set_parent(&mut self, id: ClassId, span: Span) -> Linked {
        let (name, parent) = (self.name(), &self.world[id]);
        if parent.kind != ClassKind::Class {
            return refuse(span, format!("Class {name} cannot extend {} {}", parent.kind.keyword(), parent.name));
        }
        if parent.modifiers.is_final {
            return refuse(span, format!("Class {name} cannot extend final class {}", parent.name));
        }
        match (self.syntax.modifiers.is_readonly, parent.modifiers.is_readonly) {
            (true, false) => {
                return refuse(span, format!("Readonly class {name} cannot extend non-readonly class {}", parent.name));
            }
            (false, true) => {
                return refuse(span, format!("Non-readonly class {name} cannot extend readonly class {}", parent.name));
            }
            _ => {}
        }
        let (interfaces, slots, is_open) =
            (parent.interfaces.clone(), parent.slots.clone(), parent.allows_dynamic_properties);
        let class = self.class_mut();
        (class.parent, class.interfaces, class.slots) = (Some(id), interfaces, slots);
        class.allows_dynamic_properties |= is_open;
        Ok(())
    }

    fn add_own_members(&mut self) -> Linked {
        let syntax = self.syntax.clone();
        syntax.constants.iter().for_each(|constant| self.add_constant(constant));
        syntax.properties.iter().for_each(|property| self.add_property(property, None));
        for method in &syntax.methods {
            if let Some(earlier) = self.class().method(&method.name) {
                return refuse(
                    self.world[earlier].syntax.span,
                    format!("Cannot redeclare {}::{}()", self.name(), method.name),
                );
            }
            self.add_method(Function::new(method, Some(self.id)));
        }
        Ok(())
    }

    pub fn add_method(&mut self, method: Function) {
        let key = folded(&method.name).into();
        let id = self.world.push_function(method);
        self.class_mut().methods.insert(key, id);
    }

    pub fn add_constant(&mut self, syntax: &Rc<syntax::ClassConstant>) {
        let id = ConstantId(self.world.constants.len() as u32);
        self.world.constants.push(Constant { name: syntax.name.clone(), class: self.id, syntax: syntax.clone() });
        self.class_mut().constants.insert(syntax.name.clone(), id);
    }

    pub fn add_property(&mut self, syntax: &Rc<syntax::Property>, from_trait: Option<ClassId>) {
        let id = PropertyId(self.world.properties.len() as u32);
        let [get, set] = [&syntax.get, &syntax.set].map(|hook| {
            let hook = Function { property: Some(id), from_trait, ..Function::new(hook.as_ref()?, Some(self.id)) };
            Some(self.world.push_function(hook))
        });
        let inherited = self.class().parent.and_then(|parent| self.world[parent].property(&syntax.name));
        let overrides = inherited.filter(|&inherited| !self.world[inherited].modifiers.is_private());
        let parent = overrides.map(|overridden| &self.world[overridden]);
        let modifiers = syntax.modifiers;
        let has_storage = !modifiers.is_static && !syntax.is_virtual;
        let slot = parent.and_then(|parent| parent.slot).or(has_storage.then_some(self.class().slots.len() as u32));
        // A hook that is abstract in the parent is fulfilled by plain storage.
        let passed_on =
            |hook: Option<FunctionId>| hook.filter(|&hook| slot.is_none() || !self.world[hook].modifiers.is_abstract);
        let (get, set) =
            (get.or(passed_on(parent.and_then(|it| it.get))), set.or(passed_on(parent.and_then(|it| it.set))));
        let implied = if modifiers.is_readonly { Visibility::Protected } else { Visibility::Public };
        self.world.properties.push(Property {
            name: syntax.name.clone(),
            class: self.id,
            modifiers,
            set_visibility: modifiers.set_visibility.unwrap_or(implied.max(modifiers.visibility)),
            slot,
            overrides,
            get,
            set,
            syntax: syntax.clone(),
        });
        let class = self.class_mut();
        class.properties.insert(syntax.name.clone(), id);
        match slot.map(|slot| class.slots.get_mut(slot as usize)) {
            Some(Some(taken_over)) => *taken_over = id,
            Some(None) => class.slots.push(id),
            None => {}
        }
    }

    /// Returns the direct ones.
    fn add_interfaces(&mut self, written: &[(ClassId, Span)]) -> Linked<Vec<ClassId>> {
        let mut direct = Vec::new();
        for &(interface, span) in written {
            let (name, other) = (self.name(), self.name_of(interface));
            if self.world[interface].kind != ClassKind::Interface {
                return refuse(span, format!("{name} cannot implement {other} - it is not an interface"));
            }
            if direct.contains(&interface) {
                return refuse(
                    span,
                    format!("{} {name} cannot implement previously implemented interface {other}", self.title()),
                );
            }
            direct.push(interface);
        }
        let by_trait = self.syntax.kind != ClassKind::Trait
            && !self.syntax.traits.is_empty()
            && self.class().method("__tostring").is_some();
        for name in implicit_interfaces(&self.syntax).chain(by_trait.then_some("Stringable")) {
            direct.extend(self.world.builtin_class(name).filter(|interface| !direct.contains(interface)));
        }
        let inherited = direct.iter().flat_map(|&interface| &self.world[interface].interfaces);
        for interface in direct.iter().chain(inherited).copied().collect::<Vec<_>>() {
            if !self.class().interfaces.contains(&interface) {
                self.class_mut().interfaces.push(interface);
            }
        }
        Ok(direct)
    }

    fn title(&self) -> &'static str {
        match self.syntax.kind {
            ClassKind::Class => "Class",
            ClassKind::Interface => "Interface",
            ClassKind::Trait => "Trait",
            ClassKind::Enum => "Enum",
        }
    }

    fn check_special_interfaces(&self) -> Linked {
        let (world, class) = (&*self.world, self.class());
        if class.kind == ClassKind::Interface || world[class.file()].origin == Origin::Prelude {
            return Ok(());
        }
        let is = |name| world.builtin_class(name).is_some_and(|other| world.is_subclass(self.id, other));
        let (name, title) = (self.name(), self.title());
        let message = if is("Throwable") && !is("Exception") && !is("Error") {
            format!("{title} {name} cannot implement interface Throwable, extend Exception or Error instead")
        } else if is("Iterator") && is("IteratorAggregate") {
            format!("{title} {name} cannot implement both Iterator and IteratorAggregate at the same time")
        } else if is("Traversable") && !is("Iterator") && !is("IteratorAggregate") && !class.modifiers.is_abstract {
            format!(
                "{title} {name} must implement interface Traversable as part of either Iterator or IteratorAggregate"
            )
        } else if is("UnitEnum") && class.kind != ClassKind::Enum {
            format!("Non-enum class {name} cannot implement interface UnitEnum")
        } else if is("BackedEnum") && self.syntax.backing.is_none() {
            format!("Non-backed enum {name} cannot implement interface BackedEnum")
        } else if is("Serializable") && class.kind == ClassKind::Enum {
            format!("Enum {name} cannot implement the Serializable interface")
        } else {
            return Ok(());
        };
        refuse(self.syntax.span, message)
    }

    fn check_nothing_is_abstract(&self) -> Linked {
        let (world, class) = (&*self.world, self.class());
        if !class.is_concrete() {
            return Ok(());
        }
        let hooks =
            class.properties.values().flat_map(|&property| [world[property].get, world[property].set]).flatten();
        let missing: Vec<_> =
            class.methods.values().copied().chain(hooks).filter(|&it| world[it].modifiers.is_abstract).collect();
        let count = missing.len();
        if count == 0 {
            return Ok(());
        }
        let listed: Vec<String> = missing.iter().take(3).map(|&method| world.qualified_name(method)).collect();
        let listed = listed.join(", ") + if count > 3 { ", ..." } else { "" };
        let (name, title, methods) = (self.name(), self.title(), if count == 1 { "method" } else { "methods" });
        let message = if class.kind == ClassKind::Enum || self.syntax.is_anonymous {
            format!("{title} {name} must implement {count} abstract {methods} ({listed})")
        } else {
            format!(
                "Class {name} contains {count} abstract {methods} and must therefore be declared abstract or implement \
                 the remaining {methods} ({listed})"
            )
        };
        refuse(self.syntax.span, message)
    }
}
