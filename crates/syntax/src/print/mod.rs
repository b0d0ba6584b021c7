//! An expression as canonical text, spelled as MySQL spells it in a table's definition.
//!
//! The text means the same under every `sql_mode` that allows backslash escapes, and printing what it
//! parses to gives it again. Columns lose their qualifiers.

mod query;

use std::fmt::{Display, Write};

pub use query::{Resolution, ViewText, print_query};

use crate::ast::{
    BinaryOp, Call, CastType, ColumnName, Expr, ExprKind, IsTest, Literal, Name, TextForm, Trim, TrimSide,
    UnaryOp,
};

const SYNONYMS: &[(&str, &str)] = &[
    ("ceil", "ceiling"),
    ("character_length", "char_length"),
    ("current_date", "curdate"),
    ("current_time", "curtime"),
    ("current_timestamp", "now"),
    ("day", "dayofmonth"),
    ("lcase", "lower"),
    ("localtime", "now"),
    ("localtimestamp", "now"),
    ("mid", "substr"),
    ("octet_length", "length"),
    ("power", "pow"),
    ("substring", "substr"),
    ("ucase", "upper"),
];

/// An expression's text, and what it mentions.
#[derive(Debug, Default)]
pub struct Printed<'a> {
    pub text: String,
    pub columns: Vec<ColumnName<'a>>,
    /// Each call's name, in lower case, and its number of arguments.
    pub calls: Vec<(String, usize)>,
    pub has_variable: bool,
    /// It has something that no definition can hold, such as a subquery, so the text is incomplete.
    pub is_incomplete: bool,
}

/// `charset` is that of strings which name none.
pub fn print<'a>(expr: &Expr<'a>, charset: &str) -> Printed<'a> {
    let mut printer = Printer::new(charset, None);
    printer.expr(expr);
    printer.out
}

/// Whether the expression is a condition by its form.
pub fn is_condition(expr: &Expr<'_>) -> bool {
    match &expr.kind {
        ExprKind::Bool(_)
        | ExprKind::And(_)
        | ExprKind::Or(_)
        | ExprKind::Is { .. }
        | ExprKind::Between(_)
        | ExprKind::In(_)
        | ExprKind::Like(_)
        | ExprKind::Unary(UnaryOp::Not, _)
        | ExprKind::Binary(BinaryOp::Xor | BinaryOp::NullSafeEq, ..) => true,
        ExprKind::Binary(op, ..) => opposite(*op).is_some(),
        ExprKind::Call(call) => {
            varve_types::TEST_FUNCTIONS.iter().any(|test| test.eq_ignore_ascii_case(&call.name))
        }
        _ => false,
    }
}

struct Printer<'a, 'c> {
    out: Printed<'a>,
    charset: &'c str,
    /// Absent in a table's definition.
    view: Option<ViewText<'c>>,
    /// The common table expressions in sight.
    ctes: Vec<Name<'a>>,
    /// It is in a subquery whose outputs nothing names.
    is_in_value: bool,
}

impl<'a, 'c> Printer<'a, 'c> {
    fn new(charset: &'c str, view: Option<ViewText<'c>>) -> Self {
        Self { out: Printed::default(), charset, view, ctes: Vec::new(), is_in_value: false }
    }

    fn put(&mut self, text: impl Display) -> &mut Self {
        write!(self.out.text, "{text}").expect("writing to memory cannot fail");
        self
    }

    fn name(&mut self, name: &str) -> &mut Self {
        self.put(format_args!("`{}`", name.replace('`', "``")))
    }

    fn each<T>(
        &mut self,
        joint: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (at, item) in items.into_iter().enumerate() {
            print(self.put(if at == 0 { "" } else { joint }), item);
        }
        self
    }

    fn incomplete_if(&mut self, is_incomplete: bool) -> &mut Self {
        self.out.is_incomplete |= is_incomplete;
        self
    }

