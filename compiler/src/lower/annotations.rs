//! What only Reflection reads of a declaration: its doc comment, its last line, its attributes and the like.
//!
//! The prelude asks by a key: `C`, `C::K`, `C::$p`, `C::m()`, `f()`, or one of the last two and a parameter's position.

use std::rc::Rc;

use super::Closure;
use super::builder::Builder;
use super::defaults::{is_symbolic, written};
use super::notices::is_deprecated;
use crate::ir::*;
use crate::syntax::{self, ArrayItem, Attribute, BinaryOp, Doc, Expr, ExprKind, FunctionKind, Node, Stmt, StmtKind};
use crate::world::{ClassId, Origin, World};

#[derive(Default)]
struct Declaration<'w> {
    key: String,
    scope: Option<ClassId>,
    doc: Option<&'w Doc>,
    end_line: Option<u32>,
    attributes: &'w [Attribute],
    /// Of a parameter.
    default: Option<&'w Expr>,
    /// Of a class constant.
    hint: Option<&'w syntax::Hint>,
    trait_rules: &'w [syntax::TraitRule],
}

impl<'w> Declaration<'w> {
    fn new(key: String, scope: Option<ClassId>, doc: &'w Option<Doc>, attributes: &'w [Attribute]) -> Self {
        Declaration { key, scope, doc: doc.as_ref(), attributes, ..Declaration::default() }
    }
}

fn declarations(world: &World) -> Vec<Declaration<'_>> {
    let mut found = Vec::new();
    for (id, class) in world.classes() {
        let syntax = &class.syntax;
        let common = Declaration::new(class.name.to_string(), Some(id), &syntax.doc, &syntax.attributes);
        found.push(Declaration { end_line: Some(syntax.end_line), trait_rules: &syntax.trait_rules, ..common });
    }
    for (_, it) in world.constants() {
        let key = format!("{}::{}", world[it.class].name, it.name);
        let common = Declaration::new(key, Some(it.class), &it.syntax.doc, &it.syntax.attributes);
        found.push(Declaration { hint: it.syntax.hint.as_ref(), ..common });
    }
    for (_, it) in world.properties() {
        let key = format!("{}::${}", world[it.class].name, it.name);
        found.push(Declaration::new(key, Some(it.class), &it.syntax.doc, &it.syntax.attributes));
    }
    let owner = |class: Option<ClassId>| class.map_or(String::new(), |class| format!("{}::", world[class].name));
    let mut functions: Vec<_> =
        world.functions().map(|(_, it)| (format!("{}{}()", owner(it.class), it.name), it.class, &it.syntax)).collect();
    for (_, file) in world.files() {
        syntax::walk_block(&file.statements, &mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Closure(closure), .. }) = node {
                functions.push((format!("{}()", closure.name), None, closure));
            }
            true
        });
    }
    for (key, scope, function) in functions.into_iter().filter(|(.., it)| world[it.id.file].origin != Origin::Prelude) {
        for (position, parameter) in function.parameters.iter().enumerate() {
            let common = Declaration::new(format!("{key}{position}"), scope, &None, &parameter.attributes);
            found.push(Declaration { default: parameter.default.as_ref(), ..common });
        }
        let common = Declaration::new(key, scope, &function.doc, &function.attributes);
        found.push(Declaration { end_line: Some(function.end_line), ..common });
    }
    found.retain(|it| it.scope.is_none_or(|class| world[world[class].file()].origin != Origin::Prelude));
    found.sort_by(|left, right| left.key.cmp(&right.key));
    found.dedup_by(|later, first| later.key == first.key);
    found
}

impl Builder<'_, '_> {
    /// Whether the program's own source has this text anywhere.
    pub fn is_spelled(&self, text: &str) -> bool {
        let mut own = self.world.files().filter(|(_, file)| file.origin == Origin::Program);
        let sources: Vec<_> = self.world.sources.iter().map(|(_, source)| source.text()).collect();
        own.any(|(id, _)| sources[id.0 as usize].contains(text))
    }

