/// The `_metadata` file, versions 2 to 6 (Flink 1.8 to 2.3), as records.
///
/// A [Metadata] has an [OperatorEntry] per operator, which has a [SubtaskEntry] per subtask. Their
/// handles locate the state: a [KeyedHandle], [OperatorStateHandle] or [ChannelHandle] describes
/// its structure, and a [StreamHandle] references its bytes. [MetadataReader] bounds every length
/// and instantiates no class that the file names. [MetadataWriter] preserves the version and the
/// bytes that were read. The format is that of Flink's `MetadataV2V3SerializerBase`.
@NullMarked
package io.stateward.savepoint.metadata;

import org.jspecify.annotations.NullMarked;
