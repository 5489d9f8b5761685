//! A run's changes as a tree of folders. A viewer asks for the rows on its screen, and says which leaves are ticked.

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use belljar_model::{ChangeDetail, ChangePage, ChangeRow, EntryKind, Problem, ProblemCode, TickedLeaves};

const PROJECT: &str = ".";
const HOME: &str = "~";
const MAX_ROWS: usize = 1000;

pub(super) struct ChangeTree {
    /// Each folder comes before what is in it, so all that is under a node follows it in one stretch.
    nodes: Vec<Node>,
    /// The leaf of each renamed file, and the path that it had.
    renames: Vec<(usize, String)>,
    hash: u32,
}

struct Node {
    path: String,
    depth: usize,
    /// The position of its change in the list.
    change: Option<usize>,
    is_folder: bool,
    is_bulk: bool,
    starts_open: bool,
    /// The position of the first node that is not under this one.
    end: usize,
    first_leaf: usize,
    leaves: usize,
}

/// The nodes by their paths, before they are put in order.
#[derive(Default)]
struct Draft<'a> {
    nodes: Vec<DraftNode<'a>>,
    by_path: HashMap<&'a str, usize>,
    roots: Vec<usize>,
}

#[derive(Default)]
struct DraftNode<'a> {
    path: &'a str,
    children: Vec<usize>,
    change: Option<usize>,
    is_folder: bool,
    is_bulk: bool,
}

fn parent_of(path: &str) -> Option<&str> {
    match path.rfind('/') {
        Some(0) => None,
        Some(cut) => Some(&path[..cut]),
        None => (path != PROJECT && path != HOME).then_some(PROJECT),
    }
}

impl<'a> Draft<'a> {
    /// The node of a path, which is made if need be, with those above it.
    fn node(&mut self, path: &'a str) -> &mut DraftNode<'a> {
        let above = std::iter::successors(Some(path), |path| parent_of(path));
        let missing: Vec<&'a str> = above.take_while(|path| !self.by_path.contains_key(*path)).collect();
        for path in missing.into_iter().rev() {
            let number = self.nodes.len();
            match parent_of(path) {
                Some(parent) => self.nodes[self.by_path[parent]].children.push(number),
                None => self.roots.push(number),
            }
            self.by_path.insert(path, number);
            self.nodes.push(DraftNode { path, ..DraftNode::default() });
        }
        &mut self.nodes[self.by_path[path]]
    }

    fn is_folder(&self, number: usize) -> bool {
        self.nodes[number].is_folder || !self.nodes[number].children.is_empty()
    }

    /// Appends a node and all that is under it, with folders first. No change is over 129 folders deep.
    fn flatten(&self, number: usize, depth: usize, is_in_bulk: bool, nodes: &mut Vec<Node>) {
        let (draft, position) = (&self.nodes[number], nodes.len());
        let next_leaf = |nodes: &[Node]| nodes.last().map_or(0, |last| last.first_leaf + last.leaves);
        let first_leaf = next_leaf(nodes);
        nodes.push(Node {
            path: draft.path.to_owned(),
            depth,
            change: draft.change,
            is_folder: self.is_folder(number),
            is_bulk: draft.is_bulk,
            starts_open: !draft.is_bulk && !is_in_bulk,
            end: 0,
            first_leaf,
            leaves: usize::from(draft.children.is_empty()),
        });
        let mut children = draft.children.clone();
        children.sort_by_key(|child| (!self.is_folder(*child), self.nodes[*child].path));
        for child in children {
            self.flatten(child, depth + 1, draft.is_bulk, nodes);
        }
        let (end, leaves) = (nodes.len(), next_leaf(nodes) - first_leaf);
        nodes[position].end = end;
        nodes[position].leaves = leaves;
    }
}

impl ChangeTree {
    pub(super) fn new(list: &[ChangeDetail]) -> Self {
        let mut draft = Draft::default();
        for (position, ChangeDetail { change, bulk, .. }) in list.iter().enumerate() {
            // The home itself is never a change, so this is something of the project's with the same name.
            let node = draft.node(if change.path == HOME { "./~" } else { change.path.as_str() });
            node.change = Some(position);
            node.is_folder = change.entry == EntryKind::Directory;
            if let Some(bulk) = bulk {
                draft.node(bulk.as_str()).is_bulk = true;
            }
        }
        let mut roots = draft.roots.clone();
        roots.sort_by_key(|root| {
            let path = draft.nodes[*root].path;
            (path != PROJECT, path != HOME, path)
        });
        let (mut nodes, mut hasher) = (Vec::with_capacity(draft.nodes.len()), DefaultHasher::new());
        for root in roots {
            draft.flatten(root, 0, false, &mut nodes);
        }
        nodes.iter().for_each(|node| node.path.hash(&mut hasher));
        let renames = nodes
            .iter()
            .filter_map(|node| Some((node.first_leaf, list[node.change?].change.from.clone()?)))
            .collect();
        Self { nodes, renames, hash: hasher.finish() as u32 }
    }

