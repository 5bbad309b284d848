//! PHP classes with the names and members that KPHP's `tl2php` gives them.
//!
//! [`Classes::for_editors`] gives plain data holders, to be written to disk. [`Classes::for_compiler`] gives the same
//! classes with their serialisers, for the compiler to load by name:
//!
//! ```
//! use tine_tl_codegen::{Schema, php::Classes};
//!
//! let schema = Schema::parse("demo.tl", "---functions--- @read demo.echo data:string = String;", None).unwrap();
//! let classes = Classes::for_compiler(&schema);
//! let file = classes.find("VK\\TL\\demo\\Functions\\demo_echo_result").unwrap();
//! assert_eq!(file.class_names[0], "VK\\TL\\demo\\Functions\\demo_echo");
//! assert!(classes.source(file).contains("\\store_string($this->data);"));
//! ```
//!
//! # The contract with the runtime
//!
//! Whatever the schema declares, there are `VK\TL\RpcFunction`, `RpcFunctionReturnResult`, `RpcFunctionFetcher` and
//! `RpcResponse`, and in `VK\TL\_common\Types` these:
//!
//! - `new rpcResponseOk($result)`
//! - `new rpcResponseError($code, $text)`
//! - `new rpcResponseHeader($flags, $extra, $result)`, where `rpcReqResultExtra::tineFetch(0, $flags)` reads `$extra`
//!
//! | To | Call |
//! |---|---|
//! | write a request: tag and arguments | `RpcFunction::tineStore(): void` |
//! | read that request's result | `RpcFunction::tineFetchResult(): RpcFunctionReturnResult` |
//! | read a request for a `@kphp` function: tag and arguments | `VK\TL\TineServer::fetchRequest(): RpcFunction` |
//! | write that request's result | `RpcFunction::tineStoreResult(RpcFunctionReturnResult): void` |
//! | convert queries and results that are arrays | the constants of `VK\TL\TineSchema`, described in `table.rs` |
//!
//! A result's form may depend on the request's `#` fields and on its `!X`. They are read when the result is, so keep a
//! `clone` of a request that the program may change in between. The caller checks that no bytes are left.
//!
//! The serialisers never wait. They call only `count`, `dechex`, `is_array`, `strlen` and these, which work on the
//! current buffer:
//!
//! | Storing | Fetching |
//! |---|---|
//! | `store_int32(int)`, `store_nat(int)`, both range-checked | `fetch_int()`, `fetch_nat()`, `fetch_lookup_nat()` |
//! | `store_long(int)` | `fetch_long()` |
//! | `store_float(float)`, `store_double(float)` | `fetch_float()`, `fetch_double()` |
//! | `store_string(string)`, `store_raw(string)` | `fetch_string()`, `fetch_raw(int $bytes)`, `fetch_remaining()` |
//!
//! Both sides throw `new \TineTlException($message, $code)`, with the code -2000 for storing and for an unknown
//! function, and -1000 for fetching. A field that PHP cannot coerce to a built-in's parameter gives a `TypeError`.
//! `functionReturnValue` calls KPHP's `warning(string)` when given another function's result.

mod base;
mod class;
mod model;
mod serialise;
mod table;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tine_tl_layout::Node;
use tine_tl_schema::{Dialect, Schema};

use self::base::Base;
use self::model::Model;
use crate::select::Selection;
use crate::text::{Code, comment_lines};
use crate::{Error, output};

const MARKER: &str = "@kphp-tl-class";
const HEADER_CONSTRUCTOR: &str = "rpcReqResultExtra";

static RESPONSE_SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    Schema::parse("response.tl", include_str!("response.tl"), Some(Dialect::Vk)).expect("our own schema is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Audience {
    Editors,
    Compiler,
}

/// The classes of a schema. Their source is only made when it is asked for.
pub struct Classes<'s> {
    audience: Audience,
    /// That of the schema, then that of the response header if the schema has none.
    models: Vec<Model<'s>>,
    files: Vec<File>,
    /// By class name in lower case.
    index: HashMap<String, usize>,
}

/// Classes that are declared together.
#[derive(Clone, Debug)]
pub struct File {
    /// Fully qualified, with no leading backslash. The first gives the file its path.
    pub class_names: Vec<String>,
    content: Content,
}

#[derive(Clone, Copy, Debug)]
enum Content {
    Base(Base),
    Class { model: usize, class: usize },
}

impl File {
    /// Such as `VK/TL/shop/Types/shop_item.php`.
    pub fn path(&self) -> PathBuf {
        (self.class_names[0].replace('\\', "/") + ".php").into()
    }
}

impl<'s> Classes<'s> {
    /// Classes with serialisers, for every function that is not `@internal`.
    pub fn for_compiler(schema: &'s Schema) -> Self {
        Self::new(schema, Audience::Compiler, &Selection::default())
    }

