//! Gives a small function a copy for each kind of arguments that it is called with.
//!
//! A first inference shows which kinds those are, and a second one sends each call to its copy.

use std::collections::{BTreeMap, BTreeSet};

use super::{Analysis, Program, Reach, Source};
use crate::ir::*;
use crate::syntax::{self, Kinds};
use crate::types::{Tags, Type};
use crate::world::{FunctionId, Origin};

/// In instructions. Past these, the copies cost more to build than they are likely to save.
const LARGEST_PROGRAM: usize = 10_000;
const LARGEST_FUNCTION: usize = 150;
const MOST_COPIED: usize = 2_000;
const MOST_KINDS: usize = 5;

/// What tells one kind of argument from another.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    /// The number of tags in the other two, so that narrow kinds come first.
    width: u32,
    tags: u16,
    element_tags: u16,
    /// The file and offset of the one closure that it is.
    closure: Option<(u32, u32)>,
}

/// For each function, the kinds of arguments of its copies. Any others go to the function itself.
#[derive(Default)]
pub(super) struct Variants(BTreeMap<FunctionId, Vec<(u32, Vec<Kind>)>>);

impl Kind {
    fn covers(&self, other: &Kind) -> bool {
        other.tags & !self.tags == 0
            && other.element_tags & !self.element_tags == 0
            && (self.closure.is_none() || self.closure == other.closure)
    }
}

/// Whether its type leaves open what the code for it has to be.
fn is_open(parameter: &syntax::Parameter) -> bool {
    let open = Kinds::MIXED | Kinds::ARRAY | Kinds::ITERABLE | Kinds::CALLABLE;
    let is_closure = |name: &syntax::ClassName| matches!(name, syntax::ClassName::Named(name) if &**name == "Closure");
    parameter.hint.as_ref().is_none_or(|hint| {
        hint.kinds.intersects(open)
            || hint.kinds.contains(Kinds::INT | Kinds::FLOAT)
            || hint.classes.iter().flatten().any(is_closure)
    })
}

impl Program<'_> {
    /// The same program, inferred again if any function is worth copying.
    pub fn specialized(self) -> Self {
        match self.find_variants() {
            variants if variants.0.is_empty() => self,
            variants => Program::with_variants(self.world, self.is_inferring, Default::default(), variants),
        }
    }

    /// Forgets the copies that nothing calls: the later passes rely on knowing every body.
    pub(super) fn settle_variants(&mut self) {
        for (&function, copies) in &mut self.variants.0 {
            copies.retain(|(number, _)| self.bodies.contains_key(&BodyKey::Variant(function, *number)));
        }
    }

    pub(super) fn has_variants(&self, key: BodyKey) -> bool {
        matches!(key.general(), BodyKey::Function(function) if self.variants.0.contains_key(&function))
    }

    fn kind(&self, ty: &Type) -> Kind {
        // Null and the two booleans seldom decide what a function does.
        let coarse = |tags: Tags| {
            (tags | Tags::NULL | Tags::UNDEF | if tags.intersects(Tags::BOOL) { Tags::BOOL } else { tags }).bits()
        };
        let closure = match ty.classes.members() {
            Some(&[ClassKey::Closure(id)]) => Some(self.lowering.closure(id).syntax.span),
            _ => None,
        };
        let (tags, element_tags) = (coarse(ty.tags), coarse(ty.element_slot().tags));
        let width = 2 * (tags.count_ones() + element_tags.count_ones()) + u32::from(closure.is_none());
        Kind { width, tags, element_tags, closure: closure.map(|span| (span.file.0, span.start)) }
    }

    fn kinds(&self, function: FunctionId, parameters: &[Source], types: &[Type]) -> Vec<Kind> {
        let declared = &self.world[function].syntax.parameters;
        let kind = |source: &Source| match source {
            Source::Operand(operand) => self.kind(&types[*operand]),
            _ => self.kind(&Type::UNDEF),
        };
        parameters.iter().zip(declared).filter(|(_, it)| is_open(it)).map(|(source, _)| kind(source)).collect()
    }

    /// The body for a call with these arguments.
    pub(super) fn variant(&self, key: BodyKey, parameters: &[Source], types: &[Type]) -> BodyKey {
        let BodyKey::Function(function) = key else { return key };
        let Some(copies) = self.variants.0.get(&function) else { return key };
        let passed = self.kinds(function, parameters, types);
        let covers =
            |(_, kinds): &&(u32, Vec<Kind>)| kinds.iter().zip(&passed).all(|(kind, passed)| kind.covers(passed));
        copies.iter().find(covers).map_or(key, |(number, _)| BodyKey::Variant(function, *number))
    }

    /// The copies that are worth making, by what has been inferred without any.
    fn find_variants(&self) -> Variants {
        let mut called: BTreeMap<FunctionId, BTreeSet<Vec<Kind>>> = BTreeMap::new();
        if self.is_inferring && self.size <= LARGEST_PROGRAM {
            self.bodies.values().for_each(|analysis| self.note_calls(analysis, &mut called));
        }
        let mut copied = 0;
        let worthwhile = |(function, kinds): (FunctionId, BTreeSet<Vec<Kind>>)| {
            let mut kinds = Vec::from_iter(kinds);
            kinds.sort_by_key(|kinds| kinds.iter().map(|kind| kind.width).sum::<u32>());
            let is_general =
                |kinds: &Vec<Kind>| kinds.iter().all(|kind| kind.tags & Tags::MIXED.bits() == Tags::MIXED.bits());
            if !self.reaches(Reach::Entry(BodyKey::Function(function))) || kinds.last().is_some_and(is_general) {
                kinds.pop();
            }
            let size = self.bodies[&BodyKey::Function(function)].size();
            let fits = size <= LARGEST_FUNCTION && copied + size * kinds.len() <= MOST_COPIED;
            (fits && (1..MOST_KINDS).contains(&kinds.len())).then(|| {
                copied += size * kinds.len();
                (function, (0..).zip(kinds).collect())
            })
        };
        Variants(called.into_iter().filter_map(worthwhile).collect())
    }

    /// A copy would not share a static variable, and what constructors and hooks do is looked up by their own bodies.
    fn can_be_copied(&self, id: FunctionId) -> bool {
        let function = &self.world[id];
        self.world[function.file()].origin == Origin::Program
            && function.property.is_none()
            && function.syntax.facts.static_variables.is_empty()
            && !function.name.eq_ignore_ascii_case("__construct")
    }

    fn note_calls(&self, analysis: &Analysis, called: &mut BTreeMap<FunctionId, BTreeSet<Vec<Kind>>>) {
        let body = &*analysis.body;
        for (block, entry) in body.blocks.iter().zip(&analysis.entries) {
            let Some(mut state) = entry.clone() else { continue };
            for instruction in &block.instructions {
                if let Op::Call(call) = &instruction.op
                    && !matches!(call.callee, Callee::Builtin(_))
                {
                    let types: Vec<Type> =
                        instruction.operands.iter().map(|it| self.operand(body, it, &state)).collect();
                    for target in self.dispatch(body, call, &types).targets {
                        if let BodyKey::Function(id) = target.body
                            && self.can_be_copied(id)
                        {
                            let parameters = &target.inputs[usize::from(self.world[id].class.is_some())..];
                            called.entry(id).or_default().insert(self.kinds(id, parameters, &types));
                        }
                    }
                }
                if self.apply(body, instruction, &mut state).is_never() {
                    break;
                }
            }
        }
    }
}
