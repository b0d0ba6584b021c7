// Prints what go-sql-driver sees of a server.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const password = "pässword"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func open(account, options string) *sql.DB {
	return must(sql.Open("mysql", fmt.Sprintf("%s@tcp(127.0.0.1:%s)/drivers?%s", account, os.Getenv("PORT"), options)))
}

func errorNumber(err error) uint16 {
	var fromServer *mysql.MySQLError
	if errors.As(err, &fromServer) {
		return fromServer.Number
	}
	check(err)
	return 0
}

func logIn() {
	for _, account := range []string{"sha:" + password, "native:" + password, "secure:" + password, "sha:wrong"} {
		for _, tls := range []string{"false", "skip-verify"} {
			db := open(account, "tls="+tls)
			var name, version string
			err := db.QueryRow("SHOW STATUS LIKE 'Ssl_version'").Scan(&name, &version)
			fmt.Printf("%s %s %q %d\n", account, tls, version, errorNumber(err))
			check(db.Close())
		}
	}
}

func printRows(rows *sql.Rows) (all [][]any) {
	columns := must(rows.ColumnTypes())
	for _, column := range columns {
		fmt.Print(column.DatabaseTypeName(), ",")
	}
	fmt.Println()
	for rows.Next() {
		row, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		check(rows.Scan(targets...))
		fmt.Println(row...)
		all = append(all, row)
	}
	check(rows.Err())
	return all
}

func copyEveryType(db *sql.DB) {
	tx := must(db.Begin())
	for _, row := range printRows(must(tx.Query("SELECT * FROM every_type WHERE id > ? ORDER BY id LIMIT ?", 0, 9))) {
		// The last is JSON, which may not come from a binary string.
		if document, ok := row[len(row)-1].([]byte); ok {
			row[len(row)-1] = string(document)
		}
		must(tx.Exec("INSERT INTO copied VALUES (?"+strings.Repeat(", ?", len(row)-1)+")", row...))
	}
	printRows(must(tx.Query("SELECT * FROM copied ORDER BY id")))
	check(tx.Rollback())
}

func main() {
	logIn()
	for _, options := range []string{"parseTime=true", "interpolateParams=true&compress=true"} {
		db := open("sha:"+password, options)
		copyEveryType(db)
		tx := must(db.BeginTx(context.Background(), &sql.TxOptions{Isolation: sql.LevelReadCommitted, ReadOnly: true}))
		_, err := tx.Exec("INSERT INTO parent (name) VALUES (?)", "ann")
		fmt.Println("a write in a read-only transaction:", errorNumber(err))
		check(tx.Commit())
		check(db.Close())
	}
}
