import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.row.Row;
import io.stateward.savepoint.row.Rows;
import io.stateward.state.Codec;
import io.stateward.state.typed.StateStore;
import io.stateward.state.typed.StoreOptions;

/// Copies a snapshot's state `seen` into the store `args[1]`, and reads a key back once that is reopened.
void main(String[] args) {
  Path directory = Path.of(args[1]);
  try (Snapshot snapshot = Snapshot.open(args[0]);
      Stream<Row> rows = Rows.of(snapshot).state("seen").stream();
      StateStore store = StateStore.open(directory, StoreOptions.DEFAULTS)) {
    var seen = store.value("seen", Codec.STRING, Codec.BOOLEAN, null);
    rows.forEach(row -> seen.put((String) row.key(), (Boolean) row.value()));
  }
  try (StateStore store = StateStore.open(directory, StoreOptions.DEFAULTS)) {
    var seen = store.value("seen", Codec.STRING, Codec.BOOLEAN, null);
    IO.println("order-1: " + seen.get("order-1") + ", nothing: " + seen.get("nothing"));
  }
}