    fn expr(&mut self, expr: &Expr<'a>) -> &mut Self {
        match &expr.kind {
            ExprKind::Null => self.put("NULL"),
            ExprKind::Bool(value) => self.put(value),
            ExprKind::Literal(Literal::Int(value)) => self.put(value),
            ExprKind::Literal(Literal::Unsigned(value)) => self.put(value),
            ExprKind::Literal(Literal::Decimal(digits)) => self.put(digits),
            ExprKind::Literal(Literal::Float(value)) => self.put(format_args!("{value:e}")),
            ExprKind::Literal(Literal::String(bytes)) => self.string(bytes, None),
            ExprKind::Text(text) => match (text.form, text.charset) {
                (TextForm::Quoted, None) => self.string(&text.bytes, None),
                (_, Some(charset)) => self.string(&text.bytes, Some(charset)),
                (_, None) => self.hex(&text.bytes),
            },
            ExprKind::Column(column) if self.view.is_some() => self.qualified(column),
            ExprKind::Subquery(query) if self.view.is_some() => self.subquery(query),
            ExprKind::Exists(query) if self.view.is_some() => self.exists(query),
            ExprKind::Quantified(it) if self.view.is_some() => self.put("(").quantified(it).put(")"),
            ExprKind::Window(it) if self.view.is_some() => {
                self.call(&it.call).over(&it.window, it.is_reference)
            }
            ExprKind::Column(column) => {
                self.out.columns.push((**column).clone());
                self.name(&column.name)
            }
            ExprKind::SystemVariable(_) | ExprKind::UserVariable(_) | ExprKind::AssignUserVariable(..) => {
                self.out.has_variable = true;
                self
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => self.put("-(").expr(operand).put(")"),
            ExprKind::Unary(UnaryOp::BitNot, operand) => self.put("~(").expr(operand).put(")"),
            ExprKind::Binary(op, left, right) if !is_condition(expr) => self.binary(left, *op, right),
            ExprKind::Case(case) => {
                self.put("(case ");
                if let Some(operand) = &case.operand {
                    self.expr(operand).put(" ");
                }
                for (when, then) in &case.branches {
                    self.put("when ").expr(when).put(" then ").expr(then).put(" ");
                }
                if let Some(otherwise) = &case.otherwise {
                    self.put("else ").expr(otherwise).put(" ");
                }
                self.put("end)")
            }
            ExprKind::Cast(operand, target) => {
                self.put("cast(").expr(operand).put(" as ").cast_type(target).put(")")
            }
            ExprKind::Collate(operand, name) => {
                self.put("(").expr(operand).put(" collate ").put(name.to_ascii_lowercase()).put(")")
            }
            ExprKind::Row(items) => self.put("(").list(items).put(")"),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Routine(call) => {
                self.out.calls.push((call.name.name.to_string(), call.args.len()));
                self.incomplete_if(true)
            }
            ExprKind::Trim(trim) => self.trim(trim),
            _ if is_condition(expr) => self.condition(expr, false),
            _ => self.incomplete_if(true),
        }
    }

    /// As in MySQL, NOT moves inwards until an operator can absorb it.
    fn condition(&mut self, expr: &Expr<'a>, not: bool) -> &mut Self {
        let word = |negated: bool| if negated != not { " not" } else { "" };
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.condition(operand, !not),
            ExprKind::And(operands) | ExprKind::Or(operands) => {
                let joint = if matches!(expr.kind, ExprKind::And(_)) != not { " and " } else { " or " };
                self.put("(").each(joint, operands, |it, operand| it.condition(operand, not)).put(")")
            }
            ExprKind::Binary(BinaryOp::Xor, left, right) => {
                self.put("(").condition(left, not).put(" xor ").condition(right, false).put(")")
            }
            ExprKind::Binary(op, left, right) if let Some(opposite) = opposite(*op) => {
                self.binary(left, if not { opposite } else { *op }, right)
            }
            ExprKind::Binary(op @ BinaryOp::NullSafeEq, left, right) => {
                self.negated(not, |it| it.binary(left, *op, right))
            }
            ExprKind::Is { operand, test: IsTest::Null, negated } => {
                self.put("(").expr(operand).put(" is").put(word(*negated)).put(" null)")
            }
            ExprKind::Is { operand, test, negated } => {
                self.put("(").condition(operand, false).put(" is").put(word(*negated));
                self.put(if *test == IsTest::True { " true)" } else { " false)" })
            }
            ExprKind::Between(it) => {
                self.put("(").expr(&it.operand).put(word(it.negated)).put(" between ");
                self.expr(&it.low).put(" and ").expr(&it.high).put(")")
            }
            ExprKind::In(it) => match &it.list[..] {
                [only] => self.binary(
                    &it.operand,
                    if it.negated != not { BinaryOp::Ne } else { BinaryOp::Eq },
                    only,
                ),
                list => {
                    self.put("(").expr(&it.operand).put(word(it.negated)).put(" in (").list(list).put("))")
                }
            },
            ExprKind::Like(like) => self.negated(like.negated != not, |it| {
                it.put("(").expr(&like.operand).put(" like ").expr(&like.pattern);
                if let Some(escape) = &like.escape {
                    it.put(" escape ").expr(escape);
                }
                it.put(")")
            }),
            ExprKind::Exists(_) => self.negated(not, |it| it.expr(expr)),
            ExprKind::Quantified(quantified) if self.view.is_some() => {
                self.negated(not, |it| it.quantified(quantified))
            }
            ExprKind::Bool(_) | ExprKind::Call(_) if is_condition(expr) => {
                self.negated(not, |it| it.expr(expr))
            }
            _ => self.put(if not { "(0 = " } else { "(0 <> " }).expr(expr).put(")"),
        }
    }

