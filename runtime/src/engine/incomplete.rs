//! What `unserialize` makes of a class that it cannot find: an object that can be dumped, but not used.

use crate::{Class, Context, Obj, Result, Throw};

impl Class {
    #[inline]
    pub(super) fn is_incomplete(&self) -> bool {
        self.is(Class::PRELUDE) && self.name.as_bytes() == b"__PHP_Incomplete_Class"
    }
}

fn complaint(object: &Obj, attempt: &str) -> String {
    let name = object.dynamic().and_then(|members| members.lookup("__PHP_Incomplete_Class_Name")?.as_str());
    format!(
        "The script tried to {attempt} on an incomplete object. Please ensure that the class definition \"{}\" of the \
         object you are trying to operate on was loaded _before_ unserialize() gets called or provide an autoloader to \
         load the class definition",
        name.cloned().unwrap_or("unknown".into())
    )
}

#[cold]
pub(super) fn incomplete(cx: &Context, object: &Obj, attempt: &str) -> Throw {
    cx.error(complaint(object, attempt))
}

#[cold]
pub(super) fn warn_incomplete(cx: &Context, object: &Obj) -> Result<()> {
    let function = cx.current_call().map_or("main".into(), |call| call.function.to_string());
    cx.warn(format_args!("{function}(): {}", complaint(object, "access a property")))
}
