//! Which PHP classes a schema needs, and which wire forms each of them has.
//!
//! A class stands for a type with its type arguments as PHP sees them. PHP sees neither boxing nor the difference between
//! a vector and a tuple, so one class may have several *forms*, each with its own pair of serialisers.

use std::collections::{HashMap, HashSet};

use tine_tl_layout::{Argument, Layout, Nat, NatSource, Node, RecordId, Scalar, Shape};
use tine_tl_schema::{Schema, TypeKind, split_name};

use crate::text::NameScope;

/// Words that PHP refuses as the name of a class.
const RESERVED: &str = "abstract and array as bool break callable case catch class clone const continue declare default \
    die do echo else elseif empty enddeclare endfor endforeach endif endswitch endwhile eval exit extends false final \
    finally float fn for foreach function global goto if implements include include_once instanceof insteadof int \
    interface isset iterable list match mixed namespace never new null object or parent print private protected public \
    readonly require require_once return self static string switch throw tl trait true try unset use var void while xor \
    yield";

const RESPONSE_CLASSES: [&str; 3] = ["rpcResponseOk", "rpcResponseHeader", "rpcResponseError"];

/// A class or an interface.
pub struct Class {
    pub node: Node,
    /// Under `VK\TL`, such as `shop\Types`.
    pub namespace: String,
    pub name: String,
    /// The type arguments of each form. Their nats are numbered from 0, and are the parameters of its serialisers.
    pub forms: Vec<Vec<Argument>>,
    /// The name of a function's result class, or of the class that reads an interface's values.
    pub companion: String,
}

impl Class {
    /// As code with `use VK\TL;` names it.
    pub fn path(&self) -> String {
        format!("TL\\{}\\{}", self.namespace, self.name)
    }

    pub fn companion_path(&self) -> String {
        format!("TL\\{}\\{}", self.namespace, self.companion)
    }
}

/// A use of a class in one of its forms.
pub struct Reference<'a> {
    pub class: &'a Class,
    pub form: usize,
    pub nats: Vec<Nat>,
}

pub struct Model<'s> {
    pub layout: Layout<'s>,
    pub classes: Vec<Class>,
    by_type: HashMap<(Node, String), usize>,
    by_form: HashMap<(Node, Vec<Argument>), (usize, usize)>,
    /// Records that have no class: their only field takes their place.
    flattened: HashSet<RecordId>,
    base_names: HashMap<Node, (String, String)>,
    /// By namespace, in lower case as PHP compares them.
    scopes: HashMap<String, NameScope>,
}

impl<'s> Model<'s> {
    pub fn new(schema: &'s Schema) -> Self {
        let mut model = Self {
            layout: Layout::new(schema),
            classes: Vec::new(),
            by_type: HashMap::new(),
            by_form: HashMap::new(),
            flattened: HashSet::new(),
            base_names: HashMap::new(),
            scopes: HashMap::new(),
        };
        model.find_flattened();
        model.name_everything();
        model
    }

    /// Adds the classes of `root` and of all that it reaches.
    pub fn add(&mut self, root: RecordId) {
        let mut pending = vec![(Node::Record(root), Argument::passing_on(&self.layout[root].params))];
        while let Some((node, arguments)) = pending.pop() {
            let (arguments, _) = number_nats(&arguments);
            if self.by_form.contains_key(&(node, arguments.clone())) {
                continue;
            }
            match node {
                Node::Union(id) => {
                    pending.extend(self.layout[id].variants.iter().map(|&id| (Node::Record(id), arguments.clone())));
                }
                Node::Record(id) => {
                    let record = &self.layout[id];
                    for shape in record.fields.iter().map(|field| &field.shape).chain(&record.result) {
                        self.concrete(shape, &arguments).walk(&mut |shape| {
                            let used = Node::of(shape).filter(|(node, _)| !self.is_any(*node));
                            pending.extend(used.map(|(node, arguments)| (node, arguments.to_vec())));
                        });
                    }
                }
            }
            let class = self.class_for(node, &arguments);
            self.by_form.insert((node, arguments.clone()), (class, self.classes[class].forms.len()));
            self.classes[class].forms.push(arguments);
        }
    }

