//! Calls of built-ins, from their declarations.

use tine_builtins::{Effects, Form, Function as Builtin, Kind, Mode, Parameter};

use super::selector::{Selector, Value};
use super::{Held, Repr};
use crate::infer::{Coercion, accepted_tags, builtin_for, is_default};
use crate::ir::{ClassKey, Literal, Operand, Probe};
use crate::types::{Tags, Type};

fn repr_of(kind: Kind) -> Repr {
    match kind {
        Kind::Unit => Repr::Null,
        Kind::Bool => Repr::Bool,
        Kind::Int => Repr::Int,
        Kind::Float => Repr::Float,
        Kind::Str => Repr::Str,
        Kind::Arr => Repr::Arr,
        Kind::Obj => Repr::Obj,
        Kind::Value | Kind::Callable | Kind::Ref | Kind::Values => Repr::Value,
    }
}

/// The forms of a built-in that are cheaper than `chosen`, cannot fail, and apply to the likely arguments.
fn likely_specials(
    declared: &'static Builtin,
    chosen: &Builtin,
    types: &[Type],
    is_default: impl Fn(usize) -> bool,
) -> Vec<&'static Builtin> {
    const MOST: usize = 2;
    let fits = |parameter: &Parameter, ty: &Type| {
        let is_copied = parameter.form.mode == Mode::Borrowed || !repr_of(parameter.form.kind).is_counted();
        is_copied && !parameter.variadic && ty.likeliest().intersects(accepted_tags(&parameter.accepts))
    };
    let applies = |special: &&Builtin| {
        let count = special.parameters.len();
        !special.takes_context
            && !special.fallible
            && count
                <= types.len().min(if chosen.parameters.iter().any(|it| it.variadic) {
                    count
                } else {
                    chosen.parameters.len()
                })
            && (count..types.len()).all(&is_default)
            && special.parameters.iter().zip(types).all(|(parameter, ty)| fits(parameter, ty))
    };
    declared.specials.iter().take_while(|&special| !std::ptr::eq(special, chosen)).filter(applies).take(MOST).collect()
}

