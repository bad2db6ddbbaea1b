package io.stateward.savepoint.rewrite;

import static java.util.stream.Collectors.toSet;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.inspect.RecordValidator;
import io.stateward.savepoint.inspect.Verification;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.read.ReadErrors;
import io.stateward.savepoint.read.RecordCursor;
import io.stateward.savepoint.read.RecordSplit;
import io.stateward.savepoint.rocksdb.RocksDatabaseReader;
import io.stateward.savepoint.value.ValueDecoder;
import java.util.Set;

/// The checks of [Verification] that a rewrite does not perform as it copies records. With
/// [RecordVerifier], they throw a [DamagedSnapshotException] for each corruption in state that is
/// kept.
final class InputVerification {
  private InputVerification() {}

  /// Verifies an operator's headers and key-group ranges.
  static void verifyHeaders(Operator operator) {
    operator.problems().forEach(problem -> throwIfCorrupt(operator, problem));
    Verification.checkKeyGroups(operator, corruption -> throwIfCorrupt(operator, corruption));
  }

  /// Verifies the records of a partition that is copied as bytes. Records that need the job's
  /// classes do not prevent that copy.
  static void verifyRecords(Operator operator, StatePartition partition, ValueDecoder decoder) {
    var validator = new RecordValidator(decoder);
    try (RecordCursor records =
        RecordSplit.ofPartition(operator, partition)
            .openCursor(
                _ -> true,
                decoder,
                error -> {
                  if (error.cause() instanceof SnapshotException) {
                    error.throwException();
                  }
                })) {
      while (records.next()) {
        validator.tryDecode(records);
      }
    }
  }

  /// Verifies the files and blocks of a database that a scan of its records does not read.
  static void verifyDatabase(OperatorPlan plan, StatePartition.Database partition) {
    Operator operator = plan.operator;
    try {
      new RocksDatabaseReader(partition.handle(), operator.files()::open)
          .verifyUnscannedBlocks(
              getStateNames(plan, partition, true),
              getStateNames(plan, partition, false),
              encodeKeyGroup(operator, partition.handle().range().start()),
              encodeKeyGroup(operator, partition.handle().range().end()));
    } catch (SnapshotException e) {
      throwIfCorrupt(operator, e);
      throw e;
    }
  }

  private static Set<String> getStateNames(
      OperatorPlan plan, StatePartition partition, boolean kept) {
    return partition.states().stream()
        .filter(state -> plan.retainsState(state) == kept)
        .map(State::name)
        .collect(toSet());
  }

  private static byte[] encodeKeyGroup(Operator operator, int keyGroup) {
    return KeyLayout.encodePrefix(keyGroup, KeyLayout.getPrefixLength(operator.maxParallelism()));
  }

  private static void throwIfCorrupt(Operator operator, SnapshotException failure) {
    if (failure instanceof DamagedSnapshotException) {
      throw failure;
    }
    if (ReadErrors.isCorruption(failure)) {
      throw new DamagedSnapshotException(
          operator.files().metadataFile().toString(),
          0,
          "it refers to a missing file. " + failure.getMessage());
    }
  }
}
