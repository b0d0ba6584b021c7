//! A query as canonical text, spelled as MySQL spells a view.
//!
//! Every column is qualified, every `*` and USING is spelled out and every output is named, so the
//! text keeps its meaning when its tables gain columns.

use std::collections::HashMap;

use super::{Printer, symbol};
use crate::ast::{
    BinaryOp, Call, ColumnName, Distance, Expr, ExprKind, FrameBound, HintKind, HintPurpose, Join,
    JoinCondition, JoinKind, Literal, Name, NamedQuery, OrderItem, Quantified, Query, QueryBody, Select,
    SelectItem, SetOp, TableExpr, TableRef, Window,
};

/// What a query's names were found to mean. Nodes are known by their addresses, so the tree must not move.
#[derive(Debug, Default)]
pub struct Resolution {
    columns: HashMap<usize, Vec<ColumnName<'static>>>,
    names: HashMap<usize, String>,
}

fn address<T>(node: &T) -> usize {
    std::ptr::from_ref(node).addr()
}

impl Resolution {
    pub fn set_column(&mut self, written: &ColumnName<'_>, meant: ColumnName<'static>) {
        self.columns.insert(address(written), vec![meant]);
    }

    pub fn set_wildcard(&mut self, item: &SelectItem<'_>, columns: Vec<ColumnName<'static>>) {
        self.columns.insert(address(item), columns);
    }

    /// The columns that USING or NATURAL compares, in pairs.
    pub fn set_shared(&mut self, join: &Join<'_>, pairs: Vec<ColumnName<'static>>) {
        self.columns.insert(address(&join.condition), pairs);
    }

    pub fn set_name(&mut self, item: &SelectItem<'_>, name: String) {
        self.names.insert(address(item), name);
    }

    fn columns_of<T>(&self, node: &T) -> Option<&[ColumnName<'static>]> {
        self.columns.get(&address(node)).map(Vec::as_slice)
    }
}

/// The view that a query is printed for.
#[derive(Clone, Copy, Debug)]
pub struct ViewText<'c> {
    pub resolution: &'c Resolution,
    /// That of the tables which name none.
    pub default_database: &'c str,
    /// The database that goes unsaid, if one does.
    pub home: Option<&'c str>,
    pub charset: &'c str,
}

/// `None` if it has something that cannot be printed. `names` replace those of its outputs.
pub fn print_query(query: &Query<'_>, names: &[String], view: ViewText<'_>) -> Option<String> {
    let mut printer = Printer::new(view.charset, Some(view));
    let out = &printer.query(query, names).out;
    (!out.is_incomplete && !out.has_variable).then_some(printer.out.text)
}