    /// The class of a record or a union, in a shape that came from [`concrete`](Self::concrete).
    pub fn reference(&self, node: Node, arguments: &[Argument]) -> Reference<'_> {
        let (arguments, nats) = number_nats(arguments);
        let (class, form) = self.by_form[&(node, arguments)];
        Reference { class: &self.classes[class], form, nats }
    }

    /// `shape` with `arguments` filled in and flattened types replaced. A parameter that remains is the result of `!X`.
    pub fn concrete(&self, shape: &Shape, arguments: &[Argument]) -> Shape {
        self.flatten(shape.substitute(arguments))
    }

    fn flatten(&self, mut shape: Shape) -> Shape {
        if let Shape::Record(id, arguments) = &shape
            && self.flattened.contains(id)
        {
            return self.concrete(&self.layout[*id].fields[0].shape, arguments);
        }
        for inner in shape.parts_mut() {
            *inner = self.flatten(std::mem::replace(inner, Shape::Unit));
        }
        shape
    }

    pub fn is_any(&self, node: Node) -> bool {
        [self.layout.any_object(), self.layout.any_function()].map(Node::Union).contains(&node)
    }

    /// The type in PHPDoc.
    pub fn doc_type(&self, shape: &Shape) -> String {
        self.spell(shape, &|node, arguments| self.reference(node, arguments).class.path(), &|wrapper, inner| {
            match wrapper {
                Wrapper::Array if inner.ends_with("|null") => format!("({inner})[]"),
                Wrapper::Array => format!("{inner}[]"),
                Wrapper::Maybe => or_null(inner),
            }
        })
    }

    /// What `arguments` add to the name of a generic's class.
    fn suffix(&self, arguments: &[Argument]) -> String {
        let class = |node: Node, arguments: &[Argument]| {
            let name = match node {
                Node::Record(id) => match self.layout[id].combinator.constructs() {
                    Some(ty) if !self.layout[id].is_item => &self.layout.schema()[ty].name,
                    _ => &self.layout[id].name,
                },
                Node::Union(id) => self.layout[id].name,
            };
            name.replace('.', "_") + &self.suffix(arguments)
        };
        let wrap = |wrapper, inner: String| match wrapper {
            Wrapper::Array => format!("array_{inner}"),
            Wrapper::Maybe => format!("maybe_{inner}"),
        };
        let word = |shape| format!("__{}", self.spell(shape, &class, &wrap).replace("TL\\", ""));
        arguments.iter().filter_map(Argument::shape).map(word).collect()
    }

    fn spell(
        &self,
        shape: &Shape,
        class: &dyn Fn(Node, &[Argument]) -> String,
        wrap: &dyn Fn(Wrapper, String) -> String,
    ) -> String {
        let word = match shape {
            Shape::Scalar(Scalar::Nat | Scalar::Int | Scalar::Long) => "int",
            Shape::Scalar(Scalar::Float | Scalar::Double) => "float",
            Shape::Scalar(Scalar::String | Scalar::Int128 | Scalar::Int256) => "string",
            Shape::Unit | Shape::Bool { .. } => "boolean",
            Shape::Union(id, _) if *id == self.layout.any_object() => "string",
            Shape::Union(id, _) if *id == self.layout.any_function() => "TL\\RpcFunction",
            Shape::Call(_) => "TL\\RpcFunction",
            Shape::Param(_) => "TL\\RpcFunctionReturnResult",
            Shape::Tagged(_, inner) => return self.spell(inner, class, wrap),
            Shape::Vector(inner) | Shape::Tuple(_, inner) | Shape::Dictionary { value: inner, .. } => {
                return wrap(Wrapper::Array, self.spell(inner, class, wrap));
            }
            Shape::Maybe { value, .. } => return wrap(Wrapper::Maybe, self.spell(value, class, wrap)),
            Shape::Record(id, arguments) => return class(Node::Record(*id), arguments),
            Shape::Union(id, arguments) => return class(Node::Union(*id), arguments),
        };
        word.to_owned()
    }

    /// Whether a value may take no bytes, so that the size of the input does not bound how many there are.
    pub fn may_be_empty(&self, shape: &Shape) -> bool {
        match shape {
            Shape::Unit | Shape::Tuple(..) => true,
            Shape::Record(id, arguments) => {
                let mut fields = self.layout[*id].fields.iter();
                fields.all(|field| field.mask.is_some() || self.may_be_empty(&field.shape.substitute(arguments)))
            }
            Shape::Union(id, _) => {
                *id == self.layout.any_object()
                    || self.layout[*id].variants.iter().any(|&variant| self.layout[variant].combinator.is_default())
            }
            _ => false,
        }
    }

    fn class_for(&mut self, node: Node, arguments: &[Argument]) -> usize {
        let is_function = matches!(node, Node::Record(id) if self.layout[id].result.is_some());
        let suffix = if is_function { String::new() } else { self.suffix(arguments) };
        if let Some(&class) = self.by_type.get(&(node, suffix.clone())) {
            return class;
        }
        let (namespace, mut name) = self.base_names[&node].clone();
        if !suffix.is_empty() {
            name = self.claim(&namespace, &(name + &suffix));
        }
        let companion = match node {
            Node::Union(_) => self.claim(&namespace, &format!("{name}_tine")),
            Node::Record(_) if is_function => self.claim(&namespace, &format!("{name}_result")),
            Node::Record(_) => String::new(),
        };
        self.by_type.insert((node, suffix), self.classes.len());
        self.classes.push(Class { node, namespace, name, forms: Vec::new(), companion });
        self.classes.len() - 1
    }

    fn find_flattened(&mut self) {
        let schema = self.layout.schema();
        let candidates = schema.types().filter(|(_, ty)| ty.kind == TypeKind::Struct).filter_map(|(_, ty)| {
            let constructor = &schema[ty.constructors[0]];
            let has_one_field = matches!(&constructor.fields[..], [field] if field.mask.is_none());
            (has_one_field && constructor.name.eq_ignore_ascii_case(&ty.name)).then(|| ty.constructors[0].into())
        });
        // One that leads back to itself, as `a next:(Maybe a)` does, would flatten for ever: it keeps its class.
        let mut waiting: HashSet<RecordId> = candidates.collect();
        loop {
            let is_ready = |id: &&RecordId| {
                let mut ready = true;
                let field = &self.layout[**id].fields[0];
                field.shape.walk(&mut |shape| ready &= !matches!(shape, Shape::Record(id, _) if waiting.contains(id)));
                ready
            };
            let ready: Vec<_> = waiting.iter().filter(is_ready).copied().collect();
            if ready.is_empty() {
                return;
            }
            waiting.retain(|id| !ready.contains(id));
            self.flattened.extend(ready);
        }
    }

    /// Names do not depend on which functions are generated. Where two differ only in case, the constructor keeps its own.
    fn name_everything(&mut self) {
        let schema = self.layout.schema();
        let records = self.layout.records().filter(|(id, _)| !self.flattened.contains(id)).map(|(id, record)| {
            let name = match record.combinator.constructs() {
                Some(ty) if record.name.starts_with('_') => format!("{}_default{}", schema[ty].name, &record.name[1..]),
                _ => record.name.clone(),
            };
            (Node::Record(id), name, if record.result.is_some() { "Functions" } else { "Types" })
        });
        let unions = schema.types().filter(|(_, ty)| ty.kind == TypeKind::Union);
        let unions = unions.map(|(id, ty)| (Node::Union(id.into()), ty.name.clone(), "Types"));
        for (node, name, folder) in records.chain(unions).collect::<Vec<_>>() {
            let namespace = match split_name(&name).0 {
                "" => format!("_common\\{folder}"),
                namespace => format!("{}\\{folder}", namespace.replace('.', "_")),
            };
            let name = name.replace('.', "_");
            let is_generic = match node {
                Node::Record(id) => self.layout[id].result.is_none() && has_type_params(&self.layout[id].params),
                Node::Union(id) => has_type_params(self.layout[id].params),
            };
            // A generic's name is only ever the start of a class name.
            let name = if is_generic { name } else { self.claim(&namespace, &name) };
            self.base_names.insert(node, (namespace, name));
        }
    }

    fn claim(&mut self, namespace: &str, name: &str) -> String {
        let scope = self.scopes.entry(namespace.to_ascii_lowercase()).or_insert_with(|| {
            let taken = RESPONSE_CLASSES.iter().filter(|_| namespace == "_common\\Types").copied();
            let taken: Vec<_> = RESERVED.split(' ').chain(taken).map(str::to_ascii_lowercase).collect();
            NameScope::reserving(&taken.iter().map(String::as_str).collect::<Vec<_>>())
        });
        claim_ignoring_case(scope, name)
    }
}

/// `name`, with an underscore after it if it is taken.
pub fn claim_ignoring_case(scope: &mut NameScope, name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    format!("{name}{}", &scope.claim(&[&lower, &format!("{lower}_")])[name.len()..])
}

enum Wrapper {
    Array,
    Maybe,
}

pub fn or_null(ty: String) -> String {
    if ty.ends_with("|null") { ty } else { ty + "|null" }
}

fn has_type_params(params: &[tine_tl_schema::Param]) -> bool {
    params.iter().any(|param| param.kind == tine_tl_schema::ParamKind::Type)
}

/// Replaces each nat in `arguments` by a parameter of its own, and gives what they stood for.
pub fn number_nats(arguments: &[Argument]) -> (Vec<Argument>, Vec<Nat>) {
    let mut nats = Vec::new();
    let mut number = |nat| {
        nats.push(nat);
        Nat::Var(NatSource::Param(nats.len() - 1), 0)
    };
    (arguments.iter().map(|argument| argument.map(&Shape::Param, &mut number)).collect(), nats)
}
