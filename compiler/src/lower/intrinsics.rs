//! The functions that are part of the language: they look at their caller, or tell inference something.

use super::arguments::parameter_order;
use super::builder::{Builder, This};
use super::call::{Found, Prepared};
use super::place::{Place, is_place};
use crate::ir::*;
use crate::syntax::{self, Argument, BinaryOp, Cast, ClassName, ClassRef, Expr, ExprKind, GlobalName, Span};
use crate::types::Tags;
use crate::world::{Declared as When, Origin, folded};

const EXTR_REFS: i64 = 256;

fn tags_tested_by(function: &str) -> Option<Tags> {
    Some(match function {
        "is_null" => Tags::NULL,
        "is_bool" => Tags::BOOL,
        "is_int" | "is_integer" | "is_long" => Tags::INT,
        "is_float" | "is_double" => Tags::FLOAT,
        "is_string" => Tags::STRING,
        "is_array" => Tags::ARRAY,
        "is_object" => Tags::OBJECT,
        "is_scalar" => Tags::SCALAR - Tags::NULL,
        _ => return None,
    })
}

impl Builder<'_, '_> {
    /// Lowers the call if it is one of these, and the program has no function of its own by the name.
    pub fn intrinsic(&mut self, name: &GlobalName, arguments: &[Argument]) -> Option<Operand> {
        if matches!(self.find_function(name), Found::Function(_) | Found::AtRunTime) {
            return None;
        }
        match (&*folded(name.global()), arguments) {
            ("assert", [first, ..]) if !first.spread => return Some(self.assertion(name, arguments)),
            ("compact", _) => return Some(self.compact(arguments)),
            ("forward_static_call", _) if self.body.scope.is_none() && !self.body.is_rebindable => {
                return Some(self.fail("Cannot call forward_static_call() when no class scope is active"));
            }
            ("forward_static_call", [callable, rest @ ..]) if !callable.spread => {
                return Some(self.forward(&callable.value, rest));
            }
            ("forward_static_call_array", [callable, rest]) if !callable.spread && !rest.spread => {
                return Some(
                    self.forward(&callable.value, &[Argument { name: None, spread: true, value: rest.value.clone() }]),
                );
            }
            ("extract", _) if let Some(builtin) = tine_builtins::function("extract") => {
                return Some(self.extract(arguments, &parameter_order(builtin, arguments)?));
            }
            _ if arguments.iter().any(|argument| argument.name.is_some() || argument.spread) => return None,
            _ => {}
        }
        let arguments: Vec<&Expr> = arguments.iter().map(|argument| &argument.value).collect();
        let unary = |builder: &mut Self, op: Op| {
            let value = builder.operand(arguments[0]);
            builder.value(op, vec![value])
        };
        Some(match (&*folded(name.global()), arguments.as_slice()) {
            (name, [_]) if let Some(tags) = tags_tested_by(name) => unary(self, Op::Is(tags)),
            ("intval", [_]) => unary(self, Op::Cast(Cast::Int)),
            ("floatval", [_]) => unary(self, Op::Cast(Cast::Float)),
            ("boolval", [_]) => unary(self, Op::Cast(Cast::Bool)),
            ("strval", [_]) => unary(self, Op::Cast(Cast::String)),
            ("__tine_annotation", [method, key]) if self.world[self.file()].origin == Origin::Prelude => {
                self.annotation(method.as_literal_text()?, key)
            }
            ("__tine_is_spelled", [text]) if self.world[self.file()].origin == Origin::Prelude => {
                Operand::boolean(self.is_spelled(text.as_literal_text()?))
            }
            ("__tine_builtin_functions", []) => self.builtin_functions(),
            ("__tine_extension_constants", []) => extension_constants(),
            ("constant", [name]) => {
                let name = self.constant_name(name);
                self.warn_of_constant_named(&name);
                self.call_builtin("constant", vec![name])
            }
            ("fork", _) => self.fork(&arguments),
            ("define", [_, _]) if self.is_folded_definition(self.span) => Operand::boolean(true),
            ("get_called_class", []) => {
                let outside = |_: &str| "get_called_class() must be called from within a class".to_owned();
                let called = self.class_or(&ClassRef::Name(ClassName::Static, self.span), outside);
                self.routine(Routine::ClassName, vec![called])
            }
            ("func_get_args", []) => self.current_arguments(),
            ("func_num_args", []) => {
                let passed = self.current_arguments();
                self.call_builtin("count", vec![passed, Operand::int(0)])
            }
            ("func_get_arg", [position]) => {
                let position = self.expr(position);
                let passed = self.current_arguments();
                self.call_builtin("__tine_passed_argument", vec![passed, position])
            }
            ("function_exists", [name]) => Operand::boolean(self.function_exists(name.as_literal_text()?)?),
            ("defined", [name]) => {
                match name.as_literal_text().and_then(|it| self.is_defined(it.trim_start_matches('\\'))) {
                    Some(answer) => Operand::boolean(answer),
                    None => {
                        let name = self.constant_name(name);
                        self.call_builtin("defined", vec![name])
                    }
                }
            }
            ("__tine_is_omitted", [Expr { kind: ExprKind::Variable(name), .. }]) => self.omitted.get(name)?.clone(),
            ("get_defined_vars", []) => {
                let table = self.table();
                self.routine(Routine::TableToArray, vec![table])
            }
            _ => return None,
        })
    }

