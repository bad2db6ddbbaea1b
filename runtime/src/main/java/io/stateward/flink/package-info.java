/// The API for Flink jobs: the state backend, selected by the class name of
/// [io.stateward.flink.StatewardBackendFactory], and the [io.stateward.flink.KeepFirst] function.
///
/// This package and `backend` go into `stateward-backend.jar`. The others plan and run jobs for the
/// command.
@NullMarked
package io.stateward.flink;

import org.jspecify.annotations.NullMarked;
