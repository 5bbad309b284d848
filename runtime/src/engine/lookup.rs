//! Tables for finding things by name, built on first use and then shared by all threads.

use std::collections::HashMap;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::containers::Storage;
use crate::{Arr, Class, File, Function, Key, Program, Property, Str, Value};

/// Like `OnceLock`, but without a destructor, so that statics can be written with `..` syntax.
pub struct Lazy<T>(AtomicPtr<T>);

impl<T> Lazy<T> {
    pub(super) const fn new() -> Lazy<T> {
        Lazy(AtomicPtr::new(ptr::null_mut()))
    }

    /// Threads that race each build a value; the first to finish is kept for good.
    #[inline]
    pub(super) fn get(&self, build: impl FnOnce() -> T) -> &T {
        let mut value = self.0.load(Ordering::Acquire);
        if value.is_null() {
            std::hint::cold_path();
            let built = Box::into_raw(Box::new(crate::alloc::lasting(build)));
            let raced = self.0.compare_exchange(value, built, Ordering::AcqRel, Ordering::Acquire);
            // SAFETY: the box of the thread that lost has not been shared.
            value = raced.inspect_err(|_| drop(unsafe { Box::from_raw(built) })).err().unwrap_or(built);
        }
        // SAFETY: the pointer is a leaked box.
        unsafe { &*value }
    }
}

pub(crate) type Method = Option<&'static Function>;

pub struct ClassTables {
    /// Immortal: a name, as declared and in lower case, to an index in `Class::methods`.
    methods: Arr,
    /// Immortal: a name to an index in `Class::properties`, without the private ones of ancestors.
    properties: Arr,
    /// Immortal: the names of all the properties, unless one has hooks or two share a name.
    pub(super) property_names: Option<Arr>,
    pub(super) construct: Method,
    pub(super) destruct: Method,
    pub(super) clone: Method,
    pub(super) get: Method,
    pub(super) set: Method,
    pub(super) isset: Method,
    pub(super) unset: Method,
    pub(super) call: Method,
    pub(super) call_static: Method,
    pub(super) invoke: Method,
    pub(super) to_string: Method,
    pub(super) array_access: Option<ArrayAccess>,
    pub(super) iterator: Option<IteratorMethods>,
    pub(super) get_iterator: Method,
    /// Of `Countable`.
    pub(crate) count: Method,
    /// Of `JsonSerializable`.
    pub(crate) json_serialize: Method,
    /// A prelude class's own answer to `(array)`.
    pub(crate) to_array: Method,
    pub(super) is_throwable: bool,
    is_traversable: bool,
    /// A bit for the length of each method's name, which turns away most names that are not here.
    name_lengths: u64,
}

pub(super) struct ArrayAccess {
    pub exists: &'static Function,
    pub get: &'static Function,
    pub set: &'static Function,
    pub unset: &'static Function,
    pub storage: Option<Storage>,
}

pub(super) struct IteratorMethods {
    pub rewind: &'static Function,
    pub valid: &'static Function,
    pub current: &'static Function,
    pub key: &'static Function,
    pub next: &'static Function,
}

impl ClassTables {
    #[cold]
    fn new(class: &'static Class) -> ClassTables {
        let class = class.reported();
        let mut methods = Arr::new();
        for (index, method) in class.methods.iter().enumerate().rev() {
            methods.put(method.name, index);
            methods.put(&method.name.to_ascii_lowercase(), index);
        }
        let mut properties = Arr::new();
        for (index, property) in class.properties.iter().enumerate() {
            if property.class == class || !property.is(Property::PRIVATE) {
                properties.insert(Key::Str(property.name), index.into());
            }
        }
        methods.make_immortal();
        properties.make_immortal();
        let method = |name: &str| Some(class.methods[index(methods.lookup(name))?]);
        let array_access = || {
            let (exists, unset) = (method("offsetexists")?, method("offsetunset")?);
            let (get, set) = (method("offsetget")?, method("offsetset")?);
            Some(ArrayAccess { exists, get, set, unset, storage: Storage::of(class, get, set) })
        };
        let iterator = || {
            let (rewind, valid, next) = (method("rewind")?, method("valid")?, method("next")?);
            Some(IteratorMethods { rewind, valid, current: method("current")?, key: method("key")?, next })
        };
        let is_plain = properties.len() == class.properties.len() && class.properties.iter().all(|it| it.get.is_none());
        ClassTables {
            property_names: is_plain.then(|| properties.clone()),
            construct: method("__construct"),
            destruct: method("__destruct"),
            clone: method("__clone"),
            get: method("__get"),
            set: method("__set"),
            isset: method("__isset"),
            unset: method("__unset"),
            call: method("__call"),
            call_static: method("__callstatic"),
            invoke: method("__invoke"),
            to_string: method("__tostring").or(method("__tinetext").filter(|method| method.is_internal())),
            array_access: array_access().filter(|_| class.is_named("ArrayAccess")),
            iterator: iterator().filter(|_| class.is_named("Iterator")),
            get_iterator: method("getiterator").filter(|_| class.is_named("IteratorAggregate")),
            count: method("count").filter(|_| class.is_named("Countable")),
            json_serialize: method("jsonserialize").filter(|_| class.is_named("JsonSerializable")),
            to_array: method("__toarray").filter(|method| method.is_internal()),
            is_traversable: class.is_named("Traversable"),
            name_lengths: class.methods.iter().fold(0, |bits, method| bits | length_bit(method.name.as_bytes())),
            is_throwable: class.is_named("Exception") || class.is_named("Error"),
            methods,
            properties,
        }
    }
}

