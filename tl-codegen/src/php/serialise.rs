//! The methods that store and fetch, in plain static PHP.

use tine_tl_layout::{Argument, Mask, Nat, NatSource, Node, Record, RecordId, Scalar, Shape, UnionId};
use tine_tl_wire::DEFAULT_MAX_DEPTH;

use super::model::{Class, Model, Reference, number_nats};
use crate::text::{Code, join};

const STORING: i32 = -2000;
const FETCHING: i32 = -1000;
const UNKNOWN_FUNCTION: i32 = -2000;

const RESET_ELEMENTS: &str = "TL\\TineElements::reset();";

pub fn write_interface_methods(class: &Class, code: &mut Code) {
    for (form, arguments) in class.forms.iter().enumerate() {
        code.gap();
        code.line(format!("{};", store_signature(form, arguments)));
    }
}

/// An interface can have no static method with a body, so a class beside it picks the constructor.
pub fn write_union_reader(model: &Model, class: &Class, id: UnionId, code: &mut Code) {
    let union = &model.layout[id];
    code.gap();
    code.open(format!("final class {}", class.companion));
    for (form, arguments) in class.forms.iter().enumerate() {
        let passed = join(fetch_parameters(arguments).iter().map(|(_, name)| name), ", ");
        let fetch = |id| {
            let Reference { class, form, .. } = model.reference(Node::Record(id), arguments);
            format!("return {}::{}({passed});", class.path(), method("tineFetch", form))
        };
        let (default, tagged): (Vec<RecordId>, Vec<_>) =
            union.variants.iter().partition(|&&id| model.layout[id].combinator.is_default());
        code.gap();
        code.open(fetch_signature(class, form, arguments));
        code.line(if default.is_empty() {
            "$tag = \\fetch_nat();"
        } else {
            "$tag = \\fetch_remaining() >= 4 ? \\fetch_lookup_nat() : 0;"
        });
        let skip = if default.is_empty() { "" } else { "\\fetch_nat(); " };
        write_switch(tagged.iter().map(|&id| (model.layout[id].combinator.tag, format!("{skip}{}", fetch(id)))), code);
        code.line(
            default
                .first()
                .map_or_else(|| unknown_tag(&format!("a constructor of {}", union.name), FETCHING), |&id| fetch(id)),
        );
        code.close();
    }
    code.close();
}

/// A static method that reads a request for one of `functions`: a whole message, or a field of one.
pub fn write_request_reader<'a>(is_message: bool, functions: impl Iterator<Item = (u32, &'a Class)>, code: &mut Code) {
    let (signature, depth) = if is_message { ("fetchRequest()", "0") } else { ("fetch(int $depth)", "$depth") };
    code.open(format!("public static function {signature}: TL\\RpcFunction"));
    if is_message {
        code.line(RESET_ELEMENTS);
    }
    code.line("$tag = \\fetch_nat();");
    write_switch(functions.map(|(tag, class)| (tag, format!("return {}::tineFetch({depth});", class.path()))), code);
    let expected = if is_message { "a known function with @kphp" } else { "a known function" };
    code.line(unknown_tag(expected, UNKNOWN_FUNCTION));
    code.close();
}

fn write_switch(cases: impl Iterator<Item = (u32, String)>, code: &mut Code) {
    code.open("switch ($tag)");
    cases.for_each(|(tag, statements)| code.line(format!("case {tag:#010x}: {statements}")));
    code.close();
}

fn unknown_tag(expected: &str, error_code: i32) -> String {
    format!("throw new \\TineTlException('Tag ' . \\dechex($tag) . ' is not {expected}', {error_code});")
}

/// `is_boxed` says that the record stores its tag. Its reader never fetches it.
pub fn write_record_methods(model: &Model, class: &Class, id: RecordId, is_boxed: bool, code: &mut Code) {
    let record = &model.layout[id];
    for (form, arguments) in class.forms.iter().enumerate() {
        // A function's only parameter is that of `!X`, which its serialisers need not be told.
        let declared = if record.result.is_some() { &[][..] } else { arguments };
        code.gap();
        code.open(store_signature(form, declared));
        if is_boxed && !record.combinator.is_default() {
            code.line(format!("\\store_nat({:#010x});", record.combinator.tag));
        }
        Body::new(model, record, arguments, code).store_fields();
        code.close();

        code.gap();
        code.open(fetch_signature(class, form, declared));
        Body::new(model, record, arguments, code).fetch_fields(class);
        code.close();
    }
    if let Some(result) = &record.result {
        write_result_methods(model, class, record, &model.concrete(result, &class.forms[0]), code);
    }
}

