//! Writes one body as a Rust function.

use std::collections::BTreeSet;
use std::fmt::Write;

use indexmap::IndexSet;

use super::Symbols;
use super::structure::Structure;
use super::symbols::Item;
use super::units::{Piece, Sharing};
use crate::infer::{Program, Reach};
use crate::ir::{BlockId, Body, BodyKey, ClassKey, Suspension};
use crate::ownership::{Edge, Exit, Owned, OwnedBlock, RESULT, Slot, Statement};
use crate::select::{Held, Repr, Signature};
use crate::syntax::Kinds;

pub(super) struct FunctionWriter<'a> {
    pub program: &'a Program<'a>,
    pub symbols: &'a Symbols<'a>,
    pub body: &'a Body,
    pub signature: &'a Signature,
    pub owned: &'a Owned,
    /// Loops and recursion call `Context::poll`.
    pub polls: bool,
}

/// The code of one Rust function as it is written.
struct Code<'a> {
    function: &'a FunctionWriter<'a>,
    structure: &'a Structure,
    text: String,
    depth: usize,
    assigned: BTreeSet<Slot>,
    /// What is held at each of the ways out for an exception. Those that hold the same share their code.
    unwinds: IndexSet<Vec<Slot>>,
    part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Function,
    /// A generator's `resume`, with all of its regions.
    Resume,
    /// One region of any other body that has several. It gives the next state, or the body's result.
    Region,
}