    /// `list` is what the tree was made of. `toggled` are the folders that are not folded as they started.
    pub(super) fn page(
        &self,
        list: &[ChangeDetail],
        toggled: &[usize],
        from: usize,
        rows: usize,
    ) -> ChangePage {
        let toggled: HashSet<usize> = toggled.iter().copied().collect();
        let wanted = from..from.saturating_add(rows.min(MAX_ROWS));
        let mut page = ChangePage { tree: self.hash, total: 0, from, rows: Vec::new(), first_file: None };
        let mut id = 0;
        while let Some(node) = self.nodes.get(id) {
            let (index, has_children) = (page.total, node.end > id + 1);
            let open = has_children && node.starts_open != toggled.contains(&id);
            let row = || ChangeRow {
                id,
                index,
                path: node.path.clone(),
                depth: node.depth,
                change: node.change.map(|position| list[position].clone()),
                has_children,
                bulk: node.is_bulk,
                open,
                first_leaf: node.first_leaf,
                leaves: node.leaves,
            };
            if wanted.contains(&index) {
                page.rows.push(row());
            }
            if !node.is_folder && page.first_file.is_none() {
                page.first_file = Some(row());
            }
            page.total += 1;
            id = if open { id + 1 } else { node.end };
        }
        page
    }

    /// The fewest paths that stand for the ticked leaves, and for no others.
    pub(super) fn paths_of(&self, ticked: &TickedLeaves) -> Result<Vec<String>, Problem> {
        if ticked.tree != self.hash {
            let message = "The run's list of changes is no longer the one that you ticked.";
            return Err(Problem::new(ProblemCode::Keep, message, "Open the run again, and tick them again."));
        }
        let split = self.folders_with_unticked_moves(&ticked.ranges);
        let (mut paths, mut id) = (Vec::new(), 0);
        for &(start, end) in &ticked.ranges {
            while let Some(node) = self.nodes.get(id).filter(|node| node.first_leaf < end) {
                // Keeping leaves out a move from one root to another by itself.
                let is_split = node.depth > 0 && node.end > id + 1 && split.contains(node.path.as_str());
                if !is_split && start <= node.first_leaf && node.first_leaf + node.leaves <= end {
                    paths.push(node.path.clone());
                    id = node.end;
                } else {
                    id += 1;
                }
            }
        }
        Ok(paths)
    }

    /// The folders that an unticked file was moved out of. Such a folder's path would select that move too.
    fn folders_with_unticked_moves(&self, ranges: &[(usize, usize)]) -> HashSet<&str> {
        let mut folders = HashSet::new();
        for (leaf, from) in &self.renames {
            let range = ranges.get(ranges.partition_point(|range| range.1 <= *leaf));
            if range.is_none_or(|range| *leaf < range.0) {
                folders.extend(std::iter::successors(parent_of(from), |path| parent_of(path)));
            }
        }
        folders
    }
}

#[cfg(test)]
mod tests {
    use belljar_ecosystems::folders::bulk_folder_of;
    use belljar_model::{Change, ChangeKind};

    use super::*;