fn write_result_methods(model: &Model, class: &Class, record: &Record, result: &Shape, code: &mut Code) {
    let result_class = class.companion_path();
    let place = format!("the result of {}", record.name);

    code.gap();
    code.open("public function tineFetchResult(): TL\\RpcFunctionReturnResult");
    code.line(RESET_ELEMENTS);
    let mut body = Body::new(model, record, &class.forms[0], code);
    body.bind_request(result);
    body.place.clone_from(&place);
    body.depth = "0";
    let value = body.fetch(result);
    code.line(format!("$result = new {result_class}();"));
    code.line(format!("$result->value = {value};"));
    code.line("return $result;");
    code.close();

    code.gap();
    code.open("public function tineStoreResult(TL\\RpcFunctionReturnResult $result): void");
    let mut body = Body::new(model, record, &class.forms[0], code);
    body.bind_request(result);
    body.place = place;
    body.refuse_if(&format!("!($result instanceof {result_class})"), "has the class of another function", STORING);
    body.store(result, "$result->value");
    code.close();
}

fn method(name: &str, form: usize) -> String {
    if form == 0 { name.to_owned() } else { format!("{name}{}", form + 1) }
}

/// Whether a result of `!X` is among `arguments`, so that the serialisers need its request.
fn needs_query(arguments: &[Argument]) -> bool {
    let mut found = false;
    for shape in arguments.iter().filter_map(Argument::shape) {
        shape.walk(&mut |shape| found |= matches!(shape, Shape::Param(_)));
    }
    found
}

fn store_parameters(arguments: &[Argument]) -> Vec<(&'static str, String)> {
    let nats = (0..number_nats(arguments).1.len()).map(|index| ("int", format!("$nat{index}")));
    nats.chain(needs_query(arguments).then(|| ("TL\\RpcFunction", "$query".to_owned()))).collect()
}

fn fetch_parameters(arguments: &[Argument]) -> Vec<(&'static str, String)> {
    [("int", "$depth".to_owned())].into_iter().chain(store_parameters(arguments)).collect()
}

fn declare(parameters: Vec<(&str, String)>) -> String {
    join(parameters.iter().map(|(ty, name)| format!("{ty} {name}")), ", ")
}

fn store_signature(form: usize, arguments: &[Argument]) -> String {
    format!("public function {}({}): void", method("tineStore", form), declare(store_parameters(arguments)))
}

fn fetch_signature(class: &Class, form: usize, arguments: &[Argument]) -> String {
    let (name, parameters) = (method("tineFetch", form), declare(fetch_parameters(arguments)));
    format!("public static function {name}({parameters}): {}", class.path())
}

/// The statements of one method.
struct Body<'a> {
    model: &'a Model<'a>,
    record: &'a Record<'a>,
    arguments: &'a [Argument],
    code: &'a mut Code,
    /// What is being stored or fetched, for messages.
    place: String,
    /// The depth of the objects that this method fetches.
    depth: &'static str,
    variables: usize,
}

impl<'a> Body<'a> {
    fn new(model: &'a Model<'a>, record: &'a Record<'a>, arguments: &'a [Argument], code: &'a mut Code) -> Self {
        Self { model, record, arguments, code, place: record.name.clone(), depth: "$depth + 1", variables: 0 }
    }

    fn shapes(&self) -> Vec<Shape> {
        self.record.fields.iter().map(|field| self.model.concrete(&field.shape, self.arguments)).collect()
    }

