//! How the generated types depend on one another: which are needed, which recurse, and where to box.

use std::cell::Cell;
use std::collections::HashSet;

use tine_tl_layout::{Argument, Layout, Nat, NatSource, Node, RecordId, Scalar, Shape, UnionId};

/// A variant, or an optional field, is boxed if it is larger than this, so that rare large cases do not swell the rest.
const LARGEST_INLINE_SIZE: usize = 96;

/// How much of something a value holds. The order matters: each level includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hold {
    Nothing,
    /// In a `Vec` or a map; or, for a nat, at all.
    Indirectly,
    /// In an `Option` or an enum.
    Optionally,
    Always,
}

pub struct Graph<'a> {
    layout: &'a Layout<'a>,
    nodes: Vec<Node>,
    params: Vec<Vec<Hold>>,
    /// Strongly connected components: of all references, of those by value, and of those between structs by value.
    recursion: Vec<usize>,
    containment: Vec<usize>,
    struct_containment: Vec<usize>,
    sizes: Vec<Cell<Option<usize>>>,
    /// How deep the shallowest value is, if there is a finite one.
    heights: Vec<Option<usize>>,
}

impl<'a> Graph<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        let records = layout.records().map(|(id, record)| (Node::Record(id), record.params.len()));
        let unions = layout.unions().map(|(id, union)| (Node::Union(id), union.params.len()));
        let (nodes, params): (Vec<_>, _) =
            records.chain(unions).map(|(node, params)| (node, vec![Hold::Nothing; params])).unzip();
        let mut graph = Self {
            layout,
            params,
            recursion: Vec::new(),
            containment: Vec::new(),
            struct_containment: Vec::new(),
            sizes: vec![Cell::new(None); nodes.len()],
            heights: vec![None; nodes.len()],
            nodes,
        };
        graph.find_param_uses();
        graph.recursion = graph.components(|_| Some(Hold::Indirectly));
        graph.containment = graph.components(|_| Some(Hold::Optionally));
        graph.struct_containment = graph.components(|node| matches!(node, Node::Record(_)).then_some(Hold::Optionally));
        graph.find_heights();
        graph
    }

    pub fn index(&self, node: Node) -> usize {
        match node {
            Node::Record(id) => id.0,
            Node::Union(id) => self.layout.records().len() + id.0,
        }
    }

    pub fn uses_param(&self, node: Node, param: usize) -> bool {
        self.params[self.index(node)][param] > Hold::Nothing
    }

    /// Whether reading `to` can lead back to `from`.
    pub fn recurses(&self, from: RecordId, to: Node) -> bool {
        self.recursion[from.0] == self.recursion[self.index(to)]
    }

    /// Whether `from` would contain itself if it held `to` by value.
    pub fn field_needs_box(&self, from: RecordId, to: Node) -> bool {
        self.struct_containment[from.0] == self.struct_containment[self.index(to)]
    }

    pub fn variant_is_boxed(&self, union: UnionId, variant: RecordId) -> bool {
        self.containment[self.index(Node::Union(union))] == self.containment[variant.0]
            || self.layout[variant].call_field().is_some()
            || self.is_large(Node::Record(variant))
    }

    pub fn is_large(&self, node: Node) -> bool {
        self.size(node) > LARGEST_INLINE_SIZE
    }

    pub fn has_finite_value(&self, node: Node) -> bool {
        self.heights[self.index(node)].is_some()
    }

    /// The first variant that is finite without the union itself and, if possible, needs no allocation: every
    /// value starts as the default before it is read.
    pub fn default_variant(&self, union: UnionId) -> Option<RecordId> {
        let height = self.heights[self.index(Node::Union(union))]?;
        let finite =
            self.default_candidates(union).into_iter().filter(|id| self.heights[id.0].is_some_and(|own| own < height));
        finite.min_by_key(|&id| self.variant_is_boxed(union, id))
    }

    /// Whether the default value of `node` may own memory.
    pub fn default_allocates(&self, node: Node) -> bool {
        let (mut pending, mut seen, mut allocates) = (vec![node], HashSet::new(), false);
        while let Some(node) = pending.pop() {
            match node {
                _ if !seen.insert(node) => {}
                Node::Union(id) => {
                    let variant = self.default_variant(id);
                    allocates |= variant.is_some_and(|variant| self.variant_is_boxed(id, variant));
                    pending.extend(variant.map(Node::Record));
                }
                Node::Record(id) => {
                    let children = self.children(node, Hold::Always);
                    allocates |= self.params[id.0].contains(&Hold::Always)
                        || children.iter().any(|&child| self.field_needs_box(id, child));
                    pending.extend(children);
                }
            }
        }
        allocates
    }

    /// A generic's default should do without its arguments if it can: they may be the type that holds it.
    fn default_candidates(&self, union: UnionId) -> Vec<RecordId> {
        let variants = &self.layout[union].variants;
        let independent =
            Vec::from_iter(variants.iter().copied().filter(|id| !self.params[id.0].contains(&Hold::Always)));
        if independent.is_empty() { variants.clone() } else { independent }
    }

    /// For each node, by [`index`](Self::index), whether `roots` lead to it.
    pub fn reachable(&self, mut roots: Vec<Node>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        while let Some(node) = roots.pop() {
            if !std::mem::replace(&mut reached[self.index(node)], true) {
                roots.extend(self.children(node, Hold::Indirectly));
                if let Node::Record(id) = node
                    && let Some(result) = &self.layout[id].result
                {
                    result.walk(&mut |shape| roots.extend(Node::of(shape).map(|(node, _)| node)));
                }
            }
        }
        reached
    }

    /// The nats that reading the fields of `record` looks at.
    pub fn nats_read(&self, record: RecordId) -> Vec<NatSource> {
        let fields = &self.layout[record].fields;
        let masks = fields.iter().filter_map(|field| field.mask.map(|mask| mask.nat));
        masks.chain(fields.iter().flat_map(|field| self.nats_in(&field.shape))).collect()
    }

    pub fn nats_in(&self, shape: &Shape) -> Vec<NatSource> {
        let mut nats = Vec::new();
        self.visit(shape, Hold::Always, &mut |shape, _| {
            if let Shape::Tuple(Nat::Var(source, _), _) = shape {
                nats.push(*source);
            }
            let Some((node, arguments)) = Node::of(shape) else { return };
            for (index, argument) in arguments.iter().enumerate() {
                if let Argument::Nat(Nat::Var(source, _)) = argument
                    && self.uses_param(node, index)
                {
                    nats.push(*source);
                }
            }
        });
        nats
    }

    /// Calls `found` for each shape that a value of `shape` holds, short of entering records.
    fn visit(&self, shape: &Shape, hold: Hold, found: &mut impl FnMut(&Shape, Hold)) {
        if hold == Hold::Nothing {
            return;
        }
        found(shape, hold);
        match shape {
            Shape::Tagged(_, inner) => self.visit(inner, hold, found),
            Shape::Maybe { value, .. } => self.visit(value, hold.min(Hold::Optionally), found),
            Shape::Vector(inner) | Shape::Tuple(_, inner) | Shape::Dictionary { value: inner, .. } => {
                self.visit(inner, Hold::Indirectly, found);
            }
            _ => {
                let Some((node, arguments)) = Node::of(shape) else { return };
                for (argument, &held) in arguments.iter().zip(&self.params[self.index(node)]) {
                    if let Argument::Shape(argument) = argument {
                        self.visit(argument, hold.min(held), found);
                    }
                }
            }
        }
    }

    fn visit_fields(&self, record: RecordId, found: &mut impl FnMut(&Shape, Hold)) {
        for field in &self.layout[record].fields {
            self.visit(&field.shape, if field.mask.is_some() { Hold::Optionally } else { Hold::Always }, found);
        }
    }

    fn children(&self, node: Node, at_least: Hold) -> Vec<Node> {
        match node {
            Node::Union(id) if at_least == Hold::Always => {
                self.default_candidates(id).into_iter().map(Node::Record).collect()
            }
            Node::Union(id) => self.layout[id].variants.iter().map(|&variant| Node::Record(variant)).collect(),
            Node::Record(id) => {
                let mut children = Vec::new();
                self.visit_fields(id, &mut |shape, hold| {
                    children.extend(Node::of(shape).map(|(child, _)| child).filter(|_| hold >= at_least));
                });
                children
            }
        }
    }

    fn find_param_uses(&mut self) {
        let generic: Vec<_> = (0..self.nodes.len()).filter(|&index| !self.params[index].is_empty()).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &index in &generic {
                let mut holds = self.params[index].clone();
                let mut raise = |param: usize, hold: Hold| holds[param] = holds[param].max(hold);
                match self.nodes[index] {
                    Node::Union(id) => {
                        let candidates = self.default_candidates(id);
                        for variant in &self.layout[id].variants {
                            let most = if candidates.contains(variant) { Hold::Always } else { Hold::Optionally };
                            self.params[variant.0]
                                .iter()
                                .enumerate()
                                .for_each(|(param, &hold)| raise(param, hold.min(most)));
                        }
                    }
                    Node::Record(id) => {
                        self.visit_fields(id, &mut |shape, hold| {
                            if let Shape::Param(param) | Shape::Call(param) = shape {
                                raise(*param, hold);
                            }
                        });
                        for source in self.nats_read(id) {
                            if let NatSource::Param(param) = source {
                                raise(param, Hold::Indirectly);
                            }
                        }
                    }
                }
                changed |= holds != self.params[index];
                self.params[index] = holds;
            }
        }
    }

    fn find_heights(&mut self) {
        let children: Vec<Vec<usize>> = self.edges(|_| Some(Hold::Always));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, children) in children.iter().enumerate() {
                let mut heights = children.iter().map(|&child| self.heights[child]);
                let below = match self.nodes[index] {
                    Node::Union(_) if children.is_empty() => Some(0),
                    Node::Union(_) => heights.flatten().min(),
                    Node::Record(_) => heights.try_fold(0, |highest, height| Some(height?.max(highest))),
                };
                let height = below.map(|below| below + 1);
                changed |= std::mem::replace(&mut self.heights[index], height) != height;
            }
        }
    }

    fn edges(&self, followed_from: impl Fn(Node) -> Option<Hold>) -> Vec<Vec<usize>> {
        let from = |node| followed_from(node).map_or_else(Vec::new, |hold| self.children(node, hold));
        self.nodes.iter().map(|&node| from(node).into_iter().map(|child| self.index(child)).collect()).collect()
    }

    /// Kosaraju's algorithm, with explicit stacks: a schema may chain thousands of types.
    fn components(&self, followed_from: impl Fn(Node) -> Option<Hold>) -> Vec<usize> {
        let mut edges = self.edges(followed_from);
        let mut reversed = vec![Vec::new(); edges.len()];
        let mut seen = vec![false; edges.len()];
        let mut finished = Vec::new();
        for root in 0..edges.len() {
            let mut path = Vec::from_iter((!std::mem::replace(&mut seen[root], true)).then_some(root));
            while let Some(&node) = path.last() {
                let Some(child) = edges[node].pop() else {
                    finished.extend(path.pop());
                    continue;
                };
                reversed[child].push(node);
                path.extend((!std::mem::replace(&mut seen[child], true)).then_some(child));
            }
        }
        let mut components = vec![usize::MAX; edges.len()];
        for &root in finished.iter().rev() {
            let mut pending = vec![root];
            while let Some(node) = pending.pop() {
                if components[node] == usize::MAX {
                    components[node] = root;
                    pending.extend(&reversed[node]);
                }
            }
        }
        components
    }

    /// An estimate, which counts nothing for type parameters.
    fn size(&self, node: Node) -> usize {
        let known = &self.sizes[self.index(node)];
        if let Some(size) = known.replace(Some(known.get().unwrap_or(8))) {
            return size;
        }
        let size = match node {
            Node::Union(id) => {
                let inline = self.layout[id].variants.iter().filter(|&&variant| !self.variant_is_boxed(id, variant));
                8 + inline.map(|&variant| self.size(Node::Record(variant))).max().unwrap_or(8)
            }
            Node::Record(id) => {
                let sizes = self.layout[id].fields.iter().map(|field| match field.mask {
                    Some(_) if field.is_flag() => 1,
                    Some(_) => self.optional_size(id, &field.shape),
                    None => self.shape_size(id, &field.shape),
                });
                sizes.fold(0, usize::saturating_add)
            }
        };
        known.set(Some(size));
        size
    }

    fn optional_size(&self, owner: RecordId, shape: &Shape) -> usize {
        match (shape.untagged(), self.shape_size(owner, shape)) {
            (Shape::Record(..), size) if size > LARGEST_INLINE_SIZE => 8,
            (Shape::Scalar(Scalar::String), size) => size,
            (_, size) => size.saturating_add(size.min(8)),
        }
    }

    fn shape_size(&self, owner: RecordId, shape: &Shape) -> usize {
        match shape {
            Shape::Unit | Shape::Param(_) | Shape::Call(_) => 0,
            Shape::Bool { .. } => 1,
            Shape::Scalar(Scalar::Nat | Scalar::Int | Scalar::Float) => 4,
            Shape::Scalar(Scalar::Long | Scalar::Double) => 8,
            Shape::Scalar(Scalar::Int128) => 16,
            Shape::Scalar(Scalar::String) | Shape::Vector(_) | Shape::Tuple(..) | Shape::Dictionary { .. } => 24,
            Shape::Scalar(Scalar::Int256) => 32,
            Shape::Tagged(_, inner) => self.shape_size(owner, inner),
            Shape::Maybe { value, .. } => self.shape_size(owner, value).saturating_add(8),
            Shape::Record(..) | Shape::Union(..) => match Node::of(shape) {
                Some((node, arguments)) if !self.field_needs_box(owner, node) => {
                    let held = arguments.iter().zip(&self.params[self.index(node)]);
                    let sizes = held.map(|(argument, &hold)| match argument {
                        Argument::Shape(shape) if hold >= Hold::Optionally => self.shape_size(owner, shape),
                        _ => 0,
                    });
                    sizes.fold(self.size(node), usize::saturating_add)
                }
                _ => 8,
            },
        }
    }

    /// Whether `node` holds its argument for `param` by value.
    pub fn holds_inline(&self, node: Node, param: usize) -> bool {
        self.params[self.index(node)][param] >= Hold::Optionally
    }
}
