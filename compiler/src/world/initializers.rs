//! Pure calls whose results a program keeps in statics, and the program that computes them when it is built.

use std::fmt::Write;
use std::rc::Rc;

use super::{Declared, FileId, Function, FunctionId, Origin, World};
use crate::syntax::{self, Expr, ExprKind, Modifiers, Node, Span, Stmt, StmtKind, Text};

/// Of one result, as PHP source.
const MAX_SIZE: usize = 32 << 20;

pub struct Initializer {
    function: FunctionId,
    call: Expr,
}

impl World {
    /// In `static $name = call()`, and in assignments to a static variable or property.
    pub fn pure_initializers(&self, id: FunctionId) -> Vec<Initializer> {
        let (function, mut found) = (&self[id], Vec::new());
        let is_nameable = function.class.is_none_or(|class| {
            let class = &self[class];
            class.declared == Declared::Always && class.name.is_ascii() && !class.syntax.is_anonymous
        });
        // The copies of a trait's method have the same spans.
        let is_shared =
            function.from_trait.is_some() || function.class.is_some_and(|it| self[it].kind == syntax::ClassKind::Trait);
        if !is_nameable || is_shared || self[function.file()].origin != Origin::Program {
            return found;
        }
        let is_static = |target: &Expr| match &target.kind {
            ExprKind::Variable(name) => function.syntax.facts.static_variables.contains(name),
            other => matches!(other, ExprKind::StaticProperty { .. }),
        };
        syntax::walk_block(function.syntax.body.as_deref().unwrap_or_default(), &mut |node| {
            let value = match node {
                Node::Stmt(Stmt { kind: StmtKind::Static { initial, .. }, .. }) => initial.as_ref(),
                Node::Expr(Expr {
                    kind: ExprKind::Assign { target, value } | ExprKind::CoalesceAssign { target, value },
                    ..
                }) => is_static(target).then_some(&**value),
                _ => None,
            };
            let call = value.filter(|it| matches!(it.kind, ExprKind::Call { .. }) && self.is_pure(it, function.class));
            found.extend(call.map(|call| Initializer { function: id, call: call.clone() }));
            matches!(node, Node::Stmt(_) | Node::Expr(_))
        });
        found
    }

    /// Becomes a program that prints each result as PHP source, or nothing if it fails or warns, and then a NUL.
    pub fn become_computer(&mut self, initializers: &[Initializer]) {
        let mut code = String::from("<?php");
        for (index, initializer) in initializers.iter().enumerate() {
            let callee = self.add_function_for(initializer, &format!("__computed_{index}"));
            let attempt = format!("$text = var_export(\\{callee}(), true);");
            let print = format!("if (error_get_last() === null && strlen($text) <= {MAX_SIZE}) echo $text;");
            write!(code, "\nerror_clear_last(); try {{ {attempt} {print} }} catch (Throwable) {{}} echo \"\\0\";")
                .unwrap();
        }
        let parsed = self.parse(code.into_bytes()).expect("the names are PHP's");
        let entry = &mut self.files[0];
        (entry.statements, entry.facts) = (parsed.statements, parsed.facts);
        (entry.notices, entry.hoisted_classes, entry.hoisted_functions) = Default::default();
        (self.startup_files, self.library, self.exports, self.embedded, self.is_server) = Default::default();
    }

    /// One that returns the initializer, from the same class and file. Gives its qualified name.
    fn add_function_for(&mut self, Initializer { function, call }: &Initializer, name: &str) -> String {
        let (class, original) = (self[*function].class, &*self[*function].syntax);
        let syntax = Rc::new(syntax::Function {
            name: name.into(),
            kind: if class.is_some() { syntax::FunctionKind::Method } else { original.kind },
            modifiers: Modifiers { is_static: class.is_some(), ..Modifiers::default() },
            parameters: Vec::new(),
            return_hint: None,
            returns_reference: false,
            body: Some(vec![Stmt { kind: StmtKind::Return(Some(call.clone())), span: call.span }]),
            facts: syntax::Facts { uses_class_scope: class.is_some(), ..Default::default() },
            attributes: Vec::new(),
            doc: None,
            ..original.clone()
        });
        let id = self.push_function(Function { declared: Declared::Always, ..Function::new(&syntax, class) });
        match class {
            Some(class) => drop(self.classes[class.0 as usize].methods.insert(name.into(), id)),
            None => drop(self.functions_by_name.insert(name.into(), vec![id])),
        }
        self.qualified_name(id)
    }

    /// Takes what that program has printed in place of the calls.
    pub fn accept_results(&self, initializers: &[Initializer], printed: &[u8]) {
        let results = printed.split_inclusive(|&byte| byte == 0).map_while(|piece| piece.strip_suffix(b"\0"));
        let value = |(initializer, text): (&Initializer, &[u8])| -> Option<(Span, Expr)> {
            match self.parse([b"<?php ", text, b";"].concat())?.statements.pop()?.kind {
                StmtKind::Expr(value) => Some((initializer.call.span, value)),
                _ => None,
            }
        };
        self.facts.computed.borrow_mut().extend(initializers.iter().zip(results).filter_map(value));
    }

    fn parse(&self, code: Vec<u8>) -> Option<syntax::SourceFile> {
        let entry: FileId = self.entry();
        syntax::parse(entry, &self[entry].path, &Text::new(entry, code, false)).ok()
    }
}
