package io.stateward.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// The README or a page of `docs/`, and its code blocks.
///
/// `ManualIT` runs the commands in `sh` blocks. A block that needs other infrastructure is preceded
/// by `<!-- tested by NAME -->`, which names the test class or script that covers it.
record ManualPage(Path file, String text) {
  private static final Pattern BLOCK =
      Pattern.compile(
          "^(?: *<!-- tested by (\\S+) -->\n)? *```(\\w*)\n(.*?)^ *```$",
          Pattern.MULTILINE | Pattern.DOTALL);

  /// @param testedBy null for a block that `ManualIT` runs
  record Block(String language, String code, String testedBy) {}

  static List<ManualPage> readAll() throws IOException {
    List<ManualPage> pages = new ArrayList<>();
    try (Stream<Path> rootFiles = Files.list(JobTestUtils.ROOT);
        Stream<Path> docs = Files.list(JobTestUtils.ROOT.resolve("docs"))) {
      for (Path file : Stream.concat(rootFiles, docs).sorted().toList()) {
        if (file.toString().endsWith(".md")) {
          pages.add(new ManualPage(file, Files.readString(file)));
        }
      }
    }
    return pages;
  }

  List<Block> parseBlocks() {
    return BLOCK
        .matcher(text)
        .results()
        .map(block -> new Block(block.group(2), block.group(3), block.group(1)))
        .toList();
  }

  /// Concatenates the `sh` blocks that `ManualIT` runs, in document order.
  String buildScript() {
    return String.join(
        "",
        parseBlocks().stream()
            .filter(block -> block.language().equals("sh") && block.testedBy() == null)
            .map(Block::code)
            .toList());
  }

  @Override
  public String toString() {
    return JobTestUtils.ROOT.relativize(file).toString();
  }
}
