/// A library that reads Flink's savepoints and checkpoints, without the job's classes.
///
/// [Snapshot#open] gives the model: a snapshot has [Operator]s, an operator has states, and each
/// subtask stores them in [StatePartition]s. Data flows one way through the packages below:
///
/// | Package | Converts |
/// | --- | --- |
/// | `io`, `storage` | local and remote files into bounds-checked byte streams |
/// | `metadata`, `header`, `type` | those bytes into handles, states and types |
/// | `read`, `rocksdb` | each stored format into one stream of raw records |
/// | `value`, `row` | records into decoded rows |
/// | `work` | a snapshot into tasks, for this machine's cores or a Flink cluster |
/// | `inspect`, `rewrite`, `housekeeping` | a snapshot into findings, a new savepoint, or a list of files to copy or delete |
@NullMarked
package io.stateward.savepoint;

import org.jspecify.annotations.NullMarked;
