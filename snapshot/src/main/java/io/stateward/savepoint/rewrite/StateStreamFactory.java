package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.ReadAccess;
import io.stateward.savepoint.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.UUID;

/// Adds files to a [SavepointDirectory], from any thread or process. Each gets a new name, so a
/// retried task does not collide with its earlier output.
///
/// @param dryRun whether to discard all that is written
record StateStreamFactory(
    Location directory, ReadAccess access, boolean relativePaths, boolean dryRun)
    implements Serializable {
  /// Writes the content of one stream.
  interface Content {
    void writeTo(StateOutputStream file) throws IOException;
  }

  /// Writes `content` to a new file, or inlines it in `_metadata` if it is small.
  StreamHandle writeStream(Storage storage, Content content) {
    Location location = directory.resolve(UUID.randomUUID().toString());
    try (var file = new StateOutputStream(() -> createFile(storage, location))) {
      content.writeTo(file);
      byte[] inline = file.finish();
      if (inline != null) {
        return new StreamHandle.Inline(location.uri(), inline, 0);
      }
      return relativePaths
          ? new StreamHandle.Relative(location.name(), file.getPosition())
          : new StreamHandle.Absolute(location.uri(), file.getPosition());
    } catch (IOException e) {
      throw Storage.newWriteException(location.toString(), e);
    }
  }

  /// Writes `content` to a temporary file for a later task. It is deleted when the savepoint is
  /// published.
  Location writeTemporaryFile(Storage storage, Content content) {
    Location location = directory.resolve(UUID.randomUUID().toString());
    try (var file = new StateOutputStream(() -> createFile(storage, location))) {
      content.writeTo(file);
      file.flushToFile();
      return location;
    } catch (IOException e) {
      throw Storage.newWriteException(location.toString(), e);
    }
  }

  /// Whether the name of `file` is a UUID, as are those that this class generates.
  static boolean hasGeneratedName(Location file) {
    return file.name().matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
  }

  OutputStream createFile(Storage storage, Location file) {
    return dryRun ? OutputStream.nullOutputStream() : storage.create(file, access);
  }
}
