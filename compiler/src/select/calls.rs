//! Calls of compiled bodies, directly or through the runtime.

use super::repr::mask;
use super::selector::{Selector, Value};
use super::{Held, Repr};
use crate::infer::{DirectCallback, Fact, Fallback, Reach, Source, Target};
use crate::ir::*;
use crate::types::{Tags, Type};

impl Selector<'_, '_> {
    pub fn call(&mut self, call: &Call, values: &[Value]) -> Value {
        let types: Vec<Type> = values.iter().map(|value| value.ty.clone()).collect();
        let dispatch = self.program.dispatch(self.body, call, &types);
        let repr = if self.is_wanted { Repr::of(&self.result_type) } else { Repr::Null };
        dispatch.targets.iter().for_each(|target| self.calls(target.body));
        match dispatch.fallback {
            Fallback::None => {}
            Fallback::Throws => self.may_throw(),
            Fallback::Calls => self.runs_php(),
        }
        let mut arms: Vec<(&[ClassKey], String)> = Vec::new();
        for target in &dispatch.targets {
            let code = self.direct_call(target, values);
            let result = self.program.fact(Fact::Result(target.body));
            arms.push((
                &target.classes,
                self.adapted(code, &result, self.signatures[&target.body].effects.throws, call, repr),
            ));
        }
        if !dispatch.idle.is_empty() {
            arms.push((&dispatch.idle, self.adapted("()".to_owned(), &Type::NULL, false, call, repr)));
        }
        let own = &values[..values.len() - call.arguments.operand_count()];
        let otherwise = match dispatch.fallback {
            Fallback::None => None,
            Fallback::Throws => Some(format!("refused({})", self.resolve(&call.callee, own))),
            Fallback::Calls => {
                let code = self.runtime_call(call, own, &values[own.len()..]);
                Some(self.adapted(code, &Type::of(Tags::MIXED | Tags::REF), true, call, repr))
            }
        };
        let code = match (values.first(), arms.as_slice(), otherwise) {
            // Only a null receiver is left over, which a test of the tag finds sooner than one of the class.
            (Some(object), [(classes, code)], Some(otherwise))
                if self.program.known_living(&object.ty).is_some_and(|all| all == *classes && !all.is_empty()) =>
            {
                format!("(if {} {{ {code} }} else {{ {otherwise} }})", self.has_tags(object, Tags::OBJECT))
            }
            (Some(first), _, otherwise) => self.by_class(first, arms, otherwise),
            (None, _, otherwise) => otherwise.or(arms.pop().map(|(_, code)| code)).unwrap_or_default(),
        };
        let code =
            if self.is_throwing() { format!("identity::<Result<{}>>({code})", repr.rust_type(true)) } else { code };
        self.give(code, repr)
    }

    fn direct_call(&mut self, target: &Target, values: &[Value]) -> String {
        let mut arguments = vec!["cx".to_owned(), self.at.clone()];
        for (source, &(repr, is_owned)) in target.inputs.iter().zip(&self.signatures[&target.body].inputs) {
            let made = match source {
                Source::Operand(position) => {
                    let value = &values[*position];
                    arguments.push(if is_owned { self.take(value, repr) } else { self.lend(value, repr) });
                    continue;
                }
                Source::Omitted => Held::new("()", Repr::Undef),
                Source::Boxed(position) => {
                    Held::new(format!("boxed({})", self.take(&values[*position], Repr::Value)), Repr::Value)
                }
                Source::List(positions) => {
                    let value = |at: &Option<usize>| at.map_or(Value::literal(Literal::Null), |it| values[it].clone());
                    let listed: Vec<Value> = positions.iter().map(value).collect();
                    Held::new(self.list(&listed), Repr::Arr)
                }
            };
            // A temporary lives to the end of the statement, so it can be lent.
            arguments.push(if is_owned { made.moved(repr) } else { made.lent(repr) });
        }
        format!("{}({})", self.symbols.function(target.body), arguments.join(", "))
    }

