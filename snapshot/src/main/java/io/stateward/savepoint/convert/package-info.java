/// Converts values from the layout of a stored serializer to the layout of a job's serializer.
///
/// A [ConversionSpec] describes a conversion and creates its [ValueConverter], which reports a
/// [FieldOutcome] for each field.
///
/// Each layout is described once, as a [Shape] that decodes and encodes one level of a value:
/// [SerializedShapes] for Flink's serializers, [SqlShapes], [AvroShapes], and [JavaShapes] for the
/// objects behind Kryo. [Planner] walks a stored shape and the job's, so any layout converts to any
/// other. A field that both encode equally is copied without being decoded, and a [Transcoder]
/// converts the common levels without intermediate objects.
@NullMarked
package io.stateward.savepoint.convert;

import org.jspecify.annotations.NullMarked;
