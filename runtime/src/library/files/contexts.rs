//! Stream contexts: options by wrapper and name.

use std::cell::{OnceCell, RefCell};

use super::stream::{Stream, new_resource};
use crate::library::{invalid, resource_argument};
use crate::{Arr, Context, Key, Native, Resource, Result, Str, Value};

pub struct StreamContext {
    /// An array of arrays.
    options: RefCell<Value>,
    notification: RefCell<Value>,
}

impl Native for StreamContext {
    fn type_name(&self) -> &'static str {
        "stream-context"
    }

    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.options.borrow());
        visit(&self.notification.borrow());
    }
}

impl StreamContext {
    pub fn of(value: &Value) -> Option<&StreamContext> {
        value.as_resource().and_then(Resource::downcast)
    }

    pub fn option(&self, wrapper: &str, name: &str) -> Option<Value> {
        self.options().lookup(wrapper)?.as_arr()?.lookup(name).cloned()
    }

    fn options(&self) -> Arr {
        self.options.borrow().as_arr().cloned().unwrap_or_default()
    }

    fn set_option(&self, wrapper: Key<'_>, name: Key<'_>, value: &Value) {
        let mut options = self.options();
        let mut group = options.get(wrapper).and_then(Value::as_arr).cloned().unwrap_or_default();
        group.insert(name, value.clone());
        options.insert(wrapper, group.into());
        self.options.replace(options.into());
    }

    fn set_options(&self, cx: &Context, options: &Arr) -> Result<()> {
        for (wrapper, group) in options.iter() {
            let group = group.as_arr().filter(|_| wrapper.to_value().is_str());
            let group = group.ok_or_else(|| {
                cx.value_error(r#"Options should have the form ["wrappername"]["optionname"] = $value"#)
            })?;
            let named = group.iter().filter(|(name, _)| name.to_value().is_str());
            named.for_each(|(name, value)| self.set_option(wrapper, name, value));
        }
        Ok(())
    }

    fn set_parameters(&self, cx: &Context, parameters: &Arr) -> Result<()> {
        parameters.lookup("notification").map(|callback| self.notification.replace(callback.clone()));
        parameters.lookup("options").map_or(Ok(()), |options| {
            self.set_options(cx, options.as_arr().ok_or_else(|| cx.type_error("Invalid stream/context parameter"))?)
        })
    }
}

fn blank() -> Box<StreamContext> {
    Box::new(StreamContext { options: RefCell::new(Arr::new().into()), notification: RefCell::new(Value::NULL) })
}

#[derive(Default)]
struct DefaultContext(OnceCell<Value>);

fn default_context(cx: &Context) -> &Value {
    cx.state::<DefaultContext>().0.get_or_init(|| Resource::with_id(4, blank()).into())
}

/// The context that a `$context` argument means: the default one for null.
pub fn context_argument(cx: &Context, context: &Value) -> Result<Value> {
    match StreamContext::of(context) {
        Some(_) => Ok(context.clone()),
        None if context.is_null() => Ok(default_context(cx).clone()),
        None => Err(cx.type_error(format_args!(
            "{}(): supplied resource is not a valid Stream-Context resource",
            cx.function_name()
        ))),
    }
}

/// Runs `action` on argument 1, or on its context if it is a stream.
fn with_context<T>(cx: &Context, value: &Value, action: impl FnOnce(&StreamContext) -> Result<T>) -> Result<T> {
    let own = resource_argument(cx, 1, value)?.downcast::<Stream>().filter(|stream| stream.device().is_some()).map(
        |stream| {
            if stream.context.borrow().is_null() {
                stream.context.replace(new_resource(cx, blank()));
            }
            stream.context.borrow().clone()
        },
    );
    let context = StreamContext::of(own.as_ref().unwrap_or(value));
    action(context.ok_or_else(|| cx.argument_error("TypeError", 1, "must be a valid stream/context"))?)
}

/// @php stream_context_create(?array $options = null, ?array $params = null)
/// @returns resource
pub fn stream_context_create(cx: &Context, options: Option<&Arr>, parameters: Option<&Arr>) -> Result<Value> {
    let context = blank();
    options.map(|options| context.set_options(cx, options)).transpose()?;
    parameters.map(|parameters| context.set_parameters(cx, parameters)).transpose()?;
    Ok(new_resource(cx, context))
}

/// @php stream_context_get_default(?array $options = null)
/// @returns resource
pub fn stream_context_get_default(cx: &Context, options: Option<&Arr>) -> Result<Value> {
    stream_context_set_default(cx, options.unwrap_or(&Arr::new()))
}

/// @php stream_context_set_default(array $options)
/// @returns resource
pub fn stream_context_set_default(cx: &Context, options: &Arr) -> Result<Value> {
    stream_context_set_options(cx, default_context(cx), options).map(|_| default_context(cx).clone())
}

/// @php stream_context_get_options($stream_or_context): array
pub fn stream_context_get_options(cx: &Context, context: &Value) -> Result<Arr> {
    with_context(cx, context, |context| Ok(context.options()))
}

/// @php stream_context_set_options($context, array $options): true
pub fn stream_context_set_options(cx: &Context, context: &Value, options: &Arr) -> Result<bool> {
    with_context(cx, context, |context| context.set_options(cx, options)).map(|()| true)
}

/// @php stream_context_set_option($context, array|string $wrapper_or_options, ?string $option_name = null, mixed $value = UNKNOWN): true
pub fn stream_context_set_option(
    cx: &Context,
    context: &Value,
    wrapper: &Value,
    name: Option<&Str>,
    value: Option<&Value>,
) -> Result<bool> {
    let wrong = |position: usize, problem: &str| {
        let kind = if wrapper.is_str() { "a string" } else { "an array" };
        Err(invalid(cx, position, format_args!("{problem} when argument #2 ($wrapper_or_options) is {kind}")))
    };
    if name.is_none() && value.is_none() {
        cx.deprecated("Calling stream_context_set_option() with 2 arguments is deprecated, use stream_context_set_options() instead")?;
    }
    with_context(cx, context, |context| match (wrapper.as_str(), name, value) {
        (Some(wrapper), Some(name), Some(value)) => {
            context.set_option(wrapper.into(), name.into(), value);
            Ok(())
        }
        (Some(_), None, _) => wrong(3, "cannot be null"),
        (Some(_), _, None) => wrong(4, "must be provided"),
        (None, Some(_), _) => wrong(3, "must be null"),
        (None, _, Some(_)) => wrong(4, "cannot be provided"),
        (None, None, None) => context.set_options(cx, wrapper.as_arr().unwrap_or(&Arr::new())),
    })
    .map(|()| true)
}

/// @php stream_context_set_params($context, array $params): true
pub fn stream_context_set_params(cx: &Context, context: &Value, parameters: &Arr) -> Result<bool> {
    with_context(cx, context, |context| context.set_parameters(cx, parameters)).map(|()| true)
}

/// @php stream_context_get_params($context): array
pub fn stream_context_get_params(cx: &Context, context: &Value) -> Result<Arr> {
    with_context(cx, context, |context| {
        let mut parameters = Arr::new();
        if context.notification.borrow().is_set() {
            parameters.put("notification", context.notification.borrow().clone());
        }
        parameters.put("options", context.options());
        Ok(parameters)
    })
}