impl FunctionWriter<'_> {
    pub fn write(&self) -> Piece {
        let is_generator = self.program.is_generator(self.body.key);
        let structure = Structure::of(self.owned, if is_generator { Vec::new() } else { self.cuts() });
        let name = self.symbols.function(self.body.key);
        let states: Vec<BlockId> =
            structure.heads.iter().copied().filter(|&head| !is_generator || head != BlockId(0)).collect();
        let has_states = is_generator || states.len() > 1;
        let mut code = Code::new(self, &structure, Part::Function);
        let inputs = self.owned.inputs.iter().enumerate().filter(|(_, slot)| slot.repr > Repr::Null);
        inputs.for_each(|(position, &slot)| code.statement(&Statement::Assign(slot, format!("input{position}"))));
        self.owned.start.statements.iter().for_each(|statement| code.statement(statement));
        if has_states && !is_generator {
            code.line(format!("let mut state = {};", code.state(BlockId(0))));
            code.machine(&states);
        } else {
            code.tree(BlockId(0));
        }
        let parameter =
            |(position, slot): (usize, &Slot)| format!(", input{position}: {}", slot.repr.rust_type(slot.is_owned));
        let parameters: String = self.owned.inputs.iter().enumerate().map(parameter).collect();
        let result = self.signature.result.rust_type(true);
        let result = if self.signature.effects.throws { format!("Result<{result}>") } else { result };
        let parameters = format!("cx: &Context, caller: At{parameters}");
        let declaration = format!("fn {name}({parameters}) -> {result}");
        let inlining = self.inlining();
        let mut text = format!("{inlining}pub {declaration} {{ unsafe {{\n");
        let out = &mut text;
        out.push_str(&self.prologue(&name, &parameters, &result, has_states));
        code.finish(&self.unwinding(), out);

        if is_generator {
            self.write_generator(&name, &structure, &states, out);
        } else if has_states {
            states
                .iter()
                .for_each(|&head| self.write_region(&format!("{result}, State_{name}"), &structure, head, out));
        }
        if has_states {
            let variant = |&head: &BlockId| {
                let types = self.saved(head).map(|slot| slot.repr.rust_type(slot.is_owned)).collect::<Vec<_>>();
                format!("At{}({}), ", head.0, types.join(", "))
            };
            writeln!(out, "enum State_{name} {{ {}Done }}", states.iter().map(variant).collect::<String>()).unwrap();
        }
        let sharing = if inlining.is_empty() || has_states { Sharing::Declared } else { Sharing::Small };
        Piece {
            item: Item::Body(self.body.key),
            code: text,
            uses: self.symbols.take_uses(),
            sharing: sharing(declaration),
        }
    }

    fn region_name(&self, head: BlockId) -> String {
        format!("{}_at{}", self.symbols.function(self.body.key), head.0)
    }

    fn write_region(&self, outcomes: &str, structure: &Structure, head: BlockId, out: &mut String) {
        let parameter =
            |(position, slot): (usize, Slot)| format!(", saved{position}: {}", slot.repr.rust_type(slot.is_owned));
        let parameters: String = self.saved(head).enumerate().map(parameter).collect();
        let signature =
            format!("(cx: &Context, caller: At, scope: Scope, called: Scope{parameters}) -> ControlFlow<{outcomes}>");
        // In a module of its own, rustc can optimise it in parallel with the others.
        let name = self.region_name(head);
        writeln!(out, "use in_{name}::{name};\nmod in_{name} {{\nuse super::*;").unwrap();
        writeln!(out, "#[inline(never)]\npub(super) fn {name}{signature} {{ unsafe {{").unwrap();
        let mut code = Code::new(self, structure, Part::Region);
        code.region(head);
        code.finish(&format!("Break({})", self.unwinding()), out);
        out.push_str("}\n");
    }

    /// Where to cut a long body into regions, since rustc's time grows with the square of a function's length.
    fn cuts(&self) -> Vec<BlockId> {
        const REGION: usize = 700;
        const SHORT_LOOP: usize = 400;
        let flow = &self.program.bodies[&self.body.key].flow;
        let (mut cuts, mut length) = (Vec::new(), 0);
        let hot = flow.in_short_loops(self.body, SHORT_LOOP);
        for &id in &flow.order {
            let Some(block) = &self.owned.blocks[id.index()] else { continue };
            if length > REGION && !hot.contains(&id) {
                cuts.push(id);
                length = 0;
            }
            length += block.statements.len();
        }
        if cuts.len() > 1 { cuts } else { Vec::new() }
    }

    /// LLVM counts the cold paths of PHP's checks, and so takes small functions for large ones.
    fn inlining(&self) -> &'static str {
        const TINY: usize = 8;
        const SMALL: usize = 24;
        let statements = self.owned.blocks.iter().flatten().flat_map(|block| &block.statements);
        match statements.filter(|statement| matches!(statement, Statement::Run { .. })).count() {
            _ if self.signature.is_recursive => "",
            ..=TINY => "#[inline(always)]\n",
            count if count <= SMALL => "#[inline]\n",
            _ => "",
        }
    }

    fn block(&self, id: BlockId) -> &OwnedBlock {
        self.owned.blocks[id.index()].as_ref().expect("only reached blocks are written")
    }

    /// The variables that the state machine carries to a head.
    fn saved(&self, head: BlockId) -> impl Iterator<Item = Slot> {
        self.block(head).entry.iter().copied().filter(|slot| slot.repr > Repr::Null)
    }

    /// Whether the body appears in traces.
    fn is_call(&self) -> bool {
        matches!(self.body.key.general(), BodyKey::Function(_) | BodyKey::Closure(_))
    }

    fn poll(&self, block: BlockId) -> Option<String> {
        let first = self.body.blocks.get(block.index()).and_then(|block| block.instructions.first());
        self.polls.then(|| format!("cx.poll({});", self.symbols.position(first.map_or(self.body.span, |it| it.span))))
    }

    fn prologue(&self, name: &str, parameters: &str, result: &str, has_states: bool) -> String {
        let mut lines = Vec::new();
        if has_states {
            lines.push("let (scope, called): (Scope, Scope) = (None, None);".to_owned());
        }
        if self.signature.is_recursive {
            let inputs: String = (0..self.owned.inputs.len()).map(|position| format!(", input{position}")).collect();
            let again = self.symbols.on_new_stack(name, parameters, &format!("cx, caller{inputs}"), result);
            lines.push(format!("if cx.stack_is_low() {{ return {again}; }}"));
            lines.extend(self.poll(BlockId(0)));
        }
        if self.is_call() && self.signature.effects.sees_stack {
            lines.push(format!("let frame = Frame::new(cx, caller, &{});", self.symbols.descriptor(self.body.key)));
            lines.push("let _linked = frame.link(cx);".to_owned());
        }
        let receiver = self.body.receiver.map(|_| Held::new("input0", self.owned.inputs[0].repr));
        if let Some(closure) = receiver.as_ref().filter(|_| self.body.is_rebindable) {
            lines.push(match self.body.key {
                BodyKey::File(_) => format!("let scope = includer_scope({});", closure.read(Repr::Value)),
                _ => format!("let scope = closure_scope({});", closure.read(Repr::Obj)),
            });
        }
        let hint = self.program.lowering.syntax(self.body.key).and_then(|function| function.return_hint.clone());
        if hint.is_some_and(|hint| hint.kinds.contains(Kinds::STATIC)) {
            let called =
                receiver.map_or("None".to_owned(), |receiver| format!("called_class({})", receiver.read(Repr::Value)));
            lines.push(format!("let called: Scope = {called};"));
        }
        lines.iter().map(|line| format!("  {line}\n")).collect()
    }

    /// The result of a call that an exception leaves.
    fn unwinding(&self) -> String {
        match self.signature.effects {
            effects if !effects.throws => "never()".to_owned(),
            effects if self.is_call() && !effects.sees_stack => {
                format!("Err(cx.unwound(caller, &{}))", self.symbols.descriptor(self.body.key))
            }
            _ => "Err(Throw)".to_owned(),
        }
    }

    fn write_generator(&self, name: &str, structure: &Structure, states: &[BlockId], out: &mut String) {
        let mut code = Code::new(self, structure, Part::Resume);
        code.line("let scope = self.1;".to_owned());
        code.line(format!("let mut state = std::mem::replace(&mut self.0, State_{name}::Done);"));
        code.machine(states);
        writeln!(out, "struct Generator_{name}(State_{name}, Scope);\nimpl GeneratorBody for Generator_{name} {{")
            .unwrap();
        out.push_str("#[inline(always)]\nfn resume(&mut self, cx: &Context, generator: &GeneratorState, mut sent: Result<Value>) \
             -> Result<Value> { unsafe {\n");
        code.finish("Err(Throw)", out);
        out.push_str("fn trace(&self, visit: &mut dyn FnMut(&Value)) { unsafe { match &self.0 {\n");
        for &head in states {
            let saved: Vec<Slot> = self.saved(head).collect();
            let names: Vec<String> = (0..saved.len()).map(|position| format!("saved{position}")).collect();
            let traced = saved.iter().zip(&names).filter(|(slot, _)| slot.is_owned && slot.repr.may_hold_objects());
            let visits: String = traced
                .map(|(slot, name)| format!("visit({}); ", Held::new(name, slot.repr).read(Repr::Value)))
                .collect();
            writeln!(out, "  State_{name}::At{}({}) => {{ {visits}}}", head.0, names.join(", ")).unwrap();
        }
        out.push_str("  _ => {}\n} } }\n}\n\n");
    }
}

