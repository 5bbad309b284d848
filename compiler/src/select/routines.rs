//! The operations that are one call into the runtime.

use super::selector::{Selector, Value};
use super::{Effects, Heap, Repr};
use crate::ir::{BodyKey, Callee, Literal, Routine};
use crate::syntax::GlobalName;
use crate::types::Tags;

/// Handling an exception needs the frames above to be linked, since they will not all be unwound.
const HANDLES: Effects = Effects { throws: true, writes: Heap::NONE, sees_stack: true };

impl Selector<'_, '_> {
    pub fn routine(&mut self, routine: &Routine, values: &[Value]) -> Value {
        use Repr::{Arr, Class, Int, Null, Obj, Str, Value as Any};
        use Routine::*;
        let (cx, at) = (self.cx(), self.at.clone());
        let read = |selector: &mut Self, index: usize, repr: Repr| selector.read(&values[index], repr);
        let take = |selector: &mut Self, index: usize, repr: Repr| selector.take(&values[index], repr);
        let (code, repr) = match routine {
            Echo if values[0].repr() == Str => {
                self.may_warn();
                (format!("{cx}.echo({})", read(self, 0, Str)), Null)
            }
            Echo => {
                self.may_convert(&[&values[0]]);
                (format!("{cx}.echo_value({})", read(self, 0, Any)), Null)
            }
            Report | ReportAtCall => {
                self.may_warn();
                let cx = if matches!(routine, Report) { &cx } else { "cx.at(caller)" };
                (format!("{cx}.report({}, {})", read(self, 0, Int), take(self, 1, Str)), Null)
            }
            IteratorId if self.result_type.is(Tags::NULL) => return Value::literal(Literal::Null),
            IteratorId => (format!("iterator_id(cx, {})", read(self, 0, Any)), Any),
            IsAsserting => ("is_asserting(cx)".to_owned(), Repr::Bool),
            Pass(index) => (format!("pass_result(cx, {index}, {})", take(self, 0, Any)), Null),
            Passed(index, _) => {
                let repr = Repr::of(&self.result_type);
                (super::Held::new(format!("passed_result(cx, {index})"), Any).moved(repr), repr)
            }
            Position => (format!("({at}.0 as i64)"), Int),
            BeginSilence => ("cx.begin_silence()".to_owned(), Int),
            EndSilence => (format!("cx.end_silence({})", read(self, 0, Int)), Null),

            Exit | Throw | Fail | Fatal | NoMatch | Restore => {
                let code = match routine {
                    Exit => format!("{cx}.exit({})", read(self, 0, Any)),
                    Throw => format!("{cx}.throw_value({})", take(self, 0, Any)),
                    Fail => format!("{cx}.error({})", read(self, 0, Str)),
                    Fatal => format!("{cx}.fatal({})", read(self, 0, Str)),
                    NoMatch => format!("unhandled_match({cx}, {})", read(self, 0, Any)),
                    _ => format!("cx.leave_finally({})", take(self, 0, Any)),
                };
                if matches!(routine, Throw | Restore | Fatal) {
                    self.affects(HANDLES);
                }
                return self.throw(code);
            }
            RefuseArgument(index) => {
                let (value, function) = (read(self, 0, Any), self.symbols.descriptor(self.body.key));
                return self.throw(format!("refuse_argument({cx}, {value}, &{function}, {index}, caller)"));
            }
            RefuseOverflow { increment } => {
                self.may_throw();
                (
                    format!(
                        "refuse_overflow({cx}, {}, {}, {increment})",
                        self.lend(&values[0], Any),
                        read(self, 1, Str)
                    ),
                    Null,
                )
            }
            Catch | Stash => {
                self.affects(HANDLES);
                if matches!(routine, Catch) {
                    ("cx.catch()".to_owned(), Obj)
                } else {
                    ("cx.enter_finally()".to_owned(), Any)
                }
            }
            Chain => (format!("drop(cx.leave_finally({}))", take(self, 0, Any)), Null),
            Abandon => (format!("{}.cancel_destructor()", read(self, 0, Obj)), Null),

            Spread { is_arguments } => {
                let function = if *is_arguments { "spread_into_arguments" } else { "spread_into_array" };
                self.may_convert(&[&values[1]]);
                let (array, source) = (take(self, 0, Arr), read(self, 1, Any));
                (
                    format!(
                        "{{ let mut array = {array}; let spread = {function}({cx}, &mut array, {source}); spread.map(|()| array) }}"
                    ),
                    Arr,
                )
            }
            Clone => {
                self.may_throw();
                self.runs_php_if(
                    self.program.may_have_method(&values[0].ty, &["__clone"]) || !values[1].ty.is(Tags::NULL),
                );
                (format!("clone({cx}, {}, {}, {})", read(self, 0, Any), read(self, 1, Any), self.scope()), Obj)
            }
            MakeClosure => {
                self.runs_php();
                let operands: Vec<String> = (0..values.len()).map(|index| read(self, index, Any)).collect();
                (format!("make_closure({cx}, {}, {})", operands.join(", "), self.scope()), Obj)
            }
            NotReferable(callee, position, name) => {
                let (callee, name) = (self.resolve(callee, values), name.as_deref());
                return self.throw(format!("not_referable({cx}, {callee}, {position}, {name:?})"));
            }
            ShareElements(callee) => {
                let own = values.len() - 2;
                let (callee, earlier, source) =
                    (self.resolve(callee, &values[..own]), read(self, own, Arr), read(self, own + 1, Any));
                self.runs_php();
                (format!("share_elements({callee}, {earlier}, {source})"), Any)
            }

            FindClass => {
                self.runs_php();
                (format!("class_of({cx}, {})", read(self, 0, Any)), Class)
            }
            ClassOf => (format!("{}.class().reported()", read(self, 0, Obj)), Class),
            ParentOf => {
                self.may_throw();
                (format!("parent_of({cx}, {})", read(self, 0, Class)), Class)
            }
            ClassName if values[0].ty.may_be(Tags::CLASS) => (format!("{}.name.clone()", read(self, 0, Class)), Str),
            ClassName => {
                self.may_throw();
                (format!("class_name_of({cx}, {})", read(self, 0, Any)), Str)
            }
            EnsureClass => {
                self.runs_php();
                (format!("cx.ensure_class({at}, {})", read(self, 0, Class)), Null)
            }
            IsDeclared => {
                self.runs_php();
                (format!("Ok::<_, Throw>(cx.is_declared({}))", read(self, 0, Class)), Repr::Bool)
            }
            DeclareClass => {
                self.runs_php();
                (format!("{cx}.declare_class({})", read(self, 0, Class)), Null)
            }
            DeclareFunction(function) => {
                self.affects(HANDLES);
                (format!("{cx}.declare_function(&{})", self.symbols.descriptor(BodyKey::Function(*function))), Null)
            }
            FindFunction(name) => {
                self.may_throw();
                (format!("function_name({cx}, {})", self.global_name(name)), Str)
            }
            FindConstant(name) => {
                self.runs_php();
                (format!("global_constant({cx}, {})", self.global_name(name)), Any)
            }
            DefineConstant => {
                self.may_warn();
                (format!("{cx}.define_constant({}, {}).map(drop)", read(self, 0, Str), take(self, 1, Any)), Null)
            }

            Globals => return self.lend_static("lend_value(cx.globals())".to_owned(), Any, Heap::NONE),
            NewTable => ("new_symbols()".to_owned(), Any),
            TableRead { quiet, is_global } => {
                self.may_warn();
                (
                    format!(
                        "table_variable(cx, {at}, {quiet}, {is_global}, {}, {})",
                        read(self, 0, Any),
                        read(self, 1, Str)
                    ),
                    Any,
                )
            }
            TableSlot
                if let Some(name @ Literal::String(_)) = values[1].operand.literal().and_then(Literal::as_key)
                    && !matches!(self.body.key, BodyKey::File(_)) =>
            {
                let site = self.symbols.site(self.body.key, &name);
                (format!("Value::from(symbol_at({}, {}, &{site}))", read(self, 0, Any), read(self, 1, Str)), Any)
            }
            TableSlot => (format!("Value::from(symbol({}, {}))", read(self, 0, Any), read(self, 1, Str)), Any),
            TableBind => {
                (format!("bind_in_table({}, {}, {})", read(self, 0, Any), read(self, 1, Str), take(self, 2, Any)), Null)
            }
            TableUnset => (format!("unset_symbol({}, {})", read(self, 0, Any), read(self, 1, Str)), Null),
            TableToArray => (format!("table_to_array({})", read(self, 0, Any)), Arr),
            Compact => {
                self.may_warn();
                (format!("compact({cx}, {}, {})", read(self, 0, Any), read(self, 1, Arr)), Arr)
            }
            Extract => {
                self.runs_php();
                let operands: Vec<String> = (0..values.len()).map(|index| read(self, index, Any)).collect();
                (format!("extract({cx}, {})", operands.join(", ")), Int)
            }
            SetIncluder => {
                let (table, held) = (read(self, 0, Any), self.owned_values(&values[1..]));
                (format!("set_includer({table}, {held})"), Null)
            }
            Includer(slot) => (format!("includer({}, {slot})", read(self, 0, Any)), Any),
            Include { required, once } => {
                self.runs_php();
                let kind =
                    format!("{}{}", if *required { "Require" } else { "Include" }, if *once { "Once" } else { "" });
                (format!("cx.include({at}, Include::{kind}, {}, {})", read(self, 0, Any), read(self, 1, Any)), Any)
            }
        };
        if matches!(routine, TableBind | TableUnset) {
            self.writes(Heap::REFERENCES);
        }
        self.give(code, repr)
    }

    pub fn check_method(&mut self, callee: &Callee, own: &[Value]) -> Value {
        let types: Vec<_> = own.iter().map(|value| value.ty.clone()).collect();
        let Some(sure) = self.program.sure_classes(self.body, callee, &types) else {
            return Value::literal(Literal::Null);
        };
        let living = self.program.known_living(&types[0]).filter(|_| types[0].may_be(Tags::OBJECT));
        let is_sure = match living {
            _ if sure.is_empty() => "false".to_owned(),
            Some(living) if living.len() == sure.len() => self.has_tags(&own[0], Tags::OBJECT),
            _ => format!("matches!({}, {})", self.class_index(&own[0]), self.class_pattern(&sure)),
        };
        let code = format!("if {is_sure} {{ Ok(()) }} else {{ found({}) }}", self.resolve(callee, own));
        self.may_throw();
        self.perform(code)
    }

    /// The name, and the fallback as an `Option`.
    fn global_name(&mut self, name: &GlobalName) -> String {
        let mut text = |name: &str| self.read(&Value::literal(Literal::name(name)), Repr::Str);
        format!(
            "{}, {}",
            text(&name.name),
            name.fallback.as_deref().map_or("None".to_owned(), |global| format!("Some({})", text(global)))
        )
    }
}
