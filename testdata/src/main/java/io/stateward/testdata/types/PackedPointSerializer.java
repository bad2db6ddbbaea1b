package io.stateward.testdata.types;

import io.stateward.testdata.types.UserTypes.Point;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/// A custom serializer whose snapshot has a payload of a length that only its own class can
/// determine.
public final class PackedPointSerializer extends TypeSerializerSingleton<Point> {
  private static final long serialVersionUID = 1L;

  @Override
  public void serialize(Point point, DataOutputView out) throws IOException {
    out.writeUTF(point.x() + "|" + point.y());
  }

  @Override
  public Point deserialize(DataInputView in) throws IOException {
    String[] parts = in.readUTF().split("\\|", -1);
    return new Point(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
  }

  @Override
  public Point deserialize(Point reuse, DataInputView in) throws IOException {
    return deserialize(in);
  }

  @Override
  public boolean isImmutableType() {
    return true;
  }

  @Override
  public Point createInstance() {
    return new Point(0, 0);
  }

  @Override
  public Point copy(Point point) {
    return point;
  }

  @Override
  public Point copy(Point point, Point reuse) {
    return point;
  }

  @Override
  public void copy(DataInputView in, DataOutputView out) throws IOException {
    out.writeUTF(in.readUTF());
  }

  @Override
  public int getLength() {
    return -1;
  }

  @Override
  public TypeSerializerSnapshot<Point> snapshotConfiguration() {
    return new Settings();
  }

  /// The payload contains a string and a nested serializer snapshot, which resemble the next fields
  /// of the enclosing header.
  public static final class Settings implements TypeSerializerSnapshot<Point> {
    @Override
    public int getCurrentVersion() {
      return 1;
    }

    @Override
    public void writeSnapshot(DataOutputView out) throws IOException {
      out.writeUTF("NAMESPACE_SERIALIZER");
      TypeSerializerSnapshot.writeVersionedSnapshot(
          out, LongSerializer.INSTANCE.snapshotConfiguration());
      out.writeLong(0);
    }

    @Override
    public void readSnapshot(int version, DataInputView in, ClassLoader loader) throws IOException {
      in.readUTF();
      TypeSerializerSnapshot.readVersionedSnapshot(in, loader);
      in.readLong();
    }

    @Override
    public TypeSerializer<Point> restoreSerializer() {
      return new PackedPointSerializer();
    }

    @Override
    public TypeSerializerSchemaCompatibility<Point> resolveSchemaCompatibility(
        TypeSerializerSnapshot<Point> old) {
      return TypeSerializerSchemaCompatibility.compatibleAsIs();
    }
  }
}