/// Short names, which are nearly all, take no allocation.
fn with_lower_case<T>(name: &[u8], then: impl FnOnce(&[u8]) -> T) -> T {
    let mut buffer = [0; 64];
    let Some(short) = buffer.get_mut(..name.len()) else { return then(&name.to_ascii_lowercase()) };
    short.iter_mut().zip(name).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    then(short)
}

fn length_bit(name: &[u8]) -> u64 {
    1 << (name.len() % 64)
}

fn index(found: Option<&Value>) -> Option<usize> {
    Some(found?.as_int()? as usize)
}

impl Class {
    #[inline]
    pub(crate) fn tables(&'static self) -> &'static ClassTables {
        self.tables.get(|| ClassTables::new(self))
    }

    /// The method of this name, in any case and of any visibility.
    pub fn method(&'static self, name: impl AsRef<[u8]>) -> Option<&'static Function> {
        let (ClassTables { methods, name_lengths, .. }, name) = (self.tables(), name.as_ref());
        if name_lengths & length_bit(name) == 0 {
            return None;
        }
        index(methods.lookup(name))
            .map_or_else(|| self.method_in_any_case(name), |at| Some(self.reported().methods[at]))
    }

    fn method_in_any_case(&'static self, name: &[u8]) -> Option<&'static Function> {
        Some(self.reported().methods[index(with_lower_case(name, |name| self.tables().methods.lookup(name)))?])
    }

    /// [`Class::method`], using the name's cached hash.
    pub(super) fn method_by_str(&'static self, name: &Str) -> Option<&'static Function> {
        (self.tables().name_lengths & length_bit(name) != 0).then_some(())?;
        self.method_as_spelled(name).or_else(|| self.method_in_any_case(name))
    }

    /// Only if the name is as declared, or in lower case.
    #[inline]
    pub(super) fn method_as_spelled(&'static self, name: &Str) -> Option<&'static Function> {
        Some(self.reported().methods[index(self.tables().methods.get_name(name))?])
    }

    /// The instance property of this name, unless it is an ancestor's private one.
    #[inline]
    pub fn property(&'static self, name: &Str) -> Option<&'static Property> {
        Some(self.reported().properties[index(self.tables().properties.get_name(name))?])
    }

    /// The instance property that has this slot.
    pub fn property_at(&self, slot: usize) -> Option<&'static Property> {
        self.properties.iter().copied().find(|it| it.slot as usize == slot && !it.is(Property::VIRTUAL))
    }

    pub fn static_property(&self, name: &[u8]) -> Option<&'static Property> {
        self.static_properties.iter().copied().find(|property| property.name.as_bytes() == name)
    }

    pub fn is_throwable(&'static self) -> bool {
        self.tables().is_throwable
    }

    pub fn is_traversable(&'static self) -> bool {
        self.tables().is_traversable
    }
}

type ByName<T> = HashMap<Vec<u8>, Vec<&'static T>>;

pub struct ProgramTables {
    classes: Lazy<ByName<Class>>,
    functions: Lazy<ByName<Function>>,
    files: Lazy<HashMap<u32, &'static File>>,
    paths: Lazy<HashMap<&'static [u8], &'static File>>,
    pub(super) wrapper_closure: Lazy<Class>,
}

fn by_name<T>(items: &[&'static T], name: fn(&T) -> &[u8]) -> ByName<T> {
    let mut table = ByName::with_capacity(items.len());
    for item in items {
        table.entry(name(item).to_ascii_lowercase()).or_default().push(*item);
    }
    table
}

/// A class or function name in lower case, without a leading backslash.
pub(super) fn folded(name: &[u8]) -> Vec<u8> {
    name.strip_prefix(b"\\").unwrap_or(name).to_ascii_lowercase()
}

impl Program {
    pub(super) fn tables(&self) -> &ProgramTables {
        self.tables.get(|| ProgramTables {
            classes: Lazy::new(),
            functions: Lazy::new(),
            files: Lazy::new(),
            paths: Lazy::new(),
            wrapper_closure: Lazy::new(),
        })
    }

    /// All classes with this folded name, declared or not.
    pub(super) fn classes_named(&self, name: &[u8]) -> &[&'static Class] {
        let table = self.tables().classes.get(|| by_name(self.classes, |class| class.name));
        table.get(name).map_or(&[], Vec::as_slice)
    }

    /// All user functions with this folded name, declared or not.
    pub(super) fn functions_named(&self, name: &[u8]) -> &[&'static Function] {
        let table = self.tables().functions.get(|| by_name(self.functions, |function| function.name.as_bytes()));
        table.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn file(&self, key: u32) -> Option<&'static File> {
        match self.files {
            [first, ..] if first.key == key => Some(first),
            files => self.tables().files.get(|| files.iter().map(|file| (file.key, file)).collect()).get(&key).copied(),
        }
    }

    pub(super) fn file_at(&self, path: &[u8]) -> Option<&'static File> {
        let table = self.tables().paths.get(|| self.files.iter().map(|file| (file.path.as_bytes(), file)).collect());
        table.get(path).copied()
    }
}
