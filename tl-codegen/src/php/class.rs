//! The declarations of classes and interfaces, as KPHP's `tl2php` names and shapes them.

use heck::ToUpperCamelCase;
use tine_tl_layout::{NatSource, Node, Record, RecordId, Scalar, Shape, Slot, UnionId};
use tine_tl_schema::TypeKind;

use super::model::{Class, Model, claim_ignoring_case, or_null};
use super::{Audience, MARKER, serialise, write_doc};
use crate::text::{Code, NameScope, join};

/// Names that a parameter cannot have.
const RESERVED_VARIABLES: &[&str] = &["this", "GLOBALS"];

/// A public field as it is declared.
pub struct Member<'a> {
    pub name: &'a str,
    pub doc: &'a str,
    pub doc_type: &'a str,
    pub default: &'a str,
    pub in_constructor: bool,
}

struct Property<'a> {
    slot: &'a Slot<'a>,
    doc_type: String,
    default: &'static str,
    is_maybe: bool,
}

impl<'a> Property<'a> {
    fn member(&self) -> Member<'_> {
        let Self { slot, doc_type, default, .. } = self;
        Member { name: &slot.name, doc: slot.doc, doc_type, default, in_constructor: slot.mask.is_none() }
    }

    fn new(model: &Model, slot: &'a Slot<'a>, shape: &Shape) -> Self {
        let doc_type = model.doc_type(shape);
        let (doc_type, default) = match slot.mask {
            Some(_) if *shape.untagged() == Shape::Unit => (doc_type, "false"),
            Some(_) => (or_null(doc_type), "null"),
            None => (doc_type, default_value(model, shape)),
        };
        Self { slot, doc_type, default, is_maybe: matches!(shape.untagged(), Shape::Maybe { .. }) }
    }
}

fn default_value(model: &Model, shape: &Shape) -> &'static str {
    match shape.untagged() {
        Shape::Scalar(Scalar::Nat | Scalar::Int | Scalar::Long) => "0",
        Shape::Scalar(Scalar::Float | Scalar::Double) => "0.0",
        Shape::Scalar(_) => "''",
        Shape::Union(id, _) if *id == model.layout.any_object() => "''",
        Shape::Unit => "true",
        Shape::Bool { .. } => "false",
        Shape::Vector(_) | Shape::Tuple(..) | Shape::Dictionary { .. } => "[]",
        _ => "null",
    }
}

pub fn write(model: &Model, class: &Class, audience: Audience, code: &mut Code) {
    match class.node {
        Node::Record(id) => write_record(model, class, id, audience, code),
        Node::Union(id) => write_interface(model, class, id, audience, code),
    }
}

fn write_interface(model: &Model, class: &Class, id: UnionId, audience: Audience, code: &mut Code) {
    let union = &model.layout[id];
    write_doc(code, union.doc, &[MARKER]);
    code.open(format!("interface {}", class.name));
    let variant = |&id| format!("{}::class", model.reference(Node::Record(id), &class.forms[0]).class.path());
    code.line(format!("const CONSTRUCTORS = [{}];", join(union.variants.iter().map(variant), ", ")));
    if audience == Audience::Compiler {
        serialise::write_interface_methods(class, code);
    }
    code.close();
    if audience == Audience::Compiler {
        serialise::write_union_reader(model, class, id, code);
    }
}

fn write_record(model: &Model, class: &Class, id: RecordId, audience: Audience, code: &mut Code) {
    let record = &model.layout[id];
    let arguments = &class.forms[0];
    let interface = match record.combinator.constructs() {
        _ if record.is_item => None,
        Some(ty) if model.layout.schema()[ty].kind != TypeKind::Union => None,
        Some(ty) => Some(model.reference(Node::Union(ty.into()), arguments).class.path()),
        None => Some("TL\\RpcFunction".to_owned()),
    };
    let property = |slot| Property::new(model, slot, &model.concrete(&slot.shape, arguments));
    let properties: Vec<_> = record.fields.iter().map(property).collect();
    let result = record.result.as_ref().map(|result| model.concrete(result, arguments));

    write_doc(code, if record.is_item { "" } else { &record.combinator.doc }, &[MARKER]);
    let implements = interface.as_ref().map(|path| format!(" implements {path}")).unwrap_or_default();
    code.open(format!("class {}{implements}", class.name));
    let bits = write_bit_constants(&properties, code);
    write_members(&properties.iter().map(Property::member).collect::<Vec<_>>(), code);
    write_mask_methods(record, &properties, &bits, code);
    if let Some(result) = &result {
        write_function_members(model, class, record, result, code);
    }
    if audience == Audience::Compiler {
        serialise::write_record_methods(model, class, id, interface.is_some(), code);
    }
    code.close();

    if let Some(result) = &result {
        code.gap();
        write_doc(code, "", &[MARKER]);
        code.open(format!("class {} implements TL\\RpcFunctionReturnResult", class.companion));
        write_doc(code, "", &[&format!("@var {}", model.doc_type(result))]);
        code.line(format!("public $value = {};", default_value(model, result)));
        code.close();
    }
}

