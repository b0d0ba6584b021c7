//! Plans a join: breaks it into pieces, has `join_order` put them in order, and builds the operators.

use varve_expr::{CompareOp, Expr, Kind};
use varve_types::SqlType;

use super::access::Demand;
use super::correlation::is_correlated;
use super::cost::{Cost, OTHER_SHARE, TableFacts, guessed_share};
use super::join_order::{self, Inputs, Piece, Shape, Term};
use super::{Alternative, Equality, HashJoin, Node, Planner, all_of};
use crate::bind::{Derived, Group, Input, JoinKind, Member, OrderKey, Query, Source};

/// A nest that holds nests this deep is planned one way only, or the work would double at each level.
const MAX_HEIGHT_PLANNED_TWICE: usize = 3;

pub(super) struct Planned {
    pub node: Node,
    pub cost: Cost,
    pub is_ordered: bool,
    /// For each entry of its first table.
    pub work_per_entry: f64,
}

/// An order that the query would otherwise have to sort for.
#[derive(Clone, Copy)]
pub(super) struct Wish<'q> {
    pub order: &'q [OrderKey],
    /// How many rows its LIMIT lets through.
    pub rows: f64,
}

pub(super) struct Joiner<'p, 'a, 'q> {
    pub planner: &'p mut Planner<'a>,
    pub query: &'q Query,
    /// For each slot, the input that fills it.
    owners: Vec<Inputs>,
    /// For each slot, how many times the query reads it.
    reads: Vec<usize>,
    is_semi_consistent: bool,
}

