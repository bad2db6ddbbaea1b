/// Access to files on any file system. A [Location] identifies a file, [Storage] finds the
/// [FileSystemAdapter] for it, and a [RandomAccessInput] reads it by position. Local files need
/// only the JDK; every other file system comes from a [FileSystemAdapterProvider]. A [ReadAccess]
/// limits the permissions of new files, and [IoErrorMessages] formats the error messages.
@NullMarked
package io.stateward.savepoint.storage;

import org.jspecify.annotations.NullMarked;