    /// Their names in one string, since a string that is a name would have its function linked.
    fn builtin_functions(&self) -> Operand {
        let native = tine_builtins::FUNCTIONS.iter().map(|function| function.name);
        let in_prelude = self.world.functions().map(|(_, function)| function);
        let in_prelude = in_prelude.filter(|it| it.class.is_none() && self.world[it.file()].origin == Origin::Prelude);
        let names: Vec<&str> =
            native.chain(in_prelude.map(|it| &*it.name)).filter(|it| !it.starts_with("__")).collect();
        Operand::name(&names.join(" "))
    }

    /// The argument of `constant` or `defined`, for which the runtime does not know what `static` means.
    fn constant_name(&mut self, name: &Expr) -> Operand {
        let name = self.expr(name);
        let is_known = name.as_name().is_some_and(|name| !folded(name).starts_with("static::"));
        if is_known || self.body.scope.is_none() && !self.body.is_rebindable {
            return name;
        }
        let called = self.called_name();
        self.call_builtin("__tine_late_constant", vec![name, called])
    }

    /// The answer, if it never changes. Code for a missing extension is then not compiled.
    fn function_exists(&self, name: &str) -> Option<bool> {
        match self.find_function(&GlobalName { name: name.trim_start_matches('\\').into(), fallback: None }) {
            Found::Function(_) | Found::Builtin(_) => Some(true),
            Found::AtRunTime => None,
            Found::Nowhere => Some(name.eq_ignore_ascii_case("fork")),
        }
    }

    /// The arguments are evaluated only while assertions are on.
    fn assertion(&mut self, name: &GlobalName, arguments: &[Argument]) -> Operand {
        self.choose(
            |builder, yes, no| builder.branch(Op::Runtime(Routine::IsAsserting), Vec::new(), yes, no),
            |builder| {
                let prepared = builder.prepare(&syntax::Callee::Function(name.clone()), arguments);
                builder.finish_call(prepared, false)
            },
            |_| Operand::boolean(true),
        )
    }

    /// `forward_static_call`
    fn forward(&mut self, callable: &Expr, arguments: &[Argument]) -> Operand {
        let operands = vec![self.expr(callable), self.this_or_null(), self.called_class_or_null()];
        let closure = self.routine(Routine::MakeClosure, operands);
        let prepared = self.with_arguments(Callee::Value, vec![closure], arguments);
        self.finish_call(prepared, false)
    }

