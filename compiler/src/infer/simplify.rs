//! Takes the array out of `[$a, $b] = [$b, $a]`.

use foldhash::HashMap;

use crate::ir::*;

/// Makes each `list()` of an array literal in the same block read the literal's operands. Selection then leaves the
/// array out, unless something else reads it.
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