/// Gives the name of each field's constant, which is empty if it has no mask.
fn write_bit_constants(properties: &[Property], code: &mut Code) -> Vec<String> {
    let mut scope = NameScope::default();
    let constant = |Property { slot, .. }: &Property| {
        let Some(mask) = slot.mask else { return String::new() };
        let name = claim_ignoring_case(&mut scope, &format!("BIT_{}_{}", slot.name.to_ascii_uppercase(), mask.bit));
        code.line(format!("const {name} = 1 << {};", mask.bit));
        name
    };
    properties.iter().map(constant).collect()
}

/// The public fields, and the constructor.
pub fn write_members(members: &[Member], code: &mut Code) {
    for Member { name, doc, doc_type, default, .. } in members {
        code.gap();
        write_doc(code, doc, &[&format!("@var {doc_type}")]);
        code.line(format!("public ${name} = {default};"));
    }
    let mut scope = NameScope::reserving(RESERVED_VARIABLES);
    let taken = members.iter().filter(|member| member.in_constructor);
    let taken: Vec<_> =
        taken.map(|member| (member, scope.claim(&[member.name, &format!("{}_", member.name)]))).collect();
    let tags: Vec<_> = taken.iter().map(|(member, name)| format!("@param {} ${name}", member.doc_type)).collect();
    code.gap();
    write_doc(code, "", &tags.iter().map(String::as_str).collect::<Vec<_>>());
    let parameters = taken.iter().map(|(member, name)| format!("${name} = {}", member.default));
    code.open(format!("public function __construct({})", join(parameters, ", ")));
    taken.iter().for_each(|(member, name)| code.line(format!("$this->{} = ${name};", member.name)));
    code.close();
}

/// `calculateFieldsMask()`, for each nat that is a mask.
fn write_mask_methods(record: &Record, properties: &[Property], constants: &[String], code: &mut Code) {
    let mut scope = NameScope::default();
    let params = record.params.iter().enumerate().map(|(index, param)| (NatSource::Param(index), &param.name));
    let fields = record.fields.iter().enumerate().map(|(index, field)| (NatSource::Field(index), &field.name));
    for (nat, name) in params.chain(fields) {
        let under = std::iter::zip(properties, constants).filter_map(|(property, constant)| {
            Some((property, constant, property.slot.mask.filter(|m| m.nat == nat)?.bit))
        });
        let under: Vec<_> = under.collect();
        if under.is_empty() {
            continue;
        }
        let maybes = under.iter().filter(|(property, ..)| property.is_maybe);
        let parameters = maybes.map(|(property, ..)| format!("bool $has_{}", property.slot.name));
        let method = claim_ignoring_case(&mut scope, &format!("calculate{}", name.to_upper_camel_case()));
        code.gap();
        code.open(format!("public function {method}({}): int", join(parameters, ", ")));
        code.line("$mask = 0;");
        for bit in 0..32 {
            let mut sharing = under.iter().filter(|(.., own)| *own == bit).peekable();
            let Some((_, constant, _)) = sharing.peek() else { continue };
            let statement = format!("$mask |= self::{constant};");
            let present = sharing.map(|(Property { slot, default, is_maybe, .. }, ..)| match *default {
                _ if *is_maybe => format!("$has_{}", slot.name),
                "false" => format!("$this->{}", slot.name),
                _ => format!("$this->{} !== null", slot.name),
            });
            code.block(format!("if ({})", join(present, " && ")), statement);
        }
        code.line("return $mask;");
        code.close();
    }
}

fn write_function_members(model: &Model, class: &Class, record: &Record, result: &Shape, code: &mut Code) {
    let (result_class, doc_type) = (class.companion_path(), model.doc_type(result));
    let returns = format!("@return {doc_type}");
    code.gap();
    code.line(format!("private const RESULT = {result_class}::class;"));

    code.gap();
    write_doc(code, "", &["@param TL\\RpcFunctionReturnResult|null $function_return_result", &returns]);
    code.open("public static function functionReturnValue($function_return_result)");
    code.block(
        format!("if ($function_return_result instanceof {result_class})"),
        "return $function_return_result->value;",
    );
    code.line(format!("warning('This is not a result of {}');", record.name));
    code.line(format!("return {};", default_value(model, result)));
    code.close();

    code.gap();
    write_doc(code, "", &[&returns]);
    code.block(
        "public static function result(TL\\RpcResponse $response)",
        "return self::functionReturnValue($response->getResult());",
    );

    if record.combinator.has_annotation("kphp") {
        code.gap();
        write_doc(code, "", &[&format!("@param {doc_type} $value")]);
        code.open(format!("public static function createRpcServerResponse($value): {result_class}"));
        code.line(format!("$result = new {result_class}();"));
        code.line("$result->value = $value;");
        code.line("return $result;");
        code.close();
    }
    for (signature, value) in [
        ("getTLFunctionName(): string", format!("'{}'", record.name)),
        ("getTLFunctionMagic(): int", format!("{:#010x}", record.combinator.tag)),
        ("typedStore(): ?TL\\RpcFunctionFetcher", "null".to_owned()),
        ("typedFetch(): ?TL\\RpcFunctionFetcher", "null".to_owned()),
    ] {
        code.gap();
        code.block(format!("public function {signature}"), format!("return {value};"));
    }
}
