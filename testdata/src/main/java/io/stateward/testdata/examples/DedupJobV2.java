package io.stateward.testdata.examples;

/// [DedupJob] without its counting operator. Restoring it from a [DedupJob] snapshot must drop that
/// operator's state.
public final class DedupJobV2 {
  private DedupJobV2() {}

  /// Builds and runs the job.
  public static void main(String[] args) throws Exception {
    var orders = new Orders(args);
    orders.addSinkAndExecute(orders.createDeduplicatedStream());
  }
}
