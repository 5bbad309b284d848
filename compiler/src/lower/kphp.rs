//! KPHP's functions that only shape or narrow a value, as the PHP that they stand for.

use super::builder::Builder;
use super::call::Found;
use crate::ir::*;
use crate::kphp::{OUT_OF_SCOPE, out_of_scope};
use crate::syntax::{self, Argument, ArrayItem, ClassName, ClassRef, Expr, ExprKind, Member};
use crate::types::Tags;
use crate::world::Origin;

const ENCODER_CONSTANTS: [&str; 4] = ["rename_policy", "visibility_policy", "skip_if_default", "float_precision"];

impl Builder<'_, '_> {
    pub fn kphp_call(&mut self, callee: &syntax::Callee, arguments: &[Argument]) -> Option<Operand> {
        match callee {
            _ if arguments.iter().any(|argument| argument.spread || argument.name.is_some()) => None,
            syntax::Callee::Function(name) if let Found::Builtin(builtin) = self.find_function(name) => {
                self.kphp_function(builtin.name, &Vec::from_iter(arguments.iter().map(|argument| &argument.value)))
            }
            _ => self.decode_json(callee, arguments),
        }
    }

    /// Why a function or class is missing, if KPHP has it.
    pub fn note_missing(&mut self, name: &str) -> Option<()> {
        let (message, help) = out_of_scope(name)?;
        self.unsupported(OUT_OF_SCOPE, message, Some(help));
        Some(())
    }

    fn kphp_function(&mut self, name: &str, arguments: &[&Expr]) -> Option<Operand> {
        Some(match (name, arguments) {
            ("tuple", _) => {
                let item =
                    |&value: &&Expr| ArrayItem { key: None, value: value.clone(), by_reference: false, spread: false };
                self.expr(&Expr { kind: ExprKind::Array(arguments.iter().map(item).collect()), span: self.span })
            }
            ("shape", [fields @ Expr { kind: ExprKind::Array(_), .. }]) => self.expr(fields),
            ("instance_cast", [object, class]) => {
                let class =
                    self.known_class(&ClassName::Named(class.as_literal_text()?.trim_start_matches('\\').into()))?;
                let object = self.expr(object);
                self.choose(
                    |it, yes, no| it.branch(Op::InstanceOf, vec![object.clone(), Operand::class(class)], yes, no),
                    |_| object.clone(),
                    |_| Operand::NULL,
                )
            }
            ("not_null" | "not_false", [value]) => {
                let (value, refused) = (self.expr(value), if name == "not_null" { Tags::NULL } else { Tags::FALSE });
                self.when(false, Op::Expect(!refused), vec![value.clone()], |it| {
                    drop(it.call_builtin(name, vec![value.clone()]))
                });
                value
            }
            _ => return None,
        })
    }

    /// `Encoder::decode($json, A::class)` as a call of the built-in, so that inference sees the class at each place.
    fn decode_json(&mut self, callee: &syntax::Callee, arguments: &[Argument]) -> Option<Operand> {
        let syntax::Callee::Static {
            class: class @ ClassRef::Name(encoder @ ClassName::Named(_), span),
            name: Member::Name(name),
        } = callee
        else {
            return None;
        };
        let [json, wanted] = arguments else { return None };
        let (world, wanted) = (self.world, Operand::name(wanted.value.as_literal_text()?));
        let encoder = &world[self.known_class(encoder).filter(|_| &**name == "decode")?];
        let method = &world[encoder.method(name)?];
        let is_built_in =
            world[method.file()].origin == Origin::Prelude && &*world[method.class?].name == "JsonEncoder";
        if !is_built_in {
            return None;
        }
        let constant = |name: &str| Expr {
            kind: ExprKind::ClassConstant { class: class.clone(), name: Member::Name(name.into()) },
            span: *span,
        };
        let mut settings = vec![Operand::name(&encoder.name)];
        settings.extend(ENCODER_CONSTANTS.map(|name| self.expr(&constant(name))));
        let operands = vec![self.value(Op::List, settings), wanted, self.expr(&json.value)];
        Some(self.call_builtin("__tine_json_to_object", operands))
    }
}
