package io.stateward.savepoint.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.storage.Location;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.util.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Inference works on paths alone, and accesses no file system.
class EntropyPatternTest {
  private static final String JOB_ID = "0123456789abcdef0123456789abcdef";

  private static Optional<EntropyPattern> inferPattern(String snapshot, String... directories) {
    List<FileReference> references =
        Stream.of(directories)
            .map(it -> new FileReference(Location.parse(it), "file", 0, 1, true))
            .toList();
    return EntropyPattern.inferPattern(Location.parse(snapshot), references);
  }

  @ParameterizedTest
  @ValueSource(strings = {"@", "@/app", "a/@", "a/@/b/c", "a-@/b", "a/@-b/c", "aa@aa/b", "a/b@"})
  void infersKeyAtAnyPathOffset(String template) {
    var random = new Random(template.hashCode());
    String job = "s3://bucket/" + template + "/" + JOB_ID;
    for (int length = 2; length <= 8; length++) {
      String[] directories = new String[6];
      for (int index = 0; index < directories.length; index++) {
        String entropy = StringUtils.generateRandomAlphanumericString(random, length);
        directories[index] = job.replace("@", entropy) + (index % 2 == 0 ? "/shared" : "/chk-7");
      }
      EntropyPattern pattern =
          inferPattern(job.replace("@", "") + "/chk-7", directories).orElseThrow();

      assertThat(pattern.conclusive()).isTrue();
      assertThat(pattern.removeEntropy(Location.parse(job.replace("@", "Z".repeat(length)))))
          .contains(Location.parse(job.replace("@", "")));
      assertThat(pattern.removeEntropy(Location.parse(job.replace("@", "Z".repeat(length + 1)))))
          .isEmpty();
    }
  }

  @Test
  void infersNoPatternWithoutEntropyInjection() {
    String job = "s3://bucket/app/" + JOB_ID;
    assertThat(inferPattern(job + "/chk-7", job + "/shared", "s3://bucket/app/other/shared"))
        .isEmpty();
    assertThat(inferPattern(job + "/chk-7")).isEmpty();
  }

  @Test
  void marksSingleRandomStringInconclusive() {
    String original = "s3://bucket/prod/app/" + JOB_ID;
    assertThat(
            inferPattern(
                "s3://bucket/app/" + JOB_ID + "/chk-7", original + "/shared", original + "/chk-7"))
        .hasValueSatisfying(pattern -> assertThat(pattern.conclusive()).isFalse());
  }

  @Test
  void rejectsRandomStringsOfDifferentLengths() {
    assertThat(
            inferPattern("s3://bucket/app/sp", "s3://bucket/dev/app/sp", "s3://bucket/prod/app/sp"))
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"file:", "hdfs://namenode"})
  void infersNoPatternOnLocalDiskOrHdfs(String root) {
    assertThat(inferPattern(root + "/app/sp", root + "/x7Qa/app/sp", root + "/03bZ/app/sp"))
        .isEmpty();
  }
}
