import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.dump.Dump;
import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.rewrite.Edits;
import io.stateward.savepoint.rewrite.RewritePlan;
import io.stateward.savepoint.row.Rows;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.value.UserClasses;

/// Rewrites the snapshot `args[0]` to `args[1]` without the key `order-1`, and dumps the state
/// `seen` of the result to the file `args[2]`.
void main(String[] args) throws IOException {
  try (Snapshot input = Snapshot.open(args[0])) {
    IO.println("order-1 before: " + Rows.of(input).state("seen").key("order-1").list().size());
    RewritePlan.of(input, new Edits().deleteKey("order-1"))
        .write(Location.parse(args[1]), UserClasses.NONE, ProgressListener.NONE);
  }
  try (Snapshot output = Snapshot.open(args[1])) {
    Dump.of(Rows.of(output).state("seen")).writeTo(args[2]);
  }
}