impl Selector<'_, '_> {
    pub fn builtin(&mut self, declared: &'static Builtin, values: &[Value]) -> Value {
        let types: Vec<Type> = values.iter().map(|value| value.ty.clone()).collect();
        let operands: Vec<Operand> = values.iter().map(|value| value.operand.clone()).collect();
        let (builtin, count) = builtin_for(declared, &types, |index| is_default(declared, &operands, index));
        let parameter = |index: usize| &builtin.parameters[index.min(builtin.parameters.len() - 1)];
        let is_doubtful =
            |index: usize| !types[index].without(Tags::UNDEF).is(accepted_tags(&parameter(index).accepts));
        let coerce = |index: usize| {
            // A callback is resolved in the call, but its error comes before those of later arguments.
            let is_doubtful_callback = |index: usize| {
                let (form, ty) = (parameter(index).form, &types[index]);
                let are_closures = |all: &[ClassKey]| all.iter().all(|class| matches!(class, ClassKey::Closure(_)));
                let is_sure = ty.is(if form.optional { Tags::OBJECT | Tags::NULL } else { Tags::OBJECT })
                    && ty.classes.members().is_some_and(are_closures);
                form.kind == Kind::Callable && !is_sure
            };
            if is_doubtful_callback(index) && (index + 1..count).any(is_doubtful) {
                self.coerced_argument(declared, parameter(index), index, &values[index]);
            }
            // What a reference holds is checked in the call too, and its error comes before the callback's.
            if parameter(index).form.kind == Kind::Ref && (index + 1..count).any(is_doubtful_callback) {
                let held = self.probe(Probe::Quiet, values[index].clone());
                self.coerced_argument(declared, parameter(index), index, &held);
            }
            self.builtin_argument(declared, parameter(index), index, &values[index])
        };
        let values: Vec<Value> = (0..count).map(coerce).collect();

        // Coercion may have made the arguments fit a cheaper form.
        let coerced: Vec<Type> =
            values.iter().map(|value| value.ty.clone()).chain(types[count..].iter().cloned()).collect();
        let (builtin, count) = builtin_for(declared, &coerced, |index| is_default(declared, &operands, index));
        let values = &values[..count.min(values.len())];
        let sees_objects = builtin.effects == Effects::Objects && types.iter().any(|ty| ty.may_hold(Tags::OBJECT));
        let runs_php = builtin.effects == Effects::User || sees_objects || builtin.is(Builtin::WRITES_PROPERTIES);
        let (mut code, natural, throws) = self.builtin_call(declared, builtin, values);
        if throws {
            self.may_warn();
        }
        if runs_php {
            self.affects(super::Effects { throws: false, ..super::Effects::ALL });
        }
        let is_default = |index| is_default(declared, &operands, index);
        let mut likely = likely_specials(declared, builtin, &types, is_default);
        likely.retain(|special| self.apart.is_empty() || special.is(Builtin::DECLINES));
        if likely.is_empty() {
            return self.give(code, natural);
        }
        let repr = Repr::of(&self.result_type);
        code = self.unified(code, throws, |value| Held::new(value, natural).moved(repr));
        for special in likely.into_iter().rev() {
            let taken = &values[..special.parameters.len()];
            let tags = special.parameters.iter().map(|parameter| accepted_tags(&parameter.accepts));
            let narrowed: Vec<Value> =
                taken.iter().zip(tags.clone()).map(|(it, tags)| Value { ty: it.ty.only(tags), ..it.clone() }).collect();
            let tests: Vec<String> = taken.iter().zip(tags).map(|(value, tags)| self.has_tags(value, tags)).collect();
            let (cheap, natural, _) = self.builtin_call(declared, special, &narrowed);
            let (attempt, cheap) = match special.is(Builtin::DECLINES) {
                true => (format!(" && let Some(cheap) = {cheap}"), "cheap".to_owned()),
                false => (String::new(), cheap),
            };
            let cheap = self.unified(cheap, false, |value| Held::new(value, natural).moved(repr));
            code = format!("(if {}{attempt} {{ {cheap} }} else {{ {code} }})", tests.join(" && "));
        }
        self.give(code, repr)
    }

    /// The call of one form of a built-in, the form of its result, and whether that is in a `Result`.
    fn builtin_call(&mut self, declared: &Builtin, builtin: &Builtin, values: &[Value]) -> (String, Repr, bool) {
        let mut arguments: Vec<String> = builtin.takes_context.then(|| "cx".to_owned()).into_iter().collect();
        let types: Vec<Type> = values.iter().map(|value| value.ty.clone().rearranged()).collect();
        arguments.extend(builtin.takes_scope.then(|| self.scope()));
        for (index, parameter) in builtin.parameters.iter().enumerate() {
            arguments.push(match parameter.form.kind {
                Kind::Values => {
                    let lent: Vec<String> = values[index..].iter().map(|value| self.lend(value, Repr::Value)).collect();
                    format!("values(&[{}])", lent.join(", "))
                }
                Kind::Callable
                    if let Some(callback) = self.program.direct_callback(self.body, builtin, index, &types) =>
                {
                    self.direct_callback(&values[index], &callback)
                }
                Kind::Callable => {
                    let held = self.read(&values[index], Repr::Value);
                    let resolved = format!(
                        "Callable::from_argument(cx, {held}, &{}, {index}, {})",
                        declared.descriptor,
                        self.scope()
                    );
                    match parameter.form.optional {
                        true => format!("(if {held}.is_set() {{ Some({resolved}?) }} else {{ None }}).as_ref()"),
                        false => format!("{}{resolved}?", if parameter.form.mode == Mode::Owned { "" } else { "&" }),
                    }
                }
                _ => self.pass(parameter.form, &values[index]),
            });
        }
        let takes_callable = builtin.parameters.iter().any(|parameter| parameter.form.kind == Kind::Callable);
        let mut code = format!("{}::{}({})", builtin.library, builtin.path, arguments.join(", "));
        let mut repr = repr_of(builtin.result.kind);
        if builtin.result.optional && !builtin.is(Builtin::DECLINES) {
            code = if builtin.fallible { format!("{code}.map(Value::from)") } else { format!("Value::from({code})") };
            repr = Repr::Value;
        }
        if takes_callable && !builtin.fallible {
            code = format!("Ok::<_, Throw>({code})");
        }
        if takes_callable {
            code = format!("cx.in_frame({}, &{}, || {code})", self.at, declared.descriptor);
        } else if builtin.takes_context {
            // As `in_frame`, without a closure to compile.
            let frame = format!("Frame::new({}, {}, &{})", self.cx(), self.at, declared.descriptor);
            code = format!("({{ let frame = {frame}; let _linked = frame.link(cx); {code} }})");
        }
        (code, repr, builtin.fallible || takes_callable)
    }

