//! The typed client, the server's trait and its dispatcher.

use tine_tl_layout::{Node, Record, RecordId};
use tine_tl_schema::{Param, ParamKind};

use super::form::{Form, Generics, Site, hex};
use super::names::{Module, claim_snake_case};
use super::{Generator, write_doc};
use crate::text::{Code, NameScope};

pub struct Services<'a> {
    generator: &'a Generator<'a>,
    methods: Vec<(RecordId, &'a Record<'a>, String)>,
    /// Names for the type parameters of the transport, the context, the service and an inner request.
    generics: [String; 4],
}

impl<'a> Services<'a> {
    pub fn new(generator: &'a Generator<'a>, is_wanted: impl Fn(&Record) -> bool) -> Self {
        let mut scope = NameScope::reserving(&["new"]);
        let functions = generator.layout.records().filter(|(_, record)| record.result.is_some());
        let named = functions.map(|(id, record)| (id, record, claim_snake_case(&mut scope, &record.name)));
        let params = ["T", "C", "S", "X"].map(|name| Param { name: name.to_owned(), kind: ParamKind::Type });
        let generics = generator.names.generics(&Module::new(), &params);
        Self {
            generator,
            methods: named.filter(|(_, record, _)| is_wanted(record)).collect(),
            generics: std::array::from_fn(|index| generics[index].0.clone()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.methods.is_empty()
    }

    /// The types of the request and of its result, if `!X` holds an `inner` that gives an `inner_result`.
    fn signature(&self, id: RecordId, inner: &str, inner_result: &str) -> (String, String) {
        let (record, module) = (&self.generator.layout[id], Module::new());
        let site = Site {
            generator: self.generator,
            module: &module,
            generics: &Generics::new(self.generator, Node::Record(id), &module, &[]),
            owner: None,
            locals: &vec![String::new(); record.fields.len()],
            inner_result: Some(&Form::plain(inner_result)),
        };
        let argument = record.call_field().map(|_| format!("<{inner}>")).unwrap_or_default();
        (site.path(Node::Record(id)) + &argument, site.form(record.result.as_ref().expect("it is a function")).ty)
    }

    pub fn write_client(&self, code: &mut Code) {
        let [t, _, _, x] = &self.generics;
        code.gap();
        code.line("/// Calls the schema's functions over a transport.");
        code.line("#[derive(Clone, Debug)]");
        code.line(format!("pub struct Client<{t}>(pub {t});"));
        code.gap();
        code.open(format!("impl<{t}: tl::Transport> Client<{t}>"));
        for (id, record, method) in &self.methods {
            let (request, result) = self.signature(*id, x, &format!("{x}::Output"));
            let bound = record.call_field().map(|_| format!("<{x}: tl::Function>")).unwrap_or_default();
            let (parameter, argument) = match record.fields.is_empty() {
                true => (String::new(), format!("&{request}")),
                false => (format!(", request: &{request}"), "request".to_owned()),
            };
            code.gap();
            write_doc(code, &record.combinator.doc, &format!("Calls `{}`.", record.name));
            code.block(
                format!("pub fn {method}{bound}(&self{parameter}) -> Result<{result}, {t}::Error>"),
                format!("self.0.call({argument})"),
            );
        }
        code.close();
    }

    pub fn write_server(&self, code: &mut Code) {
        let [_, c, s, _] = &self.generics;
        let schema = self.generator.layout.schema();
        let served = || {
            self.methods.iter().filter(|(id, record, _)| {
                // An inner request stays undecoded, which only works if nothing follows it.
                record.call_field().is_none_or(|at| at + 1 == record.fields.len())
                    && schema.combinator_tagged(record.combinator.tag).map(RecordId::from) == Some(*id)
            })
        };
        if served().next().is_none() {
            return;
        }
        code.gap();
        code.line("/// What a server implements. A function that it leaves out is answered with an error.");
        code.line("///");
        code.line(format!("/// `{c}` is what the transport tells a handler about its call."));
        code.open(format!("pub trait Service<{c}: ?Sized = ()>"));
        for (id, record, method) in served() {
            let (request, result) = self.signature(*id, "tl::Raw", "tl::Raw");
            code.gap();
            write_doc(code, &record.combinator.doc, &format!("Answers `{}`.", record.name));
            code.block(
                format!(
                    "fn {method}(&self, _context: &mut {c}, _request: {request}) -> Result<{result}, tl::CallError>"
                ),
                format!("Err(tl::CallError::unimplemented({:?}))", record.name),
            );
        }
        code.close();

        code.gap();
        code.line("/// Decodes requests, hands them to a [`Service`] and encodes its results.");
        code.line("#[derive(Clone, Debug)]");
        code.line(format!("pub struct Dispatcher<{s}>(pub {s});"));
        code.gap();
        code.open(format!("impl<{c}: ?Sized, {s}: Service<{c}>> tl::Dispatch<{c}> for Dispatcher<{s}>"));
        code.open(format!(
            "fn dispatch(&self, context: &mut {c}, request: &mut tl::Reader<'_>, response: &mut Vec<u8>) \
             -> Result<(), tl::DispatchError>"
        ));
        code.open("match request.peek_nat()");
        for (_, record, method) in served() {
            let tag = hex(record.combinator.tag);
            code.line(format!(
                "Some({tag}) => tl::serve(request, response, |request| self.0.{method}(context, request)),"
            ));
        }
        code.line("tag => Err(tl::DispatchError::UnknownFunction { tag }),");
        code.close();
        code.close();
        code.close();
    }
}
