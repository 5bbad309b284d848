//! What a `CurlHandle` holds, and how it hands a transfer's events to the program.

use std::cell::RefCell;
use std::rc::Rc;

use tine_runtime::convert::to_int;
use tine_runtime::library::compression::{self, ZLIB_STREAM_END};
use tine_runtime::library::files::handles::fwrite;
use tine_runtime::{Arr, Callable, Context, Native, Obj, Resource, Result, Str, Value, instantiate};

use crate::constants::*;
use crate::cookies::Jar;
use crate::failure::Failure;
use crate::info::Info;
use crate::route::Pool;
use crate::transfer::Event;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Verb {
    #[default]
    Get,
    Head,
    Post,
    Put,
}

/// All that `curl_setopt` sets.
#[derive(Clone)]
pub struct Settings {
    /// An array by option, of values that are checked and coerced.
    pub values: Value,
    pub callbacks: Vec<(i64, Callable)>,
    pub verb: Verb,
    /// The option that last said where the body goes, or 0 for the output.
    pub body_sink: i64,
    pub header_sink: i64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { values: Arr::new().into(), callbacks: Vec::new(), verb: Verb::Get, body_sink: 0, header_sink: 0 }
    }
}

impl Settings {
    pub fn get(&self, option: i64) -> Option<&Value> {
        self.values.as_arr()?.get_int(option).filter(|value| !value.is_null())
    }

    pub fn int(&self, option: i64) -> Option<i64> {
        self.get(option)?.as_int()
    }

    pub fn is_on(&self, option: i64) -> bool {
        self.int(option).is_some_and(|value| value != 0)
    }

    pub fn text(&self, option: i64) -> Option<&[u8]> {
        self.get(option)?.as_str().map(Str::as_bytes)
    }

    pub fn callback(&self, option: i64) -> Option<Callable> {
        self.callbacks.iter().find(|(known, _)| *known == option).map(|(_, callback)| callback.clone())
    }
}

#[derive(Default)]
pub struct Handle {
    pub settings: RefCell<Settings>,
    /// Of the latest transfer, which writes to it.
    pub info: RefCell<Rc<RefCell<Info>>>,
    pub failure: RefCell<Failure>,
    pub content: RefCell<Str>,
    pub inflater: RefCell<Option<Value>>,
    pub jar: Rc<RefCell<Jar>>,
    pub pool: Rc<Pool>,
    /// Shared with whoever has [claimed](Handle::claim) it.
    in_use: Rc<()>,
}

impl Native for Handle {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        let settings = self.settings.borrow();
        visit(&settings.values);
        settings.callbacks.iter().for_each(|(_, callback)| callback.trace(visit));
    }
}

pub fn new_object(cx: &Context, class: &[u8], state: impl Native) -> Result<Obj> {
    instantiate(cx, cx.class_named(class)?).inspect(|object| object.slot(0).set(Resource::new(state).into()))
}

pub fn state_of<'a, T: Native>(cx: &Context, object: &'a Obj) -> Result<&'a T> {
    let state = object.slot(0).peek().as_resource().and_then(Resource::downcast);
    state.ok_or_else(|| cx.error(format_args!("The {} has not been initialized", object.class())))
}

impl Handle {
    /// For `curl_exec` or a multi handle, until the result is dropped. `None` if another has it.
    pub fn claim(&self) -> Option<Rc<()>> {
        (Rc::strong_count(&self.in_use) == 1).then(|| self.in_use.clone())
    }

    pub fn duplicate(&self) -> Handle {
        Handle { settings: self.settings.clone(), jar: Rc::new((*self.jar).clone()), ..Handle::default() }
    }

