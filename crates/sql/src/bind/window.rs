//! Window functions and their frames.

use varve_expr::{self as build, Aggregate, ArithmeticOp, CompareOp, Expr, Kind};
use varve_store::same_name;
use varve_syntax::ast::{self, Distance, ExprKind, Frame, FrameBound, Literal, Name, OrderItem};
use varve_types::{Error, Result, SqlType, Value};

use super::scope::{Clause, Scope};
use super::{Binder, Edge, OrderKey, Places, Window, WindowCall, WindowFunction};
use crate::errors;

const UNNAMED: &str = "<unnamed window>";
const MAX_WINDOWS: usize = 127;

#[derive(Clone, Default)]
pub(super) struct NamedWindow {
    name: String,
    partition: Vec<OrderKey>,
    order: Vec<OrderKey>,
    frame: Option<[Edge; 2]>,
}

impl<'a> Binder<'a> {
    /// Binds a WINDOW clause, each window after the one that it extends.
    pub(super) fn define_windows(&mut self, windows: &'a [(Name<'a>, ast::Window<'a>)]) -> Result<()> {
        if windows.len() > MAX_WINDOWS {
            return Err(errors::too_many_windows(windows.len(), MAX_WINDOWS));
        }
        let mut waiting: Vec<_> = windows.iter().collect();
        while !waiting.is_empty() {
            let is_waiting = |base: &Name<'_>| waiting.iter().any(|(name, _)| same_name(name, base));
            let ready = waiting.iter().position(|(_, window)| !window.base.as_ref().is_some_and(is_waiting));
            let (name, window) = waiting.remove(ready.ok_or_else(errors::window_circle)?);
            if self.scope().named_windows.iter().any(|other| same_name(&other.name, name)) {
                return Err(errors::window_defined_twice(name));
            }
            let window = self.window(window, name, false)?;
            self.scope().named_windows.push(window);
        }
        Ok(())
    }

    fn window(&mut self, window: &'a ast::Window<'a>, name: &str, is_reference: bool) -> Result<NamedWindow> {
        let mut bound = NamedWindow::default();
        if let Some(base) = &window.base {
            let found = self.scope().named_windows.iter().find(|window| same_name(&window.name, base));
            bound = found.cloned().ok_or_else(|| errors::unknown_window(base))?;
            self.charge(
                bound.partition.iter().chain(&bound.order).map(|key| super::size::weight(&key.expr)).sum(),
            )?;
            if !window.partition_by.is_empty() {
                return Err(errors::window_repartitions());
            } else if bound.frame.is_some() && !is_reference {
                return Err(errors::window_has_frame(base));
            } else if !bound.order.is_empty() && !window.order_by.is_empty() {
                return Err(errors::window_reorders(name, base));
            }
        }
        let scope = self.scope();
        let before = (scope.clause, std::mem::replace(&mut scope.in_window, true));
        bound.partition.extend(self.window_keys(&window.partition_by, Clause::Partition, name)?);
        bound.order.extend(self.window_keys(&window.order_by, Clause::WindowOrder, name)?);
        if let Some(frame) = &window.frame {
            bound.frame = Some(self.frame(frame, &bound.order, name)?);
        }
        let scope = self.scope();
        (scope.clause, scope.in_window) = before;
        Ok(NamedWindow { name: name.to_owned(), ..bound })
    }

