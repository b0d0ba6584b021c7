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

# need COMMAND PACKAGE...: if the machine lacks the command, takes it from those packages of conda-forge.
need() {
  local command=$1 prefix=$cache/with-$1
  shift
  if command -v "$command" >/dev/null; then return; fi
  [ -x "$prefix/bin/$command" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$@"
  PATH=$prefix/bin:$PATH
}

# Sets $bin to the folder of MySQL 8.4's programs.
use_mysql_programs() {
  bin=$("$root/bench/peer" bin)
  [ -x "$bin/mysqld" ] ||
    micromamba create -y -q -p "$(dirname "$bin")" -c conda-forge mysql-server=8.4.2 mysql-client=8.4.2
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
