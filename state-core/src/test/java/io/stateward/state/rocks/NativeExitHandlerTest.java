package io.stateward.state.rocks;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.stateward.state.ChildJvm;
import io.stateward.state.Codec;
import io.stateward.state.Ttl;
import io.stateward.state.typed.StateStore;
import io.stateward.state.typed.StoreOptions;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NativeExitHandlerTest {
  private static final Linker LINKER = Linker.nativeLinker();
  private static final SymbolLookup LIBC = LINKER.defaultLookup();
  private static final String HANDLER_OUTPUT = "written by the host's exit handler";
  private static final String BUFFERED_OUTPUT = "buffered by the host's native code";

  @TempDir Path directory;

  @BeforeEach
  void requireGlibc() {
    assumeTrue(LIBC.find("on_exit").isPresent());
  }

  @ParameterizedTest
  @CsvSource({"exit, 7", "return, 0"})
  void runsHostExitHandlersIfStoreIsClosed(String exitMethod, int expectedStatus) throws Exception {
    ChildJvm result = ChildJvm.runProgram(Program.class, directory, exitMethod, "closed");
    assertThat(result.exitStatus()).isEqualTo(expectedStatus);
    assertThat(result.output()).containsOnlyOnce(HANDLER_OUTPUT).contains(BUFFERED_OUTPUT);
  }

  @ParameterizedTest
  @CsvSource({"exit, open, 7", "return, open, 0", "halt, open, 7", "halt, closed, 7"})
  void flushesOutputAndPreservesExitStatusAfterCompaction(
      String exitMethod, String storeState, int expectedStatus) throws Exception {
    ChildJvm result = ChildJvm.runProgram(Program.class, directory, exitMethod, storeState);
    assertThat(result.exitStatus()).isEqualTo(expectedStatus);
    assertThat(result.output()).contains(BUFFERED_OUTPUT);
  }

  static final class Program {
    static void main(String[] args) throws Throwable {
      MemorySegment puts = LIBC.findOrThrow("puts");
      LINKER
          .downcallHandle(
              LIBC.findOrThrow("__cxa_atexit"),
              FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS))
          .invoke(puts, Arena.global().allocateFrom(HANDLER_OUTPUT), MemorySegment.NULL);
      StateStore store = StateStore.open(Path.of(args[0]), StoreOptions.DEFAULTS);
      store.value("state", Codec.INT, Codec.INT, Ttl.of(Duration.ofHours(1))).put(1, 1);
      store.compact();
      if (args[2].equals("closed")) {
        store.close();
      }
      LINKER
          .downcallHandle(puts, FunctionDescriptor.of(JAVA_INT, ADDRESS))
          .invoke(Arena.global().allocateFrom(BUFFERED_OUTPUT));
      switch (args[1]) {
        case "exit" -> System.exit(7);
        case "halt" -> Runtime.getRuntime().halt(7);
        default -> {}
      }
    }

    private Program() {}
  }
}
