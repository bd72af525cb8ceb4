//! Partition refinement on a partial deterministic graph in O(m log n), after Valmari and Lehtinen.

use crate::internal::Groups;

/// A labelled edge, as indices.
#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub source: u32,
    pub label: u32,
    pub target: u32,
}

/// A partition of `0..n` whose sets can be split. Each set is a range of `members`, with its
/// marked members first.
struct Sets {
    members: Vec<u32>,
    places: Vec<u32>,
    set_of: Vec<u32>,
    ranges: Vec<Range>,
    touched: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Range {
    start: u32,
    first_unmarked: u32,
    end: u32,
}

impl Sets {
    /// One set for each distinct key.
    fn by_key(keys: &[u32]) -> Self {
        let mut members: Vec<u32> = (0..keys.len() as u32).collect();
        members.sort_by_key(|&member| keys[member as usize]);
        let (mut places, mut set_of, mut ranges) =
            (vec![0; keys.len()], vec![0; keys.len()], Vec::new());
        let mut end = 0;
        for set in members.chunk_by(|&a, &b| keys[a as usize] == keys[b as usize]) {
            let start = end;
            for &member in set {
                places[member as usize] = end;
                set_of[member as usize] = ranges.len() as u32;
                end += 1;
            }
            ranges.push(Range { start, first_unmarked: start, end });
        }
        Self { members, places, set_of, ranges, touched: Vec::new() }
    }

    fn members(&self, set: usize) -> &[u32] {
        &self.members[self.ranges[set].start as usize..self.ranges[set].end as usize]
    }

    /// Marks a member that is not marked yet.
    fn mark(&mut self, member: u32) {
        let set = self.set_of[member as usize];
        let range = &mut self.ranges[set as usize];
        if range.first_unmarked == range.start {
            self.touched.push(set);
        }
        let (from, to) = (self.places[member as usize], range.first_unmarked);
        range.first_unmarked += 1;
        self.members.swap(from as usize, to as usize);
        self.places[self.members[from as usize] as usize] = from;
        self.places[member as usize] = to;
    }

    /// Splits each set into its marked and unmarked members. The smaller part becomes a new set.
    fn split(&mut self) {
        let unmarked = |start, end| Range { start, first_unmarked: start, end };
        while let Some(set) = self.touched.pop() {
            let Range { start, first_unmarked: middle, end } = self.ranges[set as usize];
            let (front, back) = (unmarked(start, middle), unmarked(middle, end));
            let (smaller, larger) =
                if middle - start <= end - middle { (front, back) } else { (back, front) };
            self.ranges[set as usize] = larger;
            if smaller.start < smaller.end {
                for place in smaller.start..smaller.end {
                    self.set_of[self.members[place as usize] as usize] = self.ranges.len() as u32;
                }
                self.ranges.push(smaller);
            }
        }
    }
}

/// Each state's block in the coarsest partition that keeps the classes apart and in which the
/// states of a block have edges with the same labels into the same blocks.
pub(crate) fn coarsest_partition(classes: &[u32], arcs: Vec<Arc>) -> Vec<u32> {
    let mut blocks = Sets::by_key(classes);
    if blocks.ranges.len() == classes.len() {
        return blocks.set_of;
    }
    let into = Groups::new(classes.len(), arcs.iter().map(|&arc| (arc.target as usize, arc)));
    drop(arcs);
    let arcs = into.items();
    // A cord is a set of arcs with one label into one block.
    let mut cords = Sets::by_key(&arcs.iter().map(|arc| arc.label).collect::<Vec<_>>());
    let (mut next_block, mut next_cord) = (1, 0);
    while next_cord < cords.ranges.len() {
        cords.members(next_cord).iter().for_each(|&arc| blocks.mark(arcs[arc as usize].source));
        blocks.split();
        next_cord += 1;
        while next_block < blocks.ranges.len() {
            for &state in blocks.members(next_block) {
                into.range(state as usize).for_each(|arc| cords.mark(arc as u32));
            }
            cords.split();
            next_block += 1;
        }
    }
    blocks.set_of
}
