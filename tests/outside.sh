#!/usr/bin/env bash
# Tests a running server with programs that are not ours: Debian's sysbench and MySQL client.
# Installs them if they are missing, and fails if it cannot.
#
#   tests/outside.sh            builds and tests the debug binary
#   VARVE=path tests/outside.sh tests that binary
#   PORT=34000 tests/outside.sh uses that port, not one that the system picks
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "FAILED: $*" >&2
  [ ! -f "${scratch:-}/server.log" ] || tail -n 20 "$scratch/server.log" >&2
  exit 1
}

pass() {
  passed=$((passed + 1))
  echo "ok: $*"
}

install_programs() {
  if command -v sysbench >/dev/null && command -v mariadb >/dev/null; then return; fi
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends sysbench mariadb-client >/dev/null
}

start_server() {
  : >"$scratch/server.log"
  "$VARVE" serve --data "$scratch/data" --port "${PORT:-0}" --socket "$scratch/socket" 2>>"$scratch/server.log" &
  server=$!
  for _ in $(seq 300); do
    port=$(sed -n 's/.*ready for connections on 127\.0\.0\.1:\([0-9]*\).*/\1/p' "$scratch/server.log")
    [ -z "$port" ] || return 0
    kill -0 "$server" 2>/dev/null || break
    sleep 0.1
  done
  fail "the server did not start"
}

stop_server() {
  kill -TERM "$server"
  wait "$server" || fail "the server exited with status $?"
  server=
}

clean_up() {
  if [ -n "$server" ]; then kill -KILL "$server" 2>/dev/null || true; fi
  rm -rf "$scratch"
}

client() {
  timeout 120 mariadb --no-defaults -uroot -h127.0.0.1 -P"$port" --batch --skip-column-names "$@"
}

socket_client() {
  timeout 120 mariadb --no-defaults -uroot --socket "$scratch/socket" --batch --skip-column-names "$@"
}

admin() {
  timeout 120 mariadb-admin --no-defaults -uroot -h127.0.0.1 -P"$port" "$@"
}

# expect NAME PATTERN COMMAND...: what the command prints must match the shell pattern.
expect() {
  local name=$1 pattern=$2 output
  shift 2
  output=$("$@" 2>&1) || true
  [[ $output == $pattern ]] || fail "$name: expected '$pattern', got '${output:0:500}'"
  pass "$name"
}

test_client() {
  expect "version" '8.4.*-Varve' client -e 'SELECT VERSION()'
  expect "Unix socket" 2 socket_client -e 'SELECT 1 + 1'
  expect "mysql_native_password" 1 client --default-auth=mysql_native_password -e 'SELECT 1'
  expect "caching_sha2_password" 1 client --default-auth=caching_sha2_password -e 'SELECT 1'
  expect "wrong password" 'ERROR 1045 (28000)*' client --password=wrong -e 'SELECT 1'
  expect "unknown database" 'ERROR 1049 (42000)*' client nowhere -e 'SELECT 1'
  expect "syntax error" '*ERROR 1064 (42000)*' client -e 'SELEC 1'
  expect "ping" '*is alive' admin ping
  expect "statistics" 'Uptime: *' admin status
  expect "a table" $'1\tpear\n2\tNULL' client -e "
    CREATE DATABASE shop; USE shop;
    CREATE TABLE fruit (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20), picture LONGBLOB, KEY (name));
    INSERT INTO fruit (name) VALUES ('pear'), (NULL);
    SELECT id, name FROM fruit ORDER BY id"
  expect "status" '*Current database:*shop*' client shop -e status

  { printf "UPDATE fruit SET picture = '"; head -c 20000000 /dev/zero | tr '\0' x; echo "' WHERE id = 1"; } |
    client --max-allowed-packet=64M shop || fail "sending a 20 MB statement"
  client --max-allowed-packet=64M shop -e 'SELECT picture FROM fruit WHERE id = 1' >"$scratch/picture"
  expect "a value of several packets" 20000001 stat --format=%s "$scratch/picture"
}