    /// Classes without serialisers, for the functions in the `selected` namespaces or of those names; if there are none,
    /// for all.
    pub fn for_editors(schema: &'s Schema, selected: &[String]) -> Result<Self, Error> {
        let selection = Selection(selected.to_vec());
        selection.check(schema)?;
        Ok(Self::new(schema, Audience::Editors, &selection))
    }

    fn new(schema: &'s Schema, audience: Audience, selection: &Selection) -> Self {
        let mut models = vec![Model::new(schema)];
        for (id, function) in schema.functions() {
            if !function.has_annotation("internal")
                && function.name != "rpcInvokeReq"
                && selection.includes(schema, function)
            {
                models[0].add(id.into());
            }
        }
        let header_in = |schema: &Schema| {
            schema.combinator_named(HEADER_CONSTRUCTOR).filter(|&id| {
                schema[id].constructs().is_some_and(|ty| schema[ty].kind == tine_tl_schema::TypeKind::Struct)
            })
        };
        if header_in(schema).is_none() {
            models.push(Model::new(&RESPONSE_SCHEMA));
        }
        let last = models.last_mut().expect("there is at least one");
        last.add(header_in(last.layout.schema()).expect("the response schema declares it").into());

        let mut classes = Self { audience, models: Vec::new(), files: Vec::new(), index: HashMap::new() };
        for &base in Base::all(audience) {
            let (namespace, names) = base.names();
            classes.add_file(namespace, names, Content::Base(base));
        }
        for (model, Model { classes: own, .. }) in models.iter().enumerate() {
            for (index, class) in own.iter().enumerate() {
                let is_unused = matches!(class.node, Node::Union(_)) && audience == Audience::Editors;
                let names = [class.name.as_str(), &class.companion];
                let names = &names[..if class.companion.is_empty() || is_unused { 1 } else { 2 }];
                classes.add_file(&class.namespace, names, Content::Class { model, class: index });
            }
        }
        Self { models, ..classes }
    }

    fn add_file(&mut self, namespace: &str, names: &[&str], content: Content) {
        let class_names: Vec<_> = names.iter().map(|name| format!("{}\\{name}", full_namespace(namespace))).collect();
        // The schema's own `net.pid` also serves the built-in header.
        if self.find(&class_names[0]).is_none() {
            self.index.extend(class_names.iter().map(|name| (name.to_ascii_lowercase(), self.files.len())));
            self.files.push(File { class_names, content });
        }
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    /// The file that declares a fully qualified class. As in PHP, case does not matter.
    pub fn find(&self, class_name: &str) -> Option<&File> {
        self.index.get(&class_name.trim_start_matches('\\').to_ascii_lowercase()).map(|&index| &self.files[index])
    }

    /// The PHP source of one of [`files`](Self::files), from `<?php` on.
    pub fn source(&self, file: &File) -> String {
        let namespace = file.class_names[0].rsplit_once('\\').expect("every class is under VK\\TL").0;
        let mut code = Code::default();
        code.line("<?php");
        for line in [format!("// {}", output::MARK), format!("namespace {namespace};"), "use VK\\TL;".to_owned()] {
            code.line(line);
            code.gap();
        }
        match file.content {
            Content::Class { model, class } => {
                class::write(&self.models[model], &self.models[model].classes[class], self.audience, &mut code);
            }
            Content::Base(base) => {
                let Model { layout, classes, .. } = &self.models[0];
                let functions = classes.iter().filter_map(|class| {
                    let Node::Record(id) = class.node else { return None };
                    let function = Some(layout[id].combinator).filter(|_| layout[id].result.is_some())?;
                    Some((function.tag, class, function.has_annotation("kphp")))
                });
                base.write(self.audience, &self.models, functions, &mut code);
            }
        }
        code.finish()
    }

    /// Writes all files under `folder`. Files generated earlier that are no longer needed are deleted; no other file is
    /// ever deleted or overwritten.
    pub fn write_to(&self, folder: &Path) -> Result<(), Error> {
        let files: Vec<_> = self.files.iter().map(|file| (file.path(), self.source(file))).collect();
        output::write_tree(folder, &files, Path::new("VK/TL"))
    }
}

fn full_namespace(under_root: &str) -> String {
    if under_root.is_empty() { "VK\\TL".to_owned() } else { format!("VK\\TL\\{under_root}") }
}

/// Writes the schema's `comment` and our `tags`. The comment can neither end the block nor add a tag.
fn write_doc(code: &mut Code, comment: &str, tags: &[&str]) {
    let text = comment_lines(comment).map(|line| line.replace("*/", "*&#47;").replace('@', "&#64;"));
    match &text.chain(tags.iter().map(|&tag| tag.to_owned())).collect::<Vec<_>>()[..] {
        [] => {}
        [line] => code.line(format!("/** {line} */")),
        lines => {
            code.line("/**");
            lines.iter().for_each(|line| code.line(format!(" * {line}")));
            code.line(" */");
        }
    }
}
