package io.stateward.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.stateward.cli.output.CommandRemedyFormatter;
import io.stateward.remedy.Remedy;
import io.stateward.remedy.RemedyFormatter;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.StringEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/// The libraries refer to the command's flags and verbs only through [Remedy].
class LibraryMessagesTest {
  private static final CommandLine COMMAND = Stateward.createCommandLine();
  private static final Pattern COMMAND_LINE_TERM = compileTermPattern();

  @Test
  void libraryStringsContainNoFlagOrVerb() throws IOException {
    var classes =
        new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages(
                "io.stateward.common",
                "io.stateward.remedy",
                "io.stateward.savepoint",
                "io.stateward.flink",
                "io.stateward.kafka",
                "io.stateward.yarn");
    var violations = new ArrayList<String>();
    for (JavaClass type : classes) {
      readStringConstants(type).stream()
          .filter(constant -> COMMAND_LINE_TERM.matcher(constant).find())
          .forEach(constant -> violations.add(type.getName() + ": " + constant));
    }

    assertThat(classes).hasSizeGreaterThan(400);
    assertThat(violations).isEmpty();
  }

  @Test
  void formatsEachHintAsAnExistingFlagOrVerb() {
    assertThat(RemedyFormatter.getInstalled()).isInstanceOf(CommandRemedyFormatter.class);
    assertThat(Remedy.Hint.values())
        .allSatisfy(hint -> assertThat("use " + hint.format()).containsPattern(COMMAND_LINE_TERM));
  }

  @Test
  void quotesRemedyArgumentsForTheShell() {
    var rewrite = new Remedy.RewriteSnapshot("/my job", List.of(new Remedy.DropState("a b/count")));

    assertThat(rewrite.format())
        .isEqualTo("stateward rewrite '/my job' '/my job-edited' --drop-state 'a b/count'");
    assertThat(rewrite.describe())
        .isEqualTo("RewritePlan.of for /my job with new Edits().dropState(\"a b/count\")");
  }

  /// A short flag matches only after a space, because a constant such as `-D` can also be a row
  /// kind or an option of `java`. The shell's `command -v` is not Stateward's either.
  private static Pattern compileTermPattern() {
    Map<String, CommandLine> verbs = COMMAND.getSubcommands();
    String flags =
        Stream.concat(Stream.of(COMMAND), verbs.values().stream())
            .flatMap(command -> command.getCommandSpec().optionsMap().keySet().stream())
            .distinct()
            .map(flag ->
                (flag.startsWith("--") ? "(?<![\\w-])" : "(?<= )(?<!command )")
                    + Pattern.quote(flag))
            .collect(joining("|"));
    return Pattern.compile(
        "(?:%s|(?<![\\w.])stateward (?:%s)|STATEWARD_OPTS)(?![\\w-])"
            .formatted(flags, String.join("|", verbs.keySet())));
  }

  /// Includes the recipes of string concatenations, which are constants too.
  private static List<String> readStringConstants(JavaClass type) throws IOException {
    var constants = new ArrayList<String>();
    try (InputStream classFile = type.getSource().orElseThrow().getUri().toURL().openStream()) {
      for (PoolEntry entry : ClassFile.of().parse(classFile.readAllBytes()).constantPool()) {
        if (entry instanceof StringEntry string) {
          constants.add(string.stringValue());
        }
      }
    }
    return constants;
  }
}
