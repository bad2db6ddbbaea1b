/// Decodes values by their [io.stateward.savepoint.type.StoredType].
///
/// [ValueDecoder] traverses a type and its bytes, and emits events to a [ValueSink], so it
/// allocates no intermediate objects. [JsonSink] writes JSON, [ObjectSink] builds plain Java
/// objects, and [ValueSink#DISCARD] skips the value. Scalars, SQL's binary formats, Avro, variants
/// and bitmaps each have their own decoder.
///
/// Only [UserClasses] runs code that a snapshot names, and only when it is given a class path.
@NullMarked
package io.stateward.savepoint.value;

import org.jspecify.annotations.NullMarked;