impl<'a, 'c> Printer<'a, 'c> {
    fn resolved<T>(&self, node: &T) -> Option<&'c [ColumnName<'static>]> {
        self.view?.resolution.columns_of(node)
    }

    fn database(&mut self, name: Option<&str>) -> &mut Self {
        match name.filter(|&name| self.view.is_none_or(|view| view.home != Some(name))) {
            Some(name) => self.name(name).put("."),
            None => self,
        }
    }

    pub(super) fn qualified(&mut self, written: &ColumnName<'_>) -> &mut Self {
        let column = self.resolved(written).and_then(<[_]>::first).unwrap_or(written);
        self.database(column.database.as_deref());
        if let Some(table) = &column.table {
            self.name(table).put(".");
        }
        self.name(&column.name)
    }

    pub(super) fn subquery(&mut self, query: &Query<'a>) -> &mut Self {
        self.bracketed(query, true)
    }

    fn bracketed(&mut self, query: &Query<'a>, is_value: bool) -> &mut Self {
        let outer = std::mem::replace(&mut self.is_in_value, is_value);
        self.put("(").query(query, &[]).is_in_value = outer;
        self.put(")")
    }

    /// The value of an EXISTS is not needed, and a `*` there must not tie the view to a table's columns.
    pub(super) fn exists(&mut self, query: &Query<'a>) -> &mut Self {
        self.put("exists");
        match &query.body {
            QueryBody::Select(select)
                if select.group_by.is_empty()
                    && select.having.is_none()
                    && !select.distinct
                    && query.order_by.is_empty()
                    && matches!(select.items[..], [SelectItem::Wildcard(..)]) =>
            {
                let outer = self.put("(").with(query);
                self.put("select 1").clauses(select).limit(query).ctes.truncate(outer);
                self.put(")")
            }
            _ => self.subquery(query),
        }
    }

    pub(super) fn quantified(&mut self, it: &Quantified<'a>) -> &mut Self {
        self.operand(&it.operand);
        match (it.op, it.all) {
            (BinaryOp::Eq, false) => self.put(" in "),
            (BinaryOp::Ne, true) => self.put(" not in "),
            (op, all) => self.put(format_args!(" {} {} ", symbol(op), if all { "all" } else { "any" })),
        };
        self.subquery(&it.query)
    }

    fn query(&mut self, query: &Query<'a>, names: &[String]) -> &mut Self {
        let outer = self.with(query);
        self.body(&query.body, names);
        if !query.order_by.is_empty() {
            let items = if let QueryBody::Select(select) = &query.body { &select.items[..] } else { &[] };
            self.put(" order by ").each(",", &query.order_by, |it, key| {
                it.key(&key.expr, items, true).put(if key.descending { " desc" } else { "" })
            });
        }
        self.limit(query).ctes.truncate(outer);
        self
    }

    /// Brings the query's CTEs into sight, and gives the number that were before.
    fn with(&mut self, query: &Query<'a>) -> usize {
        let outer = self.incomplete_if(self.view.is_none() || !query.locking.is_empty()).ctes.len();
        if let Some(with) = &query.with {
            self.put(if with.recursive { "with recursive " } else { "with " }).each(
                ", ",
                &with.tables,
                |it, table| {
                    it.ctes.extend(with.recursive.then(|| table.name.clone()));
                    it.table_alias(table)
                        .put(" as ")
                        .bracketed(&table.query, false)
                        .ctes
                        .push(table.name.clone());
                    it
                },
            );
            self.put(" ");
        }
        outer
    }

    fn limit(&mut self, query: &Query<'a>) -> &mut Self {
        let Some(limit) = &query.limit else { return self };
        self.put(" limit ").each(",", limit.offset.iter().chain([&limit.count]), Self::expr)
    }

    fn table_alias(&mut self, table: &NamedQuery<'a>) -> &mut Self {
        self.name(&table.name);
        if table.columns.is_empty() { self } else { self.put(" ").names(&table.columns) }
    }

    fn names(&mut self, names: &[Name<'_>]) -> &mut Self {
        self.put("(").each(",", names, |it, name| it.name(name)).put(")")
    }

    fn body(&mut self, body: &QueryBody<'a>, names: &[String]) -> &mut Self {
        match body {
            QueryBody::Select(select) => self.select(select, names),
            QueryBody::Values(_) => self.incomplete_if(true),
            QueryBody::Nested(query) => self.put("(").query(query, names).put(")"),
            QueryBody::Set(first, others) => {
                self.set_operand(first, names);
                others.iter().fold(self, |it, other| {
                    let word = match other.op {
                        SetOp::Union => " union ",
                        SetOp::Intersect => " intersect ",
                        SetOp::Except => " except ",
                    };
                    it.put(word).put(if other.all { "all " } else { "" }).set_operand(&other.body, &[])
                })
            }
        }
    }

    fn set_operand(&mut self, body: &QueryBody<'a>, names: &[String]) -> &mut Self {
        match body {
            QueryBody::Set(..) => self.put("(").body(body, names).put(")"),
            _ => self.body(body, names),
        }
    }

    fn select(&mut self, select: &Select<'a>, names: &[String]) -> &mut Self {
        self.incomplete_if(select.counts_all_rows).put("select ");
        self.put(if select.joins_in_order { "straight_join " } else { "" });
        let mut names = names.iter().map(String::as_str);
        self.put(if select.distinct { "distinct " } else { "" }).each(",", &select.items, |it, item| {
            match item {
                SelectItem::Wildcard(..) => match it.resolved(item) {
                    Some(columns) => it.each(",", columns, |it, column| {
                        it.qualified(column).put(" AS ").name(names.next().unwrap_or(&column.name))
                    }),
                    None => it.incomplete_if(true),
                },
                SelectItem::Expr { expr, alias, .. } => {
                    let found = it
                        .view
                        .filter(|_| !it.is_in_value)
                        .and_then(|view| view.resolution.names.get(&address(item)));
                    match &expr.kind {
                        ExprKind::Quantified(quantified) => it.quantified(quantified),
                        _ => it.expr(expr),
                    };
                    match names.next().or(found.map(String::as_str)).or(alias.as_deref()) {
                        Some(name) => it.put(" AS ").name(name),
                        None => it,
                    }
                }
            }
        });
        self.clauses(select)
    }

    fn clauses(&mut self, select: &Select<'a>) -> &mut Self {
        if let Some(from) = &select.from {
            self.put(" from ").table(from);
        }
        if let Some(filter) = &select.filter {
            self.put(" where ").condition(filter, false);
        }
        if !select.group_by.is_empty() {
            self.put(" group by ").each(",", &select.group_by, |it, key| it.key(key, &select.items, false));
            self.put(if select.rollup { " with rollup" } else { "" });
        }
        if let Some(having) = &select.having {
            self.put(" having ").condition(having, false);
        }
        if !select.windows.is_empty() {
            self.put(" window ")
                .each(", ", &select.windows, |it, (name, window)| it.name(name).put(" AS ").window(window));
        }
        self
    }

    /// A key of GROUP BY or ORDER BY, which may stand for one of `items`.
    fn key(&mut self, key: &Expr<'a>, items: &[SelectItem<'a>], is_order: bool) -> &mut Self {
        let is_numbered = items.iter().all(|item| matches!(item, SelectItem::Expr { .. }));
        let item = match &key.kind {
            ExprKind::Literal(Literal::Int(number)) if is_numbered => items.iter().zip(1..).find(|(_, at)| at == number).map(|it| it.0),
            ExprKind::Column(name) if is_order && name.table.is_none() => items.iter().find(|item| {
                matches!(item, SelectItem::Expr { expr: Expr { kind: ExprKind::Column(column), .. }, alias: None, .. } if column.name == name.name)
            }),
            _ => None,
        };
        match item {
            Some(SelectItem::Expr { alias: Some(alias), .. }) if is_order => self.name(alias),
            Some(SelectItem::Expr { expr, .. }) => match &expr.kind {
                ExprKind::Column(name) if self.resolved(&**name).is_some() => self.expr(expr),
                ExprKind::Call(call) if call.star => self.expr(expr),
                _ => self.expr(key),
            },
            _ => self.expr(key),
        }
    }

    fn table(&mut self, table: &TableExpr<'a>) -> &mut Self {
        match table {
            TableExpr::Table(table) => self.table_ref(table),
            TableExpr::Derived { table, lateral } => self
                .put(if *lateral { "lateral " } else { "" })
                .bracketed(&table.query, false)
                .put(" ")
                .table_alias(table),
            TableExpr::JsonTable(_) => self.incomplete_if(true),
            TableExpr::Join(join) => self.join(join),
        }
    }

    fn table_ref(&mut self, TableRef { name, alias, hints }: &TableRef<'a>) -> &mut Self {
        let has_cte_name = self.ctes.contains(&name.name);
        match name.database.as_deref() {
            Some(database) if has_cte_name => self.name(database).put("."),
            None if has_cte_name => self,
            database => self.database(database.or(self.view.map(|view| view.default_database))),
        };
        self.name(&name.name);
        if let Some(alias) = alias.as_ref().filter(|&alias| *alias != name.name) {
            self.put(" ").name(alias);
        }
        for hint in hints {
            self.put(match hint.kind {
                HintKind::Use => " USE INDEX ",
                HintKind::Force => " FORCE INDEX ",
                HintKind::Ignore => " IGNORE INDEX ",
            });
            self.put(hint.purpose.map_or("", |purpose| match purpose {
                HintPurpose::Join => "FOR JOIN ",
                HintPurpose::OrderBy => "FOR ORDER BY ",
                HintPurpose::GroupBy => "FOR GROUP BY ",
            }));
            self.put("(").each(",", &hint.indexes, |it, index| {
                if index.eq_ignore_ascii_case("PRIMARY") { it.put("PRIMARY") } else { it.name(index) }
            });
            self.put(")");
        }
        self
    }

    fn join(&mut self, join: &Join<'a>) -> &mut Self {
        let (first, word, second) = match join.kind {
            JoinKind::Inner if join.is_straight => (&join.left, " straight_join ", &join.right),
            JoinKind::Inner => (&join.left, " join ", &join.right),
            JoinKind::Left => (&join.left, " left join ", &join.right),
            JoinKind::Right => (&join.right, " left join ", &join.left),
        };
        self.put("(").table(first).put(word).table(second);
        match (&join.condition, self.resolved(&join.condition).map(|columns| columns.as_chunks::<2>().0)) {
            (JoinCondition::None, _) => &mut *self,
            (JoinCondition::On(condition), _) => self.put(" on(").condition(condition, false).put(")"),
            (_, None) => self.incomplete_if(true),
            (_, Some([])) => self.put(if join.kind == JoinKind::Inner { "" } else { " on(true)" }),
            (_, Some(pairs)) => {
                let (open, close) = if pairs.len() > 1 { (" on((", "))") } else { (" on(", ")") };
                self.put(open).each(" and ", pairs, |it, [left, right]| {
                    it.put("(").qualified(left).put(" = ").qualified(right).put(")")
                });
                self.put(close)
            }
        };
        self.put(")")
    }

    /// The brackets after an aggregate's name.
    pub(super) fn arguments(&mut self, call: &Call<'a>) -> &mut Self {
        self.put(if call.distinct { "(distinct " } else { "(" }).put(if call.star { "0" } else { "" });
        let Some(concatenation) = &call.concatenation else { return self.list(&call.args).put(")") };
        self.list(&call.args[..concatenation.values]);
        if !concatenation.order.is_empty() {
            self.put(" order by ").each(",", &concatenation.order, |it, &(at, descending)| {
                let is_number = matches!(call.args[at].kind, ExprKind::Literal(_));
                it.incomplete_if(is_number).expr(&call.args[at]).put(if descending {
                    " DESC"
                } else {
                    " ASC"
                })
            });
        }
        self.put(" separator ").string(&concatenation.separator, None).put(")")
    }

    pub(super) fn over(&mut self, window: &Window<'a>, is_reference: bool) -> &mut Self {
        match (&window.base, self.put(" OVER ")) {
            (Some(name), it) if is_reference => it.name(name),
            (_, it) => it.window(window),
        }
    }

    fn window(&mut self, window: &Window<'a>) -> &mut Self {
        self.put("(");
        if let Some(base) = &window.base {
            self.name(base).put(" ");
        }
        for (words, keys) in [("PARTITION BY ", &window.partition_by), ("ORDER BY ", &window.order_by)] {
            if !keys.is_empty() {
                self.put(words).each(",", keys, |it, OrderItem { expr, descending }| {
                    it.expr(expr).put(if *descending { " desc" } else { "" })
                });
                self.put(" ");
            }
        }
        if let Some(frame) = &window.frame {
            self.put(if frame.by_value { "RANGE BETWEEN " } else { "ROWS BETWEEN " });
            self.frame_bound(&frame.start).put(" AND ").frame_bound(&frame.end);
        }
        self.put(") ")
    }

    fn frame_bound(&mut self, bound: &FrameBound<'a>) -> &mut Self {
        let (distance, side) = match bound {
            FrameBound::CurrentRow => return self.put("CURRENT ROW"),
            FrameBound::Preceding(distance) => (distance, " PRECEDING"),
            FrameBound::Following(distance) => (distance, " FOLLOWING"),
        };
        match distance {
            None => self.put("UNBOUNDED"),
            Some(Distance { amount, unit: None }) => self.expr(amount),
            Some(Distance { amount, unit: Some(unit) }) => {
                self.put("INTERVAL ").expr(amount).put(" ").put(unit.name())
            }
        };
        self.put(side)
    }
}
