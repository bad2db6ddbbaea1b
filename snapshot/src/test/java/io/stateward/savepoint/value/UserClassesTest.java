package io.stateward.savepoint.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.type.StoredType;
import io.stateward.testdata.types.UserTypes;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.runtime.state.JavaSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Verifies that a class referenced by a snapshot runs only if it is on `UserClasses.classPath`,
/// even if the application class loader can load it.
class UserClassesTest {
  private static final AtomicInteger INSTANTIATION_COUNT = new AtomicInteger();

  private final TypeSerializer<Object> kryo =
      new KryoSerializer<>(Object.class, new SerializerConfigImpl());
  private final StoredType type = FlinkSerializationUtils.parseType(kryo);

  /// Counts its constructions and deserializations.
  public static final class InstantiationCounter implements Serializable {
    private static final long serialVersionUID = 1L;
    public int number = 4;

    public InstantiationCounter() {
      INSTANTIATION_COUNT.incrementAndGet();
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
      in.defaultReadObject();
      INSTANTIATION_COUNT.incrementAndGet();
    }
  }

  @Test
  void instantiatesOnlyClassesOnUserClassPath(@TempDir Path emptyDirectory) throws IOException {
    byte[] bytes =
        FlinkSerializationUtils.serializeValue(
            kryo, new ArrayList<>(List.of(new InstantiationCounter())));
    int initialCount = INSTANTIATION_COUNT.get();

    try (UserClasses emptyClassPath = UserClasses.of(List.of(emptyDirectory.toUri().toURL()));
        UserClasses testClasses = createUserClasses(InstantiationCounter.class)) {
      assertUndecodable(UserClasses.NONE, bytes, "UserClasses.classPath");
      assertUndecodable(
          emptyClassPath,
          bytes,
          InstantiationCounter.class.getName() + " is not on UserClasses.classPath");
      assertThat(
              decodeToJson(
                  emptyClassPath,
                  FlinkSerializationUtils.serializeValue(kryo, new ArrayList<>(List.of("a")))))
          .isEqualTo("[\"a\"]");
      assertThat(INSTANTIATION_COUNT).hasValue(initialCount);

      assertThat(decodeToJson(testClasses, bytes)).isEqualTo("[{\"number\":4}]");
    }
  }

  @Test
  void parsesJavaSerializationWithoutInstantiation() {
    var serializer = new JavaSerializer<InstantiationCounter>();
    byte[] bytes = FlinkSerializationUtils.serializeValue(serializer, new InstantiationCounter());
    int initialCount = INSTANTIATION_COUNT.get();

    Object value =
        new ValueDecoder(UserClasses.NONE)
            .read(
                FlinkSerializationUtils.parseType(serializer),
                FlinkSerializationUtils.createReader(bytes));

    assertThat(Json.text(value)).isEqualTo("{\"number\":4}");
    assertThat(INSTANTIATION_COUNT).hasValue(initialCount);
  }

  @Test
  void derivesUnrecordedSubclassTypeFromClassPath() {
    var accounts = Types.POJO(UserTypes.Account.class).createSerializer(new SerializerConfigImpl());
    StoredType typeWithoutSubclass = FlinkSerializationUtils.parseType(accounts);
    byte[] bytes = FlinkSerializationUtils.serializeValue(accounts, new UserTypes.Charity());

    assertThatThrownBy(() ->
            new ValueDecoder(UserClasses.NONE)
                .skip(typeWithoutSubclass, FlinkSerializationUtils.createReader(bytes)))
        .hasMessageContaining("UserClasses.classPath");
    try (UserClasses job = createUserClasses(UserTypes.class)) {
      assertThat(
              Json.text(
                  new ValueDecoder(job)
                      .read(typeWithoutSubclass, FlinkSerializationUtils.createReader(bytes))))
          .endsWith("Charity\",\"id\":7,\"nickname\":null,\"share\":0.5,\"tier\":\"PAID\"}");
    }
  }

  @Test
  void rejectsFlink1KryoDataWithBundledKryo() {
    try (UserClasses testClasses = createUserClasses(InstantiationCounter.class)) {
      assertUndecodable(
          testClasses.forFlink1(),
          FlinkSerializationUtils.serializeValue(kryo, "text"),
          "Flink 1.x");
    }
  }

  @Test
  void decodesNextValueAfterKryoFailure() {
    byte[] validBytes = FlinkSerializationUtils.serializeValue(kryo, "some text");
    try (UserClasses testClasses = createUserClasses(InstantiationCounter.class)) {
      ValueDecoder decoder = new ValueDecoder(testClasses);

      assertThatThrownBy(() ->
              decoder.read(
                  type,
                  FlinkSerializationUtils.createReader(new byte[] {validBytes[0], validBytes[1]})))
          .isInstanceOf(UndecodableException.class);
      assertThat(decoder.read(type, FlinkSerializationUtils.createReader(validBytes)))
          .isEqualTo("some text");
    }
  }

  private static UserClasses createUserClasses(Class<?> type) {
    return UserClasses.of(List.of(type.getProtectionDomain().getCodeSource().getLocation()));
  }

  private String decodeToJson(UserClasses classes, byte[] bytes) {
    return Json.text(
        new ValueDecoder(classes).read(type, FlinkSerializationUtils.createReader(bytes)));
  }

  private void assertUndecodable(UserClasses classes, byte[] bytes, String reason) {
    assertThatThrownBy(() -> decodeToJson(classes, bytes))
        .isInstanceOf(UndecodableException.class)
        .hasMessageContaining(reason);
  }
}