    /// Lowers `__tine_annotation('method', $key)`, which gives null where there is none.
    pub fn annotation(&mut self, method: &str, key: &Expr) -> Operand {
        // This is code for each attribute, and any method of Reflection is compiled once methods are called by name.
        if method == "getAttributes" && !self.is_spelled(method) {
            return self.fail(&format!("{method}() was not compiled, because the program does not mention it"));
        }
        if method == "tentative" {
            let operands = vec![Operand::Literal(tentative_types(self.world)), self.expr(key)];
            return self.value(Op::Element(Access::Quiet), operands);
        }
        let (key, declarations) = (self.expr(key), declarations(self.world));
        if method == "getAttributes" {
            return self.attributes(key, &declarations);
        }
        let entry = |declaration: &Declaration| {
            let value = match method {
                "getDocComment" => Literal::String(declaration.doc?.text.clone()),
                "getType" => Literal::name(&declaration.hint?.to_string()),
                "getTraitAliases" => trait_aliases(self.world, declaration)?,
                "isDeprecated" => is_deprecated(declaration.attributes).then_some(Literal::Bool(true))?,
                "default" => Literal::name(&written(declaration.default.filter(|it| is_symbolic(it))?)),
                _ => Literal::Int(declaration.end_line?.into()),
            };
            Some((Literal::name(&declaration.key), value))
        };
        let table = Literal::Array(declarations.iter().filter_map(entry).collect());
        self.value(Op::Element(Access::Quiet), vec![Operand::Literal(table), key])
    }

    /// A list of pairs: the attribute's class, and a closure that gives its arguments.
    fn attributes(&mut self, key: Operand, declarations: &[Declaration]) -> Operand {
        let found = self.compute(Op::Copy, vec![Operand::NULL]);
        for declaration in declarations.iter().filter(|declaration| !declaration.attributes.is_empty()) {
            let operands = vec![key.clone(), Operand::name(&declaration.key)];
            self.when(true, Op::Binary(BinaryOp::Identical), operands, |builder| {
                let pairs = declaration.attributes.iter().map(|it| builder.attribute(it, declaration.scope)).collect();
                builder.push(Some(found), Op::List, pairs);
            });
        }
        found.into()
    }

    fn attribute(&mut self, attribute: &Attribute, scope: Option<ClassId>) -> Operand {
        let arguments = match attribute.arguments.as_slice() {
            [] => Operand::NULL,
            _ => {
                let syntax = Rc::new(arguments_function(attribute));
                let id = self.lowering.add_closure(Closure {
                    syntax,
                    scope,
                    from_trait: None,
                    has_this: false,
                    is_rebindable: false,
                });
                let class = scope.map_or(Operand::NULL, Operand::class);
                self.value(Op::Closure(id), vec![Operand::NULL, class.clone(), class])
            }
        };
        self.value(Op::List, vec![Operand::name(&attribute.class), arguments])
    }
}

/// The return types that PHP's own methods do not insist on.
fn tentative_types(world: &World) -> Literal {
    let entry = |(_, method): (_, &crate::world::Function)| {
        let class = &world[method.class?].name;
        let hint = crate::world::tentative_type(class, &method.name)?;
        Some((Literal::name(&format!("{class}::{}()", method.name)), Literal::name(&hint.to_string())))
    };
    Literal::Array(
        world.functions().filter(|(_, it)| world[it.file()].origin == Origin::Prelude).filter_map(entry).collect(),
    )
}

/// Each alias, with `Trait::method`.
fn trait_aliases(world: &World, class: &Declaration) -> Option<Literal> {
    let alias = |rule: &syntax::TraitRule| {
        let syntax::TraitRule { trait_name: owner, method, action, .. } = rule;
        let syntax::TraitAction::Alias { name: Some(name), .. } = action else { return None };
        let mut traits = world[class.scope?].traits.iter().map(|&id| &world[id]);
        let owner = owner.as_ref().or_else(|| traits.find(|it| it.method(method).is_some()).map(|it| &it.name))?;
        Some((Literal::name(name), Literal::name(&format!("{owner}::{method}"))))
    };
    let aliases: Vec<_> = class.trait_rules.iter().filter_map(alias).collect();
    (!aliases.is_empty()).then(|| Literal::Array(aliases.into()))
}

/// `static fn() => [arguments]`
fn arguments_function(attribute: &Attribute) -> syntax::Function {
    let span = attribute.span;
    let item = |argument: &syntax::Argument| ArrayItem {
        key: argument.name.as_ref().map(|name| Expr { kind: ExprKind::String(syntax::name_bytes(name).into()), span }),
        value: argument.value.clone(),
        by_reference: false,
        spread: false,
    };
    let array = Expr { kind: ExprKind::Array(attribute.arguments.iter().map(item).collect()), span };
    syntax::Function {
        // Real declarations count up from zero.
        id: syntax::DeclarationId { file: span.file, index: u32::MAX - span.start },
        kind: FunctionKind::Closure,
        name: "{closure}".into(),
        modifiers: syntax::Modifiers { is_static: true, ..Default::default() },
        parameters: Vec::new(),
        return_hint: None,
        returns_reference: false,
        captures: Vec::new(),
        body: Some(vec![Stmt { kind: StmtKind::Return(Some(array)), span }]),
        facts: Default::default(),
        attributes: Vec::new(),
        doc: None,
        span,
        end_line: span.line,
    }
}