test_logins() {
  local hash user transport
  client -e "CREATE USER fast IDENTIFIED BY 'pw', native IDENTIFIED WITH mysql_native_password BY 'pw';
    CREATE USER careful IDENTIFIED BY 'pw' REQUIRE SSL; GRANT SELECT ON shop.* TO fast"
  # With only the hash, every login takes the full path: under TLS, or by the RSA key.
  hash=$(client -e 'SHOW CREATE USER fast' | grep -o '0x[0-9A-F]*')
  client -e "CREATE USER hashed IDENTIFIED WITH caching_sha2_password AS $hash"
  for user in fast native hashed; do
    for transport in --ssl --skip-ssl; do
      expect "$user $transport" "$user@%" client -u"$user" -ppw "$transport" -e 'SELECT CURRENT_USER()'
      expect "$user $transport, wrong password" 'ERROR 1045*' client -u"$user" -pother "$transport" -e 'SELECT 1'
    done
    expect "$user, no password" 'ERROR 1045*' client -u"$user" -e 'SELECT 1'
  done
  expect "REQUIRE SSL" 'ERROR 1045*' client -ucareful -ppw --skip-ssl -e 'SELECT 1'
  expect "the self-made certificate" $'Ssl_version\tTLSv1.3' client -ucareful -ppw --ssl-ca "$scratch/data/ca.pem" \
    --ssl-verify-server-cert -e "SHOW STATUS LIKE 'Ssl_version'"
  for transport in --ssl --skip-ssl; do
    expect "compression $transport" "$(md5sum <"$scratch/picture")" checksum_picture -ufast -ppw --compress "$transport"
  done
  client -e 'SET GLOBAL require_secure_transport = ON'
  expect "require_secure_transport" 'ERROR 3159*' client --skip-ssl -e 'SELECT 1'
  socket_client -e 'SET GLOBAL require_secure_transport = OFF'
}

checksum_picture() {
  client --max-allowed-packet=64M "$@" shop -e 'SELECT picture FROM fruit WHERE id = 1' | md5sum
}

# test_sysbench SCRIPT THREADS [OPTION...]
test_sysbench() {
  local script=$1 threads=$2 stage table log=$scratch/sysbench.log
  shift 2
  local name="sysbench $(basename "$script" .lua) --threads=$threads $*"
  # Every script but bulk_insert takes its options from oltp_common.
  if grep -q oltp_common "$script"; then set -- --table-size=5000 "$@"; fi
  for stage in prepare run cleanup; do
    timeout 300 sysbench "$script" --db-driver=mysql --mysql-host=127.0.0.1 --mysql-port="$port" \
      --mysql-user=root --mysql-db=sbtest --threads="$threads" --time=1 "$@" "$stage" >"$log" 2>&1 ||
      fail "$name: $stage: $(tail -n 20 "$log" | cut -c -300)"
    if grep -q FATAL "$log"; then fail "$name: $stage: $(grep FATAL "$log" | cut -c -300)"; fi
    [ "$stage" = run ] || continue
    grep -Eq 'total number of events: +[1-9]' "$log" || fail "$name: ran nothing"
    for table in $(client sbtest -e 'SHOW TABLES'); do
      [[ $(client sbtest -e "CHECK TABLE $table") == *$'\tstatus\tOK' ]] || fail "$name: $table is damaged"
    done
  done
  [ -z "$(client sbtest -e 'SHOW TABLES')" ] || fail "$name: cleanup left a table"
  pass "$name"
}

install_programs
if [ -z "${VARVE:-}" ]; then
  # This makes the binary too, and unlike `cargo build` it reuses what `cargo test` has compiled.
  cargo test --quiet --workspace --no-run
  VARVE=${CARGO_TARGET_DIR:-target}/debug/varve
fi
scratch=$(mktemp -d) server= passed=0
trap clean_up EXIT

start_server
test_client
test_logins
client -e 'CREATE DATABASE sbtest'
for script in /usr/share/sysbench/*.lua; do
  [ "$(basename "$script")" != oltp_common.lua ] || continue
  test_sysbench "$script" 1
  test_sysbench "$script" 16
done
test_sysbench /usr/share/sysbench/oltp_read_write.lua 16 --db-ps-mode=disable
stop_server

start_server
expect "data after a restart" pear client shop -e 'SELECT name FROM fruit WHERE id = 1'
expect "a first login after a restart" 1 client -ufast -ppw --skip-ssl -e 'SELECT 1'
stop_server
echo "outside: $passed passed, 0 failed"