    /// Coerces an argument. One that is changed in place is only checked.
    fn builtin_argument(&mut self, builtin: &Builtin, parameter: &Parameter, index: usize, value: &Value) -> Value {
        let is_unchecked =
            matches!(parameter.form.kind, Kind::Callable | Kind::Ref) || parameter.hint.ends_with("callable");
        if is_unchecked
            || parameter.variadic && parameter.form.kind == Kind::Arr
            || value.operand.literal() == Some(&Literal::Undef)
        {
            return value.clone();
        }
        let checked = self.coerced_argument(builtin, parameter, index, value);
        if parameter.form.mode == Mode::Mutable { value.clone() } else { checked }
    }

    fn coerced_argument(&mut self, builtin: &Builtin, parameter: &Parameter, index: usize, value: &Value) -> Value {
        let accepted = self.program.accepted_by(&parameter.accepts, &value.ty);
        let doubtful = match value.ty.without(accepted.tags - Tags::OBJECT) {
            rest if accepted.may_be(Tags::OBJECT) => rest.with_classes(rest.classes.without(&accepted.classes)),
            rest => rest,
        };
        let tags = accepted_tags(&parameter.accepts);
        let objects = if matches!(parameter.form.kind, Kind::Obj | Kind::Value) { Tags::OBJECT } else { Tags::empty() };
        let result = match doubtful.tags {
            Tags::INT if tags.contains(Tags::FLOAT) && value.ty.is(Tags::INT) => Type::FLOAT,
            _ if parameter.form.kind == Kind::Callable => Type::MIXED,
            _ => Type::of(tags | objects),
        };
        let slow =
            |selector: &mut Self| format!("Declared::Builtin(&{}, {index}), {}", builtin.descriptor, selector.at);
        self.converted(value, Coercion { result, accepted, doubtful }, slow)
    }

    fn pass(&mut self, form: Form, value: &Value) -> String {
        let repr = repr_of(form.kind);
        let is_omitted = value.operand.literal() == Some(&Literal::Undef);
        let is_nullable = form.optional && repr != Repr::Value;
        if form.optional && (is_omitted || is_nullable && value.ty.is(Tags::NULL)) {
            return "None".to_owned();
        }
        if is_nullable && value.ty.may_be(Tags::NULL) && form.mode != Mode::Mutable {
            let copy = if form.mode == Mode::Owned && repr.is_counted() { ".cloned()" } else { "" };
            return format!("{}.as_{}(){copy}", self.read(value, Repr::Value), repr.word());
        }
        let code = match form.mode {
            _ if form.kind == Kind::Ref => {
                format!("boxed({}).into_reference_unchecked()", self.take(value, Repr::Value))
            }
            Mode::Mutable if is_omitted => "&mut Default::default()".to_owned(),
            Mode::Mutable => self.change(value, repr),
            Mode::Owned => self.take(value, repr),
            Mode::Borrowed => self.read(value, repr),
        };
        if form.optional { format!("Some({code})") } else { code }
    }
}
