//! Which classes, functions and constants exist at this point of the run, and autoloading.

use std::cell::RefCell;
use std::collections::HashMap;

use super::lookup::folded;
use crate::{Arr, At, Callable, Class, Context, Function, Result, Str, Value};

#[derive(Default)]
pub(super) struct Declarations {
    functions: RefCell<HashMap<Vec<u8>, &'static Function>>,
    pub constants: RefCell<Arr>,
    pub aliases: RefCell<HashMap<Vec<u8>, &'static Class>>,
    pub autoloaders: RefCell<Vec<Callable>>,
    /// Finds what `-I` gives. The program cannot see it.
    pub last_autoloader: RefCell<Option<Callable>>,
    /// The folded names that autoloaders are looking for now.
    loading: RefCell<Vec<Vec<u8>>>,
}

/// The classes and functions that have been found, by the exact spelling that was asked for.
#[derive(Default)]
pub(super) struct KnownNames {
    classes: Found<Class>,
    pub functions: Found<Function>,
}

pub(super) struct Found<T: 'static>(RefCell<(Arr, Vec<&'static T>)>);

impl<T> Default for Found<T> {
    fn default() -> Self {
        Found(RefCell::default())
    }
}

impl<T> Found<T> {
    #[inline]
    pub fn get(&self, name: &Str) -> Option<&'static T> {
        let (indices, items) = &*self.0.borrow();
        items.get(indices.get_name(name)?.bits() as usize).copied()
    }

    fn get_or_find(&self, name: &[u8], find: impl FnOnce() -> Option<&'static T>) -> Option<&'static T> {
        let (indices, items) = &mut *self.0.borrow_mut();
        if let Some(index) = indices.get_bytes(name) {
            return Some(items[index.bits() as usize]);
        }
        items.push(find()?);
        indices.insert((&Str::new(name)).into(), (items.len() - 1).into());
        items.last().copied()
    }
}

/// A constant's name, whose namespace is not case-sensitive.
fn constant_key(name: &[u8]) -> Str {
    let mut key = Str::new(name.strip_prefix(b"\\").unwrap_or(name));
    if let Some(end) = key.iter().rposition(|byte| *byte == b'\\') {
        key.bytes_mut()[..end].make_ascii_lowercase();
    }
    key
}

impl Context {
    #[inline]
    pub fn is_declared(&self, class: &Class) -> bool {
        !class.is(Class::CONDITIONAL) || self.declared[class.index as usize].get()
    }

