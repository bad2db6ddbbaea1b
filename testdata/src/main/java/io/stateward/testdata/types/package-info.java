/// Jobs that write snapshots with known contents.
///
/// A [SerializerTestCase] is a value, Flink's serializer for it, and its expected JSON as a
/// literal. [AllStateKindsJob] stores every test case and every kind of state, and
/// [AllFormatsGenerator] takes snapshots of that job in each format with unmodified Flink.
/// [IdleJobSnapshotter] runs any such job.
@NullMarked
package io.stateward.testdata.types;

import org.jspecify.annotations.NullMarked;
