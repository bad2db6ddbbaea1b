package io.stateward.flink.backend;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.StateBackendMigrationTestBase;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.testutils.junit.extensions.parameterized.NoOpTestExtension;
import org.junit.jupiter.api.extension.ExtendWith;

/// Flink's own test suite for serializer upgrades.
@ExtendWith(NoOpTestExtension.class)
class MigrationSuiteTest extends StateBackendMigrationTestBase<StatewardBackend> {
  @Override
  protected StatewardBackend getStateBackend() {
    return new StatewardBackend(new Configuration());
  }

  @Override
  protected CheckpointStorage getCheckpointStorage() {
    return new JobManagerCheckpointStorage();
  }
}
