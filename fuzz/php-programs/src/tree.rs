//! A generated program, in a form that can be made smaller.

#[derive(Clone, Default)]
pub struct Node {
    /// Any other node of this rule can stand in its place. Empty if there is none.
    pub rule: &'static str,
    pub text: String,
    pub children: Vec<Node>,
    /// It is left out unless this word is used beside it.
    pub needs: Option<String>,
    pub is_removable: bool,
}

/// Replaces the node that `path` leads to.
pub struct Edit {
    path: Vec<usize>,
    replacement: Node,
    saving: usize,
}

impl Edit {
    pub fn overlaps(&self, other: &Edit) -> bool {
        self.path.starts_with(&other.path) || other.path.starts_with(&self.path)
    }
}

impl Node {
    pub fn text(text: impl Into<String>) -> Node {
        Node { text: text.into(), ..Node::default() }
    }

    pub fn sequence(children: Vec<Node>) -> Node {
        Node { children, ..Node::default() }
    }

    pub fn lines(lines: Vec<Node>) -> Node {
        let line = |node| Node { is_removable: true, ..Node::sequence(vec![node, Node::text("\n")]) };
        Node::sequence(lines.into_iter().map(line).collect())
    }

    pub fn render(&self) -> String {
        self.shown().into_iter().fold(self.text.clone(), |all, (_, text)| all + &text)
    }

    /// The children that are not left out, by index.
    fn shown(&self) -> Vec<(usize, String)> {
        let needs = |index: usize| self.children[index].needs.as_deref();
        let render = |index: usize| (index, self.children[index].render());
        let (mut waiting, always): (Vec<_>, Vec<_>) = (0..self.children.len()).partition(|&it| needs(it).is_some());
        let mut shown: Vec<_> = always.into_iter().map(render).collect();
        while let Some(next) =
            waiting.iter().position(|&it| shown.iter().any(|(_, text)| needs(it).is_some_and(|word| uses(text, word))))
        {
            shown.push(render(waiting.swap_remove(next)));
        }
        shown.sort();
        shown
    }

    /// The ways to make it smaller, best first.
    pub fn edits(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        self.collect_edits(&mut Vec::new(), &mut edits);
        edits.sort_by_key(|edit| (!edit.replacement.children.is_empty(), std::cmp::Reverse(edit.saving)));
        edits
    }

    fn collect_edits(&self, path: &mut Vec<usize>, edits: &mut Vec<Edit>) {
        let mut replacements: Vec<Node> = self.is_removable.then(Node::default).into_iter().collect();
        if !self.rule.is_empty() {
            self.collect_nearest(self.rule, &mut replacements);
        }
        for replacement in replacements {
            let saving = self.render().len().saturating_sub(replacement.render().len());
            edits.push(Edit { path: path.clone(), replacement, saving });
        }
        for (index, _) in self.shown() {
            path.push(index);
            self.children[index].collect_edits(path, edits);
            path.pop();
        }
    }

    fn collect_nearest(&self, rule: &str, found: &mut Vec<Node>) {
        for child in self.children.iter().filter(|child| child.needs.is_none()) {
            if child.rule == rule { found.push(child.clone()) } else { child.collect_nearest(rule, found) }
        }
    }

    pub fn edited(&self, edit: &Edit) -> Node {
        let mut copy = self.clone();
        *edit.path.iter().fold(&mut copy, |node, &index| &mut node.children[index]) = edit.replacement.clone();
        copy
    }
}

fn uses(text: &str, word: &str) -> bool {
    text.split(word).skip(1).any(|after| !after.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_'))
}