    fn added(path: &str) -> ChangeDetail {
        let change =
            Change { path: path.to_owned(), change: ChangeKind::Added, from: None, entry: EntryKind::File };
        ChangeDetail { change, before: None, after: None, by: None, bulk: bulk_folder_of(path) }
    }

    fn outline(page: &ChangePage) -> Vec<String> {
        page.rows.iter().map(|row| format!("{} {} {}", row.depth, row.path, row.leaves)).collect()
    }

    #[test]
    fn it_has_the_project_the_home_and_tmp_with_folders_first() {
        let list = ["/tmp/t", "~/.rc", "a", "src/b", "./~/c"].map(added);
        let page = ChangeTree::new(&list).page(&list, &[], 0, 100);
        assert_eq!(
            outline(&page).join(", "),
            "0 . 3, 1 ./~ 1, 2 ./~/c 1, 1 src 1, 2 src/b 1, 1 a 1, 0 ~ 1, 1 ~/.rc 1, 0 /tmp 1, 1 /tmp/t 1"
        );
        assert_eq!(page.first_file.map(|row| (row.index, row.path)), Some((2, "./~/c".to_owned())));
    }

    #[test]
    fn a_projects_file_with_the_homes_name_is_in_the_project() {
        let list = ["~", "~/.rc"].map(added);
        let page = ChangeTree::new(&list).page(&list, &[], 0, 100);
        assert_eq!(outline(&page), ["0 . 1", "1 ./~ 1", "0 ~ 1", "1 ~/.rc 1"]);
    }

    #[test]
    fn a_bulk_folder_starts_folded_and_opens_a_level_and_a_page_at_a_time() {
        let many = (0..10_000).map(|number| added(&format!("node_modules/{:03}/{number}", number % 500)));
        let list: Vec<ChangeDetail> = many.chain([added("a")]).collect();
        let tree = ChangeTree::new(&list);
        assert_eq!(outline(&tree.page(&list, &[], 0, 100)), ["0 . 10001", "1 node_modules 10000", "1 a 1"]);
        let page = tree.page(&list, &[1], 9, 2);
        assert_eq!(outline(&page), ["2 node_modules/007 20", "2 node_modules/008 20"]);
        assert_eq!((page.total, page.rows[0].first_leaf), (503, 140));
    }

    #[test]
    fn ticks_become_the_fewest_paths_that_stand_for_them() {
        let tree = ChangeTree::new(&[".git/hooks/a", ".git/hooks/b", "src/a", "src/b"].map(added));
        let paths = |ranges: &[(usize, usize)]| {
            tree.paths_of(&TickedLeaves { tree: tree.hash, ranges: ranges.to_vec() }).unwrap().join(" ")
        };
        assert_eq!(paths(&[(0, 4)]), ".");
        assert_eq!(paths(&[(0, 1), (2, 4)]), ".git/hooks/a src");
        assert_eq!(paths(&[(1, 3)]), ".git/hooks/b src/a");
        assert_eq!(paths(&[]), "");
        assert_eq!(paths(&[(2, 2), (3, 1), (9, 12)]), "");
    }

    #[test]
    fn a_folder_does_not_stand_for_an_unticked_move_out_of_it() {
        let mut list = ["lib/new", "src/a", "z"].map(added);
        list[0].change.change = ChangeKind::Renamed;
        list[0].change.from = Some("src/old".to_owned());
        let tree = ChangeTree::new(&list);
        let paths = |range: (usize, usize)| {
            tree.paths_of(&TickedLeaves { tree: tree.hash, ranges: vec![range] }).unwrap().join(" ")
        };
        assert_eq!(paths((1, 2)), "src/a");
        assert_eq!(paths((0, 2)), "lib src");
    }

    #[test]
    fn the_ticks_of_another_tree_are_refused() {
        let [shown, now] = [["a", "b"], ["a", "c"]].map(|paths| ChangeTree::new(&paths.map(added)));
        let ticked = TickedLeaves { tree: shown.hash, ranges: vec![(1, 2)] };
        assert_eq!(shown.paths_of(&ticked).unwrap(), ["b"]);
        assert!(now.paths_of(&ticked).is_err());
    }
}
