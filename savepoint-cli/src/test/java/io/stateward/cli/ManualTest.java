package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.stateward.cli.reference.ReferenceGenerator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Static checks of the manual: the command reference, command syntax and links.
class ManualTest {
  private static final String PAGES = "io.stateward.cli.ManualPage#readAll";
  private static final String ARGUMENT = "(?:'[^']*'|\"[^\"]*\"|[^\\s'\"|&;<>()#])+";
  private static final Pattern INVOCATION =
      Pattern.compile(
          "(?m)(?:^|[(|&;] *|^\\w+=\\S+ +)(?:\\S*bin/)?stateward((?: +" + ARGUMENT + ")*)");
  private static final Pattern LINK = Pattern.compile("]\\(([^):#]*)(?:#([^)]+))?\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

  @Test
  void matchesGeneratedCommandReference(@TempDir Path temp) throws IOException {
    Path generated = temp.resolve("commands.md");

    ReferenceGenerator.main(new String[] {"markdown", generated.toString()});

    assertThat(JobTestUtils.ROOT.resolve("docs/commands.md"))
        .as("run docs/update-commands")
        .hasSameTextualContentAs(generated);
    assertThat(generated).content().as("every argument is described").doesNotContain("|  |");
  }

  @ParameterizedTest
  @MethodSource(PAGES)
  void parsesEveryCommandAndFindsItsTest(ManualPage page) throws IOException {
    for (ManualPage.Block block : page.parseBlocks()) {
      if (INVOCATION.matcher(block.code()).find()) {
        assertThat(block.language())
            .as("sh, or text for a synopsis:%n%s", block.code())
            .isIn("sh", "text");
      }
      if (block.testedBy() != null) {
        assertThat(hasTestOrScript(block.testedBy())).as(block.testedBy()).isTrue();
      }
      if (block.language().equals("sh")) {
        String code =
            block.code().replace("\\\n", "").replaceAll("\\$(JOB_ID|job)\\b", "0".repeat(32));
        INVOCATION.matcher(code).results().forEach(ManualTest::assertParses);
      }
    }
  }

  @ParameterizedTest
  @MethodSource(PAGES)
  void resolvesEveryLink(ManualPage page) throws IOException {
    for (MatchResult link : LINK.matcher(page.text()).results().toList()) {
      Path target =
          link.group(1).isEmpty() ? page.file() : page.file().resolveSibling(link.group(1));
      assertThat(target).exists();
      if (link.group(2) != null) {
        assertThat(HEADING.matcher(Files.readString(target)).results().map(ManualTest::toAnchor))
            .as(link.group())
            .contains(link.group(2));
      }
    }
  }

  private static void assertParses(MatchResult call) {
    List<String> args =
        Pattern.compile(ARGUMENT)
            .matcher(call.group(1))
            .results()
            .map(argument -> argument.group().replaceAll("'([^']*)'|\"([^\"]*)\"", "$1$2"))
            .toList();
    assertThatCode(() -> new Stateward(args).parseArguments(args))
        .as(call.group())
        .doesNotThrowAnyException();
  }

  private static String toAnchor(MatchResult heading) {
    return heading.group(1).toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
  }

  private static boolean hasTestOrScript(String testOrScript) throws IOException {
    try (Stream<Path> modules = Files.list(JobTestUtils.ROOT)) {
      for (Path tests :
          modules.map(it -> it.resolve("src/test/java")).filter(Files::exists).toList()) {
        try (Stream<Path> files = Files.walk(tests)) {
          if (files.anyMatch(file -> file.endsWith(testOrScript + ".java"))) {
            return true;
          }
        }
      }
    }
    return Files.isExecutable(JobTestUtils.ROOT.resolve(testOrScript));
  }
}
