//! Each field's distribution, for a JSON schema.

use std::cmp::Reverse;
use std::rc::Rc;

use pdfa_core::internal::Priority;

use super::evidence::Evidence;
use crate::audit::results::{Field, FieldValue};
use crate::audit::search::{Node, read_fields};

/// A leaf lighter than this is taken to know no more than its node, which saves reading it.
const NEGLIGIBLE: f64 = 1e-7;

pub(super) fn distributions(evidence: &Evidence<'_>) -> Vec<Field> {
    let tree = evidence.tree;
    if tree.fields.is_empty() {
        return Vec::new();
    }
    let at_node = |node: &Node| Rc::new(tree.values(node.prefix, node.position));
    let at_nodes: Vec<_> = tree.nodes.iter().map(at_node).collect();
    let at_leaves = tree.leaves.iter().map(|leaf| {
        match leaf.mass.constrained.max(leaf.mass.unmasked / evidence.total.unmasked()) < NEGLIGIBLE
        {
            true => Rc::clone(&at_nodes[leaf.node]),
            false => Rc::new(read_fields(&tree.text(leaf), &tree.fields)),
        }
    });
    let at_leaves: Vec<_> = at_leaves.collect();
    let at_draws = evidence.by_draw(|at| Rc::new(tree.values(at.prefix, at.position)));
    let field = |(index, keys): (usize, &Vec<String>)| {
        let answers = evidence
            .ask(|leaf, _| at_leaves[leaf][index].clone(), |at| at_draws(at)[index].clone());
        let mut seen = Vec::from_iter(answers.seen(2));
        seen.sort_by_key(|entry| Reverse(Priority(entry.1)));
        let value = |(json, _): &(Rc<str>, f64)| FieldValue {
            value: serde_json::from_str(json).ok(),
            sides: answers.probability(json),
        };
        let mut values: Vec<_> = seen.iter().take(tree.options.top).map(value).collect();
        values.sort_by_key(|value| Reverse(Priority(value.sides.constrained.estimate_or_low())));
        let unseen = answers.unseen();
        let widths = values.iter().map(|value| value.sides.conditioned.bounds().width());
        let open_conditioned = widths.fold(unseen.conditioned.high, f64::max);
        let open_constrained = unseen.constrained.high;
        let settled = open_constrained.max(open_conditioned) <= tree.options.tolerance;
        Field { name: keys.join("."), settled, open_constrained, open_conditioned, values }
    };
    tree.fields.iter().enumerate().map(field).collect()
}
