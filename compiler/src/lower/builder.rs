//! The state of lowering one body, and the means to add instructions and blocks to it.

use std::rc::Rc;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::Lowering;
use super::exceptions::Enclosing;
use super::variables::Storage;
use crate::ir::*;
use crate::syntax::{self, FileId, Name, Span};
use crate::world::{ClassId, World};

pub(super) struct Builder<'l, 'w> {
    pub lowering: &'l mut Lowering<'w>,
    pub world: &'w World,
    pub body: Body,
    pub current: BlockId,
    pub handler: Option<BlockId>,
    /// Given to each instruction that is added.
    pub span: Span,
    /// Their line. As in PHP it is that of the expression entered last, and does not go back when that ends.
    pub line: u32,
    pub function: Option<Rc<syntax::Function>>,
    pub from_trait: Option<ClassId>,
    pub this: This,
    pub locals: HashMap<Name, Var>,
    pub storage: Storage,
    /// The locals that always hold the reference that the table has under their name.
    pub mirrored: HashSet<Name>,
    /// The locals that the code so far may have made references.
    pub shared: HashSet<Var>,
    /// The reads of variables in the table that wait for their first use, or for the end of the block.
    waiting: Vec<Instruction>,
    pub enclosing: Vec<Enclosing>,
    pub labels: HashMap<Name, BlockId>,
    /// Where a `?->` on null goes.
    pub short_circuit: Option<BlockId>,
    /// What `func_get_args` sees.
    pub passed_arguments: Option<Var>,
    /// For a method that PHP has in C: a place in the prelude, so that its errors are reported at the call.
    pub internal_span: Option<Span>,
    /// In the prelude: whether each optional parameter was omitted.
    pub omitted: HashMap<Name, Operand>,
    /// The latest expression whose value is dropped.
    pub discarded: Option<Span>,
}

#[derive(Clone, Copy)]
pub(super) enum This {
    Absent,
    Present(Var),
    /// In a closure that may be bound to an object or to none.
    Nullable(Var),
}

impl<'l, 'w> Builder<'l, 'w> {
    pub fn new(lowering: &'l mut Lowering<'w>, key: BodyKey, names: Vec<Name>, span: Span) -> Self {
        let locals = names.iter().enumerate().map(|(index, name)| (name.clone(), Var(index as u32))).collect();
        let variable_count = names.len() as u32;
        let blocks = vec![Block { instructions: Vec::new(), terminator: Terminator::Unwind, handler: None }];
        let (receiver, parameters, scope) = (None, Vec::new(), None);
        Builder {
            world: lowering.world,
            lowering,
            body: Body { key, names, variable_count, receiver, parameters, scope, is_rebindable: false, blocks, span },
            current: BlockId(0),
            handler: None,
            span,
            line: span.line,
            function: None,
            from_trait: None,
            this: This::Absent,
            locals,
            storage: Storage::Locals,
            mirrored: HashSet::default(),
            shared: HashSet::default(),
            waiting: Vec::new(),
            enclosing: Vec::new(),
            labels: HashMap::new(),
            short_circuit: None,
            passed_arguments: None,
            internal_span: None,
            omitted: HashMap::new(),
            discarded: None,
        }
    }

    pub fn file(&self) -> FileId {
        self.body.span.file
    }

    pub fn temporary(&mut self) -> Var {
        self.body.variable_count += 1;
        Var(self.body.variable_count - 1)
    }

    pub fn add_receiver(&mut self) -> Var {
        let receiver = self.temporary();
        self.body.receiver = Some(receiver);
        receiver
    }

    /// A temporary that is computed as late as PHP reads a variable: when it is used.
    pub fn late(&mut self, op: Op, operands: Vec<Operand>) -> Operand {
        let result = self.compute(op, operands);
        self.waiting.extend(self.body.blocks[self.current.index()].instructions.pop());
        result.into()
    }

    /// Adds the waiting instructions that `is_due` picks by their result.
    pub fn catch_up(&mut self, is_due: impl Fn(Var) -> bool) {
        let due = self.waiting.extract_if(.., |instruction| instruction.result.is_some_and(&is_due));
        self.body.blocks[self.current.index()]
            .instructions
            .extend(due.map(|it| Instruction { span: Span { line: self.line, ..it.span }, ..it }));
    }

    pub fn push(&mut self, result: Option<Var>, op: Op, operands: Vec<Operand>) {
        operands.iter().filter_map(Operand::var).for_each(|used| self.catch_up(|var| var == used));
        let span = self.internal_span.unwrap_or(Span { line: self.line, ..self.span });
        let instruction = Instruction { result, op, operands, span };
        self.body.blocks[self.current.index()].instructions.push(instruction);
    }

