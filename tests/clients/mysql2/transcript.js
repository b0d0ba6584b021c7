// Prints what mysql2 sees of a server.
const mysql = require('mysql2/promise');

const PASSWORD = 'pässword';
const print = (...values) => console.log(JSON.stringify(values));

function connect(user, password, options) {
  const server = { host: '127.0.0.1', port: process.env.PORT, database: 'drivers', allowPublicKeyRetrieval: true };
  return mysql.createConnection({ ...server, user, password, supportBigNumbers: true, jsonStrings: true, ...options });
}

async function logIn() {
  for (const [user, password] of [['sha', PASSWORD], ['native', PASSWORD], ['secure', PASSWORD], ['sha', 'wrong']]) {
    for (const ssl of [undefined, { rejectUnauthorized: false }]) {
      try {
        const connection = await connect(user, password, { ssl });
        print(user, (await connection.query("SHOW STATUS LIKE 'Ssl_version'"))[0]);
        await connection.end();
      } catch (error) {
        print(user, error.errno);
      }
    }
  }
}

// `method` is `query` for the text protocol, or `execute` for prepared statements.
async function copyEveryType(connection, method) {
  const select = (table) => connection[method]({ sql: `SELECT * FROM ${table} WHERE id > ? ORDER BY id`, rowsAsArray: true }, [0]);
  const [rows, fields] = await select('every_type');
  for (const field of fields) print(field.name, field.columnType, field.columnLength, field.characterSet, field.decimals, field.flags);
  await connection.beginTransaction();
  for (const row of rows) await connection[method](`INSERT INTO copied VALUES (${row.map(() => '?')})`, row);
  for (const row of [...rows, ...(await select('copied'))[0]]) print(row);
  await connection.rollback();
}

async function changeSession(connection) {
  const [results] = await connection.query("INSERT INTO parent (name) VALUES ('ann'); UPDATE parent SET name = 'ann'; CALL halve(5, @half)");
  print(results[0].insertId, results[1].affectedRows, results[1].changedRows, results[2]);
  print((await connection.query('SELECT @half'))[0]);
  await connection.changeUser({ user: 'native', password: PASSWORD });
  print((await connection.query('SELECT @half, CURRENT_USER()'))[0]);
}

async function main() {
  await logIn();
  const connection = await connect('sha', PASSWORD, { compress: true });
  await copyEveryType(connection, 'query');
  await copyEveryType(connection, 'execute');
  await connection.end();
  const several = await connect('sha', PASSWORD, { multipleStatements: true });
  await changeSession(several);
  await several.end();
}

main();
