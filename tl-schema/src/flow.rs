//! Where each nat goes: from `#` fields and constants, through parameters, to the masks and sizes that use it.

use foldhash::{HashMap, HashSet};
use tine_diagnostics::Span;

use crate::{Arg, Combinator, Field, NatExpr, NatVar, Schema, TypeExpr, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Carrier {
    /// A `#` field, told by its span.
    Field(Span),
    Param(TypeId, usize),
}

impl Carrier {
    /// `lists` are the combinator's fields and those of the enclosing repetitions.
    pub fn of(var: NatVar, combinator: &Combinator, lists: &[&[Field]]) -> Option<Self> {
        match var {
            NatVar::Param(index) => Some(Self::Param(combinator.constructs()?, index)),
            NatVar::Field { depth, index } => Some(Self::Field(lists.get(depth)?[index].span)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Bit(u8),
    Size,
    /// The nat is given this constant.
    Constant(u32),
}

impl Use {
    fn bits(self) -> u32 {
        match self {
            Self::Bit(bit) => 1 << bit,
            Self::Size => u32::MAX,
            Self::Constant(bits) => bits,
        }
    }
}

#[derive(Default)]
struct Node {
    uses: Vec<(Use, Span)>,
    passed_to: Vec<usize>,
    passed_from: Vec<usize>,
    /// Whether this or anything it is passed to is a mask, and a size.
    is_mask: bool,
    is_size: bool,
    may_be_set: u32,
}

#[derive(Default)]
pub(crate) struct Flow {
    ids: HashMap<Carrier, usize>,
    nodes: Vec<Node>,
}

impl Flow {
    pub fn of(schema: &Schema) -> Self {
        let mut flow = Self::default();
        for (_, combinator) in schema.combinators() {
            let mut lists = vec![&combinator.fields[..]];
            flow.fields(combinator, &mut lists);
            if let Some(result) = combinator.result() {
                flow.expr(result, combinator.span, combinator, &mut lists);
            }
        }
        flow.spread();
        flow
    }

    /// The bits that a value written under this schema may have set in the nat.
    pub fn may_be_set(&self, carrier: Carrier) -> u32 {
        self.ids.get(&carrier).map_or(0, |&id| self.nodes[id].may_be_set)
    }

    pub fn is_mask_and_size(&self, carrier: Carrier) -> bool {
        self.ids.get(&carrier).is_some_and(|&id| self.nodes[id].is_mask && self.nodes[id].is_size)
    }

    /// The nearest use that explains why `bit` may be set.
    pub fn user_of(&self, carrier: Carrier, bit: u8) -> Option<(Use, Span)> {
        let mut reached = vec![*self.ids.get(&carrier)?];
        let mut seen: HashSet<usize> = reached.iter().copied().collect();
        // Constants count on the way up to the sources, and not on the way down from them.
        for upwards in [true, false] {
            let mut next = 0;
            while let Some(node) = reached.get(next).map(|&id| &self.nodes[id]) {
                let counts = |used: Use| used.bits() >> bit & 1 == 1 && (upwards || !matches!(used, Use::Constant(_)));
                if let Some(&found) = node.uses.iter().find(|(used, _)| counts(*used)) {
                    return Some(found);
                }
                let neighbours = if upwards { &node.passed_from } else { &node.passed_to };
                reached.extend(neighbours.iter().filter(|&&id| seen.insert(id)));
                next += 1;
            }
        }
        None
    }

    fn id(&mut self, carrier: Carrier) -> usize {
        *self.ids.entry(carrier).or_insert_with(|| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
    }

    fn note(&mut self, carrier: Option<Carrier>, used: Use, span: Span) {
        if let Some(id) = carrier.map(|carrier| self.id(carrier)) {
            self.nodes[id].uses.push((used, span));
        }
    }

    fn fields(&mut self, combinator: &Combinator, lists: &mut Vec<&[Field]>) {
        for field in lists[lists.len() - 1] {
            if let Some(mask) = field.mask {
                self.note(Carrier::of(mask.nat, combinator, lists), Use::Bit(mask.bit), field.span);
            }
            self.expr(&field.ty, field.span, combinator, lists);
        }
    }

    fn expr<'a>(&mut self, expr: &'a TypeExpr, span: Span, combinator: &Combinator, lists: &mut Vec<&'a [Field]>) {
        match expr {
            TypeExpr::Repeat { count, fields } => {
                if let NatExpr::Var { var, .. } = *count {
                    self.note(Carrier::of(var, combinator, lists), Use::Size, span);
                }
                lists.push(fields);
                self.fields(combinator, lists);
                lists.pop();
            }
            TypeExpr::Apply { ty, args, .. } => {
                for (index, arg) in args.iter().enumerate() {
                    let param = Carrier::Param(*ty, index);
                    match *arg {
                        Arg::Type(ref expr) => self.expr(expr, span, combinator, lists),
                        Arg::Nat(NatExpr::Const(bits)) => self.note(Some(param), Use::Constant(bits), span),
                        Arg::Nat(NatExpr::Var { var, plus }) => {
                            let Some(source) = Carrier::of(var, combinator, lists) else { continue };
                            // What is added to is a number, in which any bit may be set.
                            if plus > 0 {
                                self.note(Some(source), Use::Size, span);
                            }
                            let (from, to) = (self.id(source), self.id(param));
                            self.nodes[from].passed_to.push(to);
                            self.nodes[to].passed_from.push(from);
                        }
                    }
                }
            }
            TypeExpr::Nat | TypeExpr::Param(_) | TypeExpr::Call(_) => {}
        }
    }

    /// A source must be able to set the bits of every use below it, and those bits then reach all that it is passed to.
    fn spread(&mut self) {
        const MASK: u64 = 1 << 32;
        const SIZE: u64 = 1 << 33;
        let gather = |bits_of: fn(Use) -> u64| -> Vec<u64> {
            self.nodes.iter().map(|node| node.uses.iter().fold(0, |bits, &(used, _)| bits | bits_of(used))).collect()
        };
        let mut below = gather(|used| match used {
            Use::Bit(_) => MASK | u64::from(used.bits()),
            Use::Size => SIZE | u64::from(used.bits()),
            Use::Constant(_) => 0,
        });
        self.close(&mut below, |node| &node.passed_from);
        let mut possible = gather(|used| used.bits().into());
        possible.iter_mut().zip(&below).for_each(|(possible, below)| *possible |= below);
        self.close(&mut possible, |node| &node.passed_to);
        for ((node, below), possible) in self.nodes.iter_mut().zip(below).zip(possible) {
            (node.is_mask, node.is_size, node.may_be_set) = (below & MASK != 0, below & SIZE != 0, possible as u32);
        }
    }

    fn close(&self, bits: &mut [u64], neighbours: fn(&Node) -> &Vec<usize>) {
        let mut changed: Vec<_> = (0..bits.len()).collect();
        while let Some(from) = changed.pop() {
            for &to in neighbours(&self.nodes[from]) {
                if bits[from] & !bits[to] != 0 {
                    bits[to] |= bits[from];
                    changed.push(to);
                }
            }
        }
    }
}
