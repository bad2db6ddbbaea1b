package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.convert.ConversionClassPaths;
import io.stateward.savepoint.convert.ConversionClasses;
import io.stateward.savepoint.convert.ValueConverter;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StatePart;
import io.stateward.savepoint.type.SerializerSnapshot;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.value.ValueDecoder;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/// The resources of one rewrite task.
///
/// @param decoder reads stored records
/// @param outputDecoder reads converted records
/// @param outputClasses write imported rows
/// @param progressCounter receives each increment in the number of processed input bytes
record RewriteTaskContext(
    StateStreamFactory streamFactory,
    ConversionClasses conversionClasses,
    ValueDecoder decoder,
    ValueDecoder outputDecoder,
    UserClasses storedClasses,
    UserClasses outputClasses,
    LongConsumer progressCounter)
    implements AutoCloseable {
  private RewriteTaskContext(
      StateStreamFactory streamFactory,
      ConversionClasses conversionClasses,
      UserClasses storedClasses,
      UserClasses outputClasses,
      LongConsumer progressCounter) {
    this(
        streamFactory,
        conversionClasses,
        new ValueDecoder(storedClasses),
        new ValueDecoder(outputClasses),
        storedClasses,
        outputClasses,
        progressCounter);
  }

  /// @param classes the classes that the task runner provides
  static RewriteTaskContext open(
      StateStreamFactory streamFactory,
      Edits edits,
      UserClasses classes,
      LongConsumer progressCounter) {
    if (edits.classPaths == null) {
      return new RewriteTaskContext(
          streamFactory, ConversionClassPaths.NONE.open(), classes, classes, progressCounter);
    }
    ConversionClasses conversionClasses = edits.classPaths.openInTask(classes);
    return new RewriteTaskContext(
        streamFactory,
        conversionClasses,
        conversionClasses.stored(),
        conversionClasses.job(),
        progressCounter);
  }

  /// Returns a view for another thread of the task, which must not close it.
  RewriteTaskContext withNewDecoders() {
    return new RewriteTaskContext(
        streamFactory, conversionClasses, storedClasses, outputClasses, progressCounter);
  }

  /// Returns the converter that `rewrite` needs for one part of `stored`, or null if it needs none.
  @Nullable ValueConverter createConverter(State stored, StateRewrite rewrite, StatePart part) {
    SerializerChange change = rewrite.changes().get(part);
    return change == null
        ? null
        : createConverter(
            Objects.requireNonNullElse(change.source(), part).findSerializer(stored).orElseThrow(),
            change);
  }

  /// Returns the converter that `change` needs for values of `stored`, or null if it needs none.
  @Nullable ValueConverter createConverter(
      SerializerSnapshot stored, @Nullable SerializerChange change) {
    if (change == null || change.converterFactory() == null) {
      return null;
    }
    ValueConverter converter =
        change
            .converterFactory()
            .createConverter(stored, change.parseSerializer(), conversionClasses);
    return converter.isIdentity() ? null : converter;
  }

  @Override
  public void close() {
    conversionClasses.close();
  }
}