    fn negated(&mut self, not: bool, inner: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        if not { inner(self.put("(not(")).put("))") } else { inner(self) }
    }

    fn binary(&mut self, left: &Expr<'a>, op: BinaryOp, right: &Expr<'a>) -> &mut Self {
        self.put("(").operand(left).put(format_args!(" {} ", symbol(op))).operand(right).put(")")
    }

    /// MEMBER OF is the one operator that has no brackets of its own.
    fn operand(&mut self, expr: &Expr<'a>) -> &mut Self {
        match &expr.kind {
            ExprKind::Call(call) if call.name.eq_ignore_ascii_case("member_of") => {
                self.put("(").expr(expr).put(")")
            }
            _ => self.expr(expr),
        }
    }

    fn list(&mut self, items: &[Expr<'a>]) -> &mut Self {
        self.each(",", items, Self::expr)
    }

    fn call(&mut self, call: &Call<'a>) -> &mut Self {
        let written = call.name.to_ascii_lowercase();
        let name =
            SYNONYMS.iter().find(|(synonym, _)| *synonym == written).map_or(&*written, |(_, name)| name);
        self.out.calls.push((name.to_owned(), call.args.len()));
        // Only a quoted name can hold anything else, and no function of ours has one.
        self.out.is_incomplete |= !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match (name, &call.args[..]) {
            ("isnull", [operand]) => self.put("(").expr(operand).put(" is null)"),
            ("member_of", [value, array]) => self.expr(value).put(" member of (").expr(array).put(")"),
            (
                "json_value",
                [document, path, Expr { kind: ExprKind::Cast(_, target), .. }, on_empty, on_error],
            ) => {
                self.put("json_value(")
                    .expr(document)
                    .put(", ")
                    .expr(path)
                    .put(" returning ")
                    .cast_type(target);
                self.json_response(on_empty, "empty").json_response(on_error, "error").put(")")
            }
            ("instr", [text, part]) => self.put("locate(").expr(part).put(",").expr(text).put(")"),
            ("date", [operand]) => self.put("cast(").expr(operand).put(" as date)"),
            ("date_add" | "date_sub", [date, amount, unit]) => {
                self.put("(").expr(date).put(if name == "date_add" {
                    " + interval "
                } else {
                    " - interval "
                });
                self.expr(amount).put(" ").put(word(unit).to_ascii_lowercase()).put(")")
            }
            ("extract", [date, unit]) => {
                self.put("extract(").put(word(unit).to_ascii_lowercase()).put(" from ").expr(date).put(")")
            }
            ("timestampdiff", [start, end, unit]) => {
                self.put("timestampdiff(").put(word(unit)).put(",").expr(start).put(",").expr(end).put(")")
            }
            ("get_format", [kind, standard]) => {
                self.put("get_format(").put(word(kind)).put(", ").expr(standard).put(")")
            }
            ("date_literal" | "time_literal" | "timestamp_literal", [text]) => {
                self.put(name.trim_end_matches("_literal").to_ascii_uppercase()).quoted(word(text))
            }
            ("char_using", [codes @ .., Expr { kind: ExprKind::Cast(_, target), .. }])
                if let CastType::Char { charset: Some(charset), .. } = &**target =>
            {
                self.put("char(").list(codes).put(" using ").put(charset.to_ascii_lowercase()).put(")")
            }
            _ if self.view.is_some() => self.put(name).arguments(call),
            (_, args) => self.put(name).put("(").list(args).put(")"),
        }
    }

    fn json_response(&mut self, response: &Expr<'a>, event: &str) -> &mut Self {
        match &response.kind {
            ExprKind::Null => return self,
            ExprKind::Call(call) if call.args.is_empty() => self.put(" error"),
            ExprKind::Unary(UnaryOp::Negate, number) => self.put(" default -").expr(number),
            _ => self.put(" default ").expr(response),
        };
        self.put(" on ").put(event)
    }

    fn trim(&mut self, trim: &Trim<'a>) -> &mut Self {
        let Some(remove) = &trim.remove else {
            let name = match trim.side {
                TrimSide::Both => "trim(",
                TrimSide::Leading => "ltrim(",
                TrimSide::Trailing => "rtrim(",
            };
            return self.put(name).expr(&trim.operand).put(")");
        };
        let side = match trim.side {
            TrimSide::Both => "",
            TrimSide::Leading => "leading ",
            TrimSide::Trailing => "trailing ",
        };
        self.put("trim(").put(side).expr(remove).put(" from ").expr(&trim.operand).put(")")
    }

    fn cast_type(&mut self, target: &CastType<'a>) -> &mut Self {
        match target {
            CastType::Signed => self.put("signed"),
            CastType::Unsigned => self.put("unsigned"),
            CastType::Decimal { precision, scale } => {
                self.put(format_args!("decimal({},{})", precision.unwrap_or(10), scale.unwrap_or(0)))
            }
            CastType::Float { precision } => self.sized("float", *precision),
            CastType::Temporal { kind, digits } => {
                self.sized(kind.name(), Some(*digits).filter(|&digits| digits > 0))
            }
            CastType::Json => self.put("json"),
            CastType::Year => self.put("year"),
            CastType::Double => self.put("double"),
            CastType::Char { length, charset } => {
                let charset = charset.as_deref().unwrap_or(self.charset).to_ascii_lowercase();
                self.sized("char", *length).put(" charset ").put(charset)
            }
            CastType::Binary { length } => self.sized("char", *length).put(" charset binary"),
        }
    }

    fn sized(&mut self, name: &str, size: Option<u32>) -> &mut Self {
        match size {
            Some(size) => self.put(format_args!("{name}({size})")),
            None => self.put(name),
        }
    }

    fn string(&mut self, bytes: &[u8], charset: Option<&str>) -> &mut Self {
        // A view keeps its connection's collation, so its strings need no introducer.
        if let (Some(_), None, Ok(text)) = (self.view, charset, str::from_utf8(bytes)) {
            return self.quoted(text);
        }
        let charset = charset.unwrap_or(self.charset);
        self.put("_").put(charset);
        let Ok(text) = str::from_utf8(bytes) else { return self.put(" ").hex(bytes) };
        self.quoted(text)
    }

    fn quoted(&mut self, text: &str) -> &mut Self {
        self.put("'");
        for character in text.chars() {
            match character {
                '\\' | '\'' => self.put('\\').put(character),
                '\0' => self.put("\\0"),
                '\n' => self.put("\\n"),
                '\r' => self.put("\\r"),
                '\x1a' => self.put("\\Z"),
                _ => self.put(character),
            };
        }
        self.put("'")
    }

    fn hex(&mut self, bytes: &[u8]) -> &mut Self {
        self.put(if bytes.is_empty() { "X''" } else { "0x" });
        bytes.iter().fold(self, |it, byte| it.put(format_args!("{byte:02x}")))
    }
}

/// The string that stands for a word of a function's own syntax.
fn word<'e>(argument: &'e Expr<'_>) -> &'e str {
    match &argument.kind {
        ExprKind::Text(text) => str::from_utf8(&text.bytes).unwrap_or_default(),
        ExprKind::Literal(Literal::String(bytes)) => str::from_utf8(bytes).unwrap_or_default(),
        _ => "",
    }
}

/// The comparison that is true where `op` is false.
fn opposite(op: BinaryOp) -> Option<BinaryOp> {
    Some(match op {
        BinaryOp::Eq => BinaryOp::Ne,
        BinaryOp::Ne => BinaryOp::Eq,
        BinaryOp::Lt => BinaryOp::Ge,
        BinaryOp::Le => BinaryOp::Gt,
        BinaryOp::Gt => BinaryOp::Le,
        BinaryOp::Ge => BinaryOp::Lt,
        _ => return None,
    })
}

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        BinaryOp::IntDivide => "DIV",
        BinaryOp::Modulo => "%",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::ShiftLeft => "<<",
        BinaryOp::ShiftRight => ">>",
        BinaryOp::Eq => "=",
        BinaryOp::NullSafeEq => "<=>",
        BinaryOp::Ne => "<>",
        BinaryOp::Lt => "<",
        BinaryOp::Le => "<=",
        BinaryOp::Gt => ">",
        BinaryOp::Ge => ">=",
        BinaryOp::Xor => "xor",
    }
}
