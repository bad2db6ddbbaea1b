package io.stateward.savepoint.check;

import io.stateward.flink.job.JobOperator;
import io.stateward.remedy.Remedy;
import io.stateward.savepoint.Operator;
import io.stateward.savepoint.SnapshotFiles;
import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.check.RestoreFinding.Code;
import io.stateward.savepoint.inspect.LegacySerializers;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.ObsoleteFormatException;
import io.stateward.savepoint.io.OrderedExecutor;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.storage.FileInfo;
import io.stateward.savepoint.storage.Location;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/// Checks that an operator's files exist, and have a format that the job's backend can restore.
///
/// @param snapshotPath the path that suggested rewrites refer to
record StorageChecks(BackendType backend, String snapshotPath) {
  Optional<RestoreFinding> checkOperator(JobOperator operator, Operator stored) {
    OperatorIdentity subject = OperatorIdentity.of(operator);
    List<FileError> errors = findFileErrors(stored);
    if (!errors.isEmpty()) {
      String countSuffix = errors.size() == 1 ? "" : " (and " + (errors.size() - 1) + " more)";
      SnapshotFiles files = stored.files();
      String fix =
          files
              .findRelocation(errors.getFirst().file())
              .map(relocation ->
                  RelocationHint.format(files.metadataFile().parent().toString(), relocation))
              .orElse(
                  "Restore the files, or use another snapshot. A checkpoint references files by"
                      + " absolute path, so move one only with "
                      + Remedy.Hint.COPY_SNAPSHOT.format()
                      + ".");
      return Optional.of(
          RestoreFinding.error(
              Code.MISSING_FILE, subject, errors.getFirst().message() + countSuffix, fix));
    }
    if (LegacySerializers.areUsedBy(stored)) {
      return Optional.of(
          RestoreFinding.error(
              Code.INCOMPATIBLE_SERIALIZER,
              subject,
              LegacySerializers.ERROR_MESSAGE,
              LegacySerializers.REMEDY));
    }
    for (SnapshotException problem : stored.problems()) {
      String message = String.valueOf(problem.getMessage()).lines().findFirst().orElse("");
      return Optional.of(
          switch (problem) {
            case DamagedSnapshotException _ ->
                RestoreFinding.error(Code.MISSING_FILE, subject, message, "Use another snapshot.");
            case ObsoleteFormatException _ ->
                RestoreFinding.error(
                    Code.INCOMPATIBLE_SERIALIZER, subject, message, LegacySerializers.REMEDY);
            default ->
                RestoreFinding.warning(
                    Code.UNVERIFIED, subject, message, "Check a canonical savepoint instead.");
          });
    }
    return stored.parts().stream().flatMap(part -> checkFormat(subject, part).stream()).findFirst();
  }

  private record FileError(Location file, String message) {}

  private static List<FileError> findFileErrors(Operator stored) {
    var requiredSizes = new LinkedHashMap<Location, Long>();
    for (StreamHandle stream : stored.entry().streams().toList()) {
      long end = stream.size() + (stream instanceof StreamHandle.Segment part ? part.start() : 0);
      stored.files().locate(stream).ifPresent(file -> requiredSizes.merge(file, end, Math::max));
    }
    var errors = new ArrayList<FileError>();
    OrderedExecutor.executeInOrder(
        List.copyOf(requiredSizes.entrySet()),
        OrderedExecutor.getDefaultThreadCount(),
        file ->
            findFileError(file, stored.files().storage().stat(file.getKey()))
                .map(message -> new FileError(file.getKey(), message)),
        error -> error.ifPresent(errors::add));
    return errors;
  }

  private static Optional<String> findFileError(
      Map.Entry<Location, Long> file, Optional<FileInfo> found) {
    if (found.isEmpty()) {
      return Optional.of(file.getKey() + " is missing");
    }
    return found
        .filter(info -> info.size() < file.getValue())
        .map(info ->
            "%s has %d of its %d bytes".formatted(file.getKey(), info.size(), file.getValue()));
  }

  /// Only a canonical savepoint is portable between the heap and RocksDB backends.
  private Optional<RestoreFinding> checkFormat(OperatorIdentity subject, StatePartition part) {
    boolean heap = part instanceof StatePartition.Keyed keyed && keyed.heap();
    boolean rocksDb =
        part instanceof StatePartition.Database
            || (part instanceof StatePartition.Keyed keyed
                && !keyed.heap()
                && !keyed.handle().savepoint());
    if ((!heap && !rocksDb)
        || (backend != BackendType.UNKNOWN && heap == (backend == BackendType.HEAP))) {
      return Optional.empty();
    }
    String format = "its state is in the format of " + (heap ? "the heap backend" : "RocksDB");
    String fix =
        "Set state.backend.type to %s, or restore from the result of: %s"
            .formatted(
                heap ? "hashmap" : "rocksdb or Stateward's",
                new Remedy.RewriteSnapshot(snapshotPath, List.of()).format());
    return Optional.of(
        backend == BackendType.UNKNOWN
            ? RestoreFinding.warning(
                Code.UNVERIFIED, subject, format + ", and the job's backend is not known", fix)
            : RestoreFinding.error(
                Code.BACKEND, subject, format + ", which the job's backend cannot restore", fix));
  }
}
