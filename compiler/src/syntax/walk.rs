//! Walking over the tree.

use std::rc::Rc;

use super::tree::*;

#[derive(Clone, Copy, Debug)]
pub enum Node<'t> {
    Expr(&'t Expr),
    Stmt(&'t Stmt),
    Function(&'t Rc<Function>),
    Class(&'t Rc<Class>),
}

/// Calls `visit` on every node of `block`, parents first, and enters a node if it returns true.
pub fn walk_block<'t>(block: &'t [Stmt], visit: &mut dyn FnMut(Node<'t>) -> bool) {
    for statement in block {
        Node::Stmt(statement).walk(visit);
    }
}

impl<'t> Node<'t> {
    /// Calls `visit` on this node and, if it returns true, walks the children.
    pub fn walk(self, visit: &mut dyn FnMut(Node<'t>) -> bool) {
        if visit(self) {
            self.for_each_child(&mut |child| child.walk(visit));
        }
    }

    /// The direct children, in source order. Attributes are left out.
    pub fn for_each_child(self, visit: &mut dyn FnMut(Node<'t>)) {
        let mut children = Children(visit);
        match self {
            Node::Expr(expr) => children.of_expr(expr),
            Node::Stmt(statement) => children.of_statement(statement),
            Node::Function(function) => {
                children.exprs(function.parameters.iter().filter_map(|parameter| parameter.default.as_ref()));
                children.block(function.body.as_deref().unwrap_or_default());
            }
            Node::Class(class) => {
                children.exprs(class.constants.iter().filter_map(|constant| constant.value.as_ref()));
                children.exprs(class.properties.iter().filter_map(|property| property.default.as_ref()));
                let hooks = class.properties.iter().flat_map(|property| property.get.iter().chain(&property.set));
                hooks.chain(&class.methods).for_each(|function| children.0(Node::Function(function)));
            }
        }
    }
}

struct Children<'v, 't>(&'v mut dyn FnMut(Node<'t>));

impl<'t> Children<'_, 't> {
    fn expr(&mut self, expr: &'t Expr) {
        self.0(Node::Expr(expr));
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'t Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn block(&mut self, block: &'t [Stmt]) {
        block.iter().for_each(|statement| self.0(Node::Stmt(statement)));
    }

    fn class(&mut self, class: &'t ClassRef) {
        if let ClassRef::Dynamic(expr) = class {
            self.expr(expr);
        }
    }

    fn member(&mut self, member: &'t Member) {
        if let Member::Dynamic(expr) = member {
            self.expr(expr);
        }
    }

    fn arguments(&mut self, arguments: &'t [Argument]) {
        self.exprs(arguments.iter().map(|argument| &argument.value));
    }

    fn callee(&mut self, callee: &'t Callee) {
        match callee {
            Callee::Function(_) | Callee::ParentHook { .. } => {}
            Callee::Value(value) => self.expr(value),
            Callee::Method { object, name, .. } => {
                self.expr(object);
                self.member(name);
            }
            Callee::Static { class, name } => {
                self.class(class);
                self.member(name);
            }
        }
    }

    fn of_expr(&mut self, expr: &'t Expr) {
        use ExprKind::*;
        match &expr.kind {
            Null | Bool(_) | Int(_) | Float(_) | String(_) | Constant(_) | Magic(_) | Variable(_) | This => {}
            Interpolation(parts) => self.exprs(parts),
            Array(items) => self.exprs(items.iter().flat_map(|item| item.key.iter().chain([&item.value]))),
            List(items) => self.exprs(items.iter().flatten().flat_map(|item| item.key.iter().chain([&item.target]))),
            DynamicVariable(only)
            | NullsafeChain(only)
            | Step { target: only, .. }
            | Unary(_, only)
            | Cast(_, only)
            | Isset(only)
            | Empty(only)
            | Silence(only)
            | Print(only)
            | Throw(only)
            | Include { path: only, .. }
            | Eval(only)
            | YieldFrom(only) => self.expr(only),
            Assign { target: first, value: second }
            | AssignReference { target: first, source: second }
            | CompoundAssign { target: first, value: second, .. }
            | CoalesceAssign { target: first, value: second }
            | Binary(_, first, second)
            | And(first, second)
            | Or(first, second)
            | Coalesce(first, second)
            | Pipe { value: first, callable: second } => self.exprs([&**first, second]),
            Index { base: first, index: second } | Clone { object: first, properties: second } => {
                self.expr(first);
                self.exprs(second.as_deref());
            }
            Property { object, name, .. } => {
                self.expr(object);
                self.member(name);
            }
            StaticProperty { class, name } | ClassConstant { class, name } => {
                self.class(class);
                self.member(name);
            }
            ClassNameOf(class) => self.class(class),
            Call { callee, arguments } => {
                self.callee(callee);
                self.arguments(arguments);
            }
            FirstClassCallable(callee) => self.callee(callee),
            New { class, arguments } => {
                self.class(class);
                self.arguments(arguments);
            }
            NewAnonymous { class, arguments } => {
                self.arguments(arguments);
                self.0(Node::Class(class));
            }
            Closure(function) => self.0(Node::Function(function)),
            Ternary { condition, then, otherwise } => {
                self.exprs([Some(&**condition), then.as_deref(), Some(otherwise)].into_iter().flatten());
            }
            Match { subject, arms } => {
                self.expr(subject);
                self.exprs(arms.iter().flat_map(|arm| arm.conditions.iter().chain([&arm.result])));
            }
            InstanceOf { value, class } => {
                self.expr(value);
                self.class(class);
            }
            Exit(status) => self.exprs(status.as_deref()),
            Yield { key, value } => self.exprs(key.as_deref().into_iter().chain(value.as_deref())),
        }
    }

    fn of_statement(&mut self, statement: &'t Stmt) {
        use StmtKind::*;
        match &statement.kind {
            Break(_) | Continue(_) | Tick(_) | Goto(_) | Label(_) => {}
            Expr(only) | Echo(only) | Unset(only) | Global(only) | Const { value: only, .. } => self.expr(only),
            Return(value) | Static { initial: value, .. } => self.exprs(value),
            If { condition, then, otherwise } => {
                self.expr(condition);
                self.block(then);
                self.block(otherwise);
            }
            While { condition, body } => {
                self.expr(condition);
                self.block(body);
            }
            DoWhile { body, condition } => {
                self.block(body);
                self.expr(condition);
            }
            For { init, condition, step, body } => {
                self.exprs(init.iter().chain(condition).chain(step));
                self.block(body);
            }
            Foreach(foreach) => {
                self.exprs([Some(&foreach.subject), foreach.key.as_ref(), Some(&foreach.value)].into_iter().flatten());
                self.block(&foreach.body);
            }
            Switch { subject, cases } => {
                self.expr(subject);
                for case in cases {
                    self.exprs(&case.value);
                    self.block(&case.body);
                }
            }
            Try { body, catches, finally } => {
                self.block(body);
                catches.iter().for_each(|catch| self.block(&catch.body));
                self.block(finally.as_deref().unwrap_or_default());
            }
            Function(function) => self.0(Node::Function(function)),
            Class(class) => self.0(Node::Class(class)),
        }
    }
}
