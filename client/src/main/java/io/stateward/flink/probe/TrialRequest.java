package io.stateward.flink.probe;

import java.io.Serializable;
import java.util.Map;

/// The input of a trial restore.
///
/// @param backend a value of `state.backend.type`
/// @param samples by the id of the job's operator that would restore them
/// @param bypassesRocksDb whether to verify an operator's rows without RocksDB if they were written
///   by the job's own serializers, since RocksDB would then only copy their bytes
public record TrialRequest(
    String backend, Map<String, OperatorSample> samples, boolean bypassesRocksDb)
    implements Serializable {
  /// Opens the operators and compares serializers, but restores no rows.
  public static final TrialRequest NONE = new TrialRequest("hashmap", Map.of(), false);
}