    /// `order` has the position of each argument's parameter.
    fn extract(&mut self, arguments: &[Argument], order: &[usize]) -> Operand {
        let mut operands = vec![self.table(), Operand::NULL, Operand::int(0), Operand::name("")];
        for (argument, position) in arguments.iter().zip(order) {
            operands[1 + position] = self.expr(&argument.value);
        }
        let source = &arguments[order.iter().position(|&position| position == 0).unwrap_or_default()].value;
        if let Some(Literal::Int(flags)) = operands[2].literal()
            && flags & EXTR_REFS != 0
            && is_place(source)
        {
            operands[1] = self.call_builtin("__tine_share_all", vec![operands[1].clone()]);
            let place = self.place(source);
            self.write(&place, Action::Assign, Some(operands[1].clone()));
        }
        self.routine(Routine::Extract, operands)
    }

    pub fn call_builtin(&mut self, name: &str, operands: Vec<Operand>) -> Operand {
        let builtin = tine_builtins::function(name).expect("the runtime has the built-ins that lowering names");
        let arguments = Arguments::Listed(vec![None; operands.len()]);
        self.value(Op::Call(Call { callee: Callee::Builtin(builtin), arguments, keeps_reference: false }), operands)
    }

    /// Whether the `const` or `define()` here has nothing left to do when it runs.
    pub fn is_folded_definition(&self, span: Span) -> bool {
        self.world.global_constant_at(span).is_some_and(|id| self.world[id].declared == When::Always)
    }

    /// The callee and its arguments are evaluated here. Only the call itself runs on the new fiber.
    fn fork(&mut self, arguments: &[&Expr]) -> Operand {
        if let [Expr { kind: ExprKind::NullsafeChain(call), span }] = arguments {
            let future = self.chain(Operand::NULL, |it| it.fork(&[call]));
            return self.choose(
                |it, yes, no| it.branch(Op::Is(Tags::NULL), vec![future.clone()], yes, no),
                |it| it.start_fork(Op::Copy, vec![Operand::NULL], *span),
                |_| future.clone(),
            );
        }
        let [Expr { kind: ExprKind::Call { callee, arguments }, span }] = arguments else {
            let help = "write fork(f($argument)); the call then runs on a fiber of its own".to_owned();
            return self.unsupported("fork", "fork() takes exactly one call".to_owned(), Some(help));
        };
        let Prepared { callee, arguments, operands, .. } = self.at(*span, |it| match callee {
            // Called by name, a built-in gets real references, which can outlive this expression.
            syntax::Callee::Function(name)
                if let Found::Builtin(builtin) = it.find_function(name)
                    && builtin.parameters.iter().any(|parameter| parameter.by_ref) =>
            {
                it.with_arguments(Callee::Value, vec![Operand::name(builtin.name)], arguments)
            }
            _ => it.prepare(callee, arguments),
        });
        self.start_fork(Op::Call(Call { callee, arguments, keeps_reference: false }), operands, *span)
    }

    fn start_fork(&mut self, op: Op, operands: Vec<Operand>, span: Span) -> Operand {
        let passed: Vec<Operand> = operands.iter().filter(|operand| operand.var().is_some()).cloned().collect();
        let count = passed.len() as u32;
        let mut parameters = (0..count).map(Var);
        let operands = operands.into_iter().map(|it| it.var().and_then(|_| parameters.next()).map_or(it, Operand::Var));
        let call = Instruction { result: Some(Var(count)), op, operands: operands.collect(), span };
        let block =
            Block { instructions: vec![call], terminator: Terminator::Return(Var(count).into()), handler: None };
        let fork = self.lowering.add_fork(|id| Body {
            key: BodyKey::Fork(id),
            names: Vec::new(),
            variable_count: count + 1,
            receiver: None,
            parameters: (0..count).map(Var).collect(),
            scope: self.body.scope,
            is_rebindable: false,
            blocks: vec![block],
            span,
        });
        self.value(Op::Fork(fork), passed)
    }

