import io.stateward.savepoint.Operator;
import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.row.Row;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.value.Json;

/// Prints the row count of each operator in a snapshot, and then all rows of one key.
///
///     java -cp 'target/stateward/lib/*' examples/ShowKey.java SNAPSHOT KEY
void main(String[] args) {
  if (args.length != 2) {
    System.err.println("usage: ShowKey.java SNAPSHOT KEY");
    System.exit(2);
  }
  try (Snapshot snapshot = Snapshot.open(args[0])) {
    for (Operator operator : snapshot.operators()) {
      try (Stream<Row> rows = Rows.of(snapshot).operator(operator.selector()).stream()) {
        IO.println(Json.text(operator.selector()) + ": " + rows.count() + " rows");
      }
    }
    for (Row row : Rows.of(snapshot).key(args[1]).list()) {
      IO.println(Json.text(row.state().name()) + " = " + Json.text(row.value()));
    }
  }
}
