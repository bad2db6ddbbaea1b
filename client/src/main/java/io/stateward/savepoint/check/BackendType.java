package io.stateward.savepoint.check;

import io.stateward.flink.backend.BackendJar;
import io.stateward.flink.deploy.DeploymentTarget;
import io.stateward.flink.job.JobDescription;
import java.util.Locale;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateBackendOptions;

/// The state backend that a job would run on.
enum BackendType {
  HEAP,
  ROCKSDB,
  STATEWARD,
  /// Any other backend, or the default of a cluster that is unreachable.
  UNKNOWN;

  static BackendType of(JobDescription job, DeploymentTarget target) throws InterruptedException {
    BackendType type = of(job.toConfiguration(), target);
    return type == STATEWARD && !canLoadStateward(job) ? UNKNOWN : type;
  }

  /// A job that is planned on another Flink needs the backend jar of that release.
  private static boolean canLoadStateward(JobDescription job) {
    return job.isPlannedByBundledFlink()
        || BackendJar.findForRelease(job.release().name())
            .filter(jar -> job.javaClassPath().contains(jar.getFileName()))
            .isPresent();
  }

  /// The backend that a job's configuration selects, or else the target's default.
  static BackendType of(Configuration job, DeploymentTarget target) throws InterruptedException {
    Optional<String> configured = job.getOptional(StateBackendOptions.STATE_BACKEND);
    String name = (configured.isPresent() ? configured : target.findDefaultBackend()).orElse("");
    String lowerCaseName = name.toLowerCase(Locale.ROOT);
    if (lowerCaseName.contains("hashmap")) {
      return HEAP;
    }
    if (lowerCaseName.contains("stateward")) {
      return STATEWARD;
    }
    return lowerCaseName.contains("rocksdb") ? ROCKSDB : UNKNOWN;
  }
}
