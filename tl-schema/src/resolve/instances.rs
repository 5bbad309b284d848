//! Expands every generic use, to find generics that never stop growing and types that have no finite value.
//!
//! A `#` field is taken as 0, the value that asks for least. A type is then finite if all the fields that one of its
//! constructors must still have are finite.

use foldhash::{HashMap, HashSet};
use tine_diagnostics::{Diagnostic, Span};

use crate::rules::{GROWING_GENERIC, INFINITE_TYPE, LIMIT};
use crate::{Arg, Field, NatExpr, NatVar, ParamKind, Schema, TypeExpr, TypeId};

/// Twice the nesting that the parser allows in one expression.
const DEEPEST_INSTANCE: u32 = 128;
/// How many fields of generic types may be expanded, beyond a share for each combinator.
const SPARE_STEPS: usize = 1_000_000;
const STEPS_PER_COMBINATOR: usize = 100;

type Node = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    /// `#`, `!X`, or the parameter of a generic that is looked at on its own.
    Finite,
    Type(Node),
    /// `depth` counts the additions that led to the number.
    Nat {
        number: u32,
        depth: u32,
    },
}

struct Instance {
    ty: TypeId,
    args: Box<[Value]>,
    depth: u32,
    /// The instance and the field that first asked for this one.
    origin: Option<(Node, Span)>,
}

/// One constructor of one instance.
struct Clause {
    node: Node,
    /// Where its needs are in [`Expansion::needs`].
    needs: std::ops::Range<usize>,
}

struct Expansion<'a> {
    schema: &'a Schema,
    errors: &'a mut Vec<Diagnostic>,
    /// Starts with each type on its own, at the index of its id.
    instances: Vec<Instance>,
    known: HashMap<(TypeId, Box<[Value]>), Node>,
    unexpanded: Vec<Node>,
    clauses: Vec<Clause>,
    needs: Vec<(Node, Span)>,
    /// Fields that have been reported, and are not followed again.
    cut: HashSet<Span>,
    steps: usize,
}

/// What is being expanded. A function has no node.
#[derive(Clone, Copy)]
struct Context<'a> {
    node: Option<Node>,
    args: &'a [Value],
}

pub(super) fn check(schema: &Schema, errors: &mut Vec<Diagnostic>) {
    let on_its_own = |(ty, declared): (TypeId, &crate::Type)| {
        let value = |kind| if kind == ParamKind::Nat { Value::Nat { number: 0, depth: 0 } } else { Value::Finite };
        Instance { ty, args: declared.params.iter().map(|param| value(param.kind)).collect(), depth: 0, origin: None }
    };
    let instances: Vec<_> = schema.types().map(on_its_own).collect();
    let unexpanded = (0..instances.len()).rev().collect();
    let (known, clauses, needs, cut) = Default::default();
    let mut expansion = Expansion { schema, errors, instances, known, unexpanded, clauses, needs, cut, steps: 0 };
    for (_, function) in schema.functions() {
        let context = Context { node: None, args: &[] };
        expansion.fields(&function.fields, context, false);
        function.result().map(|result| expansion.value(result, context, function.span));
    }
    if expansion.expand() {
        expansion.report_infinite();
    }
}

