//! Small rewrites of a body before it is analysed.

use foldhash::HashMap;

use crate::ir::*;

/// Takes the array out of `[$a, $b] = [$b, $a]`: each `list()` of an array literal in the same block reads the
/// literal's operands. Selection then leaves the array out, unless something else reads it.
pub(super) fn forward_elements(body: &mut Body) {
    for block in &mut body.blocks {
        let mut lists: HashMap<Var, Vec<Operand>> = HashMap::default();
        for instruction in &mut block.instructions {
            if let (Op::Element(Access::Destructure), [Operand::Var(list), Operand::Literal(Literal::Int(index))]) =
                (&instruction.op, instruction.operands.as_slice())
                && let Some(element) = lists.get(list).and_then(|elements| elements.get(*index as usize))
            {
                (instruction.op, instruction.operands) = (Op::Copy, vec![element.clone()]);
            }
            // The operands of a literal are temporaries that are set once, but the array may be one that is built up.
            instruction.op.written_variable().inspect(|(var, _)| _ = lists.remove(var));
            match (instruction.result, &instruction.op) {
                (Some(result), Op::List) => _ = lists.insert(result, instruction.operands.clone()),
                (result, _) => _ = result.and_then(|result| lists.remove(&result)),
            }
        }
    }
}

/// Cuts long runs of instructions into blocks, which gives emission places to cut a long body.
pub(super) fn split_long_blocks(body: &mut Body) {
    const PIECE: usize = 100;
    for index in 0..body.blocks.len() {
        while body.blocks[index].instructions.len() > 2 * PIECE {
            let next = BlockId(body.blocks.len() as u32);
            let block = &mut body.blocks[index];
            let instructions = block.instructions.split_off(block.instructions.len() - PIECE);
            let terminator = std::mem::replace(&mut block.terminator, Terminator::Jump(next));
            let handler = block.handler;
            body.blocks.push(Block { instructions, terminator, handler });
        }
    }
}
