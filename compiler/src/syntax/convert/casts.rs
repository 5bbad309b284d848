//! `@kphp-infer cast`, the one tag that changes what a function does, and that only with `--kphp`.

use std::rc::Rc;

use php_ast as ast;

use super::Converter;
use crate::phpdoc::{self, DocType};
use crate::syntax::tree::*;

impl Converter<'_> {
    pub(super) fn documented(&self, mut function: Function, comment: Option<&ast::Comment>) -> Rc<Function> {
        let tags = || phpdoc::tags(comment.map_or("", |comment| comment.text));
        if self.text.is_kphp && tags().any(|tag| tag.name == "kphp-infer" && tag.text.starts_with("cast")) {
            let types = tags().filter(|tag| tag.name == "param").filter_map(|tag| tag.typed().ok());
            let casts = types.filter_map(|typed| {
                let parameter = function.parameters.iter().find(|it| Some(&*it.name) == typed.variable)?;
                cast(parameter, &typed.declared)
            });
            let casts: Vec<Stmt> = casts.collect();
            function.body.iter_mut().for_each(|body| drop(body.splice(..0, casts.iter().cloned())));
        }
        Rc::new(Function { doc: self.doc(comment), ..function })
    }
}

/// `$parameter = (type)$parameter;`
fn cast(parameter: &Parameter, declared: &DocType) -> Option<Stmt> {
    let cast = match declared {
        _ if parameter.by_reference || parameter.variadic => return None,
        DocType::Bool => Cast::Bool,
        DocType::Int => Cast::Int,
        DocType::Float => Cast::Float,
        DocType::String => Cast::String,
        DocType::Array(_) => Cast::Array,
        _ => return None,
    };
    let expr = |kind| Expr { kind, span: parameter.span };
    let variable = || Box::new(expr(ExprKind::Variable(parameter.name.clone())));
    let assignment = ExprKind::Assign { target: variable(), value: Box::new(expr(ExprKind::Cast(cast, variable()))) };
    Some(Stmt { kind: StmtKind::Expr(expr(assignment)), span: parameter.span })
}