    /// Something that implements the runtime's `Callback`.
    pub fn direct_callback(&mut self, closure: &Value, DirectCallback { target, passed }: &DirectCallback) -> String {
        let signature = &self.signatures[&target.body];
        let names: Vec<String> = (1..=passed.len()).map(|position| format!("a{position}")).collect();
        let (mut steps, mut arguments) = (String::new(), Vec::new());
        for (source, &(repr, is_owned)) in target.inputs.iter().zip(&signature.inputs).skip(1) {
            let held = match *source {
                // What a reference holds may go while the closure runs.
                Source::Operand(position) if is_owned || passed[position - 1].may_be(Tags::REF) => {
                    steps += &format!("let a{position} = plain_argument(a{position}); ");
                    Held::new(&names[position - 1], Repr::Value)
                }
                Source::Operand(position) => {
                    Held::new(format!("known::<{}>(&a{position})", mask(passed[position - 1].tags)), Repr::Value)
                }
                _ => Held::new("()", Repr::Undef),
            };
            arguments.push(if is_owned { held.moved(repr) } else { held.lent(repr) });
        }
        self.calls(target.body);
        let (function, (receiver, _)) = (self.symbols.function(target.body), signature.inputs[0]);
        let call = format!(
            "{function}(cx, At::INTERNAL, {}, {})",
            Held::new("closure", Repr::Obj).lent(receiver),
            arguments.join(", ")
        );
        let result = Held::new("value", signature.result).moved(Repr::Value);
        format!(
            "&{{ let closure = {}; direct(move |[{}]| {{ {steps}let value = {call}{}; Ok({result}.into_plain()) }}) }}",
            self.lend(closure, Repr::Obj),
            names.join(", "),
            if signature.effects.throws { "?" } else { "" },
        )
    }

    /// Gives the result of one callee the form that all of a call's have.
    fn adapted(&self, code: String, result: &Type, throws: bool, call: &Call, repr: Repr) -> String {
        let convert = |value: &str| match Held::new(value, Repr::of(result)) {
            held if !self.is_wanted && held.repr.may_hold_objects() && self.program.reaches(Reach::Destructors) => {
                format!("cx.discard({})", held.moved(Repr::Value))
            }
            _ if !self.is_wanted => format!("drop({value})"),
            _ if result.may_be(Tags::REF) && !call.keeps_reference => {
                Held::new(format!("{value}.into_plain()"), Repr::Value).moved(repr)
            }
            held => held.moved(repr),
        };
        self.unified(code, throws, convert)
    }

    /// Converts what one arm of a step gives, and puts it in a `Result` if any arm throws.
    pub fn unified(&self, code: String, throws: bool, convert: impl Fn(&str) -> String) -> String {
        match (throws, self.is_throwing()) {
            (true, _) if convert("value") == "value" => code,
            (true, _) => format!("(match {code} {{ Ok(value) => Ok({}), Err(_) => Err(Throw) }})", convert("value")),
            (false, true) => format!("Ok({{ let value = {code}; {} }})", convert("value")),
            (false, false) => format!("{{ let value = {code}; {} }}", convert("value")),
        }
    }

    /// The callee as a `Result<Callable>`.
    pub fn resolve(&mut self, callee: &Callee, own: &[Value]) -> String {
        let (cx, scope) = (self.cx(), self.scope());
        match callee {
            Callee::Function(function) => {
                let receiver = own.first().map_or("Value::NULL".to_owned(), |this| self.take(this, Repr::Value));
                format!("Ok(Callable::new(&{}, {receiver}))", self.symbols.descriptor(BodyKey::Function(*function)))
            }
            Callee::Method => {
                format!(
                    "Callable::method({cx}, {}, {}, {scope})",
                    self.read(&own[0], Repr::Value),
                    self.read(&own[1], Repr::Str)
                )
            }
            Callee::Static => {
                let (class, name) = (self.read(&own[0], Repr::Class), self.read(&own[1], Repr::Str));
                let (this, called) = (self.read(&own[2], Repr::Value), self.read(&own[3], Repr::Value));
                format!("Callable::static_method({cx}, {class}, {name}, {scope}, {this}.as_obj(), {called}.as_class())")
            }
            Callee::Constructor => format!("constructor({cx}, {}, {scope})", self.read(&own[0], Repr::Obj)),
            Callee::Value => format!("Callable::from_value({cx}, {}, {scope})", self.read(&own[0], Repr::Value)),
            Callee::Builtin(_) => unreachable!("built-ins are called directly"),
        }
    }

