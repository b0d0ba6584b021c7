use varve_syntax::ast::*;
use varve_syntax::parse;
use varve_types::SqlMode;

use crate::{VALID, error, lines, statement};

#[test]
fn valid_mysql_is_parsed_or_refused_by_name() {
    let misjudged: Vec<_> = lines(VALID)
        .filter_map(|sql| Some((sql, parse(sql.as_bytes(), SqlMode::DEFAULT).err()?)))
        .filter(|(_, error)| error.code() != 1235)
        .collect();
    assert!(misjudged.is_empty(), "{misjudged:#?}");
}

#[test]
fn invalid_mysql_is_a_syntax_error() {
    for sql in lines(include_str!("../../testdata/invalid.sql")) {
        assert_eq!(error(sql).code(), 1064, "{sql}");
    }
}

#[test]
fn refusals_name_the_feature() {
    for (sql, feature) in [
        ("alter instance rotate", "ALTER INSTANCE"),
        ("CREATE TABLE t (a point)", "the type POINT"),
        (
            "CREATE VIEW v AS SELECT /*+ SET_VAR(a=1) */ 1",
            "the optimizer hint SET_VAR in this kind of statement",
        ),
    ] {
        assert!(error(sql).message().ends_with(&format!("'{feature}'")), "{}", error(sql));
    }
}

#[test]
fn syntax_errors_say_where() {
    for (sql, place) in [
        ("select 1 from\n\n where x ;  ", "near 'where x' at line 3"),
        ("select 'abc", "near ''abc' at line 1"),
        ("select 1 /* abc", "near '/* abc' at line 1"),
        ("select /*! 1", "near '' at line 1"),
        ("select $$", "near '$$' at line 1"),
        ("create table a (a int) garbage", "near 'garbage' at line 1"),
    ] {
        assert!(error(sql).message().ends_with(place), "{}", error(sql));
    }
}

#[test]
fn a_statement_ends_where_the_next_begins() {
    for (sql, rest) in [
        ("DO 1", ""),
        ("DO 1;;\n\0", ""),
        ("DO 1; /* bye */", ""),
        ("DO ';' ;  DO 2; DO 3", "DO 2; DO 3"),
        ("DO 1; 'unlexable", "'unlexable"),
    ] {
        assert_eq!(&sql[parse(sql.as_bytes(), SqlMode::DEFAULT).unwrap().end..], rest);
    }
    assert_eq!(statement("/*!*/ -- nothing"), Statement::Empty);
    assert_eq!(error(" ;").code(), 1065);
}

#[test]
fn select_keeps_every_clause() {
    let sql = "SELECT DISTINCT d.t.*, (a + ?) x FROM d.t AS u FORCE INDEX (PRIMARY) WHERE b GROUP BY c, d \
               HAVING e ORDER BY f DESC, g LIMIT ?, 7 FOR SHARE SKIP LOCKED";
    let Statement::Select(query, _) = statement(sql) else { panic!() };
    let QueryBody::Select(select) = &query.body else { panic!() };
    let table = TableName { database: Some("d".into()), name: "t".into() };
    assert!(matches!(&select.items[0], SelectItem::Wildcard(Some(name), _) if *name == table));
    let SelectItem::Expr { alias, text, .. } = &select.items[1] else { panic!() };
    assert_eq!((alias.as_deref(), text.of(sql.as_bytes())), (Some("x"), &b"(a + ?)"[..]));
    let hints = vec![IndexHint { kind: HintKind::Force, purpose: None, indexes: vec!["PRIMARY".into()] }];
    assert_eq!(select.from, Some(TableExpr::Table(TableRef { name: table, alias: Some("u".into()), hints })));
    assert!(select.distinct && select.filter.is_some() && select.having.is_some());
    assert_eq!(select.group_by.len(), 2);
    assert_eq!(query.order_by.iter().map(|item| item.descending).collect::<Vec<_>>(), [true, false]);
    let limit = query.limit.unwrap();
    assert_eq!(limit.offset.unwrap().kind, ExprKind::Placeholder(1));
    assert_eq!(limit.count.kind, ExprKind::Literal(Literal::Int(7)));
    assert_eq!(query.locking[0].locking, Locking { exclusive: false, wait: LockWait::SkipLocked });
}

#[test]
fn insert_with_set_is_one_row() {
    let Statement::Insert(insert) = statement("INSERT IGNORE t SET a = NULL, b = DEFAULT") else { panic!() };
    let InsertSource::Values(rows) = &insert.source else { panic!() };
    assert!(insert.ignore);
    assert_eq!(insert.columns.iter().map(|column| &column.name).collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(
        rows.concat().into_iter().map(|e| e.kind).collect::<Vec<_>>(),
        [ExprKind::Null, ExprKind::Default]
    );
}

#[test]
fn create_table_gathers_keys_in_text_order() {
    let sql = "CREATE TABLE t (a SERIAL, KEY k (b(3) DESC), b CHAR(9) CHARSET binary DEFAULT '' PRIMARY KEY) \
               /*! ENGINE = innodb */ ROW_FORMAT=DYNAMIC, AUTO_INCREMENT 7";
    let Statement::CreateTable(table) = statement(sql) else { panic!() };
    let [a, b] = &table.columns[..] else { panic!() };
    assert_eq!((a.auto_increment, a.nullable), (true, Some(false)));
    assert_eq!(
        (b.data_type.clone(), b.charset.as_deref(), b.nullable),
        (DataType::Char(9), Some("binary"), None)
    );
    let kinds: Vec<_> = table.constraints.keys.iter().map(|key| key.kind).collect();
    assert_eq!(kinds, [KeyKind::Unique, KeyKind::Index, KeyKind::Primary]);
    assert_eq!(
        table.constraints.keys[1].parts,
        [KeyPart {
            value: varve_syntax::ast::KeyValue::Column { name: "b".into(), prefix_length: Some(3) },
            descending: true
        }]
    );
    assert_eq!((table.options.engine.as_deref(), table.options.auto_increment), (Some("innodb"), Some(7)));
}

#[test]
fn a_scope_in_set_holds_until_the_next() {
    let Statement::Set(items) = statement("SET a = ON, GLOBAL b = 1, c = 2, @@d = 3, @@local.e = 4") else {
        panic!()
    };
    let scope = |item: &SetItem| match item {
        SetItem::System { variable, .. } => variable.scope,
        other => panic!("{other:?}"),
    };
    let (session, global) = (Some(Scope::Session), Some(Scope::Global));
    assert_eq!(items.iter().map(scope).collect::<Vec<_>>(), [session, global, global, None, session]);
}
