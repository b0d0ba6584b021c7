# What the runner and the tests share.

clients=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
root=$(realpath "$clients/../..")
# Installed programs are kept here between runs.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/varve-clients
export PYTHONDONTWRITEBYTECODE=1

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

install_debian() {
  local as_root=()
  if dpkg -s "$@" >/dev/null 2>&1; then return; fi
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# use_requirements FILE NAME: puts a Python that has them first on the path, and keeps it under that name.
use_requirements() {
  local environment=$cache/$2
  PATH=$environment/bin:$PATH
  if cmp -s "$1" "$environment/requirements.txt"; then return; fi
  python3 -m venv --clear "$environment"
  pip install --quiet --disable-pip-version-check --requirement "$1"
  cp "$1" "$environment"
}

# Puts in $VARVE the debug binary, unless that names another.
use_varve() {
  if [ -z "${VARVE:-}" ]; then
    # This makes the binary too, and unlike `cargo build` it reuses what `cargo test` has compiled.
    (cd "$root" && cargo test --quiet --workspace --no-run)
    VARVE=$(cd "$root" && realpath "${CARGO_TARGET_DIR:-target}/debug/varve")
  fi
  VARVE=$(realpath "$VARVE")
}

# need COMMAND PACKAGE...: if the machine lacks the command, takes it from those packages of conda-forge.
need() {
  local command=$1 prefix=$cache/with-$1
  shift
  if command -v "$command" >/dev/null; then return; fi
  [ -x "$prefix/bin/$command" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$@"
  PATH=$prefix/bin:$PATH
}

# Puts in $bin the folder of MySQL 8.4's programs. Tests run side by side, so one installs them and the rest wait.
use_mysql_programs() {
  bin=$("$root/bench/peer" bin)
  mkdir -p "$cache"
  (
    flock 9
    [ -x "$bin/mysqld" ] ||
      micromamba create -y -q -p "$(dirname "$bin")" -c conda-forge mysql-server=8.4.2 mysql-client=8.4.2
  ) 9>"$cache/mysql.lock"
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# Waits for a Varve to write its port to that log, and prints it.
port_in() {
  for _ in $(seq 300); do
    sed -n 's/.*ready for connections on 127\.0\.0\.1:\([0-9]*\).*/\1/p' "$1" | grep . && return
    sleep 0.1
  done
  fail "the server did not start: $(cat "$1")"
}

# Picks $peer_port, for a real server whose files are to be in `peer`, and ends that server with the test.
expect_peer() {
  peer_port=$(free_port)
  trap '[ ! -f peer/pid ] || kill -KILL "$(cat peer/pid)"' EXIT
}

on_peer() {
  PORT=$peer_port "$@"
}

# Runs one of MySQL 8.4's programs as root.
run() {
  "$bin/$1" --no-defaults -uroot -h127.0.0.1 -P"$PORT" --default-character-set=utf8mb4 "${@:2}"
}

# Runs statements from the arguments or the input, and prints rows without headings.
sql() {
  mariadb --no-defaults -uroot -h127.0.0.1 -P"$PORT" --default-character-set=utf8mb4 --batch --skip-column-names "$@"
}

fresh_databases() {
  for database; do sql -e "DROP DATABASE IF EXISTS $database; CREATE DATABASE $database"; done
}

# same NAME EXPECTED ACTUAL: two files must be equal, and not empty.
same() {
  [ -s "$2" ] || fail "$1: $2 is empty"
  diff -a -u "$2" "$3" || fail "$1"
  echo "ok: $1"
}

# equal NAME EXPECTED ACTUAL: the same for two strings.
equal() {
  [ -n "$2" ] && [ "$2" = "$3" ] || fail "$1: expected '$2', got '$3'"
  echo "ok: $1"
}

# Restoring all of a peer's databases into a real MySQL would replace its accounts.
refuse_other_server() {
  [[ $(sql -e 'SELECT VERSION()') == *-Varve ]] || fail "this test is only for Varve"
}

accounts() {
  sql -e 'SELECT * FROM mysql.user ORDER BY User, Host; SELECT * FROM mysql.db ORDER BY User, Host, Db'
}

# check_old_dump DUMP CLIENT [OPTION...]: those two programs of the peer's must move all its databases, `portable.sql` among
# them, into Varve. There they must read and behave as they did, and Varve's accounts must not change.
check_old_dump() {
  local login=(--no-defaults -uroot -h127.0.0.1 --default-character-set=utf8mb4 "${@:3}")
  refuse_other_server
  on_peer fresh_databases portable
  on_peer sql portable <"$clients/portable.sql"
  on_peer sql -e "CREATE USER stranger IDENTIFIED BY 'pw'; GRANT SELECT ON portable.* TO stranger"
  "$1" "${login[@]}" -P"$peer_port" --all-databases --routines --events --single-transaction >all.sql
  accounts >accounts-before.txt
  "$2" "${login[@]}" -P"$PORT" --show-warnings <all.sql >warnings.txt
  grep -q "Skipped 'db'.*CREATE USER" warnings.txt || fail "no warning that the accounts were skipped"
  accounts >accounts-after.txt
  same "the accounts are untouched" accounts-before.txt accounts-after.txt
  on_peer sql portable <"$clients/portable-use.sql" >peer.txt
  sql portable <"$clients/portable-use.sql" >varve.txt
  same "rows, views, triggers and routines" peer.txt varve.txt
}

# check_driver COMMAND...: over `drivers.sql`, the command must print the test's `expected.txt`, which is
# what it prints for MySQL 8.4. RECORD=1, with SERVER_PORT, writes that file again.
check_driver() {
  local expected
  expected=$(dirname "$0")/expected.txt
  fresh_databases drivers
  sql drivers <"$clients/drivers.sql"
  TZ=UTC "$@" >printed.txt
  [ -z "${RECORD:-}" ] || cp printed.txt "$expected"
  same "the driver's transcript" "$expected" printed.txt
}