    fn window_keys(
        &mut self,
        items: &'a [OrderItem<'a>],
        clause: Clause,
        name: &str,
    ) -> Result<Vec<OrderKey>> {
        self.scope().clause = clause;
        let key = |OrderItem { expr, descending }: &'a OrderItem<'a>| match expr.kind {
            ExprKind::Literal(Literal::Int(_)) => Err(errors::window_by_position(name)),
            _ => Ok(OrderKey { expr: self.expr(expr)?, descending: *descending }),
        };
        items.iter().map(key).collect()
    }

    fn frame(&mut self, frame: &'a Frame<'a>, order: &[OrderKey], name: &str) -> Result<[Edge; 2]> {
        use FrameBound::{CurrentRow, Following, Preceding};
        match (&frame.start, &frame.end) {
            (Following(None), _) => return Err(errors::frame_starts_at_end(name)),
            (_, Preceding(None)) => return Err(errors::frame_ends_at_start(name)),
            (CurrentRow | Following(_), Preceding(_)) | (Following(_), CurrentRow) => {
                return Err(errors::frame_illegal(name));
            }
            _ => {}
        }
        let mut edge = |bound: &'a FrameBound<'a>, is_start| match bound {
            Preceding(None) | Following(None) => Ok(Edge::Unbounded),
            CurrentRow if frame.by_value => Ok(Edge::Peers),
            CurrentRow => Ok(Edge::Rows { count: build::constant(Value::Int(0)), is_backward: false }),
            Preceding(Some(distance)) | Following(Some(distance)) => {
                let is_backward = matches!(bound, Preceding(_));
                if frame.by_value {
                    return self.value_edge(distance, order, is_backward, is_start, name).map(Edge::Value);
                }
                let count = self.expr(&distance.amount)?;
                match (&distance.unit, count.ty) {
                    (Some(_), _) => Err(errors::frame_interval_in_rows(name)),
                    (_, SqlType::Decimal { .. } | SqlType::Double) => Err(errors::frame_illegal(name)),
                    _ => Ok(Edge::Rows { count, is_backward }),
                }
            }
        };
        Ok([edge(&frame.start, true)?, edge(&frame.end, false)?])
    }

    fn value_edge(
        &mut self,
        distance: &'a Distance<'a>,
        order: &[OrderKey],
        is_backward: bool,
        is_start: bool,
        name: &str,
    ) -> Result<Expr> {
        let [OrderKey { expr: key, descending }] = order else { return Err(errors::frame_order_type(name)) };
        let amount = self.expr(&distance.amount)?;
        if !amount.is_constant() {
            return Err(errors::frame_not_constant(name));
        }
        let [other, current] = [0, 1].map(|slot| build::column(slot, key.ty, true));
        let subtracts = is_backward != *descending;
        let limit = match (key.ty, &distance.unit) {
            (SqlType::Int { .. } | SqlType::Decimal { .. } | SqlType::Float | SqlType::Double, Some(_)) => {
                return Err(errors::frame_interval_of_number(name));
            }
            (SqlType::Int { .. } | SqlType::Decimal { .. } | SqlType::Float | SqlType::Double, None) => {
                // As a decimal, an integer cannot overflow.
                let exact =
                    if key.ty.is_integer() { SqlType::Decimal { precision: 20, scale: 0 } } else { key.ty };
                let op = if subtracts { ArithmeticOp::Subtract } else { ArithmeticOp::Add };
                build::arithmetic(op, build::converted_to(current, exact), amount, self.settings())
            }
            (SqlType::Temporal { .. }, None) => return Err(errors::frame_needs_interval(name)),
            (SqlType::Temporal { .. }, Some(unit)) => {
                build::add_interval(current, amount, *unit, subtracts, self.settings())?
            }
            _ => return Err(errors::frame_order_type(name)),
        };
        let op = if is_start { CompareOp::Lt } else { CompareOp::Le };
        build::compare(if *descending { op.mirrored() } else { op }, other, limit)
    }

    #[inline(never)]
    pub(super) fn window_call(&mut self, over: &'a ast::WindowCall<'a>) -> Result<Expr> {
        let name = over.call.name.to_ascii_lowercase();

        let scope = self.scope();
        if !matches!(scope.clause, Clause::Fields | Clause::Order) || scope.in_aggregate || scope.in_window {
            return Err(errors::window_misplaced(&name));
        }
        let NamedWindow { partition, order, frame, .. } =
            self.window(&over.window, UNNAMED, over.is_reference)?;
        for key in order.iter().filter(|key| key.expr.ty.is_string()) {
            // Peers are found by comparing, which a string of mixed collations does not allow.
            build::compare(CompareOp::Eq, self.copy(&key.expr)?, self.copy(&key.expr)?)?;
        }
        self.scope().in_window = true;
        let args = self.list(&over.call.args)?;
        self.scope().in_window = false;
        let (function, result) = self.window_function(&name, args, over.call.distinct)?;
        let frame = frame.unwrap_or([Edge::Unbounded, Edge::Peers]);

        let mut slot = self.block().new_slots(1);
        let Scope { windows, call_places, .. } = self.scope();
        let at = windows
            .iter()
            .position(|it| it.partition == partition && it.order == order)
            .unwrap_or(windows.len());
        if at == MAX_WINDOWS {
            return Err(errors::too_many_windows(at + 1, MAX_WINDOWS));
        } else if at == windows.len() {
            windows.push(Window { partition, order, calls: Vec::new() });
            call_places.push(Places::default());
        }
        let calls = &windows[at].calls;
        let places =
            call_places[at].of_exprs(function.operands(), calls.len(), |at| calls[at].function.operands());
        match places
            .into_iter()
            .map(|at| &calls[at])
            .find(|call| call.function == function && call.frame == frame)
        {
            Some(same) => slot = same.slot,
            None => windows[at].calls.push(WindowCall { function, frame, slot }),
        }
        Ok(build::as_stored(Expr { kind: Kind::Column(slot), ..result }))
    }

    /// With its result, whose slot is yet to be chosen.
    fn window_function(
        &self,
        name: &str,
        mut args: Vec<Expr>,
        distinct: bool,
    ) -> Result<(WindowFunction, Expr)> {
        let [count, fraction] = [SqlType::UBIGINT, SqlType::Double].map(|ty| build::column(0, ty, false));
        let like = |value: &Expr| Expr { kind: Kind::Column(0), nullable: true, ..*value };
        let one = || build::constant(Value::Int(1));
        let fixed =
            |number: Expr| if number.is_constant() { Ok(number) } else { Err(errors::wrong_arguments(name)) };
        Ok(match name {
            "row_number" => (WindowFunction::RowNumber, count),
            "rank" => (WindowFunction::Rank, count),
            "dense_rank" => (WindowFunction::DenseRank, count),
            "percent_rank" => (WindowFunction::PercentRank, fraction),
            "cume_dist" => (WindowFunction::CumeDist, fraction),
            "ntile" => (WindowFunction::Ntile(fixed(args.remove(0))?), count),
            "lag" | "lead" => {
                let otherwise = if args.len() == 3 { args.remove(2) } else { build::constant(Value::Null) };
                let rows = if args.len() == 2 { fixed(args.remove(1))? } else { one() };
                let mut both = build::unify(name, vec![args.remove(0), otherwise], self.settings())?;
                let (otherwise, value) = (both.remove(1), both.remove(0));
                let result = like(&value);
                (WindowFunction::Shift { value, rows, otherwise, is_backward: name == "lag" }, result)
            }
            "first_value" | "last_value" | "nth_value" => {
                let value = build::member_as_text(args.remove(0));
                let number =
                    if name == "first_value" { Some(one()) } else { args.pop().map(fixed).transpose()? };
                let result = like(&value);
                (WindowFunction::Pick { value, number }, result)
            }
            _ if distinct => return Err(Error::unsupported("<window function>(DISTINCT ..)")),
            _ if Aggregate::is_aggregate(name) => {
                let aggregate = Aggregate::new(name, args, false, self.settings())?;
                let result = aggregate.in_slot(0);
                (WindowFunction::Aggregate(aggregate), result)
            }
            _ => return Err(varve_syntax::syntax_error(b"OVER", 0)),
        })
    }
}