    fn store_fields(&mut self) {
        self.bind_nats();
        for (field, shape) in std::iter::zip(&self.record.fields, self.shapes()) {
            self.place = format!("{}.{}", self.record.name, field.name);
            let value = format!("$this->{}", field.name);
            let Some(mask) = field.mask else {
                self.store(&shape, &value);
                continue;
            };
            let is_flag = *shape.untagged() == Shape::Unit;
            // A mask from outside selects among the fields, as when a server answers; the value's own must agree.
            if matches!(mask.nat, NatSource::Field(_)) {
                let present = if is_flag { value.clone() } else { format!("{value} !== null") };
                let problem = format!("is set, but bit {} of its mask is not", mask.bit);
                self.refuse_if(&format!("{present} && {} === 0", self.bit(mask)), &problem, STORING);
            }
            if shape != Shape::Unit {
                self.code.open(format!("if ({} !== 0)", self.bit(mask)));
                let value = self.bind(&value);
                if !is_flag && !matches!(shape.untagged(), Shape::Maybe { .. }) {
                    let problem = format!("is null, but bit {} of its mask is set", mask.bit);
                    self.refuse_if(&format!("{value} === null"), &problem, STORING);
                }
                self.store(&shape, &value);
                self.code.close();
            }
        }
    }

    fn fetch_fields(&mut self, class: &Class) {
        let shapes = self.shapes();
        let mut nests = false;
        for shape in &shapes {
            shape.walk(&mut |shape| nests |= Node::of(shape).is_some() || matches!(shape, Shape::Call(_)));
        }
        if nests {
            let problem = format!("is nested deeper than the limit of {DEFAULT_MAX_DEPTH}");
            self.refuse_if(&format!("$depth >= {DEFAULT_MAX_DEPTH}"), &problem, FETCHING);
        }
        self.code.line(format!("$object = new {}();", class.path()));
        for (index, (field, shape)) in std::iter::zip(&self.record.fields, shapes).enumerate() {
            self.place = format!("{}.{}", self.record.name, field.name);
            let mut target = format!("$object->{}", field.name);
            if field.shape == Shape::Scalar(Scalar::Nat) {
                target = format!("{target} = $field{index}");
                if field.mask.is_some() {
                    self.code.line(format!("$field{index} = 0;"));
                }
            }
            if let Some(mask) = field.mask {
                self.code.open(format!("if ({} !== 0)", self.bit(mask)));
            }
            let value = self.fetch(&shape);
            self.code.line(format!("{target} = {value};"));
            if field.mask.is_some() {
                self.code.close();
            }
        }
        self.code.line("return $object;");
    }

    /// Puts the `#` fields of `$this` in variables. One that is masked and absent counts as 0.
    fn bind_nats(&mut self) {
        for (index, field) in self.record.fields.iter().enumerate() {
            if field.shape == Shape::Scalar(Scalar::Nat) {
                let value = format!("(int)$this->{}", field.name);
                self.code.line(match field.mask {
                    Some(mask) => format!("$field{index} = {} !== 0 ? {value} : 0;", self.bit(mask)),
                    None => format!("$field{index} = {value};"),
                });
            }
        }
    }

    fn bind_request(&mut self, result: &Shape) {
        let result = [Argument::Shape(result.clone())];
        if number_nats(&result).1.iter().any(|nat| matches!(nat, Nat::Var(..))) {
            self.bind_nats();
        }
        if let Some(index) = self.record.call_field().filter(|_| needs_query(&result)) {
            self.code.line(format!("$query = $this->{};", self.record.fields[index].name));
            self.refuse_if("!($query instanceof TL\\RpcFunction)", "holds no request", STORING);
        }
    }

