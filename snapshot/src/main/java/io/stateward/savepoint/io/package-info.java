/// Bounds-checked reading of untrusted bytes. Every parser uses [ByteReader]. The subclasses of
/// [SnapshotException] are the errors of all snapshot operations.
@NullMarked
package io.stateward.savepoint.io;

import org.jspecify.annotations.NullMarked;
