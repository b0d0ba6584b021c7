//! Expressions as text, for a reader. It need not be SQL that can be run.

use std::collections::HashMap;

use varve_expr::{Aggregate, ArithmeticOp, Expr, Kind};
use varve_types::Value;

use crate::plan::{Condition, Node, TableScan};

/// Of a long list, only so many items are shown.
const SHOWN_ITEMS: usize = 8;

/// What fills each slot of one query.
#[derive(Default)]
pub(super) struct Names(HashMap<usize, String>);

impl Names {
    pub fn of(root: &Node) -> Self {
        let mut names = Self::default();
        names.learn(root);
        names
    }

    fn learn(&mut self, node: &Node) {
        node.inputs().into_iter().for_each(|input| self.learn(input));
        let learnt: Vec<(usize, String)> = match node {
            Node::Choose(alternatives) => return self.learn(&alternatives[0].root),
            Node::Scan(scan) => {
                let columns = scan.slots.iter().zip(&scan.table.def().columns);
                columns
                    .filter_map(|(slot, column)| Some(((*slot)?, format!("{}.{}", scan.alias, column.name))))
                    .collect()
            }
            Node::Derived { alias, slots, names, .. } => slots
                .clone()
                .zip(names.iter().map(|name| format!("{alias}.{}", name.trim_start_matches('\0'))))
                .collect(),
            Node::Aggregate { grouping, .. } => {
                let keys = grouping.keys.iter().map(|(key, slot)| (*slot, self.text(key)));
                keys.chain(
                    grouping.aggregates.iter().map(|(aggregate, slot)| (*slot, self.aggregate(aggregate))),
                )
                .collect()
            }
            _ => Vec::new(),
        };
        self.0.extend(learnt);
    }

    pub fn aggregate(&self, aggregate: &Aggregate) -> String {
        let name = format!("{:?}", aggregate.function).to_lowercase();
        format!(
            "{name}({})",
            if aggregate.args.is_empty() { "*".into() } else { self.list(&aggregate.args, ", ") }
        )
    }

    pub fn list<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>, separator: &str) -> String {
        let mut exprs = exprs.into_iter();
        let mut items: Vec<String> = exprs.by_ref().take(SHOWN_ITEMS).map(|expr| self.text(expr)).collect();
        items.extend(exprs.next().map(|_| "...".to_owned()));
        items.join(separator)
    }

    pub fn text(&self, expr: &Expr) -> String {
        let mut operands = Vec::new();
        expr.for_each_operand(|operand| operands.push(operand));
        let infix = |word: &str| format!("({})", self.list(operands.iter().copied(), &format!(" {word} ")));
        let call = |name: &str| format!("{name}({})", self.list(operands.iter().copied(), ", "));
        let not = |negated: &bool| if *negated { "not " } else { "" };
        match &expr.kind {
            Kind::Column(slot) => self.0.get(slot).cloned().unwrap_or_else(|| "<computed>".into()),
            Kind::Param(_) => "?".into(),
            Kind::Outer(_) => "<outer>".into(),
            Kind::Subquery { id, .. } => format!("(select #{})", id + 2),
            Kind::Routine { name, .. } => call(name),
            Kind::Const(value @ Value::Bytes(_)) => format!("'{:.64}'", value.as_datum().to_text()),
            Kind::Const(value) => value.as_datum().to_text(),
            Kind::And(_) => infix("and"),
            Kind::Or(_) => infix("or"),
            Kind::Not(_) => call("not"),
            Kind::Negate(_) => call("-"),
            Kind::Compare { op, .. } => infix(op.symbol()),
            Kind::Arithmetic { op, .. } => infix(match op {
                ArithmeticOp::Add => "+",
                ArithmeticOp::Subtract => "-",
                ArithmeticOp::Multiply => "*",
                ArithmeticOp::Divide => "/",
                ArithmeticOp::IntDivide => "div",
                ArithmeticOp::Modulo => "%",
            }),
            Kind::Between { operand, low, high, negated, .. } => {
                format!(
                    "({} {}between {} and {})",
                    self.text(operand),
                    not(negated),
                    self.text(low),
                    self.text(high)
                )
            }
            Kind::In { operand, list, negated, .. } => {
                format!("({} {}in ({}))", self.text(operand), not(negated), self.list(list, ", "))
            }
            Kind::IsTruth { operand, truth, negated } => {
                format!("({} is {}{truth})", self.text(operand), not(negated))
            }
            Kind::IsNull { operand, negated } => format!("({} is {}null)", self.text(operand), not(negated)),
            Kind::Like { operand, pattern, negated, .. } => {
                format!("({} {}like {})", self.text(operand), not(negated), self.text(pattern))
            }
            Kind::Call { function, .. } => call(function.name()),
            Kind::Case { branches, otherwise, .. } if branches.is_empty() => self.text(otherwise),
            Kind::Case { .. } => call("case"),
            Kind::Cast { .. } => call("cast"),
            _ => call("<expression>"),
        }
    }

    pub fn condition(&self, condition: &Condition, scan: &TableScan) -> String {
        let column = |part: &usize| &scan.table.def().columns[scan.index.parts()[*part].column].name;
        let joined = |terms: &[Condition], word| {
            terms
                .iter()
                .take(SHOWN_ITEMS)
                .map(|term| self.condition(term, scan))
                .collect::<Vec<_>>()
                .join(word)
        };
        match condition {
            Condition::All(terms) => joined(terms, " and "),
            Condition::Any(terms) => format!("({})", joined(terms, " or ")),
            Condition::Compare { part, op, value } => {
                format!("{} {} {}", column(part), op.symbol(), self.text(value))
            }
            Condition::In { part, values } => format!("{} in ({})", column(part), self.list(values, ", ")),
            Condition::Null { part, negated } => {
                format!("{} is {}null", column(part), if *negated { "not " } else { "" })
            }
            Condition::Like { part, pattern, .. } => format!("{} like {}", column(part), self.text(pattern)),
        }
    }
}