    /// What was passed, with the values that the parameters have now.
    fn current_arguments(&mut self) -> Operand {
        let (Some(passed), Some(function)) = (self.passed_arguments, self.function.clone()) else {
            return self.fail("func_get_args() cannot be called from the global scope");
        };
        let list = self.compute(Op::Copy, vec![passed.into()]);
        let count = self.call_builtin("count", vec![passed.into(), Operand::int(0)]);
        let done = self.new_block();
        for (position, parameter) in (0..).zip(function.parameters.iter().filter(|parameter| !parameter.variadic)) {
            let given = self.new_block();
            self.branch(Op::Binary(BinaryOp::Less), vec![Operand::int(position), count.clone()], given, done);
            self.start(given);
            let variable = self.variable(&parameter.name);
            let value = self.read(&variable, Access::Quiet);
            let element = Place::Element(Box::new(Place::Variable(list)), Some(Operand::int(position)));
            self.write(&element, Action::Assign, Some(value));
        }
        self.fall_into(done);
        list.into()
    }

    fn compact(&mut self, arguments: &[Argument]) -> Operand {
        let names: Vec<&Expr> = arguments.iter().map(|argument| &argument.value).collect();
        let local = |name: &&Expr| name.as_literal_text().and_then(|text| self.locals.get(text)).copied();
        let own: Option<Vec<Var>> = names.iter().map(local).collect();
        let Some(own) =
            own.filter(|own| !own.is_empty() && own.iter().enumerate().all(|(at, var)| !own[..at].contains(var)))
        else {
            return self.compact_by_table(&names);
        };
        self.choose(
            |builder, all_set, any_unset| {
                for &var in &own {
                    let next = builder.new_block();
                    builder.branch(Op::Probe(Probe::IsUnset), vec![var.into()], any_unset, next);
                    builder.start(next);
                }
                builder.jump(all_set);
            },
            |builder| {
                let key = |var: &Var| Literal::name(&builder.body.names[var.index()]);
                let keys = own.iter().map(key).map(|key| key.as_key().unwrap_or(key)).collect();
                let values = own.iter().map(|&var| builder.value(Op::Probe(Probe::Quiet), vec![var.into()])).collect();
                builder.value(Op::Record(keys), values)
            },
            |builder| builder.compact_by_table(&names),
        )
    }

    fn compact_by_table(&mut self, names: &[&Expr]) -> Operand {
        let table = self.table();
        // Only the table can be searched by name, so the body's own variables are copied into it.
        let mut own: Vec<_> = self.locals.iter().map(|(name, &var)| (var, name.clone())).collect();
        own.retain(|(_, name)| names.iter().any(|named| named.as_literal_text().is_none_or(|text| text == &**name)));
        own.sort();
        for (var, name) in own {
            let value = self.value(Op::Probe(Probe::Capture), vec![var.into()]);
            self.perform(Routine::TableBind, vec![table.clone(), Operand::name(&name), value]);
        }
        if names.iter().any(|name| name.as_literal_text() == Some("this")) && !matches!(self.this, This::Absent) {
            self.perform(Routine::TableBind, vec![table.clone(), Operand::name("this"), self.this_or_null()]);
        }
        let names = names.iter().map(|name| self.expr(name)).collect();
        let names = self.value(Op::List, names);
        self.routine(Routine::Compact, vec![table, names])
    }
}

/// The built-in constants that are literals, with those of the extensions that a program does not link.
fn extension_constants() -> Operand {
    let entry = |it: &tine_builtins::Constant| Some((Literal::name(it.name), super::builtin_literal(it.value)?));
    Operand::Literal(Literal::Array(tine_builtins::CONSTANTS.iter().filter_map(entry).collect()))
}
