package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StatewardTest {
  @Test
  void printsHelpForEverySubcommand() {
    String overview = CliResult.run("--help").assertSuccess().out();
    assertThat(overview).startsWith("Usage: stateward");
    for (String subcommand : Subcommands.listNames()) {
      assertThat(overview).contains("\n  " + subcommand);
      assertThat(CliResult.run("help", subcommand).assertSuccess().out())
          .startsWith("Usage: stateward " + subcommand);
    }
  }

  @Test
  void rejectsMissingSubcommand() {
    CliResult result = CliResult.run().assertExitCode(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).startsWith("Usage: stateward");
  }

  @Test
  void rejectsUnknownArguments() {
    CliResult.run("frobnicate").assertError(2, "frobnicate", "stateward --help");
    CliResult.run("--frobnicate").assertError(2, "--frobnicate");
  }
}