    fn store(&mut self, shape: &Shape, value: &str) {
        match shape {
            Shape::Unit => {}
            Shape::Scalar(scalar) => match built_in(*scalar) {
                // `store_int` also takes tags, which are unsigned.
                Ok("int") => self.code.line(format!("\\store_int32({value});")),
                Ok(name) => self.code.line(format!("\\store_{name}({value});")),
                Err(size) => {
                    self.refuse_if(&format!("\\strlen({value}) !== {size}"), &format!("must be {size} bytes"), STORING);
                    self.code.line(format!("\\store_raw({value});"));
                }
            },
            Shape::Bool { false_tag, true_tag } => {
                self.code.line(format!("\\store_nat({value} ? {true_tag:#010x} : {false_tag:#010x});"));
            }
            Shape::Tagged(tag, inner) => {
                self.code.line(format!("\\store_nat({tag:#010x});"));
                self.store(inner, value);
            }
            Shape::Vector(element) => self.store_array(value, None, None, element),
            Shape::Tuple(count, element) => self.store_array(value, Some(*count), None, element),
            Shape::Dictionary { key, value: element } => self.store_array(value, None, Some(key), element),
            Shape::Maybe { none_tag, some_tag, value: inner } => {
                let value = self.bind(value);
                self.code.line(format!("\\store_nat({value} === null ? {none_tag:#010x} : {some_tag:#010x});"));
                self.code.open(format!("if ({value} !== null)"));
                self.store(inner, &value);
                self.code.close();
            }
            Shape::Union(id, _) if *id == self.model.layout.any_object() => {
                self.code.line(format!("\\store_raw({value});"));
            }
            Shape::Param(_) => {
                let value = self.bind_instance(value, "TL\\RpcFunctionReturnResult");
                self.code.line(format!("$query->tineStoreResult({value});"));
            }
            _ => {
                let (class, call) = match self.class_of(shape) {
                    Some((reference, passed)) => (
                        reference.class.path(),
                        format!("{}({})", method("tineStore", reference.form), join(passed, ", ")),
                    ),
                    None => ("TL\\RpcFunction".to_owned(), "tineStore()".to_owned()),
                };
                let value = self.bind_instance(value, &class);
                self.code.line(format!("{value}->{call};"));
            }
        }
    }

    fn store_array(&mut self, value: &str, count: Option<Nat>, key: Option<&Shape>, element: &Shape) {
        let array = self.bind(value);
        self.refuse_if(&format!("!\\is_array({array})"), "must be an array", STORING);
        match count {
            Some(count) => {
                let differs = format!("\\count({array}) !== {}", self.nat(count));
                self.refuse_if(&differs, "has more or fewer elements than its count", STORING);
            }
            None => self.code.line(format!("\\store_nat(\\count({array}));")),
        }
        let item = self.variable("item");
        match key {
            Some(key) => {
                let name = self.variable("key");
                self.code.open(format!("foreach ({array} as {name} => {item})"));
                // PHP has turned keys such as "12" into integers.
                let cast = if *key.untagged() == Shape::Scalar(Scalar::String) { "(string)" } else { "" };
                self.store(key, &format!("{cast}{name}"));
            }
            None => self.code.open(format!("foreach ({array} as {item})")),
        }
        self.store(element, &item);
        self.code.close();
    }

    /// Gives an expression, which must be evaluated before anything else is fetched.
    fn fetch(&mut self, shape: &Shape) -> String {
        match shape {
            Shape::Unit => "true".to_owned(),
            Shape::Scalar(scalar) => {
                built_in(*scalar).map_or_else(|size| format!("\\fetch_raw({size})"), |name| format!("\\fetch_{name}()"))
            }
            Shape::Bool { false_tag, true_tag } => self.fetch_either("Bool", *false_tag, *true_tag),
            Shape::Tagged(tag, inner) => {
                let problem = format!("does not start with the tag {tag:08x}");
                self.refuse_if(&format!("\\fetch_nat() !== {tag:#010x}"), &problem, FETCHING);
                self.fetch(inner)
            }
            Shape::Vector(element) => self.fetch_array("\\fetch_nat()", None, element),
            Shape::Tuple(count, element) => self.fetch_array(&self.nat(*count), None, element),
            Shape::Dictionary { key, value } => self.fetch_array("\\fetch_nat()", Some(key), value),
            Shape::Maybe { none_tag, some_tag, value } => {
                let (is_some, maybe) = (self.fetch_either("Maybe", *none_tag, *some_tag), self.variable("maybe"));
                self.code.line(format!("{maybe} = null;"));
                self.code.open(format!("if ({is_some})"));
                let value = self.fetch(value);
                self.code.line(format!("{maybe} = {value};"));
                self.code.close();
                maybe
            }
            Shape::Union(id, _) if *id == self.model.layout.any_object() => {
                "\\fetch_raw(\\fetch_remaining())".to_owned()
            }
            Shape::Param(_) => "$query->tineFetchResult()".to_owned(),
            _ => match self.class_of(shape) {
                Some((Reference { class, form, .. }, mut passed)) => {
                    let reader =
                        if matches!(class.node, Node::Union(_)) { class.companion_path() } else { class.path() };
                    passed.insert(0, self.depth.to_owned());
                    format!("{reader}::{}({})", method("tineFetch", form), join(passed, ", "))
                }
                None => format!("TL\\TineFunctions::fetch({})", self.depth),
            },
        }
    }

