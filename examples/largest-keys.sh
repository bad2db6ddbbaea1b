#!/bin/sh
# Prints the ten keys of one state that have the most rows: the longest lists or largest maps.
#
#   examples/largest-keys.sh SNAPSHOT STATE
#
# It needs jq, and stateward on the PATH.
set -eu

if [ $# -ne 2 ]; then
  echo "usage: $0 SNAPSHOT STATE" >&2
  exit 2
fi

stateward dump "$1" --state "$2" |
  jq --null-input --raw-output '
    reduce inputs as $row ({}; .[$row.key | tojson] += 1)
    | to_entries
    | if length == 0 then "no rows\n" | halt_error(1) else . end
    | sort_by(-.value, .key)
    | limit(10; .[])
    | "\(.value)\t\(.key)"'