    pub fn compute(&mut self, op: Op, operands: Vec<Operand>) -> Var {
        let result = self.temporary();
        self.push(Some(result), op, operands);
        result
    }

    pub fn value(&mut self, op: Op, operands: Vec<Operand>) -> Operand {
        self.compute(op, operands).into()
    }

    pub fn routine(&mut self, routine: Routine, operands: Vec<Operand>) -> Operand {
        self.value(Op::Runtime(routine), operands)
    }

    pub fn perform(&mut self, routine: Routine, operands: Vec<Operand>) {
        self.push(None, Op::Runtime(routine), operands);
    }

    pub fn set(&mut self, temporary: Var, value: Operand) {
        self.push(Some(temporary), Op::Copy, vec![value]);
    }

    /// A temporary is released at its last use, which this is.
    pub fn keep_alive(&mut self, value: Operand) {
        self.push(None, Op::Copy, vec![value]);
    }

    /// Reads a PHP variable now, so that later code cannot change the operand.
    pub fn snapshot(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Var(var) if self.body.is_local(var) => self.value(Op::Copy, vec![operand]),
            other => {
                self.catch_up(|var| other.var() == Some(var));
                other
            }
        }
    }

    /// Throws an `Error`. The operand that it gives is never used.
    pub fn fail(&mut self, message: &str) -> Operand {
        self.routine(Routine::Fail, vec![Operand::name(message)])
    }

    pub fn unsupported(&mut self, code: &'static str, message: String, help: Option<String>) -> Operand {
        self.value(Op::Unsupported(Rc::new(Unsupported { code, message, help, goes_on: false })), Vec::new())
    }

    /// Reports what will fail, unless an autoloader comes to the rescue.
    pub fn doubt(&mut self, code: &'static str, message: String, help: Option<String>) {
        self.push(None, Op::Unsupported(Rc::new(Unsupported { code, message, help, goes_on: true })), Vec::new());
    }

    /// Lowers what runs only if `test` gives `truth`.
    pub fn when(&mut self, truth: bool, test: Op, operands: Vec<Operand>, then: impl FnOnce(&mut Self)) {
        let (inside, done) = (self.new_block(), self.new_block());
        let (yes, no) = if truth { (inside, done) } else { (done, inside) };
        self.branch(test, operands, yes, no);
        self.start(inside);
        then(self);
        self.fall_into(done);
    }

    pub fn new_block(&mut self) -> BlockId {
        self.body.blocks.push(Block { instructions: Vec::new(), terminator: Terminator::Unwind, handler: None });
        BlockId(self.body.blocks.len() as u32 - 1)
    }

    /// Goes on in `block`, under the handler in force now.
    pub fn start(&mut self, block: BlockId) {
        self.current = block;
        self.body.blocks[block.index()].handler = self.handler;
    }

    /// Ends the current block. Whatever is added before the next `start` is unreachable.
    pub fn end(&mut self, terminator: Terminator) {
        self.catch_up(|_| true);
        self.body.blocks[self.current.index()].terminator = terminator;
        let unreachable = self.new_block();
        self.start(unreachable);
    }

    pub fn jump(&mut self, target: BlockId) {
        self.end(Terminator::Jump(target));
    }

    pub fn fall_into(&mut self, block: BlockId) {
        self.jump(block);
        self.start(block);
    }

    pub fn branch(&mut self, test: Op, operands: Vec<Operand>, then: BlockId, otherwise: BlockId) {
        self.catch_up(|_| true);
        let condition = self.compute(test, operands);
        self.end(Terminator::Branch { condition, then, otherwise });
    }

    /// Lowers a two-way choice whose arms each give a value. `test` ends the current block with a branch.
    pub fn choose(
        &mut self,
        test: impl FnOnce(&mut Self, BlockId, BlockId),
        then: impl FnOnce(&mut Self) -> Operand,
        otherwise: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let (first, second, done, result) = (self.new_block(), self.new_block(), self.new_block(), self.temporary());
        test(self, first, second);
        self.start(first);
        let value = then(self);
        self.set(result, value);
        self.jump(done);
        self.start(second);
        let value = otherwise(self);
        self.set(result, value);
        self.fall_into(done);
        result.into()
    }

    pub fn at<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        self.line = span.line;
        let result = lower(self);
        self.span = outer;
        result
    }

    /// Goes back to an earlier line, for `lower` alone.
    pub fn on_line<T>(&mut self, line: u32, lower: impl FnOnce(&mut Self) -> T) -> T {
        let latest = std::mem::replace(&mut self.line, line);
        let result = lower(self);
        self.line = latest;
        result
    }
}