    /// Fetches one of two tags, and gives the test for the `second`.
    fn fetch_either(&mut self, type_name: &str, first: u32, second: u32) -> String {
        let tag = self.variable("tag");
        self.code.line(format!("{tag} = \\fetch_nat();"));
        let is_neither = format!("{tag} !== {first:#010x} && {tag} !== {second:#010x}");
        self.refuse_if(&is_neither, &format!("does not start with a tag of {type_name}"), FETCHING);
        format!("{tag} === {second:#010x}")
    }

    fn fetch_array(&mut self, count: &str, key: Option<&Shape>, element: &Shape) -> String {
        let (array, left) = (self.variable("array"), self.variable("left"));
        let is_unbounded = key.is_none() && self.model.may_be_empty(element);
        let count = if is_unbounded { &format!("TL\\TineElements::claim({count})") } else { count };
        self.code.line(format!("{array} = [];"));
        self.code.open(format!("for ({left} = {count}; {left} > 0; {left}--)"));
        let key = key.map(|key| {
            let key = self.fetch(key);
            self.bind(&key)
        });
        let value = self.fetch(element);
        self.code.line(format!("{array}[{}] = {value};", key.unwrap_or_default()));
        self.code.close();
        array
    }

    /// The class of `shape` and what to pass to its serialisers; `None` if it is a request for any function.
    fn class_of(&self, shape: &Shape) -> Option<(Reference<'a>, Vec<String>)> {
        let (node, arguments) = Node::of(shape).filter(|(node, _)| !self.model.is_any(*node))?;
        let reference = self.model.reference(node, arguments);
        let nats = reference.nats.iter().map(|&nat| self.nat(nat));
        let passed = nats.chain(needs_query(arguments).then(|| "$query".to_owned())).collect();
        Some((reference, passed))
    }

    fn nat(&self, nat: Nat) -> String {
        match nat {
            Nat::Const(value) => value.to_string(),
            Nat::Var(NatSource::Param(index), 0) => format!("$nat{index}"),
            Nat::Var(NatSource::Field(index), 0) => format!("$field{index}"),
            Nat::Var(source, plus) => format!("({} + {plus})", self.nat(Nat::Var(source, 0))),
        }
    }

    fn bit(&self, mask: Mask) -> String {
        format!("({} & {:#x})", self.nat(Nat::Var(mask.nat, 0).substitute(self.arguments)), 1_u32 << mask.bit)
    }

    /// Each variable has one type, which is what lets the compiler keep it unboxed.
    fn variable(&mut self, role: &str) -> String {
        self.variables += 1;
        format!("${role}{}", self.variables)
    }

    fn bind(&mut self, value: &str) -> String {
        if value.starts_with('$') && value[1..].chars().all(char::is_alphanumeric) {
            return value.to_owned();
        }
        let variable = self.variable("value");
        self.code.line(format!("{variable} = {value};"));
        variable
    }

    fn bind_instance(&mut self, value: &str, class: &str) -> String {
        let value = self.bind(value);
        let name = class.rsplit('\\').next().unwrap_or(class);
        self.refuse_if(&format!("!({value} instanceof {class})"), &format!("must be an instance of {name}"), STORING);
        value
    }

    /// Schema names hold only letters, digits, `_` and `.`, so they are safe between quotes.
    fn refuse_if(&mut self, condition: &str, problem: &str, error_code: i32) {
        let throw = format!("throw new \\TineTlException('{} {problem}', {error_code});", self.place);
        self.code.block(format!("if ({condition})"), throw);
    }
}

/// The ending of the built-ins for `scalar`, or its size if it is raw bytes.
fn built_in(scalar: Scalar) -> Result<&'static str, usize> {
    match scalar {
        Scalar::Nat => Ok("nat"),
        Scalar::Int => Ok("int"),
        Scalar::Long => Ok("long"),
        Scalar::Float => Ok("float"),
        Scalar::Double => Ok("double"),
        Scalar::String => Ok("string"),
        Scalar::Int128 => Err(16),
        Scalar::Int256 => Err(32),
    }
}