    fn runtime_call(&mut self, call: &Call, own: &[Value], arguments: &[Value]) -> String {
        let at = self.at.clone();
        let packed = match &call.arguments {
            Arguments::Packed => self.take(&arguments[0], Repr::Arr),
            Arguments::Listed(names) if names.iter().any(Option::is_some) => {
                let key =
                    |(position, name): (i64, &Option<_>)| name.as_deref().map_or(Literal::Int(position), Literal::name);
                self.record(&(0..).zip(names).map(key).collect::<Vec<_>>(), arguments)
            }
            Arguments::Listed(_) => {
                let listed = self.owned_values(arguments);
                return match call.callee {
                    Callee::Value if !arguments.iter().any(|argument| argument.ty.may_be(Tags::REF)) => {
                        format!(
                            "call_value(cx, {at}, {}, {}, &mut {listed})",
                            self.read(&own[0], Repr::Value),
                            self.scope()
                        )
                    }
                    Callee::Method if !arguments.iter().any(|argument| argument.ty.may_be(Tags::REF)) => {
                        let (object, name) = (self.read(&own[0], Repr::Value), self.read(&own[1], Repr::Str));
                        format!("call_by_name(cx, {at}, {object}, {name}, {}, &mut {listed})", self.scope())
                    }
                    _ => format!("invoke(cx, {at}, {}, &mut {listed})", self.resolve(&call.callee, own)),
                };
            }
        };
        format!("invoke_with(cx, {at}, {}, {packed})", self.resolve(&call.callee, own))
    }

    pub fn takes_reference(&mut self, callee: &Callee, position: u32, name: Option<&str>, own: &[Value]) -> Value {
        if self.result_type.tags != Tags::BOOL {
            return Value::literal(Literal::Bool(self.result_type.may_be(Tags::TRUE)));
        }
        let resolved = self.resolve(callee, own);
        let question = match name {
            Some(name) => format!("takes_named_by_ref({})", self.read(&Value::literal(Literal::name(name)), Repr::Str)),
            None => format!("takes_by_ref({position})"),
        };
        let mut code = format!("{resolved}.map(|callee| callee.{question})");
        if let (Callee::Value, None) = (callee, name) {
            code = format!(
                "closure_takes_by_ref({}, {position}).map_or_else(|| {code}, Ok)",
                self.read(&own[0], Repr::Value)
            );
        }
        self.runs_php();
        self.give(code, Repr::Bool)
    }

    pub fn fork(&mut self, id: ForkId, values: &[Value]) -> Value {
        let signature = &self.signatures[&BodyKey::Fork(id)];
        let names: Vec<String> = (0..values.len()).map(|position| format!("a{position}, ")).collect();
        let passed: Vec<String> =
            values.iter().zip(&signature.inputs).map(|(value, (repr, _))| self.take(value, *repr) + ", ").collect();
        let call = format!("{}(cx, At::INTERNAL, {})", self.symbols.function(BodyKey::Fork(id)), names.concat());
        let result = Held::new("value", signature.result).moved(Repr::Value);
        let body = format!("let value = {call}{}; Ok({result})", if signature.effects.throws { "?" } else { "" });
        self.runs_php();
        self.give(
            format!(
                "{{ let ({}) = ({}); fork({}, move |cx| {{ {body} }}) }}",
                names.concat(),
                passed.concat(),
                self.cx()
            ),
            Repr::Int,
        )
    }
}
