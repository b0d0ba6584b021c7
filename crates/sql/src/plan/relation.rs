//! Plans set operations, VALUES and recursive queries.

use varve_syntax::ast::SetOp;
use varve_types::Result;

use super::cost::Cost;
use super::stack::projected;
use super::{Node, Planner, Recursion, key_part};
use crate::bind::{Recursive, Relation, SetOperand};
use crate::errors;

/// Each change of operator in a chain puts one more level in the plan.
const MAX_SET_LEVELS: usize = 256;
/// A recursive query is taken to give this many times its first rows.
const ROUNDS: f64 = 10.0;
/// How many rows JSON_TABLE is taken to give.
const JSON_ROWS: f64 = 10.0;
const SYSTEM_ROWS: f64 = 1000.0;

impl Planner<'_> {
    pub(super) fn relation(&mut self, relation: Relation, is_costed: bool) -> Result<(Node, Cost)> {
        Ok(match relation {
            Relation::Query(query) => self.query(*query, is_costed, false),
            Relation::Values(rows) => {
                let cost = Cost { rows: rows.len() as f64, work: rows.len() as f64 };
                (Node::Values(rows), cost)
            }
            Relation::JsonTable(table) => (Node::JsonTable(table), Cost { rows: JSON_ROWS, work: JSON_ROWS }),
            Relation::System(scan) => (Node::System(scan), Cost { rows: SYSTEM_ROWS, work: SYSTEM_ROWS }),
            Relation::Set(operands) => self.set(operands)?,
            Relation::LastRound(id) => (Node::LastRound(id), Cost { rows: ROUNDS, work: ROUNDS }),
            Relation::Recursive(recursive) => {
                let Recursive { id, anchor, steps, columns, distinct } = *recursive;
                let (anchor, cost) = self.set(anchor)?;
                let step = Node::Append(steps.into_iter().map(Node::Call).collect());
                let cost = Cost { rows: cost.rows * ROUNDS, work: cost.work * ROUNDS };
                (Node::Recursive(Recursion { id, anchor, step, columns, distinct }.into()), cost)
            }
        })
    }

    fn set(&mut self, operands: Vec<SetOperand>) -> Result<(Node, Cost)> {
        let keys: Vec<_> =
            (0..).zip(&operands[0].outputs).map(|(at, output)| (at, key_part(output.ty, false))).collect();
        let width = keys.len();
        // A UNION removes the duplicates among all the operands so far, so only the last one counts.
        let close = |mut parts: Vec<Node>, distinct_parts: usize| {
            if distinct_parts > 0 {
                let input = Node::Append(parts.drain(..distinct_parts).collect()).into();
                parts.insert(0, Node::Distinct { input, width, keys: keys.clone() });
            }
            if parts.len() == 1 { parts.remove(0) } else { Node::Append(parts) }
        };
        let (mut parts, mut distinct_parts, mut levels) = (Vec::new(), 0, 0);
        let mut cost = Cost { rows: 0.0, work: 0.0 };
        for SetOperand { op, all, call, outputs } in operands {
            let Cost { rows, work } = self.nested_costs[call.id];
            cost = Cost {
                rows: cost.rows + if op == SetOp::Union { rows } else { 0.0 },
                work: cost.work + work,
            };
            let operand = projected(Node::Call(call), width, outputs);
            if op == SetOp::Union {
                parts.push(operand);
                distinct_parts = if all { distinct_parts } else { parts.len() };
                continue;
            }
            levels += 1;
            if levels > MAX_SET_LEVELS {
                return Err(errors::queries_too_deep());
            }
            let (left, keeps_common) = (close(parts, distinct_parts).into(), op == SetOp::Intersect);
            parts = vec![Node::Match { left, right: operand.into(), keys: keys.clone(), keeps_common, all }];
            distinct_parts = 0;
        }
        Ok((close(parts, distinct_parts), cost))
    }
}
