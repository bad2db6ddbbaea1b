package io.stateward.savepoint.inspect;

import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.read.ReadErrors;
import io.stateward.savepoint.read.RecordReadError;
import io.stateward.savepoint.value.UndecodableException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/// Separates the failures that prove corruption from those that only prevent verification. The
/// latter are grouped by cause, because one missing class or setting fails every file or key group.
final class VerificationFailures {
  private static final int MAX_CAUSE_COUNT = 10_000;

  private record Occurrences(String firstMessage, long count) {
    Occurrences merge(Occurrences later) {
      return new Occurrences(firstMessage, count + later.count);
    }
  }

  private final ReadErrors errors = new ReadErrors();
  private final Map<String, Occurrences> unverifiedByCause = new LinkedHashMap<>();

  void add(SnapshotException failure) {
    if (ReadErrors.isCorruption(failure)) {
      errors.add(failure);
    } else {
      addUnverified(
          describeCause(failure), new Occurrences(String.valueOf(failure.getMessage()), 1));
    }
  }

  void add(RecordReadError error) {
    if (error.cause() instanceof SnapshotException failure && ReadErrors.isCorruption(failure)) {
      errors.add(error);
    } else {
      addUnverified(describeCause(error.cause()), new Occurrences(error.formatMessage(), 1));
    }
  }

  void addAll(VerificationFailures other) {
    errors.addAll(other.errors);
    other.unverifiedByCause.forEach(this::addUnverified);
  }

  boolean isEmpty() {
    return errors.isEmpty() && unverifiedByCause.isEmpty();
  }

  ReadErrors getErrors() {
    return errors;
  }

  /// One message for each cause that prevented a read.
  List<String> listUnverified() {
    return unverifiedByCause.values().stream()
        .map(it ->
            it.count() == 1
                ? it.firstMessage()
                : "%s (%d more reads failed for the same cause)"
                    .formatted(it.firstMessage(), it.count() - 1))
        .toList();
  }

  private void addUnverified(String cause, Occurrences occurrences) {
    if (unverifiedByCause.size() < MAX_CAUSE_COUNT || unverifiedByCause.containsKey(cause)) {
      unverifiedByCause.merge(cause, occurrences, Occurrences::merge);
    }
  }

  private static String describeCause(RuntimeException failure) {
    if (failure instanceof UndecodableException undecodable) {
      return undecodable.typeName() + ": " + undecodable.getMessage();
    }
    return String.valueOf(failure.getCause() instanceof IOException cause ? cause : failure);
  }
}
