//! Strongly connected components, by Tarjan's method with a stack of its own.
//!
//! It is written by hand to walk a chain's own tables, which a graph crate would have to copy.

use crate::StateId;

const NONE: u32 = u32::MAX;

/// The components of the part of a graph that some roots reach.
pub(super) struct Components {
    /// The states, component by component, each component after those that it leads to.
    members: Vec<usize>,
    /// Each state's component.
    numbers: Vec<u32>,
}

impl Components {
    pub fn new<'a>(
        size: usize,
        targets: impl Fn(usize) -> &'a [StateId],
        roots: impl IntoIterator<Item = usize>,
    ) -> Self {
        let mut components = Self { members: Vec::new(), numbers: vec![NONE; size] };
        // A state's place on `open` serves as its index.
        let mut places = vec![NONE; size];
        let (mut open, mut path) = (Vec::new(), Vec::new());
        for root in roots {
            let mut entering = (places[root] == NONE).then_some(root);
            loop {
                if let Some(state) = entering.take() {
                    places[state] = open.len() as u32;
                    open.push(state);
                    path.push((state, places[state], targets(state).iter()));
                }
                let Some((state, lowest, targets)) = path.last_mut() else { break };
                if let Some(target) = targets.next().map(|target| target.index()) {
                    if places[target] == NONE {
                        entering = Some(target);
                    } else if components.numbers[target] == NONE {
                        *lowest = places[target].min(*lowest);
                    }
                    continue;
                }
                let (state, lowest) = (*state, *lowest);
                path.pop();
                if lowest == places[state] {
                    for member in open.drain(lowest as usize..) {
                        components.numbers[member] = state as u32;
                        components.members.push(member);
                    }
                } else if let Some((_, above, _)) = path.last_mut() {
                    *above = lowest.min(*above);
                }
            }
        }
        components
    }

    /// Whether two states are in one component.
    #[inline]
    pub fn together(&self, a: usize, b: usize) -> bool {
        self.numbers[a] == self.numbers[b]
    }

    /// Each component's states, before those of the components that it leads to.
    pub fn sources_first(&self) -> impl Iterator<Item = &[usize]> {
        self.members.chunk_by(|&a, &b| self.together(a, b)).rev()
    }
}
