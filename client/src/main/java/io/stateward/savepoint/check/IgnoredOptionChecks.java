package io.stateward.savepoint.check;

import io.stateward.flink.backend.IgnoredOptions;
import io.stateward.flink.deploy.DeploymentTarget;
import java.util.List;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;

/// Warns of a job's RocksDB options that have no effect on Stateward's backend.
final class IgnoredOptionChecks {
  private IgnoredOptionChecks() {}

  static Optional<RestoreFinding> checkOptions(Configuration job, DeploymentTarget target)
      throws InterruptedException {
    List<String> keys = IgnoredOptions.findKeys(job);
    if (keys.isEmpty() || BackendType.of(job, target) != BackendType.STATEWARD) {
      return Optional.empty();
    }
    return Optional.of(
        RestoreFinding.warning(
            RestoreFinding.Code.IGNORED_OPTION,
            null,
            "these options have no effect on Stateward's backend: " + String.join(", ", keys),
            "None is needed, since the backend tunes RocksDB itself. Correct any that is misspelled."));
  }
}
