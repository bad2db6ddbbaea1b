package io.stateward.savepoint.convert;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UndecodableException;
import io.stateward.savepoint.value.ValueDecoder;
import java.time.DateTimeException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Applies the mapper of a [Planner] to serialized values.
final class PlannedConverter implements ValueConverter {
  private final Planner planner;
  private final StoredType storedType;
  private final ValueDecoder decoder;
  private final Shape target;
  private final Mapper mapper;
  private final @Nullable Transcoder transcoder;
  private final List<FieldOutcome> fields;

  PlannedConverter(
      Planner planner, StoredType storedType, ValueDecoder decoder, Shape source, Shape target) {
    this.planner = planner;
    this.storedType = storedType;
    this.decoder = decoder;
    this.target = target;
    try {
      mapper = planner.plan(source, target, new Scope("", "", planner.rules.row(), null, true));
    } catch (StackOverflowError _) {
      throw new ConversionException("the type is nested too deeply");
    }
    transcoder = mapper.findTranscoder();
    fields = planner.log.summarize();
  }

  @Override
  public List<FieldOutcome> fields() {
    return fields;
  }

  @Override
  public boolean isIdentity() {
    return mapper.isCopy();
  }

  @Override
  public void convert(byte[] bytes, int from, int length, GrowableByteArray out) {
    planner.workspace.reset();
    int start = out.length();
    Slice converted;
    try {
      if (transcoder != null && transcoder.transcode(bytes, from, length, out)) {
        return;
      }
      out.truncate(start);
      converted = (Slice) target.orEncodedNull(mapper.map(new Slice(bytes, from, length)));
    } catch (UndecodableException
        | DamagedSnapshotException
        | DateTimeException
        | IllegalArgumentException e) {
      throw planner.explain(e);
    } catch (StackOverflowError _) {
      throw new ConversionException(
          "the value is cyclic or nested too deeply for " + target.name());
    }
    out.add(converted.bytes, converted.from, converted.length);
  }

  @Override
  public void convertNext(ByteReader in, GrowableByteArray out) {
    long start = in.mark();
    try {
      decoder.skip(storedType, in);
      convert(in.array(), in.indexOf(start), (int) (in.offset() - start), out);
    } catch (UndecodableException | DamagedSnapshotException e) {
      throw planner.explain(e);
    } finally {
      in.releaseMark(start);
    }
  }
}
