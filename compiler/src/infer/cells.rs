//! What references hold.
//!
//! A reference that is made for a variable is a *cell*, known by where it was made, and all that is ever stored in it
//! is one fact. That holds while it only goes from variable to variable, into closures and to the parameters of direct
//! calls. Any other use lets it out, and it may then hold anything.

use super::{Fact, Program, Reach, State};
use crate::ir::*;
use crate::syntax::Bytes;
use crate::types::{Cell, Tags, Type};

/// Besides the superglobals.
const RUNTIME_GLOBALS: [&[u8]; 3] = [b"argc", b"argv", b"http_response_header"];

/// Whether the references among an operation's operands are still followed after it. A call sees to that itself.
pub(super) fn follows_references(op: &Op) -> bool {
    match op {
        Op::Write(Write { root: Root::Variable(_), keys, action: Action::Bind }) => keys.is_empty(),
        Op::Call(Call { callee: Callee::Builtin(builtin), .. }) => builtin.is(tine_builtins::Function::SHARES_MEMBERS),
        Op::Call(_) => true,
        _ => matches!(
            op,
            Op::Iterate { by_reference: true }
                | Op::Copy
                | Op::Is(_)
                | Op::Expect(_)
                | Op::Probe(_)
                | Op::Closure(_)
                | Op::Fork(_)
        ),
    }
}

impl Program<'_> {
    /// What reading a variable of this type gives.
    pub fn read(&self, held: &Type) -> Type {
        if held.may_be(Tags::REF) { self.plain(held).read() } else { held.read() }
    }

    /// The same, but unset stays unset.
    pub fn plain(&self, held: &Type) -> Type {
        let weighed = |inside: Type| if held.likely.contains(Tags::REF) { inside } else { inside.rarely() };
        held.cells().iter().fold(held.without(Tags::REF), |all, &cell| all.join(&weighed(self.held_in(cell))))
    }

    fn held_in(&self, cell: Cell) -> Type {
        let is_followed = cell != Cell::UNKNOWN && !self.reaches(Reach::AnyReference);
        if is_followed { self.fact(Fact::Cell(cell)) } else { Type::of(Tags::MIXED | Tags::UNDEF) }
    }

    /// What an instruction sees of an operand.
    pub fn operand(&self, body: &Body, operand: &Operand, state: &State) -> Type {
        let raw = state.raw(operand);
        if operand.var().is_some_and(|var| body.is_local(var)) { self.read(&raw) } else { raw }
    }

    /// Reflection hands out the variables of closures.
    pub(super) fn note_shared_references(&self, builtin: &tine_builtins::Function, types: &[Type]) {
        if builtin.name == "__tine_reflect_function" && types[0].may_be(Tags::OBJECT) {
            self.reach(Reach::AnyReference);
        }
    }

    /// A reference that holds nothing at first.
    pub(super) fn empty_cell(&self, cell: Cell) -> Type {
        self.add(Fact::Cell(cell), &Type::UNDEF);
        Type::reference(cell)
    }

    /// The reference of a variable in a symbol table. Those of all tables are one cell for each name.
    pub(super) fn table_cell(&self, name: &Type) -> Type {
        let is_the_runtimes = |name: &[u8]| name.starts_with(b"_") || RUNTIME_GLOBALS.contains(&name);
        let cell = |name: &Bytes| if is_the_runtimes(name) { Type::REF } else { self.empty_cell(Cell::of(name)) };
        match name.texts().filter(|_| !self.reaches(Reach::AnyVariableName)) {
            Some(names) => names.iter().map(cell).collect(),
            None => {
                self.reach(Reach::AnyVariableName);
                Type::REF
            }
        }
    }

    /// Notes a change of what the references among these values hold.
    pub(super) fn change_cells(&self, held: &Type, change: impl Fn(&Type) -> Type) {
        for &cell in held.cells().iter().filter(|&&cell| cell != Cell::UNKNOWN) {
            self.add(Fact::Cell(cell), &change(&self.held_in(cell)));
        }
    }

    /// A variable of this type after a reference to it is taken.
    pub(super) fn shared(&self, held: &Type, cell: Cell) -> Type {
        let filled = |held: &Type| if held.may_be(Tags::UNDEF) { Type::NULL } else { Type::NEVER };
        self.change_cells(held, filled);
        let own = held.without(Tags::REF);
        if own.is_never() {
            return held.clone();
        }
        self.add(Fact::Cell(cell), &own.without(Tags::UNDEF).join(&filled(&own)));
        held.only(Tags::REF).join(&Type::reference(cell))
    }

    /// The references among these values go where they are not followed.
    pub(super) fn let_out(&self, value: &Type) -> Type {
        if !value.may_be(Tags::REF) {
            return value.clone();
        }
        self.change_cells(value, |_| Type::MIXED);
        value.without(Tags::REF).join(&Type::REF)
    }
}