    /// `object` is its own. Gives the failure, if the program wants no more.
    pub fn deliver(&self, cx: &Context, object: &Obj, event: &Event) -> Result<Option<Failure>> {
        let (body_sink, header_sink, shows_head) = {
            let settings = self.settings.borrow();
            (settings.body_sink, settings.header_sink, settings.is_on(CURLOPT_HEADER))
        };
        match event {
            Event::Head(head) => {
                for line in head.split_inclusive(|&byte| byte == b'\n').filter(|_| shows_head || header_sink != 0) {
                    if shows_head && !self.write(cx, object, body_sink, line)?
                        || header_sink != 0 && !self.write(cx, object, header_sink, line)?
                    {
                        return Ok(Some(Failure::new(CURLE_WRITE_ERROR, "Failed writing header")));
                    }
                }
            }
            Event::Body(piece) if !self.write(cx, object, body_sink, piece)? => {
                return Ok(Some(Failure::new(CURLE_WRITE_ERROR, "Failure writing output to destination")));
            }
            Event::Body(_) => {}
            Event::Compressed(piece) => {
                return match self.inflate(piece) {
                    Some(piece) if piece.is_empty() => Ok(None),
                    Some(piece) => self.deliver(cx, object, &Event::Body(piece)),
                    None => {
                        Ok(Some(Failure::new(CURLE_BAD_CONTENT_ENCODING, "Error while processing content unencoding")))
                    }
                };
            }
        }
        Ok(self.is_told_to_stop(cx, object)?.then(|| Failure::new(CURLE_ABORTED_BY_CALLBACK, "Callback aborted")))
    }

    /// `None` if the data is damaged, or ends too soon.
    fn inflate(&self, piece: &[u8]) -> Option<Vec<u8>> {
        let mut inflater = self.inflater.borrow_mut();
        let Some(first) = piece.first() else {
            let status =
                inflater.take().map_or(Some(ZLIB_STREAM_END), |it| compression::progress(&it).get_int(0)?.as_int());
            return (status == Some(ZLIB_STREAM_END)).then(Vec::new);
        };
        // Servers send `deflate` with and without zlib's frame. zlib tells that from gzip's by itself.
        let window = if *first == 0x1f || first & 15 == 8 { 47 } else { -15 };
        let inflater = inflater.get_or_insert_with(|| compression::start(false, window, 0));
        compression::add(inflater, &Str::new(piece), 0).as_str().map(|inflated| inflated.to_vec())
    }

    /// Whether it was all taken.
    fn write(&self, cx: &Context, object: &Obj, sink: i64, bytes: &[u8]) -> Result<bool> {
        let (callback, stream) = (self.settings.borrow().callback(sink), self.settings.borrow().get(sink).cloned());
        let taken = match (sink, callback, stream) {
            (CURLOPT_RETURNTRANSFER, ..) => {
                let mut content = self.content.take();
                content.append(bytes);
                self.content.replace(content);
                return Ok(true);
            }
            (_, Some(callback), _) => callback.call(cx, [object.clone().into(), bytes.into()])?,
            (_, _, Some(stream)) => fwrite(cx, &stream, &Str::new(bytes), None)?,
            _ => return cx.echo(bytes).map(|()| true),
        };
        Ok(to_int(cx, &taken)? == bytes.len() as i64)
    }

    fn is_told_to_stop(&self, cx: &Context, object: &Obj) -> Result<bool> {
        let settings = self.settings.borrow();
        let callback =
            settings.callback(CURLOPT_XFERINFOFUNCTION).or_else(|| settings.callback(CURLOPT_PROGRESSFUNCTION));
        let Some(callback) = callback.filter(|_| settings.int(CURLOPT_NOPROGRESS) == Some(0)) else { return Ok(false) };
        drop(settings);
        let [due, received, to_send, sent] = self.info.borrow().borrow().progress().map(Value::int);
        Ok(to_int(cx, &callback.call(cx, [object.clone().into(), due, received, to_send, sent])?)? != 0)
    }

    /// Records how a transfer ended.
    pub fn finish(&self, cx: &Context, failure: Option<Failure>) -> Result<()> {
        self.failure.replace(failure.unwrap_or_default());
        let path = self.settings.borrow().text(CURLOPT_COOKIEJAR).map(Str::new);
        let Some(path) = path else { return Ok(()) };
        let saved = self.jar.borrow().save(&path);
        saved.or_else(|error| {
            cx.warn_in_function(format_args!("Cannot write {path}: {}", tine_connections::reason(&error)))
        })
    }
}