impl<'a> Code<'a> {
    fn new(function: &'a FunctionWriter<'a>, structure: &'a Structure, part: Part) -> Code<'a> {
        Code {
            function,
            structure,
            text: String::new(),
            depth: 2,
            assigned: BTreeSet::new(),
            unwinds: IndexSet::new(),
            part,
        }
    }

    fn finish(self, unwinding: &str, out: &mut String) {
        for &slot in &self.assigned {
            writeln!(out, "  let mut {}: {};", self.name(slot), slot.repr.rust_type(slot.is_owned)).unwrap();
        }
        let labels: String = (0..self.unwinds.len()).rev().map(|index| format!(" 'unwind{index}: {{")).collect();
        write!(out, "  'unwind: {{{labels}\n{}", self.text).unwrap();
        for held in &self.unwinds {
            let value = |&slot: &Slot| match self.function.symbols.variable(self.function.body, slot) {
                held if slot.is_owned => held.moved(Repr::Value),
                held => held.copied(Repr::Value),
            };
            let values: Vec<String> = held.iter().map(value).collect();
            writeln!(out, "  }} release(cx, [{}]); break 'unwind;", values.join(", ")).unwrap();
        }
        writeln!(out, "  }}\n  std::hint::cold_path();\n  {unwinding}\n}} }}\n").unwrap();
    }

    fn unwind(&mut self, held: &[Slot]) -> String {
        if held.is_empty() {
            "break 'unwind".to_owned()
        } else {
            format!("break 'unwind{}", self.unwinds.insert_full(held.to_vec()).0)
        }
    }

    fn name(&self, slot: Slot) -> String {
        self.function.symbols.variable(self.function.body, slot).code
    }

    fn line(&mut self, line: String) {
        const DEEPEST_INDENT: usize = 24;
        self.text.extend(std::iter::repeat_n("  ", self.depth.min(DEEPEST_INDENT)));
        self.text.push_str(&line);
        self.text.push('\n');
    }

    fn open(&mut self, line: String) {
        self.line(line + " {");
        self.depth += 1;
    }

    fn close(&mut self, after: &str) {
        self.depth -= 1;
        self.line(format!("}}{after}"));
    }

    fn state(&self, head: BlockId) -> String {
        let saved: Vec<String> = self.function.saved(head).map(|slot| self.name(slot)).collect();
        format!("State_{}::At{}({})", self.function.symbols.function(self.function.body.key), head.0, saved.join(", "))
    }

    fn machine(&mut self, states: &[BlockId]) {
        self.open("'machine: loop".to_owned());
        self.function.poll(BlockId(0)).into_iter().for_each(|poll| self.line(poll));
        self.open("match state".to_owned());
        for &head in states {
            let names: Vec<String> =
                (0..self.function.saved(head).count()).map(|position| format!("saved{position}")).collect();
            self.open(format!(
                "State_{}::At{}({}) =>",
                self.function.symbols.function(self.function.body.key),
                head.0,
                names.join(", ")
            ));
            if self.part == Part::Resume {
                self.region(head);
            } else {
                let call =
                    format!("{}(cx, caller, scope, called, {})", self.function.region_name(head), names.join(", "));
                self.line(format!("match {call} {{ Continue(next) => state = next, Break(result) => return result }}"));
            }
            self.close("");
        }
        self.line("_ => never(),".to_owned());
        self.close("");
        self.close("");
    }

    /// Takes over the variables that the state machine brings to a head, and writes all that the head dominates.
    fn region(&mut self, head: BlockId) {
        for (position, slot) in self.function.saved(head).enumerate() {
            self.statement(&Statement::Assign(slot, format!("saved{position}")));
        }
        self.tree(head);
    }

    /// Writes a block and all that it dominates. The code never falls out at the end.
    fn tree(&mut self, first: BlockId) {
        let mut next = Some(first);
        // What comes last is written by this loop, so that a long body does not make a deep recursion.
        while let Some(id) = next {
            let structure = self.structure;
            next = if structure.loops.contains(&id) {
                self.followed_by(structure.after_loop.get(&id), |code| {
                    code.open(format!("'loop{}: loop", id.0));
                    code.function.poll(id).into_iter().for_each(|poll| code.line(poll));
                    code.within(id).into_iter().for_each(|last| code.tree(last));
                    code.close("");
                    None
                })
            } else {
                self.within(id)
            };
        }
    }

    /// Writes a block and its followers, but for the very last block, which it gives.
    fn within(&mut self, id: BlockId) -> Option<BlockId> {
        self.followed_by(self.structure.followers.get(&id), |code| {
            let block = code.function.block(id);
            block.statements.iter().for_each(|statement| code.statement_in(id, statement));
            code.exit(id, &block.exit)
        })
    }

    fn followed_by(
        &mut self,
        followers: Option<&Vec<BlockId>>,
        first: impl FnOnce(&mut Self) -> Option<BlockId>,
    ) -> Option<BlockId> {
        let followers = followers.map_or(&[][..], Vec::as_slice);
        followers.iter().rev().for_each(|follower| self.open(format!("'block{}:", follower.0)));
        let mut last = first(self);
        for &follower in followers {
            last.into_iter().for_each(|block| self.tree(block));
            self.close("");
            last = Some(follower);
        }
        last
    }

    fn statement(&mut self, statement: &Statement) {
        self.statement_in(BlockId(0), statement);
    }

    fn statement_in(&mut self, block: BlockId, statement: &Statement) {
        match statement {
            Statement::Assign(slot, value) => {
                self.assigned.insert(*slot);
                self.line(format!("{} = {value};", self.name(*slot)));
            }
            Statement::Release(slot) => self.line(format!("drop({});", self.name(*slot))),
            Statement::ReleaseInTurn(slot) => {
                self.line(format!("cx.release({});", Held::new(self.name(*slot), slot.repr).moved(Repr::Value)));
            }
            Statement::MarkResult => self.line("cx.mark_result();".to_owned()),
            Statement::Run { code, on_throw: None } => self.line(format!("let {RESULT} = {code};")),
            Statement::Run { code, on_throw: Some(Exit::Unwind(held)) } => {
                let unwind = self.unwind(held);
                self.line(format!("let Ok({RESULT}) = ({code}) else {{ {unwind} }};"));
            }

            Statement::Run { code, on_throw: Some(exit) } => {
                self.open(format!("let Ok({RESULT}) = ({code}) else"));
                self.exit(block, exit).into_iter().for_each(|handler| self.tree(handler));
                self.close(";");
            }
        }
    }

    /// Gives the block whose code goes here, if the exit does not jump.
    fn exit(&mut self, from: BlockId, exit: &Exit) -> Option<BlockId> {
        let is_region = self.part == Part::Region;
        let wrapped = |value: String, throws: bool| {
            let value = if throws { format!("Ok({value})") } else { value };
            if is_region { format!("return Break({value});") } else { format!("return {value};") }
        };
        let throws = self.function.signature.effects.throws;
        let line = match exit {
            Exit::Jump(edge) => return self.edge(from, edge),
            Exit::Branch { condition, then, otherwise } => {
                // The smaller side is the one to nest.
                let weight =
                    |edge: &Edge| if self.is_inline(from, edge.target) { self.structure.size[&edge.target] } else { 0 };
                let (test, nested, rest) =
                    if weight(then) <= weight(otherwise) { ("", then, otherwise) } else { ("!", otherwise, then) };
                self.open(format!("if {test}{condition}"));
                self.edge(from, nested).into_iter().for_each(|block| self.tree(block));
                self.close("");
                return self.edge(from, rest);
            }
            Exit::Return if self.part == Part::Resume => wrapped(format!("generator.returns({RESULT})"), true),
            Exit::Return => wrapped(RESULT.to_owned(), throws),
            Exit::Unwind(held) => self.unwind(held) + ";",
            Exit::Unreachable => "never();".to_owned(),
            Exit::Suspend(kind, edge) => {
                edge.statements.iter().for_each(|statement| self.statement(statement));
                let step = match kind {
                    Suspension::Start => return self.start_generator(edge.target),
                    Suspension::Value => format!("generator.yields({RESULT})"),
                    Suspension::Pair => format!("generator.yields_pair({RESULT})"),
                    Suspension::From => format!("generator.yields_from({RESULT})"),
                };
                format!("(&raw mut self.0).write({}); {}", self.state(edge.target), wrapped(step, true))
            }
        };
        self.line(line);
        None
    }

    fn start_generator(&mut self, head: BlockId) -> Option<BlockId> {
        let FunctionWriter { program, symbols, body, signature, .. } = self.function;
        let class = program
            .world
            .builtin_class("Generator")
            .map(|class| symbols.class(ClassKey::Declared(class)))
            .unwrap_or_default();
        let scope = if body.is_rebindable { "scope" } else { "None" };
        let state = format!("Box::new(Generator_{}({}, {scope}))", symbols.function(body.key), self.state(head));
        let has_finally = program.reaches(Reach::Destructors);
        let generator =
            format!("new_generator(cx, &{class}, &{}, {has_finally}, {state})", symbols.descriptor(body.key));
        self.line(format!("let {RESULT} = {};", Held::new(generator, Repr::Obj).moved(signature.result)));
        self.exit(head, &Exit::Return)
    }

    fn is_inline(&self, from: BlockId, target: BlockId) -> bool {
        let Structure { heads, labelled, rank, .. } = self.structure;
        !heads.contains(&target) && !labelled.contains(&target) && rank[&target] > rank[&from]
    }

    fn edge(&mut self, from: BlockId, edge: &Edge) -> Option<BlockId> {
        edge.statements.iter().for_each(|statement| self.statement(statement));
        let (target, structure) = (edge.target, self.structure);
        let line = match target {
            _ if self.is_inline(from, target) => return Some(target),
            _ if structure.heads.contains(&target) && self.part == Part::Region => {
                format!("return Continue({});", self.state(target))
            }
            _ if structure.heads.contains(&target) => format!("state = {}; continue 'machine;", self.state(target)),
            _ if structure.rank[&target] <= structure.rank[&from] => format!("continue 'loop{};", target.0),
            _ => format!("break 'block{};", target.0),
        };
        self.line(line);
        None
    }
}