impl Expansion<'_> {
    /// False if there are too many instances.
    fn expand(&mut self) -> bool {
        let schema = self.schema;
        let most_steps = SPARE_STEPS + STEPS_PER_COMBINATOR * schema.combinators.len();
        while let Some(node) = self.unexpanded.pop() {
            let (ty, args) = (&schema[self.instances[node].ty], self.instances[node].args.clone());
            for &constructor in &ty.constructors {
                let start = self.needs.len();
                self.fields(&schema[constructor].fields, Context { node: Some(node), args: &args }, true);
                self.clauses.push(Clause { node, needs: start..self.needs.len() });
                self.steps += 1;
            }
            if self.steps > most_steps {
                let message = format!("generic types such as `{}` have too many instances", ty.name);
                self.errors.push(LIMIT.at(ty.span, message).note(format!("they expand to over {most_steps} fields")));
                return false;
            }
        }
        true
    }

    fn fields(&mut self, fields: &[Field], context: Context, required: bool) {
        for field in fields {
            let is_set =
                |mask: crate::Mask| nat(NatExpr::Var { var: mask.nat, plus: 0 }, context).0 >> mask.bit & 1 == 1;
            let required = required && field.mask.is_none_or(is_set);
            if let TypeExpr::Repeat { count, fields } = &field.ty {
                self.fields(fields, context, required && nat(*count, context).0 > 0);
            } else if let (Value::Type(node), true) = (self.value(&field.ty, context, field.span), required) {
                self.needs.push((node, field.span));
            }
        }
    }

    fn value(&mut self, expr: &TypeExpr, context: Context, field: Span) -> Value {
        self.steps += usize::from(!context.args.is_empty());
        match expr {
            TypeExpr::Param(index) => context.args.get(*index).copied().unwrap_or(Value::Finite),
            TypeExpr::Apply { ty, args, .. } if args.is_empty() => Value::Type(ty.index()),
            TypeExpr::Apply { ty, args, .. } if !self.cut.contains(&field) => {
                let args = args.iter().map(|arg| match arg {
                    Arg::Type(expr) => self.value(expr, context, field),
                    Arg::Nat(expr) => {
                        let (number, depth) = nat(*expr, context);
                        Value::Nat { number, depth }
                    }
                });
                let args = args.collect();
                self.instance(*ty, args, context.node, field)
            }
            _ => Value::Finite,
        }
    }

    fn instance(&mut self, ty: TypeId, args: Box<[Value]>, parent: Option<Node>, field: Span) -> Value {
        let key = (ty, args);
        if let Some(&node) = self.known.get(&key) {
            return Value::Type(node);
        }
        let depth_of = |value: &Value| match *value {
            Value::Finite => 0,
            Value::Type(node) => self.instances[node].depth,
            Value::Nat { depth, .. } => depth,
        };
        let depth = 1 + key.1.iter().map(depth_of).max().unwrap_or(0);
        let origin = parent.map(|parent| (parent, field));
        if depth > DEEPEST_INSTANCE {
            self.report_growth(origin, field);
            return Value::Finite;
        }
        let node = self.instances.len();
        self.instances.push(Instance { ty, args: key.1.clone(), depth, origin });
        self.known.insert(key, node);
        self.unexpanded.push(node);
        Value::Type(node)
    }

    /// Blames the field that deepened the arguments most often on the way here.
    fn report_growth(&mut self, mut origin: Option<(Node, Span)>, field: Span) {
        let mut deepenings: HashMap<(Span, TypeId), usize> = HashMap::default();
        let mut depth = DEEPEST_INSTANCE + 1;
        while let Some((node, field)) = origin {
            let parent = &self.instances[node];
            if parent.depth < depth {
                *deepenings.entry((field, parent.ty)).or_default() += 1;
            }
            (origin, depth) = (parent.origin, parent.depth);
        }
        // Instances that were queued before a field was cut can still be too deep.
        if deepenings.keys().any(|(field, _)| self.cut.contains(field)) {
            return;
        }
        let (blamed, error) = match deepenings.into_iter().max_by_key(|&(place, times)| (times, place)) {
            Some(((field, ty), 2..)) => {
                let message = format!("`{}` grows without end as it recurses", self.schema[ty].name);
                let error =
                    GROWING_GENERIC.report(message).label(field, "each level has larger arguments than the last");
                (field, error.help("pass the parameters on unchanged"))
            }
            _ => (field, LIMIT.at(field, format!("type arguments nest more than {DEEPEST_INSTANCE} deep"))),
        };
        if self.cut.insert(blamed) {
            self.errors.push(error);
        }
    }

    fn finite_nodes(&self) -> Vec<bool> {
        let mut waiting: Vec<(Node, usize)> = Vec::with_capacity(self.needs.len());
        for (index, clause) in self.clauses.iter().enumerate() {
            waiting.extend(self.needs[clause.needs.clone()].iter().map(|&(node, _)| (node, index)));
        }
        waiting.sort_unstable_by_key(|&(node, _)| node);
        let mut unmet: Vec<_> = self.clauses.iter().map(|clause| clause.needs.len()).collect();
        let mut found: Vec<_> = self.clauses.iter().filter(|clause| clause.needs.is_empty()).map(|c| c.node).collect();
        // `Empty False` has no values on purpose.
        found.extend(self.schema.types().filter(|(_, ty)| ty.constructors.is_empty()).map(|(id, _)| id.index()));
        let mut finite = vec![false; self.instances.len()];
        while let Some(node) = found.pop() {
            if std::mem::replace(&mut finite[node], true) {
                continue;
            }
            let first = waiting.partition_point(|&(needed, _)| needed < node);
            for &(_, clause) in waiting[first..].iter().take_while(|&&(needed, _)| needed == node) {
                unmet[clause] -= 1;
                if unmet[clause] == 0 {
                    found.push(self.clauses[clause].node);
                }
            }
        }
        finite
    }

    /// Reports each cycle once, and not the types that merely contain one.
    fn report_infinite(&mut self) {
        let finite = self.finite_nodes();
        let mut next: Vec<Option<(Node, Span)>> = vec![None; finite.len()];
        for clause in self.clauses.iter().rev().filter(|clause| !finite[clause.node]) {
            next[clause.node] = self.needs[clause.needs.clone()].iter().find(|&&(node, _)| !finite[node]).copied();
        }
        for start in 0..next.len() {
            let (mut path, mut node) = (Vec::new(), start);
            while let Some((needed, field)) = next[node].take() {
                path.push((node, field));
                node = needed;
            }
            let Some(first) = path.iter().position(|&(visited, _)| visited == node) else { continue };
            let cycle = &mut path[first..];
            // A container such as `pair` is on the cycle but is not at fault.
            let culprit = cycle.iter().position(|&(node, _)| self.instances[node].args.is_empty());
            cycle.rotate_left(culprit.unwrap_or(0));
            let name = |node: Node| &self.schema[self.instances[node].ty].name;
            let (node, field) = cycle[0];
            if self.cut.insert(field) {
                let mut error = INFINITE_TYPE
                    .report(format!("`{}` has no finite value", name(node)))
                    .label(field, "this field always leads back to it")
                    .help("put the field under a mask, in a vector or in `Maybe`, or add a constructor without it");
                for &(node, field) in cycle[1..].iter().take(4) {
                    error = error.label(field, format!("through `{}`", name(node)));
                }
                self.errors.push(error);
            }
        }
    }
}

/// The least value of a nat, and how many additions to a parameter led to it.
fn nat(expr: NatExpr, context: Context) -> (u32, u32) {
    match expr {
        NatExpr::Var { var: NatVar::Param(index), plus } => match context.args.get(index) {
            Some(&Value::Nat { number, depth }) => (number.saturating_add(plus), depth + u32::from(plus > 0)),
            _ => (plus, 0),
        },
        NatExpr::Const(number) | NatExpr::Var { plus: number, .. } => (number, 0),
    }
}