    /// The declared class of this name. Nothing is loaded.
    pub fn find_class(&self, name: &[u8]) -> Option<&'static Class> {
        self.known.classes.get_or_find(name, || self.search_class(name))
    }

    fn search_class(&self, name: &[u8]) -> Option<&'static Class> {
        let name = folded(name);
        let declared = self.program().classes_named(&name).iter().copied().find(|class| self.is_declared(class));
        declared.or_else(|| self.find_alias(&name))
    }

    /// The class to which `class_alias` has given this name.
    pub(super) fn find_alias(&self, name: &[u8]) -> Option<&'static Class> {
        let aliases = self.existing_state::<Declarations>()?.aliases.borrow();
        if aliases.is_empty() { None } else { aliases.get(&folded(name)).copied() }
    }

    /// [`Context::find_class`], asking the autoloaders if need be.
    pub fn load_class(&self, name: &[u8]) -> Result<Option<&'static Class>> {
        if let Some(class) = self.find_class(name) {
            return Ok(Some(class));
        }
        let (state, key) = (self.state::<Declarations>(), folded(name));
        let is_valid = key.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..));
        if key.is_empty() || !is_valid || state.loading.borrow().contains(&key) {
            return Ok(None);
        }
        state.loading.borrow_mut().push(key.clone());
        let loaded = self.run_autoloaders(name.strip_prefix(b"\\").unwrap_or(name));
        state.loading.borrow_mut().retain(|other| *other != key);
        loaded
    }

    pub(super) fn run_autoloaders(&self, name: &[u8]) -> Result<Option<&'static Class>> {
        let Declarations { autoloaders, last_autoloader, .. } = self.state();
        for index in 0.. {
            let Some(autoloader) = autoloaders.borrow().iter().chain(&*last_autoloader.borrow()).nth(index).cloned()
            else {
                break;
            };
            self.keeping_position(|| self.deeper(|| autoloader.invoke(self, self.position(), &mut [name.into()])))?;
            if let Some(class) = self.find_class(name) {
                return Ok(Some(class));
            }
        }
        Ok(None)
    }

    /// [`Context::load_class`], or PHP's error.
    pub fn class_named(&self, name: &[u8]) -> Result<&'static Class> {
        self.required("Class", name)
    }

    fn required(&self, kind: &str, name: &[u8]) -> Result<&'static Class> {
        let shown = || Str::new(name.strip_prefix(b"\\").unwrap_or(name));
        self.load_class(name)?.ok_or_else(|| self.error(format_args!("{kind} \"{}\" not found", shown())))
    }

    /// Before code at `at` uses a conditional class that is the only one of its name.
    #[inline(always)]
    pub fn ensure_class(&self, at: At, class: &'static Class) -> Result<()> {
        if self.declared[class.index as usize].get() { Ok(()) } else { self.at(at).link("Class", class) }
    }

    #[cold]
    fn link(&self, kind: &str, class: &'static Class) -> Result<()> {
        if !self.is_declared(class) && self.required(kind, class.name)? != class {
            return Err(self.fatal(format_args!("The program was compiled with another declaration of {class}")));
        }
        self.declared[class.index as usize].set(true);
        Ok(())
    }

    /// Runs the declaration of a conditional class, loading what it extends, uses and implements.
    pub fn declare_class(&self, class: &'static Class) -> Result<()> {
        self.at(class.at);
        if let Some(earlier) = self.find_class(class.name) {
            let (kind, place) = (earlier.kind_name(), self.earlier_place(earlier.at));
            return Err(self.fatal(format_args!("Cannot redeclare {kind} {class}{place}")));
        }
        class.parent.map_or(Ok(()), |parent| self.link("Class", parent))?;
        class.traits.iter().try_for_each(|name| self.load_class(name.as_bytes()).map(drop))?;
        class.interfaces.iter().try_for_each(|interface| self.link("Interface", interface))?;
        self.declared[class.index as usize].set(true);
        Ok(())
    }

    pub(super) fn earlier_place(&self, at: At) -> String {
        if at.is_internal() {
            String::new()
        } else {
            format!(" (previously declared in {}:{})", self.file_name(at), at.line())
        }
    }

    /// The declared or built-in function of this name.
    pub fn find_function(&self, name: &[u8]) -> Option<&'static Function> {
        self.known.functions.get_or_find(name, || self.search_function(name))
    }

    fn search_function(&self, name: &[u8]) -> Option<&'static Function> {
        let name = folded(name);
        let always =
            self.program().functions_named(&name).iter().copied().find(|function| !function.is(Function::CONDITIONAL));
        always
            .or_else(|| self.existing_state::<Declarations>()?.functions.borrow().get(&name).copied())
            .or_else(|| self.program().builtin?(&name).filter(|_| !name.starts_with(b"__tine_")))
    }

    /// Runs the declaration of a conditional function. One of KPHP's built-ins gives way to it.
    pub fn declare_function(&self, function: &'static Function) -> Result<()> {
        let name = function.name.as_bytes();
        if let Some(earlier) = self.find_function(name).filter(|earlier| !earlier.is_internal()) {
            let place = self.earlier_place(earlier.at);
            return Err(self.at(function.at).fatal(format_args!("Cannot redeclare function {function}(){place}")));
        }
        self.known.functions.0.take();
        self.state::<Declarations>().functions.borrow_mut().insert(folded(name), function);
        Ok(())
    }

    /// `const NAME = value` and `define`: false, with a warning, if it exists.
    pub fn define_constant(&self, name: &[u8], value: Value) -> Result<bool> {
        if self.find_constant(name)?.is_some() {
            let name = crate::Shown(name);
            return self
                .warn(format_args!("Constant {name} already defined, this will be an error in PHP 9"))
                .map(|()| false);
        }
        self.state::<Declarations>().constants.borrow_mut().insert((&constant_key(name)).into(), value);
        Ok(true)
    }

    pub fn find_constant(&self, name: &[u8]) -> Result<Option<Value>> {
        let (constants, program) = (&self.state::<Declarations>().constants, self.program());
        if let Some(value) = constants.borrow().lookup(name) {
            return Ok(Some(value.clone()));
        }
        let key = constant_key(name);
        if let Some(value) = constants.borrow().get_str(&key) {
            return Ok(Some(value.clone()));
        }
        let is_it = |other: &[u8]| other.eq_ignore_ascii_case(&key) && constant_key(other) == key;
        if let Some(constant) = program.constants.iter().find(|constant| is_it(constant.name.as_bytes())) {
            return self.keeping_position(|| (constant.init)(self)).map(Some);
        }
        Ok(match &key.to_ascii_lowercase()[..] {
            b"true" => Some(Value::TRUE),
            b"false" => Some(Value::FALSE),
            b"null" => Some(Value::NULL),
            _ => program.builtin_constant.and_then(|find| find(self, &key)),
        })
    }

    /// `NAME`; in a namespace, `fallback` is the global name.
    pub fn constant(&self, name: &[u8], fallback: Option<&[u8]>) -> Result<Value> {
        for candidate in [Some(name), fallback].into_iter().flatten() {
            if let Some(value) = self.find_constant(candidate)? {
                return Ok(value);
            }
        }
        Err(self.error(format_args!("Undefined constant \"{}\"", crate::Shown(name))))
    }
}

/// @php __tine_user_functions(): array
/// @effects any_function
pub fn user_functions(cx: &Context) -> Arr {
    let declared = cx.state::<Declarations>().functions.borrow();
    let mut declared: Vec<_> = declared.values().copied().collect();
    declared.sort_by_key(|function| function.at.0);
    let always = cx.program().functions.iter().copied().filter(|function| !function.is(Function::CONDITIONAL));
    always.chain(declared).filter(|it| !it.is_internal()).map(|function| function.name.to_ascii_lowercase()).collect()
}

/// The runtime's constants, and the program's.
///
/// @php __tine_defined_constants(): array
/// @effects user any_constant
pub fn defined_constants(cx: &Context) -> Result<Arr> {
    let mut core = crate::library::record([("TRUE", Value::TRUE), ("FALSE", Value::FALSE), ("NULL", Value::NULL)]);
    crate::builtins::CONSTANTS.iter().for_each(|(name, constant)| core.put(name, constant.value(cx)));
    let mut user = Arr::new();
    for constant in cx.program().constants {
        user.put(constant.name, cx.keeping_position(|| (constant.init)(cx))?);
    }
    cx.state::<Declarations>().constants.borrow().iter().for_each(|(name, value)| user.insert(name, value.clone()));
    Ok(Arr::list([core.into(), user.into()]))
}
