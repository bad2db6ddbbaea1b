package io.stateward.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Compiles each Java example of the manual: its imports, and the rest as the body of a method.
class ManualExamplesTest {
  @Test
  void compilesJavaExamples(@TempDir Path directory) throws IOException {
    var sources = new ArrayList<String>();
    for (ManualPage page : ManualPage.readAll()) {
      for (ManualPage.Block block : page.parseBlocks()) {
        if (block.language().equals("java")) {
          String className = page.toString().replaceAll("\\W", "_") + sources.size();
          Path source = directory.resolve(className + ".java");
          sources.add(Files.writeString(source, toClassSource(className, block.code())).toString());
        }
      }
    }
    var arguments =
        new ArrayList<>(List.of("-proc:none", "-cp", System.getProperty("java.class.path")));
    arguments.addAll(sources);
    var errors = new ByteArrayOutputStream();

    int exitCode =
        ToolProvider.getSystemJavaCompiler()
            .run(null, errors, errors, arguments.toArray(String[]::new));

    assertThat(sources).isNotEmpty();
    assertThat(exitCode).as("%s", errors.toString(UTF_8)).isZero();
  }

  private static String toClassSource(String className, String example) {
    Map<Boolean, String> textByIsImport =
        example
            .lines()
            .collect(
                Collectors.partitioningBy(
                    line -> line.startsWith("import "), Collectors.joining("\n")));
    return "%s%nclass %s { void main(String[] args) throws Exception {%n%s%n}}"
        .formatted(textByIsImport.get(true), className, textByIsImport.get(false));
  }
}
