/// The types of stored values, derived only from Flink's serializer snapshots.
///
/// [SerializerSnapshotReader] parses each snapshot in a state header into a [StoredType], a tree
/// that describes the binary layout of a value. [SqlType] describes the fields of Flink SQL's
/// binary rows. `KnownSerializers` maps snapshot classes to layouts.
///
/// No class that a snapshot names is ever loaded here. Java-serialized parts are parsed as data by
/// [JavaSerializationParser].
@NullMarked
package io.stateward.savepoint.type;

import org.jspecify.annotations.NullMarked;