/// What is needed to build a piece's operator.
enum Part<'q> {
    Table(&'q Source),
    Derived(&'q Derived),
    /// Its plan for being run with each row, and perhaps one for being read once, with the conditions that leaves out.
    Nest(Box<Node>, Option<(Planned, Vec<Expr>)>),
    Ready(Node),
}

impl<'p, 'a, 'q> Joiner<'p, 'a, 'q> {
    /// `above` is all that the query computes from the joined rows.
    pub fn new(
        planner: &'p mut Planner<'a>,
        query: &'q Query,
        above: &[&Expr],
        is_semi_consistent: bool,
    ) -> Self {
        let (mut owners, mut reads) = (vec![0; query.width], vec![0; query.width]);
        let mut arguments = Vec::new();
        for (at, input) in query.inputs.iter().enumerate() {
            input.slots().into_iter().for_each(|slot| owners[slot] = 1 << at);
            if let Input::Derived(derived) = input {
                arguments.extend(&derived.call.args);
            }
        }
        let exprs = above.iter().copied().chain(query.from.all_conditions()).chain(arguments);
        exprs.for_each(|expr| expr.for_each_column(&mut |slot| reads[slot] += 1));
        Self { planner, query, owners, reads, is_semi_consistent }
    }

    fn inputs_of(&self, expr: &Expr) -> Inputs {
        let mut inputs = 0;
        expr.for_each_column(&mut |slot| inputs |= self.owners[slot]);
        inputs
    }

    /// `terms` are among the query's own conditions, or imply nothing that those do not read.
    pub fn demand<'d>(&self, source: &'d Source, terms: &'d [&'d Expr], order: &'d [OrderKey]) -> Demand<'d> {
        let mut reads = self.reads.clone();
        terms
            .iter()
            .for_each(|term| term.for_each_column(&mut |slot| reads[slot] = reads[slot].saturating_sub(1)));
        let outputs = reads.into_iter().map(|count| count > 0).collect();
        Demand {
            source,
            width: self.query.width,
            terms,
            outputs,
            order,
            is_semi_consistent: self.is_semi_consistent,
            has_limit: self.query.limit.is_some(),
        }
    }

    pub fn facts(&mut self, source: &'q Source, terms: &[&Expr]) -> TableFacts<'q> {
        let demand = self.demand(source, terms, &[]);
        self.planner.facts(source, &demand)
    }

    /// Plans a group for being run with a row that has every input which it reads and does not hold.
    pub fn plan(&mut self, mut group: Group, wish: Option<Wish<'q>>) -> Planned {
        self.make_inner(&mut group);
        let (width, own) = (self.query.width, mask(group.inputs()));
        let Group { members, mut conditions } = group;
        let (mut pieces, mut parts): (Vec<_>, Vec<_>) =
            members.into_iter().map(|it| self.piece(it, own, &conditions)).unzip();
        for at in 0..pieces.len() {
            self.try_leading(at, &mut pieces, &mut parts, &mut conditions);
        }
        for [left, right] in &self.query.straight_joins {
            let (left, right) = (mask(left.clone()) & own, mask(right.clone()));
            let follows = |piece: &&mut Piece<'_>| piece.inputs & right != 0 && piece.inputs & left == 0;
            pieces.iter_mut().filter(follows).for_each(|piece| piece.needs |= left);
        }
        let terms: Vec<Term<'_>> = conditions.iter().map(|expr| self.term(expr, own, &pieces)).collect();
        let ordered_start = wish.and_then(|wish| self.ordered_start(wish, &pieces, &terms));
        let (steps, cost, is_ordered) = join_order::choose(&pieces, &terms, ordered_start);

        let first_entries = steps.first().map_or(1.0, |(at, _)| match &pieces[*at].shape {
            Shape::Table(facts) => facts.entries,
            Shape::Query { each, .. } => each.rows,
        });
        let mut node = None;
        let mut parts: Vec<_> = parts.into_iter().map(Some).collect();
        let mut joined = 0;
        for (at, uses_hash) in steps {
            let piece = &pieces[at];
            let due: Vec<&Term<'_>> = terms.iter().filter(|term| term.is_due(joined, piece.inputs)).collect();
            let order = wish.filter(|_| is_ordered && joined == 0).map_or(&[][..], |wish| wish.order);
            if let Some(part) = parts[at].take() {
                node = Some(self.attach(node, piece, part, &due, uses_hash, order));
            }
            joined |= piece.inputs;
        }
        let mut node = node.unwrap_or(Node::OneRow { width });
        if let Some(condition) = all_of(terms.iter().filter(|term| term.inputs == 0).map(|term| term.expr)) {
            node = Node::Gate { condition, input: node.into() };
        }
        Planned { node, cost, is_ordered, work_per_entry: cost.work / first_entries }
    }

    /// An outer join is an inner one if a condition after it throws away every row that it fills with NULLs.
    fn make_inner(&self, group: &mut Group) {
        let is_rejected = |group: &Group, member: &Member| match member {
            Member::Nest(JoinKind::Left, nest) => {
                let inputs = mask(nest.inputs());
                group.conditions.iter().any(|condition| self.rejects_nulls(condition, inputs))
            }
            _ => false,
        };
        while let Some(at) = group.members.iter().position(|member| is_rejected(group, member)) {
            if let Member::Nest(_, nest) = group.members.remove(at) {
                group.absorb(nest);
            }
        }
    }

    fn rejects_nulls(&self, condition: &Expr, inputs: Inputs) -> bool {
        let is_null = |operand| self.turns_null(operand, inputs);
        match &condition.kind {
            Kind::And(terms) => terms.iter().any(|term| self.rejects_nulls(term, inputs)),
            Kind::Or(terms) => terms.iter().all(|term| self.rejects_nulls(term, inputs)),
            Kind::Compare { op, left, right, .. } => {
                *op != CompareOp::NullSafeEq && (is_null(left) || is_null(right))
            }
            Kind::Between { operand, .. }
            | Kind::In { operand, .. }
            | Kind::Like { operand, .. }
            | Kind::IsNull { operand, negated: true } => is_null(operand),
            _ => is_null(condition),
        }
    }

    fn turns_null(&self, value: &Expr, inputs: Inputs) -> bool {
        match &value.kind {
            Kind::Column(slot) => self.owners[*slot] & inputs != 0,
            Kind::Arithmetic { left, right, .. } => {
                self.turns_null(left, inputs) || self.turns_null(right, inputs)
            }
            _ => false,
        }
    }

    fn piece(&mut self, member: Member, own: Inputs, conditions: &[Expr]) -> (Piece<'q>, Part<'q>) {
        let (kind, nest) = match member {
            Member::Nest(kind, nest) => (kind, nest),
            Member::Input(at) => {
                let inputs = 1 << at;
                let is_local = |term: &&Expr| self.inputs_of(term) & own == inputs && !term.is_volatile();
                let local: Vec<&Expr> = conditions.iter().filter(is_local).collect();
                let (needs, shape, part) = match &self.query.inputs[at] {
                    Input::Table(source) => {
                        (0, Shape::Table(self.facts(source, &local)), Part::Table(source))
                    }
                    Input::Derived(derived) => {
                        let Cost { rows, work } = self.planner.nested_costs[derived.call.id];
                        let rows = (rows * local.into_iter().map(guessed_share).product::<f64>()).max(1.0);
                        let needs =
                            derived.call.args.iter().fold(0, |needs, arg| needs | self.inputs_of(arg)) & own;
                        let (each, once) =
                            (Cost { rows, work }, Some(Cost { rows, work }).filter(|_| needs == 0));
                        (needs, Shape::Query { each, once }, Part::Derived(derived))
                    }
                };
                return (Piece { inputs, needs, kind: JoinKind::Inner, shape }, part);
            }
        };
        let inputs = mask(nest.inputs());
        let needs = self.reads_of(&nest) & own & !inputs;
        let is_inside = |condition: &Expr| self.inputs_of(condition) & needs == 0 && !condition.is_volatile();
        let (inside, outside): (Vec<Expr>, Vec<Expr>) = nest.conditions.iter().cloned().partition(is_inside);
        let apart = Group { members: nest.members.clone(), conditions: inside };
        let can_part = self.reads_of(&apart) & needs == 0 && height(&apart) <= MAX_HEIGHT_PLANNED_TWICE;
        let once = can_part.then(|| self.plan(apart, None));
        let each = self.plan(nest, None);
        let has_key = outside.iter().any(|condition| self.equality(condition, inputs).is_some());
        let once_cost = once
            .as_ref()
            .map(|once| once.cost)
            .filter(|_| has_key || once.as_ref().is_some_and(|it| it.cost.rows < each.cost.work));
        let piece = Piece { inputs, needs, kind, shape: Shape::Query { each: each.cost, once: once_cost } };
        (piece, Part::Nest(each.node.into(), once.map(|once| (once, outside))))
    }

    /// The inputs that anything in the group reads.
    fn reads_of(&self, group: &Group) -> Inputs {
        let arguments = group.inputs().into_iter().flat_map(|at| match &self.query.inputs[at] {
            Input::Derived(derived) => &derived.call.args[..],
            Input::Table(_) => &[],
        });
        group
            .all_conditions()
            .into_iter()
            .chain(arguments)
            .fold(0, |inputs, expr| inputs | self.inputs_of(expr))
    }

    /// `term` as an equality between `inputs` and others.
    fn equality(&self, term: &Expr, inputs: Inputs) -> Option<Equality> {
        let is_stored = |side: &Expr| self.inputs_of(side) != 0 && self.inputs_of(side) & !inputs == 0;
        Equality::of(term, |side| self.inputs_of(side) & inputs == 0, is_stored)
    }

    /// A small subquery should drive `big.id IN (small)`. With its duplicates removed it is just
    /// another table, which can be joined first.
    fn try_leading(
        &self,
        at: usize,
        pieces: &mut [Piece<'q>],
        parts: &mut [Part<'q>],
        conditions: &mut Vec<Expr>,
    ) {
        let Piece { inputs, needs, kind: JoinKind::Semi, shape: Shape::Query { once: Some(once), .. } } =
            pieces[at]
        else {
            return;
        };
        let Part::Nest(_, Some((_, outside))) = &parts[at] else { return };
        let key = |condition: &Expr| {
            let equality = self.equality(condition, inputs)?;
            if let Kind::Column(slot) = equality.stored.kind { Some((slot, equality.key)) } else { None }
        };
        let Some(keys) = outside.iter().map(key).collect::<Option<Vec<_>>>() else { return };
        let is_dearer = |piece: &Piece<'_>| matches!(&piece.shape, Shape::Table(facts) if piece.inputs == needs && facts.alone.work > once.work);
        if pieces.iter().any(is_dearer)
            && let Part::Nest(_, Some((input, outside))) =
                std::mem::replace(&mut parts[at], Part::Ready(Node::Append(Vec::new())))
        {
            parts[at] = Part::Ready(Node::Distinct {
                input: self.read_once(input.node, input.work_per_entry, inputs).into(),
                width: self.query.width,
                keys,
            });
            pieces[at] = Piece {
                inputs,
                needs: 0,
                kind: JoinKind::Inner,
                shape: Shape::Query { each: once, once: Some(once) },
            };
            conditions.extend(outside);
        }
    }

    fn term<'e>(&self, expr: &'e Expr, own: Inputs, pieces: &[Piece<'_>]) -> Term<'e> {
        let inputs = if expr.is_volatile() { own } else { self.inputs_of(expr) & own };
        let holders = || pieces.iter().filter(move |piece| piece.inputs & inputs != 0);
        let hashed_into = holders()
            .filter(|piece| self.equality(expr, piece.inputs).is_some())
            .fold(0, |all, it| all | it.inputs);
        let mut known_values: Option<f64> = None;
        expr.for_each_column(&mut |slot| {
            for piece in holders().filter(|piece| piece.inputs == self.owners[slot]) {
                if let Shape::Table(facts) = &piece.shape
                    && let Some(values) = facts.distinct_values(slot)
                {
                    known_values = Some(known_values.map_or(values, |known| known.max(values)));
                }
            }
        });
        // With no index to tell, the smaller side is taken to be a key.
        let values =
            || known_values.unwrap_or_else(|| holders().map(Piece::unfiltered_rows).fold(f64::MAX, f64::min));
        Term {
            expr,
            inputs,
            hashed_into,
            share: if hashed_into == 0 { OTHER_SHARE } else { 1.0 / values().max(1.0) },
        }
    }

    /// The piece that can give the wished order if it comes first, what reading it so costs, and the limit.
    fn ordered_start(
        &self,
        wish: Wish<'_>,
        pieces: &[Piece<'_>],
        terms: &[Term<'_>],
    ) -> Option<(usize, f64, f64)> {
        let inputs = wish.order.iter().fold(0, |inputs, key| inputs | self.inputs_of(&key.expr));
        let at = pieces.iter().position(|piece| piece.inputs == inputs && piece.needs == 0)?;
        let Shape::Table(facts) = &pieces[at].shape else { return None };
        let local: Vec<&Expr> =
            terms.iter().filter(|term| term.inputs == inputs).map(|term| term.expr).collect();
        let accesses = self.demand(facts.source, &local, wish.order).accesses();
        let ordered = accesses.iter().filter(|access| access.is_ordered);
        Some((
            at,
            ordered.map(|access| self.planner.scan_cost(&access.scan, facts).work).reduce(f64::min)?,
            wish.rows,
        ))
    }

    /// Joins one more piece to `left`, under the terms that fall `due` with it.
    fn attach(
        &mut self,
        left: Option<Node>,
        piece: &Piece<'q>,
        part: Part<'q>,
        due: &[&Term<'_>],
        uses_hash: bool,
        order: &[OrderKey],
    ) -> Node {
        let (width, kind) = (self.query.width, piece.kind);
        // What the piece's own operator can apply, and what must wait for the join.
        let is_own = |term: &&Term<'_>| {
            kind == JoinKind::Inner
                && (!uses_hash || (term.inputs == piece.inputs && !term.expr.is_volatile()))
        };
        let (own, later): (Vec<&Term<'_>>, Vec<&Term<'_>>) = due.iter().partition(|term| is_own(term));
        let (own, later): (Vec<&Expr>, Vec<&Expr>) =
            (own.iter().map(|it| it.expr).collect(), later.iter().map(|it| it.expr).collect());
        let own_filter = || all_of(own.iter().copied());
        let mut work_per_entry = 1.0;
        let (right, conditions) = match part {
            Part::Table(source) => {
                (self.table(source, piece, &own, order, left.is_some() && !uses_hash), Vec::new())
            }
            Part::Derived(derived) => {
                (derived_node(derived, width).filtered(own_filter(), width), Vec::new())
            }
            Part::Ready(node) => (node.filtered(own_filter(), width), Vec::new()),
            Part::Nest(_, Some((once, outside))) if uses_hash => {
                work_per_entry = once.work_per_entry;
                (once.node, outside)
            }
            Part::Nest(each, _) => (*each, Vec::new()),
        };
        let left = match left {
            None if kind == JoinKind::Inner => return right,
            left => left.unwrap_or(Node::OneRow { width }),
        };
        if !uses_hash {
            return Node::Loop { left: left.into(), right: right.into(), width, kind }
                .filtered(all_of(later), width);
        }
        let (on, after) =
            if kind == JoinKind::Inner { (later, Vec::new()) } else { (conditions.iter().collect(), later) };
        let (mut keys, mut residual) = (Vec::new(), Vec::new());
        for condition in on {
            match self.equality(condition, piece.inputs) {
                Some(equality) => keys.push(equality),
                None => residual.push(condition),
            }
        }
        let right = self.read_once(right, work_per_entry, piece.inputs);
        self.hash_join((left, right), piece.inputs, kind, keys, all_of(residual))
            .filtered(all_of(after), width)
    }

    /// `node`, which gives the rows of `inputs`, for being read whole.
    pub fn read_once(&self, node: Node, work_per_entry: f64, inputs: Inputs) -> Node {
        if self.reads_others(&node, inputs) {
            node
        } else {
            self.planner.in_parallel(node, self.query.width, work_per_entry, None)
        }
    }

    fn reads_others(&self, node: &Node, inputs: Inputs) -> bool {
        node.any(&|node| node.exprs().into_iter().any(|expr| self.inputs_of(expr) & !inputs != 0))
    }

    /// `right` gives the rows of `inputs`.
    pub fn hash_join(
        &self,
        (left, right): (Node, Node),
        inputs: Inputs,
        kind: JoinKind,
        keys: Vec<Equality>,
        residual: Option<Expr>,
    ) -> Node {
        let (width, mut reads) = (self.query.width, self.reads.clone());
        keys.iter().for_each(|key| {
            key.stored.for_each_column(&mut |slot| reads[slot] = reads[slot].saturating_sub(1))
        });
        let right_slots =
            (0..width).filter(|&slot| self.owners[slot] & inputs != 0 && reads[slot] > 0).collect();
        let sifted = |key: &Equality| match (&key.probe.kind, &key.stored.kind, key.key.ty) {
            (Kind::Column(probe), Kind::Column(stored), SqlType::Int { .. }) if !key.matches_null => {
                Some((*probe, *stored))
            }
            _ => None,
        };
        let drops_unmatched = matches!(kind, JoinKind::Inner | JoinKind::Semi);
        let sifted_slots = keys.iter().filter(|_| drops_unmatched).filter_map(sifted).collect();
        let is_constant = self.is_constant(&right, inputs);
        Node::Hash(
            HashJoin { left, right, width, kind, keys, residual, right_slots, sifted_slots, is_constant }
                .into(),
        )
    }

    /// Whether `node`, which gives the rows of `inputs`, gives the same throughout the statement.
    pub fn is_constant(&self, node: &Node, inputs: Inputs) -> bool {
        !self.reads_others(node, inputs)
            && !node.any(&|node| node.exprs().into_iter().any(is_correlated))
            && !self.planner.conduct(node).varies
    }

    /// A table that is read once has its index chosen then. For one that is read for each row, that is too late.
    fn table(
        &self,
        source: &Source,
        piece: &Piece<'_>,
        terms: &[&Expr],
        order: &[OrderKey],
        is_repeated: bool,
    ) -> Node {
        let demand = self.demand(source, terms, order);
        let mut accesses = demand.accesses();
        accesses.retain(|access| access.is_ordered);
        let single = accesses.into_iter().map(|access| (demand.node(&access.scan), vec![access.scan]));
        let union = order.is_empty().then(|| demand.union()).flatten().map(|it| (it.node, it.scans));
        let mut alternatives: Vec<_> =
            single.chain(union).map(|(root, scans)| Alternative { root, scans, reads_all: false }).collect();
        if let (Shape::Table(facts), true) = (&piece.shape, is_repeated) {
            let work = |it: &Alternative| self.planner.union_cost(&it.scans, facts).work;
            alternatives.sort_by(|a, b| work(a).total_cmp(&work(b)));
            alternatives.truncate(1);
        }
        Node::one_of(alternatives)
    }
}

fn derived_node(derived: &Derived, width: usize) -> Node {
    Node::Derived {
        call: derived.call.clone(),
        alias: derived.alias.clone(),
        slots: derived.first_slot..derived.first_slot + derived.columns.len(),
        names: derived.columns.iter().map(|column| column.meta.name.clone()).collect(),
        width,
    }
}

pub(super) fn mask(inputs: impl IntoIterator<Item = usize>) -> Inputs {
    inputs.into_iter().fold(0, |mask, at| mask | 1 << at)
}

fn height(group: &Group) -> usize {
    let of = |member: &Member| if let Member::Nest(_, nest) = member { height(nest) } else { 0 };
    1 + group.members.iter().map(of).max().unwrap_or(0)
}
